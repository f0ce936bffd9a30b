//! Which NICs are the compute fabric.
//!
//! First those are ruled out that cannot be. The rest are sorted into kinds, and the kind with the most
//! evidence is the fabric. Last, each NIC is held against that kind. Going by kind keeps a card that is
//! down or slow with its like.

use std::{
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet},
};

use super::{
    Evidence, Nic, Purpose,
    surroundings::{Card, Place, Surroundings},
};
use crate::{
    catalogue::system::{netdev, rdma_device},
    class,
    join::PciAddress,
};

/// In Gb/s. Onboard NICs offer RDMA too: up to the first they are never a fabric, and up to the second not beside a faster one.
const MANAGEMENT_RATES: [f64; 2] = [10.0, 25.0];
/// So many like cards are rails, even if all are down, or slow with nothing faster beside them.
const RAILS: usize = 3;

#[derive(Clone, Copy)]
struct Member<'a> {
    nic: &'a Nic<'a>,
    place: &'a Place,
}

/// For each NIC, in their order.
pub(super) fn weigh(nics: &[Nic], around: &Surroundings) -> Vec<Evidence> {
    let all =
        Vec::from_iter(nics.iter().zip(&around.places).map(|(nic, place)| Member { nic, place }));
    let chips = Chip::all(&all);
    let fastest = chips.values().filter(|it| it.has_rdma).map(|it| it.rate).fold(0.0, f64::max);
    let ruled_out =
        Vec::from_iter(all.iter().map(|it| rule_out(it, &chips[&it.nic.chip()], fastest)));

    // A NIC that has lost its RDMA device or its board id is no kind of its own.
    let contenders = || all.iter().zip(&ruled_out).filter(|it| it.1.is_none()).map(|it| it.0);
    let mut kinds = BTreeMap::<_, Vec<Member>>::new();
    for member in contenders().filter(|it| knowledge(it.nic) == chips[&it.nic.chip()].knowledge) {
        kinds.entry(kind_of(member.nic)).or_default().push(*member);
    }
    let kinds =
        BTreeMap::from_iter(kinds.into_iter().map(|(key, it)| (key, Kind::of(&it, around))));
    let fabric = kinds.values().reduce(|best, it| if it.beats(best, around) { it } else { best });
    let contest = fabric.map(|fabric| Contest { fabric, kinds: &kinds, around });

    let judge = |(member, ruled_out): (&Member, &Option<Evidence>)| {
        ruled_out.or_else(|| Some(contest.as_ref()?.judge(member))).unwrap_or_default()
    };
    let mut evidence = Vec::from_iter(all.iter().zip(&ruled_out).map(judge));
    // A bond's RDMA device stands on its card's first function, and serves the others too.
    let with_rdma = all.iter().zip(&evidence).rev().filter(|(it, _)| it.nic.rdma.is_some());
    let device_of = |it: &Member| it.nic.address.map(PciAddress::first_function);
    let by_device = BTreeMap::from_iter(with_rdma.map(|(it, evidence)| (device_of(it), *evidence)));
    for (member, evidence) in all.iter().zip(&mut evidence).filter(|it| it.0.nic.rdma.is_none()) {
        *evidence = by_device.get(&device_of(member)).copied().unwrap_or(*evidence);
    }
    evidence
}

/// What the NICs with one chip have between them.
#[derive(Default)]
struct Chip {
    cards: BTreeSet<Card>,
    /// The best, in Gb/s. It is 0 if none has a link.
    rate: f64,
    has_rdma: bool,
    knowledge: (bool, bool),
}

impl Chip {
    fn all(members: &[Member]) -> BTreeMap<String, Self> {
        let mut chips = BTreeMap::<_, Self>::new();
        for Member { nic, place } in members {
            let chip = chips.entry(nic.chip()).or_default();
            if !place.manages_switches && !place.is_behind_virtual_interface {
                chip.cards.insert(place.card);
                chip.rate = chip.rate.max(nic.link_rate().unwrap_or_default());
                chip.has_rdma |= nic.rdma.is_some();
                chip.knowledge = chip.knowledge.max(knowledge(nic));
            }
        }
        chips
    }
}

/// Whether it has an RDMA device, and whether that has a board id.
fn knowledge(nic: &Nic) -> (bool, bool) {
    (nic.rdma.is_some(), nic.rdma.is_some_and(|it| it.get(rdma_device::BOARD_ID).is_some()))
}

/// Why a NIC cannot be of the fabric. `fastest` is the rate of the fastest RDMA NIC.
fn rule_out(&Member { nic, place }: &Member, chip: &Chip, fastest: f64) -> Option<Evidence> {
    let is_made_for_it = nic.pci.is_some_and(class::is_made_for_a_fabric);
    let is_able = chip.has_rdma || is_made_for_it;
    let are_rails = is_able && chip.cards.len() >= RAILS;
    let is_slow =
        chip.rate <= MANAGEMENT_RATES[0] || chip.rate <= MANAGEMENT_RATES[1] && chip.rate < fastest;
    let are_slow_rails = are_rails && chip.has_rdma && fastest <= MANAGEMENT_RATES[1];
    let is_known_without_a_link = are_rails
        || nic.has_fabric_layer()
        || is_able && place.gpu_root.is_some()
        || is_made_for_it && nic.ports.iter().any(|port| port.state().is_some());
    match chip.rate > 0.0 {
        _ if place.manages_switches => Some(Evidence::ManagesSwitches),
        _ if place.is_behind_virtual_interface => Some(Evidence::BehindVirtualInterface),
        true if nic.rdma.is_some() && nic.has_fabric_layer() => None,
        true if is_slow && !are_slow_rails => Some(Evidence::Slow),
        true if is_able => None,
        false if is_known_without_a_link => None,
        _ if place.has_default_route => Some(Evidence::DefaultRoute),
        true => Some(Evidence::NoRdma),
        false => Some(Evidence::Lacking),
    }
}

/// The chip, the board, and whether the link layer is a fabric's own.
type KindKey = (String, String, bool);

fn kind_of(nic: &Nic) -> KindKey {
    (nic.chip(), nic.board(), nic.has_fabric_layer())
}

/// NICs that are alike, with the evidence for their being the fabric.
struct Kind {
    key: KindKey,
    cards: usize,
    /// How many of those are below each root port that has GPUs.
    cards_by_root: BTreeMap<PciAddress, usize>,
    gpus_beside: usize,
    /// The best, in Gb/s. `None` if none has a link.
    rate: Option<f64>,
    has_rdma: bool,
    routed_cards: usize,
    bonded_cards: usize,
    is_set_down: bool,
}

impl Kind {
    fn of(members: &[Member], around: &Surroundings) -> Self {
        let cards_where = |is_one: &dyn Fn(&Member) -> bool| {
            BTreeSet::from_iter(members.iter().filter(|it| is_one(it)).map(|it| it.place.card))
                .len()
        };
        let placed = members.iter().filter_map(|it| Some((it.place.gpu_root?, it.place.card)));
        let mut cards_by_root = BTreeMap::new();
        for (root, _) in BTreeSet::from_iter(placed) {
            *cards_by_root.entry(root).or_default() += 1;
        }
        let is_set_down = |it: &Member| {
            let states = Vec::from_iter(it.nic.netdevs.iter().map(|it| it.get(netdev::ADMIN_UP)));
            !it.nic.has_fabric_layer()
                && !states.is_empty()
                && states.iter().all(|it| *it == Some(false))
        };
        Self {
            key: kind_of(members[0].nic),
            cards: cards_where(&|_| true),
            cards_by_root,
            gpus_beside: around.gpus_beside(members.iter().map(|it| it.place)),
            rate: members.iter().filter_map(|it| it.nic.link_rate()).reduce(f64::max),
            has_rdma: members[0].nic.rdma.is_some(),
            routed_cards: cards_where(&|it| it.place.has_default_route),
            bonded_cards: cards_where(&|it| it.nic.master().is_some()),
            is_set_down: members.iter().all(is_set_down),
        }
    }

    fn has_fabric_layer(&self) -> bool {
        self.key.2
    }

    /// Rails that are all down show no rate, and must not lose to a live frontend for that.
    fn are_dead_rails(&self) -> bool {
        let is_many = self.cards >= RAILS || self.cards > 1 && self.has_fabric_layer();
        self.rate.is_none() && !self.is_set_down && (is_many || self.gpus_beside > 0)
    }

    fn beats(&self, other: &Self, around: &Surroundings) -> bool {
        let by = |measure: fn(&Self) -> usize| measure(self).cmp(&measure(other));
        let rate = match self.are_dead_rails() || other.are_dead_rails() {
            true => Ordering::Equal,
            false => self.rate.unwrap_or_default().total_cmp(&other.rate.unwrap_or_default()),
        };
        let layer = by(|it| it.has_fabric_layer().into());
        let (place, count) = (by(|it| it.gpus_beside), by(|it| it.cards));
        if around.gpus == 0 {
            let is_able = by(|it| (it.has_rdma || it.has_fabric_layer()).into());
            return is_able.then(rate).then(layer).then(count).is_gt();
        }
        let route = by(|it| (it.routed_cards < it.cards).into());
        let bond = by(|it| (it.bonded_cards < it.cards || it.cards >= RAILS).into());
        let votes: i8 = [place, rate, layer, count, route, bond].map(|it| it as i8).iter().sum();
        let many = by(|it| (it.cards >= RAILS).into());
        votes.cmp(&0).then(place).then(many).then(layer).then(rate).is_gt()
    }
}

/// The kind that has won, and the others.
struct Contest<'a> {
    fabric: &'a Kind,
    kinds: &'a BTreeMap<KindKey, Kind>,
    around: &'a Surroundings,
}

impl Contest<'_> {
    fn judge(&self, member: &Member) -> Evidence {
        let key = kind_of(member.nic);
        let evidence = match self.kinds.get(&key) {
            Some(_) if key == self.fabric.key => self.stands_out(member).unwrap_or(self.reason()),
            Some(kind) => self.of_another_kind(member, kind),
            None => self.with_lost_identity(member),
        };
        let is_routed = member.place.has_default_route && evidence.purpose() != Purpose::Compute;
        if is_routed { Evidence::DefaultRoute } else { evidence }
    }

    fn reason(&self) -> Evidence {
        let fabric = self.fabric;
        let is_fastest = self.kinds.values().all(|kind| kind.rate <= fabric.rate);
        match self.kinds.len() {
            _ if self.serves_most_gpus() => Evidence::BesideGpus,
            1 => Evidence::OnlyKind,
            _ if is_fastest && fabric.rate.is_some() => Evidence::Fastest,
            _ if fabric.has_fabric_layer() => Evidence::FabricLayer,
            _ if fabric.gpus_beside > 0 => Evidence::BesideGpus,
            _ => Evidence::Commonest,
        }
    }

    /// Why a NIC of the fabric's own kind is not of the fabric.
    fn stands_out(&self, &Member { nic, place }: &Member) -> Option<Evidence> {
        let (fabric, gpus) = (self.fabric, self.around.gpus);
        let has_rivals = gpus > 0 && self.kinds.len() > 1;
        if !has_rivals && nic.link_rate() >= fabric.rate {
            return None;
        }
        let is_spare = |odd_cards: usize| match place.gpu_root {
            _ if 2 * odd_cards > fabric.cards => false,
            Some(root) => self.shares(root).any(Ordering::is_gt),
            None => gpus == 0 || fits(fabric.cards - odd_cards, gpus),
        };
        if self.serves_most_gpus() && place.gpu_root.is_none() && !place.may_have_lost_its_gpu {
            Some(Evidence::ApartFromGpus)
        } else if !has_rivals && nic.link_rate().is_none() {
            // It is down, and may be as fast as any.
            None
        } else if place.has_default_route && is_spare(fabric.routed_cards) {
            Some(Evidence::DefaultRoute)
        } else {
            (nic.master().is_some() && is_spare(fabric.bonded_cards)).then_some(Evidence::InABond)
        }
    }

    fn of_another_kind(&self, &Member { nic, place }: &Member, kind: &Kind) -> Evidence {
        let fabric = self.fabric;
        let rates = kind.rate.zip(fabric.rate);
        let is_as_fast = rates.is_some_and(|(own, its)| own >= its);
        let is_slower = rates.is_some_and(|(own, its)| own < its);
        let is_same_layer = kind.has_fabric_layer() == fabric.has_fabric_layer();
        // A card that has replaced a rail's, or a rail that is set to the wrong layer, or the other half of a mixed node.
        let could_be_a_rail = is_same_layer && (is_as_fast || nic.chip() == fabric.key.0)
            || nic.board() == fabric.key.1
            || is_as_fast && kind.gpus_beside >= fabric.gpus_beside;
        let are_gpus_served = self.serves_most_gpus() || fabric.cards >= self.around.gpus;
        match self.around.gpus {
            0 if is_as_fast && kind.has_rdma => Evidence::Fastest,
            _ if is_slower => Evidence::Slower,
            _ if place.has_default_route => Evidence::DefaultRoute,
            _ if could_be_a_rail && self.is_in_an_empty_place(place) => Evidence::InARailsPlace,
            _ if !is_same_layer => Evidence::OtherLayer,
            1.. if is_as_fast && !are_gpus_served => Evidence::Fastest,
            1.. if are_gpus_served => Evidence::Surplus,
            _ if kind.has_rdma => Evidence::Lacking,
            _ => Evidence::NoRdma,
        }
    }

    /// For a NIC of which less is known than of others with its chip.
    fn with_lost_identity(&self, &Member { nic, place }: &Member) -> Evidence {
        let fabric = self.fabric;
        let is_needed = match self.serves_most_gpus() {
            true => self.is_in_an_empty_place(place),
            false => nic.link_rate().is_none() || nic.link_rate() >= fabric.rate,
        };
        match nic.link_rate() {
            _ if nic.chip() == fabric.key.0 && is_needed && !place.has_default_route => {
                Evidence::LikeTheFabric
            }
            Some(_) if nic.rdma.is_none() => Evidence::NoRdma,
            Some(_) => Evidence::Surplus,
            None => Evidence::Lacking,
        }
    }

    fn serves_most_gpus(&self) -> bool {
        2 * self.fabric.gpus_beside > self.around.gpus
    }

    /// Whether it is beside GPUs that have fewer of the fabric's NICs than other GPUs have.
    fn is_in_an_empty_place(&self, place: &Place) -> bool {
        place.gpu_root.is_some_and(|root| self.shares(root).any(Ordering::is_lt))
    }

    /// The fabric's cards for each GPU below this root port, compared with those below each that has some.
    fn shares(&self, root: PciAddress) -> impl Iterator<Item = Ordering> {
        let (cards, gpus) = (&self.fabric.cards_by_root, &self.around.gpus_by_root);
        let own = cards.get(&root).copied().unwrap_or_default();
        cards.iter().map(move |(other, its)| (own * gpus[other]).cmp(&(its * gpus[&root])))
    }
}

/// Whether so many NICs can be shared evenly among so many GPUs.
pub fn fits(nics: usize, gpus: usize) -> bool {
    nics > 0 && (nics.is_multiple_of(gpus) || gpus.is_multiple_of(nics))
}

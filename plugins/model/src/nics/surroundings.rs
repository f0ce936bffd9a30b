//! What the rest of the node says about each NIC.

use std::collections::{BTreeMap, BTreeSet};

use super::{Network, Nic, ReadVpds};
use crate::{
    Object,
    catalogue::system::{netdev, network, pci_vpd},
    class, gpus,
    join::{self, PciAddress, PciTree},
    pci_ids::PciIds,
};

/// A card on PCI, or one that a capture has without its address, by its index.
pub(super) type Card = Result<PciAddress, usize>;

pub(super) struct Surroundings {
    pub gpus: usize,
    /// How many GPUs are below each root port that has some.
    pub gpus_by_root: BTreeMap<PciAddress, usize>,
    /// For each NIC, in their order.
    pub places: Vec<Place>,
}

pub(super) struct Place {
    pub card: Card,
    /// The root port that it shares with a GPU.
    pub gpu_root: Option<PciAddress>,
    /// Whether its switch is like the GPUs' switches, and has an empty port where a GPU may have been.
    pub may_have_lost_its_gpu: bool,
    pub has_default_route: bool,
    pub is_behind_virtual_interface: bool,
    pub manages_switches: bool,
}

impl Surroundings {
    pub fn of(nics: &[Nic], facts: Network<'_>, tree: &PciTree, vpds_of: ReadVpds) -> Self {
        let gpus = gpus::functions(tree, PciIds::is_gpu).map(|(address, _)| address);
        let gpus = Vec::from_iter(gpus.chain(gpus::other_accelerators(tree)));
        let mut gpus_by_root = BTreeMap::<_, usize>::new();
        for root in gpus.iter().filter_map(|&gpu| tree.root_port(gpu)) {
            *gpus_by_root.entry(root).or_default() += 1;
        }
        let switch_below = |root| tree.get(*tree.children(root).first()?).and_then(join::ids);
        let gpu_switches = BTreeSet::from_iter(gpus_by_root.keys().map(|&it| switch_below(it)));
        let is_vacated = |root| {
            let is_empty = |(port, it)| class::is_bridge(it) && tree.children(port).is_empty();
            gpu_switches.contains(&switch_below(root)) && tree.below(root).any(is_empty)
        };
        let routed = routed_interfaces(facts);

        let place = |(index, nic): (usize, &Nic)| {
            let anchor = nic.direct_path.map(|path| path.gpu).or(nic.address);
            let root = anchor.and_then(|address| tree.root_port(address));
            let gpu_root = root.filter(|root| gpus_by_root.contains_key(root));
            let interfaces = nic.job_ports.iter().filter_map(|port| port.netdev);
            let mut interfaces = interfaces.chain(nic.netdevs.iter().copied());
            let master = nic.master().and_then(|name| named(facts, name));
            Place {
                card: nic.address.map(|address| tree.card(address)).ok_or(index),
                gpu_root,
                may_have_lost_its_gpu: gpu_root.is_none() && root.is_some_and(is_vacated),
                has_default_route: interfaces.any(|it| routed.contains(&*it.id)),
                // A bond or a bridge is made in software. The hypervisor's interface has hardware.
                is_behind_virtual_interface: master.and_then(|it| it.get(netdev::IS_VIRTUAL))
                    == Some(false),
                manages_switches: false,
            }
        };
        let places = nics.iter().enumerate().map(place).collect();
        let mut surroundings = Self { gpus: gpus.len(), gpus_by_root, places };
        surroundings.find_switch_managers(nics, vpds_of);
        surroundings
    }

    /// How many GPUs share a switch with one of these NICs.
    pub fn gpus_beside<'p>(&self, places: impl Iterator<Item = &'p Place>) -> usize {
        let roots = BTreeSet::from_iter(places.filter_map(|place| place.gpu_root));
        roots.iter().map(|root| self.gpus_by_root[root]).sum()
    }

    /// Reading VPD is slow, so boards that sit beside most GPUs are not asked. Only some of a card's functions have the mark.
    fn find_switch_managers(&mut self, nics: &[Nic], vpds_of: ReadVpds) {
        let mut by_board = BTreeMap::<_, Vec<_>>::new();
        for (nic, place) in nics.iter().zip(&self.places).filter(|it| it.0.has_fabric_layer()) {
            by_board.entry(nic.board()).or_default().push((nic, place));
        }
        let mut suspects = Vec::new();
        for like in by_board.into_values().filter(|_| self.gpus > 0) {
            let are_rails = 2 * self.gpus_beside(like.iter().map(|it| it.1)) > self.gpus;
            suspects.extend(like.into_iter().filter(|it| !(are_rails && it.1.gpu_root.is_some())));
        }
        let vpds = vpds_of(suspects.iter().filter_map(|(nic, _)| nic.pci).collect());
        let is_marked =
            |nic: &Nic| vpds.one_of(nic.pci).and_then(|it| it.get(pci_vpd::MANAGES_SWITCHES));
        let marked = suspects.iter().filter(|(nic, _)| is_marked(nic) == Some(true));
        let cards = Vec::from_iter(marked.map(|(_, place)| place.card));
        self.places.iter_mut().for_each(|it| it.manages_switches = cards.contains(&it.card));
    }
}

/// A DMA function and its NIC have the same V3 keyword, which is how rdma-core's `rdma_topo` pairs them.
pub(super) fn pair_with_gpus(nics: &mut [Nic], tree: &PciTree, vpds_of: ReadVpds) {
    let paths = gpus::direct_paths(tree);
    if paths.is_empty() {
        return;
    }
    let candidates =
        nics.iter().filter_map(|nic| nic.pci).filter(|it| class::is_made_for_a_fabric(it));
    let vpds =
        vpds_of(paths.iter().filter_map(|path| tree.get(path.dma)).chain(candidates).collect());
    let uuid = |function| vpds.one_of(function)?.get(pci_vpd::KEYWORD_V3);
    for nic in nics.iter_mut().filter(|nic| uuid(nic.pci).is_some()) {
        nic.direct_path = paths.iter().copied().find(|it| uuid(tree.get(it.dma)) == uuid(nic.pci));
    }
}

fn named<'a>(facts: Network<'a>, name: &str) -> Option<&'a Object> {
    facts.netdevs.iter().find(|it| it.get(netdev::NAME) == Some(name))
}

/// The ids of the default route's interfaces, and of all below them: a VLAN's parent, a bond's members.
fn routed_interfaces(facts: Network<'_>) -> BTreeSet<&str> {
    let names = facts.settings.and_then(|it| it.get(network::DEFAULT_INTERFACES));
    let mut waiting = Vec::from_iter(names.into_iter().flatten().filter_map(|it| named(facts, it)));
    let mut routed = BTreeSet::new();
    while let Some(upper) = waiting.pop() {
        let is_below = |it: &&Object| {
            let is_member =
                it.get(netdev::MASTER).is_some_and(|it| Some(it) == upper.get(netdev::NAME));
            is_member
                || it.get(netdev::IFINDEX).is_some_and(|it| Some(it) == upper.get(netdev::IFLINK))
        };
        if routed.insert(&*upper.id) {
            waiting.extend(facts.netdevs.iter().filter(is_below));
        }
    }
    routed
}

//! Which of the cards that the ledger knows are there, and which are new.

use probe_host_sdk::{
    device,
    ledger::{Card, Ending, Head, Nameplate},
};

use crate::{nameplate::Nameplates, prelude::*};

/// The node's cards, with no more on their nameplates than an address.
pub fn cards_in<'a, 'nic: 'a>(
    tree: &PciTree,
    nics: impl Iterator<Item = &'a Nic<'nic>> + Clone,
) -> Vec<Card> {
    let card = |ids: &String, address: PciAddress| {
        let (function, nic) =
            (tree.get(address)?, nics.clone().find(|it| it.address == Some(address)));
        let (is_nic, is_rail) = (class::is_network(function), nic.is_some_and(Nic::is_fabric));
        Some(Card {
            ids: ids.clone(),
            chip: join::model(function)?,
            // A NIC with no RDMA device counts if it is of the fabric, as by the profile's word.
            is_needed: !is_nic || is_rail || nic.is_some_and(|it| it.rdma.is_some()),
            is_rail,
            is_nic,
            is_drive: class::is_drive(function),
            nameplate: Nameplate { pci_address: address.to_string(), ..Nameplate::default() },
            ..Card::default()
        })
    };
    let census = device::census(tree);
    census.iter().flat_map(|(ids, all)| all.iter().filter_map(|&it| card(ids, it))).collect()
}

/// Those of a snapshot that has these PCI functions.
pub fn cards_of(
    node: &Node,
    earlier: &Earlier,
    functions: &[Object],
    with_nameplates: bool,
) -> Vec<Card> {
    let (tree, network) = (PciTree::new(functions), nics::Facts::of(earlier));
    let mut nics = network.nics(&tree);
    node.profile.purposes.overrule(&mut nics);
    let cards = cards_in(&tree, nics.iter());
    if with_nameplates {
        Nameplates::then(earlier, &tree, &network).read_into(cards)
    } else {
        cards
    }
}

/// The cards in service. A new ledger starts with those of the baseline that release 1.1 kept.
fn known_cards(node: &Node, head: &Head) -> Vec<Card> {
    let ledger = &node.facts.ledger;
    let earlier = Earlier::named_by("devices-since")
        .filter(|_| ledger.terms.is_some() && ledger.cards.is_empty());
    let Some(earlier) = earlier else { return ledger.in_service().cloned().collect() };
    let boot = if node.is_in_the_boot_of(&earlier) { head.boot } else { 0 };
    let known = |it: Card| Card {
        card: format!("{}#0.0", address(&it)),
        boot,
        first_seen: head.date.clone(),
        ..it
    };
    cards_of(node, &earlier, &earlier.all(pci_function::KIND).objects, true)
        .into_iter()
        .map(known)
        .collect()
}

#[derive(Default)]
pub struct Roll {
    pub present: Vec<Card>,
    pub missing: Vec<Card>,
    /// Those that have left in this round.
    pub left: Vec<Card>,
}

/// From the surest to the least sure. Each is given the known card, and one of its model that is there.
const MATCHES: [fn(&Nameplate, &Nameplate) -> bool; 4] = [
    |was, is| is_one_board(was, is) && was.pci_address == is.pci_address,
    |was, is| was.unique_id.is_some() && was.unique_id == is.unique_id,
    // GPUs and ports can share a serial number.
    |was, is| is_one_board(was, is) && function_of(was) == function_of(is),
    |was, is| was.pci_address == is.pci_address,
];

impl Roll {
    /// Serial numbers are slow to read. So they are read once in a boot, and again for the `suspects`.
    pub fn call(node: &Node, head: &Head, suspects: &BTreeSet<String>) -> Self {
        let ledger = &node.facts.ledger;
        let mut known = known_cards(node, head);
        known.sort_by_key(|it| std::cmp::Reverse(it.boot));
        let mut there = cards_in(node.tree, node.all_nics());
        let settled = |is: &Card| {
            known
                .iter()
                .find(|was| (was.boot, &was.ids, address(was)) == (head.boot, &is.ids, address(is)))
        };
        let are_all_settled =
            !ledger.cards.is_empty() && there.iter().all(|it| settled(it).is_some());
        let is_time_to_retry = ledger.terms.as_ref().is_some_and(|it| it.is_baseline_due);
        let nameplates = Nameplates::now(node);
        for card in &mut there {
            let is_doubted = suspects.contains(address(card))
                || is_time_to_retry && settled(card).is_some_and(|it| !it.is_confirmed);
            if let Some(at) =
                PciAddress::parse(address(card)).filter(|_| !are_all_settled || is_doubted)
            {
                card.nameplate = nameplates.of_running(node, at);
            }
            (card.boot, card.is_confirmed) = (head.boot, card.nameplate.identity().is_some());
        }

        let mut roll = Self::default();
        for is_match in MATCHES {
            let is_it =
                |was: &Card, is: &Card| is_match(&was.nameplate, &is.nameplate) && !differ(was, is);
            roll.present.extend(pairs(&mut known, &mut there, is_it).map(seen_again));
        }
        let is_hidden = |it: &mut Card| node.facts.exclusions.may_hide(address(it));
        roll.missing.extend(known.extract_if(.., is_hidden));
        // A serial number that cannot be read is no replacement, even at another address.
        roll.present
            .extend(pairs(&mut known, &mut there, |was, is| !differ(was, is)).map(seen_again));
        let in_place =
            Vec::from_iter(pairs(&mut known, &mut there, |was, is| address(was) == address(is)));
        for (was, is) in in_place.into_iter().chain(pairs(&mut known, &mut there, |_, _| true)) {
            let successor_serial_number = is.nameplate.identity().cloned();
            roll.left.push(Card { successor_serial_number, ..ended(was, Ending::Replaced, head) });
            roll.enrol(is, node, head);
        }
        there.into_iter().for_each(|it| roll.enrol(it, node, head));
        roll.missing.extend(known);
        roll
    }

    /// A card that comes back brings its past with it.
    fn enrol(&mut self, new: Card, node: &Node, head: &Head) {
        let all = || node.facts.ledger.cards.iter().chain(&self.present);
        let is_it = |was: &&Card| {
            let (then, now) = (&was.nameplate, &new.nameplate);
            was.ids == new.ids
                && MATCHES[..3].iter().any(|is_match| is_match(then, now))
                && !differ(was, &new)
                && all().all(|it| it.card != was.card || it.ended.is_some())
        };
        let (card, stay) = match all().filter(is_it).max_by_key(|it| it.stay) {
            Some(was) => (was.card.clone(), was.stay + 1),
            // Two rounds that see the card at once give it one name.
            None => {
                let names = (0..).map(|number| format!("{}#{}.{number}", address(&new), head.boot));
                (
                    names
                        .into_iter()
                        .find(|name| all().all(|it| it.card != *name))
                        .unwrap_or_default(),
                    0,
                )
            }
        };
        self.present.push(Card { card, stay, first_seen: head.date.clone(), ..new });
    }

    pub fn at(&self, pci_address: &str) -> Option<&Card> {
        let mut all = self.present.iter().chain(&self.missing);
        all.find(|it| address(it) == pci_address)
    }

    pub fn named(&self, name: &str) -> Option<&Card> {
        self.present.iter().chain(&self.missing).find(|it| it.card == name)
    }
}

pub fn ended(card: Card, ending: Ending, head: &Head) -> Card {
    Card { ended: Some(head.date.clone()), ended_by: Some(ending), ..card }
}

/// Takes those of one model that `is_it` accepts out of both lists.
fn pairs(
    known: &mut Vec<Card>,
    there: &mut Vec<Card>,
    is_it: impl Fn(&Card, &Card) -> bool,
) -> std::vec::IntoIter<(Card, Card)> {
    let mut pairs = Vec::new();
    for is in std::mem::take(there) {
        match known.iter().position(|was| was.ids == is.ids && is_it(was, &is)) {
            Some(place) => pairs.push((known.remove(place), is)),
            None => there.push(is),
        }
    }
    pairs.into_iter()
}

/// A card whose driver fails is still one that the node needs.
fn seen_again((was, is): (Card, Card)) -> Card {
    Card {
        is_needed: was.is_needed || is.is_needed,
        is_rail: was.is_rail || is.is_rail,
        is_confirmed: is.is_confirmed || was.is_confirmed && was.boot == is.boot,
        boot: is.boot,
        nameplate: is.nameplate.or(was.nameplate),
        ..was
    }
}

/// Whether they are known to be two cards. A NIC's GUID is a setting.
fn differ(one: &Card, other: &Card) -> bool {
    let (own, its) = (&one.nameplate, &other.nameplate);
    match own.serial_number.as_ref().zip(its.serial_number.as_ref()) {
        Some((own, its)) => own != its,
        None => !one.is_nic && !own.may_be(its),
    }
}

fn is_one_board(one: &Nameplate, other: &Nameplate) -> bool {
    one.serial_number.is_some() && one.serial_number == other.serial_number
}

fn function_of(nameplate: &Nameplate) -> Option<impl PartialEq> {
    PciAddress::parse(&nameplate.pci_address).map(|it| it.function)
}

fn address(card: &Card) -> &String {
    &card.nameplate.pci_address
}

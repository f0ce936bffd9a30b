//! Finds a card that is in the wrong slot.
//!
//! **Warns** if:
//!
//! - A card's slot, or a link above the slot, allows less bandwidth than identical cards get.
//! - A slot is too slow for the port rate of the NIC in it.
//!
//! **Ignores** a slot that is merely slower than its card, such as a Gen4 slot with a Gen5 card, because the machine was
//! built that way. It also ignores virtual machines, which have no real slots.
//!
//! **Codes:** `poor-slot`.

use probe_host_sdk::links::{Excuse, Link, Rate};

use super::pcie_link::{NO_LINK, paths, serving, unread};
use crate::prelude::*;

pub const CHECK: Check = Check::new(
    "pcie-slot",
    "no slot that is too slow for its NIC, or slower than the slots of identical cards",
    judge,
);

/// A card in a slot.
struct Seat<'a> {
    device: Device<'a>,
    /// What like cards share: their ids, and for a NIC its board and whether it is of the fabric.
    model: (Option<String>, Option<(String, bool)>),
    links: Vec<Link>,
    /// The most that the card and all links above it can do.
    allowed: Rate,
}

/// How a machine was built is no fault. A slot counts only if it is worse than its like, or too slow for its NIC's port.
fn judge(node: &Node, verdict: &mut Verdict) {
    note_unknown_hypervisor(node, verdict);
    if node.may_be_a_guest() {
        return verdict.skip("a virtual machine's PCIe slots are emulated");
    }
    let (mut seats, mut cards) = (Vec::new(), BTreeSet::new());
    for (device, links) in paths(node, verdict) {
        match links.first().filter(|link| link.upper.is_some()) {
            None => verdict.skip("no GPU or fabric NIC is in a slot"),
            Some(own) if own.excuse == Some(Excuse::Placeholder) => verdict.skip_part(NO_LINK),
            Some(own) if cards.insert(own.lower) => {
                let ids = node.tree.get(device.address).and_then(join::ids);
                let model = (ids, device.nic.map(|nic| (nic.board(), nic.is_fabric())));
                let allowed =
                    links.iter().fold(own.lower_max, |all, it| all.or_less(it.expected()));
                seats.push(Seat { device, model, links, allowed });
            }
            Some(_) => {}
        }
    }

    // With Data Direct, the data takes another way than the NIC's slot.
    let carries_the_data = gpus::direct_paths(node.tree).is_empty();
    let mut limits = BTreeMap::<PciAddress, (Link, String, Vec<Subject>)>::new();
    for seat in &seats {
        let too_slow = || too_slow_for_port(node, seat).filter(|_| carries_the_data);
        let mut maxima = seat.links.iter().flat_map(|link| [link.upper_max, link.lower_max]);
        let name = &seat.device.name;
        if let Some((link, expected)) = worse_than_like(seat, &seats).or_else(too_slow) {
            limits.entry(link.lower).or_insert((link, expected, Vec::new())).2.push(name.clone());
        } else if maxima.all(|it| it.gigabits().is_some()) {
            verdict.ok(name, seat.allowed);
        } else {
            let cause = "the kernel gives no maximum for a link above it";
            unread(node, name.clone(), &seat.links, cause, verdict);
        }
    }
    for (link, expected, devices) in limits.into_values() {
        verdict.problem("poor-slot", Warn, serving(link, &devices)).saw(format!("it allows {}", link.expected()), expected).advise("move the card to a better slot, or if the node is designed that way, skip pcie-slot in the profile");
    }
}

fn worse_than_like(seat: &Seat, seats: &[Seat]) -> Option<(Link, String)> {
    let like = seats.iter().filter(|it| it.model == seat.model);
    let like = like.filter_map(|it| Some((it.allowed.gigabits()?, it.allowed)));
    let (gigabits, best) = like.max_by(|one, other| one.0.total_cmp(&other.0))?;
    let link =
        seat.links.iter().find(|it| it.expected().gigabits().is_some_and(|it| it < gigabits))?;
    Some((*link, format!("{best}, as identical cards have")))
}

/// Above a switch that the NIC shares with a GPU, a link need not carry their traffic.
fn too_slow_for_port(node: &Node, seat: &Seat) -> Option<(Link, String)> {
    let on_card =
        |nic: &&Nic| nic.address.map(|it| node.tree.card(it)) == Some(seat.links[0].lower);
    let rate = node.nics.iter().filter(on_card).filter_map(Nic::rate).reduce(f64::max)?;
    let leads_to_a_gpu = |link: &Link| node.tree.below(link.lower).any(|(_, it)| gpus::is_gpu(it));
    let is_too_slow = |link: &&Link| {
        let allowed = link.expected();
        allowed.is_below(seat.links[0].lower_max) && allowed.gigabits().is_some_and(|it| it < rate)
    };
    let link = seat.links.iter().take_while(|link| !leads_to_a_gpu(link)).find(is_too_slow)?;
    Some((*link, format!("enough for its port's {rate} Gb/s")))
}

#[test]
fn a_slot_that_is_worse_than_its_like_warns() {
    h100()
        .at("03:00.0")
        .with(pci_link::KIND, pci_link::MAX_WIDTH, 8)
        .gives(&CHECK, "warn poor-slot");
}

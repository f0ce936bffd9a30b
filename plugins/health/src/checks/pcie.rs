//! The PCI Express links of GPUs, accelerators and NICs. Other devices, often wired narrow, are left alone.

use std::collections::{BTreeMap, BTreeSet};

use probe_host_sdk::{
    Key, Reason,
    catalogue::system::pci_link,
    gpus,
    join::{self, PciAddress},
    links::{Excuse, Link, Rate},
    nics::Nic,
    output::Status,
};

use super::{NO_DEVICE, gpu_lanes, note_devices_off_pci, note_unknown_hypervisor};
use crate::{
    node::{Device, Node},
    subject::Subject,
    verdict::Verdict,
};

const NO_LINK: &str = "the device has no real PCIe link";

/// Each device's links, from its slot's up.
fn paths<'a>(node: &'a Node, verdict: &mut Verdict) -> Vec<(Device<'a>, Vec<Link>)> {
    let devices = node.devices();
    if devices.is_empty() {
        verdict.skip(NO_DEVICE);
    }
    note_devices_off_pci(node, verdict);
    let (links, fault) = node.links();
    fault.iter().for_each(|fault| verdict.lost("node", fault));
    let with_links = |device: Device<'a>| {
        let outside = links.outside(device.address);
        (device, outside)
    };
    devices.into_iter().map(with_links).collect()
}

pub fn links(node: &Node, verdict: &mut Verdict) {
    let mut served = BTreeMap::<PciAddress, (Link, Vec<&Device>)>::new();
    let paths = paths(node, verdict);
    note_unknown_hypervisor(node, verdict);
    for (device, links) in &paths {
        // A hypervisor makes up the bridges, and their numbers with them.
        let real = if node.may_be_a_guest() { 1 } else { links.len() };
        for &link in links.iter().take(real) {
            served.entry(link.lower).or_insert((link, Vec::new())).1.push(device);
        }
    }
    for (link, devices) in served.into_values() {
        let subject = serving(link, &Vec::from_iter(devices.iter().map(|it| it.name.clone())));
        let is_a_gpus_slot =
            devices.iter().all(|it| it.nic.is_none() && node.tree.card(it.address) == link.lower);
        if is_a_gpus_slot && gpu_lanes::is_left_to_driver(node, devices[0].address, &link, verdict)
        {
            continue;
        }
        let advice = match link.status() {
            Status::Fail => "reseat the card, and its riser or cable",
            Status::Warn if is_a_gpus_slot => {
                "look again under load; if the link is still slow, reseat the card"
            }
            Status::Warn => "reseat the card, and check the firmware's PCIe settings",
            _ => "",
        };
        match link.status() {
            Status::Ok if link.excuse == Some(Excuse::Idle) => {
                verdict.ok(link, format!("{} while idle", link.current))
            }
            Status::Ok => verdict.ok(link, link.current),
            Status::Skip => verdict.skip_part(NO_LINK),
            Status::Unknown => unread(
                node,
                link.into(),
                &[link],
                "the kernel gives no speed or width for one of its ends",
                verdict,
            ),
            status => verdict.problem(status, subject, link.current, link.expected(), advice),
        }
    }
}

/// `cause` is said if no read of these links has gone wrong.
fn unread(node: &Node, subject: Subject, links: &[Link], cause: &str, verdict: &mut Verdict) {
    let ends = links.iter().flat_map(|link| link.upper.into_iter().chain([link.lower]));
    let ends = Vec::from_iter(ends.filter_map(|end| node.links().0.end(end)));
    let (now, most) = (
        [pci_link::SPEED.name, pci_link::WIDTH.name],
        [pci_link::MAX_SPEED.name, pci_link::MAX_WIDTH.name],
    );
    let kernel_has_no = |keys: [&'static str; 2]| {
        let mut absences =
            ends.iter().flat_map(|end| keys.map(|key| end.absence(Key::<()>::new(key))));
        absences.any(|it| it.is_some_and(|it| it.reason == Reason::Unknown))
    };
    match ends.iter().all(|end| verdict.could_read(&subject, Some(end), &[now, most].concat())) {
        false => {}
        // The link may be down.
        true if kernel_has_no(now) => verdict.unknown(subject, cause),
        true if kernel_has_no(most) => verdict.out_of_reach(subject, cause),
        true => verdict.missing(subject, cause),
    }
}

/// A link, with the devices that depend on it.
fn serving(link: Link, devices: &[Subject]) -> Subject {
    let (link, devices) = (Subject::from(link), Subject::of_many(devices));
    let words = format!("{} ({})", link.words, devices.words);
    Subject::at(words, [link.addresses, devices.addresses].concat()).failing_if(devices.can_fail)
}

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
pub fn slots(node: &Node, verdict: &mut Verdict) {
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
                let model = (ids, device.nic.map(|nic| (nic.board(), nic.is_fabric)));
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
        verdict.problem(
            Status::Warn,
            serving(link, &devices),
            format!("it allows {}", link.expected()),
            expected,
            "move the card to a better slot, or if the node is designed that way, skip pcie-slot in the profile",
        );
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

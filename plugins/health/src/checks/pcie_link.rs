//! Checks every PCIe link between the CPU and a GPU, an accelerator of any vendor, or an RDMA NIC. Each end of a link has a
//! maximum speed and width. The link should run at the lower of the two.
//!
//! **Fails** if a link has lost lanes. For an NVIDIA GPU, the check also compares the lane count that the GPU reports with
//! the counts of identical GPUs.
//!
//! **Warns** if a link runs below its expected speed.
//!
//! **Ignores:**
//!
//! - A GPU's link at 2.5 or 5 GT/s, because an idle GPU lowers its link to those speeds. So the check cannot find a GPU
//!   that is stuck at those speeds.
//! - The lanes that an idle Radeon turns off. Its link is compared with the level that its driver has chosen.
//! - Links inside a card, and a hypervisor's bridges. Their speeds and widths are not real.
//! - EFA, which has no PCIe link, and GB10, whose link is a placeholder.
//! - Management NICs and NVSwitches, which are often wired with few lanes.
//! - A GPU that is connected to a Grace CPU over C2C.
//! - In a virtual machine, an NVIDIA GPU with few lanes, unless an identical GPU has more.
//!
//! **Codes:** `narrow`, `slow`.

mod gpu_lanes;

use probe_host_sdk::links::{Excuse, Link};

use crate::prelude::*;

pub const CHECK: Check = Check::new(
    "pcie-link",
    "every link above a GPU or fabric NIC at the highest speed and width that both ends support",
    judge,
)
.of_hardware(|_| true);

pub const NO_LINK: &str = "the device has no real PCIe link";

/// Each device's links, from its slot's up.
pub fn paths<'a>(node: &'a Node, verdict: &mut Verdict) -> Vec<(Device<'a>, Vec<Link>)> {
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

fn judge(node: &Node, verdict: &mut Verdict) {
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
            Fail => "reseat the card, and its riser or cable",
            Warn if is_a_gpus_slot => {
                "look again under load; if the link is still slow, reseat the card"
            }
            Warn => "reseat the card, and check the firmware's PCIe settings",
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
            status => verdict
                .problem(if status == Fail { "narrow" } else { "slow" }, status, subject)
                .saw(link.current, link.expected())
                .advise(advice),
        }
    }
}

/// `cause` is said if no read of these links has gone wrong.
pub fn unread(node: &Node, subject: Subject, links: &[Link], cause: &str, verdict: &mut Verdict) {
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
pub fn serving(link: Link, devices: &[Subject]) -> Subject {
    let (link, devices) = (Subject::from(link), Subject::of_many(devices));
    let words = format!("{} ({})", link.words, devices.words);
    Subject::at(words, [link.addresses, devices.addresses].concat()).failing_if(devices.can_fail)
}

#[test]
fn lost_lanes_fail_and_a_lower_speed_warns() {
    let nic = || h100().at("05:00.0");
    nic().with(pci_link::KIND, pci_link::WIDTH, 8).gives(&CHECK, "fail narrow");
    nic().with(pci_link::KIND, pci_link::SPEED, 16.0).gives(&CHECK, "warn slow");
}

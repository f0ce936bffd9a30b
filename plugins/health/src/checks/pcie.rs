//! The PCI Express paths of GPUs and fabric NICs. Other devices, often wired narrow, are left alone.

use std::collections::{BTreeMap, BTreeSet};

use probe_host_sdk::{
    Children, Object, Reason,
    catalogue::system::{pci_config, pci_errors},
    join::PciAddress,
    links::Link,
    output::Status,
};

use super::{NO_DEVICE, fail_if, note_devices_off_pci};
use crate::{
    counters::{self, Baseline},
    node::{Device, Node},
    subject::Subject,
    verdict::Verdict,
};

const REDIRECTS: [&str; 2] = ["ReqRedir", "CmpltRedir"];

/// Each device's links, nearest first.
fn paths(node: &Node, verdict: &mut Verdict) -> Vec<(Device, Vec<Link>)> {
    if node.devices().is_empty() {
        verdict.skip(NO_DEVICE);
    }
    note_devices_off_pci(node, verdict);
    let (links, fault) = node.links();
    fault.iter().for_each(|fault| verdict.unknown("node", &fault.message));
    node.devices()
        .into_iter()
        .map(|device| {
            let above = links.above(device.address);
            (device, above)
        })
        .collect()
}

pub fn links(node: &Node, verdict: &mut Verdict) {
    let mut served = BTreeMap::<PciAddress, (Link, Vec<&Device>)>::new();
    let paths = paths(node, verdict);
    for (device, links) in &paths {
        // A hypervisor makes up the bridges, and their numbers with them.
        let real = if node.is_virtual_machine() { 1 } else { links.len() };
        for &link in links.iter().take(real) {
            served.entry(link.lower).or_insert((link, Vec::new())).1.push(device);
        }
    }
    for (link, devices) in served.into_values() {
        let subject = serving(link, &Vec::from_iter(devices.iter().map(|it| it.name.clone())));
        let advice = match link.status() {
            Status::Ok => {
                verdict.ok(link, link.current);
                continue;
            }
            Status::Fail => "reseat the card, and its riser or cable",
            Status::Warn if devices.iter().any(|device| !device.is_gpu) => {
                "reseat the card, and check the firmware's PCIe settings"
            }
            Status::Warn => {
                "an idle GPU lowers its speed, so look again under load; if it stays, reseat the card"
            }
            _ => {
                verdict.unknown(link, "the kernel gives no speed or width for one of its ends");
                continue;
            }
        };
        verdict.problem(link.status(), subject, link.current, link.expected(), advice);
    }
}

/// A link, with the devices that depend on it.
fn serving(link: Link, devices: &[Subject]) -> Subject {
    let (link, devices) = (Subject::from(link), Subject::of_many(devices));
    Subject::at(
        format!("{} ({})", link.words, devices.words),
        [link.addresses, devices.addresses].concat(),
    )
}

pub fn slots(node: &Node, verdict: &mut Verdict) {
    if node.is_virtual_machine() {
        return verdict.skip("a virtual machine's slots are made up");
    }
    let mut seen = BTreeSet::new();
    for (Device { address, name, .. }, links) in paths(node, verdict) {
        let card = node.tree.card(address);
        let outer = Vec::from_iter(links.into_iter().skip_while(|link| link.lower != card));
        let Some(own) = outer.first().filter(|link| link.upper.is_some()) else {
            verdict.skip("no GPU or fabric NIC is in a slot");
            continue;
        };
        let maxima = outer.iter().flat_map(|link| [link.upper_max, link.lower_max]);
        let is_known = maxima.into_iter().all(|it| it.speed.is_some() && it.width.is_some());
        match outer.iter().find(|link| link.expected().is_below(own.lower_max)) {
            _ if !seen.insert(card) => {}
            Some(link) => verdict.problem(
                Status::Warn,
                serving(*link, &[name]),
                format!("it allows {}", link.expected()),
                format!("{}, as the card can do", own.lower_max),
                "move the card to a better slot, or if the node is built so, skip pcie-slot in the profile",
            ),
            None if is_known => verdict.ok(name, own.lower_max),
            None => verdict.unknown(name, "the kernel gives no maximum for a link above it"),
        }
    }
}

/// The enable bit in device control is no error, and healthy GPUs have correctable ones.
pub fn errors(node: &Node, verdict: &mut Verdict) {
    verdict.skip(NO_DEVICE);
    note_devices_off_pci(node, verdict);
    let paths = node.devices().into_iter().flat_map(|device| node.tree.path_from(device.address));
    let functions = BTreeMap::from_iter(paths);
    let mut ask = |kind: probe_host_sdk::Kind| {
        Children::from(verdict.take(kind.children_of(functions.values().copied())))
    };
    let (configs, totals) = (ask(pci_config::KIND), ask(pci_errors::KIND));
    let baseline = Baseline::of(pci_errors::KIND, node, verdict);

    for (address, function) in functions {
        let config = configs.one_of(Some(function));
        // The kernel clears the registers as it counts, unless the firmware handles errors.
        let counted = (totals.one_of(Some(function)))
            .and_then(|it| counters::new_errors(baseline.as_ref(), it, pci_errors::FATAL.name));
        let latched = config.and_then(|it| it.get(pci_config::FATAL_ERRORS));
        let is_unread = config.is_some_and(|it| it.is_unreadable(pci_config::FATAL_ERRORS))
            || counted.is_none() && !lacks_capability(config, pci_config::FATAL_ERRORS);
        let observed = match (counted, latched) {
            _ if config.and_then(|it| it.get(pci_config::RESPONDS)) == Some(false) => {
                "it has dropped off the bus".into()
            }
            (Some((count @ 1.., since)), _) => format!("{count} fatal errors {since}"),
            (_, Some(errors @ [_, ..])) => format!("its status shows {}", errors.join(", ")),
            (_, None) if is_unread => {
                verdict.lacks(address, config, pci_config::FATAL_ERRORS);
                continue;
            }
            _ => {
                verdict.ok(address, "no fatal error");
                continue;
            }
        };
        let advice =
            "look for AER in the kernel log; reseat the card, and replace it if this recurs";
        verdict.problem(Status::Fail, address, observed, "no fatal error", advice);
    }
}

/// A redirect in a switch that two peers share sends their traffic up to the CPU, and fails. Elsewhere
/// above them, it goes that way in any case.
pub fn acs(node: &Node, verdict: &mut Verdict) {
    if node.is_virtual_machine() {
        return verdict.skip("a virtual machine needs ACS");
    }
    verdict.skip("no bridge is between a GPU and a peer");
    if !node.gpus.is_empty() {
        note_devices_off_pci(node, verdict);
    }
    // From the root port down. A card's own bridges are on the way too.
    let path = |address| {
        let mut bridges = Vec::from_iter(node.tree.bridges_above(address).map(|(it, _)| it));
        bridges.reverse();
        (address, bridges)
    };
    let gpus = Vec::from_iter(node.gpu_addresses().into_iter().map(path));
    let nics = Vec::from_iter(node.nic_addresses().into_iter().map(path));
    let mut between = BTreeMap::<PciAddress, (bool, [PciAddress; 2])>::new();
    for (index, (gpu, own)) in gpus.iter().enumerate() {
        for (peer, others) in gpus[index + 1..].iter().chain(&nics) {
            let shared = own.iter().zip(others).take_while(|(own, other)| own == other).count();
            for &bridge in own[shared..].iter().chain(&others[shared..]) {
                let pair = (shared > 0, [*gpu, *peer]);
                let kept = between.entry(bridge).or_insert(pair);
                *kept = if pair.0 && !kept.0 { pair } else { *kept };
            }
        }
    }

    let bridges = between.keys().filter_map(|&bridge| node.tree.get(bridge));
    let configs = Children::from(verdict.take(pci_config::KIND.children_of(bridges)));
    for (bridge, (is_in_shared_switch, [gpu, peer])) in between {
        let config = configs.one_of(node.tree.get(bridge));
        let control = config.and_then(|config| config.get(pci_config::ACS_CONTROL));
        let names = control.iter().flat_map(|control| &control.names).map(String::as_str);
        let redirects = Vec::from_iter(names.filter(|name| REDIRECTS.contains(name)));
        if !redirects.is_empty() {
            verdict.problem(
                fail_if(is_in_shared_switch),
                Subject::at(
                    format!("bridge {bridge}, between {gpu} and {peer}"),
                    [bridge, gpu, peer],
                ),
                format!("{} on", redirects.join(" and ")),
                "no redirect",
                format!("turn ACS off in the firmware, or run: setpci -s {bridge} ECAP_ACS+6.w=0"),
            );
        } else if control.is_some() || lacks_capability(config, pci_config::ACS_CONTROL) {
            verdict.ok(bridge, "no redirect");
        } else {
            verdict.lacks(bridge, config, pci_config::ACS_CONTROL);
        }
    }
}

/// Whether config space was read, and has no such capability.
fn lacks_capability<T>(config: Option<&Object>, key: probe_host_sdk::Key<T>) -> bool {
    let config = config.filter(|config| config.get(pci_config::RESPONDS) == Some(true));
    config.and_then(|config| config.absence(key)).is_some_and(|it| it.reason == Reason::Unsupported)
}

//! PCI Express errors of the devices that jobs need, and of the bridges above them.

use std::collections::{BTreeMap, BTreeSet};

use probe_host_sdk::{
    Children,
    catalogue::{
        nvml::nvml_status,
        system::{pci_config, pci_errors},
    },
    output::Status,
};

use super::{NO_DEVICE, lacks_capability, note_devices_off_pci};
use crate::{
    counters::{self, Baseline, Since},
    limits, lost,
    node::Node,
    subject::Subject,
    verdict::Verdict,
};

const ADVICE: &str =
    "look for AER in the kernel log; reseat the card, and replace it if this recurs";

/// The enable bit in device control is no error, and healthy GPUs have some correctable ones.
pub fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(NO_DEVICE);
    note_devices_off_pci(node, verdict);
    let mut functions = BTreeMap::new();
    for device in node.all_devices() {
        for (address, function) in node.tree.path_from(device.address) {
            let (_, can_fail) = functions.entry(address).or_insert((function, false));
            *can_fail |= device.name.can_fail;
        }
    }
    let all = || functions.values().map(|it| it.0);
    node.config_spaces.read(all(), verdict);
    let all_totals = Children::from(verdict.take(pci_errors::KIND.children_of(all())));
    let baseline = Baseline::of(pci_errors::KIND, Since::Rates, node, verdict)
        .map(|it| it.and(nvml_status::KIND));
    let acknowledged = Baseline::of(pci_errors::KIND, Since::Faults, node, verdict);
    let is_lost = |function| {
        node.config_spaces.of(Some(function)).and_then(|it| it.get(pci_config::RESPONDS))
            == Some(false)
    };
    let mut lost_devices = BTreeSet::new();

    for (address, (function, can_fail)) in functions {
        let subject = Subject::from(address).failing_if(can_fail);
        if is_lost(function) {
            // All behind a lost bridge is lost with it.
            let is_the_cause = !node.tree.bridges_above(address).any(|(_, it)| is_lost(it));
            if is_the_cause && lost_devices.insert(address.first_function()) {
                verdict.problem(Status::Fail, subject, lost::OBSERVED, "no fatal error", ADVICE);
            }
            continue;
        }
        let config = node.config_spaces.of(Some(function));
        let (config, totals) = (config.as_deref(), all_totals.one_of(Some(function)));
        // The kernel clears the registers as it counts, unless the firmware handles errors.
        let counted = totals
            .and_then(|it| counters::new_errors(acknowledged.as_ref(), it, pci_errors::FATAL.name));
        let latched = config.and_then(|it| it.get(pci_config::FATAL_ERRORS));
        let fatal = match (counted, latched) {
            (Some((count @ 1.., since)), _) => {
                Some(format!("{} {since}", counters::counted(count, "fatal error")))
            }
            (_, Some(errors @ [_, ..])) => Some(format!("its status shows {}", errors.join(", "))),
            _ => None,
        };
        let lesser = [
            (pci_errors::NONFATAL, limits::PCIE_NONFATAL),
            (pci_errors::CORRECTABLE, limits::PCIE_CORRECTABLE),
        ];
        let excesses = lesser
            .iter()
            .filter_map(|(key, limit)| baseline.as_ref()?.excess(totals?, key.name, limit));
        // Where the firmware handles errors, or in a virtual machine, only the GPU counts them.
        let replays = || {
            let status = node.nvidia().at(address)?.status.0.as_ref()?;
            baseline.as_ref()?.excess(
                status,
                nvml_status::LINK_REPLAYS.name,
                limits::PCIE_CORRECTABLE,
            )
        };
        let excesses = Vec::from_iter(excesses.chain(baseline.as_ref().and_then(|_| replays())));
        let is_unread = config.is_some_and(|it| it.is_unreadable(pci_config::FATAL_ERRORS))
            || counted.is_none() && !lacks_capability(config, pci_config::FATAL_ERRORS);
        let totals_keys = [pci_errors::FATAL, pci_errors::NONFATAL, pci_errors::CORRECTABLE];
        let needed = if baseline.is_some() { &totals_keys[..] } else { &totals_keys[..1] };
        verdict.could_read(&subject, totals, &Vec::from_iter(needed.iter().map(|key| key.name)));
        match fatal {
            Some(observed) => {
                verdict.problem(Status::Fail, subject, observed, "no fatal error", ADVICE)
            }
            None if !excesses.is_empty() => counters::report(&excesses, &subject, ADVICE, verdict),
            None if latched.is_none() && is_unread => {
                verdict.lacks(subject, config, pci_config::FATAL_ERRORS)
            }
            None => verdict.ok(subject, "no fatal error"),
        }
    }
}

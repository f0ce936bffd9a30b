//! Checks GPUs, accelerators, NVSwitches, RDMA NICs and the bridges above them for PCIe errors, including those counted by
//! Advanced Error Reporting (AER).
//!
//! **Fails** if a device has dropped off the bus, or has a fatal AER error. When a device is off the bus, the other checks'
//! findings about that device become `skip`, so that one cause produces one finding.
//!
//! **Warns** if the kernel log shows that the kernel has recovered from each fatal error.
//!
//! **Warns** too if correctable errors, non-fatal errors or a GPU's replays have risen faster than their
//! [thresholds](profiles.md#thresholds) since the `--since` baseline.
//!
//! **Ignores** masked errors. It also ignores the totals of correctable and non-fatal errors, because healthy GPUs have
//! some.
//!
//! **Codes:** `off-the-bus`, `fatal`, `pcie-nonfatal`, `pcie-correctable`.

use crate::{logged_faults, prelude::*};

pub const CHECK: Check = Check::new("pcie-errors", "no fatal PCIe error, and few others", judge)
    .lasting(|code| if code == FATAL { Lifetime::Counted } else { Lifetime::Present })
    .of_hardware(|code| [FATAL, OFF_THE_BUS].contains(&code));

pub const OFF_THE_BUS: &str = "off-the-bus";
const FATAL: &str = "fatal";
const ADVICE: &str =
    "look for AER in the kernel log; reseat the card, and replace it if this recurs";

/// The enable bit in device control is no error, and healthy GPUs have some correctable ones.
fn judge(node: &Node, verdict: &mut Verdict) {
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
    let [baseline, acknowledged] =
        [Since::Rates, Since::Faults].map(|it| Baseline::with(pci_errors::KIND, it, node, verdict));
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
                verdict
                    .problem(OFF_THE_BUS, Fail, subject)
                    .saw("it has dropped off the bus", "no fatal error")
                    .advise(ADVICE);
            }
            continue;
        }
        let config = node.config_spaces.of(Some(function));
        let (config, totals) = (config.as_deref(), all_totals.one_of(Some(function)));
        // The kernel clears the registers as it counts, unless the firmware handles errors.
        let new_errors = totals
            .and_then(|it| counters::new_errors(acknowledged.as_ref(), it, pci_errors::FATAL.name));
        let latched = config.and_then(|it| it.get(pci_config::FATAL_ERRORS));
        let fatal = match (new_errors, latched) {
            (Some((count @ 1.., since)), _) => {
                let observed = format!("{} {since}", counted(count, "fatal error"));
                Some(match logged_faults::fatal_errors_recovered_from(address) >= count {
                    true => (Warn, observed + ", and the kernel has recovered"),
                    false => (Fail, observed),
                })
            }
            // Linux 6.1 leaves a port's bit set, so it is of an error that was acknowledged.
            (Some(_), _) if totals.and_then(|it| it.get(pci_errors::FATAL)) > Some(0) => None,
            (_, Some(errors @ [_, ..])) => {
                Some((Fail, format!("its status shows {}", errors.join(", "))))
            }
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
            let it = node.reading_at(Topic::Lanes, address)?.1.links.pcie_replays;
            baseline.as_ref()?.excess(it.object?, it.key, limits::PCIE_CORRECTABLE)
        };
        let excesses = Vec::from_iter(excesses.chain(baseline.as_ref().and_then(|_| replays())));
        let is_unread = config.is_some_and(|it| it.is_unreadable(pci_config::FATAL_ERRORS))
            || new_errors.is_none() && !lacks_capability(config, pci_config::FATAL_ERRORS);
        let totals_keys = [pci_errors::FATAL, pci_errors::NONFATAL, pci_errors::CORRECTABLE];
        let needed = if baseline.is_some() { &totals_keys[..] } else { &totals_keys[..1] };
        verdict.could_read(&subject, totals, &Vec::from_iter(needed.iter().map(|key| key.name)));
        match fatal {
            Some((status, observed)) => verdict
                .problem(FATAL, status, subject)
                .saw(observed, "no fatal error")
                .advise(ADVICE),
            None if !excesses.is_empty() => counters::report(&excesses, &subject, ADVICE, verdict),
            None if latched.is_none() && is_unread => {
                verdict.lacks(subject, config, pci_config::FATAL_ERRORS)
            }
            None => verdict.ok(subject, "no fatal error"),
        }
    }
}

#[test]
fn all_behind_a_lost_bridge_is_one_finding() {
    h100()
        .at("02:00.0")
        .with(pci_config::KIND, pci_config::RESPONDS, false)
        .gives(&CHECK, "fail off-the-bus");
}

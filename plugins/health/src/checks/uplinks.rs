//! Checks the far end of each cable. [Asking a switch](fabric.md#how-a-switch-is-asked) can raise a trap, so this check runs
//! only if you name it in `--only` or in the profile's `[severity]` table.
//!
//! **Fails** if, with `--since`, the switch's port has counted symbol errors faster than the
//! [threshold](profiles.md#thresholds).
//!
//! **Warns** if:
//!
//! - With `--since`: its other errors have risen faster than their thresholds.
//! - With no baseline: it has counted over 1,000 errors, and ten times those of the node's other ports.
//! - The switch announces PFC on other priorities than the rail has.
//!
//! **Ignores** a switch that does not answer.
//!
//! **Codes:** `many-errors`, `pfc`, or the name of the threshold that was passed.

use probe_host_sdk::{catalogue::uplinks::uplink::*, uplinks};

use crate::{counters::Change, prelude::*};

pub const CHECK: Check =
    Check::new("uplinks", "few errors at the switch's end of each cable", judge)
        .on_request(|_| false);

const CABLE: &str =
    "clean and reseat both ends of the cable; if that does not help, replace the cable";

fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip("no switch has answered");
    let (all, baseline) = (verdict.take_later(KIND.all()), Baseline::since(Since::Rates, node));
    for own in &all {
        let (address, number) = (PciAddress::of(own, PCI_ADDRESS), own.get(PORT_NUMBER));
        let Some(nic) = node.all_nics().find(|it| address.is_some() && it.address == address)
        else {
            continue;
        };
        let name = Subject { port: number, ..Subject::of_nic(shown(own.get(PORT)), nic) };
        if node.ignores(address) || !verdict.could_read(&name, Some(own), &[SWITCH_ID.name]) {
            continue;
        }
        let limits = [
            (SYMBOL_ERRORS, limits::SYMBOL_ERRORS),
            (RECEIVE_ERRORS, limits::RECEIVE_ERRORS),
            (LINK_RECOVERIES, limits::LINK_RECOVERIES),
        ];
        // A switch's counters outlast the node's boot.
        let comparable = baseline.as_ref().filter(|it| {
            !it.is_the_boot()
                && matches!(it.change(own, SYMBOL_ERRORS.name, u64::MAX), Change::Rose(_))
        });
        let mut excesses = Vec::from_iter(
            limits.iter().filter_map(|(key, limit)| comparable?.excess(own, key.name, limit)),
        );
        excesses.iter_mut().for_each(|it| it.observed.insert_str(0, "at the switch, "));
        counters::report(&excesses, &name, CABLE, verdict);
        match uplinks::unusual_errors(own, &all).filter(|_| comparable.is_none()) {
            Some(observed) => {
                verdict.problem("many-errors", Warn, &name).saw(observed, "few").advise(CABLE)
            }
            None if own.get(SYMBOL_ERRORS).is_some() => verdict.ok(&name, "few errors"),
            None => {}
        }
        let Some(theirs) = own.get(SWITCH_PFC) else { continue };
        let interface =
            nic.netdevs.iter().copied().filter(|it| it.get(netdev::NAME) == own.get(PORT));
        match netdev_qos::KIND
            .children_of(interface)
            .objects
            .first()
            .and_then(|it| it.get(netdev_qos::PFC))
        {
            Some(ours) if ours != theirs => verdict
                .problem("pfc", Warn, &name)
                .saw(
                    format!("PFC on priorities {ours:?}"),
                    format!("{theirs:?}, as the switch has it"),
                )
                .advise("give both ends the same QoS configuration"),
            Some(_) => verdict.ok(&name, "the same PFC"),
            None => {}
        }
    }
}

/// Adds the switch and its port to each of our problems that is about one port.
pub fn name_switches(findings: &mut [Finding], node: &Node) {
    let is_a_nics = |it: &&mut Finding| {
        let mut addresses = it.devices.iter().filter_map(crate::devices::address_of);
        it.status >= Warn
            && super::named(&it.check).is_some()
            && addresses.any(|it| node.tree.get(it).is_none_or(class::is_network))
    };
    let mut known = None;
    for finding in findings.iter_mut().filter(is_a_nics) {
        let is_its = |uplink: &&uplinks::Uplink| {
            finding.devices.iter().any(|it| {
                crate::devices::address_of(it).is_some_and(|at| uplink.is_at(at, it.port))
            })
        };
        let ends = Vec::from_iter(
            known.get_or_insert_with(uplinks::known).iter().filter(is_its).map(ToString::to_string),
        );
        if !ends.is_empty() {
            finding.subject += &format!(" (to {})", some_of(&ends));
        }
    }
}

#[test]
fn many_errors_at_the_switch_warn() {
    let port = h100().with(KIND, PCI_ADDRESS, "0000:05:00.0").with(KIND, PORT, "mlx5_0");
    port.with(KIND, SYMBOL_ERRORS, 5000).gives(&CHECK, "warn many-errors");
}

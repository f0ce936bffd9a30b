//! A device that has dropped off the bus upsets many checks. It is one cause, and so one finding.

use probe_host_sdk::{
    class,
    join::{PciAddress, PciTree},
    output::{Finding, Status},
};

pub const OBSERVED: &str = "it has dropped off the bus";

/// Turns the findings that only follow from such a device into skips that point to it.
pub fn fold_consequences(findings: &mut Vec<Finding>, tree: &PciTree) {
    let addresses = |it: &Finding| {
        Vec::from_iter(it.pci_addresses.iter().filter_map(|it| PciAddress::parse(it)))
    };
    // By the check too, or another plugin could silence any finding with these words.
    let is_a_cause = |it: &Finding| it.check == "pcie-errors" && it.observed == OBSERVED;
    let lost = Vec::from_iter(findings.iter().filter(|it| is_a_cause(it)).flat_map(addresses));
    let cause_of = |address: PciAddress| {
        // The port above a device counts the errors of its going.
        let is_its_port =
            |it: &PciAddress| tree.bridges_above(*it).next().is_some_and(|it| it.0 == address);
        let is_above = |it: &PciAddress| {
            tree.path_from(address).any(|(above, _)| above.first_function() == it.first_function())
        };
        lost.iter().copied().find(|it| is_above(it) || is_its_port(it))
    };
    for finding in findings.iter_mut().filter(|it| !is_a_cause(it)) {
        let addresses = addresses(finding);
        let is_bridge = |address| tree.get(address).is_some_and(class::is_bridge);
        let names_a_live_device =
            addresses.iter().any(|&it| cause_of(it).is_none() && !is_bridge(it));
        let cause = addresses.iter().find_map(|&it| cause_of(it)).filter(|_| !names_a_live_device);
        if let (Some(cause), Status::Fail | Status::Warn | Status::Unknown) =
            (cause, finding.status)
        {
            finding.status = Status::Skip;
            finding.observed = format!("{cause} has dropped off the bus; see pcie-errors");
            finding.advice.clear();
        }
    }
    findings.dedup_by(|it, last| {
        it.status == Status::Skip && (&it.check, &it.observed) == (&last.check, &last.observed)
    });
}

//! A device that has dropped off the bus upsets many checks. It is one cause, and so one finding.

use probe_host_sdk::output::FindingId;

use crate::{
    checks::pcie_errors::{CHECK, OFF_THE_BUS},
    devices::{addresses_of, is_bridge},
    prelude::*,
};

/// Turns the findings that only follow from such a device into skips that point to it.
pub fn fold_consequences(findings: &mut Vec<Finding>, tree: &PciTree) {
    // By the check too, or another plugin could silence any finding with this code.
    let is_a_cause = |it: &Finding| it.check == CHECK.name && it.code == OFF_THE_BUS;
    let lost = Vec::from_iter(findings.iter().filter(|it| is_a_cause(it)).flat_map(addresses_of));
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
        let addresses = addresses_of(finding);
        let names_a_live_device =
            addresses.iter().any(|&it| cause_of(it).is_none() && !is_bridge(it, tree));
        let cause = addresses.iter().find_map(|&it| cause_of(it)).filter(|_| !names_a_live_device);
        if let Some(cause) = cause.filter(|_| finding.status.is_a_problem()) {
            (finding.status, finding.code) = (Status::Skip, "consequence".into());
            finding.observed = format!("{cause} has dropped off the bus; see {}", CHECK.name);
            finding.advice.clear();
            let (check, code, pci_address) =
                (CHECK.name.into(), OFF_THE_BUS.into(), Some(cause.to_string()));
            finding.cause = Some(FindingId { check, code, pci_address });
        }
    }
    let is_caused = |it: &Finding| it.cause.as_ref().is_some_and(|it| it.code == OFF_THE_BUS);
    findings
        .dedup_by(|it, last| is_caused(it) && (&it.check, &it.cause) == (&last.check, &last.cause));
}

//! The checks of other plugins.

use probe_host_sdk::{
    checks,
    join::PciAddress,
    output::{Finding, Status},
};

use super::Check;
use crate::node::Node;

/// Those of `chosen` that are not ours, as the profile has them.
pub fn run(chosen: &[&'static Check], node: &Node) -> Vec<Finding> {
    let is_wanted = |it: &&'static Check| {
        !it.is_ours() && node.profile.severity(&it.name) != Some(Status::Skip)
    };
    let wanted = Vec::from_iter(chosen.iter().copied().filter(is_wanted));
    let mut findings = checks::run(&Vec::from_iter(wanted.iter().map(|it| it.name.clone())));
    for finding in &mut findings {
        let mut addresses = finding.pci_addresses.iter().map(|it| PciAddress::parse(it)).peekable();
        if addresses.peek().is_some() && addresses.all(|address| node.ignores(address)) {
            finding.status = Status::Skip;
            finding.observed = format!("the profile ignores {}", finding.subject);
        }
        if let Some(check) = wanted.iter().find(|check| check.name == finding.check) {
            check.weigh(finding, node);
        }
    }
    findings
}

//! A device that has dropped off the bus upsets many checks. It is one cause, and so one finding.

use probe_host_sdk::output::FindingId;

use crate::{
    checks::{
        pcie_errors::{CHECK, OFF_THE_BUS},
        recurring,
    },
    devices::{addresses_of, is_bridge},
    prelude::*,
};

pub struct Lost<'a> {
    addresses: Vec<PciAddress>,
    tree: &'a PciTree<'a>,
}

impl<'a> Lost<'a> {
    pub fn among(findings: &[Finding], tree: &'a PciTree<'a>) -> Self {
        Self {
            addresses: findings.iter().filter(|it| is_a_cause(it)).flat_map(addresses_of).collect(),
            tree,
        }
    }

    /// The lost device that explains what goes wrong at this address.
    pub fn cause_at(&self, address: PciAddress) -> Option<PciAddress> {
        // The port above a device counts the errors of its going.
        let is_its_port =
            |it: &PciAddress| self.tree.bridges_above(*it).next().is_some_and(|it| it.0 == address);
        let is_above = |it: &PciAddress| {
            self.tree
                .path_from(address)
                .any(|(above, _)| above.first_function() == it.first_function())
        };
        self.addresses.iter().copied().find(|it| is_above(it) || is_its_port(it))
    }

    /// The lost device that a finding only follows from.
    pub fn cause_of(&self, finding: &Finding) -> Option<PciAddress> {
        if self.addresses.is_empty()
            || is_a_cause(finding)
            || finding.check == recurring::CHECK.name
        {
            return None;
        }
        let addresses = addresses_of(finding);
        let names_a_live_device =
            addresses.iter().any(|&it| self.cause_at(it).is_none() && !is_bridge(it, self.tree));
        addresses.iter().find_map(|&it| self.cause_at(it)).filter(|_| !names_a_live_device)
    }

    /// Turns such findings into skips that point to their cause.
    pub fn fold_consequences(&self, findings: &mut Vec<Finding>) {
        for finding in findings.iter_mut().filter(|it| it.status.is_a_problem()) {
            let Some(cause) = self.cause_of(finding) else { continue };
            (finding.status, finding.code) = (Status::Skip, "consequence".into());
            finding.observed = format!("{cause} has dropped off the bus; see {}", CHECK.name);
            finding.advice.clear();
            let (check, code, pci_address) =
                (CHECK.name.into(), OFF_THE_BUS.into(), Some(cause.to_string()));
            finding.cause = Some(FindingId { check, code, pci_address });
        }
        let is_caused = |it: &Finding| it.cause.as_ref().is_some_and(|it| it.code == OFF_THE_BUS);
        findings.dedup_by(|it, last| {
            is_caused(it) && (&it.check, &it.cause) == (&last.check, &last.cause)
        });
    }
}

/// By the check too, or another plugin could silence any finding with this code.
fn is_a_cause(finding: &Finding) -> bool {
    finding.check == CHECK.name && finding.code == OFF_THE_BUS
}

//! A report's findings, on their way into the document and out to another report.

use probe_host_model::finding::{DeviceId, Finding, Status};
use wasmtime::Result;

use super::{Guest, ReportJob, api::findings};
use crate::model::document::Entry;

impl findings::Host for Guest<ReportJob> {
    fn add(&mut self, finding: findings::CodedFinding) -> Result<()> {
        self.add_entry(finding.into())
    }
}

impl Guest<ReportJob> {
    pub(super) fn add_entry(&mut self, mut it: Finding) -> Result<()> {
        if it.code.is_empty() {
            it.code = it.check.clone();
        }
        if it.devices.is_empty() && it.status.is_a_problem() {
            let at =
                |it: &String| DeviceId { pci_address: Some(it.clone()), ..DeviceId::default() };
            it.devices.extend(it.pci_addresses.iter().map(at));
        }
        it.status =
            it.status.min(if self.job.brief.can_fail { Status::Fail } else { Status::Warn });
        let plugin = self.job.makers.get(&words_of(&it)).unwrap_or(&self.name).clone();
        let entry = Entry { finding: it, plugin, spread: None };
        self.budget.records.spend(1)?;
        self.budget.output.spend(entry.size_in_memory())?;
        self.job.content.findings.push(entry);
        Ok(())
    }
}

/// What a report must leave alone, for another plugin's finding to keep that plugin's name.
pub fn words_of(it: &Finding) -> Vec<String> {
    let words = [&it.check, &it.subject, &it.observed, &it.expected, &it.advice];
    words.into_iter().chain(&it.pci_addresses).cloned().collect()
}

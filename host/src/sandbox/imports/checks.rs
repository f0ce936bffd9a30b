//! Other plugins' checks, for a report that gives one verdict on them all.

use std::time::Instant;

use probe_host_model::finding::Finding;
use wasmtime::Result;

use super::{Guest, ReportJob, api::checks, findings::words_of};
use crate::model::{Read, document::Metric};

pub type ListedCheck = checks::Check;
type RunChecks = Box<dyn FnOnce(&[String]) -> Vec<Checked> + Send>;

/// What the other plugins add.
#[derive(Default)]
pub struct Peers {
    pub checks: Vec<ListedCheck>,
    pub reads: Vec<Read>,
    pub limits: Vec<String>,
    /// Runs the checks of these names. Their time is not the caller's, so it can be done only once.
    pub run: Option<RunChecks>,
}

/// What is kept of one plugin's run.
#[derive(Default)]
pub struct Checked {
    pub plugin: String,
    pub findings: Vec<Finding>,
    pub metrics: Vec<Metric>,
    pub notes: Vec<String>,
}

impl checks::Host for Guest<ReportJob> {
    fn all(&mut self) -> Result<Vec<ListedCheck>> {
        let own = self.job.brief.plugin.manifest.checks.iter().map(|check| ListedCheck {
            name: check.name.clone(),
            rule: check.rule.clone(),
            plugin: self.name.clone(),
            can_fail: self.job.brief.can_fail,
        });
        Ok(own.chain(self.job.brief.peers.checks.iter().cloned()).collect())
    }

    fn limits(&mut self) -> Result<Vec<String>> {
        Ok(self.job.brief.peers.limits.clone())
    }

    fn run(&mut self, names: Vec<String>) -> Result<Vec<checks::Finding>> {
        Ok(self.run_coded(names)?.into_iter().map(|it| Finding::from(it).into()).collect())
    }

    fn run_coded(&mut self, names: Vec<String>) -> Result<Vec<checks::CodedFinding>> {
        let start = Instant::now();
        let checked = self.job.brief.peers.run.take().map_or(Vec::new(), |run| run(&names));
        self.budget.refund(start.elapsed());

        let mut handed = Vec::new();
        for Checked { plugin, findings, metrics, notes } in checked {
            notes.iter().for_each(|note| (self.listener)(&plugin, note));
            self.job.content.metrics.extend(metrics);
            for finding in findings {
                self.job.makers.insert(words_of(&finding), plugin.clone());
                handed.push(finding.into());
            }
        }
        Ok(handed)
    }
}

//! All that a plugin can read or do without the user naming it.

use super::{Manifest, OptionKind};
use crate::{
    model::{EventRule, Read},
    sources::{Source, actions, reads},
};

const FAIL_THE_NODE: &str = "fail the node";
/// The check of `health` that judges events.
const LOG_CHECK: &str = "kernel-log";
/// And the one that judges a count of uncorrected errors.
const MEMORY_CHECK: &str = "gpu-memory";
/// And the one that has the results of tests.
pub const TEST_CHECK: &str = "tests";

pub struct Permissions {
    pub reads: Vec<String>,
    /// The checks by which it can fail the node.
    pub checks: Vec<String>,
}

impl Permissions {
    pub fn of(manifest: &Manifest, sources: &[&Source], runs_checks: bool) -> Self {
        let of_tests =
            sources.iter().any(|it| it.name == actions::SOURCE.name).then(|| TEST_CHECK.into());
        let sources = sources.iter().map(|source| source.name);
        let mut reads =
            Vec::from_iter(sources.filter(|it| *it != reads::SOURCE.name).map(String::from));
        reads.extend(manifest.reads.iter().flat_map(Read::paths));
        reads.extend(manifest.events.iter().flat_map(EventRule::wide_reads));
        for option in &manifest.options {
            reads.extend(option.env.as_ref().map(|variable| format!("the file in ${variable}")));
            reads.extend(
                (option.kind == OptionKind::Profile).then(|| "the config's profiles".into()),
            );
        }
        reads.extend(runs_checks.then(|| "other plugins' findings and reads".into()));
        let of_events =
            manifest.events.iter().any(EventRule::can_be_a_fault).then(|| LOG_CHECK.into());
        let of_roles = manifest.reads.iter().any(Read::can_fail).then(|| MEMORY_CHECK.into());
        Self {
            reads,
            checks: manifest
                .checks
                .iter()
                .map(|it| it.name.clone())
                .chain(of_events)
                .chain(of_roles)
                .chain(of_tests)
                .collect(),
        }
    }

    /// A second check is no more of a permission than the first.
    pub fn all(mut self) -> Vec<String> {
        self.reads.extend((!self.checks.is_empty()).then(|| FAIL_THE_NODE.into()));
        self.reads
    }

    /// In words, if it has any.
    pub fn of_checks(&self) -> Option<String> {
        (!self.checks.is_empty())
            .then(|| format!("can {FAIL_THE_NODE}: {}", self.checks.join(", ")))
    }
}

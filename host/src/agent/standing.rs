//! A device that gets worse can stop answering. Its alert must not clear for that.

use std::collections::BTreeSet;

use crate::model::{
    Provenance,
    document::{Content, Metric},
};

/// `health`'s metric for each warning and failure.
pub const PROBLEM: &str = "problem";

/// Each problem's sample, with what already kept its check from being made when the problem was last seen.
#[derive(Default)]
pub struct Standing(Vec<(Metric, BTreeSet<String>)>);

impl Standing {
    /// Puts back the sample of each problem that has gone, for as long as something new keeps its check from being made.
    pub fn carry_into(&mut self, content: &mut Content, provenance: &Provenance) {
        let doubts = |problem: &Metric| {
            let unknown = content.findings.iter().filter(|it| {
                it.status == "unknown" && problem.labels.get("check") == Some(&it.check)
            });
            let broken = provenance.sources.iter().filter(|(_, state)| state.broke_down());
            BTreeSet::from_iter(
                unknown
                    .map(|it| it.subject.clone())
                    .chain(broken.map(|(name, _)| name.to_string())),
            )
        };
        let seen = Vec::from_iter(
            content
                .metrics
                .iter()
                .filter(|it| it.name == PROBLEM)
                .map(|it| (it.clone(), doubts(it))),
        );
        let labels = BTreeSet::from_iter(seen.iter().map(|(it, _)| &it.labels));
        self.0.retain(|(problem, known)| {
            !labels.contains(&problem.labels) && !doubts(problem).is_subset(known)
        });
        content.metrics.extend(self.0.iter().map(|(problem, _)| problem.clone()));
        self.0.extend(seen);
    }
}

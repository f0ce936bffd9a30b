//! A device that gets worse can stop answering. Its alert must not clear for that.

use std::collections::BTreeSet;

use crate::{
    model::{
        Provenance,
        document::{Content, Metric},
    },
    plugins::Serving,
};

/// Each problem's sample, with what already kept its check from being made when the problem was last seen.
#[derive(Default)]
pub struct Standing(Vec<(Metric, BTreeSet<String>)>);

impl Standing {
    /// A check that has been removed, or whose plugin is no longer trusted, will never clear its own alert.
    pub fn keep_only(&mut self, checks: &BTreeSet<String>) {
        self.0.retain(|(problem, _)| {
            problem.labels.get("check").is_some_and(|it| checks.contains(it))
        });
    }

    /// Puts back the sample of each problem that has gone, for as long as something new keeps its check from being made.
    pub fn carry_into(&mut self, content: &mut Content, provenance: &Provenance, names: &Serving) {
        let doubts = |problem: &Metric| {
            let unchecked = content.metrics.iter().filter(|it| {
                it.name == names.unchecked_metric
                    && it.labels.get("check") == problem.labels.get("check")
            });
            let broken = provenance.sources.iter().filter(|(_, state)| state.broke_down());
            BTreeSet::from_iter(
                unchecked
                    .filter_map(|it| it.labels.get("subject").cloned())
                    .chain(broken.map(|(name, _)| name.to_string())),
            )
        };
        let seen = Vec::from_iter(
            content
                .metrics
                .iter()
                .filter(|it| it.name == names.problem_metric)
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

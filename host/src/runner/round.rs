//! One round of `serve`: a verdict, and other reports' metrics and tables from the same reading.

use std::sync::Arc;

use anyhow::Result;

use super::{Outcome, Request, Runner};
use crate::{
    model::document::Content,
    plugins::{Arguments, Plugin},
    redaction::Redactor,
    sandbox::Stage,
    sources::system::kinds::VPD,
};

pub struct Round {
    pub outcome: Outcome,
    /// Each other report's name, with its metrics and tables, or why it has none.
    pub readings: Vec<(String, Result<Content>)>,
    /// The one that was given. It now knows each identity that was read.
    pub learner: Option<Redactor>,
}

impl Runner {
    /// The verdict comes first, so nothing that the others ask for can change it.
    pub fn run_round(
        &self,
        request: Request,
        others: &[(Arc<Plugin>, Arc<Arguments>)],
        learner: Option<Redactor>,
    ) -> Result<Round> {
        let (node, reading) = (request.node, self.inventory_for(&request));
        reading.swap_learner(learner);
        let verdict = self.run_over(reading.for_another(), Stage::Alone, request)?;
        let metrics_of = |(plugin, arguments): &(Arc<Plugin>, Arc<Arguments>)| {
            let request = Request::new(plugin, &Arc::default(), arguments, node);
            let request = Request { listener: Box::new(|_, _| ()), ..request };
            // VPD is slow to read, and no metric comes from it.
            let finished =
                self.run_over(reading.for_another().sparing(VPD.name), Stage::Alone, request);
            let content = finished.and_then(|it| it.ending.map(|_| it.job.content));
            let kept =
                |Content { metrics, tables, .. }| Content { metrics, tables, ..Content::default() };
            (plugin.manifest.name.clone(), content.map(kept))
        };
        let readings = others.iter().map(metrics_of).collect();
        Ok(Round { outcome: verdict.close(), readings, learner: reading.swap_learner(None) })
    }
}

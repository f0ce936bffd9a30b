//! What the sources know, live or from a snapshot, as policy and redaction let a plugin see it.

mod catalogue;
#[cfg(test)]
mod generated;
mod live;
mod model;
mod state;

use std::collections::BTreeMap;

pub use catalogue::{Kind, Row};
pub(crate) use catalogue::{kind, table};
pub use live::Live;
pub use model::*;
pub use state::{SourceState, Status};

use crate::{redaction::Redactor, sources::Source};

/// Where answers come from.
pub trait Facts: Send {
    /// Has a source begin on a question that is likely to come.
    fn prefetch(&mut self, _source: &'static Source, _kind: &str) {}

    fn ask(&mut self, source: &'static Source, question: &Question) -> Answer;

    /// Opens every part of these sources, to learn their states.
    fn open(&mut self, sources: &[&'static Source]);

    /// Gives each part that was asked, with the name of its source.
    fn close(self: Box<Self>) -> Vec<(&'static str, Status)>;
}

pub struct Inventory {
    facts: Box<dyn Facts>,
    node: Option<String>,
    redactor: Option<Redactor>,
    /// The sources that policy withholds, and whether each was asked all the same.
    denied: BTreeMap<&'static str, (Fault, bool)>,
}

/// What a document says of where its facts came from.
#[derive(Default, serde::Serialize)]
pub struct Provenance {
    pub node: Option<String>,
    pub sources: BTreeMap<&'static str, SourceState>,
}

impl Inventory {
    pub fn new(
        facts: impl Facts + 'static,
        node: Option<String>,
        redactor: Option<Redactor>,
    ) -> Self {
        Self { facts: Box::new(facts), node, redactor, denied: BTreeMap::new() }
    }

    pub fn deny(&mut self, source: &Source, why: String) {
        self.denied.insert(source.name, (Cause::Denied.because(why), false));
    }

    pub fn prefetch(&mut self, source: &'static Source, kind: &str) {
        if !self.denied.contains_key(source.name) {
            self.facts.prefetch(source, kind);
        }
    }

    pub fn ask(&mut self, source: &'static Source, question: &Question) -> Answer {
        if let Some((fault, was_asked)) = self.denied.get_mut(source.name) {
            *was_asked = true;
            return fault.clone().into();
        }
        let Some(redactor) = &mut self.redactor else { return self.facts.ask(source, question) };
        let mut answer = self.facts.ask(source, &redactor.restore(question));
        redactor.learn(&answer);
        redactor.redact(&mut answer);
        answer
    }

    pub fn open(&mut self, sources: &[&'static Source]) {
        self.facts.open(sources);
    }

    /// Ends the workers, and gives the state of each source that was asked.
    pub fn close(mut self) -> Provenance {
        let mut parts = self.facts.close();
        if let Some(redactor) = &mut self.redactor {
            parts.iter_mut().for_each(|(_, status)| redactor.redact_status(status));
            self.node = self.node.map(|node| redactor.node(&node));
        }
        for (name, (fault, _)) in self.denied.into_iter().filter(|(_, (_, was_asked))| *was_asked) {
            parts.push((name, Status { fault: Some(fault), ..Status::default() }));
        }
        let mut by_source = BTreeMap::<_, Vec<_>>::new();
        parts.iter().for_each(|(name, status)| by_source.entry(*name).or_default().push(status));
        let sources = by_source.into_iter().map(|(name, parts)| (name, SourceState::of(&parts)));
        Provenance { node: self.node, sources: sources.collect() }
    }
}

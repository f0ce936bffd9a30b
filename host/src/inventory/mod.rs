//! What the sources know, gathered as it is asked for.

mod catalogue;
#[cfg(test)]
mod generated;
mod model;
mod state;

use std::collections::{BTreeMap, BTreeSet};

pub use catalogue::{Kind, Row};
pub(crate) use catalogue::{kind, table};
pub use model::*;
pub use state::SourceState;

use crate::{
    sources::{Settings, Source},
    worker::{self, Status, Worker},
};

/// A source's name and the index of one of its parts.
type PartId = (&'static str, usize);

pub struct Inventory {
    settings: Settings,
    workers: BTreeMap<PartId, Worker>,
    /// The parts that count in the outcome. One that was only started early does not.
    asked: BTreeSet<PartId>,
    /// The sources that policy withholds.
    denied: BTreeMap<&'static str, Status>,
}

impl Inventory {
    pub fn new(settings: Settings) -> Self {
        Self { settings, workers: BTreeMap::new(), asked: BTreeSet::new(), denied: BTreeMap::new() }
    }

    pub fn deny(&mut self, source: &Source, why: String) {
        let fault = Some(Cause::Denied.because(why));
        self.denied.insert(source.name, Status { fault, ..Status::default() });
    }

    /// Has a source begin on a question that is likely to come.
    pub fn prefetch(&mut self, source: &'static Source, kind: &str) {
        if let Some(part) = source.part_with(kind)
            && !self.denied.contains_key(source.name)
        {
            self.worker((source.name, part)).submit(&Question::all(kind));
        }
    }

    pub fn ask(&mut self, source: &'static Source, question: &Question) -> Answer {
        let Some(part) = source.part_with(&question.kind) else {
            let message = format!(
                "this version of probe-host has no kind {:?} in its {} source",
                question.kind, source.name
            );
            return Answer {
                objects: Vec::new(),
                fault: Some(Cause::Unsupported.because(message)),
            };
        };
        let id = (source.name, part);
        self.asked.insert(id);
        if let Some(denial) = self.denied.get(source.name) {
            return Answer { objects: Vec::new(), fault: denial.fault.clone() };
        }
        let ticket = self.worker(id).submit(question);
        loop {
            if let Some(answer) = self.workers[&id].answer(ticket) {
                return answer;
            }
            worker::advance(self.workers.values_mut());
        }
    }

    /// Opens every part of these sources, side by side, to learn their states.
    pub fn open(&mut self, sources: &[&'static Source]) {
        for source in sources {
            for part in 0..source.parts.len() {
                self.worker((source.name, part));
                self.asked.insert((source.name, part));
            }
        }
        while self.workers.values().any(Worker::is_busy) {
            worker::advance(self.workers.values_mut());
        }
    }

    /// Ends the workers, and gives the state of each source that was asked.
    pub fn close(mut self) -> BTreeMap<&'static str, SourceState> {
        worker::end_all(self.workers.values_mut());
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        for id in &self.asked {
            parts
                .entry(id.0)
                .or_default()
                .push(self.denied.get(id.0).unwrap_or_else(|| self.workers[id].status()));
        }
        parts.into_iter().map(|(name, parts)| (name, SourceState::of(&parts))).collect()
    }

    fn worker(&mut self, id: PartId) -> &mut Worker {
        self.workers.entry(id).or_insert_with(|| Worker::start(id.0, id.1, &self.settings))
    }
}

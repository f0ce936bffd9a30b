//! Answers from a snapshot, as its node would have given them.

use std::collections::BTreeMap;

use super::Snapshot;
use crate::{
    inventory::{Answer, Cause, Facts, Question, Status},
    sources::Source,
};

pub struct Replay {
    snapshot: Snapshot,
    /// The parts that were asked, by source and place.
    asked: BTreeMap<(&'static str, usize), Status>,
}

impl Replay {
    pub fn new(snapshot: Snapshot) -> Self {
        Self { snapshot, asked: BTreeMap::new() }
    }
}

impl Facts for Replay {
    fn ask(&mut self, source: &'static Source, question: &Question) -> Answer {
        let mut parts = self.snapshot.sources.get(source.name).into_iter().flatten().enumerate();
        let (place, part) = parts.find(|(_, part)| part.kinds.contains(&question.kind)).unzip();
        let mut answers = part.into_iter().flat_map(|part| &part.answers);
        let recorded =
            answers.find(|(it, _)| (&it.kind, &it.hints) == (&question.kind, &question.hints));

        let answer = match recorded {
            Some((_, Answer { objects, fault })) => {
                let covered = objects.iter().filter(|it| question.covers(it.parent.as_deref()));
                Answer { objects: covered.cloned().collect(), fault: fault.clone() }
            }
            None => {
                let hints = if question.hints.is_empty() { "" } else { " for these hints" };
                let lacking = Cause::NotCaptured.because(format!(
                    "not captured: the snapshot has no {}{hints}; ask on the node itself",
                    question.kind
                ));
                part.and_then(|part| part.status.fault.clone()).unwrap_or(lacking).into()
            }
        };
        // A kind that no part has counts against the first, or the source would pass for whole.
        let part = part.or_else(|| self.snapshot.sources.get(source.name)?.first());
        let opening = || part.map(|part| part.status.clone()).unwrap_or_default();
        self.asked
            .entry((source.name, place.unwrap_or_default()))
            .or_insert_with(opening)
            .note(&answer.fault);
        answer
    }

    fn open(&mut self, sources: &[&'static Source]) {
        for source in sources {
            for kind in source.kinds() {
                self.ask(source, &Question::all(kind.name));
            }
        }
    }

    fn close(self: Box<Self>) -> Vec<(&'static str, Status)> {
        self.asked.into_iter().map(|((source, _), status)| (source, status)).collect()
    }
}

//! Answers from a snapshot, as its node would have given them.

use std::{collections::BTreeMap, sync::Arc};

use super::Facts;
use crate::{
    model::{Answer, Cause, Fault, Question, Status},
    snapshot::Snapshot,
    sources::{Access, Source},
};

pub struct Replay {
    snapshot: Arc<Snapshot>,
    /// The parts that were asked, by source and place.
    asked: BTreeMap<(&'static str, usize), Status>,
}

impl Replay {
    pub fn new(snapshot: Arc<Snapshot>) -> Self {
        Self { snapshot, asked: BTreeMap::new() }
    }
}

impl Facts for Replay {
    fn ask(&mut self, source: &'static Source, question: &Question) -> Answer {
        let parts = self.snapshot.sources.get(source.name).map_or(&[][..], Vec::as_slice);
        let place = parts.iter().position(|part| part.kinds.contains(&question.kind));
        // The node is none the worse for a snapshot that is older than the kind.
        if let (None, Some(release)) = (place, source.kind(&question.kind).and_then(|it| it.since))
        {
            return lacking(&question.kind).advising(take_another(source, release)).into();
        }

        let part = place.map(|place| &parts[place]);
        let mut recorded = part.into_iter().flat_map(|part| &part.answers);
        let recorded = recorded.find(|it| {
            (&it.question.kind, &it.question.hints) == (&question.kind, &question.hints)
        });
        let answer = match recorded.map(|it| &it.answer) {
            Some(Answer { objects, fault }) => {
                let covered = objects.iter().filter(|it| question.covers(it.parent.as_deref()));
                Answer { objects: covered.cloned().collect(), fault: fault.clone() }
            }
            None => {
                let hints = if question.hints.is_empty() { "" } else { " for these hints" };
                let lacking = lacking(&format!("{}{hints}", question.kind));
                let opening = part.and_then(|part| part.status.fault.clone());
                opening.unwrap_or(lacking.advising("ask on the node itself")).into()
            }
        };
        // A kind that no part has counts against the first, or the source would pass for whole.
        let opening = || part.or(parts.first()).map(|part| part.status.clone()).unwrap_or_default();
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
            // A source that is newer than the snapshot still has a state to show.
            if let Some(release) = source.kinds().filter_map(|kind| kind.since).min() {
                let fault = Some(lacking(source.name).advising(take_another(source, release)));
                self.asked.entry((source.name, 0)).or_insert(Status { fault, ..Status::default() });
            }
        }
    }

    fn close(self: Box<Self>) -> Vec<(&'static str, Status)> {
        self.asked.into_iter().map(|((source, _), status)| (source, status)).collect()
    }
}

fn lacking(what: &str) -> Fault {
    Cause::NotCaptured.because(format!("not captured: the snapshot has no {what}"))
}

fn take_another(source: &Source, release: &str) -> String {
    match source.access {
        Access::OnRequest => format!("take one with `probe-host capture --{}`", source.name),
        _ => format!("capture the node with probe-host {release} or later"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        model::{SourceState, kind},
        snapshot::Part,
        sources,
    };

    kind! {
        /// As the snapshot has it.
        OLD = "old";
    }
    kind! {
        /// Newer than the snapshot.
        NEW = "new", since "9.0";
    }

    static GROWN: Source = Source {
        name: "grown",
        library: None,
        takes_hints: false,
        access: Access::Free,
        parts: &[sources::Part { kinds: || vec![&OLD, &NEW], open: |_, _| unreachable!() }],
    };
    static ADDED: Source = Source {
        name: "added",
        library: None,
        takes_hints: false,
        access: Access::Free,
        parts: &[sources::Part { kinds: || vec![&NEW], open: |_, _| unreachable!() }],
    };

    fn older_snapshot() -> Box<Replay> {
        let answers = vec![crate::snapshot::Recorded::new(Question::all("old"), Answer::default())];
        let part = Part { kinds: vec!["old".into()], status: Status::default(), answers };
        let sources = [("grown".into(), vec![part])].into();
        let snapshot = Snapshot { node: None, time: String::new(), redaction: None, sources };
        Box::new(Replay::new(snapshot.into()))
    }

    fn states(replay: Box<Replay>) -> Vec<(&'static str, &'static str)> {
        let state = |(name, status)| (name, SourceState::of(&[&status]).name());
        replay.close().into_iter().map(state).collect()
    }

    #[test]
    fn a_report_that_asks_for_later_facts_hears_so_and_no_source_is_the_worse() {
        let mut replay = older_snapshot();
        assert_eq!(replay.ask(&GROWN, &Question::all("old")).fault, None);
        for source in [&GROWN, &ADDED] {
            let fault = replay.ask(source, &Question::all("new")).fault.unwrap();
            assert_eq!(fault.cause, Cause::NotCaptured);
            assert!(fault.to_string().ends_with("with probe-host 9.0 or later"));
        }
        assert_eq!(states(replay), [("grown", "ok")]);
    }

    #[test]
    fn only_a_source_that_is_new_as_a_whole_is_listed_as_not_captured() {
        let mut replay = older_snapshot();
        replay.open(&[&GROWN, &ADDED]);
        assert_eq!(states(replay), [("added", "not-captured"), ("grown", "ok")]);
    }
}

//! Answers from a snapshot, as its node would have given them.

use std::{collections::BTreeMap, sync::Arc};

use super::Answerer;
use crate::{
    model::{
        Answer, Cause, Fault, Object, Question, Read, ReadKey, Reason, RuleSet, Status, lookups,
    },
    snapshot::{Recorded, Snapshot},
    sources::{Access, Source, kmsg, reads},
};

const NAME_IT: &str = "capture the node with a profile whose rules name it";

pub struct Replay {
    snapshot: Arc<Snapshot>,
    event_rules: Vec<RuleSet>,
    /// The parts that were asked, by source and place.
    asked: BTreeMap<(&'static str, usize), Status>,
}

impl Replay {
    pub fn new(snapshot: Arc<Snapshot>, event_rules: Vec<RuleSet>) -> Self {
        Self { snapshot, event_rules, asked: BTreeMap::new() }
    }
}

impl Answerer for Replay {
    fn ask(&mut self, source: &'static Source, question: &Question) -> Answer {
        let parts = self.snapshot.sources.get(source.name).map_or(&[][..], Vec::as_slice);
        let place = parts.iter().position(|part| part.kinds.contains(&question.kind));
        // The node is none the worse for a snapshot that is older than the kind.
        if let (None, Some(release)) = (place, source.kind(&question.kind).and_then(|it| it.since))
        {
            if !lookups::is_captured(&question.kind) {
                return unnamed(question).into();
            }
            return lacking(&question.kind).advising(take_another(source, release)).into();
        }

        let part = place.map(|place| &parts[place]);
        let recorded =
            |asked: &Question| part?.answers.iter().find(|it| is_the_same(&it.question, asked));
        let among_all = || question.name().and_then(|_| recorded(&Question::all(&question.kind)));
        let answer = match recorded(question).or_else(among_all) {
            Some(Recorded { question: then, answer, .. }) => {
                match then.read.as_ref().zip(question.read.as_ref()) {
                    Some((then, now)) => redeclared(answer, then, now).unwrap_or_else(Into::into),
                    None => {
                        let covered = answer
                            .objects
                            .iter()
                            .filter(|it| question.covers(it.parent.as_deref()));
                        let mut objects = Vec::from_iter(covered.cloned());
                        kmsg::judge_again(&mut objects, &self.event_rules);
                        Answer { objects, fault: answer.fault.clone() }
                    }
                }
            }
            None if !lookups::is_captured(&question.kind) => {
                return part
                    .and_then(|it| it.status.fault.clone())
                    .unwrap_or_else(|| unnamed(question))
                    .into();
            }
            None => {
                let hints = if question.hints.is_empty() { "" } else { " for these hints" };
                let lacking = lacking(&format!("{}{hints}", question.kind));
                let advice = match question.read {
                    Some(_) => "capture the node with the plugin installed",
                    None => "run the command on the node itself",
                };
                let opening = part.and_then(|part| part.status.fault.clone());
                opening.unwrap_or(lacking.advising(advice)).into()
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

    fn is_at_hand(&self, source: &Source, question: &Question) -> bool {
        let parts = self.snapshot.sources.get(source.name).into_iter().flatten();
        parts.flat_map(|it| &it.answers).any(|it| it.question.kind == question.kind)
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

    fn reads(&self) -> Vec<Read> {
        let parts = self.snapshot.sources.get(reads::SOURCE.name).into_iter().flatten();
        parts.flat_map(|part| &part.answers).filter_map(|it| it.question.read.clone()).collect()
    }

    fn close(&mut self) -> Vec<(&'static str, Status)> {
        self.asked.iter().map(|((source, _), status)| (*source, status.clone())).collect()
    }
}

fn is_the_same(then: &Question, now: &Question) -> bool {
    let [folders_then, folders_now] =
        [then, now].map(|it| it.read.as_ref().map(|it| (&it.folders, &it.driver)));
    (&then.kind, &then.hints, folders_then) == (&now.kind, &now.hints, folders_now)
}

/// A plugin gets only the files that it declares itself, whoever has had the kind captured.
fn redeclared(answer: &Answer, then: &Read, now: &Read) -> Result<Answer, Fault> {
    reads::check_count(now, answer.objects.len())?;
    let object = |object: &Object| {
        let stored = |name: &str| object.attributes.iter().find(|it| it.key == name).cloned();
        let declared = now.keys.iter().map(|(name, key)| {
            let is_same = |it: &ReadKey| {
                (&it.file, it.read_type) == (&key.file, key.read_type) && (key.root || !it.root)
            };
            let absent = || {
                key.attribute(name, Err(Reason::Unknown.because("the snapshot does not have it")))
            };
            stored(name).filter(|_| then.keys.get(name).is_some_and(is_same)).unwrap_or_else(absent)
        });
        let ours = [Read::FOLDER, Read::PCI_ADDRESS].into_iter().filter_map(stored);
        let (id, kind) = (object.id.clone(), object.kind.clone());
        Object { id, kind, parent: None, attributes: ours.chain(declared).collect() }
    };
    Ok(Answer { objects: answer.objects.iter().map(object).collect(), fault: answer.fault.clone() })
}

fn lacking(what: &str) -> Fault {
    Cause::NotCaptured.because(format!("not captured: the snapshot has no {what}"))
}

fn unnamed(question: &Question) -> Fault {
    let what = [&question.kind, question.name().unwrap_or_default()].join(" ");
    lacking(what.trim_end()).advising(NAME_IT)
}

fn take_another(source: &Source, release: &str) -> String {
    match source.access {
        Access::OnRequest => format!("take one with `probe-host capture --{}`", source.name),
        _ if source.kinds().all(|it| !lookups::is_captured(it.name)) => NAME_IT.into(),
        _ => format!("capture the node with probe-host {release} or later"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        model::{SourceState, kind},
        snapshot::RecordedPart,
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

    fn older_snapshot() -> Replay {
        let answers = vec![Recorded::new(Question::all("old"), Answer::default())];
        let part = RecordedPart { kinds: vec!["old".into()], status: Status::default(), answers };
        let sources = [("grown".into(), vec![part])].into();
        let snapshot = Snapshot { sources, ..Snapshot::default() };
        Replay::new(snapshot.into(), Vec::new())
    }

    fn states(mut replay: Replay) -> Vec<(&'static str, &'static str)> {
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

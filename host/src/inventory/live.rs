//! This machine's facts, gathered by workers as they are asked for.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use super::{Answerer, Recent};
use crate::{
    ledger,
    model::{Answer, Cause, Fault, Kind, Question, Read, Status},
    output,
    snapshot::{Recorded, RecordedPart},
    sources::{self, Access, Settings, Source, reads, system::uplinks},
    worker::{self, Worker},
};

/// A source's name and the index of one of its parts.
type PartId = (&'static str, usize);

pub struct Live {
    settings: Settings,
    workers: BTreeMap<PartId, Worker>,
    /// The parts that count in the outcome. One that was only started early does not.
    asked: BTreeSet<PartId>,
    recent: Recent,
    /// The sources whose answers came from there.
    reused: Vec<(&'static str, Status)>,
    waited: Duration,
}

impl Live {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            workers: BTreeMap::new(),
            asked: BTreeSet::new(),
            recent: Recent::default(),
            reused: Vec::new(),
            waited: Duration::ZERO,
        }
    }

    pub fn sharing(self, recent: Recent) -> Self {
        Self { recent, ..self }
    }

    /// Puts its questions to each of these sources that has no `denial`, side by side. A part with no question is not started.
    pub fn capture(
        mut self,
        wanted: impl DoubleEndedIterator<Item = &'static Source>,
        reads: &[Read],
        named: &[Question],
        is_asked: impl Fn(&Question) -> bool,
        denial: impl Fn(&Source) -> Option<Fault>,
    ) -> BTreeMap<String, Vec<RecordedPart>> {
        let (mut asked, mut sources) = (Vec::new(), BTreeMap::new());
        let declared = (!reads.is_empty()).then_some(&reads::SOURCE);
        // Vendor libraries take longest to start, and stand last.
        for source in wanted.rev().chain(declared) {
            let reads = if source.name == reads::SOURCE.name { reads } else { &[] };
            let kinds = |of: Vec<&Kind>| {
                let catalogued = of.into_iter().map(|kind| kind.name.into());
                Vec::from_iter(catalogued.chain(reads.iter().map(|read| read.kind.clone())))
            };
            if let Some(fault) = denial(source) {
                let part = RecordedPart::denied(kinds(source.kinds().collect()), fault);
                sources.insert(source.name.into(), vec![part]);
                continue;
            }
            for (index, part) in source.parts.iter().enumerate() {
                let own =
                    named.iter().filter(|it| sources::kind_in(source.name, &it.kind).is_some());
                let questions = source
                    .questions_for(part)
                    .chain(own.cloned())
                    .chain(reads.iter().map(Question::of_read));
                let mut questions = questions.filter(&is_asked).peekable();
                if questions.peek().is_none() {
                    continue;
                }
                let worker = self.worker((source.name, index));
                let questions = Vec::from_iter(questions.map(|it| (worker.submit(&it), it)));
                asked.push(((source.name, index), kinds((part.kinds)()), questions));
            }
        }
        // A large runtime takes a while to go, which can pass while the slowest is still at work.
        while self.workers.values().any(Worker::is_busy) {
            worker::advance(self.workers.values_mut());
            worker::end_all(self.workers.values_mut().filter(|worker| !worker.is_busy()));
        }

        for (id, kinds, questions) in asked {
            let worker = self.worker(id);
            let status = Status { fault: worker.opening_fault(), ..worker.status().clone() };
            let answers = questions.into_iter().filter(|_| status.fault.is_none());
            let answers =
                Vec::from_iter(answers.filter_map(|(ticket, it)| {
                    Some(Recorded::new(it, worker.take_answer(ticket)?))
                }));
            answers.iter().for_each(|it| remember(&self.settings, &it.question, &it.answer));
            sources.entry(id.0.into()).or_default().push(RecordedPart { kinds, status, answers });
        }
        sources
    }

    fn wait_for(&mut self, id: PartId, question: &Question) -> Answer {
        self.asked.insert(id);
        let ticket = self.worker(id).submit(question);
        loop {
            if let Some(answer) = self.workers[&id].answer(ticket) {
                return answer;
            }
            let start = Instant::now();
            worker::advance(self.workers.values_mut());
            self.waited += start.elapsed();
        }
    }

    fn worker(&mut self, id: PartId) -> &mut Worker {
        self.workers.entry(id).or_insert_with(|| Worker::start(id.0, id.1, &self.settings))
    }
}

/// The ledger keeps the uplinks, for when their links are down.
fn remember(settings: &Settings, question: &Question, answer: &Answer) {
    if let Some(place) = settings.ledger.as_ref().filter(|_| question.kind == uplinks::UPLINK.name)
        && let Err(error) = ledger::keep_uplinks(place, &answer.objects)
    {
        output::warn(format_args!("cannot keep the uplinks in the ledger: {error:#}"));
    }
}

impl Answerer for Live {
    fn prefetch(&mut self, source: &'static Source, question: &Question) {
        let is_worth_it =
            source.access != Access::OnRequest && !reads::is_surely_empty(question, &self.settings);
        if let Some(part) = source.part_for(question).filter(|_| is_worth_it) {
            self.worker((source.name, part)).submit(question);
        }
    }

    fn ask(&mut self, source: &'static Source, question: &Question) -> Answer {
        let Some(part) = source.part_for(question) else {
            let message = format!(
                "this version of probe-host has no kind {:?} in its {} source",
                question.kind, source.name
            );
            return Cause::Unsupported.because(message).into();
        };
        if reads::is_surely_empty(question, &self.settings) {
            return Answer::default();
        }
        if source.access != Access::OnRequest {
            return self.wait_for((source.name, part), question);
        }
        if let Some(answer) = self.recent.answer(&self.settings, question) {
            self.reused
                .push((source.name, Status { fault: answer.fault.clone(), ..Status::default() }));
            return answer;
        }
        let answer = self.wait_for((source.name, part), question);
        self.recent.keep(&self.settings, question, &answer);
        remember(&self.settings, question, &answer);
        answer
    }

    fn is_at_hand(&self, source: &Source, question: &Question) -> bool {
        self.asked.iter().any(|it| it.0 == source.name)
            || self.recent.answer(&self.settings, question).is_some()
    }

    fn waited(&self) -> Duration {
        self.waited
    }

    fn open(&mut self, sources: &[&'static Source]) {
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

    fn recorded(
        &mut self,
        kinds: &BTreeSet<String>,
        is_to_be_whole: bool,
    ) -> BTreeMap<String, Vec<RecordedPart>> {
        let mut recorded = BTreeMap::<_, Vec<_>>::new();
        for id in self.asked.clone() {
            let mut answers = Vec::new();
            for kind in kinds {
                let is_its =
                    sources::kind_in(id.0, kind).and(sources::named(id.0)).is_some_and(|it| {
                        it.access != Access::OnRequest
                            && it.part_for(&Question::all(kind)) == Some(id.1)
                    });
                let asked_now = |live: &mut Self| {
                    (is_to_be_whole && is_its)
                        .then(|| (Question::all(kind), live.wait_for(id, &Question::all(kind))))
                };
                let found = self.workers[&id].answers_about(kind).or_else(|| asked_now(self));
                answers.extend(found.map(|(question, answer)| Recorded::new(question, answer)));
            }
            let kinds = Vec::from_iter(answers.iter().map(|it| it.question.kind.clone()));
            let part = (!kinds.is_empty()).then(|| RecordedPart {
                kinds,
                status: Status::default(),
                answers,
            });
            part.into_iter().for_each(|it| recorded.entry(id.0.into()).or_default().push(it));
        }
        recorded
    }

    fn close(&mut self) -> Vec<(&'static str, Status)> {
        worker::end_all(self.workers.values_mut());
        self.asked
            .iter()
            .map(|id| (id.0, self.workers[id].status().clone()))
            .chain(self.reused.clone())
            .collect()
    }
}

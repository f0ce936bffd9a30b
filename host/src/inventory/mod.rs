//! What the sources know, live or from a snapshot, as policy and redaction let a plugin see it.

mod live;
mod recent;
mod replay;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use self::replay::Replay;
pub use self::{live::Live, recent::Recent};
use crate::{
    config::Config,
    model::{Answer, Fault, Provenance, Question, Read, SourceState, Status},
    plugins::Arguments,
    redaction::Redactor,
    snapshot::{RecordedPart, Snapshot},
    sources::{Settings, Source},
    threads::locked,
};

/// The node whose facts are wanted.
#[derive(Clone)]
pub enum Target {
    /// This machine, or the tree of `--sysroot`.
    Live {
        name: Option<String>,
        /// Slurm's name for a node need not be this, and redaction hides both.
        host_name: Option<String>,
        settings: Box<Settings>,
    },
    Replayed(Arc<Snapshot>),
}

impl Target {
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Live { name, .. } => name.as_deref(),
            Self::Replayed(snapshot) => snapshot.node.as_deref(),
        }
    }

    /// All that it is called.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let host_name = match self {
            Self::Live { host_name, .. } => host_name.as_deref(),
            Self::Replayed(_) => None,
        };
        self.name().into_iter().chain(host_name)
    }

    pub fn deadline(&self) -> Option<Instant> {
        if let Self::Live { settings, .. } = self { settings.deadline } else { None }
    }

    pub fn snapshot(&self) -> Option<&Snapshot> {
        if let Self::Replayed(snapshot) = self { Some(snapshot) } else { None }
    }
}

/// Where answers come from.
trait Answerer: Send {
    /// Has a source begin on a question that is likely to come.
    fn prefetch(&mut self, _source: &'static Source, _question: &Question) {}

    fn ask(&mut self, source: &'static Source, question: &Question) -> Answer;

    /// Whether the answer needs no new reading.
    fn is_at_hand(&self, source: &Source, question: &Question) -> bool;

    /// For how long `ask` has waited for sources, in all.
    fn waited(&self) -> Duration {
        Duration::ZERO
    }

    /// Opens every part of these sources, to learn their states.
    fn open(&mut self, sources: &[&'static Source]);

    /// The plugins' kinds that it holds, whether or not those plugins are installed.
    fn reads(&self) -> Vec<Read> {
        Vec::new()
    }

    /// What its sources have said of these kinds. If it is to be whole, those that run are asked for the rest.
    fn recorded(
        &mut self,
        _kinds: &BTreeSet<String>,
        _is_to_be_whole: bool,
    ) -> BTreeMap<String, Vec<RecordedPart>> {
        BTreeMap::new()
    }

    /// Gives each part that was asked, with the name of its source.
    fn close(&mut self) -> Vec<(&'static str, Status)>;
}

/// One reading of a node, as one plugin or command sees it. No question reaches a source twice.
pub struct Inventory {
    shared: Arc<Mutex<Shared>>,
    /// The sources that policy withholds, and whether each was asked all the same.
    denied: BTreeMap<&'static str, (Fault, bool)>,
    /// A kind that it is spared reading, and so finds none of.
    spared: Option<&'static str>,
    waited: Duration,
}

struct Shared {
    facts: Box<dyn Answerer>,
    node: Option<String>,
    date: String,
    redactor: Option<Redactor>,
    /// One that only notes the identities that pass.
    learner: Option<Redactor>,
}

impl Inventory {
    pub fn new(
        node: &Target,
        mut redactor: Option<Redactor>,
        recent: &Recent,
        arguments: &Arguments,
    ) -> Self {
        let event_rules = arguments.event_rules.clone();
        let facts: Box<dyn Answerer> = match node {
            Target::Live { settings, .. } => {
                let settings = Settings {
                    event_rules,
                    installed: arguments.installed.clone(),
                    ..*settings.clone()
                };
                Box::new(Live::new(settings).sharing(recent.clone()))
            }
            Target::Replayed(snapshot) => {
                redactor.iter_mut().for_each(|redactor| redactor.learn_all(snapshot));
                Box::new(Replay::new(snapshot.clone(), event_rules))
            }
        };
        let date = node.snapshot().map_or_else(crate::model::now, |it| it.time.clone());
        let node = node.name().map(Into::into);
        Self::of(Mutex::new(Shared { facts, node, date, redactor, learner: None }).into())
    }

    fn of(shared: Arc<Mutex<Shared>>) -> Self {
        Self { shared, denied: BTreeMap::new(), spared: None, waited: Duration::ZERO }
    }

    /// The same reading, with no policy yet.
    pub fn for_another(&self) -> Self {
        Self::of(self.shared.clone())
    }

    pub fn sparing(self, kind: &'static str) -> Self {
        Self { spared: Some(kind), ..self }
    }

    /// Gives the reading a redactor that is to learn each identity and hide none, and gives back the one that it had.
    pub fn swap_learner(&self, learner: Option<Redactor>) -> Option<Redactor> {
        std::mem::replace(&mut locked(&self.shared).learner, learner)
    }

    /// Withholds those of `sources` that policy denies to this plugin or command.
    pub fn under_policy(mut self, config: &Config, reader: &str, sources: &[&Source]) -> Self {
        for source in sources {
            if let Some(denial) = config.denial(reader, source.name) {
                self.denied.insert(source.name, (denial, false));
            }
        }
        self
    }

    /// Keeps a source from it.
    pub fn withhold(&mut self, source: &'static Source, why: Fault) {
        self.denied.entry(source.name).or_insert((why, false));
    }

    pub fn is_at_hand(&self, source: &Source, question: &Question) -> bool {
        !self.denied.contains_key(source.name)
            && locked(&self.shared).facts.is_at_hand(source, question)
    }

    pub fn prefetch(&mut self, source: &'static Source, question: &Question) {
        if !self.denied.contains_key(source.name) && self.spared != Some(&question.kind) {
            locked(&self.shared).facts.prefetch(source, question);
        }
    }

    pub fn ask(&mut self, source: &'static Source, question: &Question) -> Answer {
        if let Some((fault, was_asked)) = self.denied.get_mut(source.name) {
            *was_asked = true;
            return fault.clone().into();
        }
        if self.spared == Some(&question.kind) {
            return Answer::default();
        }
        let start = Instant::now();
        let Shared { facts, redactor, learner, .. } = &mut *locked(&self.shared);
        let (for_its_turn, waited_before) = (start.elapsed(), facts.waited());
        let restored = redactor.as_ref().map(|redactor| redactor.restore(question));
        let mut answer = facts.ask(source, restored.as_ref().unwrap_or(question));
        self.waited += for_its_turn + facts.waited() - waited_before;
        learner.iter_mut().for_each(|learner| learner.learn(&answer));
        if let Some(redactor) = redactor {
            redactor.learn(&answer);
            redactor.redact(&mut answer);
        }
        answer
    }

    /// For how long it has waited for sources and for other plugins' questions, in all.
    pub fn waited(&self) -> Duration {
        self.waited
    }

    /// The part of this reading that is of these kinds, with no redaction and no date.
    pub fn recorded(&self, kinds: &BTreeSet<String>, is_to_be_whole: bool) -> Snapshot {
        let sources = locked(&self.shared).facts.recorded(kinds, is_to_be_whole);
        Snapshot { sources, ..Snapshot::default() }
    }

    /// Turns a pseudonym that it has given back into the identity.
    pub fn restore(&self, identity: &mut String) {
        locked(&self.shared).redactor.iter().for_each(|it| it.restore_identity(identity));
    }

    /// A message of the host's, as a plugin may see it.
    pub fn shown(&self, message: &str) -> String {
        locked(&self.shared).redactor.as_mut().map_or(message.into(), |it| it.scrub(message, true))
    }

    /// Under redaction, its pseudonym.
    pub fn node_name(&self) -> Option<String> {
        let Shared { node, redactor, .. } = &*locked(&self.shared);
        node.as_ref().map(|node| redactor.as_ref().map_or(node.clone(), |it| it.node(node)))
    }

    pub fn date(&self) -> String {
        locked(&self.shared).date.clone()
    }

    /// The plugins' kinds that a snapshot holds.
    pub fn reads(&self) -> Vec<Read> {
        locked(&self.shared).facts.reads()
    }

    pub fn open(&mut self, sources: &[&'static Source]) {
        let mut allowed = Vec::new();
        for &source in sources {
            match self.denied.get_mut(source.name) {
                Some((_, was_asked)) => *was_asked = true,
                None => allowed.push(source),
            }
        }
        locked(&self.shared).facts.open(&allowed);
    }

    /// Ends the workers, and gives the state of each source that anyone has asked.
    pub fn close(self) -> Provenance {
        let node = self.node_name();
        let Shared { facts, redactor, date, .. } = &mut *locked(&self.shared);
        let mut parts = facts.close();
        if let Some(redactor) = redactor {
            parts.iter_mut().for_each(|(_, status)| redactor.redact_status(status));
        }
        for (name, (fault, _)) in self.denied.into_iter().filter(|(_, (_, was_asked))| *was_asked) {
            parts.push((name, Status { fault: Some(fault), ..Status::default() }));
        }
        let mut by_source = BTreeMap::<_, Vec<_>>::new();
        parts.iter().for_each(|(name, status)| by_source.entry(*name).or_default().push(status));
        let sources = by_source.into_iter().map(|(name, parts)| (name, SourceState::of(&parts)));
        Provenance { node, date: Some(date.clone()), sources: sources.collect() }
    }
}

//! Where facts come from. Everything below this module runs in a worker process.

pub mod actions;
pub mod amdsmi;
pub mod bmc;
pub mod c_abi;
mod call;
pub mod cuda;
mod environment;
pub mod fabric;
#[cfg(test)]
mod generated;
pub mod hip;
pub mod hsa;
pub mod kmsg;
pub mod ledger;
mod library;
pub mod nvml;
mod sink;
pub mod system;
pub mod ur;

use std::{
    collections::{BTreeMap, HashMap},
    ffi::OsString,
    sync::LazyLock,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use self::library::LibrarySpec;
pub use self::{
    sink::{Message, Sink},
    system::reads,
};
use crate::{
    model::{Cause, Fault, Installed, Kind, Provenance, Question, RuleSet, SourceState, lookups},
    output,
    ownership::Guard,
};

pub static SOURCES: &[&Source] = &[
    &system::SOURCE,
    &kmsg::SOURCE,
    &system::storage::SOURCE,
    &bmc::SOURCE,
    &system::processes::SOURCE,
    &system::files::SOURCE,
    &system::cables::SOURCE,
    &system::uplinks::SOURCE,
    &amdsmi::SOURCE,
    &hsa::SOURCE,
    &hip::SOURCE,
    &nvml::SOURCE,
    &ur::SOURCE,
    &fabric::SOURCE,
    &ledger::SOURCE,
];

/// Vendor runtimes take seconds to start on a node with many GPUs, and PSM2 can stall for 15.
pub const DEFAULT_TIME: Duration = Duration::from_secs(20);

/// Those, the one whose kinds plugins declare, and the one that tests act through.
pub fn all() -> impl Iterator<Item = &'static Source> {
    SOURCES.iter().copied().chain([&reads::SOURCE, &actions::SOURCE])
}

/// The names by which a user can choose a library's file.
pub fn library_names() -> impl Iterator<Item = &'static str> {
    let of_sources = SOURCES.iter().filter(|it| it.library.is_some()).map(|it| it.name);
    of_sources.chain([cuda::LIBRARY.source])
}

pub fn named(name: &str) -> Option<&'static Source> {
    all().find(|source| source.name == name)
}

/// Without the refusal of a source that an ordinary user is not expected to have.
pub fn warnings_of<'a>(name: &str, state: &'a SourceState) -> &'a [String] {
    let is_privileged = named(name).is_some_and(|source| source.access == Access::Privileged);
    if is_privileged && state.cause == Some(Cause::Denied) { &[] } else { &state.warnings }
}

/// Each with its source's name.
pub fn warnings_in(provenance: &Provenance) -> impl Iterator<Item = String> {
    let of_source = |(name, state): (&&str, _)| folded_warnings(name, warnings_of(name, state));
    provenance.sources.iter().flat_map(of_source)
}

/// Each after the source's name, and once for all the devices that share it.
pub fn folded_warnings<'a>(
    name: &str,
    warnings: impl IntoIterator<Item = &'a String>,
) -> Vec<String> {
    let folded = probe_host_model::repeats::fold(warnings.into_iter().map(String::as_str));
    folded.iter().map(|warning| format!("{name}: {warning}")).collect()
}

pub fn warn_of(name: &str, state: &SourceState) {
    folded_warnings(name, warnings_of(name, state)).iter().for_each(output::warn);
}

/// A kind of any source, by its name, which no two sources share.
pub fn kind_named(name: &str) -> Option<(&'static Source, &'static Kind)> {
    static KINDS: LazyLock<HashMap<&str, (&Source, &Kind)>> = LazyLock::new(|| {
        let of = |&source: &&'static Source| source.kinds().map(move |it| (it.name, (source, it)));
        SOURCES.iter().flat_map(of).collect()
    });
    KINDS.get(name).copied()
}

/// For names from a snapshot, where a later release's source may have a kind of any name.
pub fn kind_in(source: &str, kind: &str) -> Option<&'static Kind> {
    kind_named(kind).filter(|(own, _)| own.name == source).map(|(_, kind)| kind)
}

pub struct Source {
    /// Also the name of its WIT interface.
    pub name: &'static str,
    pub library: Option<LibrarySpec>,
    /// Whether its interface has `query` as well as `objects`.
    pub takes_hints: bool,
    pub access: Access,
    pub parts: &'static [Part],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Free,
    /// An ordinary user is often refused it, which is worth no warning.
    Privileged,
    /// Reading it disturbs the hardware. So it is never read ahead, a snapshot has it only if the user
    /// says so, and a runner keeps its answers for a while.
    OnRequest,
}

/// Kinds that are served by one worker.
pub struct Part {
    pub kinds: fn() -> Vec<&'static Kind>,
    pub open: fn(&Settings, &mut Sink) -> Opened,
}

pub type Opened = Result<Box<dyn Session>, Fault>;

pub trait Session {
    /// Sends the objects of the question's kind. The sink drops those of other parents, so a
    /// session need look at the parents only to save a costly read.
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault>;
}

impl Source {
    pub fn kinds(&self) -> impl Iterator<Item = &'static Kind> {
        self.parts.iter().flat_map(|part| (part.kinds)())
    }

    pub fn kind(&self, name: &str) -> Option<&'static Kind> {
        self.kinds().find(|kind| kind.name == name)
    }

    /// All that a snapshot holds of one part. With hints there is no end of questions, so it has only the list of providers.
    pub fn questions_for(&self, part: &Part) -> impl Iterator<Item = Question> {
        let hint_sets =
            [Vec::new()].into_iter().chain(self.takes_hints.then(fabric::providers_only));
        hint_sets.flat_map(|hints| {
            let kinds = (part.kinds)().into_iter().filter(|it| lookups::is_captured(it.name));
            kinds.map(move |kind| Question { hints: hints.clone(), ..Question::all(kind.name) })
        })
    }

    /// The index of the part that can answer.
    pub fn part_for(&self, question: &Question) -> Option<usize> {
        let has_kind = |part: &Part| (part.kinds)().iter().any(|known| known.name == question.kind);
        self.parts.iter().position(|part| question.read.is_some() || has_kind(part))
    }

    /// Why it needs no worker to say that it has nothing.
    pub fn refusal(&self, settings: &Settings) -> Option<Fault> {
        let is_always_live = self.library.is_some() || self.name == bmc::SOURCE.name;
        let whose = if self.library.is_some() { "library" } else { "BMC" };
        (is_always_live && settings.sysroot.is_some()).then(|| {
            Cause::Off
                .because(format!("off under --sysroot: the {whose} would describe this machine"))
        })
    }
}

/// What the user has said about sources. Paths are `OsString`s, which serialise whatever their bytes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    pub sysroot: Option<OsString>,
    pub exclude: Vec<String>,
    pub libraries: BTreeMap<String, OsString>,
    pub timeout: Duration,
    /// If not, a source that is known to need longer may take that.
    pub is_timeout_stated: bool,
    pub guard: Guard,
    pub ledger: Option<ledger::Place>,
    /// Beside our own.
    pub event_rules: Vec<RuleSet>,
    pub installed: Installed,
    /// For all sources together.
    #[serde(skip)]
    pub deadline: Option<Instant>,
}

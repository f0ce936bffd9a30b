//! The host's side of each interface that a plugin can import.

mod actions;
mod checks;
mod facts;
mod findings;
mod folder;
mod given;
mod output;
mod round;

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
    time::Instant,
};

use wasmtime::{
    Result,
    component::{HasSelf, Linker},
};

pub use self::{
    actions::Acting,
    checks::{Checked, ListedCheck, Peers},
    folder::{NodeResult, Results, SharedFinding, Stage},
    round::{Acknowledgement, Keeping, LedgerUse, RoundTerms},
};
use super::{bindings::probe_host::api, limits::Budget, wasi::Wasi};
use crate::{
    inventory::Inventory,
    model::{Cause, Fault, Question, document::Content},
    plugins::{Arguments, Plugin},
    sanitiser::escaped_len,
    sources::Source,
};

/// More of them would only bury the first.
const MAX_MISTAKES: usize = 8;

/// Hears a plugin's messages as they come, each with the plugin's name.
pub type Listener = Box<dyn FnMut(&str, &str) + Send>;

/// The state of one run of a plugin. `job` is what its kind of plugin works on.
pub struct Guest<Job> {
    pub name: String,
    pub budget: Budget,
    pub listener: Listener,
    /// Whether results go to stdout, and so perhaps to a terminal.
    pub is_on_stdout: bool,
    /// Made when the plugin first uses it.
    pub wasi: Option<Wasi>,
    pub job: Job,
}

impl<Job> Guest<Job> {
    /// Counts a message for stderr, where each of its lines follows the plugin's name.
    pub fn charge_for(&mut self, message: &str) -> Result<()> {
        self.budget.log.spend(message.lines().count() * self.name.len() + escaped_len(message))
    }

    pub fn tell(&mut self, message: &str) -> Result<()> {
        self.charge_for(message).map(|()| (self.listener)(&self.name, message))
    }
}

/// All that a report is given.
pub struct Brief {
    pub plugin: Arc<Plugin>,
    pub inventory: Inventory,
    pub arguments: Arc<Arguments>,
    /// By option.
    pub earlier: HashMap<String, Earlier>,
    pub peers: Peers,
    pub keeping: Keeping,
    pub stage: Stage,
    pub acting: Acting,
    pub wants_text: bool,
    /// False if policy caps it at `warn`.
    pub can_fail: bool,
    /// Whether it runs for another report, and shares that one's workers.
    pub is_a_check: bool,
    /// When it must have ended, however much of its own time is left.
    pub deadline: Option<Instant>,
}

/// The snapshot of a `snapshot` option.
pub struct Earlier {
    pub seconds_ago: u64,
    pub facts: Result<Inventory, Fault>,
}

pub struct ReportJob {
    pub brief: Brief,
    pub content: Content,
    /// What its author should mend, and its user be warned of.
    pub mistakes: BTreeSet<String>,
    /// The faults that the plugin has been given, by what it knows of them.
    faults: HashMap<(Cause, String), Fault>,
    /// The host keeps one answer to each of these, however often it is asked.
    asked: HashSet<Question>,
    /// The plugin behind each finding that it has been handed, by its words.
    makers: HashMap<Vec<String>, String>,
    /// A hash of each metric's name and labels.
    series: HashSet<u64>,
}

impl ReportJob {
    pub fn new(brief: Brief) -> Self {
        let (content, faults, asked, makers, series) = Default::default();
        let mistakes = brief.plugin.manifest.mistakes().take(MAX_MISTAKES).collect();
        Self { brief, content, mistakes, faults, asked, makers, series }
    }

    fn note_mistake(&mut self, mistake: String) {
        if self.mistakes.len() < MAX_MISTAKES {
            self.mistakes.insert(mistake);
        }
    }
}

/// What every kind of plugin may import.
pub fn link_common<Job>(linker: &mut Linker<Guest<Job>>) -> Result<()> {
    api::terminal::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    api::log::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
}

/// Links only the sources that the plugin was seen to import, so that list is all it can reach.
pub fn link_report(
    linker: &mut Linker<Guest<ReportJob>>,
    sources: &[&'static Source],
) -> Result<()> {
    link_common(linker)?;
    api::options::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    api::bundle::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    api::earlier::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    api::faults::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    api::facts::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    api::checks::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    api::folder::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    api::round::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    api::findings::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    api::output::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    sources.iter().try_for_each(|source| {
        match source.name == crate::sources::actions::SOURCE.name {
            true => api::actions::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest),
            false => facts::link(linker, source),
        }
    })
}

impl<Job> api::log::Host for Guest<Job> {
    fn note(&mut self, message: String) -> Result<()> {
        self.tell(&message)
    }
}

impl<Job> api::terminal::Host for Guest<Job> {
    fn width(&mut self) -> Result<Option<u16>> {
        Ok(self
            .is_on_stdout
            .then(crate::terminal::width)
            .flatten()
            .and_then(|it| it.try_into().ok()))
    }
}

//! Runs reports again and again, from any thread. The engine and the compiled plugins are kept;
//! facts, workers and budgets are new for each run.

mod baseline;
mod checks;
mod folder;
mod gathered;
mod memory;
mod round;

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, mpsc},
    time::Duration,
};

use anyhow::{Context, Result};

pub use self::{
    baseline::{Baseline, Baselines},
    folder::FolderRequest,
    memory::{Memory, Purpose},
    round::Round,
};
use crate::{
    config::Config,
    discovery::Extension,
    exit::{INCOMPLETE, SUCCESS, WRONG_USAGE},
    inventory::{Inventory, Recent, Target},
    model::{
        Fault, Provenance, Question, SourceState,
        document::{Content, Document},
    },
    plugins::{Arguments, HEALTH, Manifest, Plugin},
    redaction::Redactor,
    sandbox::{
        Acting, Brief, Earlier, Failure, Keeping, LedgerUse, Listener, Peers, ReportJob, Sandbox,
        Stage, limits::Limits,
    },
    sources::{self, Source, ledger, reads},
};

/// Its clones share all that it keeps.
#[derive(Clone)]
pub struct Runner {
    config: Arc<Config>,
    sandbox: Arc<Sandbox>,
    redaction_key: Option<Vec<u8>>,
    recent: Recent,
}

/// One run of a report.
pub struct Request<'a> {
    pub plugin: &'a Arc<Plugin>,
    /// For a report that runs other plugins' checks.
    pub extensions: Arc<[Extension]>,
    pub arguments: Arc<Arguments>,
    pub node: &'a Target,
    pub baselines: &'a [Baseline],
    pub keeping: Keeping,
    pub acting: Acting,
    /// Whether the report's own layout is wanted, and not data for a formatter.
    pub wants_text: bool,
    pub listener: Listener,
}

impl<'a> Request<'a> {
    /// For data, with no baseline, and with its messages on stderr.
    pub fn new(
        plugin: &'a Arc<Plugin>,
        extensions: &Arc<[Extension]>,
        arguments: &Arc<Arguments>,
        node: &'a Target,
    ) -> Self {
        let (extensions, arguments) = (extensions.clone(), arguments.clone());
        let listener = Box::new(crate::output::note);
        let keeping = LedgerUse::FactsOnly.into();
        Self {
            plugin,
            extensions,
            arguments,
            node,
            baselines: &[],
            keeping,
            acting: Acting::Forbidden,
            wants_text: false,
            listener,
        }
    }
}

/// A listener that keeps each message with its speaker.
pub fn recorder() -> (Listener, mpsc::Receiver<(String, String)>) {
    let (sender, heard) = mpsc::channel();
    (Box::new(move |speaker, note| drop(sender.send((speaker.into(), note.into())))), heard)
}

pub struct Outcome {
    /// It is known even of a run in which the plugin trapped.
    pub provenance: Provenance,
    /// An error if the plugin did not load, trapped or passed a limit.
    pub report: Result<Report>,
}

pub struct Report {
    pub content: Content,
    pub status: u8,
    /// Why the plugin says that it could not finish.
    pub failure: Option<Failure>,
    /// What its author should mend.
    pub mistakes: BTreeSet<String>,
}

struct Finished {
    job: ReportJob,
    ending: Result<Result<u8, Failure>>,
}

impl Finished {
    /// Ends the workers.
    fn close(self) -> Outcome {
        let Self { job, ending } = self;
        let provenance = job.brief.inventory.close();
        let report = ending.map(|ending| Report {
            status: status_of(&job.brief.plugin.manifest, &ending, &provenance),
            content: job.content,
            failure: ending.err(),
            mistakes: job.mistakes,
        });
        Outcome { provenance, report }
    }
}

impl Report {
    /// Why it could not finish, unless it only repeats a source's fault.
    pub fn own_failure(&self, provenance: &Provenance) -> Option<&str> {
        let (Failure::Usage(message) | Failure::Incomplete(message)) = self.failure.as_ref()?;
        let mut warnings =
            provenance.sources.iter().flat_map(|(name, it)| sources::warnings_of(name, it));
        warnings.all(|it| it != message).then_some(message)
    }
}

impl Runner {
    /// `timeout` is each plugin's. With a `redaction_key`, no plugin sees an identity.
    pub fn new(
        config: Config,
        timeout: Option<Duration>,
        redaction_key: Option<Vec<u8>>,
        is_on_stdout: bool,
    ) -> Self {
        let sandbox =
            Sandbox::new(Limits::new(timeout, &config), config.guard.clone(), is_on_stdout);
        Self {
            config: config.into(),
            sandbox: sandbox.into(),
            redaction_key,
            recent: Recent::default(),
        }
    }

    /// An error means that a baseline does not fit the node, and that nothing was read.
    pub fn run(&self, request: Request) -> Result<Outcome> {
        self.run_at(Stage::Alone, request)
    }

    fn run_at(&self, stage: Stage, request: Request) -> Result<Outcome> {
        let inventory = self.inventory_for(&request);
        self.run_over(inventory, stage, request).map(Finished::close)
    }

    /// Leaves the reading open, for other reports.
    fn run_over(&self, inventory: Inventory, stage: Stage, request: Request) -> Result<Finished> {
        let Request {
            plugin,
            extensions,
            arguments,
            node,
            baselines,
            keeping,
            acting,
            wants_text,
            listener,
        } = request;
        let mut earlier = HashMap::new();
        for baseline in baselines {
            let then = match &baseline.snapshot {
                Ok(snapshot) => {
                    let age = baseline::seconds_between(snapshot, node, self.redacts())
                        .with_context(|| format!("cannot use {}", baseline.file.display()))?;
                    let then = Target::Replayed(snapshot.clone());
                    let redactor = self.redactor(then.names().chain(node.names()));
                    let facts = Inventory::new(&then, redactor, &self.recent, &arguments);
                    Earlier { seconds_ago: age, facts: Ok(facts) }
                }
                Err(fault) => Earlier { seconds_ago: 0, facts: Err(self.shown_fault(fault, node)) },
            };
            earlier.insert(baseline.option.clone(), then);
        }
        let mut brief = self.brief(plugin, inventory, earlier);
        if matches!(keeping.ledger_use, LedgerUse::Whole(_)) {
            brief.inventory.prefetch(&ledger::SOURCE, &Question::all(ledger::kinds::LEDGER.name));
        }
        prefetch(plugin, &mut brief.inventory);
        (brief.keeping, brief.deadline, brief.arguments) = (keeping, node.deadline(), arguments);
        if plugin.runs_checks {
            brief.peers = checks::peers(self, &brief, extensions);
        }

        let (job, ending) =
            self.sandbox.report(Brief { stage, acting, wants_text, ..brief }, listener);
        Ok(Finished { job, ending })
    }

    pub fn format(
        &self,
        formatter: &Plugin,
        document: &Document,
        listener: Listener,
    ) -> Result<String> {
        self.sandbox.format(formatter, &serde_json::to_string(document)?, listener)
    }

    pub fn redacts(&self) -> bool {
        self.redaction_key.is_some()
    }

    /// A new reading of a node.
    pub fn inventory(&self, node: &Target) -> Inventory {
        Inventory::new(node, self.redactor(node.names()), &self.recent, &Arguments::default())
    }

    fn inventory_for(&self, Request { node, arguments, .. }: &Request) -> Inventory {
        Inventory::new(node, self.redactor(node.names()), &self.recent, arguments)
    }

    /// `None` unless this runner redacts.
    pub fn redactor<'a>(&self, host_names: impl IntoIterator<Item = &'a str>) -> Option<Redactor> {
        Some(Redactor::new(self.redaction_key.as_ref()?, host_names))
    }

    /// A baseline's fault names a file, and that its node.
    fn shown_fault(&self, fault: &Fault, node: &Target) -> Fault {
        let mut fault = fault.clone();
        self.redactor(node.names()).iter_mut().for_each(|it| it.redact_fault(&mut fault));
        fault
    }

    /// Puts a plugin's facts under policy, and gives it its options' defaults.
    fn brief(
        &self,
        plugin: &Arc<Plugin>,
        inventory: Inventory,
        earlier: HashMap<String, Earlier>,
    ) -> Brief {
        let manifest = &plugin.manifest;
        // Declared kinds can be reached by name too, with no import of their source.
        let sources = [&plugin.sources[..], &[&reads::SOURCE]].concat();
        let under_policy = |it: Inventory| it.under_policy(&self.config, &manifest.name, &sources);
        let earlier = earlier
            .into_iter()
            .map(|(option, it)| (option, Earlier { facts: it.facts.map(under_policy), ..it }));
        Brief {
            plugin: plugin.clone(),
            inventory: under_policy(inventory),
            arguments: Arguments::defaults(manifest).into(),
            earlier: earlier.collect(),
            peers: Peers::default(),
            keeping: LedgerUse::FactsOnly.into(),
            deadline: None,
            stage: Stage::Alone,
            acting: Acting::Forbidden,
            wants_text: false,
            can_fail: self.lets_fail(&manifest.name)
                || manifest.checks.is_empty() && !plugin.is_a_test(),
            is_a_check: false,
        }
    }

    /// The built-in checks have the profile's `[severity]` instead.
    fn lets_fail(&self, plugin: &str) -> bool {
        plugin == HEALTH || self.config.lets_fail(plugin)
    }
}

fn prefetch(plugin: &Plugin, inventory: &mut Inventory) {
    // Vendor libraries take longest to start.
    let (vendors, kernel): (Vec<&&Source>, Vec<_>) =
        plugin.sources.iter().partition(|source| source.library.is_some());
    for &source in vendors.into_iter().chain(kernel) {
        for kind in plugin.manifest.prefetch.get(source.name).into_iter().flatten() {
            if let Some(question) = plugin.manifest.question(source.name, kind) {
                inventory.prefetch(source, &question);
            }
        }
        if source.name == reads::SOURCE.name {
            plugin
                .manifest
                .reads
                .iter()
                .for_each(|it| inventory.prefetch(source, &Question::of_read(it)));
        }
    }
}

fn status_of(manifest: &Manifest, ending: &Result<u8, Failure>, provenance: &Provenance) -> u8 {
    let own = manifest.error_status.map(u8::from);
    let broke_down = provenance.sources.values().any(SourceState::broke_down);
    match ending {
        Err(Failure::Usage(_)) => own.unwrap_or(WRONG_USAGE),
        Err(Failure::Incomplete(_)) => own.unwrap_or(INCOMPLETE),
        // A report with statuses of its own has weighed that already.
        Ok(SUCCESS) if broke_down && own.is_none() => INCOMPLETE,
        Ok(status) => *status,
    }
}

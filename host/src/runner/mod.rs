//! Runs reports again and again, from any thread. The engine and the compiled plugins are kept;
//! facts, workers and budgets are new for each run.

mod baseline;

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::{Context, Result};

pub use self::baseline::Baseline;
use crate::{
    config::Config,
    exit::{INCOMPLETE, SUCCESS, WRONG_USAGE},
    inventory::{Inventory, Node, Recent},
    model::{
        Provenance, SourceState,
        document::{Content, Document},
    },
    plugins::{Arguments, Manifest, Plugin},
    redaction::Redactor,
    sandbox::{Earlier, Failure, Listener, ReportJob, Sandbox, limits::Limits},
    sources::Source,
};

pub struct Runner {
    config: Config,
    sandbox: Sandbox,
    redaction_key: Option<Vec<u8>>,
    recent: Recent,
}

/// One run of a report.
pub struct Request<'a> {
    pub plugin: &'a Plugin,
    pub arguments: Arc<Arguments>,
    pub node: &'a Node,
    pub baselines: &'a [Baseline],
    /// Whether the report's own layout is wanted, and not data for a formatter.
    pub wants_text: bool,
    pub listener: Listener,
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
}

impl Runner {
    /// `timeout` is each plugin's. With a `redaction_key`, no plugin sees an identity.
    pub fn new(config: Config, timeout: Option<Duration>, redaction_key: Option<Vec<u8>>) -> Self {
        let sandbox = Sandbox::new(Limits::new(timeout, &config), config.guard.clone());
        Self { config, sandbox, redaction_key, recent: Recent::default() }
    }

    /// An error means that a baseline does not fit the node, and that nothing was read.
    pub fn run(&self, request: Request) -> Result<Outcome> {
        let Request { plugin, arguments, node, baselines, wants_text, listener } = request;
        let mut earlier = HashMap::new();
        for baseline in baselines {
            let then = match &baseline.snapshot {
                Ok(snapshot) => {
                    let age =
                        baseline::seconds_between(snapshot, node, self.redaction_key.is_some())
                            .with_context(|| format!("cannot use {}", baseline.file.display()))?;
                    let then = Node::Replayed(snapshot.clone());
                    let redactor = self.redactor(then.names().chain(node.names()));
                    let facts =
                        self.under_policy(plugin, Inventory::new(&then, redactor, &self.recent));
                    Earlier { seconds_ago: age, facts: Ok(facts) }
                }
                Err(fault) => Earlier { seconds_ago: 0, facts: Err(fault.clone()) },
            };
            earlier.insert(baseline.option.clone(), then);
        }
        let mut inventory = self.under_policy(plugin, self.inventory(node));
        prefetch(plugin, &mut inventory);

        let job = ReportJob::new(plugin, inventory, arguments, earlier, wants_text);
        let (job, ending) = self.sandbox.report(plugin, job, listener);
        let provenance = job.inventory.close();
        let report = ending.map(|ending| Report {
            status: status_of(&plugin.manifest, &ending, &provenance),
            content: job.content,
            failure: ending.err(),
        });
        Ok(Outcome { provenance, report })
    }

    pub fn format(
        &self,
        formatter: &Plugin,
        document: &Document,
        listener: Listener,
    ) -> Result<String> {
        self.sandbox.format(formatter, &serde_json::to_string(document)?, listener)
    }

    /// A new reading of a node.
    pub fn inventory(&self, node: &Node) -> Inventory {
        Inventory::new(node, self.redactor(node.names()), &self.recent)
    }

    /// `None` unless this runner redacts.
    pub fn redactor<'a>(&self, host_names: impl IntoIterator<Item = &'a str>) -> Option<Redactor> {
        Some(Redactor::new(self.redaction_key.as_ref()?, host_names))
    }

    fn under_policy(&self, plugin: &Plugin, inventory: Inventory) -> Inventory {
        inventory.under_policy(&self.config, &plugin.manifest.name, &plugin.sources)
    }
}

fn prefetch(plugin: &Plugin, inventory: &mut Inventory) {
    // Vendor libraries take longest to start.
    let (vendors, kernel): (Vec<&&Source>, Vec<_>) =
        plugin.sources.iter().partition(|source| source.library.is_some());
    for &source in vendors.into_iter().chain(kernel) {
        for kind in plugin.manifest.prefetch.get(source.name).into_iter().flatten() {
            inventory.prefetch(source, kind);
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

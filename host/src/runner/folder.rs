//! Runs a report on each snapshot of a folder, and makes one document of them all.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, bail};

use super::{
    Baselines, Memory, Report, Request, Runner,
    gathered::{Gathered, NodeRun},
    recorder,
};
use crate::{
    discovery::Extension,
    exit::{INCOMPLETE, UsageError},
    inventory::Target,
    model::document::Content,
    output,
    plugins::{Arguments, Plugin},
    sandbox::{Failure, Stage},
    snapshot::{Snapshot, ages::Latest, folder, format},
    sources,
};

/// If so many nodes refuse the options before any takes them, the options are wrong, and not the nodes.
const REFUSALS: usize = 64;

pub struct FolderRequest<'a> {
    pub plugin: &'a Arc<Plugin>,
    pub extensions: Arc<[Extension]>,
    pub arguments: Arc<Arguments>,
    pub files: &'a [PathBuf],
    pub baselines: &'a [Baselines],
    pub wants_text: bool,
}

impl FolderRequest<'_> {
    fn on<'a>(&'a self, node: &'a Target) -> Request<'a> {
        Request::new(self.plugin, &self.extensions, &self.arguments, node)
    }

    fn error_status(&self) -> u8 {
        self.plugin.manifest.error_status.map_or(INCOMPLETE, u8::from)
    }
}

impl Runner {
    /// What the nodes' runs have to say is printed once, with the nodes that said it.
    pub fn run_on_folder(&self, request: &FolderRequest) -> Result<Report> {
        let latest = Latest::among(request.files, |node| self.shown_name(node))?;
        let mut gathered = self.gather(request, &latest)?;
        let nodes = latest.0.iter().map(|(it, _)| &*it.node);
        for node in folder::not_among(request.arguments.expected_nodes.iter(), nodes) {
            let trouble = "the folder has no snapshot of this node".into();
            gathered.add(NodeRun::troubled(
                self.shown_name(node),
                request.error_status(),
                trouble,
            ))?;
        }
        gathered.messages().for_each(|(speaker, message)| output::note(speaker, &message));

        if request.plugin.sums_up {
            return self.sum_up(request, gathered);
        }
        let (content, status) = gathered.node_by_node(request.wants_text)?;
        Ok(Report { content, status, failure: None, mistakes: Default::default() })
    }

    fn gather(&self, request: &FolderRequest, latest: &Latest) -> Result<Gathered> {
        let (mut gathered, mut refusals, mut has_run) = (Gathered::default(), Vec::new(), false);
        // A verdict is of the node as it is. Any other report may describe it as it was.
        let gives_a_verdict = !request.plugin.manifest.checks.is_empty();
        let doubted = latest.0.iter().filter(|_| gives_a_verdict);
        let doubted = HashMap::<_, _>::from_iter(
            doubted.filter_map(|(it, doubt)| Some((&*it.file, (&it.node, (*doubt)?)))),
        );
        let run = |file: &Path| match doubted.get(file) {
            Some((node, doubt)) => {
                let trouble = format!("its snapshot is {}; capture the node again", doubt.words());
                Ok(NodeRun::troubled(self.shown_name(node), request.error_status(), trouble))
            }
            None => self.run_on_file(request, file),
        };
        folder::read_each(&latest.files(), usize::MAX, run, |file, run| {
            let run = run.unwrap_or_else(|error| {
                folder::warn_of(file, &error);
                let cause =
                    if self.redacts() { "it is broken".into() } else { format!("{error:#}") };
                let name = self.shown_name(&folder::name_by_file(file));
                NodeRun::troubled(
                    name,
                    request.error_status(),
                    format!("cannot use its snapshot: {cause}"),
                )
            });
            has_run |= run.trouble.is_none();
            refusals.extend(run.trouble.clone().filter(|_| run.is_refused && !has_run));
            if refusals.len() >= REFUSALS {
                bail!(UsageError(refusals.swap_remove(0)));
            }
            gathered.add(run)
        })?;
        if let Some(refusal) = refusals.into_iter().next().filter(|_| !has_run) {
            bail!(UsageError(refusal));
        }
        Ok(gathered)
    }

    /// An error means that the file is no snapshot.
    fn run_on_file(&self, request: &FolderRequest, file: &Path) -> Result<NodeRun> {
        let only = &request.plugin.manifest.only_kinds;
        // Redaction looks for every identity in every text.
        let is_wanted =
            |kind: &str| only.is_empty() || self.redacts() || only.iter().any(|it| it == kind);
        let mut snapshot = Snapshot::of_kinds(&format::read_text(file)?, is_wanted)?;
        let name = snapshot.node.get_or_insert_with(|| folder::name_by_file(file));
        let shown = self.shown_name(name);
        Ok(self
            .run_on_node(request, &Target::Replayed(snapshot.into()), file, shown.clone())
            .unwrap_or_else(|error| {
                // The cause can name a file, and that its node.
                let cause = if self.redacts() {
                    error.root_cause().to_string()
                } else {
                    format!("{error:#}")
                };
                let run = NodeRun::troubled(shown, request.error_status(), cause.clone());
                NodeRun { messages: vec![(output::HOST.into(), cause)], ..run }
            }))
    }

    fn run_on_node(
        &self,
        folder: &FolderRequest,
        node: &Target,
        file: &Path,
        name: String,
    ) -> Result<NodeRun> {
        let baselines = folder
            .baselines
            .iter()
            .map(|it| it.of(node, Some(file)))
            .collect::<Result<Vec<_>>>()?;
        let Memory { baselines, keeping } = Memory::for_a_reader(&folder.on(node), baselines);
        let (listener, heard) = recorder();
        let request = Request {
            baselines: &baselines,
            keeping,
            wants_text: folder.wants_text && !folder.plugin.sums_up,
            listener,
            ..folder.on(node)
        };
        let outcome = self.run_at(Stage::OneOfMany, request)?;
        let (report, plugin) = (outcome.report?, &folder.plugin.manifest.name);

        let of_sources = sources::warnings_in(&outcome.provenance);
        let of_baselines = baselines
            .iter()
            .filter_map(|it| it.snapshot.as_ref().err())
            .map(|it| self.shown_fault(it, node).to_string());
        let mistakes = report.mistakes.iter().map(|it| format!("plugin {plugin}: {it}"));
        let ours =
            of_sources.chain(of_baselines).chain(mistakes).map(|it| (output::HOST.into(), it));
        let failure = report.own_failure(&outcome.provenance).map(|it| (plugin.clone(), it.into()));
        let messages = heard.try_iter().chain(ours).chain(failure).collect();

        let is_refused = matches!(report.failure, Some(Failure::Usage(_)));
        let trouble = report.failure.map(|(Failure::Usage(why) | Failure::Incomplete(why))| why);
        let content = if is_refused { Content::default() } else { report.content };
        Ok(NodeRun { name, status: report.status, content, trouble, is_refused, messages })
    }

    fn sum_up(&self, folder: &FolderRequest, gathered: Gathered) -> Result<Report> {
        let (results, of_nodes) = gathered.for_summing_up();
        let none = Target::Replayed(Arc::default());
        let request = Request { wants_text: folder.wants_text, ..folder.on(&none) };
        let mut report = self.run_at(Stage::SummingUp(results), request)?.report?;
        report.content.findings.splice(..0, of_nodes.findings);
        report.content.metrics.extend(of_nodes.metrics);
        Ok(report)
    }

    /// Under redaction, its pseudonym.
    pub fn shown_name(&self, node: &str) -> String {
        self.redactor([node]).map_or(node.into(), |redactor| redactor.node(node))
    }
}

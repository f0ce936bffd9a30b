//! A report with its options, which `run` runs once and `watch` again and again.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::Duration,
};

use anyhow::{Result, ensure};

use super::{Invocation, SUCCESS, capture, flags::Requested, present::Presenter};
use crate::{
    discovery::Extension,
    exit::UsageError,
    inventory::Target,
    model::{Provenance, Question},
    output,
    plugins::{Arguments, OptionKind, Plugin, PluginOption},
    runner::{Baseline, Baselines, FolderRequest, Memory, Outcome, Report, Request},
    sandbox::Failure,
    snapshot::Snapshot,
    sources::{self, kmsg},
};

pub struct Job {
    pub plugin: Arc<Plugin>,
    arguments: Arc<Arguments>,
    extensions: Arc<[Extension]>,
    pub invocation: Invocation,
    /// Between the first two readings for a `sampled` option.
    pub first_gap: Duration,
    /// The latest of those readings.
    sample: Option<Arc<Snapshot>>,
    /// Whether the report has refused its options.
    pub is_refused: bool,
}

impl Job {
    pub fn new(plugin: Plugin, mut arguments: Arguments, invocation: Invocation) -> Result<Self> {
        // A verdict on a job's nodes must not leave one out.
        if plugin.manifest.options.iter().any(|it| it.kind == OptionKind::ExpectedNodes) {
            arguments.expected_nodes.extend(invocation.flags.chosen_nodes());
        }
        let search = invocation.search();
        for option in &plugin.manifest.options {
            let Some(typed) = arguments.profiles.get(&option.name) else { continue };
            search.profiles(typed)?.give_to(option, &mut arguments)?;
        }
        let reads_the_log = plugin.sources.iter().any(|it| it.name == kmsg::SOURCE.name);
        // A snapshot has what was installed on its own node.
        let wants_installed =
            invocation.flags.from.is_none() && plugin.manifest.prefetches_what_is_installed();
        let extensions = Arc::from(if plugin.runs_checks || reads_the_log || wants_installed {
            search.extensions()
        } else {
            Vec::new()
        });
        if wants_installed {
            arguments.installed = search.installed(&extensions);
        }
        if reads_the_log {
            arguments.event_rules.extend(match arguments.profiles.is_empty() {
                true => search.all_event_rules(&extensions, &search.standing_profiles())?,
                false => search.event_rules_of(&extensions),
            });
        }
        let (plugin, arguments, first_gap) =
            (plugin.into(), arguments.into(), Duration::from_secs(1));
        Ok(Self {
            plugin,
            arguments,
            extensions,
            invocation,
            first_gap,
            sample: None,
            is_refused: false,
        })
    }

    /// `before_output` is called once the report has run.
    pub fn run(&mut self, before_output: impl FnOnce() -> Result<()>) -> Result<u8> {
        let presenter = Presenter::new(&self.invocation)?;
        let outcome = match self
            .invocation
            .from()?
            .filter(|it| it.is_dir() && self.arguments.log.is_none())
        {
            Some(path) => self.on_folder(path, presenter.wants_text())?,
            None => {
                ensure!(
                    self.arguments.expected_nodes.is_empty(),
                    UsageError("nodes can be expected only with --from and a folder".into())
                );
                let (node, baselines, sample) = self.node_and_baselines()?;
                self.sample = sample;
                baselines.iter().filter_map(|it| it.snapshot.as_ref().err()).for_each(output::warn);
                let request = self.request(&node);
                let Memory { baselines, keeping } = Memory::for_a_reader(&request, baselines);
                let wants_text = presenter.wants_text();
                self.invocation.runner()?.run(Request {
                    baselines: &baselines,
                    keeping,
                    wants_text,
                    ..request
                })?
            }
        };
        self.is_refused =
            matches!(outcome.report, Ok(Report { failure: Some(Failure::Usage(_)), .. }));
        before_output()?;
        present(&self.plugin, outcome, presenter)
    }

    pub fn request<'a>(&'a self, node: &'a Target) -> Request<'a> {
        Request::new(&self.plugin, &self.extensions, &self.arguments, node)
    }

    /// Each `snapshot` option that the user has given.
    fn named_snapshots(&self) -> impl Iterator<Item = (&PluginOption, &PathBuf)> {
        self.plugin
            .manifest
            .options
            .iter()
            .filter_map(|it| Some((it, self.arguments.snapshots.get(&it.name)?)))
    }

    fn on_folder(&self, path: &Path, wants_text: bool) -> Result<Outcome> {
        let files = &self.invocation.files_in(path)?;
        let baselines = self.named_snapshots().map(|(option, path)| Baselines::index(option, path));
        let baselines = &baselines.collect::<Result<Vec<_>>>()?;
        let (plugin, extensions, arguments) =
            (&self.plugin, self.extensions.clone(), self.arguments.clone());
        let request = FolderRequest { plugin, extensions, arguments, files, baselines, wants_text };
        Ok(Outcome {
            provenance: Provenance::of(None),
            report: self.invocation.runner()?.run_on_folder(&request),
        })
    }

    /// With the sample to keep for the next run.
    fn node_and_baselines(&self) -> Result<(Target, Vec<Baseline>, Option<Arc<Snapshot>>)> {
        let node = match &self.arguments.log {
            Some(path) => self.invocation.node_of_a_log(path, &self.arguments.event_rules)?,
            None => self.invocation.node()?,
        };
        let baselines = self.named_snapshots().map(|(option, path)| {
            if path.is_dir() {
                Baselines::index(option, path)?.of(&node, self.invocation.from()?)
            } else {
                Baseline::read(option, path)
            }
        });
        let mut baselines = baselines.collect::<Result<Vec<_>>>()?;
        let sampled = self
            .plugin
            .manifest
            .options
            .iter()
            .find(|it| it.sampled && !self.arguments.snapshots.contains_key(&it.name));
        let Some(option) = sampled.filter(|_| node.snapshot().is_none()) else {
            return Ok((node, baselines, None));
        };

        let first = || self.take_sample().inspect(|_| thread::sleep(self.first_gap));
        let (earlier, now) = (self.sample.clone().map_or_else(first, Ok)?, self.take_sample()?);
        baselines.push(Baseline {
            option: option.name.clone(),
            file: "the earlier reading".into(),
            snapshot: Ok(earlier),
        });
        Ok((Target::Replayed(now.clone()), baselines, Some(now)))
    }

    /// A plugin cannot have a source read that it has no permission for.
    fn take_sample(&self) -> Result<Arc<Snapshot>> {
        let Plugin { manifest, sources, .. } = &*self.plugin;
        let is_asked = |question: &Question| {
            let mut kinds = sources
                .iter()
                .filter_map(|source| {
                    manifest
                        .prefetch
                        .get(source.name)
                        .filter(|_| source.kind(&question.kind).is_some())
                })
                .flatten();
            question.read.is_some() || kinds.any(|kind| *kind == question.kind)
        };
        let declared = capture::Declared {
            reads: manifest.reads.clone(),
            event_rules: self.arguments.event_rules.clone(),
            named: Vec::new(),
            installed: self.arguments.installed.clone(),
        };
        Ok(capture::take(
            &self.invocation,
            &manifest.name,
            declared,
            Requested::default(),
            is_asked,
        )?
        .into())
    }
}

/// Says what went wrong, and shows the rest. Gives the exit status.
pub fn present(
    plugin: &Plugin,
    Outcome { provenance, report }: Outcome,
    presenter: Presenter,
) -> Result<u8> {
    let name = &plugin.manifest.name;
    sources::warnings_in(&provenance).for_each(output::warn);
    let report = report?;
    report
        .mistakes
        .iter()
        .for_each(|mistake| output::warn(format_args!("plugin {name}: {mistake}")));
    report.own_failure(&provenance).inspect(|message| output::note(name, message));
    let Report { mut content, status, failure, .. } = report;
    if let Some(Failure::Usage(_)) = failure {
        return Ok(status);
    }
    if !presenter.wants_text() && !content.has_data() && content.text.is_some() {
        output::warn(format_args!("{name} gives only text, so its data is null"));
    }
    if status == SUCCESS && !content.has_data() {
        // Even no output replaces an old file.
        content.text.get_or_insert_default();
    }
    presenter.with(provenance).by(&plugin.manifest).present(name, content).map(|()| status)
}

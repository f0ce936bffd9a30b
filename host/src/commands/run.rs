//! `probe-host run REPORT`

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::PathBuf,
    sync::Arc,
};

use anyhow::{Context, Result};
use clap::{Args, Command, FromArgMatches};

use super::{HostFlags, Invocation, SUCCESS, present::Presenter};
use crate::{
    discovery::Search,
    model::Provenance,
    output,
    plugins::{Arguments, BUILTINS, Plugin, PluginKind},
    runner::{Baseline, Baselines, FolderRequest, Outcome, Report, Request},
    sandbox::Failure,
    snapshot::folder,
    sources,
};

/// `words` are the report's name and everything after it.
pub fn execute(invocation: Invocation, words: &[OsString]) -> Result<u8> {
    let name = words.first().context("no report was named")?.to_string_lossy();
    let plugin_dirs = &[invocation.flags.plugin_dir.clone(), plugin_dirs_among(words)].concat();
    let plugin =
        Search { plugin_dirs, config: &invocation.config }.find(PluginKind::Report, &name)?;

    let error_status = plugin.manifest.error_status.map(u8::from);
    let outcome = command_for(&plugin)
        .bin_name(format!("probe-host run {name}"))
        .try_get_matches_from(words)
        .map_err(Into::into)
        .and_then(|matches| {
            let invocation = invocation.with(HostFlags::from_arg_matches(&matches)?);
            let arguments = Arguments::read(&plugin.manifest, &matches)?;
            run(&plugin.into(), arguments, &invocation)
        });
    Ok(outcome.unwrap_or_else(|error| super::report_error(&error, error_status)))
}

/// The status for an error that comes before the report is found, such as a mistyped flag before its name.
pub fn error_status_among(words: &[OsString]) -> Option<u8> {
    let is_named =
        |name: &str| words.iter().skip_while(|word| *word != "run").any(|word| word == name);
    let builtin = BUILTINS.iter().find(|builtin| is_named(builtin.name))?;
    Plugin::builtin(builtin).ok()?.manifest.error_status.map(u8::from)
}

/// These decide which plugin is meant, so they are needed before its options can be parsed.
fn plugin_dirs_among(words: &[OsString]) -> Vec<PathBuf> {
    let mut words = words.iter().map(|word| word.as_bytes()).take_while(|word| *word != b"--");
    let mut folders = Vec::new();
    while let Some(word) = words.next() {
        let folder = match word {
            b"--plugin-dir" => words.next(),
            _ => word.strip_prefix(b"--plugin-dir="),
        };
        folders.extend(folder.map(|folder| OsStr::from_bytes(folder).into()));
    }
    folders
}

pub fn command_for(plugin: &Plugin) -> Command {
    let manifest = &plugin.manifest;
    let command = Command::new(&manifest.name)
        .args_override_self(true)
        .args(Arguments::declared_by(manifest));
    HostFlags::augment_args(command).about(&manifest.summary)
}

fn run(plugin: &Arc<Plugin>, mut arguments: Arguments, invocation: &Invocation) -> Result<u8> {
    let name = &plugin.manifest.name;
    let presenter = Presenter::new(invocation)?;
    for (option, typed) in &arguments.profiles {
        arguments.files.insert(option.clone(), invocation.search().profiles(typed)?);
    }
    let wants_text = presenter.wants_text();
    let Outcome { provenance, report } = outcome(plugin, arguments.into(), invocation, wants_text)?;
    provenance.sources.iter().for_each(|(source, state)| sources::warn_of(source, state));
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
    if !wants_text && !content.has_data() && content.text.is_some() {
        output::warn(format_args!("{name} gives only text, so its data is null"));
    }
    if status == SUCCESS && !content.has_data() {
        // Even no output replaces an old file.
        content.text.get_or_insert_default();
    }
    presenter.with(provenance).by(&plugin.manifest).present(name, content).map(|()| status)
}

fn outcome(
    plugin: &Arc<Plugin>,
    arguments: Arc<Arguments>,
    invocation: &Invocation,
    wants_text: bool,
) -> Result<Outcome> {
    let options = plugin.manifest.options.iter();
    let earlier = Vec::from_iter(
        options.filter_map(|it| Some((it, arguments.snapshots.get(&it.name)?.clone()))),
    );
    let extensions =
        || if plugin.runs_checks { invocation.search().extensions() } else { Vec::new() }.into();

    if let Some(path) = invocation.from()?.filter(|path| path.is_dir()) {
        let files = &folder::files_in(path)?;
        let baselines = &earlier
            .iter()
            .map(|(option, path)| Baselines::index(option, path))
            .collect::<Result<Vec<_>>>()?;
        let request = FolderRequest {
            plugin,
            extensions: extensions(),
            arguments,
            files,
            baselines,
            wants_text,
        };
        return Ok(Outcome {
            provenance: Provenance::default(),
            report: invocation.runner()?.run_on_folder(&request),
        });
    }
    let node = &invocation.node()?;
    let baselines = earlier.iter().map(|(option, path)| {
        if path.is_dir() {
            Baselines::index(option, path)?.of(node)
        } else {
            Baseline::read(option, path)
        }
    });
    let baselines = &baselines.collect::<Result<Vec<_>>>()?;
    baselines.iter().filter_map(|it| it.snapshot.as_ref().err()).for_each(output::warn);
    let (extensions, listener) = (extensions(), Box::new(output::note));
    invocation.runner()?.run(Request {
        plugin,
        extensions,
        arguments,
        node,
        baselines,
        wants_text,
        listener,
    })
}

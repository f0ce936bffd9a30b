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
    output,
    plugins::{Arguments, BUILTINS, Plugin, PluginKind},
    runner::{Baseline, Outcome, Report, Request},
    sandbox::Failure,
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
    let (node, wants_text) = (&invocation.node()?, presenter.wants_text());
    let options = plugin.manifest.options.iter();
    let baselines =
        options.filter_map(|it| Some(Baseline::read(it, arguments.snapshots.get(&it.name)?)));
    let baselines = &baselines.collect::<Result<Vec<_>>>()?;
    baselines.iter().filter_map(|it| it.snapshot.as_ref().err()).for_each(output::warn);
    let (arguments, listener) = (arguments.into(), Box::new(output::note));
    let extensions =
        if plugin.runs_checks { invocation.search().extensions() } else { Vec::new() }.into();
    let request = Request { plugin, extensions, arguments, node, baselines, wants_text, listener };
    let Outcome { provenance, report } = invocation.runner()?.run(request)?;

    provenance.sources.iter().for_each(|(source, state)| sources::warn_of(source, state));
    let Report { mut content, status, failure, mistakes } = report?;
    mistakes.iter().for_each(|mistake| output::warn(format_args!("plugin {name}: {mistake}")));
    // A report that fails with a source's fault need not repeat it.
    if let Some(Failure::Usage(message) | Failure::Incomplete(message)) = &failure
        && !provenance
            .sources
            .iter()
            .any(|(name, it)| sources::warnings_of(name, it).contains(message))
    {
        output::note(name, message);
    }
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

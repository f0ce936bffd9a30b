//! `probe-host run REPORT`

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::PathBuf,
};

use anyhow::{Context, Result};
use clap::{Args, Command, FromArgMatches};

use super::{HostFlags, INCOMPLETE, Invocation, SUCCESS, WRONG_USAGE, present::Presenter};
use crate::{
    document::Content,
    inventory::SourceState,
    output,
    plugins::{Arguments, Plugin, PluginKind, Search},
    sandbox::{Failure, ReportJob},
    sources::Source,
};

/// `words` are the report's name and everything after it.
pub fn execute(invocation: Invocation, words: &[OsString]) -> Result<u8> {
    let name = words.first().context("no report was named")?.to_string_lossy();
    let plugin_dirs = &[invocation.flags.plugin_dir.clone(), plugin_dirs_among(words)].concat();
    let plugin =
        Search { plugin_dirs, config: &invocation.config }.find(PluginKind::Report, &name)?;

    let matches = command_for(&plugin).get_matches_from(words);
    let invocation = invocation.with(HostFlags::from_arg_matches(&matches)?);
    let arguments = Arguments::read(&plugin.manifest, &matches)?;
    run(&plugin, arguments, &invocation)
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

fn command_for(plugin: &Plugin) -> Command {
    let manifest = &plugin.manifest;
    let command = Command::new(&manifest.name)
        .bin_name(format!("probe-host run {}", manifest.name))
        .args_override_self(true)
        .args(Arguments::declared_by(manifest));
    HostFlags::augment_args(command).about(&manifest.summary)
}

fn run(plugin: &Plugin, arguments: Arguments, invocation: &Invocation) -> Result<u8> {
    let name = &plugin.manifest.name;
    let presenter = Presenter::new(invocation)?;
    let mut inventory = invocation.inventory(invocation.snapshot()?)?;
    for source in &plugin.sources {
        if let Some(rule) = invocation.config.denial(name, source.name) {
            inventory.deny(source, format!("{rule} denies it to {name}"));
        }
    }
    // Vendor libraries take longest to start.
    let (vendors, kernel): (Vec<&&Source>, Vec<_>) =
        plugin.sources.iter().partition(|source| source.library.is_some());
    for &source in vendors.into_iter().chain(kernel) {
        for kind in plugin.manifest.prefetch.get(source.name).into_iter().flatten() {
            inventory.prefetch(source, kind);
        }
    }

    let wants_text = presenter.wants_text();
    let job = ReportJob { inventory, arguments, wants_text, content: Content::default() };
    let (job, outcome) = invocation.sandbox()?.report(plugin, job);
    let provenance = job.inventory.close();
    let sources = &provenance.sources;

    for (source, state) in sources {
        state.warnings.iter().for_each(|warning| output::warn(format_args!("{source}: {warning}")));
    }
    // A report that fails with a source's fault need not repeat it.
    if let Ok(Err(Failure::Usage(message) | Failure::Incomplete(message))) = &outcome
        && !sources.values().any(|state| state.warnings.contains(message))
    {
        output::note(name, message);
    }

    let status = match outcome? {
        Err(Failure::Usage(_)) => return Ok(WRONG_USAGE),
        Err(Failure::Incomplete(_)) => INCOMPLETE,
        Ok(SUCCESS) if sources.values().any(SourceState::broke_down) => INCOMPLETE,
        Ok(status) => status,
    };
    if !wants_text && !job.content.has_data() && job.content.text.is_some() {
        output::warn(format_args!("{name} gives only text, so its data is null"));
    }
    presenter.with(provenance).present(name, job.content)?;
    Ok(status)
}

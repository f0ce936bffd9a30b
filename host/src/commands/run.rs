//! `probe-host run REPORT`

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::PathBuf,
};

use anyhow::{Context, Result, bail};
use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::{HostFlags, Invocation, flags::StateFlags, job::Job};
use crate::{
    discovery::Search,
    exit::UsageError,
    plugins::{Arguments, Plugin, PluginKind},
    sources::ledger,
};

pub const TEST: &str = "test";

/// `words` are the report's name and everything after it.
pub fn execute(invocation: Invocation, words: &[OsString]) -> Result<u8> {
    with_report("run", invocation, words, |_, command| command, |mut job, _| job.run(|| Ok(())))
}

/// Finds the report and reads its options. `extend` can add those of the command `verb`.
pub fn with_report(
    verb: &str,
    invocation: Invocation,
    words: &[OsString],
    extend: impl FnOnce(&Plugin, Command) -> Command,
    go: impl FnOnce(Job, &ArgMatches) -> Result<u8>,
) -> Result<u8> {
    let name = words.first().context("no report was named")?.to_string_lossy();
    let plugin_dirs = &[invocation.flags.plugin_dir.clone(), plugin_dirs_among(words)].concat();
    let plugin = Search::new(plugin_dirs, &invocation.config).find(PluginKind::Report, &name)?;

    match (verb == TEST, plugin.is_a_test()) {
        (true, false) => {
            bail!(UsageError(format!("{name} is no test; use `probe-host run {name}`")))
        }
        (false, true) => {
            return Ok(super::report_error(
                &plugin.refusal_as_a_report(),
                plugin.manifest.error_status.map(u8::from),
            ));
        }
        _ => {}
    }
    let error_status = plugin.manifest.error_status.map(u8::from);
    let outcome = extend(&plugin, command_for(&plugin))
        .bin_name(format!("probe-host {verb} {name}"))
        .try_get_matches_from(words)
        .map_err(Into::into)
        .and_then(|matches| {
            let mut invocation = invocation.with(HostFlags::from_arg_matches(&matches)?);
            if takes_a_state_dir(&plugin) {
                invocation = invocation.with_state(&StateFlags::from_arg_matches(&matches)?);
            }
            let arguments = Arguments::read(&plugin.manifest, &matches)?;
            go(Job::new(plugin, arguments, invocation)?, &matches)
        });
    Ok(outcome.unwrap_or_else(|error| super::report_error(&error, error_status)))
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
    let command =
        if takes_a_state_dir(plugin) { StateFlags::augment_args(command) } else { command };
    let command = HostFlags::augment_args(command).about(&manifest.summary);
    match manifest.options.iter().any(|it| it.name == "nodes") {
        true => command.mut_arg("nodes", |it| it.long("only-nodes")),
        false => command,
    }
}

fn takes_a_state_dir(plugin: &Plugin) -> bool {
    (plugin.is_a_test() || plugin.sources.iter().any(|it| it.name == ledger::SOURCE.name))
        && plugin.manifest.options.iter().all(|it| it.name.replace('_', "-") != "state-dir")
}

//! `probe-host run REPORT`

use std::{
    collections::HashMap,
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::PathBuf,
    time::SystemTime,
};

use anyhow::{Context, Result, ensure};
use clap::{Args, Command, FromArgMatches};

use super::{HostFlags, INCOMPLETE, Invocation, SUCCESS, WRONG_USAGE, present::Presenter};
use crate::{
    document::Content,
    inventory::{Inventory, SourceState},
    output,
    plugins::{Arguments, BUILTINS, Plugin, PluginKind, Search},
    sandbox::{Failure, ReportJob},
    snapshot::Snapshot,
    sources::Source,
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
            run(&plugin, Arguments::read(&plugin.manifest, &matches)?, &invocation)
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

fn run(plugin: &Plugin, arguments: Arguments, invocation: &Invocation) -> Result<u8> {
    let name = &plugin.manifest.name;
    let presenter = Presenter::new(invocation)?;
    let replayed = invocation.snapshot()?;
    let mut earlier = HashMap::new();
    for (option, file) in &arguments.snapshots {
        let snapshot = Snapshot::read(file)?;
        let age = age_of(&snapshot, replayed.as_ref(), invocation)
            .with_context(|| format!("cannot use {}", file.display()))?;
        earlier.insert(option.clone(), (age, inventory_for(plugin, Some(snapshot), invocation)?));
    }
    let mut inventory = inventory_for(plugin, replayed, invocation)?;
    // Vendor libraries take longest to start.
    let (vendors, kernel): (Vec<&&Source>, Vec<_>) =
        plugin.sources.iter().partition(|source| source.library.is_some());
    for &source in vendors.into_iter().chain(kernel) {
        for kind in plugin.manifest.prefetch.get(source.name).into_iter().flatten() {
            inventory.prefetch(source, kind);
        }
    }

    let wants_text = presenter.wants_text();
    let job = ReportJob {
        inventory,
        sources: plugin.sources.clone(),
        arguments,
        earlier,
        wants_text,
        content: Content::default(),
    };
    let (job, outcome) = invocation.sandbox().report(plugin, job);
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

    let error_status = |usual| plugin.manifest.error_status.map_or(usual, u8::from);
    let status = match outcome? {
        Err(Failure::Usage(_)) => return Ok(error_status(WRONG_USAGE)),
        Err(Failure::Incomplete(_)) => error_status(INCOMPLETE),
        // A report with statuses of its own has weighed that already.
        Ok(SUCCESS)
            if sources.values().any(SourceState::broke_down)
                && plugin.manifest.error_status.is_none() =>
        {
            INCOMPLETE
        }
        Ok(status) => status,
    };
    if !wants_text && !job.content.has_data() && job.content.text.is_some() {
        output::warn(format_args!("{name} gives only text, so its data is null"));
    }
    presenter.with(provenance).present(name, job.content)?;
    Ok(status)
}

fn inventory_for(
    plugin: &Plugin,
    snapshot: Option<Snapshot>,
    invocation: &Invocation,
) -> Result<Inventory> {
    let (name, mut inventory) = (&plugin.manifest.name, invocation.inventory(snapshot)?);
    for source in &plugin.sources {
        if let Some(rule) = invocation.config.denial(name, source.name) {
            inventory.deny(source, format!("{rule} denies it to {name}"));
        }
    }
    Ok(inventory)
}

/// In seconds. Another node's counters, or later ones, would give changes that never were.
fn age_of(earlier: &Snapshot, replayed: Option<&Snapshot>, invocation: &Invocation) -> Result<u64> {
    ensure!(
        earlier.redaction.as_ref() == replayed.and_then(|it| it.redaction.as_ref()),
        "a redacted snapshot can be compared only with one of the same key, given with --from"
    );
    let node = replayed.map_or_else(|| invocation.node_name(), |it| it.node.clone());
    if let (Some(then), Some(now)) = (&earlier.node, &node) {
        // Slurm's name for a node is often its host name without the domain.
        let is_same = then.split('.').next() == now.split('.').next();
        ensure!(is_same || !invocation.redacts(), "it is a snapshot of another node");
        ensure!(is_same, "it is a snapshot of {then}, and this is {now}");
    }
    let time = |it: &Snapshot| {
        humantime::parse_rfc3339(&it.time).context("its time is not in RFC 3339's form")
    };
    let now = replayed.map_or(Ok(SystemTime::now()), time)?;
    Ok(now.duration_since(time(earlier)?).ok().context("it is not earlier, but later")?.as_secs())
}

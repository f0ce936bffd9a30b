//! `probe-host capture`

use std::{
    collections::BTreeMap,
    ffi::OsString,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::{Args, builder::NonEmptyStringValueParser};

use super::{HostFlags, INCOMPLETE, Invocation, SUCCESS, flags::Requested};
use crate::{
    discovery::{self, Extension, Search},
    exit::UsageError,
    inventory::Live,
    ledger::{self, Pace},
    model::{Installed, Question, Read, RuleSet},
    output,
    snapshot::{self, Snapshot},
    sources::{self, SOURCES, Settings, Source, system::kinds::CLOCK},
};

#[derive(Args)]
#[command(mut_args = super::flags::hide_format_flags)]
pub struct CaptureLine {
    /// The node's name [default: Slurm's, else the host name]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub node: Option<String>,
    #[command(flatten)]
    pub requested: Requested,
    /// Apply this profile's rules for the kernel log, and store the processes, sysctls and files that it names
    #[arg(long, value_name = "FILE", conflicts_with = "from")]
    pub profile: Vec<PathBuf>,

    #[command(flatten)]
    pub state: super::flags::StateFlags,
    #[command(flatten)]
    pub flags: HostFlags,
}

pub fn execute(line: CaptureLine, invocation: Invocation) -> Result<u8> {
    let CaptureLine { node, requested, profile, state, flags } = line;
    let invocation = &invocation.with(flags).with_state(&state);
    let pattern = invocation.flags.output.as_deref();
    let pattern = pattern
        .context(UsageError("name the snapshot with --output FILE, or - for stdout".into()))?;
    ensure!(
        invocation.flags.format.as_ref().is_none_or(|name| name.eq_ignore_ascii_case("json")),
        UsageError("a snapshot is always JSON, so capture takes no other --format".into())
    );
    let mut snapshot = match invocation.snapshot()? {
        Some(earlier) => {
            ensure!(
                requested.is_empty(),
                UsageError("--from cannot be used with --cables or --uplinks".into())
            );
            earlier
        }
        None => {
            let search = invocation.search();
            let declared = declared_by(&search, &search.extensions(), &profile, invocation)?;
            let baselines = baselines(invocation);
            Snapshot { baselines, ..take(invocation, "capture", declared, requested, |_| true)? }
        }
    };
    snapshot.withhold(&|source| invocation.config.denial("capture", source));
    if invocation.flags.sysroot.is_some() {
        // This machine's time says nothing of a tree's counters, and two captures of one tree should be alike.
        let answers = snapshot.sources.values_mut().flatten().flat_map(|part| &mut part.answers);
        answers
            .filter(|it| it.question.kind == CLOCK.name)
            .for_each(|it| it.answer.objects.clear());
    }
    let host_name = invocation.flags.from.is_none().then(|| invocation.host_name()).flatten();
    let names = [snapshot.node.clone(), node.clone(), host_name];
    snapshot.node = node.or(snapshot.node);
    if let Some(redactor) =
        invocation.runner()?.redactor(names.iter().flatten().map(String::as_str))
    {
        // Its pseudonyms would change, and no longer match those of its key.
        ensure!(snapshot.redaction.is_none(), "the snapshot is redacted already");
        redactor.redact_snapshot(&mut snapshot);
    }

    let file = with_node(pattern, snapshot.node.as_deref())?;
    let (text, left_out) = snapshot.text_that_opens()?;
    let audience = invocation.audience(snapshot.redaction.is_some());
    output::write_bytes_for(audience, &snapshot::packed_for(&file, text)?, Some(&file))?;

    left_out.iter().for_each(output::warn);
    let mut status = if left_out.is_empty() { SUCCESS } else { INCOMPLETE };
    for (name, parts) in &snapshot.sources {
        let state = snapshot::state_of(parts);
        sources::warn_of(name, &state);
        if state.broke_down() {
            status = INCOMPLETE;
        }
    }
    Ok(status)
}

/// With these, the snapshot gives its node's own verdict. The source `ledger` tells of a ledger that cannot be read.
fn baselines(invocation: &Invocation) -> BTreeMap<String, Snapshot> {
    let is_allowed = invocation.config.denial("capture", sources::ledger::SOURCE.name).is_none();
    let place = invocation.ledger_place().filter(|_| is_allowed);
    let begun = place.and_then(|it| ledger::look(&it, Pace::default()).ok()?);
    begun.map(|it| it.baselines.into_stored()).unwrap_or_default()
}

/// What plugins and profiles add to a reading.
pub struct Declared {
    pub reads: Vec<Read>,
    pub event_rules: Vec<RuleSet>,
    pub named: Vec<Question>,
    pub installed: Installed,
}

/// A snapshot lacks what a broken plugin declares, so that is named.
pub fn declared_by(
    search: &Search,
    extensions: &[Extension],
    typed_profiles: &[PathBuf],
    invocation: &Invocation,
) -> Result<Declared> {
    let others = extensions.iter().filter(|it| !it.has_events);
    others.filter_map(|it| it.plugin.as_ref().err()).for_each(output::warn);
    let profiles = match typed_profiles {
        [] => search.standing_profiles(),
        typed => search.profiles(typed)?,
    };
    Ok(Declared {
        reads: discovery::reads_of(extensions, &invocation.config),
        event_rules: search.all_event_rules(extensions, &profiles)?,
        named: profiles.named(),
        installed: search.installed(extensions),
    })
}

/// A snapshot of this node, for the command `reader`.
pub fn take(
    invocation: &Invocation,
    reader: &str,
    Declared { reads, event_rules, named, installed }: Declared,
    requested: Requested,
    is_asked: impl Fn(&Question) -> bool,
) -> Result<Snapshot> {
    let time = crate::model::now();
    let denial = |source: &Source| invocation.config.denial(reader, source.name);
    let wanted = SOURCES.iter().copied().filter(|source| requested.allows(source));
    let settings = Settings { event_rules, installed, ..invocation.source_settings()? };
    let sources = Live::new(settings).capture(wanted, &reads, &named, is_asked, denial);
    Ok(Snapshot { node: invocation.node_name(), time, sources, ..Snapshot::default() })
}

/// Puts the node's name in place of each `%h`.
fn with_node(pattern: &Path, node: Option<&str>) -> Result<PathBuf> {
    let (mut name, mut rest) = (Vec::new(), pattern.as_os_str().as_bytes());
    while let Some(place) = rest.windows(2).position(|pair| pair == b"%h") {
        let node = node.context("the node has no name to put for %h; give one with --node")?;
        ensure!(
            !node.contains('/') && !node.trim_matches('.').is_empty(),
            "the node's name {node:?} cannot be part of a file name; give another with --node"
        );
        name.extend([&rest[..place], node.as_bytes()].concat());
        rest = &rest[place + 2..];
    }
    Ok(OsString::from_vec([&name, rest].concat()).into())
}

//! An earlier snapshot of the node, by which a report judges changes.

use std::{
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use anyhow::{Context, Result, ensure};

use crate::{
    inventory::Node,
    model::{Cause, Fault},
    plugins::PluginOption,
    snapshot::{Snapshot, format::Unfinished},
};

pub struct Baseline {
    /// The report's `snapshot` option that it stands for.
    pub option: String,
    /// To name in an error.
    pub file: PathBuf,
    /// The fault is for one that is missing, and that the report can do without.
    pub snapshot: Result<Arc<Snapshot>, Fault>,
}

impl Baseline {
    pub fn read(option: &PluginOption, file: &Path) -> Result<Self> {
        let is_missing = |error: &anyhow::Error| {
            error.is::<Unfinished>()
                || error
                    .downcast_ref::<io::Error>()
                    .is_some_and(|it| it.kind() == ErrorKind::NotFound)
        };
        let snapshot = match Snapshot::read(file) {
            Err(error) if option.may_be_missing && is_missing(&error) => {
                Err(Cause::NotCaptured.because(format!("{error:#}")))
            }
            read => Ok(read?.into()),
        };
        Ok(Self { option: option.name.clone(), file: file.into(), snapshot })
    }
}

/// Another node's counters, or later ones, would give changes that never were.
pub(super) fn seconds_between(earlier: &Snapshot, node: &Node, hides_names: bool) -> Result<u64> {
    let replayed = node.snapshot();
    ensure!(
        earlier.redaction.as_ref() == replayed.and_then(|it| it.redaction.as_ref()),
        "a redacted snapshot can be compared only with one of the same key, given with --from"
    );
    if let (Some(then), Some(now)) = (&earlier.node, node.name()) {
        // Slurm's name for a node is often its host name without the domain.
        let is_same = then.split('.').next() == now.split('.').next();
        ensure!(is_same || !hides_names, "it is a snapshot of another node");
        ensure!(is_same, "it is a snapshot of {then}, and this is {now}");
    }
    let time = |it: &Snapshot| {
        humantime::parse_rfc3339(&it.time).context("its time is not in RFC 3339's form")
    };
    let age = replayed.map_or(Ok(SystemTime::now()), time)?.duration_since(time(earlier)?);
    Ok(age.ok().context("it is not earlier, but later")?.as_secs())
}

//! An earlier snapshot of the node, by which a report judges changes.

use std::{
    collections::HashMap,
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
    snapshot::{
        Snapshot, folder,
        format::{self, Unfinished},
    },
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

/// The files that a `snapshot` option names, by node.
pub struct Baselines {
    option: PluginOption,
    path: PathBuf,
    /// By short name. Each has its time, and the earliest comes first.
    files: HashMap<String, Vec<(Option<SystemTime>, PathBuf)>>,
}

impl Baselines {
    /// `path` is a folder, or one file.
    pub fn index(option: &PluginOption, path: &Path) -> Result<Self> {
        let mut files = HashMap::<_, Vec<_>>::new();
        let label = |file: &_| format::label(&format::read_text(file)?);
        folder::read_each(
            &folder::files_of(&[path])?,
            folder::READING_THREADS,
            label,
            |file, label| {
                // A broken one goes by its file's name, so that its node is told what is wrong.
                let (node, time) = label
                    .map_or((None, None), |it| (it.node, humantime::parse_rfc3339(&it.time).ok()));
                let node = node.unwrap_or_else(|| folder::name_by_file(file));
                files.entry(short_name(&node).into()).or_default().push((time, file.into()));
                Ok(())
            },
        )?;
        files.values_mut().for_each(|of_one| of_one.sort());
        Ok(Self { option: option.clone(), path: path.into(), files })
    }

    /// Of several, the latest that is earlier than the node's own.
    pub fn of(&self, node: &Node) -> Result<Baseline> {
        let now = time_of(node).ok();
        let files = node
            .name()
            .and_then(|name| self.files.get(short_name(name)))
            .map_or(&[][..], Vec::as_slice);
        match files.iter().rfind(|(time, _)| *time < now).or(files.first()) {
            Some((_, file)) => Baseline::read(&self.option, file),
            None => {
                let lack = format!("{} has no snapshot of this node", self.path.display());
                ensure!(self.option.may_be_missing, lack);
                let snapshot = Err(Cause::NotCaptured.because(lack));
                Ok(Baseline { option: self.option.name.clone(), file: self.path.clone(), snapshot })
            }
        }
    }
}

/// Slurm's name for a node is often its host name without the domain.
fn short_name(node: &str) -> &str {
    node.split('.').next().unwrap_or(node)
}

fn time_of(node: &Node) -> Result<SystemTime> {
    node.snapshot().map_or(Ok(SystemTime::now()), Snapshot::moment)
}

/// Another node's counters, or later ones, would give changes that never were.
pub(super) fn seconds_between(earlier: &Snapshot, node: &Node, hides_names: bool) -> Result<u64> {
    let replayed = node.snapshot();
    ensure!(
        earlier.redaction.as_ref() == replayed.and_then(|it| it.redaction.as_ref()),
        "a redacted snapshot can be compared only with one of the same key, given with --from"
    );
    if let (Some(then), Some(now)) = (&earlier.node, node.name()) {
        let is_same = short_name(then) == short_name(now);
        ensure!(is_same || !hides_names, "it is a snapshot of another node");
        ensure!(is_same, "it is a snapshot of {then}, and this is {now}");
    }
    let age = time_of(node)?.duration_since(earlier.moment()?);
    Ok(age.ok().context("it is not earlier, but later")?.as_secs())
}

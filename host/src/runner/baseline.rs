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
    hostlist::short_name,
    inventory::Target,
    model::{Cause, Fault},
    plugins::PluginOption,
    snapshot::{
        Snapshot,
        folder::{self, Labelled},
        format::Unfinished,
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
    /// By short name. The earliest comes first, after those that are broken.
    files: HashMap<String, Vec<Labelled>>,
}

impl Baselines {
    /// `path` is a folder, or one file.
    pub fn index(option: &PluginOption, path: &Path) -> Result<Self> {
        let mut files = HashMap::<_, Vec<_>>::new();
        for label in folder::labels_of(&folder::files_of(&[path])?)? {
            files.entry(short_name(&label.node).into()).or_default().push(label);
        }
        files.values_mut().for_each(|of_one| of_one.sort_by_key(|it| it.time));
        Ok(Self { option: option.clone(), path: path.into(), files })
    }

    /// Of several, the latest that is not later than the node's own snapshot, which is in `own_file`.
    pub fn of(&self, node: &Target, own_file: Option<&Path>) -> Result<Baseline> {
        let (name, now) = (node.name().unwrap_or_default(), time_of(node).ok());
        let alike = self.files.get(short_name(name)).map_or(&[][..], Vec::as_slice);
        // n1 may be n1.east, unless there is an n1.west too. Those two are never each other.
        let is_its = |it: &Labelled| {
            it.node == name
                || !(it.node.contains('.') && name.contains('.'))
                    && alike.iter().all(|other| other.node == it.node)
        };
        let is_itself = |it: &Labelled| {
            own_file.is_some_and(|own| own.canonicalize().ok() == it.file.canonicalize().ok())
        };
        match alike.iter().rfind(|it| it.time <= now && is_its(it) && !is_itself(it)) {
            Some(Labelled { file, .. }) => Baseline::read(&self.option, file),
            None => {
                let lack = format!("{} has no earlier snapshot of this node", self.path.display());
                ensure!(self.option.may_be_missing, lack);
                let snapshot = Err(Cause::NotCaptured.because(lack));
                Ok(Baseline { option: self.option.name.clone(), file: self.path.clone(), snapshot })
            }
        }
    }
}

fn time_of(node: &Target) -> Result<SystemTime> {
    node.snapshot().map_or(Ok(SystemTime::now()), Snapshot::moment)
}

/// Another node's counters, or later ones, would give changes that never were.
pub(super) fn seconds_between(earlier: &Snapshot, node: &Target, hides_names: bool) -> Result<u64> {
    let replayed = node.snapshot();
    ensure!(
        earlier.redaction.as_ref() == replayed.and_then(|it| it.redaction.as_ref()),
        "a redacted snapshot can be compared only with a snapshot that is redacted with the same key, given with --from"
    );
    if let (Some(then), Some(now)) = (&earlier.node, node.name()) {
        let is_same = short_name(then) == short_name(now);
        ensure!(is_same || !hides_names, "it is a snapshot of another node");
        ensure!(is_same, "it is a snapshot of {then}, and this is {now}");
    }
    let age = time_of(node)?.duration_since(earlier.moment()?);
    Ok(age.ok().context("it was taken after the snapshot that is being checked")?.as_secs())
}

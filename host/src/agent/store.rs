//! Where a node's baselines are kept.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, Permissions},
    io::ErrorKind,
    os::unix::fs::PermissionsExt,
    path::PathBuf,
};

use anyhow::{Context, Result};

use crate::{input, output, scope::Scope, snapshot};

/// The default has no folder.
#[derive(Default)]
pub struct Store {
    /// Other processes may change it at any time, a file at a step.
    pub folder: Option<PathBuf>,
    /// What the folder would not take, as when the disk is full.
    unwritten: BTreeMap<String, Vec<u8>>,
}

impl Store {
    pub fn in_folder(folder: PathBuf) -> Result<Self> {
        // Snapshots have serials, and the kernel's log.
        Scope::User.create(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        Ok(Self { folder: Some(folder), ..Self::default() })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.clone().unwrap_or_default().join(name)
    }

    /// A folder that cannot be read has none, and `put` will say so.
    pub fn names(&self) -> BTreeSet<String> {
        let files =
            self.folder.iter().flat_map(|it| input::files_in(it, "zst").unwrap_or_default());
        let written = files.filter_map(|it| Some(it.file_name()?.to_str()?.into()));
        written.chain(self.unwritten.keys().cloned()).collect()
    }

    pub fn get(&self, name: &str) -> Result<Vec<u8>> {
        let read = || input::read_regular(&self.path(name), snapshot::MAX_BYTES);
        self.unwritten.get(name).cloned().map_or_else(read, Ok)
    }

    /// After an error, only this process has it.
    pub fn put(&mut self, name: &str, contents: &[u8]) -> Result<()> {
        self.unwritten.insert(name.into(), contents.into());
        let Some(folder) = &self.folder else { return Ok(()) };
        // Without the file's name, which is new each time, so that it is said once.
        output::swap_in(&folder.join(name), contents, Some(Permissions::from_mode(0o600)))
            .with_context(|| format!("cannot write to {}", folder.display()))?;
        self.unwritten.remove(name);
        Ok(())
    }

    pub fn remove(&mut self, name: &str) -> Result<()> {
        let (None, Some(folder)) = (self.unwritten.remove(name), &self.folder) else {
            return Ok(());
        };
        match fs::remove_file(folder.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            other => other.with_context(|| format!("cannot remove from {}", folder.display())),
        }
    }
}

//! Where a node's baselines are kept.

use std::{
    collections::BTreeMap,
    fs::{self, Permissions},
    io::ErrorKind,
    os::unix::fs::PermissionsExt,
    path::PathBuf,
};

use anyhow::{Context, Result};

use crate::{input, output, scope::Scope, snapshot};

pub enum Store {
    /// Other processes may change it at any time, a file at a step.
    Folder(PathBuf),
    Memory(BTreeMap<String, Vec<u8>>),
}

impl Store {
    pub fn in_folder(folder: PathBuf) -> Result<Self> {
        // Snapshots have serials, and the kernel's log.
        Scope::User.create(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        Ok(Self::Folder(folder))
    }

    /// To name in a message.
    pub fn path(&self, name: &str) -> PathBuf {
        if let Self::Folder(folder) = self { folder.join(name) } else { name.into() }
    }

    pub fn names(&self) -> Result<Vec<String>> {
        match self {
            Self::Memory(files) => Ok(files.keys().cloned().collect()),
            Self::Folder(folder) => {
                let files = input::files_in(folder, "zst")
                    .with_context(|| format!("cannot read {}", folder.display()))?;
                Ok(files.iter().filter_map(|it| Some(it.file_name()?.to_str()?.into())).collect())
            }
        }
    }

    pub fn get(&self, name: &str) -> Result<Vec<u8>> {
        match self {
            Self::Memory(files) => files.get(name).cloned().context("it is gone"),
            Self::Folder(_) => input::read_regular(&self.path(name), snapshot::MAX_BYTES),
        }
    }

    pub fn put(&mut self, name: &str, contents: &[u8]) -> Result<()> {
        let Self::Memory(files) = self else {
            let written =
                output::swap_in(&self.path(name), contents, Some(Permissions::from_mode(0o600)));
            // Without the file's name, which is new each time, so that it is said once.
            return written.with_context(|| format!("cannot write to {}", self.path("").display()));
        };
        files.insert(name.into(), contents.into());
        Ok(())
    }

    pub fn remove(&mut self, name: &str) -> Result<()> {
        let Self::Memory(files) = self else {
            return match fs::remove_file(self.path(name)) {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
                other => {
                    other.with_context(|| format!("cannot remove from {}", self.path("").display()))
                }
            };
        };
        files.remove(name);
        Ok(())
    }
}

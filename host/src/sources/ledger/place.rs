//! Which folder holds a node's ledger. One state folder can serve a whole cluster, and a node can have two names.

use std::{
    ffi::OsString,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::database;
use crate::{hostlist::short_name, input};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Place {
    pub state: OsString,
    /// Whether the user has named that folder.
    pub is_named: bool,
    pub host_name: String,
    pub slurm_name: Option<String>,
    /// Of the node's `/proc`.
    pub root: OsString,
}

impl Place {
    /// In a folder with a short name, the full name of the node that has it.
    pub const OWNER: &str = "name";
    /// In a folder with a host's name, the folder of Slurm's name for that host.
    pub const POINTER: &str = "slurm-name";

    /// With the host's domain, since two clusters can each have an n1.
    pub fn full_name(&self) -> String {
        match (&self.slurm_name, self.host_name.split_once('.')) {
            (Some(name), Some((_, domain))) if !name.contains('.') => format!("{name}.{domain}"),
            (Some(name), _) => name.clone(),
            (None, _) => self.host_name.clone(),
        }
    }

    pub fn folder(&self) -> PathBuf {
        let own = self.folder_named(&self.full_name());
        let pointer = line_in(&own.join(Self::POINTER)).filter(|_| self.slurm_name.is_none());
        pointer.map_or(own, |name| self.child(&name))
    }

    /// It has the short name, unless a namesake in another domain came first.
    pub fn folder_named(&self, name: &str) -> PathBuf {
        let short = self.child(short_name(name));
        let is_anothers = line_in(&short.join(Self::OWNER)).is_some_and(|owner| owner != name);
        if name.contains('.') && is_anothers { self.child(name) } else { short }
    }

    /// A default folder that cannot be entered is another user's.
    pub fn has_ledger(&self, folder: &Path) -> Result<bool> {
        match folder.join(database::FILE).try_exists() {
            Err(error) if error.kind() == ErrorKind::PermissionDenied && !self.is_named => {
                Ok(false)
            }
            other => other.with_context(|| format!("cannot look in {}", folder.display())),
        }
    }

    fn child(&self, name: &str) -> PathBuf {
        let name = name.trim_start_matches('.').replace('/', "_");
        Path::new(&self.state).join(if name.is_empty() { "node" } else { &name })
    }
}

fn line_in(file: &Path) -> Option<String> {
    Some(String::from_utf8(input::read_regular(file, 4096).ok()?).ok()?.trim().into())
}

//! Where the user's and the system's files are kept.

use std::{
    fmt,
    fs::{self, DirBuilder, Permissions},
    io,
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::{Path, PathBuf},
};

use serde::Serialize;
use xdg::BaseDirectories;

use crate::output;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    User,
    System,
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// Each folder is `None` for a user with no home.
impl Scope {
    pub const BOTH: [Self; 2] = [Self::User, Self::System];

    pub fn config(self) -> Option<PathBuf> {
        self.folder(BaseDirectories::get_config_home, "/etc/probe-host")
    }

    pub fn data(self) -> Option<PathBuf> {
        self.folder(BaseDirectories::get_data_home, "/usr/local/share/probe-host")
    }

    pub fn cache(self) -> Option<PathBuf> {
        self.folder(BaseDirectories::get_cache_home, "/var/cache/probe-host")
    }

    pub fn state(self) -> Option<PathBuf> {
        self.folder(BaseDirectories::get_state_home, "/var/lib/probe-host")
    }

    fn folder(
        self,
        users: fn(&BaseDirectories) -> Option<PathBuf>,
        systems: &str,
    ) -> Option<PathBuf> {
        match self {
            Self::User => users(&BaseDirectories::with_prefix("probe-host"))
                .filter(|folder| folder.is_absolute()),
            Self::System => Some(systems.into()),
        }
    }

    /// Makes the folders that are missing. The system's are for all to read, whatever root's umask.
    pub fn create(self, folder: &Path) -> io::Result<()> {
        let missing = Vec::from_iter(folder.ancestors().take_while(|folder| !folder.exists()));
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let mut opened = missing.into_iter().filter(|_| self == Self::System);
        opened.try_for_each(|folder| fs::set_permissions(folder, Permissions::from_mode(0o755)))
    }

    /// Writes a file in one step, and its folder if need be.
    pub fn store(self, file: &Path, contents: &[u8]) -> io::Result<()> {
        self.create(file.parent().unwrap_or(file))?;
        output::swap_in(file, contents, Some(Permissions::from_mode(0o644)))
    }
}

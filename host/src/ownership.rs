//! Whether another user could have put a file there. Root must not run or obey such a file.

use std::{
    fs::{self, Metadata},
    os::unix::fs::MetadataExt,
    path::{self, Path, PathBuf},
};

use anyhow::{Result, anyhow, ensure};
use nix::{NixPath, libc, unistd::geteuid};
use serde::{Deserialize, Serialize};

const GROUP_WRITE: u32 = 0o020;
const OTHER_WRITE: u32 = 0o002;
const STICKY: u32 = 0o1000;
/// The kernel's own limit.
const MAX_LINKS: usize = 40;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Guard {
    is_root: bool,
    /// The folders for which the system's config vouches.
    allowed: Vec<PathBuf>,
}

impl Guard {
    pub fn new(allowed: Vec<PathBuf>) -> Self {
        Self { is_root: is_root(), allowed }
    }

    pub fn is_root(&self) -> bool {
        self.is_root
    }

    /// For what only root need be careful of.
    pub fn check(&self, path: &Path) -> Result<()> {
        let checked = if self.is_root { self.check_for_anyone(path) } else { Ok(()) };
        checked.map_err(|why| {
            anyhow!(
                "root refuses it, because {why}; fix the ownership or mode, or list its folder in policy.allowed-folders of the system's config"
            )
        })
    }

    /// Passes if only this user and root could change `path`, or what there is of it so far.
    pub fn check_for_anyone(&self, path: &Path) -> Result<()> {
        let path = path::absolute(path)?;
        let is_allowed = |folder: &PathBuf| {
            let real = path.ancestors().find_map(|path| path.canonicalize().ok());
            real.zip(folder.canonicalize().ok()).is_some_and(|(real, it)| real.starts_with(it))
        };
        if self.allowed.iter().any(is_allowed) {
            return Ok(());
        }
        walk(&path, &mut 0).map(drop)
    }
}

/// Root of a user's own namespace, as in a rootless container, is only that user.
fn is_root() -> bool {
    let is_mapped = |map: String| map.split_whitespace().take(2).ne(["0", "0"]);
    geteuid().is_root() && !fs::read_to_string("/proc/self/uid_map").is_ok_and(is_mapped)
}

/// Checks each name that the kernel would pass, those that links lead through too, and gives the real path.
fn walk(path: &Path, links: &mut usize) -> Result<PathBuf> {
    let mut place = PathBuf::new();
    for name in path.components() {
        let next = place.join(name);
        let Ok(metadata) = next.symlink_metadata() else { return Ok(next) };
        check_one(&next, &metadata)?;
        place = if metadata.is_symlink() {
            *links += 1;
            ensure!(*links <= MAX_LINKS, "the links at {} form a loop", next.display());
            walk(&place.join(next.read_link()?), links)?
        } else {
            next
        };
    }
    Ok(place)
}

fn check_one(path: &Path, metadata: &Metadata) -> Result<()> {
    let (shown, mode) = (path.display(), metadata.mode());
    ensure!(
        [0, geteuid().as_raw()].contains(&metadata.uid()),
        "{shown} belongs to user {}",
        metadata.uid()
    );
    // In a sticky folder nobody can replace another's file.
    if metadata.is_symlink() || (metadata.is_dir() && mode & STICKY != 0) {
        return Ok(());
    }
    ensure!(mode & OTHER_WRITE == 0, "anyone can write to {shown}");
    if mode & GROUP_WRITE != 0 {
        ensure!(metadata.gid() == 0, "group {} can write to {shown}", metadata.gid());
        // With an ACL, the group's bits stand for everyone that it names.
        ensure!(!has_acl(path), "an ACL lets others write to {shown}");
    }
    Ok(())
}

#[expect(unsafe_code, reason = "nix has no extended attributes")]
fn has_acl(path: &Path) -> bool {
    let (name, no_buffer) = (c"system.posix_acl_access", std::ptr::null_mut());
    // SAFETY: both are C strings, and given no room it only tells the value's size.
    let size = path
        .with_nix_path(|it| unsafe { libc::lgetxattr(it.as_ptr(), name.as_ptr(), no_buffer, 0) });
    size.is_ok_and(|size| size >= 0)
}

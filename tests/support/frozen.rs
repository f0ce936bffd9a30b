//! What each release made, in `tests/frozen`. Never change or remake one of those files.

use std::path::PathBuf;

use super::{Outcome, Run, probe_host};

pub struct Release(PathBuf);

/// Oldest first.
pub fn releases() -> impl Iterator<Item = Release> {
    let entries = rig::root().join("tests/frozen").read_dir().unwrap();
    let mut folders = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    folders.sort_by_key(|it| {
        it.file_name().unwrap().to_str().unwrap().parse::<semver::Version>().unwrap()
    });
    assert!(!folders.is_empty());
    folders.into_iter().map(Release)
}

/// Programs are written against its docs. Of an earlier release, only what users have stored is kept.
pub fn latest_release() -> Release {
    releases().last().unwrap()
}

impl Release {
    pub fn version(&self) -> &str {
        self.0.file_name().unwrap().to_str().unwrap()
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Runs the binary in the release's folder.
    pub fn run(&self, arguments: &str) -> Outcome {
        probe_host(arguments).current_dir(&self.0).outcome()
    }

    /// Likewise, on the snapshot that has every source.
    pub fn on_node(&self, arguments: &str) -> Outcome {
        self.run(&format!("{arguments} --from node.json.zst"))
    }
}

impl std::fmt::Display for Release {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "release {}", self.version())
    }
}

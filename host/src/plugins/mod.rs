//! Reads what a plugin is and may do, without compiling or running it.

pub mod api;
mod arguments;
mod blob;
mod builtin;
mod claim;
mod manifest;
mod option;
mod outline;
mod permissions;
mod version;

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use anyhow::{Result, anyhow};
use probe_host_model::finding::Status;

pub use self::{
    arguments::{Arguments, NamedFile},
    blob::{Blob, digest_of},
    builtin::{BUILTINS, Builtin},
    claim::Claim,
    manifest::{Check, Manifest, PluginKind, Serving, check_name},
    option::{OptionKind, PluginOption},
    outline::{MANIFEST_FILE, MANIFEST_SECTION, Outline, with_no_code},
    permissions::{Permissions, TEST_CHECK},
    version::Version,
};
use crate::{
    exit::UsageError,
    input,
    model::Read,
    sources::{Source, actions},
};

/// A Python component is 18 MB.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Clone)]
pub struct Plugin {
    pub manifest: Manifest,
    /// The sources that it imports, which are its permissions.
    pub sources: Vec<&'static Source>,
    /// Whether it may run other plugins' checks.
    pub runs_checks: bool,
    /// Whether it sums up a folder of snapshots by itself.
    pub sums_up: bool,
    /// Its bundle's data files, by name.
    pub data: Arc<BTreeMap<String, Blob>>,
    pub origin: Origin,
    pub wasm: Blob,
    /// If not, its manifest is all that it has.
    pub has_code: bool,
    /// Of its code. It is BLAKE3, since SHA-256 doubles a run's time on a CPU with no SHA instructions.
    pub digest: blake3::Hash,
}

#[derive(Clone)]
pub enum Origin {
    Builtin(&'static Builtin),
    File(PathBuf),
    Bundle { file: PathBuf, is_signed: bool },
}

impl Origin {
    /// Whether a known vendor stands behind it.
    pub fn is_vouched_for(&self) -> bool {
        matches!(self, Self::Builtin(_) | Self::Bundle { is_signed: true, .. })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Builtin(_) => f.write_str("built-in"),
            Self::File(file) | Self::Bundle { file, .. } => file.display().fmt(f),
        }
    }
}

impl Plugin {
    pub fn builtin(builtin: &'static Builtin) -> Result<Self> {
        Self::parse(Blob::holding(builtin.wasm), Origin::Builtin(builtin))
    }

    pub fn read(file: &Path) -> Result<Self> {
        Self::parse(
            Blob::holding(input::read_regular(file, MAX_FILE_BYTES)?),
            Origin::File(file.into()),
        )
    }

    pub fn parse(wasm: Blob, origin: Origin) -> Result<Self> {
        let bytes = wasm.bytes()?;
        let outline = Outline::of(&bytes)?;
        let mut manifest = outline.manifest()?;
        let (sources, has_code) = (outline.permissions(&manifest)?, outline.has_code());
        let [runs_checks, sums_up] =
            [api::CHECKS, api::FOLDER].map(|it| api::is_imported(it, &outline.imports));
        if api::is_imported(actions::SOURCE.name, &outline.imports) {
            // Its statuses 1 and 2 are verdicts, and a test that has broken must drain no node.
            manifest.error_status =
                manifest.error_status.or(Status::Unknown.exit_status().try_into().ok());
        }
        manifest.reads.iter_mut().filter(|_| !origin.is_vouched_for()).for_each(Read::give_up_root);
        // Hashing a built-in's code would only slow every start.
        let digest = blake3::hash(if let Origin::Builtin(it) = origin {
            it.name.as_bytes()
        } else {
            &bytes
        });
        drop(bytes);
        let data = Arc::default();
        Ok(Self { manifest, sources, runs_checks, sums_up, data, origin, wasm, has_code, digest })
    }

    /// Two plugins with the same shadow one another.
    pub fn key(&self) -> (PluginKind, &str) {
        (self.manifest.kind, &self.manifest.name)
    }

    /// Whether it can put devices under load.
    pub fn is_a_test(&self) -> bool {
        self.sources.iter().any(|it| it.name == actions::SOURCE.name)
    }

    pub fn refusal_as_a_report(&self) -> anyhow::Error {
        let name = &self.manifest.name;
        anyhow!(UsageError(format!(
            "{name} puts devices under load, so it runs only as `probe-host test {name}`"
        )))
    }

    pub fn permissions(&self) -> Permissions {
        Permissions::of(&self.manifest, &self.sources, self.runs_checks)
    }
}

/// The report whose checks are the built-in ones.
pub const HEALTH: &str = "health";

/// Whether a plugin's check has the name of a built-in one.
pub fn takes_a_builtin_name(plugin: &str, check: &Check) -> bool {
    static CHECKS: LazyLock<Vec<Check>> = LazyLock::new(|| {
        let health = BUILTINS.iter().find(|it| it.name == HEALTH);
        health.and_then(|it| Claim::of(it.wasm).ok()).map(|it| it.checks).unwrap_or_default()
    });
    plugin != HEALTH && CHECKS.iter().any(|builtin| builtin.is_named(&check.name))
}

/// Why `health` will refuse a plugin, if it is for that.
pub fn builtin_name_in(manifest: &Manifest) -> Option<String> {
    let taken = manifest.checks.iter().find(|check| takes_a_builtin_name(&manifest.name, check))?;
    Some(format!("it declares the check {}, which is {HEALTH}'s", taken.name))
}

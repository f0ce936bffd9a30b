//! Reads what a plugin is and may do, without compiling or running it.

pub mod api;
mod arguments;
mod builtin;
mod claim;
mod manifest;
mod option;
mod outline;
mod permissions;
mod version;

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock, OnceLock},
};

use anyhow::Result;

pub use self::{
    arguments::{Arguments, NamedFile},
    builtin::{BUILTINS, Builtin},
    claim::Claim,
    manifest::{Check, Manifest, PluginKind, Serving, check_name},
    option::{OptionKind, PluginOption},
    outline::{MANIFEST_SECTION, Outline},
    permissions::Permissions,
    version::Version,
};
use crate::{input, sources::Source};

/// A Python component is 18 MB.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

pub struct Plugin {
    pub manifest: Manifest,
    /// The sources that it imports, which are its permissions.
    pub sources: Vec<&'static Source>,
    /// Whether it may run other plugins' checks.
    pub runs_checks: bool,
    /// Whether it sums up a folder of snapshots by itself.
    pub sums_up: bool,
    pub uses_wasi: bool,
    /// Its bundle's data files, by name.
    pub data: Arc<BTreeMap<String, Vec<u8>>>,
    pub origin: Origin,
    pub wasm: Cow<'static, [u8]>,
    digest: OnceLock<blake3::Hash>,
}

#[derive(Clone)]
pub enum Origin {
    Builtin(&'static Builtin),
    File(PathBuf),
    Bundle { file: PathBuf, is_signed: bool },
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
        Self::parse(builtin.wasm.into(), Origin::Builtin(builtin))
    }

    pub fn read(file: &Path) -> Result<Self> {
        Self::parse(input::read_regular(file, MAX_FILE_BYTES)?.into(), Origin::File(file.into()))
    }

    pub fn parse(wasm: Cow<'static, [u8]>, origin: Origin) -> Result<Self> {
        let outline = Outline::of(&wasm)?;
        let manifest = outline.manifest()?;
        let sources = outline.permissions(manifest.kind)?;
        let uses_wasi = outline.imports.iter().any(|import| api::is_wasi(import));
        let [runs_checks, sums_up] =
            [api::CHECKS, api::FOLDER].map(|it| api::is_imported(it, &outline.imports));
        let (data, digest) = Default::default();
        Ok(Self { manifest, sources, runs_checks, sums_up, uses_wasi, data, origin, wasm, digest })
    }

    /// Of its code. It is BLAKE3, since SHA-256 doubles a run's time on a CPU with no SHA instructions.
    pub fn digest(&self) -> blake3::Hash {
        *self.digest.get_or_init(|| blake3::hash(&self.wasm))
    }

    /// Two plugins with the same shadow one another.
    pub fn key(&self) -> (PluginKind, &str) {
        (self.manifest.kind, &self.manifest.name)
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
        health.and_then(|it| Claim::of(it.wasm).ok()).map(|it| it.checks()).unwrap_or_default()
    });
    plugin != HEALTH && CHECKS.iter().any(|builtin| builtin.is_named(&check.name))
}

/// Why `health` will refuse a plugin, if it is for that.
pub fn builtin_name_in(manifest: &Manifest) -> Option<String> {
    let taken = manifest.checks.iter().find(|check| takes_a_builtin_name(&manifest.name, check))?;
    Some(format!("it declares the check {}, which is {HEALTH}'s", taken.name))
}

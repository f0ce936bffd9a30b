//! Reads what a plugin is and may do, without compiling or running it.

pub mod api;
mod arguments;
mod builtin;
mod manifest;
mod outline;

use std::{
    borrow::Cow,
    fmt,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use anyhow::Result;

pub use self::{
    arguments::Arguments,
    builtin::{BUILTINS, Builtin},
    manifest::{Manifest, PluginKind, PluginOption, check_name},
    outline::{MANIFEST_SECTION, Outline},
};
use crate::{input, sources::Source};

/// A Python component is 18 MB.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

pub struct Plugin {
    pub manifest: Manifest,
    /// The sources that it imports, which are its permissions.
    pub sources: Vec<&'static Source>,
    pub uses_wasi: bool,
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
        Ok(Self { manifest, sources, uses_wasi, origin, wasm, digest: OnceLock::new() })
    }

    /// Of its code. It is BLAKE3, since SHA-256 doubles a run's time on a CPU with no SHA instructions.
    pub fn digest(&self) -> blake3::Hash {
        *self.digest.get_or_init(|| blake3::hash(&self.wasm))
    }

    /// Two plugins with the same shadow one another.
    pub fn key(&self) -> (PluginKind, &str) {
        (self.manifest.kind, &self.manifest.name)
    }

    /// All that it can read without the user naming it.
    pub fn permissions(&self) -> Vec<String> {
        self.manifest.permissions(&self.sources)
    }
}

//! Finds plugins and reads what they are, without compiling or running them.

pub mod api;
mod arguments;
mod builtin;
mod discovery;
mod manifest;
mod outline;

use std::{borrow::Cow, fmt, path::PathBuf};

use anyhow::{Result, ensure};

pub use self::{
    arguments::Arguments,
    builtin::Builtin,
    discovery::{Listed, Search},
    manifest::{Manifest, PluginKind},
    outline::{MANIFEST_SECTION, Outline},
};
use crate::{input, sources::Source};

/// A Python component is 18 MB.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

pub struct Plugin {
    pub manifest: Manifest,
    /// The sources that it imports, which are its permissions.
    pub sources: Vec<&'static Source>,
    pub origin: Origin,
    pub wasm: Cow<'static, [u8]>,
}

#[derive(Clone)]
pub enum Origin {
    Builtin(&'static Builtin),
    File(PathBuf),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Builtin(_) => f.write_str("built-in"),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

impl Plugin {
    pub fn read(origin: Origin) -> Result<Self> {
        let wasm: Cow<[u8]> = match &origin {
            Origin::Builtin(builtin) => builtin.wasm.into(),
            Origin::File(path) => {
                // Opening a pipe would wait for a writer.
                ensure!(path.metadata()?.is_file(), "it is not a regular file");
                input::read(path, MAX_FILE_BYTES)?.into()
            }
        };
        let outline = Outline::of(&wasm)?;
        let manifest = outline.manifest()?;
        let sources = outline.permissions(manifest.kind)?;
        Ok(Self { manifest, sources, origin, wasm })
    }
}

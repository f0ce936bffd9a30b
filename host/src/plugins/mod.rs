//! Finds plugins and reads what they are, without compiling or running them.

pub mod api;
mod arguments;
mod builtin;
mod discovery;
mod manifest;

use std::{borrow::Cow, fmt, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};
use wasmtime::wasmparser::{Parser, Payload};

pub use self::{
    arguments::Arguments,
    builtin::Builtin,
    discovery::{Listed, Search},
    manifest::{Manifest, PluginKind},
};
use crate::{input, sources::Source};

/// A Python component is 18 MB.
const MAX_FILE_BYTES: u64 = 64 << 20;
const MANIFEST_SECTION: &str = "probe-host.manifest";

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
        let manifest = match outline.manifests[..] {
            [text] => Manifest::parse(text).context("its manifest is wrong")?,
            [] => bail!("it has no manifest (a custom section named {MANIFEST_SECTION})"),
            _ => bail!("it has more than one manifest"),
        };
        let sources = api::permissions(manifest.kind, &outline.imports)?;
        api::check_exports(manifest.kind, &outline.exports)?;
        Ok(Self { manifest, sources, origin, wasm })
    }
}

/// What a component shows to the outside.
#[derive(Default)]
struct Outline<'a> {
    imports: Vec<&'a str>,
    exports: Vec<&'a str>,
    manifests: Vec<&'a [u8]>,
}

impl<'a> Outline<'a> {
    fn of(wasm: &'a [u8]) -> Result<Self> {
        ensure!(
            !Parser::is_core_wasm(wasm),
            "it is a core WebAssembly module, not a component; `wasm-tools component new` makes one"
        );
        ensure!(Parser::is_component(wasm), "it is not a WebAssembly component");
        Self::parse(wasm).context("it is a damaged WebAssembly component")
    }

    fn parse(wasm: &'a [u8]) -> Result<Self> {
        let mut outline = Self::default();
        let mut depth = 0;
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::Version { .. } => depth += 1,
                Payload::End(_) => depth -= 1,
                Payload::ComponentImportSection(imports) if depth == 1 => {
                    for import in imports {
                        outline.imports.push(import?.name.name);
                    }
                }
                Payload::ComponentExportSection(exports) if depth == 1 => {
                    for export in exports {
                        outline.exports.push(export?.name.name);
                    }
                }
                // At any depth, since a compiler puts it in the core module.
                Payload::CustomSection(section) if section.name() == MANIFEST_SECTION => {
                    outline.manifests.push(section.data());
                }
                _ => {}
            }
        }
        Ok(outline)
    }
}

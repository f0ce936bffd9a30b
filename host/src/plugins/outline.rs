//! What a component shows to the outside, read without compiling it.

use anyhow::{Context, Result, bail, ensure};
use wasmtime::wasmparser::{Parser, Payload};

use super::{Manifest, PluginKind, api};
use crate::sources::Source;

pub const MANIFEST_SECTION: &str = "probe-host.manifest";

#[derive(Default)]
pub struct Outline<'a> {
    pub imports: Vec<&'a str>,
    pub exports: Vec<&'a str>,
    pub manifests: Vec<&'a [u8]>,
}

impl<'a> Outline<'a> {
    pub fn of(wasm: &'a [u8]) -> Result<Self> {
        ensure!(
            !Parser::is_core_wasm(wasm),
            "it is a core WebAssembly module, not a component; `probe-host plugin build --wasm` makes one"
        );
        ensure!(Parser::is_component(wasm), "it is not a WebAssembly component");
        Self::parse(wasm).context("it is a damaged WebAssembly component")
    }

    pub fn manifest(&self) -> Result<Manifest> {
        Manifest::parse(self.manifest_text()?).context("its manifest is not valid")
    }

    pub fn manifest_text(&self) -> Result<&'a [u8]> {
        match self.manifests[..] {
            [text] => Ok(text),
            [] => bail!("it has no manifest; `probe-host plugin build --wasm` adds one"),
            _ => bail!("it has more than one manifest"),
        }
    }

    /// The sources that it may read, if this host can run it as that kind of plugin.
    pub fn permissions(&self, kind: PluginKind) -> Result<Vec<&'static Source>> {
        let sources = api::permissions(kind, &self.imports)?;
        api::check_exports(kind, &self.exports).map(|()| sources)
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

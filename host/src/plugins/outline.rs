//! What a component shows to the outside, read without compiling it.

use anyhow::{Context, Result, bail, ensure};
use wasm_encoder::{Component, CustomSection};
use wasmtime::wasmparser::{Parser, Payload};

use super::{Manifest, api};
use crate::sources::{Source, actions};

pub const MANIFEST_SECTION: &str = "probe-host.manifest";

/// Those that `test` adds.
const TEST_FLAGS: [&str; 3] = ["folder", "node", "nodes"];
pub const MANIFEST_FILE: &str = "plugin.toml";

/// The plugin that is only this manifest.
pub fn with_no_code(manifest: &[u8]) -> Vec<u8> {
    let mut component = Component::new();
    component.section(&CustomSection { name: MANIFEST_SECTION.into(), data: manifest.into() });
    component.finish()
}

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

    pub fn has_code(&self) -> bool {
        !(self.imports.is_empty() && self.exports.is_empty())
    }

    /// The sources that it may read, if this host can use it as its manifest says.
    pub fn permissions(&self, manifest: &Manifest) -> Result<Vec<&'static Source>> {
        if !self.has_code() && manifest.declares_facts() {
            ensure!(manifest.checks.is_empty(), "it has [[checks]], and no code to make them");
            return Ok(Vec::new());
        }
        let sources = api::permissions(manifest.kind, &self.imports)?;
        ensure!(
            !api::is_imported(actions::SOURCE.name, &self.imports)
                || manifest.checks.is_empty()
                    && manifest.serve.is_none()
                    && manifest.options.iter().all(|it| !TEST_FLAGS.contains(&&*it.name)),
            "it imports actions, so it is a test, and can have no [[checks]], no [serve], and none of the options {}",
            TEST_FLAGS.join(", ")
        );
        api::check_exports(manifest.kind, &self.exports).map(|()| sources)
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

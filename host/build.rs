//! Does at build time what would otherwise slow every start.

use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

#[path = "src/sandbox/engine.rs"]
mod engine;
#[expect(dead_code, reason = "only the xtask marks them as built")]
mod fingerprint;

const DRAFTS: &str = "PROBE_HOST_DRAFT_BUILTINS";

fn main() -> Result<()> {
    // `include_dir!` does not notice new files.
    for folder in ["model-source", "sdk-source", "template", "wit"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let target = env::var("TARGET")?;
    println!("cargo::rustc-env=PROBE_HOST_TARGET={target}");
    precompile_builtins(&out, &target)?;
    pack_pci_names(&out)
}

/// The committed plugins, or in a development build those that `cargo xtask` has just built.
fn builtins_folder() -> Result<PathBuf> {
    println!("cargo::rerun-if-env-changed={DRAFTS}");
    let drafts =
        env::var_os(DRAFTS).filter(|_| env::var("PROFILE").is_ok_and(|it| it != "release"));
    let folder = drafts.map_or_else(committed_builtins, |folder| Ok(folder.into()))?;
    println!("cargo::rerun-if-changed={}", folder.display());
    Ok(folder)
}

/// Warns if they lack an edit to their source code, which this build would otherwise ignore in silence.
fn committed_builtins() -> Result<PathBuf> {
    let host = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    // In a packaged crate, the link has become a folder, and the plugins' source code is not there.
    if let Some(checkout) = host.parent().filter(|_| host.join("wit").is_symlink()) {
        let sources = fingerprint::Sources::of(checkout)?;
        sources.files().for_each(|file| println!("cargo::rerun-if-changed={}", file.display()));
        if !sources.are_built()? {
            println!(
                "cargo::warning=this build lacks your changes to plugins/ or wit/; \
                 run them with `cargo xtask try ARGUMENTS`, or build them in with `cargo xtask plugins`"
            );
        }
    }
    Ok(host.join("builtins"))
}

/// Writes each built-in's native code, and the list that `plugins::builtin` includes.
fn precompile_builtins(out: &Path, target: &str) -> Result<()> {
    let engine = wasmtime::Engine::new(&engine::config(target)?)?;
    let mut files = fs::read_dir(builtins_folder()?)?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|end| end == "wasm"));
    files.sort();

    let mut list = String::new();
    for wasm in files {
        let name = wasm.file_stem().context("a built-in has no name")?;
        let native = out.join(name).with_extension("cwasm");
        precompile_if_changed(&engine, &fs::read(&wasm)?, &native)?;
        let comes_first = include_str!("builtins/comes-first.txt").lines().any(|it| name == it);
        list += &format!(
            "Builtin {{ name: {name:?}, comes_first: {comes_first}, wasm: include_bytes!({wasm:?}), native: as_code!({native:?}) }},"
        );
    }
    Ok(fs::write(out.join("builtins.rs"), format!("&[{list}]"))?)
}

/// Work on one plugin then waits for no other.
fn precompile_if_changed(engine: &wasmtime::Engine, wasm: &[u8], native: &Path) -> Result<()> {
    let mut hasher = DefaultHasher::new();
    (wasm, engine.precompile_compatibility_hash()).hash(&mut hasher);
    let (receipt, inputs) = (native.with_extension("inputs"), hasher.finish().to_string());
    if !fs::read_to_string(&receipt).is_ok_and(|recorded| recorded == inputs) {
        fs::write(&receipt, "")?;
        fs::write(native, engine.precompile_component(wasm)?)?;
        fs::write(receipt, inputs)?;
    }
    Ok(())
}

/// Packs the PCI id database in the form that `sources::system::pci_names` reads.
///
/// Linked directly, its tens of thousands of pointers would be relocated in every process.
fn pack_pci_names(out: &Path) -> Result<()> {
    let mut rows = Vec::new();
    for vendor in pci_ids::Vendors::iter() {
        rows.push((vendor.id(), u16::MAX, vendor.name()));
        let devices = vendor.devices().filter(|device| device.id() != u16::MAX);
        rows.extend(devices.map(|device| (vendor.id(), device.id(), device.name())));
    }
    rows.sort_unstable();

    let (mut index, mut names) = (Vec::new(), String::new());
    for (vendor, device, name) in rows {
        index.extend(vendor.to_be_bytes());
        index.extend(device.to_be_bytes());
        index.extend(u32::try_from(names.len())?.to_be_bytes());
        names.extend([name, "\n"]);
    }
    fs::write(out.join("pci-index"), index)?;
    Ok(fs::write(out.join("pci-names"), names)?)
}

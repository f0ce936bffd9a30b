//! From a Rust project, or from another language's module, to a component with a manifest.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME as ADAPTER_NAME,
    WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER as ADAPTER,
};
use wasm_encoder::{ComponentSection, CustomSection};
use wasmtime::wasmparser::Parser;
use wit_component::ComponentEncoder;

use crate::plugins::{MANIFEST_SECTION, Outline};

const TARGET: &str = "wasm32-unknown-unknown";

/// What cargo says of each thing that it has built.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

/// Runs cargo, whose messages go to the user, and gives the module that it made.
pub fn compile_project(folder: &Path) -> Result<PathBuf> {
    let manifest = folder.join("Cargo.toml").canonicalize().with_context(|| {
        format!(
            "{} has no Cargo.toml; for another language, name what you built with --wasm",
            folder.display()
        )
    })?;
    // In the folder, where a `rust-toolchain.toml` may choose the toolchain.
    let run = |program: &str, arguments: &[&str]| {
        let output = Command::new(program)
            .args(arguments)
            .args(["--target", TARGET])
            .current_dir(folder)
            .stderr(Stdio::inherit())
            .output();
        let output = output.with_context(|| format!("cannot run {program}; install Rust"))?;
        ensure!(output.status.success(), "{program} failed");
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    };

    let standard_library = run("rustc", &["--print", "target-libdir"])?;
    ensure!(
        Path::new(standard_library.trim()).is_dir(),
        "this Rust cannot build for Wasm; run `rustup target add {TARGET}`"
    );
    let messages =
        run("cargo", &["build", "--release", "--lib", "--message-format=json-render-diagnostics"])?;
    (messages.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok()))
        .filter(|artifact| artifact.manifest_path.canonicalize().is_ok_and(|path| path == manifest))
        .flat_map(|artifact| artifact.filenames)
        .find(|file| file.extension().is_some_and(|end| end == "wasm"))
        .context(
            "cargo made no Wasm module; Cargo.toml needs crate-type = [\"cdylib\"] under [lib]",
        )
}

/// Makes a core module a component, and adds `manifest` unless it has one already, as the SDK's have.
pub fn componentize(wasm: Vec<u8>, manifest: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    let mut component = if Parser::is_core_wasm(&wasm) {
        (ComponentEncoder::default()
            .module(&wasm)
            // It is left out of a module that does not use WASI preview 1.
            .and_then(|encoder| encoder.adapter(ADAPTER_NAME, ADAPTER))
            .and_then(|encoder| encoder.validate(true).encode()))
        .map_err(|error| anyhow!("it cannot be made a component: {error:#}"))?
    } else {
        wasm
    };
    if Outline::of(&component)?.manifests.is_empty() {
        CustomSection { name: MANIFEST_SECTION.into(), data: manifest()?.into() }
            .append_to_component(&mut component);
    }
    Ok(component)
}

//! From a Rust project, or from another language's module, to a component with a manifest.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME as ADAPTER_NAME,
    WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER as ADAPTER,
};
use wasm_encoder::{ComponentSection, CustomSection};
use wasmtime::wasmparser::Parser;
use wit_component::ComponentEncoder;

use crate::{
    input,
    plugins::{self, MANIFEST_SECTION, Manifest, Outline},
};

const TARGET: &str = "wasm32-unknown-unknown";

/// What cargo says of each thing that it has built.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

/// Whether a project is only this manifest. One that cannot be read counts as such, so that its mistake is named.
pub fn needs_no_code(folder: &Path, manifest: &[u8]) -> bool {
    let is_enough = |it: Manifest| it.declares_facts() && it.checks.is_empty();
    !folder.join("Cargo.toml").exists() && Manifest::parse(manifest).ok().is_none_or(is_enough)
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
    let run = |command: &mut Command| {
        let program = command.get_program().display().to_string();
        let output = command
            .args(["--target", TARGET])
            .current_dir(folder)
            .stderr(Stdio::inherit())
            .output();
        let output = output.with_context(|| format!("cannot run {program}; install Rust"))?;
        ensure!(output.status.success(), "{program} failed");
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    };

    let standard_library = run(Command::new("rustc").args(["--print", "target-libdir"]))?;
    ensure!(
        Path::new(standard_library.trim()).is_dir(),
        "this Rust cannot build for Wasm; run `rustup target add {TARGET}`"
    );
    // The registries' folders must be there before their names can be kept out of the plugin.
    run(Command::new("cargo").arg("fetch"))?;
    let mut build = Command::new("cargo");
    build.args(["build", "--release", "--lib", "--message-format=json-render-diagnostics"]);
    hide_folders(&mut build, manifest.parent().unwrap_or(folder), standard_library.trim().as_ref());
    let messages = run(&mut build)?;
    (messages.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok()))
        .filter(|artifact| artifact.manifest_path.canonicalize().is_ok_and(|path| path == manifest))
        .flat_map(|artifact| artifact.filenames)
        .find(|file| file.extension().is_some_and(|end| end == "wasm"))
        .context(
            "cargo made no Wasm module; Cargo.toml needs crate-type = [\"cdylib\"] under [lib]",
        )
}

/// Panic messages name source files, and must not name this machine's folders.
fn hide_folders(cargo: &mut Command, project: &Path, standard_library: &Path) {
    let home = env::home_dir();
    let cargo_home = input::path_in("CARGO_HOME").or_else(|| Some(home.as_ref()?.join(".cargo")));
    let registries =
        cargo_home.iter().flat_map(|it| fs::read_dir(it.join("registry/src"))).flatten().flatten();
    // It is SYSROOT/lib/rustlib/TARGET/lib.
    let sysroot = standard_library.ancestors().nth(4).map(Path::to_owned);
    // The last that fits a path counts.
    let named = [
        (home.clone(), ""),
        (sysroot, "rust"),
        (cargo_home.clone(), "cargo"),
        (input::path_in("CARGO_TARGET_DIR"), "target"),
        (Some(project.into()), ""),
    ];
    let named = named.into_iter().filter_map(|(folder, name)| Some((folder?, name)));
    let named = named.chain(registries.map(|registry| (registry.path(), "crates")));
    let flags =
        named.map(|(folder, name)| format!("--remap-path-prefix={}={name}", folder.display()));

    // Either variable makes cargo pass over the flags in its config.
    let encoded = env::var("CARGO_ENCODED_RUSTFLAGS");
    match encoded.or_else(|_| env::var("RUSTFLAGS").map(|it| it.replace(' ', "\x1f"))) {
        Ok(own) => {
            let own = own.split('\x1f').filter(|flag| !flag.is_empty()).map(String::from);
            cargo.env("CARGO_ENCODED_RUSTFLAGS", Vec::from_iter(own.chain(flags)).join("\x1f"))
        }
        Err(_) => cargo.arg(format!(
            "--config=target.{TARGET}.rustflags={}",
            serde_json::Value::from_iter(flags)
        )),
    };
}

/// Makes a core module a component, and adds `manifest` unless it has that already, as the SDK's have.
pub fn componentize(wasm: Vec<u8>, manifest: Option<&[u8]>) -> Result<Vec<u8>> {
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
        let data =
            manifest.context("it has no manifest, and the folder has no plugin.toml")?.into();
        CustomSection { name: MANIFEST_SECTION.into(), data }.append_to_component(&mut component);
    }
    check(&component, manifest).map(|()| component)
}

/// Its author should hear of a mistake, and not its users.
fn check(component: &[u8], written: Option<&[u8]>) -> Result<()> {
    let outline = Outline::of(component)?;
    let inside = outline.manifest()?;
    outline.permissions(&inside)?;
    if let Some(written) = written {
        let written = Manifest::parse(written).context("plugin.toml is not valid")?;
        ensure!(
            serde_json::to_value(&written)? == serde_json::to_value(&inside)?,
            "plugin.toml differs from the manifest that is inside it already; build it again"
        );
    }
    let mistake = inside.mistakes().next().or_else(|| plugins::builtin_name_in(&inside));
    mistake.map_or(Ok(()), |mistake| bail!(mistake))
}

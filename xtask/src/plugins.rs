//! Builds the built-in plugins.

use std::path::Path;

use anyhow::{Context, Result};
use wit_component::ComponentEncoder;
use xshell::{Shell, cmd};

use crate::toolchain::{self, TARGET, Toolchain};

/// Brings up to date the files that are made from the catalogue and from the checks.
pub fn generate_catalogue(sh: &Shell) -> Result<()> {
    let _update = sh.push_env("UPDATE_EXPECT", "1");
    cmd!(sh, "cargo test --quiet --lib sources::generated").run()?;
    Ok(cmd!(
        sh,
        "cargo test --quiet --manifest-path plugins/Cargo.toml --package health checks::reference"
    )
    .run()?)
}

/// Builds the plugins into `target`, and has the cargo commands of this shell embed those.
pub fn draft(sh: &Shell, toolchain: &Toolchain) -> Result<()> {
    sh.set_var("PROBE_HOST_DRAFT_BUILTINS", rig::fresh_plugins_dir());
    build(sh, toolchain, &rig::fresh_plugins_dir())
}

/// Brings the catalogue and the embedded plugins up to date.
pub fn refresh(sh: &Shell) -> Result<()> {
    generate_catalogue(sh)?;
    sh.remove_path(rig::fresh_plugins_dir())?;
    let builtins = crate::root().join("host/builtins");
    build(sh, &toolchain::for_wasm(sh)?, &builtins)?;
    sh.write_file(builtins.join("comes-first.txt"), those_that_come_first(sh)?)?;
    Ok(fingerprint::Sources::of(&sh.current_dir())?.mark_as_built()?)
}

/// A built-in comes after the installed plugins unless its crate says otherwise, so that a new one shadows nobody's.
fn those_that_come_first(sh: &Shell) -> Result<String> {
    let mut names = String::new();
    for folder in sh.read_dir("plugins")?.iter().filter(|dir| dir.join("plugin.toml").exists()) {
        let manifest: toml::Table = sh.read_file(folder.join("Cargo.toml"))?.parse()?;
        let stated = || manifest.get("package")?.get("metadata")?.get("comes-first")?.as_bool();
        let name = folder.file_name().filter(|_| stated() == Some(true));
        names.extend(name.map(|it| format!("{}\n", it.display())));
    }
    Ok(names)
}

/// Replaces the contents of `folder` with a component for each plugin.
pub fn build(sh: &Shell, toolchain: &Toolchain, folder: &Path) -> Result<()> {
    // The registry's folder must be there before its name can be kept out of the plugins.
    cmd!(sh, "cargo fetch --quiet --manifest-path plugins/Cargo.toml").run()?;
    toolchain.command(sh, "build").run()?;
    sh.remove_path(folder)?;
    for plugin in sh.read_dir("plugins")?.iter().filter(|dir| dir.join("plugin.toml").exists()) {
        let name = plugin.file_name().context("a plugin has no name")?.to_string_lossy();
        sh.write_file(folder.join(&*name).with_extension("wasm"), component(sh, &name)?)?;
    }
    for example in sh.read_dir("examples")?.iter().filter(|dir| dir.join("Cargo.toml").exists()) {
        let name = example.file_name().context("an example has no name")?.to_string_lossy();
        sh.write_file(
            rig::fresh_examples_dir().join(&*name).with_extension("wasm"),
            component(sh, &name)?,
        )?;
    }
    Ok(())
}

/// Of a member of the plugins' workspace, once that is built.
pub fn component(sh: &Shell, name: &str) -> Result<Vec<u8>> {
    let modules = Toolchain::target_dir().join(TARGET).join("release");
    let module =
        sh.read_binary_file(modules.join(name.replace('-', "_")).with_extension("wasm"))?;
    ComponentEncoder::default().module(&module)?.validate(true).encode()
}

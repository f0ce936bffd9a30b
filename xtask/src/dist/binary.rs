//! Builds a binary that runs on an old C library, and on its architecture's baseline processor.

use std::{env, path::PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::{Architecture, GLIBC};
use crate::{lab, toolchain};

/// zig is the linker, since it can link against an old C library's symbols.
pub fn build(sh: &Shell, architecture: Architecture) -> Result<PathBuf> {
    let target = architecture.target();
    let mut tools =
        vec![lab::python_tools(sh, "zig", &["cargo-zigbuild==0.24.1", "ziglang==0.17.1"])?];
    let mut flags = Vec::new();
    if !architecture.is_native() {
        flags.extend(["--features", "cross-compile"]);
    }
    // Without `rustup target add`, the standard library is built from its source.
    let builds_std = !toolchain::has_target(sh, &target)?;
    if builds_std {
        tools.push(toolchain::with_std_source(sh)?);
        flags.push("-Zbuild-std");
    }
    let _unstable = builds_std.then(|| sh.push_env("RUSTC_BOOTSTRAP", "1"));
    let path = env::var_os("PATH").unwrap_or_default();
    let _tools =
        sh.push_env("PATH", env::join_paths(tools.into_iter().chain(env::split_paths(&path)))?);

    // The registry's folder must be there before its name can be kept out of the binary.
    cmd!(sh, "cargo fetch --quiet --locked").run()?;
    let checkout = format!("--remap-path-prefix={}=.", rig::root().display());
    let [major, minor] = GLIBC.map(|number| number.to_string());
    cmd!(sh, "cargo zigbuild --locked --profile lto {flags...} --target {target}.{major}.{minor}")
        .env(
            "CARGO_ENCODED_RUSTFLAGS",
            [toolchain::flags_that_hide_folders(sh), checkout].join("\x1f"),
        )
        .run()?;

    let binary = rig::root().join("target").join(target).join("lto/probe-host");
    let needs = cmd!(sh, "readelf --version-info {binary}").read()?;
    let version = |text: &str| {
        Vec::from_iter(text.split(['.', ')', ' ']).map_while(|it| it.parse::<u32>().ok()))
    };
    let newest = needs.split("GLIBC_").skip(1).map(version).max().context("it uses no glibc")?;
    ensure!(newest[..] <= GLIBC[..], "the binary needs glibc {newest:?}");
    Ok(binary)
}

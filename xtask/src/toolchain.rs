//! The toolchains that build plugins, and the binary for another architecture.

use std::{env, ffi::OsString, path::PathBuf};

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

pub const TARGET: &str = "wasm32-unknown-unknown";
/// The embedded plugins are built with this release, and no other gives the same bytes.
const PINNED_VERSION: &str = "1.96.0";

pub struct Toolchain {
    /// `None` for the installed one.
    bin: Option<PathBuf>,
}

pub fn for_wasm(sh: &Shell) -> Result<Toolchain> {
    let is_pinned = cmd!(sh, "rustc --version").read()?.split(' ').nth(1) == Some(PINNED_VERSION);
    if is_pinned && has_target(sh, TARGET)? {
        return Ok(Toolchain { bin: None });
    }
    let packages =
        [format!("rust={PINNED_VERSION}"), format!("rust-std-{TARGET}={PINNED_VERSION}")];
    let prefix = crate::lab::conda(
        sh,
        &rig::tools_dir(),
        &format!("wasm-rust-{PINNED_VERSION}"),
        &packages.each_ref().map(String::as_str),
    )
    .with_context(|| {
        format!("this needs Rust {PINNED_VERSION} with the target {TARGET}: select that with rustup, or install micromamba")
    })?;
    Ok(Toolchain { bin: Some(prefix.join("bin")) })
}

/// Whether the installed Rust has the standard library for a target.
pub fn has_target(sh: &Shell, target: &str) -> Result<bool> {
    Ok(sh.path_exists(cmd!(sh, "rustc --print target-libdir --target {target}").read()?))
}

/// The folder of a Rust that can build the standard library for any target.
pub fn with_std_source(sh: &Shell) -> Result<PathBuf> {
    let packages = ["rust", "rust-src"].map(|name| format!("{name}={PINNED_VERSION}"));
    let packages = packages.each_ref().map(String::as_str);
    let prefix = crate::lab::conda(sh, &rig::tools_dir(), "cross-rust", &packages).context(
        "this needs Rust for both architectures: run `rustup target add`, or install micromamba",
    )?;
    Ok(prefix.join("bin"))
}

/// The folder of componentize-py and the Python linters.
pub fn for_python(sh: &Shell) -> Result<PathBuf> {
    crate::lab::python_tools(
        sh,
        "python",
        &["componentize-py==0.25.1", "mypy==2.5.0", "ruff==0.17.8"],
    )
}

/// The folder of the generator of C bindings.
pub fn for_c(sh: &Shell) -> Result<PathBuf> {
    let (prefix, package) = (rig::tools_dir().join("wit-bindgen"), "wit-bindgen-cli@0.61.1");
    crate::lab::once(sh, &prefix, package, |prefix| {
        let install = cmd!(sh, "cargo install --quiet --debug --locked --root {prefix} {package}");
        Ok(install.args(["--no-default-features", "--features", "c"]).run()?)
    })?;
    Ok(prefix.join("bin"))
}

impl Toolchain {
    /// A cargo command on the plugins' workspace, for Wasm.
    pub fn command<'a>(&self, sh: &'a Shell, subcommand: &str) -> Cmd<'a> {
        let cargo = self.bin.as_ref().map_or("cargo".into(), |bin| bin.join("cargo"));
        let target_dir = Self::target_dir();
        cmd!(sh, "{cargo} {subcommand} --locked --workspace --release --target {TARGET}")
            .args(["--manifest-path", "plugins/Cargo.toml"])
            .env("PATH", self.path())
            .env("CARGO_TARGET_DIR", target_dir)
            .env("CARGO_ENCODED_RUSTFLAGS", flags_that_hide_folders(sh))
    }

    /// A `PATH` on which `cargo` is this toolchain's.
    pub fn path(&self) -> OsString {
        let path = env::var_os("PATH").unwrap_or_default();
        self.bin.as_ref().map_or(path.clone(), |bin| [bin.as_os_str(), &path].join(":".as_ref()))
    }

    pub fn target_dir() -> PathBuf {
        crate::root().join("target/wasm")
    }
}

/// Panic messages name source files, and must not name this machine's folders.
pub fn flags_that_hide_folders(sh: &Shell) -> String {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo"))).unwrap_or_default();
    let registries = sh.read_dir(home.join("registry/src")).unwrap_or_default();
    let remap = |folder: &PathBuf| format!("--remap-path-prefix={}=crates", folder.display());
    Vec::from_iter(registries.iter().map(remap)).join("\x1f")
}

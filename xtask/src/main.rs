//! The project's chores. `cargo xtask --help` lists them.

mod bench;
mod lab;
mod plugins;
mod toolchain;

use anyhow::Result;
use clap::Parser;
use rig::root;
use xshell::{Shell, cmd};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Fetch what the tests need, and run them all
    Test,
    /// Run rustfmt and clippy on everything, with warnings denied
    Lint,
    /// Regenerate what derives from the catalogue, and rebuild the embedded plugins
    Plugins,
    /// Time the release binary beside the tools that it stands in for
    Bench {
        /// Run only the comparisons whose names contain this
        filter: Option<String>,
    },
}

fn main() -> Result<()> {
    let sh = &Shell::new()?;
    sh.change_dir(root());
    match Chore::parse() {
        Chore::Test => test(sh),
        Chore::Lint => lint(sh),
        Chore::Plugins => plugins::refresh(sh),
        Chore::Bench { filter } => bench::run(sh, filter.as_deref().unwrap_or_default()),
    }
}

fn test(sh: &Shell) -> Result<()> {
    lab::install(sh);
    let fresh = rig::fresh_plugins_dir();
    match toolchain::for_wasm(sh) {
        Ok(toolchain) => {
            plugins::build(sh, &toolchain, &fresh)?;
            sh.set_var("PROBE_HOST_TEST_WASM_PATH", toolchain.path());
        }
        Err(error) => {
            eprintln!("warning: {error:#}");
            sh.remove_path(&fresh)?;
        }
    }
    cmd!(sh, "cargo test --locked --manifest-path plugins/Cargo.toml").run()?;
    let _strict = sh.var_os("CI").map(|_| sh.push_env("PROBE_HOST_TEST_STRICT", "1"));
    Ok(cmd!(sh, "cargo test --locked --no-fail-fast").run()?)
}

fn lint(sh: &Shell) -> Result<()> {
    for manifest in ["Cargo.toml", "plugins/Cargo.toml"] {
        cmd!(sh, "cargo fmt --all --check --manifest-path {manifest}").run()?;
        cmd!(sh, "cargo clippy --locked --workspace --all-targets --manifest-path {manifest} -- -D warnings").run()?;
    }
    // Part of the SDK exists only on Wasm.
    let cargo = toolchain::for_wasm(sh)?;
    Ok(cargo.command(sh, "clippy").args(["--", "-D", "warnings"]).run()?)
}

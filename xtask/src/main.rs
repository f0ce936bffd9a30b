//! The project's chores. `cargo xtask --help` lists them.

mod bench;
mod dist;
mod lab;
mod plugins;
mod toolchain;

use std::env;

use anyhow::Result;
use clap::Parser;
use rig::root;
use xshell::{Shell, cmd};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Fetch what the tests need, and run them all
    Test,
    /// Run the formatters and linters on everything, with warnings denied
    Lint,
    /// Regenerate what derives from the catalogue, and rebuild the embedded plugins
    Plugins,
    /// Make the tarball and the Debian package, in target/dist
    Dist,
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
        Chore::Dist => dist::run(sh),
        Chore::Bench { filter } => bench::run(sh, filter.as_deref().unwrap_or_default()),
    }
}

fn test(sh: &Shell) -> Result<()> {
    lab::install(sh);
    let fresh = rig::fresh_plugins_dir();
    match toolchain::for_wasm(sh) {
        Ok(toolchain) => {
            plugins::build(sh, &toolchain, &fresh)?;
            let others = [toolchain::for_python(sh), toolchain::for_c(sh)].into_iter();
            let others =
                others.filter_map(|it| it.inspect_err(|e| eprintln!("warning: {e:#}")).ok());
            let path = env::join_paths(env::split_paths(&toolchain.path()).chain(others))?;
            sh.set_var("PROBE_HOST_TEST_WASM_PATH", path);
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
    cargo.command(sh, "clippy").args(["--", "-D", "warnings"]).run()?;
    lint_python(sh)
}

fn lint_python(sh: &Shell) -> Result<()> {
    let (bin, scratch) = (toolchain::for_python(sh)?, sh.create_temp_dir()?);
    cmd!(sh, "{bin}/ruff format --check --no-cache examples tests").run()?;
    cmd!(sh, "{bin}/ruff check --no-cache examples tests").run()?;
    let bindings = scratch.path().join("bindings");
    cmd!(sh, "{bin}/componentize-py -d examples/python/wit -w plugin bindings {bindings}").run()?;
    let mypy =
        cmd!(sh, "{bin}/mypy --strict --follow-imports silent --cache-dir /dev/null examples");
    Ok(mypy.env("MYPYPATH", bindings).run()?)
}

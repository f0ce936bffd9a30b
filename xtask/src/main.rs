//! The project's chores. `cargo xtask --help` lists them.

mod bench;
mod dist;
mod fuzz;
mod lab;
mod plugins;
mod toolchain;

use std::{env, ffi::OsString, os::unix::process::CommandExt, path::PathBuf, process::Command};

use anyhow::Result;
use clap::Parser;
use rig::root;
use xshell::{Shell, cmd};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Fetch what the tests need, so that `cargo test` runs them all
    Fetch,
    /// Do that, and run them
    Test {
        /// Test the plugins as their sources are now, and not the committed ones
        #[arg(long)]
        draft: bool,
        /// Run only the tests whose names contain this
        filter: Option<String>,
    },
    /// Run probe-host, optimised, with the plugins as their sources are now
    Try {
        /// The arguments of probe-host
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Run the formatters and linters on everything, with warnings denied
    Lint,
    /// Regenerate the files that are made from the catalogue and from the checks
    Catalogue,
    /// Do that, and rebuild the committed plugins
    Plugins,
    /// Make and try the tarballs, Debian packages and RPMs, in target/dist
    Dist,
    /// Fuzz the project's own parsers
    Fuzz {
        /// For each target
        #[arg(long, default_value_t = 225)]
        seconds: u32,
        /// Run only the targets whose names contain this
        filter: Option<String>,
    },
    /// Time the release binary beside the tools that it stands in for
    Bench {
        /// Time it beside this build of probe-host instead
        #[arg(long, value_name = "BINARY")]
        beside: Option<PathBuf>,
        /// Run only the comparisons whose names contain this
        filter: Option<String>,
    },
}

fn main() -> Result<()> {
    let sh = &Shell::new()?;
    sh.change_dir(root());
    match Chore::parse() {
        Chore::Fetch => fetch(sh, false),
        Chore::Test { draft, filter } => test(sh, draft, &filter),
        Chore::Try { arguments } => try_out(sh, &arguments),
        Chore::Catalogue => plugins::generate_catalogue(sh),
        Chore::Lint => lint(sh),
        Chore::Plugins => plugins::refresh(sh),
        Chore::Dist => dist::run(sh),
        Chore::Fuzz { seconds, filter } => fuzz::run(sh, seconds, &filter.unwrap_or_default()),
        Chore::Bench { beside, filter } => {
            bench::run(sh, beside.as_deref(), filter.as_deref().unwrap_or_default())
        }
    }
}

fn try_out(sh: &Shell, arguments: &[OsString]) -> Result<()> {
    plugins::draft(sh, &toolchain::for_wasm(sh)?)?;
    cmd!(sh, "cargo build --locked --profile quick").run()?;
    // In the caller's folder, and with the program's own exit status.
    Err(Command::new(root().join("target/quick/probe-host")).args(arguments).exec().into())
}

fn fetch(sh: &Shell, is_draft: bool) -> Result<()> {
    lab::install(sh);
    let (fresh, tools) = (rig::fresh_plugins_dir(), rig::authors_path_file());
    sh.remove_path(&tools)?;
    let toolchain = match toolchain::for_wasm(sh) {
        Ok(toolchain) => toolchain,
        Err(error) if is_draft => return Err(error),
        Err(error) => {
            eprintln!("warning: {error:#}");
            return Ok(sh.remove_path(&fresh)?);
        }
    };
    if is_draft {
        plugins::draft(sh, &toolchain)?
    } else {
        plugins::build(sh, &toolchain, &fresh)?
    }
    let others = [toolchain::for_python(sh), toolchain::for_c(sh)].into_iter();
    let others = others.filter_map(|it| it.inspect_err(|e| eprintln!("warning: {e:#}")).ok());
    let path = env::join_paths(env::split_paths(&toolchain.path()).chain(others))?;
    Ok(sh.write_file(tools, path.as_encoded_bytes())?)
}

fn test(sh: &Shell, is_draft: bool, filter: &Option<String>) -> Result<()> {
    fetch(sh, is_draft)?;
    cmd!(sh, "cargo test --locked --manifest-path plugins/Cargo.toml {filter...}").run()?;
    let skipped = if is_draft { &["--skip", "the_embedded_plugins_are_fresh"][..] } else { &[] };
    let rest = cmd!(sh, "cargo test --locked --no-fail-fast -- {filter...} {skipped...}");
    Ok(rest.args(["--skip", "the_plugins_pass_their_own_tests"]).run()?)
}

fn lint(sh: &Shell) -> Result<()> {
    for manifest in ["Cargo.toml", "plugins/Cargo.toml"] {
        cmd!(sh, "cargo fmt --all --check --manifest-path {manifest}").run()?;
        cmd!(sh, "cargo clippy --locked --workspace --all-targets --manifest-path {manifest} -- -D warnings").run()?;
    }
    // `cargo fmt` does not find the modules that a macro declares.
    let checks = sh.read_dir("plugins/health/src/checks")?.into_iter().filter(|it| it.is_file());
    cmd!(sh, "rustfmt --check --edition 2024 {checks...}").run()?;
    // Part of the SDK exists only on Wasm.
    let cargo = toolchain::for_wasm(sh)?;
    cargo.command(sh, "clippy").args(["--", "-D", "warnings"]).run()?;
    lint_python(sh)
}

fn lint_python(sh: &Shell) -> Result<()> {
    let (bin, scratch) = (toolchain::for_python(sh)?, sh.create_temp_dir()?);
    cmd!(sh, "{bin}/ruff format --check --no-cache examples tests").run()?;
    cmd!(sh, "{bin}/ruff check --no-cache examples tests").run()?;
    for example in ["python", "python-check"] {
        let bindings = scratch.path().join(example);
        cmd!(sh, "{bin}/componentize-py -d examples/{example}/wit -w plugin bindings {bindings}")
            .run()?;
        let mypy = cmd!(
            sh,
            "{bin}/mypy --strict --follow-imports silent --cache-dir /dev/null examples/{example}"
        );
        mypy.env("MYPYPATH", bindings).run()?;
    }
    Ok(())
}

//! Times the release binary beside the tools that it stands in for.

mod checks;
mod comparisons;
mod crowd;
mod endurance;
mod fabric;
mod kernel_log;
mod ledger;
mod load;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rig::Tree;
use xshell::{Shell, cmd};

use self::comparisons::{COMPARISONS, Comparison};

/// The two commands take turns, so that a machine whose speed drifts favours neither.
const ROUNDS: usize = 12;

/// Beside another build of probe-host.
const ALLOWED_SLOWDOWN: f64 = 1.05;

fn binary() -> PathBuf {
    rig::root().join("target/release/probe-host")
}

pub fn run(sh: &Shell, other_build: Option<&Path>, filter: &str) -> Result<()> {
    let other_build = other_build.map(std::path::absolute).transpose()?;
    crate::lab::install(sh);
    cmd!(sh, "cargo build --locked --release").run()?;
    let binary = binary();
    // The kernel maps more of a file that has just been written, and the peers have been read from disk.
    for file in other_build.iter().chain([&binary]) {
        cmd!(sh, "dd status=none of={file} oflag=nocache conv=notrunc,fdatasync count=0").run()?;
    }
    let mut table = String::from(
        "| Comparison | Ours | Peer | Ratio | Limit | Our memory | Peer's memory |\n|---|---|---|---|---|---|---|\n",
    );
    for comparison in COMPARISONS.iter().filter(|comparison| comparison.name.contains(filter)) {
        let cells = measure(sh, other_build.as_deref(), comparison)
            .unwrap_or_else(|error| format!("not measured: {error:#}"));
        table += &format!("| {} | {cells} |\n", comparison.name);
    }
    println!("\n{table}");
    if other_build.is_none() && ledger::NAME.contains(filter) {
        println!("{}", ledger::measure_writes()?);
    }
    if other_build.is_none() && load::NAME.contains(filter) {
        println!("{}", load::measure()?);
    }
    if other_build.is_none() && endurance::NAME.contains(filter) {
        println!("{}", endurance::measure()?);
    }
    Ok(())
}

fn measure(sh: &Shell, other_build: Option<&Path>, comparison: &Comparison) -> Result<String> {
    let stage = (comparison.stage)()?;
    let (wrapper, scratch) = (&stage.wrapper.0, Tree::default());
    let command_of =
        |binary: &Path| format!("{}'{}' {}", stage.launcher, binary.display(), stage.arguments);
    let commands = &[command_of(&binary()), other_build.map_or(stage.peer, command_of)];
    // No cache can be made there, so every run is a first run.
    let _no_cache = sh.push_env("XDG_CACHE_HOME", "/proc/no-cache");

    let failures = stage.differs.then_some("--ignore-failure");
    let results = scratch.path("results");
    let mut times = [Vec::new(), Vec::new()];
    let (rounds, warmup, runs) = if stage.is_long { (2, "0", "1") } else { (ROUNDS, "1", "5") };
    for _ in 0..rounds {
        cmd!(sh, "env {wrapper...} hyperfine --shell=none --style none {failures...} --warmup {warmup} --runs {runs} --export-json {results} {commands...}")
            .quiet()
            .ignore_stderr()
            .run()?;
        let round: serde_json::Value = serde_json::from_str(&sh.read_file(&results)?)?;
        for (index, times) in times.iter_mut().enumerate() {
            let result = &round["results"][index];
            let runs = result["times"].as_array().context("hyperfine gave no times")?;
            match result["user"].as_f64().zip(result["system"].as_f64()) {
                Some((user, system)) if stage.counts_cpu_time => times.push(user + system),
                _ => times.extend(runs.iter().filter_map(|seconds| seconds.as_f64())),
            }
        }
    }
    let [ours, peer] = times.map(|seconds| median(seconds) * 1e3);

    // Of the largest process: the host, or a worker.
    let megabytes = |command: &String| {
        let script = format!(
            "exec /usr/bin/time --quiet --format %M --output '{}' {command}",
            results.display()
        );
        let mut timed = cmd!(sh, "env {wrapper...} sh -c {script}").quiet().ignore_stdout();
        timed.set_ignore_status(stage.differs);
        timed.run()?;
        anyhow::Ok(sh.read_file(&results)?.trim().parse::<f64>()? * 1024.0 / 1e6)
    };
    let (our_memory, peer_memory) = (megabytes(&commands[0])?, megabytes(&commands[1])?);

    let ratio = ours / peer;
    let verdict = |target| format!("{target}, {}", if ratio <= target { "met" } else { "missed" });
    let target = if other_build.is_some() { Some(ALLOWED_SLOWDOWN) } else { comparison.target };
    let target = target.map_or("-".into(), verdict);
    Ok(format!(
        "{ours:.1} ms | {peer:.1} ms | {ratio:.2} | {target} | {our_memory:.1} MB | {peer_memory:.1} MB"
    ))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

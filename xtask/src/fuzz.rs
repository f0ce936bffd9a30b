//! Builds the fuzzer, and gives each of its targets a turn.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

pub fn run(sh: &Shell, seconds: u32, filter: &str) -> Result<()> {
    // The second wrapper does nothing, but makes cargo keep these builds apart from the usual ones.
    cmd!(sh, "cargo build --locked --package fuzz --example fuzz")
        .env("RUSTC_WRAPPER", rig::root().join("fuzz/instrument"))
        .env("RUSTC_WORKSPACE_WRAPPER", "env")
        .run()?;
    let (fuzzer, seconds) = ("target/debug/examples/fuzz", seconds.to_string());
    let mut failed = Vec::new();
    for name in cmd!(sh, "{fuzzer}").read()?.lines().filter(|name| name.contains(filter)) {
        let corpus = sh.create_dir(format!("target/fuzz/{name}"))?;
        // libFuzzer leaves by `exit`, so no target removes its own files.
        let scratch = sh.create_temp_dir()?;
        let turn =
            cmd!(sh, "{fuzzer} {corpus} -artifact_prefix={corpus}- -max_total_time={seconds}")
                .args([
                    "-timeout=10",
                    "-rss_limit_mb=2000",
                    "-verbosity=0",
                    "-print_funcs=0",
                    "-print_final_stats=1",
                ])
                .env("FUZZ_TARGET", name)
                .env("FUZZ_CORPUS", &corpus)
                .env("TMPDIR", scratch.path());
        failed.extend(turn.run().is_err().then(|| name.to_owned()));
    }
    ensure!(failed.is_empty(), "the inputs that broke {} are in target/fuzz", failed.join(", "));
    Ok(())
}

//! Times the release binary beside the tools that it stands in for.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rig::{
    Tree, gpus,
    namespace::{self, Wrapper},
    nics,
};
use xshell::{Shell, cmd};

/// The two commands take turns, so that a machine whose speed drifts favours neither.
const ROUNDS: usize = 12;

struct Comparison {
    name: &'static str,
    arguments: &'static str,
    /// The highest ratio of our time to the peer's that is good enough.
    target: f64,
    stage: fn() -> Result<Stage>,
}

/// Where both commands run, and the peer's.
#[derive(Default)]
struct Stage {
    wrapper: Wrapper,
    peer: String,
    _tree: Option<Tree>,
}

const COMPARISONS: &[Comparison] = &[
    Comparison {
        name: "nic-report on this machine, beside lspci -vvv",
        arguments: "run nic-report",
        target: 0.5,
        stage: || Ok(Stage { peer: "lspci -vvv".into(), ..Stage::default() }),
    },
    Comparison {
        name: "nic-report on 12 cards, beside amd-smi static",
        arguments: "run nic-report",
        target: 0.2,
        stage: || {
            let tree = nics::twelve_pensando_cards();
            let [python, script] = namespace::amd_smi_tool()?;
            let peer = format!("'{}' '{}' static", python.display(), script.display());
            Ok(Stage {
                wrapper: namespace::with_amdsmi(&tree.path("sys"))?,
                peer,
                _tree: Some(tree),
            })
        },
    },
    Comparison {
        name: "agent-info on 32 partitions, beside rocminfo",
        arguments: "run agent-info",
        target: 1.05,
        stage: || {
            let tree = gpus::captured("topology-parsing-mi308")
                .unwrap_or_else(|_| gpus::node(&[gpus::MI300X_IN_FOUR; 8]));
            let wrapper = namespace::with_gpus(&tree, Wrapper::default())?
                .with_variable("LD_LIBRARY_PATH", rig::lab("rocm63")?.join("lib"));
            Ok(Stage { wrapper, peer: "rocminfo".into(), _tree: Some(tree) })
        },
    },
    Comparison {
        name: "urinfo -v on PoCL, beside clinfo -l",
        arguments: "run urinfo -v",
        target: 1.3,
        stage: || {
            let cache = Tree::default();
            let wrapper = Wrapper::default()
                .with_variable(
                    "PROBE_HOST_LIB_UR",
                    rig::lab("ur2026")?.join("lib/libur_loader.so.0"),
                )
                .with_variable("POCL_CACHE_DIR", cache.root());
            Ok(Stage { wrapper, peer: "clinfo -l".into(), _tree: Some(cache) })
        },
    },
    Comparison {
        name: "fabric-info on libfabric 1.17, beside fi_info",
        arguments: "run fabric-info",
        target: 1.03,
        stage: || Ok(Stage { peer: "fi_info".into(), ..Stage::default() }),
    },
    Comparison {
        name: "fabric-info on libfabric 2.6, beside fi_info",
        arguments: "run fabric-info",
        target: 0.3,
        stage: || {
            let wrapper = Wrapper::default()
                .with_variable("LD_LIBRARY_PATH", rig::lab("fabric26")?.join("lib"));
            Ok(Stage { wrapper, peer: "fi_info".into(), _tree: None })
        },
    },
    Comparison {
        name: "A cached copy of nic-report, beside the built-in",
        arguments: "run nic-report --plugin-dir host/builtins",
        target: 1.5,
        stage: || {
            let cache = Tree::default();
            let wrapper = Wrapper::default().with_variable("XDG_CACHE_HOME", cache.root());
            Ok(Stage {
                wrapper,
                peer: format!("'{}' run nic-report", binary().display()),
                _tree: Some(cache),
            })
        },
    },
];

fn binary() -> PathBuf {
    rig::root().join("target/release/probe-host")
}

pub fn run(sh: &Shell, filter: &str) -> Result<()> {
    crate::lab::install(sh);
    cmd!(sh, "cargo build --locked --release").run()?;
    let binary = binary();
    let mut table = String::from(
        "| Comparison | Ours | Peer | Ratio | Target | Our memory | Peer's memory |\n|---|---|---|---|---|---|---|\n",
    );
    for comparison in COMPARISONS.iter().filter(|comparison| comparison.name.contains(filter)) {
        let cells = measure(sh, &binary, comparison)
            .unwrap_or_else(|error| format!("not measured: {error:#}"));
        table += &format!("| {} | {cells} |\n", comparison.name);
    }
    println!("\n{table}");
    Ok(())
}

fn measure(sh: &Shell, binary: &Path, comparison: &Comparison) -> Result<String> {
    let stage = (comparison.stage)()?;
    let (wrapper, scratch) = (&stage.wrapper.0, Tree::default());
    let commands = &[format!("'{}' {}", binary.display(), comparison.arguments), stage.peer];
    // No cache can be made there, so every run is a first run.
    let _no_cache = sh.push_env("XDG_CACHE_HOME", "/proc/no-cache");

    let results = scratch.path("results");
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        cmd!(sh, "env {wrapper...} hyperfine --shell=none --style none --warmup 1 --runs 5 --export-json {results} {commands...}")
            .quiet()
            .ignore_stderr()
            .run()?;
        let round: serde_json::Value = serde_json::from_str(&sh.read_file(&results)?)?;
        for (index, times) in times.iter_mut().enumerate() {
            let runs =
                round["results"][index]["times"].as_array().context("hyperfine gave no times")?;
            times.extend(runs.iter().filter_map(|seconds| seconds.as_f64()));
        }
    }
    let [ours, peer] = times.map(|mut seconds| {
        seconds.sort_by(f64::total_cmp);
        seconds[seconds.len() / 2] * 1e3
    });

    // Of the largest process: the host, or a worker.
    let megabytes = |command: &String| {
        let script =
            format!("exec /usr/bin/time --format %M --output '{}' {command}", results.display());
        cmd!(sh, "env {wrapper...} sh -c {script}").quiet().ignore_stdout().run()?;
        anyhow::Ok(sh.read_file(&results)?.trim().parse::<f64>()? * 1024.0 / 1e6)
    };
    let (our_memory, peer_memory) = (megabytes(&commands[0])?, megabytes(&commands[1])?);

    let (ratio, target) = (ours / peer, comparison.target);
    let verdict = if ratio <= target { "met" } else { "missed" };
    Ok(format!(
        "{ours:.1} ms | {peer:.1} ms | {ratio:.2} | {target}, {verdict} | {our_memory:.1} MB | {peer_memory:.1} MB"
    ))
}

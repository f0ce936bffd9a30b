//! What is timed, beside what, and on which machine.

use std::process::Command;

use anyhow::{Result, ensure};
use rig::{
    Tree, gpus, lspci,
    namespace::{self, Wrapper},
    nics, nvidia, server,
};

use super::{binary, checks, crowd::Crowd, fabric, kernel_log, ledger};

pub struct Comparison {
    pub name: &'static str,
    /// The highest ratio of our time to the peer's that is good enough.
    pub target: Option<f64>,
    pub stage: fn() -> Result<Stage>,
}

/// Our arguments, the peer's command, and where both run.
#[derive(Default)]
pub struct Stage {
    pub arguments: String,
    pub peer: String,
    /// What stands before our binary on the command line.
    pub launcher: String,
    pub wrapper: Wrapper,
    /// Whether a run takes seconds, so that a few will do.
    pub is_long: bool,
    /// Whether to compare the time on all CPUs together, and not the time on the clock.
    pub counts_cpu_time: bool,
    /// Whether `fleet` finds differences, so that its status is 1.
    pub differs: bool,
    trees: Vec<Tree>,
    #[expect(dead_code, reason = "they last as long as the stage")]
    crowds: Vec<Crowd>,
}

impl Stage {
    fn new(arguments: impl Into<String>, peer: impl Into<String>) -> Self {
        Self { arguments: arguments.into(), peer: peer.into(), ..Self::default() }
    }

    fn within(self, wrapper: Wrapper) -> Self {
        Self { wrapper, ..self }
    }

    fn keeping(mut self, tree: Tree) -> Self {
        self.trees.push(tree);
        self
    }
}

const fn comparison(name: &'static str, target: f64, stage: fn() -> Result<Stage>) -> Comparison {
    Comparison { name, target: Some(target), stage }
}

/// A row with no limit.
const fn figure(name: &'static str, stage: fn() -> Result<Stage>) -> Comparison {
    Comparison { name, target: None, stage }
}

/// Ten times the work may take 12 times the time.
const fn growth(name: &'static str, stage: fn() -> Result<Stage>) -> Comparison {
    comparison(name, 12.0, stage)
}

pub const COMPARISONS: &[Comparison] = &[
    figure("Printing the version, beside true", || Ok(Stage::new("--version", "true"))),
    comparison("health on this machine, beside nic-report", 2.0, || {
        Ok(Stage::new("run health --fail-on never", ours("run nic-report")))
    }),
    comparison("nic-report on this machine, beside lspci -vvv", 0.45, || {
        Ok(Stage::new("run nic-report", "lspci -vvv"))
    }),
    comparison("nic-report on 12 cards, beside the same AMD SMI calls in C", 1.2, || {
        twelve_cards(format!("'{}'", namespace::amd_smi_caller()?.display()))
    }),
    figure("nic-report on 12 cards, beside amd-smi static", || {
        let [python, script] = namespace::amd_smi_tool()?;
        twelve_cards(format!("'{}' '{}' static", python.display(), script.display()))
    }),
    comparison("agent-info on 32 partitions, beside rocminfo", 1.05, || {
        with_rocm(Stage::new("run agent-info", "rocminfo"), partitions())
    }),
    comparison("gpu-report on 8 stand-in NVIDIA GPUs, beside a Python script", 0.5, || {
        let node = nvidia::NvidiaNode::hgx_h100();
        let [python, script] = nvidia::python_reader()?;
        let peer = format!("'{}' '{}' --report", python.display(), script.display());
        let wrapper = node.wrapper()?.with_variable("PYTHONDONTWRITEBYTECODE", "");
        Ok(Stage::new("run gpu-report", peer).within(wrapper).keeping(node.machine.board.tree))
    }),
    comparison("gpu-report on this machine's GPUs, beside nvidia-smi -q", 1.0, || {
        Ok(Stage::new("run gpu-report", format!("'{}' -q", nvidia::real_smi()?.display())))
    }),
    comparison("urinfo -v on PoCL, beside a C program that only finds its device", 1.15, || {
        let peer = format!("'{}'", rig::c_program("ur_devices", &["-ldl"]).display());
        with_pocl(Stage::new("run urinfo -v", peer))
    }),
    comparison("fabric-info on libfabric 1.17, beside fi_info", 1.03, || {
        Ok(Stage::new("run fabric-info", "fi_info"))
    }),
    comparison("fabric-info on libfabric 2.6, beside fi_info", 0.2, || {
        let libraries = rig::lab("fabric26")?.join("lib");
        let wrapper = Wrapper::default().with_variable("LD_LIBRARY_PATH", libraries);
        Ok(Stage::new("run fabric-info", "fi_info").within(wrapper))
    }),
    comparison("events on a log of 32 MB, beside grep -E with the same patterns", 3.0, || {
        let tree = kernel_log::tree(32_000);
        // Writing to /dev/null, grep would stop at the first match.
        let peer = format!(
            "sh -c 'cd {}; LC_ALL=C grep -c -E -f patterns dev/kmsg >count'",
            tree.root().display()
        );
        Ok(Stage::new(on("run events --sysroot", &tree), peer).keeping(tree))
    }),
    comparison("A cached copy of nic-report, beside the built-in", 1.5, || {
        let cache = Tree::default();
        let stage = Stage::new("run nic-report --plugin-dir host/builtins", ours("run nic-report"));
        Ok(stage
            .within(Wrapper::default().with_variable("XDG_CACHE_HOME", cache.root()))
            .keeping(cache))
    }),
    comparison("health with ten installed check plugins, beside health alone", 1.5, || {
        let (node, site) = (server::with_rails(8), checks::install_ten()?);
        checks::add_cards(&node);
        let (arguments, cache) =
            (on("run health --fail-on never --sysroot", &node), site.path("cache"));
        let with_data = |name| format!("env 'XDG_DATA_HOME={}' ", site.path(name).display());
        let stage = Stage::new(&arguments, with_data("none") + &ours(&arguments));
        let wrapper = Wrapper::default()
            .with_variable("XDG_CACHE_HOME", cache)
            .with_variable("XDG_CONFIG_HOME", site.path("config"));
        Ok(Stage {
            launcher: with_data("data"),
            ..stage.within(wrapper).keeping(node).keeping(site)
        })
    }),
    comparison("health on 8 GPUs, beside gpu-report", 1.3, || {
        let node = nvidia::NvidiaNode::hgx_h100();
        let stage = Stage::new("run health --fail-on never", ours("run gpu-report"));
        Ok(stage.within(node.wrapper()?).keeping(node.machine.board.tree))
    }),
    comparison("check on 8 GPUs with a year's ledger, beside gpu-report", 1.5, || {
        let (node, state) = ledger::after_a_year()?;
        let check = on(&format!("{} --sysroot", on("check --state-dir", &state)), &node.tree);
        let stage = Stage::new(check, ours(&on("run gpu-report --sysroot", &node.tree)));
        Ok(stage.keeping(node.tree).keeping(state))
    }),
    comparison("capture on 8 GPUs, beside fi_info, the slowest tool", 1.15, || {
        capture(gpus::node(&[gpus::MI210; 8]))
    }),
    comparison("capture on 32 partitions, beside fi_info, the slowest tool", 1.15, || {
        capture(partitions())
    }),
    comparison("fleet on 10,000 nodes, beside zstd -dc piped to jq empty", 0.3, || {
        let nodes = fleet(10_000, false)?;
        let peer = format!("sh -c 'zstd -dcr {} | jq empty'", nodes.root().display());
        Ok(Stage { is_long: true, ..Stage::new(on("fleet", &nodes), peer).keeping(nodes) })
    }),
    comparison("query of one table on 10,000 nodes, beside fleet", 1.0, || beside_fleet(QUERY)),
    comparison("query of gpus on 10,000 nodes, beside fleet", 1.0, || {
        beside_fleet("query 'select model, count(*) from gpus group by 1' --from")
    }),
    comparison("health on 10,000 nodes, beside fleet", 2.0, || beside_fleet(HEALTH)),
    comparison("topology on 517 functions, beside lspci -vvv on the same tree", 1.0, || {
        let tree = lspci::h100_server(1)?;
        let peer = format!(
            "lspci -vvv -A linux-sysfs -O 'sysfs.path={}'",
            tree.path("sys/bus/pci").display()
        );
        Ok(Stage::new(on("run topology --sysroot", &tree), peer).keeping(tree))
    }),
    growth("topology on 5,170 functions, beside itself on 517", || {
        tenfold("run topology --sysroot", |scale| Ok(lspci::h100_server(scale.try_into()?)?))
    }),
    growth("fleet on 10,000 nodes, beside itself on 1,000", || {
        Ok(Stage { is_long: true, ..tenfold("fleet", |scale| fleet(1000 * scale, false))? })
    }),
    growth("query of one table on 10,000 nodes, beside itself on 1,000", || {
        Ok(Stage { is_long: true, ..tenfold(QUERY, |scale| fleet(1000 * scale, false))? })
    }),
    growth("health on 10,000 nodes, beside itself on 1,000", || {
        Ok(Stage { is_long: true, ..tenfold(HEALTH, |scale| fleet(1000 * scale, false))? })
    }),
    comparison(
        "fleet on 3,000 nodes that share no interface name, beside itself on 300, in CPU time",
        11.0,
        || {
            Ok(Stage {
                is_long: true,
                differs: true,
                counts_cpu_time: true,
                ..tenfold("fleet", |scale| fleet(300 * scale, true))?
            })
        },
    ),
    growth("nic-report --stats on 128,000 counters, beside itself on 12,800", || {
        let stage = tenfold("run nic-report --stats --sysroot", |scale| Ok(counters(1600 * scale)));
        Ok(Stage { is_long: true, ..stage? })
    }),
    growth("events on a log of 32 MB, beside itself on 3.2 MB", || {
        tenfold("run events --sysroot", |scale| Ok(kernel_log::tree(3200 * scale)))
    }),
    figure("health with a bundle of 255 MiB, beside openssl's SHA-256 of it", || {
        let site = checks::largest_bundle()?;
        let peer = format!("openssl sha256 '{}'", site.path("acme.bundle").display());
        let wrapper = Wrapper::default().with_variable("XDG_CONFIG_HOME", site.path("config"));
        Ok(Stage::new(on("run health --fail-on never --plugin-dir", &site), peer)
            .within(wrapper)
            .keeping(site))
    }),
    comparison("uplinks on 8 InfiniBand ports, beside smpquery and perfquery", 0.5, || {
        let (script, [scratch, node]) = fabric::simulated()?;
        let crowd = Crowd::new(&script)?;
        let [launcher, peer] = ["ours ", "theirs"]
            .map(|it| format!("{}{}/{it}", crowd.launcher(), scratch.root().display()));
        Ok(Stage { launcher, crowds: vec![crowd], ..Stage::new("run uplinks", peer) }
            .keeping(scratch)
            .keeping(node))
    }),
    comparison("uplinks on 10,000 nodes, beside fleet", 1.0, || {
        let nodes = fabric::cluster(10_000)?;
        Ok(Stage {
            is_long: true,
            ..Stage::new(on("run uplinks --from", &nodes), ours(&on("fleet", &nodes)))
                .keeping(nodes)
        })
    }),
    growth("health on 5,000 mounts, beside itself on 500", || {
        crowded(|count| {
            format!("for it in $(seq {count}); do mkdir $it; mount -t tmpfs none $it; done")
        })
    }),
    growth("health with a rule on 5,000 processes, beside itself on 500", || {
        crowded(|count| format!("for it in $(seq {count}); do sleep 3600 & done"))
    }),
];

const QUERY: &str = "query 'select firmware_version, count(*) from rdma_device group by 1' --from";
const HEALTH: &str = "run health --fail-on never --from";

fn beside_fleet(arguments: &str) -> Result<Stage> {
    let nodes = fleet(10_000, false)?;
    Ok(Stage {
        is_long: true,
        ..Stage::new(on(arguments, &nodes), ours(&on("fleet", &nodes))).keeping(nodes)
    })
}

/// One command on a tree of scale 10, beside itself on one of scale 1.
fn tenfold(arguments: &str, tree: impl Fn(u32) -> Result<Tree>) -> Result<Stage> {
    let (large, small) = (tree(10)?, tree(1)?);
    Ok(Stage::new(on(arguments, &large), ours(&on(arguments, &small)))
        .keeping(large)
        .keeping(small))
}

/// `health` on a node that a script has filled with 5,000 of something, beside one with 500.
fn crowded(script: impl Fn(u32) -> String) -> Result<Stage> {
    let (large, small) = (Crowd::new(&script(5000))?, Crowd::new(&script(500))?);
    let tree = Tree::default();
    let rule = "[[expect]]\nkind = 'process'\nwhere.state = 'zombie'\ncount = 0";
    let profile = tree.bytes("site.toml", rule);
    let arguments = format!("run health --fail-on never --profile '{}'", profile.display());
    let stage = Stage::new(&arguments, small.launcher() + &ours(&arguments));
    Ok(Stage { launcher: large.launcher(), crowds: vec![large, small], ..stage }.keeping(tree))
}

fn twelve_cards(peer: String) -> Result<Stage> {
    let tree = nics::twelve_pensando_cards();
    // An installed amd-smi has its byte code, and takes three times as long without.
    let wrapper =
        namespace::with_amdsmi(&tree.path("sys"))?.with_variable("PYTHONDONTWRITEBYTECODE", "");
    Ok(Stage::new("run nic-report", peer).within(wrapper).keeping(tree))
}

/// Eight ports with so many driver counters each.
fn counters(count: u32) -> Tree {
    let tree = server::with_rails(8);
    for (port, number) in (0..8).flat_map(|port| (0..count).map(move |number| (port, number))) {
        let folder = format!("sys/class/infiniband/mlx5_{port}/ports/1/hw_counters");
        tree.value(&format!("{folder}/rx{}_counter_{}", number / 40, number % 40), number);
    }
    tree
}

fn ours(arguments: &str) -> String {
    format!("'{}' {arguments}", binary().display())
}

fn on(arguments: &str, tree: &Tree) -> String {
    format!("{arguments} '{}'", tree.root().display())
}

/// With HSA, HIP, UR and libfabric all at work.
fn capture(gpus: Tree) -> Result<Stage> {
    let out = Tree::default();
    let arguments = format!("capture --output '{}'", out.path("node.json.zst").display());
    let stage = with_pocl(with_rocm(Stage::new(arguments, "fi_info").keeping(out), gpus)?)?;
    // PoCL aborts on the simulated /sys, which shows no memory.
    let wrapper = stage.wrapper.clone().with_variable("HWLOC_SYNTHETIC", "numa:1(memory=4GB) pu:2");
    Ok(stage.within(wrapper))
}

fn partitions() -> Tree {
    gpus::captured("topology-parsing-mi308")
        .unwrap_or_else(|_| gpus::node(&[gpus::MI300X_IN_FOUR; 8]))
}

fn with_rocm(stage: Stage, tree: Tree) -> Result<Stage> {
    let wrapper = namespace::with_gpus(&tree, Wrapper::default())?
        .with_variable("LD_LIBRARY_PATH", rig::lab("rocm63")?.join("lib"));
    Ok(stage.within(wrapper).keeping(tree))
}

fn with_pocl(stage: Stage) -> Result<Stage> {
    let cache = Tree::default();
    let wrapper = (stage.wrapper.clone())
        .with_variable("PROBE_HOST_LIB_UR", rig::lab("ur2026")?.join("lib/libur_loader.so.0"))
        .with_variable("POCL_CACHE_DIR", cache.root());
    Ok(stage.within(wrapper).keeping(cache))
}

/// Snapshots of servers with 8 GPUs and 8 NICs, each with its own name, identities and counters.
fn fleet(count: u32, has_own_interfaces: bool) -> Result<Tree> {
    let (server, folder) = (server::with_rails(8), Tree::default());
    let mut capture = Command::new(binary());
    let capture = capture.args(["capture", "--output", "-", "--node", "NAME", "--sysroot"]);
    let captured = capture.arg(server.root()).output()?;
    ensure!(captured.status.success(), "cannot capture the server");
    let template = String::from_utf8(captured.stdout)?;
    for number in 0..count {
        let interface = if has_own_interfaces { format!("net{number}x") } else { "ens".into() };
        let snapshot = (template.replace("\"NAME\"", &format!("\"n{number:05}\"")))
            .replace("\"ens", &format!("\"{interface}"))
            .replace("/ens", &format!("/{interface}"))
            .replace("MT2232X", &format!("MT{number}X"))
            .replace("0200:00ff", &format!("{number:04x}:00ff"))
            .replace(&(1u64 << 40).to_string(), &number.to_string());
        folder.bytes(
            &format!("n{number:05}.json.zst"),
            zstd::bulk::compress(snapshot.as_bytes(), 3)?,
        );
    }
    Ok(folder)
}

//! `test copies`: with the real ROCr over simulated copy engines, the real Unified Runtime on PoCL, and a stand-in for CUDA.

use std::process::{Command, Stdio};

use rig::{Tree, gpus, nvidia::NvidiaNode};
use serde_json::Value;

use crate::support::{
    Outcome, Run, eventually, need, probe_host, probe_host_in, read, rocm::Rocm, tool,
    verdicts::Alarms,
};

crate::cases![
    eight_amd_gpus_are_quiet_and_a_slow_a_wrong_and_a_stuck_one_are_each_named_alone,
    a_copy_that_never_ran_does_not_pass,
    a_failure_stands_until_the_gpu_passes_and_is_a_fact,
    a_gpu_in_use_is_left_alone,
    a_gpu_that_only_its_driver_shows_is_tested,
    a_link_that_stays_slow_under_load_warns_and_so_do_gpus_that_are_all_slow,
    interrupting_it_leaves_no_process,
    unified_runtime_copies_on_pocl,
    cuda_names_a_slow_gpu_and_leaves_a_busy_one_alone,
    a_real_nvidia_gpu_passes,
    a_node_with_no_gpu_is_skipped_and_a_terminal_sees_progress,
];

struct Node(Tree, Rocm);

impl Node {
    fn of(gpus: usize, rocm: Rocm) -> Self {
        let tree = gpus::node(&vec![gpus::MI210; gpus]);
        // The simulated engines are far slower than any real link.
        tree.bytes("site.toml", "tests.floor = 0");
        Self(tree, rocm)
    }

    fn id(&self, gpu: usize) -> String {
        read(self.0.path(&format!("{}/{}/gpu_id", gpus::NODES, gpu + 1))).trim().into()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = probe_host_in(&self.1.on(&self.0), line);
        command
            .env("LD_PRELOAD", rig::c_library("copy_engines", &["-ldl", "-lpthread"]))
            .env("COPY_RATE", "8e8");
        command.current_dir(self.0.root());
        command
    }

    fn test(&self, faults: &[(&str, usize)], flags: &str) -> Outcome {
        let mut command =
            self.command(&format!("test copies --state-dir state --profile site.toml {flags}"));
        command.envs(faults.iter().map(|(fault, gpu)| (fault, self.id(*gpu)))).outcome()
    }
}

fn address(gpu: usize) -> String {
    format!("0000:{:x}:00.0", 0xe3 - 0x10 * gpu)
}

fn codes(outcome: &Outcome) -> Vec<String> {
    let words =
        |it: &Value| ["status", "code", "subject"].map(|key| it[key].as_str().unwrap()).join(" ");
    Alarms::of(outcome).0.iter().map(words).collect()
}

fn eight_amd_gpus_are_quiet_and_a_slow_a_wrong_and_a_stuck_one_are_each_named_alone() {
    let node = Node::of(8, Rocm::Six);
    let healthy = node.test(&[], "").exits(0).prints("ok: 8 of 8 GPUs passed");
    let rates = healthy
        .stdout
        .lines()
        .take(10)
        .flat_map(|it| it.split_whitespace())
        .filter(|it| it.starts_with("0.") && it.len() == 4);
    assert_eq!(rates.count(), 8 * 9, "{}", healthy.stdout);
    let faulty = node
        .test(&[("COPY_SLOW", 1), ("COPY_WRONG", 4), ("COPY_STUCK", 6)], "--format json")
        .exits(2);
    assert_eq!(
        codes(&faulty),
        [("hung", 6), ("wrong-data", 4), ("slow", 1)]
            .map(|(code, gpu)| format!("fail {code} GPU {}", address(gpu)))
    );
}

fn a_copy_that_never_ran_does_not_pass() {
    let outcome = Node::of(2, Rocm::Five).test(&[("COPY_IDLE", 0)], "--format json").exits(2);
    assert_eq!(codes(&outcome), [format!("fail wrong-data GPU {}", address(0))]);
}

fn a_failure_stands_until_the_gpu_passes_and_is_a_fact() {
    let node = Node::of(2, Rocm::Six);
    let run = |line: &str| node.command(&format!("{line} --state-dir state")).outcome();
    node.test(&[], "").exits(0);
    ["a", "b"].iter().for_each(|it| {
        _ = run(&format!(
            "capture --node {it} --output {}/%h.json",
            node.0.folder("nodes").display()
        ))
    });
    node.test(&[("COPY_WRONG", 1)], "").exits(2);
    run("check --only tests")
        .exits(2)
        .prints("bytes arrived wrong")
        .prints("when the device passes that test");
    run("health --only tests --ticket").prints(&address(1)).prints("test copies");
    run("history").prints("test copies");
    run("capture --node c --output nodes/c.json");

    let offline = |line: &str| probe_host(line).current_dir(node.0.root()).outcome();
    offline("test copies --from nodes/c.json")
        .exits(2)
        .prints("wrong-data")
        .prints("1 of 2 GPUs passed");
    offline("health --only tests --from nodes --hostlist").exits(2).prints("c\n");
    offline("fleet nodes").prints(&format!("test copies of GPU {}", address(1)));
    let mut query = probe_host("query --format csv --from nodes");
    query.arg("select node, target from ledger_measurement where outcome = 'wrong-data'");
    query.current_dir(node.0.root()).outcome().prints(&format!("c,GPU {}", address(1)));

    node.test(&[], "").exits(0);
    run("health --only tests").exits(0);
    node.test(&[("COPY_WRONG", 1)], "").exits(2);
    run(&format!("acknowledge --device {}", address(1))).exits(0).prints("Ended: fail tests");
    run("health --only tests").exits(0);
}

fn a_gpu_in_use_is_left_alone() {
    let node = Node::of(2, Rocm::Six);
    node.0.value(&format!("sys/class/kfd/kfd/proc/4242/vram_{}", node.id(0)), 1 << 30);
    node.0.value(&format!("sys/class/kfd/kfd/proc/4242/vram_{}", node.id(1)), 0);
    node.test(&[("COPY_STUCK", 0)], "")
        .exits(0)
        .prints("a process is using it")
        .prints("1 of 1 GPUs passed");
}

fn a_gpu_that_only_its_driver_shows_is_tested() {
    let node = Node::of(1, Rocm::Six);
    std::fs::remove_dir_all(node.0.path("sys/bus/pci/devices")).unwrap();
    node.test(&[("COPY_WRONG", 0)], "").exits(2).prints("bytes arrived wrong");
}

fn a_link_that_stays_slow_under_load_warns_and_so_do_gpus_that_are_all_slow() {
    let mut node = nvidia_node();
    let gpus = Vec::from_iter(node.machine.gpus.iter().take(2).map(|it| it.address.clone()));
    node.machine
        .tree
        .value(&format!("sys/bus/pci/devices/{}/current_link_speed", gpus[0]), "2.5 GT/s PCIe");
    node.set(1, "event_reasons", 0x80);
    let ignored = Vec::from_iter(node.machine.gpus.iter().skip(2).map(|it| &it.address));
    let with = |floor: &str| {
        node.machine.tree.bytes("site.toml", format!("ignore = {ignored:?}\n{floor}"));
        codes(&on_cuda(&node, &[]))
    };
    assert_eq!(
        with("tests.floor = 0"),
        [format!("warn slow-link GPU {}", gpus[0]), format!("warn throttled GPU {}", gpus[1])]
    );
    assert_eq!(with(""), [0, 1].map(|it| format!("warn under-floor GPU {}", gpus[it])));
    assert_eq!(
        with("tests.floor = 50"),
        [0, 1].map(|it| format!("fail under-floor GPU {}", gpus[it]))
    );
}

fn interrupting_it_leaves_no_process() {
    let node = Node::of(1, Rocm::Six);
    let mut command = node.command("test copies --state-dir state --timeout 600");
    let mut host = command.env("COPY_STUCK", node.id(0)).stdout(Stdio::null()).spawn().unwrap();
    let is_copying = |id: &&str| {
        std::fs::read_to_string(format!("/proc/{id}/maps")).is_ok_and(|it| it.contains("libhsa"))
    };
    let worker = eventually("the worker has started", || {
        read(format!("/proc/{0}/task/{0}/children", host.id()))
            .split_whitespace()
            .find(is_copying)
            .map(String::from)
    });
    tool("kill", &format!("-INT {}", host.id())).outcome().exits(0);
    assert!(!host.wait().unwrap().success());
    eventually("the worker has gone", || (!is_copying(&&*worker)).then_some(()));
}

fn unified_runtime_copies_on_pocl() {
    need(rig::file("/etc/OpenCL/vendors/pocl.icd"));
    for release in ["ur2025", "ur2026"] {
        let (scratch, loader) =
            (Tree::default(), need(rig::lab(release)).join("lib/libur_loader.so.0"));
        // Two devices share this machine's cores with other tests.
        scratch.bytes("site.toml", "tests = { warn-under = 100, fail-under = 100 }");
        let mut command = probe_host(&format!(
            "test copies --state-dir state --profile site.toml --format json --lib ur={}",
            loader.display()
        ));
        command
            .current_dir(scratch.root())
            .env("POCL_DEVICES", "pthread pthread")
            .env("POCL_CACHE_DIR", scratch.root());
        let measurements = command.outcome().exits(0).json()["data"]["measurements"].take();
        let is_done = |it: &&Value| it["outcome"] == "done" && it["rate"].as_f64() > Some(0.0);
        assert_eq!(
            measurements.as_array().unwrap().iter().filter(is_done).count(),
            6,
            "{measurements}"
        );
    }
}

fn nvidia_node() -> NvidiaNode {
    let mut node = NvidiaNode::hgx_h100();
    node.set_all("processes", 0);
    node.machine.tree.bytes("site.toml", "tests.floor = 0");
    node
}

fn on_cuda(node: &NvidiaNode, faults: &[(&str, &str)]) -> Outcome {
    let include = need(rig::lab("cuda-headers")).join("targets/x86_64-linux/include");
    let library = rig::c_library("cuda", &["-I", include.to_str().unwrap()]);
    let line = format!(
        "test copies --state-dir state --profile site.toml --format json --lib cuda={}",
        library.display()
    );
    let gpus =
        Vec::from_iter(node.machine.gpus.iter().map(|it| it.address.to_uppercase())).join(",");
    let mut command = probe_host_in(&need(node.wrapper()), &line);
    command
        .current_dir(node.machine.tree.root())
        .env("CUDA_GPUS", gpus)
        .envs(faults.iter().copied())
        .outcome()
}

fn cuda_names_a_slow_gpu_and_leaves_a_busy_one_alone() {
    let mut node = nvidia_node();
    (4..8).for_each(|it| node.set(it, "processes", 1));
    (4..8).for_each(|it| node.set(it, "memory", "81559 551 40000"));
    let outcome =
        on_cuda(&node, &[("CUDA_SLOW", "1"), ("CUDA_WRONG", "2"), ("CUDA_UNTOUCHABLE", "5")]);
    let gpu = |it: usize| &node.machine.gpus[it].address;
    assert_eq!(
        codes(&outcome),
        [format!("fail slow GPU {}", gpu(1)), format!("fail wrong-data GPU {}", gpu(2))]
    );
    assert_eq!(outcome.stdout.matches("\"in-use\"").count(), 4);
}

fn a_real_nvidia_gpu_passes() {
    need(rig::nvidia::real_smi());
    let scratch = Tree::default();
    let outcome =
        probe_host("test copies --format json --state-dir").arg(scratch.root()).outcome().exits(0);
    assert_eq!(outcome.json()["data"]["status"], "ok");
}

fn a_node_with_no_gpu_is_skipped_and_a_terminal_sees_progress() {
    let node = Node::of(0, Rocm::Five);
    node.test(&[], "").succeeds_quietly().prints("skip: no GPU was tested");
    let node = Node::of(1, Rocm::Six);
    let inner = node.command("test copies --state-dir state --profile site.toml");
    let mut terminal = tool("python3", "-c");
    terminal
        .arg("import pty, sys; pty.spawn(sys.argv[1:])")
        .arg(inner.get_program())
        .args(inner.get_args());
    terminal
        .envs(inner.get_envs().filter_map(|it| Some((it.0, it.1?))))
        .env("TERM", "xterm")
        .current_dir(node.0.root());
    terminal.outcome().prints("copies: starting").prints("1 of 1 GPUs passed");
}

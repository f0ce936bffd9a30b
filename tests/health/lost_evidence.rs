//! Whatever one thing of a live node cannot be read, a faulty node does not pass and a healthy one does not fail.

use std::{
    collections::BTreeMap,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use fastrand::Rng;
use rig::{
    Tree,
    machines::{self, CX7_INFINIBAND, CX7_ROCE, H100},
    nvidia::{NvidiaNode, TO_SWITCH},
};

use crate::support::{Outcome, Run, need, nvidia::NOT_SIMULATED, probe_host_in, verdicts::Alarms};

crate::cases![
    a_faulty_node_never_passes,
    a_device_whose_model_cannot_be_read_is_not_passed_over,
    a_healthy_node_never_fails
];

/// The GPU and the rail that have the faults.
const VICTIM: usize = 1;
/// How many losses each fault gets: of its own traces, of whole sources, of the victims, and of anything.
const DRAWS: [usize; 4] = [2, 1, 2, 1];
const NO_PERMISSION: &str = "!4";
const UNKNOWN_ERROR: &str = "!999";

/// The check that finds it, and how to plant it.
type Fault = (&'static str, fn(&mut NvidiaNode));

const FAULTS: &[Fault] = &[
    ("pcie-link", |it| it.machine.train(&it.machine.gpu_slots[VICTIM], (32.0, 8))),
    ("pcie-link", |it| it.machine.train(&it.machine.rails[VICTIM].part.slot, (32.0, 4))),
    ("pcie-link", |it| it.set(VICTIM, "width", 8)),
    ("pcie-errors", |it| it.machine.drop_off_the_bus(&it.machine.rails[VICTIM].part.address)),
    ("pcie-errors", |it| {
        it.machine.tree.pci_value(&it.addresses[VICTIM], "aer_dev_fatal", "TOTAL_ERR_FATAL 1")
    }),
    ("acs", |it| {
        let port = it.machine.gpu_slots[VICTIM].bridge.as_ref().unwrap();
        it.machine.tree.set_config(port, rig::pcie::ACS_CONTROL, &[0b1_1101])
    }),
    ("port-state", |it| it.machine.pull_cable(&it.machine.rails[VICTIM])),
    ("port-state", |it| port_value(it, "rate", "100 Gb/sec (4X)")),
    ("rdma-errors", |it| port_value(it, "counters/link_downed", "255")),
    ("rdma-errors", |it| port_value(it, "counters/symbol_error", "40000")),
    ("firmware", |it| it.machine.tree.value(&format!("{}/fw_ver", rdma_device(it)), "1.0")),
    ("firmware", |it| it.set(VICTIM, "vbios", "96.00.30.00.01")),
    ("layers", |it| it.machine.tree.remove(&rdma_device(it))),
    ("layers", |it| it.machine.tree.bind_driver(&it.machine.gpus[VICTIM].folder, "nouveau")),
    ("device-count", |it| it.machine.take_out(&it.machine.rails[VICTIM].part)),
    ("gpu-memory", |it| it.set(VICTIM, "volatile.dram_uncorrectable", 2)),
    ("gpu-memory", |it| it.set(VICTIM, "remapped", "0 1 1 1")),
    ("gpu-memory", |it| it.set(VICTIM, "sram_threshold", 1)),
    ("gpu-memory", |it| it.set(VICTIM, "unrepairable", 1)),
    ("gpu-state", |it| it.set(VICTIM, "handle", "!15")),
    ("gpu-state", |it| it.set(VICTIM, "GET_GPU_RECOVERY_ACTION.0", 1)),
    ("gpu-state", |it| it.set(VICTIM, "inforom_check", "!14")),
    ("gpu-links", |it| it.link_state(VICTIM, 2, 0)),
    ("gpu-fabric", |it| it.set(VICTIM, "fabric", "2 0 0 00000000000000000000000000000000")),
    ("gpu-slowdown", |it| it.set(VICTIM, "event_reasons", "0x8")),
    ("gpu-slowdown", |it| it.set(VICTIM, "margin", -3)),
    ("gpu-driver", |it| it.set("system", "init", "!18")),
    ("kernel-log", |it| {
        let gpu = it.addresses[VICTIM].trim_end_matches(".0");
        let record =
            format!("4,1,9000000,-;NVRM: Xid (PCI:{gpu}): 79, GPU has fallen off the bus.");
        it.machine.tree.value("dev/kmsg", record)
    }),
    ("memory-errors", |it| it.machine.tree.value(&format!("{MEMORY}/ue_count"), 1)),
    ("sensors", |it| it.machine.tree.value(&format!("{SENSOR}/temp1_input"), 104_000)),
];
const ETHERNET_FAULTS: &[Fault] = &[
    ("mtu", |it| it.machine.interface_value(&it.machine.rails[VICTIM], "mtu", 1500)),
    ("roce-gid", |it| {
        let rail = &it.machine.rails[VICTIM];
        it.machine.gids(&rail.rdma_device, 0, rail.interface.as_ref().unwrap(), false)
    }),
];
const MEMORY: &str = "sys/devices/system/edac/mc/mc0";
const SENSOR: &str = "sys/devices/platform/coretemp.0/hwmon/hwmon0";

fn rdma_device(node: &NvidiaNode) -> String {
    format!("sys/class/infiniband/{}", node.machine.rails[VICTIM].rdma_device)
}

fn port_value(node: &NvidiaNode, file: &str, value: &str) {
    node.machine.port_value(&node.machine.rails[VICTIM], file, value);
}

fn healthy(is_ethernet: bool) -> NvidiaNode {
    let rail = if is_ethernet { CX7_ROCE } else { CX7_INFINIBAND };
    let mut node = NvidiaNode::of(machines::with_switches(H100, rail, 4));
    (0..4).for_each(|gpu| node.links(gpu, 4, vec![(TO_SWITCH, "0000:ff:00.0".into()); 4]));
    let tree = &node.machine.tree;
    tree.values(MEMORY, &[("mc_name", &"Simulated"), ("ue_count", &0), ("ce_count", &0)]);
    tree.values(
        SENSOR,
        &[("name", &"coretemp"), ("temp1_input", &41_000), ("temp1_crit", &100_000)],
    );
    tree.link("sys/class/hwmon/hwmon0", SENSOR);
    node
}

#[derive(Clone, Debug)]
enum Loss {
    /// A file or a folder that may not be opened.
    Denied(PathBuf),
    /// A file whose read gives an error.
    Broken(PathBuf),
    /// One of NVML's values, with the status that it gives instead.
    Refused(String, &'static str),
    Library,
    /// A source that the site's policy denies.
    Source(&'static str),
}

impl Loss {
    fn is_of_a_victim(&self, node: &NvidiaNode) -> bool {
        let root_bus = Path::new(&node.machine.gpus[VICTIM].folder).iter().nth(2).unwrap();
        match self {
            Self::Denied(path) | Self::Broken(path) => path.iter().any(|it| it == root_bus),
            Self::Refused(name, _) => name.starts_with(&format!("{VICTIM}.")),
            Self::Library | Self::Source(_) => false,
        }
    }
}

/// All that a node shows, by what would be lost with it.
#[derive(Default)]
struct Evidence {
    files: BTreeMap<PathBuf, Vec<u8>>,
    values: BTreeMap<String, String>,
}

impl Evidence {
    fn of(node: &NvidiaNode) -> Self {
        let mut files = BTreeMap::new();
        let mut paths = Vec::from(["sys", "proc", "dev"].map(|it| node.machine.tree.path(it)));
        while let Some(path) = paths.pop() {
            match fs::read_dir(&path) {
                _ if path.is_symlink() => {}
                Ok(entries) => paths.extend(entries.map(|it| it.unwrap().path())),
                Err(_) => drop(files.insert(path.clone(), fs::read(path).unwrap())),
            }
        }
        Self { files, values: node.values().clone() }
    }

    /// The ways to lose what differs from `other`.
    fn losses_beyond(&self, other: &Self, tree: &Tree) -> Vec<Loss> {
        let mut losses = Vec::new();
        for (file, _) in self.files.iter().filter(|it| other.files.get(it.0) != Some(it.1)) {
            losses.push(Loss::Denied(file.clone()));
            // The others are mounted one by one.
            if file.starts_with(tree.path("sys")) {
                losses.push(Loss::Broken(file.clone()));
                losses.push(Loss::Denied(file.parent().unwrap().into()));
            }
        }
        for (key, _) in self.values.iter().filter(|it| other.values.get(it.0) != Some(it.1)) {
            losses.push(Loss::Refused(key.clone(), NO_PERMISSION));
            // A GPU that does not open for an unknown reason is itself the fault.
            if !key.ends_with(".handle") {
                losses.push(Loss::Refused(key.clone(), UNKNOWN_ERROR));
            }
        }
        losses
    }
}

fn whole_sources(tree: &Tree) -> Vec<Loss> {
    let lists = ["bus/pci/devices", "class/infiniband", "class/net", "class/hwmon"];
    let lists = lists.map(|it| Loss::Denied(tree.path(&format!("sys/{it}"))));
    let sources = ["system", "kmsg", "nvml"].map(Loss::Source);
    lists.into_iter().chain(sources).chain([Loss::Library]).collect()
}

fn health(node: &NvidiaNode, has_library: bool) -> Outcome {
    let wrapper = need(if has_library { node.wrapper() } else { node.without_library() });
    let arguments = format!("run health --format json --skip {NOT_SIMULATED}");
    let mut command = probe_host_in(&need(wrapper.without_capabilities()), &arguments);
    command.env("XDG_CONFIG_HOME", node.machine.tree.path("config")).outcome()
}

/// The node is as it was afterwards.
fn health_after(loss: &Loss, node: &mut NvidiaNode) -> Outcome {
    let (aside, config) = (node.machine.tree.path("aside"), "config/probe-host/config.toml");
    let set_mode = |path: &Path, mode| fs::set_permissions(path, mode).unwrap();
    match loss {
        Loss::Denied(path) => {
            let mode = path.metadata().unwrap().permissions();
            set_mode(path, Permissions::from_mode(0o000));
            let outcome = health(node, true);
            set_mode(path, mode);
            outcome
        }
        Loss::Broken(file) => {
            fs::rename(file, &aside).and_then(|()| fs::create_dir(file)).unwrap();
            let outcome = health(node, true);
            fs::remove_dir(file).and_then(|()| fs::rename(&aside, file)).unwrap();
            outcome
        }
        Loss::Refused(name, status) => {
            let (value, (device, key)) =
                (node.values()[name].clone(), name.split_once('.').unwrap());
            node.set(device, key, status);
            let outcome = health(node, true);
            node.set(device, key, value);
            outcome
        }
        Loss::Library => health(node, false),
        Loss::Source(name) => {
            node.machine.tree.bytes(config, format!("policy.deny.health = ['{name}']"));
            let outcome = health(node, true);
            node.machine.tree.remove(config);
            outcome
        }
    }
}

fn a_faulty_node_never_passes() {
    let (mut random, mut passes) = (Rng::with_seed(24), Vec::new());
    let faults =
        FAULTS.iter().map(|it| (it, false)).chain(ETHERNET_FAULTS.iter().map(|it| (it, true)));
    for (&(check, plant), needs_ethernet) in faults {
        let mut node = healthy(needs_ethernet || random.bool());
        let before = Evidence::of(&node);
        plant(&mut node);
        let findings = health(&node, true).json()["findings"].take();
        let is_found = |it: &serde_json::Value| {
            it["check"] == check && (it["status"] == "fail" || it["status"] == "warn")
        };
        assert!(findings.as_array().unwrap().iter().any(is_found), "{check}: {findings:#}");

        // Most of a node has nothing to do with the fault, so the fault's own traces are drawn apart.
        let (after, tree) = (Evidence::of(&node), &node.machine.tree);
        let all = after.losses_beyond(&Evidence::default(), tree);
        let near = all.iter().filter(|it| it.is_of_a_victim(&node)).cloned().collect();
        let pools = [after.losses_beyond(&before, tree), whole_sources(tree), near, all];
        let drawn =
            pools.into_iter().zip(DRAWS).map(|(pool, count)| random.choose_multiple(pool, count));
        for loss in Vec::from_iter(drawn.flatten()) {
            if !matches!(health_after(&loss, &mut node).status, Some(1..=3)) {
                passes.push(format!("{check} after {loss:?}"));
            }
        }
    }
    assert!(passes.is_empty(), "{passes:#?}");
}

fn a_healthy_node_never_fails() {
    let (mut random, mut failures) = (Rng::with_seed(25), Vec::new());
    for is_ethernet in [false, true] {
        let mut node = healthy(is_ethernet);
        health(&node, true).exits(0);
        let tree = &node.machine.tree;
        let all = Evidence::of(&node).losses_beyond(&Evidence::default(), tree);
        for loss in [whole_sources(tree), random.choose_multiple(all, 30)].concat() {
            let outcome = health_after(&loss, &mut node);
            if !matches!(outcome.status, Some(0 | 1 | 3)) {
                failures.push(format!("{loss:?}: {}", outcome.json()["data"]["brief"]));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

/// Such a device is like no other, so every comparison would leave it out.
fn a_device_whose_model_cannot_be_read_is_not_passed_over() {
    let mut node = healthy(true);
    let layer = format!("{}/ports/1/link_layer", rdma_device(&node));
    let card = format!("{}/subsystem_device", node.machine.gpus[VICTIM].folder);
    for (file, checks) in [(layer, "port-state, mtu, roce-gid, rdma-errors"), (card, "firmware")] {
        let loss = Loss::Denied(node.machine.tree.path(&file));
        let findings = Alarms::of(&health_after(&loss, &mut node).exits(3)).0;
        assert!(findings.len() == 1 && findings[0].to_string().contains(checks), "{findings:#?}");
    }
    node.set(VICTIM, "width", 8);
    health_after(&Loss::Refused(format!("{VICTIM}.name"), UNKNOWN_ERROR), &mut node).exits(2);
}

//! Nodes with NVIDIA's GPUs. Its library is licensed only for its hardware, so here a stand-in answers, from a table of values.

mod replay;
pub mod smi;

use std::{
    collections::BTreeMap, fmt::Display, os::unix::fs::symlink, path::PathBuf, process::Command,
};

use crate::{
    Missing, c_library, lab,
    machines::{self, CX7_INFINIBAND, Machine},
    namespace::{self, Wrapper},
};

pub const TO_GPU: u8 = 0;
pub const TO_SWITCH: u8 = 2;
/// Completed with success, in no clique.
pub const JOINED: &str = "3 0 0 00000000000000000000000000000000";

/// The first GPU of `nvidia-smi -q` on an 8 x H100 server with driver 535 (leptonai/gpud), with what later drivers add.
const H100: &[(&str, &str)] = &[
    ("name", "NVIDIA H100 80GB HBM3"),
    ("part", "692-2G520-0200-000"),
    ("vbios", "96.00.74.00.0D"),
    ("inforom", "G520.0200.00.05"),
    ("inforom_check", "passes"),
    ("gsp", DRIVER),
    ("architecture", "9"),
    ("capability", "9.0"),
    ("virtualization", "0"),
    ("persistence", "1"),
    ("compute_mode", "0"),
    ("mig_mode", "0 0"),
    ("memory", "81559 551 0"),
    ("ecc_mode", "1 1"),
    ("sram_threshold", "0"),
    ("repairs", "0 0"),
    ("unrepairable", "0"),
    ("remapped", "0 0 0 0"),
    ("temperature", "29"),
    ("margin", "56"),
    ("MEMORY_TEMP.0", "39"),
    ("TEMPERATURE_SHUTDOWN_TLIMIT.0", "-8"),
    ("TEMPERATURE_SLOWDOWN_TLIMIT.0", "-2"),
    ("TEMPERATURE_GPU_MAX_TLIMIT.0", "0"),
    ("GET_GPU_RECOVERY_ACTION.0", "0"),
    ("utilization", "0 0"),
    ("power", "67740"),
    ("power_limit", "700000"),
    ("default_power_limit", "700000"),
    ("clock.sm", "345"),
    ("clock.memory", "2619"),
    ("max_clock.sm", "1980"),
    ("max_clock.memory", "2619"),
    ("event_reasons", "0x1"),
    ("width", "16"),
    ("max_width", "16"),
    ("generation", "5"),
    ("max_generation", "5"),
    ("replays", "67"),
    ("fabric", JOINED),
    ("c2c", "0"),
];
pub const DRIVER: &str = "580.65.06";

pub struct NvidiaNode {
    pub machine: Machine,
    /// Each GPU's, in order.
    pub addresses: Vec<String>,
    /// `tests/rig/c/nvml.c` has the keys.
    values: BTreeMap<String, String>,
}

impl NvidiaNode {
    /// With 18 links from each GPU to the four NVSwitches.
    pub fn hgx_h100() -> Self {
        let mut node = Self::of(machines::hgx_h100(CX7_INFINIBAND));
        let switches = Vec::from_iter(node.machine.nvswitches.iter().map(|it| it.address.clone()));
        for gpu in 0..8 {
            node.links(gpu, 18, (0..18).map(|link| (TO_SWITCH, switches[link * 4 / 18].clone())));
        }
        node
    }

    /// The machine's GPUs answer as H100s with no links. Their serials and UUIDs are made up, and their minors are not their indexes.
    pub fn of(machine: Machine) -> Self {
        let addresses = Vec::from_iter(machine.gpus.iter().map(|gpu| gpu.address.clone()));
        let mut node = Self::with_driver(machine, DRIVER, 13_000);
        for (gpu, address) in addresses.iter().enumerate() {
            node.add_gpu(
                address,
                0x2330,
                (gpu + 2) % addresses.len(),
                "NVIDIA H100 80GB HBM3",
                &Self::uuid(gpu),
            );
            H100.iter().for_each(|(key, value)| node.set(gpu, key, value));
            node.set(gpu, "serial", 1_650_000_000_000 + gpu);
            node.set(gpu, "module", gpu + 1);
            for span in ["volatile", "aggregate"] {
                for count in [
                    "dram_correctable",
                    "dram_uncorrectable",
                    "sram_correctable",
                    "sram_uncorrectable",
                ] {
                    node.set(gpu, &format!("{span}.{count}"), 0);
                }
            }
        }
        node
    }

    pub fn uuid(gpu: usize) -> String {
        format!("GPU-a{gpu}5c0de0-0000-4000-8000-00000000000{gpu}")
    }

    fn with_driver(machine: Machine, version: &str, cuda: u32) -> Self {
        let (tree, banner) =
            (&machine.tree, "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64");
        tree.values("sys/module/nvidia", &[("initstate", &"live"), ("version", &version)]);
        tree.value("proc/driver/nvidia/version", format!("{banner}  {version}  Release Build"));
        tree.value("proc/uptime", "86400.00 86400.00");
        tree.bytes("dev/nvidiactl", "");
        tree.value("dev/kmsg", "5,0,0,-;Linux version 6.8.0");
        let mut node = Self { machine, addresses: Vec::new(), values: BTreeMap::new() };
        node.set("system", "init", "succeeds");
        node.set("system", "driver", version);
        node.set("system", "library", format!("{}.{version}", cuda / 1000));
        node.set("system", "cuda", cuda);
        node
    }

    fn add_gpu(&mut self, address: &str, device_id: u16, minor: usize, name: &str, uuid: &str) {
        let (gpu, tree) = (self.addresses.len(), &self.machine.tree);
        tree.bytes(&format!("dev/nvidia{minor}"), "");
        tree.value(
            &format!("proc/driver/nvidia/gpus/{address}/information"),
            format!(
                "Model: \t\t {name}\nIRQ:   \t\t 16\nGPU UUID: \t {uuid}\nVideo BIOS: \t 96.00.74.00.0d\nBus Type: \t PCIe\n\
                 Bus Location: \t {address}\nDevice Minor: \t {minor}\nGPU Firmware: \t {DRIVER}\nGPU Excluded:\t No"
            ),
        );
        self.addresses.push(address.into());
        self.set(gpu, "handle", "opens");
        self.set(gpu, "pci", format!("{address} {device_id:04x}10de"));
        self.set(gpu, "file", minor);
        self.set(gpu, "name", name);
        self.set(gpu, "uuid", uuid);
    }

    /// `device` is a GPU's number, `system`, or an instance such as `0.mig1`.
    pub fn set(&mut self, device: impl Display, key: &str, value: impl Display) {
        self.values.insert(format!("{device}.{key}"), value.to_string());
    }

    /// By `DEVICE.KEY`.
    pub fn values(&self) -> &BTreeMap<String, String> {
        &self.values
    }

    pub fn set_all(&mut self, key: &str, value: impl Display) {
        (0..self.addresses.len()).for_each(|gpu| self.set(gpu, key, &value));
    }

    /// Makes every key of a GPU's that starts so unsupported.
    pub fn unset(&mut self, gpu: usize, start: &str) {
        self.values.retain(|key, _| !key.starts_with(&format!("{gpu}.{start}")));
    }

    /// The first of its `count` links lead to these, and the others are down.
    pub fn links(
        &mut self,
        gpu: usize,
        count: usize,
        peers: impl IntoIterator<Item = (u8, String)>,
    ) {
        let peers = Vec::from_iter(peers);
        self.set(gpu, "NVLINK_LINK_COUNT.0", count);
        self.set(
            gpu,
            "NVSWITCH_CONNECTED_LINK_COUNT.0",
            peers.iter().filter(|it| it.0 == TO_SWITCH).count(),
        );
        for link in 0..count {
            self.link_state(gpu, link, (link < peers.len()).into());
            for count in ["REPLAY", "RECOVERY", "CRC"] {
                self.set(gpu, &format!("NVLINK_ERROR_DL_{count}.{link}"), 0);
            }
        }
        for (link, (peer_type, address)) in peers.iter().enumerate() {
            self.set(gpu, &format!("peer_type.{link}"), peer_type);
            self.set(gpu, &format!("peer.{link}"), address);
            self.set(gpu, &format!("NVLINK_GET_SPEED.{link}"), 26_562);
        }
    }

    pub fn link_state(&mut self, gpu: usize, link: usize, state: u8) {
        self.set(gpu, &format!("NVLINK_GET_STATE.{link}"), state);
        self.set(gpu, &format!("link_is_active.{link}"), u8::from(state == 1));
    }

    /// Where in the tree a GPU's device file is.
    pub fn device_file(&self, gpu: usize) -> String {
        format!("dev/nvidia{}", self.values[&format!("{gpu}.file")])
    }

    /// A command sees the node's `/sys`, `/dev` and driver, and the stand-in with the values as they are now.
    pub fn wrapper(&self) -> Result<Wrapper, Missing> {
        let tree = &self.machine.tree;
        let lines = self.values.iter().map(|(key, value)| format!("{key} {value}\n"));
        let (values, link) = (
            tree.bytes("nvml-values", String::from_iter(lines)),
            tree.folder("lib").join("libnvidia-ml.so.1"),
        );
        if link.symlink_metadata().is_err() {
            symlink(stand_in()?, link).unwrap();
        }
        Ok((self.without_library()?.with_variable("LD_LIBRARY_PATH", tree.path("lib")))
            .with_variable("NVML_NODE", values)
            .with_variable("PYTHONPATH", lab("nvml")?))
    }

    pub fn without_library(&self) -> Result<Wrapper, Missing> {
        let setup = r#"mkdir -p "$1/proc/driver"
            for file in null zero urandom; do touch "$1/dev/$file"; mount --bind /dev/$file "$1/dev/$file"; done
            mount --rbind "$1/dev" /dev
            mount --bind "$1/sys" /sys
            for name in driver cpuinfo uptime; do mount --bind "$1/proc/$name" /proc/$name; done"#;
        namespace::after(setup, &[self.machine.tree.root()])
    }
}

pub fn include_folder() -> Result<PathBuf, Missing> {
    Ok(lab("nvml")?.join("nvidia/cu13/include"))
}

fn stand_in() -> Result<PathBuf, Missing> {
    Ok(c_library(
        "nvml",
        &["-Wno-deprecated-declarations", "-I", &include_folder()?.to_string_lossy()],
    ))
}

/// The words that read every value through NVIDIA's Python bindings.
pub fn python_reader() -> Result<[PathBuf; 2], Missing> {
    Ok([crate::file("/usr/bin/python3")?, crate::root().join("tests/rig/python/nvml_values.py")])
}

/// NVIDIA's own tool, on a machine that has its hardware.
pub fn real_smi() -> Result<PathBuf, Missing> {
    let lists_one = |tool: &PathBuf| {
        Command::new(tool).arg("-L").output().is_ok_and(|it| it.stdout.starts_with(b"GPU 0"))
    };
    let tool = crate::file("/dev/nvidiactl").and_then(|_| crate::program("nvidia-smi"));
    tool.ok().filter(lists_one).ok_or(Missing { what: "an NVIDIA GPU".into(), is_excused: true })
}

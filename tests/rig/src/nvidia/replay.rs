//! Makes the stand-in answer as a real machine did in a capture of `nvidia-smi`.

use super::{
    NvidiaNode, TO_SWITCH,
    smi::{self, Query, Values},
};
use crate::{board::Board, machines::Machine};

/// The stand-in's key, and the value's paths in `-q -x` and in `-q`.
const TEXTS: &[(&str, &str)] = &[
    ("serial", "serial|serial_number"),
    ("part", "board_part_number|gpu_part_number"),
    ("vbios", "vbios_version"),
    ("inforom", "img_version|image_version"),
    ("gsp", "gsp_firmware_version"),
];
const NUMBERS: &[(&str, &str)] = &[
    ("module", "module_id|gpu_module_id"),
    ("retired_single", "multiple_single_bit_retirement/retired_count|retired_pages/single_bit_ecc"),
    ("retired_double", "double_bit_retirement/retired_count|retired_pages/double_bit_ecc"),
    ("temperature", "gpu_temp|gpu_current_temp"),
    ("margin", "gpu_temp_tlimit|gpu_t.limit_temp"),
    ("limit.shutdown", "gpu_temp_max_threshold|gpu_shutdown_temp"),
    ("limit.slowdown", "gpu_temp_slow_threshold|gpu_slowdown_temp"),
    ("limit.gpu", "gpu_temp_max_gpu_threshold|gpu_max_operating_temp"),
    ("limit.memory", "gpu_temp_max_mem_threshold|memory_max_operating_temp"),
    ("MEMORY_TEMP.0", "memory_temp|memory_current_temp"),
    ("TEMPERATURE_SHUTDOWN_TLIMIT.0", "gpu_temp_max_tlimit_threshold|gpu_shutdown_t.limit_temp"),
    ("TEMPERATURE_SLOWDOWN_TLIMIT.0", "gpu_temp_slow_tlimit_threshold|gpu_slowdown_t.limit_temp"),
    (
        "TEMPERATURE_GPU_MAX_TLIMIT.0",
        "gpu_temp_max_gpu_tlimit_threshold|gpu_max_operating_t.limit_temp",
    ),
    ("clock.sm", "clocks/sm_clock|clocks/sm"),
    ("clock.memory", "clocks/mem_clock|clocks/memory"),
    ("max_clock.sm", "max_clocks/sm_clock|max_clocks/sm"),
    ("max_clock.memory", "max_clocks/mem_clock|max_clocks/memory"),
    ("application_clock.sm", "applications_clocks/graphics_clock|applications_clocks/graphics"),
    ("application_clock.memory", "applications_clocks/mem_clock|applications_clocks/memory"),
    ("width", "current_link_width|link_width/current"),
    ("max_width", "max_link_width|link_width/max"),
    ("generation", "current_link_gen|pcie_generation/current"),
    ("max_generation", "max_link_gen|pcie_generation/max"),
    ("replays", "replay_counter|replays_since_reset"),
];
const WATTS: &[(&str, &str)] = &[
    ("power", "gpu_power_readings/average_power_draw|power_draw"),
    ("power_limit", "current_power_limit|enforced_power_limit"),
    ("default_power_limit", "default_power_limit"),
];
const FLAGS: &[(&str, &str)] = &[
    ("persistence", "persistence_mode"),
    ("retirement_pending", "pending_retirement|pending_page_blacklist"),
    ("sram_threshold", "sram_threshold_exceeded"),
    ("c2c", "c2c_mode|gpu_c2c_mode"),
    ("RESET_STATUS.0", "reset_required"),
    ("DRAIN_AND_RESET_STATUS.0", "drain_and_reset_recommended"),
];
/// Likewise, with the words in the order of their numbers.
const CHOICES: &[(&str, &str, &[&str])] = &[
    (
        "architecture",
        "product_architecture",
        &[
            "",
            "",
            "Kepler",
            "Maxwell",
            "Pascal",
            "Volta",
            "Turing",
            "Ampere",
            "Ada Lovelace",
            "Hopper",
            "Blackwell",
        ],
    ),
    ("virtualization", "virtualization_mode", &["None", "Pass-Through", "VGPU", "Host VGPU"]),
    (
        "compute_mode",
        "compute_mode",
        &["Default", "Exclusive_Thread", "Prohibited", "Exclusive_Process"],
    ),
    (
        "GET_GPU_RECOVERY_ACTION.0",
        "gpu_recovery_action",
        &["None", "Reset", "Reboot", "Drain P2P", "Drain and Reset"],
    ),
];
/// From the lowest bit up.
const CLOCK_REASONS: [&str; 8] = [
    "gpu_idle",
    "applications_clocks_setting",
    "sw_power_cap",
    "hw_slowdown",
    "sync_boost",
    "sw_thermal_slowdown",
    "hw_thermal_slowdown",
    "hw_power_brake_slowdown",
];

impl NvidiaNode {
    /// The GPUs of a capture, each right on a root bus. A capture says nothing of the rest of its machine.
    pub fn replaying(capture: &str) -> Self {
        let query = Query::of(capture);
        let is_a_guest = query.gpus[0].values.text("virtualization_mode") == Some("Pass-Through");
        let board = if is_a_guest { Board::virtual_machine() } else { Board::default() };
        let (major, minor) = query.system.text("cuda_version").unwrap().split_once('.').unwrap();
        let cuda = 1000 * major.parse::<u32>().unwrap() + 10 * minor.parse::<u32>().unwrap();
        let mut node = Self::with_driver(
            Machine { board, ..Machine::default() },
            query.system.text("driver_version").unwrap(),
            cuda,
        );

        let mut names = smi::instances(capture).into_iter();
        for (number, gpu) in query.gpus.iter().enumerate() {
            node.add_captured(&gpu.address(), &gpu.values);
            node.replay_memory(number, &gpu.values);
            node.replay_state(number, &gpu.values);
            for it in &gpu.instances {
                let value = |paths| it.number(paths).unwrap();
                let device = format!("{number}.mig{}", value("index"));
                node.set(&device, "gpu_instance", value("gpu_instance_id"));
                node.set(&device, "compute_instance", value("compute_instance_id"));
                let memory = value("fb_memory_usage/total|shared_fb_memory_usage/total");
                node.set(&device, "sizes", format!("{} {memory}", value("multiprocessor_count")));
                if let Some((profile, uuid)) = names.next() {
                    node.set(
                        &device,
                        "name",
                        format!("{} MIG {profile}", gpu.values.text("product_name").unwrap()),
                    );
                    node.set(&device, "uuid", uuid);
                }
            }
        }
        node.replay_links(capture);
        node
    }

    /// Sets the links that a capture of `nvlink -s` has. It does not say where they lead, so that is a hidden switch.
    pub fn replay_links(&mut self, capture: &str) {
        for (gpu, speeds) in smi::links(capture) {
            let count = self
                .values
                .get(&format!("{gpu}.NVLINK_LINK_COUNT.0"))
                .map_or(12, |it| it.parse().unwrap());
            let count = if speeds.is_empty() { count } else { speeds.len() };
            self.links(gpu, count, speeds.iter().map(|_| (TO_SWITCH, "ffffffff:ff:ff.0".into())));
            for (link, speed) in speeds.iter().enumerate() {
                self.link_state(gpu, link, speed.is_some().into());
                self.set(gpu, &format!("NVLINK_GET_SPEED.{link}"), speed.unwrap_or_default());
            }
        }
    }

    fn add_captured(&mut self, address: &str, it: &Values) {
        let id = it.text("pci_device_id|device_id").unwrap().trim_start_matches("0x");
        let (id, tree) = (u16::from_str_radix(&id[..4], 16).unwrap(), &self.machine.tree);
        let bus = format!("sys/devices/pci{}", &address[..7]);
        tree.bind_driver(&tree.pci_function(&bus, address, [0x10de, id], 0x03_02_00, 0), "nvidia");
        let minor = it.number("minor_number").unwrap() as usize;
        self.add_gpu(
            address,
            id,
            minor,
            it.text("product_name").unwrap(),
            it.text("uuid|gpu_uuid").unwrap(),
        );

        let gpu = self.addresses.len() - 1;
        TEXTS.iter().for_each(|(key, paths)| self.set_known(gpu, key, it.text(paths)));
        NUMBERS.iter().for_each(|(key, paths)| self.set_known(gpu, key, it.number(paths)));
        WATTS.iter().for_each(|(key, paths)| {
            self.set_known(gpu, key, it.number(paths).map(|it| (it * 1000.0).round()))
        });
        FLAGS
            .iter()
            .for_each(|(key, paths)| self.set_known(gpu, key, it.flag(paths).map(u8::from)));
        for (key, paths, words) in CHOICES {
            self.set_known(
                gpu,
                key,
                it.text(paths).and_then(|text| words.iter().position(|it| *it == text)),
            );
        }
        for end in ["current", "max"] {
            let value = |key: &str| {
                &self.values[&format!("{gpu}.{}{key}", if end == "max" { "max_" } else { "" })]
            };
            let speed = [2.5, 5.0, 8.0, 16.0, 32.0, 64.0]
                [value("generation").parse::<usize>().unwrap() - 1];
            self.machine.tree.pci_value(
                address,
                &format!("{end}_link_speed"),
                format!("{speed:.1} GT/s PCIe"),
            );
            self.machine.tree.pci_value(address, &format!("{end}_link_width"), value("width"));
        }
    }

    fn replay_memory(&mut self, gpu: usize, it: &Values) {
        let flag = |paths| it.flag(paths).map(|flag| f64::from(u8::from(flag)));
        let sizes =
            ["total", "reserved", "used"].map(|size| it.number(&format!("fb_memory_usage/{size}")));
        self.set_known(gpu, "memory", words(sizes));
        self.set_known(
            gpu,
            "ecc_mode",
            words(["current_ecc|ecc_mode/current", "pending_ecc|ecc_mode/pending"].map(flag)),
        );
        self.set_known(
            gpu,
            "mig_mode",
            words(["current_mig|mig_mode/current", "pending_mig|mig_mode/pending"].map(flag)),
        );
        self.set_known(
            gpu,
            "repairs",
            words(["channel_repair_pending", "tpc_repair_pending"].map(flag)),
        );
        let remapped = [
            it.number("remapped_row_corr|remapped_rows/correctable_error"),
            it.number("remapped_row_unc|remapped_rows/uncorrectable_error"),
            flag("remapped_row_pending|remapped_rows/pending"),
            flag("remapped_row_failure|remapping_failure_occurred"),
        ];
        self.set_known(gpu, "remapped", words(remapped));
        for span in ["volatile", "aggregate"] {
            let count = |name: &str| it.number(&format!("{span}/{name}"));
            for name in
                ["dram_correctable", "dram_uncorrectable", "sram_correctable", "sram_uncorrectable"]
            {
                let in_two = || {
                    Some(
                        count(&format!("{name}_parity"))?
                            + count(&format!("{name}_secded|{span}/{name}_sec_ded"))?,
                    )
                };
                self.set_known(gpu, &format!("{span}.{name}"), count(name).or_else(in_two));
            }
        }
    }

    fn replay_state(&mut self, gpu: usize, it: &Values) {
        let is_active = |reason: &str| {
            it.flag(&format!(
                "clocks_event_reason_{reason}|clocks_throttle_reason_{reason}|{}",
                reason.trim_start_matches("gpu_")
            ))
        };
        let bits = (0..)
            .zip(CLOCK_REASONS)
            .map(|(bit, reason)| u64::from(is_active(reason) == Some(true)) << bit);
        // As the drivers of the captures do, the stand-in then lacks the newer functions.
        let driver: u32 = self.values["system.driver"][..3].parse().unwrap();
        self.set(
            gpu,
            if driver < 535 { "throttle_reasons" } else { "event_reasons" },
            bits.sum::<u64>(),
        );

        let states = ["Not Started", "In Progress", "Completed"];
        let Some(state) = states.iter().position(|state| it.text("fabric/state") == Some(state))
        else {
            return;
        };
        let status = if it.text("fabric/status") == Some("Success") { 0 } else { 999 };
        let cluster = it.text("clusteruuid").map_or("0".repeat(32), |it| it.replace('-', ""));
        let is_degraded = it.text("health/bandwidth").map(|it| it != "Full");
        let flags = ["route_recovery_in_progress", "route_unhealthy", "access_timeout_recovery"]
            .map(|name| it.flag(name));
        let fields = [is_degraded]
            .into_iter()
            .chain(flags)
            .map(|flag| flag.map_or(0, |is_set| 2 - u32::from(is_set)));
        let health: u32 = (0..).zip(fields).map(|(place, field)| field << (2 * place)).sum();
        let fabric = format!(
            "{} {status} {} {cluster} {health}",
            state + 1,
            it.number("cliqueid").unwrap_or_default()
        );
        self.set(gpu, if driver < 550 { "old_fabric" } else { "fabric" }, fabric);
    }

    fn set_known(&mut self, gpu: usize, key: &str, value: Option<impl std::fmt::Display>) {
        value.into_iter().for_each(|value| self.set(gpu, key, value));
    }
}

fn words<const N: usize>(numbers: [Option<f64>; N]) -> Option<String> {
    Some(numbers.into_iter().map(|it| Some(it?.to_string())).collect::<Option<Vec<_>>>()?.join(" "))
}

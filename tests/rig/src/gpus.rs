//! Trees with AMD GPUs: their KFD topology, device files and PCI functions.

use std::{collections::BTreeMap, fmt::Write, fs};

use crate::{Missing, Tree};

pub const NODES: &str = "sys/devices/virtual/kfd/kfd/topology/nodes";
const PCIE: u64 = 2;
const XGMI: u64 = 11;
const HIVE: u64 = 0xa5a5_0000_0000_0777;

type Properties = BTreeMap<String, u64>;

#[derive(Clone, Copy)]
pub struct Model {
    pub device_id: u16,
    pub pci_revision: u8,
    pub target_version: u64,
    pub wavefront_size: u64,
    pub compute_units: u64,
    pub partitions: u64,
    pub has_xgmi: bool,
}

pub const MI210: Model = Model {
    device_id: 0x740f,
    pci_revision: 2,
    target_version: 90010,
    wavefront_size: 64,
    compute_units: 104,
    partitions: 1,
    has_xgmi: true,
};
pub const MI300X_IN_FOUR: Model = Model {
    device_id: 0x74a1,
    pci_revision: 0,
    target_version: 90402,
    compute_units: 76,
    partitions: 4,
    ..MI210
};
pub const RADEON_6900: Model = Model {
    device_id: 0x73bf,
    pci_revision: 0xc0,
    target_version: 100300,
    wavefront_size: 32,
    compute_units: 80,
    partitions: 1,
    has_xgmi: false,
};
/// No runtime knows this one.
pub const FUTURE: Model = Model { device_id: 0x7fff, target_version: 190000, ..RADEON_6900 };

/// A node with one CPU socket and these cards. Their buses fall from 0xe3 by 0x10, so that KFD's order is not PCI's.
pub fn node(cards: &[Model]) -> Tree {
    let tree = crate::nics::empty();
    write_properties(
        &tree,
        "0",
        &properties(&[
            ("cpu_cores_count", 8),
            ("simd_count", 0),
            ("max_engine_clk_ccompute", 2450),
        ]),
    );
    let mut gpus = Vec::new();
    for (card, model) in (0..).zip(cards) {
        let bus = 0xe3 - card * 0x10;
        let function = pci_function(&tree, model, bus, card);
        for partition in 0..model.partitions {
            let (number, minor) = (gpus.len() as u64 + 1, gpus.len() as u64 + 128);
            let gpu = properties(&[
                ("cpu_cores_count", 0),
                ("simd_count", model.compute_units * 4),
                ("simd_per_cu", 4),
                ("simd_id_base", 0x8000_1000 + number * 0x1000),
                ("array_count", 8),
                ("simd_arrays_per_engine", 1),
                ("cu_per_simd_array", model.compute_units.div_ceil(8)),
                ("max_waves_per_simd", 8),
                ("max_slots_scratch_cu", 32),
                ("wave_front_size", model.wavefront_size),
                ("lds_size_in_kb", 64),
                ("gfx_target_version", model.target_version),
                ("vendor_id", 0x1002),
                ("device_id", model.device_id.into()),
                ("domain", 0),
                ("location_id", bus << 8 | partition),
                ("drm_render_minor", minor),
                ("unique_id", 0xc0de_0000_0000_0000 + card),
                ("hive_id", if model.has_xgmi { HIVE } else { 0 }),
                ("num_sdma_engines", 2),
                ("num_sdma_xgmi_engines", 3),
                ("num_xcc", 1),
                ("max_engine_clk_fcompute", 1700),
                ("fw_version", 92),
                ("sdma_fw_version", 9),
                // Doorbells of type 2, four watch points, revision 1, and ECC on the SRAM of Instinct cards.
                ("capability", 0x2280 | 1 << 22 | u64::from(model.has_xgmi) << 26),
            ]);
            write_properties(&tree, &number.to_string(), &gpu);
            tree.value(&format!("{NODES}/{number}/pci_revision"), model.pci_revision);
            if partition == 0 {
                for name in [format!("card{}", minor - 128), format!("renderD{minor}")] {
                    tree.link(&format!("{function}/drm/{name}/device"), &function);
                    tree.link(&format!("sys/class/drm/{name}"), &format!("{function}/drm/{name}"));
                }
                tree.link(
                    &format!("sys/dev/char/226:{minor}"),
                    &format!("{function}/drm/renderD{minor}"),
                );
            }
            gpus.push((number, model.has_xgmi));
        }
    }
    link(&tree, 0, gpus.iter().map(|&(to, _)| (to, PCIE)));
    for &(from, has_xgmi) in &gpus {
        let peers =
            gpus.iter().filter(|&&(to, other_has_xgmi)| to != from && has_xgmi && other_has_xgmi);
        link(&tree, from, [(0, PCIE)].into_iter().chain(peers.map(|&(to, _)| (to, XGMI))));
    }
    complete(&tree);
    tree
}

/// A public capture of a topology, with what it lacks made up. It has no PCI functions.
pub fn captured(name: &str) -> Result<Tree, Missing> {
    let capture = Tree::unpack(&crate::capture(&format!("kfd/{name}.tar.gz"))?);
    let nodes =
        ["topology/nodes", "nodes"].map(|it| capture.path(it)).into_iter().find(|it| it.exists());
    let tree = crate::nics::empty();
    fs::rename(nodes.unwrap(), tree.folder(NODES)).unwrap();
    complete(&tree);
    Ok(tree)
}

/// The GPU is behind two bridges of its own. Only the link above those is narrowed.
fn pci_function(tree: &Tree, model: &Model, bus: u64, card: u64) -> String {
    let address = |bus: u64| format!("0000:{bus:02x}:00.0");
    let bridge =
        |above: &str, bus| tree.pci_function(above, &address(bus), [0x1002, 0x14c7], 0x06_04_00, 0);
    let inner = bridge(&bridge(&format!("sys/devices/pci0000:{:02x}", bus - 3), bus - 2), bus - 1);
    let function =
        tree.pci_function(&inner, &address(bus), [0x1002, model.device_id], 0x03_80_00, 0);
    tree.bind_driver(&function, "amdgpu");
    tree.link(&format!("{function}/subsystem"), "sys/bus/pci");
    tree.values(
        &function,
        &[
            ("revision", &format!("{:#04x}", model.pci_revision)),
            ("current_link_width", &16),
            ("current_link_speed", &"32.0 GT/s PCIe"),
            ("uevent", &format!("DRIVER=amdgpu\nPCI_SLOT_NAME={}", address(bus))),
            ("unique_id", &format!("{:016x}", 0xc0de_0000_0000_0000 + card)),
            ("product_name", &"Simulated Instinct"),
            ("mem_info_vram_total", &(64u64 << 30)),
            ("mem_info_vram_vendor", &"samsung"),
            ("xgmi_hive_info/xgmi_hive_id", &HIVE),
            ("ras/features", &format!("feature mask: {:#x}", u8::from(model.has_xgmi))),
            (&format!("hwmon/hwmon{card}/name"), &"amdgpu"),
        ],
    );
    if model.has_xgmi {
        tree.value(&format!("{function}/ras/umc_err_count"), format!("ue: {card}\nce: 5\nde: 0"));
    }
    tree.link(&format!("sys/class/hwmon/hwmon{card}"), &format!("{function}/hwmon/hwmon{card}"));
    function
}

fn link(tree: &Tree, from: u64, others: impl Iterator<Item = (u64, u64)>) {
    for (index, (to, link_type)) in others.enumerate() {
        let link = properties(&[
            ("type", link_type),
            ("node_from", from),
            ("node_to", to),
            ("weight", 20),
            ("flags", 1),
        ]);
        write_properties(tree, &format!("{from}/io_links/{index}"), &link);
    }
}

/// Adds what the runtimes insist on and a topology does not have yet, and makes its counts agree with its folders.
fn complete(tree: &Tree) {
    tree.value(&format!("{NODES}/../generation_id"), 1);
    tree.value(
        &format!("{NODES}/../system_properties"),
        "platform_oem 0\nplatform_id 0\nplatform_rev 0",
    );
    tree.link("sys/class/kfd/kfd", "sys/devices/virtual/kfd/kfd");
    tree.folder("sys/devices/virtual/kfd/kfd/proc");
    tree.values("sys/module/amdgpu", &[("initstate", &"live"), ("version", &"6.16.6")]);
    tree.link("sys/bus/pci/drivers/amdgpu/module", "sys/module/amdgpu");
    tree.bytes("dev/kfd", "");

    let count = |folder: &str| {
        fs::read_dir(tree.path(&format!("{NODES}/{folder}"))).map_or(0, Iterator::count) as u64
    };
    let (mut cpuinfo, mut cpus) = (String::new(), 0);
    for number in 0..count("") {
        let mut node = read_properties(tree, &number.to_string());
        let is_gpu = node["simd_count"] > 0;
        tree.value(&format!("{NODES}/{number}/gpu_id"), if is_gpu { 1000 + number } else { 0 });
        if count(&format!("{number}/mem_banks")) == 0 {
            let bank = [
                ("heap_type", is_gpu.into()),
                ("size_in_bytes", 64 << 30),
                ("width", 4096),
                ("mem_clk_max", 1600),
            ];
            write_properties(tree, &format!("{number}/mem_banks/0"), &properties(&bank));
        }
        if is_gpu {
            let minor = node["drm_render_minor"];
            tree.bytes(&format!("dev/dri/renderD{minor}"), "");
            tree.folder(&format!("sys/dev/char/226:{minor}/device/drm/renderD{minor}"));
            tree.folder(&format!("sys/dev/char/226:{minor}/device/drm/card{}", minor - 128));
            for (index, size) in
                [16, 8192].into_iter().enumerate().skip(count(&format!("{number}/caches")) as usize)
            {
                let cache = [
                    ("processor_id_low", node["simd_id_base"]),
                    ("level", index as u64 + 1),
                    ("size", size),
                    ("type", 9),
                ];
                write_properties(tree, &format!("{number}/caches/{index}"), &properties(&cache));
            }
        } else {
            let apic_id = node.get("cpu_core_id_base").unwrap_or(&0);
            writeln!(cpuinfo, "processor\t: {cpus}\nvendor_id\t: AuthenticAMD\nmodel name\t: Simulated CPU\napicid\t\t: {apic_id}\n").unwrap();
            cpu(tree, number, cpus);
            cpus += 1;
        }
        for folder in ["mem_banks", "caches", "io_links", "p2p_links"] {
            node.insert(format!("{folder}_count"), count(&format!("{number}/{folder}")));
        }
        // One capture has a node that was copied from another.
        for index in 0..node["io_links_count"] {
            let folder = format!("{number}/io_links/{index}");
            let mut link = read_properties(tree, &folder);
            link.insert("node_from".into(), number);
            write_properties(tree, &folder, &link);
        }
        write_properties(tree, &number.to_string(), &node);
    }
    tree.bytes("proc/cpuinfo", cpuinfo);
    for state in ["online", "possible"] {
        tree.value(&format!("sys/devices/system/cpu/{state}"), format!("0-{}", cpus - 1));
    }
}

/// One CPU for each socket, with a 48 KiB cache.
fn cpu(tree: &Tree, node: u64, cpu: u64) {
    tree.values(
        &format!("sys/devices/system/node/node{node}/cpu{cpu}/cache/index0"),
        &[
            ("level", &1),
            ("type", &"Data"),
            ("size", &"48K"),
            ("coherency_line_size", &64),
            ("ways_of_associativity", &12),
            ("physical_line_partition", &1),
            ("shared_cpu_list", &cpu),
            ("shared_cpu_map", &format!("{:08x}", 1 << cpu)),
        ],
    );
}

fn properties(pairs: &[(&str, u64)]) -> Properties {
    pairs.iter().map(|&(key, value)| (key.into(), value)).collect()
}

fn read_properties(tree: &Tree, folder: &str) -> Properties {
    let text = fs::read_to_string(tree.path(&format!("{NODES}/{folder}/properties"))).unwrap();
    text.lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(key, value)| (key.into(), value.trim().parse().unwrap()))
        .collect()
}

fn write_properties(tree: &Tree, folder: &str, properties: &Properties) {
    let lines = properties.iter().map(|(key, value)| format!("{key} {value}\n"));
    tree.bytes(&format!("{NODES}/{folder}/properties"), String::from_iter(lines));
}

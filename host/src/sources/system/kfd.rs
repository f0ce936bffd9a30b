//! The topology that amdgpu's compute driver, KFD, shows to the ROCm runtimes.

use std::collections::HashMap;

use super::{
    device_file::DeviceFile,
    devices::Device,
    sysfs::{Dir, known, require_live},
};
use crate::model::{Attribute, Cause, Choice, Names, Object, PciAddress, Reading, Reason, kind};

pub const DEVICE_FILE: &str = "/dev/kfd";

/// `HSA_IOLINK_TYPE_*`, from linux/kfd_sysfs.h.
const LINK_TYPES: &Names =
    &[(1, "HyperTransport"), (2, "PCIe"), (5, "QPI"), (9, "InfiniBand"), (11, "xGMI")];
/// `HSA_MEM_HEAP_TYPE_FB_PUBLIC` and `_PRIVATE`.
const VRAM_HEAPS: [u64; 2] = [1, 2];

kind! {
    /// A node of KFD's topology: a CPU socket, a GPU, or a partition of one. In a container that was
    /// not given a GPU, its node has nothing but a number.
    NODE = "kfd-node", named ["KFD node {pci_address}"], fn node_rows(node: &Device, own: &Properties, gpu: &Properties) {
        /// Its number. Runtimes renumber the nodes that they can use.
        number: u64, Configuration = node.number();
        /// Whether it has compute units.
        is_gpu: bool, Configuration = own.get("simd_count").map(|count| count > 0);
        /// Its CPU cores.
        cpu_cores: u64, Configuration = own.get("cpu_cores_count");
        /// KFD's id for the GPU.
        gpu_id: u64, Identity + Hexadecimal = gpu.get("simd_count").and_then(|_| node.dir.decimal("gpu_id"));
        /// The GPU's PCI address, with the number of the partition in place of the function.
        pci_address: String, Configuration + Function = gpu.pci_address().map(|address| address.to_string());
        /// The vendor's PCI id.
        vendor_id: u64, Configuration + Hexadecimal = gpu.get("vendor_id");
        /// The chip's PCI id.
        device_id: u64, Configuration + Hexadecimal = gpu.get("device_id");
        /// The chip's name in the PCI ID Repository.
        device_name: String, Configuration + Redundant + ModelName = super::pci::name(&gpu.get("vendor_id"), &gpu.get("device_id"));
        /// The processor to compile for, as in `gfx90a`.
        gfx_target: String, Configuration = gpu.nonzero("gfx_target_version").map(gfx_target);
        /// The chip's revision, as compilers count it.
        asic_revision: u64, Configuration = gpu.get("capability").map(|bits| bits >> 22 & 0xf);
        /// Its compute units.
        compute_units: u64, Configuration = gpu.nonzero("simd_per_cu").and_then(|each| Ok(gpu.get("simd_count")? / each));
        /// Its compute dies.
        xcc_count: u64, Configuration = gpu.get("num_xcc");
        /// The video memory that it can use. Partitions may share theirs, so never add these up.
        memory: u64 ["bytes"], Configuration = gpu.get("simd_count").and_then(|_| memory(&node.dir));
        /// The N of its `/dev/dri/renderDN`.
        render_minor: u64, Configuration = gpu.nonzero("drm_render_minor");
        /// The id of its card, which partitions share, in 16 hexadecimal digits.
        unique_id: String, Identity + Serial(4) = gpu.nonzero("unique_id").map(|id| format!("{id:016x}"));
        /// The id of the GPUs that xGMI joins it to, likewise.
        hive_id: String, Identity = gpu.nonzero("hive_id").map(|id| format!("{id:016x}"));
    }
}

kind! {
    /// A direct link from a `kfd-node` to another.
    LINK = "kfd-link", named ["{} link to node {to_node}"], fn link_rows(link: &Properties) {
        /// The number of the node at its other end.
        to_node: u64, Configuration = link.get("node_to");
        /// `PCIe`, `xGMI` and so on.
        link_type: Choice as LINK_TYPES, Configuration = link.get("type").map(|number| Choice::of(number, LINK_TYPES));
        /// Its cost, beside other links.
        weight: u64, Configuration = link.get("weight");
        /// Its highest bandwidth.
        max_bandwidth: u64 ["MB/s"], Configuration = link.nonzero("max_bandwidth");
    }
}

kind! {
    /// The render node of a `kfd-node`, as the caller finds it. Reading this opens it, which wakes the GPU.
    RENDER_NODE = "kfd-render-node", fn render_node_rows(file: &Reading<DeviceFile>) {
        /// Its path.
        path: String, Configuration = file.clone().map(|file| file.path);
        /// Why the caller cannot open it, and what to do. Absent if the caller can.
        obstacle: String, State = file.clone().and_then(|file| {
            file.obstacle().map(|fault| fault.to_string()).ok_or_else(|| Reason::Unsupported.because("it opens"))
        });
        /// Whether opening it fails for a cause other than the caller's rights or container.
        is_broken: bool, State = file.clone().map(|file| file.obstacle().is_some_and(|fault| fault.cause == Cause::Failed));
    }
}

pub fn node(node: &Device) -> Vec<Attribute> {
    let own = Properties::of(&node.dir);
    let gpu = match own.get("simd_count") {
        Ok(0) => Properties(Err(Reason::Unsupported.because("it is not a GPU"))),
        _ => own.clone(),
    };
    node_rows(node, &own, &gpu)
}

pub fn links(node: &Device) -> Vec<Object> {
    let link = |(index, link)| {
        LINK.object(format!("{}/link/{index}", node.id), Some(&node.id), link_rows(&link))
    };
    Properties::of_each(&node.dir, "io_links").into_iter().enumerate().map(link).collect()
}

pub fn render_node(node: &Device) -> Vec<Attribute> {
    render_node_rows(&require_live(&node.dir).and_then(|()| render_node_of(&node.dir)))
}

pub fn render_node_of(node: &Dir) -> Reading<DeviceFile> {
    let minor = Properties::of(node).nonzero("drm_render_minor")?;
    DeviceFile::try_open(format!("/dev/dri/renderD{minor}"))
}

pub fn pci_address_of(node: &Dir) -> Reading<PciAddress> {
    Properties::of(node).pci_address()
}

/// A file of `key number` lines.
#[derive(Clone)]
struct Properties(Reading<HashMap<String, Reading<u64>>>);

impl Properties {
    fn of(dir: &Dir) -> Self {
        let property = |line: &str| {
            let (key, value) = line.split_once(' ')?;
            let garbled = |_| {
                Reason::Malformed
                    .because(format!("{key} is garbled in {}/properties", dir.path().display()))
            };
            Some((key.to_owned(), value.trim().parse().map_err(garbled)))
        };
        Self(dir.parse("properties", |text| {
            Some(HashMap::from_iter(text.lines().filter_map(property)))
                .filter(|all| all.values().any(Result::is_ok))
        }))
    }

    fn of_each(node: &Dir, folder: &str) -> Vec<Self> {
        let Some(folder) = node.below(folder) else { return Vec::new() };
        let entries =
            folder.numbered("").into_iter().filter_map(|number| folder.below(number.to_string()));
        entries.map(|entry| Self::of(&entry)).collect()
    }

    fn get(&self, key: &str) -> Reading<u64> {
        let value = self.0.as_ref().map_err(Clone::clone)?.get(key).cloned();
        value.unwrap_or_else(|| Err(Reason::Unsupported.because("this kernel does not provide it")))
    }

    fn nonzero(&self, key: &str) -> Reading<u64> {
        known(self.get(key)?, &[0])
    }

    fn pci_address(&self) -> Reading<PciAddress> {
        // Kernels before 5.8 give no domain.
        let domain = self
            .get("domain")
            .or_else(|absence| if absence.is_trouble() { Err(absence) } else { Ok(0) })?;
        Ok(PciAddress::new(domain as u32, self.nonzero("location_id")? as u16))
    }
}

/// 90010 is gfx90a: two decimal digits each for the minor version and the stepping, shown as one in hexadecimal.
fn gfx_target(version: u64) -> String {
    format!("gfx{}{:x}{:x}", version / 10_000, version / 100 % 100, version % 100)
}

/// `local_mem_size` is 0 on Instinct cards, so this goes by the banks.
fn memory(node: &Dir) -> Reading<u64> {
    let mut total = 0u64;
    for bank in Properties::of_each(node, "mem_banks") {
        if VRAM_HEAPS.contains(&bank.get("heap_type")?) {
            total = total.saturating_add(bank.get("size_in_bytes")?);
        }
    }
    known(total, &[0])
}

#[test]
fn target_versions_are_spelled_as_compilers_spell_them() {
    assert_eq!(
        [90010, 90402, 100300, 110501].map(gfx_target),
        ["gfx90a", "gfx942", "gfx1030", "gfx1151"]
    );
}

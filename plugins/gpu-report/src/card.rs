//! What the layers together say of one GPU. The field names are JSON keys, and so are promises.

use std::collections::{BTreeMap, BTreeSet};

use probe_host_sdk::{
    Children, Key, Object,
    catalogue::{
        amdsmi::{gpu as smi, gpu_condition, gpu_status},
        hip::hip_device,
        hsa::hsa_agent,
        nvml::{nvml_driver, nvml_gpu, nvml_memory, nvml_status},
        system::{declared_card as own, kfd_node, nvidia_gpu, pci_function, pci_link},
    },
    gpus::{self, AMD, GpuCard, GpuInstance, Layer, NVIDIA, nvidia::NvLinks},
    join::PciAddress,
    links,
    value::Type,
};
use serde::Serialize;

use crate::{nvidia, sensors::Sensors};

pub struct Details<'a> {
    pub links: Children,
    pub kfd_links: Children,
    pub statuses: Children,
    pub conditions: Children,
    pub nvidia: nvidia::Readings<'a>,
}

#[derive(Serialize)]
pub struct Card<'a> {
    pub index: usize,
    pub pci_address: Option<PciAddress>,
    pub vendor_id: Option<String>,
    pub device_id: Option<String>,
    pub vendor_name: Option<&'a str>,
    pub name: Option<&'a str>,
    pub serial_number: Option<&'a str>,
    pub uuid: Option<&'a str>,
    pub part_number: Option<&'a str>,
    pub vbios_version: Option<&'a str>,
    pub oam_id: Option<u64>,
    /// The hardware's, whatever `HSA_OVERRIDE_GFX_VERSION` says.
    pub target: Option<String>,
    pub compute_units: Option<u64>,
    pub vram: Vram<'a>,
    pub driver: Option<&'a str>,
    pub driver_version: Option<&'a str>,
    pub link: Link,
    pub numa_node: Option<u64>,
    pub ecc: Ecc,
    pub xgmi: Xgmi<'a>,
    pub bad_pages: Option<u64>,
    pub sensors: Sensors<'a>,
    /// Of an AMD GPU.
    pub partitions: Vec<Partition>,
    pub nvidia: Option<nvidia::Details<'a>>,
    #[serde(skip)]
    pub is_amd: bool,
    #[serde(skip)]
    pub is_in_pci: bool,
    #[serde(skip)]
    pub is_declared: bool,
}

#[derive(Serialize)]
pub struct Vram<'a> {
    pub bytes: Option<u64>,
    #[serde(rename = "type")]
    pub memory_type: Option<String>,
    pub vendor: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Link {
    pub speed: Option<f64>,
    pub width: Option<u64>,
    pub max_speed: Option<f64>,
    pub max_width: Option<u64>,
}

#[derive(Serialize)]
pub struct Ecc {
    pub correctable: Option<u64>,
    pub uncorrectable: Option<u64>,
    pub deferred: Option<u64>,
}

#[derive(Serialize)]
pub struct Xgmi<'a> {
    pub hive_id: Option<&'a str>,
    /// The indexes of the other GPUs that it has a direct link to.
    pub peers: Option<BTreeSet<usize>>,
    pub links_up: Option<u64>,
    pub links_down: Option<u64>,
}

#[derive(Serialize)]
pub struct Partition {
    pub pci_address: Option<PciAddress>,
    pub render_node: Option<String>,
    pub kfd_node: Option<u64>,
    pub smi_index: Option<u64>,
    pub hsa_agent: Option<u64>,
    pub hip_index: Option<u64>,
    pub compute_units: Option<u64>,
    pub memory_bytes: Option<u64>,
}

pub fn all<'a>(gpus: &[GpuCard<'a>], details: &'a Details<'a>) -> Vec<Card<'a>> {
    let mut card_of_node = BTreeMap::new();
    for (index, gpu) in gpus.iter().enumerate() {
        card_of_node.extend(
            gpu.views(Layer::Kfd).filter_map(|it| Some((it.get(kfd_node::NUMBER)?, index))),
        );
    }
    let with_links = Vec::from_iter(gpus.iter().map(|gpu| (gpu, details.nvidia.links(gpu))));
    (0..gpus.len()).map(|index| card(index, &with_links, details, &card_of_node)).collect()
}

fn card<'a>(
    index: usize,
    all: &[(&GpuCard<'a>, Option<NvLinks>)],
    details: &'a Details<'a>,
    card_of_node: &BTreeMap<u64, usize>,
) -> Card<'a> {
    let gpu = all[index].0;
    let nvidia::View { gpu: nvml, memory, status: nvml_status, in_kernel } =
        details.nvidia.view(gpu);
    let condition = details.conditions.one_of(gpu.views(Layer::Smi).next());
    let first = |layer| gpu.instances.first()?.view(layer);
    let (pci, kfd, smi) = (gpu.pci, first(Layer::Kfd), first(Layer::Smi));
    let declared = gpu.declared;
    let hsa = gpu.views(Layer::Hsa).next();
    let (link, status) = (details.links.one_of(gpu.slot_end), details.statuses.one_of(smi));
    let hex = |id: u64| format!("{id:#06x}");
    let id = |in_pci, in_kfd| get(pci, in_pci).or(get(kfd, in_kfd)).map(hex);
    let partitions: Vec<_> =
        gpu.instances.iter().filter(|_| nvml.is_none()).map(partition).collect();

    // A peer that is withheld from the caller has no number, and the list would be short.
    let nodes = gpus::xgmi_nodes(gpu.views(Layer::Kfd), &details.kfd_links);
    let peers = nodes.iter().map(|node| card_of_node.get(node).copied());
    let peers = peers.filter(|&peer| peer != Some(index));
    // Partitions may share memory or split it, and neither library says which.
    let whole_memory =
        get(smi, smi::VRAM_SIZE).or(get(kfd, kfd_node::MEMORY)).filter(|_| partitions.len() == 1);

    Card {
        index,
        pci_address: gpu.address,
        vendor_id: id(pci_function::VENDOR_ID, kfd_node::VENDOR_ID).or(nvml.map(|_| hex(NVIDIA))),
        device_id: id(pci_function::DEVICE_ID, kfd_node::DEVICE_ID).or(get(
            nvml,
            nvml_gpu::DEVICE_ID,
        )
        .map(hex)),
        vendor_name: get(pci, pci_function::VENDOR_NAME),
        name: [
            get(smi, smi::NAME),
            get(hsa, hsa_agent::MARKETING_NAME),
            get(nvml, nvml_gpu::NAME),
            get(in_kernel, nvidia_gpu::MODEL),
        ]
        .into_iter()
        .flatten()
        .find(|name| is_real_name(name))
        .or(get(pci, pci_function::DEVICE_NAME))
        .or(get(kfd, kfd_node::DEVICE_NAME))
        .or(get(declared.filter(|_| pci.is_none()), own::NAME)),
        serial_number: get(smi, smi::SERIAL_NUMBER)
            .or(get(nvml, nvml_gpu::SERIAL_NUMBER))
            .or(get(declared, own::SERIAL_NUMBER)),
        uuid: get(nvml, nvml_gpu::UUID)
            .or(get(in_kernel, nvidia_gpu::UUID))
            .or(get(hsa, hsa_agent::UUID)),
        part_number: get(nvml, nvml_gpu::PART_NUMBER).or(get(declared, own::PART_NUMBER)),
        vbios_version: get(nvml, nvml_gpu::VBIOS_VERSION)
            .or(get(in_kernel, nvidia_gpu::VBIOS_VERSION))
            .or(get(declared, own::FIRMWARE_VERSION)),
        oam_id: get(smi, smi::OAM_ID),
        target: get(kfd, kfd_node::GFX_TARGET).map(Into::into).or_else(|| {
            Some(format!("sm_{}", get(nvml, nvml_gpu::COMPUTE_CAPABILITY)?.replace('.', "")))
        }),
        compute_units: partitions
            .iter()
            .map(|it| it.compute_units)
            .sum::<Option<u64>>()
            .filter(|&sum| sum > 0),
        vram: Vram {
            bytes: whole_memory.or(get(memory, nvml_memory::TOTAL)).or(get(declared, own::MEMORY)),
            memory_type: get(smi, smi::VRAM_TYPE).map(|it| it.label()),
            vendor: get(smi, smi::VRAM_VENDOR),
        },
        driver: get(pci, pci_function::DRIVER)
            .or(get(smi, smi::DRIVER))
            .or(nvml.map(|_| gpus::nvidia::DRIVER)),
        driver_version: get(nvml.and(details.nvidia.nvml.driver.as_ref()), nvml_driver::VERSION)
            .or(get(pci, pci_function::DRIVER_VERSION))
            .or(get(smi, smi::DRIVER_VERSION)),

        link: Link::of(link, status, nvml_status),
        numa_node: get(pci, pci_function::NUMA_NODE).or(get(smi, smi::NUMA_NODE)),
        ecc: Ecc {
            correctable: get(status, gpu_status::ECC_CORRECTABLE)
                .or(get(memory, nvml_memory::ECC_CORRECTABLE))
                .or(get(declared, own::CORRECTED_ERRORS)),
            uncorrectable: get(status, gpu_status::ECC_UNCORRECTABLE)
                .or(get(memory, nvml_memory::ECC_UNCORRECTABLE))
                .or(get(declared, own::UNCORRECTED_ERRORS)),
            deferred: get(status, gpu_status::ECC_DEFERRED),
        },
        xgmi: Xgmi {
            hive_id: get(kfd, kfd_node::HIVE_ID).or(get(smi, smi::HIVE_ID)),
            peers: kfd.and_then(|_| peers.collect()),
            links_up: get(status, gpu_status::XGMI_LINKS_UP),
            links_down: get(status, gpu_status::XGMI_LINKS_DOWN),
        },
        bad_pages: get(condition, gpu_condition::BAD_PAGES),
        sensors: Sensors::of(nvml_status, condition, declared),
        partitions,
        nvidia: details.nvidia.details(index, all),
        is_amd: gpu.is_of(AMD),
        is_in_pci: pci.is_some(),
        is_declared: declared.is_some(),
    }
}

impl Link {
    /// NVML comes first, since it sees the real link in a virtual machine too.
    fn of(kernel: Option<&Object>, smi: Option<&Object>, nvml: Option<&Object>) -> Self {
        let speed = |key| links::speed_of_generation(get(nvml, key)?);
        let (speed, max_speed) =
            (speed(nvml_status::LINK_GENERATION), speed(nvml_status::MAX_LINK_GENERATION));
        Self {
            speed: speed.or(get(kernel, pci_link::SPEED)).or(get(smi, gpu_status::LINK_SPEED)),
            width: get(nvml, nvml_status::LINK_WIDTH)
                .or(get(kernel, pci_link::WIDTH))
                .or(get(smi, gpu_status::LINK_WIDTH)),
            // NVML's maxima are the machine's too, and these are the card's.
            max_speed: get(kernel, pci_link::MAX_SPEED)
                .or(get(smi, gpu_status::MAX_LINK_SPEED))
                .or(max_speed),
            max_width: get(kernel, pci_link::MAX_WIDTH)
                .or(get(smi, gpu_status::MAX_LINK_WIDTH))
                .or(get(nvml, nvml_status::MAX_LINK_WIDTH)),
        }
    }
}

fn partition(it: &GpuInstance) -> Partition {
    let [kfd, smi, hsa, hip] =
        [Layer::Kfd, Layer::Smi, Layer::Hsa, Layer::Hip].map(|layer| it.view(layer));
    Partition {
        pci_address: it.address,
        render_node: get(kfd, kfd_node::RENDER_MINOR)
            .map(|minor| format!("/dev/dri/renderD{minor}")),
        kfd_node: get(kfd, kfd_node::NUMBER),
        smi_index: get(smi, smi::INDEX),
        hsa_agent: get(hsa, hsa_agent::NUMBER),
        hip_index: get(hip, hip_device::INDEX),
        compute_units: get(kfd, kfd_node::COMPUTE_UNITS).or(get(smi, smi::COMPUTE_UNITS)),
        memory_bytes: get(kfd, kfd_node::MEMORY),
    }
}

/// For a GPU that is not in its list, libdrm says Radeon, Instinct or not, and AMD SMI may give the id.
fn is_real_name(name: &str) -> bool {
    name != "AMD Radeon Graphics" && !name.starts_with("0x")
}

pub fn get<T: Type>(object: Option<&Object>, key: Key<T>) -> Option<T::Of<'_>> {
    object?.get(key)
}

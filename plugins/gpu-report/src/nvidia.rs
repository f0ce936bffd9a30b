//! What only NVIDIA's GPUs have. The field names are JSON keys, and so are promises.

use std::collections::BTreeSet;

use probe_host_sdk::{
    Children, Object,
    catalogue::{
        nvml::{nvml_driver, nvml_fabric, nvml_gpu, nvml_link, nvml_memory, nvml_mig, nvml_status},
        system::nvidia_gpu,
    },
    gpus::{
        GpuCard, Layer, NVIDIA,
        nvidia::{self, NvLinks, Nvml},
    },
};
use serde::Serialize;

use crate::card::get;

pub struct Readings<'a> {
    pub nvml: &'a Nvml,
    instances: Children,
    memories: Children,
    fabrics: Children,
    links: Children,
    statuses: Children,
    in_kernel: Children,
}

/// One card's objects.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub gpu: Option<&'a Object>,
    pub memory: Option<&'a Object>,
    pub status: Option<&'a Object>,
    pub in_kernel: Option<&'a Object>,
}

#[derive(Serialize)]
pub struct Details<'a> {
    /// As `nvidia-smi` has it.
    pub index: Option<u64>,
    pub device_file: Option<String>,
    pub cuda_version: Option<&'a str>,
    pub gsp_version: Option<&'a str>,
    pub inforom_version: Option<&'a str>,
    pub persistence_mode: Option<bool>,
    pub compute_mode: Option<String>,
    pub recovery_action: Option<String>,
    pub used_memory_bytes: Option<u64>,
    pub ecc_mode: Option<bool>,
    pub lifetime_ecc: Pair,
    pub remapped_rows: Repairs,
    pub retired_pages: Repairs,
    pub pcie_replays: Option<u64>,
    pub nvlink: Option<NvLink>,
    pub fabric: Option<Fabric<'a>>,
    pub c2c: Option<C2c>,
    pub mig_mode: Option<bool>,
    pub mig_instances: Vec<Instance<'a>>,
}

#[derive(Serialize)]
pub struct Pair {
    pub correctable: Option<u64>,
    pub uncorrectable: Option<u64>,
}

#[derive(Serialize)]
pub struct Repairs {
    #[serde(flatten)]
    pub counts: Pair,
    pub is_pending: Option<bool>,
    pub has_failed: Option<bool>,
}

#[derive(Serialize)]
pub struct NvLink {
    pub links_up: usize,
    pub links_down: usize,
    pub links_to_switches: usize,
    /// The indexes of the other GPUs that it reaches, straight or through switches.
    pub peers: BTreeSet<usize>,
    pub megabytes_per_second: Option<u64>,
}

#[derive(Serialize)]
pub struct Fabric<'a> {
    pub state: String,
    pub outcome: Option<String>,
    pub cluster_uuid: Option<&'a str>,
    pub clique: Option<u64>,
    pub problems: Option<&'a [String]>,
}

#[derive(Serialize)]
pub struct C2c {
    pub links: Option<u64>,
    pub links_up: Option<u64>,
    pub megabytes_per_second: Option<u64>,
}

#[derive(Serialize)]
pub struct Instance<'a> {
    pub index: Option<u64>,
    pub profile: Option<&'a str>,
    pub uuid: Option<&'a str>,
    pub gpu_instance: Option<u64>,
    pub compute_instance: Option<u64>,
    pub multiprocessors: Option<u64>,
    pub memory_bytes: Option<u64>,
}

impl<'a> Readings<'a> {
    pub fn ask(nvml: &'a Nvml, cards: &[GpuCard]) -> Self {
        let kinds = [
            nvml_mig::KIND,
            nvml_memory::KIND,
            nvml_fabric::KIND,
            nvml_link::KIND,
            nvml_status::KIND,
        ];
        let [instances, memories, fabrics, links, statuses] =
            kinds.map(|kind| nvml.all(kind).into());
        // With NVML at work, a GPU that it lacks is another job's or is ill, and is left alone.
        let in_kernel = nvidia::in_kernel(if nvml.driver.is_some() { &[] } else { cards });
        Self { nvml, instances, memories, fabrics, links, statuses, in_kernel }
    }

    /// Those whose values are shown.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        let details =
            [&self.instances, &self.memories, &self.fabrics, &self.statuses, &self.in_kernel];
        self.nvml.gpus.iter().chain(details.into_iter().flat_map(Children::iter))
    }

    pub fn view(&'a self, card: &GpuCard<'a>) -> View<'a> {
        let gpu = card.views(Layer::Nvml).next();
        let (memory, status) = (self.memories.one_of(gpu), self.statuses.one_of(gpu));
        View { gpu, memory, status, in_kernel: self.in_kernel.one_of(card.pci) }
    }

    pub fn links(&self, card: &GpuCard) -> Option<NvLinks> {
        let gpu = card.views(Layer::Nvml).next()?;
        NvLinks::of(self.links.of(gpu), self.fabrics.one_of(Some(gpu)))
    }

    /// `all` has each card with its links.
    pub fn details(
        &'a self,
        index: usize,
        all: &[(&GpuCard<'a>, Option<NvLinks>)],
    ) -> Option<Details<'a>> {
        let card = Some(all[index].0).filter(|card| card.is_of(NVIDIA))?;
        let View { gpu, memory, status, in_kernel } = self.view(card);
        let fabric = self.fabrics.one_of(gpu);
        let pair = |correctable, uncorrectable| Pair {
            correctable: get(memory, correctable),
            uncorrectable: get(memory, uncorrectable),
        };
        let minor = get(gpu, nvml_gpu::MINOR).or(get(in_kernel, nvidia_gpu::MINOR));
        Some(Details {
            index: get(gpu, nvml_gpu::INDEX),
            device_file: minor.map(|minor| format!("/dev/nvidia{minor}")),
            cuda_version: get(self.nvml.driver.as_ref(), nvml_driver::CUDA_VERSION),
            gsp_version: get(gpu, nvml_gpu::GSP_VERSION)
                .or(get(in_kernel, nvidia_gpu::GSP_VERSION)),
            inforom_version: get(gpu, nvml_gpu::INFOROM_VERSION),
            persistence_mode: get(gpu, nvml_gpu::PERSISTENCE_MODE),
            compute_mode: get(gpu, nvml_gpu::COMPUTE_MODE).map(|it| it.label()),
            recovery_action: get(status, nvml_status::RECOVERY_ACTION).map(|it| it.label()),
            used_memory_bytes: get(memory, nvml_memory::USED),
            ecc_mode: get(memory, nvml_memory::ECC_MODE),
            lifetime_ecc: pair(
                nvml_memory::LIFETIME_ECC_CORRECTABLE,
                nvml_memory::LIFETIME_ECC_UNCORRECTABLE,
            ),
            remapped_rows: Repairs {
                counts: pair(
                    nvml_memory::REMAPPED_CORRECTABLE,
                    nvml_memory::REMAPPED_UNCORRECTABLE,
                ),
                is_pending: get(memory, nvml_memory::REMAP_IS_PENDING),
                has_failed: get(memory, nvml_memory::REMAP_HAS_FAILED),
            },
            retired_pages: Repairs {
                counts: pair(nvml_memory::RETIRED_CORRECTABLE, nvml_memory::RETIRED_UNCORRECTABLE),
                is_pending: get(memory, nvml_memory::RETIREMENT_IS_PENDING),
                has_failed: None,
            },
            pcie_replays: get(status, nvml_status::LINK_REPLAYS),
            nvlink: gpu.and_then(|gpu| nvlink(index, all, self.links.of(gpu))),
            fabric: get(fabric, nvml_fabric::STATE).map(|state| Fabric {
                state: state.label(),
                outcome: get(fabric, nvml_fabric::OUTCOME).map(|it| it.label()),
                cluster_uuid: get(fabric, nvml_fabric::CLUSTER_UUID),
                clique: get(fabric, nvml_fabric::CLIQUE),
                problems: get(fabric, nvml_fabric::PROBLEMS),
            }),
            c2c: (get(fabric, nvml_fabric::C2C_MODE) == Some(true)).then(|| C2c {
                links: get(fabric, nvml_fabric::C2C_LINKS),
                links_up: get(fabric, nvml_fabric::C2C_LINKS_UP),
                megabytes_per_second: get(fabric, nvml_fabric::C2C_SPEED),
            }),
            mig_mode: get(gpu, nvml_gpu::MIG_MODE),
            mig_instances: gpu
                .iter()
                .flat_map(|gpu| self.instances.of(gpu))
                .map(instance)
                .collect(),
        })
    }
}

fn nvlink(index: usize, all: &[(&GpuCard, Option<NvLinks>)], links: &[Object]) -> Option<NvLink> {
    let own = all[index].1.as_ref()?;
    let is_peer = |&other: &usize| {
        let (card, links) = &all[other];
        other != index && card.address.is_some_and(|it| own.shared_with(it, links.as_ref()) > 0)
    };
    Some(NvLink {
        links_up: own.up,
        links_down: own.down.len(),
        links_to_switches: own.to_switches,
        peers: (0..all.len()).filter(is_peer).collect(),
        megabytes_per_second: links.iter().filter_map(|it| it.get(nvml_link::SPEED)).max(),
    })
}

fn instance(it: &Object) -> Instance<'_> {
    Instance {
        index: it.get(nvml_mig::INDEX),
        profile: it.get(nvml_mig::PROFILE),
        uuid: it.get(nvml_mig::UUID),
        gpu_instance: it.get(nvml_mig::GPU_INSTANCE),
        compute_instance: it.get(nvml_mig::COMPUTE_INSTANCE),
        multiprocessors: it.get(nvml_mig::MULTIPROCESSORS),
        memory_bytes: it.get(nvml_mig::MEMORY),
    }
}

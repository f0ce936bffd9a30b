//! Whether a GPU's driver is set up for jobs.

use probe_host_sdk::{
    Cause,
    catalogue::{
        nvml::{nvml_driver, nvml_gpu},
        system::{kernel, nvidia_module, pci_function},
    },
    output::Status::{Fail, Warn},
    text::shown,
};

use super::NO_NVIDIA_GPU;
use crate::{node::Node, readings::is_driven_by_nvidia, subject::Subject, verdict::Verdict};

/// The first Linux in which a NIC can take a GPU's memory as a DMA-BUF.
const HAS_DMA_BUF: [u64; 2] = [5, 12];
/// GPUs with a screen's class may lack GPUDirect.
const DATA_CENTRE_CLASS: u64 = 0x03_02_00;

pub fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(NO_NVIDIA_GPU);
    let nvidia = node.nvidia();
    let cards = node.gpus.iter().filter(|card| is_driven_by_nvidia(card));
    let driver = Subject::at("the nvidia driver", cards.filter_map(|card| card.address));
    peer_memory(node, &driver, verdict);
    if let Some(fault) =
        nvidia.nvml.fault().filter(|it| it.cause == Cause::Failed && nvidia.nvml.driver.is_none())
    {
        // Other errors can be this process's own, as when a container has lost its devices.
        let (status, diagnosis) = (super::fail_if(nvidia.nvml.is_mismatched()), fault.diagnosis());
        verdict.explains((&fault).into());
        return verdict.problem(
            status,
            driver,
            diagnosis.symptom,
            "NVML starts",
            diagnosis.advice.unwrap_or_default(),
        );
    }
    let version = nvidia.nvml.driver.as_ref().and_then(|it| it.get(nvml_driver::VERSION));
    for gpu in nvidia.judged(verdict) {
        match gpu.identity.get(nvml_gpu::PERSISTENCE_MODE) {
            Some(false) if node.profile.persistence_mode == Some(true) => verdict.problem(
                Fail,
                &gpu.name,
                "persistence mode is off",
                "on, as the profile says",
                "start nvidia-persistenced, or run `nvidia-smi -pm 1`",
            ),
            None if node.profile.persistence_mode == Some(true) => {
                verdict.lacks(&gpu.name, Some(&gpu.identity), nvml_gpu::PERSISTENCE_MODE)
            }
            _ => verdict.ok(&gpu.name, format!("the library matches driver {}", shown(version))),
        }
    }
}

/// NVIDIA's NICs reach a GPU's memory through that module, or through DMA-BUF.
fn peer_memory(node: &Node, driver: &Subject, verdict: &mut Verdict) {
    let Some(module) = &node.nvidia().module else { return };
    let release =
        node.facts.kernel.as_ref().and_then(|it| it.get(kernel::RELEASE)).unwrap_or_default();
    let numbers = Vec::from_iter(release.split(['.', '-']).map_while(|it| it.parse::<u64>().ok()));
    // Red Hat's 4.18 has it too.
    let is_too_old =
        numbers.get(..2).is_some_and(|it| it < &HAS_DMA_BUF[..]) && !release.contains(".el");
    let lacks_dma_buf =
        module.get(nvidia_module::IS_OPEN).is_some_and(|is_open| !is_open || is_too_old);
    let has_rails = node.fabric().any(|nic| {
        nic.rdma.is_some()
            && nic.pci.and_then(|it| it.get(pci_function::DRIVER)) == Some("mlx5_core")
    });
    let mut functions =
        node.gpus.iter().filter(|card| is_driven_by_nvidia(card)).filter_map(|card| card.pci);
    let has_gpudirect = functions.any(|it| it.get(pci_function::CLASS) == Some(DATA_CENTRE_CLASS));
    if lacks_dma_buf
        && has_rails
        && has_gpudirect
        && module.get(nvidia_module::HAS_PEER_MEMORY) == Some(false)
    {
        verdict.problem(
            Warn,
            driver,
            "nvidia_peermem is not loaded, and this driver and kernel have no DMA-BUF for RDMA",
            "one of them, so that NICs reach the GPUs' memory",
            "run `modprobe nvidia_peermem`, or use the open driver",
        );
    }
}

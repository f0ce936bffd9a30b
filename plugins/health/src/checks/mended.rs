//! Whether a device's present state shows that the faults in the kernel's log are past. The log outlives a reset.

use probe_host_sdk::{
    Object,
    catalogue::{
        amdsmi::{gpu_condition, gpu_status},
        kmsg::kernel_event as event,
        nvml::{nvml_diagnosis, nvml_fabric, nvml_memory, nvml_status},
    },
    join::PciAddress,
    nics,
};

use crate::{node::Node, readings::NvidiaGpu};

pub enum Now {
    Mended,
    /// It does its work, and nothing shows that it was reset.
    Working,
    /// Still ill, or there is nothing to go by.
    Unknown,
}

pub fn now(node: &Node, address: PciAddress, events: &[&Object]) -> Now {
    let has_type = |wanted| events.iter().any(|it| it.get(event::EVENT_TYPE) == Some(wanted));
    let is_mended = if has_type("sxid") {
        let gpus = &node.nvidia().gpus;
        let has_all_links = |gpu: &NvidiaGpu| gpu.nvlinks.as_ref().is_some_and(|it| it.up > 0);
        !gpus.is_empty()
            && node.nvidia().unusable.is_empty()
            && gpus.iter().all(|gpu| has_all_links(gpu) && is_well(node, gpu))
    } else if has_type("xid") || has_type("nvidia") {
        node.nvidia().at(address).is_some_and(|gpu| is_well(node, gpu))
    } else if has_type("amdgpu") {
        let gpu = node.amd().gpus.iter().find(|gpu| gpu.name.addresses == [address]);
        gpu.is_some_and(|it| {
            it.status.get(gpu_status::ECC_UNCORRECTABLE) == Some(0)
                && it.condition.get(gpu_condition::TEMPERATURE).is_some()
        })
    } else if has_type("nic") && !has_type("aer") && has_a_link(node, address) {
        return Now::Working;
    } else {
        false
    };
    if is_mended { Now::Mended } else { Now::Unknown }
}

/// A reset clears the counts and the flags that a fault sets. A GPU with no ECC has only its answers to show.
fn is_well(node: &Node, gpu: &NvidiaGpu) -> bool {
    let memory = &gpu.memory;
    let flags = [
        nvml_memory::REMAP_IS_PENDING,
        nvml_memory::REMAP_HAS_FAILED,
        nvml_memory::RETIREMENT_IS_PENDING,
    ];
    let has_bad_memory = flags.iter().any(|&key| memory.get(key) == Some(true))
        || memory.get(nvml_memory::ECC_UNCORRECTABLE).is_some_and(|count| count > 0)
        || gpu.diagnosis.get(nvml_diagnosis::SRAM_IS_WORN_OUT) == Some(true);
    let links_up = |it: &NvidiaGpu| it.nvlinks.as_ref().map(|links| links.up);
    let lacks_links =
        links_up(gpu).is_some() && node.nvidia().like(gpu).any(|it| links_up(it) > links_up(gpu));
    let has_joined = gpu.fabric.get(nvml_fabric::STATE).is_none()
        || gpu.fabric.label(nvml_fabric::OUTCOME).is_some_and(|it| it == "success");
    let answers = gpu.trouble().is_none() && gpu.status.get(nvml_status::TEMPERATURE).is_some();
    answers
        && gpu.status.label(nvml_status::RECOVERY_ACTION).is_none_or(|it| it == "none")
        && has_joined
        && !has_bad_memory
        && !lacks_links
}

fn has_a_link(node: &Node, address: PciAddress) -> bool {
    let mut nics =
        node.nics.iter().chain(&node.minor_nics).filter(|nic| nic.address == Some(address));
    nics.any(|nic| {
        nic.ports.iter().any(|port| port.is_active())
            || nic.rdma.is_none() && nic.netdevs.iter().any(|it| nics::has_link(it) == Some(true))
    })
}

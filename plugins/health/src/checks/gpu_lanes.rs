//! The part of `pcie-link` that a GPU's driver knows better than the kernel.

use probe_host_sdk::{
    catalogue::nvml::{nvml_fabric, nvml_status},
    links::Link,
    output::Status,
};

use super::fail_if;
use crate::{node::Node, readings::NvidiaGpu, verdict::Verdict};

/// Gives whether the kernel's view of the slot's link is to be passed over.
pub fn is_judged_by_driver(
    node: &Node,
    gpu: &NvidiaGpu,
    slot: &Link,
    verdict: &mut Verdict,
) -> bool {
    if gpu.fabric.get(nvml_fabric::C2C_MODE) == Some(true) {
        verdict.skip_part("the GPUs reach the CPU over C2C, and not over PCIe");
        return true;
    }
    let width = |it: &NvidiaGpu| it.status.get(nvml_status::LINK_WIDTH);
    let Some((own, widest)) = width(gpu).zip(node.nvidia().like(gpu).filter_map(width).max())
    else {
        return false;
    };
    // A guest cannot see the real slot, and clouds put x16 cards into x8 slots.
    let is_a_guest = node.is_virtual_machine() || gpu.is_in_a_virtual_machine();
    let is_built_so = !is_a_guest && slot.expected().width.is_some_and(|lanes| lanes <= own);
    if own < widest && !is_built_so && (is_a_guest || slot.status() != Status::Fail) {
        verdict.problem(
            fail_if(!is_a_guest || slot.status() == Status::Fail),
            &gpu.name,
            format!("its PCIe link is x{own}"),
            format!("x{widest}, as identical GPUs have"),
            "reseat the card, and its riser or cable",
        );
        return true;
    }
    let is_excused = is_a_guest && slot.status() != Status::Warn;
    if is_excused {
        verdict.ok(&gpu.name, format!("x{own}"));
    }
    is_excused
}

//! The part of `pcie-link` that a GPU's driver knows better than the kernel.

use probe_host_sdk::{
    catalogue::nvml::{nvml_fabric, nvml_status},
    join::PciAddress,
    links::Link,
    output::Status,
};

use super::fail_if;
use crate::{
    node::Node,
    readings::{NvidiaGpu, is_driven_by_nvidia},
    verdict::Verdict,
};

/// Gives whether the kernel's view of the slot's link is to be passed over.
pub fn is_left_to_driver(node: &Node, gpu: PciAddress, slot: &Link, verdict: &mut Verdict) -> bool {
    let in_nvml = node.nvidia().at(gpu);
    // There the kernel's link can be narrow by design, and only the driver can tell.
    let is_only_witness = (node.may_be_a_guest() || node.is_below_grace(gpu))
        && node.gpus.iter().any(|card| card.address == Some(gpu) && is_driven_by_nvidia(card))
        && !node.facts.is_a_saved_tree();
    if is_only_witness {
        let judged = node.nvidia().judged(verdict).into_iter().find(|it| it.address == Some(gpu));
        let has_answered = judged.is_some_and(|it| {
            verdict.could_read(&it.name, it.status.0.as_ref(), &[nvml_status::LINK_WIDTH.name])
                && verdict.could_read(&it.name, it.fabric.0.as_ref(), &[nvml_fabric::C2C_MODE.name])
        });
        if !has_answered {
            return slot.status() == Status::Fail;
        }
    }
    in_nvml.is_some_and(|gpu| is_judged_by_driver(node, gpu, slot, verdict))
}

fn is_judged_by_driver(node: &Node, gpu: &NvidiaGpu, slot: &Link, verdict: &mut Verdict) -> bool {
    if gpu.fabric.get(nvml_fabric::C2C_MODE) == Some(true) {
        verdict.skip_part("the GPUs reach the CPU over C2C, and not over PCIe");
        return true;
    }
    // A GPU that is lost or hangs has a finding of its own.
    let status = gpu.status.0.as_ref().filter(|_| gpu.trouble().is_none() && !gpu.is_hung());
    verdict.could_read(&gpu.name, status, &[nvml_status::LINK_WIDTH.name]);
    let width = |it: &NvidiaGpu| it.status.get(nvml_status::LINK_WIDTH);
    let Some((own, widest)) = width(gpu).zip(node.nvidia().like(gpu).filter_map(width).max())
    else {
        return false;
    };
    // A guest cannot see the real slot, and clouds put x16 cards into x8 slots.
    let is_a_guest = node.may_be_a_guest() || gpu.is_in_a_virtual_machine();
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

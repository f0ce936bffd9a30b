//! The part of `pcie-link` that a GPU's driver knows better than the kernel.

use probe_host_sdk::links::Link;

use crate::prelude::*;

/// Gives whether the kernel's view of the slot's link is to be passed over.
pub fn is_left_to_driver(node: &Node, gpu: PciAddress, slot: &Link, verdict: &mut Verdict) -> bool {
    let (reading, tells) =
        (node.reading_at(Topic::Lanes, gpu), |it: &Vendor| it.tells(Topic::Lanes));
    // There the kernel's link can be narrow by design, and only the driver can tell.
    let is_only_witness = (node.may_be_a_guest() || node.is_below_grace(gpu))
        && node
            .gpus
            .iter()
            .any(|card| card.address == Some(gpu) && Vendor::driving(card).is_some_and(tells))
        && !node.facts.is_a_saved_tree();
    if is_only_witness {
        let judged =
            node.judged(Topic::Lanes, verdict).into_iter().find(|it| it.1.address == Some(gpu));
        let has_answered = judged.is_some_and(|(_, it)| {
            it.needs(&[&it.links.pcie_width], verdict)
                && it.needs(&[&it.links.has_cpu_links], verdict)
        });
        if !has_answered {
            return slot.status() == Fail;
        }
    }
    reading.is_some_and(|(library, gpu)| is_judged_by_driver(node, library, gpu, slot, verdict))
}

fn is_judged_by_driver(
    node: &Node,
    library: &dyn Library,
    gpu: &Gpu,
    slot: &Link,
    verdict: &mut Verdict,
) -> bool {
    if gpu.links.has_cpu_links.get() == Some(true) {
        verdict.skip_part("the GPUs reach the CPU over C2C, and not over PCIe");
        return true;
    }
    // A GPU that is lost or hangs has a finding of its own.
    if !gpu.recovery.is_troubled {
        gpu.needs(&[&gpu.links.pcie_width], verdict);
    }
    let widest = library.like(gpu).iter().filter_map(|it| it.links.pcie_width.get()).max();
    let Some((own, widest)) = gpu.links.pcie_width.get().zip(widest) else {
        return false;
    };
    // A guest cannot see the real slot, and clouds put x16 cards into x8 slots.
    let is_a_guest = node.may_be_a_guest() || gpu.identity.is_virtual;
    let is_built_so = !is_a_guest && slot.expected().width.is_some_and(|lanes| lanes <= own);
    if own < widest && !is_built_so && (is_a_guest || slot.status() != Fail) {
        verdict
            .problem("narrow", fail_if(!is_a_guest || slot.status() == Fail), &gpu.name)
            .saw(format!("its PCIe link is x{own}"), format!("x{widest}, as identical GPUs have"))
            .advise("reseat the card, and its riser or cable");
        return true;
    }
    let is_excused = is_a_guest && slot.status() != Warn;
    if is_excused {
        verdict.ok(&gpu.name, format!("x{own}"));
    }
    is_excused
}

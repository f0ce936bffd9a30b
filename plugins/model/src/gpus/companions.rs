//! The PCI functions that do a GPU's kind of work, or serve GPUs, and are not GPUs themselves.

use std::collections::BTreeSet;

use crate::{
    class::{self, ids_of},
    join::{PciAddress, PciTree},
    pci_ids::PciIds,
};

/// The path on which a NIC reaches a GPU through a function of its own beside that GPU, as on GB300.
/// NVIDIA calls it Data Direct.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct DirectPath {
    /// The GPU.
    pub gpu: PciAddress,
    /// The NIC's DMA function. Only its VPD says which NIC that is.
    pub dma: PciAddress,
}

/// The accelerators of makers that we do not know for GPUs. A NIC's helper functions have that class too, and are left out.
pub fn other_accelerators(tree: &PciTree) -> Vec<PciAddress> {
    let is_one = |&(address, ids): &(_, PciIds)| {
        ids.is_other_accelerator()
            || !ids.is_gpu() && tree.get(address).is_some_and(class::has_an_accelerators_driver)
    };
    let mut found = Vec::from_iter(functions(tree, |_| true).filter(is_one).map(|it| it.0));
    if !found.is_empty() {
        let nics = functions(tree, PciIds::is_network).map(|(address, _)| tree.card(address));
        let nics = BTreeSet::from_iter(nics);
        found.retain(|&address| !nics.contains(&tree.card(address)));
    }
    found
}

/// The switches of the GPUs' own interconnect, such as NVSwitches.
pub fn switches(tree: &PciTree) -> Vec<PciAddress> {
    let is_gpu = |ids: PciIds| ids.is_gpu() || ids.is_other_accelerator();
    let makers = BTreeSet::from_iter(functions(tree, is_gpu).map(|(_, ids)| ids.vendor));
    let found = functions(tree, PciIds::is_other_bridge).filter(|it| makers.contains(&it.1.vendor));
    found.map(|(address, _)| address).collect()
}

/// Each DMA function of a NIC's maker that shares its switch with one GPU.
pub fn direct_paths(tree: &PciTree) -> Vec<DirectPath> {
    let path = |(dma, _)| {
        let mut gpus = tree.below(tree.root_port(dma)?).filter(|(_, it)| ids_of(it).is_gpu());
        let (gpu, _) = gpus.next().filter(|_| gpus.next().is_none())?;
        Some(DirectPath { gpu, dma })
    };
    let is_a_nics = |ids: PciIds| ids.is_dma_controller() && ids.is_made_for_a_fabric();
    functions(tree, is_a_nics).filter_map(path).collect()
}

/// The physical functions of one sort.
pub(crate) fn functions(
    tree: &PciTree,
    is_one: impl Fn(PciIds) -> bool,
) -> impl Iterator<Item = (PciAddress, PciIds)> {
    let all = tree.iter().map(|(address, function)| (address, ids_of(function)));
    all.filter(move |&(address, ids)| is_one(ids) && tree.physical_function(address).is_none())
}

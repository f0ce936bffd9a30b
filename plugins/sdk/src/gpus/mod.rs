//! The node's GPUs, of any vendor, across the layers that see them.
//!
//! A [`GpuCard`] is no vendor's: each [`Layer`] attaches its view of the card, or of a part of it.
//! [`Gpus`] is the same cards in the terms of AMD's stack, which can also say why a layer lacks one.

mod amd;
mod card;
mod companions;
mod job;
mod layer;
pub mod nvidia;
#[cfg(test)]
mod tests;

pub(crate) use self::companions::functions;
pub use self::{
    amd::{Blame, Gpu, Gpus, Missing, Partition, override_notes, xgmi_nodes},
    card::{GpuCard, GpuInstance},
    companions::{DirectPath, direct_paths, other_accelerators, switches},
    job::Job,
    layer::{Layer, Layers},
};
pub use crate::pci_ids::{AMD, INTEL, NVIDIA};
use crate::{Object, class};

/// Whether a PCI function is a GPU, and not the console of a BMC or a hypervisor.
pub fn is_gpu(function: &Object) -> bool {
    class::ids_of(function).is_gpu()
}

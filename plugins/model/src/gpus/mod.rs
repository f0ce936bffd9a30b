//! The node's GPUs, of any vendor, across the layers that see them.
//!
//! A [`GpuCard`] is no vendor's: each [`Layer`] attaches its view of the card, or of a part of it.

mod card;
mod companions;
mod layer;

pub(crate) use self::companions::functions;
pub use self::{
    card::{GpuCard, GpuInstance},
    companions::{DirectPath, direct_paths, other_accelerators, switches},
    layer::{Layer, Layers},
};
pub use crate::pci_ids::{AMD, INTEL, NVIDIA};
use crate::{Object, class};

/// Whether a PCI function is a GPU, and not the console of a BMC or a hypervisor.
pub fn is_gpu(function: &Object) -> bool {
    class::ids_of(function).is_gpu()
}

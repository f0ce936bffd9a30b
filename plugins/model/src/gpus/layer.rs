//! The drivers and libraries that have a view of a GPU. A vendor's layer is a case and a row.

use std::fmt;

use serde::Serialize;

use super::{AMD, NVIDIA};
use crate::{
    Key, Object,
    catalogue::{amdsmi, hip::hip_device, hsa::hsa_agent, nvml::nvml_gpu, system::kfd_node},
    join::PciAddress,
    key::Text,
};

/// A driver or a library that lists GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Layer {
    /// amdgpu's compute driver, with `kfd-node` objects.
    Kfd,
    /// AMD SMI, with `gpu` objects.
    #[serde(rename = "amdsmi")]
    Smi,
    /// The HSA runtime, with `hsa-agent` objects.
    Hsa,
    /// The HIP runtime, with `hip-device` objects.
    Hip,
    /// NVIDIA's NVML, with `nvml-gpu` objects.
    Nvml,
}

pub(super) struct Row {
    pub layer: Layer,
    title: &'static str,
    vendor: u64,
    address: Key<Text>,
    pub is_gpu: fn(&Object) -> bool,
}

/// In the order of the cases, with each vendor's lowest layer first.
pub(super) const LAYERS: [Row; 5] = [
    Row {
        layer: Layer::Kfd,
        title: "KFD",
        vendor: AMD,
        address: kfd_node::PCI_ADDRESS,
        is_gpu: |node| node.get(kfd_node::IS_GPU) == Some(true),
    },
    Row {
        layer: Layer::Smi,
        title: "AMD SMI",
        vendor: AMD,
        address: amdsmi::gpu::PCI_ADDRESS,
        // One with no address would only be a second row for a GPU that KFD has.
        is_gpu: |gpu| gpu.get(amdsmi::gpu::PCI_ADDRESS).is_some(),
    },
    Row {
        layer: Layer::Hsa,
        title: "HSA",
        vendor: AMD,
        address: hsa_agent::PCI_ADDRESS,
        is_gpu: |agent| agent.state(hsa_agent::DEVICE_TYPE) == Some(hsa_agent::device_type::GPU),
    },
    Row {
        layer: Layer::Hip,
        title: "HIP",
        vendor: AMD,
        address: hip_device::PCI_ADDRESS,
        is_gpu: |_| true,
    },
    Row {
        layer: Layer::Nvml,
        title: "NVML",
        vendor: NVIDIA,
        address: nvml_gpu::PCI_ADDRESS,
        is_gpu: |_| true,
    },
];

impl Layer {
    /// What people call it.
    pub fn title(self) -> &'static str {
        LAYERS[self as usize].title
    }

    /// The PCI vendor id of the GPUs that it is made for.
    pub fn vendor(self) -> u64 {
        LAYERS[self as usize].vendor
    }

    pub(super) fn address_of(self, object: &Object) -> Option<PciAddress> {
        PciAddress::of(object, LAYERS[self as usize].address)
    }
}

impl fmt::Display for Layer {
    /// As in JSON.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// The objects of each layer that a report has asked.
#[derive(Clone, Copy, Default)]
pub struct Layers<'a> {
    pub(super) pci: &'a [Object],
    pub(super) declared: &'a [Object],
    objects: [&'a [Object]; LAYERS.len()],
}

impl<'a> Layers<'a> {
    /// Starts from the `pci-function` objects.
    pub fn on_pci(functions: &'a [Object]) -> Self {
        Self { pci: functions, ..Self::default() }
    }

    /// Adds a layer's objects.
    pub fn with(mut self, layer: Layer, objects: &'a [Object]) -> Self {
        self.objects[layer as usize] = objects;
        self
    }

    /// Adds the `declared-card` objects. Each is then a card, whatever its PCI class.
    pub fn with_declared(self, declared: &'a [Object]) -> Self {
        Self { declared, ..self }
    }

    pub(super) fn of(&self, layer: Layer) -> &'a [Object] {
        self.objects[layer as usize]
    }
}

#[test]
fn each_row_stands_at_its_case() {
    assert!(LAYERS.iter().enumerate().all(|(index, row)| row.layer as usize == index));
}

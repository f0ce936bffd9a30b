//! The node's GPUs across the layers that see them: PCI, KFD, AMD SMI, HSA and HIP.

mod missing;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use self::missing::{Blame, Layer, Missing, override_notes};
use crate::{
    Children, Key, Object,
    catalogue::{
        amdsmi,
        hip::hip_device,
        hsa::hsa_agent,
        system::{kfd_link, kfd_node, pci_function},
    },
    class,
    join::{PciAddress, PciTree},
    value::Text,
};

pub const AMD: u64 = 0x1002;
/// Who makes GPUs with an accelerator's class: AMD, NVIDIA, Habana, Hygon, Tenstorrent, NEC, Graphcore,
/// Cambricon. Other devices have those classes too.
const ACCELERATOR_VENDORS: [u64; 8] = [AMD, 0x10de, 0x1da3, 0x1d94, 0x1e52, 0x1bcf, 0x1d95, 0xcabc];
/// Huawei's ids for Ascend start here. Below are the engines in its CPUs.
const HUAWEI_ASCEND: (u64, u64) = (0x19e5, 0xd100);
/// Whose display controllers are a BMC's or a hypervisor's: ASPEED, Matrox, Huawei, XGI, Silicon Motion,
/// Cirrus, QEMU, Red Hat twice, VMware, Microsoft, VirtualBox, Amazon.
const CONSOLE_VENDORS: [u64; 13] = [
    0x1a03, 0x102b, 0x19e5, 0x18ca, 0x126f, 0x1013, 0x1234, 0x1af4, 0x1b36, 0x15ad, 0x1414, 0x80ee,
    0x1d0f,
];
/// The console of many older servers.
const ATI_ES1000: (u64, u64) = (AMD, 0x515e);

/// The objects of each layer that a report has asked.
#[derive(Clone, Copy, Default)]
pub struct Layers<'a> {
    pci: &'a [Object],
    kfd: &'a [Object],
    smi: &'a [Object],
    hsa: &'a [Object],
    hip: &'a [Object],
}

impl<'a> Layers<'a> {
    pub fn on_pci(functions: &'a [Object]) -> Self {
        Self { pci: functions, ..Self::default() }
    }

    pub fn with(self, layer: Layer, objects: &'a [Object]) -> Self {
        match layer {
            Layer::Kfd => Self { kfd: objects, ..self },
            Layer::Smi => Self { smi: objects, ..self },
            Layer::Hsa => Self { hsa: objects, ..self },
            Layer::Hip => Self { hip: objects, ..self },
        }
    }
}

#[non_exhaustive]
pub struct Gpus<'a> {
    /// In the order of their addresses.
    pub cards: Vec<Gpu<'a>>,
    /// KFD's nodes that a container's or job's device rules keep from the caller. Nothing says which GPUs they are.
    pub withheld_nodes: usize,
}

/// A physical GPU.
#[derive(Default)]
#[non_exhaustive]
pub struct Gpu<'a> {
    pub address: Option<PciAddress>,
    pub pci: Option<&'a Object>,
    /// The function whose link is the slot's.
    pub slot_end: Option<&'a Object>,
    /// What runtimes take for a GPU. A card that is not partitioned has one.
    pub partitions: Vec<Partition<'a>>,
}

#[derive(Default)]
#[non_exhaustive]
pub struct Partition<'a> {
    /// Its card's, with its number in place of the function.
    pub address: Option<PciAddress>,
    pub kfd: Option<&'a Object>,
    pub smi: Option<&'a Object>,
    pub hsa: Option<&'a Object>,
    pub hip: Option<&'a Object>,
}

type Slot<'a> = for<'p> fn(&'p mut Partition<'a>) -> &'p mut Option<&'a Object>;

impl<'a> Gpus<'a> {
    pub fn of(layers: Layers<'a>) -> Self {
        let tree = PciTree::new(layers.pci);
        let mut cards = BTreeMap::<Option<PciAddress>, Gpu>::new();
        for (address, function) in tree.iter() {
            if is_gpu(function) && tree.physical_function(address).is_none() {
                let slot_end = tree.get(tree.card_end(address));
                cards
                    .insert(Some(address), Gpu { pci: Some(function), slot_end, ..Gpu::default() });
            }
        }

        let card_of =
            |address: PciAddress| match tree.get(address).filter(|function| is_gpu(function)) {
                Some(_) => tree.physical_function(address).unwrap_or(address),
                None => address.first_function(),
            };
        let mut add = |objects: Vec<&'a Object>, key: Key<Text>, slot: Slot<'a>| {
            for object in objects {
                let address = PciAddress::of(object, key);
                let partitions = &mut cards.entry(address.map(card_of)).or_default().partitions;
                let is_free = |it: &mut Partition<'a>| {
                    address.is_some() && it.address == address && slot(it).is_none()
                };
                let index = partitions.iter_mut().position(is_free).unwrap_or_else(|| {
                    partitions.push(Partition { address, ..Partition::default() });
                    partitions.len() - 1
                });
                *slot(&mut partitions[index]) = Some(object);
            }
        };
        let kfd_gpus = layers.kfd.iter().filter(|node| node.get(kfd_node::IS_GPU) == Some(true));
        add(kfd_gpus.collect(), kfd_node::PCI_ADDRESS, |it| &mut it.kfd);
        // One with no address would only be a second row for a GPU that KFD has.
        add(
            layers.smi.iter().filter(|gpu| gpu.get(amdsmi::gpu::PCI_ADDRESS).is_some()).collect(),
            amdsmi::gpu::PCI_ADDRESS,
            |it| &mut it.smi,
        );
        let hsa_gpus = layers.hsa.iter().filter(|agent| {
            agent.get(hsa_agent::DEVICE_TYPE).is_some_and(|it| it.label() == "GPU")
        });
        add(hsa_gpus.collect(), hsa_agent::PCI_ADDRESS, |it| &mut it.hsa);
        add(layers.hip.iter().collect(), hip_device::PCI_ADDRESS, |it| &mut it.hip);

        let is_withheld = |node: &&Object| {
            node.absence(kfd_node::IS_GPU).is_some_and(|it| it.reason == crate::Reason::Denied)
        };
        Self {
            cards: cards.into_iter().map(|(address, card)| Gpu { address, ..card }).collect(),
            withheld_nodes: layers.kfd.iter().filter(is_withheld).count(),
        }
    }

    pub fn partitions(&self) -> impl Iterator<Item = &Partition<'a>> {
        self.cards.iter().flat_map(|card| &card.partitions)
    }
}

impl Gpu<'_> {
    /// The numbers of the KFD nodes that it has a direct xGMI link to, given the `kfd-link` objects.
    pub fn xgmi_nodes(&self, kfd_links: &Children) -> Vec<u64> {
        let nodes = self.partitions.iter().filter_map(|partition| partition.kfd);
        (nodes.flat_map(|node| kfd_links.of(node)))
            .filter(|link| link.get(kfd_link::LINK_TYPE).is_some_and(|it| it.label() == "xGMI"))
            .filter_map(|link| link.get(kfd_link::TO_NODE))
            .collect()
    }

    pub fn is_amd(&self) -> bool {
        !self.partitions.is_empty()
            || self.pci.and_then(|pci| pci.get(pci_function::VENDOR_ID)) == Some(AMD)
    }
}

pub fn is_gpu(function: &Object) -> bool {
    let number = |key| function.get(key).unwrap_or_default();
    let (vendor, device) = (number(pci_function::VENDOR_ID), number(pci_function::DEVICE_ID));
    if class::is_display(function) {
        return !CONSOLE_VENDORS.contains(&vendor) && (vendor, device) != ATI_ES1000;
    }
    let is_ascend = vendor == HUAWEI_ASCEND.0 && device >= HUAWEI_ASCEND.1;
    class::is_accelerator(function) && (ACCELERATOR_VENDORS.contains(&vendor) || is_ascend)
}

//! GPUs in the terms of AMD's stack: KFD, AMD SMI, HSA and HIP.

mod missing;

pub(super) use self::missing::nodes_of_job;
pub use self::missing::{Blame, Missing, override_notes};
use super::{AMD, GpuCard, GpuInstance, Layer, Layers};
use crate::{
    Children, Object, Reason,
    catalogue::system::{kfd_link, kfd_node, pci_function},
    join::PciAddress,
};

/// Every vendor's GPUs, with what AMD's layers see of them.
#[non_exhaustive]
pub struct Gpus<'a> {
    /// In the order of their addresses.
    pub cards: Vec<Gpu<'a>>,
    /// KFD's nodes that a container's or job's device rules keep from the caller. Nothing says which GPUs they are.
    pub withheld_nodes: usize,
}

/// A [`GpuCard`] with only the instances that AMD's layers see.
#[derive(Default)]
#[non_exhaustive]
pub struct Gpu<'a> {
    /// `None` if a layer lists it with no address.
    pub address: Option<PciAddress>,
    /// Its `pci-function`, which a capture may lack.
    pub pci: Option<&'a Object>,
    /// The function whose link is the slot's.
    pub slot_end: Option<&'a Object>,
    /// What runtimes take for a GPU. A card that is not partitioned has one.
    pub partitions: Vec<Partition<'a>>,
}

/// A [`GpuInstance`] of an AMD GPU.
#[derive(Default)]
#[non_exhaustive]
pub struct Partition<'a> {
    /// Its card's, with its number in place of the function.
    pub address: Option<PciAddress>,
    /// Its `kfd-node`.
    pub kfd: Option<&'a Object>,
    /// Its `gpu` in AMD SMI.
    pub smi: Option<&'a Object>,
    /// Its `hsa-agent`.
    pub hsa: Option<&'a Object>,
    /// Its `hip-device`.
    pub hip: Option<&'a Object>,
}

impl<'a> Gpus<'a> {
    /// The cards of [`GpuCard::all`].
    pub fn of(layers: Layers<'a>) -> Self {
        let is_withheld = |node: &&Object| {
            node.absence(kfd_node::IS_GPU).is_some_and(|it| it.reason == Reason::Denied)
        };
        Self {
            cards: GpuCard::all(layers).into_iter().map(Gpu::of).collect(),
            withheld_nodes: layers.of(Layer::Kfd).iter().filter(is_withheld).count(),
        }
    }

    /// Those of every card.
    pub fn partitions(&self) -> impl Iterator<Item = &Partition<'a>> {
        self.cards.iter().flat_map(|card| &card.partitions)
    }
}

impl<'a> Gpu<'a> {
    fn of(GpuCard { address, pci, slot_end, instances }: GpuCard<'a>) -> Self {
        let partition = |it: &GpuInstance<'a>| {
            let [kfd, smi, hsa, hip] =
                [Layer::Kfd, Layer::Smi, Layer::Hsa, Layer::Hip].map(|layer| it.view(layer));
            Partition { address: it.address, kfd, smi, hsa, hip }
        };
        let partitions = instances.iter().filter(|it| it.is_of(AMD)).map(partition).collect();
        Self { address, pci, slot_end, partitions }
    }

    /// The [`xgmi_nodes`] of its partitions.
    pub fn xgmi_nodes(&self, kfd_links: &Children) -> Vec<u64> {
        xgmi_nodes(self.partitions.iter().filter_map(|partition| partition.kfd), kfd_links)
    }

    /// Whether it has AMD's vendor id, or one of AMD's layers sees it.
    pub fn is_amd(&self) -> bool {
        !self.partitions.is_empty()
            || self.pci.and_then(|pci| pci.get(pci_function::VENDOR_ID)) == Some(AMD)
    }
}

impl Layer {
    /// Whether the layer has an object for this partition.
    pub fn sees(self, partition: &Partition) -> bool {
        let Partition { kfd, smi, hsa, hip, .. } = partition;
        match self {
            Self::Kfd => kfd,
            Self::Smi => smi,
            Self::Hsa => hsa,
            Self::Hip => hip,
            Self::Nvml => &None,
        }
        .is_some()
    }
}

/// The numbers of the KFD nodes that these have a direct xGMI link to, given the `kfd-link` objects.
pub fn xgmi_nodes<'a>(
    kfd_nodes: impl Iterator<Item = &'a Object>,
    kfd_links: &Children,
) -> Vec<u64> {
    (kfd_nodes.flat_map(|node| kfd_links.of(node)))
        .filter(|link| link.get(kfd_link::LINK_TYPE).is_some_and(|it| it.label() == "xGMI"))
        .filter_map(|link| link.get(kfd_link::TO_NODE))
        .collect()
}

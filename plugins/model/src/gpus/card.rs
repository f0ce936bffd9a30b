//! A GPU that is no vendor's.

use std::collections::BTreeMap;

use super::{Layer, Layers, is_gpu, layer::LAYERS};
use crate::{
    Object,
    catalogue::system::{declared_card, pci_function},
    join::{PciAddress, PciTree},
};

/// A physical GPU.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct GpuCard<'a> {
    /// `None` if a layer lists it with no address.
    pub address: Option<PciAddress>,
    /// Its `pci-function`, which a capture may lack.
    pub pci: Option<&'a Object>,
    /// The function whose link is the slot's.
    pub slot_end: Option<&'a Object>,
    /// What a plugin's roles say of it.
    pub declared: Option<&'a Object>,
    /// A card that is not split has one, and one that no layer sees has none.
    pub instances: Vec<GpuInstance<'a>>,
}

/// What a runtime takes for a GPU: a whole card, or a partition of one.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct GpuInstance<'a> {
    /// The address that its layers give it.
    pub address: Option<PciAddress>,
    views: [Option<&'a Object>; LAYERS.len()],
}

impl<'a> GpuCard<'a> {
    /// Those on PCI and those that any layer lists, in the order of their addresses. Virtual functions fold into their card.
    pub fn all(layers: Layers<'a>) -> Vec<Self> {
        let tree = PciTree::new(layers.pci);
        let mut cards = BTreeMap::<Option<PciAddress>, Self>::new();
        for (address, function) in tree.iter() {
            if is_gpu(function) && tree.physical_function(address).is_none() {
                let card = cards.entry(Some(address)).or_default();
                (card.pci, card.slot_end) = (Some(function), tree.get(tree.card_end(address)));
            }
        }
        // A partition has its number in place of the function, where PCI may have the card's sound.
        let card_of = |address: PciAddress| match tree.get(address).filter(|it| is_gpu(it)) {
            Some(_) => tree.physical_function(address).unwrap_or(address),
            None => address.first_function(),
        };
        for row in &LAYERS {
            for object in layers.of(row.layer).iter().filter(|it| (row.is_gpu)(it)) {
                let address = row.layer.address_of(object);
                cards.entry(address.map(card_of)).or_default().attach(row.layer, address, object);
            }
        }
        let mut off_pci = Vec::new();
        for declared in layers.declared {
            let Some(address) = PciAddress::of(declared, declared_card::PCI_ADDRESS) else {
                off_pci.push(Self { declared: Some(declared), ..Self::default() });
                continue;
            };
            let card = cards.entry(Some(address)).or_default();
            (card.pci, card.slot_end, card.declared) =
                (tree.get(address), tree.get(tree.card_end(address)), Some(declared));
        }
        cards.into_iter().map(|(address, card)| Self { address, ..card }).chain(off_pci).collect()
    }

    /// A layer's objects for the card, one for each instance that the layer sees.
    pub fn views(&self, layer: Layer) -> impl Iterator<Item = &'a Object> {
        self.instances.iter().filter_map(move |instance| instance.view(layer))
    }

    /// Whether it has this PCI vendor id, or one of that vendor's layers sees it.
    pub fn is_of(&self, vendor: u64) -> bool {
        self.pci.and_then(|pci| pci.get(pci_function::VENDOR_ID)) == Some(vendor)
            || self.instances.iter().any(|instance| instance.is_of(vendor))
    }

    /// The kernel driver that is bound to it.
    pub fn driver(&self) -> Option<&'a str> {
        self.pci?.get(pci_function::DRIVER)
    }

    fn attach(&mut self, layer: Layer, address: Option<PciAddress>, object: &'a Object) {
        let is_free = |it: &GpuInstance| {
            address.is_some() && it.address == address && it.view(layer).is_none()
        };
        let index = self.instances.iter().position(is_free).unwrap_or_else(|| {
            self.instances.push(GpuInstance { address, ..GpuInstance::default() });
            self.instances.len() - 1
        });
        self.instances[index].views[layer as usize] = Some(object);
    }
}

impl<'a> GpuInstance<'a> {
    /// A layer's object for it, if the layer sees it.
    pub fn view(&self, layer: Layer) -> Option<&'a Object> {
        self.views[layer as usize]
    }

    pub(super) fn is_of(&self, vendor: u64) -> bool {
        LAYERS.iter().any(|row| row.layer.vendor() == vendor && self.view(row.layer).is_some())
    }
}

//! What a device is, by the numbers that its vendor knows it by.

use probe_host_sdk::{
    Value,
    device::{self, Devices, Objects},
    ledger::{Card, Nameplate},
};

use crate::{devices::Asked, prelude::*};

/// Of the node as it is, or as it was.
pub struct Nameplates<'a> {
    pub tree: &'a PciTree<'a>,
    network: &'a nics::Facts,
    objects: Asked<'a>,
}

impl<'a> Nameplates<'a> {
    pub fn now(node: &'a Node) -> Self {
        Self { tree: node.tree, network: &node.facts.network, objects: Asked::default() }
    }

    pub fn then(earlier: &'a Earlier, tree: &'a PciTree<'a>, network: &'a nics::Facts) -> Self {
        Self { tree, network, objects: Asked::of(earlier) }
    }

    /// Without what only a library that no check has started could tell.
    pub fn of_running(&self, node: &Node, address: PciAddress) -> Nameplate {
        if node.would_start_a_library(address) {
            self.read(address, &Kernels(&self.objects))
        } else {
            self.of(address)
        }
    }

    pub fn of(&self, address: PciAddress) -> Nameplate {
        self.read(address, &self.objects)
    }

    pub fn read_into(&self, mut cards: Vec<Card>) -> Vec<Card> {
        for Card { nameplate, .. } in &mut cards {
            *nameplate =
                PciAddress::parse(&nameplate.pci_address).map(|it| self.of(it)).unwrap_or_default();
        }
        cards
    }

    fn read(&self, address: PciAddress, objects: &dyn Objects) -> Nameplate {
        let (tree, pci_address) = (self.tree, address.to_string());
        let Some(function) = tree.get(address) else {
            return Nameplate { pci_address, ..Nameplate::default() };
        };
        let nics = if class::is_network(function) {
            self.network.objects().functions(tree)
        } else {
            Vec::new()
        };
        let devices = Devices { tree, nics: &nics, objects };
        let text = |fact| devices.text(address, fact);
        let number = |fact| {
            if let Value::Unsigned(it) = devices.value(address, fact)? { Some(*it) } else { None }
        };
        let repairs = device::REPAIRS
            .iter()
            .filter_map(|(words, fact)| Some(format!("{} {words}", number(fact)?)));
        Nameplate {
            pci_address,
            model: text(device::PRODUCT_NAME).or(join::model(function)),
            slot: tree.slot_name(address, objects.all(pci_slot::KIND_NAME)).map(Into::into),
            module_number: number(device::MODULE_NUMBER),
            part_number: text(device::PART_NUMBER),
            serial_number: text(device::SERIAL_NUMBER),
            unique_id: text(device::UNIQUE_ID),
            firmware_version: text(device::FIRMWARE_VERSION),
            driver: text(device::DRIVER),
            driver_version: text(device::DRIVER_VERSION),
            repairs: Some(Vec::from_iter(repairs).join(", ")).filter(|it| !it.is_empty()),
        }
    }
}

/// Only the kernel's own objects.
struct Kernels<'a>(&'a dyn Objects);

impl Objects for Kernels<'_> {
    fn all(&self, kind: &'static str) -> &[Object] {
        if device::is_a_librarys(kind) { &[] } else { self.0.all(kind) }
    }

    fn children(&self, kind: &'static str, parent: &Object) -> &[Object] {
        self.0.children(kind, parent)
    }
}

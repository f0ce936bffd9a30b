//! The PCI functions as a tree.

use std::{collections::BTreeMap, iter, sync::OnceLock};

use super::PciAddress;
use crate::{Object, catalogue::system::pci_function};

/// The system's PCI functions, by address.
pub struct PciTree<'a> {
    functions: BTreeMap<PciAddress, Function<'a>>,
    children: OnceLock<BTreeMap<PciAddress, Vec<PciAddress>>>,
}

/// With the two addresses that every walk needs, so that they are parsed once.
struct Function<'a> {
    object: &'a Object,
    upstream: Option<PciAddress>,
    physical: Option<PciAddress>,
}

impl<'a> PciTree<'a> {
    /// From `pci-function` objects.
    pub fn new(functions: &'a [Object]) -> Self {
        let entry = |object| {
            let keys =
                [pci_function::ADDRESS, pci_function::UPSTREAM, pci_function::PHYSICAL_FUNCTION];
            let [address, upstream, physical] = keys.map(|key| PciAddress::of(object, key));
            Some((address?, Function { object, upstream, physical }))
        };
        Self { functions: functions.iter().filter_map(entry).collect(), children: OnceLock::new() }
    }

    /// The function at an address.
    pub fn get(&self, address: PciAddress) -> Option<&'a Object> {
        Some(self.functions.get(&address)?.object)
    }

    /// Every function, in the order of the bus.
    pub fn iter(&self) -> impl Iterator<Item = (PciAddress, &'a Object)> {
        self.functions.iter().map(|(&address, function)| (address, function.object))
    }

    /// The bridges above a function, nearest first.
    pub fn bridges_above(
        &self,
        address: PciAddress,
    ) -> impl Iterator<Item = (PciAddress, &'a Object)> {
        let above = |address| {
            let bridge = self.functions.get(&address)?.upstream?;
            Some((bridge, self.get(bridge)?))
        };
        // A domain has 256 buses, so a longer chain is a loop in a damaged capture.
        iter::successors(above(address), move |&(bridge, _)| above(bridge)).take(256)
    }

    /// A function and then the bridges above it.
    pub fn path_from(&self, address: PciAddress) -> impl Iterator<Item = (PciAddress, &'a Object)> {
        self.get(address).map(|it| (address, it)).into_iter().chain(self.bridges_above(address))
    }

    /// The topmost bridge above a function. Devices that have the same one share a PCIe switch.
    pub fn root_port(&self, address: PciAddress) -> Option<PciAddress> {
        self.bridges_above(address).last().map(|(bridge, _)| bridge)
    }

    /// The functions right below a bridge, without virtual ones.
    pub fn children(&self, bridge: PciAddress) -> &[PciAddress] {
        let all = self.children.get_or_init(|| {
            let mut all = BTreeMap::<_, Vec<_>>::new();
            for (&address, function) in
                self.functions.iter().filter(|(_, it)| it.physical.is_none())
            {
                if let Some(bridge) = function.upstream {
                    all.entry(bridge).or_default().push(address);
                }
            }
            all
        });
        all.get(&bridge).map_or(&[], Vec::as_slice)
    }

    /// Those, and all below them.
    pub fn below(&self, bridge: PciAddress) -> impl Iterator<Item = (PciAddress, &'a Object)> {
        let mut waiting = self.children(bridge).to_vec();
        let next = move || {
            let address = waiting.pop()?;
            waiting.extend(self.children(address));
            Some((address, self.get(address)?))
        };
        // More would be a loop, too.
        iter::from_fn(next).take(self.functions.len())
    }

    /// For a virtual function, its physical one.
    pub fn physical_function(&self, address: PciAddress) -> Option<PciAddress> {
        self.functions.get(&address)?.physical
    }
}

//! Which PCI functions make up one card.

use std::collections::BTreeSet;

use super::{PciAddress, PciTree};
use crate::{Object, catalogue::system::pci_slot, class::ids_of, pci_ids::PciIds};

impl PciTree<'_> {
    /// Where a function's card meets the slot. Some cards have a switch of their own, whose inner links mean nothing.
    pub fn card_end(&self, address: PciAddress) -> PciAddress {
        // A switch is two bridges: a downstream port, and above that the upstream port.
        let switches = self.bridges_above(address).skip(1).step_by(2).map(|(switch, _)| switch);
        let own =
            switches.take_while(|&it| self.holds_one_makers_card(it) || self.is_a_wrapper(it));
        own.last().unwrap_or(address)
    }

    /// What stands for a function's whole card: the topmost of the card's own bridges, or else its first function.
    pub fn card(&self, address: PciAddress) -> PciAddress {
        self.card_end(address).first_function()
    }

    /// The name of the slot that a function's card is in, given the `pci-slot` objects.
    pub fn slot_name<'a>(&self, address: PciAddress, slots: &'a [Object]) -> Option<&'a str> {
        let at = |address| {
            slots.iter().find(|it| PciAddress::of(it, pci_slot::ADDRESS) == Some(address))
        };
        // Some firmware puts a slot's name on the port that leads to it.
        let port = || at(self.bridges_above(self.card_end(address)).next()?.0);
        at(self.card(address)).or_else(port)?.get(pci_slot::NAME)
    }

    /// Whether all below a switch is of the switch's maker, and could be one card.
    fn holds_one_makers_card(&self, switch: PciAddress) -> bool {
        let Some(own) = self.get(switch).map(ids_of) else { return false };
        if self.below(switch).any(|(_, function)| ids_of(function).vendor != own.vendor) {
            return false;
        }
        let buses = |is_one: fn(PciIds) -> bool| {
            let found = self.below(switch).filter(|(_, function)| is_one(ids_of(function)));
            BTreeSet::from_iter(found.map(|(address, _)| address.bus)).len()
        };
        let (gpus, nics) = (buses(PciIds::is_gpu), buses(PciIds::is_network));
        // Some NICs have a bus for each port. But a maker of switches may also put several NICs below one.
        gpus + nics <= 1 || gpus == 0 && !own.is_of_a_switch_vendor()
    }

    /// Whether a switch has one port, with one device in it, and is from no maker of switches. An MI300X has such a one.
    fn is_a_wrapper(&self, switch: PciAddress) -> bool {
        let ids = |address| self.get(address).map(ids_of);
        let (Some(own), &[port]) = (ids(switch), self.children(switch)) else { return false };
        let is_endpoint = |&address: &PciAddress| ids(address).is_some_and(|it| !it.is_bridge());
        !own.is_of_a_switch_vendor()
            && own.vendor != 0
            && ids(port).is_some_and(|port| port.vendor == own.vendor)
            && self.children(port).iter().all(is_endpoint)
    }
}

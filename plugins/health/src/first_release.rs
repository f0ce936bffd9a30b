//! What release 1.0 took for a fabric NIC. Its profiles count those, and must still pass. Never change this rule.

use std::collections::{BTreeMap, BTreeSet};

use probe_host_sdk::{
    Object,
    catalogue::system::{netdev, pci_function, rdma_port},
    class,
    join::PciAddress,
    nics::{self, Facts, Nic},
};

const FABRIC_VENDORS: [u64; 5] = [0x15b3, 0x1dd8, 0x17db, 0x1590, 0x434e];

/// For each NIC, in their order.
pub fn fabric(nics: &[Nic], facts: &Facts) -> Vec<bool> {
    let mut rates = BTreeMap::<String, f64>::new();
    let mut cards = BTreeMap::<String, BTreeSet<_>>::new();
    for nic in nics {
        let active = ports(nic, facts).iter().filter(|port| is_active(port));
        let speeds = nic.netdevs.iter().filter(|_| nic.rdma.is_none());
        let speeds = speeds.filter_map(|it| Some(it.get(netdev::SPEED)? as f64 / 1e3));
        let best = rates.entry(nic.chip()).or_default();
        *best =
            active.filter_map(|port| port.get(rdma_port::RATE)).chain(speeds).fold(*best, f64::max);
        if nic.rdma.is_some() {
            cards
                .entry(nic.chip())
                .or_default()
                .insert(nic.address.map(PciAddress::first_function));
        }
    }
    let fastest = cards.keys().map(|chip| rates[chip]).fold(0.0, f64::max);
    let is_fabric = |nic: &Nic| {
        let (rate, like) = (rates[&nic.chip()], cards.get(&nic.chip()));
        let layers = ports(nic, facts).iter().map(|port| port.get(rdma_port::LINK_LAYER));
        let is_ethernet = layers.len() > 0 && layers.into_iter().all(|it| it == Some("Ethernet"));
        let vendor = nic.pci.and_then(|pci| pci.get(pci_function::VENDOR_ID));
        let is_made_for_it = vendor.is_some_and(|vendor| FABRIC_VENDORS.contains(&vendor))
            || nic.pci.is_some_and(class::is_fabric);
        let is_fast = rate > 25.0 || rate > 10.0 && rate >= fastest;
        let is_rail = like.is_some_and(|cards| cards.len() >= 3);
        match like {
            _ if nic.rdma.is_some() && !is_ethernet => true,
            _ if rate == 0.0 => is_rail || is_made_for_it,
            None => is_made_for_it && is_fast,
            Some(_) => is_fast || is_rail && fastest <= 25.0,
        }
    };
    nics.iter().map(is_fabric).collect()
}

pub fn active_ports(nic: &Nic, facts: &Facts) -> usize {
    ports(nic, facts).iter().filter(|port| is_active(port)).count()
}

fn ports<'a>(nic: &Nic, facts: &'a Facts) -> &'a [Object] {
    nic.rdma_devices.first().map_or(&[], |device| facts.ports.of(device))
}

fn is_active(port: &Object) -> bool {
    port.get(rdma_port::STATE).and_then(|it| it.name.as_deref()).is_some_and(nics::is_active)
}

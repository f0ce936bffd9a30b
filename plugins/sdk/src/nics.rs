//! The node's network functions with their ports, and which of them are its fabric.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    Children, Fault, Object,
    catalogue::system::{netdev, pci_function, rdma_device, rdma_port},
    class,
    join::{self, PciAddress, PciTree},
};

/// Mellanox, Pensando, Cray, HPE, Cornelis: their NICs are for a fabric even with no driver bound.
const FABRIC_VENDORS: [u64; 5] = [0x15b3, 0x1dd8, 0x17db, 0x1590, 0x434e];
/// In Gb/s. Onboard NICs offer RDMA too: up to the first they are never a fabric, and up to the second not beside a faster one.
const MANAGEMENT_RATES: [f64; 2] = [10.0, 25.0];

/// So many like cards with RDMA are a fabric, whoever made them and even if all are down, or slow with nothing faster beside them.
const RAILS: usize = 3;

/// The objects that NICs are made from.
#[derive(Default)]
#[non_exhaustive]
pub struct Facts {
    /// The `netdev` objects.
    pub netdevs: Vec<Object>,
    /// The `rdma-device` objects.
    pub devices: Vec<Object>,
    /// Their `rdma-port` objects.
    pub ports: Children,
}

/// One network function.
#[derive(Default)]
#[non_exhaustive]
pub struct Nic<'a> {
    /// `None` in a capture that has lost it.
    pub address: Option<PciAddress>,
    /// Its `pci-function`.
    pub pci: Option<&'a Object>,
    /// The interfaces that are its own ports.
    pub netdevs: Vec<&'a Object>,
    /// Its `rdma-device`.
    pub rdma: Option<&'a Object>,
    /// That device's ports.
    pub ports: Vec<Port<'a>>,
    /// Whether it is for the jobs' traffic, and not for management.
    pub is_fabric: bool,
}

/// A port of an RDMA device.
#[non_exhaustive]
pub struct Port<'a> {
    /// Its `rdma-port`.
    pub rdma: &'a Object,
    /// Its interface, which may be a bond.
    pub netdev: Option<&'a Object>,
}

impl Facts {
    /// Asks the kernel. The first fault is put aside.
    pub fn ask(fault: &mut Option<Fault>) -> Self {
        Self {
            netdevs: netdev::KIND.all().keeping_fault(fault),
            devices: rdma_device::KIND.all().keeping_fault(fault),
            ports: rdma_port::KIND.all().keeping_fault(fault).into(),
        }
    }

    /// In the order of their addresses. Virtual functions and software devices are left out.
    pub fn nics<'a>(&'a self, tree: &PciTree<'a>) -> Vec<Nic<'a>> {
        let mut by_address = BTreeMap::<PciAddress, Nic>::new();
        for (address, _) in tree.iter().filter(|(_, function)| class::is_network(function)) {
            by_address.entry(address).or_default();
        }
        for interface in self.netdevs.iter().filter(|interface| join::is_own_port(interface)) {
            if let Some(address) = PciAddress::of(interface, netdev::PCI_ADDRESS) {
                by_address.entry(address).or_default().netdevs.push(interface);
            }
        }
        let mut unplaced = Vec::new();
        for device in self.devices.iter().filter(|it| it.get(rdma_device::PARENT_NETDEV).is_none())
        {
            match PciAddress::of(device, rdma_device::PCI_ADDRESS) {
                Some(address) => {
                    _ = by_address.entry(address).or_default().rdma.get_or_insert(device)
                }
                None => unplaced.push(Nic { rdma: Some(device), ..Nic::default() }),
            }
        }

        let placed = by_address.into_iter().filter(|(it, _)| tree.physical_function(*it).is_none());
        let placed = placed.map(|(it, nic)| Nic { address: Some(it), pci: tree.get(it), ..nic });
        let mut nics = Vec::from_iter(placed.chain(unplaced));
        nics.iter_mut().for_each(|nic| nic.ports = self.ports_of(nic));
        mark_fabric(&mut nics);
        nics
    }

    fn ports_of<'a>(&'a self, nic: &Nic<'a>) -> Vec<Port<'a>> {
        let port = |rdma| {
            let name = join::netdev_of_rdma_port(rdma, nic.netdevs.iter().copied());
            let is_named = |it: &&Object| name.is_some() && it.get(netdev::NAME) == name;
            // A bond is not among the function's own.
            Port { rdma, netdev: nic.netdevs.iter().copied().chain(&self.netdevs).find(is_named) }
        };
        nic.rdma.iter().flat_map(|device| self.ports.of(device)).map(port).collect()
    }
}

/// By model, so that a card that is down or slow stays with its like.
fn mark_fabric(nics: &mut [Nic]) {
    let mut best = BTreeMap::<String, f64>::new();
    for nic in nics.iter() {
        let rate = best.entry(nic.chip()).or_default();
        let speeds = nic
            .netdevs
            .iter()
            .filter(|_| nic.rdma.is_none())
            .filter_map(|it| it.get(netdev::SPEED));
        let own = nic.rate().or(speeds.max().map(|megabits| megabits as f64 / 1e3));
        *rate = rate.max(own.unwrap_or_default());
    }
    let mut cards = BTreeMap::<String, BTreeSet<_>>::new();
    for nic in nics.iter().filter(|nic| nic.rdma.is_some()) {
        cards.entry(nic.chip()).or_default().insert(nic.address.map(PciAddress::first_function));
    }
    let fastest = cards.keys().map(|chip| best[chip]).fold(0.0, f64::max);
    for nic in nics {
        let vendor = nic.pci.and_then(|pci| pci.get(pci_function::VENDOR_ID));
        let is_ethernet = !nic.ports.is_empty() && nic.ports.iter().all(Port::is_ethernet);
        let is_made_for_it = vendor.is_some_and(|vendor| FABRIC_VENDORS.contains(&vendor))
            || nic.pci.is_some_and(class::is_fabric);
        let is_management = |rate: f64| {
            rate <= MANAGEMENT_RATES[0] || rate <= MANAGEMENT_RATES[1] && rate < fastest
        };
        let is_rail = cards.get(&nic.chip()).is_some_and(|cards| cards.len() >= RAILS);
        let rate = best[&nic.chip()];
        nic.is_fabric = if nic.rdma.is_some() && !is_ethernet {
            true
        } else if rate == 0.0 {
            is_rail || is_made_for_it
        } else if nic.rdma.is_none() && !cards.contains_key(&nic.chip()) {
            is_made_for_it && !is_management(rate)
        } else {
            !is_management(rate) || is_rail && fastest <= MANAGEMENT_RATES[1]
        };
    }
}

impl Nic<'_> {
    /// Its RDMA device's, else its interface's, else its address.
    pub fn name(&self) -> String {
        let interface = || self.netdevs.first()?.get(netdev::NAME);
        let name = self.rdma.and_then(|it| it.get(rdma_device::NAME)).or_else(interface);
        name.map(Into::into).or(self.address.map(|it| it.to_string())).unwrap_or_default()
    }

    /// What like cards share: the board's type, which decides the firmware, or else the PCI ids.
    pub fn board(&self) -> String {
        self.rdma
            .and_then(|it| it.get(rdma_device::BOARD_ID))
            .map_or_else(|| self.chip(), Into::into)
    }

    /// `15b3:1021`, or for a device with no PCI function its type.
    pub fn chip(&self) -> String {
        let hca_type = || self.rdma?.get(rdma_device::HCA_TYPE).map(Into::into);
        self.pci.and_then(join::ids).or_else(hca_type).unwrap_or_default()
    }

    /// Whether it is known to have no link: by its RDMA ports, or with none, as on Slingshot, by its interfaces.
    pub fn is_down(&self) -> bool {
        if self.ports.is_empty() {
            return !self.netdevs.is_empty()
                && self.netdevs.iter().all(|it| has_link(it) == Some(false));
        }
        self.ports.iter().all(|port| port.state() == Some("DOWN"))
    }

    /// Of its fastest active port, in Gb/s.
    pub fn rate(&self) -> Option<f64> {
        self.ports.iter().filter_map(Port::rate).reduce(f64::max)
    }
}

impl Port<'_> {
    /// `DOWN`, `INIT`, `ARMED` or `ACTIVE`.
    pub fn state(&self) -> Option<&str> {
        self.rdma.get(rdma_port::STATE)?.name.as_deref()
    }

    /// Whether it carries traffic.
    pub fn is_active(&self) -> bool {
        self.state().is_some_and(is_active)
    }

    /// Whether it is RoCE or iWARP.
    pub fn is_ethernet(&self) -> bool {
        self.rdma.get(rdma_port::LINK_LAYER) == Some("Ethernet")
    }

    /// In Gb/s. A port that is down has only a placeholder.
    pub fn rate(&self) -> Option<f64> {
        self.rdma.get(rdma_port::RATE).filter(|_| self.is_active())
    }
}

/// Whether an RDMA port in this state carries traffic.
pub fn is_active(state: &str) -> bool {
    matches!(state, "ACTIVE" | "ACTIVE_DEFER")
}

/// The kernel gives no carrier for an interface that is set down.
pub fn has_link(interface: &Object) -> Option<bool> {
    interface.get(netdev::CARRIER).or(interface.get(netdev::ADMIN_UP).filter(|is_up| !is_up))
}

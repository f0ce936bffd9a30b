//! The node's network functions with their ports, and what each is for.

mod fabric;
mod ports;
mod purpose;
mod surroundings;

use std::collections::BTreeMap;

use self::surroundings::Surroundings;
pub use self::{
    fabric::fits,
    ports::{Port, is_active, signalling_rate},
    purpose::{Evidence, Purpose},
};
use crate::{
    Children, Object,
    catalogue::system::{netdev, rdma_device, rdma_port},
    class,
    gpus::DirectPath,
    join::{self, PciAddress, PciTree},
};

/// The kernel's objects that NICs are made from.
#[derive(Clone, Copy)]
pub struct Network<'a> {
    pub netdevs: &'a [Object],
    pub devices: &'a [Object],
    pub ports: &'a Children,
    /// The `network` object.
    pub settings: Option<&'a Object>,
}

/// Reads the `pci-vpd` of these functions.
pub type ReadVpds = fn(Vec<&Object>) -> Children;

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
    /// Its `rdma-device`: the function's own, if it has several.
    pub rdma: Option<&'a Object>,
    /// All of those, with its subfunctions'.
    pub rdma_devices: Vec<&'a Object>,
    /// The RDMA ports that have a cable.
    pub ports: Vec<Port<'a>>,
    /// The RDMA ports that jobs use. They are the same, unless only a subfunction can do RDMA.
    pub job_ports: Vec<Port<'a>>,
    /// Whether the function is a switch for virtual ones, as in switchdev mode.
    pub is_switch: bool,
    /// Its way to a GPU, if it has a DMA function beside one. Only root can tell.
    pub direct_path: Option<DirectPath>,
    /// What decides its [purpose](Self::purpose).
    pub evidence: Evidence,
}

impl<'a> Network<'a> {
    /// The [functions](Self::functions), each with its purpose.
    pub fn nics(self, tree: &PciTree<'a>, vpds_of: ReadVpds) -> Vec<Nic<'a>> {
        let mut nics = self.functions(tree);
        surroundings::pair_with_gpus(&mut nics, tree, vpds_of);
        let evidence = fabric::weigh(&nics, &Surroundings::of(&nics, self, tree, vpds_of));
        nics.iter_mut().zip(evidence).for_each(|(nic, evidence)| nic.evidence = evidence);
        nics
    }

    /// In the order of their addresses, and with no purpose yet. Virtual functions and software devices are left out.
    pub fn functions(self, tree: &PciTree<'a>) -> Vec<Nic<'a>> {
        let mut by_address = BTreeMap::<PciAddress, Nic>::new();
        for (address, _) in tree.iter().filter(|(_, function)| class::is_network(function)) {
            by_address.entry(address).or_default();
        }
        for interface in self.netdevs {
            let Some(address) = PciAddress::of(interface, netdev::PCI_ADDRESS) else { continue };
            if join::is_own_port(interface) && interface.get(netdev::SUBFUNCTION).is_none() {
                by_address.entry(address).or_default().netdevs.push(interface);
            } else if let Some(nic) = by_address.get_mut(&address) {
                nic.is_switch |= join::port_flavour(interface).is_some_and(|it| it != "physical");
            }
        }
        let mut unplaced = Vec::new();
        for device in self.devices.iter().filter(|it| it.get(rdma_device::PARENT_NETDEV).is_none())
        {
            match PciAddress::of(device, rdma_device::PCI_ADDRESS) {
                Some(address) => by_address.entry(address).or_default().rdma_devices.push(device),
                None => unplaced.push(Nic { rdma_devices: vec![device], ..Nic::default() }),
            }
        }

        let placed = by_address.into_iter().filter(|(it, _)| tree.physical_function(*it).is_none());
        let placed = placed.map(|(it, nic)| Nic { address: Some(it), pci: tree.get(it), ..nic });
        let mut nics = Vec::from_iter(placed.chain(unplaced));
        nics.iter_mut().for_each(|nic| ports::find(nic, self));
        nics
    }
}

impl<'a> Nic<'a> {
    /// What it is for.
    pub fn purpose(&self) -> Purpose {
        self.evidence.purpose()
    }

    /// Gives it the purpose that a site has stated.
    pub fn overrule(&mut self, purpose: Purpose) {
        self.evidence = Evidence::Stated(purpose);
    }

    /// Whether it is of the compute fabric.
    pub fn is_fabric(&self) -> bool {
        self.purpose() == Purpose::Compute
    }

    /// Whether an RDMA port of its is active, or with none, as on Slingshot, an interface has a link.
    pub fn is_up(&self) -> bool {
        self.ports.iter().any(Port::is_active)
            || self.ports.is_empty() && self.netdevs.iter().any(|it| has_link(it) == Some(true))
    }

    /// Whether a person means it by this: its PCI address, or one of its RDMA devices or interfaces.
    pub fn answers_to(&self, typed: &str) -> bool {
        let devices = self.rdma_devices.iter().filter_map(|it| it.get(rdma_device::NAME));
        let mut names = devices.chain(self.netdevs.iter().filter_map(|it| it.get(netdev::NAME)));
        names.any(|name| name.eq_ignore_ascii_case(typed.trim()))
            || self.address.is_some() && PciAddress::parse(typed.trim()) == self.address
    }

    /// The RDMA device that jobs use.
    pub fn job_device(&self) -> Option<&'a Object> {
        self.job_ports.first().map(|port| port.device).or(self.rdma)
    }

    /// The bond or bridge that its first interface is part of.
    pub fn master(&self) -> Option<&'a str> {
        self.netdevs.first()?.get(netdev::MASTER)
    }

    /// Whether it has a fabric's own link layer, such as InfiniBand, EFA or Slingshot, and not Ethernet.
    fn has_fabric_layer(&self) -> bool {
        let is_fabric = |port: &Port| match port.rdma.absence(rdma_port::LINK_LAYER) {
            None => port
                .rdma
                .get(rdma_port::LINK_LAYER)
                .map(|layer| layer != rdma_port::link_layer::ETHERNET),
            // The kernel has no name for EFA's.
            Some(absence) => (absence.reason == crate::Reason::Unknown).then_some(true),
        };
        let by_ports = self.ports.iter().filter_map(is_fabric).max();
        by_ports.unwrap_or(self.pci.is_some_and(|pci| class::ids_of(pci).is_fabric_only()))
    }

    /// In Gb/s: its RDMA ports' rate, or with none known its interfaces' speed.
    fn link_rate(&self) -> Option<f64> {
        let speeds = self.netdevs.iter().filter_map(|it| it.get(netdev::SPEED));
        self.rate()
            .or(speeds.max().filter(|_| !self.is_down()).map(|megabits| megabits as f64 / 1e3))
    }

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
        self.ports.iter().all(|port| port.state() == Some(rdma_port::state::DOWN))
    }

    /// Of its fastest active port, in Gb/s.
    pub fn rate(&self) -> Option<f64> {
        self.ports.iter().filter_map(Port::rate).reduce(f64::max)
    }
}

/// The kernel gives no carrier for an interface that is set down.
pub fn has_link(interface: &Object) -> Option<bool> {
    interface.get(netdev::CARRIER).or(interface.get(netdev::ADMIN_UP).filter(|is_up| !is_up))
}

/// Whether an interface carries IP over InfiniBand.
pub fn is_ipoib(interface: &Object) -> bool {
    const ARPHRD_INFINIBAND: u64 = 32;
    interface.get(netdev::LINK_TYPE).is_some_and(|it| it.number == ARPHRD_INFINIBAND)
}

//! The devices to show, each with its place.

use std::collections::BTreeMap;

use probe_host_sdk::{
    Object,
    catalogue::system::{kfd_node, netdev, numa_node, pci_function, pci_slot, rdma_device},
    gpus::Gpus,
    join::{self, PciAddress, PciTree},
    links::{self, Link, Links},
    locality::Place,
    nics::Nic,
};
use serde::{Serialize, Serializer};

/// Processing accelerators and co-processors.
const ACCELERATOR_CLASSES: [u64; 2] = [0x1200, 0x0b40];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Gpu,
    /// One for the jobs' traffic.
    FabricNic,
    Nic,
    Accelerator,
    Other,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gpu => "gpu",
            Self::FabricNic => "fabric-nic",
            Self::Nic => "nic",
            Self::Accelerator => "accelerator",
            Self::Other => "other",
        }
    }
}

impl Serialize for Role {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Serialize)]
pub struct Device<'a> {
    /// `GPU0`, `NIC3`: its name in the matrix.
    pub name: Option<String>,
    pub role: Role,
    pub address: PciAddress,
    pub model: Option<String>,
    pub driver: Option<&'a str>,
    /// The bridge right above it.
    pub parent: Option<&'a str>,
    pub slot: Option<&'a str>,
    pub numa_node: Option<u64>,
    pub cpus: Option<&'a str>,
    pub partitions: Option<usize>,
    pub rdma_device: Option<&'a str>,
    pub netdevs: Vec<&'a str>,
    /// From its card up to its root port.
    #[serde(skip)]
    pub links: Vec<Link>,
    pub link_speed: Option<f64>,
    pub link_width: Option<u64>,
    #[serde(skip)]
    pub place: Place,
    #[serde(skip)]
    pub is_on_pci: bool,
    #[serde(skip)]
    pub kfd_nodes: Vec<&'a Object>,
    /// The bond or bridge that a NIC's first interface is part of.
    #[serde(skip)]
    pub master: Option<&'a str>,
    /// From its NUMA node to each, by their numbers.
    #[serde(skip)]
    pub numa_distances: BTreeMap<Option<u64>, u64>,
    /// Whether a NIC has RDMA ports, and none is active.
    #[serde(skip)]
    pub is_down: bool,
    /// Of a NIC's fastest active port, in Gb/s.
    #[serde(skip)]
    pub rate: Option<f64>,
}

/// In the order of their addresses.
pub fn all<'a>(
    pci: &PciTree<'a>,
    gpus: &Gpus<'a>,
    nics: &[Nic<'a>],
    numa_nodes: &'a [Object],
    with_others: bool,
) -> Vec<Device<'a>> {
    let new = |address, role| Device::new(address, role, pci, numa_nodes);
    let mut devices = BTreeMap::new();
    for (address, function) in pci.iter().filter(|(_, function)| !links::is_bridge(function)) {
        let class = function.get(pci_function::CLASS).unwrap_or_default() >> 8;
        if ACCELERATOR_CLASSES.contains(&class) && pci.physical_function(address).is_none() {
            devices.insert(address, new(address, Role::Accelerator));
        } else if with_others {
            devices.insert(address, new(address, Role::Other));
        }
    }

    let cards = gpus.cards.iter().filter_map(|card| Some((card.address?, card)));
    for (number, (address, card)) in cards.enumerate() {
        let kfd_nodes = Vec::from_iter(card.partitions.iter().filter_map(|it| it.kfd));
        let gpu = new(address, Role::Gpu);
        let in_kfd = || kfd_nodes.first()?.get(kfd_node::DEVICE_NAME).map(Into::into);
        let (name, model) = (Some(format!("GPU{number}")), gpu.model.clone().or_else(in_kfd));
        let partitions = Some(kfd_nodes.len()).filter(|&count| count > 0);
        devices.insert(address, Device { name, model, partitions, kfd_nodes, ..gpu });
    }

    // With no fabric, any NIC is worth a column.
    let has_fabric = nics.iter().any(|nic| nic.is_fabric && nic.address.is_some());
    let mut numbers = 0..;
    for (address, nic) in nics.iter().filter_map(|nic| Some((nic.address?, nic))) {
        let number = (nic.is_fabric || !has_fabric).then(|| numbers.next()).flatten();
        let device = Device {
            name: number.map(|number| format!("NIC{number}")),
            rdma_device: nic.rdma.and_then(|it| it.get(rdma_device::NAME)),
            netdevs: nic.netdevs.iter().filter_map(|it| it.get(netdev::NAME)).collect(),
            master: nic.netdevs.first().and_then(|it| it.get(netdev::MASTER)),
            is_down: !nic.ports.is_empty()
                && nic.ports.iter().all(|port| port.state() == Some("DOWN")),
            rate: nic.rate(),
            ..new(address, if nic.is_fabric { Role::FabricNic } else { Role::Nic })
        };
        devices.insert(address, device);
    }
    devices.into_values().collect()
}

impl<'a> Device<'a> {
    fn new(address: PciAddress, role: Role, pci: &PciTree<'a>, numa_nodes: &'a [Object]) -> Self {
        let (function, place) = (pci.get(address), Place::of(address, pci, numa_nodes));
        let text = |key| function?.get(key);
        let node = numa_nodes.iter().find(|it| it.get(numa_node::NUMBER) == place.numa_node);
        Self {
            name: None,
            role,
            address,
            model: function.and_then(join::model),
            driver: text(pci_function::DRIVER),
            parent: text(pci_function::UPSTREAM),
            slot: None,
            numa_node: place.numa_node,
            cpus: (text(pci_function::LOCAL_CPUS).or_else(|| node?.get(numa_node::CPUS)))
                .filter(|cpus| !cpus.is_empty()),
            partitions: None,
            rdma_device: None,
            netdevs: Vec::new(),
            links: Vec::new(),
            link_speed: None,
            link_width: None,
            place,
            is_on_pci: function.is_some(),
            kfd_nodes: Vec::new(),
            master: None,
            numa_distances: (numa_nodes.iter().map(|it| it.get(numa_node::NUMBER)))
                .zip(
                    node.and_then(|it| it.get(numa_node::DISTANCES))
                        .unwrap_or_default()
                        .iter()
                        .copied(),
                )
                .collect(),
            is_down: false,
            rate: None,
        }
    }

    pub fn connect(&mut self, links: &Links, slots: &'a [Object]) {
        let card = self.place.card.first_function();
        self.links = links.above(self.address);
        let own = self.links.iter().find(|link| link.lower == card).map(|link| link.current);
        (self.link_speed, self.link_width) = own.map(|it| (it.speed, it.width)).unwrap_or_default();
        let slot = slots.iter().find(|slot| PciAddress::of(slot, pci_slot::ADDRESS) == Some(card));
        self.slot = slot.and_then(|slot| slot.get(pci_slot::NAME));
    }
}

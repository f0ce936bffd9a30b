//! The devices to show, each with its place.

use std::{collections::BTreeMap, fmt};

use probe_host_sdk::{
    Children, Object,
    catalogue::{
        nvml::nvml_gpu,
        system::{declared_card, kfd_node, netdev, numa_node, pci_function, rdma_device},
    },
    class,
    gpus::{self, DirectPath, GpuCard, Layer, nvidia::NvLinks},
    join::{self, PciAddress, PciTree},
    links::{Link, Links},
    locality::Place,
    nics::{Evidence, Nic, Purpose},
    output::Status,
};
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Gpu,
    /// One of the compute fabric.
    FabricNic,
    Nic,
    Accelerator,
    #[serde(rename = "nvswitch")]
    NvSwitch,
    Other,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Serialize)]
pub struct Device<'a> {
    /// `GPU0`, `NIC3`: its name in the matrix.
    pub name: Option<String>,
    pub role: Role,
    #[serde(rename = "pci_address")]
    pub address: PciAddress,
    pub model: Option<String>,
    /// These two are of a card that a plugin describes.
    pub serial_number: Option<&'a str>,
    pub firmware_version: Option<&'a str>,
    pub driver: Option<&'a str>,
    /// The bridge right above it.
    pub parent: Option<&'a str>,
    pub slot: Option<&'a str>,
    pub numa_node: Option<u64>,
    pub cpus: Option<&'a str>,
    pub partitions: Option<usize>,
    pub rdma_device: Option<&'a str>,
    pub netdevs: Vec<&'a str>,
    /// Of a NIC.
    pub purpose: Option<Purpose>,
    pub purpose_reason: Option<String>,
    /// From its card up to its root port.
    #[serde(skip)]
    pub links: Vec<Link>,
    /// Of its slot's link: in GT/s, in lanes, and whether that is less than both ends can do.
    pub pcie_speed: Option<f64>,
    pub pcie_width: Option<u64>,
    pub is_degraded: Option<bool>,
    #[serde(skip)]
    pub place: Place,
    #[serde(skip)]
    pub is_on_pci: bool,
    #[serde(skip)]
    pub kfd_nodes: Vec<u64>,
    /// The KFD nodes that a GPU has a direct xGMI link to.
    #[serde(skip)]
    pub xgmi_nodes: Vec<u64>,
    #[serde(skip)]
    pub nvlinks: Option<NvLinks>,
    /// The interface for a job's sockets: a NIC's own, or the bond or bridge that this is part of.
    #[serde(skip)]
    pub job_netdev: Option<&'a str>,
    #[serde(skip)]
    pub direct_path: Option<DirectPath>,
    /// Whether a NIC is not for jobs, even on a node with no fabric.
    #[serde(skip)]
    pub is_reserved: bool,
    /// Whether a NIC is a bond's backup, which has no address.
    #[serde(skip)]
    pub is_standing_by: bool,
    /// From its NUMA node to each, by their numbers.
    #[serde(skip)]
    pub numa_distances: BTreeMap<Option<u64>, u64>,
    /// Whether a NIC is known to have no link.
    #[serde(skip)]
    pub is_down: bool,
    /// Of a NIC's fastest active port, in Gb/s.
    #[serde(skip)]
    pub rate: Option<f64>,
}

/// In the order of their addresses.
pub fn all<'a>(
    pci: &PciTree<'a>,
    gpus: &[GpuCard<'a>],
    kfd_links: &Children,
    nics: &[Nic<'a>],
    numa_nodes: &'a [Object],
    with_others: bool,
) -> Vec<Device<'a>> {
    let new = |address, role| Device::new(address, role, pci, numa_nodes);
    let mut devices = BTreeMap::new();
    for (address, function) in pci.iter().filter(|(_, function)| !class::is_bridge(function)) {
        if class::is_accelerator(function) && pci.physical_function(address).is_none() {
            devices.insert(address, new(address, Role::Accelerator));
        } else if with_others {
            devices.insert(address, new(address, Role::Other));
        }
    }

    devices.extend(gpus::switches(pci).into_iter().map(|it| (it, new(it, Role::NvSwitch))));

    let cards = gpus.iter().filter_map(|card| Some((card.address?, card)));
    for (number, (address, card)) in cards.enumerate() {
        let kfd_nodes = Vec::from_iter(card.views(Layer::Kfd));
        let gpu = new(address, Role::Gpu);
        let in_kfd = || kfd_nodes.first()?.get(kfd_node::DEVICE_NAME).map(Into::into);
        let in_nvml = || card.views(Layer::Nvml).next()?.get(nvml_gpu::NAME).map(Into::into);
        let (name, model) =
            (Some(format!("GPU{number}")), gpu.model.clone().or_else(in_kfd).or_else(in_nvml));
        let partitions = Some(card.instances.len()).filter(|&count| count > 0);
        let kfd_nodes = kfd_nodes.iter().filter_map(|it| it.get(kfd_node::NUMBER)).collect();
        let xgmi_nodes = gpus::xgmi_nodes(card.views(Layer::Kfd), kfd_links);
        devices.insert(address, Device { name, model, partitions, kfd_nodes, xgmi_nodes, ..gpu });
    }

    // With no fabric, any NIC is worth a column.
    let has_fabric = nics.iter().any(|nic| nic.is_fabric() && nic.address.is_some());
    let mut numbers = 0..;
    for (address, nic) in nics.iter().filter_map(|nic| Some((nic.address?, nic))) {
        let number = (nic.is_fabric() || !has_fabric).then(|| numbers.next()).flatten();
        let device = Device {
            name: number.map(|number| format!("NIC{number}")),
            rdma_device: nic.job_device().and_then(|it| it.get(rdma_device::NAME)),
            netdevs: nic.netdevs.iter().filter_map(|it| it.get(netdev::NAME)).collect(),
            purpose: Some(nic.purpose()),
            purpose_reason: Some(nic.evidence.to_string()),
            job_netdev: job_netdev(nic),
            direct_path: nic.direct_path,
            is_reserved: !nic.is_fabric()
                && matches!(
                    nic.evidence,
                    Evidence::ManagesSwitches
                        | Evidence::BehindVirtualInterface
                        | Evidence::Stated(_)
                ),
            is_standing_by: is_standing_by(nic, nics),
            is_down: nic.is_down(),
            rate: nic.rate(),
            ..new(address, if nic.is_fabric() { Role::FabricNic } else { Role::Nic })
        };
        devices.insert(address, device);
    }
    devices.into_values().collect()
}

/// A subfunction has an interface of its own, and in a pod the NIC's may be out of sight.
fn job_netdev<'a>(nic: &Nic<'a>) -> Option<&'a str> {
    let of_port = || nic.job_ports.first()?.netdev?.get(netdev::NAME);
    let is_subfunction =
        nic.job_device().is_some_and(|it| it.get(rdma_device::SUBFUNCTION).is_some());
    let own = nic.master().or_else(|| nic.netdevs.first()?.get(netdev::NAME));
    if is_subfunction { of_port().or(own) } else { own.or_else(of_port) }
}

/// Where one RDMA device stands for the whole bond, it works whichever member is active.
fn is_standing_by(nic: &Nic, all: &[Nic]) -> bool {
    let state = |it: &Nic| it.netdevs.first()?.get(netdev::BOND_STATE).map(|it| it == "backup");
    let is_active_fellow =
        |it: &Nic| it.master() == nic.master() && it.rdma.is_some() && state(it) == Some(false);
    state(nic) == Some(true) && all.iter().any(is_active_fellow)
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
            serial_number: None,
            firmware_version: None,
            driver: text(pci_function::DRIVER),
            parent: text(pci_function::UPSTREAM),
            slot: None,
            numa_node: place.numa_node,
            cpus: (text(pci_function::LOCAL_CPUS).or_else(|| node?.get(numa_node::CPUS)))
                .filter(|cpus| !cpus.is_empty()),
            partitions: None,
            rdma_device: None,
            netdevs: Vec::new(),
            purpose: None,
            purpose_reason: None,
            links: Vec::new(),
            pcie_speed: None,
            pcie_width: None,
            is_degraded: None,
            place,
            is_on_pci: function.is_some(),
            kfd_nodes: Vec::new(),
            xgmi_nodes: Vec::new(),
            nvlinks: None,
            job_netdev: None,
            direct_path: None,
            is_reserved: false,
            is_standing_by: false,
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

    pub fn describe(&mut self, declared: &'a [Object]) {
        let is_it =
            |it: &&Object| PciAddress::of(it, declared_card::PCI_ADDRESS) == Some(self.address);
        let Some(card) = declared.iter().find(is_it) else { return };
        self.serial_number = card.get(declared_card::SERIAL_NUMBER);
        self.firmware_version = card.get(declared_card::FIRMWARE_VERSION);
    }

    pub fn connect(&mut self, pci: &PciTree, links: &Links, slots: &'a [Object]) {
        let card = self.place.card.first_function();
        self.links = links.above(self.address);
        let own = self.links.iter().find(|link| link.lower == card);
        if let Some(own) = own.filter(|link| link.status() != Status::Skip) {
            (self.pcie_speed, self.pcie_width) = (own.current.speed, own.current.width);
            let status = Some(own.status()).filter(|&status| status != Status::Unknown);
            self.is_degraded = status.map(|status| status != Status::Ok);
        }
        self.slot = pci.slot_name(self.address, slots);
    }
}

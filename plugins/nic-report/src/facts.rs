//! What the report asks its sources.

use probe_host_sdk::{
    Children, Fault, Kind, Object,
    catalogue::{amdsmi, system},
};

use crate::cards::Cards;

/// What is cheap to read, and decides which cards there are.
pub struct Devices {
    /// Whether the kernel got to the end of its lists.
    pub is_complete: bool,
    pub functions: Vec<Object>,
    pub netdevs: Vec<Object>,
    pub rdma_devices: Vec<Object>,
    pub rdma_ports: Children,
    pub numa_nodes: Vec<Object>,
    pub smi_nics: Vec<Object>,
    pub smi_ports: Children,
    pub smi_rdma_devices: Children,
    pub smi_rdma_ports: Children,
}

impl Devices {
    pub fn ask(kernel_fault: &mut Option<Fault>) -> Self {
        let mut kernel = |kind: Kind| kind.all().keeping_fault(kernel_fault);
        // Most nodes have no AMD SMI, and the host tells the user of any other trouble with it.
        let smi = |kind: Kind| kind.all().objects;
        Self {
            functions: kernel(system::pci_function::KIND),
            netdevs: kernel(system::netdev::KIND),
            rdma_devices: kernel(system::rdma_device::KIND),
            rdma_ports: kernel(system::rdma_port::KIND).into(),
            numa_nodes: kernel(system::numa_node::KIND),
            is_complete: kernel_fault.is_none(),
            smi_nics: smi(amdsmi::nic::KIND),
            smi_ports: smi(amdsmi::nic_port::KIND).into(),
            smi_rdma_devices: smi(amdsmi::nic_rdma_device::KIND).into(),
            smi_rdma_ports: smi(amdsmi::nic_rdma_port::KIND).into(),
        }
    }
}

/// What reaches into drivers and firmware, and so is read only for the cards that are shown.
pub struct Details {
    pub links: Children,
    pub ethtool: Children,
    pub devlink: Children,
    pub vpd: Children,
    pub counters: Option<Counters>,
}

pub struct Counters {
    pub netdev: Children,
    pub ethtool: Children,
    pub rdma_device: Children,
    pub rdma_port: Children,
    pub rdma_port_driver: Children,
    pub smi_rdma_port: Children,
}

impl Details {
    pub fn ask(node: &Cards, wants_counters: bool, kernel_fault: &mut Option<Fault>) -> Self {
        let cards = || node.cards.iter();
        let rdma = || node.functions().flat_map(|function| &function.rdma);
        let rdma_ports = || rdma().flat_map(|rdma| &rdma.ports);
        let identities = Vec::from_iter(cards().filter_map(|card| card.identity.kernel));
        let main_functions = Vec::from_iter(cards().filter_map(|card| card.main_function()));
        let netdevs = Vec::from_iter(node.functions().flat_map(|function| function.netdevs()));
        let rdma_devices = Vec::from_iter(rdma().filter_map(|rdma| rdma.device.kernel));
        let kernel_ports = Vec::from_iter(rdma_ports().filter_map(|port| port.kernel));
        let smi_only_ports =
            rdma_ports().filter(|port| port.kernel.is_none()).filter_map(|port| port.smi);

        let mut kernel = |kind: Kind, parents: &[&Object]| {
            kind.children_of(parents.iter().copied()).keeping_fault(kernel_fault).into()
        };
        Self {
            links: kernel(system::pci_link::KIND, &identities),
            ethtool: kernel(system::ethtool::KIND, &netdevs),
            devlink: kernel(system::devlink::KIND, &main_functions),
            vpd: kernel(system::pci_vpd::KIND, &main_functions),
            counters: wants_counters.then(|| Counters {
                netdev: kernel(system::netdev_counters::KIND, &netdevs),
                ethtool: kernel(system::ethtool_counters::KIND, &netdevs),
                rdma_device: kernel(system::rdma_device_counters::KIND, &rdma_devices),
                rdma_port: kernel(system::rdma_port_counters::KIND, &kernel_ports),
                rdma_port_driver: kernel(system::rdma_port_driver_counters::KIND, &kernel_ports),
                smi_rdma_port: amdsmi::nic_rdma_counters::KIND
                    .children_of(smi_only_ports)
                    .objects
                    .into(),
            }),
        }
    }
}

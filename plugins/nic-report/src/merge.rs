//! Fills in the report from both views of each thing.

use std::collections::BTreeMap;

use probe_host_sdk::{
    BitSet, Children, Choice, Object, Problems, Value,
    catalogue::{
        amdsmi::{nic, nic_port, nic_rdma_device, nic_rdma_port},
        system::{
            devlink, ethtool, netdev, numa_node, pci_function, pci_link, pci_vpd, rdma_device,
            rdma_port,
        },
    },
    join::{self, PciAddress},
    nics,
};

use crate::{
    cards::{Card, Cards, Function, Rdma, netdev_name},
    facts::{Counters, Details, Devices},
    report::*,
    view::View,
};

pub fn report<'a>(node: &Cards<'a>, devices: &'a Devices, details: &'a Details) -> Report<'a> {
    let mut merger = Merger { devices, details, problems: Problems::default() };
    merger.problems.collect_unidentified(&devices.functions);
    let software = std::slice::from_ref(&node.software);
    Report {
        complete: devices.is_complete,
        nics: node.cards.iter().map(|card| merger.nic(card)).collect(),
        virtual_interfaces: merger.ports(software),
        virtual_rdma_devices: merger.rdma_devices(software),
        problems: merger.problems,
    }
}

struct Merger<'a> {
    devices: &'a Devices,
    details: &'a Details,
    problems: Problems,
}

impl<'a> Merger<'a> {
    fn nic(&mut self, card: &Card<'a>) -> Nic<'a> {
        let Details { links, devlink, vpd, ethtool, .. } = self.details;
        let identity = self.used(card.identity);
        let mut beside_smi = |kernel| self.used(View { kernel, smi: identity.smi });
        let function = beside_smi(card.main_function());
        let link = beside_smi(links.one_of(identity.kernel));
        let devlink = beside_smi(devlink.one_of(function.kernel));
        let vpd = beside_smi(vpd.one_of(function.kernel));
        let first_port = beside_smi(card.functions.iter().flat_map(Function::netdevs).next());
        let ethtool = beside_smi(ethtool.one_of(first_port.kernel));
        if let (Some(false), Some(address)) = (vpd.kernel(pci_vpd::CHECKSUM_MATCHES), card.address)
        {
            self.problems.add(format!(
                "the VPD of {address} fails its checksum, so its values may be wrong"
            ));
        }

        let rdma_devices = self.rdma_devices(&card.functions);
        let running = running_versions(devlink.kernel);
        let id = |kernel_key, smi_key| identity.either(kernel_key, smi_key).map(hex);
        Nic {
            index: card.number,
            asic: Asic {
                vendor_id: id(pci_function::VENDOR_ID, nic::VENDOR_ID),
                subvendor_id: id(pci_function::SUBSYSTEM_VENDOR_ID, nic::SUBSYSTEM_VENDOR_ID),
                device_id: id(pci_function::DEVICE_ID, nic::DEVICE_ID),
                subsystem_id: id(pci_function::SUBSYSTEM_ID, nic::SUBSYSTEM_ID),
                revision: id(pci_function::REVISION, nic::REVISION),
                permanent_address: ethtool
                    .either(ethtool::PERMANENT_ADDRESS, nic::PERMANENT_ADDRESS),
                // AMD SMI's has stray bytes, and a bridge's name is not the card's.
                product_name: (vpd.kernel(pci_vpd::PRODUCT_NAME))
                    .or(identity.kernel(pci_function::DEVICE_NAME).filter(|_| !card.is_bridged)),
                part_number: vpd.either(pci_vpd::PART_NUMBER, nic::PART_NUMBER),
                serial_number: (vpd.either(pci_vpd::SERIAL_NUMBER, nic::SERIAL_NUMBER))
                    .or(devlink.kernel(devlink::BOARD_SERIAL_NUMBER)),
                vendor_name: identity
                    .smi(nic::VENDOR_NAME)
                    .or(identity.kernel(pci_function::VENDOR_NAME)),
            },
            bus: Bus {
                bdf: card.address,
                max_pcie_width: link.either(pci_link::MAX_WIDTH, nic::MAX_LINK_WIDTH),
                max_pcie_speed: link.either(pci_link::MAX_SPEED, nic::MAX_LINK_SPEED),
                pcie_width: link.kernel(pci_link::WIDTH),
                pcie_speed: link.kernel(pci_link::SPEED),
                pcie_interface_version: identity.smi(nic::PCIE_INTERFACE_VERSION),
                slot_type: identity.smi(nic::SLOT_TYPE),
            },
            driver: Driver {
                name: (ethtool.either(ethtool::DRIVER, nic::DRIVER))
                    .or(first_port.kernel(netdev::DRIVER))
                    .or(function.kernel(pci_function::DRIVER)),
                version: (ethtool.either(ethtool::DRIVER_VERSION, nic::DRIVER_VERSION))
                    .or(first_port.kernel(netdev::DRIVER_VERSION)),
                fw_version: (ethtool.kernel(ethtool::FIRMWARE_VERSION))
                    .or(running.get("fw").copied())
                    .or(rdma_devices.first().and_then(|device| device.fw_ver)),
                bus_info: (ethtool.kernel(ethtool::BUS_INFO))
                    .or(first_port.kernel(netdev::PCI_ADDRESS))
                    .or(function.kernel(pci_function::ADDRESS)),
            },
            numa: self.numa(identity),
            versions: Versions { running },
            ports: self.ports(&card.functions),
            rdma_devices,
            virtual_functions: card
                .virtual_functions
                .iter()
                .map(|it| self.virtual_function(it))
                .collect(),
        }
    }

    fn numa(&mut self, card: View<'a>) -> Numa<'a> {
        let node = card.either(pci_function::NUMA_NODE, nic::NUMA_NODE);
        // With no node, the kernel calls every CPU local, which says nothing.
        let affinity = node.and_then(|node| {
            let kernel =
                self.devices.numa_nodes.iter().find(|it| it.get(numa_node::NUMBER) == Some(node));
            (self.used(View { kernel, smi: card.smi }).either(numa_node::CPUS, nic::NUMA_CPUS))
                .or(card.kernel(pci_function::LOCAL_CPUS))
        });
        Numa { node, affinity: affinity.filter(|cpus| !cpus.is_empty()) }
    }

    fn virtual_function(&mut self, function: &Function<'a>) -> VirtualFunction<'a> {
        let pci = self.used(View { kernel: function.pci, smi: None });
        VirtualFunction {
            bdf: function.address,
            device_id: pci.kernel(pci_function::DEVICE_ID).map(hex),
            driver: pci.kernel(pci_function::DRIVER),
            ports: self.ports(std::slice::from_ref(function)),
            rdma_devices: self.rdma_devices(std::slice::from_ref(function)),
        }
    }

    fn ports(&mut self, functions: &[Function<'a>]) -> Vec<Port<'a>> {
        let ports = functions.iter().flat_map(|it| it.ports.iter().map(|port| (it.address, *port)));
        ports.map(|(address, port)| self.port(address, port)).collect()
    }

    fn port(&mut self, bdf: Option<PciAddress>, port: View<'a>) -> Port<'a> {
        self.used(port);
        let ethtool =
            self.used(View { kernel: self.details.ethtool.one_of(port.kernel), smi: port.smi });
        Port {
            bdf,
            link_type: named(
                port.kernel(netdev::LINK_TYPE),
                port.smi_instead_of(netdev::LINK_TYPE, nic_port::LINK_TYPE),
            ),
            flavour: port.kernel.and_then(join::port_flavour).or(port.smi(nic_port::FLAVOUR)),
            netdev: netdev_name(port),
            ifindex: port.kernel(netdev::IFINDEX),
            mac_address: port.either(netdev::ADDRESS, nic_port::ADDRESS),
            carrier: port.either(netdev::CARRIER, nic_port::CARRIER),
            mtu: port.either(netdev::MTU, nic_port::MTU),
            link_state: port.either(netdev::LINK_STATE, nic_port::LINK_STATE),
            link_speed: port.either(netdev::SPEED, nic_port::SPEED),
            active_fec: ethtool
                .either(ethtool::ACTIVE_FEC, nic_port::ACTIVE_FEC)
                .map(|fec| BitSet::labels(fec).join(" ")),
            autoneg: ethtool.kernel(ethtool::AUTONEG),
            pause_autoneg: ethtool.either(ethtool::PAUSE_AUTONEG, nic_port::PAUSE_AUTONEG),
            pause_rx: ethtool.either(ethtool::PAUSE_RX, nic_port::PAUSE_RX),
            pause_tx: ethtool.either(ethtool::PAUSE_TX, nic_port::PAUSE_TX),
            statistics: self.statistics(|all| &all.netdev, port.kernel),
            driver_statistics: self.statistics(|all| &all.ethtool, port.kernel),
        }
    }

    fn rdma_devices(&mut self, functions: &[Function<'a>]) -> Vec<RdmaDevice<'a>> {
        let devices = functions.iter().flat_map(|it| it.rdma.iter().map(move |rdma| (it, rdma)));
        devices.map(|(function, rdma)| self.rdma_device(function, rdma)).collect()
    }

    fn rdma_device(&mut self, function: &Function<'a>, rdma: &Rdma<'a>) -> RdmaDevice<'a> {
        let device = self.used(rdma.device);
        RdmaDevice {
            bdf: function.address,
            name: rdma.name(),
            node_guid: device.either(rdma_device::NODE_GUID, nic_rdma_device::NODE_GUID),
            node_type: named(
                device.kernel(rdma_device::NODE_TYPE),
                device.smi_instead_of(rdma_device::NODE_TYPE, nic_rdma_device::NODE_TYPE),
            ),
            sys_image_guid: device
                .either(rdma_device::SYS_IMAGE_GUID, nic_rdma_device::SYS_IMAGE_GUID),
            fw_ver: device.either(rdma_device::FIRMWARE_VERSION, nic_rdma_device::FIRMWARE_VERSION),
            hca_type: device.kernel(rdma_device::HCA_TYPE),
            board_id: device.kernel(rdma_device::BOARD_ID),
            ports: rdma.ports.iter().map(|port| self.rdma_port(function, *port)).collect(),
            driver_statistics: self.statistics(|all| &all.rdma_device, device.kernel),
        }
    }

    fn rdma_port(&mut self, function: &Function<'a>, port: View<'a>) -> RdmaPort<'a> {
        self.used(port);
        let state = named(
            port.kernel(rdma_port::STATE),
            port.smi_instead_of(rdma_port::STATE, nic_rdma_port::STATE),
        );
        RdmaPort {
            netdev: (port
                .kernel
                .and_then(|port| join::netdev_of_rdma_port(port, function.netdevs())))
            .or(port.smi(nic_rdma_port::NETDEV)),
            port_num: port.either(rdma_port::NUMBER, nic_rdma_port::NUMBER),
            phys_state: port.kernel(rdma_port::PHYSICAL_STATE).map(Choice::label),
            link_layer: port.kernel(rdma_port::LINK_LAYER),
            rate: port.kernel.and_then(nics::signalling_rate),
            state,
            max_mtu: port.either(rdma_port::MAX_MTU, nic_rdma_port::MAX_MTU),
            active_mtu: port.either(rdma_port::ACTIVE_MTU, nic_rdma_port::ACTIVE_MTU),
            statistics: self.statistics(|all| &all.rdma_port, port.kernel),
            driver_statistics: match port.kernel {
                Some(_) => self.statistics(|all| &all.rdma_port_driver, port.kernel),
                None => self.statistics(|all| &all.smi_rdma_port, port.smi),
            },
        }
    }

    /// `None` unless the user asked for counters.
    fn statistics(
        &mut self,
        kind: fn(&Counters) -> &Children,
        owner: Option<&Object>,
    ) -> Option<Statistics<'a>> {
        let counters = kind(self.details.counters.as_ref()?).one_of(owner);
        self.problems.collect_from(counters);
        let counters =
            counters.into_iter().flat_map(|object| &object.attributes).map(|attribute| Counter {
                name: &attribute.key,
                count: if let Ok(Value::Unsigned(count)) = attribute.value {
                    Some(count)
                } else {
                    None
                },
                unit: attribute.unit.as_deref(),
            });
        Some(Statistics(counters.collect()))
    }

    /// Only the objects that the report draws on have their problems told.
    fn used(&mut self, view: View<'a>) -> View<'a> {
        self.problems.collect_from(view.objects());
        view
    }
}

fn running_versions(devlink: Option<&Object>) -> BTreeMap<&str, &str> {
    let attributes = devlink.into_iter().flat_map(|devlink| &devlink.attributes);
    attributes
        .filter_map(|attribute| match (attribute.key.strip_prefix("running."), &attribute.value) {
            (Some(name), Ok(Value::Text(version))) => Some((name, version.as_str())),
            _ => None,
        })
        .collect()
}

fn named(kernel: Option<&Choice>, smi: Option<&str>) -> Option<String> {
    kernel.map(Choice::label).or(smi.map(Into::into))
}

fn hex(id: u64) -> String {
    format!("{id:#x}")
}

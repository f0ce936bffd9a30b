//! One port with its module. The field names are JSON keys, and so are promises.

use probe_host_sdk::{
    Object,
    cables::{Breach, Cable, IPOIB_HAS_NO_MODULE, NEEDS_AN_INTERFACE, Quantity, Thresholds},
    catalogue::{
        cables::{cable_lane, cable_module as module},
        system::{link_quality, netdev, rdma_device},
    },
    join::PciAddress,
    nics,
};
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Port<'a> {
    pub interface: Option<&'a str>,
    pub pci_address: Option<PciAddress>,
    pub has_link: Option<bool>,
    pub down_reason: Option<&'a str>,
    pub fec: Fec,
    pub module: Option<Module<'a>>,
    pub why_no_module: Option<&'a str>,
    /// Only of a port with no interface.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rdma_device: Option<&'a str>,
}

#[derive(Default, Serialize)]
pub struct Fec {
    pub corrected_blocks: Option<u64>,
    pub uncorrectable_blocks: Option<u64>,
    pub corrected_bits: Option<u64>,
}

/// In °C, V, mW, mA, nm and m.
#[derive(Serialize)]
pub struct Module<'a> {
    pub identifier: Option<String>,
    pub standard: Option<&'a str>,
    pub vendor: Option<&'a str>,
    pub part_number: Option<&'a str>,
    pub revision: Option<&'a str>,
    pub serial_number: Option<&'a str>,
    pub date_code: Option<&'a str>,
    pub medium: Option<&'a str>,
    pub compliance: Option<&'a str>,
    pub connector: Option<String>,
    pub wavelength: Option<f64>,
    pub length: Option<f64>,
    pub state: Option<String>,
    pub temperature: Option<f64>,
    pub voltage: Option<f64>,
    pub lanes: Vec<Lane>,
    pub thresholds: AllThresholds,
    pub breaches: Vec<Breach>,
}

#[derive(Serialize)]
pub struct Lane {
    pub number: Option<u64>,
    pub is_in_use: bool,
    pub rx_power: Option<f64>,
    pub tx_power: Option<f64>,
    pub bias: Option<f64>,
}

#[derive(Serialize)]
pub struct AllThresholds {
    pub temperature: Option<Thresholds>,
    pub voltage: Option<Thresholds>,
    pub rx_power: Option<Thresholds>,
    pub tx_power: Option<Thresholds>,
    pub bias: Option<Thresholds>,
}

impl<'a> Port<'a> {
    pub fn of(
        interface: &'a Object,
        cage: Option<&'a Object>,
        lanes: &'a [Object],
        quality: Option<&'a Object>,
    ) -> Self {
        let count = |key| quality?.get(key);
        let why_no_module = match cage {
            Some(cage) => cage.absence(module::IDENTIFIER).map(|it| &*it.detail),
            None if nics::is_ipoib(interface) => Some(IPOIB_HAS_NO_MODULE),
            None => Some("no module was read"),
        };
        Self {
            interface: interface.get(netdev::NAME),
            pci_address: PciAddress::of(interface, netdev::PCI_ADDRESS),
            has_link: nics::has_link(interface),
            down_reason: quality.and_then(|it| it.get(link_quality::DOWN_REASON)),
            fec: Fec {
                corrected_blocks: count(link_quality::FEC_CORRECTED_BLOCKS),
                uncorrectable_blocks: count(link_quality::FEC_UNCORRECTABLE_BLOCKS),
                corrected_bits: count(link_quality::FEC_CORRECTED_BITS),
            },
            module: Cable::of(interface, cage, lanes).map(Module::of),
            why_no_module,
            rdma_device: None,
        }
    }

    /// A NIC that has only an RDMA device.
    pub fn without_interface(device: &'a Object) -> Self {
        Self {
            pci_address: PciAddress::of(device, rdma_device::PCI_ADDRESS),
            rdma_device: device.get(rdma_device::NAME),
            why_no_module: Some(NEEDS_AN_INTERFACE),
            ..Self::default()
        }
    }
}

impl<'a> Module<'a> {
    fn of(cable: Cable<'a>) -> Self {
        let (it, label) =
            (cable.module, |key| cable.module.get(key).map(probe_host_sdk::Choice::label));
        let lane = |lane: &Object| Lane {
            number: lane.get(cable_lane::NUMBER),
            is_in_use: cable.uses(lane),
            rx_power: lane.get(cable_lane::RX_POWER),
            tx_power: lane.get(cable_lane::TX_POWER),
            bias: lane.get(cable_lane::BIAS),
        };
        Self {
            identifier: label(module::IDENTIFIER),
            standard: it.get(module::STANDARD),
            vendor: it.get(module::VENDOR),
            part_number: it.get(module::PART_NUMBER),
            revision: it.get(module::REVISION),
            serial_number: it.get(module::SERIAL_NUMBER),
            date_code: it.get(module::DATE_CODE),
            medium: it.get(module::MEDIUM),
            compliance: it.get(module::COMPLIANCE),
            connector: label(module::CONNECTOR),
            wavelength: it.get(module::WAVELENGTH),
            length: it.get(module::LENGTH),
            state: label(module::STATE),
            temperature: it.get(module::TEMPERATURE),
            voltage: it.get(module::VOLTAGE),
            lanes: cable.lanes.iter().map(lane).collect(),
            thresholds: AllThresholds {
                temperature: cable.thresholds(Quantity::Temperature),
                voltage: cable.thresholds(Quantity::Voltage),
                rx_power: cable.thresholds(Quantity::RxPower),
                tx_power: cable.thresholds(Quantity::TxPower),
                bias: cable.thresholds(Quantity::Bias),
            },
            breaches: cable.breaches(),
        }
    }
}

//! The report's data. Its field names are JSON keys, and so are promises.

use std::collections::BTreeMap;

use probe_host_sdk::{Problems, join::PciAddress};
use serde::Serialize;

#[derive(Serialize)]
pub struct Report<'a> {
    /// If not, a list may lack devices that are there.
    pub complete: bool,
    pub nics: Vec<Nic<'a>>,
    pub virtual_interfaces: Vec<Port<'a>>,
    pub virtual_rdma_devices: Vec<RdmaDevice<'a>>,
    pub problems: Problems,
}

#[derive(Serialize)]
pub struct Nic<'a> {
    pub index: usize,
    pub asic: Asic<'a>,
    pub bus: Bus<'a>,
    pub driver: Driver<'a>,
    pub numa: Numa<'a>,
    pub versions: Versions<'a>,
    pub ports: Vec<Port<'a>>,
    pub rdma_devices: Vec<RdmaDevice<'a>>,
    pub virtual_functions: Vec<VirtualFunction<'a>>,
}

#[derive(Serialize)]
pub struct Asic<'a> {
    pub vendor_id: Option<String>,
    pub subvendor_id: Option<String>,
    pub device_id: Option<String>,
    pub subsystem_id: Option<String>,
    pub revision: Option<String>,
    pub permanent_address: Option<&'a str>,
    pub product_name: Option<&'a str>,
    pub part_number: Option<&'a str>,
    pub serial_number: Option<&'a str>,
    pub vendor_name: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Bus<'a> {
    pub bdf: Option<PciAddress>,
    pub max_pcie_width: Option<u64>,
    pub max_pcie_speed: Option<f64>,
    pub pcie_width: Option<u64>,
    pub pcie_speed: Option<f64>,
    pub pcie_interface_version: Option<&'a str>,
    pub slot_type: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Driver<'a> {
    pub name: Option<&'a str>,
    pub version: Option<&'a str>,
    pub fw_version: Option<&'a str>,
    pub bus_info: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Numa<'a> {
    pub node: Option<u64>,
    pub affinity: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Versions<'a> {
    pub running: BTreeMap<&'a str, &'a str>,
}

#[derive(Serialize)]
pub struct VirtualFunction<'a> {
    pub bdf: Option<PciAddress>,
    pub device_id: Option<String>,
    pub driver: Option<&'a str>,
    pub ports: Vec<Port<'a>>,
    pub rdma_devices: Vec<RdmaDevice<'a>>,
}

#[derive(Serialize)]
pub struct Port<'a> {
    pub bdf: Option<PciAddress>,
    #[serde(rename = "type")]
    pub link_type: Option<String>,
    pub flavour: Option<&'a str>,
    pub netdev: Option<&'a str>,
    pub ifindex: Option<u64>,
    pub mac_address: Option<&'a str>,
    pub carrier: Option<bool>,
    pub mtu: Option<u64>,
    pub link_state: Option<&'a str>,
    pub link_speed: Option<u64>,
    pub active_fec: Option<String>,
    pub autoneg: Option<bool>,
    pub pause_autoneg: Option<bool>,
    pub pause_rx: Option<bool>,
    pub pause_tx: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statistics: Option<Statistics<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver_statistics: Option<Statistics<'a>>,
}

#[derive(Serialize)]
pub struct RdmaDevice<'a> {
    #[serde(skip)]
    pub bdf: Option<PciAddress>,
    pub name: Option<&'a str>,
    pub node_guid: Option<&'a str>,
    pub node_type: Option<String>,
    pub sys_image_guid: Option<&'a str>,
    pub fw_ver: Option<&'a str>,
    pub hca_type: Option<&'a str>,
    pub board_id: Option<&'a str>,
    pub ports: Vec<RdmaPort<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver_statistics: Option<Statistics<'a>>,
}

#[derive(Serialize)]
pub struct RdmaPort<'a> {
    pub netdev: Option<&'a str>,
    pub port_num: Option<u64>,
    pub state: Option<String>,
    pub phys_state: Option<String>,
    pub link_layer: Option<&'a str>,
    pub rate: Option<f64>,
    pub max_mtu: Option<u64>,
    pub active_mtu: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statistics: Option<Statistics<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver_statistics: Option<Statistics<'a>>,
}

/// Counters in their source's order. In JSON it is an object from name to count.
pub struct Statistics<'a>(pub Vec<Counter<'a>>);

pub struct Counter<'a> {
    pub name: &'a str,
    pub count: Option<u64>,
    pub unit: Option<&'a str>,
}

impl Serialize for Statistics<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|counter| (counter.name, counter.count)))
    }
}

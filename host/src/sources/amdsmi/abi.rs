//! The structs of amd_smi/amdsmi.h.
#![expect(unsafe_code)]

use crate::sources::c_abi::{Layout, c_structs};

pub type Text = [u8; 256];

c_structs! {
    /// Before ROCm 7.0 the words were year, major, minor and release. The first is the generation either way.
    struct Version = "amdsmi_version_t" {
        major: u32,
        minor: u32,
        release: u32,
        build: *mut u8,
    }

    struct NicAsic = "amdsmi_nic_asic_info_t" {
        vendor_id: u16,
        subvendor_id: u16,
        device_id: u16,
        subsystem_id: u16,
        revision: u8,
        permanent_address: Text,
        product_name: Text,
        part_number: Text,
        serial_number: Text,
        vendor_name: Text,
    }

    struct NicBus = "amdsmi_nic_bus_info_t" {
        bdf: u64,
        max_pcie_width: u8,
        max_pcie_speed: u32,
        pcie_interface_version: Text,
        slot_type: Text,
    }

    struct NicDriver = "amdsmi_nic_driver_info_t" {
        name: Text,
        version: Text,
    }

    struct NicNuma = "amdsmi_nic_numa_info_t" {
        node: u8,
        affinity: Text,
    }

    struct NicPort = "amdsmi_nic_port_t" {
        bdf: u64,
        port_num: u32,
        r#type: Text,
        flavour: Text,
        netdev: Text,
        ifindex: u8,
        mac_address: Text,
        carrier: u8,
        mtu: u16,
        link_state: Text,
        link_speed: u32,
        active_fec: u32,
        autoneg: Text,
        pause_autoneg: Text,
        pause_rx: Text,
        pause_tx: Text,
    }

    struct NicPorts = "amdsmi_nic_port_info_t" {
        num_ports: u32,
        ports: [NicPort; 32],
    }

    struct RdmaPort = "amdsmi_nic_rdma_port_info_t" {
        netdev: Text,
        state: Text,
        rdma_port: u8,
        max_mtu: u16,
        active_mtu: u16,
    }

    struct RdmaDevice = "amdsmi_nic_rdma_dev_info_t" {
        rdma_dev: Text,
        node_guid: Text,
        node_type: Text,
        sys_image_guid: Text,
        fw_ver: Text,
        num_rdma_ports: u8,
        rdma_port_info: [RdmaPort; 32],
    }

    struct RdmaDevices = "amdsmi_nic_rdma_devices_info_t" {
        num_rdma_dev: u8,
        rdma_dev_info: [RdmaDevice; 32],
    }

    struct Statistic = "amdsmi_nic_stat_t" {
        name: Text,
        value: u64,
    }
}

pub const NIC_LAYOUTS: &[Layout] = &[
    Version::LAYOUT,
    NicAsic::LAYOUT,
    NicBus::LAYOUT,
    NicDriver::LAYOUT,
    NicNuma::LAYOUT,
    NicPort::LAYOUT,
    NicPorts::LAYOUT,
    RdmaPort::LAYOUT,
    RdmaDevice::LAYOUT,
    RdmaDevices::LAYOUT,
    Statistic::LAYOUT,
];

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

c_structs! {
    /// ROCm 6.1.
    struct GpuAsic61 = "amdsmi_asic_info_t" {
        market_name: [u8; 64],
        vendor_id: u32,
        vendor_name: [u8; 64],
        subvendor_id: u32,
        device_id: u64,
        rev_id: u32,
        asic_serial: [u8; 32],
        oam_id: u16,
        _reserved: [u16; 37],
    }

    /// ROCm 6.3. In 6.2 what follows `oam_id` is reserved.
    struct GpuAsic63 = "amdsmi_asic_info_t" {
        market_name: Text,
        vendor_id: u32,
        vendor_name: [u8; 64],
        subvendor_id: u32,
        device_id: u64,
        rev_id: u32,
        asic_serial: [u8; 32],
        oam_id: u32,
        num_of_compute_units: u32,
        target_graphics_version: u64,
        _reserved: [u32; 16],
    }

    /// From ROCm 6.4.
    struct GpuAsic = "amdsmi_asic_info_t" {
        market_name: Text,
        vendor_id: u32,
        vendor_name: Text,
        subvendor_id: u32,
        device_id: u64,
        rev_id: u32,
        asic_serial: Text,
        oam_id: u32,
        num_of_compute_units: u32,
        target_graphics_version: u64,
        _reserved: [u32; 22],
    }

    /// ROCm 6.1. Up to 6.4 it only grows.
    struct Vram61 = "amdsmi_vram_info_t" {
        vram_type: u32,
        vram_vendor: u32,
        _size: u64,
    }

    /// From ROCm 7.0.
    struct Vram = "amdsmi_vram_info_t" {
        vram_type: u32,
        vram_vendor: Text,
        _rest: [u64; 40],
    }

    /// Up to ROCm 6.3.
    struct GpuDriver61 = "amdsmi_driver_info_t" {
        driver_version: [u8; 64],
        driver_date: [u8; 64],
        driver_name: [u8; 64],
    }

    struct GpuDriver = "amdsmi_driver_info_t" {
        driver_version: Text,
        driver_date: Text,
        driver_name: Text,
    }

    struct PcieStatic = "struct pcie_static_" {
        max_pcie_width: u16,
        max_pcie_speed: u32,
        _rest: [u64; 11],
    }

    struct PcieMetric = "struct pcie_metric_" {
        pcie_width: u16,
        pcie_speed: u32,
        pcie_bandwidth: u32,
        pcie_replay_count: u64,
        _rest: [u64; 17],
    }

    struct Pcie = "amdsmi_pcie_info_t" {
        pcie_static: PcieStatic,
        pcie_metric: PcieMetric,
        _reserved: [u64; 32],
    }

    struct ErrorCount = "amdsmi_error_count_t" {
        correctable_count: u64,
        uncorrectable_count: u64,
        deferred_count: u64,
        _reserved: [u64; 5],
    }

    struct Xgmi = "amdsmi_xgmi_info_t" {
        _lanes: u8,
        xgmi_hive_id: u64,
        _rest: [u64; 6],
    }

    /// From ROCm 6.4.
    struct XgmiLinks = "amdsmi_xgmi_link_status_t" {
        total_links: u32,
        status: [u32; 8],
        _reserved: [u64; 7],
    }

    struct Activity = "amdsmi_engine_usage_t" {
        gfx_activity: u32,
        umc_activity: u32,
        _reserved: [u32; 14],
    }

    struct BadPage = "amdsmi_retired_page_record_t" {
        _place: [u64; 2],
        status: u32,
    }

    /// As it is from ROCm 7.
    struct Violations = "amdsmi_violation_status_t" {
        _totals: [u64; 9],
        per_prochot_thrm: u64,
        per_ppt_pwr: u64,
        per_socket_thrm: u64,
        per_vr_thrm: u64,
        per_hbm_thrm: u64,
        _rest: [u64; 738],
    }
}

pub const HOTSPOT: u32 = 1;
pub const VRAM: u32 = 2;
pub const CURRENT: u32 = 0;
pub const CRITICAL: u32 = 5;
pub const PAGE_PENDING: u32 = 1;
pub const PAGE_UNRESERVABLE: u32 = 2;
pub const XGMI_BLOCK: u64 = 1 << 7;

/// Under the newest header's names.
pub const GPU_CONSTANTS: &[(&str, u64)] = &[
    ("AMDSMI_TEMPERATURE_TYPE_HOTSPOT", HOTSPOT as u64),
    ("AMDSMI_TEMPERATURE_TYPE_VRAM", VRAM as u64),
    ("AMDSMI_TEMP_CURRENT", CURRENT as u64),
    ("AMDSMI_TEMP_CRITICAL", CRITICAL as u64),
    ("AMDSMI_MEM_PAGE_STATUS_PENDING", PAGE_PENDING as u64),
    ("AMDSMI_MEM_PAGE_STATUS_UNRESERVABLE", PAGE_UNRESERVABLE as u64),
    ("AMDSMI_GPU_BLOCK_XGMI_WAFL", XGMI_BLOCK),
];

/// What every generation has alike.
pub const GPU_LAYOUTS: &[Layout] = &[
    PcieStatic::LAYOUT,
    PcieMetric::LAYOUT,
    Pcie::LAYOUT,
    ErrorCount::LAYOUT,
    Xgmi::LAYOUT,
    BadPage::LAYOUT,
];
pub const OLDEST_GPU_LAYOUTS: &[Layout] = &[GpuAsic61::LAYOUT, Vram61::LAYOUT, GpuDriver61::LAYOUT];
pub const NEWEST_GPU_LAYOUTS: &[Layout] =
    &[GpuAsic::LAYOUT, Vram::LAYOUT, GpuDriver::LAYOUT, XgmiLinks::LAYOUT, Violations::LAYOUT];

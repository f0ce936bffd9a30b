//! The structs of rdma/fabric.h. Releases only ever append to them.
#![expect(unsafe_code)]

use crate::sources::c_abi::{Layout, c_structs};

type Pointer = *mut u8;

c_structs! {
    struct Info = "struct fi_info" {
        next: Pointer,
        caps: u64,
        mode: u64,
        addr_format: u32,
        src_addrlen: usize,
        dest_addrlen: usize,
        src_addr: Pointer,
        dest_addr: Pointer,
        handle: Pointer,
        tx_attr: Pointer,
        rx_attr: Pointer,
        ep_attr: Pointer,
        domain_attr: Pointer,
        fabric_attr: Pointer,
        nic: Pointer,
    }

    struct Tx = "struct fi_tx_attr" {
        caps: u64,
        mode: u64,
        op_flags: u64,
        msg_order: u64,
        comp_order: u64,
        inject_size: usize,
        size: usize,
        iov_limit: usize,
        rma_iov_limit: usize,
        tclass: u32,
    }

    struct Rx = "struct fi_rx_attr" {
        caps: u64,
        mode: u64,
        op_flags: u64,
        msg_order: u64,
        comp_order: u64,
        total_buffered_recv: usize,
        size: usize,
        iov_limit: usize,
    }

    struct Endpoint = "struct fi_ep_attr" {
        r#type: u32,
        protocol: u32,
        protocol_version: u32,
        max_msg_size: usize,
        msg_prefix_size: usize,
        max_order_raw_size: usize,
        max_order_war_size: usize,
        max_order_waw_size: usize,
        mem_tag_format: u64,
        tx_ctx_cnt: usize,
        rx_ctx_cnt: usize,
        auth_key_size: usize,
        auth_key: Pointer,
    }

    /// As in 2.5. `Domain::size_in` says how much of it an older release has.
    struct Domain = "struct fi_domain_attr" {
        domain: Pointer,
        name: Pointer,
        threading: u32,
        control_progress: u32,
        data_progress: u32,
        resource_mgmt: u32,
        av_type: u32,
        mr_mode: u32,
        mr_key_size: usize,
        cq_data_size: usize,
        cq_cnt: usize,
        ep_cnt: usize,
        tx_ctx_cnt: usize,
        rx_ctx_cnt: usize,
        max_ep_tx_ctx: usize,
        max_ep_rx_ctx: usize,
        max_ep_stx_ctx: usize,
        max_ep_srx_ctx: usize,
        cntr_cnt: usize,
        mr_iov_limit: usize,
        caps: u64,
        mode: u64,
        auth_key: Pointer,
        auth_key_size: usize,
        max_err_data: usize,
        mr_cnt: usize,
        tclass: u32,
        max_ep_auth_key: usize,
        max_group_id: u32,
        max_cntr_value: u64,
        max_err_cntr_value: u64,
    }

    struct Fabric = "struct fi_fabric_attr" {
        fabric: Pointer,
        name: Pointer,
        prov_name: Pointer,
        prov_version: u32,
        api_version: u32,
    }

    struct Nic = "struct fid_nic" {
        _fid: [usize; 3],
        device_attr: Pointer,
        bus_attr: Pointer,
        link_attr: Pointer,
        prov_attr: Pointer,
    }

    struct Device = "struct fi_device_attr" {
        name: Pointer,
        device_id: Pointer,
        device_version: Pointer,
        vendor_id: Pointer,
        driver: Pointer,
        firmware: Pointer,
    }

    /// `attr` is a 16-bit domain, then a byte each for bus, device and function.
    struct Bus = "struct fi_bus_attr" {
        bus_type: u32,
        attr: [u16; 3],
    }

    struct Link = "struct fi_link_attr" {
        address: Pointer,
        mtu: usize,
        speed: usize,
        state: u32,
        network_type: Pointer,
    }

    struct Parameter = "struct fi_param" {
        name: Pointer,
        r#type: u32,
        help_string: Pointer,
        value: Pointer,
    }
}

impl Domain {
    pub fn size_in(version: (u32, u32)) -> usize {
        match version {
            _ if version < (1, 20) => std::mem::offset_of!(Self, max_ep_auth_key),
            _ if version < (2, 0) => std::mem::offset_of!(Self, max_group_id),
            _ if version < (2, 5) => std::mem::offset_of!(Self, max_cntr_value),
            _ => size_of::<Self>(),
        }
    }
}

pub const LAYOUTS: &[Layout] = &[
    Info::LAYOUT,
    Tx::LAYOUT,
    Rx::LAYOUT,
    Endpoint::LAYOUT,
    Fabric::LAYOUT,
    Nic::LAYOUT,
    Device::LAYOUT,
    Bus::LAYOUT,
    Link::LAYOUT,
    Parameter::LAYOUT,
];

//! The objects and tables of functions behind libfabric's inline calls. Each struct is only as long as we need.
#![expect(unsafe_code)]

use crate::sources::c_abi::{Layout, c_structs};

type Pointer = *mut u8;

c_structs! {
    struct Fid = "struct fid" {
        _class_and_context: [usize; 2],
        ops: *mut Common,
    }
    struct Common = "struct fi_ops" {
        size: usize,
        close: Pointer,
        bind: Pointer,
        control: Pointer,
    }
    struct Fabric = "struct fid_fabric" {
        fid: Fid,
        ops: *mut OfFabric,
    }
    struct OfFabric = "struct fi_ops_fabric" {
        size: usize,
        domain: Pointer,
    }
    struct Domain = "struct fid_domain" {
        fid: Fid,
        ops: *mut OfDomain,
        mr: *mut OfMemory,
    }
    struct OfDomain = "struct fi_ops_domain" {
        size: usize,
        av_open: Pointer,
        cq_open: Pointer,
        endpoint: Pointer,
    }
    struct OfMemory = "struct fi_ops_mr" {
        size: usize,
        reg: Pointer,
    }
    struct Region = "struct fid_mr" {
        fid: Fid,
        mem_desc: Pointer,
    }
    struct Addresses = "struct fid_av" {
        fid: Fid,
        ops: *mut OfAddresses,
    }
    struct OfAddresses = "struct fi_ops_av" {
        size: usize,
        insert: Pointer,
    }
    struct Queue = "struct fid_cq" {
        fid: Fid,
        ops: *mut OfQueue,
    }
    struct OfQueue = "struct fi_ops_cq" {
        size: usize,
        read: Pointer,
        readfrom: Pointer,
        readerr: Pointer,
    }
    struct Endpoint = "struct fid_ep" {
        fid: Fid,
        ops: Pointer,
        cm: *mut OfConnection,
        msg: *mut OfMessages,
    }
    struct OfConnection = "struct fi_ops_cm" {
        size: usize,
        setname: Pointer,
        getname: Pointer,
    }
    struct OfMessages = "struct fi_ops_msg" {
        size: usize,
        recv: Pointer,
        recvv: Pointer,
        recvmsg: Pointer,
        send: Pointer,
    }
    struct QueueAttributes = "struct fi_cq_attr" {
        size: usize,
        flags: u64,
        format: u32,
    }
    struct AddressAttributes = "struct fi_av_attr" {
        r#type: u32,
    }
    struct QueueError = "struct fi_cq_err_entry" {
        _operation: [u64; 7],
        err: i32,
    }
}

pub const LAYOUTS: &[Layout] = &[
    Fid::LAYOUT,
    Common::LAYOUT,
    Fabric::LAYOUT,
    OfFabric::LAYOUT,
    Domain::LAYOUT,
    OfDomain::LAYOUT,
    OfMemory::LAYOUT,
    Region::LAYOUT,
    Addresses::LAYOUT,
    OfAddresses::LAYOUT,
    Queue::LAYOUT,
    OfQueue::LAYOUT,
    Endpoint::LAYOUT,
    OfConnection::LAYOUT,
    OfMessages::LAYOUT,
    QueueAttributes::LAYOUT,
    AddressAttributes::LAYOUT,
    QueueError::LAYOUT,
];

macro_rules! constants {
    ($($name:ident = $value:expr,)*) => {
        $(pub const $name: u64 = $value;)*
        pub const CONSTANTS: &[(&str, u64)] = &[$((stringify!($name), $name)),*];
    };
}

constants! {
    FI_MSG = 1 << 1,
    FI_RECV = 1 << 10,
    FI_SEND = 1 << 11,
    FI_CONTEXT = 1 << 59,
    FI_CONTEXT2 = 1 << 52,
    FI_ORDER_SAS = 1 << 8,
    FI_EP_RDM = 3,
    FI_SOCKADDR_IN = 2,
    FI_MR_LOCAL = 1 << 2,
    FI_MR_VIRT_ADDR = 1 << 4,
    FI_MR_ALLOCATED = 1 << 5,
    FI_MR_PROV_KEY = 1 << 6,
    FI_MR_ENDPOINT = 1 << 9,
    FI_ENABLE = 6,
    FI_AV_TABLE = 2,
    FI_CQ_FORMAT_CONTEXT = 1,
    FI_EAGAIN = 11,
    FI_EAVAIL = 259,
}

//! The names of libfabric's flags and enums, some of which only one major version has.

/// A value, its name, and the major version that has it, or 0 for both.
pub type Table = [(u64, &'static str, u32)];

pub fn in_version(table: &Table, major: u32) -> Vec<(u64, &'static str)> {
    table
        .iter()
        .filter(|(.., only)| [0, major].contains(only))
        .map(|&(value, name, _)| (value, name))
        .collect()
}

pub const CAPABILITIES: &Table = &[
    (1 << 1, "FI_MSG", 0),
    (1 << 2, "FI_RMA", 0),
    (1 << 3, "FI_TAGGED", 0),
    (1 << 4, "FI_ATOMIC", 0),
    (1 << 5, "FI_MULTICAST", 0),
    (1 << 6, "FI_COLLECTIVE", 0),
    (1 << 8, "FI_READ", 0),
    (1 << 9, "FI_WRITE", 0),
    (1 << 10, "FI_RECV", 0),
    (1 << 11, "FI_SEND", 0),
    (1 << 12, "FI_REMOTE_READ", 0),
    (1 << 13, "FI_REMOTE_WRITE", 0),
    (1 << 16, "FI_MULTI_RECV", 0),
    (1 << 17, "FI_REMOTE_CQ_DATA", 0),
    (1 << 18, "FI_MORE", 0),
    (1 << 19, "FI_PEEK", 0),
    (1 << 20, "FI_TRIGGER", 0),
    (1 << 21, "FI_FENCE", 0),
    (1 << 41, "FI_AV_USER_ID", 0),
    (1 << 43, "FI_PEER", 0),
    (1 << 45, "FI_TAGGED_DIRECTED_RECV", 2),
    (1 << 46, "FI_TAGGED_MULTI_RECV", 2),
    (1 << 47, "FI_HMEM", 0),
    (1 << 48, "FI_VARIABLE_MSG", 1),
    (1 << 48, "FI_EXACT_DIRECTED_RECV", 2),
    (1 << 49, "FI_RMA_PMEM", 0),
    (1 << 50, "FI_SOURCE_ERR", 0),
    (1 << 51, "FI_LOCAL_COMM", 0),
    (1 << 52, "FI_REMOTE_COMM", 0),
    (1 << 53, "FI_SHARED_AV", 0),
    (1 << 56, "FI_RMA_EVENT", 0),
    (1 << 57, "FI_SOURCE", 0),
    (1 << 58, "FI_NAMED_RX_CTX", 0),
    (1 << 59, "FI_DIRECTED_RECV", 0),
];

pub const MODES: &Table = &[
    (1 << 51, "FI_BUFFERED_RECV", 1),
    (1 << 52, "FI_CONTEXT2", 0),
    (1 << 53, "FI_RESTRICTED_COMP", 1),
    (1 << 54, "FI_NOTIFY_FLAGS_ONLY", 1),
    (1 << 55, "FI_LOCAL_MR", 1),
    (1 << 56, "FI_RX_CQ_DATA", 0),
    (1 << 57, "FI_ASYNC_IOV", 0),
    (1 << 58, "FI_MSG_PREFIX", 0),
    (1 << 59, "FI_CONTEXT", 0),
];

pub const OPERATION_FLAGS: &Table = &[
    (1 << 5, "FI_MULTICAST", 0),
    (1 << 16, "FI_MULTI_RECV", 0),
    (1 << 17, "FI_REMOTE_CQ_DATA", 0),
    (1 << 18, "FI_MORE", 0),
    (1 << 19, "FI_PEEK", 0),
    (1 << 20, "FI_TRIGGER", 0),
    (1 << 21, "FI_FENCE", 0),
    (1 << 24, "FI_COMPLETION", 0),
    (1 << 25, "FI_INJECT", 0),
    (1 << 26, "FI_INJECT_COMPLETE", 0),
    (1 << 27, "FI_TRANSMIT_COMPLETE", 0),
    (1 << 28, "FI_DELIVERY_COMPLETE", 0),
    (1 << 29, "FI_AFFINITY", 0),
    (1 << 30, "FI_COMMIT_COMPLETE", 0),
    (1 << 31, "FI_MATCH_COMPLETE", 0),
    (1 << 58, "FI_DISCARD", 0),
    (1 << 59, "FI_CLAIM", 0),
];

pub const ORDERS: &Table = &[
    (1 << 0, "FI_ORDER_RAR", 0),
    (1 << 1, "FI_ORDER_RAW", 0),
    (1 << 2, "FI_ORDER_RAS", 0),
    (1 << 3, "FI_ORDER_WAR", 0),
    (1 << 4, "FI_ORDER_WAW", 0),
    (1 << 5, "FI_ORDER_WAS", 0),
    (1 << 6, "FI_ORDER_SAR", 0),
    (1 << 7, "FI_ORDER_SAW", 0),
    (1 << 8, "FI_ORDER_SAS", 0),
    (1 << 16, "FI_ORDER_DATA", 0),
    (1 << 32, "FI_ORDER_RMA_RAR", 0),
    (1 << 33, "FI_ORDER_RMA_RAW", 0),
    (1 << 34, "FI_ORDER_RMA_WAR", 0),
    (1 << 35, "FI_ORDER_RMA_WAW", 0),
    (1 << 36, "FI_ORDER_ATOMIC_RAR", 0),
    (1 << 37, "FI_ORDER_ATOMIC_RAW", 0),
    (1 << 38, "FI_ORDER_ATOMIC_WAR", 0),
    (1 << 39, "FI_ORDER_ATOMIC_WAW", 0),
];

pub const REGISTRATION_MODES: &Table = &[
    (1 << 0, "FI_MR_BASIC", 0),
    (1 << 1, "FI_MR_SCALABLE", 0),
    (1 << 2, "FI_MR_LOCAL", 0),
    (1 << 3, "FI_MR_RAW", 0),
    (1 << 4, "FI_MR_VIRT_ADDR", 0),
    (1 << 5, "FI_MR_ALLOCATED", 0),
    (1 << 6, "FI_MR_PROV_KEY", 0),
    (1 << 7, "FI_MR_MMU_NOTIFY", 0),
    (1 << 8, "FI_MR_RMA_EVENT", 0),
    (1 << 9, "FI_MR_ENDPOINT", 0),
    (1 << 10, "FI_MR_HMEM", 0),
    (1 << 11, "FI_MR_COLLECTIVE", 0),
];

pub const ADDRESS_FORMATS: &Table = &[
    (0, "FI_FORMAT_UNSPEC", 0),
    (1, "FI_SOCKADDR", 0),
    (2, "FI_SOCKADDR_IN", 0),
    (3, "FI_SOCKADDR_IN6", 0),
    (4, "FI_SOCKADDR_IB", 0),
    (5, "FI_ADDR_PSMX", 1),
    (6, "FI_ADDR_GNI", 1),
    (7, "FI_ADDR_BGQ", 1),
    (8, "FI_ADDR_MLX", 0),
    (9, "FI_ADDR_STR", 0),
    (10, "FI_ADDR_PSMX2", 0),
    (11, "FI_ADDR_IB_UD", 0),
    (12, "FI_ADDR_EFA", 0),
    (13, "FI_ADDR_PSMX3", 0),
    (14, "FI_ADDR_OPX", 0),
    (15, "FI_ADDR_CXI", 0),
    (16, "FI_ADDR_UCX", 0),
    (17, "FI_SOCKADDR_IP", 2),
];

pub const ENDPOINT_TYPES: &Table = &[
    (0, "FI_EP_UNSPEC", 0),
    (1, "FI_EP_MSG", 0),
    (2, "FI_EP_DGRAM", 0),
    (3, "FI_EP_RDM", 0),
    (4, "FI_EP_SOCK_STREAM", 1),
    (5, "FI_EP_SOCK_DGRAM", 1),
];

pub const PROTOCOLS: &Table = &[
    (0, "FI_PROTO_UNSPEC", 0),
    (1, "FI_PROTO_RDMA_CM_IB_RC", 0),
    (2, "FI_PROTO_IWARP", 0),
    (3, "FI_PROTO_IB_UD", 0),
    (4, "FI_PROTO_PSMX", 0),
    (5, "FI_PROTO_UDP", 0),
    (6, "FI_PROTO_SOCK_TCP", 0),
    (7, "FI_PROTO_MXM", 0),
    (8, "FI_PROTO_IWARP_RDM", 0),
    (9, "FI_PROTO_IB_RDM", 0),
    (10, "FI_PROTO_GNI", 0),
    (11, "FI_PROTO_RXM", 0),
    (12, "FI_PROTO_RXD", 0),
    (13, "FI_PROTO_MLX", 0),
    (14, "FI_PROTO_NETWORKDIRECT", 0),
    (15, "FI_PROTO_PSMX2", 0),
    (16, "FI_PROTO_SHM", 0),
    (17, "FI_PROTO_MRAIL", 0),
    (18, "FI_PROTO_RSTREAM", 0),
    (19, "FI_PROTO_RDMA_CM_IB_XRC", 0),
    (20, "FI_PROTO_EFA", 0),
    (21, "FI_PROTO_PSMX3", 0),
    (22, "FI_PROTO_RXM_TCP", 0),
    (23, "FI_PROTO_OPX", 0),
    (24, "FI_PROTO_CXI", 0),
    (25, "FI_PROTO_XNET", 0),
    (26, "FI_PROTO_COLL", 0),
    (27, "FI_PROTO_UCX", 0),
    (28, "FI_PROTO_SM2", 0),
    (29, "FI_PROTO_CXI_RNR", 0),
    (30, "FI_PROTO_LPP", 0),
    (31, "FI_PROTO_LNX", 0),
];

pub const THREADING: &Table = &[
    (0, "FI_THREAD_UNSPEC", 0),
    (1, "FI_THREAD_SAFE", 0),
    (2, "FI_THREAD_FID", 0),
    (3, "FI_THREAD_DOMAIN", 0),
    (4, "FI_THREAD_COMPLETION", 0),
    (5, "FI_THREAD_ENDPOINT", 0),
];

pub const PROGRESS: &Table = &[
    (0, "FI_PROGRESS_UNSPEC", 0),
    (1, "FI_PROGRESS_AUTO", 0),
    (2, "FI_PROGRESS_MANUAL", 0),
    (3, "FI_PROGRESS_CONTROL_UNIFIED", 2),
];

pub const RESOURCE_MANAGEMENT: &Table =
    &[(0, "FI_RM_UNSPEC", 0), (1, "FI_RM_DISABLED", 0), (2, "FI_RM_ENABLED", 0)];

pub const ADDRESS_VECTORS: &Table =
    &[(0, "FI_AV_UNSPEC", 0), (1, "FI_AV_MAP", 0), (2, "FI_AV_TABLE", 0)];

pub const LINK_STATES: &Table =
    &[(0, "FI_LINK_UNKNOWN", 0), (1, "FI_LINK_DOWN", 0), (2, "FI_LINK_UP", 0)];

/// For the test that holds each name against the headers.
pub const ALL: &[&Table] = &[
    CAPABILITIES,
    MODES,
    OPERATION_FLAGS,
    ORDERS,
    REGISTRATION_MODES,
    ADDRESS_FORMATS,
    ENDPOINT_TYPES,
    PROTOCOLS,
    THREADING,
    PROGRESS,
    RESOURCE_MANAGEMENT,
    ADDRESS_VECTORS,
    LINK_STATES,
];

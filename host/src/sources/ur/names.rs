//! The names of the values of Unified Runtime's enums and flags.

use crate::model::Names;

pub const BACKENDS: &Names = &[
    (0, "unknown"),
    (1, "level_zero"),
    (2, "opencl"),
    (3, "cuda"),
    (4, "hip"),
    (5, "native_cpu"),
    (256, "offload"),
];
pub const DEVICE_TYPES: &Names = &[
    (1, "UR_DEVICE_TYPE_DEFAULT"),
    (2, "UR_DEVICE_TYPE_ALL"),
    (3, "UR_DEVICE_TYPE_GPU"),
    (4, "UR_DEVICE_TYPE_CPU"),
    (5, "UR_DEVICE_TYPE_FPGA"),
    (6, "UR_DEVICE_TYPE_MCA"),
    (7, "UR_DEVICE_TYPE_VPU"),
    (8, "UR_DEVICE_TYPE_CUSTOM"),
];
pub const CACHE_TYPES: &Names = &[
    (0, "UR_DEVICE_MEM_CACHE_TYPE_NONE"),
    (1, "UR_DEVICE_MEM_CACHE_TYPE_READ_ONLY_CACHE"),
    (2, "UR_DEVICE_MEM_CACHE_TYPE_READ_WRITE_CACHE"),
];
pub const LOCAL_MEMORY_TYPES: &Names = &[
    (0, "UR_DEVICE_LOCAL_MEM_TYPE_NONE"),
    (1, "UR_DEVICE_LOCAL_MEM_TYPE_LOCAL"),
    (2, "UR_DEVICE_LOCAL_MEM_TYPE_GLOBAL"),
];
pub const PARTITIONS: &Names = &[
    (0x1086, "UR_DEVICE_PARTITION_EQUALLY"),
    (0x1087, "UR_DEVICE_PARTITION_BY_COUNTS"),
    (0x1088, "UR_DEVICE_PARTITION_BY_AFFINITY_DOMAIN"),
    (0x1089, "UR_DEVICE_PARTITION_BY_CSLICE"),
];
pub const FLOATING_POINT: &Names = &[
    (1 << 0, "CORRECTLY_ROUNDED_DIVIDE_SQRT"),
    (1 << 1, "ROUND_TO_NEAREST"),
    (1 << 2, "ROUND_TO_ZERO"),
    (1 << 3, "ROUND_TO_INF"),
    (1 << 4, "INF_NAN"),
    (1 << 5, "DENORM"),
    (1 << 6, "FMA"),
    (1 << 7, "SOFT_FLOAT"),
];
pub const QUEUE: &Names = &[
    (1 << 0, "OUT_OF_ORDER_EXEC_MODE_ENABLE"),
    (1 << 1, "PROFILING_ENABLE"),
    (1 << 2, "ON_DEVICE"),
    (1 << 3, "ON_DEVICE_DEFAULT"),
    (1 << 4, "DISCARD_EVENTS"),
    (1 << 5, "PRIORITY_LOW"),
    (1 << 6, "PRIORITY_HIGH"),
    (1 << 7, "SUBMISSION_BATCHED"),
    (1 << 8, "SUBMISSION_IMMEDIATE"),
    (1 << 9, "USE_DEFAULT_STREAM"),
    (1 << 10, "SYNC_WITH_DEFAULT_STREAM"),
    (1 << 11, "LOW_POWER_EVENTS_SUPPORT_EXP"),
];
pub const EXECUTION: &Names = &[(1 << 0, "KERNEL"), (1 << 1, "NATIVE_KERNEL")];
pub const AFFINITY_DOMAINS: &Names = &[
    (1 << 0, "NUMA"),
    (1 << 1, "L4_CACHE"),
    (1 << 2, "L3_CACHE"),
    (1 << 3, "L2_CACHE"),
    (1 << 4, "L1_CACHE"),
    (1 << 5, "NEXT_PARTITIONABLE"),
];
pub const USM_ACCESS: &Names = &[
    (1 << 0, "ACCESS"),
    (1 << 1, "ATOMIC_ACCESS"),
    (1 << 2, "CONCURRENT_ACCESS"),
    (1 << 3, "ATOMIC_CONCURRENT_ACCESS"),
];
pub const MEMORY_ORDERS: &Names = &[
    (1 << 0, "RELAXED"),
    (1 << 1, "ACQUIRE"),
    (1 << 2, "RELEASE"),
    (1 << 3, "ACQ_REL"),
    (1 << 4, "SEQ_CST"),
];
pub const MEMORY_SCOPES: &Names = &[
    (1 << 0, "WORK_ITEM"),
    (1 << 1, "SUB_GROUP"),
    (1 << 2, "WORK_GROUP"),
    (1 << 3, "DEVICE"),
    (1 << 4, "SYSTEM"),
];
pub const THROTTLE_REASONS: &Names = &[
    (1 << 0, "POWER_CAP"),
    (1 << 1, "CURRENT_LIMIT"),
    (1 << 2, "THERMAL_LIMIT"),
    (1 << 3, "PSU_ALERT"),
    (1 << 4, "SW_RANGE"),
    (1 << 5, "HW_RANGE"),
    (1 << 6, "OTHER"),
];
pub const KERNEL_LAUNCH: &Names = &[
    (1 << 0, "COOPERATIVE"),
    (1 << 1, "CLUSTER_DIMENSION"),
    (1 << 2, "WORK_GROUP_MEMORY"),
    (1 << 3, "OPPORTUNISTIC_QUEUE_SERIALIZE"),
];
pub const COMMAND_BUFFER_UPDATES: &Names = &[
    (1 << 0, "KERNEL_ARGUMENTS"),
    (1 << 1, "LOCAL_WORK_SIZE"),
    (1 << 2, "GLOBAL_WORK_SIZE"),
    (1 << 3, "GLOBAL_WORK_OFFSET"),
    (1 << 4, "KERNEL_HANDLE"),
    (1 << 5, "EVENTS"),
];
pub const BLOCK_ARRAYS: &Names = &[(1 << 0, "LOAD"), (1 << 1, "STORE")];

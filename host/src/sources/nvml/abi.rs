//! The structs and numbers of nvml.h, under its own names.
#![expect(unsafe_code, non_snake_case)]

use crate::{
    model::Names,
    sources::c_abi::{Layout, c_structs},
};

c_structs! {
    struct PciInfo = "nvmlPciInfo_t" {
        _busIdLegacy: [u8; 16],
        domain: u32,
        bus: u32,
        device: u32,
        pciDeviceId: u32,
        pciSubSystemId: u32,
        busId: [u8; 32],
    }

    struct Memory = "nvmlMemory_v2_t" {
        version: u32,
        total: u64,
        reserved: u64,
        free: u64,
        used: u64,
    }

    struct FieldValue = "nvmlFieldValue_t" {
        fieldId: u32,
        scopeId: u32,
        _times: [u64; 2],
        valueType: u32,
        nvmlReturn: u32,
        value: u64,
    }

    /// All that driver 535 has.
    struct OldFabric = "nvmlGpuFabricInfo_t" {
        clusterUuid: [u8; 16],
        status: u32,
        cliqueId: u32,
        state: u8,
    }

    struct Fabric = "nvmlGpuFabricInfo_v2_t" {
        version: u32,
        clusterUuid: [u8; 16],
        status: u32,
        cliqueId: u32,
        state: u8,
        healthMask: u32,
    }

    struct SramErrors = "nvmlEccSramErrorStatus_v1_t" {
        version: u32,
        _counts: [u64; 11],
        bThresholdExceeded: u32,
    }

    struct Repairs = "nvmlRepairStatus_v1_t" {
        version: u32,
        bChannelRepairPending: u32,
        bTpcRepairPending: u32,
    }

    struct Unrepairable = "nvmlUnrepairableMemoryStatus_v1_t" {
        bUnrepairableMemory: u32,
    }

    struct Margin = "nvmlMarginTemperature_v1_t" {
        version: u32,
        marginTemperature: i32,
    }

    struct Utilization = "nvmlUtilization_t" {
        gpu: u32,
        memory: u32,
    }

    struct C2cMode = "nvmlC2cModeInfo_v1_t" {
        isC2cEnabled: u32,
    }

    struct MigAttributes = "nvmlDeviceAttributes_t" {
        multiprocessorCount: u32,
        _engines: [u32; 7],
        memorySizeMB: u64,
    }
}

pub const LAYOUTS: &[Layout] = &[
    PciInfo::LAYOUT,
    Memory::LAYOUT,
    FieldValue::LAYOUT,
    OldFabric::LAYOUT,
    Fabric::LAYOUT,
    SramErrors::LAYOUT,
    Repairs::LAYOUT,
    Unrepairable::LAYOUT,
    Margin::LAYOUT,
    C2cMode::LAYOUT,
    MigAttributes::LAYOUT,
];

/// Declares numbers, and tables of them with our words, and lists them all for the tests.
macro_rules! constants {
    (
        $($name:ident = $value:expr;)*
        $(@ $table:ident { $($member:ident = $number:literal $words:literal,)* })*
    ) => {
        $(#[allow(non_upper_case_globals)] pub const $name: u32 = $value;)*
        $(pub const $table: &Names = &[$(($number, $words),)*];)*
        pub const CONSTANTS: &[(&str, u64)] =
            &[$((stringify!($name), $name as u64),)* $($((stringify!($member), $number),)*)*];
    };
}

/// What a versioned struct starts with.
const fn version<T>(number: u32) -> u32 {
    size_of::<T>() as u32 | number << 24
}

// Field ids from 251 to 273 were renumbered in driver 580, so none of them may stand here.
constants! {
    nvmlMemory_v2 = version::<Memory>(2);
    nvmlGpuFabricInfo_v2 = version::<Fabric>(2);
    nvmlEccSramErrorStatus_v1 = version::<SramErrors>(1);
    nvmlRepairStatus_v1 = version::<Repairs>(1);
    nvmlMarginTemperature_v1 = version::<Margin>(1);

    NVML_ERROR_INVALID_ARGUMENT = 2;
    NVML_ERROR_NOT_SUPPORTED = 3;
    NVML_ERROR_NO_PERMISSION = 4;
    NVML_ERROR_NOT_FOUND = 6;
    NVML_ERROR_INSUFFICIENT_SIZE = 7;
    NVML_ERROR_INSUFFICIENT_POWER = 8;
    NVML_ERROR_DRIVER_NOT_LOADED = 9;
    NVML_ERROR_TIMEOUT = 10;
    NVML_ERROR_IRQ_ISSUE = 11;
    NVML_ERROR_FUNCTION_NOT_FOUND = 13;
    NVML_ERROR_CORRUPTED_INFOROM = 14;
    NVML_ERROR_GPU_IS_LOST = 15;
    NVML_ERROR_RESET_REQUIRED = 16;
    NVML_ERROR_OPERATING_SYSTEM = 17;
    NVML_ERROR_LIB_RM_VERSION_MISMATCH = 18;
    NVML_ERROR_NO_DATA = 21;
    NVML_ERROR_VGPU_ECC_NOT_SUPPORTED = 22;
    NVML_ERROR_ARGUMENT_VERSION_MISMATCH = 25;
    NVML_ERROR_DEPRECATED = 26;
    NVML_ERROR_NOT_READY = 27;
    NVML_ERROR_UNKNOWN = 999;

    NVML_DEVICE_NAME_V2_BUFFER_SIZE = 96;
    NVML_NVLINK_MAX_LINKS = 36;

    NVML_VALUE_TYPE_UNSIGNED_INT = 1;
    NVML_VALUE_TYPE_UNSIGNED_LONG = 2;
    NVML_VALUE_TYPE_UNSIGNED_LONG_LONG = 3;
    NVML_VALUE_TYPE_SIGNED_LONG_LONG = 4;
    NVML_VALUE_TYPE_SIGNED_INT = 5;
    NVML_VALUE_TYPE_UNSIGNED_SHORT = 6;

    NVML_MEMORY_ERROR_TYPE_CORRECTED = 0;
    NVML_MEMORY_ERROR_TYPE_UNCORRECTED = 1;
    NVML_VOLATILE_ECC = 0;
    NVML_AGGREGATE_ECC = 1;
    NVML_MEMORY_LOCATION_DRAM = 2;
    NVML_MEMORY_LOCATION_SRAM = 7;
    NVML_PAGE_RETIREMENT_CAUSE_MULTIPLE_SINGLE_BIT_ECC_ERRORS = 0;
    NVML_PAGE_RETIREMENT_CAUSE_DOUBLE_BIT_ECC_ERROR = 1;

    NVML_TEMPERATURE_GPU = 0;
    NVML_TEMPERATURE_THRESHOLD_SHUTDOWN = 0;
    NVML_TEMPERATURE_THRESHOLD_SLOWDOWN = 1;
    NVML_TEMPERATURE_THRESHOLD_MEM_MAX = 2;
    NVML_TEMPERATURE_THRESHOLD_GPU_MAX = 3;
    NVML_CLOCK_SM = 1;
    NVML_CLOCK_MEM = 2;

    NVML_GPU_RECOVERY_ACTION_NONE = 0;
    NVML_GPU_RECOVERY_ACTION_GPU_RESET = 1;
    NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET = 4;

    NVML_GPU_FABRIC_STATE_NOT_SUPPORTED = 0;
    NVML_GPU_FABRIC_STATE_COMPLETED = 3;
    NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_DEGRADED_BW = 0;
    NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_RECOVERY = 2;
    NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY = 4;
    NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ACCESS_TIMEOUT_RECOVERY = 6;
    NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_INCORRECT_CONFIGURATION = 8;
    NVML_GPU_FABRIC_HEALTH_MASK_WIDTH_DEGRADED_BW = 0x3;
    NVML_GPU_FABRIC_HEALTH_MASK_DEGRADED_BW_TRUE = 1;
    NVML_GPU_FABRIC_HEALTH_MASK_WIDTH_INCORRECT_CONFIGURATION = 0xf;
    NVML_GPU_FABRIC_HEALTH_MASK_INCORRECT_CONFIGURATION_NONE = 1;

    NVML_FI_DEV_PERF_POLICY_THERMAL = 75;
    NVML_FI_DEV_MEMORY_TEMP = 82;
    NVML_FI_DEV_NVLINK_COUNT_SYMBOL_BER = 222;
    NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN = 269;
    NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN = 270;
    NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN = 271;
    NVML_NVLINK_BER_MANTISSA_SHIFT = 8;
    NVML_NVLINK_BER_MANTISSA_WIDTH = 0xf;
    NVML_NVLINK_BER_EXP_WIDTH = 0xff;
    NVML_FI_DEV_NVLINK_LINK_COUNT = 91;
    NVML_FI_DEV_PCIE_REPLAY_COUNTER = 94;
    NVML_FI_DEV_NVSWITCH_CONNECTED_LINK_COUNT = 147;
    NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY = 161;
    NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY = 162;
    NVML_FI_DEV_NVLINK_ERROR_DL_CRC = 163;
    NVML_FI_DEV_NVLINK_GET_SPEED = 164;
    NVML_FI_DEV_NVLINK_GET_STATE = 165;
    NVML_FI_DEV_C2C_LINK_COUNT = 170;
    NVML_FI_DEV_C2C_LINK_GET_STATUS = 171;
    NVML_FI_DEV_C2C_LINK_GET_MAX_BW = 172;
    NVML_FI_DEV_TEMPERATURE_SHUTDOWN_TLIMIT = 193;
    NVML_FI_DEV_TEMPERATURE_SLOWDOWN_TLIMIT = 194;
    NVML_FI_DEV_TEMPERATURE_GPU_MAX_TLIMIT = 196;
    NVML_FI_DEV_NVLINK_COUNT_RCV_ERRORS = 208;
    NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS = 215;
    NVML_FI_DEV_RESET_STATUS = 226;
    NVML_FI_DEV_DRAIN_AND_RESET_STATUS = 227;
    NVML_FI_DEV_GET_GPU_RECOVERY_ACTION = 230;

    @ ARCHITECTURES {
        NVML_DEVICE_ARCH_KEPLER = 2 "Kepler",
        NVML_DEVICE_ARCH_MAXWELL = 3 "Maxwell",
        NVML_DEVICE_ARCH_PASCAL = 4 "Pascal",
        NVML_DEVICE_ARCH_VOLTA = 5 "Volta",
        NVML_DEVICE_ARCH_TURING = 6 "Turing",
        NVML_DEVICE_ARCH_AMPERE = 7 "Ampere",
        NVML_DEVICE_ARCH_ADA = 8 "Ada Lovelace",
        NVML_DEVICE_ARCH_HOPPER = 9 "Hopper",
        NVML_DEVICE_ARCH_BLACKWELL = 10 "Blackwell",
        NVML_DEVICE_ARCH_RUBIN = 13 "Rubin",
    }
    @ COMPUTE_MODES {
        NVML_COMPUTEMODE_DEFAULT = 0 "default",
        NVML_COMPUTEMODE_EXCLUSIVE_THREAD = 1 "exclusive thread",
        NVML_COMPUTEMODE_PROHIBITED = 2 "prohibited",
        NVML_COMPUTEMODE_EXCLUSIVE_PROCESS = 3 "exclusive process",
    }
    @ VIRTUALIZATION_MODES {
        NVML_GPU_VIRTUALIZATION_MODE_NONE = 0 "none",
        NVML_GPU_VIRTUALIZATION_MODE_PASSTHROUGH = 1 "pass-through",
        NVML_GPU_VIRTUALIZATION_MODE_VGPU = 2 "vGPU",
        NVML_GPU_VIRTUALIZATION_MODE_HOST_VGPU = 3 "vGPU host",
        NVML_GPU_VIRTUALIZATION_MODE_HOST_VSGA = 4 "vSGA host",
    }
    @ RECOVERY_ACTIONS {
        NVML_GPU_RECOVERY_ACTION_NONE = 0 "none",
        NVML_GPU_RECOVERY_ACTION_GPU_RESET = 1 "reset",
        NVML_GPU_RECOVERY_ACTION_NODE_REBOOT = 2 "reboot",
        NVML_GPU_RECOVERY_ACTION_DRAIN_P2P = 3 "drain peers",
        NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET = 4 "drain and reset",
        NVML_GPU_RECOVERY_ACTION_RECOVER_IMEX_DOMAIN = 5 "recover IMEX domain",
        NVML_GPU_RECOVERY_ACTION_BUS_RESET = 6 "bus reset",
        NVML_GPU_RECOVERY_ACTION_SYSTEM_REBOOT = 7 "system reboot",
    }
    @ CLOCK_REASONS {
        nvmlClocksEventReasonGpuIdle = 0x1 "idle",
        nvmlClocksEventReasonApplicationsClocksSetting = 0x2 "application clocks",
        nvmlClocksEventReasonSwPowerCap = 0x4 "power cap",
        nvmlClocksThrottleReasonHwSlowdown = 0x8 "hardware slowdown",
        nvmlClocksEventReasonSyncBoost = 0x10 "sync boost",
        nvmlClocksEventReasonSwThermalSlowdown = 0x20 "software thermal slowdown",
        nvmlClocksThrottleReasonHwThermalSlowdown = 0x40 "hardware thermal slowdown",
        nvmlClocksThrottleReasonHwPowerBrakeSlowdown = 0x80 "power brake",
        nvmlClocksEventReasonDisplayClockSetting = 0x100 "display clocks",
        nvmlClocksEventReasonBoardLimit = 0x200 "board limit",
        nvmlClocksEventReasonReliability = 0x400 "reliability limit",
    }
    @ LINK_STATES {
        NVML_NVLINK_STATE_INACTIVE = 0 "inactive",
        NVML_NVLINK_STATE_ACTIVE = 1 "active",
        NVML_NVLINK_STATE_SLEEP = 2 "asleep",
        NVML_NVLINK_STATE_ACTIVE_TRAFFIC_DISABLED = 3 "traffic disabled",
    }
    @ PEER_TYPES {
        NVML_NVLINK_DEVICE_TYPE_GPU = 0 "GPU",
        NVML_NVLINK_DEVICE_TYPE_IBMNPU = 1 "CPU",
        NVML_NVLINK_DEVICE_TYPE_SWITCH = 2 "switch",
        NVML_NVLINK_DEVICE_TYPE_UNKNOWN = 0xff "unknown",
    }
    @ FABRIC_STATES {
        NVML_GPU_FABRIC_STATE_NOT_STARTED = 1 "not started",
        NVML_GPU_FABRIC_STATE_IN_PROGRESS = 2 "in progress",
        NVML_GPU_FABRIC_STATE_COMPLETED = 3 "completed",
    }
}

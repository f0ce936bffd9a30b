//! What `nvmlReturn_t` means for an attribute, and for a GPU.

use super::abi::*;
use crate::{
    model::{
        Choice,
        Reason::{Denied, Failed, Unknown, Unsupported},
    },
    sources::call::Statuses,
};

pub const STATUSES: &Statuses = &[
    // Also what a driver says of a field or a link that it does not have.
    (NVML_ERROR_INVALID_ARGUMENT, "invalid argument", Unsupported),
    (NVML_ERROR_NOT_SUPPORTED, "not supported", Unsupported),
    (NVML_ERROR_NO_PERMISSION, "no permission", Denied),
    (NVML_ERROR_NOT_FOUND, "not found", Unsupported),
    (NVML_ERROR_INSUFFICIENT_SIZE, "the buffer is too small", Failed),
    (NVML_ERROR_INSUFFICIENT_POWER, "a power cable is missing", Failed),
    (NVML_ERROR_DRIVER_NOT_LOADED, "the driver is not loaded", Failed),
    (NVML_ERROR_TIMEOUT, "timed out", Failed),
    (NVML_ERROR_IRQ_ISSUE, "an interrupt problem", Failed),
    (NVML_ERROR_FUNCTION_NOT_FOUND, "no such function", Unsupported),
    (NVML_ERROR_CORRUPTED_INFOROM, "the InfoROM is corrupt", Failed),
    (NVML_ERROR_GPU_IS_LOST, "the GPU is lost", Failed),
    (NVML_ERROR_RESET_REQUIRED, "the GPU needs a reset", Failed),
    (NVML_ERROR_OPERATING_SYSTEM, "blocked by the operating system", Denied),
    (NVML_ERROR_LIB_RM_VERSION_MISMATCH, "the driver has another version", Failed),
    (NVML_ERROR_NO_DATA, "no data", Unknown),
    (NVML_ERROR_VGPU_ECC_NOT_SUPPORTED, "a vGPU has no ECC", Unsupported),
    (NVML_ERROR_ARGUMENT_VERSION_MISMATCH, "no such version of the struct", Unsupported),
    (NVML_ERROR_DEPRECATED, "withdrawn", Unsupported),
    (NVML_ERROR_NOT_READY, "not ready", Unknown),
    (NVML_ERROR_UNKNOWN, "unknown error", Failed),
];

/// In the order of the cases of [`Trouble`].
pub const TROUBLES: &[&str] =
    &["none", "lost", "hung", "needs reset", "broken", "withheld", "excluded", "unexplained"];

/// What keeps NVML from reading a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Trouble {
    #[default]
    None,
    Lost,
    Hung,
    NeedsReset,
    Broken,
    Withheld,
    Excluded,
    Unexplained,
}

impl Trouble {
    /// The statuses that speak of the whole GPU, and not of one value.
    pub fn shown_by(status: u32) -> Option<Self> {
        match status {
            NVML_ERROR_GPU_IS_LOST => Some(Self::Lost),
            NVML_ERROR_RESET_REQUIRED => Some(Self::NeedsReset),
            NVML_ERROR_INSUFFICIENT_POWER | NVML_ERROR_IRQ_ISSUE => Some(Self::Broken),
            _ => None,
        }
    }

    pub fn choice(self) -> Choice {
        Choice { number: self as u64, name: Some(TROUBLES[self as usize].into()) }
    }
}

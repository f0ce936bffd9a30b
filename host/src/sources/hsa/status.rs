//! What `hsa_status_t` means for an attribute and for the source.

use crate::{
    model::{
        Cause, Fault,
        Reason::{Failed, Unsupported},
    },
    sources::{Settings, call::Statuses, system::rocm},
};

pub const STATUSES: &Statuses = &[
    (0x1000, "HSA_STATUS_ERROR", Failed),
    // How a runtime refuses an attribute that is newer than it, or that only GPUs have.
    (0x1001, "HSA_STATUS_ERROR_INVALID_ARGUMENT", Unsupported),
    (0x1004, "HSA_STATUS_ERROR_INVALID_AGENT", Failed),
    (0x1008, "HSA_STATUS_ERROR_OUT_OF_RESOURCES", Failed),
    (0x100b, "HSA_STATUS_ERROR_NOT_INITIALIZED", Failed),
];

/// For a runtime that did not start.
pub fn fault(what: impl std::fmt::Display, settings: &Settings) -> Fault {
    rocm::obstacle(settings).unwrap_or_else(|| {
        let advice = rocm::address_space_advice()
            .unwrap_or("check the kernel log, and that the runtime matches the driver".into());
        Cause::Failed.because(what.to_string()).advising(advice)
    })
}

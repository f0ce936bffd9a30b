//! What `hipError_t` means for an attribute and for the source.

use crate::{
    model::{Cause, Fault, Reason::Failed},
    sources::{
        Settings,
        call::{CallError, Statuses},
        system::rocm,
    },
};

/// Also what HIP says when it has no driver or no permission.
const NO_DEVICE: u32 = 100;

pub const STATUSES: &Statuses = &[
    (1, "hipErrorInvalidValue", Failed),
    (2, "hipErrorOutOfMemory", Failed),
    (3, "hipErrorNotInitialized", Failed),
    (35, "hipErrorInsufficientDriver", Failed),
    (NO_DEVICE, "hipErrorNoDevice", Failed),
    (101, "hipErrorInvalidDevice", Failed),
];

/// For a runtime that did not count its devices. `None` if it really has none.
pub fn fault(error: CallError, settings: &Settings) -> Option<Fault> {
    rocm::obstacle(settings).or_else(|| {
        let advice = "see what `probe-host run agent-info` says";
        (error.status != Some(NO_DEVICE))
            .then(|| Cause::Failed.because(error.to_string()).advising(advice))
    })
}

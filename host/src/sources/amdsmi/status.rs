//! What `amdsmi_status_t` means for an attribute and for the source.

use crate::{
    model::{
        Cause, Fault,
        Reason::{Denied, Failed, Unknown, Unsupported},
    },
    sources::call::{CallError, Statuses},
};

const NO_PERMISSION: u32 = 10;
const DRIVER_NOT_LOADED: u32 = 34;

pub const STATUSES: &Statuses = &[
    (1, "bad argument", Failed),
    (2, "not supported", Unsupported),
    (3, "not implemented", Unsupported),
    (4, "a module failed to load", Failed),
    (5, "a symbol failed to load", Failed),
    (6, "DRM error", Failed),
    (7, "the call failed", Failed),
    (8, "timed out", Failed),
    (9, "try again", Failed),
    (NO_PERMISSION, "no permission", Denied),
    (12, "I/O error", Failed),
    (14, "a file could not be read", Failed),
    (15, "out of resources", Failed),
    (16, "internal exception", Failed),
    (18, "initialisation failed", Failed),
    (30, "busy", Failed),
    (31, "not found", Unsupported),
    (32, "not initialised", Failed),
    (DRIVER_NOT_LOADED, "the driver is not loaded", Failed),
    (40, "no data", Unknown),
    (41, "the buffer is too small", Failed),
    (43, "unexpected data", Failed),
];

/// For a call that the source cannot do without.
pub fn fault(error: CallError) -> Fault {
    let (cause, advice) = match error.status {
        None => (Cause::Unsupported, "install a newer one"),
        Some(DRIVER_NOT_LOADED) => (Cause::NoDriver, "load amdgpu if this node has AMD GPUs"),
        Some(NO_PERMISSION) => (Cause::Denied, "run as root, or join the render and video groups"),
        Some(_) => {
            (Cause::Failed, "see whether `amd-smi static` fails too, and check the kernel log")
        }
    };
    cause.because(error.to_string()).advising(advice)
}

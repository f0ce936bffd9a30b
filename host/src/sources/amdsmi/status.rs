//! What `amdsmi_status_t` means for an attribute and for the source.

use std::fmt;

use crate::inventory::{Absence, Cause, Choice, Fault, Names, Reason};

const NOT_SUPPORTED: u32 = 2;
const NOT_IMPLEMENTED: u32 = 3;
const NO_PERMISSION: u32 = 10;
const NOT_FOUND: u32 = 31;
const DRIVER_NOT_LOADED: u32 = 34;
const NO_DATA: u32 = 40;

const MEANINGS: &Names = &[
    (1, "bad argument"),
    (2, "not supported"),
    (3, "not implemented"),
    (4, "a module failed to load"),
    (5, "a symbol failed to load"),
    (6, "DRM error"),
    (7, "the call failed"),
    (8, "timed out"),
    (9, "try again"),
    (10, "no permission"),
    (12, "I/O error"),
    (14, "a file could not be read"),
    (15, "out of resources"),
    (16, "internal exception"),
    (18, "initialisation failed"),
    (30, "busy"),
    (31, "not found"),
    (32, "not initialised"),
    (34, "the driver is not loaded"),
    (40, "no data"),
    (41, "the buffer is too small"),
    (43, "unexpected data"),
];

/// A call that did not succeed.
#[derive(Clone, Copy, Debug)]
pub struct Error {
    function: &'static str,
    /// `None` if this version lacks the function.
    status: Option<u32>,
}

impl Error {
    pub fn check(function: &'static str, status: u32) -> Result<(), Self> {
        if status == 0 { Ok(()) } else { Err(Self { function, status: Some(status) }) }
    }

    pub fn missing(function: &'static str) -> Self {
        Self { function, status: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(status) = self.status else {
            return write!(f, "this AMD SMI lacks {}", self.function);
        };
        write!(f, "{} gave status {status}", self.function)?;
        Choice::of(status, MEANINGS).name.map_or(Ok(()), |meaning| write!(f, " ({meaning})"))
    }
}

impl From<Error> for Absence {
    fn from(error: Error) -> Self {
        let reason = match error.status {
            None | Some(NOT_SUPPORTED | NOT_IMPLEMENTED | NOT_FOUND) => Reason::Unsupported,
            Some(NO_DATA) => Reason::Unknown,
            Some(NO_PERMISSION) => Reason::Denied,
            Some(_) => Reason::Failed,
        };
        reason.because(error.to_string())
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let (cause, advice) = match error.status {
            None => (Cause::Unsupported, "install a newer one"),
            Some(DRIVER_NOT_LOADED) => (Cause::NoDriver, "load amdgpu if this node has AMD GPUs"),
            Some(NO_PERMISSION) => {
                (Cause::Denied, "run as root, or join the render and video groups")
            }
            Some(_) => {
                (Cause::Failed, "see whether `amd-smi static` fails too, and check the kernel log")
            }
        };
        cause.because(format!("{error}; {advice}"))
    }
}

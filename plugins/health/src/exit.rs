//! From a verdict to an exit status.

use crate::prelude::*;

/// As monitoring plugins have it.
pub fn number_of(status: Status) -> u8 {
    match status {
        Status::Ok | Status::Skip => 0,
        Status::Warn => 1,
        Status::Fail => 2,
        Status::Unknown => 3,
    }
}

/// The mildest verdict that `--fail-on` minds.
pub fn threshold() -> Option<Status> {
    match options::text("fail-on").as_deref() {
        Some("never") => None,
        Some("fail") => Some(Status::Fail),
        Some("warn") => Some(Status::Warn),
        _ => Some(Status::Unknown),
    }
}

pub fn status_for(verdict: Status) -> u8 {
    if threshold().is_some_and(|it| verdict >= it) { number_of(verdict) } else { 0 }
}

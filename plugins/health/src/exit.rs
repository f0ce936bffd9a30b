//! From a verdict to an exit status.

use crate::prelude::*;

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
    if threshold().is_some_and(|it| verdict >= it) { verdict.exit_status() } else { 0 }
}

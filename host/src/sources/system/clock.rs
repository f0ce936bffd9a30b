//! The time, read right before the counters.

use std::time::SystemTime;

use super::devices::Device;
use crate::model::{Attribute, Reason, kind};

kind! {
    /// When the counters were read, which a rate over a few seconds needs more exactly than a snapshot's time says.
    CLOCK = "clock", since "1.1", fn rows(now: SystemTime) {
        /// Since 1970.
        time: f64 ["s"], State + Drifts = now.duration_since(SystemTime::UNIX_EPOCH).map(|it| it.as_secs_f64()).map_err(|_| Reason::Unknown.because("the clock is not set"));
    }
}

pub fn read(_: &Device) -> Vec<Attribute> {
    rows(SystemTime::now())
}

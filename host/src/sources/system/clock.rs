//! The time, read right before the counters, and whether it is kept right.
#![expect(unsafe_code)]

use std::time::SystemTime;

use nix::{errno::Errno, libc};

use super::{
    devices::Device,
    sysfs::{Dir, errno_absence, require_live},
};
use crate::model::{Attribute, Reading, Reason, kind};

/// In microseconds. The kernel raises its estimate until a daemon lowers it, and gives up here.
const GREATEST_ERROR: u64 = 16_000_000;

kind! {
    /// The node's clock.
    CLOCK = "clock", since "1.1", named ["the clock"], fn rows(now: SystemTime, sys: &Dir, error: &Reading<u64>) {
        /// When the counters were read, since 1970. A rate over a few seconds needs that more exactly than a snapshot's time says.
        time: f64 ["s"], State + Drifts = now.duration_since(SystemTime::UNIX_EPOCH).map(|it| it.as_secs_f64()).map_err(|_| Reason::Unknown.because("the clock is not set"));
        /// Whether a daemon such as chronyd keeps it right, as `timedatectl` says.
        is_synchronised: bool, State = error.clone().map(|it| it < GREATEST_ERROR);
        /// By how much it may be wrong.
        max_error: f64 ["s"], State + Drifts = error.clone().map(|it| it as f64 / 1e6);
        /// The hardware that the kernel counts time with, such as `tsc`.
        source: String, Configuration = (sys.below("devices/system/clocksource/clocksource0"))
            .ok_or_else(|| Reason::Unsupported.because("the kernel does not provide it"))
            .and_then(|it| it.text("current_clocksource"));
    }
}

pub fn read(machine: &Device) -> Vec<Attribute> {
    let error = require_live(&machine.dir).and_then(|()| max_error());
    rows(SystemTime::now(), &machine.dir, &error)
}

fn max_error() -> Reading<u64> {
    // SAFETY: zeros are a value of each field, and with no mode set the call only fills the struct.
    let (status, state) = unsafe {
        let mut state: libc::timex = std::mem::zeroed();
        (libc::adjtimex(&raw mut state), state)
    };
    Errno::result(status).map_err(|errno| errno_absence("the clock's state", errno))?;
    Ok(state.maxerror.unsigned_abs())
}

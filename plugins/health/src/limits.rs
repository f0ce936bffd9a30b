//! How fast each error counter may rise. `docs/profiles.md` gives the source of each figure.

use std::sync::LazyLock;

use probe_host_sdk::output::Status::{self, Fail, Warn};

const HOUR: f64 = 1.0;
const TEN_MINUTES: f64 = HOUR / 6.0;

pub struct Limit {
    /// As a profile has it.
    pub name: &'static str,
    pub hourly: f64,
    /// A shorter time counts as this long, since a few errors in a moment are no rate.
    pub least_hours: f64,
    pub status: Status,
    /// What bringing a link up may add. With `None`, a total says nothing even soon after a boot.
    pub at_start: Option<u64>,
}

const fn limit(name: &'static str, hourly: f64, least_hours: f64, status: Status) -> Limit {
    Limit { name, hourly, least_hours, status, at_start: None }
}

impl Limit {
    const fn starting_with(self, count: u64) -> Self {
        Self { at_start: Some(count), ..self }
    }
}

pub const LINK_DOWNS: &Limit = &limit("link-downs", 0.0, HOUR, Fail).starting_with(2);
pub const OVERRUNS: &Limit = &limit("overruns", 0.0, HOUR, Fail).starting_with(5);
pub const INTEGRITY_ERRORS: &Limit = &limit("integrity-errors", 0.0, HOUR, Fail).starting_with(5);
pub const SYMBOL_ERRORS: &Limit = &limit("symbol-errors", 120.0, HOUR, Fail).starting_with(1000);
pub const LINK_RECOVERIES: &Limit =
    &limit("link-recoveries", 300.0, TEN_MINUTES, Warn).starting_with(20);
pub const RECEIVE_ERRORS: &Limit =
    &limit("receive-errors", 36_000.0, TEN_MINUTES, Warn).starting_with(1000);
pub const SEQUENCE_ERRORS: &Limit =
    &limit("sequence-errors", 36_000.0, TEN_MINUTES, Warn).starting_with(0);
pub const ACK_TIMEOUTS: &Limit = &limit("ack-timeouts", 3600.0, TEN_MINUTES, Warn).starting_with(0);
pub const PCIE_CORRECTABLE: &Limit =
    &limit("pcie-correctable", 480.0, TEN_MINUTES, Warn).starting_with(1000);
pub const PCIE_NONFATAL: &Limit = &limit("pcie-nonfatal", 0.0, HOUR, Warn);
pub const NVLINK_RECOVERIES: &Limit = &limit("nvlink-recoveries", 0.0, HOUR, Fail);
pub const NVLINK_REPLAYS: &Limit = &limit("nvlink-replays", 0.0, HOUR, Fail);
pub const NVLINK_ERRORS: &Limit = &limit("nvlink-errors", 0.0, HOUR, Warn);
pub const NVLINK_ERROR_FLOOD: &Limit = &limit("nvlink-error-flood", 360_000.0, TEN_MINUTES, Fail);
pub const FEC_UNCORRECTABLE: &Limit = &limit("fec-uncorrectable", 0.0, HOUR, Warn);

pub const XGMI_ERRORS: &Limit = &limit("xgmi-errors", 0.0, HOUR, Warn);
/// In milliseconds.
pub const SLOWDOWN_TIME: &Limit = &limit("slowdown-time", 1000.0, HOUR, Warn);
pub const MEMORY_CORRECTED: &Limit = &limit("memory-corrected", 100.0, HOUR, Warn).starting_with(0);
pub const MEDIA_ERRORS: &Limit = &limit("media-errors", 0.0, HOUR, Warn);

const ALL: [&Limit; 19] = [
    LINK_DOWNS,
    OVERRUNS,
    INTEGRITY_ERRORS,
    SYMBOL_ERRORS,
    LINK_RECOVERIES,
    RECEIVE_ERRORS,
    SEQUENCE_ERRORS,
    ACK_TIMEOUTS,
    PCIE_CORRECTABLE,
    PCIE_NONFATAL,
    NVLINK_RECOVERIES,
    NVLINK_REPLAYS,
    NVLINK_ERRORS,
    NVLINK_ERROR_FLOOD,
    FEC_UNCORRECTABLE,
    XGMI_ERRORS,
    SLOWDOWN_TIME,
    MEMORY_CORRECTED,
    MEDIA_ERRORS,
];

pub fn named(name: &str) -> Result<&'static str, String> {
    static OF_PLUGINS: LazyLock<Vec<String>> = LazyLock::new(probe_host_sdk::checks::limits);
    let names = ALL.iter().map(|it| it.name).chain(OF_PLUGINS.iter().map(|it| &**it));
    crate::roster::one_of(&Vec::from_iter(names), "limit", name)
}

/// Whether a problem with this code is a rate.
pub fn is_a_code(code: &str) -> bool {
    ALL.iter().any(|it| it.name == code)
}

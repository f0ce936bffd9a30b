//! What a plugin sees of the kernel's log.

use super::{
    forms::Moment,
    summary::{Event, Key, Summary},
};
use crate::model::{Object, Reading, Reason, Severity, kind};

/// Those of our own rules.
const EVENT_TYPES: &[&str] = &[
    "xid", "sxid", "nvidia", "amdgpu", "nic", "aer", "hotplug", "iommu", "mce", "edac", "disk",
    "volume", "kernel", "timeout",
];

kind! {
    /// How much of this boot the kernel's log covers.
    LOG = "kernel-log", since "1.1", fn log_rows(log: &Summary, is_whole: bool) {
        /// Its records.
        records: u64, State + Drifts = Ok(log.records);
        /// Whether earlier records have been overwritten.
        has_wrapped: bool, State + Drifts = Ok(log.has_gap);
        /// Whether every record that it has was read.
        is_whole: bool, State + Drifts = Ok(is_whole);
        /// Lines that are no records.
        garbled_lines: u64, State + Drifts = Ok(log.garbled);
        /// When its first record was written, counted from the boot.
        first_time: f64 ["s"], State + Drifts = some(log.first).and_then(seconds);
        /// The same for its last.
        last_time: f64 ["s"], State + Drifts = some(log.last).and_then(seconds);
        /// The kernel's number for its last record.
        last_sequence: u64, State + Drifts = some(log.last).map(|it| it.sequence);
        /// When NVIDIA's driver was last loaded, counted from the boot.
        nvidia_load_time: f64 ["s"], State + Drifts = log.nvidia_load.ok_or_else(|| Reason::Unsupported.because("the log does not say")).and_then(seconds);
        /// How many hosts a saved syslog names, up to 16.
        hosts: u64, State + Drifts = Ok(log.hosts.len() as u64);
    }
}

kind! {
    /// The kernel's own messages of one sort about one device.
    EVENT = "kernel-event", since "1.1", fn event_rows(key: &Key, event: &Event) {
        /// `xid`, `sxid`, `nvidia`, `amdgpu`, `nic`, `aer`, `hotplug`, `iommu`, `mce`, `edac`, `disk`, `volume`, `kernel`, `timeout`, or what a declared rule says.
        event_type: String as EVENT_TYPES, State + Drifts = Ok(key.event_type.into());
        /// The number of an Xid or SXid, or a word such as `reset-failed`.
        code: String, State + Drifts = Ok(key.code.text());
        /// `fault` of the hardware, `warning`, `application` or `note`.
        severity: String as Severity::NAMES, State + Drifts = Ok(key.severity.name().into());
        /// The address of the device that it is about.
        pci_address: String, State + Drifts = key.address.map(|it| it.to_string()).ok_or_else(|| Reason::Unsupported.because("it names no device"));
        /// The memory module, disk or interface that it is about.
        place: String, State + Drifts = text(&key.place);
        /// How often it happened.
        count: u64, Counter + Drifts = Ok(event.count);
        /// When it first did, counted from the boot.
        first_time: f64 ["s"], State + Drifts = seconds(event.first);
        /// When it last did.
        last_time: f64 ["s"], State + Drifts = seconds(event.last);
        /// The kernel's number for its last record.
        last_sequence: u64, State + Drifts = Ok(event.last.sequence);
        /// Whether the driver has said since then that it has recovered.
        is_over: bool, State + Drifts = Ok(event.is_over);
        /// What it means.
        meaning: String, State + Drifts + ModelName = Ok(event.ruling.case.meaning.clone());
        /// What to do about it.
        advice: String, State + Drifts + ModelName = Ok(event.ruling.advice().into());
        /// The start of its last message. This can hold a process's name, which any user can choose.
        message: String, Identity + Drifts + Personal = text(&event.message);
        /// Of a device's events of one severity, the one with the most weight gives the advice.
        weight: u64, State + Drifts = Ok(event.ruling.case.weight.into());
        /// Whether a saved log goes on to a later boot.
        is_of_an_earlier_boot: bool, State + Drifts = Ok(key.is_of_an_earlier_boot);
        /// The date and time of its first message, as a saved log writes them.
        first_stamp: String, State + Drifts = text(&event.first_stamp);
        /// The same for its last.
        last_stamp: String, State + Drifts = text(&event.last_stamp);
    }
}

pub fn log(summary: &Summary, is_whole: bool) -> Object {
    LOG.object("log".into(), None, log_rows(summary, is_whole))
}

pub fn event(key: &Key, event: &Event) -> Object {
    let device = key.address.map_or(key.place.escape_ascii().to_string(), |it| it.to_string());
    let place = key
        .address
        .filter(|_| !key.place.is_empty())
        .map(|_| format!("/{}", key.place.escape_ascii()));
    let id = format!(
        "event/{device}/{}/{}/{}{}{}",
        key.event_type,
        key.code.text(),
        key.severity.name(),
        place.unwrap_or_default(),
        if key.is_of_an_earlier_boot { "/earlier" } else { "" }
    );
    EVENT.object(id, None, event_rows(key, event))
}

fn some(moment: Option<Moment>) -> Reading<Moment> {
    moment.ok_or_else(|| Reason::Unknown.because("the log is empty"))
}

fn seconds(moment: Moment) -> Reading<f64> {
    let seconds = moment.microseconds.map(|it| it as f64 / 1e6);
    seconds.ok_or_else(|| Reason::Unsupported.because("the log does not count from the boot"))
}

fn text(bytes: &[u8]) -> Reading<String> {
    let text = Some(String::from_utf8_lossy(bytes).into_owned()).filter(|it| !it.is_empty());
    text.ok_or_else(|| Reason::Unsupported.because("it names none"))
}

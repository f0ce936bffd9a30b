//! One record of the event log. The numbers are from tables 32-1, 42-2 and 42-3 of IPMI 2.0.

use crate::{
    model::{Choice, Names, Object, Reading, Reason, States, kind},
    sources::c_abi,
};

const SYSTEM_EVENT: u8 = 0x02;
/// From here on, a maker's records have no time.
const UNTIMED: u8 = 0xe0;
/// Up to here, a time counts from the BMC's own start.
const LAST_RELATIVE_TIME: u64 = 0x2000_0000;
const IS_A_DEASSERTION: u8 = 0x80;

const SENSOR_TYPES: &Names = &[
    (0x01, "temperature"),
    (0x02, "voltage"),
    (0x03, "current"),
    (0x04, "fan"),
    (0x07, "processor"),
    (0x08, "power supply"),
    (0x09, "power unit"),
    (0x0a, "cooling device"),
    (0x0c, "memory"),
    (0x0d, "drive slot"),
    (0x0f, "firmware progress"),
    (0x10, "event logging"),
    (0x12, "system event"),
    (0x13, "critical interrupt"),
    (0x14, "button"),
    (0x1d, "boot"),
    (0x1f, "OS boot"),
    (0x20, "OS stop"),
    (0x21, "slot"),
    (0x22, "ACPI state"),
    (0x23, "watchdog"),
];

/// The events that one type of event has, or one type of sensor, by their offsets.
struct Events(u8, Option<u8>, &'static [(u8, &'static str)]);

const SENSORS_OWN: u8 = 0x6f;
const EVENTS: &[Events] = &[
    Events(
        0x01,
        None,
        &[
            (0, "low"),
            (2, "critically low"),
            (4, "fatally low"),
            (7, "high"),
            (9, "critically high"),
            (11, "fatally high"),
        ],
    ),
    Events(
        0x0b,
        None,
        &[
            (0, "fully redundant"),
            (1, "redundancy lost"),
            (2, "redundancy degraded"),
            (5, "too few left"),
        ],
    ),
    Events(
        SENSORS_OWN,
        Some(0x07),
        &[
            (0, "internal error"),
            (1, "thermal trip"),
            (8, "processor disabled"),
            (10, "throttled"),
            (11, "uncorrectable machine check"),
            (12, "corrected machine check"),
        ],
    ),
    Events(
        SENSORS_OWN,
        Some(0x08),
        &[
            (0, "present"),
            (1, "failed"),
            (2, "about to fail"),
            (3, "input lost"),
            (4, "input lost or out of range"),
            (5, "input out of range"),
            (6, "wrong configuration"),
        ],
    ),
    Events(
        SENSORS_OWN,
        Some(0x0c),
        &[
            (0, "corrected error"),
            (1, "uncorrectable error"),
            (2, "parity error"),
            (3, "scrub failed"),
            (4, "module disabled"),
            (5, "too many corrected errors"),
            (7, "wrong population"),
            (10, "module too hot"),
        ],
    ),
    Events(
        SENSORS_OWN,
        Some(0x13),
        &[
            (4, "PCI parity error"),
            (5, "PCI system error"),
            (7, "corrected bus error"),
            (8, "uncorrectable bus error"),
            (9, "fatal NMI"),
            (10, "fatal bus error"),
            (11, "bus degraded"),
        ],
    ),
];

impl States for [Events] {
    fn names(&self) -> Vec<&'static str> {
        self.iter().flat_map(|it| it.2).map(|it| it.1).collect()
    }
}

kind! {
    /// One of the latest 128 records of the `bmc`'s event log, the oldest first. Asked for by `record`, it gives that one and all later ones.
    EVENT = "bmc-event", since "1.2", fn rows(record: &Record, clock: Clock, event: &Reading<[u8; 4]>) {
        /// Its id, which `ipmitool sel list` prints in hexadecimal.
        number: u64, State + Drifts = Ok(record.id().into());
        /// When it was written, by the BMC's clock. That counts from 1970, or from the BMC's start if it has not been set.
        time: u64 ["s"], State + Drifts = record.time().ok_or_else(|| Reason::Unsupported.because("it has no time"));
        /// Whether it is from after the kernel's start.
        is_of_this_boot: bool, State + Drifts = clock.is_of_this_boot(record).ok_or_else(|| Reason::Unknown.because("its time does not tell"));
        /// Such as `memory`, `power supply` or `fan`.
        sensor_type: Choice as SENSOR_TYPES, State + Drifts = event.clone().map(|it| Choice::of(it[0], SENSOR_TYPES));
        /// The sensor's number, by which `ipmitool sel elist` finds its name.
        sensor: u64, State + Drifts = event.clone().map(|it| it[1].into());
        /// What happened, such as `uncorrectable error`.
        event: String as EVENTS, State + Drifts + ModelName = event.clone().map(words);
        /// True if it began, and false if it ended.
        is_assertion: bool, State + Drifts = event.clone().map(|it| it[2] & IS_A_DEASSERTION == 0);
        /// Its 16 bytes, in hexadecimal.
        record: String, State + Drifts + ModelName = Ok(record.hex());
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Record(pub [u8; 16]);

/// The BMC's time, and the kernel's uptime.
#[derive(Clone, Copy)]
pub struct Clock {
    pub now: Option<u64>,
    pub uptime: Option<f64>,
}

impl Clock {
    /// Only the BMC's own clock is used, since it need not agree with the node's.
    pub fn is_of_this_boot(self, record: &Record) -> Option<bool> {
        let (then, now) = (record.time()?, self.now?);
        let age = now
            .checked_sub(then)
            .filter(|_| (then > LAST_RELATIVE_TIME) == (now > LAST_RELATIVE_TIME))?;
        Some(age as f64 <= self.uptime?)
    }
}

impl Record {
    pub fn id(&self) -> u16 {
        u16::from_le_bytes([self.0[0], self.0[1]])
    }

    pub fn hex(&self) -> String {
        format!("{:032x}", u128::from_be_bytes(self.0))
    }

    pub fn id_in(hex: &str) -> Option<u16> {
        Some(Self(u128::from_str_radix(hex, 16).ok()?.to_be_bytes()).id())
    }

    fn time(&self) -> Option<u64> {
        Some(c_abi::integer(&self.0[3..7]))
            .filter(|&it| self.0[2] < UNTIMED && it != u64::from(u32::MAX))
    }

    pub fn object(&self, clock: Clock) -> Object {
        let event =
            (self.0[2] == SYSTEM_EVENT).then_some([self.0[10], self.0[11], self.0[12], self.0[13]]);
        let event =
            event.ok_or_else(|| Reason::Unsupported.because("it is a record of the maker's own"));
        EVENT.object(format!("bmc-event/{}", self.id()), None, rows(self, clock, &event))
    }
}

fn words([sensor_type, _, event_type, data]: [u8; 4]) -> String {
    let (event_type, offset) = (event_type & !IS_A_DEASSERTION, data & 0x0f);
    let own =
        EVENTS.iter().filter(|it| it.0 == event_type && it.1.is_none_or(|it| it == sensor_type));
    let known = own.flat_map(|it| it.2).find(|it| it.0 == offset);
    known.map_or_else(|| format!("event {event_type:#04x}, offset {offset}"), |it| it.1.into())
}

//! A module, in the same terms whichever standard it follows.

use super::memory::{Memory, Place};
use crate::model::{Absence, Reading, Reason};

pub struct Module {
    pub standard: &'static str,
    pub label: Label,
    pub connector: Reading<u8>,
    pub medium: Reading<Medium>,
    pub compliance: Reading<&'static str>,
    /// In nm.
    pub wavelength: Reading<f64>,
    /// In m.
    pub length: Reading<f64>,
    pub state: Reading<u8>,
    pub temperature: Reading<f64>,
    pub voltage: Reading<f64>,
    pub lanes: Vec<Lane>,
    pub limits: Limits,
}

pub struct Label {
    pub vendor: Reading<String>,
    pub part_number: Reading<String>,
    pub revision: Reading<String>,
    pub serial_number: Reading<String>,
    pub date_code: Reading<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Medium {
    Optical,
    PassiveCopper,
    /// A cable with electronics in its plugs, or BASE-T.
    Active,
}

pub struct Lane {
    /// From 1.
    pub number: u64,
    pub rx_power: Reading<f64>,
    pub tx_power: Reading<f64>,
    pub bias: Reading<f64>,
    pub is_disabled: Reading<bool>,
}

/// High alarm, low alarm, high warning and low warning.
pub type Thresholds = Reading<[f64; 4]>;

pub struct Limits {
    pub temperature: Thresholds,
    pub voltage: Thresholds,
    pub rx_power: Thresholds,
    pub tx_power: Thresholds,
    pub bias: Thresholds,
}

impl Label {
    /// The places of the vendor, part number, revision, serial number and date code.
    pub fn read(
        memory: &Memory,
        [vendor, part, revision, serial, date]: [Place; 5],
        revision_bytes: usize,
    ) -> Self {
        Self {
            vendor: memory.text(vendor, 16),
            part_number: memory.text(part, 16),
            revision: memory.text(revision, revision_bytes),
            serial_number: memory.text(serial, 16),
            date_code: memory.text(date, 8),
        }
    }
}

pub fn thresholds(memory: &Memory, (page, start): Place, unit: impl Fn(u16) -> f64) -> Thresholds {
    let [a, b, c, d] = [0, 2, 4, 6].map(|step| memory.word((page, start + step)).map(&unit));
    Ok([a?, b?, c?, d?])
}

pub fn celsius(word: u16) -> f64 {
    f64::from(word as i16) / 256.0
}

pub fn volts(word: u16) -> f64 {
    f64::from(word) / 1e4
}

pub fn milliwatts(word: u16) -> f64 {
    f64::from(word) / 1e4
}

pub fn milliamperes(word: u16) -> f64 {
    f64::from(word) / 500.0
}

pub fn none() -> Absence {
    Reason::Unsupported.because("the module has no such value")
}

pub fn only_if<T>(is_there: bool, reading: Reading<T>) -> Reading<T> {
    if is_there { reading } else { Err(none()) }
}

/// A length or wavelength of 0 is not given.
pub fn positive(reading: Reading<f64>) -> Reading<f64> {
    Some(reading?).filter(|&it| it > 0.0).ok_or_else(none)
}

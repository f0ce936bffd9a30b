//! SFP modules, by SFF-8472.

use super::{
    memory::{BASE, Memory, Page::Diagnostics},
    module::{self, Label, Lane, Limits, Medium, Module, none, only_if, positive, thresholds},
    names,
};
use crate::model::Reading;

const HAS_DIAGNOSTICS: u8 = 0x40;
const IS_CALIBRATED_OUTSIDE: u8 = 0x10;
/// The second address is reached only by a write, which is not ours to make.
const NEEDS_ADDRESS_CHANGE: u8 = 0x04;
const PASSIVE: u8 = 0x04;
const ACTIVE: u8 = 0x08;

pub fn decode(memory: &mut Memory) -> Module {
    memory.fetch(BASE, 3..96);
    if memory.has((BASE, 92), HAS_DIAGNOSTICS) && !memory.has((BASE, 92), NEEDS_ADDRESS_CHANGE) {
        // The flags start at 112.
        memory.fetch(Diagnostics, 0..111);
    }
    let (memory, is_a_cable) = (&*memory, memory.has((BASE, 8), PASSIVE | ACTIVE));
    // Many such modules state no connector.
    let is_base_t = memory.byte((BASE, 2)) == Ok(names::RJ45)
        || compliance(memory).is_ok_and(|it| it.contains("BASE-T"));
    let units = Units { memory, is_raw: memory.has((BASE, 92), IS_CALIBRATED_OUTSIDE) };
    let is_ready = !memory.has((Diagnostics, 110), 0x01);
    let now = |offset| only_if(is_ready, memory.word((Diagnostics, offset)));
    let lane = Lane {
        number: 1,
        rx_power: now(104).map(|it| units.rx_power(it)),
        tx_power: now(102).map(|it| units.tx_power(it)),
        bias: now(100).map(|it| units.bias(it)),
        // By its pin, or by software.
        is_disabled: memory.byte((Diagnostics, 110)).map(|status| status & 0xc0 != 0),
    };
    Module {
        standard: "SFF-8472",
        label: Label::read(memory, [20, 40, 56, 68, 84].map(|it| (BASE, it)), 4),
        connector: memory.byte((BASE, 2)),
        medium: memory.byte((BASE, 8)).map(|cable| match cable {
            _ if cable & PASSIVE != 0 => Medium::PassiveCopper,
            _ if is_a_cable || is_base_t => Medium::Active,
            _ => Medium::Optical,
        }),
        compliance: compliance(memory),
        wavelength: only_if(
            !is_a_cable && !is_base_t,
            positive(memory.word((BASE, 60)).map(Into::into)),
        ),
        length: only_if(is_a_cable, positive(memory.byte((BASE, 18)).map(Into::into))),
        state: Err(none()),
        temperature: now(96).map(|it| units.temperature(it)),
        voltage: now(98).map(|it| units.voltage(it)),
        lanes: if lane.rx_power.is_ok() { vec![lane] } else { Vec::new() },
        limits: Limits {
            temperature: thresholds(memory, (Diagnostics, 0), |it| units.temperature(it)),
            voltage: thresholds(memory, (Diagnostics, 8), |it| units.voltage(it)),
            bias: thresholds(memory, (Diagnostics, 16), |it| units.bias(it)),
            tx_power: thresholds(memory, (Diagnostics, 24), |it| units.tx_power(it)),
            rx_power: thresholds(memory, (Diagnostics, 32), |it| units.rx_power(it)),
        },
    }
}

fn compliance(memory: &Memory) -> Reading<&'static str> {
    let by_bit = |offset, names| names::by_bit(memory.byte((BASE, offset)).ok()?, names);
    let extended = names::by_code(memory.byte((BASE, 36))?, names::EXTENDED);
    extended.or(by_bit(3, names::SFP_10G)).or(by_bit(6, names::SFP_1G)).ok_or_else(none)
}

/// Some modules give raw readings, and the constants to correct them with.
struct Units<'a> {
    memory: &'a Memory<'a>,
    is_raw: bool,
}

impl Units<'_> {
    fn temperature(&self, word: u16) -> f64 {
        module::celsius(self.on_line(84, (word as i16).into()) as i16 as u16)
    }

    fn voltage(&self, word: u16) -> f64 {
        module::volts(self.on_line(88, word.into()) as u16)
    }

    fn bias(&self, word: u16) -> f64 {
        module::milliamperes(self.on_line(76, word.into()) as u16)
    }

    fn tx_power(&self, word: u16) -> f64 {
        module::milliwatts(self.on_line(80, word.into()) as u16)
    }

    /// A polynomial, with the fourth power's factor first.
    fn rx_power(&self, word: u16) -> f64 {
        let factor =
            |offset| self.memory.array((Diagnostics, offset)).map_or(0.0, f32::from_be_bytes);
        let corrected =
            (56..76).step_by(4).fold(0.0, |sum, it| sum * f64::from(word) + f64::from(factor(it)));
        module::milliwatts(if self.is_raw { corrected as u16 } else { word })
    }

    /// A slope in 256ths, and an offset.
    fn on_line(&self, offset: usize, raw: f64) -> f64 {
        let [slope, start] =
            [offset, offset + 2].map(|it| self.memory.word((Diagnostics, it)).unwrap_or_default());
        if self.is_raw { raw * f64::from(slope) / 256.0 + f64::from(start as i16) } else { raw }
    }
}

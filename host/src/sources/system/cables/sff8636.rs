//! QSFP, QSFP+ and QSFP28 modules, by SFF-8636.

use super::{
    memory::{BASE, Memory, Page},
    module::{
        Label, Lane, Limits, Medium, Module, celsius, milliamperes, milliwatts, none, only_if,
        positive, thresholds, volts,
    },
    names,
};

const THRESHOLDS: Page = Page::Number(3);
const IS_NOT_READY: u8 = 0x01;
const IS_FLAT: u8 = 0x04;
const MEASURES_TX_POWER: u8 = 0x04;
const SEE_EXTENDED: u8 = 0x80;

pub fn decode(memory: &mut Memory) -> Module {
    memory.fetch(BASE, 128..224);
    let medium = memory.byte((BASE, 147)).map(|technology| match technology >> 4 {
        0xa | 0xb => Medium::PassiveCopper,
        0xc.. => Medium::Active,
        _ => Medium::Optical,
    });
    if medium != Ok(Medium::PassiveCopper) {
        // Bytes 3 to 21 are flags.
        memory.fetch(BASE, 22..87);
        if !memory.has((BASE, 2), IS_FLAT) {
            memory.fetch(THRESHOLDS, 128..200);
        }
    }
    let memory = &*memory;
    let is_ready = !memory.has((BASE, 2), IS_NOT_READY);
    // A module that measures no light has a temperature of 0, or of all ones.
    let measures = is_ready && !matches!(memory.word((BASE, 22)), Ok(0 | u16::MAX));
    let now =
        |offset, unit: fn(u16) -> f64| only_if(measures, memory.word((BASE, offset)).map(unit));
    let lane = |index: usize| Lane {
        number: index as u64 + 1,
        rx_power: now(34 + 2 * index, milliwatts),
        tx_power: only_if(
            memory.has((BASE, 220), MEASURES_TX_POWER),
            now(50 + 2 * index, milliwatts),
        ),
        bias: now(42 + 2 * index, milliamperes),
        is_disabled: memory.byte((BASE, 86)).map(|lanes| lanes >> index & 1 == 1),
    };
    let is_optical = medium == Ok(Medium::Optical);
    let is_a_cable = !is_optical || memory.byte((BASE, 130)) == Ok(names::NO_CONNECTOR);
    Module {
        standard: "SFF-8636",
        label: Label::read(memory, [148, 168, 184, 196, 212].map(|it| (BASE, it)), 2),
        connector: memory.byte((BASE, 130)),
        medium,
        compliance: memory.byte((BASE, 131)).and_then(|bits| {
            let extended = names::by_code(memory.byte((BASE, 192))?, names::EXTENDED);
            extended
                .filter(|_| bits & SEE_EXTENDED != 0)
                .or(names::by_bit(bits, names::QSFP_40G))
                .ok_or_else(none)
        }),
        wavelength: only_if(
            is_optical,
            positive(memory.word((BASE, 186)).map(|it| f64::from(it) / 20.0)),
        ),
        length: only_if(is_a_cable, positive(memory.byte((BASE, 146)).map(Into::into))),
        state: Err(none()),
        temperature: now(22, celsius),
        voltage: only_if(is_ready, positive(memory.word((BASE, 26)).map(volts))),
        lanes: (0..4).map(lane).filter(|lane| is_optical && lane.rx_power.is_ok()).collect(),
        limits: Limits {
            temperature: thresholds(memory, (THRESHOLDS, 128), celsius),
            voltage: thresholds(memory, (THRESHOLDS, 144), volts),
            rx_power: thresholds(memory, (THRESHOLDS, 176), milliwatts),
            bias: thresholds(memory, (THRESHOLDS, 184), milliamperes),
            tx_power: thresholds(memory, (THRESHOLDS, 192), milliwatts),
        },
    }
}

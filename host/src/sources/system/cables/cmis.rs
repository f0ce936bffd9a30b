//! QSFP-DD, OSFP and QSFP112 modules, by CMIS. Only the first bank of eight lanes is read.

use super::{
    memory::{BASE, Memory, Page},
    module::{
        Label, Lane, Limits, Medium, Module, celsius, milliamperes, milliwatts, none, only_if,
        positive, thresholds, volts,
    },
    names,
};

const ADVERTISING: Page = Page::Number(1);
const THRESHOLDS: Page = Page::Number(2);
const CONTROLS: Page = Page::Number(0x10);
const LANES: Page = Page::Number(0x11);
const IS_FLAT: u8 = 0x80;
const MEASURES_BIAS: u8 = 0x01;
const MEASURES_TX_POWER: u8 = 0x02;
const MEASURES_RX_POWER: u8 = 0x04;
const MULTIMODE: u8 = 1;
const SINGLE_MODE: u8 = 2;
const PASSIVE_COPPER: u8 = 3;

pub fn decode(memory: &mut Memory) -> Module {
    memory.fetch(BASE, 3..4);
    memory.fetch(BASE, 85..90);
    memory.fetch(BASE, 128..213);
    let media = memory.byte((BASE, 85));
    if !memory.has((BASE, 2), IS_FLAT) {
        // Bytes 4 to 13 are flags, and so are 134 to 153 of the lanes' page.
        memory.fetch(BASE, 14..18);
        memory.fetch(ADVERTISING, 138..161);
        memory.fetch(THRESHOLDS, 128..200);
        if memory.has((ADVERTISING, 160), MEASURES_BIAS | MEASURES_TX_POWER | MEASURES_RX_POWER) {
            memory.fetch(CONTROLS, 130..131);
            memory.fetch(LANES, 154..202);
        }
    }
    let memory = &*memory;
    let scale = memory.byte((ADVERTISING, 160)).map_or(0, |it| it >> 3 & 3);
    let bias = |word| milliamperes(word) * f64::from(1 << (scale % 3));
    let now =
        |bit, offset| only_if(memory.has((ADVERTISING, 160), bit), memory.word((LANES, offset)));
    let lane = |index: usize| Lane {
        number: index as u64 + 1,
        rx_power: now(MEASURES_RX_POWER, 186 + 2 * index).map(milliwatts),
        tx_power: now(MEASURES_TX_POWER, 154 + 2 * index).map(milliwatts),
        bias: now(MEASURES_BIAS, 170 + 2 * index).map(bias),
        is_disabled: memory.byte((CONTROLS, 130)).map(|lanes| lanes >> index & 1 == 1),
    };
    // Byte 210 marks the lanes that it lacks.
    let indexes = (0..8)
        .filter(|index| memory.byte((LANES, 154)).is_ok() && !memory.has((BASE, 210), 1 << index));
    Module {
        standard: "CMIS",
        label: Label::read(memory, [129, 148, 164, 166, 182].map(|it| (BASE, it)), 2),
        connector: memory.byte((BASE, 203)),
        medium: media.clone().and_then(|media| match media {
            MULTIMODE | SINGLE_MODE => Ok(Medium::Optical),
            PASSIVE_COPPER => Ok(Medium::PassiveCopper),
            4 | 5 => Ok(Medium::Active),
            _ => Err(none()),
        }),
        // That of its first application.
        compliance: memory.byte((BASE, 87)).and_then(|code| {
            let names = match media {
                Ok(MULTIMODE) => names::MULTIMODE,
                Ok(SINGLE_MODE) => names::SINGLE_MODE,
                _ => &[],
            };
            names::by_code(code, names).ok_or_else(none)
        }),
        wavelength: positive(memory.word((ADVERTISING, 138)).map(|it| f64::from(it) / 20.0)),
        length: positive(
            memory
                .byte((BASE, 202))
                .map(|it| f64::from(it & 0x3f) * 10f64.powi((it >> 6).into()) / 10.0),
        ),
        state: memory.byte((BASE, 3)).map(|it| it >> 1 & 7),
        temperature: memory.word((BASE, 14)).map(celsius),
        voltage: memory.word((BASE, 16)).map(volts),
        lanes: indexes.map(lane).collect(),
        limits: Limits {
            temperature: thresholds(memory, (THRESHOLDS, 128), celsius),
            voltage: thresholds(memory, (THRESHOLDS, 136), volts),
            tx_power: thresholds(memory, (THRESHOLDS, 176), milliwatts),
            bias: thresholds(memory, (THRESHOLDS, 184), bias),
            rx_power: thresholds(memory, (THRESHOLDS, 192), milliwatts),
        },
    }
}

//! The memory of made-up transceivers, and a driver that serves it. Their thresholds are those usual for their types.

use crate::{
    Missing, Tree, c_library,
    namespace::{self, Wrapper},
};

/// The lower page, and then each upper page.
#[derive(Clone)]
pub struct Image(pub Vec<u8>);

/// Where a byte of an upper page is. An SFP's second address is at 256.
pub const fn at(page: usize, offset: usize) -> usize {
    128 * page + offset
}

/// High alarm, low alarm, high warning and low warning, in the modules' units.
const TEMPERATURE: [u16; 4] = [75 << 8, (-5i16 << 8) as u16, 70 << 8, 0];
const VOLTAGE: [u16; 4] = [36_300, 29_700, 34_650, 31_350];
const RX_POWER: [u16; 4] = [35_481, 1023, 25_119, 2570];
const TX_POWER: [u16; 4] = [39_811, 2000, 28_184, 5012];
const BIAS: [u16; 4] = [60_000, 10_000, 55_000, 15_000];

impl Image {
    pub fn bytes(mut self, start: usize, bytes: &[u8]) -> Self {
        self.0[start..start + bytes.len()].copy_from_slice(bytes);
        self
    }

    pub fn words(self, start: usize, words: &[u16]) -> Self {
        self.bytes(start, &Vec::from_iter(words.iter().flat_map(|it| it.to_be_bytes())))
    }

    /// The places of the vendor, part number, revision, serial number and date.
    fn labelled(size: usize, identifier: u8, places: [usize; 5], part: &str) -> Self {
        let texts = [
            format!("{:16}", "SIMULATED"),
            format!("{part:16}"),
            "A1".into(),
            format!("{:16}", "SN2501X00042"),
            "250131  ".into(),
        ];
        places
            .iter()
            .zip(texts)
            .fold(Self(vec![0; size]).bytes(0, &[identifier]), |it, (&place, text)| {
                it.bytes(place, text.as_bytes())
            })
    }

    /// A 400GBASE-DR4 in a QSFP-DD, which lacks lanes 5 to 8.
    pub fn cmis() -> Self {
        (Self::labelled(at(0x12, 128), 0x18, [129, 148, 164, 166, 182], "QDD-400G-DR4")
            .bytes(1, &[0x50, 0, 3 << 1]))
        .words(14, &[(41 << 8) + 64, 32_870])
        .bytes(85, &[2, 0x11, 0x1c, 0x84, 0x01])
        .bytes(128, &[0x18])
        .bytes(203, &[0x0c])
        .bytes(210, &[0xf0, 0, 0x06])
        .words(at(1, 138), &[26_220])
        .bytes(at(1, 151), &[0x10])
        .bytes(at(1, 159), &[0x03, 0x07])
        .words(at(2, 128), &[TEMPERATURE, VOLTAGE].concat())
        .words(at(2, 176), &[TX_POWER, BIAS, RX_POWER].concat())
        .words(at(0x11, 154), &[14_100, 14_200, 14_300, 14_400])
        .words(at(0x11, 170), &[35_100, 35_200, 35_300, 35_400])
        .words(at(0x11, 186), &[11_100, 11_200, 11_300, 11_400])
    }

    /// Two metres of passive copper with an OSFP plug, whose memory is flat.
    pub fn copper() -> Self {
        (Self::labelled(256, 0x19, [129, 148, 164, 166, 182], "OSFP-DAC-2M")
            .bytes(1, &[0x50, 0x80, 3 << 1]))
        .bytes(85, &[3])
        .bytes(128, &[0x19])
        .bytes(202, &[0x42, 0x23])
        .bytes(212, &[0x0a])
    }

    /// A 100GBASE-LR4 in a QSFP28.
    pub fn qsfp28() -> Self {
        (Self::labelled(640, 0x11, [148, 168, 184, 196, 212], "Q28-100G-LR4")
            .words(22, &[38 << 8, 0, 33_010]))
        .words(
            34,
            &[
                9100, 9200, 9300, 9400, 21_000, 21_100, 21_200, 21_300, 12_100, 12_200, 12_300,
                12_400,
            ],
        )
        .bytes(128, &[0x11, 0, 0x07, 0x80])
        .bytes(147, &[0x40])
        .words(186, &[26_040])
        .bytes(192, &[0x03])
        .bytes(220, &[0x0c])
        .words(at(3, 128), &TEMPERATURE)
        .words(at(3, 144), &VOLTAGE)
        .words(at(3, 176), &[RX_POWER, BIAS, TX_POWER].concat())
    }

    /// A 10GBASE-LR in an SFP+, with raw readings and the constants to correct them with.
    pub fn sfp_calibrated_outside() -> Self {
        (Self::labelled(512, 0x03, [20, 40, 56, 68, 84], "SFP-10G-LR")
            .bytes(1, &[0x04, 0x07, 0x20]))
        .words(60, &[1310])
        .bytes(92, &[0x58, 0x80])
        .words(256, &[TEMPERATURE, VOLTAGE, BIAS, TX_POWER, RX_POWER].concat())
        .bytes(256 + 68, &[0.5f32.to_be_bytes(), 100f32.to_be_bytes()].concat())
        .words(256 + 76, &[128, 10, 192, (-20i16) as u16, 256, 512, 256, 30])
        .words(256 + 96, &[30 << 8, 33_000, 30_000, 8000, 9000])
    }
}

/// Puts a module into an interface's cage, or with no bytes leaves the cage empty.
pub fn plug(tree: &Tree, interface: &str, image: &Image) {
    tree.bytes(&format!("cages/{interface}.module"), &image.0);
}

/// A command sees the tree's `/sys`, and its cages. `tests/rig/c/cages.c` has their files.
pub fn with_cages(tree: &Tree) -> Result<Wrapper, Missing> {
    let node = namespace::after(r#"mount --bind "$1" /sys"#, &[&tree.path("sys")])?;
    Ok(node
        .with_variable("CAGES", tree.folder("cages"))
        .with_preloaded(&c_library("cages", &["-ldl"])))
}

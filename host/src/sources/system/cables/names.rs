//! The names of SFF-8024's codes, for the modules that clusters have.

use crate::model::Names;

pub const RJ45: u8 = 0x22;
pub const NO_CONNECTOR: u8 = 0x23;

pub const IDENTIFIERS: &Names = &[
    (0x02, "soldered"),
    (0x03, "SFP"),
    (0x0c, "QSFP"),
    (0x0d, "QSFP+"),
    (0x11, "QSFP28"),
    (0x18, "QSFP-DD"),
    (0x19, "OSFP"),
    (0x1b, "DSFP"),
    (0x1e, "QSFP with CMIS"),
    (0x1f, "SFP-DD with CMIS"),
    (0x20, "SFP+ with CMIS"),
];

pub const CONNECTORS: &Names = &[
    (0x01, "SC"),
    (0x07, "LC"),
    (0x0b, "optical pigtail"),
    (0x0c, "MPO 1x12"),
    (0x0d, "MPO 2x16"),
    (0x21, "copper pigtail"),
    (RJ45 as u64, "RJ45"),
    (NO_CONNECTOR as u64, "none"),
    (0x25, "CS"),
    (0x26, "SN"),
    (0x27, "MPO 2x12"),
    (0x28, "MPO 1x16"),
];

pub const STATES: &Names =
    &[(1, "low power"), (2, "powering up"), (3, "ready"), (4, "powering down"), (5, "fault")];

pub const SFP_10G: &Names =
    &[(0x10, "10GBASE-SR"), (0x20, "10GBASE-LR"), (0x40, "10GBASE-LRM"), (0x80, "10GBASE-ER")];
pub const SFP_1G: &Names =
    &[(0x01, "1000BASE-SX"), (0x02, "1000BASE-LX"), (0x04, "1000BASE-CX"), (0x08, "1000BASE-T")];
pub const QSFP_40G: &Names = &[
    (0x01, "40G active cable"),
    (0x02, "40GBASE-LR4"),
    (0x04, "40GBASE-SR4"),
    (0x08, "40GBASE-CR4"),
];

pub const EXTENDED: &Names = &[
    (0x01, "100G or 25G AOC"),
    (0x02, "100GBASE-SR4 or 25GBASE-SR"),
    (0x03, "100GBASE-LR4 or 25GBASE-LR"),
    (0x04, "100GBASE-ER4 or 25GBASE-ER"),
    (0x06, "100G CWDM4"),
    (0x07, "100G PSM4"),
    (0x08, "100G or 25G ACC"),
    (0x0b, "100GBASE-CR4 or 25GBASE-CR CA-L"),
    (0x0c, "25GBASE-CR CA-S"),
    (0x0d, "25GBASE-CR CA-N"),
    (0x10, "40GBASE-ER4"),
    (0x16, "10GBASE-T"),
    (0x17, "100G CLR4"),
    (0x18, "100G or 25G AOC"),
    (0x19, "100G or 25G ACC"),
    (0x25, "100GBASE-DR"),
    (0x40, "50GBASE-CR, 100GBASE-CR2 or 200GBASE-CR4"),
    (0x41, "50GBASE-SR, 100GBASE-SR2 or 200GBASE-SR4"),
];

pub const MULTIMODE: &Names = &[
    (0x09, "100GBASE-SR4"),
    (0x0e, "200GBASE-SR4"),
    (0x10, "400GBASE-SR8"),
    (0x11, "400GBASE-SR4"),
    (0x12, "800GBASE-SR8"),
];
pub const SINGLE_MODE: &Names = &[
    (0x14, "100GBASE-DR"),
    (0x17, "200GBASE-DR4"),
    (0x18, "200GBASE-FR4"),
    (0x1a, "400GBASE-FR8"),
    (0x1b, "400GBASE-LR8"),
    (0x1c, "400GBASE-DR4"),
    (0x1d, "400GBASE-FR4"),
    (0x1e, "400G-LR4-10"),
    (0x3e, "400ZR"),
];

pub fn by_code(code: u8, names: &Names) -> Option<&'static str> {
    names.iter().find(|(known, _)| *known == u64::from(code)).map(|it| it.1)
}

pub fn by_bit(bits: u8, names: &Names) -> Option<&'static str> {
    names.iter().find(|(bit, _)| bit & u64::from(bits) != 0).map(|it| it.1)
}

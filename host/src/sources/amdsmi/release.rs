//! The GPU structs that changed between releases, each brought to one form.

use super::{
    Started, address,
    ffi::{self, Processor},
    no_value, number, text,
};
use crate::model::{Choice, Names, Reading, Reason};

/// The ROCm releases that changed a struct.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Release {
    Rocm61,
    Rocm62,
    Rocm63,
    Rocm64,
    Rocm70,
}

impl Release {
    /// From the first two words of the library's version.
    pub fn of(generation: u32, minor: u32) -> Option<Self> {
        Some(match (generation, minor) {
            (24, 5) => Self::Rocm61,
            (24, 6) => Self::Rocm62,
            (24, 7) => Self::Rocm63,
            (25, _) => Self::Rocm64,
            (26 | 27, _) => Self::Rocm70,
            _ => return None,
        })
    }
}

const OLDEST_VRAM_TYPES: &Names = &[
    (1, "GDDR1"),
    (2, "DDR2"),
    (3, "GDDR3"),
    (4, "GDDR4"),
    (5, "GDDR5"),
    (6, "HBM"),
    (7, "DDR3"),
    (8, "DDR4"),
    (9, "GDDR6"),
];
const VRAM_TYPES: &Names = &[
    (1, "HBM"),
    (2, "HBM2"),
    (3, "HBM2E"),
    (4, "HBM3"),
    (5, "HBM3E"),
    (10, "DDR2"),
    (11, "DDR3"),
    (12, "DDR4"),
    (13, "DDR5"),
    (21, "GDDR5"),
    (22, "GDDR6"),
    (23, "GDDR7"),
    (30, "LPDDR4"),
    (31, "LPDDR5"),
];

#[derive(Clone)]
pub struct Asic {
    pub name: Reading<String>,
    pub device_id: Reading<u64>,
    pub revision: Reading<u64>,
    pub serial: Reading<String>,
    pub oam_id: Reading<u64>,
    pub compute_units: Reading<u64>,
}

#[derive(Clone)]
pub struct Vram {
    pub memory_type: Reading<Choice>,
    pub vendor: Reading<String>,
}

#[derive(Clone)]
pub struct Driver {
    pub name: Reading<String>,
    pub version: Reading<String>,
}

/// The fields that every layout of the ASIC struct has.
macro_rules! asic {
    ($raw:ident) => {
        Asic {
            name: text(&$raw.market_name),
            device_id: number($raw.device_id, u64::MAX).and_then(|id| number(id, 0)),
            revision: number($raw.rev_id, u32::MAX).and_then(|id| number(id, u16::MAX.into())),
            serial: text(&$raw.asic_serial).and_then(serial),
            oam_id: number($raw.oam_id.into(), u32::MAX).and_then(|id| number(id, u16::MAX.into())),
            compute_units: too_old(),
        }
    };
}

impl Started {
    pub fn address(&self, gpu: Processor) -> Reading<String> {
        if self.release >= Release::Rocm64 {
            return address(*self.get(ffi::GPU_ADDRESS, gpu)?);
        }
        // With no render node, generation 24 gives garbage for that, and calls it success. This one comes
        // from sysfs, with the domain from bit 32 and the partition from bit 28.
        let id = *self.get(ffi::GPU_PCI_ID, gpu)?;
        address(id >> 32 << 16 | id & 0xffff | id >> 28 & 7)
    }

    pub fn asic(&self, gpu: Processor) -> Reading<Asic> {
        let with_units = |asic, units| Asic {
            compute_units: number(units, u32::MAX).and_then(|units| number(units, 0)),
            ..asic
        };
        let mut asic = match self.release {
            Release::Rocm61 => self.get(ffi::GPU_ASIC_61, gpu).map(|raw| asic!(raw)),
            Release::Rocm62 => self.get(ffi::GPU_ASIC_63, gpu).map(|raw| asic!(raw)),
            Release::Rocm63 => self
                .get(ffi::GPU_ASIC_63, gpu)
                .map(|raw| with_units(asic!(raw), raw.num_of_compute_units)),
            Release::Rocm64 | Release::Rocm70 => self
                .get(ffi::GPU_ASIC, gpu)
                .map(|raw| with_units(asic!(raw), raw.num_of_compute_units)),
        }?;
        // With no render node, generation 24 fills in no ids, and gives the serial in decimal.
        if self.release < Release::Rocm64 && asic.device_id.is_err() {
            (asic.revision, asic.serial) = (Err(no_value()), Err(no_value()));
        }
        // These give 0 for a GPU that is on no baseboard.
        if (Release::Rocm62..=Release::Rocm64).contains(&self.release) {
            asic.oam_id = asic.oam_id.and_then(|id| number(id, 0));
        }
        Ok(asic)
    }

    pub fn vram(&self, gpu: Processor) -> Reading<Vram> {
        let named =
            |memory_type: u32, names| number(memory_type, 0).map(|known| Choice::of(known, names));
        if self.release >= Release::Rocm70 {
            let raw = self.get(ffi::VRAM, gpu)?;
            let vendor = text(&raw.vram_vendor)
                .and_then(|vendor| if vendor == "UNKNOWN" { Err(no_value()) } else { Ok(vendor) });
            return Ok(Vram { memory_type: named(raw.vram_type, VRAM_TYPES), vendor });
        }
        let types = if self.release == Release::Rocm61 { OLDEST_VRAM_TYPES } else { VRAM_TYPES };
        Ok(Vram {
            memory_type: named(self.get(ffi::VRAM_61, gpu)?.vram_type, types),
            vendor: too_old(),
        })
    }

    pub fn driver(&self, gpu: Processor) -> Reading<Driver> {
        let driver =
            |name: &[u8], version: &[u8]| Driver { name: text(name), version: text(version) };
        Ok(if self.release >= Release::Rocm64 {
            self.get(ffi::GPU_DRIVER, gpu)
                .map(|raw| driver(&raw.driver_name, &raw.driver_version))?
        } else {
            self.get(ffi::GPU_DRIVER_61, gpu)
                .map(|raw| driver(&raw.driver_name, &raw.driver_version))?
        })
    }
}

/// A serial that is not known is all zeros or all ones.
fn serial(text: String) -> Reading<String> {
    let digits = text.trim_start_matches("0x").to_lowercase();
    if ['0', 'f'].iter().any(|&filler| digits.chars().all(|digit| digit == filler)) {
        return Err(no_value());
    }
    Ok(text)
}

fn too_old<T>() -> Reading<T> {
    Err(Reason::Unsupported.because("it is not read from this generation of AMD SMI"))
}

//! PCI config space. Only the registers that are needed are read: a read of all of it is slow, and upsets some devices.

use std::{fs::File, os::unix::fs::FileExt};

use super::{devices::Device, sysfs::Dir};
use crate::model::{Attribute, BitSet, Choice, Names, Reading, Reason, kind};

/// What a user other than root can read.
const HEADER_BYTES: u16 = 64;
const EXTENDED_START: u16 = 0x100;
/// A longer list than there is room for is a loop.
const MAX_CAPABILITIES: usize = 480;
const HAS_CAPABILITIES: u32 = 1 << 20;
const EXPRESS: u32 = 0x10;
const AER: u32 = 0x0001;
const ACS: u32 = 0x000d;
const FATAL_ERROR_DETECTED: u32 = 1 << 2;

const PORT_TYPES: &Names = &[
    (0, "endpoint"),
    (1, "legacy endpoint"),
    (4, "root port"),
    (5, "upstream port"),
    (6, "downstream port"),
    (7, "bridge to PCI"),
    (8, "bridge from PCI"),
    (9, "integrated endpoint"),
    (10, "event collector"),
];
/// The names of bits are lspci's.
const DEVICE_STATUS: &Names =
    &[(1, "CorrErr"), (2, "NonFatalErr"), (4, "FatalErr"), (8, "UnsupReq")];
const ACS_BITS: &Names = &[
    (1, "SrcValid"),
    (1 << 1, "TransBlk"),
    (1 << 2, "ReqRedir"),
    (1 << 3, "CmpltRedir"),
    (1 << 4, "UpstreamFwd"),
    (1 << 5, "EgressCtrl"),
    (1 << 6, "DirectTrans"),
];
const UNCORRECTABLE: &Names = &[
    (1 << 4, "DLP"),
    (1 << 5, "SDES"),
    (1 << 12, "TLP"),
    (1 << 13, "FCP"),
    (1 << 14, "CmpltTO"),
    (1 << 15, "CmpltAbrt"),
    (1 << 16, "UnxCmplt"),
    (1 << 17, "RxOF"),
    (1 << 18, "MalfTLP"),
    (1 << 19, "ECRC"),
    (1 << 20, "UnsupReq"),
    (1 << 21, "ACSViol"),
    (1 << 22, "UncorrIntErr"),
];
const CORRECTABLE: &Names = &[
    (1, "RxErr"),
    (1 << 6, "BadTLP"),
    (1 << 7, "BadDLLP"),
    (1 << 8, "Rollover"),
    (1 << 12, "Timeout"),
    (1 << 13, "AdvNonFatalErr"),
];
/// By their codes, from 1.
const SPEEDS: [f64; 6] = [2.5, 5.0, 8.0, 16.0, 32.0, 64.0];

kind! {
    /// The config space of a `pci-function`. Only root can read past `responds`. A capability that it lacks is `unsupported`.
    CONFIG = "pci-config", fn rows(space: &Space, express: &Reading<u16>, aer: &Reading<u16>) {
        /// False for a device that has dropped off the bus.
        responds: bool, State = space.responds();
        /// `endpoint`, `root port`, `upstream port`, `downstream port` and so on.
        port_type: Choice as PORT_TYPES, Configuration = space.at(express, 0).map(|it| Choice::of(it >> 20 & 0xf, PORT_TYPES));
        /// The ACS features that are on, such as `ReqRedir` and `CmpltRedir`.
        acs_control: BitSet as ACS_BITS, Configuration = space.at(&space.extended(ACS), 4).map(|it| BitSet::of(it >> 16, ACS_BITS));
        /// The fatal errors that its status registers show, and that are not masked.
        fatal_errors: Vec<String>, State = space.fatal_errors(express, aer);
        /// The kinds of error that it has detected. Healthy devices have some.
        device_status: BitSet, State + Drifts = space.at(express, 8).map(|it| BitSet::of(it >> 16 & 0xf, DEVICE_STATUS));
        /// AER's uncorrectable errors that have occurred.
        uncorrectable_status: BitSet, State + Drifts = space.at(aer, 4).map(|it| BitSet::of(it, UNCORRECTABLE));
        /// Those that count as fatal.
        uncorrectable_severity: BitSet, Configuration = space.at(aer, 12).map(|it| BitSet::of(it, UNCORRECTABLE));
        /// AER's correctable errors that have occurred.
        correctable_status: BitSet, State + Drifts = space.at(aer, 16).map(|it| BitSet::of(it, CORRECTABLE));
    }
}

pub fn read(device: &Device) -> Vec<Attribute> {
    let decode = |space: &Space| rows(space, &space.express(), &space.extended(AER));
    (device.dir.with_file("config", |file| Ok(decode(&Space(Ok(file))))))
        .unwrap_or_else(|absence| decode(&Space(Err(absence))))
}

/// Speed and width, first as they are and then at most, for kernels before 4.13, which show them nowhere else.
pub fn link(dir: &Dir) -> Option<[(Option<f64>, Option<u64>); 2]> {
    let vendor = dir.hex("vendor", 16).ok()?;
    let read = |file: &File| {
        let space = Space(Ok(file));
        let express = space.express();
        let fields = |register: u32| {
            let speed = SPEEDS.get((register as usize & 0xf).wrapping_sub(1)).copied();
            (speed, Some(u64::from(register >> 4 & 0x3f)).filter(|lanes| (1..=32).contains(lanes)))
        };
        let link = [fields(space.at(&express, 16)? >> 16), fields(space.at(&express, 12)?)];
        // A capture's file may be corrupt.
        Ok((u64::from(space.word(0)? & 0xffff) == vendor).then_some(link))
    };
    dir.with_file("config", read).ok()?
}

struct Space<'a>(Reading<&'a File>);

impl Space<'_> {
    fn word(&self, offset: u16) -> Reading<u32> {
        let (file, mut bytes) = (self.0.clone()?, [0; 4]);
        let is_there = |offset: u16| file.read_exact_at(&mut [0], offset.into()).is_ok();
        match file.read_exact_at(&mut bytes, offset.into()) {
            Ok(()) => Ok(u32::from_le_bytes(bytes)),
            Err(_) if offset < HEADER_BYTES => {
                Err(Reason::Malformed.because("config space is cut short"))
            }
            Err(_) if !is_there(HEADER_BYTES) => {
                Err(Reason::Denied.because("only root can read config space past byte 64"))
            }
            Err(_) => Err(Reason::Unknown.because("the kernel cannot reach extended config space")),
        }
    }

    fn at(&self, capability: &Reading<u16>, offset: u16) -> Reading<u32> {
        self.word(capability.clone()? + offset)
    }

    /// Not by the ids, which a virtual function has as all ones too.
    fn responds(&self) -> Reading<bool> {
        Ok(self.word(8)? != u32::MAX)
    }

    fn express(&self) -> Reading<u16> {
        if !self.responds()? {
            return Err(Reason::Failed.because("the device does not respond"));
        }
        let first = if self.word(4)? & HAS_CAPABILITIES == 0 { 0 } else { self.word(0x34)? & 0xfc };
        self.find(first as u16, HEADER_BYTES, |header| {
            (header & 0xff == EXPRESS, header >> 8 & 0xfc)
        })
    }

    fn extended(&self, id: u32) -> Reading<u16> {
        self.express()?;
        self.find(EXTENDED_START, EXTENDED_START, |header| {
            (header & 0xffff == id, header >> 20 & 0xffc)
        })
    }

    /// Follows a list of capabilities. `split` says whether a header is the one wanted, and where the next is.
    fn find(
        &self,
        mut offset: u16,
        lowest: u16,
        split: impl Fn(u32) -> (bool, u32),
    ) -> Reading<u16> {
        for _ in 0..MAX_CAPABILITIES {
            if offset < lowest {
                return Err(Reason::Unsupported.because("the device lacks that capability"));
            }
            match self.word(offset)? {
                u32::MAX => {
                    return Err(Reason::Unknown.because("its capabilities read as all ones"));
                }
                header => match split(header) {
                    (true, _) => return Ok(offset),
                    (false, next) => offset = next as u16,
                },
            }
        }
        Err(Reason::Malformed.because("its capabilities form a loop"))
    }

    /// Without AER, device status is all there is. With it, that bit is also set by errors that were masked.
    fn fatal_errors(&self, express: &Reading<u16>, aer: &Reading<u16>) -> Reading<Vec<String>> {
        if aer.as_ref().is_err_and(|absence| absence.reason == Reason::Unsupported) {
            let status = self.at(express, 8)? >> 16;
            return Ok(BitSet::of(status & FATAL_ERROR_DETECTED, DEVICE_STATUS).names);
        }
        let fatal = self.at(aer, 4)? & !self.at(aer, 8)? & self.at(aer, 12)?;
        // Bit 0 is undefined.
        let BitSet { bits, names } = BitSet::of(fatal & !1, UNCORRECTABLE);
        let unnamed = (bits.count_ones() as usize > names.len()).then(|| format!("{bits:#x}"));
        Ok(names.into_iter().chain(unnamed).collect())
    }
}

#[test]
fn any_bytes_decode_to_values_or_reasons() {
    let mut random = fastrand::Rng::with_seed(7);
    let (mut decoded, mut loops) = (0, 0);
    for _ in 0..500 {
        // Few values, so that lists find their capabilities, and loops, often.
        let length = random.choice([10, 64, 256, 4096]).unwrap();
        let bytes = (0..length).filter_map(|_| random.choice([0, 1, 0x0d, 0x10, 0x10, 0x40, 0xff]));
        let file = tempfile::tempfile().unwrap();
        file.write_all_at(&Vec::from_iter(bytes), 0).unwrap();
        let space = Space(Ok(&file));
        let express = space.express();
        let attributes = rows(&space, &express, &space.extended(AER));
        assert!(length > 64 || attributes[1..].iter().all(|it| it.value.is_err()));
        decoded += usize::from(express.is_ok());
        loops += usize::from(express.is_err_and(|it| it.detail.contains("loop")));
    }
    assert!(decoded > 0 && loops > 0);
}

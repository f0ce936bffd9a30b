//! An NVMe drive's health log, by the one admin command Get Log Page.
#![expect(unsafe_code)]

use std::{fs::File, os::fd::AsRawFd};

use nix::{errno::Errno, libc};

use super::drives;
use crate::{
    model::{BitSet, Names, Object, Reading, Reason, kind},
    sources::{
        c_abi::{self, Layout, c_structs},
        system::{
            devices::Device,
            sysfs::{errno_absence, known, require_live},
            watchdog,
        },
    },
};

c_structs! {
    struct Command = "struct nvme_passthru_cmd" {
        opcode: u8,
        _flags: [u8; 3],
        nsid: u32,
        _unused: [u64; 2],
        addr: u64,
        metadata_len: u32,
        data_len: u32,
        cdw10: u32,
        _rest: [u32; 7],
    }
}

pub const LAYOUTS: &[Layout] = &[Command::LAYOUT];
const ADMIN_COMMAND: libc::Ioctl = libc::_IOWR::<Command>(b'N' as u32, 0x41);
pub const CONSTANTS: &[(&str, u64)] = &[("NVME_IOCTL_ADMIN_CMD", ADMIN_COMMAND)];

const GET_LOG_PAGE: u8 = 2;
const HEALTH_LOG: u32 = 2;
/// Without this bit, the read would use up the event that tells the driver of a warning.
const RETAIN_EVENT: u32 = 1 << 15;
const ALL_NAMESPACES: u32 = u32::MAX;
type Log = [u8; 512];

const WARNINGS: &Names = &[
    (1, "spare low"),
    (1 << 1, "temperature"),
    (1 << 2, "unreliable"),
    (1 << 3, "read-only"),
    (1 << 4, "backup failed"),
    (1 << 5, "persistent memory failed"),
];

kind! {
    /// The health log of a `drive` that is NVMe and works. Only root can read it.
    HEALTH = "drive-health", since "1.2", fn rows(log: &Reading<Log>) {
        /// Its critical warnings, such as `unreliable` or `read-only`.
        warnings: BitSet as WARNINGS, State = number(log, 0, 1).map(|it| BitSet::of(it, WARNINGS));
        /// Its temperature.
        temperature: i64 ["°C"], State + Drifts = number(log, 1, 2).and_then(|it| known(it, &[0])).map(|kelvins| kelvins as i64 - 273);
        /// What is left of its spare blocks.
        spare: u64 ["%"], State + Drifts = number(log, 3, 1);
        /// Below this, it warns.
        spare_threshold: u64 ["%"], Configuration = number(log, 4, 1);
        /// How much of its rated life it has used. This can pass 100.
        wear: u64 ["%"], State + Drifts = number(log, 5, 1);
        /// How long it has been on, for life.
        power_on_time: u64 ["h"], Counter = number(log, 128, 8);
        /// How often it has lost power with no warning, for life.
        unsafe_shutdowns: u64, Counter = number(log, 144, 8);
        /// How often it could not recover data, for life.
        media_errors: u64, Counter = number(log, 160, 8);
    }
}

pub fn health(drive: &Device) -> Vec<Object> {
    // A command to a controller in any other state waits for it.
    let is_ready = drives::is_nvme(drive) && drive.dir.text("state").is_ok_and(|it| it == "live");
    let log = || {
        let file = format!("/dev/{}", drive.name);
        require_live(&drive.dir).and_then(|()| watchdog::guard(&file, || read(&file)))
    };
    Vec::from_iter(is_ready.then(|| HEALTH.detail_of(&drive.id, rows(&log()))))
}

/// It sets no timeout of its own, since one that passes makes the kernel reset the drive.
fn read(path: &str) -> Reading<Log> {
    let file = File::open(path).map_err(|error| {
        errno_absence(path, error.raw_os_error().map_or(Errno::EIO, Errno::from_raw))
    })?;
    let mut log: Log = [0; _];
    let mut command = Command {
        opcode: GET_LOG_PAGE,
        nsid: ALL_NAMESPACES,
        addr: log.as_mut_ptr().expose_provenance() as u64,
        data_len: log.len() as u32,
        cdw10: (log.len() as u32 / 4 - 1) << 16 | RETAIN_EVENT | HEALTH_LOG,
        ..c_abi::zeroed()
    };
    // SAFETY: the command names a buffer of `data_len` bytes, which outlives the call.
    match Errno::result(unsafe { libc::ioctl(file.as_raw_fd(), ADMIN_COMMAND, &raw mut command) }) {
        Ok(0) => Ok(log),
        Ok(status) => {
            Err(Reason::Unsupported
                .because(format!("the drive refuses it, with status {status:#x}")))
        }
        Err(errno) => Err(errno_absence(path, errno)),
    }
}

fn number(log: &Reading<Log>, start: usize, length: usize) -> Reading<u64> {
    Ok(c_abi::integer(&log.as_ref().map_err(Clone::clone)?[start..][..length]))
}

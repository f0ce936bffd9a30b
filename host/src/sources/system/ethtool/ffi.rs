//! The SIOCETHTOOL ioctl, getters only (linux/ethtool.h).
#![expect(unsafe_code)]

use std::os::fd::{AsRawFd, OwnedFd};

use nix::{
    errno::Errno,
    libc,
    sys::socket::{AddressFamily, SockFlag, SockType, socket},
};

use crate::sources::c_abi::{self, Layout, Out, Plain, c_structs};

const GDRVINFO: u32 = 0x03;
const GPAUSEPARAM: u32 = 0x12;
const GSTRINGS: u32 = 0x1b;
const GSTATS: u32 = 0x1d;
const GPERMADDR: u32 = 0x20;
const GMODULEINFO: u32 = 0x42;
const GMODULEEEPROM: u32 = 0x43;
const GLINKSETTINGS: u32 = 0x4c;
const GFECPARAM: u32 = 0x50;
const STATISTICS_SET: u32 = 1;
const MAX_ADDRESS_BYTES: usize = 32;
const HALF_A_PAGE: usize = 128;
const NAME_BYTES: usize = 32;
/// A ConnectX with 256 channels has about 16,000.
const MAX_STATISTICS: usize = 1 << 17;

c_structs! {
    struct DriverInfo = "struct ethtool_drvinfo" {
        cmd: u32,
        driver: [u8; 32],
        version: [u8; 32],
        fw_version: [u8; 32],
        bus_info: [u8; 32],
        _before: [u32; 12],
        n_stats: u32,
        _after: [u32; 3],
    }

    struct Pause = "struct ethtool_pauseparam" {
        cmd: u32,
        autoneg: u32,
        rx_pause: u32,
        tx_pause: u32,
    }

    struct Fec = "struct ethtool_fecparam" {
        cmd: u32,
        active_fec: u32,
        fec: u32,
        _reserved: u32,
    }

    // Three bitmaps of up to 127 words follow it, for which `Out` has room.
    struct LinkSettings = "struct ethtool_link_settings" {
        cmd: u32,
        speed: u32,
        duplex: u8,
        _port: [u8; 2],
        autoneg: u8,
        _mdi: [u8; 3],
        link_mode_masks_nwords: i8,
        _rest: [u32; 8],
    }

    // The address follows it.
    struct PermanentAddress = "struct ethtool_perm_addr" {
        cmd: u32,
        size: u32,
    }

    struct ModuleInfo = "struct ethtool_modinfo" {
        cmd: u32,
        _type: u32,
        eeprom_len: u32,
        _reserved: [u32; 8],
    }

    // The bytes follow it.
    struct Eeprom = "struct ethtool_eeprom" {
        cmd: u32,
        magic: u32,
        offset: u32,
        len: u32,
    }

    // The names follow it.
    struct Strings = "struct ethtool_gstrings" {
        cmd: u32,
        string_set: u32,
        len: u32,
    }

    // The values follow it.
    struct Statistics = "struct ethtool_stats" {
        cmd: u32,
        n_stats: u32,
    }
}

pub const LAYOUTS: &[Layout] = &[
    DriverInfo::LAYOUT,
    Pause::LAYOUT,
    Fec::LAYOUT,
    LinkSettings::LAYOUT,
    PermanentAddress::LAYOUT,
    ModuleInfo::LAYOUT,
    Eeprom::LAYOUT,
    Strings::LAYOUT,
    Statistics::LAYOUT,
];

/// A header and the array that the kernel appends to it.
#[repr(C)]
struct Followed<Header, Item, const N: usize>(Header, [Item; N]);

// SAFETY: both fields are plain.
unsafe impl<Header: Plain, Item: Plain, const N: usize> Plain for Followed<Header, Item, N> {}

pub struct Interface {
    socket: OwnedFd,
    name: [libc::c_char; libc::IFNAMSIZ],
}

impl Interface {
    pub fn named(text: &str) -> nix::Result<Self> {
        let mut name = [0; libc::IFNAMSIZ];
        if text.len() >= name.len() {
            return Err(Errno::ENAMETOOLONG);
        }
        name.iter_mut().zip(text.bytes()).for_each(|(slot, byte)| *slot = byte as libc::c_char);
        // Any family carries the ioctl, and no service sandbox forbids this one.
        let socket = socket(AddressFamily::Unix, SockType::Datagram, SockFlag::SOCK_CLOEXEC, None)?;
        Ok(Self { socket, name })
    }

    pub fn driver_info(&self) -> nix::Result<Out<DriverInfo>> {
        self.ask(|info: &mut DriverInfo| info.cmd = GDRVINFO)
    }

    pub fn pause(&self) -> nix::Result<Out<Pause>> {
        self.ask(|pause: &mut Pause| pause.cmd = GPAUSEPARAM)
    }

    pub fn fec(&self) -> nix::Result<Out<Fec>> {
        self.ask(|fec: &mut Fec| fec.cmd = GFECPARAM)
    }

    /// The first call only learns the size of the bitmaps, as a negative number. Its other fields are zero.
    pub fn link_settings(&self) -> nix::Result<Out<LinkSettings>> {
        let ask = |words| {
            self.ask(|link: &mut LinkSettings| {
                (link.cmd, link.link_mode_masks_nwords) = (GLINKSETTINGS, words)
            })
        };
        let link = ask(ask(0)?.link_mode_masks_nwords.saturating_neg())?;
        if link.link_mode_masks_nwords > 0 { Ok(link) } else { Err(Errno::EPROTO) }
    }

    pub fn permanent_address(&self) -> nix::Result<Vec<u8>> {
        let reply = self.ask(|Followed::<_, u8, MAX_ADDRESS_BYTES>(header, _)| {
            *header = PermanentAddress { cmd: GPERMADDR, size: MAX_ADDRESS_BYTES as u32 };
        })?;
        Ok(reply.1.get(..reply.0.size as usize).ok_or(Errno::EPROTO)?.to_vec())
    }

    /// At most half a page of the module's memory, from an offset in all of it.
    pub fn module_bytes(&self, offset: u32, length: u32) -> nix::Result<Vec<u8>> {
        let len = length.min(HALF_A_PAGE as u32);
        if offset + len > self.ask(|info: &mut ModuleInfo| info.cmd = GMODULEINFO)?.eeprom_len {
            return Err(Errno::EOPNOTSUPP);
        }
        let reply = self.ask(|Followed::<_, u8, HALF_A_PAGE>(header, _)| {
            *header = Eeprom { cmd: GMODULEEEPROM, magic: 0, offset, len };
        })?;
        Ok(reply.1[..reply.0.len.min(len) as usize].into())
    }

    /// Older kernels write as many entries as the driver has, whatever room there is. So the buffers
    /// are far larger than any driver needs; pages that stay untouched cost nothing.
    pub fn statistics(&self) -> nix::Result<Vec<(String, u64)>> {
        match self.driver_info()?.n_stats as usize {
            0 => return Ok(Vec::new()),
            count if count > MAX_STATISTICS => return Err(Errno::E2BIG),
            _ => {}
        }
        let names = self.ask(|Followed::<_, [u8; NAME_BYTES], MAX_STATISTICS>(header, _)| {
            *header = Strings { cmd: GSTRINGS, string_set: STATISTICS_SET, len: 0 };
        })?;
        let values = self.ask(|Followed::<_, u64, MAX_STATISTICS>(header, _)| {
            *header = Statistics { cmd: GSTATS, n_stats: 0 };
        })?;
        // The driver was reconfigured in between, so names and values no longer line up.
        if names.0.len != values.0.n_stats {
            return Err(Errno::EAGAIN);
        }
        let names = names.1.iter().take(names.0.len as usize).map(|name| c_abi::text(name));
        Ok(names.zip(values.1.iter().copied()).collect())
    }

    fn ask<T: Plain>(&self, prepare: impl FnOnce(&mut T)) -> nix::Result<Out<T>> {
        let mut data = Out::<T>::zeroed();
        prepare(&mut data);
        let ifr_ifru = libc::__c_anonymous_ifr_ifru { ifru_data: data.as_mut_ptr().cast() };
        let mut request = libc::ifreq { ifr_name: self.name, ifr_ifru };
        // SAFETY: each caller pairs a command with its struct, and with room for all that follows it.
        let status = unsafe {
            libc::ioctl(self.socket.as_raw_fd(), libc::SIOCETHTOOL as _, &raw mut request)
        };
        Errno::result(status).map(|_| data)
    }
}

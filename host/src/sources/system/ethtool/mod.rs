//! What an interface's driver tells ethtool.

pub mod ffi;
pub mod messages;
pub(super) mod quality;

use std::collections::HashMap;

use nix::{errno::Errno, net::if_::if_nametoindex};

use self::ffi::{DriverInfo, Fec, Interface, LinkSettings, Pause};
use super::{
    devices::Device,
    net::known_speed,
    sysfs::{errno_absence, filled, known, require_live},
    watchdog,
};
use crate::{
    model::{Absence, Attribute, BitSet, Class, Names, Reading, Reason, kind},
    sources::c_abi::{self, Out, field},
};

/// `ETHTOOL_FEC_*`, with the names that ethtool prints.
pub const FEC_MODES: &Names =
    &[(1, "None"), (2, "Auto"), (4, "Off"), (8, "RS"), (16, "BaseR"), (32, "LLRS")];
const DUPLEX_FULL: u8 = 1;
const DUPLEX_UNKNOWN: u8 = 0xff;

kind! {
    /// What the driver of a `netdev` tells ethtool.
    ETHTOOL = "ethtool", fn rows(
        info: &Reading<Out<DriverInfo>>,
        address: Reading<Vec<u8>>,
        link: &Reading<Out<LinkSettings>>,
        fec: &Reading<Out<Fec>>,
        pause: &Reading<Out<Pause>>
    ) {
        /// The driver's name.
        driver: String, Configuration = field(info, |info| filled(c_abi::text(&info.driver)));
        /// The driver's version, which for most is the kernel's.
        driver_version: String, Configuration = field(info, |info| filled(c_abi::text(&info.version)));
        /// The firmware's version.
        firmware_version: String, Configuration = field(info, |info| filled(c_abi::text(&info.fw_version)));
        /// Where the driver says that the device is.
        bus_info: String, Configuration + Place = field(info, |info| filled(c_abi::text(&info.bus_info)));
        /// The address that the hardware came with.
        permanent_address: String, Identity + Serial(5) = address.and_then(colon_hex);
        /// The link's speed. With no link, some drivers give the one that is configured.
        speed: u64 ["Mb/s"], State = field(link, |link| known_speed(link.speed));
        /// Whether the link is full duplex.
        full_duplex: bool, State = field(link, |link| Ok(known(link.duplex, &[DUPLEX_UNKNOWN])? == DUPLEX_FULL));
        /// Whether the link is negotiated.
        autoneg: bool, Configuration = field(link, |link| Ok(link.autoneg != 0));
        /// The forward error correction in use: `None`, `Auto`, `Off`, `RS`, `BaseR` or `LLRS`.
        active_fec: BitSet, State = field(fec, |fec| fec_modes(fec.active_fec));
        /// The kinds of it that may be used.
        configured_fec: BitSet, Configuration = field(fec, |fec| fec_modes(fec.fec));
        /// Whether pause frames are negotiated.
        pause_autoneg: bool, Configuration = field(pause, |pause| Ok(pause.autoneg != 0));
        /// Whether it obeys pause frames.
        pause_rx: bool, Configuration = field(pause, |pause| Ok(pause.rx_pause != 0));
        /// Whether it sends them.
        pause_tx: bool, Configuration = field(pause, |pause| Ok(pause.tx_pause != 0));
    }
}

kind! {
    /// The driver's own counters for a `netdev`, as `ethtool -S` names them. A name that the driver
    /// repeats gets `#2`, `#3` and so on.
    COUNTERS = "ethtool-counters";
}

pub fn read(device: &Device) -> Vec<Attribute> {
    let driver = Driver::of(device);
    rows(
        &driver.ask(Interface::driver_info),
        driver.ask(Interface::permanent_address),
        &driver.ask(Interface::link_settings),
        &driver.ask(Interface::fec),
        &driver.ask(Interface::pause),
    )
}

pub fn counters(device: &Device) -> Vec<Attribute> {
    let statistics = match Driver::of(device).ask(Interface::statistics) {
        Ok(statistics) => statistics,
        Err(absence) if !absence.is_trouble() => Vec::new(),
        Err(absence) => {
            return vec![Attribute::uncatalogued(
                "ethtool".into(),
                Class::Counter,
                Err::<u64, _>(absence),
            )];
        }
    };
    let mut seen = HashMap::new();
    let counter = |(name, value): (String, u64)| {
        let name = name.trim();
        let key = match seen.entry(name.to_owned()).and_modify(|count| *count += 1).or_insert(1) {
            1 => name.to_owned(),
            count => format!("{name}#{count}"),
        };
        Attribute::uncatalogued(key, Class::Counter, Ok(value))
    };
    statistics.into_iter().map(counter).collect()
}

pub fn fec_modes(bits: u32) -> Reading<BitSet> {
    known(bits, &[0, u32::MAX]).map(|bits| BitSet::of(bits, FEC_MODES))
}

pub(super) struct Driver {
    interface: Reading<Interface>,
    description: String,
}

impl Driver {
    fn of(device: &Device) -> Self {
        Self::about("the ethtool facts", device)
    }

    pub fn about(topic: &str, device: &Device) -> Self {
        let description = format!("{topic} of {}", device.name);
        let interface = require_live(&device.dir).and_then(|()| {
            // A container may show the host's sysfs, and have an `eth0` of its own.
            if let (Ok(ours), Ok(shown)) =
                (if_nametoindex(&*device.name), device.dir.decimal::<u32>("ifindex"))
                && ours != shown
            {
                return Err(elsewhere());
            }
            Interface::named(&device.name).map_err(|errno| errno_absence(&description, errno))
        });
        Self { interface, description }
    }

    pub fn ask<T>(&self, ask: impl FnOnce(&Interface) -> nix::Result<T>) -> Reading<T> {
        let interface = self.interface.as_ref().map_err(Clone::clone)?;
        let ask = || {
            ask(interface).map_err(|errno| match errno {
                Errno::ENODEV => elsewhere(),
                errno => errno_absence(&self.description, errno),
            })
        };
        watchdog::under_network_lock(|| watchdog::guard(&self.description, ask))
    }
}

fn elsewhere() -> Absence {
    Reason::Unknown.because("the interface is detached, or in another network namespace")
}

fn colon_hex(address: Vec<u8>) -> Reading<String> {
    if address.iter().all(|&byte| byte == 0) {
        return Err(Reason::Unsupported.because("the hardware has no address of its own"));
    }
    Ok(Vec::from_iter(address.iter().map(|byte| format!("{byte:02x}"))).join(":"))
}

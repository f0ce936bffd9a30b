//! Network interfaces, as sysfs shows them.

use super::{
    devices::{self, Device},
    pci,
    sysfs::{Dir, is_hex_groups, known},
    watchdog::under_network_lock,
};
use crate::model::{Attribute, Choice, Names, Reading, Reason, kind};

/// `ARPHRD_*`, from linux/if_arp.h.
const LINK_TYPES: &Names = &[
    (1, "Ethernet"),
    (32, "InfiniBand"),
    (280, "CAN"),
    (512, "PPP"),
    (519, "Raw IP"),
    (768, "IPIP"),
    (769, "IP6IP6"),
    (772, "Loopback"),
    (776, "SIT"),
    (778, "GRE"),
    (803, "Radiotap"),
    (823, "IP6GRE"),
    (65534, "None"),
];
const OPERATIONAL_STATES: [&str; 7] =
    ["unknown", "notpresent", "down", "lowerlayerdown", "testing", "dormant", "up"];
const IFF_UP: u64 = 1;

kind! {
    /// A network interface.
    NETDEV = "netdev", named ["{name}"], fn rows(device: &Device, dir: &Dir, hardware: &Reading<Dir>) {
        /// Its name.
        name: String, Configuration + Numbered = Ok(device.name.clone());
        /// Whether it is made in software alone, like a bridge, a bond or a VLAN.
        is_virtual: bool, Configuration = Ok(is_virtual(dir, hardware.is_ok()));
        /// The address of its PCI function.
        pci_address: String, Configuration + Function = pci::address_behind(dir);
        /// The kernel's name for its hardware, on whatever bus.
        hardware: String, Configuration + Place = hardware.clone().map(|hardware| hardware.name());
        /// The driver of that hardware.
        driver: String, Configuration = hardware.clone().and_then(|hardware| hardware.link_name("driver"));
        /// The version of the driver's module, which few in-tree drivers have.
        driver_version: String, Configuration = hardware.clone().and_then(|hardware| hardware.module_version());
        /// Its index.
        ifindex: u64, State + Drifts = dir.decimal("ifindex");
        /// The index of the interface that it is stacked on or paired with, or else its own.
        iflink: u64, State + Drifts = dir.decimal("iflink");
        /// Its kind of link layer.
        link_type: Choice, Configuration = dir.decimal::<u16>("type").map(|number| Choice::of(number, LINK_TYPES));
        /// Its link-layer address, which on InfiniBand has 20 bytes.
        address: String, Identity + Serial(7) + Settable = address(dir);
        /// Which of its function's ports it is, from 0.
        port_index: u64, Configuration = port_index(dir);
        /// Its port's name in the card's switch: `p0`, `pf0vf1`.
        port_name: String, Configuration = under_network_lock(|| dir.text("phys_port_name"));
        /// The bond or bridge that it is part of.
        master: String, Configuration = dir.link_name("master");
        /// In a bond: `active`, or `backup` while it stands by.
        bond_state: String, State + Drifts = (dir.below("bonding_slave"))
            .ok_or_else(|| Reason::Unsupported.because("it is in no bond"))
            .and_then(|member| under_network_lock(|| member.text("state")));
        /// The number of its subfunction, if it belongs to one and not to the PCI function itself.
        subfunction: u64, Configuration = subfunction(hardware.as_ref().ok());
        /// Whether it has been set up.
        admin_up: bool, Configuration = dir.hex("flags", 32).map(|flags| flags & IFF_UP != 0);
        /// Whether it has a signal. Unknown while it is set down.
        carrier: bool, State = under_network_lock(|| dir.flag("carrier"));
        /// How often it has lost that signal.
        carrier_down_count: u64, Counter = dir.decimal("carrier_down_count");
        /// Its operational state, in the words of RFC 2863: `up`, `down`, `dormant` and so on.
        link_state: String, State = dir.shaped("operstate", |state| OPERATIONAL_STATES.contains(&state));
        /// Its MTU.
        mtu: u64 ["bytes"], Configuration = dir.decimal::<u32>("mtu").map(Into::into);
        /// The speed of its link.
        speed: u64 ["Mb/s"], State = under_network_lock(|| speed(dir));
    }
}

kind! {
    /// The kernel's counters for a `netdev`, under the names in its `statistics` folder.
    COUNTERS = "netdev-counters";
}

pub fn netdev(device: &Device) -> Vec<Attribute> {
    let hardware = devices::hardware_of(&device.dir)
        .ok_or_else(|| Reason::Unsupported.because("it has no hardware"));
    rows(device, &device.dir, &hardware)
}

pub fn counters(device: &Device) -> Vec<Attribute> {
    device.dir.counters("statistics")
}

pub fn subfunction(hardware: Option<&Dir>) -> Reading<u64> {
    hardware.ok_or_else(|| Reason::Unsupported.because("it has no hardware"))?.decimal("sfnum")
}

fn is_virtual(dir: &Dir, has_hardware: bool) -> bool {
    if has_hardware || dir.lineage().any(|folder| folder == "devices") {
        return !has_hardware;
    }
    // A capture that copied the class folder has lost where each interface stood.
    ["bonding", "bridge", "tun_flags"].iter().any(|mark| dir.follow(mark).is_some())
        || dir.name() == "lo"
}

fn address(dir: &Dir) -> Reading<String> {
    dir.shaped("address", |text| is_hex_groups(text, 2)).map_err(|absence| {
        match dir.decimal("addr_len") {
            Ok(0u8) => Reason::Unsupported.because("its link layer has no addresses"),
            _ => absence,
        }
    })
}

/// Before `dev_port` came in 3.15, drivers kept this in `dev_id`.
fn port_index(dir: &Dir) -> Reading<u64> {
    match dir.decimal("dev_port") {
        Err(absence) if absence.reason == Reason::Unsupported => dir.hex("dev_id", 16),
        reading => reading,
    }
}

fn speed(dir: &Dir) -> Reading<u64> {
    let parse = |text: &str| {
        text.parse::<i64>().ok().filter(|speed| (-1..=u32::MAX.into()).contains(speed))
    };
    known_speed(dir.parse("speed", parse)? as u32)
}

/// Drivers have had three ways to say that they do not know.
pub fn known_speed(megabits: u32) -> Reading<u64> {
    known(megabits as i32, &[0, -1, u16::MAX.into()]).map(|_| megabits.into())
}

//! RDMA devices, with their ports, GIDs and counters.

use super::{
    devices::{self, Device},
    net, pci,
    sysfs::{Dir, is_hex_groups, known},
    watchdog::under_network_lock,
};
use crate::model::{Attribute, Choice, Object, Reading, Reason, kind};

/// The standard counters that count in units of four bytes.
const DATA_COUNTERS: [&str; 4] =
    ["port_rcv_data", "port_xmit_data", "port_rcv_data_64", "port_xmit_data_64"];

// The kernel's own words, as far as rules go by them.
const NODE_TYPES: &[&str] = &["CA", "RNIC"];
const PORT_STATES: &[&str] = &["DOWN", "INIT", "ARMED", "ACTIVE", "ACTIVE_DEFER"];
const PHYSICAL_STATES: &[&str] = &["LinkUp"];
const LINK_LAYERS: &[&str] = &["InfiniBand", "Ethernet"];
const GID_TYPES: &[&str] = &["RoCE v2"];

kind! {
    /// An RDMA device.
    DEVICE = "rdma-device", named ["{name}"], fn device_rows(device: &Device, dir: &Dir) {
        /// Its name.
        name: String, Configuration + Numbered = Ok(device.name.clone());
        /// The address of its PCI function.
        pci_address: String, Configuration + Function = pci::address_behind(dir);
        /// The number of its subfunction, if it belongs to one and not to the PCI function itself.
        subfunction: u64, Configuration = net::subfunction(devices::hardware_of(dir).as_ref());
        /// For a software device such as rxe, the interface that it runs on.
        parent_netdev: String, Configuration = dir.text("parent");
        /// Its GUID.
        node_guid: String, Identity + Serial(6) + Settable = guid(dir, "node_guid");
        /// The GUID that the devices of one card share.
        sys_image_guid: String, Identity = guid(dir, "sys_image_guid");
        /// `CA`, `RNIC`, `switch` and so on.
        node_type: Choice as NODE_TYPES, Configuration = dir.parse("node_type", numbered_name);
        /// How it describes itself to the fabric, often with the host's name.
        node_description: String, Identity = dir.text("node_desc");
        /// Its firmware's version.
        firmware_version: String, Configuration = dir.text("fw_ver");
        /// The chip's type.
        hca_type: String, Configuration = dir.text("hca_type");
        /// The board's type, which decides the firmware that fits.
        board_id: String, Configuration = dir.text("board_id");
    }
}

kind! {
    /// A port of an `rdma-device`.
    PORT = "rdma-port", named ["{} port {number}"], fn port_rows(port: &Device, dir: &Dir) {
        /// Its number, from 1.
        number: u64, Configuration = port.number();
        /// `DOWN`, `INIT`, `ARMED` or `ACTIVE`.
        state: Choice as PORT_STATES, State = under_network_lock(|| dir.parse("state", numbered_name));
        /// `Polling`, `Disabled`, `LinkUp` and so on.
        physical_state: Choice as PHYSICAL_STATES, State = under_network_lock(|| dir.parse("phys_state", numbered_name));
        /// `InfiniBand` or `Ethernet`.
        link_layer: String as LINK_LAYERS, Configuration = dir.text("link_layer").and_then(|layer| known(layer, &["Unknown".into()]));
        /// Its signalling rate. A port that is down shows a placeholder, often 10.
        rate: f64 ["Gb/s"], State = under_network_lock(|| dir.parse("rate", rate)).and_then(|rate| known(rate, &[0.0]));
        /// Its local identifier on an InfiniBand subnet.
        lid: u64, Identity = under_network_lock(|| dir.hex("lid", 32)).and_then(|lid| known(lid, &[0, 0xffff]));
        /// The interface behind the first GID in use, on Ethernet.
        netdev: String, Configuration + Numbered = first_interface(dir);
        /// Its largest MTU. Mainline kernels do not show this in sysfs.
        max_mtu: u64 ["bytes"], Configuration = mtu(dir, "max_mtu");
        /// The MTU in use. Mainline kernels do not show this in sysfs.
        active_mtu: u64 ["bytes"], Configuration = mtu(dir, "active_mtu");
    }
}

kind! {
    /// An entry in use in the GID table of an `rdma-port`.
    GID = "rdma-gid", named ["{} GID {index}"], fn gid_rows(port: &Dir, index: u64, gid: Reading<String>) {
        /// Its place in the table.
        index: u64, Configuration = Ok(index);
        /// The GID.
        gid: String, Identity = gid;
        /// `IB/RoCE v1` or `RoCE v2`.
        gid_type: String as GID_TYPES, Configuration = gid_attribute(port, "types", index);
        /// The interface that it belongs to.
        netdev: String, Configuration + Numbered = gid_attribute(port, "ndevs", index);
    }
}

kind! {
    /// The standard counters of an `rdma-port`, under the kernel's names. They stop at their maximum.
    PORT_COUNTERS = "rdma-port-counters";
}

kind! {
    /// The driver's own counters for an `rdma-port`, under its names.
    PORT_DRIVER_COUNTERS = "rdma-port-driver-counters";
}

kind! {
    /// The driver's own counters for a whole `rdma-device`, under its names.
    DEVICE_COUNTERS = "rdma-device-counters";
}

pub fn device(device: &Device) -> Vec<Attribute> {
    device_rows(device, &device.dir)
}

pub fn port(port: &Device) -> Vec<Attribute> {
    port_rows(port, &port.dir)
}

pub fn gids(port: &Device) -> Vec<Object> {
    let Some(table) = port.dir.follow("gids") else { return Vec::new() };
    let entry = |index: u64| {
        let gid = table.shaped(&index.to_string(), |gid| gid.len() == 39 && is_hex_groups(gid, 4));
        let is_unused = match &gid {
            Ok(gid) => ["0000", "fe80"].contains(&&gid[..4]) && is_zero(&gid[4..]),
            Err(absence) => absence.reason == Reason::Unknown,
        };
        let id = format!("{}/gid/{index}", port.id);
        (!is_unused).then(|| GID.object(id, Some(&port.id), gid_rows(&port.dir, index, gid)))
    };
    table.numbered("").into_iter().filter_map(entry).collect()
}

pub fn standard_counters(port: &Device) -> Vec<Attribute> {
    let mut counters = [port.dir.counters("counters"), port.dir.counters("counters_ext")].concat();
    for counter in counters.iter_mut().filter(|counter| DATA_COUNTERS.contains(&&*counter.key)) {
        counter.unit = Some("4-byte words".into());
    }
    counters
}

pub fn driver_counters(port_or_device: &Device) -> Vec<Attribute> {
    port_or_device.dir.counters("hw_counters")
}

/// In a pod the first entries are the host's, and cannot be read.
fn first_interface(port: &Dir) -> Reading<String> {
    gid_attribute(port, "ndevs", 0).or_else(|absence| {
        let is_ethernet = port.text("link_layer").is_ok_and(|layer| layer == "Ethernet");
        let table = is_ethernet.then(|| port.below("gid_attrs/ndevs")).flatten();
        let first_in = |table: Dir| {
            table.numbered("").into_iter().find_map(|index| table.text(&index.to_string()).ok())
        };
        table.and_then(first_in).ok_or(absence)
    })
}

fn gid_attribute(port: &Dir, folder: &str, index: u64) -> Reading<String> {
    (port.follow(format!("gid_attrs/{folder}")))
        .ok_or_else(|| Reason::Unsupported.because("the kernel does not provide it"))?
        .text(&index.to_string())
}

fn guid(dir: &Dir, name: &str) -> Reading<String> {
    match dir.shaped(name, |guid| guid.len() == 19 && is_hex_groups(guid, 4))? {
        guid if is_zero(&guid) => Err(Reason::Unknown.because("none has been assigned")),
        guid => Ok(guid),
    }
}

fn is_zero(groups: &str) -> bool {
    groups.chars().all(|c| c == '0' || c == ':')
}

/// From `4: ACTIVE`.
fn numbered_name(text: &str) -> Option<Choice> {
    let (number, name) = text.split_once(": ")?;
    let is_name = name.chars().all(|c| c.is_ascii_graphic() || c == ' ');
    let name = (name != "<unknown>").then(|| name.into());
    is_name.then_some(Choice { number: number.parse().ok()?, name })
}

/// From `200 Gb/sec (2X NDR)`.
fn rate(text: &str) -> Option<f64> {
    text.split_once(" Gb/sec")?.0.parse().ok().filter(|rate: &f64| rate.is_finite() && *rate >= 0.0)
}

fn mtu(dir: &Dir, name: &str) -> Reading<u64> {
    known(dir.decimal::<u16>(name)?, &[0, u16::MAX]).map(Into::into)
}

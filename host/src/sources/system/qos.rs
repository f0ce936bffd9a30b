//! The settings that a fabric's ports must agree on.

use std::{io::IoSliceMut, os::fd::AsRawFd};

use nix::{
    errno::Errno,
    libc,
    sys::socket::{self, AddressFamily, MsgFlags, NetlinkAddr, SockFlag, SockProtocol, SockType},
};

use super::{
    devices::Device,
    ethtool::Driver,
    pci,
    sysfs::{Dir, is_hex_groups},
};
use crate::model::{Object, Reading, Reason, kind};

// From linux/dcbnl.h.
const IEEE_GET: u8 = 21;
const INTERFACE: u16 = 1;
const IEEE: u16 = 13;
const PFC: u16 = 2;
const APPLICATIONS: u16 = 3;
const BY_DSCP: u8 = 5;
pub const CONSTANTS: &[(&str, u64)] = &[
    ("DCB_CMD_IEEE_GET", IEEE_GET as u64),
    ("DCB_ATTR_IFNAME", INTERFACE as u64),
    ("DCB_ATTR_IEEE", IEEE as u64),
    ("DCB_ATTR_IEEE_PFC", PFC as u64),
    ("DCB_ATTR_IEEE_APP_TABLE", APPLICATIONS as u64),
    ("IEEE_8021QAZ_APP_SEL_DSCP", BY_DSCP as u64),
    ("__builtin_offsetof(struct ieee_pfc, pfc_en)", 1),
    ("__builtin_offsetof(struct dcb_app, selector)", 0),
];
const HEADERS: usize = size_of::<libc::nlmsghdr>() + 4;
const MEMBERSHIP_BIT: u64 = 0x8000;

kind! {
    /// What the subnet manager has given an InfiniBand `rdma-port`.
    SUBNET = "rdma-port-subnet", since "1.2", fn subnet_rows(port: &Dir) {
        /// The first half of its GID.
        prefix: String, Configuration + ModelName = folder(port, "gids")
            .and_then(|it| it.shaped("0", |gid| gid.len() == 39 && is_hex_groups(gid, 4)))
            .map(|gid| gid[..19].into());
        /// Its partition keys, in order. One below 0x8000 is a limited member's.
        pkeys: Vec<String>, Configuration + ModelName = folder(port, "pkeys").and_then(|it| partition_keys(&it));
    }
}

kind! {
    /// How an Ethernet `netdev` keeps RoCE from losing packets.
    QOS = "netdev-qos", since "1.2", fn qos_rows(dir: &Dir, settings: &Reading<Vec<u8>>) {
        /// The priorities that have priority flow control on.
        pfc: Vec<u64>, Configuration = part(settings, PFC).and_then(|it| it.get(1).copied().ok_or_else(untold)).map(priorities);
        /// Where it takes a packet's priority from: `dscp` or `pcp`.
        trust: String, Configuration = part(settings, APPLICATIONS)
            .map(|table| if attributes(table).any(|it| it.1.first() == Some(&BY_DSCP)) { "dscp" } else { "pcp" }.into());
        /// The priorities on which it both reports and obeys congestion marks. Only NVIDIA's own driver tells.
        ecn: Vec<u64>, Configuration = ecn(dir);
    }
}

pub fn subnet(port: &Device) -> Vec<Object> {
    let is_infiniband = port.dir.text("link_layer").is_ok_and(|it| it == "InfiniBand");
    Vec::from_iter(is_infiniband.then(|| SUBNET.detail_of(&port.id, subnet_rows(&port.dir))))
}

pub fn qos(interface: &Device) -> Vec<Object> {
    let dir = &interface.dir;
    if dir.decimal::<u16>("type") != Ok(libc::ARPHRD_ETHER) || pci::address_behind(dir).is_err() {
        return Vec::new();
    }
    let settings =
        Driver::about("the DCB settings", interface).ask(|_| ask_the_driver(&interface.name));
    vec![QOS.detail_of(&interface.id, qos_rows(dir, &settings))]
}

pub fn priorities(mask: u8) -> Vec<u64> {
    (0..8).filter(|it| mask >> it & 1 == 1).collect()
}

fn untold() -> crate::model::Absence {
    Reason::Unsupported.because("the driver does not provide it")
}

fn folder(dir: &Dir, name: &str) -> Reading<Dir> {
    dir.below(name).ok_or_else(untold)
}

fn partition_keys(table: &Dir) -> Reading<Vec<String>> {
    let keys = table.numbered("").into_iter().map(|index| table.hex(&index.to_string(), 16));
    let keys = std::collections::BTreeSet::from_iter(keys.collect::<Reading<Vec<_>>>()?);
    Ok(keys.iter().filter(|it| *it & !MEMBERSHIP_BIT != 0).map(|it| format!("{it:#06x}")).collect())
}

fn ecn(interface: &Dir) -> Reading<Vec<u64>> {
    let sides =
        [folder(interface, "ecn/roce_np/enable")?, folder(interface, "ecn/roce_rp/enable")?];
    let mut on = Vec::new();
    for priority in sides[0].numbered("") {
        let [reports, obeys] = sides.each_ref().map(|it| it.flag(&priority.to_string()));
        on.extend((reports? && obeys?).then_some(priority));
    }
    Ok(on)
}

fn part(settings: &Reading<Vec<u8>>, number: u16) -> Reading<&[u8]> {
    let find = |bytes, number| attributes(bytes).find(|it| it.0 == number).map(|it| it.1);
    find(settings.as_ref().map_err(Clone::clone)?, IEEE)
        .and_then(|it| find(it, number))
        .ok_or_else(untold)
}

/// Each with its number, without netlink's flags.
fn attributes(mut bytes: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    std::iter::from_fn(move || {
        let [a, b, c, d] = *bytes.first_chunk()?;
        let length = usize::from(u16::from_ne_bytes([a, b]));
        let value = bytes.get(4..length)?;
        bytes = bytes.get(length.next_multiple_of(4)..).unwrap_or_default();
        Some((u16::from_ne_bytes([c, d]) & 0x3fff, value))
    })
}

/// Gives the reply's attributes.
fn ask_the_driver(interface: &str) -> nix::Result<Vec<u8>> {
    let name = [interface.as_bytes(), &[0]].concat();
    let length = HEADERS + 4 + name.len().next_multiple_of(4);
    let mut request = [
        &(length as u32).to_ne_bytes()[..],
        &libc::RTM_GETDCB.to_ne_bytes(),
        &(libc::NLM_F_REQUEST as u16).to_ne_bytes(),
        &[0; 8],
        &[0, IEEE_GET, 0, 0],
        &(4 + name.len() as u16).to_ne_bytes(),
        &INTERFACE.to_ne_bytes(),
        &name,
    ]
    .concat();
    request.resize(length, 0);
    let socket = socket::socket(
        AddressFamily::Netlink,
        SockType::Raw,
        SockFlag::SOCK_CLOEXEC,
        SockProtocol::NetlinkRoute,
    )?;
    socket::sendto(socket.as_raw_fd(), &request, &NetlinkAddr::new(0, 0), MsgFlags::empty())?;
    let mut reply = vec![0; 32 << 10];
    let room = &mut [IoSliceMut::new(&mut reply)];
    let length =
        socket::recvmsg::<NetlinkAddr>(socket.as_raw_fd(), room, None, MsgFlags::empty())?.bytes;
    let (head, rest) = reply[..length].split_first_chunk::<HEADERS>().ok_or(Errno::EPROTO)?;
    if head[4..6] == (libc::NLMSG_ERROR as u16).to_ne_bytes() {
        let error = head.last_chunk().copied().map_or(0, i32::from_ne_bytes);
        return Err(Errno::from_raw(error.saturating_neg()));
    }
    Ok(rest.into())
}

//! The ways in which a plan can name a switch or a port.

use probe_host_sdk::join::PciAddress;

use super::Plug;
use crate::node::{End, Port};

pub fn plain(name: &str) -> String {
    name.trim().to_lowercase()
}

/// Without its domain.
pub fn short(name: &str) -> String {
    let is_an_address = name.starts_with(|it: char| it.is_ascii_digit());
    plain(name.split('.').next().filter(|_| !is_an_address).unwrap_or(name))
}

/// A managed switch describes itself as `MF0;NAME:MODEL/U1`.
pub fn shown(plug: &Plug) -> &str {
    plug.name.strip_prefix("MF0;").and_then(|it| it.rsplit_once(':')).map_or(&plug.name, |it| it.0)
}

pub fn of_plug(plug: &Plug) -> impl Iterator<Item = String> {
    let guid = plug.guid.iter().map(|it| format!("0x{it}"));
    guid.chain([plain(shown(plug)), short(shown(plug))])
}

pub fn of_switch(end: &End) -> impl Iterator<Item = String> {
    let names = end.switch_name.iter().flat_map(|it| [plain(it), short(it)]);
    [plain(&end.switch_id)].into_iter().chain(names)
}

/// By its RDMA device, its interface or its address, perhaps with its number after `/` or `:`.
pub fn is_called(port: &Port, label: &str) -> bool {
    let is_its_name = |name: &str| {
        let mut names = port.other_names.iter().chain([&port.port]);
        names.any(|it| it.eq_ignore_ascii_case(name))
            || PciAddress::parse(name).is_some_and(|it| Some(it.to_string()) == port.pci_address)
    };
    let with_number = label.rsplit_once(['/', ':']);
    is_its_name(label)
        || with_number.is_some_and(|(name, number)| {
            is_its_name(name) && number.parse() == Ok(port.port_number)
        })
}

pub fn ports_of(end: &End, is_infiniband: bool) -> impl Iterator<Item = String> {
    [&end.switch_port]
        .into_iter()
        .chain(&end.switch_port_description)
        .filter_map(move |it| port_key(it, is_infiniband))
}

/// What all spellings of one port share. `Ethernet1/3` and `Eth1/3` do, and so do the panel's `1/2/1` and InfiniBand's 3.
pub fn port_key(label: &str, is_infiniband: bool) -> Option<String> {
    let label = plain(label);
    let numbers = label.split(|it: char| !it.is_ascii_digit()).filter(|it| !it.is_empty());
    let numbers = numbers
        .map(|it| it.parse::<u16>().ok().map(u32::from))
        .collect::<Option<Vec<_>>>()
        .unwrap_or_default();
    if !is_infiniband {
        let is_a_port = !numbers.is_empty() && !label.contains([':', ' ']);
        return Some(if is_a_port { format!("{numbers:?}") } else { label });
    }
    let in_cage =
        |cage: u32, half: u32| (cage > 0 && (1..=2).contains(&half)).then(|| 2 * (cage - 1) + half);
    let letters = label.replace(|it: char| it.is_ascii_digit() || it == ' ', "");
    let number = match (&*letters, &numbers[..]) {
        ("" | "p" | "port" | "swp", &[number]) | ("/" | "ib/", &[1, number]) => Some(number),
        ("/" | "swp", &[cage, half]) | ("//" | "ib//", &[1, cage, half]) => in_cage(cage, half),
        ("swps", &[cage, half]) => in_cage(cage, half + 1),
        _ => None,
    };
    number.map(|it| it.to_string())
}

#[test]
fn a_panels_label_is_a_ports_number_or_is_refused() {
    for label in ["3", "P3", "1/3", "2/1", "1/2/1", "sw2p1", "swp2s0", "IB1/2/1"] {
        assert_eq!(port_key(label, true).as_deref(), Some("3"), "{label}");
    }
    for label in ["3-Jan", "03/01/2026", "2/3", "0/1", "", "3.0", "99999999999"] {
        assert_eq!(port_key(label, true), None, "{label}");
    }
    assert_eq!(port_key("Ethernet1/3", false), port_key("eth1/3", false));
    assert_ne!(port_key("swp1", false), port_key("swp1s0", false));
}

//! `gpus` and `nics`: a row for each, from whichever layer has the fact.

use std::collections::HashMap;

use super::{
    Cell, Column,
    rows::cell,
    schema::{INTEGER, REAL, TEXT},
};
use crate::{
    model::{AMD, NVIDIA, Object, PciIds, Value},
    snapshot::Snapshot,
    sources::system,
};

pub static ALL: [&View; 2] = [&GPUS, &NICS];

pub struct View {
    pub name: &'static str,
    pub description: &'static str,
    /// Those that a row's objects are found among. Each comes after the kind that it hangs on.
    pub layers: &'static [(&'static str, Link)],
    is_one: fn(PciIds) -> bool,
    columns: &'static [Merged],
}

/// How an object belongs to a PCI function.
pub enum Link {
    Itself,
    /// By its key `pci_address`.
    Address,
    /// It is the first child of the function's object of that kind.
    Below(&'static str),
}

/// A column's name, type and unit, and the kinds and keys to take it from. The first that has a value counts.
struct Merged(&'static str, &'static str, &'static str, &'static [(&'static str, &'static str)]);

const FUNCTION: &str = "pci-function";

static GPUS: View = View {
    name: "gpus",
    description: "Each physical GPU on PCI, with what the kernel, NVML and AMD SMI say of it.",
    layers: &[
        (FUNCTION, Link::Itself),
        ("pci-link", Link::Below(FUNCTION)),
        ("nvidia-gpu", Link::Below(FUNCTION)),
        ("gpu-firmware", Link::Below(FUNCTION)),
        ("kfd-node", Link::Address),
        ("gpu", Link::Address),
        ("gpu-status", Link::Below("gpu")),
        ("gpu-condition", Link::Below("gpu")),
        ("nvml-gpu", Link::Address),
        ("nvml-memory", Link::Below("nvml-gpu")),
        ("nvml-status", Link::Below("nvml-gpu")),
    ],
    is_one: PciIds::is_gpu,
    columns: &[
        Merged("pci_address", TEXT, "", &[(FUNCTION, "address")]),
        Merged("vendor", TEXT, "", &[(FUNCTION, "vendor_name")]),
        // The chip's name is the same on a node whose driver is down.
        Merged(
            "model",
            TEXT,
            "",
            &[(FUNCTION, "device_name"), ("nvml-gpu", "name"), ("gpu", "name")],
        ),
        Merged(
            "serial_number",
            TEXT,
            "",
            &[("nvml-gpu", "serial_number"), ("gpu", "serial_number")],
        ),
        Merged("part_number", TEXT, "", &[("nvml-gpu", "part_number")]),
        Merged(
            "uuid",
            TEXT,
            "",
            &[("nvml-gpu", "uuid"), ("nvidia-gpu", "uuid"), ("kfd-node", "unique_id")],
        ),
        Merged(
            "firmware_version",
            TEXT,
            "",
            &[
                ("nvml-gpu", "vbios_version"),
                ("nvidia-gpu", "vbios_version"),
                ("gpu-firmware", "vbios_version"),
            ],
        ),
        Merged("driver", TEXT, "", &[(FUNCTION, "driver")]),
        Merged(
            "driver_version",
            TEXT,
            "",
            &[(FUNCTION, "driver_version"), ("gpu", "driver_version")],
        ),
        Merged("numa_node", INTEGER, "", &[(FUNCTION, "numa_node")]),
        Merged("memory", INTEGER, "bytes", &[("nvml-memory", "total"), ("gpu", "vram_size")]),
        Merged(
            "temperature",
            INTEGER,
            "°C",
            &[("nvml-status", "temperature"), ("gpu-condition", "temperature")],
        ),
        Merged(
            "ecc_correctable",
            INTEGER,
            "",
            &[("nvml-memory", "ecc_correctable"), ("gpu-status", "ecc_correctable")],
        ),
        Merged(
            "ecc_uncorrectable",
            INTEGER,
            "",
            &[("nvml-memory", "ecc_uncorrectable"), ("gpu-status", "ecc_uncorrectable")],
        ),
        // AMD SMI gives the slot's link, where the function's own is inside the card.
        Merged(
            "link_width",
            INTEGER,
            "lanes",
            &[("gpu-status", "link_width"), ("pci-link", "width")],
        ),
        Merged(
            "max_link_width",
            INTEGER,
            "lanes",
            &[("gpu-status", "max_link_width"), ("pci-link", "max_width")],
        ),
        Merged("link_speed", REAL, "GT/s", &[("gpu-status", "link_speed"), ("pci-link", "speed")]),
        Merged(
            "max_link_speed",
            REAL,
            "GT/s",
            &[("gpu-status", "max_link_speed"), ("pci-link", "max_speed")],
        ),
    ],
};

static NICS: View = View {
    name: "nics",
    description: "Each physical network function on PCI, with its first interface and its first RDMA port.",
    layers: &[
        (FUNCTION, Link::Itself),
        ("pci-link", Link::Below(FUNCTION)),
        ("pci-vpd", Link::Below(FUNCTION)),
        ("devlink", Link::Below(FUNCTION)),
        ("netdev", Link::Address),
        ("ethtool", Link::Below("netdev")),
        ("rdma-device", Link::Address),
        ("rdma-port", Link::Below("rdma-device")),
    ],
    is_one: PciIds::is_network,
    columns: &[
        Merged("pci_address", TEXT, "", &[(FUNCTION, "address")]),
        Merged("vendor", TEXT, "", &[(FUNCTION, "vendor_name")]),
        Merged("model", TEXT, "", &[(FUNCTION, "device_name")]),
        Merged("interface", TEXT, "", &[("netdev", "name")]),
        Merged("rdma_device", TEXT, "", &[("rdma-device", "name")]),
        Merged(
            "serial_number",
            TEXT,
            "",
            &[("pci-vpd", "serial_number"), ("devlink", "board_serial_number")],
        ),
        Merged("part_number", TEXT, "", &[("pci-vpd", "part_number")]),
        Merged("board_id", TEXT, "", &[("rdma-device", "board_id")]),
        Merged(
            "firmware_version",
            TEXT,
            "",
            &[("rdma-device", "firmware_version"), ("ethtool", "firmware_version")],
        ),
        Merged("driver", TEXT, "", &[(FUNCTION, "driver")]),
        Merged(
            "driver_version",
            TEXT,
            "",
            &[(FUNCTION, "driver_version"), ("ethtool", "driver_version")],
        ),
        Merged("numa_node", INTEGER, "", &[(FUNCTION, "numa_node")]),
        Merged("address", TEXT, "", &[("netdev", "address")]),
        Merged("node_guid", TEXT, "", &[("rdma-device", "node_guid")]),
        Merged("mtu", INTEGER, "bytes", &[("netdev", "mtu")]),
        Merged("carrier", INTEGER, "", &[("netdev", "carrier")]),
        Merged("speed", INTEGER, "Mb/s", &[("netdev", "speed")]),
        Merged("link_layer", TEXT, "", &[("rdma-port", "link_layer")]),
        Merged("state", TEXT, "", &[("rdma-port", "state")]),
        Merged("rate", REAL, "Gb/s", &[("rdma-port", "rate")]),
        Merged("link_width", INTEGER, "lanes", &[("pci-link", "width")]),
        Merged("max_link_width", INTEGER, "lanes", &[("pci-link", "max_width")]),
        Merged("link_speed", REAL, "GT/s", &[("pci-link", "speed")]),
        Merged("max_link_speed", REAL, "GT/s", &[("pci-link", "max_speed")]),
    ],
};

impl View {
    pub(super) fn columns(&self) -> impl Iterator<Item = Column> {
        self.columns.iter().map(|&Merged(name, sql_type, unit, _)| Column {
            unit: Some(unit.into()).filter(|_| !unit.is_empty()),
            ..Column::new(name, sql_type)
        })
    }

    /// Whether its rows need that kind, or a vendor's columns do on this node.
    pub(super) fn depends_on(&self, kind: &str, snapshot: &Snapshot) -> bool {
        let vendor = [("nvml-gpu", NVIDIA), ("gpu", AMD)].into_iter().find(|(own, _)| *own == kind);
        let mut devices = snapshot.objects(FUNCTION).iter().filter_map(system::ids_if_physical);
        kind == FUNCTION
            || vendor.is_some_and(|(_, vendor)| {
                devices.any(|it| it.vendor == vendor && (self.is_one)(it))
            })
    }

    pub(super) fn rows(&self, snapshot: &Snapshot) -> Vec<Vec<Cell>> {
        let indexes = Vec::from_iter(
            self.layers.iter().map(|(kind, link)| index(snapshot.objects(kind), link)),
        );
        let row = |function: &Object| {
            let mut found = HashMap::<&str, &Object>::new();
            for ((kind, link), index) in self.layers.iter().zip(&indexes) {
                let object = match link {
                    Link::Itself => Some(function),
                    Link::Address => {
                        text(function, "address").and_then(|it| index.get(it).copied())
                    }
                    Link::Below(parent) => {
                        found.get(parent).and_then(|it| index.get(&*it.id).copied())
                    }
                };
                found.extend(object.map(|object| (*kind, object)));
            }
            let value = |(kind, key): &(&str, &str)| found.get(kind)?.value(key);
            self.columns.iter().map(|Merged(.., keys)| cell(keys.iter().find_map(value))).collect()
        };
        let is_one = |it: &&Object| system::ids_if_physical(it).is_some_and(self.is_one);
        snapshot.objects(FUNCTION).iter().filter(is_one).map(row).collect()
    }
}

/// The first object for each address or parent.
fn index<'a>(objects: &'a [Object], link: &Link) -> HashMap<&'a str, &'a Object> {
    let entry = |object: &'a Object| match link {
        Link::Itself => None,
        Link::Address => {
            Some((text(object, "pci_address").filter(|_| !stands_in(object))?, object))
        }
        Link::Below(_) => Some((object.parent.as_deref()?, object)),
    };
    objects.iter().rev().filter_map(entry).collect()
}

/// Whether it only shares a function's address: a subfunction, a child of another interface, or a switch's stand-in for a function.
fn stands_in(object: &Object) -> bool {
    object.value("subfunction").or(object.value("parent_netdev")).is_some()
        || object
            .value("ifindex")
            .zip(object.value("iflink"))
            .is_some_and(|(own, below)| own != below)
        || text(object, "port_name").is_some_and(|name| name.contains("pf"))
}

fn text<'a>(object: &'a Object, key: &str) -> Option<&'a str> {
    if let Value::Text(text) = object.value(key)? { Some(text) } else { None }
}

#[test]
fn each_column_is_made_of_keys_that_have_its_unit() {
    for view in ALL {
        for Merged(name, _, unit, keys) in view.columns {
            for (kind, key) in *keys {
                assert!(view.layers.iter().any(|(layer, _)| layer == kind), "{kind}");
                let row = crate::sources::kind_named(kind).and_then(|(_, kind)| kind.row(key));
                assert_eq!(row.map(|row| row.unit.unwrap_or_default()), Some(*unit), "{name}");
            }
        }
    }
}

//! `gpus` and `nics`: a row for each, as the model joins the sources.

use probe_host_model::{
    catalogue::system::{declared_card, netdev, pci_function, rdma_device, rdma_port},
    class,
    device::{self, *},
    join::{PciAddress, PciTree},
    nics::Network,
    pci_ids::{AMD, NVIDIA, PciIds},
};

use super::{
    Cell, Column,
    rows::cell,
    schema::{INTEGER, REAL, TEXT},
};
use crate::{model::Object, snapshot::Snapshot};

pub static ALL: [&View; 2] = [&GPUS, &NICS];

pub struct View {
    pub name: &'static str,
    pub description: &'static str,
    /// Those that its facts are found among.
    pub kinds: &'static [&'static str],
    is_one: fn(PciIds) -> bool,
    /// Each with its name, type and unit.
    columns: &'static [(&'static str, &'static str, &'static str, Fact)],
}

#[rustfmt::skip]
static GPUS: View = View {
    name: "gpus",
    description: "Each physical GPU on PCI, and each card that a plugin describes, with what the kernel, NVML, AMD SMI and that plugin say of it.",
    kinds: &[
        "pci-function", "pci-link", "nvidia-gpu", "nvidia-module", "gpu-firmware", "kfd-node",
        "gpu", "gpu-status", "gpu-condition", "nvml-gpu", "nvml-memory", "nvml-status", "declared-card",
    ],
    is_one: PciIds::is_gpu,
    columns: &[
        ("pci_address", TEXT, "", &[(&FUNCTION, "address")]),
        ("vendor", TEXT, "", &[(&FUNCTION, "vendor_name")]),
        // The chip's name is the same on a node whose driver is down.
        ("model", TEXT, "", &[(&FUNCTION, "device_name"), (&NVML, "name"), (&SMI, "name")]),
        ("serial_number", TEXT, "", SERIAL_NUMBER),
        ("part_number", TEXT, "", PART_NUMBER),
        ("uuid", TEXT, "", UNIQUE_ID),
        ("firmware_version", TEXT, "", FIRMWARE_VERSION),
        ("driver", TEXT, "", DRIVER),
        ("driver_version", TEXT, "", DRIVER_VERSION),
        ("numa_node", INTEGER, "", &[(&FUNCTION, "numa_node")]),
        ("memory", INTEGER, "bytes", &[(&NVML_MEMORY, "total"), (&SMI, "vram_size"), (&DECLARED, "memory")]),
        ("temperature", INTEGER, "°C", &[(&NVML_STATUS, "temperature"), (&SMI_CONDITION, "temperature"), (&DECLARED, "temperature")]),
        ("ecc_correctable", INTEGER, "", &[(&NVML_MEMORY, "ecc_correctable"), (&SMI_STATUS, "ecc_correctable"), (&DECLARED, "corrected_errors")]),
        ("ecc_uncorrectable", INTEGER, "", &[(&NVML_MEMORY, "ecc_uncorrectable"), (&SMI_STATUS, "ecc_uncorrectable"), (&DECLARED, "uncorrected_errors")]),
        ("link_width", INTEGER, "lanes", &[(&SMI_STATUS, "link_width"), (&SLOT_LINK, "width")]),
        ("max_link_width", INTEGER, "lanes", &[(&SMI_STATUS, "max_link_width"), (&SLOT_LINK, "max_width")]),
        ("link_speed", REAL, "GT/s", &[(&SMI_STATUS, "link_speed"), (&SLOT_LINK, "speed")]),
        ("max_link_speed", REAL, "GT/s", &[(&SMI_STATUS, "max_link_speed"), (&SLOT_LINK, "max_speed")]),
    ],
};

#[rustfmt::skip]
static NICS: View = View {
    name: "nics",
    description: "Each physical network function on PCI, with its first interface and the first RDMA port that jobs use.",
    kinds: &["pci-function", "pci-link", "pci-vpd", "devlink", "netdev", "ethtool", "rdma-device", "rdma-port"],
    is_one: PciIds::is_network,
    columns: &[
        ("pci_address", TEXT, "", &[(&FUNCTION, "address")]),
        ("vendor", TEXT, "", &[(&FUNCTION, "vendor_name")]),
        ("model", TEXT, "", &[(&FUNCTION, "device_name")]),
        ("interface", TEXT, "", &[(&INTERFACE, "name")]),
        ("rdma_device", TEXT, "", &[(&JOB_DEVICE, "name")]),
        ("serial_number", TEXT, "", SERIAL_NUMBER),
        ("part_number", TEXT, "", PART_NUMBER),
        ("board_id", TEXT, "", &[(&RDMA, "board_id")]),
        ("firmware_version", TEXT, "", FIRMWARE_VERSION),
        ("driver", TEXT, "", DRIVER),
        ("driver_version", TEXT, "", DRIVER_VERSION),
        ("numa_node", INTEGER, "", &[(&FUNCTION, "numa_node")]),
        ("address", TEXT, "", &[(&INTERFACE, "address")]),
        ("node_guid", TEXT, "", UNIQUE_ID),
        ("mtu", INTEGER, "bytes", &[(&INTERFACE, "mtu")]),
        ("carrier", INTEGER, "", &[(&INTERFACE, "carrier")]),
        ("speed", INTEGER, "Mb/s", &[(&INTERFACE, "speed")]),
        ("link_layer", TEXT, "", &[(&JOB_PORT, "link_layer")]),
        ("state", TEXT, "", &[(&JOB_PORT, "state")]),
        ("rate", REAL, "Gb/s", &[(&PORT_WITH_A_RATE, "rate")]),
        ("link_width", INTEGER, "lanes", &[(&SLOT_LINK, "width")]),
        ("max_link_width", INTEGER, "lanes", &[(&SLOT_LINK, "max_width")]),
        ("link_speed", REAL, "GT/s", &[(&SLOT_LINK, "speed")]),
        ("max_link_speed", REAL, "GT/s", &[(&SLOT_LINK, "max_speed")]),
    ],
};

/// A view's own kinds, so that its rows do not depend on what else a query reads.
struct Chosen<'a>(Vec<(&'static str, &'a [Object])>);

impl device::Objects for Chosen<'_> {
    fn all(&self, kind: &'static str) -> &[Object] {
        self.0.iter().find(|it| it.0 == kind).map_or(&[], |it| it.1)
    }
}

impl View {
    pub(super) fn columns(&self) -> impl Iterator<Item = Column> {
        self.columns.iter().map(|&(name, sql_type, unit, _)| Column {
            unit: Some(unit.into()).filter(|_| !unit.is_empty()),
            ..Column::new(name, sql_type)
        })
    }

    /// Whether its rows need that kind, or a vendor's columns do on this node.
    pub(super) fn depends_on(&self, kind: &str, snapshot: &Snapshot) -> bool {
        let vendor = [(NVML.0, NVIDIA), (SMI.0, AMD)].into_iter().find(|(own, _)| *own == kind);
        let mut devices = snapshot.objects(FUNCTION.0).iter().filter(|it| self.has_row(it));
        kind == FUNCTION.0
            || vendor.is_some_and(|it| devices.any(|own| class::ids_of(own).vendor == it.1))
    }

    fn has_row(&self, function: &Object) -> bool {
        (self.is_one)(class::ids_of(function))
            && function.get(pci_function::PHYSICAL_FUNCTION).is_none()
    }

    pub(super) fn rows(&self, snapshot: &Snapshot) -> Vec<Vec<Cell>> {
        let objects = &Chosen(self.kinds.iter().map(|&it| (it, snapshot.objects(it))).collect());
        let tree = &PciTree::new(objects.all(FUNCTION.0));
        let (netdevs, devices) =
            (objects.all(netdev::KIND_NAME), objects.all(rdma_device::KIND_NAME));
        let ports = &objects.all(rdma_port::KIND_NAME).to_vec().into();
        let nics = &Network { netdevs, devices, ports, settings: None }.functions(tree);
        let devices = Devices { tree, nics, objects };
        let row = |(at, _)| self.columns.iter().map(|it| cell(devices.value(at, it.3))).collect();
        let declared = objects.all(DECLARED.0);
        let address = |card| PciAddress::of(card, declared_card::PCI_ADDRESS);
        let has_row = |(at, function): &(_, &Object)| {
            self.has_row(function) || declared.iter().any(|it| address(it) == Some(*at))
        };
        let row_off_pci =
            |card| self.columns.iter().map(|it| cell(device::declared_value(card, it.3))).collect();
        let off_pci = declared.iter().filter(|it| address(it).is_none()).map(row_off_pci);
        tree.iter().filter(has_row).map(row).chain(off_pci).collect()
    }
}

#[test]
fn each_column_is_made_of_keys_that_have_its_unit() {
    for view in ALL {
        for (name, _, unit, fact) in view.columns {
            assert!(fact.iter().any(|(origin, _)| view.kinds.contains(&origin.0)), "{name}");
            for (origin, key) in *fact {
                let row = crate::sources::kind_named(origin.0).and_then(|(_, kind)| kind.row(key));
                assert_eq!(row.map(|row| row.unit.unwrap_or_default()), Some(*unit), "{name}");
            }
        }
    }
}

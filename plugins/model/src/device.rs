//! One device, with each fact from whichever source has it. `query`, tickets and findings all go by this.

use std::collections::BTreeMap;

use crate::{
    Object, Value,
    catalogue::{amdsmi::*, nvml::*, system::*},
    class, gpus,
    join::{self, PciAddress, PciTree},
    nics::{self, Nic},
};

/// A node's objects, live or from a snapshot.
pub trait Objects {
    fn all(&self, kind: &'static str) -> &[Object];

    /// At least those of this parent.
    fn children(&self, kind: &'static str, _parent: &Object) -> &[Object] {
        self.all(kind)
    }
}

/// A kind, and how its object belongs to a device.
pub struct Origin(pub &'static str, Join);

enum Join {
    Itself,
    /// It is a detail of the function whose link is the slot's.
    AtTheSlot,
    Below(&'static Origin),
    /// It has the address of a GPU of this vendor. No other device starts that vendor's library.
    Gpu(u64),
    Nic(for<'a> fn(&Nic<'a>) -> Option<&'a Object>),
    /// It is the one object of the driver with this name.
    Driver(&'static str),
    /// It has the address of a drive.
    Drive,
    /// It has the address of any function.
    Address,
}

pub const FUNCTION: Origin = Origin(pci_function::KIND_NAME, Join::Itself);
pub const SLOT_LINK: Origin = Origin(pci_link::KIND_NAME, Join::AtTheSlot);
pub const INTERFACE: Origin =
    Origin(netdev::KIND_NAME, Join::Nic(|it| it.netdevs.first().copied()));
/// The function's own, which a subfunction's may stand in for.
pub const RDMA: Origin = Origin(rdma_device::KIND_NAME, Join::Nic(|it| it.rdma));
pub const JOB_DEVICE: Origin = Origin(rdma_device::KIND_NAME, Join::Nic(|it| it.job_device()));
pub const JOB_PORT: Origin = Origin(rdma_port::KIND_NAME, Join::Nic(job_port));
pub const PORT_WITH_A_RATE: Origin = Origin(
    rdma_port::KIND_NAME,
    Join::Nic(|it| job_port(it).filter(|port| nics::signalling_rate(port).is_some())),
);
pub const NVML: Origin = Origin(nvml_gpu::KIND_NAME, Join::Gpu(gpus::NVIDIA));
pub const NVML_MEMORY: Origin = Origin(nvml_memory::KIND_NAME, Join::Below(&NVML));
pub const NVML_STATUS: Origin = Origin(nvml_status::KIND_NAME, Join::Below(&NVML));
pub const SMI: Origin = Origin(gpu::KIND_NAME, Join::Gpu(gpus::AMD));
pub const SMI_STATUS: Origin = Origin(gpu_status::KIND_NAME, Join::Below(&SMI));
pub const SMI_CONDITION: Origin = Origin(gpu_condition::KIND_NAME, Join::Below(&SMI));
/// The host makes none for a device that another source reads.
pub const DECLARED: Origin = Origin(declared_card::KIND_NAME, Join::Address);
const DRIVE: Origin = Origin("drive", Join::Drive);
const KFD: Origin = Origin(kfd_node::KIND_NAME, Join::Gpu(gpus::AMD));
const NVIDIA: Origin = Origin(nvidia_gpu::KIND_NAME, Join::Below(&FUNCTION));
const NVIDIA_MODULE: Origin = Origin(nvidia_module::KIND_NAME, Join::Driver("nvidia"));
const VBIOS: Origin = Origin(gpu_firmware::KIND_NAME, Join::Below(&FUNCTION));
const VPD: Origin = Origin(pci_vpd::KIND_NAME, Join::Below(&FUNCTION));
const DEVLINK: Origin = Origin(devlink::KIND_NAME, Join::Below(&FUNCTION));
const ETHTOOL: Origin = Origin(ethtool::KIND_NAME, Join::Below(&INTERFACE));

/// The keys that can tell one thing of a device. The first that has a value counts.
pub type Fact = &'static [(&'static Origin, &'static str)];

pub const PRODUCT_NAME: Fact =
    &[(&NVML, "name"), (&SMI, "name"), (&DRIVE, "model"), (&VPD, "product_name")];
pub const PART_NUMBER: Fact =
    &[(&NVML, "part_number"), (&VPD, "part_number"), (&DECLARED, "part_number")];
pub const SERIAL_NUMBER: Fact = &[
    (&NVML, "serial_number"),
    (&SMI, "serial_number"),
    (&DRIVE, "serial_number"),
    (&VPD, "serial_number"),
    (&DEVLINK, "board_serial_number"),
    (&DECLARED, "serial_number"),
];
/// A UUID or a GUID.
pub const UNIQUE_ID: Fact =
    &[(&NVML, "uuid"), (&NVIDIA, "uuid"), (&KFD, "unique_id"), (&RDMA, "node_guid")];
pub const FIRMWARE_VERSION: Fact = &[
    (&NVML, "vbios_version"),
    (&NVIDIA, "vbios_version"),
    (&VBIOS, "vbios_version"),
    (&DRIVE, "firmware_version"),
    (&RDMA, "firmware_version"),
    (&ETHTOOL, "firmware_version"),
    (&DECLARED, "firmware_version"),
];
pub const DRIVER: Fact = &[(&FUNCTION, "driver")];
pub const DRIVER_VERSION: Fact = &[
    (&FUNCTION, "driver_version"),
    (&NVIDIA_MODULE, "version"),
    (&SMI, "driver_version"),
    (&ETHTOOL, "driver_version"),
];

pub const MODULE_NUMBER: Fact = &[(&NVML, "module_id")];
/// The counts of a GPU's repairs to its memory, each with its words.
pub const REPAIRS: [(&str, Fact); 5] = [
    ("rows remapped for uncorrectable errors", &[(&NVML_MEMORY, "remapped_uncorrectable")]),
    ("rows remapped for corrected errors", &[(&NVML_MEMORY, "remapped_correctable")]),
    ("pages retired for uncorrectable errors", &[(&NVML_MEMORY, "retired_uncorrectable")]),
    ("pages retired for corrected errors", &[(&NVML_MEMORY, "retired_correctable")]),
    ("bad pages", &[(&SMI_CONDITION, "bad_pages")]),
];

/// Whether asking for it starts a vendor's library. Its details are asked for only if it is there.
pub fn is_a_librarys(kind: &str) -> bool {
    [NVML.0, SMI.0].contains(&kind)
}

/// Of a `declared-card` that has no address, and so no other source.
pub fn declared_value(card: &Object, fact: Fact) -> Option<&Value> {
    fact.iter().filter(|it| it.0.0 == DECLARED.0).find_map(|it| card.value(it.1))
}

fn job_port<'a>(nic: &Nic<'a>) -> Option<&'a Object> {
    nic.job_ports.iter().map(|it| it.rdma).min_by_key(|it| it.get(rdma_port::NUMBER))
}

/// A node's devices.
#[derive(Clone, Copy)]
pub struct Devices<'a> {
    pub tree: &'a PciTree<'a>,
    pub nics: &'a [Nic<'a>],
    pub objects: &'a dyn Objects,
}

impl<'a> Devices<'a> {
    /// It asks only for the objects that it needs.
    pub fn value(self, address: PciAddress, fact: Fact) -> Option<&'a Value> {
        fact.iter().find_map(|(origin, key)| self.object(address, origin)?.value(key))
    }

    pub fn text(self, address: PciAddress, fact: Fact) -> Option<String> {
        if let Value::Text(text) = self.value(address, fact)? { Some(text.clone()) } else { None }
    }

    fn object(self, address: PciAddress, Origin(kind, join): &Origin) -> Option<&'a Object> {
        let (function, objects) = (self.tree.get(address)?, self.objects);
        let detail = |parent: &Object| {
            objects.children(kind, parent).iter().find(|it| it.parent.as_ref() == Some(&parent.id))
        };
        let at_its_address = || {
            objects
                .all(kind)
                .iter()
                .find(|it| PciAddress::of(it, gpu::PCI_ADDRESS) == Some(address))
        };
        match *join {
            Join::Itself => Some(function),
            Join::AtTheSlot => {
                let end = || self.tree.get(self.tree.card_end(address));
                detail(self.tree.get(self.tree.card(address)).or_else(end)?)
            }
            Join::Below(parent) => detail(self.object(address, parent)?),
            Join::Gpu(vendor) => {
                Some(class::ids_of(function)).filter(|it| it.vendor == vendor && it.is_gpu())?;
                at_its_address()
            }
            Join::Drive => class::is_drive(function).then(at_its_address)?,
            Join::Address => at_its_address(),
            Join::Nic(of) => of(self.nics.iter().find(|it| it.address == Some(address))?),
            Join::Driver(name) => {
                function.get(pci_function::DRIVER).filter(|it| *it == name)?;
                objects.all(kind).first()
            }
        }
    }
}

/// Where the node has GPUs, accelerators, the GPUs' switches, NICs and NVMe drives, by [their ids](join::ids).
pub fn census(tree: &PciTree) -> BTreeMap<String, Vec<PciAddress>> {
    let own = gpus::functions(tree, |ids| ids.is_gpu() || ids.is_network() || ids.is_drive())
        .map(|it| it.0);
    let mut census = BTreeMap::<_, Vec<_>>::new();
    for address in own.chain(gpus::other_accelerators(tree)).chain(gpus::switches(tree)) {
        if let Some(ids) = tree.get(address).and_then(join::ids) {
            census.entry(ids).or_default().push(address);
        }
    }
    census
}

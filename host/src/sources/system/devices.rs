//! Lists devices and leaves out the excluded ones. It reads nothing that reaches a device.

use std::{collections::HashMap, path::Path};

use super::{
    kfd,
    sysfs::{self, Dir},
};
use crate::{
    model::{Cause, Fault, PciAddress, Reading, Reason},
    sources::{Settings, Sink},
};

pub const PCI_FUNCTIONS: &str = "bus/pci/devices";
pub const NETDEVS: &str = "class/net";
pub const RDMA_DEVICES: &str = "class/infiniband";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Family {
    PciFunctions,
    PciSlots,
    /// What `--exclude` names, of which nothing may be read.
    Exclusions,
    Netdevs,
    RdmaDevices,
    RdmaPorts,
    NumaNodes,
    KfdNodes,
    MemoryControllers,
    SensorChips,
    /// NVMe controllers, and the other disks that cannot be taken out.
    Drives,
    Raids,
    /// One device, which stands for the whole machine.
    Machine,
}

#[derive(Clone)]
pub struct Device {
    /// The id of its object, and of that object's parent.
    pub id: String,
    pub parent: Option<String>,
    pub name: String,
    pub dir: Dir,
}

pub struct Devices {
    sys: Dir,
    /// What the user typed, and the folder below which nothing is read.
    exclusions: Vec<(String, Option<Dir>)>,
    /// Each with why it may lack some.
    listed: HashMap<Family, (Vec<Device>, Option<Fault>)>,
}

impl Devices {
    pub fn new(settings: &Settings) -> Result<Self, Fault> {
        let root = settings.sysroot.as_ref().map_or(Path::new("/"), Path::new);
        let is_filled = |sys: &Dir| sys.entries().is_ok_and(|entries| !entries.is_empty());
        let sys = Dir::root(root).ok().and_then(|root| root.follow("sys")).filter(is_filled);
        let sys = sys.ok_or_else(|| {
            let path = root.join("sys");
            Cause::NoDriver
                .because(format!("{} is empty or unreadable", path.display()))
                .advising("mount sysfs there")
        })?;
        let exclusion = |name: &String| (name.clone(), locate(&sys, name.trim()));
        let exclusions = settings.exclude.iter().map(exclusion).collect();
        Ok(Self { sys, exclusions, listed: HashMap::new() })
    }

    pub fn excluded(&self) -> impl Iterator<Item = &Dir> {
        self.exclusions.iter().flat_map(|(_, dir)| dir)
    }

    pub fn excludes_one_driven_by(&self, driver: &str) -> bool {
        self.driven_by(driver).iter().any(|dir| self.is_excluded(dir))
    }

    /// The PCI functions, excluded or not. A capture may lack the driver's own list of them.
    pub fn driven_by(&self, driver: &str) -> Vec<Dir> {
        let listed = members(&self.sys, &[&format!("bus/pci/drivers/{driver}")]).into_iter();
        let listed = Vec::from_iter(listed.filter(|dir| dir.name().parse::<PciAddress>().is_ok()));
        let is_bound = |dir: &Dir| dir.link_name("driver").is_ok_and(|it| it == driver);
        if listed.is_empty() {
            return members(&self.sys, &[PCI_FUNCTIONS]).into_iter().filter(is_bound).collect();
        }
        listed
    }

    pub fn excludes(&self, function: PciAddress) -> bool {
        self.sys
            .follow(format!("{PCI_FUNCTIONS}/{function}"))
            .is_some_and(|dir| self.is_excluded(&dir))
    }

    pub fn excludes_a_nic(&self) -> bool {
        members(&self.sys, &[NETDEVS, RDMA_DEVICES]).iter().any(|dir| self.is_excluded(dir))
    }

    pub fn sys(&self) -> &Dir {
        &self.sys
    }

    pub fn unmatched_exclusions(&self) -> impl Iterator<Item = &String> {
        self.exclusions.iter().filter(|(_, dir)| dir.is_none()).map(|(name, _)| name)
    }

    pub fn of(&mut self, family: Family, sink: &mut Sink) -> Result<&[Device], Fault> {
        self.sys.take_unlisted();
        if !self.listed.contains_key(&family) {
            let devices = match family {
                Family::PciFunctions => {
                    let mut functions = self.class(PCI_FUNCTIONS, "pci", sink)?;
                    functions.retain(|function| function.name.parse::<PciAddress>().is_ok());
                    functions
                        .sort_by_cached_key(|function| function.name.parse::<PciAddress>().ok());
                    functions
                }
                Family::Exclusions => Vec::from_iter(self.excluded().map(|dir| Device {
                    id: format!("excluded/{}", dir.name()),
                    parent: None,
                    name: dir.name(),
                    dir: dir.clone(),
                })),
                Family::PciSlots => self.class("bus/pci/slots", "slot", sink)?,
                Family::Netdevs => self.class(NETDEVS, "netdev", sink)?,
                Family::RdmaDevices => self.class(RDMA_DEVICES, "rdma", sink)?,
                Family::RdmaPorts => (self.of(Family::RdmaDevices, sink)?.iter())
                    .flat_map(|device| {
                        numbered(device.dir.follow("ports"), "", &device.id, Some(&device.id))
                    })
                    .collect(),
                Family::KfdNodes => kfd_nodes(&self.sys)
                    .into_iter()
                    .filter(|node| !self.is_excluded_gpu(node))
                    .collect(),
                Family::Machine => vec![Device {
                    id: "machine".into(),
                    parent: None,
                    name: String::new(),
                    dir: self.sys.clone(),
                }],
                Family::MemoryControllers => {
                    numbered(self.sys.follow("devices/system/edac/mc"), "mc", "memory", None)
                }
                Family::SensorChips => self.class("class/hwmon", "sensor", sink)?,
                Family::Drives => {
                    let is_fixed = |it: &Device| {
                        it.dir.flag("removable") == Ok(false) && it.dir.follow("device").is_some()
                    };
                    let may_be_one = |name: &str| {
                        !["nvme", "loop", "ram", "zram", "dm-", "md", "nbd"]
                            .iter()
                            .any(|it| name.starts_with(it))
                    };
                    let disks = self
                        .some_of_class("block", "drive", may_be_one, sink)?
                        .into_iter()
                        .filter(is_fixed);
                    self.class("class/nvme", "drive", sink)?.into_iter().chain(disks).collect()
                }
                Family::Raids => {
                    let is_one = |name: &str| name.starts_with("md");
                    self.some_of_class("block", "raid", is_one, sink)?
                }
                Family::NumaNodes => {
                    numbered(self.sys.follow("devices/system/node"), "node", "numa", None)
                }
            };
            self.listed.insert(family, (devices, self.sys.take_unlisted()));
        }
        Ok(&self.listed[&family].0)
    }

    /// Why a family that has been listed may lack some devices.
    pub fn gap_in(&self, family: Family) -> Option<Fault> {
        self.listed.get(&family)?.1.clone()
    }

    fn class(&self, folder: &str, id_prefix: &str, sink: &mut Sink) -> Result<Vec<Device>, Fault> {
        self.some_of_class(folder, id_prefix, |_| true, sink)
    }

    fn some_of_class(
        &self,
        folder: &str,
        id_prefix: &str,
        is_wanted: fn(&str) -> bool,
        sink: &mut Sink,
    ) -> Result<Vec<Device>, Fault> {
        let unlisted = |error| sysfs::unlisted(&self.sys.path().join(folder), &error);
        let Some(class) = self.sys.try_follow(folder).map_err(unlisted)? else {
            return Ok(Vec::new());
        };
        let mut names = class.entries().map_err(unlisted)?;
        names.retain(|it| is_wanted(&it.to_string_lossy()));
        names.sort_by(|a, b| alphanumeric_sort::compare_os_str(a, b));

        let mut devices = Vec::new();
        for name in names {
            match class.follow(&name) {
                // `bonding_masters` is a plain file among the interfaces.
                Some(dir) if !dir.path().is_dir() || self.is_excluded(&dir) => {}
                Some(dir) => {
                    // An interface's name can hold any bytes.
                    let id = format!("{id_prefix}/{}", name.as_encoded_bytes().escape_ascii());
                    devices.push(Device {
                        id,
                        parent: None,
                        name: name.to_string_lossy().into(),
                        dir,
                    });
                }
                // Captures leave out the folders of virtual devices.
                None if is_virtual_link(&class.path().join(&name)) => {}
                None => sink.warn(format!(
                    "skipping {}: the symbolic link is broken",
                    class.path().join(name).display()
                )),
            }
        }
        Ok(devices)
    }

    /// A node's properties come from the driver's own tables, so reading them reaches no GPU.
    fn is_excluded_gpu(&self, node: &Device) -> bool {
        let function = || {
            let card = kfd::pci_address_of(&node.dir).ok()?.first_function();
            self.sys.follow(format!("{PCI_FUNCTIONS}/{card}"))
        };
        self.excluded().next().is_some()
            && function().is_some_and(|function| self.is_excluded(&function))
    }

    pub fn is_excluded(&self, dir: &Dir) -> bool {
        self.excluded().any(|excluded| {
            let is_below = |dir: &Dir| dir.path().starts_with(excluded.path());
            is_below(dir) || dir.follow("device").as_ref().is_some_and(is_below)
        })
    }
}

/// Where the links in these folders lead.
pub fn members(sys: &Dir, folders: &[&str]) -> Vec<Dir> {
    let folders = folders.iter().filter_map(|folder| sys.follow(folder));
    folders
        .flat_map(|folder| {
            folder
                .entries()
                .unwrap_or_default()
                .into_iter()
                .filter_map(move |name| folder.follow(name))
        })
        .collect()
}

/// The folder of the hardware that a user means: for an interface or RDMA device, its PCI function's.
fn locate(sys: &Dir, name: &str) -> Option<Dir> {
    if let Ok(address) = name.parse::<PciAddress>() {
        let in_tree = || {
            members(sys, &[NETDEVS, RDMA_DEVICES])
                .iter()
                .filter_map(function_of)
                .find(|dir| dir.name().parse() == Ok(address))
        };
        return sys.follow(format!("{PCI_FUNCTIONS}/{address}")).or_else(in_tree);
    }
    if matches!(name, "" | "." | "..") || name.contains('/') {
        return None;
    }
    let dir =
        [NETDEVS, RDMA_DEVICES].iter().find_map(|class| sys.follow(format!("{class}/{name}")))?;
    Some(function_of(&dir).unwrap_or(dir))
}

/// The hardware behind a member of a class, such as an interface.
pub fn hardware_of(member: &Dir) -> Option<Dir> {
    // Captures lose the `device` link but keep the place: HARDWARE/net/eth0.
    let by_place = || {
        let place: Vec<_> = member.lineage().skip(2).collect();
        let is_physical = place.ends_with(&["devices", "sys"])
            && place.len() > 2
            && !place.ends_with(&["virtual", "devices", "sys"]);
        is_physical.then(|| member.follow("../.."))?
    };
    member.follow("device").or_else(by_place)
}

/// The PCI function that is that hardware. A USB adapter has none: its controller is not a NIC.
pub fn function_of(member: &Dir) -> Option<Dir> {
    let is_function = |dir: &Dir| dir.name().parse::<PciAddress>().is_ok();
    let hardware = hardware_of(member)?;
    // virtio and auxiliary devices sit one level below their function.
    if is_function(&hardware) { Some(hardware) } else { hardware.follow("..").filter(is_function) }
}

pub fn kfd_nodes(sys: &Dir) -> Vec<Device> {
    let places = ["devices/virtual/kfd/kfd/topology/nodes", "class/kfd/kfd/topology/nodes"];
    numbered(places.iter().find_map(|place| sys.below(place)), "", "kfd", None)
}

fn is_virtual_link(link: &Path) -> bool {
    link.read_link().is_ok_and(|target| target.iter().any(|folder| folder == "virtual"))
}

fn numbered(
    folder: Option<Dir>,
    prefix: &str,
    id_prefix: &str,
    parent: Option<&str>,
) -> Vec<Device> {
    let Some(folder) = folder else { return Vec::new() };
    let device = |number: u64| {
        Some(Device {
            id: format!("{id_prefix}/{number}"),
            parent: parent.map(Into::into),
            name: number.to_string(),
            dir: folder.below(format!("{prefix}{number}"))?,
        })
    };
    folder.numbered(prefix).into_iter().filter_map(device).collect()
}

impl Device {
    /// The number that names a port or a node.
    pub fn number(&self) -> Reading<u64> {
        self.name.parse().map_err(|_| Reason::Malformed.because("its name is no number"))
    }
}

//! The kernel's view: sysfs, the ethtool ioctl and devlink. It needs no root.

mod bundles;
pub mod cables;
mod caller;
mod clock;
mod config_space;
mod crash;
mod device_file;
mod devices;
mod devlink;
pub mod ethtool;
mod exclusions;
pub mod files;
mod job_limits;
mod kernel;
mod kfd;
mod net;
mod netlink;
mod network;
mod numa;
pub mod nvidia;
mod parameters;
mod patience;
mod pci;
mod pci_details;
mod pci_names;
mod platform;
pub mod processes;
pub mod qos;
mod rdma;
mod rdma_files;
pub mod reads;
pub mod rocm;
mod sensors;
pub mod storage;
mod sysfs;
pub mod uplinks;
mod usage;
mod vpd;
mod watchdog;

use std::{collections::HashMap, path::Path, sync::Arc};

pub use self::{caller::if_set, net::known_speed, sysfs::known};
use self::{
    devices::{Device, Devices, Family},
    sysfs::Dir,
    watchdog::Watchdog,
};
use super::{Access, Opened, Part, Session, Settings, Sink, Source};
use crate::model::{Attribute, Cause, Fault, Kind, Object, PciAddress, Question};

/// The kinds whose structure other modules go by.
pub mod kinds {
    use crate::model::Kind;

    pub const BUNDLE: &Kind = &super::bundles::BUNDLE;
    pub const DECLARED_CARD: &Kind = &super::reads::CARD;
    pub const CLOCK: &Kind = &super::clock::CLOCK;
    pub const EXCLUDED: &Kind = &super::exclusions::EXCLUDED;
    pub const KERNEL: &Kind = &super::kernel::KERNEL;
    pub const NETDEV: &Kind = &super::net::NETDEV;
    pub const PCI_FUNCTION: &Kind = &super::pci::FUNCTION;
    pub const VPD: &Kind = &super::vpd::VPD;
}

pub static SOURCE: Source = Source {
    name: "system",
    library: None,
    takes_hints: false,
    access: Access::Free,
    parts: &[
        Part { kinds: || PROBES.iter().map(|probe| probe.kind).collect(), open },
        reads::CARDS,
    ],
};

/// How the objects of one kind are read, for each device of a family.
struct Probe {
    kind: &'static Kind,
    family: Family,
    read: Read,
}

#[derive(Clone, Copy)]
enum Read {
    /// The device itself.
    Device(fn(&Device) -> Vec<Attribute>),
    /// The same, with what the user has said.
    Configured(fn(&Device, &Settings) -> Vec<Attribute>),
    /// Objects that the host has told of.
    Told(fn(&Settings) -> Vec<Object>),
    /// One child, which is read only for the parents asked about.
    Detail(fn(&Device) -> Vec<Attribute>),
    /// Any number of children, likewise.
    Children(fn(&Device) -> Vec<Object>),
    /// Children of several kinds from one read, which the probes with this name share.
    Together(&'static str, fn(&Device) -> Vec<Object>),
}

static PROBES: &[Probe] = {
    use {Family::*, Read::*};
    const fn probe(kind: &'static Kind, family: Family, read: Read) -> Probe {
        Probe { kind, family, read }
    }
    &[
        // A capture asks in this order, so reads that can stall come last and cost no others their time.
        probe(&caller::CALLER, Machine, Configured(caller::read)),
        probe(&bundles::BUNDLE, Machine, Told(bundles::all)),
        probe(&exclusions::EXCLUDED, Exclusions, Device(exclusions::read)),
        probe(&kernel::KERNEL, Machine, Device(kernel::read)),
        probe(&job_limits::LIMITS, Machine, Children(job_limits::read)),
        probe(&network::NETWORK, Machine, Device(network::read)),
        probe(&nvidia::MODULE, Machine, Children(nvidia::module)),
        probe(&platform::PLATFORM, Machine, Device(platform::read)),
        probe(&usage::USAGE, Machine, Device(usage::read)),
        probe(&crash::CRASH, Machine, Children(crash::read)),
        probe(&parameters::PARAMETER, Machine, Children(parameters::all)),
        probe(&platform::CONTROLLER, MemoryControllers, Device(platform::controller)),
        probe(&platform::MODULE, MemoryControllers, Children(platform::modules)),
        probe(&numa::NODE, NumaNodes, Device(numa::node)),
        probe(&pci::FUNCTION, PciFunctions, Device(pci::function)),
        probe(&pci_details::SLOT, PciSlots, Device(pci_details::slot)),
        probe(&kfd::NODE, KfdNodes, Device(kfd::node)),
        probe(&kfd::LINK, KfdNodes, Children(kfd::links)),
        probe(&net::NETDEV, Netdevs, Device(net::netdev)),
        probe(&rdma::DEVICE, RdmaDevices, Device(rdma::device)),
        probe(&rdma_files::FILES, RdmaDevices, Detail(rdma_files::read)),
        probe(&rdma::PORT, RdmaPorts, Device(rdma::port)),
        probe(&rdma::GID, RdmaPorts, Children(rdma::gids)),
        probe(&qos::SUBNET, RdmaPorts, Children(qos::subnet)),
        probe(&pci::LINK, PciFunctions, Detail(pci::link)),
        probe(&config_space::CONFIG, PciFunctions, Detail(config_space::read)),
        probe(&pci_details::ERRORS, PciFunctions, Detail(pci_details::errors)),
        probe(&pci_details::IOMMU, PciFunctions, Detail(pci_details::iommu)),
        probe(&pci_details::GPU_FIRMWARE, PciFunctions, Detail(pci_details::gpu_firmware)),
        probe(&pci_details::GPU_SETTINGS, PciFunctions, Children(pci_details::gpu_settings)),
        probe(&kfd::RENDER_NODE, KfdNodes, Detail(kfd::render_node)),
        probe(&ethtool::ETHTOOL, Netdevs, Detail(ethtool::read)),
        probe(&ethtool::quality::QUALITY, Netdevs, Children(ethtool::quality::read)),
        probe(&qos::QOS, Netdevs, Children(qos::qos)),
        probe(&devlink::DEVLINK, PciFunctions, Detail(devlink::read)),
        probe(&clock::CLOCK, Machine, Device(clock::read)),
        probe(&net::COUNTERS, Netdevs, Detail(net::counters)),
        probe(&ethtool::COUNTERS, Netdevs, Detail(ethtool::counters)),
        probe(&rdma::DEVICE_COUNTERS, RdmaDevices, Detail(rdma::driver_counters)),
        probe(&rdma::PORT_COUNTERS, RdmaPorts, Detail(rdma::standard_counters)),
        probe(&rdma::PORT_DRIVER_COUNTERS, RdmaPorts, Detail(rdma::driver_counters)),
        probe(&sensors::SENSOR, SensorChips, Children(sensors::all)),
        probe(&vpd::VPD, PciFunctions, Detail(vpd::read)),
        probe(&nvidia::GPU, PciFunctions, Children(nvidia::gpu)),
    ]
};

impl Probe {
    fn objects(&self, device: &Device, settings: &Settings) -> Vec<Object> {
        // Several kinds describe the machine, and ids are unique in a source.
        let id = if self.family == Family::Machine { self.kind.name } else { &device.id };
        let itself = |rows| vec![self.kind.object(id.into(), device.parent.as_deref(), rows)];
        match self.read {
            Read::Device(read) => itself(read(device)),
            Read::Configured(read) => itself(read(device, settings)),
            Read::Told(read) => read(settings),
            Read::Detail(read) => vec![self.kind.detail_of(&device.id, read(device))],
            Read::Children(read) | Read::Together(_, read) => read(device),
        }
    }

    fn name_of_read(&self) -> &'static str {
        if let Read::Together(name, _) = self.read { name } else { self.kind.name }
    }

    fn is_wanted(&self, device: &Device, question: &Question) -> bool {
        question.covers(match self.read {
            Read::Device(_) | Read::Configured(_) => device.parent.as_deref(),
            _ => Some(&device.id),
        })
    }
}

struct System {
    probes: &'static [Probe],
    settings: Arc<Settings>,
    devices: Devices,
    watchdog: Watchdog,
    /// By kind and device. Some reads are costly or upset the device, so none is made twice.
    read: HashMap<(&'static str, String), Vec<Object>>,
    /// By kind, why those reads may lack something.
    gaps: HashMap<&'static str, Fault>,
}

fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    System::open(PROBES, settings, sink)
}

impl System {
    fn open(probes: &'static [Probe], settings: &Settings, sink: &mut Sink) -> Opened {
        let devices = Devices::new(settings)?;
        for name in devices.unmatched_exclusions() {
            sink.warn(format!("--exclude {name} matches no PCI address, interface or RDMA device"));
        }
        Ok(Self::over(probes, devices, settings))
    }

    fn over(probes: &'static [Probe], devices: Devices, settings: &Settings) -> Box<dyn Session> {
        let watchdog = Watchdog::within(settings.timeout);
        Box::new(Self {
            probes,
            settings: settings.clone().into(),
            devices,
            watchdog,
            read: HashMap::new(),
            gaps: HashMap::new(),
        })
    }
}

impl Session for System {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        let Some(probe) = self.probes.iter().find(|probe| probe.kind.name == question.kind) else {
            return Ok(());
        };
        let activity = format!("while reading {} objects", probe.kind.name);
        sink.activity(&activity);
        let jobs: Arc<[_]> = (self.devices.of(probe.family, sink)?.iter())
            .filter(|device| probe.is_wanted(device, question))
            .map(|device| {
                let known = self.read.remove(&(probe.name_of_read(), device.id.clone()));
                (device.clone(), known, self.settings.clone())
            })
            .collect();

        let mut unread = jobs.len();
        let stalled = self.watchdog.run(
            jobs,
            |(device, ..)| &device.id,
            |(device, known, settings)| {
                known.clone().unwrap_or_else(|| probe.objects(device, settings))
            },
            |jobs, batch| {
                for ((device, ..), objects) in jobs.iter().zip(batch) {
                    objects.iter().for_each(|object| sink.object(object.clone()));
                    self.read.insert((probe.name_of_read(), device.id.clone()), objects);
                }
                unread -= jobs.len();
                if unread > 0 {
                    // This sends them, in case the next read takes the rest of the source's time.
                    sink.activity(&activity);
                }
            },
        )?;
        self.gaps.extend(self.devices.sys().take_unlisted().map(|it| (probe.name_of_read(), it)));
        none_stalled(&stalled)?;
        let gap = self.gaps.get(probe.name_of_read()).cloned();
        self.devices.gap_in(probe.family).or(gap).map_or(Ok(()), Err)
    }
}

fn none_stalled(stalled: &[String]) -> Result<(), Fault> {
    if stalled.is_empty() {
        return Ok(());
    }
    Err(Cause::TimedOut
        .because(format!("timed out reading {}", stalled.join(", ")))
        .advising("check the kernel log, or leave the device out with --exclude"))
}

/// Whether `--exclude` names a device that is there.
pub fn excludes_a_device(settings: &Settings) -> bool {
    Devices::new(settings).is_ok_and(|devices| devices.excluded().next().is_some())
}

/// Tells whether it names an address, or a bridge above it. The device may have left the bus.
pub fn exclusion_test(settings: &Settings) -> impl Fn(PciAddress) -> bool {
    let devices = (!settings.exclude.is_empty()).then(|| Devices::new(settings).ok()).flatten();
    let typed = Vec::from_iter(
        settings.exclude.iter().filter_map(|it| it.trim().parse::<PciAddress>().ok()),
    );
    move |address| {
        typed.contains(&address) || devices.as_ref().is_some_and(|it| it.excludes(address))
    }
}

/// Whether it names one that has an interface or is an RDMA device.
pub fn excludes_a_nic(settings: &Settings) -> bool {
    !settings.exclude.is_empty()
        && Devices::new(settings).is_ok_and(|devices| devices.excludes_a_nic())
}

/// For a library that opens every GPU of these drivers, and cannot be told to leave one out.
pub fn refuse_exclusions(settings: &Settings, drivers: &[&str]) -> Result<(), Fault> {
    let is_affected =
        |devices: Devices| drivers.iter().any(|driver| devices.excludes_one_driven_by(driver));
    if !settings.exclude.is_empty() && Devices::new(settings).is_ok_and(is_affected) {
        return Err(off_under_exclude("it opens every GPU as it starts"));
    }
    Ok(())
}

pub fn off_under_exclude(why: &str) -> Fault {
    (Cause::Off.because(format!("off under --exclude: {why}")))
        .advising("if reading the device does no harm, name it in a profile's `ignore` instead")
}

/// The host name in a captured tree.
pub fn captured_host_name(sysroot: &Path) -> Option<String> {
    kernel_setting(sysroot, "proc/sys/kernel", "hostname")
}

pub fn boot_id(root: &Path) -> Option<String> {
    kernel_setting(root, "proc/sys/kernel/random", "boot_id")
}

/// In seconds.
pub fn uptime(root: &Path) -> Option<f64> {
    let seconds = kernel_setting(root, "proc", "uptime")?.split(' ').next()?.parse::<f64>().ok();
    seconds.filter(|it| it.is_finite() && *it >= 0.0)
}

fn kernel_setting(root: &Path, folder: &str, name: &str) -> Option<String> {
    // The host itself reads this, with no deadline, so it must not be a pipe.
    Dir::root(root)
        .ok()?
        .follow(folder)
        .filter(|dir| dir.path().join(name).is_file())?
        .text(name)
        .ok()
}

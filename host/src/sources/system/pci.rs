//! PCI functions and their links.

use super::{
    config_space,
    devices::{self, Device},
    pci_names,
    sysfs::{Dir, known},
};
use crate::model::{Attribute, PciAddress, Reading, Reason, kind};

kind! {
    /// A PCI function, whether or not a driver is bound to it.
    FUNCTION = "pci-function", named ["{address}"], fn function_rows(device: &Device, dir: &Dir, vendor: &Reading<u64>, model: &Reading<u64>) {
        /// Its address, as in `0000:83:00.0`.
        address: String, Configuration + Redundant = Ok(device.name.clone());
        /// The address of the bridge above it.
        upstream: String, Configuration + Place = upstream(dir);
        /// The vendor's id.
        vendor_id: u64, Configuration + Hexadecimal = vendor.clone();
        /// The vendor's id for the chip.
        device_id: u64, Configuration + Hexadecimal = model.clone();
        /// The id of the card's vendor.
        subsystem_vendor_id: u64, Configuration + Hexadecimal = dir.hex("subsystem_vendor", 16);
        /// That vendor's id for the card.
        subsystem_id: u64, Configuration + Hexadecimal = dir.hex("subsystem_device", 16);
        /// The chip's revision.
        revision: u64, Configuration = revision(dir, vendor);
        /// Class, subclass and programming interface, a byte each.
        class: u64, Configuration + Hexadecimal = dir.hex("class", 24);
        /// The vendor's name in the PCI ID Repository.
        vendor_name: String, Configuration + Redundant + ModelName = name(vendor, &Ok(pci_names::VENDOR_ITSELF.into()));
        /// The chip's name there.
        device_name: String, Configuration + Redundant + ModelName = name(vendor, model);
        /// The driver that is bound to it.
        driver: String, Configuration = dir.link_name("driver");
        /// The version of that driver's module, which few in-tree drivers have.
        driver_version: String, Configuration = dir.module_version();
        /// The NUMA node that it is attached to.
        numa_node: u64, Configuration = numa_node(dir);
        /// The CPUs near it, as in `0-15,32-47`. With no NUMA node, all of them.
        local_cpus: String, Configuration = dir.cpu_list("local_cpulist").or_else(|absence| match absence.reason {
            Reason::Unsupported => dir.cpu_mask("local_cpus"),
            _ => Err(absence),
        });
        /// Whether its driver offers it as a compute accelerator, in `/dev/accel`.
        has_accel_device: bool, Configuration + Redundant = Ok(dir.path().join("accel").is_dir());
        /// For a virtual function, the address of its physical one.
        physical_function: String, Configuration = dir.link_name("physfn");
    }
}

kind! {
    /// The PCI Express link of a `pci-function`. Reading it can wake a suspended device.
    LINK = "pci-link", fn link_rows(dir: &Dir, old: &[(Option<f64>, Option<u64>); 2], saving: &Reading<(f64, u64)>) {
        /// The speed that the link runs at.
        speed: f64 ["GT/s"], State = old[0].0.map_or_else(|| speed(dir, "current_link_speed"), Ok);
        /// The lanes that the link uses.
        width: u64 ["lanes"], State = old[0].1.map_or_else(|| width(dir, "current_link_width"), Ok);
        /// The highest speed of this end.
        max_speed: f64 ["GT/s"], Configuration = old[1].0.map_or_else(|| speed(dir, "max_link_speed"), Ok);
        /// The lanes of this end.
        max_width: u64 ["lanes"], Configuration = old[1].1.map_or_else(|| width(dir, "max_link_width"), Ok);
        /// While amdgpu has lowered its card's link to save power, the speed that it chose.
        power_saving_speed: f64 ["GT/s"], State + Drifts = saving.clone().map(|(speed, _)| speed);
        /// Likewise, the lanes.
        power_saving_width: u64 ["lanes"], State + Drifts = saving.clone().map(|(_, width)| width);
    }
}

pub fn function(device: &Device) -> Vec<Attribute> {
    let dir = &device.dir;
    function_rows(device, dir, &dir.hex("vendor", 16), &dir.hex("device", 16))
}

pub fn link(device: &Device) -> Vec<Attribute> {
    let is_old_kernel = !["current_link_width", "max_link_width"]
        .iter()
        .any(|it| device.dir.path().join(it).exists());
    let in_config_space = is_old_kernel.then(|| config_space::link(&device.dir)).flatten();
    link_rows(&device.dir, &in_config_space.unwrap_or_default(), &power_saving_level(&device.dir))
}

/// From lines such as `0: 2.5GT/s, x1 310Mhz *`. The star marks the level in use, and the last is the highest.
fn power_saving_level(dir: &Dir) -> Reading<(f64, u64)> {
    let rate = |line: &str| {
        let (speed, rest) = line.split_once(": ")?.1.split_once("GT/s, x")?;
        Some((
            speed.trim().parse().ok().filter(|it: &f64| it.is_finite())?,
            rest.split(' ').next()?.parse().ok()?,
        ))
    };
    let levels = dir.parse("pp_dpm_pcie", |levels| Some(levels.to_owned()))?;
    match levels.lines().find(|line| line.contains('*')).and_then(rate) {
        None => Err(Reason::Unsupported.because("the driver marks no level")),
        level if level == levels.lines().last().and_then(rate) => {
            Err(Reason::Unknown.because("the driver has not lowered the link"))
        }
        Some(level) => Ok(level),
    }
}

/// The address of the function behind an interface or an RDMA device.
pub fn address_behind(member: &Dir) -> Reading<String> {
    // Some captures hold a copy of the function's files in place of the link to it.
    let in_uevent = || {
        let slot = |text: &str| {
            text.lines().find_map(|line| line.strip_prefix("PCI_SLOT_NAME=")?.parse().ok())
        };
        member
            .follow("device")?
            .parse::<PciAddress>("uevent", slot)
            .ok()
            .map(|address| address.to_string())
    };
    (devices::function_of(member).map(|function| function.name()).or_else(in_uevent))
        .ok_or_else(|| Reason::Unsupported.because("it is not known to be a PCI device"))
}

fn upstream(dir: &Dir) -> Reading<String> {
    let bridge = dir.lineage().skip(1).find(|name| name.parse::<PciAddress>().is_ok());
    bridge.map(Into::into).ok_or_else(|| Reason::Unsupported.because("it is on a root bus"))
}

pub fn name(vendor: &Reading<u64>, model: &Reading<u64>) -> Reading<String> {
    let ids = vendor.as_ref().ok().zip(model.as_ref().ok());
    (ids.and_then(|(&vendor, &model)| pci_names::find(vendor as u16, model as u16)))
        .map(Into::into)
        .ok_or_else(|| Reason::Unknown.because("the PCI ID Repository does not name it"))
}

/// Kernels before 4.10 show it only in config space.
fn revision(dir: &Dir, vendor: &Reading<u64>) -> Reading<u64> {
    dir.hex("revision", 8).or_else(|absence| {
        if absence.reason == Reason::Unsupported
            && let Ok(&[low, high, _, _, _, _, _, _, revision]) = dir.bytes("config", 9).as_deref()
            && *vendor == Ok(u16::from_le_bytes([low, high]).into())
        {
            return Ok(revision.into());
        }
        Err(absence)
    })
}

fn numa_node(dir: &Dir) -> Reading<u64> {
    let node =
        dir.parse("numa_node", |text| text.parse::<i32>().ok().filter(|&node| node >= -1))?;
    known(node, &[-1]).map(|node| node.unsigned_abs().into())
}

/// From `8 GT/s`, `8.0 GT/s PCIe` or `Unknown`.
fn speed(dir: &Dir, name: &str) -> Reading<f64> {
    let parse = |text: &str| match text.split_once(" GT/s") {
        Some((number, _)) => {
            number.parse().ok().filter(|speed: &f64| speed.is_finite() && *speed >= 0.0)
        }
        None => text.starts_with("Unknown").then_some(0.0),
    };
    known(dir.parse(name, parse)?, &[0.0])
}

/// A device that has dropped off the bus reads as all ones, which in this field is 63.
fn width(dir: &Dir, name: &str) -> Reading<u64> {
    known(dir.decimal::<u8>(name)?, &[0, 63, 255]).map(Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_people_type_them() {
        for (typed, canonical) in [
            ("0000:E2:00.0", "0000:e2:00.0"),
            ("3:1f.7", "0000:03:1f.7"),
            ("10000:00:04.0", "10000:00:04.0"),
        ] {
            assert_eq!(typed.parse::<PciAddress>().unwrap().to_string(), canonical);
        }
    }

    #[test]
    fn other_names_are_not_addresses() {
        for name in
            ["eth0.10", "pci0000:00", "00:20.0", "00:00.8", "100:00.0", "1-1:1.0", "+1:00.0"]
        {
            assert_eq!(name.parse::<PciAddress>(), Err(()), "{name}");
        }
    }
}

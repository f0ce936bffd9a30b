//! What the kernel and drivers keep about PCI functions, which few reports need.

use super::{
    devices::Device,
    rocm,
    sysfs::{Dir, filled, known},
};
use crate::model::{Object, PciAddress, Reading, Reason, kind};

kind! {
    /// The errors that the kernel's AER driver has counted for a `pci-function`, since the boot.
    ERRORS = "pci-errors", fn errors(device: &Device) {
        /// Fatal ones.
        fatal: u64, Counter = total(&device.dir, "aer_dev_fatal");
        /// Uncorrectable ones that were not fatal.
        nonfatal: u64, Counter = total(&device.dir, "aer_dev_nonfatal");
        /// Corrected ones.
        correctable: u64, Counter = total(&device.dir, "aer_dev_correctable");
    }
}

kind! {
    /// How the IOMMU treats a `pci-function`. With the IOMMU off, it has no group.
    IOMMU = "pci-iommu", fn iommu(device: &Device) {
        /// The number of its group, which depends on the order in which devices were found.
        group: u64, State + Drifts = device.dir.link_name("iommu_group").and_then(|name| {
            name.parse().map_err(|_| Reason::Malformed.because("its IOMMU group has no number"))
        });
        /// `identity` for passthrough, or `DMA` or `DMA-FQ` for translation.
        domain_type: String, Configuration = (device.dir.below("iommu_group"))
            .ok_or_else(|| Reason::Unsupported.because("it has no IOMMU group"))
            .and_then(|group| group.text("type"));
    }
}

kind! {
    /// The firmware of a `pci-function` that amdgpu drives.
    GPU_FIRMWARE = "gpu-firmware", fn gpu_firmware(device: &Device) {
        /// The version of its video BIOS.
        vbios_version: String, Configuration = device.dir.text("vbios_version");
    }
}

kind! {
    /// How a `pci-function` that amdgpu drives is set up.
    GPU_SETTINGS = "gpu-settings", since "1.2", fn setting_rows(dir: &Dir) {
        /// How its compute units are split, such as `SPX` or `CPX`.
        compute_partition: String, Configuration = dir.text("current_compute_partition");
        /// How its memory is split, such as `NPS1`.
        memory_partition: String, Configuration = dir.text("current_memory_partition");
        /// Its power cap.
        power_limit: f64 ["W"], Configuration = (dir.below("hwmon"))
            .and_then(|chips| chips.below(format!("hwmon{}", chips.numbered("hwmon").first()?)))
            .ok_or_else(|| Reason::Unsupported.because("it has no sensors"))
            .and_then(|chip| known(chip.decimal::<u64>("power1_cap")?, &[0]))
            .map(|microwatts| microwatts as f64 / 1e6);
    }
}

pub fn gpu_settings(function: &Device) -> Vec<Object> {
    let is_its = function.dir.link_name("driver").is_ok_and(|it| it == rocm::DRIVER);
    Vec::from_iter(
        is_its.then(|| GPU_SETTINGS.detail_of(&function.id, setting_rows(&function.dir))),
    )
}

kind! {
    /// A slot that the firmware has named.
    SLOT = "pci-slot", named ["slot {name}"], fn slot(slot: &Device) {
        /// Its name, which is often what the chassis is labelled with.
        name: String, Configuration = filled(slot.name.clone());
        /// The address of the first function in it.
        address: String, Configuration = address_in(slot);
        /// The address of the bridge that leads to it, even if it is empty.
        port: String, Configuration + Redundant = address_in(slot).and_then(|it| {
            let bus = it.rsplit_once(':').unwrap_or_default().0;
            let bridge = slot.dir.link_name(&format!("../../../../class/pci_bus/{bus}/device"))?;
            bridge.parse::<PciAddress>().map(|_| bridge).map_err(|_| Reason::Unsupported.because("it is on a root bus"))
        });
    }
}

fn address_in(slot: &Device) -> Reading<String> {
    slot.dir.parse("address", |text| {
        // A slot with a bus to itself may have no device number.
        let device = if text.matches(':').count() == 1 { ":00" } else { "" };
        format!("{text}{device}.0").parse::<PciAddress>().ok().map(|address| address.to_string())
    })
}

/// From a line such as `TOTAL_ERR_FATAL 0`.
fn total(dir: &Dir, name: &str) -> Reading<u64> {
    dir.parse(name, |text| {
        text.lines()
            .find(|line| line.starts_with("TOTAL_"))?
            .split_whitespace()
            .nth(1)?
            .parse()
            .ok()
    })
}

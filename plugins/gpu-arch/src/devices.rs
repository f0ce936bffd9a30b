//! The GPUs to look up: HIP's, or else KFD's.

use probe_host_sdk::{
    Cause, Object, Problems,
    catalogue::{hip::hip_device, system::kfd_node},
    gpus::{self, GpuCard, Layer, Layers, Missing},
    output,
};
use serde::Serialize;

#[derive(Serialize)]
pub struct Device {
    pub index: u64,
    /// Unknown without HIP.
    pub is_default: Option<bool>,
    pub name: Option<String>,
    pub pci_address: Option<String>,
    #[serde(skip)]
    pub target: Option<String>,
    #[serde(skip)]
    pub asic_revision: Option<u64>,
}

#[derive(Default)]
pub struct Found {
    /// `hip` or `kfd`.
    pub source: Option<&'static str>,
    pub devices: Vec<Device>,
    pub missing: Vec<Missing>,
    /// Why the list may be short, or HIP programs would not run.
    pub failure: Option<String>,
}

pub fn find() -> Found {
    let (hip, kfd) = (hip_device::KIND.all(), kfd_node::KIND.all());
    let cards = GpuCard::all(
        Layers::default().with(Layer::Kfd, &kfd.objects).with(Layer::Hip, &hip.objects),
    );
    let mut problems = Problems::default();
    let mut found =
        Found { missing: gpus::missing_from(Layer::Kfd, &cards, &kfd.objects), ..Found::default() };

    match hip.fault {
        Some(fault) if hip.objects.is_empty() => {
            let nodes = kfd.objects.iter().filter(|node| node.get(kfd_node::IS_GPU) == Some(true));
            problems.collect_from(&kfd.objects);
            (found.source, found.devices) = (Some("kfd"), (0..).zip(nodes).map(from_kfd).collect());
            // A node with no HIP is in order. One where it will not start is not.
            let is_routine =
                matches!(fault.cause, Cause::NoLibrary | Cause::Unsupported | Cause::Off);
            if !kfd.objects.is_empty() {
                let state = if is_routine { "is not available" } else { "did not start" };
                output::note(&format!(
                    "HIP {state}, so these are KFD's GPUs: their features are unknown, and HIP may number them otherwise"
                ));
            }
            found.failure = match (is_routine, kfd.objects.is_empty()) {
                (true, true) => Some(format!(
                    "{}. KFD shows no topology either, so the amdgpu driver is not loaded",
                    fault.message
                )),
                (true, false) => kfd.fault.map(|fault| fault.message),
                (false, _) => Some(fault.message),
            };
        }
        fault => {
            problems.collect_from(&hip.objects);
            (found.source, found.devices) =
                (Some("hip"), hip.objects.iter().map(from_hip).collect());
            if fault.is_none() {
                found.missing.extend(gpus::missing_from(Layer::Hip, &cards, &kfd.objects));
            }
            gpus::override_notes().iter().for_each(|note| output::note(note));
            found.failure = fault.map(|fault| fault.message);
        }
    }
    problems.tell_user();
    found.missing.iter().for_each(|missing| output::note(&missing.to_string()));
    found
}

fn from_hip(device: &Object) -> Device {
    let text = |key| device.get(key).map(str::to_owned);
    Device {
        index: device.get(hip_device::INDEX).unwrap_or_default(),
        is_default: device.get(hip_device::IS_DEFAULT),
        name: text(hip_device::NAME),
        pci_address: text(hip_device::PCI_ADDRESS),
        target: text(hip_device::TARGET),
        asic_revision: device.get(hip_device::ASIC_REVISION),
    }
}

fn from_kfd((index, node): (u64, &Object)) -> Device {
    let text = |key| node.get(key).map(str::to_owned);
    Device {
        index,
        is_default: None,
        name: text(kfd_node::DEVICE_NAME),
        pci_address: text(kfd_node::PCI_ADDRESS),
        target: text(kfd_node::GFX_TARGET),
        asic_revision: node.get(kfd_node::ASIC_REVISION),
    }
}

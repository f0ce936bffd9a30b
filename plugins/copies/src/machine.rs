//! What the kernel and the vendors' libraries say of the GPUs, beside their copies.

use probe_host_sdk::{
    Object,
    actions::{Device, Readiness},
    catalogue::{
        amdsmi::{gpu as amd_gpu, gpu_throttling},
        nvml::{nvml_gpu, nvml_status},
        system::{kernel, numa_node, pci_function},
    },
    gpus::{self, AMD, Brake, NVIDIA},
    join::{PciAddress, PciTree},
    links::{Excuse, Link, Links},
    locality::{Distance, Place},
    output::{Finding, Status},
};

use crate::NAME;

#[derive(Default)]
pub struct Gpu {
    pub name: String,
    pub address: Option<PciAddress>,
    pub model: String,
    /// How far the others are. GPUs that differ in this may differ in their copies to each other.
    pub surroundings: Vec<Option<Distance>>,
    pub under_load: UnderLoad,
}

#[derive(Default)]
pub struct UnderLoad {
    /// The real ones between it and its CPU.
    pub links: Vec<Link>,
    pub slowdowns: Vec<(Brake, String)>,
}

impl Gpu {
    /// What its narrowest link can carry, in bytes a second.
    pub fn link_rate(&self) -> Option<f64> {
        let rates = self.under_load.links.iter().filter_map(|it| it.expected().gigabits());
        rates.reduce(f64::min).map(|it| it * 1e9 / 8.0)
    }
}

pub struct Machine {
    functions: Vec<Object>,
    numa_nodes: Vec<Object>,
    is_a_guest: bool,
    /// Each library is started now, so that reading it under load is quick.
    of_amd: Vec<Object>,
    of_nvidia: Vec<Object>,
}

impl Machine {
    pub fn ask() -> Self {
        let functions = pci_function::KIND.all().objects;
        let of = |vendor, kind: probe_host_sdk::Kind| {
            let has_any = functions
                .iter()
                .any(|it| gpus::is_gpu(it) && it.get(pci_function::VENDOR_ID) == Some(vendor));
            if has_any { kind.all().objects } else { Vec::new() }
        };
        Self {
            numa_nodes: numa_node::KIND.all().objects,
            is_a_guest: kernel::KIND
                .all()
                .objects
                .iter()
                .any(|it| it.get(kernel::IS_VIRTUAL_MACHINE) == Some(true)),
            of_amd: of(AMD, amd_gpu::KIND),
            of_nvidia: of(NVIDIA, nvml_gpu::KIND),
            functions,
        }
    }

    /// Those to test, and a finding for each of the others.
    pub fn gpus(&self, devices: Vec<Device>, ignored: &[String]) -> (Vec<Gpu>, Vec<Finding>) {
        let tree = PciTree::new(&self.functions);
        let address_of = |it: &Device| it.pci_address.as_deref().and_then(PciAddress::parse);
        let is_ignored = |address: Option<PciAddress>| {
            address.is_some() && ignored.iter().any(|it| PciAddress::parse(it.trim()) == address)
        };
        let untested = |subject: &str,
                        address: Option<PciAddress>,
                        code,
                        status,
                        observed: &str,
                        advice: &str| Finding {
            subject: subject.into(),
            pci_addresses: address.iter().map(ToString::to_string).collect(),
            observed: observed.into(),
            advice: advice.into(),
            ..Finding::new(NAME, code, status)
        };
        let (mut gpus, mut findings) = (Vec::new(), Vec::new());
        for device in &devices {
            let (address, remark) =
                (address_of(device), device.remark.as_deref().unwrap_or_default());
            match device.state {
                _ if is_ignored(address) => findings.push(untested(
                    &device.name,
                    address,
                    "ignored",
                    Status::Skip,
                    "the profile ignores it",
                    "",
                )),
                Readiness::InUse => findings.push(untested(
                    &device.name,
                    address,
                    "in-use",
                    Status::Skip,
                    remark,
                    "",
                )),
                Readiness::Unusable => findings.push(untested(
                    &device.name,
                    address,
                    "not-run",
                    Status::Unknown,
                    remark,
                    "",
                )),
                Readiness::Ready => gpus.push(Gpu {
                    name: device.name.clone(),
                    address,
                    model: device.model.clone(),
                    ..Gpu::default()
                }),
            }
        }
        // A library that has failed, or that gives no addresses, may have any of them.
        let are_all_known = devices.iter().all(|it| it.pci_address.is_some());
        for (address, _) in tree.iter().filter(|it| {
            are_all_known && gpus::is_gpu(it.1) && tree.physical_function(it.0).is_none()
        }) {
            if !is_ignored(Some(address))
                && devices.iter().all(|it| address_of(it) != Some(address))
            {
                let advice = "run the test where all GPUs can be seen; `probe-host gpu-report` says why one cannot";
                findings.push(untested(
                    &format!("GPU {address}"),
                    Some(address),
                    "unseen",
                    Status::Unknown,
                    "its runtime does not list it",
                    advice,
                ));
            }
        }
        let places = Vec::from_iter(
            gpus.iter()
                .map(|it| Some(Place::of(it.address?.first_function(), &tree, &self.numa_nodes))),
        );
        for (gpu, own) in gpus.iter_mut().zip(&places) {
            gpu.surroundings =
                places.iter().map(|other| own.as_ref()?.distance_to(other.as_ref()?)).collect();
            gpu.surroundings.sort();
        }
        (gpus, findings)
    }

    pub fn look_at(&self, gpu: &Gpu) -> UnderLoad {
        let Some(address) = gpu.address.map(|it| it.first_function()) else {
            return UnderLoad::default();
        };
        let tree = PciTree::new(&self.functions);
        let mut links = Links::ask(&tree, [address], &mut None).outside(address);
        // Copies to a Grace CPU go over C2C.
        let root =
            tree.root_port(address).and_then(|it| tree.get(it)?.get(pci_function::VENDOR_ID));
        if root == Some(NVIDIA)
            || links.first().is_some_and(|it| it.excuse == Some(Excuse::Placeholder))
        {
            links.clear();
        }
        // A hypervisor makes up the bridges.
        links.truncate(if self.is_a_guest { 1 } else { usize::MAX });
        links.iter_mut().for_each(|it| it.excuse = None);

        let of_amd =
            self.of_amd.iter().find(|it| PciAddress::of(it, amd_gpu::PCI_ADDRESS) == gpu.address);
        let of_nvidia = self
            .of_nvidia
            .iter()
            .find(|it| PciAddress::of(it, nvml_gpu::PCI_ADDRESS) == gpu.address);
        let states =
            [gpu_throttling::KIND.children_of(of_amd), nvml_status::KIND.children_of(of_nvidia)];
        UnderLoad {
            links,
            slowdowns: states.iter().flat_map(|it| &it.objects).flat_map(gpus::slowdowns).collect(),
        }
    }
}

//! Whether the kernel and the vendors' libraries work, and agree.

use probe_host_sdk::{
    Answer, Cause, Kind,
    catalogue::{
        amdsmi,
        fabric::{fabric_entry, fabric_library},
        hip::hip_device,
        hsa::hsa_agent,
        system::{pci_function, rdma_device},
        ur::ur_device,
    },
    gpus::{Gpus, Layer, Layers},
    join::{self, PciAddress},
    nics::Nic,
    output::Status,
    text::shown,
};

use super::{NO_DEVICE, fail_if};
use crate::{
    node::Node,
    verdict::{Verdict, some_of},
};

/// The providers that need no hardware, and so are there whatever else is broken.
const SOFTWARE_PROVIDERS: [&str; 7] = ["tcp", "udp", "sockets", "net", "shm", "sm2", "lnx"];
/// A device that is bound to one of these is a virtual machine's.
const PASSTHROUGH_DRIVERS: [&str; 2] = ["vfio-pci", "pci-stub"];

/// A runtime that is not installed is no layer, and a GPU that the caller's job or variables hide is not lost.
pub fn agreement(node: &Node, verdict: &mut Verdict) {
    verdict.skip(NO_DEVICE);
    drivers(node, verdict);
    if !node.gpus.iter().any(|gpu| gpu.is_amd()) {
        return;
    }
    let answers = [amdsmi::gpu::KIND, hsa_agent::KIND, hip_device::KIND].map(Kind::all);
    let [smi, hsa, hip] = answers.each_ref().map(|answer| &answer.objects[..]);
    let gpus = Gpus::of(Layers { pci: &node.facts.functions, kfd: &node.facts.kfd, smi, hsa, hip });
    let runtimes = [Layer::Smi, Layer::Hsa, Layer::Hip].into_iter().zip(&answers);

    for (layer, fault) in
        [(Layer::Kfd, &None)].into_iter().chain(runtimes.map(|(it, a)| (it, &a.fault)))
    {
        match fault {
            Some(fault) if fault.cause == Cause::NoLibrary => continue,
            Some(fault) => {
                verdict.unknown(layer.title(), &fault.message);
                continue;
            }
            None => verdict.ok(layer.title(), "all agree"),
        }
        for missing in gpus.missing_from(layer).into_iter().filter(|it| !it.is_withheld) {
            let is_watched = |address: &&PciAddress| {
                node.gpus.iter().any(|gpu| gpu.address == Some(address.first_function()))
            };
            let addresses = missing.addresses.iter().filter(is_watched).map(ToString::to_string);
            let addresses = Vec::from_iter(addresses);
            if !addresses.is_empty() {
                let (subject, observed) = (
                    format!("GPU {}", some_of(&addresses)),
                    format!("{} does not see it", layer.title()),
                );
                verdict.problem(
                    Status::Fail,
                    subject,
                    observed,
                    "every layer sees it",
                    missing.cause,
                );
            }
        }
    }
}

/// AMD's GPUs are left to KFD, which knows more.
fn drivers(node: &Node, verdict: &mut Verdict) {
    let gpus = node
        .gpus
        .iter()
        .filter(|gpu| !gpu.is_amd())
        .filter_map(|gpu| Some((gpu.pci?, "GPU", true)));
    let has_rdma = |address: Option<PciAddress>| {
        // A bond's RDMA device stands on its card's first function.
        let card = address.map(PciAddress::first_function);
        node.nics
            .iter()
            .any(|it| it.rdma.is_some() && it.address.map(PciAddress::first_function) == card)
    };
    let nics = node.nics.iter().filter_map(|nic| Some((nic.pci?, "NIC", has_rdma(nic.address))));
    let devices = Vec::from_iter(gpus.chain(nics));
    for &(pci, noun, is_offered) in &devices {
        let subject = format!("{noun} {}", shown(pci.get(pci_function::ADDRESS)));
        let mut like = devices.iter().filter(|(other, ..)| join::ids(other) == join::ids(pci));
        match pci.get(pci_function::DRIVER) {
            Some(driver) if PASSTHROUGH_DRIVERS.contains(&driver) => {}
            None if !(noun == "NIC" && is_offered) => verdict.problem(
                fail_if(like.any(|(other, ..)| other.get(pci_function::DRIVER).is_some())),
                subject,
                "it is on PCI, with no driver",
                "a driver bound",
                "load its driver, and check the kernel log",
            ),
            _ if !is_offered && like.any(|&(_, _, is_offered)| is_offered) => verdict.problem(
                Status::Fail,
                subject,
                "it has no RDMA device",
                "one, as like cards have",
                "check the kernel log, and that RDMA is on in its firmware",
            ),
            _ => verdict.ok(subject, "all agree"),
        }
    }

    // Slingshot has a stack of its own.
    let driver = |nic: &Nic<'_>| nic.pci?.get(pci_function::DRIVER).map(String::from);
    let mut drivers = node.nics.iter().filter_map(driver);
    let wants_rdma =
        drivers.any(|it| !it.starts_with("cxi") && !PASSTHROUGH_DRIVERS.contains(&&*it));
    if wants_rdma && !node.gpus.is_empty() && node.facts.network.devices.is_empty() {
        let advice = "load the RDMA driver, such as mlx5_ib, and check the kernel log";
        verdict.problem(
            Status::Warn,
            "fabric NICs",
            "none has an RDMA device",
            "one for each",
            advice,
        );
    }
}

/// Not every site uses libfabric, so it never fails.
pub fn providers(node: &Node, verdict: &mut Verdict) {
    let nics =
        Vec::from_iter(node.nics.iter().filter(|nic| nic.ports.iter().any(|it| it.is_active())));
    if nics.is_empty() {
        return verdict.skip("no fabric port is active");
    }
    let library = fabric_library::KIND.all();
    if library.fault.as_ref().is_some_and(|fault| fault.cause == Cause::NoLibrary) {
        return verdict.skip("libfabric is not installed");
    }
    let filter = library.objects.first().and_then(|it| it.get(fabric_library::PROVIDER_FILTER));
    let Answer { objects: entries, fault } = fabric_entry::KIND.all();
    if let Some(fault) = fault {
        return verdict.unknown("libfabric", fault.message);
    }

    for nic in nics {
        let name = shown(nic.rdma.and_then(|it| it.get(rdma_device::NAME)));
        let provider = entries.iter().find_map(|entry| {
            let core = entry.get(fabric_entry::PROVIDER)?.split(';').next()?;
            // Domains are named `mlx5_0`, `mlx5_0-xrc`, `efa_0-rdm`.
            let rest = entry.get(fabric_entry::DOMAIN).and_then(|it| it.strip_prefix(&name));
            let is_its = rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
                || nic.address.is_some()
                    && PciAddress::of(entry, fabric_entry::PCI_ADDRESS) == nic.address;
            (is_its && !SOFTWARE_PROVIDERS.contains(&core)).then_some(core)
        });
        let advice = match filter.filter(|filter| !filter.is_empty()) {
            Some(filter) => format!("unset FI_PROVIDER={filter}, and look again"),
            None => {
                "see why with `probe-host run fabric-info -p verbs`; jobs fall back to TCP".into()
            }
        };
        match provider {
            Some(provider) => verdict.ok(name, provider),
            None => verdict.problem(
                Status::Warn,
                name,
                "libfabric has no hardware provider for it",
                "one such as verbs or efa",
                advice,
            ),
        }
    }
}

pub fn sources(node: &Node, verdict: &mut Verdict) {
    let vendors = [
        ("amdsmi", amdsmi::gpu::KIND),
        ("amdsmi", amdsmi::nic::KIND),
        ("hsa", hsa_agent::KIND),
        ("hip", hip_device::KIND),
        ("ur", ur_device::KIND),
        ("fabric", fabric_entry::KIND),
    ];
    let faults = vendors.into_iter().map(|(source, kind)| (source, kind.all().fault));
    let mut broken = Vec::new();
    for (source, fault) in [("system", node.facts.fault.clone())].into_iter().chain(faults) {
        match fault.map(|fault| (fault.cause, fault.message)) {
            Some((Cause::Crashed | Cause::TimedOut, message)) if !broken.contains(&source) => {
                broken.push(source);
                let (observed, advice) =
                    message.split_once("; ").unwrap_or((&message, "check the kernel log"));
                verdict.problem(
                    Status::Fail,
                    format!("source {source}"),
                    observed,
                    "an answer",
                    advice,
                );
            }
            Some((Cause::NotCaptured, message)) => verdict.unknown(source, message),
            Some(_) => {}
            None => verdict.ok(source, "none crashed or hung"),
        }
    }
}

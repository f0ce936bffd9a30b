//! Whether the kernel's drivers and the vendors' libraries see every device.

use probe_host_sdk::{
    Cause, Kind, Object,
    catalogue::{amdsmi, hip::hip_device, hsa::hsa_agent, system::pci_function},
    gpus::{AMD, Blame, Gpus, Layer},
    join::{self, PciAddress},
    nics::Nic,
    output::Status,
    text::shown,
};

use super::{NO_DEVICE, fail_if, note_unidentified};
use crate::{
    node::Node,
    subject::{Subject, some_of},
    verdict::Verdict,
};

/// A device that is bound to one of these is a virtual machine's.
const PASSTHROUGH_DRIVERS: [&str; 2] = ["vfio-pci", "pci-stub"];

/// A runtime that is not installed is no layer, and a GPU that the caller's job or variables hide is not lost.
pub fn agreement(node: &Node, verdict: &mut Verdict) {
    verdict.skip(NO_DEVICE);
    note_unidentified(node, verdict);
    drivers(node, verdict);
    rdma_stack(node, verdict);
    if !node.gpus.iter().any(|gpu| gpu.is_of(AMD)) {
        return;
    }
    let answers = [amdsmi::gpu::KIND, hsa_agent::KIND, hip_device::KIND].map(Kind::all);
    let runtimes = [Layer::Smi, Layer::Hsa, Layer::Hip].into_iter().zip(&answers);
    let seen = runtimes
        .clone()
        .fold(node.facts.layers(), |seen, (it, answer)| seen.with(it, &answer.objects));
    let gpus = Gpus::of(seen);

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
        for missing in gpus.missing_from(layer) {
            let is_watched = |address: &PciAddress| {
                node.gpus.iter().any(|gpu| gpu.address == Some(address.first_function()))
            };
            let addresses = Vec::from_iter(missing.addresses.into_iter().filter(is_watched));
            let named = some_of(&Vec::from_iter(addresses.iter().map(ToString::to_string)));
            let subject = Subject::at(format!("GPU {named}"), addresses);
            let observed = format!("{} does not see it", layer.title());
            match missing.blame {
                _ if subject.addresses.is_empty() => {}
                Blame::Caller => {}
                Blame::Either => verdict.unknown(subject, format!("{observed}: {}", missing.cause)),
                Blame::Node => verdict.problem(
                    Status::Fail,
                    subject,
                    observed,
                    "every layer sees it",
                    missing.cause,
                ),
            }
        }
    }
}

/// A function that should have a driver.
struct Function<'a> {
    name: Subject,
    /// Its ids, and its number on its card.
    model: (Option<String>, Option<u8>),
    driver: Option<&'a str>,
    /// A capture can lose the link to a driver that is plainly at work.
    has_own_rdma: bool,
    lacks_rdma: bool,
}

impl<'a> Function<'a> {
    fn new(noun: &str, pci: &'a Object) -> Self {
        let address = PciAddress::of(pci, pci_function::ADDRESS);
        Self {
            name: Subject::at(format!("{noun} {}", shown(address)), address),
            model: (join::ids(pci), address.map(|it| it.function)),
            driver: pci.get(pci_function::DRIVER),
            has_own_rdma: false,
            lacks_rdma: false,
        }
    }
}

/// AMD's GPUs are left to KFD, which knows more.
fn drivers(node: &Node, verdict: &mut Verdict) {
    let gpus = node.gpus.iter().filter(|gpu| !gpu.is_of(AMD));
    let gpus = gpus.filter_map(|gpu| Some(Function::new("GPU", gpu.pci?)));
    // A bond's RDMA device stands on its card's first function.
    let card = |nic: &Nic| nic.address.map(PciAddress::first_function);
    let cards_with_rdma = Vec::from_iter(node.nics.iter().filter(|it| it.rdma.is_some()).map(card));
    let nics = node.nics.iter().filter_map(|nic| {
        let (has_own_rdma, lacks_rdma) =
            (nic.rdma.is_some(), !cards_with_rdma.contains(&card(nic)));
        Some(Function { has_own_rdma, lacks_rdma, ..Function::new("NIC", nic.pci?) })
    });
    let functions = Vec::from_iter(gpus.chain(nics));
    for function in &functions {
        let mut like = functions.iter().filter(|other| other.model == function.model);
        match function.driver {
            Some(driver) if PASSTHROUGH_DRIVERS.contains(&driver) => {}
            None if !function.has_own_rdma => verdict.problem(
                fail_if(like.any(|other| other.driver.is_some())),
                &function.name,
                "it is on PCI, with no driver",
                "a driver bound",
                "load its driver, and check the kernel log",
            ),
            _ if function.lacks_rdma && like.any(|other| !other.lacks_rdma) => verdict.problem(
                Status::Fail,
                &function.name,
                "it has no RDMA device",
                "one, as like cards have",
                "check the kernel log, and that RDMA is on in its firmware",
            ),
            _ => verdict.ok(&function.name, "all agree"),
        }
    }
}

fn rdma_stack(node: &Node, verdict: &mut Verdict) {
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

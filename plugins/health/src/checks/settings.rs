//! The kernel's and the caller's settings.

use probe_host_sdk::{
    Children, Reason,
    catalogue::system::{caller, kernel, pci_function, pci_iommu},
    gpus::AMD,
    join::PciAddress,
    output::Status,
    text::shown,
};

use super::{NO_GPU, NO_NIC};
use crate::{node::Node, subject::Subject, verdict::Verdict};

/// MI300X, MI308X, MI325X and MI300X HF.
const WANT_PASSTHROUGH: [u64; 4] = [0x74a1, 0x74a2, 0x74a5, 0x74a9];
const MI300A: u64 = 0x74a0;

/// It goes by each GPU's domain and not by the command line, since passthrough can be the kernel's default.
pub fn iommu(node: &Node, verdict: &mut Verdict) {
    if node.is_virtual_machine() {
        return verdict.skip("the hypervisor decides that");
    }
    verdict.skip("no GPU here needs a setting");
    let amd = node.gpus.iter().filter_map(|gpu| gpu.pci);
    let amd = amd.filter(|pci| pci.get(pci_function::VENDOR_ID) == Some(AMD));
    let chip = |pci: &probe_host_sdk::Object| pci.get(pci_function::DEVICE_ID).unwrap_or_default();
    let gpus =
        Vec::from_iter(amd.filter(|it| WANT_PASSTHROUGH.contains(&chip(it)) || chip(it) == MI300A));
    let domains = Children::from(verdict.take(pci_iommu::KIND.children_of(gpus.iter().copied())));
    let settings = node.facts.kernel.as_ref();
    let options = settings.and_then(|it| it.get(kernel::IOMMU_OPTIONS));
    let has_option =
        |names: [&str; 2]| options.is_some_and(|all| all.iter().any(|it| names.contains(&&**it)));

    let mut said = Vec::new();
    for gpu in gpus {
        let (iommu, address) =
            (domains.one_of(Some(gpu)), PciAddress::of(gpu, pci_function::ADDRESS));
        let subject = Subject::at(shown(address), address);
        let group = iommu.and_then(|it| it.get(pci_iommu::GROUP));
        let mode = match iommu.and_then(|it| it.get(pci_iommu::DOMAIN_TYPE)) {
            Some("identity") => "passthrough",
            Some(_) => "translating",
            None if has_option(["iommu=pt", "iommu.passthrough=1"]) => "passthrough",
            None if group.is_none() && iommu.is_some() && options.is_some() => "off",
            None if group.is_some() && chip(gpu) == MI300A => "on",
            None => {
                verdict.lacks(subject, iommu, pci_iommu::DOMAIN_TYPE);
                continue;
            }
        };
        let (expected, option) = if chip(gpu) == MI300A {
            ("off", "amd_iommu=off")
        } else {
            ("passthrough", "iommu=pt")
        };
        if mode == expected {
            verdict.ok(subject, mode);
        } else if !said.contains(&(mode, expected)) {
            // One setting is one finding, however many GPUs it affects.
            said.push((mode, expected));
            let status = super::fail_if(mode == "translating");
            verdict.problem(
                status,
                Subject::at(format!("IOMMU of {}", subject.words), address),
                mode,
                expected,
                format!("boot with {option}"),
            );
        }
    }
}

/// Only some products require it, so it never fails.
pub fn numa_balancing(node: &Node, verdict: &mut Verdict) {
    if node.gpus.is_empty() {
        return verdict.skip(NO_GPU);
    }
    let (subject, settings) = ("kernel.numa_balancing", node.facts.kernel.as_ref());
    let is_not_built_in = settings.is_some_and(|it| {
        let absence = it.absence(kernel::NUMA_BALANCING);
        it.get(kernel::CPU_MODEL).and(absence).is_some_and(|it| it.reason == Reason::Unsupported)
            && it.get(kernel::BOOT_ID).is_some()
    });
    match settings.and_then(|it| it.get(kernel::NUMA_BALANCING)) {
        Some(0) => verdict.ok(subject, "off"),
        Some(mode) => {
            verdict.problem(Status::Warn, subject, mode, 0, "run: sysctl kernel.numa_balancing=0")
        }
        None if is_not_built_in => verdict.ok(subject, "this kernel has none"),
        None => verdict.lacks(subject, settings, kernel::NUMA_BALANCING),
    }
}

/// A job's limit may be another than this process's, so it never fails.
pub fn locked_memory(node: &Node, verdict: &mut Verdict) {
    if node.fabric().all(|nic| nic.rdma.is_none()) {
        return verdict.skip(NO_NIC);
    }
    let (subject, caller) = ("this process", verdict.take(caller::KIND.all()).pop());
    let caller = caller.as_ref();
    let absence = caller.and_then(|it| it.absence(caller::LOCKED_MEMORY_LIMIT));
    match caller.and_then(|it| it.get(caller::LOCKED_MEMORY_LIMIT)) {
        Some(bytes) => verdict.problem(
            Status::Warn,
            subject,
            format!("ulimit -l is {} KiB", bytes >> 10),
            "unlimited",
            "check inside a job; if the limit is low there too, raise memlock in limits.conf, or LimitMEMLOCK for slurmd",
        ),
        None if absence.is_some_and(|it| it.reason == Reason::Unsupported) => verdict.ok(subject, "unlimited"),
        None => verdict.lacks(subject, caller, caller::LOCKED_MEMORY_LIMIT),
    }
}

//! Whether any source crashes or hangs.

use probe_host_sdk::{
    Cause, Diagnosis, Fault, Kind,
    catalogue::{
        amdsmi, fabric::fabric_entry, hip::hip_device, hsa::hsa_agent, nvml::nvml_driver,
        ur::ur_device,
    },
    gpus::{AMD, INTEL},
    output::Status,
};

use super::{HasUse, providers};
use crate::{node::Node, subject::Subject, verdict::Verdict};

/// A cheap kind for each worker of a vendor's source, with the nodes whose checks or jobs need it.
const PROBES: &[(&str, Kind, HasUse)] = &[
    ("amdsmi", amdsmi::gpu::KIND, has_gpu::<AMD>),
    ("amdsmi", amdsmi::nic::KIND, |_| false),
    ("hsa", hsa_agent::KIND, has_gpu::<AMD>),
    ("hip", hip_device::KIND, has_gpu::<AMD>),
    ("nvml", nvml_driver::KIND, |_| false),
    ("ur", ur_device::KIND, has_gpu::<INTEL>),
    ("fabric", fabric_entry::KIND, providers::is_needed),
];

/// How the host words a breakdown that is not the source's: it has run out of something, or its worker was ended from outside.
const OWN_TROUBLE: [&str; 5] = [
    "cannot start a ",
    "short of memory",
    "crashed with SIGKILL",
    "crashed with SIGTERM",
    "crashed with SIGXCPU",
];

pub fn judge(node: &Node, verdict: &mut Verdict) {
    // A library takes long to start, and one that has no use here can fail no job.
    let wanted = PROBES.iter().filter(|it| node.facts.names_library(it.0) || it.2(node));
    let answers =
        wanted.filter_map(|&(source, kind, _)| Some((source, kind.all_if_known()?.fault)));
    // One GPU can hang alone, in any call.
    let nvidia = node.nvidia();
    let in_nvml = nvidia.nvml.fault().filter(|fault| fault.cause != Cause::NotCaptured);
    let faults = answers.chain(in_nvml.map(|fault| ("nvml", Some(fault))));
    let mut broken = Vec::new();
    for (source, fault) in [("system", node.facts.fault.clone())].into_iter().chain(faults) {
        let Some(fault) = fault else {
            verdict.ok(source, "none crashed or hung");
            continue;
        };
        match fault.cause {
            _ if is_own_trouble(source, &fault) => verdict.lost(source, &fault),
            Cause::Crashed | Cause::TimedOut => {
                verdict.explains((&fault).into());
                if broken.contains(&source) {
                    continue;
                }
                broken.push(source);
                let Diagnosis { symptom, advice } = fault.diagnosis();
                let advice = advice.unwrap_or("check the kernel log".into());
                let hung = nvidia.gpus.iter().filter(|gpu| source == "nvml" && gpu.is_hung());
                let subject =
                    Subject::at(format!("source {source}"), hung.filter_map(|gpu| gpu.address));
                verdict.problem(Status::Fail, subject, symptom, "an answer", advice);
            }
            Cause::NotCaptured => verdict.lost(source, &fault),
            _ => {}
        }
    }
}

fn is_own_trouble(source: &str, fault: &Fault) -> bool {
    match fault.cause {
        // No vendor's code runs in the system's worker.
        Cause::Crashed => {
            source == "system" || OWN_TROUBLE.iter().any(|it| fault.message.starts_with(it))
        }
        // Its lists are cut short, and no one device is known to be the cause.
        Cause::TimedOut => source == "system" && fault.message.starts_with("timed out after"),
        _ => false,
    }
}

fn has_gpu<const VENDOR: u64>(node: &Node) -> bool {
    node.gpus.iter().any(|gpu| gpu.is_of(VENDOR))
}

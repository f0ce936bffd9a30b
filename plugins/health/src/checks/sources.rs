//! Whether any source crashes or hangs.

use probe_host_sdk::{
    Cause, Diagnosis, Kind,
    catalogue::{amdsmi, fabric::fabric_entry, hip::hip_device, hsa::hsa_agent, ur::ur_device},
    output::Status,
};

use crate::{node::Node, subject::Subject, verdict::Verdict};

/// A cheap kind for each worker of a vendor's source. NVML is asked for all, since one GPU can hang alone.
const PROBES: &[(&str, Kind)] = &[
    ("amdsmi", amdsmi::gpu::KIND),
    ("amdsmi", amdsmi::nic::KIND),
    ("hsa", hsa_agent::KIND),
    ("hip", hip_device::KIND),
    ("ur", ur_device::KIND),
    ("fabric", fabric_entry::KIND),
];

/// How the host words a breakdown that is not the source's: it has run out of something, or its worker was ended from outside.
const OWN_TROUBLE: [&str; 4] =
    ["cannot start a ", "crashed with SIGKILL", "crashed with SIGTERM", "crashed with SIGXCPU"];

pub fn judge(node: &Node, verdict: &mut Verdict) {
    let answers = PROBES.iter().filter_map(|&(source, kind)| Some((source, kind.all_if_known()?)));
    let faults = answers.map(|(source, answer)| (source, answer.fault));
    let nvidia = node.nvidia();
    let in_nvml = nvidia.nvml.fault().filter(|fault| fault.cause != Cause::NotCaptured);
    let faults = faults.chain(in_nvml.map(|fault| ("nvml", Some(fault))));
    let mut broken = Vec::new();
    for (source, fault) in [("system", node.facts.fault.clone())].into_iter().chain(faults) {
        let Some(fault) = fault else {
            verdict.ok(source, "none crashed or hung");
            continue;
        };
        match fault.cause {
            Cause::Crashed if OWN_TROUBLE.iter().any(|it| fault.message.starts_with(it)) => {
                verdict.unknown(source, fault.message)
            }
            // Its lists are cut short, and no one device is known to be the cause.
            Cause::TimedOut
                if source == "system" && fault.message.starts_with("timed out after") =>
            {
                verdict.unknown(source, fault.message)
            }
            Cause::Crashed | Cause::TimedOut if !broken.contains(&source) => {
                broken.push(source);
                let Diagnosis { symptom, advice } = fault.diagnosis();
                let advice = advice.unwrap_or("check the kernel log".into());
                let hung = nvidia.gpus.iter().filter(|gpu| source == "nvml" && gpu.is_hung());
                let subject =
                    Subject::at(format!("source {source}"), hung.filter_map(|gpu| gpu.address));
                verdict.problem(Status::Fail, subject, symptom, "an answer", advice);
            }
            Cause::NotCaptured => verdict.unknown(source, fault.message),
            _ => {}
        }
    }
}

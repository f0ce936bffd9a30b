//! Whether any source crashes or hangs.

use probe_host_sdk::{
    Cause, Diagnosis, Kind,
    catalogue::{
        amdsmi, fabric::fabric_entry, hip::hip_device, hsa::hsa_agent, system::caller,
        ur::ur_device,
    },
    class,
    gpus::{AMD, INTEL},
    output::Status,
};

use crate::{node::Node, subject::Subject, verdict::Verdict};

type HasHardware = fn(&Node) -> bool;

/// A cheap kind for each worker of a vendor's source. NVML is asked for all, since one GPU can hang alone.
const PROBES: &[(&str, Kind, HasHardware)] = &[
    ("amdsmi", amdsmi::gpu::KIND, has_gpu::<AMD>),
    ("amdsmi", amdsmi::nic::KIND, |node| node.facts.functions.iter().any(class::is_pensando_nic)),
    ("hsa", hsa_agent::KIND, has_gpu::<AMD>),
    ("hip", hip_device::KIND, has_gpu::<AMD>),
    ("ur", ur_device::KIND, has_gpu::<INTEL>),
    ("fabric", fabric_entry::KIND, |node| !node.nics.is_empty()),
];

/// How the host words a breakdown that is not the source's: it has run out of something, or its worker was ended from outside.
const OWN_TROUBLE: [&str; 4] =
    ["cannot start a ", "crashed with SIGKILL", "crashed with SIGTERM", "crashed with SIGXCPU"];

pub fn judge(node: &Node, verdict: &mut Verdict) {
    let answers = probes(node).filter_map(|(source, kind)| Some((source, kind.all_if_known()?)));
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

/// A library takes long to start, and one that has no hardware here can fail no job.
fn probes<'a>(node: &'a Node) -> impl Iterator<Item = (&'static str, Kind)> + 'a {
    let caller = caller::KIND.all().objects.pop();
    let is_wanted = move |&&(source, _, has_hardware): &&(&str, Kind, HasHardware)| {
        // A snapshot of release 1.0 does not say which were named.
        let named = caller.as_ref().and_then(|it| it.get(caller::NAMED_LIBRARIES));
        let is_named = named.is_none_or(|named| named.iter().any(|it| it == source));
        // With a fault, the hardware may be missing from the lists.
        is_named || node.facts.fault.is_some() || has_hardware(node)
    };
    PROBES.iter().filter(is_wanted).map(|&(source, kind, _)| (source, kind))
}

fn has_gpu<const VENDOR: u64>(node: &Node) -> bool {
    node.gpus.iter().any(|gpu| gpu.is_of(VENDOR))
}

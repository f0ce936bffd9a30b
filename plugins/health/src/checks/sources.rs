//! Checks that the kernel and the [libraries that `health` loads](health.md#which-libraries-health-loads) respond. probe-host reads
//! each source in a separate worker process.
//!
//! **Fails** if a vendor's library crashes or hangs, or if a read from the kernel hangs. If one GPU makes NVML hang, the finding
//! names that GPU.
//!
//! **Is unknown** if the problem is probe-host's own:
//!
//! - It could not start a worker, or a worker died for lack of memory or under `ulimit -v`.
//! - The worker that reads the kernel crashed. No vendor's code runs there.
//! - Another process killed a worker.
//! - It timed out before it had listed the kernel's devices.
//! - The time of a whole `check` ran out before the source's own.
//!
//! **Ignores** NVML's [slow start](reports.md#when-a-library-finds-no-gpu) without persistence mode.
//!
//! **Codes:** `crashed`, `timed-out`.

use probe_host_sdk::{
    Diagnosis, FaultCode,
    catalogue::{
        amdsmi, fabric::fabric_entry, hip::hip_device, hsa::hsa_agent, nvml::nvml_driver,
        ur::ur_device,
    },
    gpus::{AMD, INTEL},
};

use super::fabric_provider;
use crate::prelude::*;

pub const CHECK: Check = Check::new("sources", "no source that crashes or hangs", judge);

type HasUse = fn(&Node) -> bool;

/// A cheap kind for each worker of a vendor's source, with the nodes whose checks or jobs need it.
const PROBES: &[(&str, Kind, HasUse)] = &[
    ("amdsmi", amdsmi::gpu::KIND, has_gpu::<AMD>),
    ("amdsmi", amdsmi::nic::KIND, |_| false),
    ("hsa", hsa_agent::KIND, has_gpu::<AMD>),
    ("hip", hip_device::KIND, has_gpu::<AMD>),
    ("nvml", nvml_driver::KIND, |_| false),
    ("ur", ur_device::KIND, has_gpu::<INTEL>),
    ("fabric", fabric_entry::KIND, fabric_provider::is_needed),
];

fn judge(node: &Node, verdict: &mut Verdict) {
    // A library takes long to start, and one that has no use here can fail no job.
    let wanted = PROBES.iter().filter(|it| node.facts.names_library(it.0) || it.2(node));
    let answers =
        wanted.filter_map(|&(source, kind, _)| Some((source, kind.all_if_known()?.fault)));
    // One GPU can hang alone, in any call.
    let stumbles =
        Vec::from_iter(node.libraries(Topic::Recovery).filter_map(|it| Some((it.fault()?, it))));
    let later =
        stumbles.iter().map(|(it, _)| it.clone()).filter(|it| it.1.cause != Cause::NotCaptured);
    let faults = answers.chain(later.map(|(source, fault)| (source, Some(fault))));
    let mut broken = Vec::new();
    for (source, fault) in [("system", node.facts.fault.clone())].into_iter().chain(faults) {
        let Some(fault) = fault else {
            verdict.ok(source, "none crashed or hung");
            continue;
        };
        match fault.cause {
            _ if is_own_trouble(source, &fault) => verdict.lost(source, &fault),
            Cause::Crashed | Cause::TimedOut => {
                if !broken.contains(&source) {
                    broken.push(source);
                    let Diagnosis { symptom, advice } = fault.diagnosis();
                    let advice = advice.unwrap_or("check the kernel log".into());
                    let gpus =
                        stumbles.iter().filter(|it| it.0.0 == source).flat_map(|it| it.1.gpus());
                    let hung = gpus.filter(|it| it.recovery.is_hung).filter_map(|it| it.address);
                    let subject = Subject::at(format!("source {source}"), hung);
                    verdict
                        .problem(fault.cause.name(), Fail, subject)
                        .saw(symptom, "an answer")
                        .advise(advice);
                }
                verdict.explains((&fault).into());
            }
            Cause::NotCaptured => verdict.lost(source, &fault),
            _ => {}
        }
    }
}

fn is_own_trouble(source: &str, fault: &Fault) -> bool {
    match fault.code() {
        Some(
            FaultCode::CannotStart
            | FaultCode::ShortOfMemory
            | FaultCode::Killed
            | FaultCode::Overdue,
        ) => true,
        // Its lists are cut short, and no one device is known to be the cause.
        Some(FaultCode::Deadline) => source == "system",
        // No vendor's code runs in the system's worker.
        _ => source == "system" && fault.cause == Cause::Crashed,
    }
}

fn has_gpu<const VENDOR: u64>(node: &Node) -> bool {
    node.gpus.iter().any(|gpu| gpu.is_of(VENDOR))
}

#[test]
fn a_vendors_crash_fails_and_our_own_is_unknown() {
    let crash = Fault { cause: Cause::Crashed, message: "any words".into() };
    let of = |source| h100().problems(&CHECK, Host::default().with_fault(source, crash.clone()));
    assert_eq!([of("nvml"), of("system")], ["fail crashed", "unknown crashed"]);
}

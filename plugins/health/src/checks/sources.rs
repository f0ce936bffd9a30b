//! Whether any source crashes or hangs.

use probe_host_sdk::{
    Cause,
    catalogue::{amdsmi, fabric::fabric_entry, hip::hip_device, hsa::hsa_agent, ur::ur_device},
    output::Status,
};

use crate::{node::Node, verdict::Verdict};

pub fn judge(node: &Node, verdict: &mut Verdict) {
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
                    &*format!("source {source}"),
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

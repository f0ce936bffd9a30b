//! The settings that jobs get from the kernel and the scheduler.

use probe_host_sdk::{
    Reason,
    catalogue::system::{job_limits, kernel},
    output::Status,
};

use super::{NO_GPU, NO_NIC};
use crate::{node::Node, verdict::Verdict};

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

/// A job can be given another limit than its launcher's, so it never fails.
pub fn locked_memory(node: &Node, verdict: &mut Verdict) {
    if node.fabric().all(|nic| nic.rdma.is_none()) {
        return verdict.skip(NO_NIC);
    }
    let Some(limits) = verdict.all_later(job_limits::KIND).pop() else {
        return verdict.skip("this is no job, and no scheduler runs here; run it inside a job");
    };
    let launcher = limits.get(job_limits::LAUNCHER);
    let subject = &*launcher.map_or("this job".into(), |name| format!("the jobs of {name}"));
    match limits.get(job_limits::LOCKED_MEMORY) {
        Some(bytes) => verdict.problem(
            Status::Warn,
            subject,
            format!("ulimit -l is {} KiB", bytes >> 10),
            "unlimited",
            match launcher {
                Some(name) => format!("set LimitMEMLOCK=infinity for {name}, and restart it"),
                None => "set LimitMEMLOCK=infinity for the service that starts jobs; with Slurm, also set PropagateResourceLimitsExcept=MEMLOCK".into(),
            },
        ),
        None if limits.is_unreadable(job_limits::LOCKED_MEMORY) => {
            verdict.lacks(subject, Some(&limits), job_limits::LOCKED_MEMORY)
        }
        None => verdict.ok(subject, "unlimited"),
    }
}

//! **Warns** if jobs have a limit on locked memory. It never fails, because a scheduler can give a job another limit.
//!
//! | Where `health` runs | Whose limit it checks |
//! |---|---|
//! | In a job of Slurm, PBS, LSF or Flux, or in a Kubernetes pod | Its own |
//! | Elsewhere on the node | That of the daemon that starts jobs: `slurmd`, `pbs_mom`, `sbatchd`, or beside a kubelet `containerd` or `crio` |
//!
//! **Ignores** nodes that have no fabric NIC with RDMA. Outside a job, it is skipped if none of those daemons runs.
//!
//! **Codes:** `limited`.

use crate::prelude::*;

pub const CHECK: Check = Check::new("locked-memory", "no limit on locked memory", judge);

/// A job can be given another limit than its launcher's, so it never fails.
fn judge(node: &Node, verdict: &mut Verdict) {
    if node.fabric().all(|nic| nic.rdma.is_none()) {
        return verdict.skip(NO_NIC);
    }
    let Some(limits) = verdict.all_later(job_limits::KIND).pop() else {
        return verdict.skip("this is no job, and no scheduler runs here; run it inside a job");
    };
    let launcher = limits.get(job_limits::LAUNCHER);
    let subject = &*launcher.map_or("this job".into(), |name| format!("the jobs of {name}"));
    match limits.get(job_limits::LOCKED_MEMORY) {
        Some(bytes) => verdict.problem("limited", Warn, subject).saw(format!("ulimit -l is {} KiB", bytes >> 10), "unlimited").advise(match launcher {
                Some(name) => format!("set LimitMEMLOCK=infinity for {name}, and restart it"),
                None => "set LimitMEMLOCK=infinity for the service that starts jobs; with Slurm, also set PropagateResourceLimitsExcept=MEMLOCK".into(),
            }),
        None if limits.is_unreadable(job_limits::LOCKED_MEMORY) => {
            verdict.lacks(subject, Some(&limits), job_limits::LOCKED_MEMORY)
        }
        None => verdict.ok(subject, "unlimited"),
    }
}

#[test]
fn a_limit_warns() {
    h100().with(job_limits::KIND, job_limits::LOCKED_MEMORY, 65536).gives(&CHECK, "warn limited");
}

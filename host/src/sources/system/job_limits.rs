//! The limits that jobs get. A shell or a service on the node has its own, which say nothing of those.

use std::{env, fs, path::Path};

use super::devices::Device;
use crate::model::{Object, Reading, Reason, kind};

/// Slurm, PBS, LSF, Flux and Kubernetes each set one of these in a job.
const JOB_VARIABLES: [&str; 5] =
    ["SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID", "KUBERNETES_SERVICE_HOST"];

/// The process whose limits jobs inherit, and the process that shows that it starts jobs. The first that runs counts.
const LAUNCHERS: [(&str, &str); 5] = [
    ("slurmd", "slurmd"),
    ("pbs_mom", "pbs_mom"),
    ("sbatchd", "sbatchd"),
    ("containerd", "kubelet"),
    ("crio", "kubelet"),
];

kind! {
    /// The limits of the caller's job, or outside a job those that jobs will inherit. A node with no scheduler has none.
    LIMITS = "job-limits", since "1.2", named ["the jobs' limits"], fn rows(launcher: Option<&str>, process: &Path) {
        /// The process that starts jobs, such as `slurmd`. Absent inside a job.
        launcher: String, State + Drifts = launcher.map(Into::into).ok_or_else(|| Reason::Unsupported.because("the caller is a job"));
        /// `ulimit -l`. Absent if there is none.
        locked_memory: u64 ["bytes"], State + Drifts = locked_memory(process);
    }
}

pub fn read(machine: &Device) -> Vec<Object> {
    if !machine.dir.is_live() {
        return Vec::new();
    }
    let object =
        |launcher, process: &Path| LIMITS.object(LIMITS.name.into(), None, rows(launcher, process));
    if JOB_VARIABLES.iter().any(|name| env::var_os(name).is_some_and(|it| !it.is_empty())) {
        return vec![object(None, Path::new("/proc/self"))];
    }
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten().map(|it| it.path());
    let daemons = Vec::from_iter(processes.filter_map(|it| Some((daemon_name(&it)?, it))));
    let running = |wanted| daemons.iter().find(|(name, _)| *name == wanted).map(|(_, it)| it);
    let found = LAUNCHERS.iter().find_map(|&(launcher, witness)| {
        running(witness).and(running(launcher)).map(|process| object(Some(launcher), process))
    });
    found.into_iter().collect()
}

/// Any user can give a process any name, so only root's count.
fn daemon_name(process: &Path) -> Option<&'static str> {
    let name = fs::read_to_string(process.join("comm")).ok()?;
    let known = LAUNCHERS.into_iter().flat_map(<[_; 2]>::from).find(|it| *it == name.trim_end())?;
    let status = fs::read_to_string(process.join("status")).ok()?;
    let real_user =
        status.lines().find_map(|line| line.strip_prefix("Uid:"))?.split_whitespace().next();
    (real_user == Some("0")).then_some(known)
}

fn locked_memory(process: &Path) -> Reading<u64> {
    let file = process.join("limits");
    let table = fs::read_to_string(&file).map_err(|error| {
        Reason::Failed.because(format!("cannot read {}: {error}", file.display()))
    })?;
    let row = table.lines().find_map(|line| line.strip_prefix("Max locked memory"));
    match row.and_then(|it| it.split_whitespace().next()).unwrap_or_default() {
        "unlimited" => Err(Reason::Unsupported.because("there is no limit")),
        soft => {
            soft.parse().map_err(|_| Reason::Malformed.because("the kernel gives no such limit"))
        }
    }
}

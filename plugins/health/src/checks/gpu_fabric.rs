//! From Hopper on, a GPU must join the fabric of its NVSwitches before CUDA can use it.
//!
//! **Fails** if a GPU:
//!
//! - Has not started to join 3 minutes after the driver loaded, or is still joining after 10 minutes.
//! - Could not join, or reports an unhealthy route or a wrong configuration.
//! - Is in no fabric, while most identical GPUs have joined one.
//!
//! **Warns** if a GPU has not joined yet within those times, or reports reduced bandwidth or a recovery. It also warns of a
//! GPU that is in no fabric while only some identical GPUs have joined.
//!
//! The kernel log says when the driver loaded. If it does not, the times count from the boot.
//!
//! **Ignores** GPUs of a model that has no fabric state, such as A100. The check does not look for a Fabric Manager or IMEX
//! process, because some healthy nodes do not run them.
//!
//! **Codes:** `not-joined`, `join-failed`, `unhealthy`, `in-no-fabric`.

use crate::{prelude::*, reading::Progress};

pub const CHECK: Check =
    Check::new("gpu-fabric", "every GPU joined to the fabric of its switches", judge);

const EXPECTED: &str = "joined, and healthy";
const STILL_JOINING: &str = "it is still joining the fabric";

/// Links train, and GPUs begin to join, in the driver's first minutes.
const SECONDS_TO_BEGIN: f64 = 180.0;
/// A GPU is "in progress" until Fabric Manager answers it, which is for good if that never starts.
const SECONDS_TO_JOIN: f64 = 600.0;

/// Whether it is too early to expect the GPU's links and fabric to be up.
pub fn may_be_starting(library: &dyn Library, gpu: &Gpu, node: &Node) -> bool {
    let is_joining = gpu.fabric.progress == Some(Progress::Joining);
    library
        .age(node)
        .is_some_and(|it| it < if is_joining { SECONDS_TO_JOIN } else { SECONDS_TO_BEGIN })
}

/// It goes by the GPUs' own state, and not by which services run.
fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(NO_NVIDIA_GPU);
    for (library, gpu) in node.judged(Topic::Fabric, verdict) {
        if !gpu.needs(&[&gpu.fabric.state], verdict) {
            continue;
        }
        let (mut symptoms, is_early) =
            (Symptoms::default(), || may_be_starting(library, gpu, node));
        let mut add =
            |code, status, words: &str| symptoms.add(code, status, words, gpu.fabric.advice);
        match &gpu.fabric.progress {
            None => {
                in_no_fabric(library, gpu, node, verdict);
                continue;
            }
            Some(Progress::NotStarted) => {
                add("not-joined", fail_if(!is_early()), "it has not started to join the fabric")
            }
            Some(Progress::Joining) if is_early() => add("not-joined", Warn, STILL_JOINING),
            Some(Progress::Joining) => {
                add("not-joined", Fail, &format!("{STILL_JOINING}, long after the driver started"))
            }
            Some(Progress::Ended(Err(error))) => {
                add("join-failed", Fail, &format!("it could not join the fabric: {error}"))
            }
            Some(Progress::Ended(Ok(()))) => {}
        }
        for (problem, is_lasting) in &gpu.fabric.problems {
            add("unhealthy", fail_if(*is_lasting), &format!("its fabric reports: {problem}"));
        }
        if !symptoms.report(&gpu.name, EXPECTED, verdict) {
            verdict.ok(&gpu.name, "joined");
        }
    }
}

/// That is how many GPUs are built, so it counts only beside an identical GPU that has joined.
fn in_no_fabric(library: &dyn Library, gpu: &Gpu, node: &Node, verdict: &mut Verdict) {
    let like = library.like(gpu);
    let joined =
        like.iter().filter(|it| matches!(it.fabric.progress, Some(Progress::Ended(_)))).count();
    if joined == 0 || gpu.is_split() {
        return verdict.skip_part("no GPU has a fabric state");
    }
    let status = fail_if(2 * joined > like.len() && !may_be_starting(library, gpu, node));
    let (observed, expected) = ("it is in no fabric", "joined, as identical GPUs have");
    verdict
        .problem("in-no-fabric", status, &gpu.name)
        .saw(observed, expected)
        .advise(gpu.fabric.advice);
}

#[test]
fn joining_fails_only_long_after_the_start() {
    use nvml_fabric::{KIND, STATE, state::IN_PROGRESS};
    let joining = || h100().with(KIND, STATE, &choice(IN_PROGRESS));
    joining().gives(&CHECK, "fail not-joined");
    joining().with(kernel::KIND, kernel::UPTIME, 300).gives(&CHECK, "warn not-joined");
}

//! Whether each GPU has joined the fabric of its NVSwitches. Until it has, CUDA does not start.

use probe_host_sdk::{
    catalogue::nvml::{nvml_fabric, nvml_gpu},
    output::Status::{Fail, Warn},
};

use super::{NO_NVIDIA_GPU, fail_if};
use crate::{node::Node, readings::NvidiaGpu, symptoms::Symptoms, verdict::Verdict};

const EXPECTED: &str = "joined, and healthy";
const ON_THE_NODE: &str =
    "check `systemctl status nvidia-fabricmanager` and its log; its version must be the driver's";
/// An NVL72 node runs no Fabric Manager.
const IN_THE_RACK: &str =
    "check the rack's NVLink switch trays and their manager, and then reset the GPU";

/// Links train, and GPUs begin to join, in the driver's first minutes.
const SECONDS_TO_BEGIN: f64 = 180.0;
/// A GPU is "in progress" until Fabric Manager answers it, which is for good if that never starts.
const SECONDS_TO_JOIN: f64 = 600.0;

/// Whether it is too early to expect the GPU's links and fabric to be up.
pub fn may_be_starting(node: &Node, gpu: &NvidiaGpu) -> bool {
    let is_joining = gpu.fabric.label(nvml_fabric::STATE).is_some_and(|it| it == "in progress");
    node.has_nvidia_started_within(if is_joining { SECONDS_TO_JOIN } else { SECONDS_TO_BEGIN })
}

/// It goes by the GPUs' own state, and not by which services run.
pub fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(NO_NVIDIA_GPU);
    for gpu in node.nvidia().judged(verdict) {
        let keys = [nvml_fabric::STATE.name];
        if !verdict.could_read(&gpu.name, gpu.fabric.0.as_ref(), &keys) {
            continue;
        }
        let Some(state) = gpu.fabric.label(nvml_fabric::STATE) else {
            in_no_fabric(node, gpu, verdict);
            continue;
        };
        let (mut symptoms, advice) = (Symptoms::default(), advice_for(gpu));
        match (&*state, gpu.fabric.label(nvml_fabric::OUTCOME)) {
            ("not started", _) => symptoms.add(
                fail_if(!may_be_starting(node, gpu)),
                "it has not started to join the fabric",
                advice,
            ),
            ("in progress", _) if may_be_starting(node, gpu) => {
                symptoms.add(Warn, "it is still joining the fabric", advice)
            }
            ("in progress", _) => symptoms.add(
                Fail,
                "it is still joining the fabric, long after the driver started",
                advice,
            ),
            (_, Some(error)) if error != "success" => {
                symptoms.add(Fail, format!("it could not join the fabric: {error}"), advice)
            }
            _ => {}
        }
        for problem in gpu.fabric.get(nvml_fabric::PROBLEMS).unwrap_or_default() {
            let is_lasting = matches!(&**problem, "unhealthy route" | "wrong configuration");
            symptoms.add(fail_if(is_lasting), format!("its fabric reports: {problem}"), advice);
        }
        if !symptoms.report(&gpu.name, EXPECTED, verdict) {
            verdict.ok(&gpu.name, "joined");
        }
    }
}

/// That is how many GPUs are built, so it counts only beside an identical GPU that has joined.
fn in_no_fabric(node: &Node, gpu: &NvidiaGpu, verdict: &mut Verdict) {
    let like = node.nvidia().like(gpu);
    let has_joined = |it: &&NvidiaGpu| it.fabric.get(nvml_fabric::OUTCOME).is_some();
    let joined = like.clone().filter(has_joined).count();
    if joined == 0 || gpu.identity.get(nvml_gpu::MIG_MODE) == Some(true) {
        return verdict.skip_part("no GPU has a fabric state");
    }
    verdict.problem(
        fail_if(2 * joined > like.count() && !may_be_starting(node, gpu)),
        &gpu.name,
        "it is in no fabric",
        "joined, as identical GPUs have",
        advice_for(gpu),
    );
}

fn advice_for(gpu: &NvidiaGpu) -> &'static str {
    if gpu.fabric.get(nvml_fabric::C2C_MODE) == Some(true) { IN_THE_RACK } else { ON_THE_NODE }
}

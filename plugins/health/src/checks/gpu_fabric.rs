//! Whether each GPU has joined the fabric of its NVSwitches. Until it has, CUDA does not start.

use probe_host_sdk::{
    catalogue::nvml::nvml_fabric,
    output::Status::{Fail, Warn},
};

use super::{NO_NVIDIA_GPU, fail_if};
use crate::{node::Node, symptoms::Symptoms, verdict::Verdict};

const ON_THE_NODE: &str =
    "check `systemctl status nvidia-fabricmanager` and its log; its version must be the driver's";
/// An NVL72 node runs no Fabric Manager.
const IN_THE_RACK: &str =
    "check the rack's NVLink switch trays and their manager, and then reset the GPU";

/// It goes by the GPUs' own state, and not by which services run.
pub fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(NO_NVIDIA_GPU);
    for gpu in node.nvidia().judged(verdict) {
        let Some(state) = gpu.fabric.label(nvml_fabric::STATE) else {
            match &gpu.fabric.0 {
                Some(fabric) if !fabric.is_unreadable(nvml_fabric::STATE) => {
                    verdict.skip_part("no GPU has a fabric state")
                }
                fabric => verdict.lacks(&gpu.name, fabric.as_ref(), nvml_fabric::STATE),
            }
            continue;
        };
        let advice = if gpu.fabric.get(nvml_fabric::C2C_MODE) == Some(true) {
            IN_THE_RACK
        } else {
            ON_THE_NODE
        };
        let mut symptoms = Symptoms::default();
        match (&*state, gpu.fabric.label(nvml_fabric::OUTCOME)) {
            ("not started", _) => symptoms.add(
                fail_if(!node.has_just_booted()),
                "it has not started to join the fabric",
                advice,
            ),
            ("in progress", _) => symptoms.add(Warn, "it is still joining the fabric", advice),
            (_, Some(error)) if error != "success" => {
                symptoms.add(Fail, format!("it could not join the fabric: {error}"), advice)
            }
            _ => {}
        }
        for problem in gpu.fabric.get(nvml_fabric::PROBLEMS).unwrap_or_default() {
            let is_lasting = matches!(&**problem, "unhealthy route" | "wrong configuration");
            symptoms.add(fail_if(is_lasting), format!("its fabric reports: {problem}"), advice);
        }
        if !symptoms.report(&gpu.name, "joined, and healthy", verdict) {
            verdict.ok(&gpu.name, "joined");
        }
    }
}

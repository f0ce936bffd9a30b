//! Whether each GPU can be used at all, going by its driver.

use probe_host_sdk::{
    catalogue::nvml::{nvml_diagnosis, nvml_status},
    gpus::Blame,
    output::Status::{Fail, Warn},
};

use super::NO_NVIDIA_GPU;
use crate::{
    node::Node,
    readings::{self, NvidiaGpu},
    symptoms::{REBOOT, RESET, Symptoms},
    verdict::Verdict,
};

const EXPECTED: &str = "a GPU that is ready for jobs";

/// A GPU that a job or a container withholds is not lost, and `sources` tells of one that hangs.
pub fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(NO_NVIDIA_GPU);
    let nvidia = node.nvidia();
    let troubled = nvidia.troubled();
    for gpu in nvidia.unusable.iter().chain(&troubled).filter(|it| it.blame() == Blame::Node) {
        verdict.problem(Fail, readings::name_of(gpu), gpu.symptom(), EXPECTED, gpu.advice());
        verdict.explains(readings::obstacle_of(gpu));
    }
    nvidia.judged(verdict).into_iter().for_each(|gpu| usable(gpu, verdict));
}

fn usable(gpu: &NvidiaGpu, verdict: &mut Verdict) {
    let mut symptoms = Symptoms::default();
    if let Some(action) = gpu.status.label(nvml_status::RECOVERY_ACTION).filter(|it| it != "none") {
        let (status, advice) = match &*action {
            "reset" | "drain and reset" => (Fail, RESET),
            "bus reset" => (Fail, "drain the node and reset the GPU with `nvidia-smi -r bus`"),
            "reboot" | "system reboot" => (Fail, REBOOT),
            "drain peers" => (Warn, "stop the jobs that use its peers, and look again"),
            "recover IMEX domain" => {
                (Warn, "restart nvidia-imex on every node of its NVLink domain")
            }
            _ => (Warn, "see GPU Recovery Action in `nvidia-smi -q`"),
        };
        symptoms.add(status, format!("its driver asks for recovery: {action}"), advice);
    }
    let is_corrupt = gpu.diagnosis.get(nvml_diagnosis::INFOROM_IS_VALID).map(|is_valid| !is_valid);
    symptoms.add_if(
        is_corrupt,
        Warn,
        "its InfoROM is corrupt",
        "have the vendor reflash the InfoROM, or return the card",
    );
    verdict.could_read(&gpu.name, gpu.status.0.as_ref(), &[nvml_status::RECOVERY_ACTION.name]);
    verdict.could_read(
        &gpu.name,
        gpu.diagnosis.0.as_ref(),
        &[nvml_diagnosis::INFOROM_IS_VALID.name],
    );
    if !symptoms.report(&gpu.name, EXPECTED, verdict) {
        verdict.ok(&gpu.name, "none is lost or needs recovery");
    }
}

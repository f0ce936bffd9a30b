//! Whether each GPU can be used at all, going by its driver.

use probe_host_sdk::{
    catalogue::nvml::{nvml_diagnosis, nvml_status},
    gpus::{Blame, nvidia::Unusable},
    output::Status::{Fail, Warn},
};

use super::NO_NVIDIA_GPU;
use crate::{
    node::Node,
    readings::NvidiaGpu,
    subject::{Stake, Subject},
    symptoms::{REBOOT, RESET, Symptoms},
    verdict::Verdict,
};

const EXPECTED: &str = "a GPU that is ready for jobs";

/// A GPU that a job or a container withholds is not lost.
pub fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(NO_NVIDIA_GPU);
    let nvidia = node.nvidia();
    nvidia.unusable.iter().for_each(|gpu| unusable(gpu, verdict));
    for gpu in nvidia.judged(Stake::FULL, verdict) {
        match gpu.trouble() {
            _ if gpu.is_hung() => verdict.unknown(&gpu.name, "it hangs; see sources"),
            Some(trouble) => unusable(&trouble, verdict),
            None => usable(gpu, verdict),
        }
    }
}

fn unusable(gpu: &Unusable, verdict: &mut Verdict) {
    let name = match (gpu.address, gpu.index) {
        (None, Some(index)) => Subject::from(&*format!("GPU {index} of NVML")),
        _ => Subject::gpu(gpu.address),
    };
    match gpu.blame() {
        Blame::Node => verdict.problem(Fail, name, gpu.symptom(), EXPECTED, gpu.advice()),
        Blame::Either => verdict.unknown(name, gpu.symptom()),
        Blame::Caller => {}
    }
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
    if !symptoms.report(&gpu.name, EXPECTED, verdict) {
        verdict.ok(&gpu.name, "none is lost or needs recovery");
    }
}

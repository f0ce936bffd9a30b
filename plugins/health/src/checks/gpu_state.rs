//! Checks NVIDIA GPUs. A lost AMD GPU is found by [layers](#layers).
//!
//! **Fails** if a GPU is lost or could not be initialised, or if the driver requests a reset or a reboot. It also fails if
//! every reading of a GPU is an error while another GPU answers. If no GPU answers, the GPU checks are `unknown`.
//!
//! **Warns** if the driver requests any other recovery action, or if the InfoROM is corrupt.
//!
//! **Is unknown** for a GPU that a job or a container hides from NVML.
//!
//! **Codes:** `lost`, `hung`, `needs-reset`, `broken`, `asks-for-recovery`, `corrupt-inforom`.

use crate::prelude::*;

pub const CHECK: Check =
    Check::new("gpu-state", "no GPU that is lost or needs a reset", judge).of_hardware(|_| true);

const EXPECTED: &str = "a GPU that is ready for jobs";

/// A GPU that a job or a container withholds is not lost, and `sources` tells of one that hangs.
fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(NO_NVIDIA_GPU);
    for it in node.libraries(Topic::Recovery).flat_map(|library| library.broken()) {
        verdict.problem(&it.code, Fail, it.name).saw(it.symptom, EXPECTED).advise(it.advice);
        verdict.explains(it.obstacle);
    }
    for (_, gpu) in node.judged(Topic::Recovery, verdict) {
        let (mut symptoms, it) = (Symptoms::default(), &gpu.recovery);
        if let Some((is_urgent, advice)) = it.request {
            let observed = format!(
                "its driver asks for recovery: {}",
                shown(it.action.get().map(|it| it.label()))
            );
            symptoms.add("asks-for-recovery", fail_if(is_urgent), observed, advice);
        }
        let is_corrupt = it.inforom_is_valid.get().map(|is_valid| !is_valid);
        let advice = "have the vendor reflash the InfoROM, or return the card";
        symptoms.add_if(is_corrupt, "corrupt-inforom", Warn, "its InfoROM is corrupt", advice);
        gpu.needs(&[&it.action, &it.inforom_is_valid], verdict);
        if !symptoms.report(&gpu.name, EXPECTED, verdict) {
            verdict.ok(&gpu.name, "none is lost or needs recovery");
        }
    }
}

#[test]
fn a_gpu_that_needs_a_reset_fails() {
    use nvml_status::{KIND, TROUBLE};
    let state = choice(nvml_missing_gpu::trouble::NEEDS_RESET);
    h100().with(KIND, TROUBLE, &state).gives(&CHECK, "fail needs-reset");
}

//! Checks the NVIDIA driver.
//!
//! **Fails** if:
//!
//! - The NVML library and the kernel driver have different versions.
//! - Persistence mode is off, and the profile has `persistence-mode = true`.
//!
//! **Warns** if:
//!
//! - NVML does not start for another reason.
//! - ConnectX rails have no way to reach GPU memory, because `nvidia_peermem` is not loaded and DMA-BUF is not available.
//!   DMA-BUF needs NVIDIA's open kernel driver, and either Linux 5.12 or later or a Red Hat kernel.
//!
//! **Ignores** a copy of the library with the wrong version, if the right version is installed too. This can happen in a
//! container.
//!
//! **Codes:** `version-mismatch`, `no-start`, `not-persistent`, `no-peer-memory`.

use probe_host_sdk::FaultCode;

use crate::prelude::*;

pub const CHECK: Check = Check::new(
    "gpu-driver",
    "a GPU driver that matches its library, and is set up for jobs",
    judge,
);

fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(NO_NVIDIA_GPU);
    for library in node.libraries(Topic::Driver) {
        let Some(driver) = library.driver(node) else { continue };
        if let Some([observed, expected, advice]) = driver.lack_of_peer_memory {
            verdict
                .problem("no-peer-memory", Warn, &driver.name)
                .saw(observed, expected)
                .advise(advice);
        }
        if let Some(fault) = driver.start_fault {
            // Other errors can be this process's own, as when a container has lost its devices.
            let is_mismatched = fault.code() == Some(FaultCode::VersionMismatch);
            let (code, status) =
                if is_mismatched { ("version-mismatch", Fail) } else { ("no-start", Warn) };
            let (cause, expected) = (fault.diagnosis(), format!("{} starts", driver.library));
            verdict
                .problem(code, status, driver.name)
                .saw(cause.symptom, expected)
                .advise(cause.advice.unwrap_or_default());
            verdict.explains((&fault).into());
            continue;
        }
        for gpu in library.judged(verdict) {
            let (mode, must_persist) =
                (gpu.identity.is_persistent, node.profile.persistence_mode == Some(true));
            match mode.get() {
                Some(false) if must_persist => verdict
                    .problem("not-persistent", Fail, &gpu.name)
                    .saw("persistence mode is off", "on, as the profile says")
                    .advise(driver.way_to_persist),
                None if must_persist => gpu.lacks(&mode, verdict),
                _ => verdict
                    .ok(&gpu.name, format!("the library matches driver {}", shown(driver.version))),
            }
        }
    }
}

#[test]
fn persistence_counts_only_if_the_profile_asks_for_it() {
    let machine = || h100().with(nvml_gpu::KIND, nvml_gpu::PERSISTENCE_MODE, false);
    machine().gives(&CHECK, "");
    machine().with_profile("persistence-mode = true").gives(&CHECK, "fail not-persistent");
}

//! Starts NVML, or says which of the usual causes keeps it from starting.

use std::{fs, path::Path, time::Duration};

use super::{LIBRARY, abi, ffi::Nvml};
use crate::{
    model::{Cause, Fault, FaultCode},
    sources::{Message, Settings, Sink, call::CallError, system::nvidia::Driver},
};

/// Without persistence mode, starting NVML starts every GPU.
const START_OF_A_GPU: Duration = Duration::from_secs(3);
/// Slurm kills a health check after 60 s.
const LONGEST_START: Duration = Duration::from_secs(40);

pub fn allowance(driver: &Driver) -> Duration {
    LONGEST_START.min(START_OF_A_GPU * driver.gpus.len().max(1) as u32)
}

pub fn library(settings: &Settings, sink: &mut Sink) -> Result<(Nvml, Driver), Fault> {
    let nvml = Nvml(LIBRARY.open(settings, sink)?.into());
    let file =
        nvml.0.file_of(LIBRARY.anchor).and_then(|it| fs::canonicalize(it).ok()).unwrap_or_default();
    let version = nvml.version();
    // The real library knows its version with no driver.
    if version.as_ref().is_err_and(|error| error.status == Some(abi::NVML_ERROR_DRIVER_NOT_LOADED))
    {
        return Err(Cause::NoLibrary
            .because(format!("{} is the CUDA toolkit's stub, which is only for linking", file.display()))
            .advising("take its folder out of LD_LIBRARY_PATH, or name the driver's library with --lib nvml=PATH"));
    }
    version.iter().for_each(|version| sink.version(version));
    let driver = Driver::of(settings);
    // As root, the library would load the module.
    if !driver.is_loaded {
        return Err(no_driver());
    }
    sink.advise("check the kernel log for NVRM; `nvidia-smi -pm 1` makes GPUs start faster".into());
    sink.send(Message::SlowStart(allowance(&driver)));
    sink.activity("while starting");
    nvml.init().map_err(|error| fault(error, &driver, &file, version.ok()))?;
    Ok((nvml, driver))
}

fn no_driver() -> Fault {
    (Cause::NoDriver.because("the nvidia driver is not loaded"))
        .advising("if this node has an NVIDIA GPU, run `modprobe nvidia` and check the kernel log")
}

fn fault(error: CallError, driver: &Driver, file: &Path, version: Option<String>) -> Fault {
    match error.status.unwrap_or_default() {
        abi::NVML_ERROR_LIB_RM_VERSION_MISMATCH => mismatch(driver, file, version),
        abi::NVML_ERROR_DRIVER_NOT_LOADED => driver.obstacle().unwrap_or_else(no_driver),
        abi::NVML_ERROR_NO_PERMISSION | abi::NVML_ERROR_OPERATING_SYSTEM => {
            let denial = driver.obstacle().filter(|fault| fault.cause == Cause::Denied);
            denial.unwrap_or_else(|| {
                (Cause::Denied.because("no permission to talk to the nvidia driver")).advising(
                    "check the modes of /dev/nvidia*, and that the job or container has a GPU",
                )
            })
        }
        _ => {
            (driver.obstacle().filter(|fault| fault.cause == Cause::Denied)).unwrap_or_else(|| {
                Cause::Failed.because(error.to_string()).advising("check the kernel log for NVRM")
            })
        }
    }
}

/// If the driver's own library is there too, only this process has the wrong one, as with a container's own copy.
fn mismatch(driver: &Driver, file: &Path, version: Option<String>) -> Fault {
    let own = version.as_deref().and_then(|it| it.split_once('.')).map_or("unknown", |it| it.1);
    let loaded = driver.version.as_deref().unwrap_or("unknown");
    let right = LIBRARY.find(&format!("libnvidia-ml.so.{loaded}"), file.parent());
    match right.filter(|right| right != file) {
        Some(right) => Cause::Unsupported
            .because(format!("{} is a copy for driver {own}, and driver {loaded} is loaded", file.display()))
            .advising(format!("remove that copy, or use --lib nvml={}", right.display())),
        None => Cause::Failed
            .because(format!("the library does not match the driver: the library is {own}, and the driver {loaded}"))
            .coded(FaultCode::VersionMismatch)
            .advising("reboot, or reload the nvidia modules; in a container, remove its own copy of the library"),
    }
}

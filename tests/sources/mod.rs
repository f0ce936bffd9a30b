//! The vendors' libraries and the kernel, as the host reads them.

pub mod abi;
pub mod amdsmi;
pub mod faults;
pub mod format_strings;
pub mod gpu_diagnosis;
pub mod kernel;
pub mod nvidia_machines;
pub mod nvml;
pub mod uplinks;

pub const MODULES: &[&[crate::Case]] = &[
    nvml::CASES,
    nvidia_machines::CASES,
    format_strings::CASES,
    abi::CASES,
    uplinks::CASES,
    amdsmi::CASES,
    faults::CASES,
    gpu_diagnosis::CASES,
    kernel::CASES,
];

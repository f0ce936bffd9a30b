//! The built-in reports other than `health`, and the formatters.

pub mod agent_info;
pub mod cables;
pub mod captures;
pub mod fabric_info;
pub mod formatters;
pub mod gpu_arch;
pub mod gpu_report;
pub mod job_ranks;
pub mod nic_report;
pub mod platform;
pub mod topology;
pub mod traffic;
pub mod urinfo;

pub const MODULES: &[&[crate::Case]] = &[
    traffic::CASES,
    job_ranks::CASES,
    topology::CASES,
    agent_info::CASES,
    cables::CASES,
    captures::CASES,
    fabric_info::CASES,
    formatters::CASES,
    gpu_arch::CASES,
    gpu_report::CASES,
    nic_report::CASES,
    platform::CASES,
    urinfo::CASES,
];

//! Unattended use: `serve`, Slurm and Kubernetes.

pub mod dashboards;
pub mod kubernetes;
pub mod runner;
pub mod serve;
pub mod slurm_scripts;

pub const MODULES: &[&[crate::Case]] =
    &[kubernetes::CASES, slurm_scripts::CASES, serve::CASES, runner::CASES, dashboards::CASES];

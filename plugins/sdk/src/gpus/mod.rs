//! The node's GPUs, of any vendor, across the layers that see them, and why a layer lacks one.

mod amd;
mod job;
mod missing;
pub mod nvidia;
mod slowdowns;
#[cfg(test)]
mod tests;

pub use probe_host_model::gpus::*;

pub use self::{
    amd::{missing_from, override_notes, xgmi_nodes},
    job::Job,
    missing::{Blame, Missing},
    slowdowns::{Brake, slowdowns},
};

//! What a formatter is given.

use std::{collections::BTreeMap, env, path::Path};

use serde::Serialize;
use serde_json::value::RawValue;

use crate::{inventory::SourceState, sources::system};

/// Only `data` comes from the report, so a plugin cannot forge the rest.
#[derive(Serialize)]
pub struct Document {
    pub report: String,
    pub node: Option<String>,
    pub sources: BTreeMap<&'static str, SourceState>,
    pub data: Option<Box<RawValue>>,
}

/// Slurm's name for this node, else its host name. A captured tree speaks for itself.
pub fn node_name(sysroot: Option<&Path>) -> Option<String> {
    match sysroot {
        Some(root) => system::captured_host_name(root),
        None => env::var("SLURMD_NODENAME")
            .ok()
            .filter(|name| !name.is_empty())
            .or_else(|| nix::unistd::gethostname().ok()?.into_string().ok()),
    }
}

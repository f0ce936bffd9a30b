//! What a node's plugins and bundles add to the facts of its kernel.

use serde::{Deserialize, Serialize};

use super::Read;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Installed {
    /// Those that have roles.
    pub reads: Vec<Read>,
    pub bundles: Vec<BundleRecord>,
}

/// One that is refused has only what it claims.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BundleRecord {
    pub name: String,
    pub version: Option<String>,
    pub vendor: Option<String>,
    pub digest: Option<String>,
    pub key: Option<String>,
    pub refusal: Option<String>,
}

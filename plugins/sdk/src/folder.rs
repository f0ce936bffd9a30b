//! For a report that sums up a folder of snapshots, as `health` does.
//!
//! With `--from DIR` such a report runs for each node, and then once more with no facts and with the [`results`].
//! The user gets that last run's output and status. Any other report is shown node by node.

use serde::de::DeserializeOwned;

pub use crate::bindings::report::probe_host::api::folder::{
    AllResults, Node as NodeResult, SharedFinding,
};
use crate::host;

/// Whether this run is for one node of a folder.
pub fn is_one_of_many() -> bool {
    host::folder::is_one_of_many()
}

/// Only the last run has them.
pub fn results() -> Option<AllResults> {
    host::folder::results()
}

/// Folds names as Slurm does: `n[1-3,7]`.
pub fn host_list<'a>(nodes: impl IntoIterator<Item = &'a NodeResult>) -> String {
    names_as_a_list(nodes.into_iter().map(|node| &*node.name))
}

/// The same for any names.
pub fn names_as_a_list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    host::folder::host_list(&Vec::from_iter(names.into_iter().map(String::from)))
}

impl NodeResult {
    /// What its run gave as data, if that is a `T`.
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.data.as_ref()?).ok()
    }
}

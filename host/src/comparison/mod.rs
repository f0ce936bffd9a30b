//! Comparing snapshots: two of one node, or one each of many.

pub mod diff;
pub mod digest;
pub mod fleet;
pub mod hostlist;
mod matching;
mod node;
mod objects;
pub mod outliers;
#[expect(dead_code, reason = "the SDK uses the rest")]
#[path = "../../sdk-source/pci_ids.rs"]
mod pci_ids;
mod state;
mod value;

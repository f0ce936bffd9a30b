//! Comparing snapshots: two of one node, or one each of many.

pub mod diff;
pub mod digest;
pub mod fleet;
pub mod hostlist;
mod kinds;
mod matching;
mod node;
mod objects;
pub mod outliers;
#[expect(dead_code, reason = "the SDK uses the rest")]
#[path = "../../sdk-source/pci_ids.rs"]
mod pci_ids;
mod state;
mod value;

/// For the maps that every object of every snapshot goes through.
type QuickMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;

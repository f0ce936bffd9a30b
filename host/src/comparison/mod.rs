//! Comparing snapshots: two of one node, or one each of many.

pub mod diff;
pub mod digest;
pub mod fleet;
mod kinds;
mod matching;
mod node;
mod objects;
pub mod outliers;
mod state;
pub mod summary;
mod value;

/// For the maps that every object of every snapshot goes through.
type QuickMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;

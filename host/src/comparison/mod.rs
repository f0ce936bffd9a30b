//! Comparing snapshots: two of one node, or one each of many.

pub mod diff;
pub mod fleet;
pub mod hostlist;
mod matching;
mod outliers;
mod shown;
mod things;

//! Comparing snapshots: two of one node, or one each of many.

pub mod diff;
pub mod digest;
pub mod fleet;
pub mod hostlist;
mod matching;
pub mod outliers;
mod shown;
mod things;

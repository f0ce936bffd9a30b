//! Snapshots, and what is done with many of them.

pub mod cabling;
pub mod comparisons;
pub mod exports;
pub mod folders;
pub mod large_snapshots;
pub mod old_data;
pub mod queries;
pub mod snapshots;

pub const MODULES: &[&[crate::Case]] = &[
    large_snapshots::CASES,
    snapshots::CASES,
    comparisons::CASES,
    folders::CASES,
    cabling::CASES,
    queries::CASES,
    exports::CASES,
    old_data::CASES,
];

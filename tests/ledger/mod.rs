//! What a node remembers.

pub mod acknowledging;
pub mod episodes;
pub mod history;
pub mod lemons;
pub mod storage;
pub mod stories;

pub const MODULES: &[&[crate::Case]] = &[
    stories::CASES,
    episodes::CASES,
    lemons::CASES,
    acknowledging::CASES,
    history::CASES,
    storage::CASES,
];

//! What releases have promised, and the repository's own rules.

pub mod layers;
pub mod manual;
pub mod plugin_tests;
pub mod promises;
pub mod upgrades;

pub const MODULES: &[&[crate::Case]] =
    &[upgrades::CASES, promises::CASES, layers::CASES, manual::CASES, plugin_tests::CASES];

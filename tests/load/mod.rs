//! `probe-host test`.

pub mod copies;
pub mod hostile;
pub mod rails;

pub const MODULES: &[&[crate::Case]] = &[rails::CASES, copies::CASES, hostile::CASES];

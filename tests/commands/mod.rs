//! The command line, and the files that it writes.

pub mod command_line;
pub mod first_minutes;
pub mod hard_use;
pub mod written_files;

pub const MODULES: &[&[crate::Case]] =
    &[first_minutes::CASES, hard_use::CASES, command_line::CASES, written_files::CASES];

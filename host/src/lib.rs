//! Tells what a GPU or HPC node holds, through sandboxed plugins.
//!
//! Data moves one way: [`sources`] run in a [`worker`] each and fill the [`inventory`]; a report
//! from [`plugins`] reads it in the [`sandbox`] and makes a [`document`]; a formatter turns that
//! into text, which leaves through the [`sanitiser`]. A [`snapshot`] is an inventory in a file, for
//! replay and [`comparison`].
//!
//! This library serves the binary and its tests. It is not a stable interface.

pub mod authoring;
pub mod bundles;
pub mod commands;
pub mod comparison;
pub mod config;
pub mod document;
pub mod input;
pub mod inventory;
pub mod output;
pub mod ownership;
pub mod plugins;
pub mod redaction;
pub mod sandbox;
pub mod sanitiser;
pub mod scope;
pub mod snapshot;
pub mod sources;
pub mod worker;

use std::{fmt, num::NonZero, process::ExitCode, thread};

/// An error in what the user typed, which has an exit status of its own.
#[derive(Debug)]
pub struct UsageError(pub String);

impl fmt::Display for UsageError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A thread for each core, up to `most`.
fn thread_pool(most: usize) -> rayon::ThreadPoolBuilder {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    rayon::ThreadPoolBuilder::new().num_threads(cores.min(most))
}

pub fn main() -> ExitCode {
    if worker::is_this_process() { worker::serve() } else { ExitCode::from(commands::execute()) }
}

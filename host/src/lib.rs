//! Tells what a GPU or HPC node holds, through sandboxed plugins.
//!
//! Data moves one way: [`sources`] run in a [`worker`] each and fill the [`inventory`]; the [`runner`]
//! has a report read it in the [`sandbox`] and make a document; a formatter turns that into text,
//! which leaves through the [`sanitiser`]. A [`snapshot`] is an inventory in a file, for replay and
//! [`comparison`]. `dev/architecture.md` has the layers, which `tests/project/layers.rs` holds.
//!
//! This library serves the binary and its tests. It is not a stable interface.

pub mod actions;
mod agent;
pub mod authoring;
pub mod bundles;
pub mod commands;
pub mod comparison;
pub mod config;
pub mod discovery;
pub mod exit;
pub mod hostlist;
pub mod input;
pub mod inventory;
pub mod ledger;
pub mod model;
pub mod output;
pub mod ownership;
pub mod plugins;
pub mod query;
pub mod redaction;
pub mod runner;
pub mod sandbox;
pub mod sanitiser;
pub mod scope;
pub mod snapshot;
pub mod sources;
pub mod spelling;
pub mod stopwatch;
pub mod terminal;
pub mod threads;
pub mod worker;

use std::{
    io::{self, Write},
    panic,
    process::ExitCode,
};

use self::sandbox::compiler_process;

pub fn main() -> ExitCode {
    // A release has no symbols for a backtrace, and running out of memory while printing one would hang it.
    if !cfg!(debug_assertions) {
        panic::set_hook(Box::new(|it| drop(writeln!(io::stderr(), "probe-host {it}"))));
    }
    serve_as_child().unwrap_or_else(|| commands::execute().into())
}

/// The host starts its own executable as a worker or a compiler. `None` if this process is neither.
pub fn serve_as_child() -> Option<ExitCode> {
    (worker::is_this_process().then(worker::serve))
        .or_else(|| compiler_process::is_this_process().then(compiler_process::serve))
}

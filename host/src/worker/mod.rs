//! Worker processes. Vendor code crashes, hangs, exits and takes over signals, and a read from a
//! sick driver can block for good, so each part of a source runs in a child of this executable.

mod abandoned;
mod child;
mod launch;
mod offspring;
mod process;
mod protocol;
mod supervisor;

pub use child::{is_this_process, serve};
pub use supervisor::{Ticket, Worker, advance, end_all};

/// The first argument of a worker process.
const MARKER: &str = "--host-worker";
pub use self::process::ensure_open_files;

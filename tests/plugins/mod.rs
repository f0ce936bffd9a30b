//! Writing, finding, signing and confining plugins.

pub mod authoring;
pub mod bundle_files;
pub mod bundles;
pub mod checks;
pub mod dropped_bundles;
pub mod examples;
pub mod folders;
pub mod hostile;
pub mod limits;
pub mod other_languages;
pub mod reads;
pub mod roles;
pub mod site_policy;

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Stdio},
};

use crate::support::{need, tool};

pub const MODULES: &[&[crate::Case]] = &[
    limits::CASES,
    other_languages::CASES,
    authoring::CASES,
    bundles::CASES,
    bundle_files::CASES,
    checks::CASES,
    reads::CASES,
    site_policy::CASES,
    folders::CASES,
    dropped_bundles::CASES,
    roles::CASES,
    examples::CASES,
    hostile::CASES,
];

/// Opening a leased file waits for its holder, who lets go only when it is waited for.
fn stall(file: &Path) -> Child {
    let lease = "import fcntl, signal, sys
signal.signal(signal.SIGIO, signal.SIG_IGN)
file = open(sys.argv[1], 'r+')
fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
print(flush=True)
sys.stdin.read()";
    let mut holder = tool("python3", "-c");
    holder.arg(lease).arg(file).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut holder = holder.spawn().unwrap();
    let is_held = BufReader::new(holder.stdout.take().unwrap()).lines().next().is_some();
    need(
        is_held
            .then_some(holder)
            .ok_or(rig::Missing { what: "file leases".into(), is_excused: true }),
    )
}

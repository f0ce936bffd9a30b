//! The kinds whose objects can be asked for by name, because reading all of them is costly or tells too much.

use crate::catalogue::{bmc::bmc_event, files::*, processes::process, storage::mount};

pub struct Lookup {
    pub kind: &'static str,
    /// The key that has the name.
    pub key: &'static str,
    /// Whether a snapshot has the kind's objects even if no rule names them.
    pub is_captured: bool,
}

const ALL: [Lookup; 6] = [
    Lookup { kind: mount::KIND_NAME, key: mount::PATH.name, is_captured: true },
    Lookup { kind: kernel_module::KIND_NAME, key: kernel_module::NAME.name, is_captured: true },
    Lookup { kind: bmc_event::KIND_NAME, key: bmc_event::RECORD.name, is_captured: true },
    Lookup { kind: process::KIND_NAME, key: process::NAME.name, is_captured: false },
    Lookup { kind: sysctl::KIND_NAME, key: sysctl::NAME.name, is_captured: false },
    Lookup { kind: file::KIND_NAME, key: file::PATH.name, is_captured: false },
];

/// In place of a record of the BMC's: all that are new in this boot.
pub const SINCE_THE_BOOT: &str = "boot";

pub fn of(kind: &str) -> Option<&'static Lookup> {
    ALL.iter().find(|it| it.kind == kind)
}

/// Whether a snapshot has all of a kind.
pub fn is_captured(kind: &str) -> bool {
    of(kind).is_none_or(|it| it.is_captured)
}

/// A kind's or a key's name, whatever its letter case, and with `_` and `-` alike.
pub fn plain(typed: &str) -> String {
    typed.trim().to_lowercase().replace('_', "-")
}

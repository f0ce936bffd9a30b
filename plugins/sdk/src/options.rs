//! What the user gave for the options in the manifest. The host has checked their types.

pub use crate::bindings::report::probe_host::api::options::NamedFile;
use crate::host;

pub fn flag(name: &str) -> bool {
    host::options::flag(name)
}

pub fn text(name: &str) -> Option<String> {
    texts(name).pop()
}

/// For an option with `multiple = true`.
pub fn texts(name: &str) -> Vec<String> {
    host::options::values(name)
}

pub fn integer(name: &str) -> Option<u64> {
    text(name)?.parse().ok()
}

pub fn file(name: &str) -> Option<NamedFile> {
    host::options::file(name)
}

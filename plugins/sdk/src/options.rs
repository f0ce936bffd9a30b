//! What the user gave for the options in the manifest. The host has checked their types.

pub use crate::bindings::report::probe_host::api::options::NamedFile;
use crate::host;

/// Whether a `flag` was given.
pub fn flag(name: &str) -> bool {
    host::options::flag(name)
}

/// The value of an option, or its default.
pub fn text(name: &str) -> Option<String> {
    texts(name).pop()
}

/// For an option with `multiple = true`.
pub fn texts(name: &str) -> Vec<String> {
    host::options::values(name)
}

/// The same for an `integer`.
pub fn integer(name: &str) -> Option<u64> {
    text(name)?.parse().ok()
}

/// The path and the contents of a `file`.
pub fn file(name: &str) -> Option<NamedFile> {
    host::options::file(name)
}

/// All the files of a `profile`, in the order in which they count: the later wins.
pub fn files(name: &str) -> Vec<NamedFile> {
    host::options::files(name)
}

/// For a `profile` with `may-be-missing`: why [`files`] lacks each profile whose bundle is gone or refused.
pub fn missing_files(name: &str) -> Vec<String> {
    host::options::missing_files(name)
}

/// How many of a `profile` option's [`files`] are the config's. They stand first.
pub fn configured_files(name: &str) -> usize {
    host::options::configured_files(name) as usize
}

/// A limit that one of the plugin's checks declares: what the site's profiles say, or else its default.
pub fn limit(name: &str) -> Result<f64, crate::Failure> {
    host::options::limit(name)
        .ok_or_else(|| crate::Failure::Incomplete(format!("no check declares the limit {name}")))
}

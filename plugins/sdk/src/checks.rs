//! The checks of all installed plugins, for a report that gives one verdict, as `health` does. Using them is a permission.

pub use crate::bindings::report::probe_host::api::checks::Check;
use crate::{host, output::Finding};

/// This plugin's own come first.
pub fn all() -> Vec<Check> {
    host::checks::all()
}

/// Runs the other plugins that declare these checks. Only the first call runs anything.
pub fn run(names: &[String]) -> Vec<Finding> {
    host::checks::run_coded(names)
}

/// The names of the limits that other plugins' checks declare. The host gives them the profiles' values.
pub fn limits() -> Vec<String> {
    host::checks::limits()
}

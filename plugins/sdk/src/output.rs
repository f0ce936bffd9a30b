//! Where a report's results go.

use serde::Serialize;

pub use crate::bindings::report::probe_host::api::output::{
    Branch, Finding, Metric, Sample, Status,
};
use crate::host;

/// Gives the report's data in the form that the user asked for: laid out by `layout`, or as JSON
/// for a formatter.
pub fn document<T: Serialize>(content: &T, layout: impl FnOnce(&T) -> String) {
    if wants_text() { text(&layout(content)) } else { data(content) }
}

/// Whether the user asked for the report's own layout, and so needs no data.
pub fn wants_text() -> bool {
    host::output::wants_text()
}

/// Appends to the report's own layout.
pub fn text(text: &str) {
    host::output::text(text);
}

/// Sets the document's `data`.
///
/// # Panics
///
/// If `data` has no JSON form, as with a map whose keys are not text.
pub fn data(data: &impl Serialize) {
    host::output::data(&serde_json::to_string(data).expect("the report's data has no JSON form"));
}

/// Adds to the document's findings.
pub fn finding(finding: &Finding) {
    host::output::add_finding(finding);
}

/// Adds to the document's tree, in the order of a walk from the top.
pub fn branch(branch: &Branch) {
    host::output::add_branch(branch);
}

/// Prints a message to stderr.
pub fn note(message: &str) {
    host::log::note(message);
}

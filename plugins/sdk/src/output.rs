//! Where a report's results go.

use std::fmt;

use serde::Serialize;

pub use crate::bindings::report::probe_host::api::output::{
    Branch, Cell, Column, Finding, Metric, Sample, Status, Table,
};
use crate::{Object, host, reads};

impl Status {
    /// As documents spell it.
    pub fn name(self) -> &'static str {
        ["skip", "ok", "unknown", "warn", "fail"][usize::from(self.severity())]
    }

    /// Higher is worse: skip, ok, unknown, warn, fail. `Ord` has another order.
    pub fn severity(self) -> u8 {
        match self {
            Self::Skip => 0,
            Self::Ok => 1,
            Self::Unknown => 2,
            Self::Warn => 3,
            Self::Fail => 4,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Finding {
    /// One about an object, with its PCI address if it has the key `pci_address`. The other texts are empty.
    pub fn about(object: &Object, check: &str, status: Status) -> Self {
        let (observed, expected, advice) = Default::default();
        Self {
            check: check.into(),
            status,
            subject: object.get(reads::FOLDER).unwrap_or(&object.id).into(),
            pci_addresses: object.get(reads::PCI_ADDRESS).map(Into::into).into_iter().collect(),
            observed,
            expected,
            advice,
        }
    }
}

impl Table {
    /// Each column is a title and a unit, which may be empty.
    pub fn new<const N: usize>(
        title: &str,
        columns: [(&str, &str); N],
        rows: impl IntoIterator<Item = [Cell; N]>,
    ) -> Self {
        let columns =
            columns.map(|(title, unit)| Column { title: title.into(), unit: unit.into() }).into();
        Self {
            title: title.into(),
            columns,
            rows: rows.into_iter().map(Into::into).collect(),
            is_map: false,
        }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Unknown, Into::into)
    }
}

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

/// Adds a table, which `markdown` and `html` show in place of the data. JSON, YAML and CSV do not have it.
pub fn table(table: &Table) {
    host::output::add_table(table);
}

/// Prints a message to stderr.
pub fn note(message: &str) {
    host::log::note(message);
}

//! Where a report's results go.

pub use probe_host_model::finding::{DeviceId, Finding, FindingId, Status};
use serde::{Serialize, Serializer};

pub use crate::bindings::report::probe_host::api::output::{
    Branch, Cell, Column, Metric, Sample, Table,
};
use crate::{Object, host, text::one_line};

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
    host::findings::add(finding);
}

/// One way in which a check can end: its status, its code, and the next step.
pub type Outcome = (Status, &'static str, &'static str);

/// Adds a finding about an object, and a line of text for those who run the report by itself.
pub fn judged(
    object: &Object,
    check: &str,
    (status, code, advice): Outcome,
    observed: String,
    expected: &str,
) {
    let (code, advice, expected) = (code.into(), advice.into(), expected.into());
    let it = Finding { code, observed, expected, advice, ..Finding::about(object, check, status) };
    text(&format!("{status:8} {check} {}: {}\n", one_line(&it.subject), one_line(&it.observed)));
    finding(&it);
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

/// For `serialize_with`: keys and values as a map, in their order.
pub fn as_map<K: Serialize, V: Serialize, S: Serializer>(
    pairs: &[(K, V)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

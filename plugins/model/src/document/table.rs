//! A report's own tables.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Block, blocks};
use crate::sizes;

/// The report's data as a person should read it.
#[derive(Serialize, Deserialize)]
pub struct Table {
    /// What it is about.
    pub title: String,
    /// Its columns.
    pub columns: Vec<Column>,
    /// Each has text, a number or null for each column.
    pub rows: Vec<Vec<Value>>,
    /// Whether each row is to be a small tile, coloured by the status in its second cell.
    pub is_map: bool,
}

/// The head of a column.
#[derive(Serialize, Deserialize)]
pub struct Column {
    /// What it holds.
    pub title: String,
    /// Empty if it has none.
    pub unit: String,
}

impl Table {
    /// One whose columns have no units.
    pub fn new(title: &str, columns: &[impl AsRef<str>], rows: Vec<Vec<Value>>) -> Self {
        let columns =
            columns.iter().map(|it| Column { title: it.as_ref().into(), unit: String::new() });
        Self { title: title.into(), columns: columns.collect(), rows, is_map: false }
    }

    /// As a section, with each number beside its unit.
    pub fn block(&self) -> Block {
        let cell = |(column, value): (&Column, &Value)| match (value.as_f64(), &*column.unit) {
            (Some(bytes), "bytes") => Some(sizes::shown(bytes)),
            (None, _) | (_, "") => blocks::cell(value),
            (_, unit) => blocks::cell(value).map(|number| format!("{number} {unit}")),
        };
        let header = self.columns.iter().map(|column| column.title.clone()).collect();
        let rows =
            self.rows.iter().map(|row| self.columns.iter().zip(row).map(cell).collect()).collect();
        Block::Section(self.title.clone(), vec![Block::Table { header, rows }])
    }
}

#[test]
fn a_number_stands_beside_its_unit() {
    let table = r#"{"title": "t", "is_map": false, "rows": [[1073741824, 400.0, null, 7]], "columns": [
        {"title": "a", "unit": "bytes"}, {"title": "b", "unit": "Gb/s"}, {"title": "c", "unit": "W"}, {"title": "d", "unit": ""}]}"#;
    let header = ["a", "b", "c", "d"].map(String::from).into();
    let row = [Some("1 GiB"), Some("400 Gb/s"), None, Some("7")].map(|it| it.map(String::from));
    let expected =
        Block::Section("t".into(), vec![Block::Table { header, rows: vec![row.into()] }]);
    assert_eq!(serde_json::from_str::<Table>(table).unwrap().block(), expected);
}

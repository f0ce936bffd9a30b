//! Any JSON, as sections and tables.

use serde_json::{Map, Value};

/// Records with more fields than this stand side by side as columns, not one below another as rows.
const MAX_COLUMNS: usize = 10;
/// Records of nothing longer than this, like the rows of a matrix, stay rows however wide.
const MAX_GRID_CELL: usize = 6;
/// The fields that tell a person which of many records this is, best first.
const TITLE_KEYS: [&str; 7] =
    ["netdev", "name", "bdf", "pci_address", "target", "provider", "backend"];

/// `None` is a value that is not known.
pub type Cell = Option<String>;

/// A piece of a page.
#[derive(Debug, PartialEq)]
pub enum Block {
    /// Names and their values.
    Fields(Vec<(String, Cell)>),
    /// Records that have the same keys.
    Table {
        /// The columns' names.
        header: Vec<String>,
        /// A cell for each column.
        rows: Vec<Vec<Cell>>,
    },
    /// A title, and what stands below it.
    Section(String, Vec<Block>),
}

/// Lays out any JSON.
pub fn blocks(value: &Value) -> Vec<Block> {
    match value {
        Value::Null => Vec::new(),
        Value::Object(fields) => {
            let (simple, nested): (Vec<_>, Vec<_>) =
                fields.iter().partition(|(_, field)| is_simple(field));
            let simple =
                Vec::from_iter(simple.into_iter().map(|(key, field)| (key.clone(), cell(field))));
            let sections = nested.into_iter().flat_map(|(key, field)| nested_blocks(key, field));
            (!simple.is_empty())
                .then_some(Block::Fields(simple))
                .into_iter()
                .chain(sections)
                .collect()
        }
        Value::Array(_) if !is_simple(value) => nested_blocks("items", value),
        _ => vec![Block::Fields(vec![("value".into(), cell(value))])],
    }
}

fn nested_blocks(key: &str, value: &Value) -> Vec<Block> {
    match value {
        Value::Array(items) => match table(items) {
            Some(table) => vec![Block::Section(key.into(), vec![table])],
            None => items
                .iter()
                .enumerate()
                .map(|(index, item)| Block::Section(title(key, index, item), blocks(item)))
                .collect(),
        },
        _ => vec![Block::Section(key.into(), blocks(value))],
    }
}

/// For records that have the same keys, and nothing nested.
fn table(items: &[Value]) -> Option<Block> {
    let records: Vec<&Map<_, _>> = items.iter().map(Value::as_object).collect::<Option<_>>()?;
    let keys = Vec::from_iter(records.first()?.keys().cloned());
    if keys.is_empty()
        || !records.iter().all(|record| record.keys().eq(&keys) && record.values().all(is_simple))
    {
        return None;
    }
    let is_short = |value: &Value| cell(value).is_none_or(|text| text.len() <= MAX_GRID_CELL);
    let is_grid = records.iter().all(|record| record.values().all(is_short));
    if keys.len() <= MAX_COLUMNS
        || is_grid
        || records.len() > MAX_COLUMNS && keys.len() <= 2 * MAX_COLUMNS
    {
        return Some(Block::Table {
            header: keys,
            rows: records.iter().map(|record| record.values().map(cell).collect()).collect(),
        });
    }
    let row = |key: &String| {
        [Some(key.clone())]
            .into_iter()
            .chain(records.iter().map(|record| cell(&record[key])))
            .collect()
    };
    let header = [String::new()]
        .into_iter()
        .chain((0..records.len()).map(|index| index.to_string()))
        .collect();
    (records.len() <= MAX_COLUMNS)
        .then(|| Block::Table { header, rows: keys.iter().map(row).collect() })
}

fn title(key: &str, index: usize, item: &Value) -> String {
    let name = TITLE_KEYS.iter().find_map(|key| item.get(key)?.as_str());
    format!("{key} {index}{}", name.map_or(String::new(), |name| format!(": {name}")))
}

/// Whether it fits in one cell.
fn is_simple(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(|item| !item.is_array() && !item.is_object()),
        Value::Object(fields) => fields.is_empty(),
        _ => true,
    }
}

pub(super) fn cell(value: &Value) -> Cell {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        Value::Array(items) if !items.is_empty() => Some(
            Vec::from_iter(
                items.iter().map(|item| cell(item).unwrap_or(crate::text::UNKNOWN.into())),
            )
            .join(", "),
        ),
        Value::Array(_) | Value::Object(_) => Some("none".into()),
        Value::Number(number) if number.is_f64() => {
            number.as_f64().map(|number| number.to_string())
        }
        other => Some(other.to_string()),
    }
}

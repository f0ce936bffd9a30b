//! A row for each value in the document. Every report has the same columns, so files from many nodes can be joined.
//! The result of a query is a table already, and stays one.

use std::error::Error;

use csv_writer::{StringRecord, Writer};
use probe_host_sdk::document::for_each_leaf;
use serde::Deserialize;
use serde_json::{Map, Value};

probe_host_sdk::formatter!(render);

/// The document of `probe-host query SQL`.
#[derive(Deserialize)]
struct Query {
    #[serde(rename = "report")]
    _report: QueryName,
    data: Table,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum QueryName {
    Query,
}

#[derive(Deserialize)]
struct Table {
    columns: Vec<Value>,
    rows: Vec<Row>,
}

/// Packed as soon as it is parsed, since a large result would not fit in memory as JSON values.
#[derive(Deserialize)]
#[serde(from = "Map<String, Value>")]
struct Row(StringRecord);

impl From<Map<String, Value>> for Row {
    fn from(row: Map<String, Value>) -> Self {
        Self(row.values().map(cell).collect())
    }
}

fn render(document: &str) -> Result<String, Box<dyn Error>> {
    let mut writer = Writer::from_writer(Vec::new());
    match serde_json::from_str(document) {
        Ok(Query { data: Table { columns, rows }, .. }) => {
            writer.write_record(columns.iter().map(cell))?;
            rows.into_iter().try_for_each(|row| writer.write_record(&row.0))?;
        }
        Err(_) => leaves(document)?.iter().try_for_each(|row| writer.write_record(row))?,
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

fn leaves(document: &str) -> serde_json::Result<Vec<[String; 4]>> {
    let document: Value = serde_json::from_str(document)?;
    let (node, report) = (cell(&document["node"]), cell(&document["report"]));
    let mut rows = vec![["node", "report", "path", "value"].map(String::from)];
    // Metrics only repeat the data.
    for part in ["sources", "findings", "data"].into_iter().filter(|part| !document[part].is_null())
    {
        for_each_leaf(part, &document[part], &mut |path, value| {
            rows.push([node.clone(), report.clone(), path.into(), cell(value)])
        });
    }
    Ok(rows)
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        // A spreadsheet would run it as a formula, quoted or not.
        Value::String(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
            format!("'{text}")
        }
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

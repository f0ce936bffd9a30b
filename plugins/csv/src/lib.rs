//! A row for each value in the document. Every report has the same columns, so files from many nodes can be joined.

use std::error::Error;

use probe_host_sdk::document::for_each_leaf;
use serde_json::Value;

probe_host_sdk::formatter!(render);

fn render(document: &str) -> Result<String, Box<dyn Error>> {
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
    let mut writer = csv_writer::Writer::from_writer(Vec::new());
    rows.iter().try_for_each(|row| writer.write_record(row))?;
    Ok(String::from_utf8(writer.into_inner()?)?)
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

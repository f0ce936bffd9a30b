//! `probe-host query SQL`

use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Args;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    Invocation, SUCCESS,
    present::{Presenter, table},
    tables::{Purpose, Reader},
};
use crate::{
    exit::UsageError,
    model::document::Table,
    query::{self, Answer, Column, Database, Refusal, Schema},
    snapshot::format::{Text, Values},
};

/// For the SQL alone, once its tables are read.
const DEFAULT_TIME: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct QueryLine {
    /// One SELECT, in SQLite's dialect
    #[arg(required_unless_present = "tables")]
    sql: Option<String>,
    /// List the tables and their columns
    #[arg(long, conflicts_with = "sql")]
    tables: bool,
    /// Allow reading this node's cable modules, which is slow and can stall a NIC
    #[arg(long)]
    cables: bool,
}

pub fn execute(line: &QueryLine, invocation: &Invocation) -> Result<u8> {
    let presenter = Presenter::new(invocation)?;
    let reader = Reader::new(invocation, Purpose::Query, line.cables)?;
    let Some(sql) = &line.sql else {
        return list(&reader.whole_schema()?, presenter.about(None)).map(|()| SUCCESS);
    };
    let mut schema = reader.schema();
    let mut plan = query::tables_read_by(sql, &schema);
    if let Err(Refusal { is_of_a_name: true, .. }) = plan {
        schema = reader.whole_schema()?;
        plan = query::tables_read_by(sql, &schema);
    }
    let read = plan.map_err(|refusal| anyhow!(UsageError(refusal.message)))?;

    // A table that the query names and never opens must be there all the same.
    schema.tables.retain(|table| read.iter().all(|it| it.name != table.name));
    let mut database = Database::temporary(&[&read[..], &schema.tables].concat())?;
    let (provenance, status) = reader.read(&read, |rows| database.add(rows))?;
    let answer = database.ask(sql, invocation.timeout().unwrap_or(DEFAULT_TIME))?;
    show(answer, presenter.with(provenance)).map(|()| status)
}

fn show(Answer { columns, rows }: Answer, presenter: Presenter) -> Result<()> {
    #[derive(Serialize)]
    struct Data<'a> {
        columns: &'a [String],
        rows: Vec<Values<'a, &'a Value>>,
    }

    if presenter.wants_text() {
        let shown = |cell| match cell {
            Value::Null => "NULL".into(),
            Value::String(text) => text,
            number => number.to_string(),
        };
        return presenter.listing(
            "query",
            table(&columns, rows.into_iter().map(|row| row.into_iter().map(shown)))?,
            &(),
        );
    }
    let names = || columns.iter().map(|name| Text(name.into()));
    let data = Data {
        columns: &columns,
        rows: rows.iter().map(|row| Values(names().zip(row).collect())).collect(),
    };
    let data = serde_json::value::to_raw_value(&data)?;
    presenter.showing(vec![Table::new("rows", &columns, rows)]).listing(
        "query",
        String::new(),
        &data,
    )
}

fn list(schema: &Schema, presenter: Presenter) -> Result<()> {
    let cells = |it: &Column| {
        [it.name.clone(), it.sql_type.to_lowercase(), it.unit.clone().unwrap_or_default()]
    };
    let mut text = String::new();
    for own in &schema.tables {
        let columns = own.columns.iter().map(cells).map(|[name, sql_type, unit]| {
            [format!("  {name}"), format!("{sql_type} {unit}").trim_end().into()]
        });
        text += &format!(
            "{}: {}\n{}\n",
            own.name,
            own.description,
            table(["  COLUMN", "TYPE"], columns)?
        );
    }
    let record = |own: &query::Table| {
        let column = |it: &Column| json!({ "name": it.name, "type": it.sql_type.to_lowercase(), "unit": it.unit });
        json!({ "name": own.name, "description": own.description, "columns": Vec::from_iter(own.columns.iter().map(column)) })
    };
    let page = schema.tables.iter().map(|own| {
        let rows = own.columns.iter().map(|it| cells(it).map(Value::from).into());
        Table::new(&own.name, &["column", "type", "unit"], rows.collect())
    });
    let data = json!({ "tables": Vec::from_iter(schema.tables.iter().map(record)) });
    presenter.showing(page.collect()).listing("query", text, &data)
}

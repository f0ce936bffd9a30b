//! `probe-host query SQL`

use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Args;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{
    Invocation, SUCCESS,
    present::{Presenter, table},
    tables::{Purpose, Reader},
};
use crate::{
    exit::UsageError,
    model::document::{Content, Table},
    query::{self, Answer, Column, Database, Deadline, Refusal, Schema},
    snapshot::format::{Text, Values},
};

/// It does not count the reading of the tables.
const DEFAULT_TIME: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct QueryLine {
    /// One SELECT, in SQLite's dialect
    #[arg(required_unless_present = "tables")]
    sql: Option<String>,
    /// List the tables and their columns
    #[arg(long, conflicts_with = "sql")]
    tables: bool,
    #[command(flatten)]
    pub requested: super::flags::Requested,
}

pub fn execute(line: &QueryLine, invocation: &Invocation) -> Result<u8> {
    let presenter = Presenter::new(invocation)?;
    let reader = Reader::new(invocation, Purpose::Query, line.requested)?;
    let Some(sql) = &line.sql else {
        return list(&reader.whole_schema()?, presenter.about(None)).map(|()| SUCCESS);
    };
    let mut deadline = Deadline::new(sql, invocation.timeout().unwrap_or(DEFAULT_TIME));
    let mut schema = reader.schema();
    let mut plan = query::tables_read_by(sql, &schema, &mut deadline)?;
    if let Err(Refusal { is_of_a_name: true, .. }) = plan {
        schema = reader.whole_schema()?;
        plan = query::tables_read_by(sql, &schema, &mut deadline)?;
    }
    let read = plan.map_err(|refusal| anyhow!(UsageError(refusal.message)))?;

    // A table that the query names and never opens must be there all the same.
    schema.tables.retain(|table| read.iter().all(|it| it.name != table.name));
    let mut database = Database::temporary(&[&read[..], &schema.tables].concat())?;
    let mut are_redacted = true;
    let (provenance, status) = reader.read(&read, |rows| {
        are_redacted &= rows.is_redacted;
        database.add(rows)
    })?;
    let answer = database.ask(sql, &mut deadline)?;
    let presenter = presenter.with(provenance).for_audience(invocation.audience(are_redacted));
    show(answer, presenter, &mut deadline).map(|()| status)
}

fn show(answer: Answer, presenter: Presenter, deadline: &mut Deadline) -> Result<()> {
    if presenter.wants_text() {
        let width = presenter.width();
        return presenter.listing("query", deadline.run(move || as_text(answer, width))??, &());
    }
    let wants_tables = presenter.wants_tables();
    let (data, tables) = deadline.run(move || {
        let data = Data { columns: &answer.columns, rows: &answer };
        let data = serde_json::value::to_raw_value(&data);
        (data, wants_tables.then(|| Table::new("rows", &answer.columns, answer.rows)))
    })?;
    let content =
        Content { data: Some(data?), tables: Vec::from_iter(tables), ..Content::default() };
    presenter.present("query", content)
}

fn as_text(Answer { columns, rows }: Answer, width: Option<usize>) -> Result<String> {
    let shown = |cell| match cell {
        Value::Null => "NULL".into(),
        Value::String(text) => text,
        number => number.to_string(),
    };
    table(width, &columns, rows.into_iter().map(|row| row.into_iter().map(shown)))
}

#[derive(Serialize)]
struct Data<'a> {
    columns: &'a [String],
    #[serde(serialize_with = "as_objects")]
    rows: &'a Answer,
}

fn as_objects<S: Serializer>(answer: &Answer, serializer: S) -> Result<S::Ok, S::Error> {
    let names = || answer.columns.iter().map(|name| Text(name.into()));
    serializer.collect_seq(answer.rows.iter().map(|row| Values(names().zip(row).collect())))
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
            table(presenter.width(), ["  COLUMN", "TYPE"], columns)?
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

//! The user's SQL. It may only read.

use std::{collections::HashSet, sync::mpsc, thread, time::Duration};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rusqlite::{
    Connection, ErrorCode,
    config::DbConfig,
    hooks::{AuthAction, AuthContext, Authorization},
    limits::Limit,
};
use serde_json::Value;

use super::{Database, Schema, Table, functions, rows::json};
use crate::sanitiser::escaped_len;

/// For sorting, grouping and joining.
const MAX_MEMORY_BYTES: usize = 1 << 30;
const MAX_VALUE_BYTES: i32 = 16 << 20;
const MAX_RESULT_BYTES: usize = 128 << 20;
/// What a cell adds to its column's name and its value: in JSON, and more so in memory.
const BYTES_OF_A_CELL: usize = 24;
const ONLY_READS: &str = "a query can only read: it is one SELECT";

pub struct Answer {
    /// No two are the same.
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
}

/// Why a query cannot run.
pub struct Refusal {
    pub message: String,
    /// Whether a table or a column that only some snapshot has could mend it.
    pub is_of_a_name: bool,
}

/// Checks the query, and gives the tables that it opens. SQLite's authorizer is not told of one that is only joined with `USING`.
pub fn tables_read_by(sql: &str, schema: &Schema) -> Result<Vec<Table>, Refusal> {
    let plan = || {
        let Database { mut connection, .. } = Database::temporary(&schema.tables)?;
        confine(&mut connection)?;
        let statement = connection.prepare(sql)?;
        ensure!(
            statement.readonly() && statement.column_count() > 0 && statement.is_explain() == 0,
            ONLY_READS
        );
        ensure!(statement.parameter_count() == 0, "a query takes no parameters");
        let mut program = connection.prepare(&format!("EXPLAIN {sql}"))?;
        let steps = program.query_map([], |step| {
            Ok((step.get::<_, String>("opcode")?, step.get::<_, i64>("p2")?))
        })?;
        let opened = steps.filter(|it| !matches!(it, Ok((opcode, _)) if opcode != "OpenRead"));
        let pages = opened.map(|it| Ok(it?.1)).collect::<Result<HashSet<_>>>()?;

        let mut tables = Vec::new();
        let mut page_of =
            connection.prepare("SELECT rootpage FROM sqlite_schema WHERE name = ?")?;
        for table in &schema.tables {
            let page = page_of.query_one([&table.name], |row| row.get(0))?;
            tables.extend(pages.contains(&page).then(|| table.clone()));
        }
        Ok(tables)
    };
    plan().map_err(|error| {
        let message = message_of(&error);
        let is_of_a_name = ["no such table", "no such column", "cannot join using"]
            .iter()
            .any(|it| message.starts_with(it));
        let advice = advice(&message, sql, schema).map_or(String::new(), |it| format!("; {it}"));
        Refusal { message: message + &advice, is_of_a_name }
    })
}

impl Database {
    /// It runs on a thread that is left behind at the deadline, since SQLite cannot be interrupted within a function.
    pub fn ask(self, sql: &str, time: Duration) -> Result<Answer> {
        self.finish()?;
        let (Self { mut connection, .. }, sql, (sender, done)) =
            (self, sql.to_owned(), mpsc::channel());
        confine(&mut connection)?;
        thread::Builder::new().spawn(move || drop(sender.send(answer(&connection, &sql))))?;
        let seconds = time.as_secs_f64();
        let answer = done.recv_timeout(time).ok();
        let answer = answer.with_context(|| {
            format!("the query exceeded its time limit of {seconds} s; --timeout allows more")
        })?;
        answer.map_err(|error| anyhow!(message_of(&error)))
    }
}

fn confine(connection: &mut Connection) -> Result<()> {
    functions::add_to(connection)?;
    // Or a misspelt name in double quotes would be taken for text.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    connection.execute_batch(&format!("PRAGMA temp_store = MEMORY; PRAGMA hard_heap_limit = {MAX_MEMORY_BYTES}; PRAGMA query_only = ON"))?;
    Ok(connection.authorizer(Some(|context: AuthContext| match context.action {
        AuthAction::Function { function_name: "load_extension" | "fts3_tokenizer" } => {
            Authorization::Deny
        }
        AuthAction::Select
        | AuthAction::Read { .. }
        | AuthAction::Function { .. }
        | AuthAction::Recursive => Authorization::Allow,
        _ => Authorization::Deny,
    }))?)
}

fn answer(connection: &Connection, sql: &str) -> Result<Answer> {
    let mut statement = connection.prepare(sql)?;
    let mut columns = Vec::<String>::new();
    for name in statement.column_names() {
        let mut spellings =
            (1..).map(|number| if number == 1 { name.into() } else { format!("{name}_{number}") });
        columns.extend(spellings.find(|it| !columns.contains(it)));
    }
    let bytes_of_a_row: usize = columns.iter().map(|name| name.len() + BYTES_OF_A_CELL).sum();
    let (mut found, mut rows, mut bytes) = (statement.raw_query(), Vec::new(), 0);
    while let Some(row) = found.next()? {
        bytes += bytes_of_a_row;
        let cell = |place| {
            let cell = json(row.get_ref(place)?);
            bytes += cell.as_str().map_or(0, escaped_len);
            if bytes > MAX_RESULT_BYTES {
                bail!(
                    "the result exceeds the limit of {} MiB; add a LIMIT, or use `probe-host export`",
                    MAX_RESULT_BYTES >> 20
                );
            }
            Ok(cell)
        };
        rows.push((0..columns.len()).map(cell).collect::<Result<_>>()?);
    }
    Ok(Answer { columns, rows })
}

fn message_of(error: &anyhow::Error) -> String {
    let Some(error) = error.downcast_ref::<rusqlite::Error>() else { return error.to_string() };
    match (error, error.sqlite_error_code()) {
        (rusqlite::Error::MultipleStatement, _)
        | (_, Some(ErrorCode::AuthorizationForStatementDenied)) => ONLY_READS.into(),
        (_, Some(ErrorCode::OutOfMemory)) => {
            format!("the query exceeded its limit of {} MiB of memory", MAX_MEMORY_BYTES >> 20)
        }
        (_, Some(ErrorCode::TooBig)) => {
            format!("a value exceeds the limit of {} MiB", MAX_VALUE_BYTES >> 20)
        }
        (rusqlite::Error::SqlInputError { msg, .. }, _) => msg.clone(),
        _ => error.to_string(),
    }
}

fn advice(message: &str, sql: &str, schema: &Schema) -> Option<String> {
    let sql = sql.to_lowercase();
    let words = HashSet::<_>::from_iter(sql.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let named = schema.tables.iter().filter(|table| words.contains(&*table.name));
    let columns = Vec::from_iter(named.flat_map(|table| &table.columns).map(|it| &*it.name));
    let (cause, wrong) = message.split_once(": ")?;
    let known = match cause {
        "no such table" => schema.tables.iter().map(|it| &*it.name).collect(),
        "no such column" => columns,
        "no such function" => functions::NAMES.into(),
        r#"near "-""# => return Some("table names use _ in place of -".into()),
        _ => {
            let word = cause
                .strip_prefix("near \"")?
                .strip_suffix('"')
                .filter(|it| columns.contains(it))?;
            return Some(format!("for the column, write \"{word}\" in double quotes"));
        }
    };
    let wrong = wrong.split(' ').next()?.trim_matches('"').rsplit('.').next()?.to_lowercase();
    let best = crate::spelling::nearest(&wrong, known);
    Some(best.map_or("`probe-host query --tables` lists the names".into(), |name| {
        format!("did you mean {name}?")
    }))
}

//! The user's SQL. It may only read.

use std::collections::HashSet;

use anyhow::{Result, anyhow, ensure};
use rusqlite::{
    Connection, ErrorCode,
    config::DbConfig,
    hooks::{AuthAction, AuthContext, Authorization},
    limits::Limit,
};
use serde_json::Value;

use super::{Database, Deadline, Schema, Table, functions, rows::json};
use crate::sanitiser::escaped_len;

const MAX_MEMORY_BYTES: usize = 1 << 30;
const MAX_RESULT_BYTES: usize = 128 << 20;
/// For planning, sorting, grouping and joining. SQLite counts only what it allocates itself.
const MAX_SQLITE_BYTES: usize = MAX_MEMORY_BYTES - MAX_RESULT_BYTES - functions::MAX_HOST_BYTES;
const MAX_VALUE_BYTES: i32 = 16 << 20;
/// What a cell adds to its column's name and its value: in JSON, and more so in memory.
const BYTES_OF_A_CELL: usize = 24;
/// What a row adds to its cells in memory.
const BYTES_OF_A_ROW: usize = 32;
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

/// Checks the query, and gives the tables that it opens. The outer error is that of a query that was stopped.
pub fn tables_read_by(
    sql: &str,
    schema: &Schema,
    deadline: &mut Deadline,
) -> Result<Result<Vec<Table>, Refusal>> {
    let Database { mut connection, .. } = Database::temporary(&schema.tables)?;
    confine(&mut connection)?;
    let (sql, schema) = (sql.to_owned(), schema.clone());
    deadline.run(move || match plan(&connection, &sql, &schema) {
        Ok(tables) => Ok(Ok(tables)),
        Err(error) if code_of(&error) == Some(ErrorCode::OutOfMemory) => {
            Err(anyhow!(message_of(&error)))
        }
        Err(error) => Ok(Err(Refusal::new(message_of(&error), &sql, &schema))),
    })?
}

/// SQLite's authorizer is not told of a table that is only joined with `USING`, so this reads the query's program.
fn plan(connection: &Connection, sql: &str, schema: &Schema) -> Result<Vec<Table>> {
    let statement = connection.prepare(sql)?;
    ensure!(
        statement.readonly() && statement.column_count() > 0 && statement.is_explain() == 0,
        ONLY_READS
    );
    ensure!(statement.parameter_count() == 0, "a query takes no parameters");
    drop(statement);
    let mut program = connection.prepare(&format!("EXPLAIN {sql}"))?;
    let steps = program
        .query_map([], |step| Ok((step.get::<_, String>("opcode")?, step.get::<_, i64>("p2")?)))?;
    let opened = steps.filter(|it| !matches!(it, Ok((opcode, _)) if opcode != "OpenRead"));
    let pages = opened.map(|it| Ok(it?.1)).collect::<Result<HashSet<_>>>()?;

    let mut tables = Vec::new();
    let mut page_of = connection.prepare("SELECT rootpage FROM sqlite_schema WHERE name = ?")?;
    for table in &schema.tables {
        let page = page_of.query_one([&table.name], |row| row.get(0))?;
        tables.extend(pages.contains(&page).then(|| table.clone()));
    }
    Ok(tables)
}

impl Refusal {
    fn new(message: String, sql: &str, schema: &Schema) -> Self {
        let is_of_a_name = ["no such table", "no such column", "cannot join using"]
            .iter()
            .any(|it| message.starts_with(it));
        let advice = advice(&message, sql, schema).map_or(String::new(), |it| format!("; {it}"));
        Self { message: message + &advice, is_of_a_name }
    }
}

impl Database {
    pub fn ask(self, sql: &str, deadline: &mut Deadline) -> Result<Answer> {
        self.finish()?;
        let (Self { mut connection, .. }, sql) = (self, sql.to_owned());
        confine(&mut connection)?;
        deadline.run(move || answer(&connection, &sql))?.map_err(|it| anyhow!(message_of(&it)))
    }
}

fn confine(connection: &mut Connection) -> Result<()> {
    functions::add_to(connection)?;
    // Or a misspelt name in double quotes would be taken for text.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    connection.execute_batch(&format!("PRAGMA temp_store = MEMORY; PRAGMA hard_heap_limit = {MAX_SQLITE_BYTES}; PRAGMA query_only = ON"))?;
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
    let (names, mut bytes) = (Vec::from_iter(statement.column_names()), 0);
    let mut spend = |more: usize| {
        bytes += more;
        ensure!(
            bytes <= MAX_RESULT_BYTES,
            "the result exceeds the limit of {} MiB; add a LIMIT, or use `probe-host export`",
            MAX_RESULT_BYTES >> 20
        );
        Ok(())
    };
    let bytes_of_a_row =
        BYTES_OF_A_ROW + names.iter().map(|it| escaped_len(it) + BYTES_OF_A_CELL).sum::<usize>();
    spend(bytes_of_a_row)?;
    let (columns, mut rows) = (distinct(&names), Vec::new());
    let mut found = statement.raw_query();
    while let Some(row) = found.next()? {
        spend(bytes_of_a_row)?;
        let mut cells = Vec::with_capacity(columns.len());
        for place in 0..columns.len() {
            let cell = json(row.get_ref(place)?);
            spend(cell.as_str().map_or(0, escaped_len))?;
            cells.push(cell);
        }
        rows.push(cells);
    }
    Ok(Answer { columns, rows })
}

/// A name that comes again gets a number.
fn distinct(names: &[&str]) -> Vec<String> {
    let mut taken = HashSet::new();
    let spelling = |name: &&str| {
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        [name.to_string()].into_iter().chain(numbered).find(|it| taken.insert(it.clone()))
    };
    names.iter().filter_map(spelling).collect()
}

fn code_of(error: &anyhow::Error) -> Option<ErrorCode> {
    error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code)
}

fn message_of(error: &anyhow::Error) -> String {
    match (error.downcast_ref(), code_of(error)) {
        (Some(rusqlite::Error::MultipleStatement), _)
        | (_, Some(ErrorCode::AuthorizationForStatementDenied)) => ONLY_READS.into(),
        (_, Some(ErrorCode::OutOfMemory)) => {
            format!("the query exceeded its limit of {} MiB of memory", MAX_MEMORY_BYTES >> 20)
        }
        (_, Some(ErrorCode::TooBig)) => {
            format!("a value exceeds the limit of {} MiB", MAX_VALUE_BYTES >> 20)
        }
        (Some(rusqlite::Error::SqlInputError { msg, .. }), _) => msg.clone(),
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

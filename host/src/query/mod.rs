//! Snapshots as tables: for SQL on them, and for export. `docs/sql.md` describes the tables.

mod database;
mod deadline;
mod functions;
mod json_lines;
mod rows;
mod schema;
mod sqlite_file;
mod statement;
mod views;

pub use self::{
    database::Database,
    deadline::Deadline,
    json_lines::JsonLines,
    rows::{Gap, NodeRows},
    schema::{Column, Schema, Shape, Table},
    sqlite_file::SqliteFile,
    statement::{Answer, Refusal, tables_read_by},
};

/// One value of a row.
pub type Cell = rusqlite::types::Value;

/// For a name that may be one of SQL's own words.
fn quoted(name: &str) -> String {
    format!("\"{name}\"")
}

//! Tables in SQLite.

use anyhow::Result;
use rusqlite::{Connection, params_from_iter};

use super::{Cell, NodeRows, Table, quoted, schema::TEXT};

pub struct Database {
    pub(super) connection: Connection,
    tables: Vec<Table>,
}

impl Database {
    /// What outgrows SQLite's cache goes to a temporary file that has no name.
    pub fn temporary(tables: &[Table]) -> Result<Self> {
        Self::on(Connection::open("")?, tables)
    }

    /// The database must be empty.
    pub(super) fn on(connection: Connection, tables: &[Table]) -> Result<Self> {
        // Nobody else has it open, and one that is not finished is thrown away.
        connection.execute_batch("PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000; BEGIN")?;
        tables.iter().try_for_each(|table| connection.execute_batch(&definition(table)))?;
        Ok(Self { connection, tables: tables.into() })
    }

    /// `node` has rows for its first tables.
    pub fn add(&mut self, node: NodeRows) -> Result<()> {
        for (table, rows) in
            self.tables.iter_mut().zip(node.tables).filter(|(_, rows)| !rows.is_empty())
        {
            make_room(&self.connection, table, &rows)?;
            let places = vec!["?"; table.columns.len()].join(", ");
            let mut insert = self
                .connection
                .prepare(&format!("INSERT INTO {} VALUES ({places})", quoted(&table.name)))?;
            rows.iter().try_for_each(|row| insert.execute(params_from_iter(row)).map(drop))?;
        }
        Ok(())
    }

    pub(super) fn finish(&self) -> Result<()> {
        Ok(self.connection.execute_batch("COMMIT")?)
    }
}

pub(super) fn definition(table: &Table) -> String {
    let columns = Vec::from_iter(
        table.columns.iter().map(|it| format!("{} {}", quoted(&it.name), it.sql_type)),
    );
    format!("CREATE TABLE {} ({})", quoted(&table.name), columns.join(", "))
}

/// A numeric column would round the text of an integer that is too large for it. So a column that gets text loses its type.
fn make_room(connection: &Connection, table: &mut Table, rows: &[Vec<Cell>]) -> Result<()> {
    let mut has_changed = false;
    for (place, column) in table.columns.iter_mut().enumerate() {
        if !matches!(column.sql_type, TEXT | "")
            && rows.iter().any(|row| matches!(row[place], Cell::Text(_)))
        {
            (column.sql_type, has_changed) = ("", true);
        }
    }
    if has_changed {
        let (name, definition) = (quoted(&table.name), definition(table));
        connection.execute_batch(&format!(
            "ALTER TABLE {name} RENAME TO \"$old\"; {definition}; INSERT INTO {name} SELECT * FROM \"$old\"; DROP TABLE \"$old\""
        ))?;
    }
    Ok(())
}

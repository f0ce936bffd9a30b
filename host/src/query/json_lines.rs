//! Tables as JSON Lines, a file for each.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{NodeRows, Table, rows::json};
use crate::{
    sanitiser,
    snapshot::format::{Text, Values},
};

/// There are more tables than a process may be allowed open files, so each is opened only to add this much.
const BUFFER_BYTES: usize = 64 << 10;

pub struct JsonLines<'a> {
    folder: &'a Path,
    tables: Vec<(&'a Table, String)>,
}

impl<'a> JsonLines<'a> {
    /// `folder` must be empty.
    pub fn new(folder: &'a Path, tables: &'a [Table]) -> Self {
        Self { folder, tables: tables.iter().map(|table| (table, String::new())).collect() }
    }

    pub fn add(&mut self, node: NodeRows) -> Result<()> {
        for ((table, lines), rows) in self.tables.iter_mut().zip(node.tables) {
            for row in rows {
                let fields = table
                    .columns
                    .iter()
                    .zip(&row)
                    .map(|(column, cell)| (Text((&column.name).into()), json(cell.into())));
                lines.extend([
                    &*sanitiser::line(&serde_json::to_string(&Values(fields.collect()))?),
                    "\n",
                ]);
            }
            if lines.len() > BUFFER_BYTES {
                flush(self.folder, table, lines)?;
            }
        }
        Ok(())
    }

    /// Gives the files. A table with no rows has an empty one.
    pub fn finish(mut self) -> Result<Vec<PathBuf>> {
        self.tables.iter_mut().map(|(table, lines)| flush(self.folder, table, lines)).collect()
    }
}

fn flush(folder: &Path, table: &Table, lines: &mut String) -> Result<PathBuf> {
    let file = folder.join(format!("{}.jsonl", table.name));
    File::options().create(true).append(true).open(&file)?.write_all(lines.as_bytes())?;
    lines.clear();
    Ok(file)
}

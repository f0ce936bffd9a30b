//! An export as one SQLite file.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, anyhow, ensure};
use regex_lite::Regex;
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags};

use super::{Database, NodeRows, Table, database::definition};
use crate::output::{
    self, Audience,
    draft::{self, Draft},
};

/// SQLite finds these by the database's name, and would apply an old one to the new database.
const SIDE_FILES: [&str; 3] = ["-wal", "-shm", "-journal"];
/// For another program's transaction to end.
const PATIENCE: Duration = Duration::from_secs(2);
/// A table's definition, exactly as `export` spells it. It captures the columns after `time`.
const OWN_TABLE: &str =
    r#"^CREATE TABLE "\w+" \("node" TEXT, "time" TEXT((?:, "\w+" (?:TEXT|INTEGER|REAL|))*)\)$"#;
/// How the columns of a plugin's kind start.
const OF_A_KIND: &str = r#", "id" TEXT, "parent" TEXT"#;

pub struct SqliteFile<'a> {
    place: PathBuf,
    tables: &'a [Table],
    database: Database,
    /// The database's file, which has no name.
    scratch: File,
}

impl<'a> SqliteFile<'a> {
    pub fn new(file: &Path, tables: &'a [Table]) -> Result<Self> {
        let place = draft::place_of(file)?;
        // Now too, so that a refusal does not wait until a whole fleet has been read.
        open_replaceable(&place, tables).map_err(explained)?;
        draft::remove_abandoned_in(draft::folder_of(&place));
        let (scratch, connection) = draft::scratch_in(draft::folder_of(&place), open_existing)?;
        Ok(Self { place, tables, database: Database::on(connection?, tables)?, scratch })
    }

    pub fn add(&mut self, node: NodeRows) -> Result<()> {
        self.database.add(node)
    }

    pub fn put_in_place(self, audience: Audience) -> Result<()> {
        let Self { place, tables, database, mut scratch } = self;
        database.finish()?;
        let draft = Draft::new(&place, audience, |it| io::copy(&mut scratch, it).map(drop))?;
        let _locked = make_way(&place, tables).map_err(explained)?;
        Ok(draft.put_in_place()?)
    }
}

/// Nobody can write to the old database while the result lives. A reader goes on with the old file.
fn make_way(place: &Path, tables: &[Table]) -> Result<Option<Connection>> {
    let side_files = SIDE_FILES.map(|ending| {
        let mut name = place.as_os_str().to_owned();
        name.push(ending);
        PathBuf::from(name)
    });
    let old = open_replaceable(place, tables)?;
    match &old {
        Some(old) if old.is_readonly(MAIN_DB)? => ensure!(
            !side_files.iter().any(|file| file.exists()),
            "it has a journal, so another program may have it open, and only a user who can write to it can tell"
        ),
        Some(old) => {
            // Leaving WAL mode fails while any other connection is open.
            old.execute_batch("PRAGMA journal_mode = DELETE; BEGIN IMMEDIATE")?;
            check_is_an_export(old, tables)?;
        }
        None => {}
    }
    for file in side_files {
        match fs::remove_file(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            outcome => outcome.map_err(|it| anyhow!("cannot remove {}: {it}", file.display()))?,
        }
    }
    Ok(old)
}

/// `None` if there is no such file.
fn open_replaceable(place: &Path, tables: &[Table]) -> Result<Option<Connection>> {
    match place.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        old => ensure!(old?.is_file(), "it is not a regular file"),
    }
    let old = open_existing(place)?;
    old.busy_timeout(PATIENCE)?;
    check_is_an_export(&old, tables)?;
    Ok(Some(old))
}

fn open_existing(file: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_WRITE)
}

fn check_is_an_export(old: &Connection, tables: &[Table]) -> Result<()> {
    let own_table = Regex::new(OWN_TABLE)?;
    let columns_of = |sql: &str| Some(own_table.captures(sql)?[1].to_owned());
    // A plugin's kind may have gone since. A table with the columns of another has been renamed to keep it.
    let is_a_former_kind = |columns: &String| {
        columns.starts_with(OF_A_KIND)
            && !tables.iter().any(|it| definition(it).ends_with(&format!("{columns})")))
    };
    let mut schema = old.prepare(
        "SELECT type, name, sql FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*' ORDER BY type = 'index'",
    )?;
    let mut objects = schema.raw_query();
    while let Some(object) = objects.next()? {
        let (sort, name, sql): (String, String, String) = object.try_into()?;
        if sort == "index" {
            // It holds nothing that cannot be made again.
            output::warn(format_args!("the new export will not have the index {name:.64}"));
            continue;
        }
        let is_exported = tables.iter().any(|table| table.name == name);
        ensure!(
            columns_of(&sql).is_some_and(|columns| is_exported || is_a_former_kind(&columns)),
            "its {sort} {name:.64} is not as `export` writes it, and would be lost; name another file, or remove this one"
        );
    }
    Ok(())
}

fn explained(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) {
        Some(ErrorCode::DatabaseBusy) => {
            anyhow!("another program is using it; close that program, or name another file")
        }
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            anyhow!("it is no database, or a damaged one; name another file, or remove this one")
        }
        _ => error,
    }
}

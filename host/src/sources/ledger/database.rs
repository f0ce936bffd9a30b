//! The ledger's file.
//!
//! It has a rollback journal, since a write-ahead log does not work on NFS.

use std::{fmt, path::Path, time::Duration};

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

pub const FILE: &str = "ledger.sqlite";
/// A ledger's version is the number of these that it has had. A released one never changes.
const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql")];
/// For another writer to finish.
const PATIENCE: Duration = Duration::from_secs(3);
/// A write then journals little more than it changes.
const PAGE_BYTES: i64 = 1024;
const MAX_BYTES: i64 = 64 << 20;

/// The error for damage that SQLite itself does not see.
#[derive(Debug)]
pub struct Broken(pub &'static str);

impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for Broken {}

/// As opposed to a full disk, a lock, or a later release's ledger.
pub fn shows_damage(error: &anyhow::Error) -> bool {
    use rusqlite::Error::*;
    error.chain().any(|cause| match cause.downcast_ref() {
        Some(SqliteFailure(it, _) | SqlInputError { error: it, .. }) => {
            // `Unknown` is for a table or a column that is missing.
            [ErrorCode::DatabaseCorrupt, ErrorCode::NotADatabase, ErrorCode::Unknown]
                .contains(&it.code)
        }
        Some(_) => true,
        None => cause.is::<Broken>(),
    })
}

/// Opens it for writing if it can, since even a reader must undo a write that was killed halfway.
pub fn open(folder: &Path) -> Result<Connection> {
    let file = folder.join(FILE);
    let opened = || {
        let mut database = connect(&file)?;
        // A new ledger is whole before it gets its name.
        ensure!(version(&database)? > 0, Broken("it is empty"));
        migrate(&mut database).map(|()| database)
    };
    opened().with_context(|| file.display().to_string())
}

/// Makes a ledger of an empty file.
pub fn create(file: &Path) -> Result<Connection> {
    let mut database = connect(file)?;
    database.pragma_update(None, "page_size", PAGE_BYTES)?;
    migrate(&mut database).map(|()| database)
}

fn connect(file: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    // A relative name could pass for a URI.
    let database = Connection::open_with_flags(std::path::absolute(file)?, flags)?;
    database.busy_timeout(PATIENCE)?;
    database.pragma_update(None, "trusted_schema", false)?;
    Ok(database)
}

pub fn limit_size(database: &Connection) -> Result<()> {
    Ok(database.pragma_update(None, "max_page_count", MAX_BYTES / PAGE_BYTES)?)
}

fn version(database: &Connection) -> Result<usize> {
    let version: i64 = database.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let known = MIGRATIONS.len();
    ensure!(
        version <= known as i64,
        "it has version {version}, and this probe-host reads {known}; use a newer probe-host"
    );
    Ok(version.max(0) as usize)
}

fn migrate(database: &mut Connection) -> Result<()> {
    if version(database)? == MIGRATIONS.len() {
        return Ok(());
    }
    let step = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have done it meanwhile.
    MIGRATIONS[version(&step)?..].iter().try_for_each(|sql| step.execute_batch(sql))?;
    step.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?;
    Ok(step.commit()?)
}

//! `probe-host export`

use std::{
    fs,
    path::{self, Path},
};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use tempfile::{Builder, TempDir};

use super::{
    HostFlags, Invocation,
    tables::{Purpose, Reader},
};
use crate::{
    exit::UsageError,
    query::{Database, JsonLines},
};

const SQLITE_ENDINGS: [&str; 3] = ["sqlite", "sqlite3", "db"];

#[derive(Args)]
#[command(mut_arg("format", |it| it.help("`sqlite` or `jsonl` [default: by the name of --output]")))]
#[command(mut_arg("output", |it| it.help("A file that ends in .sqlite or .db, or a folder for JSON Lines").value_name("PATH")))]
pub struct ExportLine {
    /// Read this node's cable modules too, which is slow and can stall a NIC
    #[arg(long)]
    pub cables: bool,
    #[command(flatten)]
    pub flags: HostFlags,
}

pub fn execute(invocation: &Invocation, with_cables: bool) -> Result<u8> {
    let usage = || {
        UsageError("name a SQLite file or a folder for JSON Lines, as in --output fleet.sqlite or --output tables/".into())
    };
    let path = invocation
        .flags
        .output
        .as_deref()
        .filter(|it| *it != Path::new("-"))
        .with_context(usage)?;
    let ending = path.extension().map(|it| it.to_string_lossy().to_lowercase());
    let is_sqlite = match invocation.flags.format.as_ref().map(|it| it.to_lowercase()).as_deref() {
        Some("sqlite") => true,
        Some("jsonl") => false,
        Some(other) => bail!(UsageError(format!("export writes sqlite or jsonl, and not {other}"))),
        None if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") => false,
        None => match ending.as_deref() {
            None | Some("jsonl") => false,
            Some(ending) if SQLITE_ENDINGS.contains(&ending) => true,
            Some(_) => bail!(usage()),
        },
    };
    let reader = Reader::new(invocation, Purpose::Export, with_cables)?;
    let written = if is_sqlite { as_sqlite(&reader, path) } else { as_json_lines(&reader, path) };
    written.with_context(|| format!("cannot export to {}", path.display()))
}

fn as_sqlite(reader: &Reader, file: &Path) -> Result<u8> {
    ensure!(file.is_file() || !file.exists(), "it is not a regular file");
    let file = file.canonicalize().or_else(|_| path::absolute(file))?;
    let drafts = drafts_in(file.parent().unwrap_or(&file))?;
    let (draft, tables) = (drafts.path().join("draft"), reader.whole_schema()?.tables);
    let mut database = Database::create(&draft, &tables)?;
    let (_, status) = reader.read(&tables, |rows| database.add(rows))?;
    database.finish()?;
    drop(database);
    put_in_place(&draft, &file).map(|()| status)
}

fn as_json_lines(reader: &Reader, folder: &Path) -> Result<u8> {
    let tables = reader.whole_schema()?.tables;
    fs::create_dir_all(folder)?;
    let drafts = drafts_in(folder)?;
    let mut lines = JsonLines::new(drafts.path(), &tables);
    let (_, status) = reader.read(&tables, |rows| lines.add(rows))?;
    for draft in lines.finish()? {
        put_in_place(&draft, &folder.join(draft.file_name().unwrap_or_default()))?;
    }
    Ok(status)
}

/// Hidden, and beside their places, so that a rename puts each there whole.
fn drafts_in(folder: &Path) -> Result<TempDir> {
    Ok(Builder::new().prefix(".probe-host-").tempdir_in(folder)?)
}

/// An earlier file may have been kept from other users.
fn put_in_place(draft: &Path, file: &Path) -> Result<()> {
    if let Ok(earlier) = file.metadata() {
        fs::set_permissions(draft, earlier.permissions())?;
    }
    Ok(fs::rename(draft, file)?)
}

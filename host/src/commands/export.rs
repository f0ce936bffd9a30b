//! `probe-host export`

use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::Args;

use super::{
    HostFlags, Invocation,
    tables::{Purpose, Reader},
};
use crate::{
    exit::UsageError,
    query::{JsonLines, NodeRows, SqliteFile},
};

const SQLITE_ENDINGS: [&str; 3] = ["sqlite", "sqlite3", "db"];

#[derive(Args)]
#[command(mut_arg("format", |it| it.help("`sqlite` or `jsonl` [default: by the name of --output]")))]
#[command(mut_arg("output", |it| it.help("A file that ends in .sqlite or .db, or a folder for JSON Lines").value_name("PATH")))]
pub struct ExportLine {
    #[command(flatten)]
    pub requested: super::flags::Requested,
    #[command(flatten)]
    pub flags: HostFlags,
}

pub fn execute(invocation: &Invocation, requested: super::flags::Requested) -> Result<u8> {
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
    let reader = Reader::new(invocation, Purpose::Export, requested)?;
    write(invocation, &reader, path, is_sqlite)
        .with_context(|| format!("cannot export to {}", path.display()))
}

fn write(invocation: &Invocation, reader: &Reader, path: &Path, is_sqlite: bool) -> Result<u8> {
    let tables = reader.whole_schema()?.tables;
    let read = |add: &mut dyn FnMut(NodeRows) -> Result<()>| {
        let mut are_redacted = true;
        let (_, status) = reader.read(&tables, |rows| {
            are_redacted &= rows.is_redacted;
            add(rows)
        })?;
        anyhow::Ok((invocation.audience(are_redacted), status))
    };
    if is_sqlite {
        let mut file = SqliteFile::new(path, &tables)?;
        let (audience, status) = read(&mut |rows| file.add(rows))?;
        file.put_in_place(audience).map(|()| status)
    } else {
        let mut files = JsonLines::new(path, &tables)?;
        let (audience, status) = read(&mut |rows| files.add(rows))?;
        files.put_in_place(audience).map(|()| status)
    }
}

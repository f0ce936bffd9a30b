//! An export as JSON Lines, a file for each table.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{Resource, getrlimit};
use regex_lite::Regex;

use super::{NodeRows, Table, rows::json};
use crate::{
    output::{
        Audience,
        draft::{self, Draft, HeldSignals},
    },
    sanitiser,
    snapshot::format::{Text, Values},
};

const BUFFER_BYTES: usize = 64 << 10;
/// Enough of a file to hold a node's name, a time and the next key.
const START_BYTES: u64 = 4096;

pub struct JsonLines<'a> {
    /// Every table's lines, in a file with no name. There may be more tables than a process may open files.
    spool: File,
    files: Vec<TableFile<'a>>,
}

struct TableFile<'a> {
    table: &'a Table,
    place: PathBuf,
    /// Where its earlier lines are in the spool.
    spooled: Vec<Range<u64>>,
    latest: String,
}

impl<'a> JsonLines<'a> {
    pub fn new(folder: &Path, tables: &'a [Table]) -> Result<Self> {
        let start = Regex::new(
            r#"^\{"node":(?:null|"(?:[^"\\]|\\.)*"),"time":"(?:[^"\\]|\\.)*","(\w+)":"#,
        )?;
        let file = |table: &'a Table| {
            let name = format!("{}.jsonl", table.name);
            let place = replaceable(&folder.join(&name), table, &start).context(name)?;
            Ok(TableFile { table, place, spooled: Vec::new(), latest: String::new() })
        };
        let files = tables.iter().map(file).collect::<Result<_>>()?;
        fs::create_dir_all(folder)?;
        draft::remove_abandoned_in(folder);
        Ok(Self { spool: tempfile::tempfile_in(folder)?, files })
    }

    pub fn add(&mut self, node: NodeRows) -> Result<()> {
        for (file, rows) in self.files.iter_mut().zip(node.tables) {
            for row in rows {
                let fields = (file.table.columns.iter().zip(&row))
                    .map(|(column, cell)| (Text((&column.name).into()), json(cell.into())));
                file.latest.extend([
                    &*sanitiser::line(&serde_json::to_string(&Values(fields.collect()))?),
                    "\n",
                ]);
            }
            if file.latest.len() > BUFFER_BYTES {
                let start = self.spool.stream_position()?;
                self.spool.write_all(file.latest.as_bytes())?;
                file.spooled.push(start..start + file.latest.len() as u64);
                file.latest.clear();
            }
        }
        Ok(())
    }

    /// A table with no rows gets an empty file.
    pub fn put_in_place(self, audience: Audience) -> Result<()> {
        let draft = |file: &TableFile| {
            Draft::new(&file.place, audience, |draft| file.copy(&self.spool, draft))
        };
        // All drafts come before the first rename, so that a full disk leaves the old export whole. Each is an open file.
        let (open_files, _) = getrlimit(Resource::RLIMIT_NOFILE)?;
        for files in self.files.chunks((open_files as usize / 2).max(1)) {
            let drafts = files.iter().map(draft).collect::<io::Result<Vec<_>>>()?;
            let _held = HeldSignals::new()?;
            drafts.into_iter().try_for_each(Draft::put_in_place)?;
        }
        Ok(())
    }
}

impl TableFile<'_> {
    fn copy(&self, mut spool: &File, draft: &mut File) -> io::Result<()> {
        for lines in &self.spooled {
            spool.seek(SeekFrom::Start(lines.start))?;
            io::copy(&mut spool.take(lines.end - lines.start), draft)?;
        }
        draft.write_all(self.latest.as_bytes())
    }
}

/// Gives the file's place, unless something is there that is not an export of this table.
fn replaceable(file: &Path, table: &Table, start_of_a_row: &Regex) -> Result<PathBuf> {
    let place = draft::place_of(file)?;
    match place.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(place),
        old => ensure!(old?.is_file(), "it is not a regular file"),
    }
    let mut start = Vec::new();
    File::open(&place)?.take(START_BYTES).read_to_end(&mut start)?;
    let start = String::from_utf8_lossy(&start);
    let key = start_of_a_row.captures(&start).map(|found| found[1].to_owned());
    ensure!(
        start.is_empty() || table.columns.iter().any(|it| Some(&it.name) == key.as_ref()),
        "it was not written by `export`; move it away, or name another folder"
    );
    Ok(place)
}

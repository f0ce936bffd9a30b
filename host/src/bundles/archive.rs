//! The tar file. Its contents decide its every byte, and nothing in it is ever unpacked to disk.

use std::{collections::BTreeMap, fs::File, io::Read, path::Path};

use anyhow::{Context, Result, ensure};
use tar::{Archive, EntryType, Header};

use super::listing;
use crate::plugins::Blob;

pub const MAX_FILES: usize = 1000;
const BLOCK: u64 = 512;

/// In their order, with their names.
pub type Files = [(String, Blob)];

/// What stands before each file, and last what stands after them all.
fn framing(files: &Files) -> Result<Vec<Vec<u8>>> {
    let (mut pieces, mut padding) = (Vec::new(), 0);
    for (name, contents) in files {
        let mut header = Header::new_ustar();
        header.set_path(name)?;
        header.set_entry_type(EntryType::Regular);
        header.set_size(contents.size());
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(0);
        header.set_cksum();
        pieces.push([&vec![0; padding][..], header.as_bytes()].concat());
        padding = (contents.size().next_multiple_of(BLOCK) - contents.size()) as usize;
    }
    pieces.push(vec![0; padding + 2 * BLOCK as usize]);
    Ok(pieces)
}

pub fn write(files: &Files) -> Result<Vec<u8>> {
    let mut archive = Vec::new();
    for (index, piece) in framing(files)?.into_iter().enumerate() {
        archive.extend(piece);
        if let Some((_, contents)) = files.get(index) {
            archive.extend_from_slice(&contents.bytes()?);
        }
    }
    Ok(archive)
}

/// Whether [`write`] would put the same around these files of the archive.
pub fn is_as_written(archive: &Blob, files: &Files) -> Result<bool> {
    let mut offset = 0;
    for (index, piece) in framing(files)?.into_iter().enumerate() {
        let Some(found) = archive.part(offset, piece.len() as u64) else { return Ok(false) };
        if found.bytes()? != piece {
            return Ok(false);
        }
        offset += found.size() + files.get(index).map_or(0, |it| it.1.size());
    }
    Ok(offset == archive.size())
}

pub fn read(archive: &Blob) -> Result<BTreeMap<String, Blob>> {
    let mut files = BTreeMap::new();
    // Raw, so that no extension header renames the file after it.
    for entry in Archive::new(archive.reader()).entries_with_seek()?.raw(true) {
        let entry = entry.ok().context("it is damaged, cut short, or not a bundle")?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let kind = entry.header().entry_type();
        ensure!(!kind.is_symlink() && !kind.is_hard_link(), "its {name:?} is a link");
        ensure!(
            !name.starts_with('/') && !name.split('/').any(|part| part == ".."),
            "its {name:?} points outside the bundle"
        );
        ensure!(kind.is_file(), "its {name:?} is not a regular file");
        ensure!(!files.contains_key(&name), "it holds {name:?} twice");
        ensure!(files.len() < MAX_FILES, "it holds more than {MAX_FILES} files");
        let contents = archive.part(entry.raw_file_position(), entry.size());
        files.insert(name, contents.context("it is cut short")?);
    }
    Ok(files)
}

/// The first file, which is the listing, unverified and without reading the rest.
pub fn peek(path: &Path) -> Option<Vec<u8>> {
    let mut archive = Archive::new(File::open(path).ok()?);
    let first = archive.entries().ok()?.raw(true).next()?.ok()?;
    let mut text = Vec::new();
    first.take(listing::MAX_BYTES).read_to_end(&mut text).ok()?;
    Some(text)
}

//! The tar file. Its contents decide its every byte, and nothing in it is ever unpacked to disk.

use std::{collections::BTreeMap, fs::File, io::Read, path::Path};

use anyhow::{Context, Result, ensure};
use tar::{Archive, Builder, EntryType, Header};

use super::{LISTING, SIGNATURE, listing};

pub const MAX_FILES: usize = 1000;

pub fn write(
    listing: &[u8],
    signature: Option<&[u8]>,
    plugins: &BTreeMap<&str, &[u8]>,
    files: &BTreeMap<&str, &[u8]>,
) -> Result<Vec<u8>> {
    let head = [(LISTING.into(), listing)].into_iter();
    let plugins = plugins.iter().map(|(name, &wasm)| (format!("{name}.wasm"), wasm));
    let files = files.iter().map(|(&path, &contents)| (path.into(), contents));
    let mut archive = Builder::new(Vec::new());
    for (name, contents) in
        head.chain(signature.map(|it| (SIGNATURE.into(), it))).chain(plugins).chain(files)
    {
        let mut header = Header::new_ustar();
        header.set_entry_type(EntryType::Regular);
        header.set_size(contents.len() as u64);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(0);
        archive.append_data(&mut header, name, contents)?;
    }
    Ok(archive.into_inner()?)
}

pub fn read(bytes: &[u8]) -> Result<BTreeMap<String, &[u8]>> {
    let mut files = BTreeMap::new();
    // Raw, so that no extension header renames the file after it.
    for entry in Archive::new(bytes).entries()?.raw(true) {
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
        let rest = bytes.get(entry.raw_file_position() as usize..);
        let contents = rest.and_then(|rest| rest.get(..entry.size() as usize));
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

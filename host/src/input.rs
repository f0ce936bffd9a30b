//! Reads the files that users name.

use std::{
    env,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;

/// Reads a file or a pipe whole, unless it is longer than `limit` bytes.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut contents = Vec::new();
    let stated = file.metadata()?.len();
    if stated <= limit {
        contents.reserve(stated as usize);
        file.take(limit + 1).read_to_end(&mut contents)?;
    }
    let length = stated.max(contents.len() as u64);
    ensure!(length <= limit, "it is larger than the limit of {} MiB", limit >> 20);
    Ok(contents)
}

/// For a command that takes `-`.
pub fn or_stdin(path: &Path) -> &Path {
    if path == Path::new("-") { Path::new("/dev/stdin") } else { path }
}

/// For a file that was found and not named. Opening a pipe would wait for a writer.
pub fn read_regular(path: &Path, limit: u64) -> Result<Vec<u8>> {
    ensure!(path.metadata()?.is_file(), "it is not a regular file");
    read(path, limit)
}

/// A mistake is named with its line.
pub fn toml<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let text = str::from_utf8(bytes).ok().context("it is not UTF-8; save it as UTF-8")?;
    toml::from_str(text).map_err(|error: toml::de::Error| {
        let start = error.span().map_or(0, |span| span.start);
        let line = text.bytes().take(start).filter(|&byte| byte == b'\n').count() + 1;
        anyhow!("line {line}: {}", error.message())
    })
}

/// The entries with this extension, in order.
pub fn files_in(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::from_iter(fs::read_dir(folder)?.flatten().map(|entry| entry.path()));
    files.retain(|file| file.extension().is_some_and(|end| end.eq_ignore_ascii_case(extension)));
    files.sort();
    Ok(files)
}

/// The path in an environment variable. An empty one counts as not set.
pub fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

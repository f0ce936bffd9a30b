//! Reads the files that users name.

use std::{
    env,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};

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

/// The path in an environment variable. An empty one counts as not set.
pub fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

//! A digest of what the built-ins are built from. It tells that they are stale without a Wasm toolchain.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use sha2::{Digest, Sha256};

/// Holds the digest as it was when the built-ins were last built.
const FILE: &str = "host/builtins/sources.sha256";
const ENDINGS: [&str; 5] = ["css", "rs", "toml", "lock", "wit"];

pub struct Sources {
    checkout: PathBuf,
    /// Relative to the checkout, and in order.
    files: Vec<PathBuf>,
}

impl Sources {
    pub fn of(checkout: &Path) -> io::Result<Self> {
        let mut sources = Self { checkout: checkout.into(), files: Vec::new() };
        ["plugins", "wit"].iter().try_for_each(|folder| sources.add(folder.into()))?;
        Ok(sources)
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().map(|file| self.checkout.join(file))
    }

    pub fn are_built(&self) -> io::Result<bool> {
        Ok(fs::read_to_string(self.checkout.join(FILE))? == self.digest()?)
    }

    pub fn mark_as_built(&self) -> io::Result<()> {
        fs::write(self.checkout.join(FILE), self.digest()?)
    }

    fn digest(&self) -> io::Result<String> {
        let mut digest = Sha256::new();
        for (name, file) in self.files.iter().zip(self.files()) {
            digest.update(name.as_os_str().as_encoded_bytes());
            digest.update(Sha256::digest(fs::read(file)?));
        }
        Ok(format!("{:x}\n", digest.finalize()))
    }

    fn add(&mut self, relative: PathBuf) -> io::Result<()> {
        let path = self.checkout.join(&relative);
        if path.is_dir() && !path.is_symlink() && !path.ends_with("target") {
            let names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name()));
            let mut names = io::Result::<Vec<_>>::from_iter(names)?;
            names.sort();
            names.iter().try_for_each(|name| self.add(relative.join(name)))?;
        } else if path.extension().is_some_and(|end| ENDINGS.iter().any(|it| end == *it)) {
            self.files.push(relative);
        }
        Ok(())
    }
}

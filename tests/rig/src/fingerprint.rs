//! A digest of what the embedded plugins are built from. It tells that they are stale without a
//! Wasm toolchain.

use std::{fs, io, path::Path};

use sha2::{Digest, Sha256};

/// Holds the digest as it was when the plugins were last built.
pub const FILE: &str = "host/builtins/sources.sha256";

pub fn of_plugin_sources() -> io::Result<String> {
    let mut digest = Sha256::new();
    for folder in ["plugins", "wit"] {
        add(&mut digest, Path::new(folder))?;
    }
    Ok(format!("{:x}\n", digest.finalize()))
}

fn add(digest: &mut Sha256, relative: &Path) -> io::Result<()> {
    let path = crate::root().join(relative);
    if path.is_dir() && !path.is_symlink() && !path.ends_with("target") {
        let mut names = fs::read_dir(path)?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<io::Result<Vec<_>>>()?;
        names.sort();
        names.iter().try_for_each(|name| add(digest, &relative.join(name)))?;
    } else if path
        .extension()
        .is_some_and(|end| ["css", "rs", "toml", "lock", "wit"].iter().any(|it| end == *it))
    {
        digest.update(relative.as_os_str().as_encoded_bytes());
        digest.update(Sha256::digest(fs::read(path)?));
    }
    Ok(())
}

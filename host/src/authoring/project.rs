//! Writes a working plugin, with a copy of the SDK, so that nothing of ours need be published or checked out.

use std::{
    fs,
    io::ErrorKind,
    path::{self, Path},
};

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};

use crate::{exit::UsageError, plugins::Manifest};

static SDK_SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/sdk-source");
static WIT: Dir = include_dir!("$CARGO_MANIFEST_DIR/wit");

/// Gives the plugin's name, which is the folder's.
pub fn create_project(folder: &Path) -> Result<String> {
    let absolute = path::absolute(folder)?;
    let name = absolute.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let named = |template: &str| template.replace("name = \"NAME\"", &format!("name = {name:?}"));
    let manifest = named(include_str!("../../template/plugin.toml.in"));
    // Cargo is stricter than we are about the first character.
    ensure!(
        name.starts_with(|c: char| c.is_ascii_lowercase())
            && Manifest::parse(manifest.as_bytes()).is_ok(),
        UsageError(format!(
            "a plugin is named after its folder, and {name:?} will not do: use a letter, then letters, digits, - or _"
        ))
    );
    let is_empty = match fs::read_dir(folder) {
        Ok(mut entries) => entries.next().is_none(),
        Err(error) => error.kind() == ErrorKind::NotFound,
    };
    ensure!(is_empty, "{} is there already, and is not an empty folder", folder.display());

    let write = || {
        for (copied, place) in [(&SDK_SOURCE, "sdk/src"), (&WIT, "sdk/wit")] {
            fs::create_dir_all(folder.join(place))?;
            copied.extract(folder.join(place))?;
        }
        fs::create_dir(folder.join("src"))?;
        fs::write(folder.join("sdk/Cargo.toml"), include_str!("../../template/sdk-Cargo.toml.in"))?;
        fs::write(folder.join("src/lib.rs"), include_str!("../../template/lib.rs.in"))?;
        fs::write(folder.join("Cargo.toml"), named(include_str!("../../template/Cargo.toml.in")))?;
        fs::write(folder.join(".gitignore"), "/target\n")?;
        fs::write(folder.join("plugin.toml"), &manifest)
    };
    write().with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(name)
}

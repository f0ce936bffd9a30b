//! Writes a working plugin, with a copy of the SDK, so that nothing of ours need be published or checked out.

use std::{
    fs,
    io::{self, ErrorKind},
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use include_dir::{Dir, include_dir};

use crate::{exit::UsageError, plugins};

static SDK_SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/../plugins/sdk/src");
static MODEL: Dir = include_dir!("$CARGO_MANIFEST_DIR/../plugins/model");
static WIT: Dir = include_dir!("$CARGO_MANIFEST_DIR/wit");
static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/template");

#[derive(Clone, Copy, ValueEnum)]
pub enum Template {
    /// A report that lists the network interfaces
    Report,
    /// A check for `health`, with reads, data and a profile, ready to be packed as a bundle
    Check,
    /// A formatter
    Formatter,
}

/// Gives the plugin's name, which is the folder's.
pub fn create_project(folder: &Path, template: Template) -> Result<String> {
    let absolute = path::absolute(folder)?;
    let name = absolute.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    // Cargo is stricter than we are about the first character.
    ensure!(
        name.starts_with(|c: char| c.is_ascii_lowercase())
            && plugins::check_name(&name).is_ok()
            && name != "probe-host",
        UsageError(format!(
            "a plugin is named after its folder, and {name:?} is not a valid name: use a letter, then letters, digits, - or _"
        ))
    );
    let is_empty = match fs::read_dir(folder) {
        Ok(mut entries) => entries.next().is_none(),
        Err(error) => error.kind() == ErrorKind::NotFound,
    };
    ensure!(is_empty, "{} already exists, and is not an empty folder", folder.display());

    let own = match template {
        Template::Report => "report",
        Template::Check => "check",
        Template::Formatter => "formatter",
    };
    let write = || {
        write_sdk(&folder.join("sdk"))?;
        for template in ["all", own].iter().filter_map(|it| TEMPLATES.get_dir(it)) {
            fill_in(template, template.path(), folder, &name)?;
        }
        fs::write(folder.join(".gitignore"), "/target\n")
    };
    write().with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(name)
}

/// The templates call the plugin `acme`.
fn fill_in(dir: &Dir, template: &Path, project: &Path, name: &str) -> io::Result<()> {
    for file in dir.files() {
        let relative = file.path().strip_prefix(template).unwrap_or(file.path()).to_string_lossy();
        // Cargo would not package a folder that holds a Cargo.toml.
        let path = project.join(relative.trim_end_matches(".in"));
        // A kind's name, such as `acme-card`, can have no `_`.
        let pieces = file.contents_utf8().unwrap_or_default().split("acme-");
        let text = Vec::from_iter(pieces.map(|it| it.replace("acme", name)))
            .join(&format!("{}-", name.replace('_', "-")));
        fs::create_dir_all(path.parent().unwrap_or(project))?;
        fs::write(path, text)?;
    }
    dir.dirs().try_for_each(|below| fill_in(below, template, project, name))
}

fn write_sdk(sdk: &Path) -> io::Result<()> {
    for (copied, place) in [(&SDK_SOURCE, "src"), (&MODEL, "model"), (&WIT, "wit")] {
        fs::create_dir_all(sdk.join(place))?;
        copied.extract(sdk.join(place))?;
    }
    fs::write(sdk.join("Cargo.toml"), include_str!("../../template/sdk-Cargo.toml.in"))
}

/// Gives the folder to which the old copy has moved, since its author may have changed it.
pub fn update_project(folder: &Path) -> Result<PathBuf> {
    let sdk = folder.join("sdk");
    ensure!(
        sdk.join("wit").is_dir() && !sdk.is_symlink(),
        "{} has no copy of the SDK in a folder named sdk, as `probe-host plugin new` writes it",
        folder.display()
    );
    let swap = || {
        fs::create_dir_all(folder.join("target"))?;
        let aside =
            tempfile::Builder::new().prefix("sdk-").tempdir_in(folder.join("target"))?.keep();
        write_sdk(&aside.join("new"))?;
        fs::rename(&sdk, aside.join("old"))?;
        fs::rename(aside.join("new"), &sdk).map(|()| aside.join("old"))
    };
    swap().with_context(|| format!("cannot write to {}", folder.display()))
}

//! Writes a working plugin, with a copy of the SDK, so that nothing of ours need be published or checked out.

use std::{
    fs,
    io::{self, ErrorKind},
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use include_dir::{Dir, include_dir};

use crate::{
    exit::UsageError,
    plugins::{self, MANIFEST_FILE},
};

// Through links, which `cargo package` follows.
static SDK_SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/sdk-source");
static MODEL: Dir = include_dir!("$CARGO_MANIFEST_DIR/model-source");
static WIT: Dir = include_dir!("$CARGO_MANIFEST_DIR/wit");
static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/template");

#[derive(Clone, Copy, ValueEnum)]
pub enum Template {
    /// A report in Rust that lists the network interfaces
    Report,
    /// A check for `health` in Rust, with reads, data and a profile, ready to be packed as a bundle
    Check,
    /// A formatter in Rust
    Formatter,
    /// A check for `health` in Python
    PythonCheck,
    /// A bundle that describes a card, with no code
    Manifest,
}

/// Where a project keeps its copy of our interface.
const RUST_SDK: &str = "sdk";
const PYTHON_SDK: &str = "wit/deps/probe-host";

impl Template {
    pub fn next_step(self, folder: &Path, name: &str) -> String {
        let folder = folder.display();
        match self {
            Self::Manifest => format!(
                "edit {folder}/{MANIFEST_FILE}, and try it with probe-host health --plugin-dir {folder}"
            ),
            Self::PythonCheck => format!(
                "(cd {folder} && componentize-py -d wit -w plugin componentize app -o app.wasm) && probe-host plugin build {folder} --wasm {folder}/app.wasm --output {name}.wasm"
            ),
            _ => format!("probe-host plugin build {folder} --output {name}.wasm"),
        }
    }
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

    let (templates, sdk): (&[&str], _) = match template {
        Template::Report => (&["rust", "report"], Some(RUST_SDK)),
        Template::Check => (&["rust", "check"], Some(RUST_SDK)),
        Template::Formatter => (&["rust", "formatter"], Some(RUST_SDK)),
        Template::PythonCheck => (&["python-check"], Some(PYTHON_SDK)),
        Template::Manifest => (&["manifest"], None),
    };
    let write = || {
        for template in templates.iter().filter_map(|it| TEMPLATES.get_dir(it)) {
            fill_in(template, template.path(), folder, &name)?;
        }
        sdk.map_or(Ok(()), |sdk| {
            write_sdk(sdk, &folder.join(sdk))?;
            fs::write(folder.join(".gitignore"), "/target\n")
        })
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

fn write_sdk(which: &str, sdk: &Path) -> io::Result<()> {
    let copy =
        |copied: &Dir, place: &Path| fs::create_dir_all(place).and_then(|()| copied.extract(place));
    if which == PYTHON_SDK {
        return copy(&WIT, sdk);
    }
    for (copied, place) in [(&SDK_SOURCE, "src"), (&MODEL, "model/src"), (&WIT, "wit")] {
        copy(copied, &sdk.join(place))?;
    }
    fs::write(sdk.join("model/Cargo.toml"), include_str!("../../template/model-Cargo.toml.in"))?;
    fs::write(sdk.join("Cargo.toml"), include_str!("../../template/sdk-Cargo.toml.in"))
}

/// Gives the folder to which an old copy has moved, since its author may have changed it.
pub fn update_project(folder: &Path) -> Result<Option<PathBuf>> {
    let is_rust = folder.join("Cargo.toml").exists();
    let (which, its_wit) = if is_rust { (RUST_SDK, "wit") } else { (PYTHON_SDK, "") };
    let (sdk, user) =
        (folder.join(which), folder.join(if is_rust { "Cargo.toml" } else { "wit/world.wit" }));
    let is_there = sdk.symlink_metadata().is_ok();
    let is_ours = match is_there {
        true => sdk.join(its_wit).is_dir() && !sdk.is_symlink(),
        false => fs::read_to_string(user).is_ok_and(|it| it.contains("probe-host")),
    };
    ensure!(
        is_ours,
        "{} has no copy of the SDK as `probe-host plugin new` writes it, and uses none",
        folder.display()
    );
    let swap = || {
        if !is_there {
            return write_sdk(which, &sdk).map(|()| None);
        }
        fs::create_dir_all(folder.join("target"))?;
        let aside =
            tempfile::Builder::new().prefix("sdk-").tempdir_in(folder.join("target"))?.keep();
        write_sdk(which, &aside.join("new"))?;
        fs::rename(&sdk, aside.join("old"))?;
        fs::rename(aside.join("new"), &sdk).map(|()| Some(aside.join("old")))
    };
    swap().with_context(|| format!("cannot write to {}", folder.display()))
}

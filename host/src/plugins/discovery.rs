//! Where plugins are looked for, and which of two with one name wins.

use std::{
    collections::HashSet,
    env, fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};

use super::{Origin, Plugin, PluginKind, builtin::BUILTINS};
use crate::{UsageError, output};

const SYSTEM_FOLDERS: [&str; 2] =
    ["/usr/local/share/probe-host/plugins", "/usr/share/probe-host/plugins"];

pub struct Search<'a> {
    /// The folders of `--plugin-dir`, which alone may shadow a built-in.
    pub plugin_dirs: &'a [PathBuf],
}

pub struct Listed {
    pub plugin: Plugin,
    pub shadowed_by: Option<Origin>,
}

impl Search<'_> {
    /// Reads no further than it must, so a built-in never waits for a plugin folder.
    pub fn find(&self, kind: PluginKind, name: &str) -> Result<Plugin> {
        let mut others = Vec::new();
        for origin in self.candidates() {
            if let Origin::Builtin(builtin) = origin
                && builtin.name != name
            {
                others.push(origin);
                continue;
            }
            match Plugin::read(origin.clone()) {
                Ok(plugin) if (plugin.manifest.kind, &*plugin.manifest.name) == (kind, name) => {
                    return Ok(plugin);
                }
                Ok(_) => others.push(origin),
                // Running another plugin of that name would hide that this one is broken.
                Err(error) if is_file_named(&origin, name) => {
                    bail!("cannot use {origin}: {error:#}")
                }
                Err(error) => warn_of(&origin, &error),
            }
        }
        let plugins = others.into_iter().filter_map(|origin| Plugin::read(origin).ok());
        let mut names: Vec<String> = plugins
            .filter(|plugin| plugin.manifest.kind == kind)
            .map(|plugin| plugin.manifest.name)
            .chain((kind == PluginKind::Formatter).then(|| "text".into()))
            .collect();
        names.sort();
        names.dedup();
        bail!(UsageError(format!(
            "there is no {kind} named {name:?}; try one of {}",
            names.join(", ")
        )))
    }

    /// Every usable plugin, by kind and name, with each winner before those that it shadows.
    pub fn list(&self) -> Vec<Listed> {
        let mut listed = Vec::<Listed>::new();
        for origin in self.candidates() {
            match Plugin::read(origin.clone()) {
                Ok(plugin) => {
                    let winner = listed.iter().find(|other| key(&other.plugin) == key(&plugin));
                    let shadowed_by = winner.map(|winner| winner.plugin.origin.clone());
                    listed.push(Listed { plugin, shadowed_by });
                }
                Err(error) => warn_of(&origin, &error),
            }
        }
        listed.sort_by(|a, b| key(&a.plugin).cmp(&key(&b.plugin)));
        listed
    }

    /// In order of precedence.
    fn candidates(&self) -> impl Iterator<Item = Origin> {
        let mut seen = HashSet::new();
        let named = self.plugin_dirs.iter().flat_map(|folder| files_in(folder, true));
        let installed = standard_folders().into_iter().flat_map(|folder| files_in(&folder, false));
        (named.map(Origin::File))
            .chain(BUILTINS.iter().map(Origin::Builtin))
            .chain(installed.map(Origin::File))
            .filter(move |origin| match origin {
                Origin::File(path) => seen.insert(path.clone()),
                Origin::Builtin(_) => true,
            })
    }
}

fn key(plugin: &Plugin) -> (PluginKind, &str) {
    (plugin.manifest.kind, &plugin.manifest.name)
}

fn standard_folders() -> Vec<PathBuf> {
    let variable = env::var_os("PROBE_HOST_PLUGIN_PATH").unwrap_or_default();
    let user = xdg::BaseDirectories::with_prefix("probe-host").get_data_file("plugins");
    // An empty entry would mean the current folder, where anyone may have left a file.
    env::split_paths(&variable)
        .filter(|folder| !folder.as_os_str().is_empty())
        .chain(user.filter(|folder| folder.is_absolute()))
        .chain(SYSTEM_FOLDERS.map(PathBuf::from))
        .collect()
}

fn files_in(folder: &Path, must_exist: bool) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = match fs::read_dir(folder) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(error) => {
            if must_exist || error.kind() != ErrorKind::NotFound {
                output::warn(format_args!(
                    "cannot read plugin folder {}: {error}",
                    folder.display()
                ));
            }
            Vec::new()
        }
    };
    files.retain(|file| file.extension().is_some_and(|end| end.eq_ignore_ascii_case("wasm")));
    files.sort();
    files
}

fn is_file_named(origin: &Origin, name: &str) -> bool {
    let Origin::File(path) = origin else { return false };
    // Cargo turns a crate's hyphens into underscores.
    path.file_stem().is_some_and(|stem| stem.to_string_lossy().replace('_', "-") == name)
}

fn warn_of(origin: &Origin, error: &anyhow::Error) {
    output::warn(format_args!("skipping {origin}: {error:#}"));
}

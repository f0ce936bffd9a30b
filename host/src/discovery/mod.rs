//! Where plugins are looked for, and which of two with one name wins.

mod event_rules;
mod extensions;
mod named_facts;
mod profiles;

use std::{
    collections::HashSet,
    env, fmt,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};

pub use self::{
    extensions::{Extension, reads_of},
    profiles::Profiles,
};
use crate::{
    bundles::Store,
    config::Config,
    exit::UsageError,
    input, output,
    plugins::{BUILTINS, Builtin, Origin, Plugin, PluginKind},
    scope::Scope,
};

/// For the system's package manager.
const PACKAGED_PLUGINS: &str = "/usr/share/probe-host/plugins";

pub struct Search<'a> {
    /// The folders of `--plugin-dir`, which alone may shadow any built-in.
    pub plugin_dirs: &'a [PathBuf],
    pub config: &'a Config,
}

pub struct Listed {
    pub plugin: Plugin,
    pub shadowed_by: Option<Origin>,
}

enum Place {
    Builtin(&'static Builtin),
    File(PathBuf),
    Bundle(Scope, PathBuf),
}

impl Search<'_> {
    /// Reads no further than it must, so a built-in that comes first never waits for a plugin folder.
    pub fn find(&self, kind: PluginKind, name: &str) -> Result<Plugin> {
        let places = self.shelves().flat_map(|mut shelf| {
            shelf.sort_by_cached_key(|place| !place.is_meant_by(name));
            shelf
        });
        for place in places.filter(|place| place.may_hold(name)) {
            match self.read(&place) {
                Ok(plugins) => {
                    if let Some(plugin) = plugins.into_iter().find(|it| it.key() == (kind, name)) {
                        self.admit(&plugin).or_else(|why| bail!("cannot use {place}: {why}"))?;
                        return Ok(plugin);
                    }
                }
                // Running another plugin of that name would hide that this one is broken.
                Err(error) if place.is_meant_by(name) => bail!("cannot use {place}: {error:#}"),
                Err(error) => warn_of(&place, &error),
            }
        }
        let mut names: Vec<String> = (self.list().into_iter())
            .filter(|listed| listed.plugin.manifest.kind == kind)
            .map(|listed| listed.plugin.manifest.name)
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
        for shelf in self.shelves() {
            let mut found = Vec::new();
            for place in shelf {
                let plugins = self.admitted(&place).inspect_err(|error| warn_of(&place, error));
                let ranked = |it: Plugin| (!place.is_meant_by(&it.manifest.name), it);
                found.extend(plugins.into_iter().flatten().map(ranked));
            }
            found.sort_by_key(|(rank, _)| *rank);
            for (_, plugin) in found {
                let winner = listed.iter().find(|other| other.plugin.key() == plugin.key());
                let shadowed_by = winner.map(|winner| winner.plugin.origin.clone());
                listed.push(Listed { plugin, shadowed_by });
            }
        }
        listed.sort_by(|a, b| a.plugin.key().cmp(&b.plugin.key()));
        listed
    }

    fn read(&self, place: &Place) -> Result<Vec<Plugin>> {
        Ok(match place {
            Place::Builtin(it) => vec![Plugin::builtin(it)?],
            Place::File(file) => {
                self.config.guard.check(file)?;
                vec![Plugin::read(file)?]
            }
            Place::Bundle(scope, file) => self.store(*scope).open(file)?.plugins,
        })
    }

    fn admitted(&self, place: &Place) -> Result<Vec<Plugin>> {
        let plugins = self.read(place)?;
        plugins.iter().try_for_each(|plugin| self.admit(plugin)).map(|()| plugins)
    }

    /// A bundle has met the policy by the time that it is open.
    fn admit(&self, plugin: &Plugin) -> Result<()> {
        match (&plugin.origin, &self.config.signed_only) {
            (Origin::File(_), Some(rule)) => bail!("it is not signed, which {rule} forbids"),
            _ => Ok(()),
        }
    }

    /// The places of each folder, in order of precedence. Within one, a file that is named after its
    /// plugin comes first, so that running it need read no other.
    fn shelves(&self) -> impl Iterator<Item = Vec<Place>> {
        let named = self.plugin_dirs.iter().map(|folder| files_in(folder, true));
        let variable = env::var_os("PROBE_HOST_PLUGIN_PATH").unwrap_or_default();
        // An empty entry would mean the current folder, where anyone may have left a file.
        let in_variable = Vec::from_iter(env::split_paths(&variable))
            .into_iter()
            .filter(|folder| !folder.as_os_str().is_empty())
            .map(|folder| files_in(&folder, false));
        let installed = Scope::BOTH.into_iter().flat_map(|scope| {
            let bundles = self.store(scope).files().into_iter();
            let dropped = scope.data().map(|data| files_in(&data.join("plugins"), false));
            [bundles.map(|file| Place::Bundle(scope, file)).collect()].into_iter().chain(dropped)
        });
        let packaged = [PACKAGED_PLUGINS].into_iter().map(|it| files_in(it.as_ref(), false));

        let mut seen = HashSet::new();
        let builtins = |is_early| {
            let chosen = BUILTINS.iter().filter(|it| it.comes_first == is_early);
            [chosen.map(Place::Builtin).collect()]
        };
        (named.chain(builtins(true)))
            .chain(in_variable.chain(installed).chain(packaged).chain(builtins(false)))
            .map(move |mut shelf: Vec<Place>| {
                shelf.retain(|place| match place {
                    Place::File(path) | Place::Bundle(_, path) => seen.insert(path.clone()),
                    Place::Builtin(_) => true,
                });
                shelf
            })
    }

    fn store(&self, scope: Scope) -> Store<'_> {
        Store { scope, config: self.config }
    }
}

impl Place {
    fn may_hold(&self, name: &str) -> bool {
        match self {
            Self::Builtin(builtin) => builtin.name == name,
            Self::File(_) => true,
            Self::Bundle(_, file) => Store::may_hold(file, name),
        }
    }

    fn is_meant_by(&self, name: &str) -> bool {
        match self {
            // Cargo turns a crate's hyphens into underscores.
            Self::File(path) => path.file_stem().is_some_and(|stem| {
                stem.to_string_lossy().replace('_', "-") == name.replace('_', "-")
            }),
            Self::Builtin(_) | Self::Bundle(..) => true,
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Builtin(builtin) => write!(f, "the built-in {}", builtin.name),
            Self::File(path) | Self::Bundle(_, path) => path.display().fmt(f),
        }
    }
}

fn files_in(folder: &Path, must_exist: bool) -> Vec<Place> {
    let files = input::files_in(folder, "wasm").inspect_err(|error| {
        if must_exist || error.kind() != ErrorKind::NotFound {
            output::warn(format_args!("cannot read plugin folder {}: {error}", folder.display()));
        }
    });
    files.unwrap_or_default().into_iter().map(Place::File).collect()
}

fn warn_of(place: &Place, error: &anyhow::Error) {
    output::warn(format_args!("skipping {place}: {error:#}"));
}

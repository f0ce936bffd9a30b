//! Where plugins are looked for, and which of two with one name wins.

mod bundles;
mod event_rules;
mod extensions;
mod named_facts;
mod place;
mod profiles;

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    env,
    path::PathBuf,
    rc::Rc,
};

use anyhow::{Result, bail};

use self::place::Place;
pub use self::{
    bundles::FoundBundle,
    extensions::{Extension, reads_of},
    profiles::Profiles,
};
use crate::{
    bundles::{Bundle, Store},
    config::Config,
    exit::UsageError,
    output,
    plugins::{BUILTINS, Origin, Plugin, PluginKind},
    scope::Scope,
};

/// For the system's package manager.
const PACKAGED_PLUGINS: &str = "/usr/share/probe-host/plugins";

pub struct Search<'a> {
    /// The folders of `--plugin-dir`, which alone may shadow any built-in.
    plugin_dirs: &'a [PathBuf],
    config: &'a Config,
    /// One search verifies a bundle once.
    opened: RefCell<HashMap<PathBuf, Result<Rc<Bundle>, String>>>,
}

pub struct Listed {
    pub plugin: Plugin,
    pub shadowed_by: Option<Origin>,
}

impl<'a> Search<'a> {
    pub fn new(plugin_dirs: &'a [PathBuf], config: &'a Config) -> Self {
        Self { plugin_dirs, config, opened: RefCell::default() }
    }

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
            Place::Bundle(bundle) => self.open(bundle)?.plugins.clone(),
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
        let named = self.plugin_dirs.iter().map(|folder| Place::all_in_named(folder));
        let variable = env::var_os("PROBE_HOST_PLUGIN_PATH").unwrap_or_default();
        // An empty entry would mean the current folder, where anyone may have left a file.
        let in_variable = Vec::from_iter(env::split_paths(&variable))
            .into_iter()
            .filter(|folder| !folder.as_os_str().is_empty())
            .map(|folder| Place::all_in(&folder, Scope::User));
        let installed = Scope::BOTH.into_iter().flat_map(|scope| {
            let bundles = Store { scope, config: self.config }.files().into_iter();
            let dropped = scope.data().map(|data| Place::all_in(&data.join("plugins"), scope));
            [bundles.map(|file| Place::installed(file, scope)).collect()].into_iter().chain(dropped)
        });
        let packaged =
            [PACKAGED_PLUGINS].into_iter().map(|it| Place::all_in(it.as_ref(), Scope::System));
        let mut seen = HashSet::new();
        let builtins = |is_early| {
            let chosen = BUILTINS.iter().filter(|it| it.comes_first == is_early);
            [chosen.map(Place::Builtin).collect()]
        };
        (named.chain(builtins(true)))
            .chain(in_variable.chain(installed).chain(packaged).chain(builtins(false)))
            .map(move |mut shelf: Vec<Place>| {
                shelf.retain(|place| place.path().is_none_or(|it| seen.insert(it.to_owned())));
                shelf
            })
    }
}

fn warn_of(place: &Place, error: &anyhow::Error) {
    output::warn(format_args!("skipping {place}: {error:#}"));
}

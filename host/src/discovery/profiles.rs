//! Where profiles are: in files, and in bundles.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::{Search, event_rules, named_facts};
use crate::{
    input,
    model::{Question, RuleSet, lookups},
    output,
    plugins::{Arguments, NamedFile, PluginOption},
};

#[derive(Clone, Default)]
pub struct Profiles {
    files: Vec<NamedFile>,
    /// How many of them are the config's. They stand first.
    configured: usize,
    /// Why each of the others cannot be used. Removing a bundle or its key takes its profiles away.
    pub missing: Vec<String>,
}

impl Profiles {
    pub fn give_to(self, option: &PluginOption, arguments: &mut Arguments) -> Result<()> {
        if let Some(why) = self.missing.first().filter(|_| !option.may_be_missing) {
            bail!("{why}");
        }
        arguments.event_rules.extend(self.event_rules()?);
        arguments.named.extend(self.named());
        arguments.limits.extend(self.files.iter().flat_map(limits_in));
        arguments.configured_files = self.configured;
        arguments.files.insert(option.name.clone(), self.files);
        arguments.missing_files.insert(option.name.clone(), self.missing);
        Ok(())
    }

    pub fn named(&self) -> Vec<Question> {
        self.files.iter().flat_map(named_facts::in_profile).collect()
    }

    pub fn event_rules(&self) -> Result<Vec<RuleSet>> {
        self.files.iter().filter_map(|it| event_rules::in_profile(it).transpose()).collect()
    }

    fn add_of_bundle(&mut self, path: String, contents: Result<Vec<u8>>) {
        match contents {
            Ok(contents) => self.files.push(NamedFile { path, contents, is_a_bundles: true }),
            Err(error) => self.missing.push(format!("cannot use {path}: {error:#}")),
        }
    }
}

/// A profile's mistakes are for the report to name.
fn limits_in(file: &NamedFile) -> impl Iterator<Item = (String, f64)> {
    #[derive(Default, Deserialize)]
    struct Profile {
        limits: HashMap<String, f64>,
    }
    let Profile { limits } = input::toml(&file.contents).unwrap_or_default();
    limits.into_iter().map(|(name, value)| (lookups::plain(&name), value))
}

impl Search<'_> {
    /// For a command that runs once. It warns of those that are missing.
    pub fn profiles(&self, typed: &[PathBuf]) -> Result<Profiles> {
        let profiles = self.profiles_after(typed, &Profiles::default())?;
        profiles.missing.iter().for_each(output::warn);
        Ok(profiles)
    }

    /// The config's, and then those that the user has typed. A pipe can be read only once, so it comes from `earlier`.
    pub fn profiles_after(&self, typed: &[PathBuf], earlier: &Profiles) -> Result<Profiles> {
        for name in self.config.profiles.iter().filter(|name| name.is_absolute()) {
            self.config
                .guard
                .check(name)
                .with_context(|| format!("cannot use {}", name.display()))?;
        }
        let configured = self.config.profiles.iter().map(|name| (name, name.is_absolute()));
        let mut profiles = Profiles::default();
        for (index, (name, is_file)) in
            configured.chain(typed.iter().map(|name| (name, name.exists()))).enumerate()
        {
            let path = name.display().to_string();
            let is_a_pipe = name.metadata().is_ok_and(|it| !it.is_file());
            let known = earlier.files.iter().find(|it| is_a_pipe && it.path == path);
            match self.of_a_bundle(name).filter(|_| !is_file) {
                Some(read) => profiles.add_of_bundle(path, read()),
                None => {
                    profiles.files.push(known.cloned().map_or_else(|| NamedFile::read(name), Ok)?)
                }
            }
            if index < self.config.profiles.len() {
                profiles.configured = profiles.files.len();
            }
        }
        Ok(profiles)
    }

    /// The same profiles as they were, without those whose bundle has since been removed or refused.
    pub fn still_trusted(&self, earlier: &Profiles) -> Profiles {
        let mut profiles = Profiles { missing: earlier.missing.clone(), ..Profiles::default() };
        for file in &earlier.files {
            match self.of_a_bundle(file.path.as_ref()).filter(|_| file.is_a_bundles) {
                Some(read) => {
                    profiles.add_of_bundle(file.path.clone(), read().map(|_| file.contents.clone()))
                }
                None => profiles.files.push(file.clone()),
            }
        }
        profiles
    }

    /// How to read it, if the name has the form `BUNDLE:PROFILE`.
    fn of_a_bundle(&self, name: &Path) -> Option<impl Fn() -> Result<Vec<u8>>> {
        let (bundle, profile) = name.to_str()?.split_once(':').filter(|it| !it.0.contains('/'))?;
        Some(move || self.in_bundle(bundle, profile.trim_end_matches(".toml")))
    }

    fn in_bundle(&self, bundle: &str, profile: &str) -> Result<Vec<u8>> {
        let profiles = &self.bundle_named(bundle)?.profiles;
        let names = Vec::from_iter(profiles.keys().cloned()).join(", ");
        let file = profiles.get(profile).with_context(|| match &*names {
            "" => "the bundle has no profiles".into(),
            _ => format!("the bundle has no such profile; try one of {names}"),
        })?;
        Ok(file.bytes()?.into())
    }
}

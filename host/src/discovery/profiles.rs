//! Where profiles are: in files, and in installed bundles.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::{Search, event_rules, named_facts};
use crate::{
    model::{Question, RuleSet},
    output,
    plugins::{Arguments, NamedFile, PluginOption},
    scope::Scope,
};

#[derive(Clone, Default)]
pub struct Profiles {
    files: Vec<NamedFile>,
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
        for (name, is_file) in configured.chain(typed.iter().map(|name| (name, name.exists()))) {
            let path = name.display().to_string();
            let is_a_pipe = name.metadata().is_ok_and(|it| !it.is_file());
            let known = earlier.files.iter().find(|it| is_a_pipe && it.path == path);
            match self.of_a_bundle(name).filter(|_| !is_file) {
                Some(read) => profiles.add_of_bundle(path, read()),
                None => {
                    profiles.files.push(known.cloned().map_or_else(|| NamedFile::read(name), Ok)?)
                }
            }
        }
        Ok(profiles)
    }

    /// The same profiles as they were, without those whose bundle has since been removed or refused.
    pub fn still_trusted(&self, earlier: &Profiles) -> Profiles {
        let mut profiles = Profiles { files: Vec::new(), missing: earlier.missing.clone() };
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
        let stores = Scope::BOTH.map(|scope| self.store(scope));
        let installed = stores
            .iter()
            .find_map(|store| Some((store, store.file(bundle).ok().filter(|it| it.exists())?)));
        let (store, file) = installed.with_context(|| {
            format!("there is no such file, and no bundle named {bundle} is installed")
        })?;
        let mut profiles = store.open(&file)?.profiles;
        let names = Vec::from_iter(profiles.keys().cloned()).join(", ");
        profiles.remove(profile).with_context(|| match &*names {
            "" => "the bundle has no profiles".into(),
            _ => format!("the bundle has no such profile; try one of {names}"),
        })
    }
}

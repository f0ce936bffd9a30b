//! Where profiles are: in files, and in installed bundles.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Search;
use crate::{plugins::NamedFile, scope::Scope};

impl Search<'_> {
    /// The config's, and then those that the user has typed.
    pub fn profiles(&self, typed: &[PathBuf]) -> Result<Vec<NamedFile>> {
        let configured = self.config.profiles.iter().map(|name| {
            if name.is_absolute() {
                self.config
                    .guard
                    .check(name)
                    .with_context(|| format!("cannot use {}", name.display()))?;
            }
            self.profile(name, name.is_absolute())
        });
        let typed = typed.iter().map(|name| self.profile(name, name.exists()));
        configured.chain(typed).collect()
    }

    fn profile(&self, name: &Path, is_file: bool) -> Result<NamedFile> {
        let parts = name.to_str().and_then(|name| name.split_once(':'));
        let Some((bundle, profile)) = parts.filter(|(bundle, _)| !is_file && !bundle.contains('/'))
        else {
            return NamedFile::read(name);
        };
        let contents = self.in_bundle(bundle, profile.trim_end_matches(".toml"));
        let path = name.display().to_string();
        Ok(NamedFile { contents: contents.with_context(|| format!("cannot use {path}"))?, path })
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

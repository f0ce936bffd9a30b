//! The flags and the config together, which decide how a command runs.

use std::{collections::BTreeMap, ffi::OsString, time::Duration};

use anyhow::{Result, ensure};

use super::HostFlags;
use crate::{
    UsageError,
    config::Config,
    plugins::Search,
    sandbox::{Sandbox, limits::Limits},
    sources::{self, Settings},
};

pub struct Invocation {
    pub flags: HostFlags,
    pub config: Config,
}

impl Invocation {
    /// Adds flags from further along the command line.
    pub fn with(self, later: HostFlags) -> Self {
        Self { flags: self.flags.followed_by(later), config: self.config }
    }

    pub fn format(&self) -> Option<&str> {
        self.flags.format.as_deref().or(self.config.format.as_deref())
    }

    pub fn search(&self) -> Search<'_> {
        Search { plugin_dirs: &self.flags.plugin_dir, config: &self.config }
    }

    pub fn sandbox(&self) -> Result<Sandbox> {
        Sandbox::new(Limits::new(self.timeout(), &self.config), self.config.guard.clone())
    }

    pub fn source_settings(&self) -> Result<Settings> {
        let Self { flags, config } = self;
        if let Some(root) = &flags.sysroot {
            ensure!(
                root.join("sys").is_dir(),
                UsageError(format!(
                    "{} has no folder named sys; --sysroot takes the folder above it",
                    root.display()
                ))
            );
        }
        // The config names this machine's devices.
        let configured = config.exclude.iter().filter(|_| flags.sysroot.is_none());
        Ok(Settings {
            sysroot: flags.sysroot.clone().map(Into::into),
            exclude: configured.chain(&flags.exclude).cloned().collect(),
            libraries: self.libraries()?,
            timeout: self.timeout().unwrap_or(sources::DEFAULT_TIME),
            guard: config.guard.clone(),
        })
    }

    fn timeout(&self) -> Option<Duration> {
        self.flags.timeout.or(self.config.timeout)
    }

    /// The libraries that are named, and so need no search.
    fn libraries(&self) -> Result<BTreeMap<String, OsString>> {
        let mut named = BTreeMap::from_iter(sources::SOURCES.iter().filter_map(|source| {
            let variable = format!("PROBE_HOST_LIB_{}", source.name.to_uppercase());
            Some((source.name.to_owned(), crate::input::path_in(&variable)?))
        }));
        named.extend(self.flags.lib.iter().cloned());
        for (source, (pinned, rule)) in &self.config.pinned_libraries {
            let chosen = named.entry(source.clone()).or_insert(pinned.clone());
            ensure!(
                chosen == pinned,
                "cannot load {}: {rule} pins {}",
                chosen.display(),
                pinned.display()
            );
        }
        let all = self.config.libraries.clone().into_iter().chain(named);
        Ok(all.map(|(source, path)| (source, path.into())).collect())
    }
}

//! The system's and the user's config. The user's defaults win, and the stricter policy does.

mod file;

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};

use self::file::File;
pub use self::file::{LibraryName, Seconds};
use crate::{
    model::{Cause, Fault},
    output,
    ownership::Guard,
    plugins::Version,
    scope::Scope,
};

/// A line of policy, to name in a denial.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    key: String,
    file: PathBuf,
    pub scope: Scope,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "policy.{} in {}", self.key, self.file.display())
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Config {
    pub format: Option<String>,
    pub timeout: Option<Duration>,
    pub exclude: Vec<String>,
    /// The system's, then the user's.
    pub profiles: Vec<PathBuf>,
    pub libraries: BTreeMap<String, PathBuf>,

    pub guard: Guard,
    pub signed_only: Option<Rule>,
    pub pinned_libraries: BTreeMap<String, (PathBuf, Rule)>,
    pub max_time: Option<(Duration, Rule)>,
    pub max_memory: Option<(usize, Rule)>,
    pub max_output: Option<(usize, Rule)>,
    /// Each a plugin's name or `*`, and a source.
    denials: Vec<(String, String, Rule)>,
    /// Each a plugin's name or `*`.
    warn_only: Vec<(String, Rule)>,
    /// Each a bundle's name or `*`.
    refusals: Vec<(String, file::Versions, Rule)>,
}

impl Config {
    pub fn load() -> Result<Self> {
        let mut config = Self { guard: Guard::new(Vec::new()), ..Self::default() };
        for scope in [Scope::System, Scope::User] {
            let Some(path) = scope.config().map(|folder| folder.join("config.toml")) else {
                continue;
            };
            // A policy that cannot be read must not lapse, but a home that cannot be entered is only another user's.
            let is_there = path.try_exists().unwrap_or(scope == Scope::System);
            if is_there {
                let file = config.guard.check(&path).and_then(|()| File::read(&path));
                let file = file.with_context(|| format!("cannot use {}", path.display()))?;
                config.add(file, &path, scope);
            }
        }
        Ok(config)
    }

    /// The answer that a plugin gets from a source that policy keeps from it.
    pub fn denial(&self, plugin: &str, source: &str) -> Option<Fault> {
        let denial = self.denials_to(plugin).find(|(_, what, _)| what == source);
        denial.map(|(_, _, rule)| Cause::Denied.because(format!("{rule} denies it to {plugin}")))
    }

    /// The sources that policy keeps from a plugin or a command.
    pub fn denied_sources<'a>(&'a self, plugin: &'a str) -> impl Iterator<Item = &'a str> {
        self.denials_to(plugin).map(|(_, source, _)| source.as_str())
    }

    /// The rule that refuses this version of a bundle.
    pub fn refusal_of(&self, bundle: &str, version: &Version) -> Option<&Rule> {
        let mut own = self.refusals.iter().filter(|(whom, ..)| whom == "*" || whom == bundle);
        own.find(|(_, versions, _)| versions.has(version)).map(|it| &it.2)
    }

    /// Whether a plugin's checks may fail the node.
    pub fn lets_fail(&self, plugin: &str) -> bool {
        !self.warn_only.iter().any(|(whom, _)| whom == "*" || whom == plugin)
    }

    /// The names under `deny` and `warn-only`, each with its rule.
    pub fn restricted_names(&self) -> impl Iterator<Item = (&str, &Rule)> {
        let denied = self.denials.iter().map(|(whom, _, rule)| (whom.as_str(), rule));
        let capped = self.warn_only.iter().map(|(whom, rule)| (whom.as_str(), rule));
        denied.chain(capped).filter(|it| it.0 != "*")
    }

    fn denials_to(&self, plugin: &str) -> impl Iterator<Item = &(String, String, Rule)> {
        self.denials.iter().filter(move |(whom, ..)| whom == "*" || whom == plugin)
    }

    fn add(&mut self, File { defaults, policy }: File, path: &Path, scope: Scope) {
        self.format = defaults.format.or(self.format.take());
        self.timeout = defaults.timeout.map(|seconds| seconds.0).or(self.timeout);
        self.exclude.extend(defaults.exclude);
        self.profiles.extend(defaults.profiles.into_iter().map(|name| name.0));
        self.libraries.extend(defaults.libraries.into_iter().map(|(name, path)| (name.0, path.0)));

        let rule = |key: &str| Rule { key: key.into(), file: path.into(), scope };
        if policy.signed_only {
            self.signed_only.get_or_insert(rule("signed-only"));
        }
        for (plugin, sources) in policy.deny {
            let rule = rule(&format!("deny.{}", plugin.0));
            let denial = |source: file::SourceName| (plugin.0.clone(), source.0, rule.clone());
            self.denials.extend(sources.into_iter().map(denial));
        }
        for (bundle, versions) in policy.refuse {
            let rule = rule(&format!("refuse.{}", bundle.0));
            self.refusals
                .extend(versions.into_iter().map(|it| (bundle.0.clone(), it, rule.clone())));
        }
        for plugin in policy.warn_only {
            self.warn_only.push((plugin.0.clone(), rule(&format!("warn-only's {}", plugin.0))));
        }
        for (name, library) in policy.libraries {
            let rule = rule(&format!("libraries.{}", name.0));
            self.pinned_libraries.entry(name.0).or_insert((library.0, rule));
        }

        let bytes = |mebibytes: std::num::NonZero<u16>| usize::from(mebibytes.get()) << 20;
        let limits = policy.limits;
        tighten(&mut self.max_time, limits.seconds.map(|it| it.0), rule("limits.seconds"));
        tighten(&mut self.max_memory, limits.memory_mib.map(bytes), rule("limits.memory-mib"));
        tighten(&mut self.max_output, limits.output_mib.map(bytes), rule("limits.output-mib"));

        let folders = Vec::from_iter(policy.allowed_folders.into_iter().map(|folder| folder.0));
        match scope {
            Scope::System => self.guard = Guard::new(folders),
            Scope::User if folders.is_empty() => {}
            Scope::User => output::warn(format_args!(
                "ignoring {}: only the system's config can allow a folder",
                rule("allowed-folders")
            )),
        }
    }
}

fn tighten<T: Ord>(limit: &mut Option<(T, Rule)>, stated: Option<T>, rule: Rule) {
    let stated = stated.map(|value| (value, rule));
    *limit = limit.take().into_iter().chain(stated).min_by(|a, b| a.0.cmp(&b.0));
}

//! One `config.toml`, as it is written. `docs/security.md` describes each key.

use std::{
    collections::BTreeMap,
    num::NonZero,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
use probe_host_model::versions::Range;
use serde::Deserialize;

use crate::{
    input,
    plugins::{Version, api},
    sources,
};

const MAX_BYTES: u64 = 1 << 20;
const MAX_TIME: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    pub defaults: Defaults,
    pub policy: Policy,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Defaults {
    pub format: Option<String>,
    pub timeout: Option<Seconds>,
    pub exclude: Vec<String>,
    pub profiles: Vec<ProfileName>,
    pub libraries: BTreeMap<LibraryName, AbsolutePath>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Policy {
    pub signed_only: bool,
    pub allowed_folders: Vec<AbsolutePath>,
    /// By a plugin's name, or `*`.
    pub deny: BTreeMap<PluginPattern, Vec<SourceName>>,
    pub warn_only: Vec<PluginPattern>,
    /// By a bundle's name.
    pub refuse: BTreeMap<PluginPattern, Vec<Versions>>,
    pub libraries: BTreeMap<LibraryName, AbsolutePath>,
    pub limits: Limits,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Limits {
    pub seconds: Option<Seconds>,
    pub memory_mib: Option<NonZero<u16>>,
    pub output_mib: Option<NonZero<u16>>,
}

impl File {
    pub fn read(path: &Path) -> Result<Self> {
        input::toml(&input::read_regular(path, MAX_BYTES)?)
    }
}

/// Declares a value that is checked as it is read, so that a mistake comes with its line.
macro_rules! checked {
    ($name:ident($type:ty), from $written:literal: $raw:ty, $check:expr) => {
        #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
        #[serde(try_from = $written)]
        pub struct $name(pub $type);

        impl TryFrom<$raw> for $name {
            type Error = String;

            fn try_from(raw: $raw) -> Result<Self, String> {
                $check(raw).map(Self)
            }
        }
    };
}

checked!(Seconds(Duration), from "f64": f64, |seconds| {
    (Duration::try_from_secs_f64(seconds).ok())
        .filter(|time| !time.is_zero() && *time <= MAX_TIME)
        .ok_or_else(|| format!("expected seconds, above 0 and at most {}", MAX_TIME.as_secs()))
});

checked!(AbsolutePath(PathBuf), from "PathBuf": PathBuf, |path: PathBuf| {
    Some(path).filter(|path| path.is_absolute()).ok_or("expected a path that starts with /".into())
});

checked!(ProfileName(PathBuf), from "String": String, |name: String| {
    let is_clear = name.starts_with('/') || name.contains(':');
    is_clear.then(|| name.into()).ok_or("expected a path that starts with /, or BUNDLE:PROFILE".into())
});

checked!(PluginPattern(String), from "String": String, |name: String| {
    let name = name.to_lowercase();
    match crate::plugins::check_name(&name) {
        Err(error) if name != "*" => Err(format!("{error}, or be *")),
        _ => Ok(name),
    }
});

checked!(Versions(String), from "String": String, |text: String| {
    let is_a_range = Range::is_meant_by(&text);
    if is_a_range { Range::parse(&text).map(drop) } else { Version::try_from(text.clone()).map(drop) }.map(|()| text)
});

impl Versions {
    pub fn has(&self, version: &Version) -> bool {
        match Version::try_from(self.0.clone()) {
            Ok(own) => own.compare(version).is_eq(),
            Err(_) => {
                Range::parse(&self.0).is_ok_and(|it| it.contains(&version.in_full()) == Some(true))
            }
        }
    }
}

checked!(SourceName(String), from "String": String, |name| {
    source_among(name, "", sources::all().map(|source| source.name).chain([api::CHECKS]))
});

checked!(LibraryName(String), from "String": String, |name| {
    source_among(name, " with a library", sources::library_names())
});

fn source_among(
    name: String,
    which: &str,
    known: impl Iterator<Item = &'static str>,
) -> Result<String, String> {
    let known = Vec::from_iter(known);
    Some(name.to_lowercase())
        .filter(|name| known.contains(&name.as_str()))
        .ok_or_else(|| format!("the sources{which} are {}, not {name:?}", known.join(", ")))
}

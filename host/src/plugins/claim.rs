//! What a plugin says that it adds to `health`. This can be read even of one that is refused.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::{Deserialize, de::IgnoredAny};

use super::{Check, Manifest, Outline, PluginKind, check_name, manifest};
use crate::model::Read;

pub struct Claim {
    pub name: String,
    pub kind: PluginKind,
    pub checks: Vec<Check>,
    pub has_events: bool,
    has_reads: bool,
    has_roles: bool,
}

/// It may have keys of a later release, or lack some.
#[derive(Deserialize)]
struct Loose {
    name: String,
    kind: PluginKind,
    #[serde(default)]
    checks: Vec<LooseCheck>,
    #[serde(default)]
    reads: Vec<toml::Value>,
    #[serde(default)]
    events: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
struct LooseCheck {
    name: String,
    #[serde(default, deserialize_with = "manifest::one_line")]
    rule: String,
}

impl Claim {
    pub fn of(wasm: &[u8]) -> Result<Self> {
        Self::in_manifest(Outline::of(wasm)?.manifest_text()?)
    }

    pub fn in_manifest(text: &[u8]) -> Result<Self> {
        let wrong = "its manifest is not valid";
        let Loose { name, kind, checks, reads, events } =
            manifest::parse_as(text).context(wrong)?;
        checks
            .iter()
            .map(|it| &it.name)
            .chain([&name])
            .try_for_each(|it| check_name(it))
            .context(wrong)?;
        let check = |LooseCheck { name, rule }| Check { name, rule, limits: BTreeMap::new() };
        let mut keys = reads.iter().filter_map(|it| it.get("keys")?.as_table()).flatten();
        Ok(Self {
            name,
            kind,
            checks: checks.into_iter().map(check).collect(),
            has_events: !events.is_empty(),
            has_reads: !reads.is_empty(),
            has_roles: keys.any(|(_, it)| it.get("role").is_some()),
        })
    }

    pub fn adds_anything(&self) -> bool {
        !self.checks.is_empty() || self.has_reads || self.has_events
    }

    /// What is unknown while it is refused. One that the built-in checks judge for stands for a check of its own name.
    pub fn lost_checks(&self) -> Vec<Check> {
        if self.checks.is_empty() && (self.has_roles || self.has_events) {
            let (name, rule) = (self.name.clone(), "a plugin that can be used".into());
            return vec![Check { name, rule, limits: BTreeMap::new() }];
        }
        self.checks.clone()
    }
}

impl From<&Manifest> for Claim {
    fn from(manifest: &Manifest) -> Self {
        Self {
            name: manifest.name.clone(),
            kind: manifest.kind,
            checks: manifest.checks.clone(),
            has_events: !manifest.events.is_empty(),
            has_reads: !manifest.reads.is_empty(),
            has_roles: manifest.reads.iter().any(Read::has_roles),
        }
    }
}

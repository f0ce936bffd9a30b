//! What a plugin says that it adds to `health`. This can be read even of one that is refused.

use anyhow::{Context, Result};
use serde::{Deserialize, de::IgnoredAny};

use super::{Check, Outline, PluginKind, check_name, manifest};

#[derive(Deserialize)]
pub struct Claim {
    pub name: String,
    pub kind: PluginKind,
    #[serde(default)]
    checks: Vec<LooseCheck>,
    #[serde(default)]
    reads: Vec<IgnoredAny>,
    #[serde(default)]
    events: Vec<IgnoredAny>,
}

/// It may have keys of a later release, or lack its rule.
#[derive(Deserialize)]
struct LooseCheck {
    name: String,
    #[serde(default, deserialize_with = "manifest::one_line")]
    rule: String,
}

impl Claim {
    pub fn of(wasm: &[u8]) -> Result<Self> {
        let wrong = "its manifest is not valid";
        let claim: Self = manifest::parse_as(Outline::of(wasm)?.manifest_text()?).context(wrong)?;
        check_name(&claim.name).context(wrong)?;
        claim.checks.iter().try_for_each(|check| check_name(&check.name)).context(wrong)?;
        Ok(claim)
    }

    pub fn adds_anything(&self) -> bool {
        !(self.checks.is_empty() && self.reads.is_empty()) || self.has_events()
    }

    pub fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    pub fn checks(&self) -> Vec<Check> {
        self.checks
            .iter()
            .map(|it| Check { name: it.name.clone(), rule: it.rule.clone() })
            .collect()
    }
}

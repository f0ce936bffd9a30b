//! One `[[expect]]` of a profile, held against the host's catalogue as it is read.

use std::collections::BTreeMap;

use probe_host_sdk::{
    catalogue::files::{file, sysctl},
    facts::{self, Description},
    lookups::{self, plain},
    output::Status,
};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::{profile::Severity, units::Measure, wanted::Wanted};

/// With more names than this, a mistake gets only the nearest.
const LISTED_NAMES: usize = 40;
/// A rule that selects by one of these is about one thing, which must be there.
const NAMING_KEYS: [&str; 2] = ["path", "name"];

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Terms", into = "Terms")]
pub struct Expectation {
    pub terms: Terms,
    /// If there is no such kind, as when its plugin has been removed.
    pub why_unknown: Option<String>,
}

impl From<Expectation> for Terms {
    fn from(expectation: Expectation) -> Self {
        expectation.terms
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Terms {
    pub kind: Spanned<String>,
    pub key: Option<String>,
    pub value: Option<Wanted>,
    /// How many of the selected objects must have the value. With none, all must.
    pub count: Option<Wanted>,
    pub severity: Option<Severity>,
    pub advice: Option<String>,
    #[serde(rename = "where", default, skip_serializing_if = "BTreeMap::is_empty")]
    pub selection: BTreeMap<String, Wanted>,
}

impl TryFrom<Terms> for Expectation {
    type Error = String;

    fn try_from(mut terms: Terms) -> Result<Self, String> {
        let kinds = facts::kinds();
        let kind = match among(&Vec::from_iter(kinds.iter().map(|it| &**it)), terms.kind()) {
            Ok(kind) => kind,
            Err(hint) => {
                let why_unknown = Some(format!("there is no kind {:?}; {hint}", terms.kind()));
                return Ok(Self { terms, why_unknown });
            }
        };
        let description = facts::describe(&kind).ok_or("that kind cannot be read")?;
        let checked = |key: &str, wanted: &Wanted| key_of(&kind, &description, key, wanted);
        let key = match (&terms.key, &terms.value, &terms.count) {
            (Some(key), Some(value), _) => Some(checked(key, value)?),
            (None, None, count)
                if count.is_some()
                    || terms
                        .selection
                        .keys()
                        .any(|it| NAMING_KEYS.contains(&&*lookups::plain(it))) =>
            {
                None
            }
            _ => {
                return Err(
                    "an expectation needs a key and a value, or a count, or all three, or a name in `where`".into()
                );
            }
        };
        if let Some(count) = &terms.count {
            count
                .check_type("unsigned", Measure::default())
                .map_err(|why| format!("count {why}"))?;
        }
        let selection =
            terms.selection.into_iter().map(|(key, wanted)| Ok((checked(&key, &wanted)?, wanted)));
        let selection = selection.collect::<Result<_, String>>()?;
        *terms.kind.get_mut() = kind;
        let terms = Terms { selection, key, ..terms };
        if [file::KIND_NAME, sysctl::KIND_NAME].contains(&terms.kind()) && terms.names().is_empty()
        {
            let key = lookups::of(terms.kind()).map_or("", |it| it.key);
            return Err(format!(
                "a {} is read only by name, so give its exact where.{key}",
                terms.kind()
            ));
        }
        Ok(Self { terms, why_unknown: None })
    }
}

impl Terms {
    pub fn kind(&self) -> &str {
        self.kind.get_ref()
    }

    pub fn status(&self) -> Status {
        self.severity.map_or(Status::Fail, |it| it.0)
    }

    /// The names or paths by which it selects, if it gives each in full.
    pub fn names(&self) -> Vec<&str> {
        let naming = NAMING_KEYS.iter().find_map(|key| self.selection.get(*key));
        naming.filter(|it| it.has_only_names()).map(Wanted::names).unwrap_or_default()
    }
}

fn key_of(
    kind: &str,
    description: &Description,
    typed: &str,
    wanted: &Wanted,
) -> Result<String, String> {
    let names = Vec::from_iter(description.keys.iter().map(|key| &*key.name));
    let name = match among(&names, typed) {
        Err(_) if description.has_other_keys => return Ok(typed.trim().into()),
        found => found.map_err(|hint| format!("{kind} has no key {typed:?}; {hint}"))?,
    };
    let mut keys = description.keys.iter().filter(|key| key.name == name);
    let unit = facts::unit_of(kind, &name).unwrap_or_default();
    keys.try_for_each(|key| wanted.check_type(&key.type_, Measure::of_key(kind, &name, &unit)))
        .map_err(|why| format!("{name} of {kind} {why}"))?;
    Ok(name)
}

/// The name that a person means, in any letter case and with `_` and `-` alike. The error is a suggestion.
fn among(names: &[&str], typed: &str) -> Result<String, String> {
    let typed = plain(typed);
    let likeness = |name: &str| strsim::jaro_winkler(&plain(name), &format!("{typed:.64}"));
    match names.iter().find(|name| plain(name) == typed) {
        Some(name) => Ok((*name).into()),
        None => {
            let nearest = names.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
            Err(match nearest.filter(|name| likeness(name) > 0.8) {
                Some(name) => format!("did you mean {name:?}?"),
                None if names.len() > LISTED_NAMES => {
                    "`probe-host query --tables` lists them".into()
                }
                None => format!("try one of {}", names.join(", ")),
            })
        }
    }
}

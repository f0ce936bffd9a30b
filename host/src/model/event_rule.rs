//! A rule that makes an event of a message in the kernel's log. `docs/kernel-log.md` describes each key.

use serde::{Deserialize, Serialize};

/// One `[[events]]` of a manifest, of a profile or of our own, or one of its cases.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct EventRule {
    pub driver: Option<String>,
    pub message: Option<String>,
    /// Other wordings of `message`.
    #[serde(default)]
    pub also: Vec<String>,
    #[serde(rename = "type")]
    pub event_type: Option<String>,
    pub code: Option<String>,
    pub severity: Severity,
    pub meaning: String,
    pub advice: Option<String>,
    #[serde(default)]
    pub weight: u8,
    #[serde(default)]
    pub ends: Vec<String>,
    pub part: Option<RecordPart>,
    #[serde(default)]
    pub cases: Vec<EventRule>,
    /// These two choose a case.
    #[serde(default)]
    pub codes: Vec<u32>,
    #[serde(default)]
    pub after: Vec<String>,
}

/// The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// The hardware has failed.
    Fault,
    Warning,
    /// A program has gone wrong, or may have.
    Application,
    Note,
}

/// A message's place in a record of several lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RecordPart {
    /// Later lines can name its code in `after`.
    Head,
    /// It says more exactly what the head has said, and takes its place.
    Detail,
    /// A port says how the error that the head reported has ended, so `ends` reaches that device too.
    Outcome,
}

/// The rules of one manifest or profile.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RuleSet {
    pub events: Vec<EventRule>,
    /// A site's rules overrule ours. A plugin's can only make an event graver.
    #[serde(default)]
    pub is_the_sites: bool,
}

impl EventRule {
    /// Stands for every driver.
    pub const ANY_DRIVER: &str = "*";

    pub fn wordings(&self) -> impl Iterator<Item = &str> {
        self.message.iter().chain(&self.also).map(String::as_str)
    }

    /// What it lets a plugin see beyond one driver's messages about its devices.
    pub fn wide_reads(&self) -> impl Iterator<Item = String> {
        let whose = match self.driver.as_deref() {
            None => Some("any line"),
            Some(Self::ANY_DRIVER) => Some("any driver's line"),
            Some(_) => None,
        };
        self.wordings()
            .filter_map(move |it| Some(format!("{} of the kernel's log like {it:?}", whose?)))
    }

    pub fn can_be_a_fault(&self) -> bool {
        self.severity == Severity::Fault || self.cases.iter().any(Self::can_be_a_fault)
    }
}

impl Severity {
    pub const NAMES: &[&str] = &["fault", "warning", "application", "note"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

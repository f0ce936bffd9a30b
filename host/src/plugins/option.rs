//! One of a report's options, as its manifest declares it.

use std::fmt;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::manifest::{check_name, one_line};
use crate::sanitiser;

/// Any other variable could lead a plugin to a file that the user never meant for it.
const FILE_VARIABLES: [&str; 1] = ["ROCROLLER_ARCHITECTURE_FILE"];

/// The long flags that `run` takes.
const HOST_FLAGS: [&str; 11] = [
    "exclude",
    "format",
    "from",
    "help",
    "lib",
    "output",
    "plugin-dir",
    "redact",
    "redact-key",
    "sysroot",
    "timeout",
];

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct PluginOption {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: OptionKind,
    #[serde(deserialize_with = "one_line")]
    pub help: String,
    pub short: Option<char>,
    pub value_name: Option<String>,
    #[serde(default)]
    pub positional: bool,
    #[serde(default)]
    pub multiple: bool,
    #[serde(default)]
    pub choices: Vec<String>,
    pub default: Option<String>,
    /// A variable that names the file when the command line does not.
    pub env: Option<String>,
    /// For a snapshot: if its file is missing or unfinished, the report runs and gets a fault for it.
    /// For a profile: the report runs without one whose bundle is gone or refused.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_be_missing: bool,
    /// For a snapshot: if the user names none, the host reads the `prefetch` kinds twice, a moment apart.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sampled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OptionKind {
    Flag,
    Text,
    Integer,
    File,
    /// Any number of files: the config's profiles, and then those that the user names.
    Profile,
    /// An earlier snapshot of the node, which the host reads for the plugin.
    Snapshot,
    /// A saved kernel log, which the host reads for the plugin in place of the node.
    Log,
    /// Host lists of the nodes that should have a snapshot in a folder. A node that has none counts as troubled.
    ExpectedNodes,
    /// Text that may be passed on to libfabric as a host to resolve.
    Node,
    /// Likewise, as a port or a service's name.
    Service,
}

impl fmt::Display for OptionKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl PluginOption {
    pub(super) fn check(&self) -> Result<()> {
        use OptionKind::{Flag, Integer, Text};

        check_name(&self.name)?;
        ensure!(
            !HOST_FLAGS.contains(&self.name.as_str()),
            "that name is reserved for probe-host's own options"
        );
        if let Some(short) = self.short {
            ensure!(short.is_ascii_alphabetic(), "`short` must be a letter");
            ensure!(!self.positional, "a positional option has no `short`");
        }
        ensure!(
            self.kind != Flag || !(self.positional || self.value_name.is_some()),
            "a flag takes no value"
        );
        ensure!(
            self.kind != OptionKind::Profile || !self.positional,
            "a profile is not positional"
        );
        ensure!(self.kind == Text || self.choices.is_empty(), "only text has `choices`");
        ensure!(
            matches!(self.kind, OptionKind::Snapshot | OptionKind::Profile) || !self.may_be_missing,
            "only a snapshot or a profile has `may-be-missing`"
        );
        ensure!(
            self.kind == OptionKind::Snapshot || !self.sampled,
            "only a snapshot has `sampled`"
        );
        // Any other default would let the plugin choose what is read, or whom a name server is asked about.
        ensure!(
            matches!(self.kind, Text | Integer) || !(self.multiple || self.default.is_some()),
            "only text and integers have `multiple` or `default`"
        );
        if let Some(variable) = &self.env {
            ensure!(
                self.kind == OptionKind::File && FILE_VARIABLES.contains(&variable.as_str()),
                "`env` is for a file, and must be one of {}",
                FILE_VARIABLES.join(", ")
            );
        }
        if let Some(default) = &self.default {
            ensure!(
                self.kind != Integer || default.parse::<u64>().is_ok(),
                "its default is not an integer"
            );
            ensure!(
                self.choices.is_empty() || self.choices.contains(default),
                "its default is not among its choices"
            );
        }
        for shown in self.choices.iter().chain(&self.default).chain(&self.value_name) {
            ensure!(sanitiser::line(shown) == *shown, "{shown:?} holds a control character");
        }
        Ok(())
    }
}

//! What a plugin says of itself, in TOML. `docs/plugins.md` describes each key.

use std::{
    collections::{BTreeMap, HashSet},
    fmt,
    num::NonZero,
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Deserializer, Serialize};

use crate::{input, sanitiser, sources::Source};

const MAX_BYTES: usize = 64 << 10;
const MAX_NAME_BYTES: usize = 64;
/// Any other variable could lead a plugin to a file that the user never meant for it.
const FILE_VARIABLES: [&str; 1] = ["ROCROLLER_ARCHITECTURE_FILE"];

/// The long flags that `run` takes, or is designed to. Later ones will start with `host-`.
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

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Manifest {
    pub name: String,
    #[serde(deserialize_with = "one_line")]
    pub version: String,
    #[serde(deserialize_with = "one_line")]
    pub vendor: String,
    #[serde(deserialize_with = "one_line")]
    pub summary: String,
    pub kind: PluginKind,
    /// The exit status of every error, usage included, for a report whose 1 and 2 mean something else.
    pub error_status: Option<NonZero<u8>>,
    /// For each source, the kinds to start gathering while the sandbox is set up.
    #[serde(default)]
    pub prefetch: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    pub options: Vec<PluginOption>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PluginKind {
    Report,
    Formatter,
}

impl fmt::Display for PluginKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Serialize, Deserialize)]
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
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_be_missing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OptionKind {
    Flag,
    Text,
    Integer,
    File,
    /// An earlier snapshot of the node, which the host reads for the plugin.
    Snapshot,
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

impl Manifest {
    /// All that a plugin which imports these sources can read without the user naming it.
    pub fn permissions(&self, sources: &[&Source]) -> Vec<String> {
        let variables = self.options.iter().filter_map(|option| option.env.as_ref());
        (sources.iter().map(|source| source.name.into()))
            .chain(variables.map(|variable| format!("the file in ${variable}")))
            .collect()
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        ensure!(bytes.len() <= MAX_BYTES, "it is larger than {} KiB", MAX_BYTES >> 10);
        let manifest: Self = input::toml(bytes)?;
        manifest.check()?;
        Ok(manifest)
    }

    fn check(&self) -> Result<()> {
        check_name(&self.name)?;
        // A plugin's messages are printed after its name.
        ensure!(self.name != "probe-host", "the name probe-host is the host's");
        if self.kind == PluginKind::Formatter {
            ensure!(self.name != "text", "the format text is each report's own layout");
            ensure!(self.options.is_empty(), "a formatter takes no options");
        }

        let (mut names, mut shorts) = (HashSet::new(), HashSet::from(['h']));
        let mut takes_the_rest = false;
        for option in &self.options {
            let mut check = || {
                option.check()?;
                ensure!(names.insert(&option.name), "it is declared twice");
                if let Some(short) = option.short {
                    ensure!(shorts.insert(short), "-{short} is taken");
                }
                if option.positional {
                    ensure!(!takes_the_rest, "it follows a positional option with many values");
                    takes_the_rest = option.multiple;
                }
                Ok(())
            };
            check().with_context(|| format!("option {:?}", option.name))?;
        }
        Ok(())
    }
}

impl PluginOption {
    fn check(&self) -> Result<()> {
        use OptionKind::{Flag, Integer, Text};

        check_name(&self.name)?;
        ensure!(
            !HOST_FLAGS.contains(&self.name.as_str()) && !self.name.starts_with("host-"),
            "that name is kept for the host"
        );
        if let Some(short) = self.short {
            ensure!(short.is_ascii_alphabetic(), "`short` must be a letter");
            ensure!(!self.positional, "a positional option has no `short`");
        }
        ensure!(
            self.kind != Flag || !(self.positional || self.value_name.is_some()),
            "a flag takes no value"
        );
        ensure!(self.kind == Text || self.choices.is_empty(), "only text has `choices`");
        ensure!(
            self.kind == OptionKind::Snapshot || !self.may_be_missing,
            "only a snapshot has `may-be-missing`"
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
                "its default is no integer"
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

pub fn check_name(name: &str) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
    ensure!(
        name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(is_allowed)
            && name.len() <= MAX_NAME_BYTES,
        "the name {name:?} must be 1 to {MAX_NAME_BYTES} lower-case letters, digits, - or _, and start with a letter or digit"
    );
    Ok(())
}

/// Sanitises on the way in, since clap prints `--help` by itself.
fn one_line<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(sanitiser::line(&String::deserialize(deserializer)?).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: &str =
        "name = 'demo'\nversion = '1'\nvendor = 'v'\nsummary = 's'\nkind = 'report'\n";

    fn error_of(options: &str) -> String {
        let text = format!("{HEAD}options = [{}]", options.replace('}', ", help = 'h' }"));
        format!("{:#}", Manifest::parse(text.as_bytes()).unwrap_err())
    }

    #[test]
    fn options_that_cannot_work_are_refused_with_the_cause() {
        for (options, cause) in [
            ("{ name = 'a', type = 'file', default = '/etc/shadow' }", "only text and integers"),
            ("{ name = 'a', type = 'flag' }, { name = 'a', type = 'text' }", "declared twice"),
            ("{ name = 'a', type = 'file', env = 'KUBECONFIG' }", "`env` is for a file"),
            ("{ name = 'a', type = 'node', default = '127.0.0.1' }", "only text and integers"),
            ("{ name = 'a', type = 'flag', short = 'h' }", "-h is taken"),
            ("{ name = '-a', type = 'flag' }", "start with a letter"),
            ("{ name = 'a', type = 'flag', positional = true }", "takes no value"),
            ("{ name = 'a', type = 'integer', default = 'x' }", "no integer"),
            ("{ name = 'a', type = 'text', choices = ['x'], default = 'y' }", "not among"),
            ("{ name = 'a', type = 'text', choices = [\"\\u001b\"] }", "control character"),
            ("{ name = 'a', type = 'text', shrot = 'a' }", "line 6: unknown field `shrot`"),
        ] {
            let error = error_of(options);
            assert!(error.contains(cause), "{options}: {error}");
        }
    }

    #[test]
    fn a_manifest_saved_on_windows_reads_the_same() {
        let saved = format!("\u{feff}\r\n{}", HEAD.replace('\n', "\r\n"));
        assert_eq!(Manifest::parse(saved.as_bytes()).unwrap().name, "demo");
    }
}

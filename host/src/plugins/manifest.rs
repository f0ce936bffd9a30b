//! What a plugin says of itself, in TOML. `docs/plugins.md` describes each key.

use std::{
    collections::{BTreeMap, HashSet},
    fmt,
    num::NonZero,
};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};

use super::{PluginOption, Version};
use crate::{
    input,
    model::{EventRule, Question, Read, document::Maker, lookups},
    sanitiser,
    sources::{self, kmsg, reads, system},
};

const MAX_BYTES: usize = 64 << 10;
const MAX_NAME_BYTES: usize = 64;
const MAX_READS: usize = 16;
const MAX_LIMITS: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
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
    /// If it has any, a snapshot in a folder shows it no objects of other kinds, which saves decoding them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only_kinds: Vec<String>,
    #[serde(default)]
    pub options: Vec<PluginOption>,
    /// The oldest release of probe-host that it runs on.
    pub min_host: Option<Version>,
    #[serde(default)]
    pub checks: Vec<Check>,
    #[serde(default)]
    pub reads: Vec<Read>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<EventRule>,
    /// Whether a formatter is given a report's tables. They only repeat the data.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tables: bool,
    /// Whether its output names no user's process, so that others may read its file even if it reads the kernel log.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_public: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub serve: Option<Serving>,
}

/// What `serve` and `check` need to know of the report that gives the verdict.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Serving {
    /// The snapshot options that take the three baselines.
    pub faults_baseline: String,
    pub devices_baseline: String,
    pub rates_baseline: String,
    /// The option with the seconds over which rates are judged.
    pub window_option: String,
    /// The kinds that the baselines must hold.
    pub baseline_kinds: Vec<String>,
    /// The verdict as an exit status, and that metric's help. With no verdict it is the `error-status`.
    pub status_metric: (String, String),
    /// One for each warning and failure.
    pub problem_metric: String,
    /// The reports whose metrics and tables are served beside the verdict, each with its flags.
    pub readings: BTreeMap<String, Vec<String>>,
}

/// A name under which a report makes findings for `health`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub name: String,
    #[serde(deserialize_with = "one_line")]
    pub rule: String,
    /// Each with its default. A profile's `[limits]` changes them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub limits: BTreeMap<String, f64>,
}

impl Check {
    /// People type `_` and `-` alike.
    pub fn is_named(&self, name: &str) -> bool {
        self.name.replace('_', "-") == name.replace('_', "-")
    }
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

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        /// A later host's manifest may have keys that this one lacks.
        #[derive(Deserialize)]
        #[serde(rename_all = "kebab-case")]
        struct Head {
            min_host: Option<Version>,
        }

        let manifest = parse_as::<Self>(bytes);
        let min_host = match &manifest {
            Ok(manifest) => manifest.min_host.clone(),
            Err(_) => parse_as::<Head>(bytes).ok().and_then(|head| head.min_host),
        };
        if let Some(needed) = min_host.filter(|needed| Version::of_host().is_before(needed)) {
            bail!("it needs probe-host {needed} or later, and this is {}", Version::of_host());
        }
        manifest.and_then(|manifest| manifest.check().map(|()| manifest))
    }

    pub fn maker(&self) -> Maker {
        Maker { version: self.version.clone(), vendor: self.vendor.clone() }
    }

    pub fn declares_facts(&self) -> bool {
        !(self.reads.is_empty() && self.events.is_empty())
    }

    pub fn limits(&self) -> impl Iterator<Item = (&String, &f64)> {
        self.checks.iter().flat_map(|it| &it.limits)
    }

    /// Whether it wants what the installed plugins and bundles add to the source `system`.
    pub fn prefetches_what_is_installed(&self) -> bool {
        let kinds = [system::kinds::DECLARED_CARD.name, system::kinds::BUNDLE.name];
        self.prefetch.values().flatten().any(|it| kinds.contains(&&**it))
    }

    /// What a built plugin is forgiven, and its author is not.
    pub fn mistakes(&self) -> impl Iterator<Item = String> {
        let named = self
            .prefetch
            .iter()
            .flat_map(|(source, kinds)| kinds.iter().map(move |it| (source, it)));
        named.filter(|(source, kind)| self.question(source, kind).is_none()).map(|(source, kind)| {
            format!("its manifest prefetches {kind:?} from {source:?}, and there is no such kind there")
        })
    }

    /// The question for all of a kind, if that source has it. The source `reads` has this plugin's own.
    pub fn question(&self, source: &str, kind: &str) -> Option<Question> {
        match self.reads.iter().find(|read| read.kind == kind) {
            Some(read) => (source == reads::SOURCE.name).then(|| Question::of_read(read)),
            None => sources::kind_in(source, kind).map(|_| Question::all(kind)),
        }
    }

    fn check(&self) -> Result<()> {
        check_name(&self.name)?;
        // A plugin's messages are printed after its name.
        ensure!(self.name != "probe-host", "the name probe-host is reserved");
        if self.kind == PluginKind::Formatter {
            ensure!(self.name != "text", "the name text is reserved for each report's own layout");
            ensure!(self.options.is_empty(), "a formatter takes no options");
            ensure!(
                self.checks.is_empty() && self.reads.is_empty() && self.events.is_empty(),
                "only a report has checks, reads or events"
            );
        }
        ensure!(
            !self.tables || self.kind == PluginKind::Formatter,
            "only a formatter has `tables`"
        );
        self.check_options()?;
        kmsg::check_rules(&self.events)?;
        for (index, check) in self.checks.iter().enumerate() {
            check_name(&check.name).context("a check")?;
            let is_repeated = self.checks[..index].iter().any(|it| it.is_named(&check.name));
            ensure!(!is_repeated, "the check {} is declared twice", check.name);
        }
        self.check_limits()?;
        ensure!(self.reads.len() <= MAX_READS, "it has more than the limit of {MAX_READS} reads");
        let mut kinds = HashSet::new();
        for read in &self.reads {
            reads::check(read).with_context(|| format!("reads {:?}", read.kind))?;
            ensure!(kinds.insert(&read.kind), "the kind {} is declared twice", read.kind);
        }
        Ok(())
    }

    fn check_limits(&self) -> Result<()> {
        let mut names = HashSet::new();
        for (name, default) in self.limits() {
            check_name(name).context("a limit")?;
            ensure!(names.insert(lookups::plain(name)), "the limit {name} is declared twice");
            ensure!(*default >= 0.0, "the limit {name} must be 0 or more");
        }
        ensure!(names.len() <= MAX_LIMITS, "its checks have more than {MAX_LIMITS} limits");
        Ok(())
    }

    fn check_options(&self) -> Result<()> {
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

/// Some or all of a manifest's keys.
pub fn parse_as<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    ensure!(bytes.len() <= MAX_BYTES, "it is larger than {} KiB", MAX_BYTES >> 10);
    input::toml(bytes)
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
pub fn one_line<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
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
            ("{ name = 'a', type = 'integer', default = 'x' }", "not an integer"),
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

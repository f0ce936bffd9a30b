//! Runs a report natively, on made-up objects or on a snapshot.
//!
//! Under `cargo test` it obeys the project's `plugin.toml`, and panics on a mistake that probe-host would only warn of.

pub(crate) mod imports;
mod manifest;
mod snapshot;

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use self::{manifest::Manifest, snapshot::Snapshot};
use crate::{
    Failure, Fault, Kind, Object,
    entry::Status,
    options::NamedFile,
    output::{Branch, Finding, Metric, Table},
};

thread_local! {
    static RUN: RefCell<(Host, Outcome)> = RefCell::default();
}

/// Stands in for probe-host.
#[derive(Default)]
pub struct Host {
    objects: Vec<Object>,
    faults: BTreeMap<&'static str, Fault>,
    options: BTreeMap<String, Vec<String>>,
    files: BTreeMap<String, Vec<NamedFile>>,
    data: BTreeMap<String, Vec<u8>>,
    snapshot: Option<Snapshot>,
    /// Those of the snapshot that the report has been given.
    stored_faults: Vec<probe_host_model::Fault>,
    /// Each snapshot's age in seconds, and its objects.
    earlier: BTreeMap<String, (u64, Vec<Object>)>,
    has_rebooted: bool,
    limits: BTreeMap<String, f64>,
    wants_data: bool,
    manifest: Option<Manifest>,
    /// The options that the report has looked at.
    asked: BTreeSet<String>,
}

/// All that a report put out.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// The exit status.
    pub status: u8,
    /// What it returned, if it failed.
    pub failure: Option<Failure>,
    /// Its own layout.
    pub text: String,
    /// Its data. Null unless the host is [`Host::wanting_data`].
    pub data: serde_json::Value,
    /// Its findings.
    pub findings: Vec<Finding>,
    /// Its metrics.
    pub metrics: Vec<Metric>,
    /// The branches of its tree.
    pub tree: Vec<Branch>,
    /// Its tables.
    pub tables: Vec<Table>,
    /// Its messages for stderr.
    pub notes: Vec<String>,
}

impl Host {
    /// Adds objects, of any source.
    pub fn with_objects(mut self, objects: impl IntoIterator<Item = Object>) -> Self {
        self.objects.extend(objects);
        self
    }

    /// Answers from a file that `probe-host capture` wrote, as `--from` does. Made-up objects are added to its own.
    ///
    /// # Panics
    ///
    /// If the file is not a snapshot.
    pub fn with_snapshot(self, file: impl AsRef<Path>) -> Self {
        let file = file.as_ref();
        let snapshot = Snapshot::read(file)
            .unwrap_or_else(|why| panic!("cannot use {}: {why}", file.display()));
        Self { snapshot: Some(snapshot), ..self }
    }

    /// Gives it a file of its bundle's folder `data`.
    pub fn with_data(mut self, name: &str, contents: impl Into<Vec<u8>>) -> Self {
        self.data.insert(name.into(), contents.into());
        self
    }

    /// Obeys this manifest, and not the project's `plugin.toml`.
    pub fn with_manifest(self, toml: &str) -> Self {
        Self { manifest: Some(Manifest::parse(toml)), ..self }
    }

    /// Adds a fault to every answer of a source.
    pub fn with_fault(mut self, source: &'static str, fault: Fault) -> Self {
        self.faults.insert(source, fault);
        self
    }

    /// Gives a `flag` option.
    pub fn with_flag(self, name: &str) -> Self {
        self.with_option(name, "")
    }

    /// Gives an option a value, or one more.
    pub fn with_option(mut self, name: &str, value: &str) -> Self {
        self.options.entry(name.into()).or_default().push(value.into());
        self
    }

    /// Gives a `file` option, or a `profile` one more file.
    pub fn with_file(mut self, name: &str, path: &str, contents: &[u8]) -> Self {
        let file = NamedFile { path: path.into(), contents: contents.into() };
        self.files.entry(name.into()).or_default().push(file);
        self
    }

    /// Gives a `snapshot` option.
    pub fn with_earlier(mut self, option: &str, seconds_ago: u64, objects: Vec<Object>) -> Self {
        self.earlier.insert(option.into(), (seconds_ago, objects));
        self
    }

    /// Says that the node has booted since those snapshots.
    pub fn after_a_reboot(self) -> Self {
        Self { has_rebooted: true, ..self }
    }

    /// Changes a check's limit, as a profile would.
    pub fn with_limit(mut self, name: &str, value: f64) -> Self {
        self.limits.insert(name.into(), value);
        self
    }

    /// Asks for data, as any format but `text` does.
    pub fn wanting_data(self) -> Self {
        Self { wants_data: true, ..self }
    }

    /// Runs a report on this thread.
    ///
    /// # Panics
    ///
    /// On a misspelt option, check or kind, on a metric that has a bad name or is given twice, and on a status above 125.
    pub fn run<S: Status>(mut self, report: impl FnOnce() -> Result<S, Failure>) -> Outcome {
        self.manifest = self.manifest.or_else(Manifest::of_project);
        let options = self.manifest.as_ref().map_or(Ok(()), |it| it.complete(&mut self.options));
        RUN.set((self, Outcome::default()));
        let result = options.and_then(|()| report()).map(Status::status);
        let (host, outcome) = RUN.take();
        let own_status = host.manifest.as_ref().and_then(|it| it.error_status);
        match result {
            Ok(status) => {
                assert!(status <= 125, "the exit status {status} is above 125");
                let given = host.options.keys().chain(host.files.keys()).chain(host.earlier.keys());
                for name in given.filter(|name| !host.asked.contains(*name)) {
                    assert!(
                        host.declares(name),
                        "the test gives the option {name:?}, which the manifest does not declare"
                    );
                }
                Outcome { status, ..outcome }
            }
            Err(failure) => {
                let usual = if matches!(failure, Failure::Usage(_)) { 2 } else { 1 };
                Outcome { status: own_status.unwrap_or(usual), failure: Some(failure), ..outcome }
            }
        }
    }

    fn declares(&self, option: &str) -> bool {
        self.manifest.as_ref().is_none_or(|it| it.options.iter().any(|it| it.name == option))
    }

    /// A test may give an option that the manifest lacks, if the report then asks for it.
    fn asked_for(&mut self, option: &str) -> &Self {
        let is_given = self.options.contains_key(option)
            || self.files.contains_key(option)
            || self.earlier.contains_key(option);
        assert!(
            is_given || self.declares(option),
            "the report asks for the option {option:?}, which the manifest does not declare"
        );
        self.asked.insert(option.into());
        self
    }
}

impl Kind {
    /// An object with no attributes yet.
    pub fn made_up(self, id: &str) -> Object {
        Object::new(self.name, id)
    }
}

#[cfg(test)]
mod tests;

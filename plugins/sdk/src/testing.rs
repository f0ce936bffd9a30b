//! Runs a report natively, on made-up objects.

use std::{cell::RefCell, collections::BTreeMap};

use crate::{
    Absence, Attribute, Class, Failure, Fault, Key, Kind, Object, Reason, Value,
    entry::Status,
    options::NamedFile,
    output::{Branch, Finding, Metric},
    value::Type,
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
    files: BTreeMap<String, NamedFile>,
    /// Each snapshot's age in seconds, and its objects.
    earlier: BTreeMap<String, (u64, Vec<Object>)>,
    wants_data: bool,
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
    /// Its messages for stderr.
    pub notes: Vec<String>,
}

impl Host {
    /// Adds objects, of any source.
    pub fn with_objects(mut self, objects: impl IntoIterator<Item = Object>) -> Self {
        self.objects.extend(objects);
        self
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

    /// Gives a `file` option.
    pub fn with_file(mut self, name: &str, path: &str, contents: &[u8]) -> Self {
        self.files.insert(name.into(), NamedFile { path: path.into(), contents: contents.into() });
        self
    }

    /// Gives a `snapshot` option.
    pub fn with_earlier(mut self, option: &str, seconds_ago: u64, objects: Vec<Object>) -> Self {
        self.earlier.insert(option.into(), (seconds_ago, objects));
        self
    }

    /// Asks for data, as any format but `text` does.
    pub fn wanting_data(self) -> Self {
        Self { wants_data: true, ..self }
    }

    /// Runs a report on this thread.
    pub fn run<S: Status>(self, report: impl FnOnce() -> Result<S, Failure>) -> Outcome {
        RUN.set((self, Outcome::default()));
        let result = report();
        let (_, outcome) = RUN.take();
        match result {
            Ok(status) => Outcome { status: status.status(), ..outcome },
            Err(failure) => {
                let status = if matches!(failure, Failure::Usage(_)) { 2 } else { 1 };
                Outcome { status, failure: Some(failure), ..outcome }
            }
        }
    }
}

impl Kind {
    /// An object with no attributes yet.
    pub fn made_up(self, id: &str) -> Object {
        Object { id: id.into(), kind: self.name.into(), parent: None, attributes: Vec::new() }
    }
}

impl Object {
    /// Gives it a parent.
    pub fn below(self, parent: &Object) -> Self {
        Self { parent: Some(parent.id.clone()), ..self }
    }

    /// Gives it a value.
    pub fn with<T: Type>(self, key: Key<T>, value: T::Of<'_>) -> Self {
        self.with_reading(key.name, Ok(T::to_value(value)))
    }

    /// Gives it an attribute that is absent.
    pub fn without<T>(self, key: Key<T>, reason: Reason, detail: &str) -> Self {
        self.with_reading(key.name, Err(Absence { reason, detail: detail.into() }))
    }

    fn with_reading(mut self, key: &str, value: Result<Value, Absence>) -> Self {
        self.attributes.retain(|attribute| attribute.key != key);
        self.attributes.push(Attribute {
            key: key.into(),
            value,
            class: Class::Identity,
            unit: None,
        });
        self
    }
}

/// The WIT imports, under the names that the bindings give them.
pub(crate) mod imports {
    use super::RUN;

    macro_rules! sources {
        ($($source:ident),*) => {$(
            pub mod $source {
                pub fn objects(kind: &str, parents: Option<&[String]>) -> crate::Answer {
                    super::objects(stringify!($source), kind, parents)
                }
            }
        )*};
    }
    sources!(system, kmsg, cables, amdsmi, hsa, hip, nvml, ur);

    pub mod fabric {
        pub fn objects(kind: &str, parents: Option<&[String]>) -> crate::Answer {
            super::objects("fabric", kind, parents)
        }

        /// Made-up objects match any hints.
        pub fn query(kind: &str, _hints: &[(String, String)]) -> crate::Answer {
            objects(kind, None)
        }
    }

    fn objects(source: &str, kind: &str, parents: Option<&[String]>) -> crate::Answer {
        let is_asked_for = |object: &&crate::Object| {
            object.kind == kind
                && parents
                    .is_none_or(|ids| object.parent.as_ref().is_some_and(|id| ids.contains(id)))
        };
        RUN.with_borrow(|(host, _)| crate::Answer {
            objects: host.objects.iter().filter(is_asked_for).cloned().collect(),
            fault: host.faults.get(source).cloned(),
        })
    }

    pub mod options {
        use super::RUN;

        pub fn flag(name: &str) -> bool {
            RUN.with_borrow(|(host, _)| host.options.contains_key(name))
        }

        pub fn values(name: &str) -> Vec<String> {
            RUN.with_borrow(|(host, _)| host.options.get(name).cloned().unwrap_or_default())
        }

        pub fn file(name: &str) -> Option<crate::options::NamedFile> {
            RUN.with_borrow(|(host, _)| host.files.get(name).cloned())
        }
    }

    pub mod earlier {
        use super::RUN;

        pub fn seconds_ago(option: &str) -> Option<u64> {
            RUN.with_borrow(|(host, _)| Some(host.earlier.get(option)?.0))
        }

        pub fn objects(option: &str, kind: &str) -> crate::Answer {
            RUN.with_borrow(|(host, _)| {
                let all = host.earlier.get(option).into_iter().flat_map(|(_, objects)| objects);
                crate::Answer {
                    objects: all.filter(|it| it.kind == kind).cloned().collect(),
                    fault: None,
                }
            })
        }
    }

    pub mod faults {
        pub fn diagnose(fault: &crate::Fault) -> crate::Diagnosis {
            crate::Diagnosis { symptom: fault.message.clone(), advice: None }
        }
    }

    pub mod output {
        use super::RUN;

        pub fn wants_text() -> bool {
            RUN.with_borrow(|(host, _)| !host.wants_data)
        }

        pub fn text(text: &str) {
            RUN.with_borrow_mut(|(_, outcome)| outcome.text += text);
        }

        pub fn add_finding(finding: &crate::output::Finding) {
            RUN.with_borrow_mut(|(_, outcome)| outcome.findings.push(finding.clone()));
        }

        pub fn add_branch(branch: &crate::output::Branch) {
            RUN.with_borrow_mut(|(_, outcome)| outcome.tree.push(branch.clone()));
        }

        pub fn add_metric(metric: &crate::output::Metric) {
            RUN.with_borrow_mut(|(_, outcome)| outcome.metrics.push(metric.clone()));
        }

        pub fn data(json: &str) {
            let data = serde_json::from_str(json).expect("the SDK writes JSON");
            RUN.with_borrow_mut(|(_, outcome)| outcome.data = data);
        }
    }

    pub mod log {
        pub fn note(message: &str) {
            super::RUN.with_borrow_mut(|(_, outcome)| outcome.notes.push(message.into()));
        }
    }
}

//! The WIT imports, under the names that the bindings give them.

use super::RUN;
use crate::{Answer, Fault, Object, output::Finding};

macro_rules! sources {
    ($($source:ident),*) => {$(
        pub mod $source {
            pub fn objects(kind: &str, parents: Option<&[String]>) -> crate::Answer {
                super::objects(stringify!($source), kind, parents, &[])
            }
        }
    )*};
}
sources!(
    system, kmsg, cables, amdsmi, hsa, hip, nvml, ur, ledger, uplinks, storage, bmc, processes,
    files
);

pub mod fabric {
    pub fn objects(kind: &str, parents: Option<&[String]>) -> crate::Answer {
        super::objects("fabric", kind, parents, &[])
    }

    /// Made-up objects match any hints.
    pub fn query(kind: &str, hints: &[(String, String)]) -> crate::Answer {
        super::objects("fabric", kind, None, hints)
    }
}

pub mod reads {
    pub fn objects(kind: &str, parents: Option<&[String]>) -> crate::Answer {
        let is_declared = super::RUN.with_borrow(|(host, _)| {
            host.manifest.as_ref().is_none_or(|it| it.reads.iter().any(|it| it.kind == kind))
        });
        assert!(is_declared, "the manifest has no [[reads]] of the kind {kind:?}");
        super::objects("reads", kind, parents, &[])
    }
}

fn objects(
    source: &str,
    kind: &str,
    parents: Option<&[String]>,
    hints: &[(String, String)],
) -> Answer {
    let is_asked_for = |object: &Object| {
        object.kind == kind
            && parents.is_none_or(|ids| object.parent.as_ref().is_some_and(|id| ids.contains(id)))
    };
    RUN.with_borrow_mut(|(host, _)| {
        let (objects, fault) =
            host.snapshot.as_ref().map(|it| it.answer(kind, hints)).unwrap_or_default();
        let stored = fault.as_ref().map(|it| Fault { cause: it.cause, message: it.to_string() });
        host.stored_faults.extend(fault);
        let made_up = host.objects.iter().filter(|it| is_asked_for(it)).cloned();
        Answer {
            objects: objects.into_iter().filter(is_asked_for).chain(made_up).collect(),
            fault: host.faults.get(source).cloned().or(stored),
        }
    })
}

/// A test host has no catalogue, so its kinds are those of its objects.
pub mod facts {
    use super::RUN;
    use crate::facts::Description;

    pub fn is_at_hand(kind: &str) -> bool {
        RUN.with_borrow(|(host, _)| {
            host.objects.iter().any(|it| it.kind == kind)
                || host.snapshot.as_ref().is_some_and(|it| it.kinds.contains_key(kind))
        })
    }

    pub fn prefetch(_kind: &str) {}

    pub fn node_name() -> Option<String> {
        None
    }

    pub fn date() -> String {
        "1970-01-01T00:00:00Z".into()
    }

    pub fn kinds() -> Vec<String> {
        RUN.with_borrow(|(host, _)| {
            let stored = host.snapshot.iter().flat_map(|it| it.kinds.keys().cloned());
            let kinds = host.objects.iter().map(|it| it.kind.to_string()).chain(stored);
            std::collections::BTreeSet::from_iter(kinds).into_iter().collect()
        })
    }

    pub fn describe(kind: &str) -> Option<Description> {
        kinds()
            .contains(&kind.into())
            .then_some(Description { keys: Vec::new(), has_other_keys: true })
    }

    pub fn objects(kind: &str) -> crate::Answer {
        super::objects("", kind, None, &[])
    }

    pub fn unit_of(kind: &str, key: &str) -> Option<String> {
        let mut attributes = objects(kind).objects.into_iter().flat_map(|it| it.attributes);
        attributes.find(|it| it.key == key)?.unit.map(Into::into)
    }

    pub fn named(kind: &str, _name: &str) -> crate::Answer {
        objects(kind)
    }
}

/// A test host is a snapshot, and so has no devices to load.
pub mod actions {
    use crate::{
        Answer,
        actions::{Flow, Party},
    };

    fn refuse() -> ! {
        panic!("a test host has no devices to put under load")
    }

    pub fn is_live() -> bool {
        false
    }

    pub fn is_copying() -> bool {
        refuse()
    }

    pub fn gpus() -> Answer {
        refuse()
    }

    pub fn start_copy(_: Option<&str>, _: Option<&str>, _: u64, _: u32) {
        refuse()
    }

    pub fn finish_copy() -> Answer {
        refuse()
    }

    pub fn ports(_: &[String]) -> Answer {
        refuse()
    }

    pub fn meet() -> Result<Party, String> {
        refuse()
    }

    pub fn share(_: &str) -> Result<Vec<Option<String>>, String> {
        refuse()
    }

    pub fn transfer(_: &[Flow], _: u64, _: u32) -> Result<Answer, String> {
        refuse()
    }

    pub fn conclude(_: &str, _: &super::Finding) {
        refuse()
    }

    pub fn progress(_: &str) {
        refuse()
    }
}

/// No other plugin is installed.
pub mod checks {
    use crate::checks::Check;

    pub fn all() -> Vec<Check> {
        super::RUN.with_borrow(|(host, _)| {
            let own = host
                .manifest
                .iter()
                .flat_map(|manifest| manifest.checks.iter().map(move |it| (manifest, it)));
            own.map(|(manifest, it)| Check {
                name: it.name.clone(),
                rule: it.rule.clone(),
                plugin: manifest.name.clone(),
                can_fail: true,
            })
            .collect()
        })
    }

    pub fn limits() -> Vec<String> {
        Vec::new()
    }

    pub fn run_coded(_names: &[String]) -> Vec<super::Finding> {
        Vec::new()
    }
}

/// A test host has one node.
pub mod folder {
    pub fn is_one_of_many() -> bool {
        false
    }

    pub fn results() -> Option<crate::folder::AllResults> {
        None
    }

    pub fn host_list(names: &[String]) -> String {
        names.join(",")
    }
}

/// A test host's ledger is its objects.
pub mod round {
    pub fn ledger_in_use() -> crate::ledger::LedgerUse {
        crate::ledger::LedgerUse::FactsOnly
    }

    pub fn keep(_changes: &str) -> Result<(), String> {
        Ok(())
    }
}

pub mod bundle {
    pub fn file(name: &str) -> Option<Vec<u8>> {
        super::RUN.with_borrow(|(host, _)| host.data.get(name).cloned())
    }
}

pub mod options {
    use super::RUN;
    use crate::options::NamedFile;

    pub fn flag(name: &str) -> bool {
        RUN.with_borrow_mut(|(host, _)| host.asked_for(name).options.contains_key(name))
    }

    pub fn configured_files(_name: &str) -> u32 {
        0
    }

    pub fn limit(name: &str) -> Option<f64> {
        RUN.with_borrow(|(host, _)| {
            let mut checks = host.manifest.iter().flat_map(|it| &it.checks);
            let default = checks.find_map(|it| it.limits.get(name))?;
            Some(*host.limits.get(name).unwrap_or(default))
        })
    }

    pub fn values(name: &str) -> Vec<String> {
        RUN.with_borrow_mut(|(host, _)| {
            host.asked_for(name).options.get(name).cloned().unwrap_or_default()
        })
    }

    pub fn file(name: &str) -> Option<NamedFile> {
        files(name).pop()
    }

    pub fn files(name: &str) -> Vec<NamedFile> {
        RUN.with_borrow_mut(|(host, _)| {
            host.asked_for(name).files.get(name).cloned().unwrap_or_default()
        })
    }

    pub fn missing_files(name: &str) -> Vec<String> {
        RUN.with_borrow_mut(|(host, _)| {
            host.asked_for(name);
            Vec::new()
        })
    }
}

pub mod earlier {
    use super::RUN;

    pub fn has_rebooted(_option: &str) -> bool {
        RUN.with_borrow(|(host, _)| host.has_rebooted)
    }

    pub fn seconds_ago(option: &str) -> Option<u64> {
        RUN.with_borrow_mut(|(host, _)| Some(host.asked_for(option).earlier.get(option)?.0))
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

pub mod terminal {
    pub fn width() -> Option<u16> {
        None
    }
}

pub mod faults {
    pub fn code_of(fault: &crate::Fault) -> String {
        super::RUN.with_borrow(|(host, _)| {
            let stored = host.stored_faults.iter().find(|it| it.to_string() == fault.message);
            stored.map_or(fault.cause.name(), |it| it.code_name()).into()
        })
    }

    pub fn diagnose(fault: &crate::Fault) -> crate::Diagnosis {
        crate::Diagnosis { symptom: fault.message.clone(), advice: None }
    }
}

pub mod findings {
    pub fn add(finding: &super::Finding) {
        let (checks, name) = (super::checks::all(), &finding.check);
        let is_declared = checks.is_empty() || checks.iter().any(|check| check.name == *name);
        assert!(is_declared, "the manifest declares no check {name:?}");
        super::RUN.with_borrow_mut(|(_, outcome)| outcome.findings.push(finding.clone()));
    }
}

pub mod output {
    use std::collections::BTreeMap;

    use probe_host_model::metric_names;

    use super::RUN;
    use crate::output::{Branch, Metric, Sample, Table};

    pub fn wants_text() -> bool {
        RUN.with_borrow(|(host, _)| !host.wants_data)
    }

    pub fn text(text: &str) {
        RUN.with_borrow_mut(|(_, outcome)| outcome.text += text);
    }

    pub fn add_branch(branch: &Branch) {
        RUN.with_borrow_mut(|(_, outcome)| outcome.tree.push(branch.clone()));
    }

    pub fn add_table(table: &Table) {
        let is_whole = !table.columns.is_empty()
            && table.rows.iter().all(|row| row.len() == table.columns.len());
        assert!(is_whole, "a table needs columns, and a cell for each of them in every row");
        RUN.with_borrow_mut(|(_, outcome)| outcome.tables.push(table.clone()));
    }

    pub fn add_metric(metric: &Metric) {
        if matches!(metric.sample, Sample::Gauge(value) if !value.is_finite()) {
            return;
        }
        for name in metric.labels.iter().map(|(name, _)| name).chain([&metric.name]) {
            metric_names::check(name).unwrap_or_else(|why| panic!("{why}"));
        }
        let labels = |it: &Metric| BTreeMap::from_iter(it.labels.clone());
        RUN.with_borrow_mut(|(_, outcome)| {
            let is_new = outcome
                .metrics
                .iter()
                .all(|it| it.name != metric.name || labels(it) != labels(metric));
            assert!(
                is_new,
                "the report gives the metric {} twice, with the same labels",
                metric.name
            );
            outcome.metrics.push(metric.clone());
        });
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

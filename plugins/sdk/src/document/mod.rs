//! For formatters: the document, and two ways to see data that they know nothing about.

mod blocks;

use std::collections::BTreeMap;

pub use blocks::{Block, blocks};
use serde::Deserialize;
use serde_json::{Number, Value};

#[derive(Deserialize)]
#[non_exhaustive]
pub struct Document {
    pub report: String,
    pub node: Option<String>,
    pub sources: BTreeMap<String, Source>,
    pub data: Value,
    #[serde(default)]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub metrics: Vec<Metric>,
    #[serde(default)]
    pub tree: Vec<Branch>,
}

#[derive(Deserialize)]
#[non_exhaustive]
pub struct Branch {
    pub label: String,
    pub detail: String,
    pub is_prominent: bool,
    /// What joins it to its parent, and a finding's status for that.
    pub edge: String,
    pub edge_status: String,
    pub children: Vec<Branch>,
}

#[derive(Deserialize)]
#[non_exhaustive]
pub struct Source {
    /// `ok`, or the cause of its fault.
    pub state: String,
    pub library: Option<String>,
    pub version: Option<String>,
    pub message: Option<String>,
}

#[derive(Deserialize)]
#[non_exhaustive]
pub struct Finding {
    pub check: String,
    pub status: String,
    pub subject: String,
    pub pci_addresses: Vec<String>,
    pub observed: String,
    pub expected: String,
    pub advice: String,
}

#[derive(Deserialize)]
#[non_exhaustive]
pub struct Metric {
    pub name: String,
    pub help: String,
    /// `gauge` or `counter`.
    #[serde(rename = "type")]
    pub metric_type: String,
    pub labels: BTreeMap<String, String>,
    pub value: Number,
}

impl Document {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    pub fn title(&self) -> String {
        self.node.as_ref().map_or(self.report.clone(), |node| format!("{} on {node}", self.report))
    }

    /// The whole document, for a person to read: findings first, and sources last.
    pub fn outline(&self) -> Vec<Block> {
        let findings = self.findings.iter().map(|it| {
            [&it.status, &it.check, &it.subject, &it.observed, &it.expected, &it.advice]
                .map(|text| Some(text.clone()))
                .into()
        });
        let sources = self.sources.iter().map(|(name, it)| {
            vec![
                Some(name.clone()),
                Some(it.state.clone()),
                it.version.clone(),
                it.library.clone(),
                it.message.clone(),
            ]
        });
        let table = |title: &str, header: &[&str], rows: Vec<_>| {
            let header = header.iter().map(|&name| name.into()).collect();
            (!rows.is_empty())
                .then(|| Block::Section(title.into(), vec![Block::Table { header, rows }]))
        };
        let findings = table(
            "findings",
            &["status", "check", "subject", "observed", "expected", "advice"],
            findings.collect(),
        );
        let sources = table(
            "sources",
            &["source", "state", "version", "library", "message"],
            sources.collect(),
        );
        findings.into_iter().chain(blocks(&self.data)).chain(sources).collect()
    }
}

/// Calls `visit` with each value that is not a list or a map, and its path below `path`: `nics[0].bus.bdf`.
pub fn for_each_leaf(path: &str, value: &Value, visit: &mut impl FnMut(&str, &Value)) {
    match value {
        Value::Array(items) => {
            items
                .iter()
                .enumerate()
                .for_each(|(index, item)| for_each_leaf(&format!("{path}[{index}]"), item, visit));
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                // Quoted where it could pass for a path itself, as `fw.heartbeat` could.
                let is_plain = !key.is_empty() && !key.contains(['.', '[']);
                let step = if is_plain {
                    format!(".{key}")
                } else {
                    format!("[{}]", Value::from(key.as_str()))
                };
                for_each_leaf(format!("{path}{step}").trim_start_matches('.'), field, visit);
            }
        }
        leaf => visit(path, leaf),
    }
}

#[test]
fn no_two_leaves_share_a_path() {
    let mut paths = Vec::new();
    for_each_leaf("", &serde_json::json!({ "a": { "b": [1] }, "a.b": [2] }), &mut |path, _| {
        paths.push(path.to_owned())
    });
    assert_eq!(paths, ["a.b[0]", r#"["a.b"][0]"#]);
}

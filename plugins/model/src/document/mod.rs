//! For formatters: the document, and two ways to see data that they know nothing about.

mod blocks;
mod table;

use std::collections::BTreeMap;

pub use blocks::{Block, blocks};
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};
pub use table::{Column, Table};

use crate::repeats;

/// What a formatter is given.
#[derive(Deserialize)]
#[non_exhaustive]
pub struct Document {
    /// The report's name.
    pub report: String,
    /// Its plugin's version. A listing of the host's own has none.
    pub version: Option<String>,
    /// Its plugin's vendor, likewise.
    pub vendor: Option<String>,
    /// The node that it is about, if that is known.
    pub node: Option<String>,
    /// When that was read, in RFC 3339's form. Only a formatter whose manifest has `tables = true` gets it.
    pub date: Option<String>,
    /// How each source that was asked fared, by its name.
    pub sources: BTreeMap<String, Source>,
    /// The report's own data, in any shape.
    pub data: Value,
    /// The outcomes of its checks.
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// Its numbers for monitoring.
    #[serde(default)]
    pub metrics: Vec<Metric>,
    /// The roots of its tree.
    #[serde(default)]
    pub tree: Vec<Branch>,
    /// Only a formatter whose manifest has `tables = true` gets them. It should show them first.
    #[serde(default)]
    pub tables: Vec<Table>,
}

/// A node of the tree.
#[derive(Clone, Serialize, Deserialize)]
pub struct Branch {
    /// Its name.
    pub label: String,
    /// More words about it.
    pub detail: String,
    /// Whether it is what the tree is about, and not only the way there.
    pub is_prominent: bool,
    /// What joins it to its parent.
    pub edge: String,
    /// How that edge is doing, as a finding has it.
    pub edge_status: String,
    /// The branches below it.
    pub children: Vec<Branch>,
}

/// How a source fared.
#[derive(Deserialize)]
#[non_exhaustive]
pub struct Source {
    /// `ok`, or the cause of its fault.
    pub state: String,
    /// The file that its library was loaded from.
    pub library: Option<String>,
    /// That library's version.
    pub version: Option<String>,
    /// What is wrong, and what to do.
    pub message: Option<String>,
}

/// The outcome of one check on one subject.
#[derive(Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The check's name.
    pub check: String,
    /// Which of the check's outcomes it is.
    #[serde(default)]
    pub code: String,
    /// `ok`, `warn`, `fail`, `unknown` or `skip`.
    pub status: String,
    /// What it is about, which may name only the first few of many.
    pub subject: String,
    /// The addresses of all that it is about.
    pub pci_addresses: Vec<String>,
    /// What was found.
    pub observed: String,
    /// What should have been.
    pub expected: String,
    /// The next step. Empty if there is none.
    pub advice: String,
    /// The plugin that made it.
    #[serde(default)]
    pub plugin: String,
    /// In the document of a folder, the nodes that have it, as a host list.
    pub nodes: Option<String>,
}

/// One sample for monitoring.
#[derive(Clone, Serialize, Deserialize)]
pub struct Metric {
    /// Its name, without the prefix that a formatter may add.
    pub name: String,
    /// What it measures.
    pub help: String,
    /// `gauge` or `counter`.
    #[serde(rename = "type")]
    pub metric_type: String,
    /// What the sample is about.
    pub labels: BTreeMap<String, String>,
    /// In base units.
    pub value: Number,
}

impl Document {
    /// Reads the JSON that a formatter is given.
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    /// The report's name, with the node's.
    pub fn title(&self) -> String {
        self.node.as_ref().map_or(self.report.clone(), |node| format!("{} on {node}", self.report))
    }

    /// The document but for its tables, for a person to read: its problems, and then the rest.
    pub fn outline(&self) -> Vec<Block> {
        self.problems().into_iter().chain(self.rest()).collect()
    }

    /// The findings that are problems, the worst first.
    pub fn problems(&self) -> Option<Block> {
        self.findings_of("findings", &["fail", "warn", "unknown"])
    }

    /// The other findings, the data unless tables stand in its place, and the sources.
    pub fn rest(&self) -> Vec<Block> {
        let sources = self.sources.iter().map(|(name, it)| {
            let texts = [&it.version, &it.library, &it.message].map(Clone::clone);
            [Some(name.clone()), Some(it.state.clone())].into_iter().chain(texts).collect()
        });
        let header = ["source", "state", "version", "library", "message"];
        let sources = section("sources", &header, sources.collect());
        let others = self.findings_of("passed or skipped", &["ok", "skip"]);
        let data = if self.tables.is_empty() { blocks(&self.data) } else { Vec::new() };
        others.into_iter().chain(data).chain(sources).collect()
    }

    /// Those that differ only in their subject are one row.
    fn findings_of(&self, title: &str, statuses: &[&str]) -> Option<Block> {
        let has_nodes = self.findings.iter().any(|it| it.nodes.is_some());
        let header = ["status", "check", "nodes", "subject", "observed", "expected", "advice"];
        let header = Vec::from_iter(header.into_iter().filter(|it| has_nodes || *it != "nodes"));
        let of_one = |status| self.findings.iter().filter(move |it| it.status == status);
        let groups = repeats::group(statuses.iter().copied().flat_map(of_one), |it| {
            (&it.status, &it.check, &it.nodes, &it.observed, &it.expected, &it.advice)
        });
        let row = |alike: Vec<&Finding>| {
            let (it, subjects) =
                (alike[0], Vec::from_iter(alike.iter().map(|it| &*it.subject)).join(", "));
            let texts = [&it.status, &it.check].into_iter().chain(&it.nodes);
            texts
                .chain([&subjects, &it.observed, &it.expected, &it.advice])
                .cloned()
                .map(Some)
                .collect()
        };
        section(title, &header, groups.into_iter().map(row).collect())
    }
}

fn section(title: &str, header: &[&str], rows: Vec<Vec<Option<String>>>) -> Option<Block> {
    let header = header.iter().map(|&name| name.into()).collect();
    (!rows.is_empty()).then(|| Block::Section(title.into(), vec![Block::Table { header, rows }]))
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

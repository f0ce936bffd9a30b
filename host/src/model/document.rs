//! What a formatter is given.

#[path = "../../sdk-source/metric_names.rs"]
mod metric_names;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::{Number, Value, value::RawValue};

use super::Provenance;
use crate::sanitiser::escaped_len;

/// Each level is two of JSON's, and parsers stop at about 128.
const MAX_TREE_DEPTH: u8 = 32;

/// Only `content` comes from the report, so a plugin cannot forge the rest.
#[derive(Serialize)]
pub struct Document<'a> {
    pub report: &'a str,
    #[serde(flatten)]
    pub provenance: &'a Provenance,
    /// `None` for a listing of the host's own.
    #[serde(flatten)]
    pub maker: Option<&'a Maker>,
    #[serde(flatten)]
    pub content: &'a Content,
}

/// Of the report's plugin. Only a signed bundle vouches for the vendor.
#[derive(Serialize)]
pub struct Maker {
    pub version: String,
    pub vendor: String,
}

#[derive(Default, Serialize)]
pub struct Content {
    /// The report's own layout, which stands in for the whole document.
    #[serde(skip)]
    pub text: Option<String>,
    pub data: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub metrics: Vec<Metric>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tree: Vec<Branch>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<Table>,
}

impl Content {
    /// Whether a formatter would have anything of the report's to show.
    pub fn has_data(&self) -> bool {
        self.data.is_some()
            || !self.findings.is_empty()
            || !self.metrics.is_empty()
            || !self.tree.is_empty()
            || !self.tables.is_empty()
    }

    /// Hangs a branch below the latest one that is one less deep.
    pub fn add_branch(&mut self, depth: u8, branch: Branch) -> Result<()> {
        ensure!(depth <= MAX_TREE_DEPTH, "its tree is deeper than {MAX_TREE_DEPTH}");
        let mut siblings = &mut self.tree;
        for _ in 0..depth {
            siblings =
                &mut siblings.last_mut().context("a branch of its tree has no parent")?.children;
        }
        siblings.push(branch);
        Ok(())
    }
}

#[derive(Serialize)]
pub struct Branch {
    pub label: String,
    pub detail: String,
    pub is_prominent: bool,
    pub edge: String,
    pub edge_status: &'static str,
    pub children: Vec<Branch>,
}

#[derive(Serialize)]
pub struct Table {
    pub title: String,
    pub columns: Vec<Column>,
    /// Texts, numbers and nulls.
    pub rows: Vec<Vec<Value>>,
    pub is_map: bool,
}

#[derive(Serialize)]
pub struct Column {
    pub title: String,
    pub unit: String,
}

impl Table {
    /// For one of the host's own, whose columns have no units.
    pub fn new(title: &str, columns: &[impl AsRef<str>], rows: Vec<Vec<Value>>) -> Self {
        let columns =
            columns.iter().map(|it| Column { title: it.as_ref().into(), unit: String::new() });
        Self { title: title.into(), columns: columns.collect(), rows, is_map: false }
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Finding {
    pub check: String,
    pub status: &'static str,
    pub subject: String,
    pub pci_addresses: Vec<String>,
    pub observed: String,
    pub expected: String,
    pub advice: String,
    /// Which one made it. The host fills this in.
    pub plugin: String,
    /// Only in the document of a folder.
    #[serde(flatten)]
    pub spread: Option<Spread>,
}

/// The nodes that have a finding.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Spread {
    /// A host list.
    pub nodes: String,
    pub count: usize,
}

#[derive(Clone, Serialize)]
pub struct Metric {
    pub name: String,
    pub help: String,
    #[serde(rename = "type")]
    pub metric_type: &'static str,
    pub labels: BTreeMap<String, String>,
    pub value: Number,
}

impl Finding {
    /// Their statuses, the worst first.
    pub const PROBLEMS: [&str; 3] = ["fail", "warn", "unknown"];

    pub fn is_a_problem(&self) -> bool {
        Self::PROBLEMS.contains(&self.status)
    }

    pub fn size_in_memory(&self) -> usize {
        let Self { check, subject, pci_addresses, observed, expected, advice, .. } = self;
        size_in_memory(
            [check, subject, observed, expected, advice].into_iter().chain(pci_addresses),
        )
    }
}

impl Metric {
    pub fn size_in_memory(&self) -> usize {
        let labels = self.labels.iter().flat_map(|(name, value)| [name, value]);
        size_in_memory(labels.chain([&self.name, &self.help]))
    }

    /// Names are checked here, once, so that no formatter need escape them.
    pub fn check(&self) -> Result<()> {
        let mut names = self.labels.keys().chain([&self.name]);
        names.try_for_each(|name| metric_names::check(name)).map_err(anyhow::Error::msg)
    }
}

/// Empty strings count too, or a plugin could have the host keep any number of them.
pub fn size_in_memory<'a>(texts: impl IntoIterator<Item = &'a String>) -> usize {
    texts.into_iter().map(|text| size_of::<String>() + escaped_len(text)).sum()
}

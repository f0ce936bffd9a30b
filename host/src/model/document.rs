//! What a formatter is given.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::{Number, value::RawValue};

use super::Provenance;

/// Each level is two of JSON's, and parsers stop at about 128.
const MAX_TREE_DEPTH: u8 = 32;

/// Only `content` comes from the report, so a plugin cannot forge the rest.
#[derive(Serialize)]
pub struct Document<'a> {
    pub report: &'a str,
    #[serde(flatten)]
    pub provenance: Provenance,
    #[serde(flatten)]
    pub content: Content,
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
}

impl Content {
    /// Whether a formatter would have anything of the report's to show.
    pub fn has_data(&self) -> bool {
        self.data.is_some()
            || !self.findings.is_empty()
            || !self.metrics.is_empty()
            || !self.tree.is_empty()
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
pub struct Finding {
    pub check: String,
    pub status: &'static str,
    pub subject: String,
    pub pci_addresses: Vec<String>,
    pub observed: String,
    pub expected: String,
    pub advice: String,
}

#[derive(Serialize)]
pub struct Metric {
    pub name: String,
    pub help: String,
    #[serde(rename = "type")]
    pub metric_type: &'static str,
    pub labels: BTreeMap<String, String>,
    pub value: Number,
}

impl Metric {
    /// Names are checked here, once, so that no formatter need escape them.
    pub fn check(&self) -> Result<()> {
        for name in self.labels.keys().chain([&self.name]) {
            let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
            ensure!(
                name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(is_allowed),
                "\"{name:.64}\" cannot name a metric or a label: use lower-case letters, digits and _"
            );
        }
        Ok(())
    }
}

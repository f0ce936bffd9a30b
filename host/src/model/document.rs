//! What a formatter is given.

use anyhow::{Context, Result, ensure};
pub use probe_host_model::document::{Branch, Column, Metric, Table};
use probe_host_model::finding::Finding;
use serde::Serialize;
use serde_json::value::RawValue;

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
    pub findings: Vec<Entry>,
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

/// A finding in a document.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Entry {
    #[serde(flatten)]
    pub finding: Finding,
    /// Which one made it.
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

impl Entry {
    pub fn size_in_memory(&self) -> usize {
        let it = &self.finding;
        let of_devices = it.devices.iter().flat_map(|it| [&it.pci_address, &it.serial_number]);
        let of_cause =
            it.cause.iter().flat_map(|it| it.pci_address.iter().chain([&it.check, &it.code]));
        let own = [&it.check, &it.code, &it.subject, &it.observed, &it.expected, &it.advice];
        let texts = own.into_iter().chain(&it.pci_addresses).chain(of_devices.flatten());
        size_of_val(&it.devices[..]) + size_in_memory(texts.chain(of_cause))
    }
}

impl std::ops::Deref for Entry {
    type Target = Finding;

    fn deref(&self) -> &Finding {
        &self.finding
    }
}

pub fn size_of_metric(metric: &Metric) -> usize {
    let labels = metric.labels.iter().flat_map(|(name, value)| [name, value]);
    size_in_memory(labels.chain([&metric.name, &metric.help]))
}

/// Empty strings count too, or a plugin could have the host keep any number of them.
pub fn size_in_memory<'a>(texts: impl IntoIterator<Item = &'a String>) -> usize {
    texts.into_iter().map(|text| size_of::<String>() + escaped_len(text)).sum()
}

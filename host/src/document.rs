//! What a formatter is given.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::{Number, value::RawValue};

use crate::inventory::Provenance;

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
}

impl Content {
    /// Whether a formatter would have anything of the report's to show.
    pub fn has_data(&self) -> bool {
        self.data.is_some() || !self.findings.is_empty() || !self.metrics.is_empty()
    }
}

#[derive(Serialize)]
pub struct Finding {
    pub check: String,
    pub status: &'static str,
    pub subject: String,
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

//! What is kept of a report's runs on many nodes. What several nodes share is kept once.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::{
    hostlist,
    model::document::{Content, Entry, Metric, Spread, size_of_metric},
    sandbox::{NodeResult, Results, SharedFinding},
    sanitiser,
};

/// `nic-report` on 10,000 nodes of 8 NICs has a quarter of this.
const MAX_BYTES: usize = 512 << 20;

/// One node's.
#[derive(Default)]
pub struct NodeRun {
    pub name: String,
    pub status: u8,
    pub content: Content,
    /// Why it did not finish.
    pub trouble: Option<String>,
    /// Whether that is the fault of the options.
    pub is_refused: bool,
    /// For stderr, each with its speaker.
    pub messages: Vec<(String, String)>,
}

impl NodeRun {
    pub fn troubled(name: String, status: u8, trouble: String) -> Self {
        Self { name, status, trouble: Some(trouble), ..Self::default() }
    }
}

#[derive(Serialize)]
struct Kept {
    node: String,
    status: u8,
    error: Option<String>,
    data: Option<Box<RawValue>>,
    #[serde(skip)]
    text: Option<String>,
}

#[derive(Default)]
pub struct Gathered {
    nodes: Vec<Kept>,
    /// Each with how many others came before it, and with its nodes.
    findings: HashMap<Entry, (usize, Vec<u32>)>,
    messages: BTreeMap<(String, String), Vec<u32>>,
    metrics: Vec<Metric>,
    bytes: usize,
}

impl Gathered {
    pub fn add(
        &mut self,
        NodeRun { name, status, content, trouble, messages, .. }: NodeRun,
    ) -> Result<()> {
        let node = self.nodes.len() as u32;
        let add_to =
            |nodes: &mut Vec<u32>| nodes.extend((nodes.last() != Some(&node)).then_some(node));
        for mut finding in content.findings.into_iter().filter(|it| it.status.is_a_problem()) {
            // With serials, no two nodes would share a finding.
            finding.finding.devices.iter_mut().for_each(|it| it.serial_number = None);
            let (size, place) = (finding.size_in_memory(), self.findings.len());
            let (_, nodes) = self.findings.entry(finding).or_insert((place, Vec::new()));
            self.bytes += if nodes.is_empty() { size } else { size_of::<u32>() };
            add_to(nodes);
        }
        for message in messages {
            let size = message.1.len();
            let nodes = self.messages.entry(message).or_default();
            self.bytes += if nodes.is_empty() { size } else { size_of::<u32>() };
            add_to(nodes);
        }
        for mut metric in content.metrics {
            // As Prometheus does when two labels collide.
            if let Some(own) = metric.labels.insert("node".into(), name.clone()) {
                metric.labels.insert("exported_node".into(), own);
            }
            self.bytes += size_of_metric(&metric);
            self.metrics.push(metric);
        }
        let Content { text, data, .. } = content;
        let texts =
            [Some(&*name), text.as_deref(), trouble.as_deref(), data.as_deref().map(RawValue::get)];
        self.bytes += texts.into_iter().flatten().map(str::len).sum::<usize>();
        self.nodes.push(Kept { node: name, status, error: trouble, data, text });
        ensure!(
            self.bytes <= MAX_BYTES,
            "the nodes' results exceed the limit of {} MiB; run it on a part of the folder",
            MAX_BYTES >> 20
        );
        Ok(())
    }

    /// Each speaker, and its message after the nodes that it is about.
    pub fn messages(&self) -> impl Iterator<Item = (&str, String)> {
        self.messages.iter().map(|((speaker, message), nodes)| {
            (&**speaker, format!("{}: {message}", sanitiser::line(&self.host_list(nodes))))
        })
    }

    /// The document of a report that does not sum up, and the highest status.
    pub fn node_by_node(mut self, wants_text: bool) -> Result<(Content, u8)> {
        #[derive(Serialize)]
        struct Data<'a> {
            nodes: &'a [Kept],
        }

        let mut content = self.shared().1;
        if wants_text && self.nodes.iter().any(|it| it.text.is_some()) {
            let section = |it: &mut Kept| {
                let text = it.text.take().or(it.error.clone()).filter(|it| !it.is_empty())?;
                let end = if text.ends_with('\n') { "" } else { "\n" };
                Some(format!("==> {} <==\n{text}{end}", sanitiser::line(&it.node)))
            };
            content.text = Some(self.nodes.iter_mut().filter_map(section).collect());
        }
        content.data = Some(to_raw_value(&Data { nodes: &self.nodes })?);
        Ok((content, self.nodes.iter().map(|it| it.status).max().unwrap_or_default()))
    }

    /// What the report's last run is given, and what its document gets besides.
    pub fn for_summing_up(mut self) -> (Results, Content) {
        let (findings, content) = self.shared();
        let node = |Kept { node, status, error, data, .. }| NodeResult {
            name: node,
            status,
            data: data.map(|it| it.get().into()),
            trouble: error,
        };
        (Results { nodes: self.nodes.into_iter().map(node).collect(), findings }, content)
    }

    /// Takes out the findings, for a plugin and for the document. The worst come first, and of those the commonest.
    fn shared(&mut self) -> (Vec<SharedFinding>, Content) {
        let mut findings = Vec::from_iter(self.findings.drain());
        findings.sort_by_key(|(it, (place, nodes))| (Reverse((it.status, nodes.len())), *place));
        let both = |(finding, (_, nodes)): (Entry, (_, Vec<u32>))| {
            let spread = Some(Spread { nodes: self.host_list(&nodes), count: nodes.len() });
            let (plugin, own) = (finding.plugin.clone(), finding.finding.clone().into());
            (SharedFinding { plugin, finding: own, nodes }, Entry { spread, ..finding })
        };
        let (shared, findings) = findings.into_iter().map(both).unzip();
        (
            shared,
            Content { findings, metrics: std::mem::take(&mut self.metrics), ..Content::default() },
        )
    }

    fn host_list(&self, nodes: &[u32]) -> String {
        hostlist::fold(nodes.iter().map(|&node| &*self.nodes[node as usize].node))
    }
}

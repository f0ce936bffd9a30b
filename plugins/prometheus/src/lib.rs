//! The document's metrics, in Prometheus's text format.

use std::collections::BTreeMap;

use probe_host_sdk::document::{Document, for_each_leaf};
use serde_json::Value;

probe_host_sdk::formatter!(render);

const STATUSES: [&str; 5] = ["ok", "warn", "fail", "unknown", "skip"];

/// A name may be described once, and its samples must stand together.
#[derive(Default)]
struct Families(BTreeMap<String, Family>);

struct Family {
    description: String,
    /// By their labels. A second sample with the same ones would make a scraper drop the whole file.
    samples: BTreeMap<String, String>,
}

fn render(document: &str) -> serde_json::Result<String> {
    let document = Document::parse(document)?;
    let mut families = Families::default();
    let report = ("report", document.report.as_str());
    for (name, source) in &document.sources {
        let help = "Whether the source answered in full.";
        families.add(
            "source_success",
            "gauge",
            help,
            [report, ("source", name)],
            u8::from(source.state == "ok"),
        );
    }
    let mut findings = BTreeMap::<&str, [usize; 5]>::new();
    for finding in &document.findings {
        let counts = findings.entry(&finding.check).or_default();
        counts
            .iter_mut()
            .zip(STATUSES)
            .for_each(|(count, status)| *count += usize::from(finding.status == status));
    }
    for (check, counts) in findings {
        for (status, count) in STATUSES.into_iter().zip(counts) {
            families.add(
                "findings",
                "gauge",
                "Findings by check and status.",
                [report, ("check", check), ("status", status)],
                count,
            );
        }
    }

    let own = |name: &str| format!("{}_{name}", document.report.replace('-', "_"));
    for metric in &document.metrics {
        let labels = metric.labels.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        families.add(&own(&metric.name), &metric.metric_type, &metric.help, labels, &metric.value);
    }
    if document.metrics.is_empty() && document.findings.is_empty() {
        for_each_leaf("", &document.data, &mut |path, value| {
            let number = match value {
                Value::Number(number) => number.to_string(),
                Value::Bool(flag) => u8::from(*flag).to_string(),
                _ => return,
            };
            families.add(
                &own("value"),
                "gauge",
                "A number in the data of a report that names no metrics.",
                [("path", path)],
                number,
            );
        });
    }
    Ok(families.text())
}

impl Families {
    fn add<'a>(
        &mut self,
        name: &str,
        metric_type: &str,
        help: &str,
        labels: impl IntoIterator<Item = (&'a str, &'a str)>,
        value: impl ToString,
    ) {
        let family = self.0.entry(format!("probe_host_{name}")).or_insert_with_key(|name| Family {
            description: format!("# HELP {name} {}\n# TYPE {name} {metric_type}\n", escaped(help)),
            samples: BTreeMap::new(),
        });
        // To Prometheus an empty label is no label.
        let labels = labels.into_iter().filter(|(_, value)| !value.is_empty());
        let labels =
            Vec::from_iter(labels.map(|(name, value)| {
                format!("{name}=\"{}\"", escaped(value).replace('"', "\\\""))
            }));
        let labels =
            if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
        family.samples.entry(labels).or_insert(value.to_string());
    }

    fn text(&self) -> String {
        let mut text = String::new();
        for (name, family) in &self.0 {
            text += &family.description;
            text.extend(
                family.samples.iter().map(|(labels, value)| format!("{name}{labels} {value}\n")),
            );
        }
        text
    }
}

/// The host would spell a control character with an escape that this format lacks, so that is done here, as plain text.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' => r"\\".into(),
        '\n' => r"\n".into(),
        c if probe_host_sdk::text::is_control(c) => format!(r"\\u{:04x}", u32::from(c)),
        c => c.to_string(),
    };
    text.chars().map(escape).collect()
}

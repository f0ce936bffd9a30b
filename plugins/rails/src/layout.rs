//! The rates of each rail, and the findings.

use std::collections::BTreeMap;

use probe_host_sdk::{
    actions::Measurement,
    output::{Finding, Status, Table},
    text,
};

use crate::Summary;

const HEADER: [&str; 5] = ["PORT", "NODES", "SLOWEST Gb/s", "MEDIAN Gb/s", "FASTEST Gb/s"];

/// In Gb/s.
pub fn shown(rate: Option<f64>) -> String {
    text::shown(
        rate.map(|it| it * 8e-9).map(|it| format!("{it:.*}", if it < 10.0 { 3 } else { 1 })),
    )
}

/// Of the best that each node has sent.
fn rows(measurements: &[Measurement]) -> Vec<[String; 5]> {
    let mut best = BTreeMap::<&str, BTreeMap<_, f64>>::new();
    for (it, rate) in measurements.iter().filter_map(|it| Some((it, it.rate?))) {
        let known = best.entry(&it.source).or_default().entry(&it.source_node).or_default();
        *known = known.max(rate);
    }
    let row = |(port, nodes): (&str, BTreeMap<_, f64>)| {
        let rates = || nodes.values().copied();
        let [slowest, median, fastest] =
            [rates().reduce(f64::min), site_profile::usual(rates()), rates().reduce(f64::max)]
                .map(shown);
        [port.into(), nodes.len().to_string(), slowest, median, fastest]
    };
    best.into_iter().map(row).collect()
}

pub fn table(measurements: &[Measurement]) -> Table {
    Table::new(
        "rails",
        HEADER.map(|it| (it, "")),
        rows(measurements).into_iter().map(|it| it.map(Into::into)),
    )
}

pub fn text(summary: &Summary, findings: &[Finding]) -> String {
    let rows = rows(summary.measurements);
    let table = if rows.is_empty() { String::new() } else { text::table(HEADER, rows) + "\n" };
    let others = findings.iter().filter(|it| it.status != Status::Ok).map(text::finding);
    let passed = Vec::from_iter(
        findings.iter().filter(|it| it.status == Status::Ok).map(|it| text::one_line(&it.subject)),
    );
    let verdict = match summary.measurements.last() {
        None => "no port was tested; --interface names those that are not of a fabric".into(),
        Some(it) if passed.is_empty() => format!("no port passed, on {}", it.date),
        Some(it) => format!("{} passed, on {}", passed.join(", "), it.date),
    };
    format!("{table}{}{}: {verdict}\n", String::from_iter(others), summary.status)
}

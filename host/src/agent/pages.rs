//! The pages of `serve`. Each is made when a round ends, so a request costs nothing.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant, SystemTime},
};

use anyhow::Result;
use hyper::body::Bytes;
use probe_host_model::finding::{Finding, Status};
use serde_json::{Number, json, value::to_raw_value};

use crate::{
    model::{
        Provenance,
        document::{Content, Document, Entry, Maker, Metric, Table},
    },
    plugins::{Manifest, Plugin},
    runner::Runner,
    sanitiser,
    threads::locked,
};

#[derive(Clone)]
pub struct Pages {
    pub is_fresh: bool,
    pub metrics: Bytes,
    pub json: Bytes,
    pub html: Bytes,
}

/// What requests are answered from.
#[derive(Clone, Default)]
pub struct Board(Arc<Mutex<Option<Posted>>>);

struct Posted {
    fresh: Option<(Pages, Instant)>,
    /// For when the fresh pages have expired, even if the rounds have come to a stop.
    old: Pages,
}

impl Board {
    pub fn pages(&self) -> Option<Pages> {
        let posted = locked(&self.0);
        let Posted { fresh, old } = posted.as_ref()?;
        Some(
            fresh
                .as_ref()
                .filter(|(_, expiry)| Instant::now() < *expiry)
                .map_or(old, |(pages, _)| pages)
                .clone(),
        )
    }
}

pub struct Formatters<'a> {
    pub runner: &'a Runner,
    /// `prometheus`, `json` and `html`.
    pub plugins: &'a [Plugin; 3],
}

impl Formatters<'_> {
    fn format(&self, formatter: &Plugin, document: &Document) -> Result<String> {
        let text = self.runner.format(formatter, document, Box::new(|_, _| ()))?;
        Ok(sanitiser::block(&text).into_owned())
    }

    /// With no sources and no findings, these share no family of metrics with the verdict.
    fn metrics(&self, report: &str, maker: Option<&Maker>, content: &Content) -> Result<String> {
        let provenance = &Provenance::default();
        self.format(&self.plugins[0], &Document { report, provenance, maker, content })
    }

    /// The other reports' metrics, and a message for each report that has none. That costs no other its metrics.
    fn readings(
        &self,
        readings: Vec<(String, Result<Content>)>,
        maker: &Maker,
    ) -> Result<(String, Vec<String>)> {
        let (mut text, mut left_out, mut successes) =
            (String::new(), Vec::new(), Content::default());
        for (report, content) in readings {
            let metrics = content.and_then(|it| self.metrics(&report, Some(maker), &it));
            let help = "Whether the metrics of this report are served.";
            let mut success = metric("report_success", help, u8::from(metrics.is_ok()).into());
            success.labels.insert("report".into(), report.clone());
            successes.metrics.push(success);
            match metrics {
                Ok(metrics) => text += &metrics,
                Err(error) => {
                    left_out.push(format!("the metrics of {report} are left out: {error:#}"))
                }
            }
        }
        Ok((text + &self.metrics("serve", Some(maker), &successes)?, left_out))
    }
}

/// A round's result.
pub struct Verdict {
    pub provenance: Provenance,
    pub maker: Maker,
    pub content: Content,
    /// Other reports' names, each with its metrics and tables, or why it has none.
    pub readings: Vec<(String, Result<Content>)>,
    pub took: Duration,
}

pub struct Publisher {
    board: Board,
    max_age: Duration,
    node: Option<String>,
    /// Of the report that gives the verdict.
    manifest: Manifest,
    rounds: u64,
    last: Option<Last>,
}

/// What stays of the last verdict when it has grown old. An alert must not clear without a repair.
struct Last {
    time: SystemTime,
    took: Duration,
    problems: Vec<Entry>,
    metrics: Vec<Metric>,
}

impl Publisher {
    pub fn new(board: Board, max_age: Duration, node: Option<String>, manifest: Manifest) -> Self {
        Self { board, max_age, node, manifest, rounds: 0, last: None }
    }

    /// Gives a message for each report whose metrics are left out.
    pub fn publish(&mut self, formatters: &Formatters, verdict: Verdict) -> Result<Vec<String>> {
        let Verdict { provenance, maker, mut content, mut readings, took } = verdict;
        let others = readings.iter_mut().flat_map(|(_, it)| it);
        content.tables.extend(others.flat_map(|it| std::mem::take(&mut it.tables)));
        let names = self.manifest.serve.clone().unwrap_or_default();

        let (time, problems) = (
            SystemTime::now(),
            content.findings.iter().filter(|it| it.status.is_a_problem()).cloned().collect(),
        );
        let metrics = content
            .metrics
            .iter()
            .filter(|it| it.name == names.problem_metric || it.name == names.status_metric.0)
            .cloned()
            .collect();
        (self.rounds, self.last) = (self.rounds + 1, Some(Last { time, took, problems, metrics }));

        let (readings, left_out) = formatters.readings(readings, &maker)?;
        let fresh = self.pages(formatters, &provenance, Some(&maker), content, &readings)?;
        let old = self.old_pages(formatters, "no health run has finished since")?;
        *locked(&self.board.0) =
            Some(Posted { fresh: Some((fresh, Instant::now() + self.max_age)), old });
        Ok(left_out)
    }

    /// For a round that gave no verdict, and for the time before the first.
    pub fn publish_none(&mut self, formatters: &Formatters, why: &str) -> Result<()> {
        let old = self.old_pages(formatters, why);
        // Even if no page can be made, the last must not pass for fresh.
        let mut posted = locked(&self.board.0);
        posted.iter_mut().for_each(|it| it.fresh = None);
        *posted = Some(Posted { fresh: None, old: old? });
        Ok(())
    }

    fn old_pages(&self, formatters: &Formatters, why: &str) -> Result<Pages> {
        let last = self.last.as_ref();
        let observed = last.map_or(why.into(), |it| {
            format!("the last result is from {}: {why}", humantime::format_rfc3339_seconds(it.time))
        });
        let mut findings = last.map_or(Vec::new(), |it| it.problems.clone());
        let status = findings.iter().map(|it| it.status).fold(Status::Unknown, Status::max);
        let brief = format!("{status} (stale): {observed}");
        let finding = Finding {
            subject: "probe-host serve".into(),
            observed,
            expected: format!("a result at most {} s old", self.max_age.as_secs_f64()),
            advice: "see the log of probe-host serve".into(),
            ..Finding::new("fresh-result", "stale", Status::Unknown)
        };
        findings.push(Entry { finding, plugin: "serve".into(), spread: None });
        let mut metrics = last.map_or(Vec::new(), |it| it.metrics.clone());
        if let (Status::Unknown, Some(serving), Some(number)) =
            (status, &self.manifest.serve, self.manifest.error_status)
        {
            let (name, help) = &serving.status_metric;
            metrics.retain(|it| it.name != *name);
            metrics.push(metric(name, help, number.get().into()));
        }
        let tables = vec![Table::new(
            "verdict",
            &["status", "result"],
            vec![vec![status.name().into(), brief.clone().into()]],
        )];
        let data = Some(to_raw_value(&json!({ "status": status, "brief": brief }))?);
        let date = last.map(|it| humantime::format_rfc3339_seconds(it.time).to_string());
        let provenance = Provenance { date, ..Provenance::of(self.node.clone()) };
        self.pages(
            formatters,
            &provenance,
            None,
            Content { data, findings, metrics, tables, ..Content::default() },
            "",
        )
    }

    /// Only a fresh result has a `maker`.
    fn pages(
        &self,
        formatters: &Formatters,
        provenance: &Provenance,
        maker: Option<&Maker>,
        mut content: Content,
        readings: &str,
    ) -> Result<Pages> {
        let ([prometheus, json, html], is_fresh) = (formatters.plugins, maker.is_some());
        let format = |formatter, content: &Content| {
            formatters.format(
                formatter,
                &Document { report: &self.manifest.name, provenance, maker, content },
            )
        };
        let html = format(html, &content)?.into();
        content.tables.clear();
        let own = formatters.metrics("serve", maker, &self.own_metrics(is_fresh))?;
        let metrics = format(prometheus, &content)? + readings + &own;
        Ok(Pages { is_fresh, metrics: metrics.into(), json: format(json, &content)?.into(), html })
    }

    fn own_metrics(&self, is_fresh: bool) -> Content {
        let seconds = |name, help, time: Duration| {
            Some(metric(name, help, Number::from_f64(time.as_secs_f64())?))
        };
        let of_last = self.last.iter().flat_map(|last| {
            let time = last.time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
            [
                seconds("last_run_timestamp_seconds", "When the last verdict was reached.", time),
                seconds(
                    "last_run_duration_seconds",
                    "How long the last health run took.",
                    last.took,
                ),
            ]
        });
        let always = [
            metric(
                "result_is_fresh",
                "Whether the verdict is recent. All metrics are from the last round, and not from the scrape.",
                u8::from(is_fresh).into(),
            ),
            Metric {
                metric_type: "counter".into(),
                ..metric("runs_total", "Rounds that reached a verdict.", self.rounds.into())
            },
        ];
        Content {
            metrics: always.into_iter().chain(of_last.flatten()).collect(),
            ..Content::default()
        }
    }
}

fn metric(name: &str, help: &str, value: Number) -> Metric {
    Metric {
        name: name.into(),
        help: help.into(),
        metric_type: "gauge".into(),
        labels: Default::default(),
        value,
    }
}

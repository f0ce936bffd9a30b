//! A report's document, as it is put together.

use std::hash::BuildHasher;

use probe_host_model::{finding::Status, metric_names};
use serde_json::{Number, Value, value::RawValue};
use wasmtime::{Result, ensure, format_err};

use super::{Guest, ReportJob, api::output};
use crate::{
    model::document::{Branch, Column, Metric, Table, size_in_memory, size_of_metric},
    sanitiser::escaped_len,
};

impl output::Host for Guest<ReportJob> {
    fn wants_text(&mut self) -> Result<bool> {
        Ok(self.job.brief.wants_text)
    }

    fn text(&mut self, text: String) -> Result<()> {
        self.budget.output.spend(escaped_len(&text))?;
        self.job.content.text.get_or_insert_default().push_str(&text);
        Ok(())
    }

    fn data(&mut self, json: String) -> Result<()> {
        self.budget.output.spend(escaped_len(&json))?;
        let data = RawValue::from_string(json)
            .map_err(|error| format_err!("its data is not JSON: {error}"))?;
        self.job.content.data = Some(data);
        Ok(())
    }

    fn add_finding(&mut self, finding: output::Finding) -> Result<()> {
        self.add_entry(finding.into())
    }

    fn add_branch(&mut self, branch: output::Branch) -> Result<()> {
        self.budget.records.spend(1)?;
        let output::Branch { depth, label, detail, is_prominent, edge, edge_status } = branch;
        self.budget.output.spend(size_of::<Branch>() + size_in_memory([&label, &detail, &edge]))?;
        let (edge_status, children) = (Status::from(edge_status).to_string(), Vec::new());
        let branch = Branch { label, detail, is_prominent, edge, edge_status, children };
        self.job.content.add_branch(depth, branch).map_err(|error| format_err!("{error}"))
    }

    fn add_table(&mut self, table: output::Table) -> Result<()> {
        let output::Table { title, columns, rows, is_map } = table;
        ensure!(
            !columns.is_empty() && rows.iter().all(|row| row.len() == columns.len()),
            "a table needs columns, and a cell for each of them in every row"
        );
        self.budget.records.spend(1)?;
        self.budget.cells.spend(columns.len().saturating_mul(rows.len() + 1))?;
        let texts = rows
            .iter()
            .flatten()
            .filter_map(|cell| if let output::Cell::Text(text) = cell { Some(text) } else { None });
        let titles = columns.iter().flat_map(|it| [&it.title, &it.unit]).chain([&title]);
        self.budget.output.spend(size_in_memory(texts.chain(titles)))?;

        let cell = |cell| match cell {
            output::Cell::Unknown => Value::Null,
            output::Cell::Text(text) => text.into(),
            output::Cell::Number(number) => number.into(),
        };
        let rows = rows.into_iter().map(|row| row.into_iter().map(cell).collect()).collect();
        let columns =
            columns.into_iter().map(|it| Column { title: it.title, unit: it.unit }).collect();
        self.job.content.tables.push(Table { title, columns, rows, is_map });
        Ok(())
    }

    fn add_metric(&mut self, metric: output::Metric) -> Result<()> {
        self.budget.records.spend(1)?;
        let output::Metric { name, help, labels, sample } = metric;
        let (metric_type, value) = match sample {
            output::Sample::Gauge(value) => ("gauge".into(), Number::from_f64(value)),
            output::Sample::Counter(value) => ("counter".into(), Some(value.into())),
        };
        // What is not a finite number is not known, and has no metric.
        let Some(value) = value else { return Ok(()) };
        let metric =
            Metric { name, help, metric_type, labels: labels.into_iter().collect(), value };
        self.budget.output.spend(size_of_metric(&metric))?;
        // Names are checked here, once, so that no formatter need escape them.
        for name in metric.labels.keys().chain([&metric.name]) {
            metric_names::check(name).map_err(wasmtime::Error::msg)?;
        }
        let series = self.job.series.hasher().hash_one((&metric.name, &metric.labels));
        if !self.job.series.insert(series) {
            self.job.note_mistake(format!(
                "it gives the metric {:.64} twice, with the same labels",
                metric.name
            ));
        }
        self.job.content.metrics.push(metric);
        Ok(())
    }
}

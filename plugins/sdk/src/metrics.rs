//! Numbers for monitoring. Give them in base units: bytes, seconds, ratios.

use std::collections::BTreeMap;

use crate::{
    host,
    output::{self, Metric, Sample},
};

/// Says whether a report has all its facts. A count that may be too low is better left out.
pub fn completeness(is_complete: bool) {
    let help = "Whether the report has all its facts.";
    Labels::default().gauge("complete", help, Some(is_complete.into()));
}

/// What metrics are about. A label with no value is left out.
#[derive(Clone, Default)]
pub struct Labels(Vec<(String, String)>);

impl Labels {
    /// These labels and one more.
    pub fn with(&self, name: &str, value: Option<impl ToString>) -> Self {
        Self(
            self.0
                .iter()
                .cloned()
                .chain(value.map(|value| (name.into(), value.to_string())))
                .collect(),
        )
    }

    /// A value that is not known adds nothing.
    pub fn gauge(&self, name: &str, help: &str, value: Option<f64>) {
        self.add(name, help, value.map(Sample::Gauge));
    }

    /// A gauge of a whole number.
    pub fn amount(&self, name: &str, help: &str, value: Option<u64>) {
        self.gauge(name, help, value.map(|it| it as f64));
    }

    /// `name` should end in `_total`.
    pub fn counter(&self, name: &str, help: &str, value: Option<u64>) {
        self.add(name, help, value.map(Sample::Counter));
    }

    /// A gauge of how often each value of a label occurs.
    pub fn count_by(
        &self,
        name: &str,
        help: &str,
        label: &str,
        values: impl IntoIterator<Item = String>,
    ) {
        let mut counts = BTreeMap::<String, f64>::new();
        values.into_iter().for_each(|value| *counts.entry(value).or_default() += 1.0);
        counts.into_iter().for_each(|(value, count)| {
            self.with(label, Some(value)).gauge(name, help, Some(count))
        });
    }

    fn add(&self, name: &str, help: &str, sample: Option<Sample>) {
        if let Some(sample) = sample.filter(|_| !output::wants_text()) {
            host::output::add_metric(&Metric {
                name: name.into(),
                help: help.into(),
                labels: self.0.clone(),
                sample,
            });
        }
    }
}

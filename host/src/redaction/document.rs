//! Hides identities in what a report has made of facts that were not redacted.

use serde_json::{Value, value::RawValue};

use super::Redactor;
use crate::model::{
    Provenance,
    document::{Content, Finding},
};

impl Redactor {
    pub fn redact_content(&mut self, content: &mut Content) {
        let findings = content.findings.iter_mut();
        let findings =
            findings.flat_map(|Finding { subject, observed, expected, advice, .. }| {
                [subject, observed, expected, advice]
            });
        let labels = content.metrics.iter_mut().flat_map(|metric| metric.labels.values_mut());
        let cells = content.tables.iter_mut().flat_map(|table| table.rows.iter_mut().flatten());
        let cells =
            cells.filter_map(|cell| if let Value::String(text) = cell { Some(text) } else { None });
        findings.chain(labels).chain(cells).for_each(|text| *text = self.scrub(text, false));
        // If that spoils the JSON, there is none.
        content.data = content
            .data
            .take()
            .and_then(|json| RawValue::from_string(self.scrub(json.get(), false)).ok());
    }

    pub fn redact_provenance(&mut self, provenance: &mut Provenance) {
        let messages = provenance.sources.values_mut().filter_map(|state| state.message.as_mut());
        messages.for_each(|text| *text = self.scrub(text, true));
    }
}

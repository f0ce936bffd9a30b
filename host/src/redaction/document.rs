//! Hides identities in what a report has made of facts that were not redacted.

use serde_json::{Value, value::RawValue};

use super::{Redactor, traits_of};
use crate::{
    model::{
        self, Attribute, Class, Provenance,
        document::{Content, Entry},
    },
    sources,
};

/// A shorter serial is looked for only after its key, since alone it would be found in every count.
const MIN_LONE_CHARS: usize = 3;

impl Redactor {
    pub(super) fn learn_serial(&mut self, kind: &str, attribute: &Attribute) {
        let key = &attribute.key;
        // Any identity that a plugin reads may be one.
        let is_a_serial = attribute.class == Class::Identity
            && (key.contains("serial")
                || traits_of(kind, attribute).serial_rank.is_some()
                || sources::kind_named(kind).is_none());
        let serial = match &attribute.value {
            Ok(model::Value::Text(text)) if is_a_serial => text.clone(),
            Ok(model::Value::Unsigned(number)) if is_a_serial => number.to_string(),
            _ => return,
        };
        let is_a_filler = serial.chars().all(|it| serial.starts_with(it));
        let is_lone = serial.chars().count() >= MIN_LONE_CHARS && !is_a_filler;
        let word = if is_lone { serial } else { format!("{key} {serial}") };
        // As it stands in a finding, in JSON, and in a line that is fit for Slurm.
        let in_json = Value::from(&*word).to_string();
        let plain = word.replace(|c: char| !c.is_ascii() || "\"'`\\$".contains(c), "_");
        for form in [&word, &in_json[1..in_json.len() - 1], &plain] {
            self.finder.add_word(form);
        }
    }

    pub fn redact_content(&mut self, content: &mut Content) {
        let findings = content.findings.iter_mut().flat_map(|Entry { finding: it, .. }| {
            let serials = it.devices.iter_mut().filter_map(|it| it.serial_number.as_mut());
            serials.chain([&mut it.subject, &mut it.observed, &mut it.expected, &mut it.advice])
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

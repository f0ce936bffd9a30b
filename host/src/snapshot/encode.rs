//! From a snapshot to its file's form.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::{Recorded, RecordedPart, Snapshot, format, format::Text};
use crate::model::{Fault, Object, Reading, SourceState, Value};

pub struct Written<'a>(&'a Reading<Value>);

pub fn file(snapshot: &Snapshot) -> format::File<'_, Written<'_>> {
    let source = |parts| {
        let SourceState { cause, library, version, message, .. } = super::state_of(parts);
        let state = cause.map_or("ok", |cause| cause.name()).into();
        format::Source { state, library, version, message, parts: parts.iter().map(part).collect() }
    };
    format::File {
        format: format::FORMAT.into(),
        format_version: format::VERSION,
        producer: env!("CARGO_PKG_VERSION").into(),
        time: snapshot.time.clone(),
        node: snapshot.node.clone(),
        redaction: snapshot.redaction.clone(),
        sources: snapshot
            .sources
            .iter()
            .map(|(name, parts)| (name.clone(), source(&parts[..])))
            .collect(),
        baselines: snapshot.baselines.iter().filter_map(baseline).collect(),
    }
}

fn baseline((name, snapshot): (&String, &Snapshot)) -> Option<(String, Box<RawValue>)> {
    Some((name.clone(), serde_json::value::to_raw_value(&file(snapshot)).ok()?))
}

fn part(part: &RecordedPart) -> format::StoredPart<'_, Written<'_>> {
    format::StoredPart {
        kinds: part.kinds.iter().map(|kind| text(kind)).collect(),
        library: part.status.library.clone(),
        version: part.status.version.clone(),
        fault: part.status.fault.as_ref().map(fault),
        warnings: part.status.warnings.clone(),
        answers: part.answers.iter().map(answer).collect(),
    }
}

fn answer(Recorded { question, names, answer }: &Recorded) -> format::Answer<'_, Written<'_>> {
    let mut keys = BTreeMap::new();
    for attribute in answer.objects.iter().flat_map(|object| &object.attributes) {
        let key = keys.entry(text(&attribute.key)).or_insert_with(|| format::Key {
            value_type: None,
            class: Some(text(attribute.class.name())),
            unit: attribute.unit.as_deref().map(text),
            traits: attribute.traits.iter().map(|it| text(it.name())).collect(),
            serial_rank: attribute.traits.serial_rank.map(Into::into),
        });
        if let Ok(value) = &attribute.value {
            key.value_type.get_or_insert(text(value.type_name()));
        }
    }
    format::Answer {
        kind: text(&question.kind),
        hints: question.hints.clone(),
        fault: answer.fault.as_ref().map(fault),
        names: names.iter().map(|name| text(name)).collect(),
        read: question.read.as_ref().and_then(|read| {
            serde_json::value::to_raw_value(&stated(serde_json::to_value(read).ok()?)).ok()
        }),
        keys,
        objects: answer.objects.iter().map(object).collect(),
    }
}

fn object(object: &Object) -> format::Object<'_, Written<'_>> {
    let values = object.attributes.iter().map(|it| (text(&it.key), Written(&it.value)));
    format::Object {
        id: text(&object.id),
        parent: object.parent.as_deref().map(text),
        values: format::Values(values.collect()),
    }
}

fn fault(fault: &Fault) -> format::Fault {
    let (message, advice) = (fault.to_string(), fault.advice.clone());
    let code = Some(fault.code_name().into());
    format::Fault { cause: fault.cause.name().into(), code, message, advice }
}

fn text(text: &str) -> Text<'_> {
    Text(text.into())
}

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Ok(value) => value.serialize_contents(serializer),
            Err(it) => {
                format::Absence { absent: it.reason.name().into(), detail: (&it.detail).into() }
                    .serialize(serializer)
            }
        }
    }
}

/// Without the keys that say nothing, since a release refuses a read with keys that it does not know.
fn stated(mut value: serde_json::Value) -> serde_json::Value {
    if let Some(keys) = value.as_object_mut() {
        keys.retain(|_, it| !it.is_null() && *it != false);
        keys.values_mut().for_each(|it| *it = stated(it.take()));
    }
    value
}

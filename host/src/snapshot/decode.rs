//! From a file's form to a snapshot. A word of a later release gets the most careful meaning.

use std::{borrow::Cow, collections::HashMap};

use anyhow::{Context, Result};
use foldhash::fast::RandomState;
use serde_json::from_str;

use super::{
    Part, Recorded, Snapshot,
    format::{self, Raw},
};
use crate::{
    model::{
        Answer, Attribute, Cause, Class, Fault, Kind, Object, Question, Read, Reading, Reason,
        Status, Trait, Traits, Value,
    },
    sources::{self, reads},
};

pub fn snapshot(file: format::File<Raw>) -> Result<Snapshot> {
    let source = |(name, source): (String, format::Source<Raw>)| {
        Ok((name, source.parts.into_iter().map(part).collect::<Result<_>>()?))
    };
    Ok(Snapshot {
        node: file.node,
        time: file.time,
        redaction: file.redaction,
        sources: file.sources.into_iter().map(source).collect::<Result<_>>()?,
    })
}

fn part(part: format::Part<Raw>) -> Result<Part> {
    let format::Part { kinds, library, version, warnings, answers, .. } = part;
    Ok(Part {
        kinds: kinds.into_iter().map(|kind| kind.0.into()).collect(),
        status: Status { library, version, fault: part.fault.map(fault), warnings },
        answers: answers.into_iter().map(answer).collect::<Result<_>>()?,
    })
}

fn answer(answer: format::Answer<Raw>) -> Result<Recorded> {
    let kind = &answer.kind.0;
    let catalogued = sources::kind_named(kind).map(|(_, kind)| kind);
    let own_kind = catalogued.map_or_else(|| kind.to_string().into(), |it| Cow::Borrowed(it.name));
    // A single object has no use for these, and may have 16,000 keys.
    let shared = answer.keys.iter().filter(|_| answer.objects.len() > 1);
    let blanks = HashMap::<_, _, RandomState>::from_iter(
        shared.map(|(name, key)| (&*name.0, blank(&name.0, Some(key), catalogued))),
    );
    let object = |object: &format::Object<Raw>| {
        let mut attributes = Vec::with_capacity(object.values.0.len());
        for (format::Text(name), raw) in &object.values.0 {
            let (value_type, blank) = blanks
                .get(&**name)
                .cloned()
                .unwrap_or_else(|| blank(name, answer.keys.get(&**name), catalogued));
            let value = value(value_type, raw.get()).ok().with_context(|| {
                format!("it is damaged: {name} of {} is no {value_type}", object.id.0)
            })?;
            attributes.push(Attribute { value, ..blank });
        }
        let parent = object.parent.as_ref().map(|parent| parent.0.to_string());
        Ok(Object { id: object.id.0.to_string(), kind: own_kind.clone(), parent, attributes })
    };
    let objects = answer.objects.iter().map(object).collect::<Result<_>>()?;
    let read = answer.read.and_then(|json| from_str::<Read>(json.get()).ok());
    let read = read.filter(|read| read.kind == *kind && reads::check(read).is_ok());
    let question = Question { hints: answer.hints, read, ..Question::all(kind) };
    let names = answer.names.into_iter().map(|name| name.0.into()).collect();
    Ok(Recorded { question, names, answer: Answer { objects, fault: answer.fault.map(fault) } })
}

/// A key's type, and its attribute but for the value. A folder has millions of them, so the catalogue's words are not copied.
fn blank<'a>(
    name: &str,
    key: Option<&'a format::Key>,
    kind: Option<&Kind>,
) -> (&'a str, Attribute) {
    let row = kind.and_then(|kind| kind.row(name));
    let word = |text: &str, ours: Option<&'static str>| {
        ours.filter(|it| *it == text).map_or_else(|| text.to_owned().into(), Cow::Borrowed)
    };
    let attribute = Attribute {
        key: word(name, row.map(|it| it.key)),
        value: Ok(Value::Flag(false)),
        class: key.map_or(Class::Identity, format::Key::class),
        unit: key
            .and_then(|key| key.unit.as_ref())
            .map(|unit| word(&unit.0, row.and_then(|it| it.unit))),
        traits: key.map_or(Traits::NONE, format::Key::traits),
    };
    (key.and_then(|key| key.value_type.as_ref()).map_or("", |it| &it.0), attribute)
}

impl format::Key<'_> {
    /// What is not classified is an identity.
    pub fn class(&self) -> Class {
        self.class.as_ref().and_then(|name| Class::named(&name.0)).unwrap_or(Class::Identity)
    }

    pub fn traits(&self) -> Traits {
        let known = self.traits.iter().filter_map(|name| Trait::named(&name.0));
        known.fold(Traits::NONE, Traits::with).with_serial_rank(self.serial_rank.unwrap_or(0))
    }
}

fn value(value_type: &str, json: &str) -> serde_json::Result<Reading<Value>> {
    if json.starts_with('{')
        && let Ok(format::Absence { absent, detail }) = from_str(json)
    {
        return Ok(Err(Reason::named(&absent).unwrap_or(Reason::Unknown).because(detail)));
    }
    Ok(Ok(match value_type {
        "flag" => Value::Flag(from_str(json)?),
        "unsigned" => Value::Unsigned(from_str(json)?),
        "signed" => Value::Signed(from_str(json)?),
        // JSON writes what is not finite as null.
        "real" => Value::Real(from_str::<Option<f64>>(json)?.unwrap_or(f64::NAN)),
        "text" => Value::Text(from_str(json)?),
        "bytes" => Value::Bytes(from_str(json)?),
        "choice" => Value::Choice(from_str(json)?),
        "bit-set" => Value::BitSet(from_str(json)?),
        "texts" => Value::Texts(from_str(json)?),
        "numbers" => Value::Numbers(from_str(json)?),
        _ => {
            return Ok(Err(
                Reason::Unsupported.because("its type is not one that this release has")
            ));
        }
    }))
}

fn fault(fault: format::Fault) -> Fault {
    let cause = Cause::named(&fault.cause).unwrap_or(Cause::Failed);
    Fault::of_message(cause, &fault.message, fault.advice.as_deref())
}

//! From a file's form to objects and faults. A word of a later release gets the most careful meaning.

use std::{borrow::Cow, collections::HashMap};

use foldhash::fast::RandomState;
use serde_json::from_str;

use super::Raw;
use crate::{
    Attribute, Cause, Class, Fault, FaultCode, Object, Reading, Reason, Trait, Traits, Value,
};

/// A key and its unit, as the reader's catalogue has them.
type Words = (&'static str, Option<&'static str>);

/// Releases 1.0 and 1.1 stored no codes. Their messages began so.
const UNCODED: [(Cause, &str, FaultCode); 7] = [
    (Cause::Crashed, "cannot start a ", FaultCode::CannotStart),
    (Cause::Crashed, "short of memory", FaultCode::ShortOfMemory),
    (Cause::Crashed, "crashed with SIGKILL", FaultCode::Killed),
    (Cause::Crashed, "crashed with SIGTERM", FaultCode::Killed),
    (Cause::Crashed, "crashed with SIGXCPU", FaultCode::Killed),
    (Cause::TimedOut, "timed out after", FaultCode::Deadline),
    (Cause::Failed, "the library does not match the driver", FaultCode::VersionMismatch),
];

impl super::Fault {
    pub fn decode(&self) -> Fault {
        let cause = Cause::named(&self.cause).unwrap_or(Cause::Failed);
        let uncoded = || UNCODED.iter().find(|it| it.0 == cause && self.message.starts_with(it.1));
        let code = self.code.as_deref().map_or_else(|| Some(uncoded()?.2), FaultCode::named);
        Fault { code, ..Fault::of_message(cause, &self.message, self.advice.as_deref()) }
    }
}

impl super::Answer<'_, Raw<'_>> {
    /// A folder has millions of attributes, so the words that `catalogued` has for a key are not copied.
    pub fn decode(
        &self,
        kind: Cow<'static, str>,
        catalogued: impl Fn(&str) -> Option<Words>,
    ) -> Result<Vec<Object>, String> {
        // A single object has no use for these, and may have 16,000 keys.
        let shared = self.keys.iter().filter(|_| self.objects.len() > 1);
        let blanks = HashMap::<_, _, RandomState>::from_iter(
            shared.map(|(name, key)| (&*name.0, blank(&name.0, Some(key), catalogued(&name.0)))),
        );
        let object = |object: &super::Object<Raw>| {
            let (id, mut attributes) = (&object.id.0, Vec::with_capacity(object.values.0.len()));
            for (super::Text(name), raw) in &object.values.0 {
                let unshared = || blank(name, self.keys.get(&**name), catalogued(name));
                let (value_type, blank) = blanks.get(&**name).cloned().unwrap_or_else(unshared);
                let value = value(value_type, raw.get())
                    .map_err(|_| format!("it is damaged: {name} of {id} is no {value_type}"))?;
                attributes.push(Attribute { value, ..blank });
            }
            let parent = object.parent.as_ref().map(|parent| parent.0.to_string());
            Ok(Object { id: id.to_string(), kind: kind.clone(), parent, attributes })
        };
        self.objects.iter().map(object).collect()
    }
}

/// A key's type, and its attribute but for the value.
fn blank<'a>(name: &str, key: Option<&'a super::Key>, ours: Option<Words>) -> (&'a str, Attribute) {
    let word = |text: &str, ours: Option<&'static str>| {
        ours.filter(|it| *it == text).map_or_else(|| text.to_owned().into(), Cow::Borrowed)
    };
    let unit = key.and_then(|key| key.unit.as_ref());
    let attribute = Attribute {
        key: word(name, ours.map(|it| it.0)),
        value: Ok(Value::Flag(false)),
        class: key.map_or(Class::Identity, super::Key::class),
        unit: unit.map(|unit| word(&unit.0, ours.and_then(|it| it.1))),
        traits: key.map_or(Traits::NONE, super::Key::traits),
    };
    (key.and_then(|key| key.value_type.as_ref()).map_or("", |it| &it.0), attribute)
}

impl super::Key<'_> {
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
        && let Ok(super::Absence { absent, detail }) = from_str(json)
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

//! A snapshot's answers, as the host would replay them.

use std::{collections::BTreeMap, error::Error, fs, io::Read, path::Path};

use serde::Deserialize;
use serde_json::{Map, Value as Json, from_value};

use crate::{
    Absence, Answer, Attribute, BitSet, Cause, Choice, Class, Fault, Object, Reason, Value,
};

const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

#[derive(Deserialize)]
pub struct Snapshot {
    format_version: u64,
    sources: BTreeMap<String, Source>,
}

#[derive(Deserialize)]
struct Source {
    #[serde(default)]
    parts: Vec<Part>,
}

#[derive(Deserialize)]
struct Part {
    kinds: Vec<String>,
    fault: Option<StoredFault>,
    answers: Vec<Recorded>,
}

#[derive(Deserialize)]
struct StoredFault {
    cause: String,
    message: String,
}

#[derive(Deserialize)]
struct Recorded {
    kind: String,
    #[serde(default)]
    hints: Vec<(String, String)>,
    fault: Option<StoredFault>,
    keys: BTreeMap<String, Key>,
    objects: Vec<StoredObject>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Key {
    #[serde(rename = "type")]
    value_type: String,
    class: Option<String>,
    unit: Option<String>,
}

#[derive(Deserialize)]
struct StoredObject {
    id: String,
    parent: Option<String>,
    values: Map<String, Json>,
}

impl Snapshot {
    pub fn read(file: &Path) -> Result<Self, Box<dyn Error>> {
        let mut bytes = fs::read(file)?;
        if bytes.starts_with(&ZSTD_MAGIC) {
            let compressed = std::mem::take(&mut bytes);
            ruzstd::decoding::StreamingDecoder::new(&compressed[..])?.read_to_end(&mut bytes)?;
        }
        let snapshot: Self =
            serde_json::from_str(str::from_utf8(&bytes)?.trim_start_matches('\u{feff}'))?;
        match snapshot.format_version {
            1 => Ok(snapshot),
            later => {
                Err(format!("it has format version {later}; run `probe-host plugin update`").into())
            }
        }
    }

    pub fn answer(&self, kind: &str, hints: &[(String, String)]) -> Answer {
        let mut parts = self.sources.values().flat_map(|source| &source.parts);
        let part = parts.find(|part| part.kinds.iter().any(|it| it == kind));
        let mut answers = part.iter().flat_map(|part| &part.answers);
        let Some(recorded) = answers.find(|it| it.kind == kind && it.hints == hints) else {
            let message = format!("not captured: the snapshot has no {kind}");
            let opening = part.and_then(|part| part.fault.as_ref()).map(StoredFault::fault);
            return Answer {
                objects: Vec::new(),
                fault: opening.or(Some(Fault { cause: Cause::NotCaptured, message })),
            };
        };
        let object = |stored: &StoredObject| Object {
            id: stored.id.clone(),
            kind: kind.into(),
            parent: stored.parent.clone(),
            attributes: stored
                .values
                .iter()
                .map(|(name, json)| recorded.attribute(name, json))
                .collect(),
        };
        Answer {
            objects: recorded.objects.iter().map(object).collect(),
            fault: recorded.fault.as_ref().map(StoredFault::fault),
        }
    }
}

impl StoredFault {
    fn fault(&self) -> Fault {
        use Cause::*;
        let causes =
            [NoLibrary, Unsupported, NoDriver, Denied, Crashed, TimedOut, Off, NotCaptured];
        Fault { cause: named(&self.cause, causes).unwrap_or(Failed), message: self.message.clone() }
    }
}

impl Recorded {
    fn attribute(&self, name: &str, json: &Json) -> Attribute {
        let unclassified = Key::default();
        let key = self.keys.get(name).unwrap_or(&unclassified);
        let reasons = [Reason::Unsupported, Reason::Denied, Reason::Failed, Reason::Malformed];
        let value = match (json["absent"].as_str(), json["detail"].as_str()) {
            (Some(reason), Some(detail)) => Err(Absence {
                reason: named(reason, reasons).unwrap_or(Reason::Unknown),
                detail: detail.into(),
            }),
            _ => value(&key.value_type, json.clone()).ok_or_else(|| Absence {
                reason: Reason::Unsupported,
                detail: "its type is not one that this release has".into(),
            }),
        };
        let classes = [Class::Configuration, Class::State, Class::Counter];
        let class = key.class.as_ref().and_then(|it| named(it, classes)).unwrap_or(Class::Identity);
        Attribute { key: name.into(), value, class, unit: key.unit.clone() }
    }
}

fn value(value_type: &str, mut json: Json) -> Option<Value> {
    Some(match value_type {
        "flag" => Value::Flag(json.as_bool()?),
        "unsigned" => Value::Unsigned(json.as_u64()?),
        "signed" => Value::Signed(json.as_i64()?),
        "real" => Value::Real(json.as_f64().unwrap_or(f64::NAN)),
        "text" => Value::Text(from_value(json).ok()?),
        "bytes" => Value::Bytes(from_value(json).ok()?),
        "texts" => Value::Texts(from_value(json).ok()?),
        "numbers" => Value::Numbers(from_value(json).ok()?),
        "choice" => Value::Choice(Choice {
            number: json["number"].as_u64()?,
            name: from_value(json["name"].take()).ok()?,
        }),
        "bit-set" => Value::BitSet(BitSet {
            bits: json["bits"].as_u64()?,
            names: from_value(json["names"].take()).ok()?,
        }),
        _ => return None,
    })
}

/// The case that the WIT spells so. Rust's name for it is the same, but for its capitals and hyphens.
fn named<T: std::fmt::Debug>(name: &str, cases: impl IntoIterator<Item = T>) -> Option<T> {
    let end = format!("::{}", name.replace('-', ""));
    cases.into_iter().find(|case| format!("{case:?}").to_lowercase().ends_with(&end))
}

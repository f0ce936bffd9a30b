//! A value as people compare and read it.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::objects::Meaning;
use crate::model::Trait;

/// The memory that the kernel has left varies between boots and between like nodes, by far less than one module.
const SIZE_TOLERANCE: f64 = 0.005;
const LARGE_SIZE: f64 = (1u64 << 30) as f64;

/// `null` is a value that is absent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct FieldValue(pub Value);

impl FieldValue {
    /// `None` if the capture was not allowed to look, which says nothing of the node.
    pub fn of(json: &str, meaning: Meaning) -> Option<Self> {
        let is_id = meaning.traits.has(Trait::Hexadecimal);
        Some(Self(match serde_json::from_str(json).ok()? {
            Value::Object(fields) if fields.get("absent").is_some_and(|it| it == "denied") => {
                return None;
            }
            Value::Object(fields) if fields.contains_key("absent") => Value::Null,
            Value::Object(fields) => named(fields),
            Value::Number(number) => match (number.as_u64(), number.as_f64()) {
                (Some(id), _) if is_id => format!("{id:#06x}").into(),
                // 16.0 and 16 are one number, and other tools rewrite the one as the other.
                (None, Some(real)) if real == real as u32 as f64 => (real as u32).into(),
                _ => number.into(),
            },
            other => other,
        }))
    }

    pub fn is_like(&self, other: &Self, is_size: bool) -> bool {
        let sizes = self.0.as_f64().zip(other.0.as_f64()).filter(|_| is_size);
        self == other
            || sizes.is_some_and(|(a, b)| a >= LARGE_SIZE && (a - b).abs() <= a * SIZE_TOLERANCE)
    }
}

/// A choice or a bit set, by its names where they say all.
fn named(mut fields: serde_json::Map<String, Value>) -> Value {
    let bits = fields.get("bits").and_then(Value::as_u64);
    match (fields.remove("name"), fields.remove("names"), bits) {
        (Some(name @ Value::String(_)), ..) => name,
        (_, Some(names), Some(bits)) => {
            let names = serde_json::from_value(names).unwrap_or_default();
            crate::model::BitSet { bits, names }.labels().into()
        }
        _ => fields.remove("number").unwrap_or(fields.into()),
    }
}

impl From<&str> for FieldValue {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for FieldValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Value::Null => f.write_str("N/A"),
            Value::String(text) if text.is_empty() => f.write_str("\"\""),
            Value::String(text) => f.write_str(text),
            Value::Array(items) if items.is_empty() => f.write_str("none"),
            Value::Array(items) => {
                let items = items.iter().map(|item| Self(item.clone()).to_string());
                f.write_str(&Vec::from_iter(items).join(","))
            }
            other => other.fmt(f),
        }
    }
}

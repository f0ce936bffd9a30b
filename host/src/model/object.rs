//! Objects and their attributes.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Traits, Value, named_cases};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub id: String,
    pub kind: Cow<'static, str>,
    pub parent: Option<String>,
    pub attributes: Vec<Attribute>,
}

impl Object {
    pub fn value(&self, key: &str) -> Option<&Value> {
        self.attributes.iter().find(|it| it.key == key)?.value.as_ref().ok()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    pub key: Cow<'static, str>,
    pub value: Reading<Value>,
    pub class: Class,
    pub unit: Option<Cow<'static, str>>,
    pub traits: Traits,
}

impl Attribute {
    /// An attribute whose key comes from a driver, and so has no row in the catalogue.
    pub fn uncatalogued(key: String, class: Class, value: Reading<impl Into<Value>>) -> Self {
        let traits = Traits::NONE;
        Self { key: key.into(), value: value.map(Into::into), class, unit: None, traits }
    }
}

named_cases!(Class {
    Identity = "identity",
    Configuration = "configuration",
    State = "state",
    Counter = "counter",
});

/// A value, or the reason that there is none.
pub type Reading<T> = Result<T, Absence>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Absence {
    pub reason: Reason,
    pub detail: String,
}

named_cases!(Reason {
    Unsupported = "unsupported",
    Unknown = "unknown",
    Denied = "denied",
    Failed = "failed",
    Malformed = "malformed",
});

impl Absence {
    /// Whether something went wrong, as opposed to there being no such fact.
    pub fn is_trouble(&self) -> bool {
        !matches!(self.reason, Reason::Unsupported | Reason::Unknown)
    }
}

impl Reason {
    pub fn because(self, detail: impl Into<String>) -> Absence {
        Absence { reason: self, detail: detail.into() }
    }
}

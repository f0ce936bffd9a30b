//! Objects and their attributes. `wit/types.wit` documents them.

use std::{borrow::Cow, collections::BTreeMap};

use serde::{Deserialize, Serialize, Serializer};

use crate::{
    Key, Traits, Value,
    key::{self, Type},
    named_cases,
};

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Object {
    pub id: String,
    pub kind: Cow<'static, str>,
    pub parent: Option<String>,
    pub attributes: Vec<Attribute>,
}

impl Object {
    /// The attribute's value, if it has one.
    pub fn get<T: Type>(&self, key: Key<T>) -> Option<T::Of<'_>> {
        T::from_value(self.value(key.name)?)
    }

    /// The name of a choice, which the catalogue has as a constant.
    pub fn state(&self, key: Key<key::Choice>) -> Option<&str> {
        self.get(key)?.name.as_deref()
    }

    /// The value of a key that is known only by name.
    pub fn value(&self, key: &str) -> Option<&Value> {
        self.reading(key)?.as_ref().ok()
    }

    /// Whether reading the attribute went wrong, as opposed to there being no such fact.
    pub fn is_unreadable<T>(&self, key: Key<T>) -> bool {
        self.absence(key).is_some_and(Absence::is_trouble)
    }

    /// Why the attribute has no value.
    pub fn absence<T>(&self, key: Key<T>) -> Option<&Absence> {
        self.reading(key.name)?.as_ref().err()
    }

    fn reading(&self, key: &str) -> Option<&Reading<Value>> {
        Some(
            &self
                .attributes
                .iter()
                .find(|it| is_the_same(it.key.as_bytes(), key.as_bytes()))?
                .value,
        )
    }
}

/// On Wasm, `==` calls a function that compares a byte at a time, and checks spend most of their time on keys.
fn is_the_same(one: &[u8], other: &[u8]) -> bool {
    fn ends<const N: usize>(bytes: &[u8]) -> Option<[&[u8; N]; 2]> {
        Some([bytes.first_chunk()?, bytes.last_chunk()?])
    }
    one.len() == other.len()
        && match one.len() {
            4..8 => ends::<4>(one) == ends(other),
            8..=16 => ends::<8>(one) == ends(other),
            _ => one == other,
        }
}

/// For tests.
impl Object {
    /// One with no attributes yet.
    pub fn new(kind: &'static str, id: &str) -> Self {
        Self { id: id.into(), kind: kind.into(), parent: None, attributes: Vec::new() }
    }

    /// Gives it a parent.
    pub fn below(self, parent: &Object) -> Self {
        Self { parent: Some(parent.id.clone()), ..self }
    }

    /// Gives it a value.
    pub fn with<T: Type>(self, key: Key<T>, value: T::Of<'_>) -> Self {
        self.with_reading(key.name, Ok(T::to_value(value)))
    }

    /// Gives it an attribute that is absent.
    pub fn without<T>(self, key: Key<T>, reason: Reason, detail: &str) -> Self {
        self.with_reading(key.name, Err(reason.because(detail)))
    }

    fn with_reading(mut self, key: &str, value: Reading<Value>) -> Self {
        self.attributes.retain(|attribute| attribute.key != key);
        self.attributes.push(Attribute::uncatalogued(key.into(), Class::State, value));
        self
    }
}

/// In a report's data it is a map from key to value, with `null` for an absent one. A worker sends it whole.
impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return (&self.id, &self.kind, &self.parent, &self.attributes).serialize(serializer);
        }
        serializer.collect_map(self.attributes.iter().map(|it| (&it.key, it.value.as_ref().ok())))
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

/// Objects by their parents.
#[derive(Default)]
pub struct Children(BTreeMap<String, Vec<Object>>);

impl Children {
    /// Those that belong to one parent.
    pub fn of(&self, parent: &Object) -> &[Object] {
        self.0.get(&parent.id).map_or(&[], Vec::as_slice)
    }

    /// For a kind that occurs once for each parent.
    pub fn one_of(&self, parent: Option<&Object>) -> Option<&Object> {
        self.of(parent?).first()
    }

    /// Those of every parent.
    pub fn iter(&self) -> impl Iterator<Item = &Object> {
        self.0.values().flatten()
    }
}

impl From<Vec<Object>> for Children {
    fn from(objects: Vec<Object>) -> Self {
        let mut children = Self::default();
        for object in objects {
            children.0.entry(object.parent.clone().unwrap_or_default()).or_default().push(object);
        }
        children
    }
}

//! What is asked of a source, and what comes back.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Attribute, Fault, Object, Read, Value, lookups};

/// A request for the objects of one kind, or only for the children of some parents.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Question {
    pub kind: String,
    pub parents: Option<BTreeSet<String>>,
    /// Keys and values, for a source that takes them, or the name of the objects that are wanted.
    pub hints: Vec<(String, String)>,
    /// What the kind is, if a plugin has declared it.
    pub read: Option<Read>,
}

impl Question {
    pub fn all(kind: &str) -> Self {
        Self { kind: kind.into(), parents: None, hints: Vec::new(), read: None }
    }

    /// `None` unless the kind is read by name.
    pub fn named(kind: &str, name: &str) -> Option<Self> {
        Some(Self { hints: vec![(lookups::of(kind)?.key.into(), name.into())], ..Self::all(kind) })
    }

    pub fn name(&self) -> Option<&str> {
        lookups::of(&self.kind).and(self.hints.first()).map(|(_, name)| &**name)
    }

    pub fn of_read(read: &Read) -> Self {
        Self { read: Some(read.clone()), ..Self::all(&read.kind) }
    }

    pub fn covers(&self, parent: Option<&str>) -> bool {
        match &self.parents {
            Some(parents) => parent.is_some_and(|parent| parents.contains(parent)),
            None => true,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    pub objects: Vec<Object>,
    pub fault: Option<Fault>,
}

impl Answer {
    /// Roughly.
    pub fn size_in_memory(&self) -> usize {
        let texts = |texts: &[String]| texts.iter().map(|it| size_of::<String>() + it.len()).sum();
        let attribute = |it: &Attribute| {
            let value = match &it.value {
                Ok(Value::Text(text)) => text.len(),
                Ok(Value::Bytes(bytes)) => bytes.len(),
                Ok(Value::Numbers(numbers)) => size_of_val(&numbers[..]),
                Ok(Value::Texts(all)) => texts(all),
                Ok(Value::BitSet(set)) => texts(&set.names),
                Ok(Value::Choice(choice)) => choice.name.as_ref().map_or(0, String::len),
                Ok(Value::Flag(_) | Value::Unsigned(_) | Value::Signed(_) | Value::Real(_)) => 0,
                Err(absence) => absence.detail.len(),
            };
            size_of::<Attribute>() + it.key.len() + value
        };
        let object = |it: &Object| {
            size_of::<Object>() + it.id.len() + it.attributes.iter().map(attribute).sum::<usize>()
        };
        self.objects.iter().map(object).sum()
    }
}

impl From<Fault> for Answer {
    fn from(fault: Fault) -> Self {
        Self { objects: Vec::new(), fault: Some(fault) }
    }
}

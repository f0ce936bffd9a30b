//! Asking for objects, and reading them.

use std::{collections::BTreeMap, marker::PhantomData};

use crate::{Absence, Answer, Failure, Fault, Object, Reason, Value, value::Type};

/// A kind of object in a source. The [catalogue](crate::catalogue) has them all.
#[derive(Clone, Copy)]
pub struct Kind {
    /// A function and not a name, so that a plugin imports only the sources that it uses.
    pub(crate) ask: fn(&str, Option<&[String]>) -> Answer,
    pub name: &'static str,
}

impl Kind {
    pub fn all(self) -> Answer {
        (self.ask)(self.name, None)
    }

    /// Reads only what belongs to these objects, which spares other devices the costly reads.
    pub fn children_of<'a>(self, parents: impl IntoIterator<Item = &'a Object>) -> Answer {
        let parents: Vec<String> = parents.into_iter().map(|parent| parent.id.clone()).collect();
        if parents.is_empty() {
            return Answer { objects: Vec::new(), fault: None };
        }
        (self.ask)(self.name, Some(&parents))
    }
}

/// The objects of a kind of the `fabric` source that libfabric gives for these hints.
pub fn fabric_query(kind: Kind, hints: &[(String, String)]) -> Answer {
    crate::host::fabric::query(kind.name, hints)
}

impl Answer {
    /// The objects that did arrive. The first fault is put aside, to fail with once they are printed.
    pub fn keeping_fault(self, first_fault: &mut Option<Fault>) -> Vec<Object> {
        *first_fault = first_fault.take().or(self.fault);
        self.objects
    }

    /// The objects of a source that the report cannot do without.
    pub fn required(self) -> Result<Vec<Object>, Failure> {
        self.fault.map_or(Ok(self.objects), |fault| Err(fault.into()))
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Incomplete(fault.message)
    }
}

/// Objects by their parents.
#[derive(Default)]
pub struct Children(BTreeMap<String, Vec<Object>>);

impl Children {
    pub fn of(&self, parent: &Object) -> &[Object] {
        self.0.get(&parent.id).map_or(&[], Vec::as_slice)
    }

    /// For a kind that occurs once for each parent.
    pub fn one_of(&self, parent: Option<&Object>) -> Option<&Object> {
        self.of(parent?).first()
    }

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

/// The name of an attribute, with its type.
#[derive(Clone, Copy)]
pub struct Key<T> {
    pub name: &'static str,
    value_type: PhantomData<T>,
}

impl<T> Key<T> {
    pub const fn new(name: &'static str) -> Self {
        Self { name, value_type: PhantomData }
    }
}

impl Object {
    /// The attribute's value, if it has one.
    pub fn get<T: Type>(&self, key: Key<T>) -> Option<T::Of<'_>> {
        T::from_value(self.value(key.name)?)
    }

    /// The same, for a key that is known only by name.
    pub fn value(&self, key: &str) -> Option<&Value> {
        self.attributes.iter().find(|attribute| attribute.key == key)?.value.as_ref().ok()
    }

    /// Whether reading the attribute went wrong, as opposed to there being no such fact.
    pub fn is_unreadable<T>(&self, key: Key<T>) -> bool {
        self.absence(key).is_some_and(Absence::is_trouble)
    }

    /// Why the attribute has no value.
    pub fn absence<T>(&self, key: Key<T>) -> Option<&Absence> {
        self.attributes.iter().find(|attribute| attribute.key == key.name)?.value.as_ref().err()
    }
}

impl Absence {
    /// Whether the read was denied, failed or gave nonsense.
    pub fn is_trouble(&self) -> bool {
        !matches!(self.reason, Reason::Unsupported | Reason::Unknown)
    }
}

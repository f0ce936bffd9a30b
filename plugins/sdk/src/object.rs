//! Asking for objects, and reading them.

use std::{collections::BTreeMap, marker::PhantomData};

use crate::{
    Absence, Answer, Cause, Diagnosis, Failure, Fault, Object, Reason, Value, value::Type,
};

/// A kind of object in a source. The [catalogue](crate::catalogue) has them all.
#[derive(Clone, Copy)]
pub struct Kind {
    /// A function and not a name, so that a plugin imports only the sources that it uses.
    pub(crate) ask: fn(&str, Option<&[String]>) -> Answer,
    /// Whether it came after release 1.0.
    pub(crate) is_later: bool,
    /// As the catalogue spells it.
    pub name: &'static str,
}

impl Kind {
    /// Every object of the kind.
    pub fn all(self) -> Answer {
        (self.ask)(self.name, None)
    }

    /// The same, or `None` on a snapshot that is older than the kind. Such a snapshot says nothing against its node.
    pub fn all_if_known(self) -> Option<Answer> {
        let is_uncaptured =
            |it: &Answer| it.fault.as_ref().is_some_and(|it| it.cause == Cause::NotCaptured);
        Some(self.all()).filter(|answer| !(self.is_later && is_uncaptured(answer)))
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

impl Fault {
    /// Its message in two parts: what happened, and what to do.
    pub fn diagnosis(&self) -> Diagnosis {
        crate::host::faults::diagnose(self)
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

/// The name of an attribute, with its type.
#[derive(Clone, Copy)]
pub struct Key<T> {
    /// As the catalogue spells it.
    pub name: &'static str,
    value_type: PhantomData<T>,
}

impl<T> Key<T> {
    /// For a key that the catalogue lacks, such as the name of a counter.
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

#[test]
fn only_a_kind_that_is_newer_than_the_first_release_may_be_unknown_to_a_snapshot() {
    let fault = Fault { cause: Cause::NotCaptured, message: "not captured".into() };
    let first = crate::catalogue::hsa::hsa_agent::KIND;
    let outcome = crate::testing::Host::default().with_fault("hsa", fault).run(|| {
        let known = [first, Kind { is_later: true, ..first }].map(|it| it.all_if_known().is_some());
        crate::output::data(&known);
        Ok(())
    });
    assert_eq!(outcome.data, serde_json::json!([true, false]));
}

//! Asking for objects.

use crate::{Cause, Diagnosis, Failure, Fault, FaultCode, Object, bindings::Reply};

/// A kind of object in a source. The [catalogue](crate::catalogue) has them all.
#[derive(Clone, Copy)]
pub struct Kind {
    /// A function and not a name, so that a plugin imports only the sources that it uses.
    pub(crate) ask: fn(&str, Option<&[String]>) -> Reply,
    /// Whether it came after release 1.0.
    pub(crate) is_later: bool,
    /// As the catalogue spells it.
    pub name: &'static str,
}

impl Kind {
    /// Every object of the kind.
    pub fn all(self) -> Answer {
        (self.ask)(self.name, None).into()
    }

    /// The same, or `None` on a snapshot that is older than the kind. Such a snapshot says nothing against its node.
    pub fn all_if_known(self) -> Option<Answer> {
        let is_uncaptured =
            |it: &Answer| it.fault.as_ref().is_some_and(|it| it.cause == Cause::NotCaptured);
        Some(self.all()).filter(|answer| !(self.is_later && is_uncaptured(answer)))
    }

    /// Imports its source and reads nothing, so that [`facts`](crate::facts) has that source's kinds.
    pub fn import(self) {
        std::hint::black_box(self.ask);
    }

    /// Reads only what belongs to these objects, which spares other devices the costly reads.
    pub fn children_of<'a>(self, parents: impl IntoIterator<Item = &'a Object>) -> Answer {
        let parents: Vec<String> = parents.into_iter().map(|parent| parent.id.clone()).collect();
        if parents.is_empty() {
            return Answer { objects: Vec::new(), fault: None };
        }
        (self.ask)(self.name, Some(&parents)).into()
    }
}

/// The objects of a kind of the `fabric` source that libfabric gives for these hints.
pub fn fabric_query(kind: Kind, hints: &[(String, String)]) -> Answer {
    crate::host::fabric::query(kind.name, hints).into()
}

/// What a source says of a kind.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    /// With a fault, those that the source sent before it.
    pub objects: Vec<Object>,
    /// Why there may be more.
    pub fault: Option<Fault>,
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
    /// What went wrong, if more is known than its cause. Decide by this, and never by the message.
    pub fn code(&self) -> Option<FaultCode> {
        FaultCode::named(&crate::host::faults::code_of(self))
    }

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

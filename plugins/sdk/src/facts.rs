//! Kinds by name, for a report whose user chooses them. It has those of the sources that the report uses elsewhere.

pub use crate::bindings::report::probe_host::api::facts::{Description, Key};
use crate::{Answer, host};

/// What the node is called, or its pseudonym under `--redact`.
pub fn node_name() -> Option<String> {
    host::facts::node_name()
}

/// When the node was read, in RFC 3339's form.
pub fn date() -> String {
    host::facts::date()
}

/// The kinds' names.
pub fn kinds() -> Vec<String> {
    host::facts::kinds()
}

/// A kind's keys and their types. `None` if there is no such kind.
pub fn describe(kind: &str) -> Option<Description> {
    host::facts::describe(kind)
}

/// Every object of a kind.
pub fn all(kind: &str) -> Answer {
    host::facts::objects(kind).into()
}

/// The unit of a key's values, if they have one.
pub fn unit_of(kind: &str, key: &str) -> Option<String> {
    host::facts::unit_of(kind, key)
}

/// At least the objects that have this name, for a kind in [`lookups`](crate::lookups).
pub fn named(kind: &str, name: &str) -> Answer {
    host::facts::named(kind, name).into()
}

/// Whether a kind has been read already, as into a snapshot, so that asking for it disturbs nothing.
pub fn is_at_hand(kind: crate::Kind) -> bool {
    kind.import();
    host::facts::is_at_hand(kind.name)
}

/// Starts to read a kind and does not wait, so that a slow library works while the report does.
pub fn prefetch(kind: crate::Kind) {
    kind.import();
    host::facts::prefetch(kind.name);
}

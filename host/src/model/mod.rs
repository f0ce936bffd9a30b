//! The types that every other module shares: the catalogue's rows, questions, and the document.
//! Those that plugins share too are in `plugins/model`.

mod catalogue;
pub mod document;
mod event_rule;
mod installed;
mod question;
mod read;
mod role;
mod state;

pub use probe_host_model::{
    Absence, Attribute, BitSet, Cause, Choice, Class, Fault, FaultCode, Names, Object, Reading,
    Reason, Trait, Traits, Value, ValueType, join::PciAddress, lookups, pci_ids::PciIds, sizes,
};

pub(crate) use self::catalogue::{kind, table};
pub use self::{
    catalogue::{Kind, Row, States},
    event_rule::{EventRule, RecordPart, RuleSet, Severity},
    installed::{BundleRecord, Installed},
    question::{Answer, Question},
    read::{Read, ReadKey, ReadType},
    role::Role,
    state::{Provenance, SourceState, Status, now},
};

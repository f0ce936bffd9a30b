//! The structs of an entry.

use probe_host_sdk::{Children, Kind, Object, Value, catalogue::fabric::*, fabric_query};

use crate::hints::Hint;

/// By their names in JSON, which also stand before the keys of hints.
pub const SECTIONS: [(&str, Kind); 8] = [
    ("info", fabric_info::KIND),
    ("tx", fabric_tx::KIND),
    ("rx", fabric_rx::KIND),
    ("ep", fabric_endpoint::KIND),
    ("domain", fabric_domain::KIND),
    ("fabric", fabric_fabric::KIND),
    ("nic_device", fabric_nic_device::KIND),
    ("nic_link", fabric_nic_link::KIND),
];

/// What each entry has for the attribute that a hint's key names.
pub struct Granted<'a> {
    sections: Children,
    name: &'a str,
}

impl<'a> Granted<'a> {
    pub fn ask(key: &'a str, hints: &[Hint]) -> Self {
        let (section, name) = key.split_once('.').unwrap_or(("info", key));
        let kind = SECTIONS.iter().find(|(known, _)| *known == section);
        let kind = kind.map_or(fabric_info::KIND, |(_, kind)| *kind);
        Self { sections: fabric_query(kind, hints).objects.into(), name }
    }

    pub fn to(&self, entry: &Object) -> Option<&Value> {
        self.sections.one_of(Some(entry))?.value(self.name)
    }
}

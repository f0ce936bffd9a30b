//! What a finding is about.

use probe_host_sdk::links::Link;

use crate::prelude::*;

/// Items that are named in words, of many.
const NAMED_ITEMS: usize = 4;

#[derive(Clone, Default, PartialEq)]
pub struct Subject {
    pub words: String,
    pub addresses: Vec<PciAddress>,
    /// Its number on its device.
    pub port: Option<u64>,
    /// If not, its faults only warn.
    pub can_fail: bool,
}

impl Subject {
    pub fn at(words: impl Into<String>, addresses: impl IntoIterator<Item = PciAddress>) -> Self {
        Self {
            words: words.into(),
            addresses: addresses.into_iter().collect(),
            port: None,
            can_fail: true,
        }
    }

    /// Something of a NIC's. Only the compute fabric can fail.
    pub fn of_nic(words: impl Into<String>, nic: &Nic) -> Self {
        Self::at(words, nic.address).failing_if(nic.is_fabric())
    }

    pub fn failing_if(self, can_fail: bool) -> Self {
        Self { can_fail, ..self }
    }

    pub fn gpu(address: Option<PciAddress>) -> Self {
        Self::at(format!("GPU {}", probe_host_sdk::text::shown(address)), address)
    }

    /// Its words name the first few, and its addresses are all of theirs.
    pub fn of_many(subjects: &[Self]) -> Self {
        let mut words = Vec::from_iter(subjects.iter().map(|it| it.words.clone()));
        words.dedup();
        Self::at(some_of(&words), subjects.iter().flat_map(|it| it.addresses.clone()))
            .failing_if(subjects.iter().any(|it| it.can_fail))
    }
}

impl From<&Subject> for Subject {
    fn from(subject: &Subject) -> Self {
        subject.clone()
    }
}

impl From<&str> for Subject {
    fn from(words: &str) -> Self {
        Self::at(words, None)
    }
}

impl From<PciAddress> for Subject {
    fn from(address: PciAddress) -> Self {
        Self::at(address.to_string(), [address])
    }
}

impl From<Link> for Subject {
    fn from(link: Link) -> Self {
        Self::at(link.to_string(), link.upper.into_iter().chain([link.lower]))
    }
}

impl From<&Nic<'_>> for Subject {
    fn from(nic: &Nic) -> Self {
        Self::of_nic(nic.name(), nic)
    }
}

pub fn some_of(items: &[String]) -> String {
    match items.split_at_checked(NAMED_ITEMS) {
        Some((first, rest)) if rest.len() > 1 => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => items.join(", "),
    }
}

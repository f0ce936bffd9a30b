//! What a finding is about.

use probe_host_sdk::{
    class,
    join::{PciAddress, PciTree},
    links::Link,
    nics::Nic,
    output::Finding,
};

/// Items that are named in words, of many.
const NAMED_ITEMS: usize = 4;

#[derive(Clone, PartialEq)]
pub struct Subject {
    pub words: String,
    pub addresses: Vec<PciAddress>,
    /// If not, its faults only warn.
    pub can_fail: bool,
}

impl Subject {
    pub fn at(words: impl Into<String>, addresses: impl IntoIterator<Item = PciAddress>) -> Self {
        Self { words: words.into(), addresses: addresses.into_iter().collect(), can_fail: true }
    }

    /// Something of a NIC's. Only the compute fabric can fail.
    pub fn of_nic(words: impl Into<String>, nic: &Nic) -> Self {
        Self::at(words, nic.address).failing_if(nic.is_fabric)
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

/// A link's finding names its two ends, and is about the device that is below it.
pub fn devices_of(finding: &Finding, tree: &PciTree) -> impl Iterator<Item = PciAddress> {
    let named = Vec::from_iter(finding.pci_addresses.iter().filter_map(|it| PciAddress::parse(it)));
    let is_bridge = |address: &PciAddress| tree.get(*address).is_some_and(class::is_bridge);
    let mut devices = Vec::from_iter(named.iter().copied().filter(|it| !is_bridge(it)));
    if let (true, Some(&lowest)) = (devices.is_empty(), named.iter().max()) {
        // A card with a switch of its own meets the slot with a bridge.
        let on_the_card = tree
            .below(lowest)
            .map(|(it, _)| it)
            .filter(|it| !is_bridge(it) && tree.card_end(*it) == lowest);
        devices.push(on_the_card.min().unwrap_or(lowest));
    }
    devices.into_iter()
}

pub fn some_of(items: &[String]) -> String {
    match items.split_at_checked(NAMED_ITEMS) {
        Some((first, rest)) if rest.len() > 1 => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => items.join(", "),
    }
}

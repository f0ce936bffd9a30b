//! What `--exclude` keeps from the checks. It excuses only a device that it may be hiding.

use probe_host_sdk::{catalogue::system::excluded_device as excluded, value::Unsigned};

use crate::prelude::*;

/// The `excluded-device` objects.
pub struct Exclusions(pub Vec<Object>);

#[derive(Clone, Copy)]
pub enum Card {
    Gpu,
    Nic,
}

impl Card {
    fn key(self) -> Key<Unsigned> {
        match self {
            Self::Gpu => excluded::POSSIBLE_GPUS,
            Self::Nic => excluded::POSSIBLE_NICS,
        }
    }
}

impl Exclusions {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// An older snapshot has only their names.
    pub fn say_what_they_hide(&self) -> bool {
        self.0.iter().all(|it| it.get(excluded::HIDES).is_some())
    }

    /// How many may be hidden. An older snapshot does not say, and may hide any number.
    pub fn most(&self, card: Card) -> usize {
        let counts =
            self.0.iter().map(|it| it.get(card.key()).map_or(usize::MAX, |it| it as usize));
        counts.fold(0, usize::saturating_add)
    }

    pub fn may_hide_below(&self, bridge: PciAddress, card: Card) -> bool {
        self.0.iter().filter(|it| it.get(card.key()) != Some(0)).any(|it| {
            let above = it.get(excluded::BRIDGES_ABOVE);
            above.is_none_or(|all| all.iter().any(|it| PciAddress::parse(it) == Some(bridge)))
        })
    }

    /// By its PCI address, its interface or its RDMA device.
    pub fn may_hide(&self, name: &str) -> bool {
        let address = PciAddress::parse(name.trim());
        let is_it = |it: &String| {
            it.eq_ignore_ascii_case(name.trim())
                || address.is_some() && PciAddress::parse(it) == address
        };
        self.0.iter().any(|it| it.get(excluded::HIDES).is_none_or(|all| all.iter().any(is_it)))
    }
}

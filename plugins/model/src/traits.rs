//! What `diff`, `fleet` and redaction must know of a key, besides its class.

use std::{num::NonZero, ops::BitOr};

use serde::{Deserialize, Serialize};

use super::named_cases;

named_cases!(Trait {
    /// A state that moves on a healthy node. It is never compared.
    Drifts = "drifts",
    /// It says nothing of the node that another key does not say better. It is never compared.
    Redundant = "redundant",
    /// It is new with each boot or process, so `diff` leaves it out.
    Transient = "transient",
    /// It says where a card sits, so `diff` leaves it out for a card that has moved.
    Place = "place",
    /// It is the address of the PCI function that its object belongs to, and so a place too.
    Function = "function",
    /// A name that the kernel numbers as it finds devices, so one missing card changes all later ones.
    Numbered = "numbered",
    /// A serial that software can change, so a new value does not mean a new card.
    Settable = "settable",
    /// A number that people read in hexadecimal.
    Hexadecimal = "hexadecimal",
    /// The name of a product or its maker. Redaction keeps it, even on a node of that name.
    ModelName = "model-name",
    /// The node's own name, which redaction looks for in all other text.
    HostName = "host-name",
    /// Device indexes or UUIDs, joined by commas. Redaction keeps the indexes.
    DeviceList = "device-list",
    /// libfabric's text for an entry. Redaction replaces its addresses and keeps the rest.
    FabricDump = "fabric-dump",
    /// Text that can name a process or a user. Redaction drops it.
    Personal = "personal",
});

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traits {
    flags: u16,
    /// For a key that tells a card from its like. Of a card's serials, the lowest rank counts first.
    pub serial_rank: Option<NonZero<u8>>,
}

impl Traits {
    pub const NONE: Self = Self { flags: 0, serial_rank: None };

    pub const fn with(self, added: Trait) -> Self {
        Self { flags: self.flags | 1 << added as u16, ..self }
    }

    pub const fn with_serial_rank(self, rank: u8) -> Self {
        Self { serial_rank: NonZero::new(rank), ..self }
    }

    pub const fn has(self, wanted: Trait) -> bool {
        self.flags & Self::NONE.with(wanted).flags != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Trait> {
        Trait::ALL.iter().copied().filter(move |&it| self.has(it))
    }
}

/// Those of both. Where both have a rank, the left one counts.
impl BitOr for Traits {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            flags: self.flags | other.flags,
            serial_rank: self.serial_rank.or(other.serial_rank),
        }
    }
}

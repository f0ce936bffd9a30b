//! What a check has found.

use std::{cmp::Ordering, fmt};

use serde::Serialize;

use crate::{Key, Object, key::Text};

/// Of a declared read: what each `*` of `folders` has matched, joined by `/`.
pub const FOLDER: Key<Text> = Key::new("folder");
/// The address of the PCI function above the folder.
pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");

/// The outcome of one check on one subject. Start from [`Finding::new`] or [`Finding::about`], since it may gain fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Finding {
    /// The check's name.
    pub check: String,
    /// Which of the check's outcomes it is, such as `old-firmware`. It must stay when the words change.
    pub code: String,
    /// How bad it is.
    pub status: Status,
    /// In words, which may name only the first few of many.
    pub subject: String,
    /// Those of all that it is about, bridges too.
    pub pci_addresses: Vec<String>,
    /// The devices at fault. If a problem has none, the host takes them from the addresses.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub devices: Vec<DeviceId>,
    /// What was found.
    pub observed: String,
    /// What should have been.
    pub expected: String,
    /// The next step. Empty if there is none.
    pub advice: String,
    /// The finding that this one follows from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<FindingId>,
}

impl Finding {
    /// One with no words yet.
    pub fn new(check: &str, code: &str, status: Status) -> Self {
        Self { check: check.into(), code: code.into(), status, ..Self::default() }
    }

    /// One about an object, with its PCI address if it has the key `pci_address`. Its code is its check's name.
    pub fn about(object: &Object, check: &str, status: Status) -> Self {
        Self {
            subject: object.get(FOLDER).unwrap_or(&object.id).into(),
            pci_addresses: object.get(PCI_ADDRESS).map(Into::into).into_iter().collect(),
            ..Self::new(check, check, status)
        }
    }
}

crate::named_cases!(
    /// Statuses sort by severity.
    #[derive(Default)]
    Status {
        Ok = "ok",
        Warn = "warn",
        Fail = "fail",
        /// The check could be made, and was not.
        #[default]
        Unknown = "unknown",
        /// The check does not apply.
        Skip = "skip",
    }
);

impl Status {
    /// From the mildest to the worst.
    pub const RISING: [Self; 5] = [Self::Skip, Self::Ok, Self::Unknown, Self::Warn, Self::Fail];

    /// Its place in [`Self::RISING`].
    pub fn severity(self) -> u8 {
        Self::RISING.iter().take_while(|it| **it != self).count() as u8
    }

    /// As monitoring plugins have it.
    pub fn exit_status(self) -> u8 {
        match self {
            Self::Ok | Self::Skip => 0,
            Self::Warn => 1,
            Self::Fail => 2,
            Self::Unknown => 3,
        }
    }

    /// Whether someone should look at it.
    pub fn is_a_problem(self) -> bool {
        self > Self::Ok
    }
}

impl Ord for Status {
    fn cmp(&self, other: &Self) -> Ordering {
        self.severity().cmp(&other.severity())
    }
}

impl PartialOrd for Status {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct DeviceId {
    pub pci_address: Option<String>,
    pub serial_number: Option<String>,
    /// Its number on the device, from 1.
    pub port: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct FindingId {
    pub check: String,
    pub code: String,
    pub pci_address: Option<String>,
}

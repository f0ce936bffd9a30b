//! What a value that a plugin declares is to the built-in reports and checks.

use serde::{Deserialize, Serialize};

use super::Class;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Serial,
    PartNumber,
    Firmware,
    Temperature,
    MaxTemperature,
    Power,
    MemorySize,
    CorrectedErrors,
    UncorrectedErrors,
}

impl Role {
    pub fn is_text(self) -> bool {
        matches!(self, Self::Serial | Self::PartNumber | Self::Firmware)
    }

    /// Only these may be on several keys, which then add up.
    pub fn is_a_count(self) -> bool {
        matches!(self, Self::CorrectedErrors | Self::UncorrectedErrors)
    }

    /// Whether redaction would treat a key of that class as it treats the card's own.
    pub fn fits(self, class: Class) -> bool {
        (self == Self::Serial) == (class == Class::Identity)
    }

    /// Those that its key may have, each with what it is in ours.
    pub fn units(self) -> &'static [(&'static str, f64)] {
        match self {
            Self::Temperature | Self::MaxTemperature => &[("C", 1.0), ("°C", 1.0), ("mC", 1e-3)],
            Self::Power => &[("W", 1.0), ("mW", 1e-3), ("uW", 1e-6)],
            Self::MemorySize => {
                &[("bytes", 1.0), ("KiB", 1024.0), ("MiB", 1_048_576.0), ("GiB", 1_073_741_824.0)]
            }
            _ => &[],
        }
    }
}

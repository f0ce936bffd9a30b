//! Where a port's cable leads.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Object, join::PciAddress};

/// The keys that an `uplink` and a `ledger-uplink` share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Uplink {
    /// The node's own.
    pub port: String,
    /// Of that port's PCI function.
    pub pci_address: Option<String>,
    /// Which of that function's ports it is, from 1.
    pub port_number: u64,
    /// A GUID or a chassis id.
    pub switch_id: String,
    /// `None` for a switch that nobody has named.
    pub switch_name: Option<String>,
    /// As the switch names it.
    pub switch_port: String,
}

impl Uplink {
    /// `None` for a port whose switch is silent.
    pub fn of(object: &Object) -> Option<Self> {
        crate::ledger::row(object).ok()
    }

    /// What people call the switch.
    pub fn switch(&self) -> &str {
        self.switch_name.as_ref().unwrap_or(&self.switch_id)
    }

    /// Whether it starts at this function, and at this port of it if one is given.
    pub fn is_at(&self, function: PciAddress, port: Option<u64>) -> bool {
        self.pci_address.as_deref().and_then(PciAddress::parse) == Some(function)
            && port.is_none_or(|it| it == self.port_number)
    }
}

/// Its far end, as in `leaf-3 port 7`.
impl fmt::Display for Uplink {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} port {}", self.switch(), self.switch_port)
    }
}

//! Matching what different sources say of one device. That goes by PCI address, never by index or UUID.

mod cards;
mod tree;

use std::{fmt, str::FromStr};

use serde::{Serialize, Serializer};

pub use self::tree::PciTree;
use crate::{
    Key, Object,
    catalogue::system::{netdev, pci_function, rdma_port},
    key::Text,
};

/// Ordered as the bus is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PciAddress {
    /// The domain, which can pass 16 bits.
    pub domain: u32,
    /// The bus.
    pub bus: u8,
    /// The device on that bus.
    pub device: u8,
    /// The function of that device.
    pub function: u8,
}

impl PciAddress {
    /// From a domain, and a bus, device and function in 8, 5 and 3 bits.
    pub fn new(domain: impl Into<u32>, routing_id: u16) -> Self {
        let [bus, slot] = routing_id.to_be_bytes();
        Self { domain: domain.into(), bus, device: slot >> 3, function: slot & 7 }
    }

    /// Takes `0000:83:00.0`, and `83:00.0` as lspci shortens it.
    pub fn parse(text: &str) -> Option<Self> {
        let field = |text: &str, most: u32| {
            u32::from_str_radix(text, 16).ok().filter(|&it| it <= most && !text.starts_with('+'))
        };
        let (rest, function) = text.rsplit_once('.')?;
        let (rest, device) = rest.rsplit_once(':')?;
        let (domain, bus) = rest.split_once(':').unwrap_or(("0", rest));
        let routing_id = field(bus, 0xff)? << 8 | field(device, 0x1f)? << 3 | field(function, 7)?;
        Some(Self::new(field(domain, u32::MAX)?, routing_id as u16))
    }

    /// The address in one of an object's attributes.
    pub fn of(object: &Object, key: Key<Text>) -> Option<Self> {
        Self::parse(object.get(key)?)
    }

    /// Function 0 of the same device.
    pub fn first_function(self) -> Self {
        Self { function: 0, ..self }
    }
}

impl FromStr for PciAddress {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        Self::parse(text).ok_or(())
    }
}

impl fmt::Display for PciAddress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { domain, bus, device, function } = self;
        write!(f, "{domain:04x}:{bus:02x}:{device:02x}.{function:x}")
    }
}

impl Serialize for PciAddress {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A function's vendor and chip, as in `15b3:1021`.
pub fn ids(function: &Object) -> Option<String> {
    function.get(pci_function::VENDOR_ID).and(function.get(pci_function::DEVICE_ID))?;
    Some(crate::class::ids_of(function).to_string())
}

/// The name of a function's chip, or else its ids.
pub fn model(function: &Object) -> Option<String> {
    function.get(pci_function::DEVICE_NAME).map(Into::into).or_else(|| ids(function))
}

/// What devlink calls an interface's port, going by the name that the kernel derives from that.
pub fn port_flavour(interface: &Object) -> Option<&'static str> {
    let letters = interface.get(netdev::PORT_NAME)?.replace(|c: char| c.is_ascii_digit(), "");
    // A leading `c` names the controller, and an `s` a part of a split port.
    match letters.strip_prefix('c').unwrap_or(&letters) {
        "p" | "ps" => Some("physical"),
        "pf" => Some("pcipf"),
        "pfvf" => Some("pcivf"),
        "pfsf" => Some("pcisf"),
        _ => None,
    }
}

/// Whether an interface is a port of its own, and not a switch's stand-in for a function or a
/// child of another interface, such as an InfiniBand partition.
pub fn is_own_port(interface: &Object) -> bool {
    let links = interface.get(netdev::IFINDEX).zip(interface.get(netdev::IFLINK));
    links.is_none_or(|(own, below)| own == below)
        && port_flavour(interface).is_none_or(|flavour| flavour == "physical")
}

/// The name of the interface of an RDMA port, given the interfaces of the same PCI function.
/// `None` unless there is exactly one that it can be.
pub fn netdev_of_rdma_port<'a>(
    port: &'a Object,
    interfaces: impl IntoIterator<Item = &'a Object>,
) -> Option<&'a str> {
    port.get(rdma_port::NETDEV).or_else(|| {
        let index = port.get(rdma_port::NUMBER)?.checked_sub(1)?;
        let mut candidates = interfaces.into_iter().filter(|interface| {
            is_own_port(interface) && interface.get(netdev::PORT_INDEX).unwrap_or(0) == index
        });
        candidates.next().filter(|_| candidates.next().is_none())?.get(netdev::NAME)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn interface(name: &str, port_index: u64) -> Object {
        Object::new(netdev::KIND_NAME, name)
            .with(netdev::NAME, name)
            .with(netdev::PORT_INDEX, port_index)
    }

    #[test]
    fn an_rdma_port_is_matched_to_its_own_interface_alone() {
        let port =
            |number| Object::new(rdma_port::KIND_NAME, "port").with(rdma_port::NUMBER, number);
        let interfaces = [
            interface("ib0.8001", 0).with(netdev::IFINDEX, 9).with(netdev::IFLINK, 4),
            interface("representor", 0).with(netdev::PORT_NAME, "pf0vf1"),
            interface("ib0", 0),
            interface("ib1", 1),
        ];
        assert_eq!(netdev_of_rdma_port(&port(1), &interfaces), Some("ib0"));
        assert_eq!(netdev_of_rdma_port(&port(2), &interfaces), Some("ib1"));
        assert_eq!(netdev_of_rdma_port(&port(3), &interfaces), None);
        assert_eq!(netdev_of_rdma_port(&port(1), &[interface("a", 0), interface("b", 0)]), None);
    }
}

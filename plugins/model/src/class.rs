//! What sort of device a PCI function is.

use crate::{Absence, Object, catalogue::system::pci_function, pci_ids::PciIds};

const ID_KEYS: [crate::Key<crate::key::Unsigned>; 3] =
    [pci_function::CLASS, pci_function::VENDOR_ID, pci_function::DEVICE_ID];

/// An id that is not known is 0.
pub fn ids_of(function: &Object) -> PciIds {
    let [class, vendor, device] = ID_KEYS.map(|key| function.get(key).unwrap_or_default());
    PciIds { vendor, device, class }
}

/// A network controller of any kind, fabrics included.
pub fn is_network(function: &Object) -> bool {
    ids_of(function).is_network()
}

/// An InfiniBand controller.
pub fn is_infiniband(function: &Object) -> bool {
    ids_of(function).is_infiniband()
}

/// A NIC with a fabric's class, or from a maker of fabrics. It may be put to any use.
pub fn is_made_for_a_fabric(function: &Object) -> bool {
    ids_of(function).is_made_for_a_fabric()
}

/// An accelerator or a co-processor, by its class, its ids or its driver's word.
pub fn is_accelerator(function: &Object) -> bool {
    ids_of(function).is_accelerator() || has_an_accelerators_driver(function)
}

pub(crate) fn has_an_accelerators_driver(function: &Object) -> bool {
    function.value("has_accel_device") == Some(&true.into())
}

/// An NVMe controller that is the node's own.
pub fn is_drive(function: &Object) -> bool {
    ids_of(function).is_drive()
}

/// A PCI bridge, as each port of a PCIe switch is.
pub fn is_bridge(function: &Object) -> bool {
    ids_of(function).is_bridge()
}

/// The read that went wrong, if one keeps a function from being recognised.
pub fn why_unidentified(function: &Object) -> Option<&Absence> {
    ID_KEYS.into_iter().filter_map(|key| function.absence(key)).find(|it| it.is_trouble())
}

//! What sort of device a PCI function is.

use crate::{Absence, Object, catalogue::system::pci_function};

const NETWORK: u64 = 0x02;
/// VGA, 3D and other display controllers.
const DISPLAYS: [u64; 3] = [0x0300, 0x0302, 0x0380];
const BRIDGE: u64 = 0x0604;
/// Processing accelerators and co-processors.
const ACCELERATORS: [u64; 2] = [0x1200, 0x0b40];
/// InfiniBand in its two places, and fabric controllers.
const FABRICS: [u64; 3] = [0x0207, 0x0c06, 0x0208];

/// The class and subclass, without the programming interface.
fn is_among(function: &Object, classes: &[u64]) -> bool {
    function.get(pci_function::CLASS).is_some_and(|class| classes.contains(&(class >> 8)))
}

pub fn is_network(function: &Object) -> bool {
    function.get(pci_function::CLASS).is_some_and(|class| class >> 16 == NETWORK)
        || is_fabric(function)
}

pub fn is_fabric(function: &Object) -> bool {
    is_among(function, &FABRICS)
}

pub fn is_display(function: &Object) -> bool {
    is_among(function, &DISPLAYS)
}

pub fn is_accelerator(function: &Object) -> bool {
    is_among(function, &ACCELERATORS)
}

pub fn is_bridge(function: &Object) -> bool {
    is_among(function, &[BRIDGE])
}

/// The read that went wrong, if one keeps a function from being recognised.
pub fn why_unidentified(function: &Object) -> Option<&Absence> {
    let keys = [pci_function::CLASS, pci_function::VENDOR_ID, pci_function::DEVICE_ID];
    keys.into_iter().filter_map(|key| function.absence(key)).find(|it| it.is_trouble())
}

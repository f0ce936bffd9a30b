//! The kinds that the plugin's own manifest declares under `[[reads]]`.

use crate::{Key, Kind, host, value::Text};

/// What each `*` of `folders` has matched, joined by `/`.
pub const FOLDER: Key<Text> = Key::new("folder");
/// The address of the PCI function above the folder.
pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");

/// Its other keys are made with [`Key::new`].
pub const fn kind(name: &'static str) -> Kind {
    Kind { ask: host::reads::objects, is_later: true, name }
}

//! The kinds that the plugin's own manifest declares under `[[reads]]`.

pub use probe_host_model::finding::{FOLDER, PCI_ADDRESS};

use crate::{Kind, host};

/// Its other keys are made with [`Key::new`].
pub const fn kind(name: &'static str) -> Kind {
    Kind { ask: host::reads::objects, is_later: true, name }
}

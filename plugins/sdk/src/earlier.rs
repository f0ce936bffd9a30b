//! The snapshot that the user named for a `snapshot` option.

use crate::{Answer, Kind, host};

/// An earlier snapshot of the same node.
pub struct Earlier {
    option: &'static str,
    /// How long before this run, or before the snapshot of `--from`, it was taken.
    pub seconds_ago: u64,
}

impl Earlier {
    /// `None` if the user named none.
    pub fn named_by(option: &'static str) -> Option<Self> {
        Some(Self { option, seconds_ago: host::earlier::seconds_ago(option)? })
    }

    /// An object that is still the same device has the same id as it has now.
    pub fn all(&self, kind: Kind) -> Answer {
        self.all_named(kind.name)
    }

    /// The same, for a kind that is known only by name.
    pub fn all_named(&self, kind: &str) -> Answer {
        host::earlier::objects(self.option, kind).into()
    }
}

//! The GPUs that a layer lacks. Runtimes leave GPUs out without a word.

use std::fmt;

use serde::Serialize;

use super::Layer;
use crate::{join::PciAddress, repeats, text};

/// GPUs, or partitions, that a layer lacks for one cause.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Missing {
    /// The layer that lacks them.
    pub layer: Layer,
    /// Empty if nothing says which they are.
    pub addresses: Vec<PciAddress>,
    /// With what to do.
    pub cause: String,
    /// Whose doing it is.
    #[serde(skip)]
    pub blame: Blame,
}

/// Whose doing it is that a layer lacks a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blame {
    /// It is kept from the caller on purpose, so nothing is wrong with the node.
    Caller,
    /// The caller's variables should not hide it, but may.
    Either,
    /// Something is wrong with the node.
    Node,
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let addresses = Vec::from_iter(self.addresses.iter().map(PciAddress::to_string)).join(", ");
        let which = if addresses.is_empty() { "some GPUs" } else { &addresses };
        write!(f, "{} does not see {which}: {}", self.layer.title(), text::one_line(&self.cause))
    }
}

/// Whose doing it is, and the cause with what to do.
pub(super) type Why = (Blame, String);

impl Missing {
    pub(super) fn by_cause(layer: Layer, gpus: Vec<(Option<PciAddress>, Why)>) -> Vec<Self> {
        let missing = |alike: Vec<(_, Why)>| {
            let (blame, cause) = alike[0].1.clone();
            Self { layer, addresses: alike.iter().filter_map(|it| it.0).collect(), cause, blame }
        };
        repeats::group(gpus, |(_, why)| why.clone()).into_iter().map(missing).collect()
    }
}

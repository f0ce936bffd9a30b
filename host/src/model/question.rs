//! What is asked of a source, and what comes back.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Fault, Object};

/// A request for the objects of one kind, or only for the children of some parents.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Question {
    pub kind: String,
    pub parents: Option<BTreeSet<String>>,
    /// Keys and values, for a source that takes them.
    pub hints: Vec<(String, String)>,
}

impl Question {
    pub fn all(kind: &str) -> Self {
        Self { kind: kind.into(), parents: None, hints: Vec::new() }
    }

    pub fn covers(&self, parent: Option<&str>) -> bool {
        match &self.parents {
            Some(parents) => parent.is_some_and(|parent| parents.contains(parent)),
            None => true,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    pub objects: Vec<Object>,
    pub fault: Option<Fault>,
}

impl From<Fault> for Answer {
    fn from(fault: Fault) -> Self {
        Self { objects: Vec::new(), fault: Some(fault) }
    }
}

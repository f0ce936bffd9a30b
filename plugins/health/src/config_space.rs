//! The config space of the functions above the node's devices, which several checks need.

use std::{cell::RefCell, rc::Rc};

use crate::prelude::*;

/// By the function's id. Handing an object into the sandbox is most of what a replay costs, so each comes once.
#[derive(Default)]
pub struct ConfigSpaces(RefCell<BTreeMap<String, Rc<Object>>>);

impl ConfigSpaces {
    /// Reads those that have not arrived yet. A fault makes the check unknown.
    pub fn read<'a>(&self, functions: impl Iterator<Item = &'a Object>, verdict: &mut Verdict) {
        let unread = functions.filter(|function| !self.0.borrow().contains_key(&function.id));
        self.keep(verdict.take(pci_config::KIND.children_of(unread)).into_iter());
    }

    pub fn keep(&self, configs: impl Iterator<Item = Object>) {
        self.0.borrow_mut().extend(configs.filter_map(|it| Some((it.parent.clone()?, it.into()))));
    }

    pub fn of(&self, function: Option<&Object>) -> Option<Rc<Object>> {
        self.0.borrow().get(&function?.id).cloned()
    }
}

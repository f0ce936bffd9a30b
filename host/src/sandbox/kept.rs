//! What is costly to make, made once for all threads.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Mutex},
};

use anyhow::Result;

use crate::threads::locked;

pub struct Kept<K, V>(Mutex<HashMap<K, Arc<Mutex<Option<V>>>>>);

impl<K, V> Default for Kept<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Kept<K, V> {
    /// Only threads that want the same key wait for `make`. A failure is not kept.
    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        let slot = locked(&self.0).entry(key).or_default().clone();
        let mut slot = locked(&slot);
        match &*slot {
            Some(value) => Ok(value.clone()),
            None => Ok(slot.insert(make()?).clone()),
        }
    }
}

//! Many nodes' snapshots, kept small: like nodes have like objects, and each is stored once.

use std::time::SystemTime;

use super::{
    QuickMap,
    digest::{Digest, Entry, Hardware, SubjectKey},
    state::State,
};

/// Something that several nodes have under one name.
pub(super) struct Subject {
    pub key: SubjectKey,
    pub parent: Option<usize>,
    pub completeness: Option<usize>,
    /// Whether a node that lacks it is odd for that.
    pub is_object: bool,
    /// Each state, and the nodes that have it.
    pub states: QuickMap<State, Vec<u32>>,
    /// How many nodes have it.
    pub count: usize,
}

impl Subject {
    pub fn nodes(&self) -> impl Iterator<Item = u32> {
        self.states.values().flatten().copied()
    }
}

#[derive(Default)]
pub struct Fleet {
    pub nodes: Vec<String>,
    pub times: Vec<Option<SystemTime>>,
    pub(super) hardware: QuickMap<Hardware, Vec<u32>>,
    pub(super) subjects: Vec<Subject>,
    places: QuickMap<SubjectKey, usize>,
}

impl Fleet {
    /// Nodes with an `own_kind` are compared only with those that have the same.
    pub fn add(&mut self, digest: Digest, own_kind: Option<usize>) {
        let node = self.nodes.len() as u32;
        self.nodes.push(digest.node);
        self.times.push(digest.time);
        self.hardware.entry(Hardware { own_kind, ..digest.hardware }).or_default().push(node);
        let mut places = Vec::with_capacity(digest.entries.len());
        for Entry { key, parent, completeness, is_object, state } in digest.entries {
            let place = *self.places.entry(key).or_insert_with_key(|key| {
                let [parent, completeness] = [parent, completeness].map(|it| Some(places[it?]));
                let (key, states) = (key.clone(), QuickMap::default());
                self.subjects.push(Subject {
                    key,
                    parent,
                    completeness,
                    is_object,
                    states,
                    count: 0,
                });
                self.subjects.len() - 1
            });
            places.push(place);
            self.subjects[place].count += 1;
            self.subjects[place].states.entry(state).or_default().push(node);
        }
    }
}

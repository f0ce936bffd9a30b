//! Sums a log up in events. Like messages about one device are one event, so a longer log takes no more memory.

use std::collections::BTreeMap;

use super::{
    patterns::{
        Meaning, NVIDIA_LOADS, PATTERNS, Pattern, Severity, UNKNOWN_XID, XID_DETAILS, XIDS,
    },
    record::{Entry, Moment, Record},
    template::{Captures, Template},
};
use crate::model::PciAddress;

/// A real node has some dozens. Past this only faults are added, and past twice this none.
const MAX_EVENTS: usize = 1024;
const KEPT_BYTES: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Code {
    Number(u32),
    Word(&'static str),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub address: Option<PciAddress>,
    pub code: Code,
    pub severity: Severity,
    pub event_type: &'static str,
    pub place: Vec<u8>,
}

pub struct Event {
    pub meaning: Meaning,
    pub count: u64,
    pub first: Moment,
    pub last: Moment,
    pub is_over: bool,
    /// Its latest.
    pub message: Vec<u8>,
}

#[derive(Default)]
pub struct Summary {
    pub events: BTreeMap<Key, Event>,
    pub records: u64,
    pub garbled: u64,
    /// Messages that [`MAX_EVENTS`] left out.
    pub left_out: u64,
    pub has_gap: bool,
    pub first: Option<Moment>,
    pub last: Option<Moment>,
    pub nvidia_load: Option<Moment>,
}

pub struct Classifier {
    templates: Vec<Template>,
    /// For each first byte, the patterns that may match.
    candidates: Vec<Vec<usize>>,
    details: Vec<Template>,
}

impl Default for Classifier {
    fn default() -> Self {
        let templates = Vec::from_iter(PATTERNS.iter().map(|it| Template::new(it.template)));
        let starting =
            |byte| (0..templates.len()).filter(|&it| templates[it].may_start_with(byte)).collect();
        let details = XID_DETAILS.iter().map(|(_, it)| Template::new(it.template)).collect();
        Self { candidates: (0..=u8::MAX).map(starting).collect(), templates, details }
    }
}

impl Classifier {
    fn classify<'a>(&self, text: &'a [u8]) -> Option<(&'static Pattern, Meaning, Captures<'a>)> {
        let mut candidates = self.candidates[usize::from(*text.first()?)].iter();
        let (pattern, found) =
            candidates.find_map(|&it| Some((&PATTERNS[it], self.templates[it].matches(text)?)))?;
        let (None, Some(xid)) = (pattern.meaning, found.code) else {
            return Some((pattern, pattern.meaning?, found));
        };
        let mut details = XID_DETAILS.iter().zip(&self.details);
        if let Some(((_, detail), _)) =
            details.find(|((xids, _), it)| xids.contains(&xid) && it.matches(text).is_some())
        {
            return Some((detail, detail.meaning?, found));
        }
        let row = XIDS.iter().find(|(xids, _)| xids.contains(&xid));
        Some((pattern, row.map_or(UNKNOWN_XID, |row| row.1), found))
    }
}

impl Code {
    /// A row's code is text, and must be the same as a number that a message has.
    fn of(text: &'static str) -> Self {
        text.parse().map_or(Self::Word(text), Self::Number)
    }
}

impl Summary {
    pub fn add(&mut self, classifier: &Classifier, entry: Entry) {
        match entry {
            Entry::Gap => self.has_gap = true,
            Entry::Garbled => self.garbled += 1,
            Entry::Record(record) => {
                self.records += 1;
                self.first.get_or_insert(record.moment);
                self.last = self.last.max(Some(record.moment));
                if record.is_the_kernels && record.text.starts_with(NVIDIA_LOADS.as_bytes()) {
                    self.nvidia_load = Some(record.moment);
                } else if record.is_the_kernels {
                    self.add_event(classifier, &record);
                }
            }
        }
    }

    fn add_event(&mut self, classifier: &Classifier, &Record { moment, text, .. }: &Record) {
        let Some((pattern, meaning, found)) = classifier.classify(text) else { return };
        // Drivers also report that they have found 0 errors.
        let count @ 1.. = found.count.unwrap_or(1) else { return };
        let key = Key {
            address: found.address,
            code: found.code.map_or_else(|| Code::of(pattern.code), Code::Number),
            severity: meaning.severity,
            event_type: pattern.event_type,
            place: start_of(found.place).into(),
        };
        for code in pattern.ends.iter().map(|it| Code::of(it)) {
            let first = Key { code, severity: Severity::Fault, place: Vec::new(), ..key };
            let like = self
                .events
                .range_mut(first..)
                .take_while(|(it, _)| (it.address, it.code) == (key.address, code));
            like.filter(|(it, _)| it.event_type == key.event_type)
                .for_each(|(_, event)| event.is_over = true);
        }
        let room = if meaning.severity == Severity::Fault { 2 * MAX_EVENTS } else { MAX_EVENTS };
        if self.events.len() >= room && !self.events.contains_key(&key) {
            self.left_out += 1;
            return;
        }
        let new = || Event {
            meaning,
            count: 0,
            first: moment,
            last: moment,
            is_over: false,
            message: Vec::new(),
        };
        let event = self.events.entry(key).or_insert_with(new);
        (event.count, event.last, event.is_over) =
            (event.count.saturating_add(count), event.last.max(moment), false);
        start_of(text).clone_into(&mut event.message);
    }
}

fn start_of(text: &[u8]) -> &[u8] {
    &text[..text.len().min(KEPT_BYTES)]
}

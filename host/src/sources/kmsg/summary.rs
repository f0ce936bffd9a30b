//! Sums a log up in events. Like messages about one device are one event, so a longer log takes no more memory.

use std::{
    collections::{BTreeMap, BTreeSet, btree_map},
    mem,
};

use super::{
    forms::{self, Entry, Moment, Record},
    rules::{Classifier, Code, Message, Ruling},
};
use crate::model::{PciAddress, RecordPart, Severity};

/// A real node has some dozens. Each time that there are so many more, new ones are told apart by less.
const MANY_EVENTS: usize = 1024;
const KEPT_BYTES: usize = 400;
const MAX_HOSTS: usize = 16;
/// No event, but the time from which a GPU's links and fabric come up.
const NVIDIA_LOADS: &[u8] = b"NVRM: loading NVIDIA UNIX ";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key<'r> {
    pub is_of_an_earlier_boot: bool,
    pub address: Option<PciAddress>,
    pub code: Code<'r>,
    pub severity: Severity,
    pub event_type: &'r str,
    pub place: Vec<u8>,
}

#[derive(Clone)]
pub struct Event<'r> {
    /// Of its weightiest message, and of those the latest.
    pub ruling: Ruling<'r>,
    pub message: Vec<u8>,
    pub count: u64,
    pub first: Moment,
    pub last: Moment,
    pub first_stamp: Vec<u8>,
    pub last_stamp: Vec<u8>,
    pub is_over: bool,
}

impl<'r> Event<'r> {
    /// With no message counted yet.
    pub fn new(ruling: Ruling<'r>, moment: Moment, stamp: &[u8]) -> Self {
        Self {
            ruling,
            message: Vec::new(),
            count: 0,
            first: moment,
            last: moment,
            first_stamp: start_of(stamp).into(),
            last_stamp: Vec::new(),
            is_over: false,
        }
    }
}

type Events<'r> = BTreeMap<Key<'r>, Event<'r>>;

/// The first line of the latest record of several lines.
struct Head<'r> {
    key: Key<'r>,
    set: usize,
    /// Its event as it was before, to go back to when a detail takes its place. `None` once one has.
    before: Option<Option<Event<'r>>>,
    has_an_outcome: bool,
}

#[derive(Default)]
pub struct Summary<'r> {
    events: Events<'r>,
    of_earlier_sections: Events<'r>,
    is_in_an_earlier_boot: bool,
    head: Option<Head<'r>>,
    pub records: u64,
    pub garbled: u64,
    pub has_gap: bool,
    pub hosts: BTreeSet<Vec<u8>>,
    pub first: Option<Moment>,
    pub last: Option<Moment>,
    pub nvidia_load: Option<Moment>,
}

impl<'r> Summary<'r> {
    pub fn add(&mut self, classifier: &Classifier<'r>, entry: Entry) {
        match entry {
            Entry::Gap => self.has_gap = true,
            Entry::Garbled => self.garbled += 1,
            Entry::Foreign(moment) => self.count(moment),
            Entry::Boot => self.end_the_boot(),
            Entry::Section { is_of_an_earlier_boot } => {
                self.end_the_section();
                self.is_in_an_earlier_boot = is_of_an_earlier_boot;
            }
            Entry::Unmarked(record) => match self.add_event(classifier, &record, false) {
                true => self.count(record.moment),
                false => self.garbled += u64::from(record.stamp.is_empty()),
            },
            Entry::Record(record) => {
                self.has_gap |= record.is_raw && self.records == 0 && record.moment.sequence > 0;
                self.count(record.moment);
                if !record.host.is_empty()
                    && self.hosts.len() < MAX_HOSTS
                    && !self.hosts.contains(record.host)
                {
                    self.hosts.insert(record.host.into());
                }
                if record.text.starts_with(NVIDIA_LOADS) {
                    self.nvidia_load = Some(record.moment);
                } else if !record.is_raw && forms::starts_a_boot(record.text) {
                    self.end_the_boot();
                } else {
                    self.add_event(classifier, &record, true);
                }
            }
        }
    }

    /// Ends the summing up.
    pub fn take_events(&mut self) -> Events<'r> {
        self.end_the_section();
        mem::take(&mut self.of_earlier_sections)
    }

    fn count(&mut self, moment: Moment) {
        self.records += 1;
        self.first.get_or_insert(moment);
        self.last = self.last.max(Some(moment));
    }

    fn end_the_boot(&mut self) {
        (self.head, self.nvidia_load) = (None, None);
        // The earlier boots' keys sort last.
        while let Some(entry) =
            self.events.first_entry().filter(|it| !it.key().is_of_an_earlier_boot)
        {
            let (key, event) = entry.remove_entry();
            match self.events.entry(Key { is_of_an_earlier_boot: true, ..key }) {
                btree_map::Entry::Vacant(place) => drop(place.insert(event)),
                btree_map::Entry::Occupied(mut place) => {
                    let Event { count, first, first_stamp, .. } = place.get().clone();
                    place.insert(Event {
                        count: count.saturating_add(event.count),
                        first,
                        first_stamp,
                        ..event
                    });
                }
            }
        }
    }

    /// Each section may tell of the same events, so the one that has seen most of an event counts.
    fn end_the_section(&mut self) {
        self.head = None;
        for (key, event) in mem::take(&mut self.events) {
            let key = with_room_in(&self.of_earlier_sections, key);
            if self.of_earlier_sections.get(&key).is_none_or(|it| it.count <= event.count) {
                self.of_earlier_sections.insert(key, event);
            }
        }
    }

    /// Gives whether a rule knows the message.
    fn add_event(
        &mut self,
        classifier: &Classifier<'r>,
        record: &Record,
        is_certain: bool,
    ) -> bool {
        let &Record { moment, stamp, text, .. } = record;
        let after = self.head.as_ref().map(|it| it.key.code);
        let Some((ruling, found)) = classifier.classify(Message { text, after, is_certain }) else {
            return false;
        };
        // Drivers also report that they have found 0 errors.
        let count @ 1.. = found.count.unwrap_or(1) else { return true };
        let key = Key {
            is_of_an_earlier_boot: self.is_in_an_earlier_boot,
            address: found.address,
            code: ruling.code,
            severity: ruling.case.severity,
            event_type: ruling.event_type(),
            place: start_of(found.place).into(),
        };
        if !ruling.case.ends.is_empty() {
            self.end(&key, &ruling);
        }
        let key = with_room_in(&self.events, key);
        self.follow_the_record(&key, &ruling);

        let event = self.events.entry(key).or_insert_with(|| Event::new(ruling, moment, stamp));
        (event.count, event.last, event.is_over) =
            (event.count.saturating_add(count), event.last.max(moment), false);
        start_of(stamp).clone_into(&mut event.last_stamp);
        if ruling.case.weight >= event.ruling.case.weight {
            event.ruling = ruling;
            start_of(text).clone_into(&mut event.message);
        }
        true
    }

    fn follow_the_record(&mut self, key: &Key<'r>, ruling: &Ruling) {
        match ruling.rule.part {
            Some(RecordPart::Head) => {
                let before = Some(self.events.get(key).cloned());
                self.head =
                    Some(Head { key: key.clone(), set: ruling.set, before, has_an_outcome: false });
            }
            // With no case chosen by the head, the head is another record's.
            Some(RecordPart::Detail) if !ruling.case.after.is_empty() => {
                let Some(head) = self.head.as_mut().filter(|it| it.set == ruling.set) else {
                    return;
                };
                let replaced = mem::replace(&mut head.key, key.clone());
                match head.before.take().filter(|_| replaced.address.is_none()) {
                    Some(Some(event)) => drop(self.events.insert(replaced, event)),
                    Some(None) => drop(self.events.remove(&replaced)),
                    None => {}
                }
            }
            Some(RecordPart::Outcome) => {
                self.head.iter_mut().for_each(|it| it.has_an_outcome = true)
            }
            _ => {}
        }
    }

    fn end(&mut self, by: &Key<'r>, ruling: &Ruling<'r>) {
        // A card has its port's domain and a higher bus, and all its functions recover together.
        let may_be_below = |it: &PciAddress| {
            by.address.is_some_and(|port| port.domain == it.domain && port.bus < it.bus)
        };
        let is_an_outcome = ruling.rule.part == Some(RecordPart::Outcome);
        let head = self.head.as_ref().filter(|it| is_an_outcome && !it.has_an_outcome);
        let card = head.and_then(|it| it.key.address).filter(may_be_below);
        let functions = card
            .into_iter()
            .flat_map(|it| (0..8).map(move |function| Some(PciAddress { function, ..it })));
        for address in functions.chain([by.address]) {
            for code in ruling.case.ends.iter().map(|it| Code::of(it)) {
                let first = Key {
                    address,
                    code,
                    severity: Severity::Fault,
                    event_type: "",
                    place: Vec::new(),
                    ..*by
                };
                let is_like = |it: &Key| {
                    (it.is_of_an_earlier_boot, it.address, it.code)
                        == (by.is_of_an_earlier_boot, address, code)
                };
                let like =
                    self.events.range_mut::<Key, _>(first..).take_while(|(it, _)| is_like(it));
                like.filter(|(it, event)| {
                    it.event_type == by.event_type && event.ruling.set == ruling.set
                })
                .for_each(|(_, event)| event.is_over = true);
            }
        }
    }
}

/// In a flood no message is left out: a new one loses its place, then its number, then its device. A fault does so last.
fn with_room_in<'r>(events: &Events<'r>, mut key: Key<'r>) -> Key<'r> {
    let allowance = if key.severity == Severity::Fault { 3 } else { 0 };
    let steps = (events.len() / MANY_EVENTS).saturating_sub(allowance);
    for step in 0..steps.min(3) {
        match step {
            _ if events.contains_key(&key) => break,
            0 => key.place.clear(),
            1 if matches!(key.code, Code::Number(_)) => key.code = Code::Word("other"),
            1 => {}
            _ => key.address = None,
        }
    }
    key
}

fn start_of(text: &[u8]) -> &[u8] {
    &text[..text.len().min(KEPT_BYTES)]
}

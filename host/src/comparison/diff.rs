//! What changed between two snapshots.

use std::{
    collections::{HashMap, HashSet},
    fmt,
};

use serde::Serialize;

use super::{
    matching::{Matching, Side},
    shown::Shown,
    things::{self, Field, Thing},
};
use crate::{
    inventory::Class,
    snapshot::format::{File, Raw},
};

/// These only repeat that a card has moved.
const PLACE_KEYS: [&str; 4] = ["pci_address", "upstream", "bus_info", "hardware"];
/// These repeat other attributes at great length, or are new with each boot or process.
const LEFT_OUT: [(&str, &str); 5] = [
    ("pci-vpd", "raw"),
    ("fabric-texts", "dump"),
    ("fabric-texts", "src_addr"),
    ("fabric-texts", "dest_addr"),
    ("kernel", "boot_id"),
];

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    Removed,
    Added,
    Moved,
    Replaced,
    Changed,
    /// A counter rose.
    Counted,
    /// A counter began again, so it has counted at least its new value.
    Reset,
}

#[derive(Serialize)]
pub struct Change {
    pub change: Event,
    pub source: String,
    pub kind: String,
    pub subject: String,
    pub field: Option<String>,
    pub old: Shown,
    pub new: Shown,
}

pub fn changes(old: &File<Raw>, new: &File<Raw>, with_counters: bool) -> Vec<Change> {
    let has_identities = old.redaction == new.redaction;
    let sides = [old, new].map(|file| Side::new(things::of(file), has_identities));
    let boots = sides.each_ref().map(|side| {
        side.things.iter().find(|it| it.kind() == "kernel").and_then(|it| it.text("boot_id"))
    });
    let has_rebooted = has_identities && matches!(&boots, [Some(old), Some(new)] if old != new);
    let mut diff = Diff { changes: Vec::new(), has_identities, with_counters, has_rebooted };
    diff.sources(old, new);

    let [before, after] = &sides;
    let matching = Matching::of(before, after);
    diff.unmatched(Event::Removed, before, (after, new), |index| {
        matching.pairs.contains_key(&index)
    });
    diff.unmatched(Event::Added, after, (before, old), |index| matching.taken.contains(&index));

    let mut replaced = HashSet::new();
    for (index, was) in before.things.iter().enumerate() {
        let Some(&twin) = matching.pairs.get(&index) else { continue };
        let is = &after.things[twin];
        if was.is_pci_function() && was.name != is.name {
            let subject = after.describe(twin);
            diff.changes
                .push(Change { subject, ..change(Event::Moved, is, &*was.name, &*is.name) });
        } else if was.is_pci_function() && matching.is_replaced(index, twin) {
            let (old, new) = (before.describe(index), after.describe(twin));
            diff.changes.push(change(Event::Replaced, is, &*old, &*new));
            replaced.insert(index);
        }
        let function = before.function_of(index);
        let has_moved = (function.zip(after.function_of(twin)))
            .is_some_and(|(old, new)| before.things[old].name != after.things[new].name);
        diff.fields(was, is, has_moved, function.is_some_and(|it| replaced.contains(&it)));
    }

    // Several sources can see one change.
    let (mut changes, mut said) = (diff.changes, HashSet::new());
    changes.retain(|change| said.insert(change.to_string()));
    changes.sort_by_key(|change| change.change.min(Event::Counted));
    changes
}

struct Diff {
    changes: Vec<Change>,
    /// Whether pseudonyms, if any, are of one key.
    has_identities: bool,
    with_counters: bool,
    has_rebooted: bool,
}

impl Diff {
    fn sources(&mut self, old: &File<Raw>, new: &File<Raw>) {
        for (name, was) in &old.sources {
            let Some(is) = new.sources.get(name) else { continue };
            let fields = things::source_fields(was).into_iter().zip(things::source_fields(is));
            for ((field, old), (_, new)) in fields.filter(|(old, new)| old != new) {
                self.changes.push(Change {
                    change: Event::Changed,
                    source: name.clone(),
                    kind: "source".into(),
                    subject: format!("source {name}"),
                    field: Some(field.into()),
                    old: Shown(old.into()),
                    new: Shown(new.into()),
                });
            }
        }
    }

    /// The objects that only one side has, if the other could have seen them.
    fn unmatched(
        &mut self,
        event: Event,
        side: &Side,
        (other_side, other): (&Side, &File<Raw>),
        is_matched: impl Fn(usize) -> bool,
    ) {
        let complete = things::answers(other).filter(|(_, answer)| answer.fault.is_none());
        let complete = HashSet::<_>::from_iter(complete.map(|(source, it)| (source, &*it.kind.0)));
        let excluded = other_side.exclusions();
        for (index, thing) in side.things.iter().enumerate() {
            if !is_matched(index)
                && thing.parent.is_none_or(&is_matched)
                && !thing.is_detail
                && complete.contains(&(thing.source, thing.kind()))
                && !side.is_within(index, &excluded)
                && (self.has_identities || things::without_addresses(&thing.name) == thing.name)
            {
                let is_function = thing.is_pci_function();
                let what = if is_function { side.describe(index) } else { thing.kind().into() };
                let mut change = change(event, thing, Shown::default(), &*what);
                if event == Event::Removed {
                    std::mem::swap(&mut change.old, &mut change.new);
                }
                self.changes.push(change);
            }
        }
    }

    fn fields(&mut self, was: &Thing, is: &Thing, has_moved: bool, is_replaced: bool) {
        let is_compared = |field: &Field| match field.class {
            _ if LEFT_OUT.contains(&(is.kind(), field.key)) => false,
            Class::Counter => self.with_counters && !is_replaced,
            Class::Identity => self.has_identities && !is_replaced,
            _ if field.key == "address" => !is.is_pci_function(),
            _ => !(has_moved && PLACE_KEYS.contains(&field.key)),
        };
        let mut old = HashMap::new();
        was.fields().for_each(|field| _ = old.entry(field.key).or_insert(field.json));
        let mut seen = HashSet::new();
        for field in is.fields().filter(is_compared).filter(|field| seen.insert(field.key)) {
            // After a boot, even the same count is a new one.
            let is_anew = self.has_rebooted
                && field.class == Class::Counter
                && field.json.parse::<u64>().is_ok_and(|it| it > 0);
            // A key that only one side has is a later release's.
            let Some(json) = old.get(field.key).filter(|&&json| is_anew || json != field.json)
            else {
                continue;
            };
            let (Some(old), Some(new)) =
                (Shown::of(field.key, json), Shown::of(field.key, field.json))
            else {
                continue;
            };
            let event = match old.0.as_u64().zip(new.0.as_u64()) {
                Some(_) if is_anew => Event::Reset,
                _ if old.is_like(&new, field.is_size && field.class != Class::Counter) => continue,
                Some((old, new)) if field.class == Class::Counter => {
                    if new < old || self.has_rebooted { Event::Reset } else { Event::Counted }
                }
                _ => Event::Changed,
            };
            self.changes
                .push(Change { field: Some(field.key.into()), ..change(event, is, old, new) });
        }
    }
}

fn change(change: Event, thing: &Thing, old: impl Into<Shown>, new: impl Into<Shown>) -> Change {
    Change {
        change,
        source: thing.source.into(),
        kind: thing.kind().into(),
        subject: thing.name.clone(),
        field: None,
        old: old.into(),
        new: new.into(),
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { subject, old, new, .. } = self;
        let field = self.field.as_deref().unwrap_or_default();
        match self.change {
            Event::Removed => write!(f, "removed   {subject} ({old})"),
            Event::Added => write!(f, "added     {subject} ({new})"),
            Event::Moved => write!(f, "moved     {subject}: {old} -> {new}"),
            Event::Replaced => write!(f, "replaced  {subject}: {old} -> {new}"),
            Event::Changed => write!(f, "changed   {field} of {subject}: {old} -> {new}"),
            Event::Counted => {
                let rise = new.0.as_u64().zip(old.0.as_u64()).map_or(0, |(new, old)| new - old);
                write!(f, "counted   {field} of {subject}: +{rise}")
            }
            Event::Reset => write!(f, "reset     {field} of {subject}: {new} since, from {old}"),
        }
    }
}

//! What changed between two snapshots.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    time::Duration,
};

use serde::Serialize;

use super::{
    matching::Matching,
    node::Compared,
    objects::{self, Field, Meaning, NamedObject},
    value::FieldValue,
};
use crate::{
    model::{Class, Trait},
    snapshot::format::{File, Raw},
    sources::{ledger, system::kinds::KERNEL},
};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    Rebooted,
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
    pub old: FieldValue,
    pub new: FieldValue,
}

pub fn changes(old: &File<Raw>, new: &File<Raw>, with_counters: bool) -> Vec<Change> {
    let has_identities = old.redaction == new.redaction;
    let nodes = [old, new].map(|file| Compared::of(file, has_identities));
    let boots = nodes.each_ref().map(Compared::boot_id);
    let has_rebooted = has_identities && matches!(&boots, [Some(old), Some(new)] if old != new);
    let mut diff = Diff { changes: Vec::new(), has_identities, with_counters, has_rebooted };
    diff.sources(old, new);
    if has_rebooted && old.node == new.node {
        diff.changes.extend(reboot(new, &nodes[1]));
    }

    let [before, after] = &nodes;
    let matching = Matching::of(before, after);
    diff.unmatched(Event::Removed, before, (after, new), |index| {
        matching.pairs.contains_key(&index)
    });
    diff.unmatched(Event::Added, after, (before, old), |index| matching.taken.contains(&index));

    let mut replaced = HashSet::new();
    for (index, was) in before.objects.iter().enumerate() {
        let Some(&twin) = matching.pairs.get(&index) else { continue };
        let is = &after.objects[twin];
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
            .is_some_and(|(old, new)| before.objects[old].name != after.objects[new].name);
        diff.fields(was, is, has_moved, function.is_some_and(|it| replaced.contains(&it)));
    }

    // Several sources can see one change.
    let (mut changes, mut said) = (diff.changes, HashSet::new());
    changes.retain(|change| said.insert(change.to_string()));
    changes.sort_by_key(|change| change.change.min(Event::Counted));
    changes
}

/// Its new value is the date of the boot, if that is known.
fn reboot(file: &File<Raw>, node: &Compared) -> Option<Change> {
    let kernel = node.objects.iter().find(|it| it.is(KERNEL))?;
    let date = || {
        let uptime = kernel.json(const { KERNEL.key("uptime") })?;
        let time = humantime::parse_rfc3339(&file.time).ok()?;
        Some(ledger::date(time.checked_sub(Duration::from_secs(uptime.parse().ok()?))?))
    };
    let change = change(Event::Rebooted, kernel, FieldValue::default(), FieldValue(date().into()));
    Some(Change { subject: "the node".into(), ..change })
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
            let fields = objects::source_fields(was).into_iter().zip(objects::source_fields(is));
            for ((field, old), (_, new)) in fields.filter(|(old, new)| old != new) {
                self.changes.push(Change {
                    change: Event::Changed,
                    source: name.clone(),
                    kind: "source".into(),
                    subject: format!("source {name}"),
                    field: Some(field.into()),
                    old: FieldValue(old.into()),
                    new: FieldValue(new.into()),
                });
            }
        }
    }

    /// The objects that only one side has, if the other could have seen them.
    fn unmatched(
        &mut self,
        event: Event,
        node: &Compared,
        (other_node, other): (&Compared, &File<Raw>),
        is_matched: impl Fn(usize) -> bool,
    ) {
        let complete = objects::answers(other).filter(|(_, answer)| answer.fault.is_none());
        let complete = HashSet::<_>::from_iter(complete.map(|(source, it)| (source, &*it.kind.0)));
        let excluded = other_node.exclusions();
        for (index, object) in node.objects.iter().enumerate() {
            if !is_matched(index)
                && object.parent.is_none_or(&is_matched)
                && !object.is_detail
                && complete.contains(&(object.source(), object.kind()))
                && !node.is_within(index, &excluded)
                && (self.has_identities || objects::without_addresses(&object.name) == object.name)
            {
                let is_function = object.is_pci_function();
                let what = if is_function { node.describe(index) } else { object.kind().into() };
                let mut change = change(event, object, FieldValue::default(), &*what);
                if event == Event::Removed {
                    std::mem::swap(&mut change.old, &mut change.new);
                }
                self.changes.push(change);
            }
        }
    }

    fn fields(&mut self, was: &NamedObject, is: &NamedObject, has_moved: bool, is_replaced: bool) {
        let is_compared =
            |&Field { meaning: Meaning { class, traits, .. }, .. }: &Field| match class {
                _ if traits.has(Trait::Transient) => false,
                Class::Counter => self.with_counters && !is_replaced,
                Class::Identity => self.has_identities && !is_replaced,
                _ => !(has_moved && (traits.has(Trait::Place) || traits.has(Trait::Function))),
            };
        let mut old = HashMap::new();
        was.fields().for_each(|field| _ = old.entry(field.key).or_insert(field.json));
        let mut seen = HashSet::new();
        for field in is.fields().filter(is_compared).filter(|field| seen.insert(field.key)) {
            let Meaning { class, is_size, .. } = field.meaning;
            // After a boot, even the same count is a new one.
            let is_anew = self.has_rebooted
                && class == Class::Counter
                && field.json.parse::<u64>().is_ok_and(|it| it > 0);
            // A key that only one side has is a later release's.
            let Some(json) = old.get(field.key).filter(|&&json| is_anew || json != field.json)
            else {
                continue;
            };
            let (Some(old), Some(new)) =
                (FieldValue::of(json, field.meaning), FieldValue::of(field.json, field.meaning))
            else {
                continue;
            };
            let event =
                match old.0.as_u64().zip(new.0.as_u64()) {
                    Some(_) if is_anew => Event::Reset,
                    _ if old.is_like(&new, is_size && class != Class::Counter) => continue,
                    Some((old, new)) if class == Class::Counter => {
                        if new < old || self.has_rebooted { Event::Reset } else { Event::Counted }
                    }
                    _ => Event::Changed,
                };
            self.changes
                .push(Change { field: Some(field.key.into()), ..change(event, is, old, new) });
        }
    }
}

fn change(
    change: Event,
    object: &NamedObject,
    old: impl Into<FieldValue>,
    new: impl Into<FieldValue>,
) -> Change {
    Change {
        change,
        source: object.source().into(),
        kind: object.kind().into(),
        subject: object.name.clone(),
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
            Event::Rebooted if new.0.is_null() => write!(f, "rebooted  {subject}"),
            Event::Rebooted => write!(f, "rebooted  {subject}, at {new}"),
            Event::Removed => write!(f, "removed   {subject} ({old})"),
            Event::Added => write!(f, "added     {subject} ({new})"),
            Event::Moved => write!(f, "moved     {subject}: {old} -> {new}"),
            Event::Replaced => write!(f, "replaced  {subject}: {old} -> {new}"),
            Event::Changed => write!(f, "changed   {field} of {subject}: {old} -> {new}"),
            Event::Counted => {
                let rise = new.0.as_u64().zip(old.0.as_u64()).map_or(0, |(new, old)| new - old);
                write!(f, "counted   {field} of {subject}: +{rise}")
            }
            Event::Reset => {
                write!(f, "reset     {field} of {subject}: {new} since the reset, {old} before")
            }
        }
    }
}

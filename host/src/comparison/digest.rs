//! What `fleet` keeps of one snapshot.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet, HashMap},
    path::Path,
    time::SystemTime,
};

use anyhow::Result;

use super::things::{self, Thing, without_addresses};
use crate::{
    inventory::Class,
    snapshot::format::{self, File, Raw},
};

/// Interfaces that come and go with containers and virtual machines.
const PASSING_INTERFACES: [&str; 9] =
    ["veth", "eni", "gke", "azv", "cali", "lxc", "br-", "tap", "vnet"];
/// Between the parts of a key or of a state. JSON cannot hold it unescaped.
pub(super) const SEPARATOR: char = '\0';

/// What one snapshot has to compare.
pub struct Digest {
    pub node: String,
    pub time: Option<SystemTime>,
    pub(super) hardware: Hardware,
    pub(super) entries: Vec<Entry>,
}

pub(super) struct Entry {
    /// Its source, kind and name, and a number if those are not enough.
    pub key: String,
    /// The index of the entry without which it cannot be there.
    pub parent: Option<usize>,
    /// The index of the entry that says whether its kind was read in full.
    pub completeness: Option<usize>,
    pub is_object: bool,
    /// Each field's key, whether it is a size, and its JSON.
    pub state: String,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Hardware {
    /// By their ids, since releases differ in names: the GPUs' and NICs' models, each with how many functions it has.
    pub cards: BTreeMap<String, (String, usize)>,
    /// Every function's address and ids.
    pub functions: BTreeSet<String>,
    /// Whether the source broke down before it had listed them all.
    pub is_cut_short: bool,
}

impl Digest {
    pub fn read(path: &Path) -> Result<Self> {
        let text = format::read_text(path)?;
        let file = format::parse(&text)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let by_file = || name.trim_end_matches(".zst").trim_end_matches(".json").into();
        Ok(Self::of(file.node.clone().unwrap_or_else(by_file), &file))
    }

    fn of(node: String, file: &File<Raw>) -> Self {
        let mut entries = Vec::new();
        let note = |entries: &mut Vec<_>, names: [&str; 3], state| {
            let key = key(names);
            entries.push(Entry { key, parent: None, completeness: None, is_object: false, state });
            entries.len() - 1
        };
        for (name, source) in &file.sources {
            let mut state = String::new();
            // A source that did not open has no version to differ in.
            for (key, value) in things::source_fields(source).iter().filter(|it| it.1.is_some()) {
                push_field(&mut state, key, false, &serde_json::json!(value).to_string());
            }
            note(&mut entries, [name, "source", &format!("source {name}")], state);
        }
        let mut complete = HashMap::new();
        for (source, answer) in things::answers(file).filter(|(_, it)| it.fault.is_none()) {
            let kind = &*answer.kind.0;
            complete.insert((source, kind), note(&mut entries, [source, kind, ""], String::new()));
        }

        let things = things::of(file);
        let mut places = Vec::<Option<usize>>::with_capacity(things.len());
        let mut repeats = HashMap::<String, usize>::new();
        for thing in &things {
            let parent = thing.parent.map(|parent| places[parent]);
            let state = state_of(thing);
            let is_left_out =
                parent == Some(None) || is_passing(thing) || thing.is_detail && state.is_empty();
            places.push((!is_left_out).then_some(entries.len()));
            if is_left_out {
                continue;
            }
            let mut key = key([thing.source, thing.kind(), &without_addresses(&thing.name)]);
            // A child's name need not hold its parent's number.
            let above = parent.flatten().and_then(|it| entries[it].key.splitn(4, SEPARATOR).nth(3));
            key += above.unwrap_or_default();
            let count = repeats.entry(key.clone()).and_modify(|count| *count += 1).or_default();
            if *count > 0 {
                key += &format!("#{count}");
            }
            let completeness = complete.get(&(thing.source, thing.kind())).copied();
            let is_object = !thing.is_detail;
            entries.push(Entry { key, parent: parent.flatten(), completeness, is_object, state });
        }
        let is_cut_short = !complete.contains_key(&things::PCI_FUNCTION);
        Self {
            node,
            time: humantime::parse_rfc3339(&file.time).ok(),
            hardware: Hardware { is_cut_short, ..hardware_of(&things) },
            entries,
        }
    }
}

fn key(names: [&str; 3]) -> String {
    names.iter().flat_map(|name| name.split(SEPARATOR).take(1).chain(["\0"])).collect()
}

fn state_of(thing: &Thing) -> String {
    let mut state = String::new();
    let is_compared = |class| matches!(class, Class::Configuration | Class::State);
    for field in thing.fields().filter(|it| is_compared(it.class) && !it.key.contains(SEPARATOR)) {
        push_field(&mut state, field.key, field.is_size, &without_addresses(field.json));
    }
    state
}

fn push_field(state: &mut String, key: &str, is_size: bool, json: &str) {
    state.extend([key, if is_size { "\0size\0" } else { "\0\0" }, json, "\0"]);
}

fn is_passing(thing: &Thing) -> bool {
    let interface = match thing.kind() {
        "netdev" if thing.json("is_virtual") == Some("true") => thing.text("name"),
        "fabric-entry" => thing.text("domain"),
        _ => None,
    };
    interface.is_some_and(|name| PASSING_INTERFACES.iter().any(|it| name.starts_with(it)))
}

fn hardware_of(things: &[Thing]) -> Hardware {
    let mut hardware = Hardware::default();
    for function in things.iter().filter(|thing| thing.is_pci_function()) {
        let [vendor, device, class] =
            ["vendor_id", "device_id", "class"].map(|key| function.number(key).unwrap_or_default());
        // Virtual functions come and go with a setting.
        if function.text("physical_function").is_some() {
            continue;
        }
        let ids = format!("{vendor:04x}:{device:04x}");
        hardware.functions.insert(format!("{} {ids}", function.name));
        // Network and display controllers, InfiniBand, and accelerators.
        if matches!(class >> 8, 0x0200..0x0400 | 0x0c06 | 0x1200 | 0x0b40) {
            let model = function.description().map_or(ids.clone(), Cow::into_owned);
            hardware.cards.entry(ids).or_insert((model, 0)).1 += 1;
        }
    }
    hardware
}

/// Each field's key, whether it is a size, and its JSON.
pub(super) fn fields_in(state: &str) -> impl Iterator<Item = (&str, bool, &str)> {
    let mut parts = state.split(SEPARATOR);
    std::iter::from_fn(move || Some((parts.next()?, parts.next()? == "size", parts.next()?)))
}

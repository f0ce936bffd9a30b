//! What `fleet` keeps of one snapshot.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
    time::SystemTime,
};

use anyhow::Result;

use super::{
    QuickMap,
    objects::{self, Field, Meaning, NamedObject, without_addresses},
    state::State,
};
use crate::{
    model::{Class, Traits},
    snapshot::{
        folder,
        format::{self, File, Raw},
    },
    sources::{
        self,
        fabric::ENTRY,
        system::{
            self,
            kinds::{KERNEL, NETDEV, PCI_FUNCTION},
        },
    },
};

/// Interfaces that come and go with containers and virtual machines.
const PASSING_INTERFACES: [&str; 9] =
    ["veth", "eni", "gke", "azv", "cali", "lxc", "br-", "tap", "vnet"];

/// What one snapshot has to compare.
pub struct Digest {
    pub node: String,
    pub time: Option<SystemTime>,
    pub(super) hardware: Hardware,
    pub(super) entries: Vec<Entry>,
}

pub(super) struct Entry {
    pub key: SubjectKey,
    /// The index of the entry without which it cannot be there.
    pub parent: Option<usize>,
    /// The index of the entry that says whether its kind was read in full.
    pub completeness: Option<usize>,
    pub is_object: bool,
    pub state: State,
}

/// What stands for the same subject on every node.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct SubjectKey {
    pub source: Cow<'static, str>,
    pub kind: Cow<'static, str>,
    /// With a `device`, it has `{}` in place of that device's name.
    pub name: String,
    pub device: Option<Arc<NumberedDevice>>,
    /// Tells apart objects of one name: which repeat each of its ancestors is, and which it is. Mostly empty.
    repeats: Vec<usize>,
}

/// An interface or an RDMA device, by what stays when a card before it goes missing.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct NumberedDevice {
    pci_address: String,
    name_without_digits: String,
}

impl NumberedDevice {
    /// The device that an object is named after, and its name on this node.
    fn of<'a>(object: &NamedObject<'a>) -> Option<(Arc<Self>, Cow<'a, str>)> {
        let (name, pci_address) = (object.numbered_name()?, object.function_address()?.into());
        let name_without_digits =
            without_addresses(&name).replace(|c: char| c.is_ascii_digit(), "");
        Some((Arc::new(Self { pci_address, name_without_digits }), name))
    }
}

impl SubjectKey {
    /// The names that the catalogue has are not copied.
    fn new(source: &str, kind: &str, name: String) -> Self {
        let own = |name: &str| name.to_owned().into();
        Self {
            source: sources::named(source).map_or_else(|| own(source), |it| it.name.into()),
            kind: sources::kind_in(source, kind).map_or_else(|| own(kind), |it| it.name.into()),
            name,
            device: None,
            repeats: Vec::new(),
        }
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Hardware {
    /// The GPUs, accelerators and NICs by their ids, since releases differ in names.
    pub cards: BTreeMap<ModelIds, Model>,
    /// Every function's address and ids.
    pub functions: BTreeSet<(String, ModelIds)>,
    /// Whether the source broke down before it had listed them all.
    pub is_cut_short: bool,
    pub cpu_model: Option<String>,
    /// Which `--own-kind` names the node, if one does.
    pub own_kind: Option<usize>,
}

/// The vendor's and the chip's.
pub(super) type ModelIds = (u64, u64);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Model {
    pub name: String,
    pub functions: usize,
}

impl Digest {
    pub fn read(path: &Path, denied_sources: &[&str]) -> Result<Self> {
        let text = format::read_text(path)?;
        let mut file = format::parse(&text)?;
        file.sources.retain(|name, _| !denied_sources.contains(&name.as_str()));
        Ok(Self::of(file.node.clone().unwrap_or_else(|| folder::name_by_file(path)), &file))
    }

    fn of(node: String, file: &File<Raw>) -> Self {
        let mut entries = Vec::new();
        let mut note = |key, state| {
            entries.push(Entry { key, parent: None, completeness: None, is_object: false, state });
            entries.len() - 1
        };
        for (name, source) in &file.sources {
            note(
                SubjectKey::new(name, "source", format!("source {name}")),
                state_of_source(source),
            );
        }
        let mut complete = QuickMap::default();
        for (source, answer) in objects::answers(file).filter(|(_, it)| it.fault.is_none()) {
            let kind = &*answer.kind.0;
            let key = SubjectKey::new(source, kind, String::new());
            complete.insert((source, kind), (note(key.clone(), State::default()), key));
        }

        let objects = objects::of(file);
        let mut places = Vec::<Option<usize>>::with_capacity(objects.len());
        let mut repeats = QuickMap::<SubjectKey, usize>::with_capacity_and_hasher(
            objects.len(),
            Default::default(),
        );
        let mut devices =
            Vec::<Option<(Arc<NumberedDevice>, Cow<str>)>>::with_capacity(objects.len());
        for object in &objects {
            let device =
                object.parent.map_or_else(|| NumberedDevice::of(object), |it| devices[it].clone());
            devices.push(device);
            let parent = object.parent.map(|parent| places[parent]);
            let state = state_of(object);
            let is_left_out =
                parent == Some(None) || is_passing(object) || object.is_detail && state.is_empty();
            places.push((!is_left_out).then_some(entries.len()));
            if is_left_out {
                continue;
            }
            let (parent, device) = (parent.flatten(), devices.last().and_then(Option::as_ref));
            let name = match device {
                Some((_, own_name)) => with_gap(&object.name, own_name),
                None => without_addresses(&object.name).into_owned(),
            };
            let completeness = complete.get(&(object.source(), object.kind()));
            let mut key = match completeness {
                Some((_, of_kind)) => SubjectKey { name, ..of_kind.clone() },
                None => SubjectKey::new(object.source(), object.kind(), name),
            };
            key.device = device.map(|(device, _)| device.clone());
            // A child's name need not hold its parent's number.
            key.repeats.extend(parent.iter().flat_map(|&parent| &entries[parent].key.repeats));
            let count = repeats.entry(key.clone()).and_modify(|count| *count += 1).or_default();
            key.repeats.extend((*count > 0).then_some(*count));
            let completeness = completeness.map(|(index, _)| *index);
            entries.push(Entry { key, parent, completeness, is_object: !object.is_detail, state });
        }
        let is_cut_short = !complete.contains_key(&(system::SOURCE.name, PCI_FUNCTION.name));
        Self {
            node,
            time: humantime::parse_rfc3339(&file.time).ok(),
            hardware: Hardware { is_cut_short, ..hardware_of(&objects) },
            entries,
        }
    }
}

/// `mlx5_3 port 1` becomes `{} port 1`.
fn with_gap(name: &str, device: &str) -> String {
    name.rsplit_once(device).map_or(name.into(), |(before, after)| [before, "{}", after].concat())
}

fn state_of_source(source: &format::Source<Raw>) -> State {
    let meaning = Meaning { class: Class::Configuration, is_size: false, traits: Traits::NONE };
    let mut state = State::default();
    // A source that did not open has no version to differ in.
    for (key, value) in objects::source_fields(source).iter().filter(|it| it.1.is_some()) {
        state.push(Field { key, json: &serde_json::json!(value).to_string(), meaning });
    }
    state
}

fn state_of(object: &NamedObject) -> State {
    let mut state = State::default();
    let is_compared = |it: &Field| matches!(it.meaning.class, Class::Configuration | Class::State);
    for field in object.fields().filter(is_compared) {
        state.push(Field { json: &without_addresses(field.json), ..field });
    }
    state
}

fn is_passing(object: &NamedObject) -> bool {
    let interface = if object.is(NETDEV) {
        let is_virtual = object.json(const { NETDEV.key("is_virtual") }) == Some("true");
        is_virtual.then(|| object.text(const { NETDEV.key("name") })).flatten()
    } else {
        object.is(&ENTRY).then(|| object.text(const { ENTRY.key("domain") })).flatten()
    };
    interface.is_some_and(|name| PASSING_INTERFACES.iter().any(|it| name.starts_with(it)))
}

fn hardware_of(objects: &[NamedObject]) -> Hardware {
    let kernel = objects.iter().find(|object| object.is(KERNEL));
    let cpu_model = kernel.and_then(|it| it.text(const { KERNEL.key("cpu_model") }));
    let mut hardware = Hardware { cpu_model: cpu_model.map(Into::into), ..Hardware::default() };
    for function in objects.iter().filter(|object| object.is_pci_function()) {
        // Virtual functions come and go with a setting.
        if function.text(const { PCI_FUNCTION.key("physical_function") }).is_some() {
            continue;
        }
        let ids = function.pci_ids();
        hardware.functions.insert((function.name.clone(), (ids.vendor, ids.device)));
        if ids.is_gpu() || ids.is_accelerator() || ids.is_network() {
            let new = || Model { name: function.model(), functions: 0 };
            hardware.cards.entry((ids.vendor, ids.device)).or_insert_with(new).functions += 1;
        }
    }
    hardware
}

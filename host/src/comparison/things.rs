//! A snapshot's objects, under names that mean the same on another node or another day.

use std::{borrow::Cow, collections::HashMap};

use crate::{
    inventory::{Cause, Class},
    redaction::NAME_PREFIXES,
    snapshot::format::{Absence, Answer, File, Key, Object, Raw, Source, Text},
};

pub const PCI_FUNCTION: (&str, &str) = ("system", "pci-function");

/// How to name an object of each kind, by the first that it has the values for. `{}` is its parent's name, and `{key}` its attribute.
/// Any other kind goes by its id, and one that occurs once for each parent by that parent's name.
const NAMES: [(&str, &str); 24] = [
    ("excluded-device", "--exclude {name}"),
    ("kernel", "the kernel"),
    ("caller", "the caller"),
    ("pci-slot", "slot {name}"),
    ("pci-function", "{address}"),
    ("netdev", "{name}"),
    ("rdma-device", "{name}"),
    ("rdma-port", "{} port {number}"),
    ("rdma-gid", "{} GID {index}"),
    ("numa-node", "NUMA node {number}"),
    ("kfd-node", "KFD node {pci_address}"),
    ("kfd-link", "{} link to node {to_node}"),
    ("gpu", "AMD SMI GPU {pci_address}"),
    ("nic", "AMD SMI NIC {pci_address}"),
    ("nic-port", "{netdev}"),
    ("nic-rdma-device", "{name}"),
    ("nic-rdma-port", "{} port {number}"),
    ("hsa-agent", "HSA agent {pci_address}"),
    ("hip-device", "HIP device {pci_address}"),
    ("ur-platform", "UR platform {name}"),
    ("ur-device", "UR device {pci_address}"),
    ("ur-device", "UR device {name}"),
    ("fabric-variable", "{name}"),
    ("fabric-entry", "provider {provider} on {domain} ({endpoint_type})"),
];

/// State that moves on a healthy node with nothing done to it. The first of each is the kind.
const DRIFTING: [(&str, &str); 11] = [
    ("netdev", "ifindex"),
    ("netdev", "iflink"),
    ("devlink", "running.fw.heartbeat"),
    ("pci-config", "device_status"),
    ("pci-config", "uncorrectable_status"),
    ("pci-config", "correctable_status"),
    ("pci-iommu", "group"),
    ("ur-device", "global_mem_free"),
    ("ur-device", "reference_count"),
    ("ur-device", "fan_speed"),
    ("ur-device", "current_clock_throttle_reasons"),
];

/// These come from the list of PCI names that a release was built with.
const OUR_NAMES: [&str; 2] = ["vendor_name", "device_name"];

pub struct Thing<'a> {
    pub source: &'a str,
    pub name: String,
    /// Its parent's index, which is below its own.
    pub parent: Option<usize>,
    /// Whether it is only more attributes of its parent.
    pub is_detail: bool,
    /// Whether its source did, so that a read that failed says nothing of the object.
    has_broken_down: bool,
    answer: &'a Answer<'a, Raw<'a>>,
    object: &'a Object<'a, Raw<'a>>,
}

pub struct Field<'a> {
    pub key: &'a str,
    pub json: &'a str,
    pub class: Class,
    pub is_size: bool,
}

/// The answers that were asked with no hints.
pub fn answers<'a>(
    file: &'a File<Raw>,
) -> impl Iterator<Item = (&'a str, &'a Answer<'a, Raw<'a>>)> {
    file.sources.iter().flat_map(|(name, source)| {
        let answers = source.parts.iter().flat_map(|part| &part.answers);
        answers.filter(|answer| answer.hints.is_empty()).map(|answer| (name.as_str(), answer))
    })
}

/// What there is to compare of a source itself.
pub fn source_fields<'a>(source: &'a Source<Raw>) -> [(&'static str, Option<&'a str>); 3] {
    [
        ("state", Some(&source.state)),
        ("version", source.version.as_deref()),
        ("library", source.library.as_deref()),
    ]
}

pub fn of<'a>(file: &'a File<Raw>) -> Vec<Thing<'a>> {
    let mut things = Vec::<Thing>::new();
    let mut places = HashMap::<(&str, &str), usize>::new();
    for (source, answer) in answers(file) {
        let kind = &*answer.kind.0;
        let templates = Vec::from_iter(NAMES.iter().filter(|(named, _)| *named == kind));
        let has_broken_down =
            Cause::named(&file.sources[source].state).is_some_and(Cause::is_breakdown);
        for object in &answer.objects {
            let (id, parent_id) = (&*object.id.0, object.parent.as_ref().map(|id| &*id.0));
            let parent = parent_id.and_then(|id| places.get(&(source, id)).copied());
            let own_part = parent_id.and_then(|parent| id.strip_prefix(parent)?.strip_prefix('/'));
            let above = parent.map(|parent| things[parent].name.as_str());
            let is_detail = parent.is_some() && own_part == Some(kind);

            let mut thing = Thing {
                source,
                name: String::new(),
                parent,
                is_detail,
                has_broken_down,
                answer,
                object,
            };
            thing.name = (templates.iter().find_map(|(_, template)| thing.fill(template, above)))
                .unwrap_or_else(|| match above.zip(own_part) {
                    Some((above, _)) if is_detail => above.into(),
                    Some((above, own_part)) => format!("{above} {}", own_part.replace('/', " ")),
                    None => format!("{source} {}", id.replace('/', " ")),
                });
            if !is_detail {
                places.insert((source, id), things.len());
            }
            things.push(thing);
        }
    }
    things
}

impl<'a> Thing<'a> {
    pub fn kind(&self) -> &'a str {
        &self.answer.kind.0
    }

    pub fn is_pci_function(&self) -> bool {
        (self.source, self.kind()) == PCI_FUNCTION
    }

    pub fn json(&self, key: &str) -> Option<&'a str> {
        self.object.values.0.iter().find(|(name, _)| name.0 == key).map(|(_, raw)| raw.get())
    }

    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        serde_json::from_str::<Text>(self.json(key)?).ok().map(|text| text.0)
    }

    pub fn number(&self, key: &str) -> Option<u64> {
        self.json(key)?.parse().ok()
    }

    /// Its attributes, but for those that say nothing of the node.
    pub fn fields(&self) -> impl Iterator<Item = Field<'a>> {
        let (answer, kind) = (self.answer, self.kind());
        let fields = self.object.values.0.iter().map(move |(Text(key), raw)| {
            let described = answer.keys.get(&**key);
            let is_size =
                described.and_then(|it| it.unit.as_ref()).is_some_and(|it| it.0 == "bytes");
            Field { key, json: raw.get(), class: Key::class(described), is_size }
        });
        let has_broken_down = self.has_broken_down;
        let has_failed =
            |json| serde_json::from_str(json).is_ok_and(|it: Absence| it.absent == "failed");
        fields.filter(move |it| {
            let is_drifting = it.class == Class::State && DRIFTING.contains(&(kind, it.key));
            let is_ours = kind == PCI_FUNCTION.1 && OUR_NAMES.contains(&it.key);
            !(is_drifting || is_ours || has_broken_down && has_failed(it.json))
        })
    }

    /// What a person would call it besides its name.
    pub fn description(&self) -> Option<Cow<'a, str>> {
        self.text("device_name")
    }

    fn fill(&self, template: &str, above: Option<&str>) -> Option<String> {
        let mut name = String::new();
        for (index, piece) in template.split(['{', '}']).enumerate() {
            match (index % 2, piece) {
                (0, words) => name += words,
                (_, "") => name += above?,
                (_, key) => match self.text(key) {
                    Some(text) => name += &text,
                    None => {
                        let shown = super::shown::Shown::of(key, self.json(key)?)?;
                        name += &Some(shown).filter(|it| !it.0.is_null())?.to_string();
                    }
                },
            }
        }
        Some(name)
    }
}

/// A name that is made from a MAC is an identity, so every such name counts as the same: `enx*`.
pub fn without_addresses(text: &str) -> Cow<'_, str> {
    const MAC_DIGITS: usize = 12;
    let digits = |(x, _): (usize, &str)| {
        let count = text[x + 1..].bytes().take_while(u8::is_ascii_hexdigit).count();
        let is_name = NAME_PREFIXES.iter().any(|prefix| text[..=x].ends_with(prefix));
        (count >= MAC_DIGITS && is_name).then_some(x + 1..x + 1 + count)
    };
    let found = (text.len() > MAC_DIGITS).then(|| text.match_indices('x').find_map(digits));
    found.flatten().map_or(text.into(), |range| text.replace(&text[range], "*").into())
}

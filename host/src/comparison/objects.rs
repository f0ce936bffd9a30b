//! A snapshot's objects, under names that mean the same on another node or another day.

use std::{borrow::Cow, iter, rc::Rc};

use super::{QuickMap, value::FieldValue};
use crate::{
    model::{Cause, Class, Kind, PciIds, Trait, Traits},
    redaction::NAME_PREFIXES,
    snapshot::format::{Absence, Answer, File, Key, Object, Raw, Source, Text},
    sources::{self, system::kinds::PCI_FUNCTION},
};

/// Children's names hold their parent's, so a long one would be copied many times.
const MAX_NAME_BYTES: usize = 256;
/// An object below this many others is taken to have no parent. Real ones are below three at most.
const MAX_DEPTH: usize = 8;
/// Of one kind's keys that say which device an object is.
const MAX_DEVICE_KEYS: usize = 16;
const VENDOR_ID: &str = PCI_FUNCTION.key("vendor_id");
const DEVICE_ID: &str = PCI_FUNCTION.key("device_id");
const CLASS: &str = PCI_FUNCTION.key("class");
const DEVICE_NAME: &str = PCI_FUNCTION.key("device_name");

pub struct NamedObject<'a> {
    pub name: String,
    /// Its parent's index, which is below its own.
    pub parent: Option<usize>,
    /// Whether it is only more attributes of its parent.
    pub is_detail: bool,
    schema: Rc<Schema<'a>>,
    object: &'a Object<'a, Raw<'a>>,
}

/// What the objects of one answer share.
struct Schema<'a> {
    source: &'a str,
    kind: &'a str,
    /// `None` for a kind of a later release.
    catalogued: Option<&'static Kind>,
    /// Whether its source did, so that a read that failed says nothing of the object.
    has_broken_down: bool,
    /// In the order of the keys.
    meanings: Vec<(&'a str, Meaning)>,
    /// Those of the keys that say which device an object is.
    of_device: Vec<(&'a str, Meaning)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Meaning {
    pub class: Class,
    pub is_size: bool,
    pub traits: Traits,
}

pub struct Field<'a> {
    pub key: &'a str,
    pub json: &'a str,
    pub meaning: Meaning,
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

pub fn of<'a>(file: &'a File<Raw>) -> Vec<NamedObject<'a>> {
    let mut named = Vec::<NamedObject>::new();
    let mut places = QuickMap::<(&str, &str), usize>::default();
    for (source, answer) in answers(file).filter(|(_, answer)| !answer.objects.is_empty()) {
        let schema = Rc::new(Schema::of(file, source, answer));
        // Events and sensors come and go on a healthy node.
        if !schema.meanings.is_empty()
            && schema.meanings.iter().all(|(_, it)| it.traits.has(Trait::Drifts))
        {
            continue;
        }
        // Ours wherever we have the kind, or one object could get two names from two releases.
        let templates = match schema.catalogued {
            Some(kind) => kind.names.to_vec(),
            None => answer.names.iter().map(|name| &*name.0).collect(),
        };
        for object in &answer.objects {
            let (id, parent_id) = (&*object.id.0, object.parent.as_ref().map(|id| &*id.0));
            let parent = parent_id.and_then(|id| places.get(&(source, id)).copied());
            let ancestors = iter::successors(parent, |&it| named[it].parent);
            let parent = parent.filter(|_| ancestors.count() <= MAX_DEPTH);
            let own_part = parent_id.and_then(|parent| id.strip_prefix(parent)?.strip_prefix('/'));
            let above = parent.map(|parent| named[parent].name.as_str());
            let is_detail = parent.is_some() && own_part == Some(schema.kind);

            let schema = schema.clone();
            let mut next = NamedObject { name: String::new(), parent, is_detail, schema, object };
            next.name = (templates.iter().find_map(|template| next.fill(template, above)))
                .unwrap_or_else(|| match above.zip(own_part) {
                    Some((above, _)) if is_detail => above.into(),
                    Some((above, own_part)) => format!("{above} {}", own_part.replace('/', " ")),
                    None => format!("{source} {}", id.replace('/', " ")),
                });
            next.name.truncate(next.name.floor_char_boundary(MAX_NAME_BYTES));
            next.name.shrink_to(MAX_NAME_BYTES);
            if !is_detail {
                places.insert((source, id), named.len());
            }
            named.push(next);
        }
    }
    named
}

impl<'a> Schema<'a> {
    fn of(file: &File<Raw>, source: &'a str, answer: &'a Answer<Raw>) -> Self {
        let kind = &*answer.kind.0;
        let catalogued = sources::kind_in(source, kind);
        let meaning = |(Text(name), key): (&'a Text, &Key)| {
            // A snapshot of release 1.0 has no traits, and a later one may have more than we know of.
            let ours = catalogued.and_then(|kind| kind.row(name)).map(|row| row.traits);
            let traits = ours.unwrap_or_default() | key.traits();
            let is_size = key.unit.as_ref().is_some_and(|unit| unit.0 == "bytes");
            (&**name, Meaning { class: key.class(), is_size, traits })
        };
        let meanings = Vec::from_iter(answer.keys.iter().map(meaning));
        let of_device = meanings.iter().copied().filter(|(_, Meaning { traits, .. })| {
            traits.has(Trait::Function)
                || traits.has(Trait::Numbered)
                || traits.serial_rank.is_some()
        });
        Self {
            of_device: of_device.take(MAX_DEVICE_KEYS).collect(),
            source,
            kind,
            catalogued,
            has_broken_down: Cause::named(&file.sources[source].state)
                .is_some_and(Cause::is_breakdown),
            meanings,
        }
    }

    fn meaning(&self, key: &str) -> Meaning {
        let found = self.meanings.binary_search_by_key(&key, |(key, _)| key);
        let unclassified = Meaning { class: Class::Identity, is_size: false, traits: Traits::NONE };
        found.map_or(unclassified, |index| self.meanings[index].1)
    }
}

impl<'a> NamedObject<'a> {
    pub fn source(&self) -> &'a str {
        self.schema.source
    }

    pub fn kind(&self) -> &'a str {
        self.schema.kind
    }

    pub fn is(&self, kind: &Kind) -> bool {
        self.schema.catalogued.is_some_and(|own| std::ptr::eq(own, kind))
    }

    pub fn is_pci_function(&self) -> bool {
        self.is(PCI_FUNCTION)
    }

    pub fn json(&self, key: &str) -> Option<&'a str> {
        self.object.values.0.iter().find(|(name, _)| name.0 == key).map(|(_, raw)| raw.get())
    }

    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        serde_json::from_str::<Text>(self.json(key)?).ok().map(|text| text.0)
    }

    fn number(&self, key: &str) -> Option<u64> {
        self.json(key)?.parse().ok()
    }

    /// The address of the PCI function that it belongs to.
    pub fn function_address(&self) -> Option<Cow<'a, str>> {
        let mut keys = self.schema.of_device.iter();
        self.text(keys.find(|(_, meaning)| meaning.traits.has(Trait::Function))?.0)
            .filter(|it| it.len() <= MAX_NAME_BYTES)
    }

    /// The part of its name that the kernel has numbered, such as `mlx5_3`.
    pub fn numbered_name(&self) -> Option<Cow<'a, str>> {
        let mut keys = self.schema.of_device.iter();
        let name = self.text(keys.find(|(_, meaning)| meaning.traits.has(Trait::Numbered))?.0);
        name.filter(|name| !name.is_empty() && self.name.contains(&**name))
    }

    /// Its values that tell a card from its like, each with its key's traits.
    pub fn serials(&self) -> impl Iterator<Item = (&'a str, Traits, Cow<'a, str>)> {
        let keys = self.schema.of_device.iter().filter(|(_, it)| it.traits.serial_rank.is_some());
        keys.filter_map(|&(key, meaning)| Some((key, meaning.traits, self.text(key)?)))
    }

    /// Its attributes, but for those that say nothing of the node.
    pub fn fields(&self) -> impl Iterator<Item = Field<'a>> {
        let fields = self.object.values.0.iter().map(|(Text(key), raw)| Field {
            key,
            json: raw.get(),
            meaning: self.schema.meaning(key),
        });
        let has_failed =
            |json| serde_json::from_str(json).is_ok_and(|it: Absence| it.absent == "failed");
        fields.filter(move |Field { json, meaning: Meaning { traits, .. }, .. }| {
            let is_lost = self.schema.has_broken_down && has_failed(json);
            !(traits.has(Trait::Drifts) || traits.has(Trait::Redundant) || is_lost)
        })
    }

    /// Of a PCI function: its vendor's id and its chip's.
    pub fn model_ids(&self) -> [Option<u64>; 2] {
        [VENDOR_ID, DEVICE_ID].map(|key| self.number(key))
    }

    /// Likewise with its class. One that is not known is 0.
    pub(super) fn pci_ids(&self) -> PciIds {
        let [vendor, device] = self.model_ids().map(Option::unwrap_or_default);
        PciIds { vendor, device, class: self.number(CLASS).unwrap_or_default() }
    }

    /// Of a PCI function: its chip's name, or else its ids.
    pub fn model(&self) -> String {
        self.text(DEVICE_NAME).map_or_else(|| self.pci_ids().to_string(), Cow::into_owned)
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
                        let value = FieldValue::of(self.json(key)?, self.schema.meaning(key))?;
                        name += &Some(value).filter(|it| !it.0.is_null())?.to_string();
                    }
                },
            }
            // A template comes from the file, and could repeat a long value without end.
            if name.len() > MAX_NAME_BYTES {
                return None;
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

//! Replaces identities with pseudonyms, by their class, before any plugin or file sees them.

mod document;
mod finder;
mod pseudonym;

use std::{collections::HashMap, path::Path};

use anyhow::{Context, Result, ensure};

pub use self::pseudonym::NAME_PREFIXES;
use self::{finder::Finder, pseudonym::Pseudonyms};
use crate::{
    input,
    model::{
        Answer, Attribute, Class, Fault, Question, Reading, Reason, Status, Trait, Traits, Value,
    },
    output,
    snapshot::Snapshot,
    sources,
};

const MAX_KEY_BYTES: u64 = 1 << 20;
const STRONG_KEY_BYTES: usize = 16;

pub struct Redactor {
    pseudonyms: Pseudonyms,
    finder: Finder,
    hosts: Vec<String>,
    /// Each id's replacement, which must stay the same however much more is learned, and the way back.
    ids: HashMap<String, String>,
    real_ids: HashMap<String, String>,
    /// By their pseudonyms.
    identities: HashMap<String, String>,
    /// Whether it looks for a serial that could pass for an ordinary word. In facts that could spoil a name or an address.
    finds_any_serial: bool,
}

/// The contents of a key file, or a random key.
pub fn key(file: Option<&Path>) -> Result<Vec<u8>> {
    let Some(file) = file else {
        let mut key = vec![0; 2 * STRONG_KEY_BYTES];
        getrandom::getrandom(&mut key).context("cannot make a random key")?;
        return Ok(key);
    };
    let shown = file.display();
    let key = input::read(file, MAX_KEY_BYTES).with_context(|| format!("cannot read {shown}"))?;
    // An editor's line ending or byte order mark must not make another key of it.
    let key = key.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&key).trim_ascii();
    ensure!(!key.is_empty(), "the key in {shown} is empty");
    if key.len() < STRONG_KEY_BYTES {
        output::warn(format_args!(
            "the key in {shown} is so short that it can be guessed; `head -c 32 /dev/urandom` makes a better one"
        ));
    }
    Ok(key.into())
}

impl Redactor {
    pub fn new<'a>(key: &[u8], host_names: impl IntoIterator<Item = &'a str>) -> Self {
        let (finder, hosts, ids, real_ids, identities) = Default::default();
        let mut redactor = Self {
            pseudonyms: Pseudonyms::new(key),
            finder,
            hosts,
            ids,
            real_ids,
            identities,
            finds_any_serial: false,
        };
        host_names.into_iter().for_each(|name| redactor.learn_host(name));
        redactor
    }

    /// For what a report has made of facts that were not redacted.
    pub fn for_content(key: &[u8]) -> Self {
        Self { finds_any_serial: true, ..Self::new(key, None) }
    }

    /// With its domain and without. A bare number, as an IP address starts with, would be found everywhere.
    fn learn_host(&mut self, name: &str) {
        for name in [name, crate::hostlist::short_name(name)].map(str::to_ascii_lowercase) {
            if name != "localhost" && !name.bytes().all(|byte| byte.is_ascii_digit()) {
                self.finder.add_word(&name);
                self.hosts.push(name);
            }
        }
    }

    pub fn node(&self, name: &str) -> String {
        self.pseudonyms.of_host(name)
    }

    pub fn learn_all(&mut self, snapshot: &Snapshot) {
        let parts = snapshot.sources.values().flatten();
        parts.flat_map(|part| &part.answers).for_each(|it| self.learn(&it.answer));
        snapshot.baselines.values().for_each(|it| self.learn_all(it));
    }

    pub fn redact_snapshot(mut self, snapshot: &mut Snapshot) {
        self.learn_all(snapshot);
        snapshot.baselines.values_mut().for_each(|it| self.redact_learned(it));
        self.redact_learned(snapshot);
    }

    fn redact_learned(&mut self, snapshot: &mut Snapshot) {
        for part in snapshot.sources.values_mut().flatten() {
            self.redact_status(&mut part.status);
            part.answers.iter_mut().for_each(|it| self.redact(&mut it.answer));
        }
        snapshot.node = snapshot.node.as_ref().map(|node| self.node(node));
        snapshot.redaction = Some(self.pseudonyms.mark());
    }

    /// Notes an answer's identities, to know them again in names and messages.
    pub fn learn(&mut self, answer: &Answer) {
        for object in &answer.objects {
            for attribute in &object.attributes {
                let has = |wanted| traits_of(&object.kind, attribute).has(wanted);
                if self.finds_any_serial {
                    self.learn_serial(&object.kind, attribute);
                }
                match (attribute.class, &attribute.value) {
                    (_, Ok(Value::Text(name))) if has(Trait::HostName) => self.learn_host(name),
                    _ if has(Trait::Personal) => {}
                    (Class::Identity, Ok(Value::Text(text))) if !has(Trait::DeviceList) => {
                        self.finder.add(text)
                    }
                    (Class::Identity, Ok(Value::Texts(texts))) => {
                        texts.iter().for_each(|text| self.finder.add(text))
                    }
                    _ => {}
                }
            }
        }
    }

    pub fn redact(&mut self, answer: &mut Answer) {
        for object in &mut answer.objects {
            let is_detail = object
                .parent
                .as_ref()
                .is_some_and(|it| object.id == format!("{it}/{}", object.kind));
            object.parent = object.parent.as_ref().map(|parent| self.id(parent));
            object.id = match &object.parent {
                // Its kind's name stays, even on a node that is called `gpu`.
                Some(parent) if is_detail => format!("{parent}/{}", object.kind),
                _ => self.id(&object.id),
            };
            for attribute in &mut object.attributes {
                let traits = traits_of(&object.kind, attribute);
                attribute.value = match attribute.class {
                    _ if traits.has(Trait::Personal) => Err(Reason::Unknown.because("redacted")),
                    Class::Identity => self.identity(&attribute.value, traits),
                    // A node may be called h100, and a pseudonym here would give its name away.
                    _ if traits.has(Trait::ModelName) && attribute.value.is_ok() => continue,
                    _ => self.other(attribute.value.clone()),
                };
                // A driver can put a device's name in a counter's.
                if attribute.class == Class::Counter {
                    attribute.key = self.scrub(&attribute.key, false).into();
                }
            }
        }
        answer.fault.iter_mut().for_each(|fault| self.redact_fault(fault));
    }

    pub fn redact_status(&mut self, status: &mut Status) {
        status.fault.iter_mut().for_each(|fault| self.redact_fault(fault));
        status.warnings.iter_mut().for_each(|warning| *warning = self.scrub(warning, true));
        status.library = status.library.as_ref().map(|path| self.scrub(path, false));
    }

    /// A plugin's question, with the ids that its source knows.
    pub fn restore(&self, question: &Question) -> Question {
        // Any other id is a guess at a real one, and an answer would confirm it.
        let real = |ids: &std::collections::BTreeSet<String>| {
            ids.iter().filter_map(|id| self.real_ids.get(id).cloned()).collect()
        };
        Question { parents: question.parents.as_ref().map(real), ..question.clone() }
    }

    pub fn restore_identity(&self, pseudonym: &mut String) {
        self.identities.get(pseudonym).into_iter().for_each(|real| pseudonym.clone_from(real));
    }

    fn id(&mut self, real: &str) -> String {
        if !self.ids.contains_key(real) {
            let id = self.scrub(real, false);
            self.real_ids.insert(id.clone(), real.into());
            self.ids.insert(real.into(), id);
        }
        self.ids[real].clone()
    }

    fn identity(&mut self, reading: &Reading<Value>, traits: Traits) -> Reading<Value> {
        Ok(match reading {
            Ok(Value::Text(list)) if traits.has(Trait::DeviceList) => {
                let is_index = |item: &str| item.is_empty() || item.trim().parse::<i16>().is_ok();
                let item =
                    |it: &str| if is_index(it) { it.into() } else { self.pseudonyms.of_text(it) };
                Vec::from_iter(list.split(',').map(item)).join(",").into()
            }
            Ok(Value::Text(name)) if traits.has(Trait::HostName) => self.node(name).into(),
            Ok(Value::Text(dump)) if traits.has(Trait::FabricDump) => self.fabric_dump(dump).into(),
            Ok(Value::Text(text)) => {
                let pseudonym = self.pseudonyms.of_text(text);
                self.identities.insert(pseudonym.clone(), text.clone());
                pseudonym.into()
            }
            Ok(Value::Texts(texts)) => {
                Vec::from_iter(texts.iter().map(|text| self.pseudonyms.of_text(text))).into()
            }
            Ok(Value::Unsigned(number)) => self.pseudonyms.of_number(*number).into(),
            // Such as raw VPD, whose vendor's keywords can hold anything.
            Ok(_) => return Err(Reason::Unknown.because("redacted")),
            // Its detail quotes what was read.
            Err(absence) if absence.reason == Reason::Malformed => {
                let cause = absence.detail.split(": \"").next().unwrap_or_default();
                return Err(Reason::Malformed.because(self.scrub(cause, true)));
            }
            Err(absence) => return self.other(Err(absence.clone())),
        })
    }

    fn other(&mut self, reading: Reading<Value>) -> Reading<Value> {
        match reading {
            Ok(Value::Text(text)) => Ok(self.scrub(&text, false).into()),
            Ok(Value::Texts(texts)) => {
                Ok(Vec::from_iter(texts.iter().map(|text| self.scrub(text, false))).into())
            }
            Ok(value) => Ok(value),
            Err(absence) => Err(absence.reason.because(self.scrub(&absence.detail, true))),
        }
    }

    /// libfabric's own text for an entry is of use only if the rest of it stays.
    fn fabric_dump(&mut self, dump: &str) -> String {
        let mut section = "";
        let line = |line| {
            let (label, value) = str::split_once(line, ": ").unwrap_or((line, ""));
            let is_identity = matches!(
                (section, label.trim()),
                (_, "src_addr" | "dest_addr" | "address") | ("fi_fabric_attr:", "name")
            );
            section = if value.is_empty() { label.trim() } else { section };
            if is_identity && !["", "(null)"].contains(&value) {
                format!("{label}: {}\n", self.pseudonyms.of_text(value))
            } else {
                self.scrub(line, false) + "\n"
            }
        };
        dump.lines().map(line).collect()
    }

    pub fn redact_fault(&mut self, Fault { symptom, advice, .. }: &mut Fault) {
        advice.iter_mut().chain([symptom]).for_each(|text| *text = self.scrub(text, true));
    }

    pub fn scrub(&mut self, text: &str, is_prose: bool) -> String {
        let mut scrubbed = text.to_owned();
        for range in self.finder.find(text, is_prose).into_iter().rev() {
            let found = &text[range.clone()];
            let is_host = self.hosts.iter().any(|host| host.eq_ignore_ascii_case(found));
            let pseudonym = if is_host { self.node(found) } else { self.pseudonyms.of_text(found) };
            scrubbed.replace_range(range, &pseudonym);
        }
        scrubbed
    }
}

/// With the catalogue's, since a snapshot of release 1.0 has none.
fn traits_of(kind: &str, attribute: &Attribute) -> Traits {
    let row = sources::kind_named(kind).and_then(|(_, kind)| kind.row(&attribute.key));
    row.map_or(Traits::NONE, |row| row.traits) | attribute.traits
}

//! Replaces identities with pseudonyms, by their class, before any plugin or file sees them.

mod finder;
mod pseudonym;

use std::{collections::HashMap, path::Path};

use anyhow::{Context, Result, ensure};

pub use self::pseudonym::NAME_PREFIXES;
use self::{finder::Finder, pseudonym::Pseudonyms};
use crate::{
    input,
    inventory::{Answer, Attribute, Class, Fault, Question, Reading, Reason, Status, Value},
    output,
    snapshot::Snapshot,
};

const MAX_KEY_BYTES: u64 = 1 << 20;
const HOST_NAME: &str = "host_name";
/// A node may be called h100, and a pseudonym in these would both spoil them and give its name away.
const MODEL_NAMES: [&str; 3] = ["device_name", "vendor_name", "cpu_model"];
const STRONG_KEY_BYTES: usize = 16;

pub struct Redactor {
    pseudonyms: Pseudonyms,
    finder: Finder,
    hosts: Vec<String>,
    /// Each id's replacement, which must stay the same however much more is learned, and the way back.
    ids: HashMap<String, String>,
    real_ids: HashMap<String, String>,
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
            "the key in {shown} is short enough to guess; `head -c 32 /dev/urandom` makes a better one"
        ));
    }
    Ok(key.into())
}

impl Redactor {
    pub fn new(key: &[u8], host_names: &[String]) -> Self {
        let (finder, hosts, ids, real_ids) = Default::default();
        let mut redactor = Self { pseudonyms: Pseudonyms::new(key), finder, hosts, ids, real_ids };
        host_names.iter().for_each(|name| redactor.learn_host(name));
        redactor
    }

    /// With its domain and without. A bare number, as an IP address starts with, would be found everywhere.
    fn learn_host(&mut self, name: &str) {
        for name in [name, name.split('.').next().unwrap_or(name)].map(str::to_ascii_lowercase) {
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
        parts.flat_map(|part| &part.answers).for_each(|(_, answer)| self.learn(answer));
    }

    pub fn redact_snapshot(mut self, snapshot: &mut Snapshot) {
        self.learn_all(snapshot);
        for part in snapshot.sources.values_mut().flatten() {
            self.redact_status(&mut part.status);
            part.answers.iter_mut().for_each(|(_, answer)| self.redact(answer));
        }
        snapshot.node = snapshot.node.as_ref().map(|node| self.node(node));
        snapshot.redaction = Some(self.pseudonyms.mark());
    }

    /// Notes an answer's identities, to know them again in names and messages.
    pub fn learn(&mut self, answer: &Answer) {
        for attribute in answer.objects.iter().flat_map(|object| &object.attributes) {
            match (attribute.class, &attribute.value) {
                (_, Ok(Value::Text(name))) if attribute.key == HOST_NAME => self.learn_host(name),
                (Class::Identity, Ok(Value::Text(text))) if !is_device_list(attribute) => {
                    self.finder.add(text)
                }
                (Class::Identity, Ok(Value::Texts(texts))) => {
                    texts.iter().for_each(|text| self.finder.add(text))
                }
                _ => {}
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
                attribute.value = match attribute.class {
                    Class::Identity => self.identity(attribute),
                    _ if MODEL_NAMES.contains(&&*attribute.key) && attribute.value.is_ok() => {
                        continue;
                    }
                    _ => self.other(attribute.value.clone()),
                };
                // A driver can put a device's name in a counter's.
                if attribute.class == Class::Counter {
                    attribute.key = self.scrub(&attribute.key, false).into();
                }
            }
        }
        self.redact_fault(&mut answer.fault);
    }

    pub fn redact_status(&mut self, status: &mut Status) {
        self.redact_fault(&mut status.fault);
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

    fn id(&mut self, real: &str) -> String {
        if !self.ids.contains_key(real) {
            let id = self.scrub(real, false);
            self.real_ids.insert(id.clone(), real.into());
            self.ids.insert(real.into(), id);
        }
        self.ids[real].clone()
    }

    fn identity(&mut self, attribute: &Attribute) -> Reading<Value> {
        Ok(match &attribute.value {
            Ok(Value::Text(list)) if is_device_list(attribute) => {
                let is_index = |item: &str| item.is_empty() || item.trim().parse::<i16>().is_ok();
                let item =
                    |it: &str| if is_index(it) { it.into() } else { self.pseudonyms.of_text(it) };
                Vec::from_iter(list.split(',').map(item)).join(",").into()
            }
            Ok(Value::Text(name)) if attribute.key == HOST_NAME => self.node(name).into(),
            Ok(Value::Text(dump)) if attribute.key == "dump" => self.fabric_dump(dump).into(),
            Ok(Value::Text(text)) => self.pseudonyms.of_text(text).into(),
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

    fn redact_fault(&mut self, fault: &mut Option<Fault>) {
        fault.iter_mut().for_each(|fault| fault.message = self.scrub(&fault.message, true));
    }

    fn scrub(&mut self, text: &str, is_prose: bool) -> String {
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

/// `ROCR_VISIBLE_DEVICES` and its like hold indexes, which reports need, or UUIDs.
fn is_device_list(attribute: &Attribute) -> bool {
    attribute.key.ends_with("_visible_devices")
}

//! Telling the user why values are missing.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use crate::{Absence, Object, Reason, class, output, repeats, text};

/// The reads that went wrong behind a report, each once. It serialises as a list of messages.
#[derive(Default)]
pub struct Problems(BTreeMap<String, Reason>);

impl Problems {
    /// Takes in the attributes that were denied, failed or were garbled. That a device simply
    /// lacks a fact is no problem.
    pub fn collect_from<'a>(&mut self, objects: impl IntoIterator<Item = &'a Object>) {
        let attributes = objects.into_iter().flat_map(|object| &object.attributes);
        self.collect(attributes.filter_map(|attribute| attribute.value.as_ref().err()));
    }

    /// Takes in why some PCI functions cannot be told to be GPUs or NICs, and so may be missing from a report.
    pub fn collect_unidentified(&mut self, functions: &[Object]) {
        self.collect(functions.iter().filter_map(class::why_unidentified));
    }

    fn collect<'a>(&mut self, absences: impl Iterator<Item = &'a Absence>) {
        self.0
            .extend(absences.filter(|it| it.is_trouble()).map(|it| (it.detail.clone(), it.reason)));
    }

    /// Adds one that the report itself has found.
    pub fn add(&mut self, message: String) {
        self.0.insert(message, Reason::Malformed);
    }

    /// Prints them to stderr, with one line for the same fault of many devices. All denials share a line, since they share one cure.
    pub fn tell_user(&self) {
        let (denied, others): (Vec<_>, Vec<_>) =
            self.0.iter().partition(|(_, reason)| **reason == Reason::Denied);
        for message in repeats::fold(others.iter().map(|(message, _)| message.as_str())) {
            output::note(&text::one_line(&message));
        }
        if let [(first, _), rest @ ..] = &denied[..] {
            let more =
                if rest.is_empty() { String::new() } else { format!(" (and {} more)", rest.len()) };
            output::note(&format!(
                "{}{more}; run as root to see everything",
                text::one_line(first)
            ));
        }
    }
}

impl Serialize for Problems {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.keys())
    }
}

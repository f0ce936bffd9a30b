//! Logs what changes from one round to the next, and nothing that stays.

use std::collections::BTreeSet;

use crate::{model::document::Entry, output, sanitiser};

#[derive(Default)]
pub struct Journal {
    problems: BTreeSet<String>,
    messages: BTreeSet<(String, String)>,
}

impl Journal {
    /// A finding whose numbers change is still the same one.
    pub fn findings(&mut self, findings: &[Entry]) {
        let mut problems = BTreeSet::new();
        for finding in findings.iter().filter(|it| it.status.is_a_problem()) {
            let name = format!("{} {}: {}", finding.status, finding.check, finding.subject);
            if !self.problems.remove(&name) && !problems.contains(&name) {
                Self::log(&format!("new: {name}: {}", finding.observed));
            }
            problems.insert(name);
        }
        for name in std::mem::replace(&mut self.problems, problems) {
            Self::log(&format!("gone: {name}"));
        }
    }

    /// Each with its speaker.
    pub fn messages(&mut self, messages: BTreeSet<(String, String)>) {
        messages
            .difference(&self.messages)
            .for_each(|(speaker, message)| output::note(speaker, message));
        self.messages = messages;
    }

    pub fn log(line: &str) {
        output::note(output::HOST, &sanitiser::line(line));
    }
}

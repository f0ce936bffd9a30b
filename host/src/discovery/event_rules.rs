//! The rules for the kernel's log that plugins and profiles declare.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Extension, Profiles, Search};
use crate::{
    input,
    model::{EventRule, RuleSet, Severity},
    output,
    plugins::NamedFile,
    sources::kmsg,
};

impl Search<'_> {
    /// As policy lets each plugin have them. A refused plugin's faults would go unseen, so that is said.
    pub fn event_rules_of(&self, extensions: &[Extension]) -> Vec<RuleSet> {
        let is_allowed = |it: &&Extension| {
            it.has_events && self.config.denial(&it.name, kmsg::SOURCE.name).is_none()
        };
        let set = |Extension { name, plugin, .. }: &Extension| {
            let warn = |why: &&String| {
                output::warn(format_args!(
                    "{name}'s rules for the kernel's log are not applied: {why}"
                ))
            };
            let mut events = plugin.as_ref().inspect_err(warn).ok()?.manifest.events.clone();
            events.iter_mut().filter(|_| !self.config.lets_fail(name)).for_each(only_warn);
            Some(RuleSet { events, is_the_sites: false })
        };
        extensions.iter().filter(is_allowed).filter_map(set).collect()
    }

    /// The config's profiles, for a command that can do without them.
    pub fn standing_profiles(&self) -> Profiles {
        let usable = self.profiles(&[]).and_then(|it| it.event_rules().map(|_| it));
        usable.inspect_err(|error| output::warn(format_args!("{error:#}"))).unwrap_or_default()
    }

    /// The plugins' rules, and then the profiles'.
    pub fn all_event_rules(
        &self,
        extensions: &[Extension],
        profiles: &Profiles,
    ) -> Result<Vec<RuleSet>> {
        Ok([self.event_rules_of(extensions), profiles.event_rules()?].concat())
    }
}

fn only_warn(rule: &mut EventRule) {
    rule.severity = rule.severity.max(Severity::Warning);
    rule.cases.iter_mut().for_each(only_warn);
}

/// The rest of a profile is for the report to check.
pub fn in_profile(file: &NamedFile) -> Result<Option<RuleSet>> {
    #[derive(Deserialize)]
    struct Profile {
        #[serde(default)]
        events: Vec<EventRule>,
    }

    // Most have no rules, and need not be parsed twice.
    if memchr::memmem::find(&file.contents, b"events").is_none() {
        return Ok(None);
    }
    let read = || {
        let Profile { events } = input::toml(&file.contents)?;
        kmsg::check_rules(&events).map(|()| Some(RuleSet { events, is_the_sites: true }))
    };
    read().with_context(|| file.path.clone())
}

//! How a source fared, summed up over its parts.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::{Cause, Fault};

/// What a document says of where its facts came from.
#[derive(Default, Serialize)]
pub struct Provenance {
    pub node: Option<String>,
    /// When the node was read. Only pages and `serve` give it, so that other output stays the same from run to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    pub sources: BTreeMap<&'static str, SourceState>,
}

impl Provenance {
    /// Of what is made now, and has asked no source.
    pub fn of(node: Option<String>) -> Self {
        Self { node, date: Some(now()), sources: BTreeMap::new() }
    }
}

/// In RFC 3339's form.
pub fn now() -> String {
    humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string()
}

/// What is known of one part of a source besides its answers.
#[derive(Clone, Debug, Default)]
pub struct Status {
    pub library: Option<String>,
    pub version: Option<String>,
    pub fault: Option<Fault>,
    pub warnings: Vec<String>,
}

impl Status {
    /// Takes in an answer's fault. The latest counts, but none hides a breakdown.
    pub fn note(&mut self, fault: &Option<Fault>) {
        if !self.fault.as_ref().is_some_and(|kept| kept.cause.is_breakdown()) {
            self.fault = fault.clone().or(self.fault.take());
        }
    }
}

#[derive(Debug, Serialize)]
pub struct SourceState {
    #[serde(rename = "state", serialize_with = "state_name")]
    pub cause: Option<Cause>,
    pub library: Option<String>,
    pub version: Option<String>,
    /// What is wrong and what to do. A source that is ok may have one about a part of it.
    pub message: Option<String>,
    /// What the user should hear even if the report does not need this source.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl SourceState {
    /// A source is ok if any part is, as with AMD GPUs but no AMD NICs, unless one broke down.
    pub fn of(parts: &[&Status]) -> Self {
        let faults: Vec<&Fault> = parts.iter().filter_map(|part| part.fault.as_ref()).collect();
        let breakdown = faults.iter().find(|fault| fault.cause.is_breakdown());
        let decisive = breakdown.or(faults.first().filter(|_| faults.len() == parts.len()));

        let mut messages = Vec::from_iter(faults.iter().map(ToString::to_string));
        messages.dedup();
        let unexpected = faults.iter().filter(|fault| {
            !matches!(fault.cause, Cause::NoLibrary | Cause::NoDriver | Cause::Off)
        });
        let warnings: Vec<String> = (parts.iter().flat_map(|part| part.warnings.clone()))
            .chain(unexpected.map(ToString::to_string))
            .collect();

        Self {
            cause: decisive.map(|fault| fault.cause),
            library: parts.iter().find_map(|part| part.library.clone()),
            version: parts.iter().find_map(|part| part.version.clone()),
            message: (!messages.is_empty()).then(|| messages.join(". ")),
            warnings,
        }
    }

    pub fn name(&self) -> &'static str {
        self.cause.map_or("ok", Cause::name)
    }

    pub fn broke_down(&self) -> bool {
        self.cause.is_some_and(Cause::is_breakdown)
    }
}

fn state_name<S: Serializer>(cause: &Option<Cause>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(cause.map_or("ok", Cause::name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn state_of(causes: [Option<Cause>; 2]) -> &'static str {
        let parts = causes
            .map(|cause| Status { fault: cause.map(|c| c.because("why")), ..Status::default() });
        SourceState::of(&parts.each_ref()).name()
    }

    #[test]
    fn one_working_part_makes_a_source_ok() {
        assert_eq!(state_of([Some(Cause::NoDriver), None]), "ok");
        assert_eq!(state_of([Some(Cause::NoDriver), Some(Cause::Off)]), "no-driver");
    }

    #[test]
    fn a_working_part_does_not_hide_a_crash() {
        assert_eq!(state_of([None, Some(Cause::Crashed)]), "crashed");
    }
}

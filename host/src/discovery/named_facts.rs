//! The processes, mounts and files that a profile's `[[expect]]` rules name.

use std::collections::BTreeMap;

use probe_host_model::versions::Range;
use serde::Deserialize;
use toml::Value;

use crate::{
    input,
    model::{Question, lookups},
    plugins::NamedFile,
    sources::system::files,
};

#[derive(Default, Deserialize)]
struct Profile {
    expect: Vec<Rule>,
}

#[derive(Deserialize)]
struct Rule {
    kind: String,
    #[serde(rename = "where", default)]
    selection: BTreeMap<String, Value>,
}

/// A profile's mistakes are for the report to name. A bundle's profile can have no file read.
pub fn in_profile(file: &NamedFile) -> Vec<Question> {
    let Profile { expect } = input::toml(&file.contents).unwrap_or_default();
    let mut questions = Vec::new();
    for Rule { kind, selection } in expect {
        let Some(lookup) = lookups::of(&lookups::plain(&kind)) else { continue };
        let wanted = selection.iter().filter(|(key, _)| lookups::plain(key) == lookup.key);
        let values =
            wanted.flat_map(|(_, it)| it.as_array().map_or(std::slice::from_ref(it), |it| it));
        let names = values.filter_map(Value::as_str).filter(|it| !Range::is_meant_by(it));
        questions.extend(names.filter_map(|it| Question::named(lookup.kind, it.trim())));
    }
    questions.retain(|it| !(file.is_a_bundles && it.kind == files::FILE.name));
    questions
}

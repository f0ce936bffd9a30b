//! The report as fi_info prints it.

use std::collections::BTreeSet;

use probe_host_sdk::{
    Key, Object,
    catalogue::fabric::{fabric_entry as entry, fabric_library, fabric_variable as variable},
    text::{self, one_line, shown},
    value::Text,
};

use crate::{Entry, Report};

pub fn version(report: &Report) -> String {
    let [release, api] = [fabric_library::VERSION, fabric_library::API_VERSION]
        .map(|key| shown(report.library.and_then(|it| it.get(key))));
    format!("libfabric: {release}\nlibfabric api: {api}\n")
}

pub fn entries(report: &Report) -> String {
    let lines = |Entry { own, .. }: &Entry| {
        let [provider, fabric, domain, version, protocol] =
            [entry::PROVIDER, entry::FABRIC, entry::DOMAIN, entry::VERSION, entry::PROTOCOL]
                .map(|key| printed(own, key));
        format!(
            "provider: {provider}\n    fabric: {fabric}\n    domain: {domain}\n    version: {version}\n    type: {}\n    protocol: {protocol}\n",
            endpoint_type(own)
        )
    };
    report.entries.iter().map(lines).collect()
}

pub fn providers(report: &Report) -> String {
    let lines = |it: &Entry| {
        format!(
            "{}:\n    version: {}\n",
            printed(it.own, entry::PROVIDER),
            printed(it.own, entry::VERSION)
        )
    };
    report.entries.iter().map(lines).collect()
}

pub fn dumps(report: &Report) -> String {
    report.entries.iter().flat_map(|entry| ["---\n", entry.dump.unwrap_or_default()]).collect()
}

pub fn variables(report: &Report) -> String {
    let lines = |it: &&Object| {
        let (name, help) =
            (printed(it, variable::NAME), it.get(variable::HELP).unwrap_or("(null)"));
        let value_type =
            match it.get(variable::VALUE_TYPE).and_then(|choice| choice.name.as_deref()) {
                Some("string") => "String",
                Some("integer") => "Integer",
                Some("size") => "size_t",
                Some("boolean") => "Boolean (0/1, on/off, true/false, yes/no)",
                _ => "Unknown",
            };
        let setting = it.get(variable::VALUE).map_or(String::new(), |value| {
            let quote = if value.contains(' ') { "\"" } else { "" };
            format!("{name}={quote}{}{quote}\n", one_line(value))
        });
        format!("# {name}: {value_type}\n# {help}\n{setting}\n")
    };
    report.variables.iter().map(lines).collect()
}

pub fn summary(report: &Report) -> String {
    let place = |it: &Object| [entry::PROVIDER, entry::DOMAIN].map(|key| shown(it.get(key)));
    let mut groups = Vec::<([String; 2], Vec<&Object>)>::new();
    for Entry { own, .. } in &report.entries {
        let place = place(own);
        match groups.iter_mut().find(|(known, _)| *known == place) {
            Some((_, members)) => members.push(own),
            None => groups.push((place, vec![own])),
        }
    }
    let row = |([provider, domain], members): ([String; 2], Vec<&Object>)| {
        let distinct = |of: fn(&Object) -> String| {
            Vec::from_iter(BTreeSet::from_iter(members.iter().map(|it| of(it)))).join(",")
        };
        [
            provider,
            domain,
            members.len().to_string(),
            distinct(endpoint_type),
            distinct(|it| shown(it.get(entry::FABRIC))),
        ]
    };
    text::table(["PROVIDER", "DOMAIN", "ENTRIES", "TYPES", "FABRICS"], groups.into_iter().map(row))
}

fn endpoint_type(entry: &Object) -> String {
    shown(entry.get(entry::ENDPOINT_TYPE).map(|it| it.label()))
}

/// As C prints a string, so that scripts see what they always saw.
fn printed(object: &Object, key: Key<Text>) -> String {
    one_line(object.get(key).unwrap_or("(null)")).into()
}

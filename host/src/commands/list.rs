//! `probe-host list`

use anyhow::Result;
use serde_json::json;

use super::{
    Invocation, SUCCESS,
    present::{Presenter, table},
};
use crate::{
    discovery::Listed,
    output,
    plugins::{Origin, Plugin},
};

/// Policy can deny these a source, as it can a plugin.
const COMMANDS_THAT_READ: [&str; 6] = ["capture", "diff", "export", "fleet", "query", "sources"];

pub fn execute(invocation: &Invocation) -> Result<u8> {
    let presenter = Presenter::new(invocation)?;
    let listed = invocation.search().list();
    for (name, rule) in invocation.config.restricted_names() {
        let is_listed = listed.iter().any(|it| it.plugin.manifest.name == name);
        if !is_listed && !COMMANDS_THAT_READ.contains(&name) {
            output::warn(format_args!("{rule} has no effect, because no plugin has that name"));
        }
    }
    let header = ["NAME", "KIND", "VERSION", "READS", "FROM", "SUMMARY"];
    let data = json!({ "plugins": Vec::from_iter(listed.iter().map(record)) });
    let text = table(presenter.width(), header, listed.iter().map(row))?;
    presenter.listing("list", text, &data).map(|()| SUCCESS)
}

fn source_names(plugin: &Plugin) -> Vec<&'static str> {
    plugin.sources.iter().map(|source| source.name).collect()
}

fn row(Listed { plugin, shadowed_by }: &Listed) -> [String; 6] {
    let manifest = &plugin.manifest;
    [
        manifest.name.clone(),
        manifest.kind.to_string(),
        manifest.version.clone(),
        if plugin.sources.is_empty() { "-".into() } else { source_names(plugin).join(", ") },
        plugin.origin.to_string(),
        match shadowed_by {
            Some(winner) => format!("(shadowed by {winner})"),
            None => manifest.summary.clone(),
        },
    ]
}

fn record(Listed { plugin, shadowed_by }: &Listed) -> serde_json::Value {
    let manifest = &plugin.manifest;
    json!({
        "name": manifest.name,
        "kind": manifest.kind,
        "version": manifest.version,
        "vendor": manifest.vendor,
        "signed": matches!(plugin.origin, Origin::Bundle { is_signed: true, .. }),
        "summary": manifest.summary,
        "permissions": plugin.permissions().all(),
        "checks": manifest.checks,
        "origin": plugin.origin.to_string(),
        "shadowed_by": shadowed_by.as_ref().map(ToString::to_string),
    })
}

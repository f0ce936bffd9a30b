//! The files that derive from the catalogue. `cargo xtask plugins` rewrites them.

use std::{
    collections::{BTreeMap, HashSet},
    fmt::Write,
};

use expect_test::expect_file;

use crate::{
    model::{Kind, Row},
    sources::{SOURCES, Source, kmsg},
};

fn repository_file(path: &str) -> String {
    format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn kinds_and_their_keys_are_unique() {
    let mut kinds = HashSet::new();
    for kind in SOURCES.iter().flat_map(|source| source.kinds()) {
        assert!(kinds.insert(kind.name), "{} is declared twice", kind.name);
        let keys: HashSet<_> = kind.all_rows().map(|row| row.key).collect();
        assert_eq!(keys.len(), kind.all_rows().count(), "{} repeats a key", kind.name);
    }
}

/// A module for each source, and in that one for each kind.
fn assert_module(file: &str, body: impl Fn(&Source, &Kind) -> String) {
    let mut code = String::from(
        "//! Every kind of object, with its keys.\n\n\
         // Generated from the host's catalogue by `cargo xtask plugins`.\n",
    );
    for source in SOURCES {
        code += &format!("\n/// The kinds of the source `{0}`.\npub mod {0} {{\n", source.name);
        for kind in source.kinds() {
            let (about, name, body) = (kind.description, module_of(kind), body(source, kind));
            let body = String::from_iter(body.lines().map(|line| format!("        {line}\n")));
            code += &format!("    /// {about}\n    pub mod {name} {{\n{body}    }}\n");
        }
        code += "}\n";
    }
    expect_file![repository_file(file)].assert_eq(&code);
}

fn module_of(kind: &Kind) -> String {
    kind.name.replace('-', "_")
}

fn constant(name: &str) -> String {
    let underscore = if name.starts_with(char::is_numeric) { "_" } else { "" };
    underscore.to_owned() + &name.to_uppercase().replace(|c: char| !c.is_alphanumeric(), "_")
}

fn key_and_states(row: &Row) -> String {
    let Row { key, type_name, description, .. } = row;
    let own = format!("The library's `{key}`.");
    let about = if description.is_empty() { &own } else { *description };
    let (unit, name) = (row.unit.map_or(String::new(), |it| format!(" In {it}.")), constant(key));
    let code =
        format!("/// {about}{unit}\npub const {name}: Key<{type_name}> = Key::new({key:?});\n");
    let state = |it: &str| format!("    pub const {}: &str = {it:?};\n", constant(it));
    match String::from_iter((row.states)().into_iter().map(state)) {
        states if states.is_empty() => code,
        states => format!("{code}/// Values of [`{name}`].\npub mod {key} {{\n{states}}}\n"),
    }
}

#[test]
fn the_model_has_every_key() {
    assert_module("plugins/model/src/catalogue.rs", |_, kind| {
        let types = if kind.rows.is_empty() { "" } else { "use crate::key::*;\n" };
        let keys = String::from_iter(kind.rows.iter().map(key_and_states));
        format!("{types}pub const KIND_NAME: &str = {:?};\n{keys}", kind.name)
    });
}

#[test]
fn the_sdk_can_ask_for_every_kind() {
    assert_module("plugins/sdk/src/catalogue.rs", |source, kind| {
        let (source, module, is_later) = (source.name, module_of(kind), kind.since.is_some());
        format!(
            "pub use probe_host_model::catalogue::{source}::{module}::*;\n/// What to ask for.\n\
             pub const KIND: crate::Kind = crate::Kind {{ ask: crate::host::{source}::objects, is_later: {is_later}, name: KIND_NAME }};"
        )
    });
}

fn class_and_traits(row: &Row) -> String {
    let serial = row.traits.serial_rank.map(|rank| format!("serial {rank}"));
    let traits = serial.into_iter().chain(row.traits.iter().map(|it| it.name().into()));
    Vec::from_iter([row.class.name().into()].into_iter().chain(traits)).join(", ")
}

#[test]
fn the_manual_has_every_key() -> std::fmt::Result {
    let mut page = String::from(
        "# The attribute catalogue\n\n\
         <!-- Generated from the host's catalogue by `cargo xtask plugins`. -->\n\n\
         Every kind of object that a plugin can ask a source for. A key's meaning never changes.\n\
         Any attribute can be absent; [Writing plugins](plugins.md#objects) explains the reasons and the classes.\n\
         The words after a class are its [traits](../dev/architecture.md#traits).\n",
    );
    for source in SOURCES {
        writeln!(page, "\n## Source `{}`", source.name)?;
        for kind in source.kinds() {
            writeln!(page, "\n### `{}`\n\n{}", kind.name, kind.description)?;
            if let Some(release) = kind.since {
                writeln!(page, "\nSnapshots from before release {release} lack it.")?;
            }
            if !kind.rows.is_empty() {
                writeln!(page, "\n| Key | Type | Unit | Class | Meaning |\n|---|---|---|---|---|")?;
            }
            for row in kind.all_rows() {
                let type_name = row.wit_type();
                let (unit, class) = (row.unit.unwrap_or(""), class_and_traits(row));
                writeln!(
                    page,
                    "| `{}` | {type_name} | {unit} | {class} | {} |",
                    row.key, row.description
                )?;
            }
        }
    }
    expect_file![repository_file("docs/catalogue.md")].assert_eq(&page);
    Ok(())
}

#[test]
fn the_reference_of_the_log_rules_is_current() {
    let mut types = BTreeMap::<_, Vec<String>>::new();
    for rule in &kmsg::BUILT_IN.events {
        for it in [rule].into_iter().chain(&rule.cases) {
            let numbers = Vec::from_iter(it.codes.iter().map(u32::to_string)).join(", ");
            let code = Some(&numbers)
                .filter(|it| !it.is_empty())
                .or(it.code.as_ref())
                .or(rule.code.as_ref());
            let (code, severity) = (code.map_or("any other", String::as_str), it.severity.name());
            let advice = it.advice.as_deref().unwrap_or_default();
            let row = format!("| {code} | {severity} | {} | {advice} |\n", it.meaning);
            let name = it.event_type.as_ref().or(rule.event_type.as_ref()).or(rule.driver.as_ref());
            let rows = types.entry(name.expect("each of ours has a type")).or_default();
            rows.extend(Some(row).filter(|it| !rows.contains(it)));
        }
    }
    let mut page = String::from(
        "# The built-in log rules\n\n\
         <!-- Generated from `host/src/sources/kmsg/rules` by `cargo xtask catalogue`. -->\n\n\
         These are the [events](kernel-log.md) that probe-host knows, by type.\n",
    );
    for (name, rows) in types {
        page +=
            &format!("\n## {name}\n\n| Code | Severity | Meaning | Advice |\n|---|---|---|---|\n");
        page += &rows.concat();
    }
    expect_file![repository_file("docs/log-rules.md")].assert_eq(&page);
}

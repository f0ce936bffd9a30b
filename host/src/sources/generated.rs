//! The files that derive from the catalogue. `cargo xtask plugins` rewrites them.

use std::{collections::HashSet, fmt::Write};

use expect_test::expect_file;

use crate::{model::Row, sources::SOURCES};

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

#[test]
fn the_sdk_has_every_key() -> std::fmt::Result {
    let mut code = String::from(
        "//! Every kind of object, with its keys.\n\n\
         // Generated from the host's catalogue by `cargo xtask plugins`.\n",
    );
    for source in SOURCES {
        writeln!(code, "\n/// The kinds of the source `{0}`.\npub mod {0} {{", source.name)?;
        for kind in source.kinds() {
            writeln!(code, "    /// {}", kind.description)?;
            writeln!(code, "    pub mod {} {{", kind.name.replace('-', "_"))?;
            if !kind.rows.is_empty() {
                writeln!(code, "        use crate::{{Key, value::*}};")?;
            }
            writeln!(code, "        /// What to ask for.")?;
            writeln!(
                code,
                "        pub const KIND: crate::Kind = crate::Kind {{ ask: crate::host::{}::objects, is_later: {}, name: {:?} }};",
                source.name,
                kind.since.is_some(),
                kind.name
            )?;
            for row in kind.rows {
                let unit = row.unit.map_or(String::new(), |unit| format!(" In {unit}."));
                let about = format!("{}{unit}", row.description);
                let underscore = if row.key.starts_with(char::is_numeric) { "_" } else { "" };
                let (name, key, type_name) = (row.key.to_uppercase(), row.key, row.type_name);
                let own_name = if row.description.is_empty() {
                    format!("The library's `{key}`.")
                } else {
                    String::new()
                };
                writeln!(code, "        /// {own_name}{about}")?;
                writeln!(
                    code,
                    "        pub const {underscore}{name}: Key<{type_name}> = Key::new({key:?});"
                )?;
            }
            writeln!(code, "    }}")?;
        }
        writeln!(code, "}}")?;
    }
    expect_file![repository_file("plugins/sdk/src/catalogue.rs")].assert_eq(&code);
    Ok(())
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
         The words after a class are its [traits](architecture.md#traits).\n",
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

//! From a question's hints to a request for `fi_getinfo`.

use std::ffi::CString;

use super::{
    ffi::{self, Fabric, Request},
    names,
    record::Hints,
    sections::{Field, SECTIONS, Section},
};
use crate::model::{Attribute, Class};

/// Each key that a hint can have, besides `node`, `service`, `source` and `providers_only`.
fn settable() -> impl Iterator<Item = (String, &'static Section, &'static str, Field)> {
    SECTIONS.iter().flat_map(|section| {
        let fields = section.kind.rows.iter().zip(section.fields);
        // A key's size with no key would have the library read through null.
        let fields = fields.filter(|(row, _)| row.key != "auth_key_size");
        fields.filter_map(move |(row, &field)| {
            Some((format!("{}{}", section.prefix?, row.key), section, row.key, field))
        })
    })
}

/// For each key, the names that it takes, or a word for what it takes instead.
pub fn vocabulary(fabric: &Fabric) -> Vec<Attribute> {
    let blank = fabric.blank_hints();
    let known = settable().filter(|(_, section, name, _)| {
        blank.and_then(|blank| blank.record().within(section.path)?.integer(name)).is_some()
    });
    let words = |field| {
        let (word, table): (_, &[_]) = match field {
            Field::Number | Field::Hexadecimal => ("number", &[]),
            Field::Version => ("version", &[]),
            Field::Text => ("text", &[]),
            Field::Enum(table) => ("one", table),
            Field::Bits(table) => ("any", table),
        };
        let names = names::in_version(table, fabric.version().0).into_iter().map(|(_, name)| name);
        Vec::from_iter([word].into_iter().chain(names).map(String::from))
    };
    known
        .map(|(key, _, _, field)| {
            Attribute::uncatalogued(key, Class::Configuration, Ok(words(field)))
        })
        .collect()
}

pub fn request(fabric: &Fabric, hints: &[(String, String)]) -> Result<Request, String> {
    let mut request = Request::default();
    for (key, value) in hints {
        let bad = || format!("{value:?} is not a valid value for the hint {key:?}");
        let text = CString::new(value.as_str()).map_err(|_| bad())?;
        match key.as_str() {
            "node" => request.node = Some(text),
            "service" => request.service = Some(text),
            "source" => request.flags |= ffi::SOURCE_FLAG,
            "providers_only" => request.flags |= ffi::PROVIDERS_ONLY_FLAG,
            _ => {
                let (_, section, name, field) = settable()
                    .find(|(known, ..)| known == key)
                    .ok_or(format!("there is no hint {key:?}"))?;
                request.hints = request.hints.or_else(|| permissive_hints(fabric));
                let hints = request.hints.ok_or("libfabric cannot make hints")?;
                match field {
                    Field::Text => hints.set_text(section.path, name, &text),
                    _ => number(field, value, fabric.version().0)
                        .and_then(|number| hints.set_integer(section.path, name, number)),
                }
                .ok_or_else(bad)?;
            }
        }
    }
    Ok(request)
}

/// As `fi_info` starts: a caller who accepts every mode, but for the two deprecated ways to register memory.
fn permissive_hints(fabric: &Fabric) -> Option<Hints> {
    let hints = fabric.blank_hints()?;
    hints.set_integer(&[], "mode", u64::MAX)?;
    hints.set_integer(&["domain_attr"], "mode", u64::MAX)?;
    hints.set_integer(&["domain_attr"], "mr_mode", (!3u32).into())?;
    Some(hints)
}

fn number(field: Field, text: &str, major: u32) -> Option<u64> {
    let named = |table, name: &str| {
        Some(names::in_version(table, major).into_iter().find(|(_, known)| *known == name)?.0)
    };
    match field {
        Field::Enum(table) => named(table, text),
        Field::Bits(table) => {
            text.split_terminator('|').try_fold(0, |bits, name| Some(bits | named(table, name)?))
        }
        Field::Version => {
            let (major, minor) = text.split_once('.')?;
            Some(
                u64::from(major.parse::<u16>().ok()?) << 16 | u64::from(minor.parse::<u16>().ok()?),
            )
        }
        _ => text.parse().ok(),
    }
}

//! The host's modules stand in layers, as `dev/architecture.md` shows them.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use regex_lite::Regex;

use crate::support::read;

crate::cases![
    every_module_has_a_layer,
    no_import_points_upward,
    no_modules_import_each_other,
    imports_are_found_however_they_are_written,
];

/// From the bottom up. A module may use those of its own layer and of lower ones.
const LAYERS: [&[&str]; 8] = [
    &[
        "model",
        "exit",
        "hostlist",
        "input",
        "output",
        "ownership",
        "sanitiser",
        "scope",
        "spelling",
        "stopwatch",
        "terminal",
        "threads",
    ],
    &["sources"],
    &["config", "plugins", "redaction", "snapshot", "worker"],
    &["actions", "inventory", "ledger"],
    &["authoring", "bundles", "comparison", "discovery", "query", "sandbox"],
    &["runner"],
    &["agent"],
    &["commands"],
];

fn layer_of(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

/// For each module at the top of `host/src`, the others that it uses.
fn imports() -> BTreeMap<String, BTreeSet<String>> {
    let entries = rig::root().join("host/src").read_dir().unwrap().map(|it| it.unwrap().path());
    let module = |path: &Path| {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let mut used = imports_below(path, 1);
        used.retain(|other| *other != name && layer_of(other).is_some());
        (name, used)
    };
    let modules = entries.map(|path| module(&path));
    modules.filter(|(name, _)| !["lib", "main"].contains(&name.as_str())).collect()
}

/// `depth` is the number of `super`s that lead from this module to the crate.
fn imports_below(path: &Path, depth: usize) -> BTreeSet<String> {
    if path.is_file() {
        return imports_in(&read(path), depth);
    }
    let entries = path.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries
        .flat_map(|it| imports_below(&it, depth + usize::from(!it.ends_with("mod.rs"))))
        .collect()
}

/// The first name of each path that starts at the crate's root.
fn imports_in(code: &str, depth: usize) -> BTreeSet<String> {
    let code = Regex::new(r"(?m)^\s*//.*").unwrap().replace_all(code, "");
    let root = Regex::new(&format!(r"\b(?:crate::|(?:super::){{{depth},}})")).unwrap();
    let token = Regex::new(r"\w+|[{},]").unwrap();
    let mut names = BTreeSet::new();
    for start in root.find_iter(&code) {
        let (mut braces, mut is_first) = (0, true);
        for token in token.find_iter(&code[start.end()..]).map(|it| it.as_str()) {
            match token {
                "{" => braces += 1,
                "}" => braces -= 1,
                "," => is_first = braces == 1,
                name if std::mem::take(&mut is_first) => _ = names.insert(name.to_owned()),
                _ => {}
            }
            if braces <= 0 {
                break;
            }
        }
    }
    names
}

fn every_module_has_a_layer() {
    let listed = BTreeSet::from_iter(LAYERS.concat().into_iter().map(String::from));
    assert_eq!(BTreeSet::from_iter(imports().into_keys()), listed);
}

fn no_import_points_upward() {
    for (module, used) in imports() {
        let above = Vec::from_iter(used.iter().filter(|it| layer_of(it) > layer_of(&module)));
        assert!(above.is_empty(), "{module} uses {above:?}, which stand above it");
    }
}

fn no_modules_import_each_other() {
    let mut left = imports();
    assert!(left["runner"].contains("sandbox"));
    // Only those in a circle, or above one, never run out of imports.
    while let Some(leaf) = left.iter().find(|(_, used)| used.is_empty()).map(|it| it.0.clone()) {
        left.remove(&leaf);
        left.values_mut().for_each(|used| _ = used.remove(&leaf));
    }
    assert!(left.is_empty(), "there is a circle among {left:#?}");
}

fn imports_are_found_however_they_are_written() {
    let code = "use crate::{a, b::{inner, deep::{x}}, c::Y};
        /// See [`crate::comment`].
        fn f() { $crate::d::g(not_one, super::sibling, super::super::e::h) }";
    assert_eq!(Vec::from_iter(imports_in(code, 2)), ["a", "b", "c", "d", "e"]);
}

//! The names in the WIT package, and which of them a plugin may import.

use anyhow::{Result, bail};

use super::PluginKind;
use crate::sources::{self, Source};

const PACKAGE: &str = "probe-host:api";
const VERSION: &str = "1.0.0";
/// Not a source, but a permission that policy can deny all the same.
pub const CHECKS: &str = "checks";
pub const FOLDER: &str = "folder";
const WASI_PACKAGES: [&str; 6] = ["cli", "clocks", "filesystem", "io", "random", "sockets"];

pub fn qualified(interface: &str) -> String {
    format!("{PACKAGE}/{interface}@{VERSION}")
}

/// The interface that a qualified name stands for, if it is on this host's version track.
///
/// A later minor version passes: the linker then finds out if it uses a function that we lack.
fn interface(qualified: &str) -> Option<&str> {
    let (interface, version) =
        qualified.strip_prefix(PACKAGE)?.strip_prefix('/')?.split_once('@')?;
    (version.split('.').next() == VERSION.split('.').next()).then_some(interface)
}

/// The version of our package in a qualified name.
pub fn version_of(qualified: &str) -> Option<&str> {
    Some(qualified.strip_prefix(PACKAGE)?.split_once('@')?.1)
}

/// Whether it is a part of WASI 0.2 that the host offers, with nothing behind it.
pub fn is_wasi(import: &str) -> bool {
    let package = import.strip_prefix("wasi:").and_then(|rest| rest.split_once('/'));
    package
        .is_some_and(|(package, rest)| WASI_PACKAGES.contains(&package) && rest.contains("@0.2."))
}

pub fn is_imported(name: &str, imports: &[&str]) -> bool {
    imports.iter().any(|import| interface(import) == Some(name))
}

pub fn source_of(import: &str) -> Option<&'static Source> {
    sources::named(interface(import)?)
}

/// Checks a plugin's imports, and gives the sources among them.
pub fn permissions(kind: PluginKind, imports: &[&str]) -> Result<Vec<&'static Source>> {
    let mut granted = Vec::<&Source>::new();
    for import in imports.iter().filter(|import| !is_wasi(import)) {
        match (kind, interface(import), source_of(import)) {
            (_, Some("types" | "log" | "terminal"), _)
            | (
                PluginKind::Report,
                Some(
                    "bundle" | CHECKS | "earlier" | "facts" | "faults" | "findings" | FOLDER
                    | "options" | "output" | "round",
                ),
                _,
            ) => {}
            (PluginKind::Report, _, Some(source)) => {
                if !granted.iter().any(|known| known.name == source.name) {
                    granted.push(source);
                }
            }
            (PluginKind::Formatter, _, Some(source)) => {
                bail!("it imports the {} source, and a formatter may read none", source.name)
            }
            _ => bail!(
                "it imports {import}, which this host ({PACKAGE}@{VERSION}) does not offer to a {kind}"
            ),
        }
    }
    Ok(granted)
}

pub fn check_exports(kind: PluginKind, exports: &[&str]) -> Result<()> {
    let needed = match kind {
        PluginKind::Report => "reporter",
        PluginKind::Formatter => "renderer",
    };
    if !exports.iter().any(|export| interface(export) == Some(needed)) {
        bail!("its manifest calls it a {kind}, but it does not export {}", qualified(needed));
    }
    Ok(())
}

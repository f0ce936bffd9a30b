//! What a plugin may declare, and where a file may lie once every link has been followed.

use std::path::{Component, Path};

use anyhow::{Context, Result, bail, ensure};

use crate::{
    model::{Cause, Fault, Read, ReadKey, ReadType, Role, Trait},
    sources,
};

/// The folders of `/sys` that hold devices and modules.
const ALLOWED: [&str; 6] = ["block", "bus", "class", "dev", "devices", "module"];
/// Any other would let a plugin steer redaction, or what `diff` takes for a card.
const TRAITS: [Trait; 4] = [Trait::Drifts, Trait::Transient, Trait::Place, Trait::Personal];
const MAX_PATTERNS: usize = 8;
const MAX_KEYS: usize = 64;
/// Of one kind: its keys, times its folders.
const MAX_VALUES: usize = 16_384;
const MAX_NAME_BYTES: usize = 64;
const MAX_PATH_BYTES: usize = 256;

pub fn check(read: &Read) -> Result<()> {
    check_name(&read.kind, '-').context("its kind")?;
    if let Some((source, _)) = sources::kind_named(&read.kind) {
        bail!("the {} source has a kind of that name", source.name);
    }
    ensure!(
        (1..=MAX_PATTERNS).contains(&read.folders.len()),
        "its `folders` must have 1 to {MAX_PATTERNS} paths"
    );
    ensure!(read.keys.len() <= MAX_KEYS, "it has more than the limit of {MAX_KEYS} keys");
    let is_a_name = |it: &String| check_relative(it).is_ok() && !it.contains(['/', '*', '#']);
    ensure!(read.driver.as_ref().is_none_or(is_a_name), "its `driver` must be one driver's name");
    for folders in read.folders.iter().map(|it| it.trim_end_matches('/')) {
        let below_sys = folders.strip_prefix("/sys/").context(OUTSIDE).and_then(check_relative);
        (below_sys.and_then(|path| refusal(path).map_or(Ok(()), |why| bail!(why))))
            .with_context(|| format!("it may not read {folders:?}"))?;
        for (name, key) in &read.keys {
            check_file(folders, &key.file)
                .and_then(|()| check_key(read, name, key))
                .with_context(|| format!("key {name:?}"))?;
        }
        read.address_file
            .iter()
            .try_for_each(|it| check_file(folders, it))
            .context("its `address-file`")?;
    }
    Ok(())
}

fn check_file(folders: &str, file: &str) -> Result<()> {
    ensure!(!file.contains(['*', '#']), "only `folders` can have a * or a #");
    let path = if file.starts_with('/') { file.into() } else { format!("{folders}/{file}") };
    check_relative(file)
        .and_then(|_| refusal(path["/sys/".len()..].as_ref()).map_or(Ok(()), |why| bail!(why)))
        .with_context(|| format!("it may not read {path:?}"))
}

fn check_role(read: &Read, key: &ReadKey, role: Role) -> Result<()> {
    let (fits, types) = match key.read_type {
        _ if role.is_text() => (key.read_type == ReadType::Text, "text"),
        own if role.is_a_count() => {
            (matches!(own, ReadType::Unsigned | ReadType::Hex), "unsigned or hex")
        }
        own => (!matches!(own, ReadType::Text | ReadType::Flag), "a number"),
    };
    ensure!(fits, "for its role, its type must be {types}");
    ensure!(
        role.fits(key.class),
        "the role `serial` needs the class `identity`, and no other role may have that"
    );
    ensure!(!key.traits.contains(&Trait::Personal), "a key with a role cannot be `personal`");
    let units = Vec::from_iter(role.units().iter().map(|it| it.0));
    ensure!(
        units.is_empty() || key.unit.as_deref().is_some_and(|it| units.contains(&it)),
        "for its role, it needs one of the units {}",
        units.join(", ")
    );
    let count = read.keys.values().filter(|it| it.role == Some(role)).count();
    ensure!(
        count == 1 || role.is_a_count(),
        "another key has its role, and only counts of errors add up"
    );
    Ok(())
}

fn check_key(read: &Read, name: &str, key: &ReadKey) -> Result<()> {
    check_name(name, '_')?;
    ensure!(![Read::FOLDER, Read::PCI_ADDRESS].contains(&name), "the host gives that key itself");
    ensure!(!key.root || read.driver.is_some(), "`root` needs the read to name its `driver`");
    key.role.map_or(Ok(()), |role| check_role(read, key, role))?;
    let is_word = |unit: &String| unit.len() <= MAX_NAME_BYTES && !unit.contains(char::is_control);
    ensure!(key.unit.as_ref().is_none_or(is_word), "its unit must be one short line");
    ensure!(
        key.traits.len() <= TRAITS.len() && key.traits.iter().all(|it| TRAITS.contains(it)),
        "its traits can be {}",
        TRAITS.map(Trait::name).join(", ")
    );
    Ok(())
}

fn check_name(name: &str, joint: char) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == joint;
    ensure!(
        name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.chars().all(is_allowed)
            && name.len() <= MAX_NAME_BYTES,
        "the name must be up to {MAX_NAME_BYTES} lower-case letters, digits or {joint}, and start with a letter"
    );
    Ok(())
}

/// A path is shown as a permission, so it must read as what it is.
fn check_relative(path: &str) -> Result<&Path> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/*#_-.:+@ ".contains(c);
    ensure!(!path.starts_with('/'), "a file is named from its folder, and not from the root");
    ensure!(path.len() <= MAX_PATH_BYTES, "it is longer than the limit of {MAX_PATH_BYTES} bytes");
    ensure!(path.chars().all(is_plain), "a path has only letters, digits, spaces and /*#_-.:+@");
    ensure!(
        !path.split('/').any(|name| matches!(name, "" | "." | "..")),
        "no part of a path may be empty, . or .."
    );
    Ok(path.as_ref())
}

pub const OUTSIDE: &str = "only devices and modules can be read: /sys/block, /sys/bus, /sys/class, /sys/dev, /sys/devices and /sys/module";

/// Why nobody may read this path below `/sys`.
pub fn refusal(below_sys: &Path) -> Option<&'static str> {
    let has = |name: &str| below_sys.components().any(|it| it == Component::Normal(name.as_ref()));
    let name = below_sys.file_name().unwrap_or_default().to_string_lossy();
    let is_bar = name.strip_prefix("resource").is_some_and(|it| it.starts_with(char::is_numeric));
    if !ALLOWED.iter().any(|folder| below_sys.starts_with(folder)) {
        Some(OUTSIDE)
    } else if is_bar || ["config", "legacy_io", "legacy_mem", "rom", "vpd"].contains(&&*name) {
        Some("a read of config space, a BAR, a ROM or VPD reaches the device itself")
    } else if below_sys.starts_with("module") && has("sections") {
        Some("a module's sections give away the kernel's addresses")
    } else {
        None
    }
}

pub fn check_count(read: &Read, folders: usize) -> Result<(), Fault> {
    if folders.saturating_mul(read.keys.len()) <= MAX_VALUES {
        return Ok(());
    }
    let kind = &read.kind;
    Err(Cause::Failed.because(format!("{kind} has more than the limit of {MAX_VALUES} values")))
}

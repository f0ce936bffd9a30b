//! `bundle.toml`: what the vendor writes, and the signed form that adds each plugin's digest.

use std::{collections::BTreeMap, fmt, path::Path};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{LISTING, archive};
use crate::{
    input,
    plugins::{self, Version},
};

pub const MAX_BYTES: u64 = 1 << 20;
/// Format 2 adds `files`.
const FORMATS: [u32; 2] = [1, 2];
pub const DATA: &str = "data/";
pub const PROFILES: &str = "profiles/";
/// All that a ustar header has room for.
const MAX_PATH_BYTES: usize = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Listing {
    #[serde(default)]
    format: u32,
    pub name: String,
    pub version: Version,
    pub vendor: Vendor,
    /// Each plugin's name, and the SHA-256 of the file named after it.
    #[serde(default)]
    pub plugins: BTreeMap<String, String>,
    /// The path of each data file and profile, and its SHA-256.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
}

impl Listing {
    /// Reads the signed form.
    pub fn parse(text: &[u8]) -> Result<Self> {
        /// A later format may have keys that this one lacks.
        #[derive(Deserialize)]
        struct Head {
            format: u32,
        }

        let wrong = || format!("its {LISTING} is not valid");
        let Head { format } = input::toml(text).with_context(wrong)?;
        ensure!(
            FORMATS.contains(&format),
            "it has bundle format {format}; a later probe-host may read that"
        );
        Self::parse_any(text).with_context(wrong)
    }

    /// What an archive says of itself. Nothing is verified.
    pub fn claimed_by(file: &Path) -> Option<Self> {
        Self::parse(&file.is_file().then(|| archive::peek(file))??).ok()
    }

    /// Of all that the bundle holds, whoever has signed it.
    pub fn digest(&self) -> String {
        plugins::digest_of(self.text().as_bytes())
    }

    /// Reads the vendor's form.
    pub fn parse_draft(text: &[u8]) -> Result<Self> {
        let draft = Self::parse_any(text)?;
        ensure!(
            draft.format == 0 && draft.plugins.is_empty() && draft.files.is_empty(),
            "it needs only name, version and vendor; packing adds the rest"
        );
        Ok(draft)
    }

    pub(super) fn parse_any(text: &[u8]) -> Result<Self> {
        let listing: Self = input::toml(text)?;
        listing.plugins.keys().chain([&listing.name]).try_for_each(|it| plugins::check_name(it))?;
        listing.files.keys().try_for_each(|path| check_path(path))?;
        Ok(listing)
    }

    /// The signed form. No value can hold a character that TOML would have escaped.
    pub fn text(&self) -> String {
        let Self { name, version, vendor, .. } = self;
        let format = FORMATS[usize::from(!self.files.is_empty())];
        let mut text = format!(
            "format = {format}\nname = \"{name}\"\nversion = \"{version}\"\nvendor = \"{vendor}\"\n\n[plugins]\n"
        );
        text.extend(self.plugins.iter().map(|(name, digest)| format!("{name} = \"{digest}\"\n")));
        text.extend((!self.files.is_empty()).then_some("\n[files]\n"));
        text.extend(self.files.iter().map(|(path, digest)| format!("\"{path}\" = \"{digest}\"\n")));
        text
    }
}

pub fn check_path(path: &str) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "/ .+-_".contains(c);
    ensure!(
        [DATA, PROFILES].iter().any(|folder| path.starts_with(folder))
            && !path.split('/').any(|name| matches!(name, "" | "." | ".."))
            && path.chars().all(is_allowed)
            && path.len() <= MAX_PATH_BYTES,
        "the path {path:?} must be below {DATA} or {PROFILES}, in up to {MAX_PATH_BYTES} ASCII letters, digits, spaces and .+-_"
    );
    Ok(())
}

/// ASCII alone, so that no vendor's name can look like another's. Letter case does not count.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Vendor(String);

impl Vendor {
    const MAX_BYTES: usize = 64;

    pub fn folder_name(&self) -> String {
        self.0.to_ascii_lowercase()
    }
}

impl PartialEq for Vendor {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl TryFrom<String> for Vendor {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || " .,&@+-_".contains(c);
        let is_name = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && !name.ends_with(' ')
            && name.chars().all(is_allowed)
            && name.len() <= Self::MAX_BYTES;
        is_name.then_some(Self(name)).ok_or_else(|| {
            format!(
                "a vendor's name is up to {} ASCII letters, digits, spaces and .,&@+-_, and starts with a letter or digit",
                Self::MAX_BYTES
            )
        })
    }
}

impl fmt::Display for Vendor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

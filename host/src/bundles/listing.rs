//! `bundle.toml`: what the vendor writes, and the signed form that adds each plugin's digest.

use std::{collections::BTreeMap, fmt};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::LISTING;
use crate::{input, plugins};

pub const MAX_BYTES: u64 = 1 << 20;
const FORMAT: u32 = 1;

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
}

impl Listing {
    /// Reads the signed form.
    pub fn parse(text: &[u8]) -> Result<Self> {
        /// A later format may have keys that this one lacks.
        #[derive(Deserialize)]
        struct Head {
            format: u32,
        }

        let wrong = || format!("its {LISTING} is wrong");
        ensure!(text.len() as u64 <= MAX_BYTES, "its {LISTING} is too large");
        let Head { format } = input::toml(text).with_context(wrong)?;
        ensure!(
            format == FORMAT,
            "it has bundle format {format}; a later probe-host may read that"
        );
        Self::parse_any(text).with_context(wrong)
    }

    /// Reads the vendor's form.
    pub fn parse_draft(text: &[u8]) -> Result<Self> {
        let draft = Self::parse_any(text)?;
        ensure!(
            draft.format == 0 && draft.plugins.is_empty(),
            "it needs only name, version and vendor; packing adds the rest"
        );
        Ok(draft)
    }

    fn parse_any(text: &[u8]) -> Result<Self> {
        let listing: Self = input::toml(text)?;
        listing.plugins.keys().chain([&listing.name]).try_for_each(|it| plugins::check_name(it))?;
        Ok(listing)
    }

    /// The signed form. No value can hold a character that TOML would have escaped.
    pub fn text(&self) -> String {
        let Self { name, version, vendor, .. } = self;
        let digests = self.plugins.iter().map(|(name, digest)| format!("{name} = \"{digest}\"\n"));
        format!(
            "format = {FORMAT}\nname = \"{name}\"\nversion = \"{version}\"\nvendor = \"{vendor}\"\n\n[plugins]\n{}",
            String::from_iter(digests)
        )
    }
}

/// A semantic version, of which the last numbers may be left out.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Version {
    written: String,
    meaning: semver::Version,
}

impl Version {
    pub fn is_before(&self, other: &Self) -> bool {
        self.meaning.cmp_precedence(&other.meaning).is_lt()
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let mut padded = ["", ".0", ".0.0"].into_iter().map(|zeros| format!("{written}{zeros}"));
        match padded.find_map(|text| text.parse().ok()) {
            Some(meaning) => Ok(Self { written, meaning }),
            None => Err(format!("{written:?} is not a version such as 1.2.0 or 2.0.0-rc.1")),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.written.fmt(f)
    }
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

#[test]
fn versions_are_ordered_by_their_meaning() {
    let rising = ["0.9", "0.10.0", "1.0.0-rc.2", "1.0.0-rc.10", "1", "1.0.1"];
    let rising = rising.map(|text| Version::try_from(text.to_owned()).unwrap());
    assert!(rising.windows(2).all(|pair| pair[0].is_before(&pair[1])));
    assert!(Version::try_from("latest".to_owned()).is_err());
}

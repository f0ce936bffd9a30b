//! The version of a bundle, or of probe-host.

use std::{cmp::Ordering, fmt};

use serde::{Deserialize, Serialize};

/// A semantic version, of which the last numbers may be left out.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Version {
    written: String,
    meaning: semver::Version,
}

impl Version {
    pub fn of_host() -> Self {
        env!("CARGO_PKG_VERSION").to_owned().try_into().expect("cargo has checked it")
    }

    /// With all three numbers.
    pub fn in_full(&self) -> String {
        self.meaning.to_string()
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        self.meaning.cmp_precedence(&other.meaning)
    }

    pub fn is_before(&self, other: &Self) -> bool {
        self.compare(other).is_lt()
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

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.written
    }
}

#[test]
fn versions_are_ordered_by_their_meaning() {
    let rising = ["0.9", "0.10.0", "1.0.0-rc.2", "1.0.0-rc.10", "1", "1.0.1"];
    let rising = rising.map(|text| Version::try_from(text.to_owned()).unwrap());
    assert!(rising.windows(2).all(|pair| pair[0].is_before(&pair[1])));
    assert!(Version::try_from("latest".to_owned()).is_err());
}

//! Amounts as people write them in a profile, such as `1 TiB` and `95%`.

use probe_host_sdk::catalogue::{storage::mount, system::usage};
use serde::{Deserialize, Serialize, Serializer};

use crate::prelude::*;

/// Each group measures one thing. The first is for counts, which have no unit.
const UNITS: [&[(&str, f64)]; 7] = [
    &[("", 1.0), ("k", 1e3), ("M", 1e6)],
    &[
        ("bytes", 1.0),
        ("B", 1.0),
        ("kB", 1e3),
        ("MB", 1e6),
        ("GB", 1e9),
        ("TB", 1e12),
        ("PB", 1e15),
        ("KiB", 1024.0),
        ("MiB", (1u64 << 20) as f64),
        ("GiB", (1u64 << 30) as f64),
        ("TiB", (1u64 << 40) as f64),
        ("PiB", (1u64 << 50) as f64),
    ],
    &[("us", 1e-3), ("ms", 1.0), ("s", 1e3), ("min", 6e4), ("h", 3.6e6), ("d", 8.64e7)],
    &[("Mb/s", 1.0), ("Gb/s", 1e3), ("MB/s", 8.0), ("GB/s", 8e3)],
    &[("MHz", 1.0), ("GHz", 1e3)],
    &[("W", 1.0), ("kW", 1e3)],
    &[("°C", 1.0), ("C", 1.0)],
];

/// The keys that can be a percentage, each with the keys that add up to its whole. A mount's are as `df` has them.
const SHARES: [(&str, &str, &[&str]); 7] = [
    (mount::KIND_NAME, mount::USED.name, &[mount::USED.name, mount::AVAILABLE.name]),
    (mount::KIND_NAME, mount::AVAILABLE.name, &[mount::USED.name, mount::AVAILABLE.name]),
    (mount::KIND_NAME, mount::FREE_INODES.name, &[mount::INODES.name]),
    (usage::KIND_NAME, usage::AVAILABLE_MEMORY.name, &[usage::MEMORY.name]),
    (usage::KIND_NAME, usage::FREE_SWAP.name, &[usage::SWAP.name]),
    (usage::KIND_NAME, usage::OPEN_FILES.name, &[usage::MAX_OPEN_FILES.name]),
    (usage::KIND_NAME, usage::TASKS.name, &[usage::MAX_TASKS.name]),
];

/// What one key's numbers are counted in.
#[derive(Clone, Copy, Default)]
pub struct Measure<'a> {
    pub unit: &'a str,
    /// What 100% is, if it is a part of something.
    pub whole: Option<f64>,
}

impl<'a> Measure<'a> {
    /// For checking a profile, before any value is known.
    pub fn of_key(kind: &str, key: &str, unit: &'a str) -> Self {
        Self { unit, whole: parts_of_its_whole(kind, key).map(|_| 1.0) }
    }

    pub fn of(object: &'a Object, key: &str) -> Self {
        let unit =
            object.attributes.iter().find(|it| it.key == key).and_then(|it| it.unit.as_deref());
        let parts = parts_of_its_whole(&object.kind, key);
        let whole = parts.and_then(|it| {
            it.iter().map(|key| Some(counters::count(object, key)? as f64)).sum::<Option<f64>>()
        });
        Self { unit: unit.unwrap_or_default(), whole: whole.filter(|it| *it > 0.0) }
    }

    /// A number with a unit, in this measure's unit. `None` if the two measure different things.
    pub fn amount(self, text: &str) -> Option<f64> {
        let (digits, unit) =
            text.split_at(text.find(|it: char| !(it.is_ascii_digit() || ".-+".contains(it)))?);
        let (number, unit) = (digits.parse::<f64>().ok()?, unit.trim());
        if unit.eq_ignore_ascii_case(self.unit) && self.group().is_none() {
            return Some(number);
        }
        if unit == "%" {
            return Some(number / 100.0 * self.whole?);
        }
        let group = self.group()?;
        // Letter case matters only where it tells two units apart, as in Gb/s and GB/s.
        let factor = |unit: &str| {
            group
                .iter()
                .find(|it| it.0 == unit)
                .or_else(|| group.iter().find(|it| it.0.eq_ignore_ascii_case(unit)))
        };
        Some(number * factor(unit)?.1 / factor(self.unit)?.1)
    }

    /// The units that it takes, for a message.
    pub fn units(self) -> String {
        let own = [(self.unit, 1.0)];
        let names = self.group().unwrap_or(&own).iter().map(|it| it.0).filter(|it| !it.is_empty());
        Vec::from_iter(names.chain(self.whole.map(|_| "%"))).join(", ")
    }

    fn group(self) -> Option<&'static [(&'static str, f64)]> {
        UNITS.into_iter().find(|group| group.iter().any(|it| it.0 == self.unit))
    }
}

fn parts_of_its_whole(kind: &str, key: &str) -> Option<&'static [&'static str]> {
    SHARES.iter().find(|it| (it.0, it.1) == (kind, key)).map(|it| it.2)
}

/// In bytes.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Size(pub u64);

impl TryFrom<toml::Value> for Size {
    type Error = &'static str;

    fn try_from(written: toml::Value) -> Result<Self, Self::Error> {
        let bytes = written
            .as_str()
            .and_then(|it| Measure { unit: "bytes", whole: None }.amount(it.trim()));
        bytes
            .filter(|it| *it >= 1.0)
            .map(|it| Self(it as u64))
            .ok_or("expected a size in quotes, such as \"1007.5 GiB\"")
    }
}

impl Serialize for Size {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:.1} GiB", self.0 as f64 / f64::from(1 << 30)))
    }
}

#[test]
fn an_amount_is_turned_into_its_keys_unit_or_refused() {
    let amount =
        |unit, text| Measure { unit, whole: (unit == "bytes").then_some(200.0) }.amount(text);
    for (unit, text, expected) in [
        ("bytes", "1.5 KiB", Some(1536.0)),
        ("bytes", "2gb", Some(2e9)),
        ("bytes", "95%", Some(190.0)),
        ("bytes", "1 T", None),
        ("Mb/s", "400 Gb/s", Some(4e5)),
        ("Mb/s", "1 GB/s", Some(8e3)),
        ("s", "50 ms", Some(0.05)),
        ("%", "80 %", Some(80.0)),
        ("", "1k", Some(1000.0)),
        ("", "5%", None),
        ("W", "1 GiB", None),
    ] {
        assert_eq!(amount(unit, text), expected, "{text} in {unit}");
    }
}

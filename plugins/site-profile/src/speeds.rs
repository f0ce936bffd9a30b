//! A profile's `[tests]`: how slow a device may be.

use probe_host_sdk::{Failure, output::Status};
use serde::{Deserialize, Serialize};

/// In percent. Like devices differ by a few, and one that has lost half its lanes is 50 under.
const WARN_UNDER: f64 = 10.0;
const FAIL_UNDER: f64 = 40.0;
/// Vendors' tools ask for 67 to 95, with several cores.
const FLOOR: f64 = 20.0;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Speeds {
    warn_under: Option<Percent>,
    fail_under: Option<Percent>,
    floor: Option<Percent>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
struct Percent(f64);

impl TryFrom<f64> for Percent {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        // Someone who writes 0.9 means 90.
        let is_clear = number == 0.0 || (1.0..=100.0).contains(&number);
        is_clear.then_some(Self(number)).ok_or("expected a percentage: 0, or from 1 to 100")
    }
}

/// With the profiles' `ignore`. The other keys are for `health` to check.
pub fn read_speeds() -> Result<(Speeds, Vec<String>), Failure> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Profile {
        tests: Speeds,
        ignore: Vec<String>,
    }
    let add = |(speeds, ignore): (Speeds, Vec<String>), (it, _): (Profile, _)| {
        (it.tests.or(speeds), [ignore, it.ignore].concat())
    };
    Ok(super::read()?.into_iter().fold(Default::default(), add))
}

impl Speeds {
    pub fn is_unstated(&self) -> bool {
        *self == Self::default()
    }

    /// Key by key.
    pub fn or(self, earlier: Self) -> Self {
        Self {
            warn_under: self.warn_under.or(earlier.warn_under),
            fail_under: self.fail_under.or(earlier.fail_under),
            floor: self.floor.or(earlier.floor),
        }
    }

    /// Of a rate, beside the usual one of like devices.
    pub fn status(self, rate: f64, usual: f64) -> Status {
        let is_under = |stated: Option<Percent>, default| {
            100.0 * (1.0 - rate / usual) > stated.map_or(default, |it| it.0)
        };
        match () {
            _ if is_under(self.fail_under, FAIL_UNDER) => Status::Fail,
            _ if is_under(self.warn_under, WARN_UNDER) => Status::Warn,
            _ => Status::Ok,
        }
    }

    /// The least rate on a link of this one, and what falling short of it is. Only a site's own floor can fail.
    pub fn floor(self, link: f64) -> (f64, Status) {
        (
            link * self.floor.map_or(FLOOR, |it| it.0) / 100.0,
            if self.floor.is_some() { Status::Fail } else { Status::Warn },
        )
    }
}

/// Their median. Of two in the middle it is the higher, so that half of them can be slow.
pub fn usual(rates: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut rates = Vec::from_iter(rates);
    rates.sort_by(f64::total_cmp);
    rates.get(rates.len() / 2).copied()
}

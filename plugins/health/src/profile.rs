//! A site's expectations. `docs/profiles.md` describes each key.

use std::num::NonZero;

use probe_host_sdk::options::NamedFile;
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use site_profile::{Purposes, Speeds};
use toml::Spanned;

use crate::{
    checks::{fabric_settings::Stated, firmware},
    counts::Counts,
    expectation::Expectation,
    prelude::*,
    roster,
    units::{Measure, Size},
    wanted::Wanted,
};

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Profile {
    /// Releases before 1.2 wrote none.
    version: Option<Version>,
    /// The boards of the file that gives the counts, if that file may be release 1.0's.
    #[serde(skip)]
    unversioned_boards: Vec<String>,
    /// Why parts of it are not applied: they belong to a bundle or a check that is not installed.
    #[serde(skip)]
    pub unapplied: Vec<String>,
    /// Of its files, without their folders.
    #[serde(skip)]
    pub names: BTreeSet<String>,
    pub gpus: Option<usize>,
    pub accelerators: Option<usize>,
    pub drives: Option<usize>,
    pub memory: Option<Size>,
    pub cpus: Option<u64>,
    pub fabric_nics: Option<usize>,
    pub active_ports: Option<usize>,
    /// These two count the RDMA NICs beside the compute fabric.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_nics: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_active_ports: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub persistence_mode: Option<bool>,
    /// These three are for every fabric NIC whose board does not say.
    rate: Option<Positive>,
    mtu: Option<u64>,
    firmware: Option<Versions>,
    pub ignore: Vec<String>,
    boards: BTreeMap<String, Board>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    severity: BTreeMap<Spanned<String>, Severity>,
    #[serde(skip_serializing_if = "Purposes::is_empty")]
    pub purposes: Purposes,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    limits: BTreeMap<Spanned<String>, Hourly>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub expect: Vec<Expectation>,
    /// The host checks and applies these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    events: Vec<toml::Table>,
    #[serde(skip_serializing_if = "Recurring::is_unstated")]
    pub recurring: Recurring,
    #[serde(skip_serializing_if = "Stated::is_empty")]
    pub fabric: Stated,
    #[serde(skip_serializing_if = "Speeds::is_unstated")]
    tests: Speeds,
}

/// So many failures within so many days make a lemon.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recurring {
    count: Option<NonZero<u64>>,
    days: Option<NonZero<u64>>,
}

impl Recurring {
    pub fn count(self) -> u64 {
        self.count.map_or(3, NonZero::get)
    }

    pub fn days(self) -> u64 {
        self.days.map_or(30, NonZero::get)
    }

    fn is_unstated(&self) -> bool {
        self.count.or(self.days).is_none()
    }
}

#[derive(Clone, Copy, Serialize)]
struct Version(u64);

const VERSION: u64 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Board {
    pub rate: Option<Positive>,
    pub mtu: Option<u64>,
    pub firmware: Option<Versions>,
}

impl Board {
    /// Key by key.
    fn or(self, other: Self) -> Self {
        Self {
            rate: self.rate.or(other.rate),
            mtu: self.mtu.or(other.mtu),
            firmware: self.firmware.or(other.firmware),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Wanted")]
pub struct Versions(pub Wanted);

impl TryFrom<Wanted> for Versions {
    type Error = String;

    fn try_from(wanted: Wanted) -> Result<Self, String> {
        wanted
            .check_type("text", Measure::default())
            .map(|()| Self(wanted))
            .map_err(|why| format!("firmware {why}"))
    }
}

/// In Gb/s.
#[derive(Clone, Copy, Serialize)]
pub struct Positive(pub f64);

#[derive(Clone, Copy, Serialize)]
struct Hourly(f64);

#[derive(Clone, Copy)]
pub struct Severity(pub Status);

impl Profile {
    /// All that the config and the user name, as one.
    pub fn read() -> Result<Self, Failure> {
        Self::read_from(0)
    }

    /// Without the config's, which every run gets anyway.
    pub fn read_typed() -> Result<Self, Failure> {
        Self::read_from(options::configured_files("profile"))
    }

    fn read_from(first: usize) -> Result<Self, Failure> {
        /// A later release's keys would otherwise be the first mistake.
        #[derive(Deserialize)]
        struct Head {
            #[serde(rename = "version")]
            _version: Option<Version>,
        }

        site_profile::read::<Head>()?;
        let files = site_profile::read::<Self>()?
            .into_iter()
            .skip(first)
            .map(|(it, file)| it.settled(&file));
        let mut profile = files.reduce(Self::followed_by).unwrap_or_default();
        profile.unapplied.extend(options::missing_files("profile"));
        Ok(profile)
    }

    /// A name that nothing knows may be a typo, or a removed plugin's. Neither may stop the other checks.
    fn settled(mut self, file: &NamedFile) -> Self {
        let noted = |byte, why: &str| {
            let message = format!("{}: {why}", site_profile::place(file, byte));
            output::note(&message);
            message
        };
        if file.contents.trim_ascii().is_empty() {
            output::note(&format!("{} is empty, so it expects nothing of the node", file.path));
        }
        for (mut name, severity) in std::mem::take(&mut self.severity) {
            match roster::named(name.get_ref()) {
                Ok(known) => *name.get_mut() = known.into(),
                Err(why) => self.unapplied.push(noted(name.span().start, &why)),
            }
            self.severity.insert(name, severity);
        }
        for (mut name, value) in std::mem::take(&mut self.limits) {
            match limits::named(name.get_ref()) {
                Ok(known) => *name.get_mut() = known.into(),
                Err(why) => self.unapplied.push(noted(name.span().start, &why)),
            }
            self.limits.insert(name, value);
        }
        for Expectation { terms, why_unknown } in &mut self.expect {
            why_unknown.iter_mut().for_each(|why| *why = noted(terms.kind.span().start, why));
        }
        let boards = self.boards.keys().filter(|_| self.version.is_none()).cloned().collect();
        // A pipe has a new name each time.
        let name = file
            .path
            .rsplit('/')
            .next()
            .filter(|_| !file.path.starts_with("/dev/fd/") && !file.path.starts_with("/proc/"));
        Self { unversioned_boards: boards, names: [name.unwrap_or("a pipe").into()].into(), ..self }
    }

    /// The later wins key by key, and the lists add up.
    fn followed_by(mut self, later: Self) -> Self {
        for (name, board) in later.boards {
            let board = board.or(self.board(&name));
            self.boards.retain(|known, _| !known.eq_ignore_ascii_case(&name));
            self.boards.insert(name, board);
        }
        let (version, unversioned_boards) = match later.fabric_nics.or(later.active_ports) {
            Some(_) => (later.version, later.unversioned_boards),
            None => (self.version, self.unversioned_boards),
        };
        Self {
            version,
            unversioned_boards,
            unapplied: [self.unapplied, later.unapplied].concat(),
            names: &self.names | &later.names,
            recurring: Recurring {
                count: later.recurring.count.or(self.recurring.count),
                days: later.recurring.days.or(self.recurring.days),
            },
            fabric: later.fabric.or(self.fabric),
            tests: later.tests.or(self.tests),
            gpus: later.gpus.or(self.gpus),
            accelerators: later.accelerators.or(self.accelerators),
            drives: later.drives.or(self.drives),
            memory: later.memory.or(self.memory),
            cpus: later.cpus.or(self.cpus),
            fabric_nics: later.fabric_nics.or(self.fabric_nics),
            active_ports: later.active_ports.or(self.active_ports),
            other_nics: later.other_nics.or(self.other_nics),
            other_active_ports: later.other_active_ports.or(self.other_active_ports),
            persistence_mode: later.persistence_mode.or(self.persistence_mode),
            rate: later.rate.or(self.rate),
            mtu: later.mtu.or(self.mtu),
            firmware: later.firmware.or(self.firmware),
            ignore: [self.ignore, later.ignore].concat(),
            boards: self.boards,
            severity: self.severity.into_iter().chain(later.severity).collect(),
            purposes: self.purposes.followed_by(later.purposes),
            limits: self.limits.into_iter().chain(later.limits).collect(),
            expect: [self.expect, later.expect].concat(),
            events: [self.events, later.events].concat(),
        }
    }

    /// Whether anything shows that its counts are not release 1.0's, which took in the other NICs.
    pub fn has_version(&self) -> bool {
        self.version.is_some() || self.other_nics.or(self.other_active_ports).is_some()
    }

    pub fn lists_without_version(&self, board: &str) -> bool {
        !self.has_version()
            && self.unversioned_boards.iter().any(|it| it.eq_ignore_ascii_case(board))
    }

    pub fn ignores(&self, address: Option<PciAddress>) -> bool {
        address.is_some()
            && self.ignore.iter().any(|entry| PciAddress::parse(entry.trim()) == address)
    }

    /// By the name of an interface, an RDMA device or a drive, or by a mount's path.
    pub fn ignores_name(&self, name: &str) -> bool {
        self.ignore.iter().any(|entry| entry.trim().eq_ignore_ascii_case(name))
    }

    /// What is expected of one type of board, by that type's own table.
    pub fn board(&self, name: &str) -> Board {
        let own = self.boards.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        own.map(|(_, board)| board.clone()).unwrap_or_default()
    }

    /// The same for a fabric NIC, which the top of the profile covers too.
    pub fn fabric_board(&self, name: &str) -> Board {
        self.board(name).or(Board {
            rate: self.rate,
            mtu: self.mtu,
            firmware: self.firmware.clone(),
        })
    }

    /// How much a counter may rise in an hour.
    pub fn hourly(&self, limit: &Limit) -> f64 {
        self.limits.get(limit.name).map_or(limit.hourly, |hourly| hourly.0)
    }

    pub fn has_no_limit(&self, name: &str) -> bool {
        self.limits.iter().any(|(limit, hourly)| limit.get_ref() == name && hourly.0.is_infinite())
    }

    /// What a check's warnings and failures become.
    pub fn severity(&self, check: &str) -> Option<Status> {
        self.severity.get(check).map(|severity| severity.0)
    }

    pub fn note_what_matches_nothing(&self, node: &Node) {
        let boards = node.nics.iter().chain(&node.minor_nics).map(|nic| nic.board());
        let boards = boards.chain(firmware::of_declared(node).map(|it| it.board));
        let boards = Vec::from_iter(boards.chain(node.gpus.iter().map(firmware::gpu_board)));
        let is_there = |name: &&String| boards.iter().any(|board| board.eq_ignore_ascii_case(name));
        // A plugin's check may judge any PCI function.
        let is_on_pci = |entry: &str| {
            PciAddress::parse(entry.trim()).is_some_and(|it| node.tree.get(it).is_some())
        };
        let has_other_checks =
            !self.expect.is_empty() || roster::CHECKS.iter().any(|it| !it.is_ours());
        let unused = self.ignore.iter().filter(|it| {
            !(node.ignored.contains(it)
                || has_other_checks && is_on_pci(it)
                || node.storage.has(it))
        });
        for name in unused.chain(self.boards.keys().filter(|name| !is_there(name))) {
            site_profile::note_unknown(name);
        }
    }

    /// One with these counts and boards, which keeps all that only a person can choose.
    pub fn expecting(&self, counts: &Counts, boards: BTreeMap<String, Board>) -> Self {
        let other = Some(counts.other).filter(|other| other.nics > 0);
        Self {
            version: Some(Version(VERSION)),
            gpus: Some(counts.gpus),
            accelerators: Some(counts.accelerators).filter(|it| *it > 0),
            drives: Some(counts.drives).filter(|it| *it > 0),
            fabric_nics: Some(counts.fabric.nics),
            active_ports: Some(counts.fabric.active_ports),
            other_nics: other.map(|it| it.nics),
            other_active_ports: other.map(|it| it.active_ports),
            ignore: self.ignore.clone(),
            boards,
            severity: self.severity.clone(),
            purposes: self.purposes.clone(),
            limits: self.limits.clone(),
            expect: self.expect.clone(),
            events: self.events.clone(),
            recurring: self.recurring,
            fabric: self.fabric.clone(),
            tests: self.tests,
            ..Self::default()
        }
    }

    pub fn text(&self) -> String {
        toml::to_string(self).expect("a profile is plain data")
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u64::deserialize(deserializer)? {
            VERSION => Ok(Self(VERSION)),
            other => Err(D::Error::custom(format!(
                "the profile has version {other}, and this probe-host reads version {VERSION}"
            ))),
        }
    }
}

impl<'de> Deserialize<'de> for Positive {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let rate = Some(f64::deserialize(deserializer)?).filter(|it| it.is_finite() && *it > 0.0);
        rate.map(Self).ok_or(D::Error::custom("expected a rate in Gb/s, above 0"))
    }
}

impl<'de> Deserialize<'de> for Hourly {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let count = f64::deserialize(deserializer).ok().filter(|count| *count >= 0.0);
        count.map(Self).ok_or(D::Error::custom("expected a count for one hour: 0 or more, or inf"))
    }
}

impl<'de> Deserialize<'de> for Severity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match &*String::deserialize(deserializer)?.to_lowercase() {
            "fail" => Ok(Self(Status::Fail)),
            "warn" => Ok(Self(Status::Warn)),
            "skip" => Ok(Self(Status::Skip)),
            other => Err(D::Error::custom(format!("expected fail, warn or skip, not {other:?}"))),
        }
    }
}

impl Serialize for Severity {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.name())
    }
}

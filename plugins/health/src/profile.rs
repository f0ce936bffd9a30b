//! A site's expectations. `docs/reports.md` describes each key.

use std::collections::BTreeMap;

use probe_host_sdk::{
    Failure, options,
    output::{self, Status},
};
use serde::{Deserialize, Deserializer, Serialize, de::Error};

use crate::{
    checks,
    node::{Counts, Node},
};

const MAX_BYTES: usize = 1 << 20;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Profile {
    pub gpus: Option<usize>,
    pub fabric_nics: Option<usize>,
    pub active_ports: Option<usize>,
    /// These three are for every fabric NIC whose board does not say.
    rate: Option<Positive>,
    mtu: Option<u64>,
    firmware: Option<String>,
    pub ignore: Vec<String>,
    boards: BTreeMap<String, Board>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    severity: BTreeMap<CheckName, Severity>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Board {
    pub rate: Option<Positive>,
    pub mtu: Option<u64>,
    pub firmware: Option<String>,
}

/// In Gb/s.
#[derive(Clone, Copy, Serialize)]
pub struct Positive(pub f64);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct CheckName(&'static str);

#[derive(Clone, Copy)]
struct Severity(Status);

impl Profile {
    pub fn from_option() -> Result<Self, Failure> {
        let Some(file) = options::file("profile") else { return Ok(Self::default()) };
        Self::parse(&file.contents).map_err(|why| Failure::Usage(format!("{}: {why}", file.path)))
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > MAX_BYTES {
            return Err(format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20));
        }
        let text = str::from_utf8(bytes).map_err(|_| "it is not UTF-8; save it as that")?;
        toml::from_str(text).map_err(|error: toml::de::Error| {
            let before = &bytes[..error.span().map_or(0, |span| span.start)];
            let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
            let message =
                ["usize", "u64"].iter().fold(error.message().to_owned(), |message, name| {
                    message.replace(&format!("expected {name}"), "expected a whole number")
                });
            format!("line {line}: {message}")
        })
    }

    /// What is expected of one type of board, by that type's own table.
    pub fn board(&self, name: &str) -> Board {
        let own = self.boards.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        own.map(|(_, board)| board.clone()).unwrap_or_default()
    }

    /// The same for a NIC, which the top of the profile covers too.
    pub fn nic(&self, name: &str) -> Board {
        let Board { rate, mtu, firmware } = self.board(name);
        Board {
            rate: rate.or(self.rate),
            mtu: mtu.or(self.mtu),
            firmware: firmware.or(self.firmware.clone()),
        }
    }

    /// What a check's warnings and failures become.
    pub fn severity(&self, check: &'static str) -> Option<Status> {
        self.severity.get(&CheckName(check)).map(|severity| severity.0)
    }

    /// One profile may serve several kinds of node, so this is no error. But it may be a typo.
    pub fn note_what_matches_nothing(&self, node: &Node) {
        let boards = node.nics.iter().map(|nic| nic.board());
        let boards = Vec::from_iter(boards.chain(node.gpus.iter().map(checks::gpu_board)));
        let is_there = |name: &&String| boards.iter().any(|board| board.eq_ignore_ascii_case(name));
        let unused = self.ignore.iter().filter(|entry| !node.ignored.contains(entry));
        for name in unused.chain(self.boards.keys().filter(|name| !is_there(name))) {
            output::note(&format!("the profile names {name:?}, which this node does not have"));
        }
    }

    /// One with these counts and boards, which keeps what a person chose to ignore and how much things matter.
    pub fn expecting(&self, counts: &Counts, boards: BTreeMap<String, Board>) -> Self {
        Self {
            gpus: Some(counts.gpus),
            fabric_nics: Some(counts.fabric_nics),
            active_ports: Some(counts.active_ports),
            ignore: self.ignore.clone(),
            boards,
            severity: self.severity.clone(),
            ..Self::default()
        }
    }

    pub fn text(&self) -> String {
        toml::to_string(self).expect("a profile is plain data")
    }
}

impl<'de> Deserialize<'de> for Positive {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let rate = Some(f64::deserialize(deserializer)?).filter(|it| it.is_finite() && *it > 0.0);
        rate.map(Self).ok_or(D::Error::custom("expected a rate in Gb/s, above 0"))
    }
}

impl<'de> Deserialize<'de> for CheckName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        checks::named(&String::deserialize(deserializer)?).map(Self).map_err(D::Error::custom)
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
        serializer.serialize_str(crate::verdict::name(self.0))
    }
}

//! What the built-ins share of a site's profile: the file, the NICs' purposes, and the tests' limits.

mod speeds;

use std::collections::BTreeMap;

use probe_host_sdk::{
    Failure,
    join::PciAddress,
    nics::{Nic, Purpose},
    options::{self, NamedFile},
    output,
};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{DeserializeOwned, Error},
};

pub use self::speeds::{Speeds, read_speeds, usual};

const MAX_BYTES: usize = 1 << 20;

/// Each file of `--profile`, after the config's.
pub fn read<T: DeserializeOwned>() -> Result<Vec<(T, NamedFile)>, Failure> {
    let parsed = |file: NamedFile| Ok((parse(&file).map_err(Failure::Usage)?, file));
    options::files("profile").into_iter().map(parsed).collect()
}

/// The file's name and the line of one of its bytes, to stand before a message.
pub fn place(file: &NamedFile, byte: usize) -> String {
    let line = file.contents.iter().take(byte).filter(|&&it| it == b'\n').count() + 1;
    format!("{}: line {line}", file.path)
}

/// Only their purposes. The other keys are for `health` to check.
pub fn read_purposes() -> Result<Purposes, Failure> {
    #[derive(Deserialize)]
    struct Profile {
        #[serde(default)]
        purposes: Purposes,
    }
    Ok(read::<Profile>()?
        .into_iter()
        .fold(Purposes::default(), |all, (it, _)| all.followed_by(it.purposes)))
}

fn parse<T: DeserializeOwned>(file: &NamedFile) -> Result<T, String> {
    let NamedFile { path, contents } = file;
    if contents.len() > MAX_BYTES {
        return Err(format!("{path}: it is larger than the limit of {} MiB", MAX_BYTES >> 20));
    }
    let text = str::from_utf8(contents)
        .map_err(|_| format!("{path}: it is not UTF-8; save it as UTF-8"))?;
    toml::from_str(text).map_err(|error: toml::de::Error| {
        let message = ["usize", "u64"].iter().fold(error.message().to_owned(), |message, name| {
            message.replace(&format!("expected {name}"), "expected a whole number")
        });
        format!("{}: {message}", place(file, error.span().map_or(0, |span| span.start)))
    })
}

/// One profile may serve several kinds of node, so this is no error. But it may be a typo.
pub fn note_unknown(name: &str) {
    output::note(&format!("the profile names {name:?}, which this node does not have"));
}

/// By RDMA device, interface, PCI address or board.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Purposes(BTreeMap<String, Stated>);

#[derive(Clone, Copy, Serialize)]
struct Stated(Purpose);

impl Purposes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For a name that both have, the later counts.
    pub fn followed_by(mut self, later: Self) -> Self {
        self.0.retain(|name, _| !later.0.keys().any(|it| it.eq_ignore_ascii_case(name)));
        self.0.extend(later.0);
        self
    }

    /// A NIC's own name counts before its board's.
    pub fn overrule(&self, nics: &mut [Nic]) {
        for nic in nics {
            let by_board = || self.0.iter().find(|(name, _)| is_its_board(nic, name));
            let entry = self.0.iter().find(|(name, _)| nic.answers_to(name)).or_else(by_board);
            if let Some((_, &Stated(purpose))) = entry {
                nic.overrule(purpose);
            }
        }
    }

    pub fn note_unknown(&self, nics: &[Nic]) {
        self.unmatched(nics).for_each(|(name, _)| note_unknown(name));
    }

    /// The single NICs that it calls `compute`, and that are not among these. A board may be another kind of node's.
    pub fn absent_rails(&self, nics: &[Nic]) -> Vec<&str> {
        // The kernel's names start with a small letter. A board is `MT_0000000838` or `15b3:1021`.
        let is_of_one_nic = |name: &str| {
            PciAddress::parse(name).is_some()
                || name.starts_with(|c: char| c.is_ascii_lowercase()) && !name.contains(':')
        };
        let rails =
            self.unmatched(nics).filter(|(_, Stated(purpose))| *purpose == Purpose::Compute);
        rails.map(|(name, _)| name.trim()).filter(|name| is_of_one_nic(name)).collect()
    }

    fn unmatched(&self, nics: &[Nic]) -> impl Iterator<Item = (&String, &Stated)> {
        let is_there =
            |name: &str| nics.iter().any(|it| it.answers_to(name) || is_its_board(it, name));
        self.0.iter().filter(move |(name, _)| !is_there(name))
    }
}

fn is_its_board(nic: &Nic, name: &str) -> bool {
    nic.board().eq_ignore_ascii_case(name.trim())
}

impl<'de> Deserialize<'de> for Stated {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)?.trim().to_lowercase().as_str() {
            "compute" => Ok(Self(Purpose::Compute)),
            "frontend" | "storage" => Ok(Self(Purpose::Frontend)),
            "management" => Ok(Self(Purpose::Management)),
            other => Err(D::Error::custom(format!(
                "expected compute, frontend, storage or management, not {other:?}"
            ))),
        }
    }
}

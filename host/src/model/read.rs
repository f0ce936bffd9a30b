//! A kind that a plugin declares: files in sysfs, which the host reads for it.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Attribute, Class, Reading, Role, Trait, Traits, Value};

/// One `[[reads]]` of a manifest.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Read {
    pub kind: String,
    /// Paths in which `*` stands for any part of a name, and `#` for a number. Each folder is an object.
    #[serde(serialize_with = "write_one_or_more", deserialize_with = "read_one_or_more")]
    pub folders: Vec<String>,
    /// Only this driver's devices count.
    #[serde(default)]
    pub driver: Option<String>,
    /// Holds the PCI address of a folder that has no function above it.
    #[serde(default)]
    pub address_file: Option<String>,
    /// Its roles cannot fail the node. Policy sets this too.
    #[serde(default)]
    pub warn_only: bool,
    #[serde(default)]
    pub keys: BTreeMap<String, ReadKey>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReadKey {
    /// Below the folder.
    pub file: String,
    #[serde(rename = "type")]
    pub read_type: ReadType,
    pub class: Class,
    #[serde(default)]
    pub unit: Option<String>,
    #[serde(default)]
    pub traits: Vec<Trait>,
    #[serde(default)]
    pub role: Option<Role>,
    /// Whether it may be a file that only root can read.
    #[serde(default)]
    pub root: bool,
}

fn write_one_or_more<S: Serializer>(all: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    match all {
        [one] if serializer.is_human_readable() => one.serialize(serializer),
        _ => all.serialize(serializer),
    }
}

fn read_one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a path, or a list of paths")]
    enum Written {
        One(String),
        More(Vec<String>),
    }
    if !deserializer.is_human_readable() {
        return Vec::deserialize(deserializer);
    }
    Ok(match Written::deserialize(deserializer)? {
        Written::One(one) => vec![one],
        Written::More(all) => all,
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReadType {
    Text,
    Flag,
    #[serde(alias = "integer")]
    Unsigned,
    /// An unsigned number whose digits are hexadecimal even without `0x`.
    Hex,
    Signed,
    Real,
}

impl Read {
    /// The two keys that the host adds to each object.
    pub const FOLDER: &str = "folder";
    pub const PCI_ADDRESS: &str = "pci_address";

    /// A pattern for each file, as a permission.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.folders.iter().flat_map(move |folders| {
            let (folders, driver) =
                (folders.trim_end_matches('/'), self.driver.as_deref().unwrap_or_default());
            let path = move |key: &ReadKey| match key.root {
                true => format!("{folders}/{} (as root, of {driver})", key.file),
                false => format!("{folders}/{}", key.file),
            };
            let address = self.address_file.iter().map(move |it| format!("{folders}/{it}"));
            self.keys
                .values()
                .map(path)
                .chain(address)
                .chain(self.keys.is_empty().then(|| folders.into()))
        })
    }

    pub fn has_roles(&self) -> bool {
        self.keys.values().any(|it| it.role.is_some())
    }

    pub fn can_fail(&self) -> bool {
        !self.warn_only && self.keys.values().any(|it| it.role == Some(Role::UncorrectedErrors))
    }

    /// For a plugin that no known vendor stands behind.
    pub fn give_up_root(&mut self) {
        self.keys.values_mut().for_each(|it| it.root = false);
    }

    /// Each key's name, and its type as the WIT spells it.
    pub fn types(&self) -> impl Iterator<Item = (&str, &'static str)> {
        let own = self.keys.iter().map(|(name, key)| {
            let type_name = match key.read_type {
                ReadType::Text => "text",
                ReadType::Flag => "flag",
                ReadType::Unsigned | ReadType::Hex => "unsigned",
                ReadType::Signed => "signed",
                ReadType::Real => "real",
            };
            (name.as_str(), type_name)
        });
        [(Self::FOLDER, "text"), (Self::PCI_ADDRESS, "text")].into_iter().chain(own)
    }

    /// As [`Kind::names`](super::Kind::names).
    pub fn name(&self) -> String {
        format!("{} {{{}}}", self.kind, Self::FOLDER)
    }
}

impl ReadKey {
    pub fn attribute(&self, name: &str, value: Reading<Value>) -> Attribute {
        let hexadecimal = (self.read_type == ReadType::Hex).then_some(Trait::Hexadecimal);
        Attribute {
            unit: self.unit.clone().map(Into::into),
            traits: self.traits.iter().copied().chain(hexadecimal).fold(Traits::NONE, Traits::with),
            ..Attribute::uncatalogued(name.into(), self.class, value)
        }
    }
}

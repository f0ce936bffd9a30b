//! A kind that a plugin declares: files in sysfs, which the host reads for it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Attribute, Class, Reading, Trait, Traits, Value};

/// One `[[reads]]` of a manifest.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Read {
    pub kind: String,
    /// A path in which `*` stands for any part of a name. Each folder is an object.
    pub folders: String,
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

    /// A pattern for each file.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        let folders = self.folders.trim_end_matches('/');
        let bare = self.keys.is_empty().then(|| folders.into());
        self.keys.values().map(move |key| format!("{folders}/{}", key.file)).chain(bare)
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

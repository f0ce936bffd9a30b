//! A snapshot as its file has it. Reading borrows from the text, since `fleet` reads gigabytes.
//!
//! A key that is not known here is a later release's, and is passed over.

mod decode;

use std::{borrow::Cow, collections::BTreeMap, fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

pub const FORMAT: &str = "probe-host-snapshot";
/// Raised only for a change that an earlier release would misread.
pub const VERSION: u64 = 1;
pub const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

/// Values that are still JSON.
pub type Raw<'a> = &'a RawValue;

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a, V: Deserialize<'de>"))]
pub struct File<'a, V> {
    pub format: String,
    pub format_version: u64,
    /// The version of probe-host that wrote it.
    pub producer: String,
    pub time: String,
    pub node: Option<String>,
    pub redaction: Option<String>,
    pub sources: BTreeMap<String, Source<'a, V>>,
    /// Each is a file of this form. It stays JSON, since few readers need it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub baselines: BTreeMap<String, Box<RawValue>>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a, V: Deserialize<'de>"))]
pub struct Source<'a, V> {
    /// These four sum up the parts, as a document does.
    pub state: String,
    pub library: Option<String>,
    pub version: Option<String>,
    pub message: Option<String>,
    #[serde(default = "Vec::new")]
    pub parts: Vec<StoredPart<'a, V>>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a, V: Deserialize<'de>"))]
pub struct StoredPart<'a, V> {
    pub kinds: Vec<Text<'a>>,
    pub library: Option<String>,
    pub version: Option<String>,
    pub fault: Option<Fault>,
    pub warnings: Vec<String>,
    pub answers: Vec<Answer<'a, V>>,
}

#[derive(Serialize, Deserialize)]
pub struct Fault {
    pub cause: String,
    /// Releases before 1.2 wrote none.
    pub code: Option<String>,
    pub message: String,
    /// The end of the message, which says what to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a, V: Deserialize<'de>"))]
pub struct Answer<'a, V> {
    pub kind: Text<'a>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hints: Vec<(String, String)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Fault>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<Text<'a>>,
    /// The declaration of a plugin's kind. It stays JSON, since a later release's may not be understood.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<Box<RawValue>>,
    pub keys: BTreeMap<Text<'a>, Key<'a>>,
    pub objects: Vec<Object<'a, V>>,
}

/// What the objects of one answer mean by a key.
#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Key<'a> {
    /// `None` if no object has a value for it.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub value_type: Option<Text<'a>>,
    pub class: Option<Text<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<Text<'a>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub traits: Vec<Text<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub serial_rank: Option<u8>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a, V: Deserialize<'de>"))]
pub struct Object<'a, V> {
    pub id: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Text<'a>>,
    pub values: Values<'a, V>,
}

/// Stands in a value's place.
#[derive(Serialize, Deserialize)]
pub struct Absence<'a> {
    #[serde(borrow)]
    pub absent: Cow<'a, str>,
    #[serde(borrow)]
    pub detail: Cow<'a, str>,
}

/// A `Cow` that borrows wherever it stands.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl std::borrow::Borrow<str> for Text<'_> {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// A JSON object that keeps its order.
pub struct Values<'a, V>(pub Vec<(Text<'a>, V)>);

impl<V: Serialize> Serialize for Values<'_, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl<'de: 'a, 'a, V: Deserialize<'de>> Deserialize<'de> for Values<'a, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct InOrder<'a, V>(PhantomData<(Text<'a>, V)>);

        impl<'de: 'a, 'a, V: Deserialize<'de>> Visitor<'de> for InOrder<'a, V> {
            type Value = Values<'a, V>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a map of values")
            }

            fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
                std::iter::from_fn(|| map.next_entry().transpose())
                    .collect::<Result<_, _>>()
                    .map(Values)
            }
        }

        deserializer.deserialize_map(InOrder(PhantomData))
    }
}

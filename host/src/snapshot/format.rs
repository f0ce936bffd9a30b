//! A snapshot as its file has it. Reading borrows from the text, since `fleet` reads gigabytes.
//!
//! A key that is not known here is a later release's, and is passed over.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fmt, fs,
    io::{BufRead, BufReader, Read},
    marker::PhantomData,
    path::Path,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::limits::{self, MAX_BYTES};
use crate::input;

pub const FORMAT: &str = "probe-host-snapshot";
/// Raised only for a change that an earlier release would misread.
pub const VERSION: u64 = 1;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
/// Far more than stands before the sources.
const LABEL_BYTES: u64 = 2048;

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
    pub parts: Vec<Part<'a, V>>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a, V: Deserialize<'de>"))]
pub struct Part<'a, V> {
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

/// The error for a file whose writer never finished it.
#[derive(Debug)]
pub struct Unfinished(&'static str);

impl std::fmt::Display for Unfinished {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.0)
    }
}

/// Reads a file, or for `-` stdin, and decompresses it if need be.
pub fn read_text(path: &Path) -> Result<String> {
    text_of(input::read(input::or_stdin(path), MAX_BYTES)?)
}

pub fn text_of(mut bytes: Vec<u8>) -> Result<String> {
    if bytes.starts_with(&ZSTD_MAGIC) {
        bytes = decompress(&bytes)?;
    }
    ensure!(!bytes.trim_ascii().is_empty(), Unfinished("it is empty"));
    String::from_utf8(bytes).or_else(|error| match error.utf8_error().error_len() {
        None => bail!(Unfinished("it is cut short")),
        Some(_) => bail!("it is not a probe-host snapshot: it is neither UTF-8 nor zstd"),
    })
}

fn decompress(compressed: &[u8]) -> Result<Vec<u8>> {
    let too_large = || format!("it unpacks to more than the limit of {} MiB", MAX_BYTES >> 20);
    let stated = zstd::zstd_safe::get_frame_content_size(compressed).ok().flatten().unwrap_or(0);
    ensure!(stated <= MAX_BYTES, too_large());
    let mut bytes = Vec::with_capacity(stated as usize);
    (zstd::Decoder::with_buffer(compressed)?.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .context(Unfinished("it is cut short or damaged"))?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, too_large());
    Ok(bytes)
}

/// Whose it is, and of when.
#[derive(Deserialize)]
pub struct Label {
    pub node: Option<String>,
    pub time: String,
}

/// It stands at the start of the file, unless another program has reordered the keys.
pub fn read_label(path: &Path) -> Result<Label> {
    let parsed = |text: &str| Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?);
    let at_the_start = || {
        let mut file = BufReader::new(fs::File::open(path).ok()?);
        let is_packed = file.fill_buf().ok()?.starts_with(&ZSTD_MAGIC);
        let stream: Box<dyn Read> = if is_packed {
            Box::new(zstd::Decoder::with_buffer(file).ok()?)
        } else {
            Box::new(file)
        };
        let mut start = Vec::new();
        stream.take(LABEL_BYTES).read_to_end(&mut start).ok()?;
        let start = String::from_utf8_lossy(&start);
        let (head, _) = start.split_once("\"sources\"").filter(|it| it.0.contains("\"node\""))?;
        parsed(&format!("{head}\"sources\":null}}")).ok()
    };
    path.is_file().then(at_the_start).flatten().map_or_else(|| parsed(&read_text(path)?), Ok)
}

pub fn parse(text: &str) -> Result<File<'_, Raw<'_>>> {
    /// All that another program's JSON, or a later format, need have.
    #[derive(Default, Deserialize)]
    struct Head {
        format: String,
        format_version: u64,
    }

    let text = text.trim_start_matches('\u{feff}');
    limits::check_text(text)?;
    let parsed = serde_json::from_str::<File<Raw>>(text);
    let head = match &parsed {
        Ok(file) => Head { format: file.format.clone(), format_version: file.format_version },
        Err(error) if error.is_eof() => bail!(Unfinished("it is cut short")),
        Err(error) if error.is_syntax() && text.contains(FORMAT) => bail!("it is damaged: {error}"),
        Err(_) => serde_json::from_str(text).unwrap_or_default(),
    };
    ensure!(
        head.format == FORMAT,
        "it is not a probe-host snapshot; `probe-host capture` makes one"
    );
    ensure!(
        head.format_version == VERSION,
        "it has format version {}, and this probe-host reads {VERSION}; use a newer probe-host",
        head.format_version
    );
    let file = parsed.map_err(|error| anyhow!("it is damaged: {error}"))?;
    limits::check_file(&file).map(|()| file)
}

//! Reads a property by its shape. The loader can name properties, but not say their types.

use std::collections::HashMap;

use super::{
    ffi::{Family, Handle, Loader},
    names::PARTITIONS,
};
use crate::{
    model::{Attribute, BitSet, Choice, Kind, Names, Reading, Reason, Row, Value, ValueType},
    sources::c_abi,
};

const MEMORY_BANDWIDTH: u32 = 96;
/// This went in 2025.2, when the memory bandwidth changed its width and unit but not its name.
const BFLOAT16: u32 = 104;

/// A property's number and shape.
#[derive(Clone, Copy)]
pub struct Property(pub u32, pub Shape);

#[derive(Clone, Copy)]
pub enum Shape {
    Bool,
    U32,
    I32,
    /// Also `size_t`.
    U64,
    Text,
    Uuid,
    U8List,
    U32List,
    U64List,
    Enum(&'static Names),
    Bits(&'static Names),
    Handle,
    HandleList,
    /// An array of items this wide, each of which starts with a `ur_device_partition_t`.
    Partitions(usize),
}

impl Property {
    pub const fn type_name(self) -> &'static str {
        match self.1 {
            Shape::Bool => bool::NAME,
            Shape::U32 | Shape::U64 => u64::NAME,
            Shape::I32 => i64::NAME,
            Shape::Text | Shape::Uuid | Shape::Handle => String::NAME,
            Shape::U8List | Shape::U32List | Shape::U64List => Vec::<u64>::NAME,
            Shape::Enum(_) => Choice::NAME,
            Shape::Bits(_) => BitSet::NAME,
            Shape::HandleList | Shape::Partitions(_) => Vec::<String>::NAME,
        }
    }
}

/// The rows of a kind that one loader has, each with that loader's label.
pub struct Offered {
    pub kind: &'static Kind,
    pub rows: Vec<(&'static Row, Property, String)>,
}

impl Offered {
    /// A row counts only if the loader's name for its number is the row's own, so a number that has
    /// been given another meaning is never read as the old one.
    pub fn by(
        loader: &Loader,
        family: Family,
        kind: &'static Kind,
        properties: &[Property],
    ) -> Self {
        let offered = |(row, &property): (&'static Row, &Property)| {
            let label = loader.label(family, property.0)?;
            let key = match row.key.strip_suffix("_mbps") {
                _ if property.0 != MEMORY_BANDWIDTH => row.key,
                Some(key) => loader.label(family, BFLOAT16).map(|_| key)?,
                None => loader.label(family, BFLOAT16).is_none().then_some(row.key)?,
            };
            (essence(&label) == essence(key)).then_some((row, property, label))
        };
        Self { kind, rows: kind.rows.iter().zip(properties).filter_map(offered).collect() }
    }

    /// `places` has the place of every handle that may be shown, by its number.
    pub fn read(
        &self,
        loader: &Loader,
        handle: Handle,
        places: &HashMap<u64, String>,
    ) -> Vec<Attribute> {
        let read = |Property(number, shape)| {
            let bytes = loader.info(handle, number, shape.size());
            let refusal = |error| Reason::Unsupported.because(loader.result_name(error));
            shape.decode(&bytes.map_err(refusal)?, places)
        };
        self.rows.iter().map(|(row, property, _)| row.attribute(read(*property))).collect()
    }
}

/// Releases have added `_SUPPORT` to names, and changed `_SUPPORTED` to that.
fn essence(name: &str) -> String {
    name.to_lowercase().replace("_supported", "").replace("_support", "")
}

impl Shape {
    fn size(self) -> Option<usize> {
        match self {
            Self::Bool => Some(1),
            Self::U32 | Self::I32 | Self::Enum(_) | Self::Bits(_) => Some(4),
            Self::U64 | Self::Handle => Some(8),
            _ => None,
        }
    }

    fn decode(self, bytes: &[u8], places: &HashMap<u64, String>) -> Reading<Value> {
        let numbers = |width: usize| bytes.chunks_exact(width).map(c_abi::integer);
        let place = |handle: u64| places.get(&handle).cloned().unwrap_or("not listed".into());
        Ok(match self {
            Self::Bool => (c_abi::integer(bytes) != 0).into(),
            Self::U32 | Self::U64 => c_abi::integer(bytes).into(),
            // Fan speeds and power limits, for which -1 means that there is no reading.
            Self::I32 => {
                crate::sources::system::known(i64::from(c_abi::integer(bytes) as i32), &[-1])?
                    .into()
            }
            Self::Text => c_abi::text(bytes).into(),
            Self::Uuid => uuid(bytes).into(),
            Self::U8List => Vec::from_iter(numbers(1)).into(),
            Self::U32List => Vec::from_iter(numbers(4)).into(),
            Self::U64List => Vec::from_iter(numbers(8)).into(),
            Self::Enum(names) => Choice::of(c_abi::integer(bytes), names).into(),
            Self::Bits(names) => BitSet::of(c_abi::integer(bytes), names).into(),
            Self::Handle => match c_abi::integer(bytes) {
                0 => return Err(Reason::Unknown.because("it has none")),
                handle => place(handle).into(),
            },
            Self::HandleList => Vec::from_iter(numbers(8).map(place)).into(),
            Self::Partitions(width) => {
                let name =
                    |number| Choice::of(number, PARTITIONS).name.unwrap_or(format!("{number}"));
                Vec::from_iter(
                    bytes.chunks_exact(width).map(|item| name(c_abi::integer(&item[..4]))),
                )
                .into()
            }
        })
    }
}

fn uuid(bytes: &[u8]) -> String {
    let dash = |index| if [4, 6, 8, 10].contains(&index) { "-" } else { "" };
    bytes.iter().enumerate().map(|(index, byte)| format!("{}{byte:02x}", dash(index))).collect()
}

#[test]
fn a_uuid_is_grouped_as_usual() {
    assert_eq!(uuid(&Vec::from_iter(0..16)), "00010203-0405-0607-0809-0a0b0c0d0e0f");
}

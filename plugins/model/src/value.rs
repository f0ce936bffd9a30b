//! The values that an attribute can have.

use serde::{Deserialize, Serialize, Serializer};

/// A vendor's numbers and the names for them.
pub type Names = [(u64, &'static str)];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub number: u64,
    pub name: Option<String>,
}

impl Choice {
    /// Its name, or its number if it has none.
    pub fn label(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.number.to_string())
    }

    pub fn of(number: impl Into<u64>, names: &Names) -> Self {
        let number = number.into();
        let name = names.iter().find(|(known, _)| *known == number);
        Self { number, name: name.map(|&(_, name)| name.into()) }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BitSet {
    pub bits: u64,
    pub names: Vec<String>,
}

impl BitSet {
    /// Its names, followed by the whole number if some bit has no name.
    pub fn labels(&self) -> Vec<String> {
        let has_unnamed = self.bits.count_ones() as usize > self.names.len();
        self.names.iter().cloned().chain(has_unnamed.then(|| format!("{:#x}", self.bits))).collect()
    }

    pub fn of(bits: impl Into<u64>, names: &Names) -> Self {
        let bits = bits.into();
        let set = names.iter().filter(|(mask, _)| bits & mask != 0);
        Self { bits, names: set.map(|&(_, name)| name.into()).collect() }
    }
}

/// A Rust type that an attribute can have.
pub trait ValueType: Into<Value> {
    /// The name of its case in the WIT, in Rust's spelling.
    const NAME: &'static str;
}

macro_rules! values {
    ($($case:ident($type:ty) = $name:literal,)*) => {
        #[derive(Clone, Debug, PartialEq, Deserialize)]
        pub enum Value {
            $($case($type),)*
        }

        impl Value {
            /// As the WIT spells it.
            pub fn type_name(&self) -> &'static str {
                match self {
                    $(Self::$case(_) => $name,)*
                }
            }

            /// As a snapshot has it, without its type.
            pub fn serialize_contents<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match self {
                    $(Self::$case(it) => it.serialize(serializer),)*
                }
            }
        }

        /// In a report's data a choice is its label, and a bit set its labels. A worker sends it whole.
        impl Serialize for Value {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                enum Case { $($case),* }
                match self {
                    $(Self::$case(it) if !serializer.is_human_readable() => {
                        serializer.serialize_newtype_variant("Value", Case::$case as u32, $name, it)
                    })*
                    Self::Choice(choice) => choice.label().serialize(serializer),
                    Self::BitSet(set) => set.labels().serialize(serializer),
                    other => other.serialize_contents(serializer),
                }
            }
        }

        $(impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$case(value)
            }
        }

        impl ValueType for $type {
            const NAME: &'static str = stringify!($case);
        })*
    };
}

values! {
    Flag(bool) = "flag",
    Unsigned(u64) = "unsigned",
    Signed(i64) = "signed",
    Real(f64) = "real",
    Text(String) = "text",
    Bytes(Vec<u8>) = "bytes",
    Choice(Choice) = "choice",
    BitSet(BitSet) = "bit-set",
    Texts(Vec<String>) = "texts",
    Numbers(Vec<u64>) = "numbers",
}

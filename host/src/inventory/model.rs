//! Objects and their attributes: the host's side of `wit/types.wit`, which documents them.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub id: String,
    pub kind: Cow<'static, str>,
    pub parent: Option<String>,
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    pub key: Cow<'static, str>,
    pub value: Reading<Value>,
    pub class: Class,
    pub unit: Option<Cow<'static, str>>,
}

impl Attribute {
    /// An attribute whose key comes from a driver, and so has no row in the catalogue.
    pub fn uncatalogued(key: String, class: Class, value: Reading<impl Into<Value>>) -> Self {
        Self { key: key.into(), value: value.map(Into::into), class, unit: None }
    }
}

/// Declares an enum with the names that the WIT and files give its cases.
macro_rules! named_cases {
    ($name:ident { $($case:ident = $text:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum $name {
            $($case,)*
        }

        impl $name {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$case => $text,)*
                }
            }

            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$case),)*
                    _ => None,
                }
            }
        }
    };
}

named_cases!(Class {
    Identity = "identity",
    Configuration = "configuration",
    State = "state",
    Counter = "counter",
});

/// A value, or the reason that there is none.
pub type Reading<T> = Result<T, Absence>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Absence {
    pub reason: Reason,
    pub detail: String,
}

named_cases!(Reason {
    Unsupported = "unsupported",
    Unknown = "unknown",
    Denied = "denied",
    Failed = "failed",
    Malformed = "malformed",
});

impl Absence {
    /// Whether something went wrong, as opposed to there being no such fact.
    pub fn is_trouble(&self) -> bool {
        !matches!(self.reason, Reason::Unsupported | Reason::Unknown)
    }
}

impl Reason {
    pub fn because(self, detail: impl Into<String>) -> Absence {
        Absence { reason: self, detail: detail.into() }
    }
}

/// A vendor's numbers and the names for them.
pub type Names = [(u64, &'static str)];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub number: u64,
    pub name: Option<String>,
}

impl Choice {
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
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub cause: Cause,
    pub message: String,
}

named_cases!(Cause {
    NoLibrary = "no-library",
    Unsupported = "unsupported",
    NoDriver = "no-driver",
    Denied = "denied",
    Failed = "failed",
    Crashed = "crashed",
    TimedOut = "timed-out",
    Off = "off",
    NotCaptured = "not-captured",
});

impl Cause {
    pub fn because(self, message: impl Into<String>) -> Fault {
        Fault { cause: self, message: message.into() }
    }

    /// Whether facts may have been lost without anyone being able to say which.
    pub fn is_breakdown(self) -> bool {
        matches!(self, Self::Crashed | Self::TimedOut)
    }
}

/// A request for the objects of one kind, or only for the children of some parents.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Question {
    pub kind: String,
    pub parents: Option<std::collections::BTreeSet<String>>,
    /// Keys and values, for a source that takes them.
    pub hints: Vec<(String, String)>,
}

impl Question {
    pub fn all(kind: &str) -> Self {
        Self { kind: kind.into(), parents: None, hints: Vec::new() }
    }

    pub fn covers(&self, parent: Option<&str>) -> bool {
        match &self.parents {
            Some(parents) => parent.is_some_and(|parent| parents.contains(parent)),
            None => true,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    pub objects: Vec<Object>,
    pub fault: Option<Fault>,
}

impl From<Fault> for Answer {
    fn from(fault: Fault) -> Self {
        Self { objects: Vec::new(), fault: Some(fault) }
    }
}

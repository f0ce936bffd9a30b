//! The types that every other module shares: objects and their values, faults, the catalogue's rows,
//! and the document. `wit/types.wit` documents those that plugins see.

#[path = "../../sdk-source/bits.rs"]
pub mod bits;
mod catalogue;
pub mod document;
mod fault;
mod object;
#[expect(dead_code, reason = "the SDK uses the rest")]
#[path = "../../sdk-source/pci_ids.rs"]
mod pci_ids;
mod question;
mod read;
#[path = "../../sdk-source/sizes.rs"]
pub mod sizes;
mod state;
mod traits;
mod value;

pub use self::{
    catalogue::{Kind, Row},
    fault::{Cause, Fault},
    object::{Absence, Attribute, Class, Object, Reading, Reason},
    question::{Answer, Question},
    read::{Read, ReadKey, ReadType},
    state::{Provenance, SourceState, Status},
    traits::{Trait, Traits},
    value::{BitSet, Choice, Names, Value, ValueType},
};
pub(crate) use self::{
    catalogue::{kind, table},
    pci_ids::{AMD, NVIDIA, PciIds},
};

/// Declares an enum with the names that the WIT and files give its cases.
macro_rules! named_cases {
    ($name:ident { $($(#[doc = $description:literal])* $case:ident = $text:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum $name {
            $($(#[doc = $description])* #[serde(rename = $text)] $case,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$case),*];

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
use named_cases;

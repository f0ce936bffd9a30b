//! What the host and the plugins must agree on: objects and their values, and how the sources' views of one device
//! are joined. Plugins reach it through the SDK.

pub mod actions;
#[rustfmt::skip]
#[expect(clippy::module_inception, reason = "the source `ledger` has a kind of its own name")]
pub mod catalogue;
pub mod class;
pub mod device;
pub mod document;
mod fault;
pub mod finding;
pub mod gpus;
pub mod join;
pub mod key;
pub mod ledger;
pub mod lookups;
pub mod metric_names;
pub mod nics;
mod object;
pub mod pci_ids;
pub mod repeats;
pub mod sizes;
#[cfg(not(target_arch = "wasm32"))]
pub mod snapshot;
pub mod text;
mod traits;
pub mod uplinks;
mod value;
pub mod versions;

pub use self::{
    fault::{Cause, Fault, FaultCode},
    key::Key,
    object::{Absence, Attribute, Children, Class, Object, Reading, Reason},
    traits::{Trait, Traits},
    value::{BitSet, Choice, Names, Value, ValueType},
};

/// Declares an enum with the names that the WIT and files give its cases, in the order of the WIT.
macro_rules! named_cases {
    ($(#[$about:meta])* $name:ident { $($(#[$description:meta])* $case:ident = $text:literal,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$description])* #[serde(rename = $text)] $case,)*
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

            /// wit-bindgen calls this, with the place of a case in the WIT.
            #[doc(hidden)]
            pub fn _lift(place: u8) -> Self {
                Self::ALL[usize::from(place)]
            }
        }
    };
}
use named_cases;

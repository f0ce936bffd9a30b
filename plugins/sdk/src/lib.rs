//! Write reports and formatters for probe-host.
//!
//! A report asks for objects by [kind](Kind), reads their attributes by [key](Key), and writes to
//! [`output`]. It is permitted exactly the sources whose kinds it names.
//!
//! ```
//! use probe_host_sdk::{Failure, catalogue::system::netdev, output, testing, text};
//!
//! fn run() -> Result<(), Failure> {
//!     for interface in netdev::KIND.all().required()? {
//!         let (name, mtu) = (interface.get(netdev::NAME), interface.get(netdev::MTU));
//!         output::text(&format!("{}: {}\n", text::shown(name), text::shown(mtu)));
//!     }
//!     Ok(())
//! }
//!
//! let eth0 = netdev::KIND.made_up("eth0").with(netdev::NAME, "eth0");
//! let outcome = testing::Host::default().with_objects([eth0]).run(run);
//! assert_eq!(outcome.text, "eth0: N/A\n");
//! ```

// On Wasm an answer is converted, and in a test it is not.
#![cfg_attr(not(target_arch = "wasm32"), allow(clippy::useless_conversion))]

pub mod actions;
#[doc(hidden)]
pub mod bindings;
pub mod bundle;
#[rustfmt::skip]
#[expect(clippy::module_inception, reason = "the source `ledger` has a kind of its own name")]
pub mod catalogue;
pub mod cables;
pub mod checks;
mod earlier;
#[doc(hidden)]
pub mod entry;
pub mod facts;
pub mod folder;
pub mod gaps;
pub mod gpus;
mod kind;
pub mod ledger;
pub mod links;
pub mod locality;
pub mod metrics;
pub mod nics;
pub mod options;
pub mod output;
mod problems;
pub mod reads;
mod rises;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
pub mod text;
pub mod uplinks;

#[cfg(target_arch = "wasm32")]
use bindings::report::probe_host::api as host;
pub use bindings::report::{
    exports::probe_host::api::reporter::Failure, probe_host::api::faults::Diagnosis,
    probe_host::api::types::Fault,
};
pub use earlier::Earlier;
pub use kind::{Answer, Kind, fabric_query};
pub use output::as_map;
pub use probe_host_model::{
    Absence, Attribute, BitSet, Cause, Children, Choice, Class, FaultCode, Key, Object, Reason,
    Value, class, device, document, join, key as value, lookups, repeats, sizes, versions,
};
pub use problems::Problems;
pub use rises::Rises;
#[cfg(not(target_arch = "wasm32"))]
use testing::imports as host;

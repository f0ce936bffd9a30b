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

#[doc(hidden)]
pub mod bindings;
mod bits;
pub mod bundle;
#[rustfmt::skip]
pub mod catalogue;
pub mod cables;
pub mod checks;
pub mod class;
mod control;
pub mod document;
mod earlier;
#[doc(hidden)]
pub mod entry;
pub mod facts;
pub mod folder;
pub mod gpus;
pub mod join;
mod json;
pub mod links;
pub mod locality;
#[cfg(not(target_arch = "wasm32"))]
mod metric_names;
pub mod metrics;
pub mod nics;
mod object;
pub mod options;
pub mod output;
mod pci_ids;
mod problems;
pub mod reads;
pub mod repeats;
mod sizes;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
pub mod text;
pub mod value;
pub mod versions;

#[cfg(target_arch = "wasm32")]
use bindings::report::probe_host::api as host;
pub use bindings::report::{
    exports::probe_host::api::reporter::Failure,
    probe_host::api::faults::Diagnosis,
    probe_host::api::types::{
        Absence, Answer, Attribute, BitSet, Cause, Choice, Class, Fault, Object, Reason, Value,
    },
};
pub use earlier::Earlier;
pub use json::as_map;
pub use object::{Children, Key, Kind, fabric_query};
pub use problems::Problems;
#[cfg(not(target_arch = "wasm32"))]
use testing::imports as host;

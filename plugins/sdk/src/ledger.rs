//! What the node remembers. Any report may read it, and the one that gives the verdict adds to it.

pub use probe_host_model::ledger::*;
use serde::de::DeserializeOwned;

pub use crate::bindings::report::probe_host::api::round::{Acknowledgement, LedgerUse, RoundTerms};
use crate::{Answer, Cause, Fault, host};

/// The rows of an answer of the source `ledger`. A snapshot from before release 1.2 has none.
pub fn rows<T: DeserializeOwned>(answer: Answer) -> Result<Vec<T>, Fault> {
    match answer.fault {
        Some(fault) if fault.cause != Cause::NotCaptured => Err(fault),
        _ => (answer.objects.iter().map(row).collect::<Result<_, _>>())
            .map_err(|message| Fault { cause: Cause::Failed, message }),
    }
}

/// How this run stands to the ledger.
pub fn in_use() -> LedgerUse {
    host::round::ledger_in_use()
}

/// Stores a round's changes, if this run may. `None` says that the ledger could not be read, and has it examined.
pub fn keep(changes: Option<&Changes>) -> Result<(), String> {
    host::round::keep(&serde_json::to_string(&changes).map_err(|error| error.to_string())?)
}

//! The ledger's part in a run of the report that gives the verdict.

use std::time::Instant;

use wasmtime::Result;

pub use super::api::round::{Acknowledgement, LedgerUse, RoundTerms};
use super::{Guest, ReportJob, api::round};
use crate::inventory::Inventory;

/// It is given the report's changes, and the reading that they come from.
type Keep = Box<dyn FnOnce(&str, &Inventory) -> anyhow::Result<()> + Send>;

pub struct Keeping {
    pub ledger_use: LedgerUse,
    pub keep: Option<Keep>,
}

impl From<LedgerUse> for Keeping {
    fn from(ledger_use: LedgerUse) -> Self {
        Self { ledger_use, keep: None }
    }
}

impl round::Host for Guest<ReportJob> {
    fn ledger_in_use(&mut self) -> Result<LedgerUse> {
        Ok(self.job.brief.keeping.ledger_use.clone())
    }

    fn keep(&mut self, changes: String) -> Result<Result<(), String>> {
        self.budget.output.spend(changes.len())?;
        let (start, brief) = (Instant::now(), &mut self.job.brief);
        let kept =
            brief.keeping.keep.take().map_or(Ok(()), |keep| keep(&changes, &brief.inventory));
        self.budget.refund(start.elapsed());
        Ok(kept.map_err(|error| brief.inventory.shown(&format!("{error:#}"))))
    }
}

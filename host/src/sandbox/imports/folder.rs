//! A report's place in a run on a folder of snapshots.

use wasmtime::Result;

use super::{Guest, ReportJob, api::folder};
use crate::hostlist;

pub type Results = folder::AllResults;
pub type NodeResult = folder::Node;
pub type SharedFinding = folder::SharedFinding;

pub enum Stage {
    Alone,
    OneOfMany,
    SummingUp(Results),
}

impl folder::Host for Guest<ReportJob> {
    fn is_one_of_many(&mut self) -> Result<bool> {
        Ok(matches!(self.job.brief.stage, Stage::OneOfMany))
    }

    fn results(&mut self) -> Result<Option<Results>> {
        Ok(if let Stage::SummingUp(results) = &self.job.brief.stage {
            Some(results.clone())
        } else {
            None
        })
    }

    fn host_list(&mut self, names: Vec<String>) -> Result<String> {
        self.budget.listed_hosts.spend(names.len())?;
        Ok(hostlist::fold(names.iter().map(String::as_str)))
    }
}

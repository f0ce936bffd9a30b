//! One fault in a GPU shows in several ways, and is one finding.

use std::cmp::Reverse;

use probe_host_sdk::output::Status;

use crate::{subject::Subject, verdict::Verdict};

pub const RESET: &str =
    "drain the node and reset the GPU with `nvidia-smi -r`; return the card if this recurs";
pub const REBOOT: &str = "drain and reboot the node; return the card if this recurs";
pub const RETURN: &str = "drain the node, run the maker's field diagnostics, and return the card";

#[derive(Default)]
pub struct Symptoms(Vec<(Status, String, &'static str)>);

impl Symptoms {
    /// Of those as bad, the first one's advice is given.
    pub fn add(&mut self, status: Status, observed: impl Into<String>, advice: &'static str) {
        self.0.push((status, observed.into(), advice));
    }

    pub fn add_if(
        &mut self,
        flag: Option<bool>,
        status: Status,
        observed: &str,
        advice: &'static str,
    ) {
        if flag == Some(true) {
            self.add(status, observed, advice);
        }
    }

    /// Gives whether there were any.
    pub fn report(mut self, gpu: &Subject, expected: &str, verdict: &mut Verdict) -> bool {
        self.0.sort_by_key(|(status, ..)| Reverse(status.severity()));
        let Some(&(status, _, advice)) = self.0.first() else { return false };
        let observed = Vec::from_iter(self.0.into_iter().map(|(_, observed, _)| observed));
        verdict.problem(status, gpu, observed.join("; "), expected, advice);
        true
    }
}

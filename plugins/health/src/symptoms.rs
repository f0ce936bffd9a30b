//! One fault in a device shows in several ways, and is one finding.

use std::cmp::Reverse;

use crate::prelude::*;

pub const REBOOT: &str = "drain and reboot the node; return the card if this recurs";
pub const RETURN: &str = "drain the node, run the maker's field diagnostics, and return the card";

#[derive(Default)]
pub struct Symptoms(Vec<(&'static str, Status, String, &'static str)>);

impl Symptoms {
    /// Of those as bad, the first one's code and advice are given.
    pub fn add(
        &mut self,
        code: &'static str,
        status: Status,
        observed: impl Into<String>,
        advice: &'static str,
    ) {
        self.0.push((code, status, observed.into(), advice));
    }

    pub fn add_if(
        &mut self,
        flag: Option<bool>,
        code: &'static str,
        status: Status,
        observed: &str,
        advice: &'static str,
    ) {
        if flag == Some(true) {
            self.add(code, status, observed, advice);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives whether there were any.
    pub fn report(mut self, device: &Subject, expected: &str, verdict: &mut Verdict) -> bool {
        self.0.sort_by_key(|it| Reverse(it.1));
        let Some(&(code, status, _, advice)) = self.0.first() else { return false };
        let observed = Vec::from_iter(self.0.into_iter().map(|it| it.2));
        verdict.problem(code, status, device).saw(observed.join("; "), expected).advise(advice);
        true
    }
}

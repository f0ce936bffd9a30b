//! The findings as text.

use std::cmp::Reverse;

use probe_host_sdk::{
    output::{Finding, Status},
    text::one_line,
};

use crate::verdict::{self, rank};

/// Slurm takes more, but `sinfo -R` shows only the start.
const BRIEF_CHARS: usize = 200;

/// The worst first.
pub fn whole(findings: &[Finding]) -> String {
    let mut findings = Vec::from_iter(findings);
    findings.sort_by_key(|finding| Reverse(rank(finding.status)));
    let block = |it: &Finding| {
        let (status, indent) = (verdict::name(it.status), " ".repeat(26));
        let head =
            |status: &str, rest: &str| format!("{status:8} {:16} {}\n", it.check, one_line(rest));
        let line = |label: &str, text: &str| format!("{indent}{label:10}{}\n", one_line(text));
        match it.status {
            Status::Ok | Status::Skip => head(status, &it.observed),
            _ => [
                head(&status.to_uppercase(), &it.subject),
                line("observed:", &it.observed),
                line("expected:", &it.expected),
                line("next:", &it.advice),
            ]
            .concat(),
        }
    };
    findings.into_iter().map(block).collect()
}

pub fn brief(findings: &[Finding], worst: Status) -> String {
    let mut problems = findings.iter().filter(|it| rank(it.status) > rank(Status::Ok));
    let count = problems.clone().count();
    let Some(first) = problems.find(|it| it.status == worst) else {
        return verdict::name(worst).into();
    };
    let Finding { check, subject, observed, expected, .. } = first;
    let line = match worst {
        Status::Unknown => format!("unknown {check}: {subject}: {observed}"),
        _ => {
            format!("{} {check}: {subject}: {observed}, expected {expected}", verdict::name(worst))
        }
    };
    let more = if count > 1 { format!(" (+{} more)", count - 1) } else { String::new() };
    // Slurm and its database have their own ideas of quotes.
    let plain =
        |c: char| if c == ' ' || c.is_ascii_graphic() && !"\"'`\\$".contains(c) { c } else { '_' };
    let line = line.replace("'s ", " ");
    line.chars().map(plain).take(BRIEF_CHARS - more.len()).chain(more.chars()).collect()
}

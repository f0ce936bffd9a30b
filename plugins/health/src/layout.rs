//! The findings as text.

use std::cmp::Reverse;

use probe_host_sdk::{
    output::{Finding, Status},
    text::one_line,
};

use crate::checks::CHECKS;

/// Slurm takes more, but `sinfo -R` shows only the start.
const BRIEF_CHARS: usize = 200;

/// The worst first.
pub fn whole(findings: &[Finding]) -> String {
    let mut findings = Vec::from_iter(findings);
    findings.sort_by_key(|finding| Reverse(finding.status.severity()));
    let block = |it: &Finding| {
        let (status, indent) = (it.status.name(), " ".repeat(26));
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
                plugin_of(it).map_or(String::new(), |name| line("plugin:", name)),
            ]
            .concat(),
        }
    };
    findings.into_iter().map(block).collect()
}

/// `None` for a check of our own.
fn plugin_of(finding: &Finding) -> Option<&'static str> {
    CHECKS.iter().find(|it| it.name == finding.check && !it.is_ours()).map(|it| &*it.plugin)
}

pub fn brief(findings: &[Finding], worst: Status) -> String {
    let mut problems = findings.iter().filter(|it| it.status.severity() > Status::Ok.severity());
    let count = problems.clone().count();
    let Some(first) = problems.find(|it| it.status == worst) else {
        return worst.name().into();
    };
    let Finding { check, subject, observed, expected, .. } = first;
    let line = match worst {
        Status::Unknown => format!("unknown {check}: {subject}: {observed}"),
        _ => {
            format!("{worst} {check}: {subject}: {observed}, expected {expected}")
        }
    };
    let more = if count > 1 { format!(" (+{} more)", count - 1) } else { String::new() };
    // Slurm and its database have their own ideas of quotes.
    let plain =
        |c: char| if c == ' ' || c.is_ascii_graphic() && !"\"'`\\$".contains(c) { c } else { '_' };
    let line = line.replace("'s ", " ");
    line.chars().map(plain).take(BRIEF_CHARS - more.len()).chain(more.chars()).collect()
}

//! The findings as text.

use std::cmp::Reverse;

use probe_host_sdk::text;

use crate::{prelude::*, reboot, roster::CHECKS};

/// Slurm takes more, but `sinfo -R` shows only the start.
const BRIEF_CHARS: usize = 200;

/// The worst first, and the same problem of many devices once. The verdict is last, where it cannot scroll away.
pub fn whole(findings: &[Finding], verdict: Status) -> String {
    let mut findings = Vec::from_iter(findings);
    findings.sort_by_key(|finding| Reverse(finding.status));
    let (groups, shows_all) = (repeats::group(findings, |it| sameness(it)), options::flag("all"));
    let statuses = groups.iter().map(|alike| alike[0].status);
    // A reboot is no problem, and often explains one.
    let is_news = |it: &Finding| it.status.is_a_problem() || it.code == reboot::CODE;
    let shown = groups.iter().filter(|alike| shows_all || is_news(alike[0]));
    let are_some_hidden = shown.clone().count() < groups.len();
    let hint = if are_some_hidden { "; --all lists every check" } else { "" };
    let last = format!("verdict: {verdict} ({}){hint}\n", tally(statuses));
    shown.map(|alike| block(alike)).chain([last]).collect()
}

/// What findings share if they differ only in their device. Why a value is unknown can name the device's file.
fn sameness(finding: &Finding) -> impl Ord {
    let Finding { check, status, observed, expected, advice, .. } = finding;
    let observed =
        if *status == Status::Unknown { repeats::pattern(observed) } else { vec![&**observed] };
    (check, status, observed, expected, advice)
}

fn block(alike: &[&Finding]) -> String {
    let first = alike[0];
    if !first.status.is_a_problem() {
        return text::finding_block(first.status, &first.check, &first.observed, []);
    }
    let label = |place| if place == 0 { "also:" } else { "" };
    let others =
        alike[1..].iter().enumerate().map(|(place, it)| (label(place), it.subject.clone()));
    let count = if alike.len() > 1 { format!(" ({} times)", alike.len()) } else { String::new() };
    let facts = Vec::from_iter(others.chain([("observed:", first.observed.clone() + &count)]));
    problem(first.status, [&first.check, &first.subject, &first.expected, &first.advice], &facts)
}

/// `facts` are the lines before what was expected.
pub fn problem(
    status: Status,
    [check, subject, expected, advice]: [&str; 4],
    facts: &[(&str, String)],
) -> String {
    let rest = [("expected:", expected), ("next:", advice)];
    let lines = facts.iter().map(|(label, text)| (*label, &**text)).chain(rest);
    let lines = lines.chain(plugin_of(check).map(|name| ("plugin:", name)));
    text::finding_block(status, check, subject, lines)
}

/// As in `1 fail, 17 ok`.
pub fn tally(statuses: impl Iterator<Item = Status> + Clone) -> String {
    let counts =
        Status::RISING.map(|status| (statuses.clone().filter(|it| *it == status).count(), status));
    let present = counts.iter().rev().filter(|(count, _)| *count > 0);
    Vec::from_iter(present.map(|(count, status)| format!("{count} {status}"))).join(", ")
}

/// `None` for a check of our own.
fn plugin_of(check: &str) -> Option<&'static str> {
    CHECKS.iter().find(|it| it.name == check && !it.is_ours()).map(|it| &*it.plugin)
}

pub fn brief(findings: &[Finding], worst: Status) -> String {
    let mut problems = findings.iter().filter(|it| it.status.is_a_problem());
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
    let mut line = String::from_iter(line.chars().map(plain));
    // Half of a serial could not be told for one, and so could not be hidden.
    if let Some(start) = line.get(..=BRIEF_CHARS - more.len()) {
        line.truncate(start.rfind(' ').unwrap_or_default());
    }
    line + &more
}

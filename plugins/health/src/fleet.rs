//! One verdict on a folder of snapshots.

use std::cmp::Reverse;

use probe_host_sdk::{
    folder::{self, AllResults, NodeResult, SharedFinding},
    output::Table,
    text::one_line,
};
use serde::Serialize;

use crate::{
    Summary, exit, layout,
    prelude::*,
    ticket::{self, Ticket},
};

/// Of findings that differ only in what was observed.
const SHOWN_OBSERVATIONS: usize = 5;

#[derive(Serialize)]
struct Fleet<'a> {
    status: Status,
    brief: String,
    /// What `--hostlist` prints.
    ill: String,
    nodes: Vec<Judged<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tickets: Option<Vec<Ticket>>,
}

#[derive(Serialize)]
struct Judged<'a> {
    node: &'a str,
    status: Status,
    brief: String,
    #[serde(skip)]
    run: &'a NodeResult,
}

/// Gives the exit status.
pub fn sum_up(results: &AllResults) -> u8 {
    let (mut nodes, mut tickets) = (Vec::new(), Vec::new());
    for run in &results.nodes {
        let (verdict, brief) = match (&run.trouble, run.read::<Summary>()) {
            (None, Some(summary)) => {
                tickets.extend(summary.tickets.into_iter().flatten());
                (summary.status, summary.brief)
            }
            (trouble, _) => (
                Status::Unknown,
                format!("unknown: {}", trouble.as_deref().unwrap_or("no verdict")),
            ),
        };
        nodes.push(Judged { node: &run.name, status: verdict, brief, run });
    }
    let verdicts = nodes.iter().map(|it| it.status);
    let worst = verdicts.clone().max().unwrap_or(Status::Unknown);
    let brief = format!("{}: {}", counted(nodes.len() as u64, "node"), layout::tally(verdicts));
    let tickets = options::flag("ticket").then_some(tickets);
    let fleet = Fleet { status: worst, brief, ill: ill(&nodes), nodes, tickets };
    output::document(&fleet, |fleet| lay_out(fleet, results));
    if !output::wants_text() {
        tables(&fleet).iter().for_each(output::table);
    }
    exit::status_for(worst)
}

/// An unknown node is not ill, since our own trouble must drain nothing.
fn ill(nodes: &[Judged]) -> String {
    let mildest = if exit::threshold() == Some(Status::Fail) { Status::Fail } else { Status::Warn };
    let ill = nodes.iter().filter(|it| it.status >= mildest);
    // The list goes into commands, where another name could stand for other nodes or for an option.
    let is_plain = |it: &&Judged| {
        it.node.starts_with(|c: char| c.is_ascii_alphanumeric())
            && it.node.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let (plain, odd): (Vec<_>, Vec<_>) = ill.partition(is_plain);
    for Judged { node, .. } in odd {
        output::note(&format!(
            "the host list leaves out {node:.64?}, which is not a valid host name"
        ));
    }
    folder::host_list(plain.iter().map(|it| it.run))
}

fn lay_out(fleet: &Fleet, results: &AllResults) -> String {
    let unjudged = unjudged(fleet)
        .into_iter()
        .map(|(why, nodes)| format!("{:8} {}: {}\n", "UNKNOWN", one_line(&nodes), one_line(why)));
    if let Some(tickets) = &fleet.tickets {
        ticket::lay_out(tickets) + &String::from_iter(unjudged)
    } else if options::flag("hostlist") {
        if fleet.ill.is_empty() { String::new() } else { format!("{}\n", fleet.ill) }
    } else if options::flag("brief") {
        let mut unwell = Vec::from_iter(fleet.nodes.iter().filter(|it| it.status.is_a_problem()));
        unwell.sort_by_key(|it| Reverse(it.status));
        unwell
            .iter()
            .map(|it| format!("{}: {}\n", one_line(it.node), one_line(&it.brief)))
            .collect()
    } else {
        let problems =
            alike(&results.findings).into_iter().map(|alike| block(&alike, &results.nodes));
        let verdict = format!("verdict: {} ({})\n", fleet.status, fleet.brief);
        problems.chain(unjudged).chain([verdict]).collect()
    }
}

/// Those that differ only in what was observed stand together, so that counts that are each node's own do not fill the screen.
/// So do those of several devices, if the same nodes have them.
fn alike(findings: &[SharedFinding]) -> Vec<Vec<&SharedFinding>> {
    let of_subjects =
        repeats::group(findings, |shared| (problem_of(shared), &shared.finding.subject));
    let of_nodes = repeats::group(of_subjects, |alike| (problem_of(alike[0]), places(alike)));
    of_nodes.into_iter().map(|it| it.concat()).collect()
}

fn problem_of(shared: &SharedFinding) -> impl Ord {
    let it = &shared.finding;
    (it.status, &it.check, &it.expected, repeats::pattern(&it.advice))
}

fn places(findings: &[&SharedFinding]) -> BTreeSet<u32> {
    findings.iter().flat_map(|it| it.nodes.iter().copied()).collect()
}

fn block(alike: &[&SharedFinding], nodes: &[NodeResult]) -> String {
    let host_list = |findings: &[&SharedFinding]| {
        folder::host_list(places(findings).into_iter().map(|place| &nodes[place as usize]))
    };
    let subjects = |findings: &[&SharedFinding]| {
        let each = repeats::group(findings, |it| &it.finding.subject);
        Vec::from_iter(each.iter().map(|it| it[0].finding.subject.clone()))
    };
    let all = subjects(alike);
    let also = (all.len() > 1).then(|| ("also:", some_of(&all[1..])));
    let mut facts = Vec::from_iter(also.into_iter().chain([("nodes:", host_list(alike))]));
    let observations = repeats::group(alike.iter().copied(), |it| &it.finding.observed);
    for (place, same) in observations.iter().enumerate().take(SHOWN_OBSERVATIONS) {
        let on = match (observations.len(), subjects(same)) {
            (1, _) => String::new(),
            (_, own) if own.len() == all.len() => format!("on {}: ", host_list(same)),
            (_, own) => format!("on {}, {}: ", host_list(same), some_of(&own)),
        };
        facts.push((if place == 0 { "observed:" } else { "" }, on + &same[0].finding.observed));
    }
    let hidden = observations.len().saturating_sub(SHOWN_OBSERVATIONS);
    facts.extend(
        (hidden > 0).then(|| ("", format!("and {hidden} more, which --format json lists"))),
    );
    let it = &alike[0].finding;
    layout::problem(it.status, [&it.check, &it.subject, &it.expected, &it.advice], &facts)
}

/// Each cause, with its nodes.
fn unjudged<'a>(fleet: &Fleet<'a>) -> Vec<(&'a str, String)> {
    let mut by_cause = BTreeMap::<&str, Vec<_>>::new();
    for (why, run) in fleet.nodes.iter().filter_map(|it| Some((it.run.trouble.as_deref()?, it.run)))
    {
        by_cause.entry(why).or_default().push(run);
    }
    by_cause.into_iter().map(|(why, nodes)| (why, folder::host_list(nodes))).collect()
}

fn tables(fleet: &Fleet) -> Vec<Table> {
    let verdicts = Status::RISING.into_iter().rev().filter_map(|status| {
        let nodes =
            Vec::from_iter(fleet.nodes.iter().filter(|it| it.status == status).map(|it| it.run));
        let count = nodes.len() as f64;
        let names = if status.is_a_problem() { folder::host_list(nodes) } else { String::new() };
        (count > 0.0).then(|| [status.name().into(), count.into(), names.into()])
    });
    let tiles = fleet.nodes.iter().map(|it| {
        [it.node, it.status.name(), if it.status.is_a_problem() { &it.brief } else { "" }]
            .map(Into::into)
    });
    let unjudged = unjudged(fleet).into_iter().map(|(why, nodes)| [nodes.into(), why.into()]);
    let own = [
        Table::new("verdict", [("status", ""), ("count", ""), ("nodes", "")], verdicts),
        Table {
            is_map: true,
            ..Table::new("nodes", [("node", ""), ("status", ""), ("brief", "")], tiles)
        },
        Table::new("not judged", [("nodes", ""), ("cause", "")], unjudged),
    ];
    own.into_iter()
        .filter(|table| !table.rows.is_empty())
        .chain(fleet.tickets.iter().flatten().map(Ticket::table))
        .collect()
}

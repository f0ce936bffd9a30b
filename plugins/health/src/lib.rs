//! What is wrong with the node, and what to do about it.

mod checks;
mod counters;
mod counts;
mod expectation;
mod first_release;
mod gaps;
mod layout;
mod limits;
mod lost;
mod node;
mod profile;
mod readings;
mod subject;
mod survey;
mod symptoms;
mod verdict;
mod wanted;

use probe_host_sdk::{
    Failure,
    join::PciTree,
    metrics::Labels,
    options,
    output::{self, Finding, Status},
    text,
};
use serde::Serialize;

use self::{
    checks::{CHECKS, Check},
    node::{Facts, Node},
    profile::Profile,
};

probe_host_sdk::report!(run);

#[derive(Serialize)]
struct Summary {
    status: &'static str,
    brief: String,
}

#[derive(Serialize)]
struct Listing {
    checks: Vec<&'static Check>,
}

fn run() -> Result<u8, Failure> {
    let checks = chosen()?;
    if options::flag("list") {
        output::document(&Listing { checks }, |listing| {
            let rows = listing.checks.iter().map(|it| [it.name.clone(), it.rule.clone()]);
            text::table(["CHECK", "RULE"], rows)
        });
        return Ok(0);
    }
    let profile = Profile::read()?;
    let facts = Facts::ask();
    let tree = PciTree::new(&facts.functions);
    let node = Node::new(&facts, &tree, &profile);
    if options::flag("write-profile") {
        return survey::write_profile(&node).map(|()| 0);
    }
    profile.note_what_matches_nothing(&node);

    let are_named = !options::texts("only").is_empty();
    let mut findings = Vec::from_iter(checks.iter().flat_map(|check| check.run(&node, are_named)));
    // Last, so that nothing that they do can change what ours have found.
    findings.extend(checks::run_plugins(&checks, &node));
    lost::fold_consequences(&mut findings, &tree);
    let worst = verdict::worst_of(&findings);
    findings.iter().for_each(output::finding);
    let help = "The verdict: 0 ok, 1 warn, 2 fail, 3 unknown.";
    Labels::default().gauge("status", help, Some(exit_status(worst).into()));

    let summary = Summary { status: worst.name(), brief: layout::brief(&findings, worst) };
    output::document(&summary, |summary| lay_out(summary, &findings));
    let threshold = match options::text("fail-on").as_deref() {
        Some("never") => return Ok(0),
        Some("fail") => Status::Fail,
        Some("warn") => Status::Warn,
        _ => Status::Unknown,
    };
    Ok(if worst.severity() >= threshold.severity() { exit_status(worst) } else { 0 })
}

fn lay_out(summary: &Summary, findings: &[Finding]) -> String {
    if options::flag("brief") { format!("{}\n", summary.brief) } else { layout::whole(findings) }
}

/// As monitoring plugins have it.
fn exit_status(status: Status) -> u8 {
    match status {
        Status::Ok | Status::Skip => 0,
        Status::Warn => 1,
        Status::Fail => 2,
        Status::Unknown => 3,
    }
}

fn chosen() -> Result<Vec<&'static Check>, Failure> {
    let named = |option| {
        let lists = options::texts(option);
        let names = lists.iter().flat_map(|list| list.split(','));
        names.map(|name| checks::named(name).map_err(Failure::Usage)).collect::<Result<Vec<_>, _>>()
    };
    let (only, skip) = (named("only")?, named("skip")?);
    let is_chosen = |check: &&Check| {
        (only.is_empty() || only.contains(&&*check.name)) && !skip.contains(&&*check.name)
    };
    Some(Vec::from_iter(CHECKS.iter().filter(is_chosen)))
        .filter(|checks| !checks.is_empty())
        .ok_or(Failure::Usage("--only and --skip leave no check to run".into()))
}

//! What is wrong with the node, and what to do about it.

mod checks;
mod config_space;
mod counters;
mod counts;
mod devices;
mod exclusions;
mod exit;
mod expectation;
mod fleet;
mod layout;
mod ledger;
mod limits;
mod logged_faults;
mod lost;
#[cfg(test)]
mod machine;
mod metrics;
mod nameplate;
mod node;
mod prelude;
mod profile;
mod reading;
mod reboot;
mod roster;
mod round;
mod storage;
mod subject;
mod survey;
mod symptoms;
mod ticket;
mod unchecked;
mod units;
mod verdict;
mod wanted;

use std::mem::ManuallyDrop;

use probe_host_sdk::{folder, output::Table, text};
use serde::{Deserialize, Serialize};

use crate::{
    node::Basics,
    prelude::*,
    roster::{CHECKS, Listed},
    ticket::Ticket,
};

probe_host_sdk::report!(run);

/// One node's.
#[derive(Serialize, Deserialize)]
struct Summary {
    status: Status,
    brief: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    tickets: Option<Vec<Ticket>>,
}

#[derive(Serialize)]
struct Listing {
    checks: Vec<&'static Listed>,
}

fn run() -> Result<u8, Failure> {
    check_options()?;
    if let Some(results) = folder::results() {
        return Ok(fleet::sum_up(&results));
    }
    let (checks, unknown_names) = chosen()?;
    if options::flag("list") {
        output::document(&Listing { checks }, |listing| {
            let rows = listing.checks.iter().map(|it| [it.name.clone(), it.rule.clone()]);
            text::table(["CHECK", "RULE"], rows)
        });
        return Ok(0);
    }
    let mut profile = Profile::read()?;
    profile.unapplied.extend(unknown_names);
    // The instance ends with this run, so freeing thousands of attributes would be wasted time.
    let facts = ManuallyDrop::new(Basics::ask());
    let tree = PciTree::new(&facts.functions);
    let node = ManuallyDrop::new(Node::new(&facts, &tree, &profile));
    if options::flag("write-profile") {
        return survey::write_profile(&node).map(|()| 0);
    }
    profile.note_what_matches_nothing(&node);

    let (mut findings, outcomes, book) = round::judge(&node, &checks);
    if let Some(asked) = facts.ledger.terms.as_ref().and_then(|it| it.acknowledgement.as_ref()) {
        return ledger::acknowledge(book, &node, asked).map(|()| 0);
    }
    findings.extend(facts.ledger.own_finding(book.as_ref().and_then(|it| it.close(false).err())));
    let is_left_out = |it: &Finding| {
        options::flag("skip-warnings")
            && it.status == Warn
            && !book.as_ref().is_some_and(|book| book.has_failed(it))
    };
    // What has only warned was checked all the same.
    let mildest = if findings.extract_if(.., |it| is_left_out(it)).count() > 0 {
        Status::Ok
    } else {
        Status::Skip
    };
    devices::identify(&mut findings, &node, !output::wants_text() && !folder::is_one_of_many());
    devices::name_gpus(&mut findings, &node);
    checks::uplinks::name_switches(&mut findings, &node);
    let worst = verdict::worst_of(&findings).max(mildest);
    findings.iter().for_each(output::finding);
    metrics::add(worst, &findings, &outcomes);

    let tickets = options::flag("ticket").then(|| ticket::write(&node, &findings));
    let summary = Summary { status: worst, brief: layout::brief(&findings, worst), tickets };
    output::document(&summary, |summary| lay_out(summary, &findings));
    if !output::wants_text() && !folder::is_one_of_many() {
        let verdict =
            [worst.name().into(), layout::tally(findings.iter().map(|it| it.status)).into()];
        output::table(&Table::new("verdict", [("status", ""), ("findings", "")], [verdict]));
        summary.tickets.iter().flatten().for_each(|ticket| output::table(&ticket.table()));
    }
    Ok(exit::status_for(worst))
}

fn lay_out(summary: &Summary, findings: &[Finding]) -> String {
    match &summary.tickets {
        Some(tickets) => ticket::lay_out(tickets),
        None if options::flag("brief") => format!("{}\n", summary.brief),
        None => layout::whole(findings, summary.status),
    }
}

fn check_options() -> Result<(), Failure> {
    let is_on_a_folder = folder::is_one_of_many();
    let given = |names: &[&'static str]| {
        Vec::from_iter(names.iter().copied().filter(|it| options::flag(it)))
    };
    let wrong = match (
        &given(&["ticket", "hostlist", "brief"])[..],
        &given(&["list", "write-profile"])[..],
    ) {
        ([one, other, ..], _) => {
            format!("--{one} and --{other} each choose what is printed, so give only one")
        }
        (_, [flag, ..]) if is_on_a_folder => format!("--{flag} does not take a folder"),
        (["hostlist"], _) if !is_on_a_folder && folder::results().is_none() => {
            "--hostlist needs --from with a folder".into()
        }
        _ => return Ok(()),
    };
    Err(Failure::Usage(wrong))
}

/// Also why each name in `--skip` that nothing knows is wrong. It may be a removed plugin's, and so stops no check.
fn chosen() -> Result<(Vec<&'static Listed>, Vec<String>), Failure> {
    let named = |option| {
        let lists = options::texts(option);
        Vec::from_iter(lists.iter().flat_map(|list| list.split(',')).map(roster::named))
    };
    let only = Result::<Vec<_>, _>::from_iter(named("only")).map_err(Failure::Usage)?;
    let skip = named("skip");
    let is_chosen = |check: &&Listed| {
        (only.is_empty() || only.contains(&&*check.name)) && !skip.contains(&Ok(&check.name))
    };
    let checks = Some(Vec::from_iter(CHECKS.iter().filter(is_chosen)))
        .filter(|checks| !checks.is_empty())
        .ok_or(Failure::Usage("--only and --skip leave no check to run".into()))?;
    let unknown = skip.iter().filter_map(|it| Some(format!("--skip: {}", it.as_ref().err()?)));
    Ok((checks, unknown.inspect(|why| output::note(why)).collect()))
}

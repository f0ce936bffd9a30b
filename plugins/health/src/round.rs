//! Runs the checks, and holds what they find against the ledger.

use crate::{
    checks::{gpu_memory, recurring},
    ledger::Book,
    lost::Lost,
    prelude::*,
    reboot,
    roster::{self, Listed},
    unchecked,
};

pub fn judge<'a>(
    node: &'a Node<'a>,
    checks: &[&'static Listed],
) -> (Vec<Finding>, Vec<Outcome>, Option<Book<'a>>) {
    let (are_named, is_last) =
        (!options::texts("only").is_empty(), |name: &str| name == recurring::CHECK.name);
    let run = |last| {
        Vec::from_iter(
            checks
                .iter()
                .filter(|it| is_last(&it.name) == last)
                .filter_map(|it| it.run(node, are_named)),
        )
    };
    // That check needs every vendor's library.
    let name = gpu_memory::CHECK.name;
    if checks.iter().any(|it| it.name == name) && node.profile.severity(name) != Some(Status::Skip)
    {
        node.start_libraries();
    }
    let mut outcomes = run(false);
    let mut findings = unchecked::findings(&outcomes);
    let own = findings.len();
    findings.extend(node.profile.unapplied.iter().map(|why| unchecked::unapplied(why)));
    // After ours, so that nothing that they do can change what ours have found.
    findings.extend(roster::run_plugins(checks, node));

    node.declared().name_devices(&mut findings);
    let mut book = Book::open(node, &findings);
    if let Some(book) = &mut book {
        book.enter(&findings, &outcomes, |name| !is_last(name));
        node.cards.get_or_init(|| book.cards().cloned().collect());
    }
    // It counts this run's failures too.
    let last = run(true);
    findings.splice(own..own, unchecked::findings(&last));
    outcomes.extend(last);
    if let Some(book) = &mut book {
        book.enter(&findings, &outcomes, is_last);
        findings.extend(book.standing(checks));
    }
    node.declared().name_devices(&mut findings);
    Lost::among(&findings, node.tree).fold_consequences(&mut findings);
    findings.extend(reboot::finding(node));
    (findings, outcomes, book)
}

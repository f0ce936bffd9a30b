//! `probe-host acknowledge`: a person ends episodes.

use probe_host_sdk::{
    ledger::{Acknowledgement, Card, Ending, Episode, Lifetime},
    text::one_line,
};
use serde::Serialize;

use super::{
    Book, NAME,
    book::{end, short},
    evidence::address_of,
    roll,
};
use crate::{
    checks::{device_count, memory_and_cpus, recurring},
    prelude::*,
};

#[derive(Default, Serialize)]
struct Outcome {
    folder: String,
    ended: Vec<Episode>,
    /// Of those that were chosen, the faults that the devices still show.
    still_there: Vec<Episode>,
    /// The broken ledger that needs no more mention.
    settled: Option<String>,
}

pub fn acknowledge(
    book: Option<Book>,
    node: &Node,
    asked: &Acknowledgement,
) -> Result<(), Failure> {
    let ledger = &node.facts.ledger;
    let unusable = || Failure::Incomplete(shown(ledger.own_finding(None).map(|it| it.observed)));
    let mut book = book.ok_or_else(unusable)?;
    if let Some(fault) = &node.facts.fault {
        return Err(Failure::Incomplete(format!(
            "the node's devices cannot all be listed: {}",
            fault.message
        )));
    }
    let is_of_check = |name: &str| {
        asked
            .check
            .as_ref()
            .is_none_or(|it| it.trim().to_lowercase().replace('_', "-") == name.replace('_', "-"))
    };
    let is_of_device =
        |it: &Episode| asked.device.as_ref().is_none_or(|name| is_called(it, name.trim(), &book));
    let chosen = Vec::from_iter(
        ledger.episodes.borrow().iter().map(|it| is_of_check(&it.check_name) && is_of_device(it)),
    );
    let is_for_all = asked.device.is_none() && asked.check.is_none();

    let mut outcome = book.end_chosen(&chosen, asked.reason.as_deref().map(short), is_for_all);
    outcome.settled =
        book.head.set_aside.clone().filter(|_| asked.device.is_none() && is_of_check(NAME));
    if outcome.ended.is_empty() && outcome.settled.is_none() && !is_for_all {
        return Err(Failure::Incomplete(match outcome.still_there.first() {
            Some(it) => format!("nothing has ended, since the fault is still there: {}", line(it)),
            None => "no open episode matches; `probe-host history` lists them".into(),
        }));
    }
    if outcome.ended.iter().any(|it| it.check_name == memory_and_cpus::CHECK.name) {
        memory_and_cpus::accept(node);
    }
    book.close(outcome.settled.is_some()).map_err(Failure::Incomplete)?;
    output::document(&outcome, lay_out);
    Ok(())
}

impl Book<'_> {
    fn end_chosen(&mut self, chosen: &[bool], reason: Option<String>, is_for_all: bool) -> Outcome {
        let (head, episodes) = (self.head, &mut *self.node.facts.ledger.episodes.borrow_mut());
        let is_a_loss = |it: &Episode, card: &Card| {
            it.is_open()
                && it.card.as_ref() == Some(&card.card)
                && it.code == device_count::code_of_lost(&card.ids)
        };
        let is_given_up = |card: &mut Card| {
            is_for_all && !self.node.facts.exclusions.may_hide(&card.nameplate.pci_address)
                || episodes
                    .iter()
                    .zip(chosen)
                    .any(|(it, is_chosen)| *is_chosen && is_a_loss(it, card))
        };
        let removed = Vec::from_iter(self.roll.missing.extract_if(.., is_given_up));

        let mut outcome = Outcome { folder: head.folder.clone(), ..Outcome::default() };
        for (place, (it, &is_chosen)) in episodes.iter_mut().zip(chosen).enumerate() {
            let has_left = removed.iter().any(|card| it.card.as_ref() == Some(&card.card));
            let is_still_there = it.lifetime == Lifetime::Present && self.sighted.contains(&place);
            match (it.is_open(), is_chosen) {
                (true, true) if is_still_there => outcome.still_there.push(it.clone()),
                (true, true) => end(it, Ending::Acknowledged, head),
                (true, false) if has_left => end(it, Ending::Removed, head),
                // The new baseline hides it from its check, which is no evidence.
                (true, false) => it.is_held = it.lifetime == Lifetime::Counted,
                (false, _) => {}
            }
            if it.end_tick == Some(head.tick) {
                it.reason = reason.clone().filter(|_| is_chosen || has_left);
                outcome.ended.push(it.clone());
            }
        }
        let is_forgiven = |it: &&Episode| {
            it.check_name == recurring::CHECK.name && it.ended_by == Some(Ending::Acknowledged)
        };
        for lemon in outcome.ended.iter().filter(is_forgiven) {
            episodes
                .iter_mut()
                .filter(|it| recurring::rests_on(lemon, it))
                .for_each(|it| it.is_strike = false);
        }
        self.roll.left.extend(removed.into_iter().map(|it| roll::ended(it, Ending::Removed, head)));
        outcome
    }
}

/// A card that is gone still has its name in the words of its episodes.
fn is_called(episode: &Episode, name: &str, book: &Book) -> bool {
    let (address, is_it) = (address_of(episode), |it: &String| it.eq_ignore_ascii_case(name));
    let card = episode.card.as_ref().and_then(|it| book.roll.named(it));
    let episodes = book.node.facts.ledger.episodes.borrow();
    let mut of_its_device = episodes
        .iter()
        .filter(|it| std::ptr::eq(*it, episode) || it.card.is_some() && it.card == episode.card);
    address.is_some()
        && (PciAddress::parse(name) == address
            || book.node.all_nics().any(|it| it.address == address && it.answers_to(name)))
        || episode
            .serial_number
            .iter()
            .chain(card.and_then(|it| it.nameplate.unique_id.as_ref()))
            .any(is_it)
        || of_its_device.any(|it| {
            it.subject.split([' ', ',']).any(|word| {
                word == name
                    && word.contains(char::is_numeric)
                    && word.contains(char::is_alphabetic)
            })
        })
}

fn line(it: &Episode) -> String {
    one_line(&format!("{} {}: {}: {}", it.status, it.check_name, it.subject, it.what())).into()
}

fn lay_out(outcome: &Outcome) -> String {
    let mut lines = Vec::from_iter(outcome.ended.iter().map(|it| format!("Ended: {}", line(it))));
    lines.extend(
        outcome.settled.iter().map(|file| format!("Settled: the loss of {}", one_line(file))),
    );
    lines.extend(lines.is_empty().then(|| "No episode has ended.".into()));
    lines.extend(outcome.still_there.iter().map(|it| format!("Still there: {}", line(it))));
    lines.push(format!(
        "Counts and the log are judged from now on, by the ledger in {}.\n",
        one_line(&outcome.folder)
    ));
    lines.join("\n")
}

//! The history as one timeline.

use probe_host_sdk::{
    ledger::Ending,
    output::{Status, Table},
    text::{one_line, shown},
};

use crate::{Departure, History, Shown};

const NO_LEDGER: &str = "There is no ledger here. `probe-host check` and `serve` keep one, and only root can read root's.\n";

/// Something that happened.
struct Entry<'a> {
    date: &'a str,
    /// Within one second.
    rank: u8,
    word: String,
    what: String,
    details: Vec<(&'static str, String)>,
}

pub fn text(history: &History, is_whole: bool) -> String {
    let block = |it: Entry| {
        let details = it
            .details
            .iter()
            .map(|(label, text)| format!("{:22}{label:10}{}\n", "", one_line(text)));
        format!("{:22}{:10}{}\n", one_line(it.date), it.word, one_line(&it.what))
            + &String::from_iter(details)
    };
    let timeline = String::from_iter(entries(history).into_iter().map(block));
    let Some(folder) = history.folder.map(one_line) else {
        return if is_whole { NO_LEDGER } else { "" }.into();
    };
    let (all, open) =
        (history.episodes.len(), history.episodes.iter().filter(|it| it.ended.is_none()).count());
    let warning = if history.is_volatile {
        " That folder is in memory, and will not outlast a reboot."
    } else {
        ""
    };
    let plural = if all == 1 { "" } else { "s" };
    if is_whole {
        format!(
            "{timeline}{all} episode{plural}, {open} open. The ledger is in {folder}.{warning}\n"
        )
    } else {
        timeline
    }
}

pub fn table(history: &History) -> Table {
    let row = |it: Entry| {
        let details =
            Vec::from_iter(it.details.iter().map(|(label, text)| format!("{label} {text}")));
        [it.date.into(), it.word.to_lowercase().into(), it.what.into(), details.join("; ").into()]
    };
    let title =
        if history.is_volatile { "history, which will not outlast a reboot" } else { "history" };
    Table::new(
        title,
        [("date", "date"), ("event", ""), ("what", ""), ("details", "")],
        entries(history).into_iter().map(row),
    )
}

fn entries<'a>(history: &'a History) -> Vec<Entry<'a>> {
    let reboots = history.boots.windows(2).map(|pair| Entry {
        date: pair[1].started.as_ref().unwrap_or(&pair[1].first_seen).max(&pair[0].last_seen),
        rank: 0,
        word: "reboot".into(),
        what: format!("the node was last seen up at {}", pair[0].last_seen),
        details: Vec::new(),
    });
    let moves = history.moves.iter().map(|it| Entry {
        date: &it.date,
        rank: 1,
        word: "moved".into(),
        what: format!("the cable of {}: {} -> {}", it.to.port, it.from, it.to),
        details: Vec::new(),
    });
    let mut all = Vec::from_iter(
        reboots
            .chain(moves)
            .chain(history.departures.iter().map(departure))
            .chain(history.episodes.iter().map(episode)),
    );
    all.sort_by_key(|it| (it.date, it.rank));
    all
}

fn episode<'a>(it: &Shown<'a>) -> Entry<'a> {
    let worst = if it.has_failed { Status::Fail } else { it.status };
    let parts =
        [it.pci_address.map(String::from), it.serial_number.map(|it| format!("serial {it}"))];
    let device =
        parts.into_iter().flatten().reduce(|address, serial| format!("{address}, {serial}"));
    let end = match it.ended.zip(it.stored.ending()) {
        Some((date, how)) => ("ended:", format!("{date}, {how}")),
        None => ("open:", format!("{}, last seen {}", it.status, it.last_seen)),
    };
    Entry {
        date: it.first_seen,
        rank: 2,
        word: worst.name().to_uppercase(),
        what: format!("{}: {}", it.check, it.subject),
        details: [Some(("seen:", it.observed.into())), device.map(|it| ("device:", it)), Some(end)]
            .into_iter()
            .flatten()
            .collect(),
    }
}

fn departure<'a>(it: &Departure<'a>) -> Entry<'a> {
    let successor = if it.ended_by == Ending::Replaced {
        format!(" -> {}", shown(it.successor_serial_number))
    } else {
        String::new()
    };
    Entry {
        date: it.date,
        rank: 1,
        word: it.ended_by.name().into(),
        what: format!(
            "{} ({}): serial {}{successor}",
            it.pci_address,
            it.model,
            shown(it.serial_number)
        ),
        details: Vec::new(),
    }
}

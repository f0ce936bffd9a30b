//! The node's past, from its ledger.

mod layout;

use probe_host_sdk::{
    Failure,
    catalogue::ledger::{ledger as head, ledger_boot, ledger_card, ledger_episode, ledger_uplink},
    ledger::{self, Boot, Card, Ending, Episode, Head},
    metrics::Labels,
    options, output,
    output::Status,
    uplinks::Uplink,
};
use serde::Serialize;

probe_host_sdk::report!(run);

#[derive(Default, Serialize)]
struct History<'a> {
    /// `None` if the node has no ledger.
    folder: Option<&'a str>,
    is_volatile: bool,
    episodes: Vec<Shown<'a>>,
    /// The first is no reboot, but the boot in which the ledger began.
    boots: &'a [Boot],
    /// The cards that were replaced, and those whose loss was acknowledged.
    departures: Vec<Departure<'a>>,
    /// The cables that were found in another place.
    moves: Vec<Move>,
}

#[derive(Serialize)]
struct Move {
    date: String,
    from: Uplink,
    to: Uplink,
}

#[derive(Serialize)]
struct Shown<'a> {
    check: &'a str,
    code: &'a str,
    status: Status,
    has_failed: bool,
    subject: &'a str,
    pci_address: Option<&'a str>,
    port: Option<u64>,
    serial_number: Option<&'a str>,
    observed: &'a str,
    first_seen: &'a str,
    last_seen: &'a str,
    ended: Option<&'a str>,
    ended_by: Option<Ending>,
    reason: Option<&'a str>,
    #[serde(skip)]
    stored: &'a Episode,
}

#[derive(Serialize)]
struct Departure<'a> {
    date: &'a str,
    ended_by: Ending,
    pci_address: &'a str,
    model: &'a str,
    serial_number: Option<&'a String>,
    successor_serial_number: Option<&'a str>,
}

#[derive(Serialize)]
struct Mark {
    mark: f64,
}

fn run() -> Result<(), Failure> {
    let after = options::text("after").map(|it| it.trim().parse::<f64>()).transpose();
    let after =
        after.map_err(|_| Failure::Usage("--after takes what --mark has printed".into()))?;
    let head = ledger::rows::<Head>(head::KIND.all())?.pop();
    // Before the episodes, so that redaction knows the serial numbers in their words.
    let cards = ledger::rows::<Card>(ledger_card::KIND.all())?;
    let episodes = ledger::rows::<Episode>(ledger_episode::KIND.all())?;
    if options::flag("mark") {
        let mark = episodes.iter().map(|it| it.news_tick).fold(0.0, f64::max);
        output::document(&Mark { mark }, |it| format!("{}\n", it.mark));
        return Ok(());
    }
    let boots = ledger::rows::<Boot>(ledger_boot::KIND.all())?;

    let is_wanted = |it: &&Episode| after.is_none_or(|mark| it.news_tick > mark + MARK_PRECISION);
    let history = History {
        folder: head.as_ref().map(|it| &*it.folder),
        is_volatile: head.as_ref().is_some_and(|it| it.is_volatile),
        episodes: episodes.iter().filter(is_wanted).map(Shown::of).collect(),
        boots: if after.is_none() { &boots } else { &[] },
        departures: cards.iter().filter(|_| after.is_none()).filter_map(Departure::of).collect(),
        moves: if after.is_none() { moves() } else { Vec::new() },
    };
    output::document(&history, |it| layout::text(it, after.is_none()));
    if head.is_some() && !output::wants_text() {
        output::table(&layout::table(&history));
        let open = episodes.iter().filter(|it| it.is_open()).count();
        Labels::default().amount(
            "open_episodes",
            "Problems that have not ended.",
            Some(open as u64),
        );
    }
    Ok(())
}

fn moves() -> Vec<Move> {
    let rows = ledger_uplink::KIND.all().objects;
    let all = Vec::from_iter(
        rows.iter().filter_map(|it| Some((Uplink::of(it)?, it.get(ledger_uplink::ENDED)))),
    );
    let place = |it: &Uplink| (it.pci_address.clone().unwrap_or(it.port.clone()), it.port_number);
    let of = |(index, (from, ended)): (usize, &(Uplink, Option<&str>))| {
        let date = (*ended)?.into();
        let to = all[index + 1..].iter().find(|it| place(&it.0) == place(from))?.0.clone();
        Some(Move { date, from: from.clone(), to })
    };
    all.iter().enumerate().filter_map(of).collect()
}

/// A tick may lose its last digit on its way through text. Two rounds are further apart than this.
const MARK_PRECISION: f64 = 0.0001;

impl<'a> Shown<'a> {
    fn of(it: &'a Episode) -> Self {
        Self {
            check: &it.check_name,
            code: &it.code,
            status: it.status,
            has_failed: it.has_failed,
            subject: &it.subject,
            pci_address: it.pci_address.as_deref(),
            port: it.port,
            serial_number: it.serial_number.as_deref(),
            observed: it.what(),
            first_seen: &it.first_seen,
            last_seen: &it.last_seen,
            ended: it.ended.as_deref(),
            ended_by: it.ended_by,
            reason: it.reason.as_deref(),
            stored: it,
        }
    }
}

impl<'a> Departure<'a> {
    fn of(it: &'a Card) -> Option<Self> {
        Some(Self {
            date: it.ended.as_ref()?,
            ended_by: it.ended_by?,
            pci_address: &it.nameplate.pci_address,
            model: it.nameplate.model.as_ref().unwrap_or(&it.chip),
            serial_number: it.nameplate.identity(),
            successor_serial_number: it.successor_serial_number.as_deref(),
        })
    }
}

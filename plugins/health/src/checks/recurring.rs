//! Finds lemons: devices that pass now, but keep failing. It needs the node's [ledger](ledger.md).
//!
//! **Fails** if one device has failed three times within 30 days. It stays failed until the device is replaced, or a
//! person acknowledges this check. A profile's [`[recurring]`](profiles.md#keys) table sets the count and the days.
//!
//! **Warns** about a slot in which three different cards have failed within 30 days, or two cards have been lemons.
//!
//! **Counts** only failures of the device's own hardware:
//!
//! - Those of `kernel-log`, `gpu-memory`, `gpu-state`, `pcie-errors`, `pcie-link` and `memory-errors`.
//! - A card that `device-count` has seen go missing.
//! - A failure of a plugin's check that names a device.
//!
//! **Ignores** links that are down, error rates, settings, versions and a profile's rules. Episodes that overlap count once.
//!
//! **Codes:** `lemon`, `bad-slot`.

use probe_host_sdk::ledger::{Card, Episode};

use crate::{prelude::*, profile::Recurring};

pub const CHECK: Check = Check::new("recurring", "no device that keeps failing", judge)
    .lasting(|_| Lifetime::Remembered);

const BAD_SLOT: &str = "bad-slot";

fn judge(node: &Node, verdict: &mut Verdict) {
    let ledger = &node.facts.ledger;
    if ledger.head.is_none() {
        return verdict.skip("there is no ledger; `probe-host check` or `serve` keeps one");
    }
    let (episodes, cards, rule) = (
        ledger.episodes.borrow(),
        node.cards.get().map_or(&[][..], |it| it),
        node.profile.recurring,
    );
    let is_watched = |it: &&Episode| {
        node.profile.severity(&it.check_name).is_none_or(|it| it == Fail)
            && crate::roster::named(&it.check_name).is_ok()
    };
    let mut strikes = Vec::from_iter(episodes.iter().filter(|it| it.is_strike).filter(is_watched));
    strikes.sort_by(|one, other| one.first_tick.total_cmp(&other.first_tick));
    let expected = format!("fewer than {} in {} days", rule.count(), rule.days());

    let mut lemons = Vec::new();
    for own in repeats::group(strikes.iter().copied(), |it| device_of(it)) {
        let failures = apart(&own);
        let Some(close) = too_many(&failures, rule) else { continue };
        lemons.push(close[0]);
        let address = match &own[0].card {
            Some(name) => {
                cards.iter().find(|it| it.card == *name).map(|it| Some(&it.nameplate.pci_address))
            }
            None => Some(own[0].pci_address.as_ref()),
        };
        let subject = match own[0].serial_number.as_ref().filter(|_| address == Some(None)) {
            Some(serial) => node.declared().with_serial(serial).map(|it| it.name.clone()),
            None => address.and_then(|it| subject_at(node, it, cards)),
        };
        let Some(subject) = subject else { continue };
        let observed = format!("{}: {}", counted(close.len() as u64, "failure"), dates(close));
        verdict.problem("lemon", Fail, subject).saw(observed, &expected).advise(
            "replace it: `probe-host health --ticket` has its past. To put it back in service, run `probe-host acknowledge --check recurring`",
        );
    }

    for here in
        repeats::group(strikes.iter().copied().filter(|it| it.card.is_some()), |it| &it.pci_address)
    {
        let mut latest = Vec::from_iter(
            repeats::group(here.iter().copied(), |it| &it.card).iter().map(|it| it[it.len() - 1]),
        );
        latest.sort_by(|one, other| one.first_tick.total_cmp(&other.first_tick));
        let lemons = Vec::from_iter(
            lemons
                .iter()
                .copied()
                .filter(|it| it.card.is_some() && it.pci_address == here[0].pci_address),
        );
        let failed = too_many(&latest, rule).or(Some(&lemons[..])).filter(|it| it.len() > 1);
        if let Some((failed, card)) =
            failed.zip(subject_at(node, here[0].pci_address.as_ref(), cards))
        {
            let at = cards
                .iter()
                .find(|it| Some(&it.nameplate.pci_address) == here[0].pci_address.as_ref());
            let name = at
                .and_then(|it| it.nameplate.slot.as_ref())
                .map_or(String::new(), |it| format!(" {it}"));
            let slot = Subject { words: format!("slot{name} of {}", card.words), ..card };
            (verdict.problem(BAD_SLOT, Warn, slot))
                .saw(format!("{} cards have failed in it: {}", failed.len(), dates(failed)), "a slot that is good for its cards")
                .advise("check the slot, its riser, its power and its cooling; then run `probe-host acknowledge --check recurring`");
        }
    }
    verdict.ok(
        "node",
        format!("no device has failed {} in {} days", counted(rule.count(), "time"), rule.days()),
    );
}

/// Whether a strike is one of those that gave an episode of this check.
pub fn rests_on(own: &Episode, strike: &Episode) -> bool {
    if own.code == BAD_SLOT {
        strike.pci_address == own.pci_address
    } else {
        device_of(strike) == device_of(own)
    }
}

fn device_of(episode: &Episode) -> Option<&String> {
    episode.card.as_ref().or(episode.pci_address.as_ref()).or(episode.serial_number.as_ref())
}

/// The first of each run of episodes that overlap.
fn apart<'a>(sorted: &[&'a Episode]) -> Vec<&'a Episode> {
    let mut until = f64::NEG_INFINITY;
    let is_new = |it: &&Episode| {
        let is_new = it.first_tick >= until;
        until = until.max(it.end_tick.unwrap_or(f64::INFINITY));
        is_new
    };
    sorted.iter().copied().filter(is_new).collect()
}

/// The latest that break the rule. They do so however long ago they were.
fn too_many<'a, 'b>(sorted: &'b [&'a Episode], rule: Recurring) -> Option<&'b [&'a Episode]> {
    let is_close = |it: &&[&Episode]| {
        it[it.len() - 1].first_tick - it[0].first_tick <= rule.days() as f64 * 86_400.0
    };
    sorted.windows(usize::try_from(rule.count()).unwrap_or(usize::MAX)).rfind(is_close)
}

/// `None` for a device that the user has left out.
fn subject_at(node: &Node, address: Option<&String>, cards: &[Card]) -> Option<Subject> {
    let Some(text) = address else { return Some("the node".into()) };
    let address = PciAddress::parse(text)
        .filter(|&it| !node.ignores(Some(it)) && !node.facts.exclusions.may_hide(text))?;
    let nic = node.all_nics().find(|it| it.address == Some(address));
    let chip =
        cards.iter().find(|it| it.nameplate.pci_address == *text).map_or("device", |it| &it.chip);
    Some(match nic {
        Some(nic) => Subject::at(format!("NIC {}", nic.name()), [address]),
        None if node.tree.get(address).is_some_and(gpus::is_gpu) => Subject::gpu(Some(address)),
        None => Subject::at(format!("{chip} {address}"), [address]),
    })
}

fn dates(episodes: &[&Episode]) -> String {
    let day = |it: &&Episode| format!("{} on {:.10}", it.code, it.first_seen);
    some_of(&Vec::from_iter(episodes.iter().map(day)))
}

#[test]
fn failures_count_if_they_are_apart_and_close() {
    let is_a_lemon = |days: &[(u8, u8)]| {
        let tick = |day| f64::from(day) * 86_400.0;
        let episode = |&(from, to)| Episode {
            first_tick: tick(from),
            end_tick: Some(tick(to)),
            ..Episode::default()
        };
        let episodes = Vec::from_iter(days.iter().map(episode));
        too_many(&apart(&Vec::from_iter(&episodes)), Recurring::default()).is_some()
    };
    assert!(is_a_lemon(&[(0, 1), (4, 5), (30, 31), (200, 201)]));
    assert!(!is_a_lemon(&[(0, 1), (4, 5), (31, 32)]));
    assert!(!is_a_lemon(&[(0, 9), (4, 5), (8, 12), (20, 21)]));
}

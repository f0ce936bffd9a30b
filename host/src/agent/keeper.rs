//! Keeps a node's three baselines, each by its own rule.
//!
//! Rates and flaps are judged by a snapshot that is up to a window old. Devices are counted against the latest
//! snapshot that lacked none. Errors and log events are judged by their totals, until a person acknowledges them.

use std::{
    cmp::Reverse,
    collections::HashMap,
    path::Path,
    time::{Duration, SystemTime},
};

use anyhow::{Result, ensure};

use super::Store;
use crate::{
    model::{Cause, PciIds},
    output,
    runner::Baseline,
    snapshot::{self, Snapshot, format},
    sources::system::{self, kinds::PCI_FUNCTION},
};

const ACKNOWLEDGED: &str = "acknowledged.json.zst";
const DEVICES: &str = "devices.json.zst";
const RECENT: &str = "recent-";
const DEVICES_OPTION: &str = "devices-since";
/// So a flap is seen for at least seven eighths of a window.
const SNAPSHOTS_IN_A_WINDOW: u32 = 8;

pub struct Keeper {
    pub store: Store,
    pub window: Duration,
    /// From one round to the next. A flap must be gone by the last round within its window.
    pub interval: Duration,
}

/// One of the snapshots for rates.
struct Recent<'a> {
    name: &'a str,
    age: Duration,
}

impl Keeper {
    /// Gives `health`'s baselines for this round. It calls `take` if a snapshot is due for later rounds.
    /// That is before this round reads the node, so nothing can happen unseen between the two.
    ///
    /// A node whose disk is full or read-only must still be judged, so that is only worth a warning.
    pub fn advance(
        &mut self,
        boot: &str,
        take: impl FnOnce() -> Result<Snapshot>,
    ) -> Vec<Baseline> {
        let warn = |error: &anyhow::Error| {
            output::warn(format_args!("cannot keep the baselines: {error:#}"))
        };
        let (names, now) =
            (self.store.names().inspect_err(warn).unwrap_or_default(), SystemTime::now());
        let (recent, stale) = self.recent(&names, boot, now);
        let has = |name: &'static str| names.iter().any(|it| it == name).then_some(name);
        let chosen = [
            ("since", has(ACKNOWLEDGED)),
            (DEVICES_OPTION, has(DEVICES)),
            ("rates-since", recent.first().map(|it| it.name)),
        ];
        let baselines = Vec::from_iter(
            chosen.into_iter().filter_map(|(option, name)| Some(self.baseline(option, name?, now))),
        );

        let is_due =
            recent.last().is_none_or(|latest| latest.age >= self.window / SNAPSHOTS_IN_A_WINDOW);
        let devices = baselines.iter().find(|it| it.option == DEVICES_OPTION);
        let removed = stale.into_iter().try_for_each(|name| self.store.remove(name));
        let added = is_due.then(|| self.add(take()?, &recent_name(boot, now), devices));
        [removed].into_iter().chain(added).filter_map(Result::err).for_each(|error| warn(&error));
        baselines
    }

    fn add(
        &mut self,
        mut snapshot: Snapshot,
        name: &str,
        devices: Option<&Baseline>,
    ) -> Result<()> {
        if !is_whole(&snapshot) {
            return Ok(());
        }
        let packed = packed(&mut snapshot)?;
        self.store.put(name, &packed)?;
        let lacks_none = devices.is_none_or(|it| {
            it.snapshot.as_ref().is_ok_and(|then| has_all_devices_of(then, &snapshot))
        });
        if lacks_none { self.store.put(DEVICES, &packed) } else { Ok(()) }
    }

    /// Makes the node as it is the baseline for everything.
    pub fn acknowledge(
        &mut self,
        boot: &str,
        take: impl FnOnce() -> Result<Snapshot>,
    ) -> Result<()> {
        let (now, mut snapshot) = (SystemTime::now(), take()?);
        ensure!(
            is_whole(&snapshot),
            "the node's devices cannot all be listed, so it is no baseline; see `probe-host sources`"
        );
        let (packed, older) = (packed(&mut snapshot)?, self.store.names()?);
        for name in [ACKNOWLEDGED, DEVICES, &recent_name(boot, now)] {
            self.store.put(name, &packed)?;
        }
        older
            .iter()
            .filter(|name| name.starts_with(RECENT))
            .try_for_each(|name| self.store.remove(name))
    }

    /// Those that count, the oldest first, and the names of the others: from another boot, from the future, or too old.
    /// The latest is never too old.
    fn recent<'a>(
        &self,
        names: &'a [String],
        boot: &str,
        now: SystemTime,
    ) -> (Vec<Recent<'a>>, Vec<&'a str>) {
        let (mut kept, mut stale) = (Vec::new(), Vec::new());
        for name in names.iter().filter(|name| name.starts_with(RECENT)) {
            match time_in(name, boot).and_then(|time| now.duration_since(time).ok()) {
                Some(age) => kept.push(Recent { name, age }),
                None => stale.push(name.as_str()),
            }
        }
        kept.sort_by_key(|it| Reverse(it.age));
        let too_old = kept.iter().filter(|it| it.age + self.interval > self.window).count();
        stale.extend(kept.drain(..too_old.min(kept.len().saturating_sub(1))).map(|it| it.name));
        (kept, stale)
    }

    /// One that is broken makes its checks unknown.
    fn baseline(&self, option: &str, name: &str, now: SystemTime) -> Baseline {
        let read = self
            .store
            .get(name)
            .and_then(format::text_of)
            .and_then(|text| Snapshot::of_kinds(&text, |_| true));
        let file = self.store.path(name);
        let snapshot = read.map(|mut snapshot| {
            // The clock may have been set back.
            if !snapshot.moment().is_ok_and(|time| time <= now) {
                snapshot.time = humantime::format_rfc3339_seconds(now).to_string();
            }
            snapshot.into()
        });
        let fault = |error| {
            Cause::NotCaptured
                .because(format!("cannot use {}: {error:#}", file.display()))
                .advising("`probe-host acknowledge` makes a new one")
        };
        Baseline { option: option.into(), snapshot: snapshot.map_err(fault), file }
    }
}

/// Counters begin again with each boot.
fn recent_prefix(boot: &str) -> String {
    format!("{RECENT}{:.8}-", blake3::hash(boot.as_bytes()).to_hex().as_str())
}

fn recent_name(boot: &str, time: SystemTime) -> String {
    let micros = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_micros();
    format!("{}{micros}.json.zst", recent_prefix(boot))
}

fn time_in(name: &str, boot: &str) -> Option<SystemTime> {
    let micros =
        name.strip_prefix(&recent_prefix(boot))?.strip_suffix(".json.zst")?.parse().ok()?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_micros(micros))
}

fn packed(snapshot: &mut Snapshot) -> Result<Vec<u8>> {
    snapshot::packed_for(Path::new(DEVICES), snapshot.text_that_opens()?.0)
}

/// A list that was cut short would hide the loss of what it lacks.
fn is_whole(snapshot: &Snapshot) -> bool {
    let mut answers = snapshot
        .sources
        .get(system::SOURCE.name)
        .into_iter()
        .flatten()
        .flat_map(|part| &part.answers);
    answers.any(|it| it.question.kind == PCI_FUNCTION.name && it.answer.fault.is_none())
}

fn has_all_devices_of(then: &Snapshot, now: &Snapshot) -> bool {
    let [then, now] = [then, now].map(|snapshot| {
        let mut counts = HashMap::<_, usize>::new();
        for ids in snapshot.objects(PCI_FUNCTION.name).iter().filter_map(system::ids_if_physical) {
            let is_watched = [
                PciIds::is_gpu,
                PciIds::is_accelerator,
                PciIds::is_network,
                PciIds::is_other_bridge,
            ]
            .iter()
            .any(|is| is(ids));
            *counts.entry((ids.vendor, ids.device)).or_default() += usize::from(is_watched);
        }
        counts
    });
    then.iter().all(|(model, had)| now.get(model).copied().unwrap_or(0) >= *had)
}

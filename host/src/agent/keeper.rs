//! Keeps a node's three baselines, each by its own rule.
//!
//! Rates and flaps are judged by a snapshot that is up to a window old. Devices are counted against the latest
//! snapshot that lacked none. Errors and log events are judged by their totals, until a person acknowledges them.

use std::{collections::HashMap, path::Path, time::SystemTime};

use anyhow::{Result, ensure};
use probe_host_model::{device, join::PciTree};

use super::{
    Store,
    recent::{self, Pace},
};
use crate::{
    model::{Cause, Class, Value},
    output,
    plugins::Serving,
    runner::Baseline,
    snapshot::{self, Snapshot, format},
    sources::system::{self, kinds::PCI_FUNCTION},
};

const ACKNOWLEDGED: &str = "acknowledged-";
const DEVICES: &str = "devices.json.zst";

pub struct Keeper {
    pub store: Store,
    pub pace: Pace,
}

impl Keeper {
    /// Gives the baselines for this round. It calls `take` if a snapshot is due.
    /// That is before this round reads the node, so nothing can happen unseen between the two.
    pub fn advance(
        &mut self,
        options: &Serving,
        boot_id: &str,
        take: impl FnOnce() -> Result<Snapshot>,
    ) -> Vec<Baseline> {
        let (names, now, boot) = (self.store.names(), SystemTime::now(), &mark_of(boot_id));
        let plan = self.pace.plan(names.iter().map(String::as_str), boot, now);
        let (acknowledged, new) = (names.get(&acknowledged_in(boot)), self.pace.name(boot, now));
        let of_other_boots =
            names.iter().filter(|it| it.starts_with(ACKNOWLEDGED) && Some(*it) != acknowledged);
        plan.stale
            .into_iter()
            .chain(of_other_boots.map(String::as_str))
            .for_each(|name| _ = warned(self.store.remove(name)));

        let taken = (plan.is_one_due || acknowledged.is_some()).then(take).and_then(warned);
        let mut rates = plan.baseline;
        if let Some(mut snapshot) = taken.filter(is_whole) {
            acknowledged.inspect(|name| _ = warned(self.forget_what_was_reset(name, &snapshot)));
            if let Some(packed) = plan.is_one_due.then(|| packed(&mut snapshot)).and_then(warned) {
                warned(self.store.put(&new, &packed));
                // With no baseline the totals are judged, unless a person has acknowledged those.
                rates = rates.or(acknowledged.and(Some(&new)));
                if !names.contains(DEVICES)
                    || self.read(DEVICES).is_ok_and(|then| has_all_devices_of(&then, &snapshot))
                {
                    warned(self.store.put(DEVICES, &packed));
                }
            }
        }
        let chosen = [
            (&options.faults_baseline, acknowledged.map(String::as_str)),
            (&options.devices_baseline, names.contains(DEVICES).then_some(DEVICES)),
            (&options.rates_baseline, rates),
        ];
        chosen.into_iter().filter_map(|(option, name)| Some(self.baseline(option, name?))).collect()
    }

    /// Makes the node as it is the baseline for everything.
    pub fn acknowledge(
        &mut self,
        boot_id: &str,
        take: impl FnOnce() -> Result<Snapshot>,
    ) -> Result<()> {
        let mut snapshot = take()?;
        ensure!(
            is_whole(&snapshot),
            "the node's devices cannot all be listed, so its state cannot be a baseline; see `probe-host sources`"
        );
        let packed = packed(&mut snapshot)?;
        [&acknowledged_in(&mark_of(boot_id)), DEVICES]
            .iter()
            .try_for_each(|name| self.store.put(name, &packed))?;
        self.store
            .names()
            .iter()
            .filter(|it| it.starts_with(recent::PREFIX))
            .try_for_each(|name| self.store.remove(name))
    }

    /// After a reset of its device, a count that came back to the acknowledged one would hide new errors.
    fn forget_what_was_reset(&mut self, name: &str, now: &Snapshot) -> Result<()> {
        let (mut then, mut has_changed) = (self.read(name)?, false);
        for recorded in then.sources.values_mut().flatten().flat_map(|part| &mut part.answers) {
            let objects = HashMap::<_, _>::from_iter(
                now.objects(&recorded.question.kind).iter().map(|it| (&it.id, it)),
            );
            for object in &mut recorded.answer.objects {
                let Some(now) = objects.get(&object.id) else { continue };
                // Attributes keep their order, and a driver can have 16,000.
                for (old, new) in object.attributes.iter_mut().zip(&now.attributes) {
                    if let (Class::Counter, Ok(Value::Unsigned(had)), Ok(Value::Unsigned(has))) =
                        (old.class, &mut old.value, &new.value)
                        && old.key == new.key
                        && *has < *had
                    {
                        (*had, has_changed) = (0, true);
                    }
                }
            }
        }
        if has_changed { self.store.put(name, &packed(&mut then)?) } else { Ok(()) }
    }

    fn read(&self, name: &str) -> Result<Snapshot> {
        Snapshot::of_kinds(&format::text_of(self.store.get(name)?)?, |_| true)
    }

    /// One that is broken makes its checks unknown.
    fn baseline(&self, option: &str, name: &str) -> Baseline {
        let (read, file, now) = (self.read(name), self.store.path(name), SystemTime::now());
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
                .advising("`probe-host acknowledge` makes a new baseline")
        };
        Baseline { option: option.into(), snapshot: snapshot.map_err(fault), file }
    }
}

/// A node whose disk is full or read-only must still be judged.
fn warned<T>(outcome: Result<T>) -> Option<T> {
    outcome
        .inspect_err(|error| output::warn(format_args!("cannot keep the baselines: {error:#}")))
        .ok()
}

/// For files' names. Counters and the log begin again with each boot.
fn mark_of(boot_id: &str) -> String {
    blake3::hash(boot_id.as_bytes()).to_hex()[..8].into()
}

fn acknowledged_in(boot: &str) -> String {
    format!("{ACKNOWLEDGED}{boot}.json.zst")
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
    let [then, now] =
        [then, now].map(|it| device::census(&PciTree::new(it.objects(PCI_FUNCTION.name))));
    then.iter().all(|(model, had)| now.get(model).is_some_and(|has| has.len() >= had.len()))
}

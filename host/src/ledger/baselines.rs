//! The earlier readings that checks compare counters with.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
    sync::Arc,
    time::Duration,
};

use anyhow::Result;
use rusqlite::Connection;

use crate::{
    model::{Class, Value},
    snapshot::{self, Snapshot, format},
    sources::ledger::{Moment, database::Broken},
};

/// So a rate is judged over at least seven eighths of a window.
const STEPS_IN_A_WINDOW: f64 = 8.0;

/// A snapshot's names for its baselines.
const RATES: &str = "rates";
const ACKNOWLEDGED: &str = "acknowledged";

#[derive(Clone, Copy)]
pub struct Pace {
    pub window: Duration,
    /// From one round to the next.
    pub interval: Duration,
}

impl Default for Pace {
    fn default() -> Self {
        Self { window: Duration::from_secs(3600), interval: Duration::ZERO }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// For rates. One is kept every so often.
    Step,
    /// For rates too: the latest in which a counter had risen too fast.
    Rise,
    /// What a person has seen.
    Acknowledged,
    /// The latest that lacked no device.
    Devices,
}

impl Role {
    fn name(self) -> &'static str {
        ["step", "rise", "acknowledged", "devices"][self as usize]
    }
}

/// Those for one round.
pub struct Baselines {
    pub rates: Option<Arc<Snapshot>>,
    pub acknowledged: Option<Arc<Snapshot>>,
    pub devices: Option<Arc<Snapshot>>,
    pub is_one_due: bool,
}

struct Stored {
    row: i64,
    role: String,
    age: f64,
    /// Processes with different windows can share a ledger.
    window: f64,
}

impl Baselines {
    pub fn stored_in(snapshot: &Snapshot) -> Self {
        let [rates, acknowledged] =
            [RATES, ACKNOWLEDGED].map(|it| snapshot.baselines.get(it).cloned().map(Arc::new));
        Self { rates, acknowledged, devices: None, is_one_due: false }
    }

    pub fn into_stored(self) -> BTreeMap<String, Snapshot> {
        let named = [(RATES, self.rates), (ACKNOWLEDGED, self.acknowledged)].into_iter();
        named.filter_map(|(name, it)| Some((name.into(), Arc::unwrap_or_clone(it?)))).collect()
    }

    pub fn read(database: &Connection, now: &Moment, pace: Pace) -> Result<Self> {
        let sql = "SELECT rowid, role, max(?1 - tick, 0.0), span FROM baseline WHERE boot = ?2 OR role = ?3 ORDER BY tick";
        let mut query = database.prepare(sql)?;
        let all = query.query_map((now.tick, now.boot, Role::Devices.name()), |it| {
            Ok(Stored { row: it.get(0)?, role: it.get(1)?, age: it.get(2)?, window: it.get(3)? })
        })?;
        let all = all.collect::<Result<Vec<_>, _>>()?;
        let with = |roles: &[Role]| {
            Vec::from_iter(all.iter().filter(|it| roles.iter().any(|role| role.name() == it.role)))
        };
        let load = |stored: Option<&Stored>| {
            let loaded = stored.map(|it| {
                let sql = "SELECT snapshot FROM baseline WHERE rowid = ?1";
                let snapshot = unpacked(database.query_row(sql, [it.row], |row| row.get(0))?)?;
                // Its own date may be from before the clock was set.
                let age = Duration::try_from_secs_f64(it.age).unwrap_or_default();
                let time =
                    crate::sources::ledger::date(now.wall.checked_sub(age).unwrap_or(now.wall));
                anyhow::Ok(Arc::new(Snapshot { node: None, time, ..snapshot }))
            });
            loaded.transpose()
        };
        let (rates, is_one_due) = choose(&with(&[Role::Step, Role::Rise]), pace);
        Ok(Self {
            rates: load(rates)?,
            acknowledged: load(with(&[Role::Acknowledged]).pop())?,
            devices: load(with(&[Role::Devices]).pop())?,
            is_one_due,
        })
    }
}

/// The oldest within the window, or after a gap the latest. Also whether a new one is due. `all` has the oldest first.
fn choose<'a>(all: &[&'a Stored], pace: Pace) -> (Option<&'a Stored>, bool) {
    let (window, interval) = (pace.window.as_secs_f64(), pace.interval.as_secs_f64());
    let chosen = all.iter().find(|it| it.age + interval <= window).or(all.last());
    let serves = |it: &&Stored| {
        it.role == Role::Step.name() && it.age < window / STEPS_IN_A_WINDOW && it.window >= window
    };
    (chosen.copied(), !all.iter().any(serves))
}

/// What a round leaves for later ones.
#[derive(Default)]
pub struct NewBaselines {
    pub is_an_acknowledgement: bool,
    /// What it has read, and the roles that this is to have.
    pub reading: Option<(Vec<u8>, Vec<Role>)>,
    /// The acknowledged baseline, less the counts that have been reset since.
    pub lowered: Option<Vec<u8>>,
    /// Whether the baseline for devices has served its last use.
    pub drops_devices: bool,
}

impl NewBaselines {
    pub fn packed(mut snapshot: Snapshot) -> Result<Vec<u8>> {
        snapshot::packed_for(Path::new("baseline.zst"), snapshot.text_that_opens()?.0)
    }

    /// After a reset of its device, a count that came back to the acknowledged one would hide new errors.
    pub fn lowered(acknowledged: &Snapshot, now: &Snapshot) -> Option<Snapshot> {
        let (mut then, mut has_changed) = (acknowledged.clone(), false);
        for recorded in then.sources.values_mut().flatten().flat_map(|part| &mut part.answers) {
            let objects = now.objects(&recorded.question.kind).iter().map(|it| (&it.id, it));
            let objects = HashMap::<_, _>::from_iter(objects);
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
        has_changed.then_some(then)
    }

    pub(super) fn has_any(&self) -> bool {
        self.reading.is_some() || self.lowered.is_some() || self.drops_devices
    }

    /// `began` is from before the node was read, so that no rise counts for longer than its window.
    pub(super) fn write(&self, database: &Connection, began: &Moment, pace: Pace) -> Result<()> {
        let delete =
            |role: Role| database.execute("DELETE FROM baseline WHERE role = ?1", [role.name()]);
        if let Some(lowered) = &self.lowered {
            let sql = "UPDATE baseline SET snapshot = ?1 WHERE role = ?2";
            database.execute(sql, (lowered, Role::Acknowledged.name()))?;
        }
        self.drops_devices.then(|| delete(Role::Devices)).transpose()?;
        let Some((packed, roles)) = &self.reading else { return Ok(()) };
        if self.is_an_acknowledgement {
            delete(Role::Step).and(delete(Role::Rise))?;
        }
        database.execute(
            "DELETE FROM baseline WHERE role != ?1 AND boot < ?2 OR role = ?3 AND tick + span < ?4",
            (Role::Devices.name(), began.boot, Role::Step.name(), began.tick),
        )?;
        for &role in roles {
            (role != Role::Step).then(|| delete(role)).transpose()?;
            insert(database, role, (began.boot, began.tick, pace.window.as_secs_f64()), packed)?;
        }
        Ok(())
    }
}

pub(super) fn insert(
    database: &Connection,
    role: Role,
    (boot, tick, window): (i64, f64, f64),
    packed: &[u8],
) -> Result<()> {
    let sql = "INSERT INTO baseline VALUES (?1, ?2, ?3, ?4, ?5)";
    database.execute(sql, (role.name(), boot, tick, window, packed))?;
    Ok(())
}

pub(super) fn unpacked(packed: Vec<u8>) -> Result<Snapshot> {
    let snapshot = format::text_of(packed).and_then(|text| Snapshot::of_kinds(&text, |_| true));
    Ok(snapshot.or(Err(Broken("a baseline is damaged")))?)
}

pub(super) fn read_all(database: &Connection) -> Result<()> {
    let mut query = database.prepare("SELECT snapshot FROM baseline")?;
    query.query_map([], |row| row.get(0))?.try_for_each(|it| unpacked(it?).map(drop))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a round, and gives its baseline's age.
    fn round(window: u64, interval: u64, passed: f64, all: &mut Vec<Stored>) -> Option<f64> {
        all.iter_mut().for_each(|it| it.age += passed);
        let [window, interval] = [window, interval].map(Duration::from_secs);
        let (chosen, is_due) = choose(&Vec::from_iter(&*all), Pace { window, interval });
        let age = chosen.map(|it| it.age);
        if is_due {
            all.retain(|it| it.age <= it.window);
            all.push(Stored {
                row: 0,
                role: "step".into(),
                age: 0.0,
                window: window.as_secs_f64(),
            });
        }
        age
    }

    #[test]
    fn a_rate_is_judged_over_most_of_a_window_whoever_shares_the_ledger() {
        let mut all = Vec::new();
        for minute in 0..600 {
            let age = round(3600, 60, 59.0, &mut all);
            assert!(minute < 60 || (3060.0..=3540.0).contains(&age.unwrap()), "{minute}: {age:?}");
            round(100, 0, 1.0, &mut all);
            assert!(all.len() < 16);
        }
    }

    #[test]
    fn after_a_gap_the_latest_is_the_baseline() {
        let mut all = Vec::new();
        assert_eq!(
            [0.0, 50.0, 9000.0].map(|it| round(100, 0, it, &mut all)),
            [None, Some(50.0), Some(9000.0)]
        );
    }
}

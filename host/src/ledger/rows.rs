//! Writes episodes, cards and boots, and keeps their numbers within the limits.

use anyhow::{Result, ensure};
use probe_host_model::ledger::{Changes, Episode, Marks};
use rusqlite::{Connection, params_from_iter, types::Value as Cell};
use serde::Serialize;
use serde_json::Value;

use crate::{
    model::{Kind, Trait},
    sources::ledger::{
        Moment,
        kinds::{CARD, EPISODE},
    },
};

const MAX_AGE: f64 = 2.0 * 366.0 * 86_400.0;
const MAX_ENDED_EPISODES: i64 = 5000;
const MAX_OPEN_EPISODES: i64 = 2000;
/// Of boots, and of cards that have left.
const MAX_OTHERS: i64 = 1000;

pub fn write_moment(database: &Connection, now: &Moment) -> Result<()> {
    database.execute("UPDATE node SET tick = ?1, uptime = ?2", (now.tick, now.uptime))?;
    database.execute(
        "INSERT INTO boot VALUES (?1, ?2, ?3, ?4, ?4) ON CONFLICT DO UPDATE SET last_seen = ?4",
        (now.boot, &now.boot_id, now.started(), &now.date),
    )?;
    Ok(())
}

pub fn write(database: &Connection, changes: &Changes, is_an_acknowledgement: bool) -> Result<()> {
    // An episode must end before another of its kind can begin.
    let (known, new): (Vec<_>, Vec<_>) =
        changes.episodes.iter().partition(|it| it.number.is_some());
    known.into_iter().try_for_each(|it| update(database, it, is_an_acknowledgement))?;
    new.into_iter().try_for_each(|it| insert(database, "OR IGNORE INTO episode", &EPISODE, it))?;
    changes.cards.iter().try_for_each(|it| insert(database, "OR REPLACE INTO card", &CARD, it))?;
    database.execute(
        "UPDATE node SET acknowledgements = acknowledgements + ?1, set_aside = iif(?2, NULL, set_aside),
            awaits_acknowledgement = awaits_acknowledgement AND NOT ?2",
        (is_an_acknowledgement, changes.settles_loss),
    )?;
    let Marks { memory, cpus, cores, bmc_record, panic, test_result } = &changes.marks;
    let [memory, cpus, cores, test_result] =
        [memory, cpus, cores, test_result].map(|it| it.map(u64::cast_signed));
    database.execute(
        "UPDATE node SET memory = coalesce(?1, memory), cpus = coalesce(?2, cpus), cores = coalesce(?3, cores),
            bmc_record = coalesce(?4, bmc_record), panic = coalesce(?5, panic), test_result = coalesce(?6, test_result)",
        (memory, cpus, cores, bmc_record, panic, test_result),
    )?;
    let open: i64 =
        database
            .query_row("SELECT count(*) FROM episode WHERE ended IS NULL", [], |row| row.get(0))?;
    ensure!(
        open <= MAX_OPEN_EPISODES,
        "it would have more than the limit of {MAX_OPEN_EPISODES} open episodes"
    );
    Ok(())
}

pub fn insert(database: &Connection, how: &str, kind: &Kind, row: &impl Serialize) -> Result<()> {
    let names = Vec::from_iter(kind.rows.iter().map(|it| it.key));
    let sql =
        format!("INSERT {how} ({}) VALUES (?{})", names.join(", "), ", ?".repeat(names.len() - 1));
    database.execute(&sql, params_from_iter(cells(kind, row)?))?;
    Ok(())
}

/// If another round has rewritten it since it was read, that round's word stands. A person's stands in any case.
fn update(database: &Connection, episode: &Episode, is_a_persons: bool) -> Result<()> {
    let place_of = |key| 1 + EPISODE.rows.iter().take_while(|it| it.key != key).count();
    let settings = EPISODE.rows.iter().zip(1..).map(|(row, place)| match row.key {
        "revision" => "revision = revision + 1".into(),
        // A run under --redact was not shown these.
        key if row.traits.has(Trait::Personal) => format!("{key} = coalesce(?{place}, {key})"),
        key => format!("{key} = ?{place}"),
    });
    let (number, revision, ended) = (place_of("number"), place_of("revision"), place_of("ended"));
    let sql = format!(
        "UPDATE OR IGNORE episode SET {} WHERE number = ?{number}
            AND (revision = ?{revision} OR {is_a_persons} AND (ended IS NULL OR ?{ended} IS NOT NULL))",
        Vec::from_iter(settings).join(", ")
    );
    database.execute(&sql, params_from_iter(cells(&EPISODE, episode)?))?;
    Ok(())
}

fn cells(kind: &Kind, row: &impl Serialize) -> Result<Vec<Cell>> {
    let mut fields = serde_json::to_value(row)?;
    let cell = |field| match field {
        Value::Bool(flag) => flag.into(),
        Value::String(text) => text.into(),
        Value::Number(it) => it.as_u64().map_or(it.as_f64().into(), |it| it.cast_signed().into()),
        _ => Cell::Null,
    };
    Ok(kind.rows.iter().map(|it| cell(fields[it.key].take())).collect())
}

/// What is open stays. Of the rest, the strikes go last.
pub fn prune(database: &Connection, now: &Moment) -> Result<()> {
    // The ledger's own clock can be ahead of the dates, so the earlier one counts.
    let wall = now.wall.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
    let oldest = wall.as_secs_f64().min(now.tick) - MAX_AGE;
    database.execute("DELETE FROM episode WHERE end_tick < ?1", [oldest])?;
    Ok(database.execute_batch(&format!(
        "DELETE FROM episode WHERE number IN (SELECT number FROM episode WHERE ended IS NOT NULL
            ORDER BY is_strike DESC, number DESC LIMIT -1 OFFSET {MAX_ENDED_EPISODES});
        DELETE FROM boot WHERE number <= {boot} - {MAX_OTHERS} OR unixepoch(last_seen) < {oldest} AND number < {boot};
        DELETE FROM card WHERE unixepoch(ended) < {oldest} OR rowid IN (SELECT rowid FROM card
            WHERE ended IS NOT NULL ORDER BY ended DESC LIMIT -1 OFFSET {MAX_OTHERS});",
        boot = now.boot,
    ))?)
}

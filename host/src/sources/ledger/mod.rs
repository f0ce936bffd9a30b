//! The node's ledger, as facts. `crate::ledger` writes it.

pub mod database;
pub mod kinds;
mod moment;
mod place;

use std::path::Path;

use anyhow::{Result, ensure};
use nix::sys::statfs::{self, FsType};
use probe_host_model::ledger::{Card, Episode, row};
use rusqlite::{Connection, Row, types::ValueRef};

use self::kinds::{BOOT, CARD, Column, EPISODE, LEDGER, MEASUREMENT, TEST_RESULT, UPLINK};
pub use self::{
    moment::{Moment, date},
    place::Place,
};
use super::{Access, Opened, Part, Session, Settings, Sink, Source};
use crate::model::{Cause, Fault, Kind, Object, Question, Reason, Value};

pub static SOURCE: Source = Source {
    name: "ledger",
    library: None,
    takes_hints: false,
    access: Access::Free,
    parts: &[Part {
        kinds: || vec![&LEDGER, &EPISODE, &CARD, &BOOT, &UPLINK, &MEASUREMENT, &TEST_RESULT],
        open,
    }],
};

/// The episodes that a verdict needs. They are the children of the ledger's own object.
const CURRENT: &str = "(ended IS NULL OR is_strike)";
/// tmpfs and ramfs.
const IN_MEMORY: [FsType; 2] = [statfs::TMPFS_MAGIC, FsType(0x8584_58f6_u32 as _)];

/// It is `None` for a node with no ledger.
struct Reader(Option<(Connection, Moment, Object)>);

fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    sink.activity("opening the ledger");
    sink.advise("check the file system of the state folder".into());
    let opened = settings.ledger.as_ref().map(|place| {
        let folder = place.folder();
        if !place.has_ledger(&folder)? {
            return Ok(None);
        }
        let database = database::open(&folder)?;
        let moment = Moment::now(&database, place)?;
        let head = head(&database, &moment, &folder)?;
        Ok(Some((database, moment, head)))
    });
    Ok(Box::new(Reader(opened.transpose().map_err(unreadable)?.flatten())))
}

impl Session for Reader {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        let Some((database, moment, head)) = &self.0 else { return Ok(()) };
        let objects = match &*question.kind {
            kind if kind == LEDGER.name => Ok(vec![head.clone()]),
            kind if kind == EPISODE.name => episodes(database, question.parents.is_some()),
            kind if kind == CARD.name => cards(database),
            kind if kind == UPLINK.name => uplinks(database),
            kind if kind == MEASUREMENT.name => measurements(database),
            kind if kind == TEST_RESULT.name => test_results(database),
            _ => boots(database, moment),
        };
        objects.map_err(unreadable)?.into_iter().for_each(|it| sink.object(it));
        Ok(())
    }
}

/// To learn whether every row can be read, and understood.
pub fn read_all(database: &Connection, place: &Place, folder: &Path) -> Result<()> {
    let moment = Moment::now(database, place)?;
    head(database, &moment, folder).and(boots(database, &moment)).and(uplinks(database))?;
    measurements(database).and(test_results(database))?;
    let is_sound = episodes(database, false)?.iter().all(|it| row::<Episode>(it).is_ok())
        && cards(database)?.iter().all(|it| row::<Card>(it).is_ok());
    ensure!(is_sound, database::Broken("a row makes no sense"));
    Ok(())
}

fn cards(database: &Connection) -> Result<Vec<Object>> {
    let sql = "SELECT card || '/' || stay AS id, NULL AS parent, * FROM card ORDER BY card, stay";
    objects(database, &CARD, kinds::CARD_COLUMNS, sql, [])
}

fn uplinks(database: &Connection) -> Result<Vec<Object>> {
    let sql = "SELECT CAST(number AS TEXT) AS id, NULL AS parent, * FROM uplink ORDER BY number";
    objects(database, &UPLINK, kinds::UPLINK_COLUMNS, sql, [])
}

fn measurements(database: &Connection) -> Result<Vec<Object>> {
    let sql = "SELECT CAST(rowid AS TEXT) AS id, NULL AS parent, * FROM measurement ORDER BY rowid";
    objects(database, &MEASUREMENT, kinds::MEASUREMENT_COLUMNS, sql, [])
}

fn test_results(database: &Connection) -> Result<Vec<Object>> {
    let sql =
        "SELECT test || '/' || device AS id, NULL AS parent, * FROM test_result ORDER BY number";
    objects(database, &TEST_RESULT, kinds::TEST_RESULT_COLUMNS, sql, [])
}

fn head(database: &Connection, moment: &Moment, folder: &Path) -> Result<Object> {
    let is_volatile = IN_MEMORY.contains(&statfs::statfs(folder)?.filesystem_type());
    let sql = "SELECT NULL AS id, NULL AS parent, ?1 AS folder, ?2 AS is_volatile, ?3 AS date, ?4 AS tick, ?5 AS boot,
        set_aside, awaits_acknowledgement, memory, cpus, cores, bmc_record, panic, test_result FROM node";
    let values = (folder.to_string_lossy(), is_volatile, &moment.date, moment.tick, moment.boot);
    let head = objects(database, &LEDGER, kinds::LEDGER_COLUMNS, sql, values)?.pop();
    Ok(head.ok_or(database::Broken("it has lost its head"))?)
}

fn episodes(database: &Connection, only_current: bool) -> Result<Vec<Object>> {
    let which = if only_current {
        format!("INDEXED BY current_episodes WHERE {CURRENT}")
    } else {
        "".into()
    };
    let sql = format!(
        "SELECT CAST(number AS TEXT) AS id, iif({CURRENT}, 'ledger', NULL) AS parent, * FROM episode {which} ORDER BY number"
    );
    objects(database, &EPISODE, kinds::EPISODE_COLUMNS, &sql, [])
}

/// With the present boot, even if no round has seen it yet.
fn boots(database: &Connection, moment: &Moment) -> Result<Vec<Object>> {
    let sql = "SELECT CAST(number AS TEXT) AS id, NULL AS parent, * FROM (
        SELECT number, started, first_seen, last_seen FROM boot
        UNION ALL SELECT ?1, ?2, ?3, ?3 WHERE ?1 NOT IN (SELECT number FROM boot)) ORDER BY number";
    objects(
        database,
        &BOOT,
        kinds::BOOT_COLUMNS,
        sql,
        (moment.boot, moment.started(), &moment.date),
    )
}

/// The query gives an id, a parent, and a column for each of the kind's keys.
fn objects(
    database: &Connection,
    kind: &Kind,
    columns: &[Column],
    sql: &str,
    values: impl rusqlite::Params,
) -> Result<Vec<Object>> {
    let mut query = database.prepare(sql)?;
    let places = kind.rows.iter().map(|it| query.column_index(it.key));
    let places = places.collect::<Result<Vec<_>, _>>()?;
    let object = |row: &Row| {
        let cells = kind.rows.iter().zip(columns).zip(&places).map(|((key, column), &place)| {
            let value = value_of(row, place, *column)?;
            Ok(key.attribute(value.ok_or_else(|| Reason::Unsupported.because("it has none"))))
        });
        let attributes = cells.collect::<rusqlite::Result<_>>()?;
        let (id, parent): (Option<String>, Option<String>) = (row.get(0)?, row.get(1)?);
        let id = id.map_or(kind.name.into(), |id| format!("{}/{id}", kind.name));
        Ok(kind.object(id, parent.as_deref(), attributes))
    };
    Ok(query.query_map(values, object)?.collect::<Result<_, _>>()?)
}

fn value_of(row: &Row, place: usize, column: Column) -> rusqlite::Result<Option<Value>> {
    Ok(Some(match column {
        _ if row.get_ref(place)? == ValueRef::Null => return Ok(None),
        Column::Text => Value::Text(row.get(place)?),
        Column::Unsigned => Value::Unsigned(row.get::<_, i64>(place)?.cast_unsigned()),
        Column::Real => Value::Real(row.get(place)?),
        Column::Flag => Value::Flag(row.get(place)?),
    }))
}

fn unreadable(error: anyhow::Error) -> Fault {
    Cause::Failed.because(format!("cannot read the ledger: {error:#}"))
}

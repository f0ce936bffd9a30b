//! One node's rows.

use std::{collections::BTreeSet, iter};

use serde_json::json;

use super::{Cell, Table, schema::Filling};
use crate::{
    model::{Attribute, Cause, Fault, Object, Value},
    snapshot::{self, Snapshot},
};

pub struct NodeRows {
    /// For each table that was asked for.
    pub tables: Vec<Vec<Vec<Cell>>>,
    pub gaps: BTreeSet<Gap>,
    pub is_redacted: bool,
}

/// Why some rows may be missing.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub message: String,
    /// Whether the user named that very kind, or a view that depends on it. If not, a source that the node does not have is no news.
    pub is_of_a_named_kind: bool,
    /// Whether the node may have such objects all the same.
    pub is_trouble: bool,
    pub is_breakdown: bool,
}

impl NodeRows {
    pub fn of(snapshot: &Snapshot, file: Option<&str>, tables: &[Table]) -> Self {
        let mut gaps = BTreeSet::new();
        let mut rows_of = |table: &Table| {
            for kind in table.kinds().unwrap_or_default() {
                gaps.extend(fault_of(snapshot, kind).map(|(source, fault)| Gap {
                    message: format!("{source}{fault}"),
                    is_of_a_named_kind: !matches!(table.filling, Filling::View(view) if !view.depends_on(kind, snapshot)),
                    is_trouble: !matches!(
                        fault.cause,
                        Cause::NoLibrary | Cause::NoDriver | Cause::Off | Cause::NotCaptured
                    ),
                    is_breakdown: fault.cause.is_breakdown(),
                }));
            }
            let time = table.has_time().then(|| snapshot.time.clone().into());
            let start = Vec::from_iter(iter::once(snapshot.node.clone().into()).chain(time));
            let rows = own_cells(snapshot, file, table).into_iter();
            rows.map(|cells| start.iter().cloned().chain(cells).collect()).collect()
        };
        let tables = tables.iter().map(&mut rows_of).collect();
        Self { tables, gaps, is_redacted: snapshot.redaction.is_some() }
    }
}

/// The rows without `node` and `time`.
fn own_cells(snapshot: &Snapshot, file: Option<&str>, table: &Table) -> Vec<Vec<Cell>> {
    let ids = |object: &Object| [object.id.clone().into(), object.parent.clone().into()];
    match &table.filling {
        Filling::Objects(kind) => {
            let keys = Vec::from_iter(table.columns.iter().filter_map(|it| it.key.as_deref()));
            let row = |it: &Object| {
                ids(it).into_iter().chain(keys.iter().map(|key| cell(it.value(key)))).collect()
            };
            snapshot.objects(kind).iter().map(row).collect()
        }
        Filling::Pairs(kind) => {
            let is_other = |it: &&Attribute| kind.rows.iter().all(|row| row.key != it.key);
            let row = |object, it: &Attribute| {
                [ids(object), [it.key.to_string().into(), cell(it.value.as_ref().ok())]].concat()
            };
            let objects = snapshot.objects(kind.name).iter();
            objects
                .flat_map(|object| {
                    object.attributes.iter().filter(is_other).map(move |it| row(object, it))
                })
                .collect()
        }
        Filling::View(view) => view.rows(snapshot),
        Filling::Snapshots => vec![vec![file.map(String::from).into()]],
        Filling::Sources => {
            let row = |(name, parts): (&String, &Vec<_>)| {
                let it = snapshot::state_of(parts);
                [Some(name.clone()), Some(it.name().into()), it.version, it.library, it.message]
                    .map(Cell::from)
                    .into()
            };
            snapshot.sources.iter().map(row).collect()
        }
    }
}

/// With the words that name its source.
fn fault_of(snapshot: &Snapshot, kind: &str) -> Option<(String, Fault)> {
    let mut parts =
        snapshot.sources.iter().flat_map(|(name, parts)| parts.iter().map(move |it| (name, it)));
    let Some((source, part)) = parts.find(|(_, part)| part.kinds.iter().any(|it| it == kind))
    else {
        return Some((
            String::new(),
            Cause::NotCaptured.because(format!("the snapshot has no {kind}")),
        ));
    };
    let answer = part.answers.iter().find(|it| it.question.kind == kind);
    let fault = answer.and_then(|it| it.answer.fault.clone()).or(part.status.fault.clone())?;
    Some((format!("{source}: "), fault))
}

pub(super) fn cell(value: Option<&Value>) -> Cell {
    let Some(value) = value else { return Cell::Null };
    match value {
        Value::Flag(flag) => (*flag).into(),
        Value::Unsigned(number) => {
            i64::try_from(*number).map_or_else(|_| number.to_string().into(), Cell::from)
        }
        Value::Signed(number) => (*number).into(),
        Value::Real(number) => Some(*number).filter(|it| it.is_finite()).into(),
        Value::Text(text) => text.clone().into(),
        Value::Bytes(bytes) => hexadecimal(bytes).into(),
        Value::Choice(choice) => choice.label().into(),
        Value::BitSet(set) => json!(set.labels()).to_string().into(),
        Value::Texts(texts) => json!(texts).to_string().into(),
        Value::Numbers(numbers) => json!(numbers).to_string().into(),
    }
}

pub(super) fn json(cell: rusqlite::types::ValueRef) -> serde_json::Value {
    use rusqlite::types::ValueRef::*;
    match cell {
        Null => serde_json::Value::Null,
        Integer(number) => number.into(),
        Real(number) => number.into(),
        Text(bytes) => String::from_utf8_lossy(bytes).into(),
        Blob(bytes) => hexadecimal(bytes).into(),
    }
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

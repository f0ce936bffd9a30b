//! The tables and their columns.

use anyhow::{Result, ensure};

use super::views::{self, View};
use crate::{
    model::{Kind, Read},
    output,
    snapshot::format,
    sources::{self, SOURCES},
};

/// A key with one of these names gets its table's name before it.
const OWN_COLUMNS: [&str; 4] = ["node", "id", "parent", "time"];
const MAX_TABLES: usize = 1000;
/// SQLite allows twice as many.
const MAX_COLUMNS: usize = 1000;
const MAX_NAME_BYTES: usize = 128;

pub const INTEGER: &str = "INTEGER";
pub const REAL: &str = "REAL";
pub const TEXT: &str = "TEXT";

#[derive(Clone)]
pub struct Schema {
    pub tables: Vec<Table>,
    has_time: bool,
}

#[derive(Clone)]
pub struct Table {
    pub name: String,
    pub description: String,
    /// `node`, perhaps `time`, and those that its filling gives.
    pub columns: Vec<Column>,
    pub(super) filling: Filling,
}

#[derive(Clone)]
pub(super) enum Filling {
    /// A row for each object of this kind.
    Objects(String),
    /// A row for each attribute that the catalogue does not have.
    Pairs(&'static Kind),
    View(&'static View),
    Snapshots,
    Sources,
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub sql_type: &'static str,
    pub unit: Option<String>,
    /// The attribute that it holds.
    pub(super) key: Option<String>,
}

/// A key that the catalogue does not have, as a plugin or a snapshot declares it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape {
    kind: String,
    key: String,
    /// As the WIT spells it. It is `None` if no object has had a value.
    value_type: Option<String>,
    unit: Option<String>,
}

impl Column {
    pub(super) fn new(name: &str, sql_type: &'static str) -> Self {
        Self { name: name.into(), sql_type, unit: None, key: None }
    }

    fn of_key(table: &str, key: &str, value_type: &str, unit: Option<&str>) -> Self {
        let prefix = if OWN_COLUMNS.contains(&key) { format!("{table}_") } else { String::new() };
        let sql_type = match value_type {
            "flag" | "unsigned" | "signed" => INTEGER,
            "real" => REAL,
            _ => TEXT,
        };
        Self {
            name: prefix + &sql_name(key),
            sql_type,
            unit: unit.map(Into::into),
            key: Some(key.into()),
        }
    }
}

impl Table {
    /// The kinds that it is made from. `None` for all that a node has.
    pub fn kinds(&self) -> Option<Vec<&str>> {
        match &self.filling {
            Filling::Objects(kind) => Some(vec![kind]),
            Filling::Pairs(kind) => Some(vec![kind.name]),
            Filling::View(view) => Some(view.kinds.into()),
            Filling::Snapshots => Some(Vec::new()),
            Filling::Sources => None,
        }
    }

    pub(super) fn has_time(&self) -> bool {
        self.columns.get(1).is_some_and(|column| column.name == "time")
    }
}

impl Schema {
    /// The catalogue's tables, and those of the installed plugins' `reads`. With `has_time`, every row has its snapshot's.
    pub fn new(reads: &[Read], has_time: bool) -> Self {
        let mut schema = Self { tables: Vec::new(), has_time };
        for view in views::ALL {
            schema.add(view.name, view.description, Filling::View(view), view.columns());
        }
        let file = [Column::new("file", TEXT)];
        schema.add("snapshots", "When each node's snapshot was taken.", Filling::Snapshots, file);
        let of_source =
            ["name", "state", "version", "library", "message"].map(|it| Column::new(it, TEXT));
        schema.add(
            "sources",
            "The state of each source, which explains missing rows.",
            Filling::Sources,
            of_source,
        );
        SOURCES
            .iter()
            .flat_map(|source| source.kinds())
            .for_each(|kind| schema.add_catalogued(kind));
        schema.learn(reads.iter().flat_map(Shape::of_read));
        schema
    }

    /// Adds tables and columns. One that cannot have a name of its own is left out, with a warning.
    pub fn learn(&mut self, shapes: impl IntoIterator<Item = Shape>) {
        for shape in shapes {
            if let Err(error) = self.add_key(&shape) {
                output::warn(format_args!(
                    "leaving out some of the kind {:.64}: {error}",
                    shape.kind
                ));
            }
        }
    }

    fn add(
        &mut self,
        name: &str,
        description: &str,
        filling: Filling,
        columns: impl IntoIterator<Item = Column>,
    ) {
        let has_time = self.has_time || matches!(filling, Filling::Snapshots);
        let is_of_objects = matches!(filling, Filling::Objects(_) | Filling::Pairs(_));
        let own =
            [("node", true), ("time", has_time), ("id", is_of_objects), ("parent", is_of_objects)];
        let own = own
            .into_iter()
            .filter(|(_, is_there)| *is_there)
            .map(|(name, _)| Column::new(name, TEXT));
        let columns = own.chain(columns).collect();
        self.tables.push(Table {
            name: name.into(),
            description: description.into(),
            columns,
            filling,
        });
    }

    fn add_catalogued(&mut self, kind: &'static Kind) {
        let mut name = sql_name(kind.name);
        if !kind.rows.is_empty() {
            let columns = kind
                .rows
                .iter()
                .map(|row| Column::of_key(&name, row.key, &row.wit_type(), row.unit));
            self.add(&name, kind.description, Filling::Objects(kind.name.into()), columns);
            name += "_values";
        }
        if kind.has_other_keys() {
            let value_type = if kind.name.ends_with("-counters") { INTEGER } else { TEXT };
            let columns = [Column::new("name", TEXT), Column::new("value", value_type)];
            self.add(&name, kind.description, Filling::Pairs(kind), columns);
        }
    }

    fn add_key(&mut self, Shape { kind, key, value_type, unit }: &Shape) -> Result<()> {
        ensure!(
            is_plain(kind) && is_plain(key),
            "a name is not lower-case letters, digits, - and _"
        );
        let name = sql_name(kind);
        let place =
            self.tables.iter().position(|table| table.name == name).unwrap_or(self.tables.len());
        if place == self.tables.len() {
            ensure!(place < MAX_TABLES, "there are more than the limit of {MAX_TABLES} tables");
            ensure!(!name.starts_with("sqlite_"), "SQLite keeps that name for itself");
            self.add(
                &name,
                "A plugin's kind, or a later release's.",
                Filling::Objects(kind.clone()),
                [],
            );
        }
        let table = &mut self.tables[place];
        ensure!(
            matches!(&table.filling, Filling::Objects(own) if own == kind),
            "there is a table {name} already"
        );
        let column =
            Column::of_key(&name, key, value_type.as_deref().unwrap_or_default(), unit.as_deref());
        match table.columns.iter_mut().find(|it| it.name == column.name) {
            Some(known) => {
                ensure!(known.key == column.key, "it has two columns {}", column.name);
                // Until a snapshot gives its type, a key is taken for text.
                if value_type.is_some() && known.sql_type == TEXT {
                    *known = column;
                }
            }
            None => {
                ensure!(
                    table.columns.len() < MAX_COLUMNS,
                    "it has more than the limit of {MAX_COLUMNS} columns"
                );
                table.columns.push(column);
            }
        }
        Ok(())
    }
}

impl Shape {
    /// Of all that a snapshot has and the catalogue lacks.
    pub fn all_in(text: &str) -> Result<Vec<Self>> {
        let (file, mut shapes) = (format::parse(text)?, Vec::new());
        for answer in file.sources.values().flat_map(|it| &it.parts).flat_map(|part| &part.answers)
        {
            let (kind, catalogued) = (&*answer.kind.0, sources::kind_named(&answer.kind.0));
            let is_known = |key: &str| {
                catalogued.is_some_and(|(_, it)| it.has_other_keys() || it.row(key).is_some())
            };
            let owned = |text: &Option<format::Text>| text.as_ref().map(|it| it.0.to_string());
            let new = answer.keys.iter().filter(|(name, _)| !is_known(&name.0));
            shapes.extend(new.map(|(name, key)| Self {
                kind: kind.into(),
                key: name.0.to_string(),
                value_type: owned(&key.value_type),
                unit: owned(&key.unit),
            }));
            // A node with no such device has no keys, but still says what the kind is.
            let read =
                answer.read.as_ref().and_then(|json| serde_json::from_str::<Read>(json.get()).ok());
            shapes.extend(
                read.iter()
                    .filter(|it| it.kind == kind && catalogued.is_none())
                    .flat_map(Self::of_read),
            );
        }
        Ok(shapes)
    }

    fn of_read(read: &Read) -> impl Iterator<Item = Self> {
        read.types().map(|(key, value_type)| Self {
            kind: read.kind.clone(),
            key: key.into(),
            value_type: Some(value_type.into()),
            unit: read.keys.get(key).and_then(|it| it.unit.clone()),
        })
    }
}

fn sql_name(name: &str) -> String {
    name.replace('-', "_")
}

/// Such a name is safe in SQL, and as a file's.
fn is_plain(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
    (1..=MAX_NAME_BYTES).contains(&name.len()) && name.chars().all(is_allowed)
}

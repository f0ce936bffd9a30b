//! Reads the rows of tables from this node, a snapshot or a folder, for `query` and `export`.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};

use super::{INCOMPLETE, Invocation, SUCCESS, capture, flags::Requested};
use crate::{
    config::Config,
    discovery::{self, Extension, Search},
    exit::UsageError,
    hostlist,
    model::{Provenance, Question},
    output,
    query::{Gap, NodeRows, Schema, Shape, Table},
    runner::Runner,
    sanitiser,
    snapshot::{
        self, Snapshot,
        ages::Latest,
        folder::{self, Origins},
        format,
    },
    sources,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The user has named the tables, and only each node's latest snapshot counts.
    Query,
    /// All tables, and each of a node's snapshots.
    Export,
}

pub struct Reader<'a> {
    invocation: &'a Invocation,
    purpose: Purpose,
    input: Input<'a>,
    search: Search<'a>,
    extensions: Vec<Extension>,
}

enum Input<'a> {
    Live {
        requested: Requested,
    },
    /// With its text, since a pipe can be read only once.
    File(&'a Path, String),
    Folder(Vec<PathBuf>),
}

/// What each thread needs to make a node's rows.
struct Job<'a> {
    reader: &'static str,
    config: &'a Config,
    runner: &'a Runner,
    tables: &'a [Table],
    kinds: HashSet<&'a str>,
}

impl Purpose {
    /// As policy knows it.
    fn command(self) -> &'static str {
        if self == Self::Query { "query" } else { "export" }
    }

    fn minds(self, gap: &Gap) -> bool {
        gap.is_trouble || self == Self::Query && gap.is_of_a_named_kind
    }

    fn is_spoilt_by(self, gap: &Gap) -> bool {
        gap.is_breakdown || self == Self::Query && gap.is_of_a_named_kind && gap.is_trouble
    }
}

impl<'a> Reader<'a> {
    pub fn new(invocation: &'a Invocation, purpose: Purpose, requested: Requested) -> Result<Self> {
        let input = match invocation.from()? {
            None => Input::Live { requested },
            Some(path) if path.is_dir() && purpose == Purpose::Query => {
                let runner = invocation.runner()?;
                let latest =
                    Latest::among(&invocation.files_in(path)?, |it| runner.shown_name(it))?;
                Input::Folder(latest.files())
            }
            Some(path) if path.is_dir() => Input::Folder(invocation.files_in(path)?),
            Some(path) => {
                Input::File(path, format::read_text(path).with_context(|| unusable(path))?)
            }
        };
        let search = invocation.search();
        Ok(Self { invocation, purpose, input, extensions: search.extensions(), search })
    }

    /// Of the catalogue and the installed plugins.
    pub fn schema(&self) -> Schema {
        let Invocation { config, .. } = self.invocation;
        Schema::new(&discovery::reads_of(&self.extensions, config), self.purpose == Purpose::Export)
    }

    /// With what only the snapshots have, which costs reading them all.
    pub fn whole_schema(&self) -> Result<Schema> {
        let mut shapes = BTreeSet::new();
        match &self.input {
            Input::Live { .. } => {}
            Input::File(path, text) => {
                shapes.extend(Shape::all_in(text).with_context(|| unusable(path))?)
            }
            Input::Folder(files) => {
                let read = |file: &_| Shape::all_in(&format::read_text(file)?);
                // A broken file is named when its rows are read.
                folder::read_each(files, folder::READING_THREADS, read, |_, found| {
                    shapes.extend(found.into_iter().flatten());
                    Ok(())
                })?;
            }
        }
        let mut schema = self.schema();
        schema.learn(shapes);
        Ok(schema)
    }

    /// Hands each node's rows to `take`, and warns of what is missing. Gives the exit status.
    pub fn read(
        &self,
        tables: &[Table],
        mut take: impl FnMut(NodeRows) -> Result<()>,
    ) -> Result<(Provenance, u8)> {
        let Self { invocation, purpose, input, .. } = self;
        let kinds = tables.iter().flat_map(|table| table.kinds().unwrap_or_default()).collect();
        let job = Job {
            reader: purpose.command(),
            config: &invocation.config,
            runner: invocation.runner()?,
            tables,
            kinds,
        };
        let (snapshot, file) = match input {
            Input::Live { requested } => (self.capture(&job, *requested)?, None),
            Input::File(path, text) => {
                (job.open(text, path).with_context(|| unusable(path))?, Some(*path))
            }
            Input::Folder(files) => {
                return Ok((Provenance::of(None), self.read_folder(&job, files, take)?));
            }
        };
        let (snapshot, rows) =
            job.rows(snapshot, file, file.is_none().then(|| invocation.host_name()).flatten());
        rows.gaps
            .iter()
            .filter(|gap| purpose.minds(gap))
            .for_each(|gap| output::warn(&gap.message));
        let status = if rows.gaps.iter().any(|gap| purpose.is_spoilt_by(gap)) {
            INCOMPLETE
        } else {
            SUCCESS
        };
        take(rows)?;

        let is_asked = |parts: &[snapshot::RecordedPart]| {
            parts.iter().flat_map(|it| &it.kinds).any(|it| job.kinds.contains(&**it))
        };
        let asked = snapshot.sources.iter().filter(|(_, parts)| is_asked(parts));
        let states = asked.filter_map(|(name, parts)| {
            Some((sources::named(name)?.name, snapshot::state_of(parts)))
        });
        Ok((
            Provenance {
                sources: states.collect(),
                node: snapshot.node,
                date: Some(snapshot.time),
            },
            status,
        ))
    }

    fn capture(&self, job: &Job, requested: Requested) -> Result<Snapshot> {
        let mut sources = job.kinds.iter().filter_map(|it| sources::kind_named(it)).map(|it| it.0);
        if let Some(source) =
            sources.find(|it| !requested.allows(it) && self.purpose == Purpose::Query)
        {
            bail!(UsageError(format!(
                "reading the {0} can disturb the hardware; add --{0} to allow it",
                source.name
            )));
        }
        let asks_all = job.tables.iter().any(|table| table.kinds().is_none());
        let is_asked =
            |it: &Question| it.hints.is_empty() && (asks_all || job.kinds.contains(&*it.kind));
        capture::take(
            self.invocation,
            job.reader,
            capture::declared_by(&self.search, &self.extensions, &[], self.invocation)?,
            requested,
            is_asked,
        )
    }

    fn read_folder(
        &self,
        job: &Job,
        files: &[PathBuf],
        mut take: impl FnMut(NodeRows) -> Result<()>,
    ) -> Result<u8> {
        let (mut origins, mut gaps, mut status) =
            (Origins::default(), BTreeMap::<_, Vec<_>>::new(), SUCCESS);
        let purpose = self.purpose;
        let read = |file: &Path| {
            let snapshot = job.open(&format::read_text(file)?, file)?;
            let name = snapshot.node.clone().unwrap_or_default();
            let identity = format!("{name} at {}", snapshot.time);
            let (snapshot, rows) = job.rows(snapshot, Some(file), None);
            anyhow::Ok((identity, snapshot.node.unwrap_or_default(), rows))
        };
        folder::read_each(files, folder::READING_THREADS, read, |file, read| {
            match read.and_then(|(identity, name, rows)| {
                origins.admit(&identity, file).map(|()| (name, rows))
            }) {
                Ok((name, rows)) => {
                    for gap in rows.gaps.iter().filter(|gap| purpose.minds(gap)) {
                        gaps.entry(gap.message.clone()).or_default().push(name.clone());
                        status = if purpose.is_spoilt_by(gap) { INCOMPLETE } else { status };
                    }
                    return take(rows);
                }
                Err(error) => folder::warn_of(file, &error),
            }
            status = INCOMPLETE;
            Ok(())
        })?;
        ensure!(!origins.is_empty(), "no file in the folder is a snapshot that can be used");
        for (message, nodes) in gaps {
            output::warn(sanitiser::line(&format!(
                "{}: {message}",
                hostlist::fold(nodes.iter().map(String::as_str))
            )));
        }
        Ok(status)
    }
}

impl Job<'_> {
    fn open(&self, text: &str, file: &Path) -> Result<Snapshot> {
        // Redaction looks for every identity in every text.
        let mut snapshot =
            Snapshot::of_kinds(text, |kind| self.runner.redacts() || self.kinds.contains(kind))?;
        snapshot.node.get_or_insert_with(|| folder::name_by_file(file));
        Ok(snapshot)
    }

    /// Gives back the snapshot as policy and redaction have left it.
    fn rows(
        &self,
        mut snapshot: Snapshot,
        file: Option<&Path>,
        host_name: Option<String>,
    ) -> (Snapshot, NodeRows) {
        let names = [snapshot.node.clone(), host_name];
        if let Some(redactor) = self.runner.redactor(names.iter().flatten().map(String::as_str)) {
            redactor.redact_snapshot(&mut snapshot);
        }
        snapshot.withhold(&|source| self.config.denial(self.reader, source));
        // A file is named after its node.
        let file = file.filter(|_| !self.runner.redacts()).map(Path::to_string_lossy);
        let rows = NodeRows::of(&snapshot, file.as_deref(), self.tables);
        (snapshot, rows)
    }
}

fn unusable(path: &Path) -> String {
    format!("cannot use {}", path.display())
}

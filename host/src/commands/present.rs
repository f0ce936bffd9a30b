//! The last step of every command: its result, in the format and the place that the user chose.

use std::{iter, path::PathBuf};

use anyhow::{Result, ensure};
use probe_host_model::text::Grid;
use serde::Serialize;

use super::Invocation;
use crate::{
    model::{
        Provenance,
        document::{Content, Document, Maker, Table},
    },
    output::{self, Audience},
    plugins::{Manifest, Plugin, PluginKind},
    sanitiser,
    sources::kmsg,
};

/// Shows the data of a report that has no layout of its own.
const FALLBACK_FORMATTER: &str = "yaml";
const MAX_TABLE_BYTES: usize = 256 << 20;

pub struct Presenter<'a> {
    invocation: &'a Invocation,
    formatter: Option<Plugin>,
    provenance: Provenance,
    maker: Option<Maker>,
    tables: Vec<Table>,
    audience: Audience,
    /// A second file for the result, but for its ending.
    copy: Option<PathBuf>,
}

impl<'a> Presenter<'a> {
    /// Finds the formatter now, so that a mistyped one is refused before any device is read.
    pub fn new(invocation: &'a Invocation) -> Result<Self> {
        let name = invocation.format().map(str::to_lowercase).filter(|name| name != "text");
        let formatter = name.map(|name| invocation.search().find(PluginKind::Formatter, &name));
        let provenance = Provenance::of(invocation.node_name());
        Ok(Self {
            invocation,
            formatter: formatter.transpose()?,
            provenance,
            maker: None,
            tables: Vec::new(),
            audience: Audience::Anyone,
            copy: None,
        })
    }

    /// For a listing that is not of this node.
    pub fn about(self, node: Option<String>) -> Self {
        self.with(Provenance::of(node))
    }

    pub fn with(self, provenance: Provenance) -> Self {
        Self { provenance, ..self }
    }

    /// Comes after [`Self::with`].
    pub fn by(self, manifest: &Manifest) -> Self {
        let log = kmsg::SOURCE.name;
        // A folder's document names no sources.
        let reads_the_log =
            self.provenance.sources.contains_key(log) || manifest.prefetch.contains_key(log);
        // The log names users' processes.
        let audience = if reads_the_log && !manifest.is_public {
            self.invocation.audience(false)
        } else {
            Audience::Anyone
        };
        Self { maker: Some(manifest.maker()), audience, ..self }
    }

    pub fn for_audience(self, audience: Audience) -> Self {
        Self { audience, ..self }
    }

    pub fn keeping_a_copy(self, copy: Option<PathBuf>) -> Self {
        Self { copy, ..self }
    }

    /// For a listing.
    pub fn showing(self, tables: Vec<Table>) -> Self {
        Self { tables, ..self }
    }

    pub fn wants_text(&self) -> bool {
        self.formatter.is_none()
    }

    /// Of the terminal, if the result goes to one.
    pub fn width(&self) -> Option<usize> {
        output::width_of(self.invocation.flags.output.as_deref())
    }

    pub fn wants_tables(&self) -> bool {
        self.formatter.as_ref().is_some_and(|it| it.manifest.tables)
    }

    /// Shows something of the host's own, which asked no source.
    pub fn listing(self, name: &str, text: String, data: &impl Serialize) -> Result<()> {
        let data = Some(serde_json::value::to_raw_value(data)?);
        self.present(name, Content { text: Some(text), data, ..Content::default() })
    }

    pub fn present(self, report: &str, mut content: Content) -> Result<()> {
        let Self { invocation, formatter, mut provenance, maker, tables, audience, copy } = self;
        content.tables.extend(tables);
        let file = invocation.flags.output.as_deref();
        let keep = |text: &str, ending: &str| {
            copy.iter().try_for_each(|it| {
                output::write_for(audience, text, Some(&it.with_extension(ending)))
            })
        };
        let formatter = match (formatter, &content.text) {
            (Some(formatter), _) => formatter,
            (None, Some(text)) => {
                return output::write_layout(audience, text, file).and(keep(text, "txt"));
            }
            (None, None) if content.has_data() => {
                invocation.search().find(PluginKind::Formatter, FALLBACK_FORMATTER)?
            }
            (None, None) => return Ok(()),
        };
        if !formatter.manifest.tables {
            content.tables.clear();
            provenance.date = None;
        }
        let document =
            Document { report, maker: maker.as_ref(), provenance: &provenance, content: &content };
        let text = invocation.runner()?.format(&formatter, &document, Box::new(output::note))?;
        let audience = if formatter.manifest.is_public { Audience::Anyone } else { audience };
        output::write_for(audience, &text, file).and(keep(&text, &formatter.manifest.name))
    }
}

/// Lines up the rows of one of the host's own listings, within `width` if there is one.
pub fn table(
    width: Option<usize>,
    header: impl IntoIterator<Item = impl AsRef<str>>,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>,
) -> Result<String> {
    let cell = |cell: &str| sanitiser::line(cell).into_owned();
    let header = header.into_iter().map(|it| cell(it.as_ref())).collect();
    let rows = rows.into_iter().map(|row| row.into_iter().map(|it| cell(&it)).collect());
    let grid = Grid::new(iter::once(header).chain(rows).collect(), 2);
    ensure!(
        grid.padded_size() < MAX_TABLE_BYTES,
        "as text, the table exceeds the limit of {} MiB; use --format csv",
        MAX_TABLE_BYTES >> 20
    );
    Ok(grid.text(width))
}

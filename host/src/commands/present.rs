//! The last step of every command: its result, in the format and the place that the user chose.

use std::iter;

use anyhow::{Result, ensure};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::Invocation;
use crate::{
    model::{
        Provenance,
        document::{Content, Document, Maker, Table},
    },
    output::{self, Audience},
    plugins::{HEALTH, Manifest, Plugin, PluginKind},
    sanitiser,
    sources::kmsg,
};

/// Shows the data of a report that has no layout of its own.
const FALLBACK_FORMATTER: &str = "yaml";
/// Its file is for a collector that runs as another user, and holds only metrics.
const METRICS_FORMATTER: &str = "prometheus";
/// A wider cell sticks out of its column, so that it does not widen every row.
const MAX_COLUMN_WIDTH: usize = 256;
const MAX_TABLE_BYTES: usize = 256 << 20;

pub struct Presenter<'a> {
    invocation: &'a Invocation,
    formatter: Option<Plugin>,
    provenance: Provenance,
    maker: Option<Maker>,
    tables: Vec<Table>,
    audience: Audience,
}

impl<'a> Presenter<'a> {
    /// Finds the formatter now, so that a mistyped one is refused before any device is read.
    pub fn new(invocation: &'a Invocation) -> Result<Self> {
        let name = invocation.format().map(str::to_lowercase).filter(|name| name != "text");
        let formatter = name.map(|name| invocation.search().find(PluginKind::Formatter, &name));
        let provenance = Provenance { node: invocation.node_name(), ..Provenance::default() };
        Ok(Self {
            invocation,
            formatter: formatter.transpose()?,
            provenance,
            maker: None,
            tables: Vec::new(),
            audience: Audience::Anyone,
        })
    }

    /// For a listing that is not of this node.
    pub fn about(self, node: Option<String>) -> Self {
        self.with(Provenance { node, ..Provenance::default() })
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
        // The log names users' processes. `health` quotes none, and other programs read its verdict.
        let audience = if reads_the_log && manifest.name != HEALTH {
            self.invocation.audience(false)
        } else {
            Audience::Anyone
        };
        Self { maker: Some(manifest.maker()), audience, ..self }
    }

    pub fn for_audience(self, audience: Audience) -> Self {
        Self { audience, ..self }
    }

    /// For a listing.
    pub fn showing(self, tables: Vec<Table>) -> Self {
        Self { tables, ..self }
    }

    pub fn wants_text(&self) -> bool {
        self.formatter.is_none()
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
        let Self { invocation, formatter, provenance, maker, tables, audience } = self;
        content.tables.extend(tables);
        let file = invocation.flags.output.as_deref();
        let formatter = match (formatter, &content.text) {
            (Some(formatter), _) => formatter,
            (None, Some(text)) => return output::write_layout(audience, text, file),
            (None, None) if content.has_data() => {
                invocation.search().find(PluginKind::Formatter, FALLBACK_FORMATTER)?
            }
            (None, None) => return Ok(()),
        };
        if !formatter.manifest.tables {
            content.tables.clear();
        }
        let document =
            Document { report, maker: maker.as_ref(), provenance: &provenance, content: &content };
        let text = invocation.runner()?.format(&formatter, &document, Box::new(output::note))?;
        let is_for_a_collector = formatter.manifest.name == METRICS_FORMATTER;
        output::write_for(if is_for_a_collector { Audience::Anyone } else { audience }, &text, file)
    }
}

/// Lines up the rows of one of the host's own listings.
pub fn table(
    header: impl IntoIterator<Item = impl AsRef<str>>,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>,
) -> Result<String> {
    const GAP: usize = 2;
    const LEAST_WIDTH: usize = 2;
    let header = Vec::from_iter(header.into_iter().map(|it| it.as_ref().to_owned()));
    let mut widths = vec![LEAST_WIDTH; header.len()];
    let rows = Vec::from_iter(iter::once(header).chain(rows.into_iter().map(Vec::from_iter)));
    for row in &rows {
        for (cell, width) in row.iter().zip(&mut widths) {
            let own = sanitiser::line(cell).width();
            if own <= MAX_COLUMN_WIDTH {
                *width = own.max(*width);
            }
        }
    }
    let mut text = String::new();
    for row in rows {
        let mut padding = 0;
        for (cell, width) in row.iter().zip(&widths) {
            let cell = sanitiser::line(cell);
            ensure!(
                text.len() + padding + cell.len() < MAX_TABLE_BYTES,
                "as text, the table exceeds the limit of {} MiB; use --format csv",
                MAX_TABLE_BYTES >> 20
            );
            text.extend([&" ".repeat(padding), &*cell]);
            padding = width.saturating_sub(cell.width()) + GAP;
        }
        text.push('\n');
    }
    Ok(text)
}

//! The last step of every command: its result, in the format and the place that the user chose.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use tabwriter::TabWriter;

use super::Invocation;
use crate::{
    model::{
        Provenance,
        document::{Content, Document, Maker, Table},
    },
    output,
    plugins::{Manifest, Plugin, PluginKind},
    sanitiser,
};

/// Shows the data of a report that has no layout of its own.
const FALLBACK_FORMATTER: &str = "yaml";

pub struct Presenter<'a> {
    invocation: &'a Invocation,
    formatter: Option<Plugin>,
    provenance: Provenance,
    maker: Option<Maker>,
    tables: Vec<Table>,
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
        })
    }

    /// For a listing that is not of this node.
    pub fn about(self, node: Option<String>) -> Self {
        self.with(Provenance { node, ..Provenance::default() })
    }

    pub fn with(self, provenance: Provenance) -> Self {
        Self { provenance, ..self }
    }

    pub fn by(self, manifest: &Manifest) -> Self {
        Self { maker: Some(manifest.maker()), ..self }
    }

    /// For a listing.
    pub fn showing(self, tables: Vec<Table>) -> Self {
        Self { tables, ..self }
    }

    pub fn wants_text(&self) -> bool {
        self.formatter.is_none()
    }

    /// Shows something of the host's own, which asked no source.
    pub fn listing(self, name: &str, text: String, data: &impl Serialize) -> Result<()> {
        let data = Some(serde_json::value::to_raw_value(data)?);
        self.present(name, Content { text: Some(text), data, ..Content::default() })
    }

    pub fn present(self, report: &str, mut content: Content) -> Result<()> {
        let Self { invocation, formatter, provenance, maker, tables } = self;
        content.tables.extend(tables);
        let file = invocation.flags.output.as_deref();
        let formatter = match (formatter, &content.text) {
            (Some(formatter), _) => formatter,
            (None, Some(text)) => return output::write_layout(text, file),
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
        output::write(&text, file)
    }
}

/// Lines up the rows of one of the host's own listings.
pub fn table(
    header: impl IntoIterator<Item = impl AsRef<str>>,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>,
) -> Result<String> {
    let mut table = TabWriter::new(Vec::new());
    let header = Vec::from_iter(header.into_iter().map(|it| it.as_ref().to_owned()));
    for row in [header].into_iter().chain(rows.into_iter().map(Vec::from_iter)) {
        let cells = Vec::from_iter(row.iter().map(|cell| sanitiser::line(cell)));
        writeln!(table, "{}", cells.join("\t"))?;
    }
    Ok(String::from_utf8(table.into_inner()?)?)
}

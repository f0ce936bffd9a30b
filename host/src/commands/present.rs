//! The last step of every command: its result, in the format and the place that the user chose.

use std::{collections::BTreeMap, io::Write};

use anyhow::Result;
use serde_json::value::RawValue;
use tabwriter::TabWriter;

use super::HostFlags;
use crate::{
    document::{self, Document},
    inventory::SourceState,
    output,
    plugins::{Plugin, PluginKind},
    sandbox::Sandbox,
    sanitiser,
};

/// Shows the data of a report that has no layout of its own.
const FALLBACK_FORMATTER: &str = "json";

pub struct Presenter<'a> {
    flags: &'a HostFlags,
    formatter: Option<Plugin>,
}

pub struct Content<'a> {
    pub report: &'a str,
    pub sources: BTreeMap<&'static str, SourceState>,
    pub text: Option<String>,
    pub data: Option<Box<RawValue>>,
}

impl<'a> Presenter<'a> {
    /// Finds the formatter now, so that a mistyped one is refused before any device is read.
    pub fn new(flags: &'a HostFlags) -> Result<Self> {
        let name = flags.format.as_deref().map(str::to_lowercase).filter(|name| name != "text");
        let formatter = name.map(|name| flags.search().find(PluginKind::Formatter, &name));
        Ok(Self { flags, formatter: formatter.transpose()? })
    }

    pub fn wants_text(&self) -> bool {
        self.formatter.is_none()
    }

    pub fn present(self, content: Content) -> Result<()> {
        let Self { flags, formatter } = self;
        let file = flags.output.as_deref();
        let formatter = match (formatter, content.text, &content.data) {
            (Some(formatter), ..) => formatter,
            (None, Some(text), _) => return output::write(&text, file),
            (None, None, Some(_)) => {
                flags.search().find(PluginKind::Formatter, FALLBACK_FORMATTER)?
            }
            (None, None, None) => return Ok(()),
        };
        let document = serde_json::to_string(&Document {
            report: content.report.into(),
            node: document::node_name(flags.sysroot.as_deref()),
            sources: content.sources,
            data: content.data,
        })?;
        output::write(&Sandbox::new(flags.plugin_time())?.format(&formatter, &document)?, file)
    }
}

/// Lines up the rows of one of the host's own listings.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Result<String> {
    let mut table = TabWriter::new(Vec::new());
    for row in [header.map(String::from)].into_iter().chain(rows) {
        writeln!(table, "{}", row.each_ref().map(|cell| sanitiser::line(cell)).join("\t"))?;
    }
    Ok(String::from_utf8(table.into_inner()?)?)
}

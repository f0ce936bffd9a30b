//! The last step of every command: its result, in the format and the place that the user chose.

use std::{collections::BTreeMap, io::Write};

use anyhow::Result;
use tabwriter::TabWriter;

use super::HostFlags;
use crate::{
    document::{self, Content, Document},
    inventory::SourceState,
    output,
    plugins::{Plugin, PluginKind},
    sandbox::Sandbox,
    sanitiser,
};

/// Shows the data of a report that has no layout of its own.
const FALLBACK_FORMATTER: &str = "yaml";

pub struct Presenter<'a> {
    flags: &'a HostFlags,
    formatter: Option<Plugin>,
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

    pub fn present(
        self,
        report: &str,
        sources: BTreeMap<&'static str, SourceState>,
        content: Content,
    ) -> Result<()> {
        let Self { flags, formatter } = self;
        let file = flags.output.as_deref();
        let formatter = match (formatter, &content.text) {
            (Some(formatter), _) => formatter,
            (None, Some(text)) => return output::write(text, file),
            (None, None) if content.has_data() => {
                flags.search().find(PluginKind::Formatter, FALLBACK_FORMATTER)?
            }
            (None, None) => return Ok(()),
        };
        let node = document::node_name(flags.sysroot.as_deref());
        let document = serde_json::to_string(&Document { report, node, sources, content })?;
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

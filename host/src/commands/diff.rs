//! `probe-host diff OLD NEW`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;

use super::{DIFFERENT, Invocation, SUCCESS, present::Presenter};
use crate::{
    comparison::diff,
    output::{self, Audience},
    sanitiser,
    snapshot::format,
};

#[derive(Args)]
pub struct DiffLine {
    /// The earlier snapshot
    old: PathBuf,
    /// The later snapshot
    new: PathBuf,
    /// Show how the counters changed too
    #[arg(long)]
    counters: bool,
}

pub fn execute(line: &DiffLine, invocation: &Invocation) -> Result<u8> {
    let presenter = Presenter::new(invocation)?;
    let unusable = |path: &PathBuf| format!("cannot use {}", path.display());
    let read = |path| format::read_text(path).with_context(|| unusable(&path.into()));
    let (old, new) = (read(&line.old)?, read(&line.new)?);
    let mut old = format::parse(&old).with_context(|| unusable(&line.old))?;
    let mut new = format::parse(&new).with_context(|| unusable(&line.new))?;
    for source in invocation.config.denied_sources("diff") {
        old.sources.remove(source);
        new.sources.remove(source);
    }
    if old.redaction != new.redaction {
        output::warn(
            "the two snapshots are not redacted with the same key, so identities are ignored and devices are matched by address; see --redact-key",
        );
    }

    let changes = diff::changes(&old, &new, line.counters);
    let lines = changes.iter().map(|it| format!("{}\n", sanitiser::line(&it.to_string())));
    let [old_head, new_head] = [&old, &new].map(|it| json!({ "node": it.node, "time": it.time }));
    let data = json!({ "old": old_head, "new": new_head, "changes": changes });
    // It shows the serials of the cards that have changed.
    let are_redacted = old.redaction.is_some() && new.redaction.is_some();
    let audience = if are_redacted { Audience::Anyone } else { Audience::OwnerAndGroup };
    presenter.about(new.node.clone()).for_audience(audience).listing(
        "diff",
        lines.collect(),
        &data,
    )?;
    Ok(if changes.is_empty() { SUCCESS } else { DIFFERENT })
}

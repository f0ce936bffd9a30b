//! `probe-host sources`

use anyhow::Result;

use super::{
    INCOMPLETE, Invocation, SUCCESS,
    present::{Presenter, table},
};
use crate::{
    model::{SourceState, document::Content},
    output, sanitiser,
    sources::{SOURCES, folded_warnings},
};

pub fn execute(invocation: &Invocation) -> Result<u8> {
    let presenter = Presenter::new(invocation)?;
    let inventory = invocation.runner()?.inventory(&invocation.node()?);
    let mut inventory = inventory.under_policy(&invocation.config, "sources", SOURCES);
    inventory.open(SOURCES);
    let provenance = inventory.close();
    let sources = &provenance.sources;

    let cell = |text: &Option<String>| text.clone().unwrap_or("-".into());
    let states = || SOURCES.iter().map(|source| (source.name, &sources[source.name]));
    let rows = states().map(|(name, state)| {
        [name.into(), state.name().into(), cell(&state.version), cell(&state.library)]
    });
    let mut text = table(presenter.width(), ["SOURCE", "STATE", "VERSION", "LIBRARY"], rows)?;
    for (name, state) in states() {
        let message = state.message.as_deref().unwrap_or_default();
        if !message.is_empty() {
            text += &format!("\n{name}: {}\n", sanitiser::line(message));
        }
        let unsaid = state.warnings.iter().filter(|warning| !message.contains(*warning));
        folded_warnings(name, unsaid).iter().for_each(output::warn);
    }

    let status = if sources.values().any(SourceState::broke_down) { INCOMPLETE } else { SUCCESS };
    presenter
        .with(provenance)
        .present("sources", Content { text: Some(text), ..Content::default() })?;
    Ok(status)
}

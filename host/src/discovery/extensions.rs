//! The installed plugins that add checks, facts or rules for events.

use std::{collections::HashSet, sync::Arc};

use super::{Place, Search, warn_of};
use crate::{
    config::Config,
    model::Read,
    output,
    plugins::{self, Builtin, Check, Claim, HEALTH, Plugin, PluginKind},
    sources::reads,
};

pub struct Extension {
    pub name: String,
    /// No other extension has a check of one of these names, and no built-in has.
    pub checks: Vec<Check>,
    pub has_events: bool,
    /// Or why it is refused.
    pub plugin: Result<Arc<Plugin>, String>,
}

impl Search<'_> {
    /// Those that [`Self::find`] would find or refuse.
    pub fn extensions(&self) -> Vec<Extension> {
        let (mut extensions, mut names, mut builtins) = (Vec::new(), HashSet::new(), Vec::new());
        for shelf in self.shelves() {
            let mut claimed = Vec::new();
            for place in &shelf {
                match place {
                    Place::Builtin(builtin) => builtins.push(*builtin),
                    _ => claimed
                        .extend(self.reports_in(place).into_iter().map(|claim| (place, claim))),
                }
            }
            claimed.sort_by_key(|(place, claim)| !place.is_meant_by(&claim.name));
            claimed.retain(|(_, claim)| {
                let is_first =
                    names.insert(claim.name.clone()) && !is_builtin_report(&builtins, &claim.name);
                is_first && claim.adds_anything() && claim.name != HEALTH
            });
            for of_one in claimed.chunk_by(|(one, _), (other, _)| std::ptr::eq(*one, *other)) {
                let place = of_one[0].0;
                let mut plugins =
                    self.admitted(place).map_err(|error| format!("cannot use {place}: {error:#}"));
                for (_, claim) in of_one {
                    let plugin = plugins.as_mut().map_err(|why| why.clone()).and_then(|plugins| {
                        let own = plugins.iter().position(|it| it.manifest.name == claim.name);
                        own.map(|it| plugins.swap_remove(it))
                            .ok_or(format!("{place} has just changed"))
                    });
                    let checks = plugin
                        .as_ref()
                        .map_or(claim.lost_checks(), |it| it.manifest.checks.clone());
                    extensions.push(Extension {
                        name: claim.name.clone(),
                        checks,
                        has_events: claim.has_events,
                        plugin: plugin.map(Arc::new),
                    });
                }
            }
        }
        settle_names(&mut extensions);
        extensions
    }

    fn reports_in(&self, place: &Place) -> Vec<Claim> {
        let opened = if let Place::Bundle(it) = place { self.open(it).ok() } else { None };
        let verified =
            opened.map(|it| it.plugins.iter().map(|it| Claim::from(&it.manifest)).collect());
        let claims = verified.map_or_else(|| place.claims(), Ok);
        let mut claims = claims.inspect_err(|error| warn_of(place, error)).unwrap_or_default();
        claims.retain(|claim| claim.kind == PluginKind::Report);
        claims
    }
}

fn is_builtin_report(builtins: &[&Builtin], name: &str) -> bool {
    let mut named = builtins.iter().filter(|it| it.name == name);
    named.any(|it| Claim::of(it.wasm).is_ok_and(|claim| claim.kind == PluginKind::Report))
}

/// The first usable plugin keeps a check's name. Any other is refused, and its check is shown as `PLUGIN/CHECK`.
fn settle_names(extensions: &mut [Extension]) {
    extensions.sort_by_key(|it| it.plugin.is_err());
    let mut owners = Vec::<(Check, String)>::new();
    for Extension { name, checks, plugin, .. } in extensions {
        for check in checks {
            let owner = owners.iter().find(|(own, _)| own.is_named(&check.name)).map(|it| &*it.1);
            match owner.or(plugins::takes_a_builtin_name(name, check).then_some(HEALTH)) {
                Some(owner) => {
                    if plugin.is_ok() {
                        *plugin = Err(format!(
                            "it declares the check {}, which is {owner}'s",
                            check.name
                        ));
                    }
                    check.name = format!("{name}/{}", check.name);
                }
                None => owners.push((check.clone(), name.clone())),
            }
        }
    }
}

/// Each kind once, as the first plugin that may read it declares it. A snapshot has room for no second meaning.
pub fn reads_of(extensions: &[Extension], config: &Config) -> Vec<Read> {
    let allowed =
        extensions.iter().filter(|it| config.denial(&it.name, reads::SOURCE.name).is_none());
    let mut reads = Vec::<(&str, &Read)>::new();
    for manifest in allowed.flat_map(|it| &it.plugin).map(|it| &it.manifest) {
        for read in &manifest.reads {
            match reads.iter().find(|(_, first)| first.kind == read.kind) {
                None => reads.push((&manifest.name, read)),
                Some((_, first)) if *first == read => {}
                Some((owner, _)) => output::warn(format_args!(
                    "{owner} and {} mean different things by the kind {}, and snapshots and profiles get {owner}'s",
                    manifest.name, read.kind
                )),
            }
        }
    }
    let under_policy = |(owner, read): (&str, &Read)| Read {
        warn_only: read.warn_only || !config.lets_fail(owner),
        ..read.clone()
    };
    reads.into_iter().map(under_policy).collect()
}

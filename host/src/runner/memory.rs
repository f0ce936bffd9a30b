//! What the ledger gives a run of the report that gives the verdict, and what it takes from that run.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use probe_host_model::ledger::Changes;

use super::{Baseline, Request};
use crate::{
    discovery::Extension,
    inventory::{Inventory, Target},
    ledger::{self, Begun, NewBaselines, Pace, Role},
    model::lookups,
    plugins::{Plugin, Serving},
    sandbox::{Acknowledgement, Keeping, LedgerUse, RoundTerms},
    snapshot::{self, Snapshot},
    sources::{self, Access, ledger::Place, system},
};

/// What a command may do to the ledger.
pub enum Purpose {
    Look,
    Keep,
    /// Keeps what a round with few checks has found. The baselines stay, for the checks that did not run.
    Note,
    Acknowledge(Acknowledgement),
}

pub struct Memory {
    pub baselines: Vec<Baseline>,
    pub keeping: Keeping,
}

impl From<LedgerUse> for Memory {
    fn from(ledger_use: LedgerUse) -> Self {
        Self { baselines: Vec::new(), keeping: ledger_use.into() }
    }
}

impl Memory {
    /// For a run that keeps nothing. The ledger's baselines are for a user who has named none.
    pub fn for_a_reader(request: &Request, named: Vec<Baseline>) -> Self {
        match request.plugin.manifest.serve.as_ref().filter(|_| named.is_empty()) {
            Some(serving) => Self::recall(request, serving, Duration::ZERO, Purpose::Look),
            None => Self { baselines: named, keeping: LedgerUse::FactsOnly.into() },
        }
    }

    /// `interval` is the time to the next round. A ledger that cannot be used is the report's to tell of.
    pub fn recall(
        request: &Request,
        serving: &Serving,
        interval: Duration,
        purpose: Purpose,
    ) -> Self {
        let recall = Recall { serving, extensions: &request.extensions };
        let settings = match request.node {
            Target::Live { settings, .. } => settings,
            Target::Replayed(snapshot) => return recall.stored_in(snapshot),
        };
        let window = request
            .arguments
            .values
            .get(&serving.window_option)
            .and_then(|it| it.last()?.parse().ok());
        let pace = Pace { window: Duration::from_secs(window.unwrap_or_default()), interval };
        let open = |place: &Place| match purpose {
            Purpose::Look => ledger::look(place, pace),
            _ => ledger::begin(place, pace).map(Some),
        };
        match settings.ledger.as_ref().map(open) {
            None | Some(Ok(None)) => LedgerUse::Absent.into(),
            Some(Err(error)) => LedgerUse::Failed(format!("{error:#}")).into(),
            Some(Ok(Some(begun))) => recall.live(begun, purpose),
        }
    }
}

struct Recall<'a> {
    serving: &'a Serving,
    extensions: &'a [Extension],
}

impl Recall<'_> {
    fn stored_in(&self, snapshot: &Snapshot) -> Memory {
        let parts = snapshot.sources.get(sources::ledger::SOURCE.name);
        if !snapshot.objects(sources::ledger::kinds::LEDGER.name).is_empty() {
            self.memory(&ledger::Baselines::stored_in(snapshot), Purpose::Look)
        } else if parts.is_some_and(|it| snapshot::state_of(it).cause.is_some()) {
            LedgerUse::FactsOnly.into()
        } else {
            LedgerUse::Absent.into()
        }
    }

    fn live(&self, begun: Begun, purpose: Purpose) -> Memory {
        let of_plugins = self.comparing().flat_map(|it| &it.plugin).flat_map(|it| kinds_of(it));
        let keeper = Keeper {
            kinds: self.serving.baseline_kinds.iter().cloned().chain(of_plugins).collect(),
            keeps_devices: self
                .extensions
                .iter()
                .any(|it| takes(it, &self.serving.devices_baseline)),
            is_an_acknowledgement: matches!(purpose, Purpose::Acknowledge(_)),
            moves_baselines: !matches!(purpose, Purpose::Note),
        };
        let (is_kept, mut memory) =
            (!matches!(purpose, Purpose::Look), self.memory(&begun.baselines, purpose));
        if is_kept {
            memory.keeping.keep =
                Some(Box::new(move |changes, facts| keeper.keep(begun, changes, facts)));
        }
        memory
    }

    fn memory(&self, baselines: &ledger::Baselines, purpose: Purpose) -> Memory {
        let checks_of = |it: &Extension| Vec::from_iter(it.checks.iter().map(|it| it.name.clone()));
        let terms = RoundTerms {
            is_kept: !matches!(purpose, Purpose::Look),
            is_baseline_due: baselines.is_one_due && !matches!(purpose, Purpose::Note),
            acknowledgement: if let Purpose::Acknowledge(it) = purpose { Some(it) } else { None },
            refused_checks: self
                .extensions
                .iter()
                .filter(|it| it.plugin.is_err())
                .flat_map(checks_of)
                .collect(),
            comparing_checks: self.comparing().flat_map(checks_of).collect(),
        };
        let snapshots = [&baselines.acknowledged, &baselines.devices, &baselines.rates];
        let baseline = |(option, snapshot): (&String, &Option<Arc<Snapshot>>)| {
            Some(Baseline {
                option: option.clone(),
                file: "the ledger's baseline".into(),
                snapshot: Ok(snapshot.clone()?),
            })
        };
        let baselines = self.options().into_iter().zip(snapshots).filter_map(baseline).collect();
        Memory { baselines, keeping: LedgerUse::Whole(terms).into() }
    }

    fn options(&self) -> [&String; 3] {
        [
            &self.serving.faults_baseline,
            &self.serving.devices_baseline,
            &self.serving.rates_baseline,
        ]
    }

    /// The plugins that take a baseline.
    fn comparing(&self) -> impl Iterator<Item = &Extension> {
        self.extensions.iter().filter(|it| self.options().iter().any(|option| takes(it, option)))
    }
}

fn takes(extension: &Extension, option: &str) -> bool {
    extension.plugin.iter().flat_map(|it| &it.manifest.options).any(|it| it.name == option)
}

/// All that a plugin could ask a baseline for, but for what is slow to read and has no counter.
fn kinds_of(plugin: &Plugin) -> Vec<String> {
    let sources = plugin
        .sources
        .iter()
        .filter(|it| it.access != Access::OnRequest && it.name != sources::ledger::SOURCE.name);
    let catalogued = sources.flat_map(|it| it.kinds()).map(|it| it.name);
    let catalogued = catalogued
        .filter(|it| *it != system::kinds::VPD.name && lookups::of(it).is_none())
        .map(Into::into);
    catalogued.chain(plugin.manifest.reads.iter().map(|it| it.kind.clone())).collect()
}

struct Keeper {
    /// Those that a baseline holds.
    kinds: BTreeSet<String>,
    /// Whether a plugin counts devices by a baseline. The report itself has the ledger's cards.
    keeps_devices: bool,
    is_an_acknowledgement: bool,
    moves_baselines: bool,
}

impl Keeper {
    fn keep(self, begun: Begun, changes: &str, facts: &Inventory) -> Result<()> {
        let Some(mut changes) = serde_json::from_str::<Option<Changes>>(changes)? else {
            return begun.examine().map(drop);
        };
        let of_cards = changes.cards.iter_mut().flat_map(|it| {
            [
                &mut it.nameplate.serial_number,
                &mut it.nameplate.unique_id,
                &mut it.successor_serial_number,
            ]
        });
        let identities =
            changes.episodes.iter_mut().map(|it| &mut it.serial_number).chain(of_cards);
        identities.flatten().for_each(|it| facts.restore(it));
        let new = self.new_baselines(&begun.baselines, &changes, facts)?;
        begun.keep(changes, new)
    }

    fn new_baselines(
        &self,
        old: &ledger::Baselines,
        changes: &Changes,
        facts: &Inventory,
    ) -> Result<NewBaselines> {
        let Self { is_an_acknowledgement, keeps_devices, .. } = *self;
        let is_due = old.is_one_due || is_an_acknowledgement;
        let roles = [
            (Role::Step, is_due),
            (Role::Rise, changes.wants_baseline && !is_due),
            (Role::Acknowledged, is_an_acknowledgement),
            (Role::Devices, is_due && keeps_devices && changes.has_all_cards),
        ];
        let roles = Vec::from_iter(
            roles.into_iter().filter(|it| it.1 && self.moves_baselines).map(|it| it.0),
        );
        let reading =
            (!roles.is_empty()).then(|| facts.recorded(&self.kinds, true)).filter(is_whole);
        ensure!(
            reading.is_some() || !is_an_acknowledgement,
            "the node's counters cannot all be read, so they cannot be a baseline; see `probe-host sources`"
        );
        let acknowledged = old.acknowledged.as_ref().filter(|_| !is_an_acknowledgement);
        let lowered = acknowledged
            .and_then(|it| NewBaselines::lowered(it, &facts.recorded(&self.kinds, false)));
        Ok(NewBaselines {
            is_an_acknowledgement,
            reading: reading.map(NewBaselines::packed).transpose()?.map(|it| (it, roles)),
            lowered: lowered.map(NewBaselines::packed).transpose()?,
            drops_devices: old.devices.is_some() && !keeps_devices && changes.has_all_cards,
        })
    }
}

/// A list that was cut short would hide the rises of what it lacks.
fn is_whole(reading: &Snapshot) -> bool {
    let parts = reading.sources.get(system::SOURCE.name);
    parts.is_some_and(|parts| {
        // A vendor's file that hangs must not cost the node its baselines.
        let mut answers = parts.iter().flat_map(|it| &it.answers);
        answers.all(|it| {
            it.answer.fault.is_none() || it.question.kind == system::kinds::DECLARED_CARD.name
        })
    })
}

//! A test's actions. The time that they take is not the plugin's own.

use std::{
    sync::{Arc, Mutex},
    time::Instant,
};

use probe_host_model::finding::{Finding, Status};
use serde::Serialize;
use wasmtime::{Result, format_err};

use super::{
    Guest, ReportJob,
    api::{actions, findings, types},
};
use crate::{
    actions::Actor,
    model::Answer,
    sources::{actions::object_of, ledger::kinds::MEASUREMENT},
    threads::locked,
};

const DEVICE: &str = "test-device";

/// What a report may do with actions.
#[derive(Clone, Default)]
pub enum Acting {
    #[default]
    Forbidden,
    /// It is a test, and is shown a snapshot.
    Replayed,
    Live(Arc<Mutex<Actor>>),
}

impl Guest<ReportJob> {
    fn act<T>(&mut self, action: impl FnOnce(&mut Actor) -> anyhow::Result<T>) -> Result<T> {
        let Acting::Live(actor) = &self.job.brief.acting else {
            return Err(format_err!("it has asked for an action, and a snapshot has no devices"));
        };
        let start = Instant::now();
        let outcome = action(&mut locked(actor));
        self.budget.refund(start.elapsed());
        outcome.map_err(|error| format_err!("{error:#}"))
    }
}

fn answer<T: Serialize>(kind: &'static str, records: impl IntoIterator<Item = T>) -> types::Answer {
    let objects = records.into_iter().enumerate().map(|(number, it)| object_of(kind, number, &it));
    Answer { objects: objects.collect(), fault: None }.into()
}

fn in_words<T>(outcome: anyhow::Result<T>) -> Result<T, String> {
    outcome.map_err(|error| format!("{error:#}"))
}

impl actions::Host for Guest<ReportJob> {
    fn is_live(&mut self) -> Result<bool> {
        Ok(matches!(self.job.brief.acting, Acting::Live(_)))
    }

    fn gpus(&mut self) -> Result<types::Answer> {
        self.budget.questions.spend(1)?;
        self.act(|it| Ok(answer(DEVICE, it.gpus().devices())))
    }

    fn start_copy(
        &mut self,
        source: Option<String>,
        target: Option<String>,
        bytes: u64,
        milliseconds: u32,
    ) -> Result<()> {
        self.act(|it| it.start_copy([source, target], bytes, milliseconds))
    }

    fn is_copying(&mut self) -> Result<bool> {
        self.budget.questions.spend(1)?;
        self.act(|it| Ok(it.gpus().is_copying()))
    }

    fn finish_copy(&mut self) -> Result<types::Answer> {
        self.act(|it| Ok(answer(MEASUREMENT.name, [it.finish_copy()?])))
    }

    fn ports(&mut self, names: Vec<String>) -> Result<types::Answer> {
        self.act(|it| Ok(answer(DEVICE, it.ports(&names)?)))
    }

    fn meet(&mut self) -> Result<Result<actions::Party, String>> {
        self.act(|it| {
            it.meet().map(|party| {
                in_words(party).map(|(nodes, own)| actions::Party { nodes, place: own as u32 })
            })
        })
    }

    fn share(&mut self, note: String) -> Result<Result<Vec<Option<String>>, String>> {
        self.act(|it| it.share(note).map(in_words))
    }

    fn transfer(
        &mut self,
        flows: Vec<actions::Flow>,
        bytes: u64,
        milliseconds: u32,
    ) -> Result<Result<types::Answer, String>> {
        let flows = Vec::from_iter(
            flows
                .into_iter()
                .map(|it| [it.source, it.target].map(|(node, name)| (node as usize, name))),
        );
        self.act(|it| {
            Ok(in_words(it.transfer(&flows, bytes, milliseconds)?)
                .map(|all| answer(MEASUREMENT.name, all)))
        })
    }

    fn conclude(&mut self, device: String, finding: findings::CodedFinding) -> Result<()> {
        let mut finding = Finding::from(finding);
        finding.status =
            finding.status.min(if self.job.brief.can_fail { Status::Fail } else { Status::Warn });
        self.act(|it| it.conclude(&device, finding))
    }

    fn progress(&mut self, text: String) -> Result<()> {
        self.budget.questions.spend(1)?;
        self.act(|it| {
            it.progress(&text);
            Ok(())
        })
    }
}

//! Runs plugins, each with the imports of its kind and nothing else.

mod bindings;
mod cache;
mod compile;
mod engine;
mod imports;
pub mod limits;
mod wasi;

use std::{thread, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use wasmtime::{
    Engine, Store, Trap, UpdateDeadline,
    component::{Component, Linker},
};

pub use self::{
    bindings::exports::probe_host::api::reporter::Failure, compile::Precompiled, imports::ReportJob,
};
use self::{
    bindings::{Report, formatter::Formatter},
    imports::Guest,
    limits::{Budget, Limits},
};
use crate::{output, ownership::Guard, plugins::Plugin};

/// How often a running plugin's time is checked.
const TICK: Duration = Duration::from_millis(25);
/// Shells use the higher statuses for signals and for commands that could not run.
const MAX_STATUS: u8 = 125;

pub struct Sandbox {
    pub limits: Limits,
    pub guard: Guard,
}

impl Sandbox {
    /// Runs a report. The job comes back whatever happens, since it owns the workers.
    pub fn report(
        &self,
        plugin: &Plugin,
        job: ReportJob,
    ) -> (ReportJob, Result<Result<u8, Failure>>) {
        self.run(plugin, job, |store, component, mut linker| {
            imports::link_report(&mut linker, &plugin.sources)?;
            let report = Report::instantiate(&mut *store, component, &linker)?;
            let outcome = report.probe_host_api_reporter().call_run(&mut *store)?;
            match &outcome {
                Ok(status) => {
                    ensure!(*status <= MAX_STATUS, "its exit status {status} is above {MAX_STATUS}")
                }
                Err(Failure::Usage(message) | Failure::Incomplete(message)) => {
                    store.data_mut().charge_for(message)?
                }
            }
            Ok(outcome)
        })
    }

    pub fn format(&self, plugin: &Plugin, document: &str) -> Result<String> {
        let ((), text) = self.run(plugin, (), |store, component, mut linker| {
            imports::link_log(&mut linker)?;
            let formatter = Formatter::instantiate(&mut *store, component, &linker)?;
            let rendered =
                formatter.probe_host_api_renderer().call_render(&mut *store, document)?;
            let guest = store.data_mut();
            match rendered {
                Ok(text) => Ok(guest.budget.output.spend(text.len()).map(|()| text)?),
                Err(message) => Err(guest.charge_for(&message).map(|()| anyhow!(message))?),
            }
        });
        text
    }

    fn run<Job: Send + 'static, T>(
        &self,
        plugin: &Plugin,
        job: Job,
        call: impl FnOnce(&mut Store<Guest<Job>>, &Component, Linker<Guest<Job>>) -> Result<T>,
    ) -> (Job, Result<T>) {
        let name = &plugin.manifest.name;
        let loaded = compile::load(plugin, &self.guard)
            .and_then(|component| start_clock(component.engine()).map(|()| component));
        let component = match loaded {
            Ok(component) => component,
            Err(error) => return (job, Err(error.context(format!("cannot load plugin {name}")))),
        };
        let budget = Budget::starting_now(self.limits.clone());
        let guest = Guest { name: name.clone(), budget, wasi: None, job };
        let mut store = Store::new(component.engine(), guest);
        store.limiter(|guest| &mut guest.budget);
        store.set_hostcall_fuel(self.limits.host_call_bytes());
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|store| {
            store.data().budget.check_time().map(|()| UpdateDeadline::Continue(1))
        });
        let mut linker = Linker::new(component.engine());
        let result = if plugin.uses_wasi {
            wasi::runtime().context("cannot start WASI's thread").and_then(|runtime| {
                let _in_runtime = runtime.enter();
                wasi::link(&mut linker)?;
                let result = call(&mut store, &component, linker);
                // A sleep that was cut short may be the last thing that it did.
                store.data().budget.check_time()?;
                result
            })
        } else {
            call(&mut store, &component, linker)
        };

        let mut guest = store.into_data();
        let printed = guest.wasi.take().map(|wasi| wasi.printed()).unwrap_or_default();
        let shown = guest.charge_for(&printed).map(|()| output::note(name, &printed));
        let result = shown.map_err(Into::into).and(result);
        (guest.job, result.map_err(|error| explain(error).context(format!("plugin {name} failed"))))
    }
}

/// It ticks for as long as the engine lives.
fn start_clock(engine: &Engine) -> Result<()> {
    let engine = engine.weak();
    let tick = move || {
        while let Some(()) = engine.upgrade().map(|engine| engine.increment_epoch()) {
            thread::sleep(TICK);
        }
    };
    thread::Builder::new().spawn(tick).map(drop).context("cannot start its clock")
}

fn explain(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref::<Trap>() {
        Some(Trap::StackOverflow) => anyhow!("it recursed until its stack overflowed"),
        Some(Trap::UnreachableCodeReached) => anyhow!("it trapped, as on a panic or an abort"),
        _ => match error.downcast_ref() {
            Some(wasmtime_wasi::I32Exit(_)) => anyhow!("it called exit; it must return its status"),
            None => error,
        },
    }
}

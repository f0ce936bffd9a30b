//! Runs plugins, each with the imports of its kind and nothing else.

mod bindings;
mod cache;
mod clock;
mod compile;
pub mod compiler_process;
mod engine;
mod imports;
mod kept;
pub mod limits;
mod wasi;

use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use wasmtime::{
    Store, Trap, UpdateDeadline,
    component::{InstancePre, Linker, ResourceTableError},
};

pub use self::{
    bindings::exports::probe_host::api::reporter::Failure,
    compile::Precompiled,
    imports::{
        Acknowledgement, Acting, Brief, Checked, Earlier, Keeping, LedgerUse, ListedCheck,
        Listener, NodeResult, Peers, ReportJob, Results, RoundTerms, SharedFinding, Stage,
    },
};
use self::{
    bindings::{ReportPre, formatter::FormatterPre},
    clock::Clock,
    compile::Compiler,
    imports::Guest,
    kept::Kept,
    limits::{Budget, Limits},
};
use crate::{ownership::Guard, plugins::Plugin, sanitiser};

/// Shells use the higher statuses for signals and for commands that could not run.
const MAX_STATUS: u8 = 125;

/// Keeps each plugin compiled and linked. Every run gets a new instance and a new budget.
pub struct Sandbox {
    limits: Limits,
    is_on_stdout: bool,
    compiler: Compiler,
    clock: Clock,
    reports: Linked<ReportJob>,
    formatters: Linked<()>,
}

type Linked<Job> = Kept<blake3::Hash, InstancePre<Guest<Job>>>;

impl Sandbox {
    /// It starts no engine and no thread until a plugin runs, so workers can still be forked.
    pub fn new(limits: Limits, guard: Guard, is_on_stdout: bool) -> Self {
        let (clock, reports, formatters) = Default::default();
        Self { limits, is_on_stdout, compiler: Compiler::new(guard), clock, reports, formatters }
    }

    /// Runs a report. The job comes back whatever happens, since it owns the workers.
    pub fn report(
        &self,
        brief: Brief,
        listener: Listener,
    ) -> (ReportJob, Result<Result<u8, Failure>>) {
        let (plugin, job) = (&brief.plugin.clone(), ReportJob::new(brief));
        if plugin.is_a_test() && matches!(job.brief.acting, Acting::Forbidden) {
            return (job, Err(plugin.refusal_as_a_report()));
        }
        let link = |linker: &mut _| imports::link_report(linker, &plugin.sources);
        let linked = match self.load(plugin, job.brief.deadline, &self.reports, link) {
            Ok(linked) => linked,
            Err(error) => return (job, Err(error)),
        };
        self.run(plugin, linked, job, listener, |store, linked| {
            let Guest { job, budget, .. } = store.data_mut();
            if job.brief.is_a_check {
                budget.share_the_workers();
                job.brief.deadline.inspect(|it| budget.end_by(*it));
            }
            let report = ReportPre::new(linked)?.instantiate(&mut *store)?;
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

    pub fn format(&self, plugin: &Plugin, document: &str, listener: Listener) -> Result<String> {
        let linked = self.load(plugin, None, &self.formatters, imports::link_common)?;
        let ((), text) = self.run(plugin, linked, (), listener, |store, linked| {
            let formatter = FormatterPre::new(linked)?.instantiate(&mut *store)?;
            let rendered =
                formatter.probe_host_api_renderer().call_render(&mut *store, document)?;
            let guest = store.data_mut();
            match rendered {
                Ok(text) => {
                    Ok(guest.budget.output.spend(sanitiser::escaped_len(&text)).map(|()| text)?)
                }
                Err(message) => Err(guest.charge_for(&message).map(|()| anyhow!(message))?),
            }
        });
        text
    }

    fn load<Job: Send + 'static>(
        &self,
        plugin: &Plugin,
        deadline: Option<Instant>,
        kept: &Linked<Job>,
        link: impl FnOnce(&mut Linker<Guest<Job>>) -> wasmtime::Result<()>,
    ) -> Result<InstancePre<Guest<Job>>> {
        let linked = kept.get_or_make(plugin.digest, || {
            ensure!(
                plugin.has_code,
                "it is only a manifest, so it has no report of its own; \
                 `health`, `gpu-report` and `query` show what it reads"
            );
            let component = self.compiler.load(plugin, deadline)?;
            let mut linker = Linker::new(component.engine());
            wasi::link(&mut linker, &component)?;
            link(&mut linker)?;
            Ok(linker.instantiate_pre(&component)?)
        });
        linked.with_context(|| format!("cannot load plugin {}", plugin.manifest.name))
    }

    fn run<Job: Send + 'static, T>(
        &self,
        plugin: &Plugin,
        linked: InstancePre<Guest<Job>>,
        job: Job,
        listener: Listener,
        call: impl FnOnce(&mut Store<Guest<Job>>, InstancePre<Guest<Job>>) -> Result<T>,
    ) -> (Job, Result<T>) {
        let (name, engine) = (&plugin.manifest.name, linked.engine().clone());
        let budget = Budget::starting_now(self.limits.clone(), self.clock.clone());
        let guest = Guest {
            name: name.clone(),
            budget,
            listener,
            is_on_stdout: self.is_on_stdout,
            wasi: None,
            job,
        };
        let mut store = Store::new(&engine, guest);
        store.limiter(|guest| &mut guest.budget);
        store.set_hostcall_fuel(self.limits.host_call_bytes());
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|store| {
            store.data().budget.check_time().map(|()| UpdateDeadline::Continue(1))
        });
        let result = (self.clock.tick_for(&engine).context("cannot start its clock"))
            .and_then(|_ticking| call(&mut store, linked));

        let mut guest = store.into_data();
        let printed = guest.wasi.take().map_or(Ok(()), |wasi| guest.tell(&wasi.printed()));
        let result = printed.map_err(Into::into).and(result);
        (guest.job, result.map_err(|error| explain(error).context(format!("plugin {name} failed"))))
    }
}

fn explain(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref::<Trap>() {
        Some(Trap::StackOverflow) => anyhow!("it recursed until its stack overflowed"),
        Some(Trap::UnreachableCodeReached) => anyhow!("it trapped (a panic or an abort)"),
        _ if matches!(error.downcast_ref(), Some(ResourceTableError::Full)) => {
            anyhow!("it exceeded its limit of {} WASI handles", limits::WASI_HANDLES)
        }
        _ => error,
    }
}

//! WASI 0.2 with an empty context, for the languages whose runtimes import it whether they need it or not.

use std::time::Duration;

use tokio::runtime::{self, Runtime};
use wasmtime::{
    Result,
    component::{HasSelf, Linker, Resource, ResourceTable},
};
use wasmtime_wasi::{
    WasiCtx, WasiCtxView, WasiView,
    clocks::WasiClocksView,
    p2::{self, DynPollable, bindings::clocks::monotonic_clock, pipe::MemoryOutputPipe},
};

use super::{imports::Guest, limits};

pub struct Wasi {
    context: WasiCtx,
    table: ResourceTable,
    /// Both stdout and stderr, where a traceback goes.
    printed: MemoryOutputPipe,
}

impl Wasi {
    fn new() -> Self {
        let printed = MemoryOutputPipe::new(limits::LOG_BYTES);
        let context = (WasiCtx::builder().stdout(printed.clone()).stderr(printed.clone()))
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .max_random_size(limits::RANDOM_BYTES)
            .build();
        let mut table = ResourceTable::new();
        table.set_max_capacity(limits::WASI_HANDLES);
        Self { context, table, printed }
    }

    pub fn printed(&self) -> String {
        String::from_utf8_lossy(&self.printed.contents()).into_owned()
    }
}

/// What serves timers. Left to itself, wasmtime-wasi would start a thread for each core.
pub fn runtime() -> std::io::Result<Runtime> {
    runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()
}

pub fn link<Job: Send>(linker: &mut Linker<Guest<Job>>) -> Result<()> {
    p2::add_to_linker_sync(linker)?;
    linker.allow_shadowing(true);
    monotonic_clock::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
}

impl<Job: Send> WasiView for Guest<Job> {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let wasi = self.wasi.get_or_insert_with(Wasi::new);
        WasiCtxView { ctx: &mut wasi.context, table: &mut wasi.table }
    }
}

/// A timer is all that a plugin can wait for, and epochs do not interrupt a wait. So no timer outlasts the plugin's time.
impl<Job: Send> monotonic_clock::Host for Guest<Job> {
    fn now(&mut self) -> Result<u64> {
        self.clocks().now()
    }

    fn resolution(&mut self) -> Result<u64> {
        self.clocks().resolution()
    }

    fn subscribe_instant(&mut self, when: u64) -> Result<Resource<DynPollable>> {
        let now = self.now()?;
        self.subscribe_duration(when.saturating_sub(now))
    }

    fn subscribe_duration(&mut self, nanoseconds: u64) -> Result<Resource<DynPollable>> {
        self.budget.check_time()?;
        let left = self.budget.time_left();
        let wait = Duration::from_nanos(nanoseconds).min(left);
        self.clocks().subscribe_duration(wait.as_nanos() as u64)
    }
}

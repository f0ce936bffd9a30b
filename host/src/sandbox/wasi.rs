//! WASI 0.2 with nothing behind it, for the languages whose runtimes import it whether they need it or not.
//!
//! It has clocks, random numbers and a place to print. A plugin is never given a file or a socket, so their methods only trap.

use std::{
    thread,
    time::{Duration, Instant, SystemTime},
};

use wasmtime::{
    Result, StoreContextMut, bail,
    component::{
        Component, ComponentNamedList, ComponentType, Lift, Linker, LinkerInstance, Lower,
        Resource, ResourceTable, ResourceType, Val, types::ComponentItem,
    },
    ensure,
};

use super::{imports::Guest, limits};
use crate::plugins::api::is_wasi;

/// What WASI lets one blocking write hold.
const WRITE_BYTES: u64 = 4096;

pub struct Wasi {
    started: Instant,
    handles: ResourceTable,
    /// Both stdout and stderr, where a traceback goes.
    printed: Vec<u8>,
}

/// Every resource: a timer, or a stream, which is ready from the start.
struct ReadyAt(Duration);

type Handle = Resource<ReadyAt>;

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "a write never fails, but its type must be WASI's")]
enum StreamError {
    #[component(name = "last-operation-failed")]
    Failed(Handle),
    #[component(name = "closed")]
    Closed,
}

#[derive(ComponentType, Lower)]
#[component(record)]
struct Datetime {
    seconds: u64,
    nanoseconds: u32,
}

impl From<Duration> for Datetime {
    fn from(time: Duration) -> Self {
        Self { seconds: time.as_secs(), nanoseconds: time.subsec_nanos() }
    }
}

impl Wasi {
    pub fn printed(&self) -> String {
        String::from_utf8_lossy(&self.printed).into_owned()
    }
}

impl<Job> Guest<Job> {
    fn wasi(&mut self) -> &mut Wasi {
        self.wasi.get_or_insert_with(|| {
            let mut handles = ResourceTable::new();
            handles.set_max_capacity(limits::WASI_HANDLES);
            Wasi { started: Instant::now(), handles, printed: Vec::new() }
        })
    }

    fn now(&mut self) -> Duration {
        self.wasi().started.elapsed()
    }

    fn handle(&mut self, ready_at: Duration) -> Result<(Handle,)> {
        Ok((self.wasi().handles.push(ReadyAt(ready_at))?,))
    }

    fn print(&mut self, bytes: impl Iterator<Item = u8>) -> Result<(Result<(), StreamError>,)> {
        let printed = &mut self.wasi().printed;
        printed.extend(bytes.take(limits::LOG_BYTES + 1));
        ensure!(printed.len() <= limits::LOG_BYTES, "it printed too much");
        Ok((Ok(()),))
    }

    /// Epochs do not interrupt a wait, so none outlasts the plugin's time. Gives the places of those that are ready.
    fn wait_for_any(&mut self, handles: &[Handle]) -> Result<Vec<u32>> {
        let table = &self.wasi().handles;
        let times = handles.iter().map(|it| Ok(table.get(it)?.0)).collect::<Result<Vec<_>>>()?;
        let Some(&first) = times.iter().min() else { bail!("it waited for nothing") };
        while self.now() < first {
            thread::sleep(first.saturating_sub(self.now()).min(self.budget.time_left()));
            self.budget.check_time()?;
        }
        let now = self.now();
        Ok((0..).zip(times).filter(|(_, time)| *time <= now).map(|(place, _)| place).collect())
    }
}

fn random_bytes(count: u64) -> Result<Vec<u8>> {
    let most = limits::RANDOM_BYTES;
    ensure!(count <= most, "it exceeded its limit of {most} random bytes in one call");
    let mut bytes = vec![0; count as usize];
    getrandom::getrandom(&mut bytes)?;
    Ok(bytes)
}

fn random_number() -> Result<u64> {
    Ok(random_bytes(8)?.into_iter().fold(0, |number, byte| number << 8 | u64::from(byte)))
}

/// Defines what the component imports of WASI, at the version that it names.
pub fn link<Job: 'static>(linker: &mut Linker<Guest<Job>>, component: &Component) -> Result<()> {
    let (engine, imports) = (component.engine(), component.component_type());
    for (interface, import) in imports.imports(engine).filter(|(name, _)| is_wasi(name)) {
        let ComponentItem::ComponentInstance(items) = import.ty else { continue };
        let mut instance = linker.instance(interface)?;
        for (name, item) in items.exports(engine) {
            match item.ty {
                ComponentItem::ComponentFunc(_) => {
                    Function { instance: &mut instance, name }.link(interface)?
                }
                ComponentItem::Resource(_) => {
                    instance.resource(name, ResourceType::host::<ReadyAt>(), |mut store, it| {
                        Ok(store.data_mut().wasi().handles.delete(Handle::new_own(it)).map(drop)?)
                    })?
                }
                _ => {}
            }
        }
    }
    Ok(())
}

struct Function<'a, 'b, Job: 'static> {
    instance: &'a mut LinkerInstance<'b, Guest<Job>>,
    name: &'a str,
}

impl<Job> Function<'_, '_, Job> {
    fn is<Arguments, Results>(
        self,
        body: fn(&mut Guest<Job>, Arguments) -> Result<Results>,
    ) -> Result<()>
    where
        Arguments: ComponentNamedList + Lift + 'static,
        Results: ComponentNamedList + Lower + 'static,
    {
        self.instance.func_wrap(self.name, move |mut store, it| body(store.data_mut(), it))
    }

    /// For one that gives the same whatever it is asked.
    fn gives(self, result: Result<Val, String>) -> Result<()> {
        let body = move |mut store: StoreContextMut<_>, _, arguments: &[_], results: &mut [_]| {
            for argument in arguments {
                if let Val::Resource(borrowed) = argument {
                    borrowed.resource_drop(&mut store)?;
                }
            }
            results.fill(result.clone().map_err(wasmtime::Error::msg)?);
            Ok(())
        };
        self.instance.func_new(self.name, body)
    }

    fn link(self, interface: &str) -> Result<()> {
        let (name, is_wall_clock) = (self.name, interface.contains("/wall-clock@"));
        let (done, error) = (Val::Result(Ok(None)), |it| Val::Result(Err(Some(Box::new(it)))));
        let closed = error(Val::Variant("closed".into(), None));
        let (resource, method) = name.trim_start_matches("[method]").split_once('.').unzip();
        match (resource.unwrap_or_default(), method.unwrap_or(name)) {
            ("", "now") if is_wall_clock => self.is(|_, ()| {
                Ok((Datetime::from(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()),))
            }),
            ("", "resolution") if is_wall_clock => {
                self.is(|_, ()| Ok((Datetime::from(Duration::from_nanos(1)),)))
            }
            ("", "now") => self.is(|guest, ()| Ok((guest.now().as_nanos() as u64,))),
            ("", "resolution") => self.gives(Ok(Val::U64(1))),
            ("", "subscribe-instant") => {
                self.is(|guest, (when,)| guest.handle(Duration::from_nanos(when)))
            }
            ("", "subscribe-duration") => self.is(|guest, (wait,)| {
                let when = guest.now() + Duration::from_nanos(wait);
                guest.handle(when)
            }),
            ("", "poll") => self.is(|guest, (all,): (Vec<_>,)| Ok((guest.wait_for_any(&all)?,))),
            ("pollable", "block") => self.is(|guest, (it,)| guest.wait_for_any(&[it]).map(drop)),
            ("pollable", "ready") => self.is(|guest, (it,): (Handle,)| {
                let now = guest.now();
                Ok((guest.wasi().handles.get(&it)?.0 <= now,))
            }),

            ("", "get-random-bytes" | "get-insecure-random-bytes") => {
                self.is(|_, (count,)| Ok((random_bytes(count)?,)))
            }
            ("", "get-random-u64" | "get-insecure-random-u64") => {
                self.is(|_, ()| Ok((random_number()?,)))
            }
            ("", "insecure-seed") => self.is(|_, ()| Ok(((random_number()?, random_number()?),))),

            ("", "get-stdin" | "get-stdout" | "get-stderr" | "instance-network") => {
                self.is(|guest, ()| guest.handle(Duration::ZERO))
            }
            ("input-stream" | "output-stream", "subscribe") => {
                self.is(|guest, (_,): (Handle,)| guest.handle(Duration::ZERO))
            }
            ("input-stream", _) | ("output-stream", "splice" | "blocking-splice") => {
                self.gives(Ok(closed))
            }
            ("output-stream", "check-write") => {
                self.gives(Ok(Val::Result(Ok(Some(Box::new(Val::U64(WRITE_BYTES)))))))
            }
            ("output-stream", "write" | "blocking-write-and-flush") => {
                self.is(|guest, (_, bytes): (Handle, Vec<u8>)| guest.print(bytes.into_iter()))
            }
            ("output-stream", "write-zeroes" | "blocking-write-zeroes-and-flush") => {
                self.is(|guest, (_, count): (Handle, u64)| guest.print((0..count).map(|_| 0)))
            }
            ("output-stream", "flush" | "blocking-flush") => self.gives(Ok(done)),

            ("", "get-environment" | "get-arguments" | "get-directories") => {
                self.gives(Ok(Val::List(Vec::new())))
            }
            (
                "",
                "initial-cwd"
                | "get-terminal-stdin"
                | "get-terminal-stdout"
                | "get-terminal-stderr",
            ) => self.gives(Ok(Val::Option(None))),
            ("", "create-tcp-socket" | "create-udp-socket" | "resolve-addresses") => {
                self.gives(Ok(error(Val::Enum("access-denied".into()))))
            }
            ("", "exit" | "exit-with-code") => {
                self.gives(Err("it called exit; it must return its status".into()))
            }
            _ => self.gives(Err(format!("it called {name} of {interface}, which is not offered"))),
        }
    }
}

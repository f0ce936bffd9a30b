//! From a plugin to native code: embedded, cached, or compiled now.

use std::{num::NonZero, sync::mpsc, thread};

use anyhow::{Context, Result, anyhow};
use wasmtime::{Engine, component::Component};

use super::{cache::Key, engine, limits};
use crate::{
    ownership::Guard,
    plugins::{Origin, Plugin},
    scope::Scope,
};

/// Each thread takes address space, which `ulimit -v` rations, and more gain little.
const MAX_THREADS: usize = 4;

pub fn new_engine() -> Result<Engine> {
    Ok(engine::for_target(env!("PROBE_HOST_TARGET"))?)
}

pub fn load(engine: &Engine, plugin: &Plugin, guard: &Guard) -> Result<Component> {
    if let Origin::Builtin(builtin) = plugin.origin {
        return trust(engine, builtin.native);
    }
    let key = Key::of(engine, &plugin.wasm);
    let cached = |scope| trust(engine, &key.read(scope, guard)?).ok();
    if let Some(component) = Scope::BOTH.into_iter().find_map(cached) {
        return Ok(component);
    }
    let code = compile(engine.clone(), plugin.wasm.to_vec())?;
    key.write(Scope::User, guard, &code);
    trust(engine, &code)
}

/// A plugin that was compiled ahead of its first run.
pub struct Precompiled {
    key: Key,
    code: Vec<u8>,
}

impl Precompiled {
    pub fn of(plugin: &Plugin) -> Result<Self> {
        let engine = new_engine()?;
        let key = Key::of(&engine, &plugin.wasm);
        let code = compile(engine, plugin.wasm.to_vec())
            .with_context(|| format!("cannot load plugin {}", plugin.manifest.name))?;
        Ok(Self { key, code })
    }

    pub fn keep(&self, scope: Scope, guard: &Guard) {
        self.key.write(scope, guard, &self.code);
    }

    pub fn forget(plugin: &Plugin, scope: Scope, guard: &Guard) {
        if let Ok(engine) = new_engine() {
            Key::of(&engine, &plugin.wasm).remove(scope, guard);
        }
    }
}

#[expect(unsafe_code)]
fn trust(engine: &Engine, code: &[u8]) -> Result<Component> {
    // SAFETY: `load` passes only what wasmtime made: in our build, just now, or in an earlier run,
    // kept intact where nobody else can write.
    Ok(unsafe { Component::deserialize(engine, code) }?)
}

/// Compiles on other threads, since nothing can interrupt the compiler. They end with the process.
fn compile(engine: Engine, wasm: Vec<u8>) -> Result<Vec<u8>> {
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .panic_handler(drop)
        .build()
        .context("cannot start the compiler's threads")?;
    let (sender, receiver) = mpsc::channel();
    pool.spawn(move || drop(sender.send(engine.precompile_component(&wasm))));
    match receiver.recv_timeout(limits::COMPILE_TIME) {
        Ok(compiled) => compiled.map_err(|error| anyhow!("it is not valid WebAssembly: {error:#}")),
        Err(mpsc::RecvTimeoutError::Timeout) => {
            Err(anyhow!("compiling it takes over {} s", limits::COMPILE_TIME.as_secs()))
        }
        Err(mpsc::RecvTimeoutError::Disconnected) => Err(anyhow!("the compiler failed on it")),
    }
}

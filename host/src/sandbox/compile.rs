//! From a plugin to native code: embedded, cached, or compiled now.

use std::{num::NonZero, sync::mpsc, thread};

use anyhow::{Context, Result, anyhow};
use wasmtime::{Engine, component::Component};

use super::{cache, limits};
use crate::plugins::{Origin, Plugin};

/// Each thread takes address space, which `ulimit -v` rations, and more gain little.
const MAX_THREADS: usize = 4;

pub fn load(engine: &Engine, plugin: &Plugin) -> Result<Component> {
    if let Origin::Builtin(builtin) = plugin.origin {
        return trust(engine, builtin.native);
    }
    let entry = cache::Entry::of(engine, &plugin.wasm);
    if let Some(code) = entry.as_ref().and_then(cache::Entry::read)
        && let Ok(component) = trust(engine, &code)
    {
        return Ok(component);
    }
    let code = compile(engine.clone(), plugin.wasm.to_vec())?;
    if let Some(entry) = entry {
        // A full disk only means compiling again next time.
        let _ = entry.write(&code);
    }
    trust(engine, &code)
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

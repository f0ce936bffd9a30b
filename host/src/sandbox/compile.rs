//! From a plugin to native code: embedded, cached, or compiled now.

use std::sync::{Arc, mpsc};

use anyhow::{Context, Result, anyhow};
use wasmtime::{Config, CustomCodeMemory, Engine, component::Component};

use super::{cache::Key, engine, limits};
use crate::{
    ownership::Guard,
    plugins::{Builtin, Origin, Plugin},
    scope::Scope,
};

/// Each thread takes address space, which `ulimit -v` rations, and more gain little.
const MAX_THREADS: usize = 4;

fn config() -> Result<Config> {
    Ok(engine::config(env!("PROBE_HOST_TARGET"))?)
}

fn new_engine() -> Result<Engine> {
    Ok(Engine::new(&config()?)?)
}

/// Each plugin gets an engine of its own.
pub fn load(plugin: &Plugin, guard: &Guard) -> Result<Component> {
    if let Origin::Builtin(builtin) = plugin.origin {
        return in_place(builtin);
    }
    let engine = &new_engine()?;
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

/// Copying the code to fresh pages would take longer than most reports do.
#[expect(unsafe_code)]
fn in_place(builtin: &'static Builtin) -> Result<Component> {
    struct AlreadyExecutable;

    impl CustomCodeMemory for AlreadyExecutable {
        fn required_alignment(&self) -> usize {
            1
        }

        fn publish_executable(&self, _: *const u8, _: usize) -> wasmtime::Result<()> {
            Ok(())
        }

        fn unpublish_executable(&self, _: *const u8, _: usize) -> wasmtime::Result<()> {
            Ok(())
        }
    }

    let engine = Engine::new(config()?.with_custom_code_memory(Some(Arc::new(AlreadyExecutable))))?;
    // SAFETY: wasmtime made this code in our build, and it is mapped for good, executable and never written.
    Ok(unsafe { Component::deserialize_raw(&engine, builtin.native.into()) }?)
}

#[expect(unsafe_code)]
fn trust(engine: &Engine, code: &[u8]) -> Result<Component> {
    // SAFETY: `load` passes only what wasmtime made, just now or in an earlier run and kept intact where nobody else can write.
    Ok(unsafe { Component::deserialize(engine, code) }?)
}

/// Compiles on other threads, since nothing can interrupt the compiler. They end with the process.
fn compile(engine: Engine, wasm: Vec<u8>) -> Result<Vec<u8>> {
    let pool = crate::thread_pool(MAX_THREADS)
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

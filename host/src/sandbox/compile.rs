//! From a plugin to native code: embedded, cached, or compiled now.

use std::{
    sync::{Arc, LazyLock},
    time::Instant,
};

use anyhow::{Context, Result};
use wasmtime::{Config, CustomCodeMemory, Engine, component::Component};

use super::{cache::Key, compiler_process::compile, engine, kept::Kept};
use crate::{
    ownership::Guard,
    plugins::{Builtin, Origin, Plugin},
    scope::Scope,
};

fn config() -> Result<Config> {
    Ok(engine::config(env!("PROBE_HOST_TARGET"))?)
}

pub fn new_engine() -> Result<Engine> {
    Ok(Engine::new(&config()?)?)
}

pub struct Compiler {
    guard: Guard,
    engine: Kept<(), Engine>,
}

/// Once for the whole process, since wasmtime refuses to have the code at one address loaded twice.
fn load_builtin(builtin: &'static Builtin) -> Result<Component> {
    // An engine finds native code either in this binary or in pages of its own.
    static ENGINE: LazyLock<Kept<(), Engine>> = LazyLock::new(Kept::default);
    static LOADED: LazyLock<Kept<&str, Component>> = LazyLock::new(Kept::default);
    LOADED.get_or_make(builtin.name, || {
        let engine = ENGINE.get_or_make((), in_place_engine)?;
        #[expect(unsafe_code)]
        // SAFETY: wasmtime made this code in our build, and it is mapped for good, executable and never written.
        Ok(unsafe { Component::deserialize_raw(&engine, builtin.native().into()) }?)
    })
}

impl Compiler {
    pub fn new(guard: Guard) -> Self {
        Self { guard, engine: Kept::default() }
    }

    pub fn load(&self, plugin: &Plugin, deadline: Option<Instant>) -> Result<Component> {
        if let Origin::Builtin(builtin) = plugin.origin {
            return load_builtin(builtin);
        }
        let engine = self.engine.get_or_make((), new_engine)?;
        let key = Key::of(&engine, plugin);
        #[expect(unsafe_code)]
        // SAFETY: it gets only what wasmtime made, just now or in an earlier run and kept intact where nobody else can write.
        let trust = |code: &[u8]| unsafe { Component::deserialize(&engine, code) };
        let cached = |scope| trust(&key.read(scope, &self.guard)?).ok();
        if let Some(component) = Scope::BOTH.into_iter().find_map(cached) {
            return Ok(component);
        }
        let code = compile(&plugin.wasm.bytes()?, deadline)?;
        key.write(Scope::User, &self.guard, &code);
        Ok(trust(&code)?)
    }
}

/// A plugin that was compiled ahead of its first run.
pub struct Precompiled {
    key: Key,
    code: Vec<u8>,
}

impl Precompiled {
    pub fn of(plugin: &Plugin) -> Result<Self> {
        let key = Key::of(&new_engine()?, plugin);
        let code = compile(&plugin.wasm.bytes()?, None)
            .with_context(|| format!("cannot load plugin {}", plugin.manifest.name))?;
        Ok(Self { key, code })
    }

    pub fn keep(&self, scope: Scope, guard: &Guard) {
        self.key.write(scope, guard, &self.code);
    }

    pub fn forget(plugin: &Plugin, scope: Scope, guard: &Guard) {
        if let Ok(engine) = new_engine() {
            Key::of(&engine, plugin).remove(scope, guard);
        }
    }
}

/// Copying the code to fresh pages would take longer than most reports do.
fn in_place_engine() -> Result<Engine> {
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

    Ok(Engine::new(config()?.with_custom_code_memory(Some(Arc::new(AlreadyExecutable))))?)
}

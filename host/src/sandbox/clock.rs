//! Interrupts running plugins, so that their time can be checked.

use std::{
    io,
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use wasmtime::Engine;

use crate::{stopwatch::Stopwatch, threads::locked};

const TICK: Duration = Duration::from_millis(25);

/// One thread serves all plugins, and ends when none is running.
#[derive(Clone, Default)]
pub struct Clock(Arc<Mutex<Running>>);

#[derive(Default)]
struct Running {
    /// One for each plugin that is running.
    engines: Vec<Engine>,
    has_thread: bool,
    watch: Stopwatch,
}

/// The clock ticks for an engine for as long as this lives.
pub struct Ticking<'a>(&'a Clock, &'a Engine);

impl Clock {
    /// It does not move on while this process is stopped.
    pub fn now(&self) -> Duration {
        locked(&self.0).watch.elapsed()
    }

    pub fn tick_for<'a>(&'a self, engine: &'a Engine) -> io::Result<Ticking<'a>> {
        let mut running = locked(&self.0);
        if !running.has_thread {
            let shared = self.0.clone();
            thread::Builder::new().spawn(move || tick(&shared))?;
            running.has_thread = true;
        }
        running.engines.push(engine.clone());
        Ok(Ticking(self, engine))
    }
}

fn tick(running: &Mutex<Running>) {
    loop {
        thread::sleep(TICK);
        let mut running = locked(running);
        running.watch.lap();
        running.engines.iter().for_each(Engine::increment_epoch);
        if running.engines.is_empty() {
            running.has_thread = false;
            return;
        }
    }
}

impl Drop for Ticking<'_> {
    fn drop(&mut self) {
        let engines = &mut locked(&self.0.0).engines;
        if let Some(own) = engines.iter().position(|engine| Engine::same(engine, self.1)) {
            engines.swap_remove(own);
        }
    }
}

//! What a plugin may use. Each limit is far above what the built-ins need on the largest nodes.

use std::time::{Duration, Instant};

use wasmtime::{ResourceLimiter, Result, ensure};

pub const DEFAULT_TIME: Duration = Duration::from_secs(10);
/// An 18 MB Python component takes 12 s on one core.
pub const COMPILE_TIME: Duration = Duration::from_secs(120);
/// Over all of a plugin's memories.
pub const MEMORY_BYTES: usize = 256 << 20;
pub const MEMORIES: usize = 8;
pub const TABLES: usize = 64;
/// Over all of its tables.
pub const TABLE_ELEMENTS: usize = 100_000;
pub const INSTANCES: usize = 200;
pub const OUTPUT_BYTES: usize = 16 << 20;
pub const LOG_BYTES: usize = 1 << 20;
/// Above the output limit, so that passing that one gets its own message.
pub const HOST_CALL_BYTES: usize = 2 * OUTPUT_BYTES;
/// The host keeps every question and its answer.
pub const QUESTIONS: usize = 10_000;
pub const QUESTION_BYTES: usize = 8 << 20;

/// A quantity that a plugin uses up.
pub struct Allowance {
    what: &'static str,
    limit: usize,
    used: usize,
}

impl Allowance {
    fn new(what: &'static str, limit: usize) -> Self {
        Self { what, limit, used: 0 }
    }

    pub fn spend(&mut self, amount: usize) -> Result<()> {
        self.used = self.used.saturating_add(amount);
        ensure!(self.used <= self.limit, "it passed its limit of {}", self.describe());
        Ok(())
    }

    fn describe(&self) -> String {
        match self.limit >> 20 {
            0 => format!("{} {}", self.limit, self.what),
            mebibytes => format!("{mebibytes} MiB of {}", self.what),
        }
    }
}

/// What is left to one run of a plugin.
pub struct Budget {
    time: Duration,
    deadline: Instant,
    memory: Allowance,
    table_elements: Allowance,
    pub output: Allowance,
    pub log: Allowance,
    pub questions: Allowance,
    pub question_bytes: Allowance,
}

impl Budget {
    pub fn starting_now(time: Duration) -> Self {
        Self {
            time,
            deadline: Instant::now() + time,
            memory: Allowance::new("memory", MEMORY_BYTES),
            table_elements: Allowance::new("table elements", TABLE_ELEMENTS),
            output: Allowance::new("output", OUTPUT_BYTES),
            log: Allowance::new("messages", LOG_BYTES),
            questions: Allowance::new("questions to sources", QUESTIONS),
            question_bytes: Allowance::new("questions to sources", QUESTION_BYTES),
        }
    }

    pub fn check_time(&self) -> Result<()> {
        ensure!(
            Instant::now() < self.deadline,
            "it passed its time limit of {} s; --timeout allows more",
            self.time.as_secs_f64()
        );
        Ok(())
    }

    /// Gives back time that was not the plugin's own.
    pub fn refund(&mut self, time: Duration) {
        self.deadline += time;
    }
}

impl ResourceLimiter for Budget {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.memory.spend(desired.saturating_sub(current)).map(|()| true)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.table_elements.spend(desired.saturating_sub(current)).map(|()| true)
    }

    fn instances(&self) -> usize {
        INSTANCES
    }

    fn tables(&self) -> usize {
        TABLES
    }

    fn memories(&self) -> usize {
        MEMORIES
    }
}

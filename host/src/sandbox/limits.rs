//! What a plugin may use. Each limit is far above what the built-ins need on the largest nodes.

use std::time::{Duration, Instant};

use wasmtime::{ResourceLimiter, Result, ensure};

use super::clock::Clock;
use crate::{
    config::{Config, Rule},
    scope::Scope,
};

const DEFAULT_TIME: Duration = Duration::from_secs(10);
/// An 18 MB Python component takes 12 s on one core.
pub const COMPILE_TIME: Duration = Duration::from_secs(120);
/// The compiler's address space.
pub const COMPILE_BYTES: u64 = 2_000_000_000;
pub const NATIVE_CODE_BYTES: usize = 256 << 20;
/// Over all of a plugin's memories.
const MEMORY_BYTES: usize = 512 << 20;
pub const MEMORIES: usize = 8;
pub const TABLES: usize = 64;
/// Over all of its tables.
pub const TABLE_ELEMENTS: usize = 100_000;
pub const INSTANCES: usize = 200;
/// It must hold the metrics of eight ports with 16,000 counters each.
const OUTPUT_BYTES: usize = 128 << 20;
/// Findings, branches and metrics together.
const RECORDS: usize = 400_000;
const CELLS: usize = 2_000_000;
/// Over all the host lists that it has folded.
const LISTED_HOSTS: usize = 4_000_000;
pub const LOG_BYTES: usize = 1 << 20;
pub const WASI_HANDLES: usize = 10_000;
/// In one call.
pub const RANDOM_BYTES: u64 = 1 << 20;
/// The host keeps every question and its answer.
pub const QUESTIONS: usize = 10_000;
pub const QUESTION_BYTES: usize = 8 << 20;
const ANSWER_BYTES: usize = 256 << 20;
/// Few enough that no check can use up what a worker may send, and so cost the other checks their facts.
const ANSWER_BYTES_OF_A_CHECK: usize = 32 << 20;

/// The limits that can be set, each with the rule that set it.
#[derive(Clone)]
pub struct Limits {
    time: (Duration, Option<Rule>),
    memory: Allowance,
    output: Allowance,
}

impl Limits {
    pub fn new(timeout: Option<Duration>, config: &Config) -> Self {
        let time = timeout.unwrap_or(DEFAULT_TIME);
        Self {
            time: match config.max_time.clone() {
                Some((most, rule)) if most <= time => (most, Some(rule)),
                _ => (time, None),
            },
            memory: Allowance::new("memory", MEMORY_BYTES).under(&config.max_memory),
            output: Allowance::new("output", OUTPUT_BYTES).under(&config.max_output),
        }
    }

    /// Above the output limit, so that passing that one gets its own message.
    pub fn host_call_bytes(&self) -> usize {
        2 * self.output.limit.max(OUTPUT_BYTES)
    }
}

/// A quantity that a plugin uses up.
#[derive(Clone)]
pub struct Allowance {
    what: &'static str,
    limit: usize,
    rule: Option<Rule>,
    used: usize,
}

impl Allowance {
    fn new(what: &'static str, limit: usize) -> Self {
        Self { what, limit, rule: None, used: 0 }
    }

    /// Only the system's config can raise a limit.
    fn under(self, policy: &Option<(usize, Rule)>) -> Self {
        match policy.clone() {
            Some((limit, rule)) if limit <= self.limit || rule.scope == Scope::System => {
                Self { limit, rule: Some(rule), ..self }
            }
            _ => self,
        }
    }

    pub fn spend(&mut self, amount: usize) -> Result<()> {
        self.used = self.used.saturating_add(amount);
        ensure!(self.used <= self.limit, "it exceeded its limit of {}", self.describe());
        Ok(())
    }

    fn describe(&self) -> String {
        let rule = self.rule.as_ref().map_or(String::new(), |rule| format!(", set by {rule}"));
        // The limits that are not in bytes are round in decimal.
        match self.limit % (1 << 20) {
            0 => format!("{} MiB of {}{rule}", self.limit >> 20, self.what),
            _ => format!("{} {}", self.limit, self.what),
        }
    }
}

/// What is left to one run of a plugin.
pub struct Budget {
    time: (Duration, Option<Rule>),
    /// By `clock`.
    deadline: Duration,
    clock: Clock,
    memory: Allowance,
    table_elements: Allowance,
    pub output: Allowance,
    pub records: Allowance,
    pub cells: Allowance,
    pub listed_hosts: Allowance,
    pub answers: Allowance,
    pub log: Allowance,
    pub questions: Allowance,
    pub question_bytes: Allowance,
}

impl Budget {
    pub fn starting_now(Limits { time, memory, output }: Limits, clock: Clock) -> Self {
        Self {
            deadline: clock.now() + time.0,
            clock,
            time,
            memory,
            table_elements: Allowance::new("table elements", TABLE_ELEMENTS),
            output,
            records: Allowance::new("findings, branches, metrics and tables", RECORDS),
            cells: Allowance::new("cells of tables", CELLS),
            listed_hosts: Allowance::new("names in host lists", LISTED_HOSTS),
            answers: Allowance::new("answers from sources", ANSWER_BYTES),
            log: Allowance::new("messages", LOG_BYTES),
            questions: Allowance::new("requests to sources", QUESTIONS),
            question_bytes: Allowance::new("requests to sources", QUESTION_BYTES),
        }
    }

    pub fn share_the_workers(&mut self) {
        self.answers.limit = ANSWER_BYTES_OF_A_CHECK;
    }

    /// It still gets the moment that a sound plugin needs.
    pub fn end_by(&mut self, deadline: Instant) {
        let left =
            Duration::from_secs(deadline.saturating_duration_since(Instant::now()).as_secs() + 1);
        if left < self.time.0 {
            (self.deadline, self.time) = (self.clock.now() + left, (left, None));
        }
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_sub(self.clock.now())
    }

    pub fn check_time(&self) -> Result<()> {
        let (time, rule) = &self.time;
        ensure!(
            !self.time_left().is_zero(),
            "it exceeded its time limit of {} s{}",
            time.as_secs_f64(),
            rule.as_ref()
                .map_or("; --timeout allows more".into(), |rule| format!(", set by {rule}"))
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

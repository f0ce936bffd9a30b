//! The time that a query has for its planning, its running and its layout together.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};

const LEAST_STACK_BYTES: usize = 8 << 20;
/// SQLite merges the expressions of nested queries, so each byte of SQL can be a level of its recursion.
const STACK_BYTES_OF_A_LEVEL: usize = 2 << 10;

pub struct Deadline {
    limit: Duration,
    spent: Duration,
    stack_bytes: usize,
}

impl Deadline {
    pub fn new(sql: &str, limit: Duration) -> Self {
        let stack_bytes = LEAST_STACK_BYTES + sql.len() * STACK_BYTES_OF_A_LEVEL;
        Self { limit, spent: Duration::ZERO, stack_bytes }
    }

    /// `work` runs on a thread that is left behind when time is up, since SQLite cannot be interrupted within a function.
    pub fn run<T: Send + 'static>(
        &mut self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let (start, (sender, done)) = (Instant::now(), mpsc::channel());
        let thread = thread::Builder::new()
            .stack_size(self.stack_bytes)
            .spawn(move || drop(sender.send(work())))?;
        match done.recv_timeout(self.limit.saturating_sub(self.spent)) {
            Ok(result) => {
                self.spent += start.elapsed();
                // Workers start faster from a process with one thread.
                let _ = thread.join();
                Ok(result)
            }
            Err(RecvTimeoutError::Timeout) => bail!(
                "the query exceeded its time limit of {} s; --timeout allows more",
                self.limit.as_secs_f64()
            ),
            Err(RecvTimeoutError::Disconnected) => bail!("the query ended without a result"),
        }
    }
}

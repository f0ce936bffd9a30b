//! Time that does not pass while this process is stopped, as it is when Slurm suspends a job.
//!
//! No clock of the kernel's leaves that time out. So a wait is made in short steps, and a step that took far too long counts as one.

use std::{
    sync::mpsc::{Receiver, RecvTimeoutError},
    time::{Duration, Instant},
};

/// The longest that a caller may wait between two looks at a stopwatch.
pub const STEP: Duration = Duration::from_millis(50);
const LONGEST_REAL_STEP: Duration = Duration::from_millis(200);

pub struct Stopwatch {
    last_look: Instant,
    elapsed: Duration,
}

impl Default for Stopwatch {
    fn default() -> Self {
        Self::start()
    }
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { last_look: Instant::now(), elapsed: Duration::ZERO }
    }

    /// The time since the last look.
    pub fn lap(&mut self) -> Duration {
        let now = Instant::now();
        let gap = now - std::mem::replace(&mut self.last_look, now);
        let lap = if gap > LONGEST_REAL_STEP { STEP } else { gap };
        self.elapsed += lap;
        lap
    }

    pub fn elapsed(&mut self) -> Duration {
        self.lap();
        self.elapsed
    }

    /// The next message, unless its senders have gone or the stopwatch reaches `limit` first.
    pub fn receive<T>(
        &mut self,
        channel: &Receiver<T>,
        limit: Duration,
    ) -> Result<T, RecvTimeoutError> {
        loop {
            let left = limit.saturating_sub(self.elapsed());
            match channel.recv_timeout(left.min(STEP)) {
                Err(RecvTimeoutError::Timeout) if !left.is_zero() => {}
                outcome => return outcome,
            }
        }
    }
}

//! Keeps one read that never returns from costing more than its own value.
//!
//! A read from a sick driver can sleep where no signal reaches it. So devices are read on a thread
//! that can be abandoned: its device is then read again by a new one, without the read that stalled.

use std::{
    cell::OnceCell,
    collections::HashSet,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use crate::inventory::{Cause, Fault, Reading, Reason};

thread_local! {
    static WATCH: OnceCell<Arc<Watch>> = const { OnceCell::new() };
}

/// What the watchdog sees of one thread.
struct Watch {
    /// Reads that are not to be tried again.
    stalled: HashSet<String>,
    current: Mutex<Option<(String, Instant)>>,
}

impl Watch {
    fn current(&self) -> MutexGuard<'_, Option<(String, Instant)>> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Makes a read that may stall. Reads that share a `name` are given up together.
pub fn guard<T>(name: &str, read: impl FnOnce() -> Reading<T>) -> Reading<T> {
    let Some(watch) = WATCH.with(|watch| watch.get().cloned()) else {
        return read();
    };
    if watch.stalled.contains(name) {
        return Err(Reason::Failed.because(format!("{name} did not answer")));
    }
    *watch.current() = Some((name.into(), Instant::now()));
    let reading = read();
    *watch.current() = None;
    reading
}

pub struct Watchdog {
    patience: Duration,
    stalled: HashSet<String>,
}

impl Watchdog {
    pub fn new(patience: Duration) -> Self {
        Self { patience, stalled: HashSet::new() }
    }

    /// Reads each job and delivers its result, in order. Returns the names of the reads that stalled.
    pub fn run<Job: Send + Sync + 'static, T: Send + 'static>(
        &mut self,
        jobs: Arc<[Job]>,
        read: impl Fn(&Job) -> T + Copy + Send + 'static,
        mut deliver: impl FnMut(&Job, T),
    ) -> Result<Vec<String>, Fault> {
        let (mut next, mut stalled) = (0, Vec::new());
        while next < jobs.len() {
            let watch =
                Arc::new(Watch { stalled: self.stalled.clone(), current: Mutex::new(None) });
            let (sender, results) = mpsc::channel();
            let reader = {
                let (watch, jobs) = (watch.clone(), jobs.clone());
                move || {
                    WATCH.with(|cell| drop(cell.set(watch)));
                    // Sending fails once this thread has been abandoned.
                    jobs[next..].iter().all(|job| sender.send(read(job)).is_ok())
                }
            };
            thread::Builder::new().spawn(reader).map_err(|error| {
                Cause::Crashed.because(format!("cannot start a thread: {error}"))
            })?;

            while next < jobs.len() {
                match results.recv_timeout(self.patience / 8) {
                    Ok(result) => {
                        deliver(&jobs[next], result);
                        next += 1;
                    }
                    Err(RecvTimeoutError::Timeout) => {
                        let stall =
                            watch.current().take_if(|(_, start)| start.elapsed() >= self.patience);
                        if let Some((name, _)) = stall {
                            self.stalled.insert(name.clone());
                            stalled.push(name);
                            break;
                        }
                    }
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(Cause::Crashed.because("a reader panicked; please report this"));
                    }
                }
            }
        }
        Ok(stalled)
    }
}

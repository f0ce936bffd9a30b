//! Keeps one read that never returns from costing more than its own value.
//!
//! A read from a sick driver can sleep where no signal reaches it. So devices are read on a thread
//! that can be abandoned: its device is then read again by a new one, without the read that stalled.

use std::{
    cell::{Cell, OnceCell},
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
    static NEEDS_NETWORK_LOCK: Cell<bool> = const { Cell::new(false) };
}

/// One stall may be one device's own. A second means that the lock is held, and all would wait for it.
const STALLS_THAT_MEAN_THE_LOCK: usize = 2;

/// The reads that are not to be tried again.
#[derive(Clone, Default)]
struct Stalls {
    names: HashSet<String>,
    under_network_lock: usize,
}

struct Attempt {
    name: String,
    needs_network_lock: bool,
    start: Instant,
}

/// What the watchdog sees of one thread.
struct Watch {
    stalls: Stalls,
    current: Mutex<Option<Attempt>>,
}

impl Watch {
    fn current(&self) -> MutexGuard<'_, Option<Attempt>> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Makes a read that may stall. Reads that share a `name` are given up together.
pub fn guard<T>(name: &str, read: impl FnOnce() -> Reading<T>) -> Reading<T> {
    let Some(watch) = WATCH.with(|watch| watch.get().cloned()) else {
        return read();
    };
    let needs_network_lock = NEEDS_NETWORK_LOCK.get();
    if watch.stalls.names.contains(name) {
        return Err(Reason::Failed.because(format!("no answer from {name}")));
    }
    if needs_network_lock && watch.stalls.under_network_lock >= STALLS_THAT_MEAN_THE_LOCK {
        return Err(Reason::Failed.because(
            "the kernel's network lock seems to be held by a hung driver, so link states and ethtool facts are left out",
        ));
    }
    *watch.current() =
        Some(Attempt { name: name.into(), needs_network_lock, start: Instant::now() });
    let reading = read();
    *watch.current() = None;
    reading
}

/// Marks reads for which the kernel takes RTNL, the one lock of all interfaces.
pub fn under_network_lock<T>(reads: impl FnOnce() -> T) -> T {
    NEEDS_NETWORK_LOCK.set(true);
    let result = reads();
    NEEDS_NETWORK_LOCK.set(false);
    result
}

pub struct Watchdog {
    patience: Duration,
    stalls: Stalls,
}

impl Watchdog {
    pub fn new(patience: Duration) -> Self {
        Self { patience, stalls: Stalls::default() }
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
            let watch = Arc::new(Watch { stalls: self.stalls.clone(), current: Mutex::new(None) });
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
                            watch.current().take_if(|it| it.start.elapsed() >= self.patience);
                        if let Some(Attempt { name, needs_network_lock, .. }) = stall {
                            self.stalls.under_network_lock += usize::from(needs_network_lock);
                            self.stalls.names.insert(name.clone());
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

//! Keeps one read that never returns from costing more than its own value.
//!
//! A read from a sick driver can sleep where no signal reaches it. So devices are read on a thread
//! that can be abandoned: its device is then read again by a new one, without the read that stalled.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
    mem,
    sync::{
        Arc, Mutex,
        mpsc::{self, RecvTimeoutError, Sender},
    },
    thread,
    time::{Duration, Instant},
};

use crate::{
    model::{Cause, Fault, FaultCode, Reading, Reason},
    stopwatch::{STEP, Stopwatch},
    threads::locked,
};

thread_local! {
    static WATCH: RefCell<Option<Arc<Watch>>> = const { RefCell::new(None) };
    static DEVICE: RefCell<String> = const { RefCell::new(String::new()) };
    static NEEDS_NETWORK_LOCK: Cell<bool> = const { Cell::new(false) };
}

/// One stall may be one file's own. A second means the device, whose other reads would use up the source's time.
const STALLS_THAT_MEAN_THE_DEVICE: usize = 2;
/// Likewise one device may hang by itself. A second means that the lock is held, and all would wait for it.
const DEVICES_THAT_MEAN_THE_LOCK: usize = 2;
/// Results that the reader gathers before it wakes the watchdog.
const BATCH: usize = 32;

/// The reads that are not to be tried again.
#[derive(Clone, Default)]
struct Stalls {
    names: HashSet<String>,
    /// How many each device has had: of the reads that need no network lock, and of those that do.
    by_device: [HashMap<String, usize>; 2],
}

struct Attempt {
    name: String,
    needs_network_lock: bool,
    start: Instant,
    /// Without the time for which this process was stopped.
    waited: Duration,
}

/// What the watchdog sees of one thread.
struct Watch {
    stalls: Stalls,
    current: Mutex<Option<Attempt>>,
}

/// Makes a read that may stall. Reads that share a `name` are given up together.
pub fn guard<T>(name: &str, read: impl FnOnce() -> Reading<T>) -> Reading<T> {
    let Some(watch) = WATCH.with_borrow(Clone::clone) else {
        return read();
    };
    let needs_network_lock = NEEDS_NETWORK_LOCK.get();
    if watch.stalls.names.contains(name) {
        return Err(Reason::Failed.because(format!("no answer from {name}")));
    }
    let by_device = &watch.stalls.by_device[usize::from(needs_network_lock)];
    if needs_network_lock && by_device.len() >= DEVICES_THAT_MEAN_THE_LOCK {
        return Err(Reason::Failed.because(
            "the kernel's network lock seems to be held by a hung driver, so link states and ethtool facts are left out",
        ));
    }
    if DEVICE.with_borrow(|device| by_device.get(device) >= Some(&STALLS_THAT_MEAN_THE_DEVICE)) {
        return Err(Reason::Failed.because(
            DEVICE.with_borrow(|it| format!("{it} seems to hang, so its other files are skipped")),
        ));
    }
    *locked(&watch.current) = Some(Attempt {
        name: name.into(),
        needs_network_lock,
        start: Instant::now(),
        waited: Duration::ZERO,
    });
    let reading = read();
    *locked(&watch.current) = None;
    reading
}

/// Marks reads for which the kernel takes RTNL, the one lock of all interfaces.
pub fn under_network_lock<T>(reads: impl FnOnce() -> T) -> T {
    NEEDS_NETWORK_LOCK.set(true);
    let result = reads();
    NEEDS_NETWORK_LOCK.set(false);
    result
}

type Task = Box<dyn FnOnce() + Send>;

pub struct Watchdog {
    patience: Duration,
    stalls: Stalls,
    /// The reader, until it is abandoned.
    reader: Option<Sender<Task>>,
}

impl Watchdog {
    /// A few reads can stall before the whole source is out of time.
    pub fn within(timeout: Duration) -> Self {
        Self { patience: timeout / 5, stalls: Stalls::default(), reader: None }
    }

    /// Reads each job and delivers the results in order, some at a time. Returns the names of the reads that stalled.
    pub fn run<Job: Send + Sync + 'static, T: Send + 'static>(
        &mut self,
        jobs: Arc<[Job]>,
        device_of: fn(&Job) -> &str,
        read: impl Fn(&Job) -> T + Copy + Send + 'static,
        mut deliver: impl FnMut(&[Job], Vec<T>),
    ) -> Result<Vec<String>, Fault> {
        let (mut next, mut stalled) = (0, Vec::new());
        while next < jobs.len() {
            let watch = Arc::new(Watch { stalls: self.stalls.clone(), current: Mutex::new(None) });
            let (results, (bell, rings)) = (Arc::new(Mutex::new(Vec::new())), mpsc::channel());
            let (own_watch, own_jobs, own_results) =
                (watch.clone(), jobs.clone(), Arc::downgrade(&results));
            self.start(Box::new(move || {
                WATCH.set(Some(own_watch));
                for (count, job) in (1..).zip(&own_jobs[next..]) {
                    DEVICE.set(device_of(job).into());
                    let result = read(job);
                    // They are gone once this thread has been abandoned.
                    let Some(results) = own_results.upgrade() else { return };
                    locked(&results).push(result);
                    if count % BATCH == 0 {
                        let _ = bell.send(());
                    }
                }
            }))?;

            let mut stopwatch = Stopwatch::start();
            while next < jobs.len() {
                let rung = rings.recv_timeout(STEP.min(self.patience / 8));
                let batch = mem::take(&mut *locked(&results));
                let first = next;
                next += batch.len();
                deliver(&jobs[first..next], batch);
                if rung == Err(RecvTimeoutError::Disconnected) && next < jobs.len() {
                    return Err(Cause::Crashed
                        .because("a reader panicked")
                        .advising("please report this"));
                }
                let lap = stopwatch.lap();
                let stall = locked(&watch.current).take_if(|it| {
                    it.waited += lap.min(it.start.elapsed());
                    it.waited >= self.patience
                });
                if let Some(Attempt { name, needs_network_lock, .. }) = stall {
                    let by_device = &mut self.stalls.by_device[usize::from(needs_network_lock)];
                    *by_device.entry(device_of(&jobs[next]).into()).or_default() += 1;
                    self.stalls.names.insert(name.clone());
                    stalled.push(name);
                    self.reader = None;
                    break;
                }
            }
        }
        Ok(stalled)
    }

    fn start(&mut self, task: Task) -> Result<(), Fault> {
        let task = match &self.reader {
            Some(reader) => match reader.send(task) {
                Ok(()) => return Ok(()),
                // It has panicked.
                Err(unsent) => unsent.0,
            },
            None => task,
        };
        let (reader, later) = mpsc::channel::<Task>();
        thread::Builder::new()
            .spawn(move || [task].into_iter().chain(later).for_each(|task| task()))
            .map_err(|error| {
                Cause::Crashed
                    .because(format!("cannot start a thread: {error}"))
                    .coded(FaultCode::CannotStart)
            })?;
        self.reader = Some(reader);
        Ok(())
    }
}

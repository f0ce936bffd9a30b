//! Helpers for threads.

use std::{
    fs,
    num::NonZero,
    os::unix::fs::MetadataExt,
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
};

/// A thread for each core, up to `most`.
pub fn pool(most: usize) -> rayon::ThreadPoolBuilder {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    rayon::ThreadPoolBuilder::new().num_threads(cores.min(most))
}

/// How many threads this process has. `None` without `/proc`.
pub fn count() -> Option<u64> {
    // The folder has a link from each thread's, besides its own two.
    fs::metadata("/proc/self/task").ok()?.nlink().checked_sub(2)
}

/// For data that stays sound even if a thread panicked while it held the lock.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! Reads GPUs side by side, each on a thread that can be left behind.

use std::{sync::mpsc, thread, time::Duration};

use crate::{
    model::{Cause, Fault},
    stopwatch::Stopwatch,
};

/// The time that a worker has left for reads that may never return.
pub struct Patience(pub Duration);

impl Patience {
    /// Each job's result, or `None` if it came too late. One wait takes at most half of the time that
    /// is left, so that the other GPUs can still answer the next question.
    pub fn read_each<Job: Send + 'static, T: Send + 'static>(
        &mut self,
        jobs: impl IntoIterator<Item = Job>,
        read: impl Fn(Job) -> T + Copy + Send + 'static,
    ) -> Result<Vec<Option<T>>, Fault> {
        let (mut watch, (sender, arrivals)) = (Stopwatch::start(), mpsc::channel());
        let mut results = Vec::new();
        for (place, job) in jobs.into_iter().enumerate() {
            let sender = sender.clone();
            thread::Builder::new().spawn(move || drop(sender.send((place, read(job))))).map_err(
                |error| Cause::Denied.because(format!("cannot start a thread: {error}")),
            )?;
            results.push(None);
        }
        drop(sender);
        while let Ok((place, result)) = watch.receive(&arrivals, self.0 / 2) {
            results[place] = Some(result);
        }
        self.0 = self.0.saturating_sub(watch.elapsed());
        Ok(results)
    }
}

//! A worker that takes orders, each with a deadline of its own.

use std::time::Duration;

use probe_host_model::ledger::row;
use serde::de::DeserializeOwned;

use crate::{
    model::{Cause, Fault},
    sources::{
        Settings,
        actions::{Order, Runtime, SOURCE},
    },
    worker::{self, Ticket, Worker},
};

pub struct Operator {
    worker: Worker,
    orders: usize,
    latest: Option<Ticket>,
}

impl Operator {
    pub fn start(runtime: Runtime, settings: &Settings) -> Self {
        Self {
            worker: Worker::start(SOURCE.name, runtime as usize, settings),
            orders: 0,
            latest: None,
        }
    }

    /// It is carried out while the host does something else.
    pub fn order(&mut self, order: &Order, allowed: Duration) {
        self.orders += 1;
        self.worker.allow(allowed);
        self.latest = Some(self.worker.submit(&order.question(self.orders)));
    }

    /// Waits for the answer to the latest order.
    pub fn replies<T: DeserializeOwned>(&mut self) -> Result<Vec<T>, Fault> {
        wait_for([&mut *self]);
        let answer = self.latest.and_then(|it| self.worker.answer(it)).unwrap_or_default();
        let rows =
            answer.objects.iter().map(|it| row(it).map_err(|why| Cause::Crashed.because(why)));
        answer.fault.map_or(rows.collect(), Err)
    }

    pub fn reply<T: DeserializeOwned>(&mut self) -> Result<T, Fault> {
        self.replies()?.pop().ok_or_else(|| Cause::Crashed.because("its worker gave no answer"))
    }
}

/// Side by side, so that they share one deadline.
pub fn wait_for<'a>(operators: impl IntoIterator<Item = &'a mut Operator>) {
    let mut workers = Vec::from_iter(operators.into_iter().map(|it| &mut it.worker));
    while workers.iter().any(|it| it.is_busy()) {
        worker::advance(workers.iter_mut().map(|it| &mut **it));
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        worker::end_all([&mut self.worker].into_iter());
    }
}

/// How long a step may take, unless the user has said.
pub fn patience(settings: &Settings, usual: Duration) -> Duration {
    if settings.is_timeout_stated { settings.timeout } else { usual }
}

//! Writes a node's ledger. The report that gives the verdict decides what goes in, and `sources::ledger` reads it.

mod baselines;
mod folder;
mod rows;
mod takeover;
mod tests;
mod uplinks;

use std::{
    path::PathBuf,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    sync::mpsc,
    thread,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use probe_host_model::ledger::Changes;
use rusqlite::{Connection, TransactionBehavior};

pub use self::{
    baselines::{Baselines, NewBaselines, Pace, Role},
    folder::has_other_nodes,
    tests::keep_test,
    uplinks::keep_uplinks,
};
use crate::{
    sources::ledger::{Moment, Place, database},
    stopwatch::Stopwatch,
};

/// For opening the ledger, and again for writing it. A network file system can hang for good.
pub const PATIENCE: Duration = Duration::from_secs(4);
/// Of threads that such a file system holds.
const MAX_STUCK: usize = 2;

/// A ledger as it was before a round read the node.
pub struct Begun {
    pub baselines: Baselines,
    folder: PathBuf,
    place: Place,
    pace: Pace,
    moment: Moment,
    acknowledgements: i64,
}

/// Whether the node has a ledger, or release 1.1's files to make one of.
pub fn exists(place: &Place) -> Result<bool> {
    let place = place.clone();
    within_time(move || Ok(folder::holds_state(&place.folder())))
}

/// For a reader. `None` if the node has no ledger.
pub fn look(place: &Place, pace: Pace) -> Result<Option<Begun>> {
    let place = place.clone();
    within_time(move || {
        let folder = place.folder();
        place.has_ledger(&folder)?.then(|| Begun::read(folder, place, pace)).transpose()
    })
}

/// For a writer. It makes the ledger if there is none, or if the old one is broken.
pub fn begin(place: &Place, pace: Pace) -> Result<Begun> {
    let place = place.clone();
    within_time(move || {
        let folder = folder::claim(&place)?;
        let read = || {
            folder::provide_ledger(&folder, &place)?;
            Begun::read(folder.clone(), place.clone(), pace)
        };
        read().or_else(|error| {
            ensure!(folder::set_aside_if_broken(&folder, &place, Some(&error))?, error);
            read()
        })
    })
}

/// For a writer that is no round. `write` is given the date, and all that it does is one transaction.
fn add_to(
    place: &Place,
    write: impl FnOnce(&Connection, &str) -> Result<()> + Send + 'static,
) -> Result<()> {
    let begun = begin(place, Pace::default())?;
    within_time(move || {
        let mut database = database::open(&begun.folder)?;
        database::limit_size(&database)?;
        let step = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
        write(&step, &begun.moment.date)?;
        Ok(step.commit()?)
    })
}

impl Begun {
    fn read(folder: PathBuf, place: Place, pace: Pace) -> Result<Self> {
        let mut database = database::open(&folder)?;
        let view = database.transaction()?;
        let moment = Moment::now(&view, &place)?;
        let (baselines, acknowledgements) =
            (Baselines::read(&view, &moment, pace)?, acknowledgements(&view)?);
        Ok(Self { folder, baselines, place, pace, moment, acknowledgements })
    }

    /// For when the source could not read what this could open.
    pub fn examine(self) -> Result<bool> {
        within_time(move || folder::set_aside_if_broken(&self.folder, &self.place, None))
    }

    pub fn keep(self, changes: Changes, new: NewBaselines) -> Result<()> {
        within_time(move || {
            let written = self.write(&changes, &new);
            if let Err(error) = &written {
                folder::set_aside_if_broken(&self.folder, &self.place, Some(error))?;
            }
            written.with_context(|| format!("cannot write to {}", self.folder.display()))
        })
    }

    fn write(&self, changes: &Changes, new: &NewBaselines) -> Result<()> {
        let mut database = database::open(&self.folder)?;
        database::limit_size(&database)?;
        let step = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if acknowledgements(&step)? != self.acknowledgements {
            // What this round has seen may be just what a person has acknowledged since it began.
            ensure!(!new.is_an_acknowledgement, "another acknowledgement came between; try again");
            return Ok(());
        }
        let now = Moment::now(&step, &self.place)?;
        rows::write_moment(&step, &now)?;
        if !(changes.is_news || now.is_a_new_boot || new.has_any()) {
            // Its journal has shown that the disk still takes a write, and undoing that needs no sync.
            return Ok(step.rollback()?);
        }
        rows::write(&step, changes, new.is_an_acknowledgement)?;
        new.write(&step, &self.moment, self.pace)?;
        rows::prune(&step, &now)?;
        folder::mark_failures(&self.folder, changes.has_failures)?;
        Ok(step.commit()?)
    }
}

fn acknowledgements(database: &Connection) -> Result<i64> {
    Ok(database.query_row("SELECT acknowledgements FROM node", [], |row| row.get(0))?)
}

fn within_time<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    static RUNNING: AtomicUsize = AtomicUsize::new(0);
    let late = || anyhow!("the state folder has not answered in {} s", PATIENCE.as_secs());
    ensure!(RUNNING.load(Relaxed) < MAX_STUCK, late());
    let (sender, outcome) = mpsc::channel();
    let thread = thread::Builder::new().spawn(move || {
        RUNNING.fetch_add(1, Relaxed);
        let outcome = work();
        RUNNING.fetch_sub(1, Relaxed);
        drop(sender.send(outcome));
    });
    let thread = thread.context("cannot start a thread")?;
    let outcome = Stopwatch::start().receive(&outcome, PATIENCE).map_err(|_| late())?;
    // Workers start faster in a process with one thread.
    drop(thread.join());
    outcome
}

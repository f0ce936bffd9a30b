//! Killed workers that had not gone when we stopped waiting. They are collected once the kernel lets them go.

use std::sync::Mutex;

use nix::{
    sys::wait::{WaitPidFlag, WaitStatus, waitpid},
    unistd::Pid,
};

use crate::threads::locked;

/// A source's name, and the index of one of its parts.
pub type PartId = (String, usize);

static ABANDONED: Mutex<Vec<(Pid, PartId)>> = Mutex::new(Vec::new());

pub fn add(worker: Pid, part: PartId) {
    locked(&ABANDONED).push((worker, part));
}

/// Collects those that have gone, without waiting, and counts the rest of one part.
pub fn still_held(part: &PartId) -> usize {
    let mut abandoned = locked(&ABANDONED);
    abandoned
        .retain(|(id, _)| waitpid(*id, Some(WaitPidFlag::WNOHANG)) == Ok(WaitStatus::StillAlive));
    abandoned.iter().filter(|(_, own)| own == part).count()
}

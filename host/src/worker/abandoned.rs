//! Killed workers that had not gone when we stopped waiting. They are collected once the kernel lets them go.

use std::sync::Mutex;

use nix::{
    sys::wait::{WaitPidFlag, WaitStatus, waitpid},
    unistd::Pid,
};

use crate::threads::locked;

static ABANDONED: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

pub fn add(worker: Pid) {
    locked(&ABANDONED).push(worker);
}

/// Does not wait.
pub fn collect() {
    let is_there =
        |&id: &Pid| waitpid(id, Some(WaitPidFlag::WNOHANG)) == Ok(WaitStatus::StillAlive);
    locked(&ABANDONED).retain(is_there);
}

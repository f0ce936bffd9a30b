//! Ends the processes that a vendor's library starts.
#![expect(unsafe_code)]

use std::{
    fs,
    io::{self, PipeReader, PipeWriter},
    os::fd::AsRawFd,
};

use nix::{
    errno::Errno,
    libc,
    sys::signal::{Signal, kill, killpg},
    unistd::Pid,
};

/// Linux's number for it, which libc lacks.
const F_SETSIG: libc::c_int = 10;

/// Has the kernel kill a process group when this is closed, even if that is because the host was killed.
pub struct Tether {
    _ends: (PipeReader, PipeWriter),
}

impl Tether {
    pub fn to(group: Pid) -> io::Result<Self> {
        let ends = io::pipe()?;
        // Whichever end is closed first raises the signal on the other.
        for end in [ends.0.as_raw_fd(), ends.1.as_raw_fd()] {
            for (command, value) in [
                (libc::F_SETOWN, -group.as_raw()),
                (F_SETSIG, libc::SIGKILL),
                (libc::F_SETFL, libc::O_ASYNC),
            ] {
                // SAFETY: the descriptor is open, and each of these commands takes an integer.
                Errno::result(unsafe { libc::fcntl(end, command, value) })?;
            }
        }
        Ok(Self { _ends: ends })
    }
}

/// Kills a worker, its group, and the daemons that have left that group. The worker adopts those, so they are still below it.
pub fn kill_with(worker: Pid) {
    let mut found = children_of(worker);
    // These fail only for a process that has gone already.
    while let Some(process) = found.pop() {
        found.extend(children_of(process));
        let _ = kill(process, Signal::SIGKILL);
    }
    let _ = killpg(worker, Signal::SIGKILL);
}

fn children_of(process: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let lists = threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok());
    let list = String::from_iter(lists);
    list.split_whitespace().filter_map(|it| it.parse().ok()).map(Pid::from_raw).collect()
}

//! Makes reads that a file server can hold for good. Any number of them share one deadline, and none is made again
//! while an earlier worker is still stuck in it.
//!
//! A reader holds a shared lock on one byte of `/dev/null`, which the read's name chooses. The lock outlasts a worker
//! that has been killed and cannot end, and so shows every later worker what is stuck, whichever command started it.

use std::{
    fs, io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::Duration,
};

use nix::{
    fcntl::{FcntlArg, fcntl},
    libc,
    unistd::geteuid,
};

use crate::stopwatch::Stopwatch;

/// With no result for so long, the readers may all be stuck, and as many more join them.
const STALL: Duration = Duration::from_millis(20);
const MAX_READERS: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Silence {
    NoAnswer,
    /// All readers were stuck in other reads.
    NotAsked,
}

/// Each job has a name that is the same in every run. Those that stand first are read first.
pub fn read_each<Job: Send + Sync + 'static, T: Send + 'static>(
    jobs: Vec<(String, Job)>,
    patience: Duration,
    read: fn(&Job) -> T,
) -> Vec<Result<T, Silence>> {
    let (jobs, next) = (Arc::new(jobs), Arc::new(AtomicUsize::new(0)));
    let (sender, arrivals) = mpsc::channel();
    let start_a_reader = || {
        let (jobs, next, sender) = (jobs.clone(), next.clone(), sender.clone());
        let reader = move || {
            while let place = next.fetch_add(1, Relaxed)
                && let Some((name, job)) = jobs.get(place)
                && sender.send((place, unless_stuck(name, || read(job)))).is_ok()
            {}
        };
        // With fewer readers, more jobs are not asked.
        drop(thread::Builder::new().spawn(reader));
    };
    let mut results = Vec::from_iter(jobs.iter().map(|_| None));
    let (mut watch, mut readers, mut missing) = (Stopwatch::start(), 1, jobs.len());
    start_a_reader();
    while missing > 0 && watch.elapsed() < patience {
        if let Ok((place, result)) = arrivals.recv_timeout(STALL) {
            (results[place], missing) = (result, missing - 1);
        } else {
            let more = readers
                .min(MAX_READERS - readers)
                .min(jobs.len().saturating_sub(next.load(Relaxed)));
            (0..more).for_each(|_| start_a_reader());
            readers += more;
        }
    }
    let asked = next.swap(jobs.len(), Relaxed);
    let silence = |place| if place < asked { Silence::NoAnswer } else { Silence::NotAsked };
    results.into_iter().enumerate().map(|(place, it)| it.ok_or(silence(place))).collect()
}

/// A worker's standard input is `/dev/null`.
fn unless_stuck<T>(name: &str, read: impl FnOnce() -> T) -> Option<T> {
    let digest = *blake3::hash(name.as_bytes()).as_bytes().first_chunk()?;
    let byte = |l_type: libc::c_int| libc::flock {
        l_type: l_type as _,
        l_whence: libc::SEEK_SET as _,
        l_start: (u64::from_le_bytes(digest) >> 2) as _,
        l_len: 1,
        l_pid: 0,
    };
    let mut held = byte(libc::F_WRLCK);
    if fcntl(io::stdin(), FcntlArg::F_GETLK(&mut held)).is_ok()
        && held.l_pid > 0
        && is_our_corpse(held.l_pid)
    {
        return None;
    }
    let _ = fcntl(io::stdin(), FcntlArg::F_SETLK(&byte(libc::F_RDLCK)));
    let result = read();
    let _ = fcntl(io::stdin(), FcntlArg::F_SETLK(&byte(libc::F_UNLCK)));
    Some(result)
}

/// Any user can take such a lock, and a worker that is alive may only be a moment ahead of us.
fn is_our_corpse(process: libc::pid_t) -> bool {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let field =
        |label| status.lines().find_map(|it| it.strip_prefix(label))?.split_whitespace().next();
    field("State:") == Some("Z") && field("Uid:") == Some(&geteuid().to_string())
}

#[test]
fn reads_that_hang_share_one_deadline_and_cost_the_others_nothing() {
    let jobs = Vec::from_iter((0..60).map(|number| (format!("test {number}"), number)));
    let results = read_each(jobs, Duration::from_secs(2), |number| {
        if number % 3 == 0 {
            thread::sleep(Duration::MAX);
        }
        *number
    });
    let expected = (0..60).map(|it| if it % 3 == 0 { Err(Silence::NoAnswer) } else { Ok(it) });
    assert!(results.into_iter().eq(expected));
}

//! How much of the node is in use.

use super::{devices::Device, kernel, sysfs::Dir};
use crate::model::{Attribute, Reading, kind};

kind! {
    /// How much of the node is in use.
    USAGE = "usage", since "1.2", fn rows(proc: &Reading<Dir>) {
        /// The load average over 5 minutes.
        load: f64, State + Drifts = proc.clone().and_then(|proc| proc.parse("loadavg", |text| text.split(' ').nth(1)?.parse().ok().filter(|it: &f64| it.is_finite())));
        /// The memory that the kernel can use.
        memory: u64 ["bytes"], State + Drifts = meminfo(proc, "MemTotal:");
        /// What a new job could get of it.
        available_memory: u64 ["bytes"], State + Drifts = meminfo(proc, "MemAvailable:");
        /// All swap space.
        swap: u64 ["bytes"], State + Drifts = meminfo(proc, "SwapTotal:");
        /// What is free of it.
        free_swap: u64 ["bytes"], State + Drifts = meminfo(proc, "SwapFree:");
        /// The files that are open.
        open_files: u64, State + Drifts = word(proc, "sys/fs/file-nr", 0);
        /// How many may be.
        max_open_files: u64, State + Drifts = word(proc, "sys/fs/file-nr", 2);
        /// The processes and their threads.
        tasks: u64, State + Drifts = word(proc, "loadavg", 4);
        /// How many there are ids for.
        max_tasks: u64, State + Drifts = word(proc, "sys/kernel/pid_max", 0);
    }
}

pub fn read(machine: &Device) -> Vec<Attribute> {
    rows(&kernel::proc(&machine.dir))
}

/// `loadavg` has the running tasks and all tasks as `1/234`.
fn word(proc: &Reading<Dir>, file: &str, place: usize) -> Reading<u64> {
    proc.clone()?.parse(file, |text| text.split([' ', '\t', '/']).nth(place)?.parse().ok())
}

pub fn meminfo(proc: &Reading<Dir>, label: &str) -> Reading<u64> {
    proc.clone()?.parse("meminfo", |text| {
        let line = text.lines().find_map(|line| line.strip_prefix(label))?;
        line.split_whitespace().next()?.parse::<u64>().ok()?.checked_mul(1024)
    })
}

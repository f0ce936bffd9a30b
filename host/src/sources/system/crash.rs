//! The latest panic that the kernel has left in pstore. Its text is the kernel's log, so only its date is given.

use std::{fs, os::unix::fs::MetadataExt};

use super::{
    devices::Device,
    sysfs::{self, Dir},
};
use crate::model::{Object, Reading, kind};

/// systemd moves the records from the first to the second at each boot, and sorts them into folders.
const PLACES: [(&str, usize); 2] = [("sys/fs/pstore", 0), ("var/lib/systemd/pstore", 2)];
/// Of each folder. A node that panics for ever fills them.
const MAX_NAMES: usize = 256;
const HEAD_BYTES: u64 = 1024;

#[derive(Clone)]
struct Record {
    time: u64,
    file: String,
    head: Vec<u8>,
}

kind! {
    /// The latest panic that pstore has a record of. Only root can read it.
    CRASH = "kernel-panic", since "1.2", fn rows(record: &Reading<Record>) {
        /// When it was recorded, since 1970.
        time: u64 ["s"], State + Drifts = record.clone().map(|it| it.time);
        /// The file that has the end of the kernel's log.
        file: String, State + Drifts = record.clone().map(|it| it.file);
        /// It tells this record from others, wherever the file is moved.
        digest: String, State + Drifts + ModelName = record.clone().map(|it| blake3::hash(&it.head).to_hex()[..16].into());
    }
}

pub fn read(machine: &Device) -> Vec<Object> {
    let (root, mut records) = (machine.dir.top(), Vec::new());
    let outcome = PLACES.iter().try_for_each(|(place, depth)| {
        root.follow(place).map_or(Ok(()), |folder| collect(&folder, *depth, &mut records))
    });
    // The object tells of a folder that is closed. It is no gap in the kernel's lists.
    root.take_unlisted();
    let latest = outcome.map(|()| records.into_iter().max_by_key(|it| it.time)).transpose();
    Vec::from_iter(latest.map(|it| CRASH.object(CRASH.name.into(), None, rows(&it))))
}

fn collect(folder: &Dir, depth: usize, records: &mut Vec<Record>) -> Reading<()> {
    let mut names = folder.entries().map_err(|error| sysfs::absence(folder.path(), &error))?;
    names.sort();
    for name in names.iter().rev().take(MAX_NAMES).filter_map(|it| it.to_str()) {
        let path = folder.path().join(name);
        let Ok(metadata) = fs::symlink_metadata(&path) else { continue };
        if let Some(below) = folder.follow(name).filter(|_| metadata.is_dir() && depth > 0) {
            collect(&below, depth - 1, records)?;
        } else if metadata.is_file() && name.starts_with("dmesg-") {
            let head = folder.bytes(name, HEAD_BYTES)?;
            // As in `Panic#1 Part1`. The first part has the log's last lines.
            let title = head.split(|&it| it == b'\n').next().unwrap_or_default().trim_ascii();
            if title.starts_with(b"Panic#") && title.ends_with(b" Part1") {
                let below_root = path.strip_prefix(folder.top().path()).unwrap_or(&path);
                let (time, file) =
                    (metadata.mtime().unsigned_abs(), format!("/{}", below_root.display()));
                records.push(Record { time, file, head });
            }
        }
    }
    Ok(())
}

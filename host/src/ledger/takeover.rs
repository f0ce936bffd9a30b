//! Takes over the state folder of release 1.1, which held three baselines as files.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::Connection;

use super::{Pace, Role, baselines, rows};
use crate::{
    input,
    snapshot::{self, format},
    sources::ledger::{Moment, Place},
};

const DEVICES: &str = "devices.json.zst";

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let is_its = |name: &str| {
        name == DEVICES || name.starts_with("acknowledged-") || name.starts_with("recent-")
    };
    let mut files = input::files_in(folder, "zst").unwrap_or_default();
    files.retain(|it| it.file_name().and_then(|it| it.to_str()).is_some_and(is_its));
    files
}

pub fn owner_of(folder: &Path) -> Option<String> {
    format::read_label(&folder.join(DEVICES)).ok()?.node
}

/// Gives the files that are of no more use, and one that could not be read.
pub fn take_over(
    database: &Connection,
    folder: &Path,
    place: &Place,
) -> Result<(Vec<PathBuf>, Option<PathBuf>)> {
    let (files, now) = (files_in(folder), Moment::now(database, place)?);
    if !files.is_empty() {
        rows::write_moment(database, &now)?;
    }
    // Counts and the log begin again with each boot.
    let boot = &blake3::hash(now.boot_id.as_bytes()).to_hex()[..8];
    let (mut taken, mut broken) = (Vec::new(), None);
    for file in files {
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let role = match name.split_once('-') {
            None => Role::Devices,
            Some((_, rest)) if !rest.starts_with(boot) => {
                taken.push(file);
                continue;
            }
            Some(("recent", _)) => Role::Step,
            Some(_) => Role::Acknowledged,
        };
        let read = input::read_regular(&file, snapshot::MAX_BYTES)
            .and_then(|bytes| Ok((baselines::unpacked(bytes.clone())?.moment()?, bytes)));
        match read {
            Ok((time, bytes)) => {
                let age = now.wall.duration_since(time).unwrap_or_default().as_secs_f64();
                baselines::insert(
                    database,
                    role,
                    (now.boot, now.tick - age, Pace::default().window.as_secs_f64()),
                    &bytes,
                )?;
                taken.push(file);
            }
            Err(_) => broken = Some(file),
        }
    }
    Ok((taken, broken))
}

//! The folders that a pattern names.

use std::{
    collections::HashSet,
    io::{self, ErrorKind},
};

use super::files::Files;
use crate::{
    model::{Cause, Fault},
    sources::system::sysfs::Dir,
};

/// At any level of a pattern. The links in sysfs form circles, so each `*` can multiply them.
const MAX_FOLDERS: usize = 4096;
const WILDCARDS: [char; 2] = ['*', '#'];

#[derive(Clone)]
pub struct Folder {
    /// The names that each `*` and `#` stood in. With none, the last name of the pattern.
    pub name: String,
    /// Its real path, by which the watchdog knows a device that hangs.
    pub id: String,
    pub dir: Dir,
}

/// In order, without the excluded ones, and without those that a link has led out of bounds.
/// A folder that several paths lead to counts once.
pub fn matching(patterns: &[String], files: &Files) -> Result<Vec<Folder>, Fault> {
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    for pattern in patterns {
        all.extend(
            matching_one(pattern, files)?.into_iter().filter(|it| seen.insert(it.id.clone())),
        );
    }
    Ok(all)
}

fn matching_one(pattern: &str, files: &Files) -> Result<Vec<Folder>, Fault> {
    let steps = Vec::from_iter(pattern.trim_end_matches('/').split('/').skip(2));
    let mut found = vec![(Vec::new(), files.sys().clone())];
    for step in &steps {
        let mut below = Vec::new();
        for (matched, dir) in &found {
            let unlisted = |error: io::Error| {
                let is_denied = error.kind() == ErrorKind::PermissionDenied;
                let cause = if is_denied { Cause::Denied } else { Cause::Failed };
                cause.because(format!("cannot list {}: {error}", dir.path().display()))
            };
            for name in names_in(dir, step).map_err(unlisted)? {
                let next = dir.try_follow(&name).map_err(unlisted)?;
                let Some(next) = next.filter(|it| it.path().is_dir() && files.admit(it).is_ok())
                else {
                    continue;
                };
                let own = step.contains(WILDCARDS).then_some(name);
                below.push((Vec::from_iter(matched.iter().cloned().chain(own)), next));
            }
            if below.len() > MAX_FOLDERS {
                let excess =
                    format!("{pattern} names more than the limit of {MAX_FOLDERS} folders");
                return Err(Cause::Failed.because(excess));
            }
        }
        found = below;
    }
    let folder = |(matched, dir): (Vec<String>, Dir)| Folder {
        name: if matched.is_empty() { steps[steps.len() - 1].into() } else { matched.join("/") },
        id: dir.path().display().to_string(),
        dir,
    };
    Ok(found.into_iter().map(folder).collect())
}

fn names_in(dir: &Dir, step: &str) -> io::Result<Vec<String>> {
    if !step.contains(WILDCARDS) {
        return Ok(vec![step.into()]);
    }
    let names = dir.entries()?.into_iter().filter_map(|name| name.into_string().ok());
    let mut names = Vec::from_iter(names.filter(|name| fits(step, name)));
    alphanumeric_sort::sort_str_slice(&mut names);
    Ok(names)
}

fn fits(pattern: &str, name: &str) -> bool {
    let name = name.as_bytes();
    // For each length of the name's start, whether the pattern so far fits that.
    let mut fitting = Vec::from_iter((0..=name.len()).map(|length| length == 0));
    for sign in pattern.bytes() {
        let mut next = vec![sign == b'*' && fitting[0]];
        for (index, &byte) in name.iter().enumerate() {
            next.push(match sign {
                b'*' => fitting[index + 1] || next[index],
                b'#' => byte.is_ascii_digit() && (fitting[index] || next[index]),
                _ => byte == sign && fitting[index],
            });
        }
        fitting = next;
    }
    fitting[name.len()]
}

#[test]
fn a_star_is_any_part_of_a_name_and_a_hash_is_a_number() {
    for (pattern, name) in [
        ("*", "a"),
        ("card*", "card"),
        ("*-*-1", "card0-DP-1"),
        ("a*a", "aa"),
        ("accel#", "accel10"),
    ] {
        assert!(fits(pattern, name), "{pattern}");
    }
    for (pattern, name) in [
        ("card*", "renderD128"),
        ("a*a", "a"),
        ("*-*-1", "card0-1"),
        ("accel#", "accel_controlD0"),
        ("accel#", "accel"),
    ] {
        assert!(!fits(pattern, name), "{pattern}");
    }
}

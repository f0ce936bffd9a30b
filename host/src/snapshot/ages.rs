//! Which of many snapshots still speak for their nodes.

use std::{
    collections::HashMap,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use anyhow::Result;

use super::folder::{self, Labelled};
use crate::{hostlist, output, sanitiser};

/// Collecting a cluster's snapshots takes far less.
const MOST_APART: Duration = Duration::from_hours(24);
/// Clocks that are kept in step differ by far less.
const MOST_AHEAD: Duration = Duration::from_mins(5);

/// Why a snapshot may not show its node as it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    /// As when the node is down, and an earlier run's file is left in place.
    Old,
    Future,
}

impl Doubt {
    pub fn words(self) -> &'static str {
        match self {
            Self::Old => "over a day older than most of the others",
            Self::Future => "dated over a day in the future, and so of no known age",
        }
    }
}

/// For each time, in their order.
pub fn doubts(times: &[Option<SystemTime>]) -> Vec<Option<Doubt>> {
    let now = SystemTime::now();
    let mut all = Vec::from_iter(times.iter().flatten().copied());
    all.sort();
    // If all are ahead, it is this machine's clock that is wrong.
    let past = Some(all.partition_point(|it| *it <= now + MOST_AHEAD)).filter(|&count| count > 0);
    let usual = all.get(past.unwrap_or(all.len()) / 2).copied();
    let doubt = |time: &Option<SystemTime>| match (time.as_ref()?, usual?) {
        (time, usual) if *time + MOST_APART < usual => Some(Doubt::Old),
        (time, usual) => (*time > usual.max(now) + MOST_APART).then_some(Doubt::Future),
    };
    times.iter().map(doubt).collect()
}

/// Names the nodes that have each doubt.
pub fn warn_of(nodes: impl Iterator<Item = (String, Doubt)>) {
    let nodes = Vec::from_iter(nodes);
    for doubt in [Doubt::Old, Doubt::Future] {
        let list = hostlist::fold(nodes.iter().filter(|it| it.1 == doubt).map(|it| &*it.0));
        if !list.is_empty() {
            output::warn(format_args!(
                "the snapshots of {} are {}",
                sanitiser::line(&list),
                doubt.words()
            ));
        }
    }
}

/// Each node's latest snapshot, and the broken files, in the order of the files.
pub struct Latest(pub Vec<(Labelled, Option<Doubt>)>);

impl Latest {
    /// Says what it leaves out and what it doubts. `shown` gives a node's name for that.
    pub fn among(files: &[PathBuf], shown: impl Fn(&str) -> String) -> Result<Self> {
        let (mut labels, now) = (folder::labels_of(files)?, SystemTime::now());
        // One from the future would hide all that are taken until then.
        let rank = |it: &Labelled| (it.time.is_some_and(|time| time <= now + MOST_AHEAD), it.time);
        let mut best = HashMap::<String, Labelled>::new();
        for label in labels.iter().filter(|it| it.time.is_some()) {
            if best.get(&label.node).is_none_or(|it| rank(label) > rank(it)) {
                best.insert(label.node.clone(), label.clone());
            }
        }
        labels.retain(|it| it.time.is_none() || best[&it.node].file == it.file);
        if let count @ 1.. = files.len() - labels.len() {
            output::warn(format_args!(
                "some nodes have several snapshots, so {count} that are not the latest are left out"
            ));
        }
        let doubts = doubts(&Vec::from_iter(labels.iter().map(|it| it.time)));
        let latest = Vec::from_iter(labels.into_iter().zip(doubts));
        warn_of(
            latest.iter().filter_map(|(it, doubt)| doubt.map(|doubt| (shown(&it.node), doubt))),
        );
        Ok(Self(latest))
    }

    pub fn files(&self) -> Vec<PathBuf> {
        self.0.iter().map(|(it, _)| it.file.clone()).collect()
    }
}

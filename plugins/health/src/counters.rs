//! How far counters have risen since the snapshot of `--since`.

use std::collections::BTreeMap;

use probe_host_sdk::{Earlier, Kind, Object, Value, catalogue::system::kernel};

use crate::{node::Node, verdict::Verdict};

pub struct Baseline {
    pub hours: f64,
    objects: BTreeMap<String, Object>,
    has_rebooted: bool,
}

pub enum Change {
    Rose(u64),
    /// It began again, and has counted this much since.
    Reset(u64),
    /// The snapshot lacks it.
    Unknown,
}

impl Baseline {
    /// `None` without `--since`.
    pub fn of(kind: Kind, node: &Node, verdict: &mut Verdict) -> Option<Self> {
        let earlier = Earlier::named_by("since")?;
        let then = earlier.all(kernel::KIND).objects.pop();
        let boots = [&then, &node.facts.kernel].map(|it| it.as_ref()?.get(kernel::BOOT_ID));
        let objects = verdict.take(earlier.all(kind)).into_iter().map(|it| (it.id.clone(), it));
        Some(Self {
            hours: earlier.seconds_ago as f64 / 3600.0,
            objects: objects.collect(),
            has_rebooted: matches!(boots, [Some(then), Some(now)] if then != now),
        })
    }

    pub fn change(&self, object: &Object, key: &str, now: u64) -> Change {
        match self.objects.get(&object.id).and_then(|then| count(then, key)) {
            Some(then) if then <= now && !self.has_rebooted => Change::Rose(now - then),
            Some(_) => Change::Reset(now),
            None => Change::Unknown,
        }
    }
}

pub fn count(object: &Object, key: &str) -> Option<u64> {
    if let Value::Unsigned(count) = object.value(key)? { Some(*count) } else { None }
}

/// For errors that are never excusable: the new ones if there is a baseline, else all, and which it is.
pub fn new_errors(
    baseline: Option<&Baseline>,
    object: &Object,
    key: &str,
) -> Option<(u64, &'static str)> {
    let total = count(object, key)?;
    Some(match baseline.map(|baseline| baseline.change(object, key, total)) {
        Some(Change::Rose(rise)) => (rise, "since the snapshot"),
        _ => (total, "since the driver loaded"),
    })
}

//! The snapshots for rates and flaps. A file's name says all that is needed to choose among them.

use std::time::{Duration, SystemTime};

pub const PREFIX: &str = "recent-";
/// So a flap is seen for at least seven eighths of a window.
const SNAPSHOTS_IN_A_WINDOW: u32 = 8;

#[derive(Clone, Copy, Default)]
pub struct Pace {
    pub window: Duration,
    /// From one round to the next. A flap must be gone by the last round within its window.
    pub interval: Duration,
}

/// What a round is to do.
pub struct Plan<'a> {
    pub baseline: Option<&'a str>,
    /// From another boot, from the future, or of no more use to the process that took them.
    pub stale: Vec<&'a str>,
    pub is_one_due: bool,
}

struct Recent<'a> {
    name: &'a str,
    age: Duration,
    /// Processes with different windows can share a folder.
    life: Duration,
}

impl Pace {
    /// Past this, what has risen since a snapshot may be long over, and must drain no node.
    fn life(self) -> Duration {
        2 * self.window + self.interval
    }

    pub fn name(self, boot: &str, time: SystemTime) -> String {
        let time = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        format!("{PREFIX}{boot}-{}-{}.json.zst", time.as_micros(), self.life().as_micros())
    }

    /// The baseline is the oldest within the window, or else the latest.
    pub fn plan<'a>(
        self,
        names: impl Iterator<Item = &'a str>,
        boot: &str,
        now: SystemTime,
    ) -> Plan<'a> {
        let (mut kept, mut stale) = (Vec::new(), Vec::new());
        for name in names.filter(|name| name.starts_with(PREFIX)) {
            match Recent::named(name, boot, now).filter(|it| it.age <= it.life) {
                Some(recent) => kept.push(recent),
                None => stale.push(name),
            }
        }
        kept.retain(|it| it.age <= self.life());
        kept.sort_by_key(|it| it.age);
        let baseline =
            kept.iter().rfind(|it| it.age + self.interval <= self.window).or(kept.first());
        let serves = |it: &Recent| {
            it.age < self.window / SNAPSHOTS_IN_A_WINDOW && it.life >= 2 * self.window
        };
        Plan { baseline: baseline.map(|it| it.name), stale, is_one_due: !kept.iter().any(serves) }
    }
}

impl<'a> Recent<'a> {
    fn named(name: &'a str, boot: &str, now: SystemTime) -> Option<Self> {
        let numbers = name
            .strip_prefix(&format!("{PREFIX}{boot}-"))?
            .strip_suffix(".json.zst")?
            .split_once('-')?;
        let [time, life] =
            <[&str; 2]>::from(numbers).map(|it| it.parse().ok().map(Duration::from_micros));
        Some(Self {
            name,
            age: now.duration_since(SystemTime::UNIX_EPOCH.checked_add(time?)?).ok()?,
            life: life?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pace(window: u64, interval: u64) -> Pace {
        Pace { window: Duration::from_secs(window), interval: Duration::from_secs(interval) }
    }

    fn at(second: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(second)
    }

    /// Runs a round, and gives the time of its baseline.
    fn round(pace: Pace, second: u64, files: &mut Vec<(String, u64)>) -> Option<u64> {
        let before = files.clone();
        let plan = pace.plan(before.iter().map(|it| &*it.0), "boot", at(second));
        files.retain(|it| !plan.stale.contains(&&*it.0));
        files.extend(plan.is_one_due.then(|| (pace.name("boot", at(second)), second)));
        before.iter().find(|it| Some(&*it.0) == plan.baseline).map(|it| it.1)
    }

    #[test]
    fn a_flap_counts_for_most_of_a_window_and_never_longer_whoever_shares_the_folder() {
        let mut files = Vec::new();
        for second in (0..40_000).step_by(60) {
            let age = round(pace(3600, 60), second, &mut files).map(|it| second - it);
            assert!(second < 3600 || (3060..=3540).contains(&age.unwrap()), "{second}: {age:?}");
            round(pace(100, 0), second + 1, &mut files);
            assert!(files.len() < 24);
        }
    }

    #[test]
    fn a_snapshot_from_long_ago_or_from_the_future_is_no_baseline() {
        for (second, baseline) in [(1150, Some(1000)), (1201, None), (999, None)] {
            let mut files = Vec::new();
            round(pace(100, 0), 1000, &mut files);
            assert_eq!(round(pace(100, 0), second, &mut files), baseline);
        }
    }
}

//! Says that the node has rebooted since the snapshot of `--since`. That is the best clue to a job that timed out.

use std::time::{Duration, SystemTime};

use crate::prelude::*;

/// The end of the year 9999, past which a date has no form.
const LAST_SECOND: u64 = 253_402_300_799;

pub const CODE: &str = "rebooted";

pub fn finding(node: &Node) -> Option<Finding> {
    let earlier = Earlier::named_by("since")?;
    let kernels = [&earlier.all(kernel::KIND).objects.pop(), &node.facts.kernel];
    let [then, now] = kernels.map(|it| it.as_ref()?.get(kernel::BOOT_ID));
    then.zip(now).filter(|(then, now)| then != now)?;
    let uptime = node.uptime();
    let when = uptime.map_or(String::new(), |uptime| {
        let at = date(uptime).map_or(String::new(), |it| format!(", at {it}"));
        format!(" {} before this reading{at}", counters::span(uptime))
    });
    let texts = [format!("the node rebooted{when}"), String::new(), String::new()];
    Some(verdict::finding("boot", CODE, Status::Skip, "node".into(), texts))
}

/// Of so many seconds before the node was read.
fn date(seconds_ago: u64) -> Option<String> {
    let now = clock::KIND.all().objects.pop()?.get(clock::TIME)?;
    let seconds = (now as u64).checked_sub(seconds_ago).filter(|it| *it <= LAST_SECOND)?;
    Some(
        humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
            .to_string(),
    )
}

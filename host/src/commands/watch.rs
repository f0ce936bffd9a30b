//! `probe-host watch REPORT`

use std::{
    ffi::OsString,
    io::{self, IsTerminal},
    num::NonZero,
    os::fd::AsFd,
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use clap::{Args, Command, FromArgMatches};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::{Invocation, SUCCESS, flags, job::Job, run};
use crate::{output, plugins::Plugin, sanitiser};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(2);
/// Moves the cursor to the top, and clears all below it.
const CLEAR: &str = "\x1b[H\x1b[J";

#[derive(Args, Default)]
#[command(next_help_heading = "Watch options")]
pub struct WatchFlags {
    /// Time between the starts of two runs [default: 2]
    #[arg(long, value_name = "SECONDS", value_parser = flags::interval)]
    interval: Option<Duration>,
    /// Stop after this many runs, and exit with the last run's status
    #[arg(long, value_name = "ROUNDS")]
    count: Option<NonZero<u64>>,
}

/// `before` are the flags that stand before the report's name.
pub fn execute(before: WatchFlags, invocation: Invocation, words: &[OsString]) -> Result<u8> {
    // A report that has an option of such a name keeps it, and ours must then stand before the report's name.
    let extend = |plugin: &Plugin, command: Command| {
        let is_taken =
            plugin.manifest.options.iter().any(|it| it.name == "interval" || it.name == "count");
        if is_taken {
            command
        } else {
            WatchFlags::augment_args(command).about(&plugin.manifest.summary)
        }
    };
    run::with_report("watch", invocation, words, extend, |job, matches| {
        let after = if matches.ids().any(|it| it == "interval" || it == "count") {
            WatchFlags::from_arg_matches(matches)?
        } else {
            WatchFlags::default()
        };
        let interval = after.interval.or(before.interval).unwrap_or(DEFAULT_INTERVAL);
        let count = after.count.or(before.count).map_or(u64::MAX, NonZero::get);
        watch(job, &words[0].to_string_lossy(), interval, count)
    })
}

fn watch(mut job: Job, report: &str, interval: Duration, count: u64) -> Result<u8> {
    let is_printed = output::is_stdout(job.invocation.flags.output.as_deref());
    let is_drawn = is_printed && io::stdout().is_terminal();
    let between = match job.invocation.format().map(str::to_lowercase).as_deref() {
        Some("yaml") => "---\n",
        Some("json" | "csv") => "",
        _ => "\n",
    };
    job.first_gap = job.first_gap.min(interval);
    let (mut status, mut due) = (SUCCESS, Instant::now());
    for round in 0..count {
        thread::sleep(due.saturating_duration_since(Instant::now()));
        due = Instant::now() + interval;
        let outcome = job.run(|| {
            let (now, seconds) = (crate::model::now(), interval.as_secs_f64());
            match (is_drawn, is_printed && round > 0) {
                (true, _) => output::write_bytes(
                    format!("{CLEAR}{}, every {seconds} s: {now}\n\n", sanitiser::line(report))
                        .as_bytes(),
                    None,
                ),
                (false, true) => output::write(between, None),
                (false, false) => Ok(()),
            }
        });
        status = match outcome {
            Err(error) if round > 0 => super::report_error(&error, None),
            outcome => outcome?,
        };
        if round == 0 {
            // The first round of a sampled report has waited already.
            due = due.max(Instant::now() + interval.min(job.first_gap));
        }
        if job.is_refused || is_printed && has_lost_its_reader() {
            break;
        }
    }
    Ok(status)
}

/// As when it is piped to `head`.
fn has_lost_its_reader() -> bool {
    let stdout = io::stdout();
    poll(&mut [PollFd::new(stdout.as_fd(), PollFlags::empty())], PollTimeout::ZERO) == Ok(1)
}

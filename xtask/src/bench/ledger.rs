//! A node with 8 GPUs, and the ledger of a bad year.

use std::{fs, process::Command};

use anyhow::{Result, ensure};
use rig::{
    Tree,
    life::{DAY, HOUR, Life, MINUTE},
};

use super::binary;

pub const NAME: &str = "Written to the ledger by a round in which nothing changed";
/// Of one minute each.
const QUIET_ROUNDS: usize = 240;

/// Each day has a flap. Each week has a lost GPU, a reboot and an acknowledgement.
pub fn after_a_year() -> Result<(Life, Tree)> {
    let (node, state) = (Life::with_rails(8), Tree::default());
    let run = |verb| {
        let status = command(Command::new(binary()), verb, &node, &state).output()?.status;
        ensure!(matches!(status.code(), Some(0..=2)), "{verb} gave {status}");
        Ok(())
    };
    node.wait(-365 * DAY);
    for day in 0..365_u16 {
        run("check")?;
        node.flap((day % 8) as u8);
        if day % 7 == 0 {
            node.log_xid_79((day % 8) as u8);
            run("check")?;
            node.wait(HOUR);
            node.reboot();
            run("acknowledge")?;
        }
        run("check")?;
        node.seconds.set((i64::from(day) - 364) * DAY);
    }
    run("check").and_then(|()| run("acknowledge"))?;
    Ok((node, state))
}

fn command(mut start: Command, verb: &str, node: &Life, state: &Tree) -> Command {
    start.args([verb, "--sysroot"]).arg(node.tree.root()).arg("--state-dir").arg(state.root());
    start.envs(node.variables());
    start
}

/// Gives a line to print. It counts the bytes that SQLite writes, with its journal's.
pub fn measure_writes() -> Result<String> {
    let ((node, state), scratch) = (after_a_year()?, Tree::default());
    let mut bytes = 0;
    for _ in 0..QUIET_ROUNDS {
        node.wait(MINUTE);
        let mut traced = Command::new("strace");
        traced.args(["-f", "-e", "trace=pwrite64", "-o"]).arg(scratch.path("calls")).arg(binary());
        ensure!(
            command(traced, "check", &node, &state).output()?.status.success(),
            "the node is not quiet"
        );
        let calls = fs::read_to_string(scratch.path("calls"))?;
        bytes += calls
            .lines()
            .filter_map(|it| it.rsplit_once(" = ")?.1.parse::<usize>().ok())
            .sum::<usize>();
    }
    let (each, size) =
        (bytes / QUIET_ROUNDS, fs::metadata(state.path("node1/ledger.sqlite"))?.len());
    Ok(format!(
        "{NAME}: {:.1} kB on average (limit 16). The year's ledger has {:.0} kB",
        each as f64 / 1e3,
        size as f64 / 1e3
    ))
}

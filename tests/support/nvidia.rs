//! Running on a node with NVIDIA's GPUs.

use rig::nvidia::NvidiaNode;
use serde_json::Value;

use super::{Outcome, Run, need, probe_host_in, verdicts::Alarms};

/// These are of the machine that the tests run on.
pub const NOT_SIMULATED: &str = "locked-memory,numa-balancing";

pub fn run(node: &NvidiaNode, arguments: &str) -> Outcome {
    probe_host_in(&need(node.wrapper()), arguments).outcome()
}

pub fn data(node: &NvidiaNode, report: &str) -> Value {
    run(node, &format!("run {report} --format json")).exits(0).json()["data"].take()
}

pub fn alarms(node: &NvidiaNode, flags: &str) -> Alarms {
    Alarms::of(&run(node, &format!("run health --format json --skip {NOT_SIMULATED} {flags}")))
}

/// Takes a snapshot, and gives its path.
pub fn snapshot(node: &NvidiaNode, name: &str, flags: &str) -> String {
    let file = node.machine.tree.path(name).display().to_string();
    run(node, &format!("capture --output {file} {flags}")).exits(0);
    file
}

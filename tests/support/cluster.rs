//! A folder of snapshots, in a scratch folder that commands run in.

use std::process::Command;

use rig::Tree;

use super::{BINARY, Outcome, Run, capture, probe_host, tool};

/// What a snapshot's node is called until it is given its name.
pub const NAMELESS: &str = "--node NODE";

#[derive(Default)]
pub struct Cluster(pub Tree);

impl Cluster {
    /// Adds nodes that are all as `tree` is, to the folder `snapshots`.
    pub fn add(&self, tree: &Tree, nodes: &str) {
        self.add_to("snapshots", &capture(tree, NAMELESS), nodes);
    }

    /// `nodes` is a host list.
    pub fn add_to(&self, folder: &str, snapshot: &str, nodes: &str) {
        for node in probe_host::hostlist::expand(nodes).unwrap() {
            self.0.bytes(&format!("{folder}/{node}.json"), snapshot.replace("NODE", &node));
        }
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = probe_host(arguments);
        command.current_dir(self.0.root());
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.command(arguments).outcome()
    }

    pub fn on_a_terminal(&self, arguments: &str) -> Outcome {
        let mut terminal = tool("script", "--quiet --return /dev/null --command");
        terminal.arg(format!("'{BINARY}' {arguments}")).env("TERM", "xterm");
        terminal.current_dir(self.0.root()).outcome()
    }
}

/// The snapshot, as if it were taken at this time.
pub fn taken_at(time: &str, snapshot: &str) -> String {
    let mut snapshot: serde_json::Value = serde_json::from_str(snapshot).unwrap();
    snapshot["time"] = time.into();
    snapshot.to_string()
}

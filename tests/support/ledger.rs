//! A server with a state folder.

use std::{ops::Deref, path::PathBuf, process::Command};

use rig::{Tree, life::Life};
use serde_json::Value;

use super::{Outcome, Run, probe_host};

pub struct Watched {
    pub life: Life,
    pub state: Tree,
}

impl Deref for Watched {
    type Target = Life;

    fn deref(&self) -> &Life {
        &self.life
    }
}

impl Watched {
    /// No round has seen it yet.
    pub fn unseen(rails: u8) -> Self {
        Self { life: Life::with_rails(rails), state: Tree::default() }
    }

    /// One round has found it well.
    pub fn new(rails: u8) -> Self {
        let node = Self::unseen(rails);
        node.is("");
        node
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = probe_host(arguments);
        command.arg("--sysroot").arg(self.tree.root()).arg("--state-dir").arg(self.state.root());
        command.envs(self.variables());
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.command(arguments).outcome()
    }

    /// As in `fail pcie-link, warn mtu`.
    pub fn problems(&self, arguments: &str) -> String {
        problems_in(&self.run(&format!("{arguments} --format json")).json())
    }

    /// A round finds these problems, and `health` then finds the same.
    #[track_caller]
    pub fn is(&self, problems: &str) {
        self.is_with("", problems);
    }

    #[track_caller]
    pub fn is_with(&self, flags: &str, problems: &str) {
        for command in ["check", "health"] {
            assert_eq!(self.problems(&format!("{command} {flags}")), problems, "by {command}");
        }
    }

    /// Each as its code and what ended it.
    pub fn episodes(&self) -> Vec<String> {
        let history = self.run("history --format json").exits(0).json();
        let line = |it: &Value| {
            format!(
                "{} {}",
                it["code"].as_str().unwrap(),
                it["ended_by"].as_str().unwrap_or("open")
            )
        };
        history["data"]["episodes"].as_array().unwrap().iter().map(line).collect()
    }

    /// A GPU falls off the bus, and passes after a reboot.
    pub fn fall_and_return(&self, gpu: u8) {
        self.log_xid_79(gpu);
        self.run("check").exits(2).prints("Xid 79");
        self.wait(rig::life::HOUR);
        self.reboot();
        self.run("check");
    }

    pub fn file(&self) -> PathBuf {
        self.state.path("node1/ledger.sqlite")
    }
}

pub fn problems_in(document: &Value) -> String {
    let all = document["findings"].as_array().unwrap().iter();
    let problems = all.filter(|it| it["status"] != "ok" && it["status"] != "skip");
    let words = |it: &Value| ["status", "check"].map(|key| it[key].as_str().unwrap()).join(" ");
    Vec::from_iter(problems.map(words)).join(", ")
}

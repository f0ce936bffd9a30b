//! The real ROCm runtimes, on a simulated node.

use rig::{
    Tree,
    namespace::{self, Wrapper},
};

use super::{Outcome, Run, need, probe_host_in};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rocm {
    /// Debian's 5.2.3, which is built with assertions.
    Five,
    /// conda-forge's 6.3.3.
    Six,
}

pub const BOTH: [Rocm; 2] = [Rocm::Five, Rocm::Six];

impl Rocm {
    pub fn on(self, tree: &Tree) -> Wrapper {
        let node = need(namespace::with_gpus(tree, Wrapper::default()));
        match self {
            Self::Five => {
                need(rig::file("/usr/lib/x86_64-linux-gnu/libamdhip64.so.5"));
                node
            }
            Self::Six => {
                node.with_variable("LD_LIBRARY_PATH", need(rig::lab("rocm63")).join("lib"))
            }
        }
    }

    pub fn run(self, tree: &Tree, arguments: &str) -> Outcome {
        self.run_with(tree, &[], arguments)
    }

    pub fn run_with(self, tree: &Tree, variables: &[(&str, &str)], arguments: &str) -> Outcome {
        probe_host_in(&self.on(tree), &format!("run {arguments}"))
            .envs(variables.iter().copied())
            .outcome()
    }
}

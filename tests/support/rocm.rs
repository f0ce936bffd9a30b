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
    /// That of Debian's experimental suite, on the C library of its unstable one.
    Seven,
}

pub const BOTH: [Rocm; 2] = [Rocm::Five, Rocm::Six];

impl Rocm {
    pub fn on(self, tree: &Tree) -> Wrapper {
        let outer = match self {
            Self::Seven => need(namespace::with_amdsmi(&tree.path("sys"))),
            _ => Wrapper::default(),
        };
        let node = need(namespace::with_gpus(tree, outer));
        match self {
            Self::Five => {
                need(rig::file("/usr/lib/x86_64-linux-gnu/libamdhip64.so.5"));
                node
            }
            Self::Six => {
                node.with_variable("LD_LIBRARY_PATH", need(rig::lab("rocm63")).join("lib"))
            }
            Self::Seven => {
                let folder = need(rig::lab("experimental")).join("usr/lib/x86_64-linux-gnu");
                node.with_variable("LD_LIBRARY_PATH", folder)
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

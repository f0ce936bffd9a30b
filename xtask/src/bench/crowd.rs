//! A node with real mounts and processes of its own.

use std::{
    fs,
    io::Read,
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result};

pub struct Crowd {
    /// Process 1 ends with its input, and takes all else with it.
    keeper: Child,
    first_process: String,
}

impl Crowd {
    /// The script runs in an empty folder.
    pub fn new(script: &str) -> Result<Self> {
        let mut keeper = Command::new("unshare")
            .args(["--mount", "--net", "--pid", "--fork", "--mount-proc", "sh", "-ec"])
            .arg(format!("mount -t tmpfs none /mnt; cd /mnt; {script}; echo; exec cat"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let output = keeper.stdout.as_mut().context("no pipe")?;
        output.read_exact(&mut [0]).context("the node could not be filled")?;
        let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", keeper.id()))?;
        Ok(Self { keeper, first_process: children.trim().into() })
    }

    /// What stands before a command that is to run there.
    pub fn launcher(&self) -> String {
        format!("nsenter --mount --net --pid --target {} ", self.first_process)
    }
}

impl Drop for Crowd {
    fn drop(&mut self) {
        let _ = self.keeper.wait();
    }
}

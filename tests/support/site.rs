//! A machine with a user's home and the system's folders, all of them scratch.

use std::{fs, os::unix::fs::MetadataExt, path::PathBuf, process::Command};

use rig::{Tree, namespace};

use super::{Outcome, Run, need, probe_host_in, tool, wasm::Report};

pub struct Site {
    pub tree: Tree,
    wrapper: namespace::Wrapper,
}

impl Default for Site {
    fn default() -> Self {
        let tree = Tree::default();
        let setup = r#"mount --bind "$1/etc" /etc
            mount --bind "$1/share" /usr/local/share
            mount --bind "$1/cache" /var/cache"#;
        for folder in ["etc", "share", "cache", "home"] {
            tree.folder(folder);
        }
        Self { wrapper: need(namespace::after(setup, &[tree.root()])), tree }
    }
}

impl Site {
    /// It runs in the tree's root.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = probe_host_in(&self.wrapper, arguments);
        command.env("HOME", self.tree.path("home")).current_dir(self.tree.root());
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.command(arguments).outcome()
    }

    pub fn system_config(&self, text: &str) -> PathBuf {
        self.tree.bytes("etc/probe-host/config.toml", text)
    }

    pub fn user_config(&self, text: &str) -> PathBuf {
        self.tree.bytes("home/.config/probe-host/config.toml", text)
    }

    pub fn drop_in(&self, report: Report) -> PathBuf {
        let file = format!("home/.local/share/probe-host/plugins/{}.wasm", report.name);
        self.tree.bytes(&file, report.build())
    }

    /// Makes the files `name` and `name.pub`.
    pub fn key(&self, name: &str) {
        let mut keygen = tool("ssh-keygen", &format!("-q -t ed25519 -f {name} -N"));
        keygen.arg("").current_dir(self.tree.root()).outcome().exits(0);
    }

    /// Packs acme's bundle `tools` as `VERSION.bundle`. `signing` is the flag for that.
    pub fn pack(&self, version: &str, report: Report, signing: &str) -> PathBuf {
        let listing = format!("name = 'tools'\nversion = '{version}'\nvendor = 'acme'\n");
        self.tree.bytes("draft/bundle.toml", listing);
        self.tree.bytes("draft/any.wasm", report.build());
        self.run(&format!("bundle pack draft {signing} --output {version}.bundle"))
            .succeeds_quietly();
        self.tree.path(&format!("{version}.bundle"))
    }

    /// Each file and folder that a command could have written, with its inode.
    pub fn written(&self) -> Vec<(PathBuf, u64)> {
        let mut found = Vec::new();
        let mut folders = Vec::from(["etc", "share", "cache", "home"].map(|it| self.tree.path(it)));
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).into_iter().flatten().map(|it| it.unwrap().path()) {
                found.push((path.clone(), path.metadata().unwrap().ino()));
                folders.push(path);
            }
        }
        found.sort();
        found
    }
}

//! Following a page of the manual word for word, in a home of its own.

use std::{env, os::unix::fs::symlink, process::Command};

use rig::{Missing, Tree};

use super::{BINARY, Outcome, Run, need, read};

pub struct Reader {
    pub home: Tree,
    path: String,
}

/// The first shell block under a heading.
pub fn steps(page: &str, heading: &str) -> String {
    block(page, heading, "sh")
}

pub fn block(page: &str, heading: &str, language: &str) -> String {
    let text = read(rig::root().join("docs").join(page));
    let section = text.split_once(&format!("# {heading}\n")).expect(heading).1;
    section.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0.into()
}

impl Reader {
    /// One who has the binary and the authors' tools on their `PATH`.
    pub fn with_toolchains() -> Self {
        let what = "the toolchains that `cargo xtask fetch` provides".into();
        let tools = std::fs::read_to_string(rig::authors_path_file());
        Self::with(&need(tools.map_err(|_| Missing { what, is_excused: false })))
    }

    /// One who has the binary and these folders on their `PATH`.
    pub fn with(tools: &str) -> Self {
        let home = Tree::default();
        symlink(BINARY, home.folder("bin").join("probe-host")).unwrap();
        Self { path: format!("{}:{tools}", home.path("bin").display()), home }
    }

    pub fn types(&self, script: &str) -> Outcome {
        let real_home = env::home_dir().unwrap();
        let mut sh = Command::new("sh");
        for (name, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            sh.env(name, env::var_os(name).unwrap_or(real_home.join(folder).into()));
        }
        for name in ["XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"] {
            sh.env_remove(name);
        }
        sh.env("HOME", self.home.root()).env("PATH", &self.path).env("CHECKOUT", rig::root());
        // Kept between runs, since the dependencies take most of a minute to build.
        sh.env("CARGO_TARGET_DIR", rig::root().join("target/guide"));
        sh.args(["-ec", script]).current_dir(self.home.root()).outcome()
    }
}

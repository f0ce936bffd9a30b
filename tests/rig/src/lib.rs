//! Simulated kernels for the vendors' real libraries. Only the kernel is simulated, so a wrong
//! struct shows, and the vendors' own tools give the right answers.

pub mod board;
pub mod fabric;
pub mod gpus;
pub mod guest;
pub mod kernels;
pub mod life;
pub mod lspci;
pub mod machines;
pub mod modules;
pub mod namespace;
pub mod nics;
pub mod nvidia;
pub mod pcie;
pub mod rails;
pub mod server;
mod tree;

use std::{
    env, fmt, fs,
    path::{Path, PathBuf},
    process::Command,
};

use sha2::{Digest, Sha256};
pub use tree::Tree;

/// Why something cannot run on this machine.
#[derive(Debug)]
pub struct Missing {
    /// The summary of a run leaves out what follows a comma.
    pub what: String,
    /// Whether no machine could have been made to supply it, so that even CI may go without.
    pub is_excused: bool,
}

impl Missing {
    fn new(what: impl Into<String>) -> Self {
        Self { what: what.into(), is_excused: false }
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "needs {}", self.what)
    }
}

impl std::error::Error for Missing {}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the rig is in the repository")
}

/// Where fetched toolchains and vendor libraries go. Nothing in it is committed.
pub fn tools_dir() -> PathBuf {
    root().join("target/tools")
}

pub fn lab_dir() -> PathBuf {
    tools_dir().join("lab")
}

/// Where `cargo xtask test` puts the plugins that it builds from today's sources.
pub fn fresh_plugins_dir() -> PathBuf {
    root().join("target/fresh-plugins")
}

/// A set of vendor packages that `cargo xtask test` has fetched.
pub fn lab(name: &str) -> Result<PathBuf, Missing> {
    let folder = lab_dir().join(name);
    if folder.exists() {
        return Ok(folder);
    }
    Err(match fs::read_to_string(lab_dir().join(format!("{name}.withdrawn"))) {
        Ok(packages) => Missing {
            what: format!("packages that Debian has dropped, namely {packages}"),
            is_excused: true,
        },
        Err(_) => Missing::new(format!("the {name} packages, which `cargo xtask test` fetches")),
    })
}

/// Names the folder of real machines' public captures, which `dev/testing.md` lists.
const CAPTURES: &str = "PROBE_HOST_TEST_CAPTURES";

/// One of those captures. They are optional, and CI keeps them beside the checkout.
pub fn capture(path: &str) -> Result<PathBuf, Missing> {
    let beside = ["../shared/machines", "../shared"].map(Into::into);
    let folders = env::var_os(CAPTURES).map_or(beside.into(), |it| vec![it]);
    let file = folders.iter().find_map(|it| root().join(it).join(path).canonicalize().ok());
    let what = format!("the captures of dev/testing.md, for {path} in ${CAPTURES}");
    file.ok_or(Missing { what, is_excused: true })
}

pub fn file(path: &str) -> Result<PathBuf, Missing> {
    Some(PathBuf::from(path)).filter(|file| file.exists()).ok_or_else(|| Missing::new(path))
}

pub fn program(name: &str) -> Result<PathBuf, Missing> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain(["/usr/sbin", "/sbin"].map(PathBuf::from));
    folders
        .map(|folder| folder.join(name))
        .find(|file| file.is_file())
        .ok_or_else(|| Missing::new(name))
}

/// Builds a shared library from a file in the rig's `c` folder, or finds it built.
pub fn c_library(name: &str, flags: &[&str]) -> PathBuf {
    compiled(name, ".so", &[&["-shared", "-fPIC"], flags].concat())
}

/// Likewise, a program.
pub fn c_program(name: &str, flags: &[&str]) -> PathBuf {
    compiled(name, "", flags)
}

fn compiled(name: &str, ending: &str, flags: &[&str]) -> PathBuf {
    let source = root().join(format!("tests/rig/c/{name}.c"));
    let digest =
        Sha256::new().chain_update(fs::read(&source).unwrap()).chain_update(flags.concat());
    let folder = root().join("target/rig");
    let file = folder.join(format!("{name}-{:.16x}{ending}", digest.finalize()));
    if !file.exists() {
        fs::create_dir_all(&folder).unwrap();
        let draft = tempfile::NamedTempFile::new_in(&folder).unwrap().into_temp_path();
        let mut cc = Command::new("cc");
        cc.args(["-O1", "-Wall", "-o"]).args([&*draft, &source]).args(flags);
        cc.arg("-I").arg(root().join("tests/rig/c"));
        assert!(cc.status().unwrap().success(), "{cc:?}");
        draft.persist(&file).unwrap();
    }
    file
}

/// The examples in Rust, as `cargo xtask test` builds them.
pub fn fresh_examples_dir() -> PathBuf {
    fresh_plugins_dir().with_file_name("fresh-examples")
}

/// Holds a `PATH` with the tools of plugins' authors, once `cargo xtask fetch` has run.
pub fn authors_path_file() -> PathBuf {
    fresh_plugins_dir().with_file_name("authors-path")
}

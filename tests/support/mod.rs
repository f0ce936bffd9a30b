//! Running the binary, and looking at what it did.

pub mod agreement;
pub mod cluster;
pub mod frozen;
pub mod guest;
pub mod guide;
pub mod ledger;
pub mod nvidia;
pub mod own_node;
pub mod rocm;
pub mod site;
pub mod slurm;
pub mod vendor;
pub mod verdicts;
pub mod wasm;

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs, panic,
    path::Path,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use rig::{Missing, Tree, namespace::Wrapper};
use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_probe-host");

/// Ends the test as one that cannot run here, if something that it needs is missing.
pub fn need<T>(thing: Result<T, Missing>) -> T {
    thing.unwrap_or_else(|missing| panic::resume_unwind(Box::new(missing)))
}

pub fn need_root() {
    let missing = Missing { what: "root".into(), is_excused: false };
    need(nix::unistd::geteuid().is_root().then_some(()).ok_or(missing));
}

/// A shell with a network and processes of its own, for a script that needs `ip` and these programs.
pub fn isolated_shell(programs: &[&str]) -> Command {
    need(rig::namespace::after("", &[]));
    programs.iter().chain(&["ip"]).for_each(|name| drop(need(rig::program(name))));
    tool("unshare", "--map-root-user --net --pid --fork --kill-child --mount-proc sh -ec")
}

/// The binary with these space-separated arguments, no home folder and none of the developer's settings.
pub fn probe_host(arguments: &str) -> Command {
    probe_host_in(&Wrapper::default(), arguments)
}

pub fn probe_host_in(wrapper: &Wrapper, arguments: &str) -> Command {
    let mut command = tool_in(wrapper, BINARY, arguments);
    command.env("HOME", "/proc/no-home");
    command
}

pub fn tool_in(wrapper: &Wrapper, program: impl AsRef<OsStr>, arguments: &str) -> Command {
    let mut command = wrapper.command(program.as_ref());
    command
        .env_clear()
        .env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin")
        .args(arguments.split_whitespace());
    command
}

/// An installed program, which the test needs.
pub fn tool(name: &str, arguments: &str) -> Command {
    tool_in(&Wrapper::default(), need(rig::program(name)), arguments)
}

/// `probe-host run` on a tree.
pub fn report_on(tree: &Tree, arguments: &str) -> Outcome {
    probe_host(&format!("run {arguments} --sysroot")).arg(tree.root()).outcome()
}

/// A tree's snapshot, as JSON.
pub fn capture(tree: &Tree, flags: &str) -> String {
    let mut command = probe_host(&format!("capture --output - {flags} --sysroot"));
    command.arg(tree.root()).outcome().exits(0).stdout
}

/// The binary in a folder, with 2 GB of address space.
pub fn within_2_gb(folder: &Tree, arguments: &str) -> Outcome {
    let mut command = tool("prlimit", &format!("--as=2000000000 {BINARY} {arguments}"));
    command.env("HOME", "/proc/no-home").current_dir(folder.root()).outcome()
}

/// With `limit` of something the command succeeds. With one more it is refused, in these words.
#[track_caller]
pub fn at_the_limit(limit: usize, words: &str, with: impl Fn(usize) -> Outcome) {
    let under = with(limit);
    assert_eq!(under.status, Some(0), "under {words}: {:.400}", under.stderr);
    Outcome { stdout: String::new(), ..with(limit + 1) }.exits(1).says(words);
}

pub trait Run {
    fn outcome(&mut self) -> Outcome;
}

impl Run for Command {
    fn outcome(&mut self) -> Outcome {
        let output = self.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Outcome {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{self:#?}");
        self
    }

    /// Succeeds, with nothing on stderr.
    #[track_caller]
    pub fn succeeds_quietly(self) -> Self {
        assert_eq!(self.stderr, "");
        self.exits(0)
    }

    #[track_caller]
    pub fn says(self, message: &str) -> Self {
        assert!(self.stderr.contains(message), "stderr lacks {message:?}:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "stdout lacks {text:?}:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    /// The values after every `LABEL:`, in order.
    pub fn values_of(&self, label: &str) -> Vec<&str> {
        let lines = self
            .stdout
            .lines()
            .filter_map(|line| line.trim().strip_prefix(label)?.strip_prefix(':'));
        lines.map(str::trim).collect()
    }

    /// Indented `LABEL: value` lines, by their paths: `NIC: 0/BUS/BDF`.
    pub fn outline(&self) -> BTreeMap<String, String> {
        let mut above = Vec::<(usize, &str)>::new();
        let mut fields = BTreeMap::new();
        for line in self.stdout.lines() {
            let Some((label, value)) = line.trim().split_once(':') else { continue };
            let indent = line.len() - line.trim_start().len();
            above.retain(|(outer, _)| *outer < indent);
            above.push((indent, if indent == 0 { line } else { label }));
            fields.insert(
                Vec::from_iter(above.iter().map(|(_, label)| *label)).join("/"),
                value.trim().into(),
            );
        }
        fields
    }
}

/// Compares with a reviewed file in `tests/expected`. `UPDATE_EXPECT=1` rewrites it.
pub fn assert_layout(name: &str, text: &str) {
    expect_test::expect_file![rig::root().join("tests/expected").join(name)]
        .assert_eq(&without_dates(text));
}

/// Waits for something that another process does. The limit only keeps a failure from hanging.
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(result) = check() {
            return result;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

pub fn without_dates(text: &str) -> String {
    regex_lite::Regex::new(r"\d{4}-\d\d-\d\dT[\d:]{8}Z")
        .unwrap()
        .replace_all(text, "YYYY-MM-DDThh:mm:ssZ")
        .into()
}

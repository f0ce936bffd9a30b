//! The host's own trouble drains no node, and the host leaves nothing behind.

use std::{
    collections::BTreeSet,
    fs,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use rig::{
    Tree,
    machines::{self, CX7_INFINIBAND},
};

use crate::support::{BINARY, Run, eventually, read, report_on, tool, wasm::Report};

crate::cases![
    a_list_that_is_cut_short_blames_no_card,
    too_few_descriptors_are_unknown,
    a_worker_that_is_killed_from_outside_is_unknown,
    a_worker_that_gets_no_memory_is_unknown,
    a_suspended_run_goes_on_as_if_it_was_not,
    a_librarys_daemon_ends_with_the_run,
    a_librarys_child_dies_with_a_host_that_is_killed,
    only_a_report_that_fails_leaves_the_old_file,
];

fn healthy() -> Tree {
    machines::hgx_h100(CX7_INFINIBAND).board.tree
}

fn with_fault(fault: &str, arguments: &str, scratch: &Tree) -> Command {
    let mut command = crate::sources::faults::with_fault(fault, arguments);
    command.env("PID_FILE", scratch.path("pid")).env("RELEASE_FILE", scratch.path("release"));
    command
}

fn a_list_that_is_cut_short_blames_no_card() {
    let tree = healthy();
    for device in 2..7 {
        for file in ["fw_ver", "node_guid"] {
            tree.hang(&format!("sys/class/infiniband/mlx5_{device}/{file}"));
        }
    }
    report_on(&tree, "health --timeout 2").exits(3).prints("timed out");
}

fn too_few_descriptors_are_unknown() {
    let tree = healthy();
    let under = |limit: &str| {
        let mut command = tool(
            "prlimit",
            &format!(
                "--nofile={limit} {BINARY} run health --skip locked-memory,fabric-provider --sysroot"
            ),
        );
        command.arg(tree.root()).outcome()
    };
    for limit in ["8", "14", "63"] {
        under(limit).exits(3).prints("files may be open, and it needs 64");
    }
    under("64").exits(0);
    under("8:4096").exits(0);
}

fn a_worker_that_is_killed_from_outside_is_unknown() {
    let health = |fault| with_fault(fault, "run health --only sources", &Tree::default()).outcome();
    health("killed").exits(3).prints("SIGKILL");
    health("crash").exits(2);
}

fn a_worker_that_gets_no_memory_is_unknown() {
    let tree = healthy();
    let mut statuses = BTreeSet::new();
    // Somewhere among these the host can start, and a worker cannot.
    for mebibytes in (4..64).step_by(4).chain([4096]) {
        let arguments = format!("--data={} {BINARY} run health --sysroot", mebibytes << 20);
        statuses.insert(tool("prlimit", &arguments).arg(tree.root()).outcome().status);
    }
    assert!(statuses.is_superset(&[Some(0), Some(3)].into()), "{statuses:?}");
    assert!(!statuses.contains(&Some(2)));

    let library = with_fault("bad-alloc", "run health --only sources", &Tree::default()).outcome();
    library.exits(3).prints("short of memory");
}

fn a_suspended_run_goes_on_as_if_it_was_not() {
    let scratch = Tree::default();
    let mut command = with_fault("slow", "run nic-report lo --timeout 3", &scratch);
    let host = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually("the library is at work", || scratch.path("pid").exists().then_some(()));
    let job = format!("{} {}", host.id(), read(format!("/proc/{0}/task/{0}/children", host.id())));
    let send = |signal| {
        job.split_whitespace()
            .for_each(|it| kill(Pid::from_raw(it.parse().unwrap()), signal).unwrap())
    };
    send(Signal::SIGSTOP);
    thread::sleep(Duration::from_secs(4));
    send(Signal::SIGCONT);
    thread::sleep(Duration::from_millis(100));
    scratch.bytes("release", "");
    let output = host.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""));
}

fn hanging_process(scratch: &Tree) -> u32 {
    eventually("it hangs", || fs::read_to_string(scratch.path("pid")).ok()?.trim().parse().ok())
}

fn await_the_end_of(process: u32) {
    // A zombie has no executable.
    eventually("it has gone", || {
        (!Path::new(&format!("/proc/{process}/exe")).exists()).then_some(())
    });
}

fn a_librarys_daemon_ends_with_the_run() {
    let scratch = Tree::default();
    with_fault("daemon", "run nic-report lo", &scratch).outcome().exits(0);
    await_the_end_of(hanging_process(&scratch));
}

fn a_librarys_child_dies_with_a_host_that_is_killed() {
    let scratch = Tree::default();
    let mut host =
        with_fault("fork-and-hang", "run nic-report --timeout 600", &scratch).spawn().unwrap();
    let child = hanging_process(&scratch);
    host.kill().and_then(|()| host.wait()).unwrap();
    await_the_end_of(child);
}

fn only_a_report_that_fails_leaves_the_old_file() {
    for (body, status, left) in [("", 0, ""), ("unreachable", 1, "old")] {
        let (folder, mut command) = Report { body, ..Report::default() }.install();
        let file = folder.bytes("result", "old");
        command.arg("--output").arg(&file).outcome().exits(status);
        assert_eq!(read(file), left);
    }
}

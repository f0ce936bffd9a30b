//! The host's own flags, statuses and ways out.

use std::{
    fs::{self, File},
    os::unix::fs::{FileTypeExt, MetadataExt},
    thread,
};

use rig::{Tree, namespace::Wrapper, nics};

use crate::support::{Run, probe_host, probe_host_in, read, report_on, wasm::Report};

crate::cases![
    wrong_usage_is_status_2_and_names_the_mistake,
    each_commands_help_starts_with_its_own_summary,
    host_flags_add_up_wherever_they_stand,
    the_node_has_its_slurm_name,
    output_replaces_its_file_in_one_step,
    output_does_not_replace_a_pipe,
    output_to_a_descriptor_keeps_the_log_behind_it,
    a_closed_pipe_ends_quietly,
    a_full_disk_is_an_error,
    a_caller_that_ignores_sigchld_gets_no_false_warning,
    reports_run_in_a_gigabyte_of_address_space,
];

fn wrong_usage_is_status_2_and_names_the_mistake() {
    for (arguments, mistake) in [
        ("", "Start here:"),
        ("run", "Usage:"),
        ("run nic-raport", "nic-report"),
        ("run json", "no report named"),
        ("run nic-report --stat", "--stats"),
        ("run nic-report --format xml", "json"),
        ("run nic-report --timeout 0", "above 0"),
        ("run nic-report --timeout 1e30", "at most"),
        ("run nic-report --lib amdsmi", "SOURCE=PATH"),
        ("run nic-report --lib system=/x", "amdsmi"),
        ("run nic-report --sysroot /proc/missing", "no folder named sys"),
    ] {
        assert_eq!(probe_host(arguments).outcome().exits(2).says(mistake).stdout, "");
    }
}

/// A doc comment on a flattened struct would take its place.
fn each_commands_help_starts_with_its_own_summary() {
    let help = |command: &str| probe_host(&format!("{command} --help")).outcome().exits(0).stdout;
    for parent in ["", "bundle", "plugin"] {
        let listing = help(parent);
        let commands = listing.split_once("Commands:\n").unwrap().1.split_once("  help").unwrap().0;
        for line in commands.lines().filter(|line| !line.starts_with("   ")) {
            let (name, summary) = line.trim().split_once(' ').unwrap();
            assert!(help(&format!("{parent} {name}")).starts_with(summary.trim()), "{line}");
        }
    }
}

fn host_flags_add_up_wherever_they_stand() {
    let tree = nics::twelve_pensando_cards();
    let mut command = probe_host(
        "--exclude enp19s0 run --exclude enp35s0 nic-report --exclude enp51s0,enp67s0 --sysroot",
    );
    assert_eq!(command.arg(tree.root()).outcome().succeeds_quietly().values_of("NIC").len(), 8);
}

fn the_node_has_its_slurm_name() {
    let mut command = probe_host("list --format json");
    assert_eq!(command.outcome().json()["node"], read("/proc/sys/kernel/hostname").trim());
    assert_eq!(command.env("SLURMD_NODENAME", "n042").outcome().json()["node"], "n042");
}

fn output_replaces_its_file_in_one_step() {
    let (tree, scratch) = (nics::two_pensando_cards(), Tree::default());
    let file = scratch.bytes("report.txt", "old");
    let reader = File::open(&file).unwrap();
    assert_eq!(
        report_on(&tree, &format!("nic-report --output {}", file.display()))
            .succeeds_quietly()
            .stdout,
        ""
    );
    assert_eq!(read(&file), report_on(&tree, "nic-report").stdout);
    assert_eq!(file.metadata().unwrap().mode(), reader.metadata().unwrap().mode());
    assert_eq!(std::io::read_to_string(reader).unwrap(), "old");
    assert_eq!(fs::read_dir(scratch.root()).unwrap().count(), 1);
}

fn output_does_not_replace_a_pipe() {
    let scratch = Tree::default();
    scratch.hang("pipe");
    let pipe = scratch.path("pipe");
    let reader = thread::spawn(|| read(pipe));
    probe_host("list --output").arg(scratch.path("pipe")).outcome().succeeds_quietly();
    assert!(scratch.path("pipe").metadata().unwrap().file_type().is_fifo());
    assert!(reader.join().unwrap().contains("nic-report"));
}

fn a_closed_pipe_ends_quietly() {
    let (_, writer) = std::io::pipe().unwrap();
    probe_host("run nic-report lo").stdout(writer).outcome().succeeds_quietly();
}

fn a_full_disk_is_an_error() {
    let full = File::options().write(true).open("/dev/full").unwrap();
    probe_host("run nic-report lo").stdout(full).outcome().exits(1).says("No space left");
}

fn reports_run_in_a_gigabyte_of_address_space() {
    let limited =
        Wrapper(["sh", "-c", r#"ulimit -v 1000000 && exec "$@""#, "sh"].map(Into::into).into());
    probe_host_in(&limited, "run nic-report lo --stats --format json")
        .outcome()
        .succeeds_quietly()
        .prints("rx_bytes");
    let (folder, _) = Report {
        body: "(drop (memory.grow (i32.const 3000))) (call $text STRING)",
        ..Report::default()
    }
    .install();
    probe_host_in(&limited, "run demo --plugin-dir")
        .arg(folder.root())
        .outcome()
        .succeeds_quietly()
        .prints("hello");
}

fn a_caller_that_ignores_sigchld_gets_no_false_warning() {
    let ignoring =
        Wrapper(["bash", "-c", r#"trap '' CHLD && exec "$@""#, "bash"].map(Into::into).into());
    probe_host_in(&ignoring, "run nic-report lo").outcome().succeeds_quietly();
}

fn output_to_a_descriptor_keeps_the_log_behind_it() {
    let scratch = Tree::default();
    let log = scratch.bytes("log", "earlier\n");
    let appending = File::options().append(true).open(&log).unwrap();
    probe_host("list --output /dev/stdout").stdout(appending).outcome().succeeds_quietly();
    assert!(read(log).starts_with("earlier\nNAME"));
}

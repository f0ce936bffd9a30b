//! Vendor libraries that misbehave. Each fault gets its cause named, and costs nothing else.

use std::{fs, process::Command};

use rig::{Missing, Tree};

use crate::support::{Outcome, Run, need, probe_host};

crate::cases![
    a_missing_amd_smi_is_no_error,
    a_library_that_the_loader_lacks_is_found_under_rocm_path,
    a_named_library_that_cannot_be_used_is_pointed_out,
    a_library_is_found_by_flag_then_variable_then_loader_then_rocm_path,
    an_unknown_abi_is_refused_before_it_is_used,
    a_library_that_dies_is_named_with_how_and_where,
    a_library_that_hangs_is_given_up,
    a_library_that_floods_its_output_is_not_heard,
    a_refusal_says_what_to_do,
    what_was_sent_before_a_crash_is_kept,
    a_library_that_reads_every_device_is_off_when_one_is_excluded,
];

fn faulty_library() -> std::path::PathBuf {
    rig::c_library("faulty_amdsmi", &[])
}

pub fn with_fault(fault: &str, arguments: &str) -> Command {
    let mut command = probe_host(arguments);
    command.env("FAULT", fault).env("PROBE_HOST_LIB_AMDSMI", faulty_library());
    command
}

/// Runs the report, and checks the source's state and that the kernel's part of the report is whole.
fn report_with(fault: &str, arguments: &str, state: &str) -> Outcome {
    let report =
        with_fault(fault, &format!("run nic-report --all --format json {arguments}")).outcome();
    let document = report.json();
    assert_eq!(document["sources"]["amdsmi"]["state"], state, "{fault}");
    let interfaces = document["data"]["virtual_interfaces"].as_array().unwrap();
    assert!(interfaces.iter().any(|interface| interface["netdev"] == "lo"), "{fault}");
    assert!(report.stderr.len() < 1000, "{}", report.stderr);
    report
}

fn amdsmi_found_by(command: &mut Command) -> serde_json::Value {
    command.outcome().json()["sources"]["amdsmi"]["library"].take()
}

/// The loader would find an installed one first.
fn need_no_amd_smi() {
    let missing = Missing { what: "a machine with no AMD SMI".into(), is_excused: true };
    let is_absent = amdsmi_found_by(&mut probe_host("sources --format json")).is_null();
    need(is_absent.then_some(()).ok_or(missing));
}

fn a_missing_amd_smi_is_no_error() {
    need_no_amd_smi();
    let document =
        probe_host("run nic-report lo --format json").outcome().succeeds_quietly().json();
    assert_eq!(document["sources"]["amdsmi"]["state"], "no-library");
    probe_host("sources")
        .outcome()
        .exits(0)
        .prints("tried libamd_smi.so.27")
        .prints("/opt/rocm/lib");
}

fn a_library_that_the_loader_lacks_is_found_under_rocm_path() {
    need_no_amd_smi();
    let rocm = Tree::default();
    let library = rocm.bytes("lib/libamd_smi.so.26", fs::read(faulty_library()).unwrap());
    let mut command = probe_host("sources --format json");
    assert_eq!(amdsmi_found_by(command.env("ROCM_PATH", rocm.root())), library.to_str().unwrap());
}

fn a_named_library_that_cannot_be_used_is_pointed_out() {
    let scratch = Tree::default();
    for (file, cause) in [
        (scratch.path("missing.so"), "No such file"),
        (scratch.bytes("text.so", "not a library"), "too short"),
        (rig::c_library("crashing_system_worker", &[]), "lacks amdsmi_init"),
    ] {
        probe_host(&format!("run nic-report lo --lib amdsmi={}", file.display()))
            .outcome()
            .exits(0)
            .says(cause)
            .prints("lo");
    }
}

fn a_library_is_found_by_flag_then_variable_then_loader_then_rocm_path() {
    let scratch = Tree::default();
    let [flag, variable, loader, _] =
        ["flag.so", "variable.so", "loader/libamd_smi.so.27", "rocm/lib/libamd_smi.so.26"]
            .map(|name| scratch.bytes(name, fs::read(faulty_library()).unwrap()));
    let mut command = probe_host("sources --format json");
    command.env("ROCM_PATH", scratch.path("rocm"));
    assert_eq!(
        amdsmi_found_by(command.env("LD_LIBRARY_PATH", scratch.path("loader"))),
        loader.to_str().unwrap()
    );
    assert_eq!(
        amdsmi_found_by(command.env("PROBE_HOST_LIB_AMDSMI", &variable)),
        variable.to_str().unwrap()
    );
    // A bare name is a file here, not one for the loader to find.
    command.current_dir(scratch.root()).args(["--lib", "amdsmi=flag.so"]);
    assert_eq!(amdsmi_found_by(&mut command), flag.to_str().unwrap());
}

fn an_unknown_abi_is_refused_before_it_is_used() {
    report_with("future", "", "unsupported").exits(0).says("AMD SMI 99.0.0 has an unknown ABI");
}

fn a_library_that_dies_is_named_with_how_and_where() {
    for (fault, message) in [
        ("crash", "crashed with SIGSEGV in amdsmi_init"),
        ("crash-on-load", "crashed with SIGBUS while loading AMD SMI"),
        ("abort", r#"SIGABRT in amdsmi_init, saying "assertion \u001b[2J failed; sorry""#),
        ("exit", "exited with status 0 in amdsmi_init"),
        ("scribble", "sent bad data in amdsmi_init"),
        ("fork-and-crash", "crashed with SIGABRT in amdsmi_init"),
    ] {
        report_with(fault, "--timeout 2", "crashed").exits(1).says(message);
    }
    with_fault("crash", "sources").outcome().exits(1).prints("crashed with SIGSEGV");
}

fn a_library_that_hangs_is_given_up() {
    for fault in ["hang", "flood-for-ever"] {
        report_with(fault, "--timeout 2", "timed-out")
            .exits(1)
            .says("timed out after 2 s in amdsmi_init");
    }
}

fn a_library_that_floods_its_output_is_not_heard() {
    let report = report_with("flood", "", "ok").exits(0);
    assert!(!report.stderr.contains("flooding"));
}

fn a_refusal_says_what_to_do() {
    report_with("denied", "", "denied").exits(0).says("no permission); run as root");
}

fn what_was_sent_before_a_crash_is_kept() {
    let count = |report: Outcome| report.json()["data"]["nics"].as_array().unwrap().len();
    let crashed = report_with("crash-on-second-nic", "", "crashed").exits(1).says("NIC 1");
    assert_eq!(count(crashed), count(report_with("none", "", "ok")) + 1);
}

fn a_library_that_reads_every_device_is_off_when_one_is_excluded() {
    let document =
        with_fault("crash", "run nic-report --exclude lo --format json").outcome().exits(0).json();
    assert_eq!(document["sources"]["amdsmi"]["state"], "off");
}

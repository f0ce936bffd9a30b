//! `health` starts a vendor's library only if a check needs it, or the user has named it.

use std::fs;

use rig::{Tree, machines, namespace, nics};

use crate::support::{Run, need, probe_host, probe_host_in, report_on};

crate::cases![
    each_library_is_asked_only_beside_its_hardware,
    a_crash_counts_only_with_the_hardware_or_a_name_and_a_snapshot_agrees,
];

/// The vendors' sources that a document lists, which are those that were asked.
fn asked_on(tree: &Tree, flags: &str) -> String {
    let document = report_on(tree, &format!("health --format json {flags}")).json();
    let sources = document["sources"].as_object().unwrap().keys().map(String::as_str);
    let mut sources = Vec::from_iter(
        sources.filter(|it| !["system", "kmsg", "storage", "bmc", "ledger"].contains(it)),
    );
    sources.sort();
    sources.join(" ")
}

fn each_library_is_asked_only_beside_its_hardware() {
    let with = |ids, class| {
        let tree = nics::empty();
        tree.pci_function("sys/devices/pci0000:00", "0000:00:05.0", ids, class, 0);
        tree
    };
    let aspeed_console = with([0x1a03, 0x2000], 0x03_00_00);
    let intel_max_1550 = with([0x8086, 0x0bd5], 0x03_80_00);
    for (tree, expected) in [
        (&aspeed_console, ""),
        (&intel_max_1550, "ur"),
        (&nics::two_pensando_cards(), ""),
        (&machines::mi300x().tree, "amdsmi hip hsa"),
        (&machines::hgx_b200().tree, "nvml"),
        (&machines::aws_p4d().tree, "fabric nvml"),
    ] {
        assert_eq!(asked_on(tree, ""), expected);
    }
    assert_eq!(asked_on(&aspeed_console, "--lib hip=/opt/libamdhip64.so"), "hip");
    assert_eq!(asked_on(&machines::hgx_b200().tree, "--only fabric-provider"), "fabric");
    assert_eq!(
        asked_on(&machines::hgx_b200().tree, "--lib fabric=/opt/libfabric.so"),
        "fabric nvml"
    );
}

fn a_crash_counts_only_with_the_hardware_or_a_name_and_a_snapshot_agrees() {
    let (scratch, library) = (Tree::default(), rig::c_library("faulty_amdsmi", &[]));
    fs::copy(&library, scratch.folder("lib").join("libamd_smi.so.27")).unwrap();
    let (named, snapshot) = (format!("--lib amdsmi={}", library.display()), scratch.path("node"));
    for (tree, flags, status) in [
        (nics::empty(), "", 0),
        (nics::empty(), &named, 2),
        (nics::two_pensando_cards(), "", 0),
        (machines::mi300x().board.tree, "", 2),
    ] {
        let node = need(namespace::with_sysfs(&tree.path("sys")))
            .with_variable("LD_LIBRARY_PATH", scratch.path("lib"))
            .with_variable("FAULT", "crash");
        probe_host_in(&node, &format!("health --only sources {flags}")).outcome().exits(status);
        let mut capture = probe_host_in(&node, &format!("capture {flags} --output"));
        capture.arg(&snapshot).outcome().says("amdsmi: crashed with SIGSEGV");
        probe_host("health --only sources --from").arg(&snapshot).outcome().exits(status);
    }
}

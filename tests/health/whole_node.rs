//! Faults of the node that QEMU cannot make, on simulated trees and under the stand-in for NVML.

use rig::{Tree, nvidia::NvidiaNode, server};

use crate::support::{
    Run, capture, need, probe_host, probe_host_in, report_on,
    verdicts::{Alarms, alarms, profile, since_now},
};

crate::cases![
    an_accelerator_of_any_class_is_missed,
    a_dead_drive_fails_only_if_something_needs_it,
    errors_of_a_disk_that_is_not_the_nodes_are_no_fault,
    one_lost_module_shows_since_a_snapshot,
    storage_shows_in_fleet_sql_and_metrics,
    a_gpu_that_is_held_back_or_holds_memory_warns,
];

const BUS: &str = "sys/devices/pci0000:c0";

fn an_accelerator_of_any_class_is_missed() {
    for (ids, has_an_accel_device) in [([0x1d0f, 0x7364], false), ([0x1234, 0x5678], true)] {
        let tree = server::with_rails(1);
        for number in 1..=2 {
            let function =
                tree.pci_function(BUS, &format!("0000:c0:0{number}.0"), ids, 0x08_80_00, 0);
            has_an_accel_device.then(|| tree.folder(&format!("{function}/accel/accel{number}")));
        }
        let (since, written) = (
            since_now(&tree),
            report_on(&tree, "health --write-profile").prints("accelerators = 2").stdout,
        );
        tree.remove("sys/bus/pci/devices/0000:c0:02.0");
        alarms(&tree, &format!("--only device-count {since}"))
            .are("fail device-count", "")
            .are_all_about("0000:c0:02.0");
        alarms(&tree, &format!("--only device-count {}", profile(&tree, &written)))
            .are("fail device-count", "too-few-accelerators");
    }
}

/// Two drives with multipath, as RHEL has it. `/data` is on a logical volume in a partition of the first.
fn with_drives() -> Tree {
    let tree = server::with_rails(1);
    for number in 0..2 {
        let function = tree.pci_function(
            BUS,
            &format!("0000:c0:0{number}.0"),
            [0x144d, 0xa824],
            0x01_08_02,
            0,
        );
        let folder = format!("{function}/nvme/nvme{number}");
        tree.bind_driver(&function, "nvme");
        tree.values(
            &folder,
            &[
                ("state", &"live"),
                ("transport", &"pcie"),
                ("model", &"PM1733"),
                ("serial", &format!("S4Y{number}X")),
                ("firmware_rev", &"1.0"),
            ],
        );
        tree.value(&format!("{folder}/nvme{number}c{number}n1/size"), 1 << 30);
        tree.link(&format!("{folder}/device"), &function);
        tree.link(&format!("sys/class/nvme/nvme{number}"), &folder);
    }
    let partition = "sys/devices/virtual/nvme-subsystem/nvme-subsys0/nvme0n1/nvme0n1p1";
    tree.value(&format!("{partition}/partition"), 1);
    tree.link("sys/devices/virtual/block/dm-0/slaves/nvme0n1p1", partition);
    tree.link("sys/dev/block/253:0", "sys/devices/virtual/block/dm-0");
    tree.value("proc/1/mountinfo", "2 1 253:0 / /data rw - xfs /dev/mapper/data rw");
    tree
}

fn a_dead_drive_fails_only_if_something_needs_it() {
    let judged = |drive: &str, text: &str| {
        let tree = with_drives();
        tree.value(&format!("sys/class/nvme/{drive}/state"), "dead");
        alarms(&tree, &format!("--only drives {}", profile(&tree, text)))
    };
    judged("nvme0", "").are("fail drives", "S4Y0X");
    judged("nvme1", "").are("warn drives", "dead");
    judged("nvme1", "drives = 2").are("fail drives", "dead");
    judged("nvme1", "drives = 1").are("warn drives", "dead");
    judged("nvme0", "ignore = ['S4Y0X']").none();
}

fn errors_of_a_disk_that_is_not_the_nodes_are_no_fault() {
    let judged = |disk: &str| {
        let tree = with_drives();
        tree.value("dev/kmsg", format!("3,0,5,-;I/O error, dev {disk}, sector 0 op 0x0:(READ) flags 0x0 phys_seg 1 prio class 2"));
        alarms(&tree, "--only kernel-log")
    };
    judged("nvme0n1p1").are("fail kernel-log", "drive nvme0");
    judged("nvme1n1").are("warn kernel-log", "drive nvme1");
    ["sr0", "fd0", "loop3", "sda"].into_iter().for_each(|it| judged(it).none());
}

fn one_lost_module_shows_since_a_snapshot() {
    let tree = server::with_rails(1);
    let with = |kibibytes: u64| tree.value("proc/meminfo", format!("MemTotal: {kibibytes} kB"));
    with(2_113_000_000);
    let since = since_now(&tree);
    with(2_113_000_000 - (4 << 20));
    alarms(&tree, &since).none();
    with(2_113_000_000 / 32 * 31);
    alarms(&tree, &since).are("fail memory-and-cpus", "less-memory");
}

fn storage_shows_in_fleet_sql_and_metrics() {
    let (tree, folder) = (with_drives(), Tree::default());
    for node in ["n1", "n2", "n3"] {
        if node == "n3" {
            tree.value("sys/class/nvme/nvme1/firmware_rev", "0.9");
            tree.value("proc/1/mountinfo", "2 1 253:0 / /data ro - xfs /dev/mapper/data ro");
        }
        folder.bytes(&format!("{node}.json"), capture(&tree, &format!("--node {node}")));
    }
    probe_host("fleet").arg(folder.root()).outcome().exits(1).prints("0.9").prints("mount /data");
    let sql = "select node, path from mount where not is_writable union all select node, name from drive where firmware_version < '1'";
    probe_host("query --format csv --from")
        .arg(folder.root())
        .arg(sql)
        .outcome()
        .prints("n3,/data")
        .prints("n3,nvme1");
    report_on(&tree, "platform --format prometheus")
        .prints(r#"mount_writable{fs_type="xfs",path="/data"} 0"#);
    assert!(
        !capture(&tree, &format!("--redact-key {}", folder.bytes("key", [7; 32]).display()))
            .contains("S4Y0X")
    );
}

fn a_gpu_that_is_held_back_or_holds_memory_warns() {
    let (mut node, folder) = (NvidiaNode::hgx_h100(), Tree::default());
    for gpu in 0..8 {
        for (key, value) in [
            ("processes", 0),
            ("application_clock.sm", 1980),
            ("CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN.0", 7),
            ("NVLINK_COUNT_SYMBOL_BER.0", 0xfff),
        ] {
            node.set(gpu, key, value);
        }
    }
    let run = |node: &NvidiaNode, line: &str| {
        probe_host_in(&need(node.wrapper()), line).current_dir(folder.root()).outcome()
    };
    let judged = |node: &NvidiaNode| {
        Alarms::of(&run(
            node,
            "health --format json --since then.json --only gpu-memory,gpu-links,gpu-slowdown,gpu-settings",
        ))
    };
    run(&node, "capture --output then.json");
    judged(&node).none();
    node.set(1, "memory", "81559 551 9000");
    node.set(2, "NVLINK_COUNT_SYMBOL_BER.0", 0x209);
    node.set(3, "CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN.0", 90_000_000_000_u64);
    node.set(4, "application_clock.sm", 1200);
    let alarms = judged(&node).are(
        "warn gpu-memory, warn gpu-links, warn gpu-slowdown, warn gpu-settings",
        "8.79 GiB is in use",
    );
    assert_eq!(alarms.addresses().len(), 4);
    [1, 4].into_iter().for_each(|gpu| node.set(gpu, "processes", 1));
    judged(&node).are("warn gpu-links, warn gpu-slowdown", "2.0e-9");
}

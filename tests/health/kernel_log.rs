//! The `kmsg` source, the `events` report and the check `kernel-log`. The source's own tests have each rule.

use std::fs;

use rig::{Tree, namespace, nvidia::NvidiaNode, server};
use serde_json::{Value, json};

use crate::support::{
    Run, assert_layout, capture, need, nvidia, probe_host, probe_host_in, report_on, tool,
    verdicts::{self, Alarms},
};

crate::cases![
    the_real_log_agrees_with_dmesg,
    without_the_privilege_the_check_is_unknown,
    the_layout_is_as_reviewed,
    the_brief_line_reads_well_with_no_apostrophe,
    one_cause_is_one_finding,
    a_logged_fault_stands_whatever_the_gpu_answers,
    a_nic_that_works_again_only_warns,
    the_gravest_event_gives_the_advice,
    an_event_is_weighed_by_whose_it_is,
    only_what_came_after_the_snapshot_counts,
    a_wrapped_log_changes_no_status,
    redaction_drops_the_names_of_processes,
    events_are_no_difference_between_nodes,
    a_tree_gives_only_its_own_log_and_a_wrong_one_is_named,
];

/// A second apart, from this record on.
pub fn write_log(tree: &Tree, first: usize, texts: &[impl AsRef<str>]) {
    let line = |(number, text): (usize, &dyn AsRef<str>)| {
        format!("4,{number},{number}000000,-;{}\n", text.as_ref())
    };
    tree.bytes(
        "dev/kmsg",
        String::from_iter((first..).zip(texts).map(|(number, text)| line((number, text)))),
    );
}

pub fn xid(address: &str, code: u32) -> String {
    format!("NVRM: Xid (PCI:{}): {code}, pid=4711, name=alices-job, Ch 00000008", &address[..10])
}

pub fn alarms(tree: &Tree, flags: &str) -> Alarms {
    Alarms::of(&report_on(tree, &format!("health --only kernel-log --format json {flags}")))
}

fn events(tree: &Tree) -> Value {
    report_on(tree, "events --format json").exits(0).json()["data"].take()
}

fn the_real_log_agrees_with_dmesg() {
    let what = "the right to read /dev/kmsg".into();
    need(fs::File::open("/dev/kmsg").map_err(|_| rig::Missing { what, is_excused: true }));
    let dmesg = || tool("dmesg", "--json").outcome().exits(0).json()["dmesg"].take();
    // dmesg leaves out the records with no text, which a dump of registers has.
    let blank_records = || {
        let raw = tool("dd", "if=/dev/kmsg iflag=nonblock bs=8192").outcome().stdout;
        raw.lines().filter(|it| it.split_once(';').is_some_and(|it| it.1.is_empty())).count()
    };
    // Other tests crash on purpose, and the kernel logs that.
    let (theirs, blank, ours) = crate::support::eventually("the log stands still", || {
        let (before, blank) = (dmesg(), blank_records());
        let ours = probe_host("run events --format json").outcome().exits(0).json();
        (before == dmesg()).then_some((before, blank, ours))
    });
    let (log, theirs) = (&ours["data"]["log"], theirs.as_array().unwrap());
    assert_eq!([&log["records"], &log["garbled_lines"]], [theirs.len() + blank, 0]);
    assert_eq!(log["first_time"].as_f64(), theirs.first().and_then(|it| it["time"].as_f64()));
    for event in ours["data"]["events"].as_array().unwrap() {
        assert!(
            theirs.iter().any(|it| it["time"].as_f64() == event["last_time"].as_f64()),
            "{event}"
        );
    }
}

fn without_the_privilege_the_check_is_unknown() {
    let tree = Tree::default();
    let setup = r#"chmod 0 "$1"; mount --bind "$1" /dev/kmsg"#;
    let mut node = need(
        rig::file("/dev/kmsg").and_then(|_| namespace::after(setup, &[&tree.bytes("kmsg", "")])),
    );
    node.0.extend([
        need(rig::program("setpriv")).into(),
        "--bounding-set=-all".into(),
        "--inh-caps=-all".into(),
    ]);
    let run = |arguments| probe_host_in(&node, arguments).outcome();
    assert_eq!(
        run("run health")
            .exits(3)
            .prints("no permission to read /dev/kmsg")
            .prints("run as root")
            .stderr,
        ""
    );
    run("run health --only kernel-log").exits(3);
    run("run events").exits(1).says("CAP_SYSLOG");
    assert_eq!(run("sources --format json").json()["sources"]["kmsg"]["state"], "denied");
}

fn the_layout_is_as_reviewed() {
    let (tree, [first, second]) = (server::with_rails(2), [0, 1].map(|it| server::rail(it).gpu));
    tree.value("proc/uptime", "9000.00 1.00");
    let memory =
        "EDAC MC0: 3 CE memory read error on CPU_SrcID#0_MC#0_Chan#1_DIMM#0 (channel:1 slot:0)"
            .into();
    write_log(
        &tree,
        600,
        &[xid(&first, 13), xid(&first, 13), xid(&second, 63), xid(&second, 48), memory],
    );
    assert_layout(
        "events.txt",
        &report_on(&tree, "events").exits(0).says("the first 10 min after the boot").stdout,
    );
    report_on(&tree, "events --format prometheus").prints("code=\"48\"");
}

fn the_brief_line_reads_well_with_no_apostrophe() {
    let tree = server::with_rails(1);
    write_log(&tree, 0, &[xid("0000:13:00.0", 48)]);
    report_on(&tree, "health --only kernel-log --brief").exits(2).prints("in the GPU memory");
}

fn one_cause_is_one_finding() {
    let (tree, [ill, other]) = (server::with_rails(2), [0, 1].map(server::rail));
    let recovery = |it: &server::Rail| {
        format!(
            "NVRM: Xid (PCI:{}): 154, GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)",
            &it.gpu[..10]
        )
    };
    let burst = [
        format!(
            "pcieport {}: PCIe Bus Error: severity=Uncorrectable (Fatal), type=Transaction Layer",
            ill.gpu_port
        ),
        xid(&ill.gpu, 79),
        format!("NVRM: GPU {}: GPU has fallen off the bus.", ill.gpu),
        recovery(&ill),
        recovery(&other),
        xid(&other.gpu, 45),
    ];
    write_log(&tree, 0, &burst);
    alarms(&tree, "")
        .are("fail kernel-log", "fallen off the bus (Xid 79, aer fatal, Xid 154)")
        .are_all_about(&ill.gpu);
    alarms(&tree, &format!("--exclude {}", ill.switch))
        .are("fail kernel-log", "Xid 154")
        .are_all_about(&other.gpu);

    write_log(
        &tree,
        0,
        &[
            "mce: Uncorrected hardware memory error in user-access at 3710b3400",
            "EDAC MC0: 1 UE memory read error on DIMM_A3 (channel:0)",
        ],
    );
    alarms(&tree, "").are("fail kernel-log", "DIMM_A3");
}

fn a_logged_fault_stands_whatever_the_gpu_answers() {
    let mut node = NvidiaNode::hgx_h100();
    let (gpu, switch) = (node.addresses[3].clone(), node.machine.nvswitches[0].address.clone());
    let check = |node: &NvidiaNode| {
        Alarms::of(&nvidia::run(node, "run health --only kernel-log --format json"))
    };
    // What the driver asks for: nothing, a reset, or it cannot say, as before driver 550.
    for (code, action, status) in [
        (48, "0", "warn"),
        (74, "0", "warn"),
        (119, "0", "warn"),
        (119, "1", "fail"),
        (119, "!2", "fail"),
        (119, "!999", "fail"),
        (64, "0", "fail"),
        (79, "0", "fail"),
        (109, "0", "warn"),
    ] {
        write_log(&node.machine.tree, 0, &[xid(&gpu, code)]);
        node.set(3, "GET_GPU_RECOVERY_ACTION.0", action);
        check(&node)
            .are(&format!("{status} kernel-log"), &format!("Xid {code}"))
            .are_all_about(&gpu);
    }
    write_log(&node.machine.tree, 0, &[xid(&gpu, 119), xid(&gpu, 79)]);
    check(&node).are("fail kernel-log", "Xid 79");
    write_log(&node.machine.tree, 0, &[xid(&gpu, 74)]);
    alarms(&node.machine.tree, "").are("fail kernel-log", "Xid 74");

    // NVML says nothing of a switch's state.
    write_log(
        &node.machine.tree,
        0,
        &[format!("nvidia-nvswitch0: SXid (PCI:{switch}): 20034, Fatal, Link 30 LTSSM Fault Up")],
    );
    check(&node).are("fail kernel-log", "NVSwitch").are_all_about(&switch);
}

fn a_nic_that_works_again_only_warns() {
    let (tree, nic) = (server::with_rails(2), server::rail(1).nic);
    let log = [format!(
        "mlx5_core {nic}: poll_health:835:(pid 0): device's health compromised - reached miss count"
    )];
    write_log(&tree, 0, &log);
    alarms(&tree, "").are("warn kernel-log", "its link is up now");
    tree.value("sys/class/infiniband/mlx5_1/ports/1/state", "1: DOWN");
    alarms(&tree, "").are("fail kernel-log", "NIC mlx5_1").are_all_about(&nic);
    alarms(&tree, &verdicts::profile(&tree, "ignore = ['mlx5_1']")).none();
}

fn the_gravest_event_gives_the_advice() {
    let (tree, gpu) = (server::with_rails(1), server::rail(0).gpu);
    let lost =
        "NVRM: nvCheckOkFailedNoLog: Check failed: GPU lost from the bus [NV_ERR_GPU_IS_LOST]"
            .to_owned();
    write_log(&tree, 0, &[xid(&gpu, 48), xid(&gpu, 79), xid(&gpu, 119), lost.clone()]);
    let found =
        alarms(&tree, "").are("fail kernel-log", "fallen off the bus (Xid 79, Xid 48, Xid 119)");
    assert!(found.0[0]["advice"].as_str().unwrap().contains("power and seating"));
    write_log(&tree, 0, &[lost]);
    alarms(&tree, "").are("warn kernel-log", "one of the GPUs");
}

fn an_event_is_weighed_by_whose_it_is() {
    let (tree, rail, emptied) = (server::with_rails(2), server::rail(0), server::rail(1));
    let spare = &*emptied.gpu_port;
    tree.remove(&format!("sys/bus/pci/devices/{}", emptied.gpu));
    for (text, of_the_gpu, of_the_spare) in [
        (
            "PCIe Bus Error: severity=Uncorrected (Fatal), type=Transaction Layer",
            "fail kernel-log",
            "warn kernel-log",
        ),
        ("pciehp: Slot(3): Card not present", "warn kernel-log", ""),
        (
            "AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x0003 address=0x9000 flags=0x0020]",
            "warn kernel-log",
            "",
        ),
    ] {
        for (port, expected) in [(&*rail.gpu_port, of_the_gpu), (spare, of_the_spare)] {
            write_log(&tree, 0, &[format!("pcieport {port}: {text}")]);
            alarms(&tree, "").are(expected, "");
        }
    }
    write_log(
        &tree,
        0,
        &["BERT: Error records from previous boot:", "[Hardware Error]: event severity: fatal"],
    );
    alarms(&tree, "").none();
}

fn only_what_came_after_the_snapshot_counts() {
    let (tree, gpu) = (server::with_rails(1), server::rail(0).gpu);
    let boot = |number| {
        tree.value(
            "proc/sys/kernel/random/boot_id",
            format!("00000000-0000-4000-8000-00000000000{number}"),
        )
    };
    let (fault, other) = (xid(&gpu, 48), "eth0: link becomes ready".to_owned());
    boot(1);
    tree.value("proc/uptime", "50.00 1.00");
    let without_a_log =
        format!("--since {}", tree.bytes("no-log.json", capture(&tree, "")).display());
    write_log(&tree, 10, &[&fault]);
    let since = verdicts::since_now(&tree);
    write_log(&tree, 10, &[&fault, &other]);
    alarms(&tree, "").are("fail kernel-log", "");
    [&since, &without_a_log].iter().for_each(|flag| alarms(&tree, flag).none());

    write_log(&tree, 60, &[&fault]);
    [&since, &without_a_log]
        .iter()
        .for_each(|flag| drop(alarms(&tree, flag).are("fail kernel-log", "")));
    write_log(&tree, 10, &[&fault, &other]);
    boot(2);
    alarms(&tree, &since).are("fail kernel-log", "");
}

fn a_wrapped_log_changes_no_status() {
    let tree = server::with_rails(1);
    write_log(&tree, 5000, &["eth0: link becomes ready"]);
    report_on(&tree, "health --only kernel-log --all")
        .succeeds_quietly()
        .prints("the log has wrapped");
    assert_eq!(events(&tree)["log"]["has_wrapped"], true);
    write_log(&tree, 0, &["eth0: link becomes ready"]);
    assert_eq!(events(&tree)["log"]["has_wrapped"], false);
}

fn redaction_drops_the_names_of_processes() {
    let tree = server::with_rails(1);
    write_log(&tree, 0, &[xid(&server::rail(0).gpu, 48), "audit: user bob ran secret-tool".into()]);
    let whole = capture(&tree, "");
    assert!(whole.contains("alices-job") && !whole.contains("secret-tool"));
    let later = probe_host("capture --redact --output - --from")
        .arg(tree.bytes("whole.json", whole))
        .outcome()
        .stdout;
    for text in [capture(&tree, "--redact"), later, report_on(&tree, "events --redact").stdout] {
        assert!(
            text.contains("uncorrectable error")
                && !text.contains("alices")
                && !text.contains("pid=")
        );
    }
}

fn events_are_no_difference_between_nodes() {
    let tree = server::with_rails(1);
    write_log(&tree, 0, &["eth0: link becomes ready"]);
    let before = tree.bytes("before.json", capture(&tree, ""));
    write_log(&tree, 9, &[xid(&server::rail(0).gpu, 13)]);
    probe_host("diff")
        .args([before, tree.bytes("after.json", capture(&tree, ""))])
        .outcome()
        .exits(0);
}

fn a_tree_gives_only_its_own_log_and_a_wrong_one_is_named() {
    let (tree, fault) = (server::with_rails(1), xid(&server::rail(0).gpu, 79));
    verdicts::alarms(&tree, "").none();
    std::os::unix::fs::symlink("/dev/kmsg", tree.folder("dev").join("kmsg")).unwrap();
    report_on(&tree, "events").exits(1).says("no regular file");
    tree.hang("dev/kmsg");
    report_on(&tree, "events").exits(1).says("no regular file");
    for text in ["", "nonsense\n"] {
        tree.bytes("dev/kmsg", text);
        report_on(&tree, "events").exits(1).says("no record of the kernel's");
        alarms(&tree, "").are("unknown kernel-log", "");
    }

    tree.bytes(
        "dev/kmsg",
        format!(
            "\u{feff}4,0,5,-,caller=T1;{fault}\r\n SUBSYSTEM=pci\r\n\r\nnonsense\r\n4,1,6,c;{fault}"
        ),
    );
    let data = events(&tree);
    assert_eq!(
        [&data["events"][0]["count"], &data["log"]["garbled_lines"]],
        [&json!(2), &json!(1)]
    );
}

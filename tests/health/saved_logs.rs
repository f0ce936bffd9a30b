//! `events --log`, and saved logs under `--sysroot`. The source's own tests have each form of a line.

use std::{fs::File, path::Path};

use rig::{Tree, server};
use serde_json::{Value, json};

use super::kernel_log::{alarms, xid};
use crate::support::{Outcome, Run, need, probe_host, read, tool, verdicts};

crate::cases![
    each_captured_log_gets_its_verdict_as_it_is,
    a_log_is_explained_with_nothing_of_this_machine,
    a_bug_report_counts_an_event_once_and_tells_the_boots_apart,
    a_file_with_no_record_is_never_a_clean_log,
    a_log_with_dates_is_acknowledged_by_its_order,
];

fn explain(log: &Path, flags: &str) -> Outcome {
    probe_host(&format!("events {flags} --log")).arg(log).outcome()
}

fn events_in(log: &Path) -> Vec<Value> {
    explain(log, "--format json").exits(0).json()["data"]["events"].as_array().unwrap().clone()
}

fn each_captured_log_gets_its_verdict_as_it_is() {
    let captured = |name| need(rig::capture(&format!("nvidia/kernel-log/{name}")));
    for (name, expected, words, xids) in [
        ("xid-48-63-94.log", "fail kernel-log", "GPU 0000:19:00.0", 11),
        ("xid-119.log", "fail kernel-log", "GPU 0000:9b:00.0", 5),
        ("xid-13-43.log", "", "", 636),
        ("boot-550-mlx5.log", "", "", 0),
        ("nvswitch.kmsg", "", "", 0),
        ("peermem.kmsg", "", "", 0),
    ] {
        let (tree, text) = (server::with_rails(1), read(captured(name)));
        tree.bytes("dev/kmsg", &text);
        alarms(&tree, "").are(expected, words);
        let found = events_in(&captured(name));
        let counts =
            found.iter().filter(|it| it["type"] == "xid").map(|it| it["count"].as_u64().unwrap());
        assert_eq!(
            [counts.sum::<u64>(), text.matches("NVRM: Xid").count() as u64],
            [xids; 2],
            "{name}"
        );
    }
    explain(&captured("fabricmanager.log"), "").exits(1).says("no record of the kernel's");
}

fn a_log_is_explained_with_nothing_of_this_machine() {
    let (folder, fault) = (Tree::default(), xid("0000:00:00.0", 79));
    let log = folder.bytes("log", format!("[Sun Feb 23 16:24:18 2025] {fault}\n"));
    let piped =
        probe_host("events --log -").stdin(File::open(&log).unwrap()).outcome().succeeds_quietly();
    assert!(piped.stdout.starts_with("0000:00:00.0\n  FAULT xid 79"), "{}", piped.stdout);
    assert_eq!(piped.values_of("seen"), ["once, Sun Feb 23 16:24:18 2025"]);
    let document = explain(&log, "--format json").json();
    assert_eq!([&document["node"], &document["data"]["uptime"]], [&Value::Null; 2]);
    assert!(!explain(&log, "--redact").prints("xid 79").stdout.contains("alices"));
    explain(&log, "--sysroot /").exits(2).says("read alone");

    let of_two = folder.bytes(
        "log",
        ["n1", "n2"].map(|it| format!("Feb 23 16:24:18 {it} kernel: {fault}\n")).concat(),
    );
    explain(&of_two, "").says("several hosts");
}

/// Its headings are from memory of `nvidia-bug-report.sh`, which only NVIDIA's hardware may run.
fn a_bug_report_counts_an_event_once_and_tells_the_boots_apart() {
    let folder = Tree::default();
    let [now, then] = [48, 79].map(|it| xid("0000:13:00.0", it));
    let (rule, syslog) = ("_".repeat(44), "Feb 23 16:24:18 n1 kernel:");
    let report = format!(
        "{rule}\n\n*** /proc/version\nLinux version 6.8.0\n{rule}\n\n[    12.345] (II) NVIDIA(0): a line of X's\n\
        {rule}\n\n  /var/log/kern.log:\n{syslog} {now}\nFeb 23 16:24:19 n1 nvidia-persistenced[7]: Started\n\
        \x20 journalctl -b -0:\n{syslog} {now}\n  journalctl -b -1:\n{syslog} {then}\n\
        {rule}\n\ndmesg:\n\n[    0.000000] Linux version 6.8.0\n[  812.000000] {now}\n"
    );
    tool("gzip", "").arg(folder.bytes("nvidia-bug-report.log", report)).outcome().exits(0);
    let packed = folder.path("nvidia-bug-report.log.gz");
    let found = events_in(&packed)
        .into_iter()
        .map(|it| json!([it["code"], it["count"], it["is_of_an_earlier_boot"]]));
    assert_eq!(Value::from_iter(found), json!([["48", 1, false], ["79", 1, true]]));

    let (tree, whole) = (server::with_rails(1), std::fs::read(&packed).unwrap());
    tree.bytes("dev/kmsg", &whole);
    alarms(&tree, "").are("fail kernel-log", "(Xid 48)");
    explain(&folder.bytes("cut.gz", &whole[..whole.len() / 2]), "").exits(1).says("cannot read");
}

fn a_file_with_no_record_is_never_a_clean_log() {
    let folder = Tree::default();
    let wide = Vec::from_iter("[    1.000000] hello\n".encode_utf16().flat_map(u16::to_le_bytes));
    let of_programs = b"Feb 23 16:24:18 n1 sshd[7]: Accepted\n";
    for contents in
        [&b""[..], b"-- No entries --\n", b"dmesg: read kernel buffer failed\n", of_programs, &wide]
    {
        let refused =
            explain(&folder.bytes("log", contents), "").exits(1).says("no record of the kernel's");
        assert_eq!(refused.stdout, "");
    }
    explain(&folder.path("none"), "").exits(1).says("No such file");
    explain(&folder.bytes("log", "[    1.000000] hello\n"), "")
        .exits(0)
        .says("no events about hardware");
}

fn a_log_with_dates_is_acknowledged_by_its_order() {
    let tree = server::with_rails(1);
    let line = format!("Feb 23 16:24:18 n1 kernel: {}\n", xid(&server::rail(0).gpu, 79));
    tree.bytes("dev/kmsg", &line);
    let since = verdicts::since_now(&tree);
    alarms(&tree, &since).none();
    tree.bytes("dev/kmsg", line.repeat(2));
    alarms(&tree, &since).are("fail kernel-log", "Xid 79");
}

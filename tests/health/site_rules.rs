//! A site's rules for mounts, processes, files, sysctls and the clock.

use std::{fs, os::unix::fs::PermissionsExt};

use rig::{Tree, server};
use serde_json::Value;

use crate::support::{
    Outcome, Run, need_root, own_node, probe_host, read,
    verdicts::{self, Alarms, profile},
};

crate::cases![
    each_rule_from_nhc_is_seen_to_pass_and_to_fail,
    a_unit_that_does_not_fit_its_key_is_refused,
    a_process_is_known_by_name_and_never_by_its_command_line,
    a_snapshot_has_only_what_a_rule_names,
    a_file_is_read_only_if_every_user_may,
    root_is_told_no_more_than_any_user,
];

const HEALTH: &str = "health --only expect --format json";

fn rule(kind: &str, rest: &str) -> String {
    format!("[[expect]]\nkind = '{kind}'\n{}\n", rest.replace("; ", "\n"))
}

fn status_of(health: Outcome) -> Value {
    health.json()["data"]["status"].take()
}

/// The node that the manual's profile describes, or one that differs from it in everything.
fn saved_node(is_good: bool) -> Tree {
    let (tree, either) = (server::with_rails(1), |good, bad| if is_good { good } else { bad });
    let mounts = "2 1 8:1 / / rw - xfs /dev/sda1 rw\n3 2 0:50 / /home rw - nfs4 a:/home rw\n4 2 9:9 / /scratch rw - lustre b:/fs rw";
    tree.value(
        "proc/1/mountinfo",
        either(mounts, "2 1 8:1 / / ro - xfs /dev/sda1 ro\n3 2 0:50 / /home rw - nfs a:/home rw"),
    );
    tree.value("proc/sys/vm/overcommit_memory", either("0", "2"));
    tree.value(
        "etc/nsswitch.conf",
        either("group: files\npasswd: files sss", "passwd: files\ngroup: sss"),
    );
    tree.value("proc/modules", either("lustre 1 0 - Live 0x0", "lustre_x 1 0 - Live 0x0"));
    tree.value("proc/meminfo", either("MemTotal: 1056470000 kB", "MemTotal: 990000000 kB"));
    for cpu in 0..if is_good { 96 } else { 95 } {
        let folder = format!("sys/devices/system/cpu/cpu{cpu}/topology");
        tree.values(
            &folder,
            &[("physical_package_id", &(cpu % 48 / 24)), ("thread_siblings_list", &(cpu % 48))],
        );
    }
    tree.value(
        "sys/class/infiniband/mlx5_0/ports/1/rate",
        either("400 Gb/sec (4X NDR)", "200 Gb/sec (2X NDR)"),
    );
    tree.folder(either("sys/class/net/eth0", "sys/class/net/eth1"));
    tree
}

/// Processes and room are real. So that `/` can be full, process 1 moves to a root of its own.
fn live_node(is_good: bool, user: &str, profile: &str) -> Outcome {
    let (shim, either) =
        (rig::c_library("time_sync", &[]), |good, bad| if is_good { good } else { bad });
    let script = format!(
        r#"room /mnt/root; cp site.toml /mnt/root; cd /mnt/root; mkdir bin etc
        echo {user}:x:0:0::/:/bin/sh >etc/passwd; ln -s usr/lib usr/lib64 .
        for it in /usr /proc /sys /dev {}; do mkdir -p .$it; mount --rbind $it .$it; done
        mkdir -p tmp; mount -t tmpfs -o nr_inodes={} none tmp
        for it in munged sshd; do ln -s /usr/bin/sleep bin/$it; {} bin/$it 60 & done; sleep 0.2
        {} .; export CLOCK_ERROR={}
        exec chroot . /usr/bin/sh -c 'LD_PRELOAD={} probe-host {HEALTH} --profile site.toml; exit $?'"#,
        rig::root().display(),
        either("2000", "900"),
        either("", ":"),
        either(":", "fill"),
        either("5000", "16000000"),
        shim.display()
    );
    own_node::run(&script, profile, "")
}

fn each_rule_from_nhc_is_seen_to_pass_and_to_fail() {
    let page = read(rig::root().join("docs/from-nhc.md"));
    let rules = Vec::from_iter(page.split("```").nth(1).unwrap().split("\n# check_").skip(1));
    assert_eq!(rules.len(), 15);
    for (is_good, expected) in [(true, "ok"), (false, "fail")] {
        let tree = saved_node(is_good);
        for text in rules.iter().map(|it| format!("# {it}")) {
            let is_live = ["fs_free", "fs_ifree", "ps_service", "cmd_output"]
                .iter()
                .any(|it| text.contains(it));
            let outcome = match is_live {
                true => {
                    live_node(is_good, if text.contains("munge") { "munge" } else { "root" }, &text)
                }
                false => verdicts::health(
                    &tree,
                    &format!("--only expect --format json {}", profile(&tree, &text)),
                ),
            };
            assert_eq!(outcome.json()["data"]["status"], expected, "{text}\n{}", outcome.stdout);
        }
    }
    assert_eq!(status_of(live_node(true, "guest", &format!("# {}", rules[5]))), "fail");
}

fn a_unit_that_does_not_fit_its_key_is_refused() {
    let tree = saved_node(true);
    let with =
        |text: String| verdicts::health(&tree, &format!("--only expect {}", profile(&tree, &text)));
    with(rule("netdev", "key = 'mtu'; value = '<95%'"))
        .exits(3)
        .says("mtu of netdev is a number; its units are bytes, B, kB");
    with(rule("platform", "key = 'memory'; value = '>=1 T'")).exits(3).says("line 1");
    with(rule("platform", "key = 'memory'; value = '>= 1tb, < 1.1 TB'")).exits(0);
    with(rule("file", "key = 'size'; value = 0")).exits(3).says("give its exact where.path");
    with(rule("file", "where.path = '/a'; key = 'lines'; value.matches = '('"))
        .exits(3)
        .says("not a regular expression");
    with("memory = 1024".into()).exits(3).says("expected a size in quotes");
}

const DAEMONS: &str = "ln -s /usr/bin/sleep nv-fabricmanager; ln -s /usr/bin/sleep secret-job
    ./nv-fabricmanager 31337 & ./nv-fabricmanager 31337 & ./secret-job 60 & sleep 0.2";

fn a_process_is_known_by_name_and_never_by_its_command_line() {
    let with = |rest: &str| own_node::alarms(DAEMONS, &rule("process", rest), "expect");
    with("where.name = 'nv-fabricmanager'; count = 2").none();
    with("where.name = 'nv-fabricmanager'; count = 1").are("fail expect", "");
    with("where.name = 'nv-fabric'").are("fail expect", "there is none");
    with("where.state = 'zombie'; count = 0").none();
    let redacted = own_node::run(
        DAEMONS,
        &rule("process", "where.name = 'secret-job'"),
        &format!("{HEALTH} --profile site.toml --redact-key site.toml"),
    );
    Alarms::of(&redacted).are("unknown expect", "redacted");
}

fn a_snapshot_has_only_what_a_rule_names() {
    let (folder, named) = (
        Tree::default(),
        rule("process", "where.name = 'nv-fabricmanager'")
            + &rule("sysctl", "where.name = 'kernel.ostype'; key = 'value'; value = 'Linux'"),
    );
    for (flag, status) in [("", "skip"), ("--profile site.toml", "ok")] {
        let snapshot = own_node::run(DAEMONS, &named, &format!("capture --output - {flag}")).stdout;
        assert_eq!(
            ["fabricmanager", "secret-job", "31337\""].map(|it| snapshot.contains(it)),
            [status == "ok", false, false]
        );
        let mut health = probe_host(&format!("{HEALTH} {} --from", profile(&folder, &named)));
        assert_eq!(status_of(health.arg(folder.bytes("node.json", snapshot)).outcome()), status);
    }
}

fn a_file_is_read_only_if_every_user_may() {
    let tree = saved_node(true);
    let mode = |path: &str, mode| {
        fs::set_permissions(tree.path(path), fs::Permissions::from_mode(mode)).unwrap()
    };
    let judged = |path: &str| {
        let text =
            rule("file", &format!("where.path = '{path}'; key = 'content'; value = 'other'"));
        verdicts::health(&tree, &format!("--only expect {}", profile(&tree, &text)))
    };
    ["etc/open", "etc/closed", "root/inside"].iter().for_each(|it| tree.value(it, "hunter2"));
    mode("etc/closed", 0o640);
    mode("root", 0o700);
    std::os::unix::fs::symlink("../root/inside", tree.path("etc/link")).unwrap();
    std::os::unix::fs::symlink("/proc/version", tree.path("etc/outside")).unwrap();
    tree.hang("etc/pipe");
    judged("/etc/open").exits(2).prints("hunter2");
    for path in ["/etc/closed", "/root/inside", "/etc/link", "/etc/outside"] {
        assert!(
            !judged(path).exits(3).prints("not every user may read").stdout.contains("hunter2")
        );
    }
    judged("/etc/pipe").exits(3).prints("not a regular file");
}

fn root_is_told_no_more_than_any_user() {
    need_root();
    let folder = Tree::default();
    let text =
        rule("file", "where.path = '/proc/1/maps'; key = 'content'; value.matches = 'stack'");
    probe_host(&format!("health --only expect {}", profile(&folder, &text)))
        .outcome()
        .exits(3)
        .prints("not every user may read");
}

//! Real mounts, in namespaces of a test's own. What needs a drive or a daemon is in `guest_node`.

use rig::Tree;

use crate::support::{
    own_node,
    verdicts::{self, Alarms},
};

crate::cases![
    only_a_full_file_system_that_jobs_need_fails,
    what_is_read_only_by_design_or_anothers_is_no_fault,
    a_mount_that_fstab_promises_must_be_there_and_writable,
    the_mounts_of_process_1_are_judged_and_not_our_own,
    errors_count_though_the_mount_says_rw,
    a_mounts_name_stays_text,
];

fn alarms(script: &str) -> Alarms {
    own_node::alarms(script, "", "file-systems")
}

fn only_a_full_file_system_that_jobs_need_fails() {
    alarms("").none();
    alarms("fill /var").are("fail file-systems", "no space left of 1 MiB");
    alarms("touch $(seq -f /var/%g 100) 2>/dev/null || true").are("fail file-systems", "no-inodes");
    alarms("fill /var/tmp").are("warn file-systems", "/var/tmp");
    let rule = "[[expect]]\nkind = 'mount'\nwhere.path = '/var/tmp'\n";
    let with = |profile: &str| own_node::alarms("fill /var/tmp", profile, "file-systems,expect");
    with(rule).are("fail file-systems", "full");
    with(&format!("{rule}severity = 'warn'")).are("warn file-systems", "full");
    with("ignore = ['/var/tmp']").none();
}

fn what_is_read_only_by_design_or_anothers_is_no_fault() {
    alarms("room /mnt/a; fill /mnt/a; mkdir /mnt/b; mount --bind /mnt/a /mnt/b; mount -o remount,ro /mnt/a").none();
    alarms("mkdir /mnt/a; mount -t ramfs none /mnt/a").none();
    alarms("room /var/lib/kubelet/pods/a; fill /var/lib/kubelet/pods/a").none();
    alarms("room /mnt/a; fill /mnt/a; echo 'none /mnt/a tmpfs user 0 0' >/etc/fstab").none();
    alarms("room /mnt/a/b; fill /mnt/a/b; room /mnt/a").none();
}

fn a_mount_that_fstab_promises_must_be_there_and_writable() {
    let with =
        |lines: &str, script: &str| alarms(&format!("printf '{lines}' >/etc/fstab; {script}"));
    with(r"/dev/sdb /mnt/a ext4 defaults 0 2\n", "").are("fail file-systems", "missing");
    with(r"\357\273\277# Saved on Windows\r\n\r\n  LABEL=a\t/mnt//my\\040files/  xfs\r\n", "")
        .are("fail file-systems", "/mnt/my files");
    for options in ["noauto", "defaults,nofail", "user", "x-systemd.automount", "bg"] {
        with(&format!(r"/dev/sdb /mnt/a ext4 {options}\n/dev/sdc none swap sw\n/dev/sdd /swap swap sw\nnonsense\n"), "").none();
    }
    with(r"none /mnt/link/b tmpfs defaults\n", "room /mnt/real/b; ln -s ../mnt/real /mnt/link")
        .none();
    with(r"none /var/tmp tmpfs defaults\n", "mount -o remount,ro /var/tmp")
        .are("fail file-systems", "read-only");
    with(r"none /var/tmp tmpfs ro\n", "mount -o remount,ro /var/tmp").none();
}

fn the_mounts_of_process_1_are_judged_and_not_our_own() {
    let in_a_unit = |setup: &str| {
        format!(
            r#"printf '#!/bin/sh\nmount -t tmpfs -o size=4k none /var; {setup} exec "$@"' >unit; chmod +x unit; WRAP='unshare -m ./unit'"#
        )
    };
    alarms(&in_a_unit("cat /dev/zero >/var/a 2>/dev/null;")).none();
    alarms(&format!("fill /var; {}", in_a_unit(""))).are("fail file-systems", "full");
}

/// As Linux 6.12 leaves it. Older kernels say `ro`, and later ones `emergency_ro`.
fn errors_count_though_the_mount_says_rw() {
    let with = |options: &str, errors: u8| {
        let tree = Tree::default();
        tree.value(
            "proc/1/mountinfo",
            format!("20 1 259:1 / /data rw,relatime - ext4 /dev/nvme1n1 {options}"),
        );
        tree.value("sys/fs/ext4/nvme1n1/errors_count", errors);
        verdicts::alarms(&tree, "--only file-systems")
    };
    with("rw", 0).none();
    with("rw", 1).are("fail file-systems", "1 error");
    with("ro", 0).are("fail file-systems", "read-only");
    with("rw,emergency_ro", 0).are("fail file-systems", "read-only");
}

fn a_mounts_name_stays_text() {
    let script = r#"name=$(printf '/mnt/a\033[2J\n"b\377'); room "$name"; fill "$name""#;
    for command in ["health --only file-systems", "platform", "platform --format prometheus"] {
        let text = own_node::run(script, "", command).stdout;
        assert!(
            text.contains("/mnt/a") && !text.contains('\x1b') && !text.contains("\n\"b"),
            "{text}"
        );
    }
}

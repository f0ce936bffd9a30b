//! Drives, file systems, the BMC and the kernel's own trouble, under a real kernel. QEMU simulates the hardware.

use rig::guest::FAILING_DRIVE;
use serde_json::{Value, json};

use crate::support::{
    guest::{self, Turn},
    need,
};

crate::cases![
    a_panic_warns_in_the_next_boot_and_only_in_that,
    a_drives_warning_fails_only_while_it_is_mounted,
    a_failing_drive_and_its_file_system_fail,
    an_array_that_loses_a_drive_warns,
    a_file_system_that_shuts_down_or_loses_its_drive_fails,
    the_bmcs_new_records_count_until_they_end,
    a_hung_mount_warns_and_holds_one_worker,
    an_automount_is_not_triggered,
    a_hung_task_warns_and_an_oom_kill_is_a_note,
    memory_and_a_cpu_that_go_are_missed,
];

const PLATFORM: &str = "probe-host platform --timeout 120 --format json";

fn turn_with(programs: &[&str]) -> Turn {
    programs.iter().for_each(|it| drop(need(rig::program(it))));
    Turn::take()
}

/// The kernel's name for the controller, which depends on the order in which they start.
fn controller(turn: &mut Turn, number: usize) -> String {
    turn.run(&format!("basename $(dirname $(grep -l SN{number} /sys/class/nvme/*/serial))"))
        .trim()
        .into()
}

/// Gives its controller.
fn mount(turn: &mut Turn, number: usize) -> String {
    let name = controller(turn, number);
    turn.run(&format!("mkdir -p /mnt/data && mount -o errors=remount-ro /dev/{name}n1 /mnt/data"));
    name
}

fn found<'a>(list: &'a Value, key: &str, value: &str) -> &'a Value {
    list.as_array()
        .unwrap()
        .iter()
        .find(|it| it[key] == value)
        .unwrap_or_else(|| panic!("{list:#}"))
}

fn a_drives_warning_fails_only_while_it_is_mounted() {
    let mut turn = turn_with(&["nvme"]);
    let warn = |turn: &mut Turn, bits: u8| {
        turn.inject(&format!("qom-set /machine/peripheral/drive0 smart_critical_warning {bits}"))
    };
    warn(&mut turn, 4);
    turn.check().are("warn drives", "unreliable");
    let name = mount(&mut turn, 0);
    turn.check().are("fail drives", &name);
    assert!(
        turn.run("probe-host health --ticket --timeout 120; true").contains("Serial number:  SN0")
    );

    let (ours, theirs) = (
        turn.json(PLATFORM)["data"].take(),
        turn.json(&format!("nvme smart-log -o json /dev/{name}")),
    );
    warn(&mut turn, 0);
    let log = &found(&ours["drives"], "name", &name)["health"];
    let number = |it: &Value| it.as_u64().or_else(|| it.as_str()?.parse().ok()).unwrap();
    assert_eq!(json!([log["warnings"], theirs["critical_warning"]]), json!([["unreliable"], 4]));
    assert_eq!(number(&log["temperature"]) + 273, number(&theirs["temperature"]));
    for (own, other) in [
        ("spare", "avail_spare"),
        ("spare_threshold", "spare_thresh"),
        ("wear", "percent_used"),
        ("media_errors", "media_errors"),
        ("unsafe_shutdowns", "unsafe_shutdowns"),
        ("power_on_time", "power_on_hours"),
    ] {
        assert_eq!(number(&log[own]), number(&theirs[other]), "{own}");
    }
    let room = ["size", "used", "available", "inodes", "free_inodes"]
        .map(|it| found(&ours["mounts"], "path", "/mnt/data")[it].to_string());
    assert_eq!(
        Vec::from_iter(
            turn.run("/usr/bin/df -B1 --output=size,used,avail,itotal,iavail /mnt/data")
                .split_whitespace()
                .skip(5)
        ),
        room
    );
    turn.check().none();
}

fn a_failing_drive_and_its_file_system_fail() {
    let mut turn = Turn::take();
    let name = mount(&mut turn, FAILING_DRIVE);
    turn.run("touch /mnt/data/a; sync /mnt/data/a; ! touch /mnt/data/b");
    let alarms = turn
        .alarms("health --timeout 120")
        .are("fail kernel-log, fail file-systems", &format!("drive {name}"));
    assert_eq!([&alarms.0[1]["code"], &alarms.0[1]["subject"]], ["read-only", "/mnt/data"]);
    turn.run("umount /mnt/data");
    turn.alarms("health --timeout 120").are("warn kernel-log", "medium-error");
}

fn an_array_that_loses_a_drive_warns() {
    let mut turn = turn_with(&["mdadm"]);
    let [one, other] = [2, 3].map(|it| controller(&mut turn, it));
    turn.run(&format!(
        "mdadm --create /dev/md0 --run --level 1 -n 2 --assume-clean /dev/{one}n1 /dev/{other}n1
        mkfs.ext4 -qF /dev/md0 16M && mkdir -p /mnt/raid && mount /dev/md0 /mnt/raid"
    ));
    turn.check().none();
    turn.inject("device_del drive3");
    turn.wait(&format!("[ ! -e /sys/class/nvme/{other} ]"));
    turn.run("touch /mnt/raid/a; sync /mnt/raid/a");
    turn.wait("grep -q 1 /sys/block/md0/md/degraded");
    let alarms = turn.check();
    turn.run("umount /mnt/raid; mdadm --stop /dev/md0");
    let codes = Vec::from_iter(
        alarms.0.iter().filter(|it| it["check"] != "kernel-log").map(|it| &it["code"]),
    );
    assert_eq!(codes, ["lost-1b36:0010", "degraded"]);
    assert!(alarms.0.iter().all(|it| it["status"] == "warn"), "{:#?}", alarms.0);
}

fn a_file_system_that_shuts_down_or_loses_its_drive_fails() {
    let mut turn = turn_with(&["mkfs.xfs"]);
    let name = controller(&mut turn, 4);
    turn.run(&format!("mkfs.xfs -qfK /dev/{name}n1 && mkdir -p /mnt/xfs && mount /dev/{name}n1 /mnt/xfs && xfs_io -x -c shutdown /mnt/xfs"));
    turn.check().are("fail file-systems", "I/O error");
    turn.run(&format!("umount /mnt/xfs && mount /dev/{name}n1 /mnt/xfs"));
    turn.check().none();
    turn.inject("device_del drive4");
    turn.wait(&format!("[ ! -e /sys/class/nvme/{name} ]"));
    turn.alarms("check --only file-systems --timeout 120").are("fail file-systems", "lost-device");
}

fn the_bmcs_new_records_count_until_they_end() {
    let mut turn = turn_with(&["ipmitool", "strace"]);
    // By the sensor's type and number, the event's type, and its offset.
    let plant = |turn: &mut Turn, event: &str| {
        turn.run(&format!("ipmitool raw 0x0a 0x44 0 0 2 0 0 0 0 0x20 0 4 {event} 0xff 0xff"))
    };
    for event in
        ["0x0c 1 0x6f 0", "0x08 2 0x6f 1", "0x04 3 0x01 2", "0x04 3 0x81 2", "0x0c 4 0x6f 1"]
    {
        plant(&mut turn, event);
    }
    turn.alarms("health --state-dir /tmp/none --only bmc")
        .are("warn bmc, fail bmc", "power supply sensor 0x02");
    turn.check().are("warn bmc, fail bmc", "failed-2");
    plant(&mut turn, "0x08 2 0xef 1");
    turn.check().are("fail bmc", "uncorrectable-error-4");
    // The device's id, the log's size and time, and the last record that was seen.
    let sent = turn.run("strace -f -e trace=ioctl probe-host check --only bmc --timeout 120 2>&1 | grep -c 'IPMICTL_SEND_COMMAND\\|0x69, 0xd'");
    assert_eq!(sent.trim(), "4");

    let (ours, theirs) =
        (turn.json(PLATFORM)["data"]["bmc"]["events"].take(), turn.run("ipmitool sel list"));
    assert_eq!(ours.as_array().unwrap().len(), theirs.lines().count(), "{theirs}");
    for (own, line) in ours.as_array().unwrap().iter().zip(theirs.to_lowercase().lines()) {
        let cells = Vec::from_iter(line.split('|').map(str::trim));
        let sensor = format!(
            "{} #{:#04x}",
            own["sensor_type"].as_str().unwrap(),
            own["sensor"].as_u64().unwrap()
        );
        assert_eq!(
            json!([u64::from_str_radix(cells[0], 16).unwrap(), cells[3], cells[5] == "asserted"]),
            json!([own["number"], sensor, own["is_assertion"]])
        );
        let words = [
            ("corrected error", "correctable ecc"),
            ("uncorrectable error", "uncorrectable ecc"),
            ("failed", "failure detected"),
            ("critically low", "lower critical going low"),
        ];
        assert!(
            words.iter().any(|it| own["event"] == it.0 && cells[4].starts_with(it.1)),
            "{own} {line}"
        );
    }
    turn.acknowledge();
    turn.check().none();
    turn.run("ipmitool sel clear");
    plant(&mut turn, "0x13 5 0x6f 10");
    turn.check().are("fail bmc", "fatal bus error");
}

fn a_hung_mount_warns_and_holds_one_worker() {
    let mut turn = Turn::take();
    turn.run(r#"for it in a b; do mkdir -p /mnt/$it; hung-fuse /mnt/$it; done
        printf '[[expect]]\nkind = "mount"\nwhere.path = "/mnt/b"\nkey = "available"\nvalue = ">0"' >/tmp/named.toml"#);
    let health = "health --only file-systems,expect --state-dir /tmp/none";
    for _ in 0..3 {
        turn.alarms(health).are("warn file-systems", "/mnt/a, /mnt/b");
    }
    turn.alarms(&format!("{health} --profile /tmp/named.toml"))
        .are("warn file-systems, fail file-systems", "no-answer");
    assert_eq!(turn.run("pgrep -cx probe-host").trim(), "1");
    turn.run("pkill -x hung-fuse");
    turn.wait("! pgrep -x probe-host >/dev/null");
    turn.alarms(health).are("warn file-systems", "not connected");
}

/// Nothing reads the automounter's pipe, so a trigger would hang.
fn an_automount_is_not_triggered() {
    let mut turn = Turn::take();
    turn.run(r#"mkdir -p /mnt/auto; rm -f /tmp/pipe; mkfifo /tmp/pipe; exec 7<>/tmp/pipe; setsid sleep 600 >/dev/null 2>&1 & sleep 1
        /busybox mount -t autofs -o fd=7,pgrp=$!,minproto=5,maxproto=5,direct none /mnt/auto
        printf '[[expect]]\nkind = "mount"\nwhere.path = "/mnt/auto"' >/tmp/named.toml
        echo 'server:/a /mnt/auto/below nfs defaults 0 0' >/etc/fstab"#);
    turn.alarms("health --only file-systems,expect --profile /tmp/named.toml").none();
    let requests = "exec 2>/dev/null; timeout 1 head -c 1 /tmp/pipe | wc -c";
    assert_eq!(turn.run(requests).trim(), "0");
    turn.run("timeout -s KILL 1 /usr/bin/df /mnt/auto; true");
    assert_eq!(turn.run(requests).trim(), "1");
}

fn a_hung_task_warns_and_an_oom_kill_is_a_note() {
    let mut turn = turn_with(&["fsfreeze"]);
    turn.run("mkdir -p /tmp/groups; mount -t cgroup2 none /tmp/groups; cd /tmp/groups; echo +memory >cgroup.subtree_control
        mkdir job; echo 20M >job/memory.max; ! sh -c 'echo $$ >job/cgroup.procs; exec tail /dev/zero'");
    turn.wait_for_log("Memory cgroup out of memory");
    turn.check().none();
    mount(&mut turn, 0);
    turn.run("echo 1 >/proc/sys/kernel/hung_task_timeout_secs; /usr/sbin/fsfreeze -f /mnt/data; touch /mnt/data/a >/dev/null 2>&1 &");
    turn.wait_for_log("blocked for more than");
    turn.run("/usr/sbin/fsfreeze -u /mnt/data; echo 120 >/proc/sys/kernel/hung_task_timeout_secs; sleep 2");
    turn.alarms("health --timeout 120").are("warn kernel-log", "timeout-hung-task");
    turn.alarms("health --timeout 120 --window 1").none();
    assert!(turn.events(None).contains(&"kernel oom-kill note".into()));
}

fn memory_and_a_cpu_that_go_are_missed() {
    let mut turn = Turn::take();
    let set = |turn: &mut Turn, online: u8| {
        turn.run(&format!("cd /sys/devices/system; echo {online} >cpu/cpu1/online; echo 3 >/proc/sys/vm/drop_caches
            for it in $(seq 2 15); do [ $(grep -L {online} memory/memory*/online | wc -l) -le {} ] || echo {online} >memory/memory$it/online; done 2>/dev/null; true",
            if online == 0 { 11 } else { 0 }))
    };
    turn.run("probe-host health --write-profile >/tmp/size.toml 2>/dev/null");
    set(&mut turn, 0);
    let (by_the_ledger, by_the_profile) =
        (turn.check(), turn.alarms("health --only memory-and-cpus --profile /tmp/size.toml"));
    turn.acknowledge();
    let acknowledged = turn.check();
    set(&mut turn, 1);
    by_the_ledger.are("warn memory-and-cpus, warn memory-and-cpus", "less-memory");
    by_the_profile.are("fail memory-and-cpus, fail memory-and-cpus", "less-memory");
    acknowledged.none();
}

/// It has a guest of its own, whose ledger is on a drive.
fn a_panic_warns_in_the_next_boot_and_only_in_that() {
    let mut guest = guest::boot(0, 1);
    let check = |guest: &mut _| {
        let mounted = rig::guest::Guest::run(
            guest,
            "mount /dev/nvme0n1 /mnt && mount -t pstore none /sys/fs/pstore",
        );
        assert_eq!(mounted, (0, String::new()));
        guest::alarms_of(guest, "check --state-dir /mnt --timeout 120")
    };
    check(&mut guest).none();
    guest.reboot_by("umount /mnt; echo c >/proc/sysrq-trigger");
    check(&mut guest).are("warn last-boot", "/sys/fs/pstore/dmesg-erst");
    guest::alarms_of(&mut guest, "health --timeout 120").are("warn last-boot", "panic");
    guest.reboot_by("umount /mnt; echo b >/proc/sysrq-trigger");
    check(&mut guest).none();
}

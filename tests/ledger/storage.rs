//! The ledger's file, when things go wrong around it, and the state folder of release 1.1.

use std::{fs, process::Stdio, thread};

use rig::{Tree, life::DAY, namespace};
use rusqlite::Connection;

use crate::support::{
    BINARY, Run,
    frozen::releases,
    ledger::{Watched, problems_in},
    need, probe_host, tool_in,
};

crate::cases![
    a_broken_ledger_is_set_aside_and_lost_failures_need_a_person,
    a_row_that_makes_no_sense_is_damage_too,
    a_later_releases_ledger_is_left_alone,
    a_full_disk_is_not_ok_and_loses_nothing,
    a_ledger_that_does_not_answer_costs_only_itself,
    writers_at_once_make_one_ledger_and_one_episode,
    a_write_that_is_killed_at_any_step_loses_nothing,
    what_has_ended_is_kept_within_limits_and_what_is_open_stays,
    release_1_1s_lost_devices_and_acknowledged_counts_still_hold,
];

fn set_aside(node: &Watched) -> Vec<Vec<u8>> {
    let files = node.state.path("node1").read_dir().unwrap().map(|it| it.unwrap().path());
    files
        .filter(|it| it.to_str().unwrap().contains(".broken-"))
        .map(|it| fs::read(it).unwrap())
        .collect()
}

fn a_broken_ledger_is_set_aside_and_lost_failures_need_a_person() {
    let damages: [fn(Vec<u8>) -> Vec<u8>; 4] = [
        |_| b"junk".into(),
        |_| Vec::new(),
        |whole| whole[..whole.len() / 2].into(),
        |whole| [&whole[..5 << 10], &vec![0x55; whole.len() - (5 << 10)]].concat(),
    ];
    for (damage, has_failed) in damages.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let node = Watched::new(1);
        if has_failed {
            node.log_xid_79(0);
            node.is("fail kernel-log");
            node.wrap_log();
        }
        let broken = damage(fs::read(node.file()).unwrap());
        fs::write(node.file(), &broken).unwrap();
        assert_eq!((node.problems("health"), set_aside(&node).len()), ("unknown ledger".into(), 0));
        assert_eq!(node.problems("check"), "unknown ledger");
        assert!(set_aside(&node) == [broken]);
        node.run("check");
        if has_failed {
            node.is("unknown ledger");
            node.run("acknowledge --check ledger").exits(0).prints("Settled");
        }
        node.is("");
    }
}

fn a_row_that_makes_no_sense_is_damage_too() {
    let node = Watched::new(1);
    node.set_width(0, "8");
    node.is("fail pcie-link");
    Connection::open(node.file())
        .unwrap()
        .execute("UPDATE episode SET status = 'so-so'", [])
        .unwrap();
    assert_eq!(node.problems("check"), "fail pcie-link, unknown ledger");
    assert_eq!(set_aside(&node).len(), 1);
}

fn a_later_releases_ledger_is_left_alone() {
    let node = Watched::new(1);
    Connection::open(node.file()).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let stored = fs::read(node.file()).unwrap();
    node.run("check").exits(3).prints("use a newer probe-host");
    node.run("history").exits(1).says("use a newer probe-host");
    assert!(fs::read(node.file()).unwrap() == stored && set_aside(&node).is_empty());
}

fn a_full_disk_is_not_ok_and_loses_nothing() {
    let node = Watched::unseen(2);
    let wrapper =
        need(namespace::after("mount -t tmpfs -o size=1m tmpfs \"$1\"", &[node.state.root()]));
    let script = r#"ours() { "$0" "$@" --sysroot "$TREE" --state-dir "$STATE" | cut -d : -f 1; }
        fill() { cat /dev/zero >"$STATE/filler" 2>/dev/null; }
        fill; ours check --brief; rm "$STATE/filler"; ours check --brief
        fill; ours check --brief; rm "$STATE/filler"
        echo 9 >"$TREE/sys/class/infiniband/mlx5_0/ports/1/counters/link_downed"; ours check --brief
        echo 3 >"$TREE/sys/class/infiniband/mlx5_0/ports/1/counters/link_downed"
        fill; ours check --brief; ours acknowledge; ours check --brief; ours history | grep -c 'not outlast a reboot'"#;
    let mut shell = tool_in(&wrapper, "sh", "-c");
    shell.args([script, BINARY]).env("TREE", node.tree.root()).env("STATE", node.state.root());
    let outcome = shell.outcome().says("full");
    let expected = "unknown ledger\nok\nunknown ledger\nfail rdma-errors\nfail rdma-errors\nfail rdma-errors\n1\n";
    assert_eq!(outcome.stdout, expected);
}

fn a_ledger_that_does_not_answer_costs_only_itself() {
    let node = Watched::new(1);
    node.set_width(0, "8");
    let holder = Connection::open(node.file()).unwrap();
    holder.execute_batch("BEGIN EXCLUSIVE").unwrap();
    assert_eq!(node.problems("check"), "fail pcie-link, unknown ledger");
    drop(holder);
    let mut hung = node.command("check");
    let preloaded = [rig::c_library("clock", &[]), rig::c_library("hung_mount", &[])];
    hung.env("LD_PRELOAD", std::env::join_paths(preloaded).unwrap());
    hung.outcome().exits(2).prints("the state folder has not answered");
    assert!(set_aside(&node).is_empty());
}

fn writers_at_once_make_one_ledger_and_one_episode() {
    let node = Watched::unseen(2);
    node.log_xid_79(0);
    for _ in 0..2 {
        let mut writers = Vec::from_iter((0..6).map(|_| node.command("check --format json")));
        thread::scope(|scope| {
            for writer in &mut writers {
                scope
                    .spawn(|| assert_eq!(problems_in(&writer.outcome().json()), "fail kernel-log"));
            }
        });
    }
    assert_eq!(node.episodes(), ["xid-79 open"]);
}

fn a_write_that_is_killed_at_any_step_loses_nothing() {
    let (node, strace) = (Watched::new(1), need(rig::program("strace")));
    node.log_xid_79(0);
    node.is("fail kernel-log");
    node.wrap_log();
    let mut kills = 0;
    for step in 1.. {
        node.wait(DAY);
        let check = node.command("check");
        let mut traced = std::process::Command::new(&strace);
        traced.args(["-f", "-o/dev/null", &format!("--inject=pwrite64:signal=KILL:when={step}")]);
        traced.arg(check.get_program()).args(check.get_args()).envs(node.variables());
        if traced.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().code() == Some(2) {
            break;
        }
        kills += 1;
        assert_eq!(node.problems("health"), "fail kernel-log", "killed at write {step}");
    }
    assert!(kills > 5 && set_aside(&node).is_empty(), "{kills}");
}

fn what_has_ended_is_kept_within_limits_and_what_is_open_stays() {
    let node = Watched::new(2);
    node.fall_and_return(0);
    node.log_xid_79(1);
    node.is("fail kernel-log");
    let copies = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 6000)
        INSERT INTO episode (check_name, code, status, ended, end_tick, is_strike)
        SELECT 'mtu', 'odd', 'warn', ended, end_tick, 0 FROM n, episode WHERE number = 1";
    let database = Connection::open(node.file()).unwrap();
    database.execute(copies, []).unwrap();
    let counts = || {
        let sql = "SELECT count(*), sum(is_strike) FROM episode";
        database.query_row(sql, [], |row| <(i64, i64)>::try_from(row)).unwrap()
    };
    node.wait(DAY);
    node.is("fail kernel-log");
    assert_eq!(counts(), (5001, 2));
    node.wait(800 * DAY);
    node.is("fail kernel-log");
    assert_eq!(counts(), (1, 1));
}

/// Release 1.1.0 ran `acknowledge` and `check` on that tree, with these three edits.
fn release_1_1s_lost_devices_and_acknowledged_counts_still_hold() {
    let release = releases().find(|it| it.version() == "1.1.0").unwrap();
    let check = |prepare: fn(&Tree, &Tree)| {
        let (tree, state) = (
            Tree::unpack(&release.file("roce.tar.zst")),
            Tree::unpack(&release.file("state.tar.zst")),
        );
        tree.value("proc/sys/kernel/random/boot_id", "first");
        tree.value("proc/sys/kernel/hostname", "node1");
        tree.values("sys/devices/system/edac/mc/mc0", &[("ue_count", &2), ("ce_count", &0)]);
        prepare(&tree, &state);
        let mut command =
            probe_host("check --format json --only device-count,memory-errors --sysroot");
        command.arg(tree.root()).arg("--state-dir").arg(state.root());
        let [first, second] = [(); 2].map(|()| problems_in(&command.outcome().json()));
        assert_eq!(first, second);
        first
    };
    assert_eq!(check(|_, _| ()), "");
    assert_eq!(
        check(|tree, _| tree.remove("sys/bus/pci/devices/0000:13:00.0")),
        "fail device-count"
    );
    assert_eq!(
        check(|tree, _| tree.value("sys/devices/system/edac/mc/mc0/ue_count", 3)),
        "fail memory-errors"
    );
    assert_eq!(
        check(|tree, _| tree.value("proc/sys/kernel/random/boot_id", "second")),
        "fail memory-errors"
    );
    assert_eq!(
        check(|_, state| drop(state.bytes("node1/devices.json.zst", "junk"))),
        "unknown ledger"
    );
}

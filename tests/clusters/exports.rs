//! What `export` replaces, and what it leaves alone.

use std::{
    fs::{self, File},
    os::unix::process::ExitStatusExt,
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use rig::{namespace, server};
use rusqlite::Connection;

use crate::support::{
    BINARY, Outcome, Run, cluster::Cluster, eventually, need, probe_host_in, read, tool,
};

crate::cases![
    a_database_with_anything_of_a_users_is_refused_and_unchanged,
    an_earlier_releases_export_is_replaced,
    a_database_in_use_is_refused_and_a_reader_keeps_its_file,
    old_journals_never_reach_the_new_database,
    a_users_files_among_json_lines_are_kept,
    json_lines_are_whole_with_few_open_files,
    a_stopped_export_leaves_the_old_one_and_no_draft,
    a_signal_waits_until_the_drafts_are_in_place,
    a_full_disk_leaves_the_old_export_and_no_draft,
    only_abandoned_drafts_are_removed,
];

fn cluster_of(nodes: &str) -> Cluster {
    let cluster = Cluster::default();
    cluster.add(&server::with_rails(2), nodes);
    cluster.0.folder("out");
    cluster
}

fn export(cluster: &Cluster, from: &str, name: &str) -> Outcome {
    cluster.run(&format!("export --from snapshots/{from} --output out/{name}"))
}

fn open(cluster: &Cluster) -> Connection {
    Connection::open(cluster.0.path("out/all.db")).unwrap()
}

/// Of a database that is sound.
fn nodes_in(database: &Connection) -> String {
    let ask = |sql| database.query_one(sql, [], |row| row.get::<_, String>(0)).unwrap();
    assert_eq!(ask("pragma integrity_check"), "ok");
    ask("select group_concat(node) from snapshots")
}

fn names_in(cluster: &Cluster, folder: &str) -> Vec<String> {
    let entries = cluster.0.path(folder).read_dir().unwrap();
    let mut names =
        Vec::from_iter(entries.map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

fn a_database_with_anything_of_a_users_is_refused_and_unchanged() {
    let cluster = cluster_of("n[1-2]");
    let file = cluster.0.path("out/all.db");
    let is_refused = |cause: &str| {
        let before = fs::read(&file).unwrap();
        export(&cluster, "n2.json", "all.db").exits(1).says(cause);
        assert!(fs::read(&file).unwrap() == before, "{cause}");
        assert_eq!(names_in(&cluster, "out"), ["all.db"]);
        fs::remove_file(&file).unwrap();
    };
    fs::write(&file, "notes\n".repeat(200)).unwrap();
    is_refused("it is no database");
    open(&cluster).execute_batch("create table gpus (node, note)").unwrap();
    is_refused("its table gpus");
    for (change, cause) in [
        ("create table repairs (node, note)", "its table repairs"),
        (r#"CREATE TABLE "notes" ("node" TEXT, "time" TEXT, "note" TEXT)"#, "its table notes"),
        ("create table monday as select * from gpus", "its table monday"),
        ("alter table netdev rename to monday", "its table monday"),
        ("alter table gpus add column note text", "its table gpus"),
        ("create view slow as select * from nics", "its view slow"),
    ] {
        export(&cluster, "n1.json", "all.db").succeeds_quietly();
        open(&cluster).execute_batch(change).unwrap();
        is_refused(cause);
    }

    // As `mktemp` leaves it.
    fs::write(&file, "").unwrap();
    export(&cluster, "n1.json", "all.db").succeeds_quietly();
    open(&cluster).execute_batch("create index by_node on gpus (node); analyze").unwrap();
    export(&cluster, "n2.json", "all.db").exits(0).says("the index by_node");
    assert_eq!(nodes_in(&open(&cluster)), "n2");
}

fn an_earlier_releases_export_is_replaced() {
    let cluster = cluster_of("n1");
    // Tables as 1.1.0 spells them: a column that has lost its type, and the kind of a plugin that has gone.
    let tables = r#"CREATE TABLE "snapshots" ("node" TEXT, "time" TEXT, "file" TEXT);
        CREATE TABLE "netdev_counters" ("node" TEXT, "time" TEXT, "id" TEXT, "parent" TEXT, "name" TEXT, "value" );
        CREATE TABLE "acme_card" ("node" TEXT, "time" TEXT, "id" TEXT, "parent" TEXT, "folder" TEXT, "heat" REAL)"#;
    open(&cluster).execute_batch(tables).unwrap();
    export(&cluster, "n1.json", "all.db").succeeds_quietly();
    assert_eq!(nodes_in(&open(&cluster)), "n1");
}

fn a_database_in_use_is_refused_and_a_reader_keeps_its_file() {
    let cluster = cluster_of("n[1-2]");
    for using in [
        "begin; update snapshots set file = 'x'",
        "pragma journal_mode = wal; update snapshots set file = 'x'",
    ] {
        export(&cluster, "n1.json", "all.db").succeeds_quietly();
        let other = open(&cluster);
        other.execute_batch(using).unwrap();
        export(&cluster, "n2.json", "all.db").exits(1).says("another program is using it");
        assert_eq!(nodes_in(&other), "n1");
    }
    export(&cluster, "n1.json", "all.db").succeeds_quietly();
    let reader = open(&cluster);
    reader.execute_batch("begin").unwrap();
    assert_eq!(nodes_in(&reader), "n1");
    export(&cluster, "n2.json", "all.db").succeeds_quietly();
    assert_eq!([nodes_in(&reader), nodes_in(&open(&cluster))], ["n1", "n2"]);
}

fn old_journals_never_reach_the_new_database() {
    let cluster = cluster_of("n[1-2]");
    let change = "update snapshots set node = 'old'; update gpus set model = hex(zeroblob(99999))";
    for (start, journal) in [
        ("pragma journal_mode = wal", "all.db-wal"),
        ("pragma cache_size = 1; begin", "all.db-journal"),
    ] {
        for left in [&["all.db", journal][..], &[journal]] {
            export(&cluster, "n1.json", "all.db").succeeds_quietly();
            let writer = open(&cluster);
            writer.execute_batch(&format!("{start}; {change}")).unwrap();
            // The files as a crash would leave them.
            let path = |name| cluster.0.path("out").join(name);
            let crashed = Vec::from_iter(left.iter().map(|it| (it, fs::read(path(it)).unwrap())));
            drop(writer);
            cluster.0.remove("out/all.db");
            crashed.iter().for_each(|(name, bytes)| fs::write(path(name), bytes).unwrap());

            export(&cluster, "n2.json", "all.db").succeeds_quietly();
            assert_eq!(names_in(&cluster, "out"), ["all.db"]);
            assert_eq!(nodes_in(&open(&cluster)), "n2");
        }
    }
}

fn a_users_files_among_json_lines_are_kept() {
    let cluster = cluster_of("n[1-2]");
    cluster.0.bytes("out/repairs.jsonl", "mine");
    for node in ["n2.json", "n1.json"] {
        export(&cluster, node, "").succeeds_quietly();
    }
    assert_eq!(read(cluster.0.path("out/repairs.jsonl")), "mine");
    for mine in ["notes", r#"{"node":"n1","time":"today","note":"new riser"}"#] {
        cluster.0.bytes("out/sources.jsonl", mine);
        export(&cluster, "n2.json", "").exits(1).says("sources.jsonl: it was not written by");
        assert_eq!(read(cluster.0.path("out/sources.jsonl")), mine);
        assert!(read(cluster.0.path("out/gpus.jsonl")).starts_with(r#"{"node":"n1""#));
    }
}

fn json_lines_are_whole_with_few_open_files() {
    let cluster = cluster_of("n[1-60]");
    let mut limited =
        tool("prlimit", &format!("--nofile=64 {BINARY} export --from snapshots --output out"));
    limited.current_dir(cluster.0.root()).outcome().succeeds_quietly();
    export(&cluster, "n1.json", "../one").succeeds_quietly();
    assert_eq!(names_in(&cluster, "out"), names_in(&cluster, "one"));
    let (one, all) = (
        read(cluster.0.path("one/pci_function.jsonl")),
        read(cluster.0.path("out/pci_function.jsonl")),
    );
    // It has been through the spool more than once.
    assert!(all.len() > 200_000);
    assert!(
        all == String::from_iter((1..=60).map(|it| one.replace("\"n1\"", &format!("\"n{it}\""))))
    );
}

fn a_stopped_export_leaves_the_old_one_and_no_draft() {
    let (cluster, faulty) = (cluster_of("n1"), rig::c_library("faulty_amdsmi", &[]));
    // A shell makes its background jobs ignore SIGINT, and these tests may be one.
    let in_the_foreground = namespace::Wrapper(vec!["env".into(), "--default-signal=INT".into()]);
    for name in ["all.db", ""] {
        export(&cluster, "n1.json", name).succeeds_quietly();
        let before = names_in(&cluster, "out");
        for signal in [Signal::SIGTERM, Signal::SIGINT, Signal::SIGKILL] {
            let (pid_file, words) = (
                cluster.0.path(&format!("{signal}{name}")),
                format!("export --timeout 600 --output out/{name}"),
            );
            let mut command = probe_host_in(&in_the_foreground, &words);
            command.env("PROBE_HOST_LIB_AMDSMI", &faulty).env("FAULT", "hang");
            let mut host =
                command.env("PID_FILE", &pid_file).current_dir(cluster.0.root()).spawn().unwrap();
            eventually("the export waits for a source", || pid_file.exists().then_some(()));
            kill(Pid::from_raw(host.id() as i32), signal).unwrap();
            assert_eq!(host.wait().unwrap().signal(), Some(signal as i32));
            assert_eq!(names_in(&cluster, "out"), before);
        }
    }
    assert_eq!(nodes_in(&open(&cluster)), "n1");
}

fn a_signal_waits_until_the_drafts_are_in_place() {
    for (name, last) in [("all.db", "all.db"), ("", "ur_device.jsonl")] {
        let cluster = cluster_of("n1");
        // The signal comes as the first draft gets its name.
        let words = format!(
            "-e trace=linkat -e inject=linkat:signal=TERM:when=1 {BINARY} export --from snapshots/n1.json --output out/{name}"
        );
        tool("strace", &words).current_dir(cluster.0.root()).outcome().says("killed by SIGTERM");
        let names = names_in(&cluster, "out");
        assert!(names.contains(&last.into()) && !names[0].starts_with('.'), "{names:?}");
    }
}

fn a_full_disk_leaves_the_old_export_and_no_draft() {
    let cluster = cluster_of("n[1-60]");
    let disk = need(namespace::after(
        r#"mount -t tmpfs -o size=20m none "$1""#,
        &[&cluster.0.path("out")],
    ));
    // With the first room the working copy does not fit. With the second it does, and the drafts do not.
    let script = r#""$0" export --from snapshots --output "out/$1"; whole=$(du -sk out | cut -f1); find out -type f -delete
        "$0" export --from snapshots/n1.json --output "out/$1"
        list() { find out -type f ! -name filler -exec cksum {} + | sort; }; before=$(list)
        for room in $((whole / 4)) $((whole * 5 / 4)); do
            rm -f out/filler; fallocate -l $(($(df -k --output=avail out | tail -1) - room))K out/filler
            if "$0" export --from snapshots --output "out/$1"; then exit 9; fi
            [ "$(list)" = "$before" ]
        done"#;
    for name in ["all.db", ""] {
        let mut sh = disk.command("sh");
        sh.args(["-ec", script, BINARY, name]).env("HOME", "/proc/no-home");
        sh.current_dir(cluster.0.root()).outcome().exits(0).says("No space left");
    }
}

fn only_abandoned_drafts_are_removed() {
    let cluster = cluster_of("n1");
    let in_use = File::create(cluster.0.path("out/.probe-host-active")).unwrap();
    in_use.lock().unwrap();
    cluster.0.bytes("out/.probe-host-notes.txt", "mine");
    for name in ["all.db", ""] {
        cluster.0.bytes("out/.probe-host-killed", "half");
        export(&cluster, "n1.json", name).succeeds_quietly();
        let mut hidden = names_in(&cluster, "out");
        hidden.retain(|name| name.starts_with('.'));
        assert_eq!(hidden, [".probe-host-active", ".probe-host-notes.txt"]);
    }
}

//! Old data does not pass for fresh.

use std::time::{SystemTime, UNIX_EPOCH};

use rig::server;
use serde_json::{Value, json};

use crate::support::{
    Run, capture,
    cluster::{Cluster, NAMELESS, taken_at},
    probe_host,
};

crate::cases![
    a_snapshot_much_older_than_the_rest_is_no_verdict,
    a_snapshot_from_the_future_hides_no_other,
    a_node_that_sent_nothing_is_unknown,
    a_query_reads_each_nodes_latest_snapshot,
    the_metrics_say_when_the_node_was_read,
];

const MONDAY: &str = "2026-03-02T08:00:00Z";
const FRIDAY: &str = "2026-03-06T08:00:00Z";
const FUTURE: &str = "2099-01-01T00:00:00Z";

/// Each file's folder, its nodes, its time and its GPU's lanes.
fn cluster(files: &[(&str, &str, &str, u8)]) -> Cluster {
    let (cluster, tree) = (Cluster::default(), server::with_rails(1));
    for (folder, nodes, time, lanes) in files {
        tree.pci_value(&server::rail(0).gpu, "current_link_width", lanes);
        let snapshot = taken_at(time, &capture(&tree, NAMELESS));
        cluster.add_to(&format!("snapshots/{folder}"), &snapshot, nodes);
    }
    cluster
}

fn verdicts(cluster: &Cluster, flags: &str) -> Value {
    let document = cluster.run(&format!("health --from snapshots --format json {flags}")).json();
    let nodes = document["data"]["nodes"].as_array().unwrap().iter();
    Value::from_iter(nodes.map(|it| (it["node"].as_str().unwrap(), it["status"].clone())))
}

fn a_snapshot_much_older_than_the_rest_is_no_verdict() {
    let cluster = cluster(&[("a", "n[1-2]", FRIDAY, 16), ("a", "n3", MONDAY, 16)]);
    assert_eq!(verdicts(&cluster, ""), json!({ "n1": "ok", "n2": "ok", "n3": "unknown" }));
    cluster.run("health --from snapshots").exits(3).prints("capture the node again");
    let mut query = cluster.command("query --from snapshots");
    query.arg("select count(*) from kernel").outcome().prints("3").says("n3 are over a day older");
    cluster.run("fleet snapshots").says("n3 are over a day older");

    // An archive is judged as it was.
    let cluster = self::cluster(&[("a", "n[1-2]", MONDAY, 16)]);
    cluster.run("health --from snapshots").succeeds_quietly();
}

fn a_snapshot_from_the_future_hides_no_other() {
    let files =
        [("a", "n[1-2]", FRIDAY, 8), ("a", "n3", FRIDAY, 16), ("b", "n[2,4-9]", FUTURE, 16)];
    let verdicts = verdicts(&cluster(&files), "");
    assert_eq!(["n1", "n2", "n3", "n4"].map(|it| &verdicts[it]), ["fail", "fail", "ok", "unknown"]);
}

fn a_node_that_sent_nothing_is_unknown() {
    let cluster = cluster(&[("a", "n1.example.org,N2", FRIDAY, 16)]);
    cluster.run("health --from snapshots --expect n[1-2]").succeeds_quietly();
    assert_eq!(verdicts(&cluster, "--expect n[1-3] --expect n3")["n3"], "unknown");
    cluster.run("health --from snapshots --expect n[1-3]").exits(3).prints("no snapshot");
    assert_eq!(cluster.run("health --from snapshots --expect n[1-3] --hostlist").stdout, "");
    cluster.run("health --expect n1").exits(3).says("only with --from and a folder");
    cluster.run("health --from snapshots --expect n[1").exits(3).says("--expect");
}

fn a_query_reads_each_nodes_latest_snapshot() {
    let cluster =
        cluster(&[("a", "n1", MONDAY, 16), ("b", "n1", FRIDAY, 8), ("c", "n1", FUTURE, 4)]);
    let mut query = cluster.command("query --from snapshots --format csv");
    let sql = "select min(width) as lanes from pci_link";
    let rows = query.arg(sql).outcome().exits(0).says("2 that are not the latest").stdout;
    assert_eq!(Vec::from_iter(rows.lines()), ["lanes", "8"]);
}

fn the_metrics_say_when_the_node_was_read() {
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() as f64;
    let start = now();
    let metrics = probe_host("health --only sources --format prometheus").outcome().stdout;
    let time =
        metrics.lines().find_map(|it| it.strip_prefix("probe_host_health_timestamp_seconds "));
    assert!((start..=now()).contains(&time.unwrap().parse().unwrap()), "{metrics}");
}

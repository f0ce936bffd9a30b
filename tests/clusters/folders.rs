//! Reports on a folder of snapshots.

use std::{collections::BTreeSet, fs};

use probe_host::hostlist;
use rig::{Tree, server};
use serde_json::{Value, json};

use crate::support::{
    Run, assert_layout, capture,
    cluster::{Cluster, NAMELESS, taken_at},
    read,
    site::Site,
    wasm::{self, Report},
};

crate::cases![
    like_findings_are_one_with_a_host_list_and_the_worst_come_first,
    a_folder_agrees_node_for_node_with_its_files,
    a_broken_file_costs_only_its_node,
    the_host_list_has_only_hosts_that_are_ill,
    each_node_gets_its_own_earlier_snapshot,
    only_a_nodes_latest_is_judged_and_never_by_itself_or_a_namesake,
    a_mistake_in_the_options_is_said_once,
    any_report_runs_node_by_node,
    a_plugins_checks_count_and_its_trap_costs_only_them,
    redaction_hides_the_nodes,
    pages_lead_with_the_verdict_and_other_formats_have_no_tables,
    progress_is_shown_on_a_terminal,
];

/// A tree has no caller and no libfabric.
const HEALTH: &str = "run health --skip locked-memory,fabric-provider --from snapshots";

fn with_narrow_link() -> Tree {
    let (tree, rail) = (server::with_rails(2), server::rail(1));
    [rail.gpu, rail.gpu_port].iter().for_each(|end| tree.pci_value(end, "current_link_width", 8));
    tree
}

/// n[11-13] fail, and n[2,12] warn.
fn cluster() -> Cluster {
    let (cluster, healthy, narrow) =
        (Cluster::default(), server::with_rails(2), with_narrow_link());
    cluster.add(&healthy, "n[1-14]");
    cluster.add(&narrow, "n[11,13]");
    for (tree, node) in [(healthy, "n2"), (narrow, "n12")] {
        tree.value("proc/sys/kernel/numa_balancing", 1);
        cluster.add(&tree, node);
    }
    cluster
}

fn like_findings_are_one_with_a_host_list_and_the_worst_come_first() {
    let cluster = cluster();
    assert_layout("health-folder.txt", &cluster.run(HEALTH).exits(2).stdout);
    let document = cluster.run(&format!("{HEALTH} --format json")).exits(2).json();
    let findings = document["findings"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(findings.map(|it| json!([
            it["status"],
            it["check"],
            it["nodes"],
            it["count"]
        ]))),
        [
            json!(["fail", "pcie-link", "n[11-13]", 3]),
            json!(["warn", "numa-balancing", "n[2,12]", 2])
        ]
    );
    let brief = cluster.run(&format!("{HEALTH} --brief")).exits(2).stdout;
    let starts = Vec::from_iter(brief.lines().map(|line| &line[..9]));
    assert_eq!(starts, ["n11: fail", "n12: fail", "n13: fail", "n2: warn "]);
    cluster.run(&format!("{HEALTH} --skip pcie-link")).exits(1);
    cluster.run(&format!("{HEALTH} --skip pcie-link --fail-on fail")).exits(0);
    cluster
        .run(&format!("{HEALTH} --format prometheus"))
        .prints("probe_host_health_status{node=\"n12\"} 2");
}

fn a_folder_agrees_node_for_node_with_its_files() {
    let cluster = cluster();
    let today: Value = serde_json::from_str(&capture(&server::with_rails(0), "")).unwrap();
    for entry in rig::root().join("tests/frozen/1.0.0").read_dir().unwrap().map(Result::unwrap) {
        if let Some(name) = entry.file_name().to_str().unwrap().strip_suffix(".json.zst") {
            let mut old: Value = serde_json::from_slice(
                &zstd::decode_all(&*fs::read(entry.path()).unwrap()).unwrap(),
            )
            .unwrap();
            old["node"] = format!("old-{name}").into();
            old["time"] = today["time"].clone();
            cluster.0.bytes(&format!("snapshots/old-{name}.json"), old.to_string());
        }
    }
    let whole = cluster.run(&format!("{HEALTH} --format json")).json();
    let nodes = whole["data"]["nodes"].as_array().unwrap();
    assert!(nodes.len() > 16);
    let essence = |it: &Value| {
        ["status", "check", "subject", "pci_addresses", "observed", "expected", "advice"]
            .map(|key| it[key].to_string())
    };
    for node in nodes {
        let name = node["node"].as_str().unwrap();
        let alone = cluster.run(&format!("{HEALTH}/{name}.json --format json")).json();
        assert_eq!(
            [&node["status"], &node["brief"]],
            [&alone["data"]["status"], &alone["data"]["brief"]]
        );
        let is_on_it = |it: &&Value| {
            hostlist::expand(it["nodes"].as_str().unwrap()).unwrap().contains(&name.into())
        };
        let is_a_problem = |it: &&Value| it["status"] != "ok" && it["status"] != "skip";
        assert_eq!(
            BTreeSet::from_iter(
                whole["findings"].as_array().unwrap().iter().filter(is_on_it).map(essence)
            ),
            BTreeSet::from_iter(
                alone["findings"].as_array().unwrap().iter().filter(is_a_problem).map(essence)
            ),
        );
    }
}

fn a_broken_file_costs_only_its_node() {
    let cluster = Cluster::default();
    cluster.0.folder("snapshots");
    cluster.run(HEALTH).exits(3).says("there are no snapshots in snapshots");
    cluster.add(&server::with_rails(1), "n[1-3]");
    assert_eq!(cluster.run(HEALTH).succeeds_quietly().stdout, "verdict: ok (3 nodes: 3 ok)\n");
    let whole = read(cluster.0.path("snapshots/n3.json"));
    cluster.0.bytes("snapshots/n3.json", &whole[..1000]);
    cluster.0.bytes("snapshots/n4.json.zst", "");
    let outcome =
        cluster.run(HEALTH).exits(3).prints("4 nodes: 2 unknown, 2 ok").prints("UNKNOWN  n3: ");
    outcome.says("n3.json: it is cut short").says("n4.json.zst: it is empty");
    cluster.add(&with_narrow_link(), "n5");
    assert_eq!(cluster.run(&format!("{HEALTH} --hostlist")).exits(2).stdout, "n5\n");
}

fn the_host_list_has_only_hosts_that_are_ill() {
    let cluster = cluster();
    let list = |flags: &str| cluster.run(&format!("{HEALTH} --hostlist {flags}"));
    assert_eq!(list("").exits(2).stdout, "n[2,11-13]\n");
    assert_eq!(list("--only mtu").exits(0).stdout, "");
    for (file, name) in ["n[1-9]", "-F", "a b"].into_iter().enumerate() {
        cluster.0.bytes(
            &format!("snapshots/{file}"),
            capture(&with_narrow_link(), NAMELESS).replace("NODE", name),
        );
    }
    assert_eq!(list("--fail-on fail").says("leaves out \"n[1-9]\"").stdout, "n[11-13]\n");
    cluster
        .run(&format!("{HEALTH}/n2.json --hostlist"))
        .exits(3)
        .says("needs --from with a folder");
}

fn each_node_gets_its_own_earlier_snapshot() {
    let (cluster, tree) = (Cluster::default(), server::with_rails(1));
    let with_flaps = |count: u32, day: u32| {
        tree.value("sys/class/infiniband/mlx5_0/ports/1/counters/link_downed", count);
        taken_at(&format!("2026-11-{day:02}T00:00:00Z"), &capture(&tree, NAMELESS))
    };
    cluster.add_to("before/first", &with_flaps(0, 1), "n[1-3]");
    cluster.add_to("before/second", &with_flaps(90, 2), "n1");
    cluster.add_to("before/later", &with_flaps(90, 4), "n2");
    fs::rename(cluster.0.path("before/first/n2.json"), cluster.0.path("before/any-name")).unwrap();
    cluster.add_to("snapshots", &with_flaps(90, 3), "n[1-2,4]");
    cluster.add_to("snapshots", &with_flaps(200, 3), "n3");

    let outcome = cluster.run(&format!("{HEALTH} --since before --only rdma-errors"));
    let outcome =
        outcome.exits(2).prints("4 nodes: 2 fail, 1 unknown, 1 ok").prints("nodes:    n[2-3]");
    outcome
        .prints("on n2: ")
        .prints("on n3: ")
        .says("n4: before has no earlier snapshot of this node");
    cluster.run(&format!("{HEALTH}/n2.json --since before --only rdma-errors")).exits(2);
    cluster.run(&format!("{HEALTH}/n1.json --since before --only rdma-errors")).exits(0);
}

fn only_a_nodes_latest_is_judged_and_never_by_itself_or_a_namesake() {
    let cluster = Cluster::default();
    let add = |day: u8, tree: &Tree, nodes: &str| {
        let snapshot = taken_at(&format!("2026-11-0{day}T00:00:00Z"), &capture(tree, NAMELESS));
        cluster.add_to(&format!("snapshots/{day}"), &snapshot, nodes);
    };
    add(1, &with_narrow_link(), "n1.east");
    add(2, &server::with_rails(2), "n1.east");
    add(3, &server::with_rails(1), "n1.west");
    cluster.run(HEALTH).exits(0).prints("2 nodes: 2 ok").says("1 that are not the latest");
    let outcome =
        cluster.run(&format!("{HEALTH} --since snapshots")).exits(3).prints("1 unknown, 1 ok");
    outcome.says("n1.west: snapshots has no earlier snapshot");
}

fn a_mistake_in_the_options_is_said_once() {
    let cluster = cluster();
    cluster.0.bytes("site.toml", "gpsu = 8");
    for (flags, cause) in [
        ("--only mut", "mut"),
        ("--profile site.toml", "gpsu"),
        ("--write-profile", "does not take a folder"),
        ("--brief --ticket", "only one"),
    ] {
        let outcome = cluster.run(&format!("{HEALTH} {flags}")).exits(3).says(cause);
        assert_eq!(
            (outcome.stderr.matches(cause).count(), &*outcome.stdout),
            (1, ""),
            "{outcome:?}"
        );
    }
}

fn any_report_runs_node_by_node() {
    let cluster = Cluster::default();
    cluster.add(&server::with_rails(1), "n10");
    cluster.add(&server::with_rails(2), "n2");
    let alone = |node: &str, flags: &str| {
        cluster.run(&format!("run topology --from snapshots/{node}.json {flags}"))
    };
    let all = |flags: &str| cluster.run(&format!("run topology --from snapshots {flags}"));
    assert_eq!(
        all("").exits(0).stdout,
        format!("==> n2 <==\n{}==> n10 <==\n{}", alone("n2", "").stdout, alone("n10", "").stdout)
    );
    cluster.0.bytes("snapshots/n11.json", "{");
    let nodes = all("--format json").exits(1).json()["data"]["nodes"].take();
    assert_eq!(
        nodes[1],
        json!({ "node": "n10", "status": 0, "error": null, "data": alone("n10", "--format json").json()["data"] })
    );
    assert_eq!(nodes[2]["error"], "cannot use its snapshot: it is cut short");
    all("--no-such-flag").exits(2);
}

fn a_plugins_checks_count_and_its_trap_costs_only_them() {
    let (site, snapshot) = (Site::default(), capture(&server::with_rails(1), NAMELESS));
    ["n1", "n2"].into_iter().for_each(|node| {
        drop(site.tree.bytes(&format!("snapshots/{node}"), snapshot.replace("NODE", node)))
    });
    let (manifest, body) = (
        &wasm::checks(&["own"]),
        &wasm::finding("own", "fail", None, &wasm::text_at(2600, "bent")),
    );
    site.drop_in(Report { manifest, imports: &[wasm::FINDING], body, ..Report::default() });
    site.run(HEALTH).exits(2).prints("nodes:    n[1-2]").prints("observed: bent").prints("plugin:");
    site.drop_in(Report { manifest, body: "unreachable", ..Report::default() });
    site.run(HEALTH).exits(3).prints("2 nodes: 2 unknown").prints("it trapped");
}

fn redaction_hides_the_nodes() {
    let cluster = Cluster::default();
    cluster.add(&with_narrow_link(), "secret[1-2]");
    cluster.0.bytes("snapshots/secret3.json", "");
    cluster.0.bytes("before/secret1.json", "");
    for flags in ["", "--format json", "--ticket", "--since before"] {
        let outcome = cluster.run(&format!("{HEALTH} --redact {flags}")).exits(2);
        assert!(
            !outcome.stdout.contains("secret") && !outcome.stdout.contains("MT2232X"),
            "{outcome:?}"
        );
    }
}

fn pages_lead_with_the_verdict_and_other_formats_have_no_tables() {
    let cluster = cluster();
    let printed = |arguments: &str, format: &str| {
        cluster.command(arguments).args(["--format", format]).outcome().stdout
    };
    assert_layout("health-folder.md", &printed(HEALTH, "markdown"));
    assert_layout("sql.md", &printed("fleet snapshots", "markdown"));
    let alone = printed(&format!("{HEALTH}/n11.json"), "markdown");
    let rows = Vec::from_iter(alone.lines().filter(|line| line.starts_with("| ")));
    assert!(
        rows[1].starts_with("| fail | 1 fail, ") && rows[3].starts_with("| fail | pcie-link"),
        "{alone}"
    );

    cluster
        .0
        .bytes("snapshots/odd", capture(&with_narrow_link(), NAMELESS).replace("NODE", "\\\"><b>"));
    let page = printed(HEALTH, "html");
    let tiles = ["fail", "warn", "ok"]
        .map(|status| page.matches(&format!("<span class=\"{status}\" title")).count());
    assert_eq!(tiles, [4, 1, 10]);
    assert!(!page.contains("<b>"));
    for (arguments, format) in [HEALTH, "fleet snapshots"]
        .into_iter()
        .flat_map(|it| ["json", "yaml", "csv"].map(|format| (it, format)))
    {
        assert!(!printed(arguments, format).contains("tables"), "{arguments} {format}");
    }
}

fn progress_is_shown_on_a_terminal() {
    let cluster = Cluster::default();
    cluster.add(&server::with_rails(1), "n[1-2]");
    for command in ["fleet", "run health --only mtu --from", "query 'select * from kernel' --from"]
    {
        cluster.on_a_terminal(&format!("{command} snapshots")).exits(0).prints("reading 2/2");
    }
}

//! `query` and `export`.

use std::{fs, os::unix::fs::symlink};

use rig::{
    Tree, gpus,
    machines::{self, CX7_INFINIBAND, H100},
    nvidia::NvidiaNode,
    server,
};
use serde_json::{Value, json};

use crate::support::{
    BINARY, Outcome, Run, capture,
    cluster::{Cluster, NAMELESS, taken_at},
    guide, need, nvidia, probe_host, read,
    site::Site,
    tool, tool_in,
    verdicts::topology,
    wasm::Report,
    within_2_gb,
};

crate::cases![
    the_manuals_ten_questions_find_the_planted_answers,
    values_keep_their_types_and_every_digit,
    the_views_have_the_gpus_that_topology_has,
    a_wrong_name_gets_a_suggestion,
    a_query_can_only_read,
    time_memory_and_results_are_bounded,
    planning_is_bounded,
    host_lists_share_a_limit_of_memory,
    a_wide_cell_widens_no_other_row,
    csv_is_the_results_own_table,
    csv_holds_the_nics_of_10000_nodes,
    only_the_sources_that_a_query_uses_are_started,
    a_plugins_kind_is_a_table_with_or_without_the_plugin,
    tables_and_columns_from_snapshots_are_bounded,
    policy_and_redaction_apply,
    what_is_missing_is_said_and_costs_only_its_node,
    every_formatter_serves_a_query,
    an_export_has_every_snapshot_with_its_time,
    duckdb_reads_a_month_as_the_manual_says,
];

fn ask(cluster: &Cluster, sql: &str, flags: &str) -> Outcome {
    cluster.command(&format!("query --from snapshots {flags}")).arg(sql).outcome()
}

/// Each as a list, in the order of the columns.
fn rows(outcome: Outcome) -> Value {
    let data = outcome.exits(0).json()["data"].take();
    let row = |row: &Value| {
        Value::from_iter(
            data["columns"].as_array().unwrap().iter().map(|it| row[it.as_str().unwrap()].clone()),
        )
    };
    data["rows"].as_array().unwrap().iter().map(row).collect()
}

fn rows_of(cluster: &Cluster, sql: &str) -> Value {
    rows(ask(cluster, sql, "--format json"))
}

fn of_one(tree: &Tree) -> Cluster {
    let cluster = Cluster::default();
    cluster.add(tree, "n1");
    cluster
}

/// The snapshot of a server with 8 H100s and 8 ConnectX-7s, under the stand-in for NVML.
fn h100_server(plant: impl FnOnce(&mut NvidiaNode)) -> String {
    let mut node = NvidiaNode::of(machines::with_switches(H100, CX7_INFINIBAND, 8));
    node.machine.tree.value("sys/class/dmi/id/bios_version", "2.10.0");
    node.machine.tree.value("proc/sys/kernel/osrelease", "6.10.3");
    node.machine.tree.bytes("dev/kmsg", "5,0,0,-;Linux version 6.10.3\n");
    plant(&mut node);
    let [mut whole, of_tree] =
        [read(nvidia::snapshot(&node, "now.json", NAMELESS)), capture(&node.machine.tree, "")]
            .map(|it| serde_json::from_str::<Value>(&it).unwrap());
    // These would be the test machine's.
    ["system", "kmsg"]
        .iter()
        .for_each(|source| whole["sources"][source] = of_tree["sources"][source].clone());
    whole.to_string()
}

fn the_manuals_ten_questions_find_the_planted_answers() {
    let (cluster, machine) = (Cluster::default(), machines::with_switches(H100, CX7_INFINIBAND, 8));
    let plant = |nodes: &str, plant: &dyn Fn(&mut NvidiaNode)| {
        cluster.add_to("snapshots", &h100_server(plant), nodes)
    };
    plant("n[01-20]", &|_| {});
    plant("n03", &|node| {
        node.set(5, "serial", "1650000000042");
        node.set(5, "volatile.dram_uncorrectable", 2);
        node.machine.port_value(&node.machine.rails[6], "counters/link_downed", 41);
    });
    plant("n[11-13]", &|node| {
        let machine = &node.machine;
        machine.tree.value("proc/sys/kernel/osrelease", "5.15.0-91-generic");
        machine.tree.value("sys/class/dmi/id/bios_version", "2.1.0");
        machine.tree.value("sys/class/infiniband/mlx5_1/fw_ver", "1.1.0");
        machine.pull_cable(&machine.rails[2]);
    });
    plant("n17", &|node| {
        let machine = &node.machine;
        machine.take_out(&machine.gpus[7]);
        machine.train(&machine.rails[0].part.slot, (32.0, 8));
        machine.tree.bytes(
            "dev/kmsg",
            format!(
                "4,1,1,-;NVRM: Xid (PCI:{}): 79, GPU has fallen off the bus.\n",
                &node.addresses[7][..10]
            ),
        );
    });

    let page = read(rig::root().join("docs/sql.md"));
    let queries = page.split("```sql\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let answers = Vec::from_iter(queries.map(|sql| rows_of(&cluster, sql)));
    let (gpu, usual) =
        (&machine.gpus[5].address, read(machine.tree.path("sys/class/infiniband/mlx5_0/fw_ver")));
    let planted = [
        json!([["n03", gpu, "GH100 [H100 SXM5 80GB]"]]),
        json!([
            ["MT_0000000838", "1.1.0", 3, "n[11-13]"],
            ["MT_0000000838", usual.trim(), 157, "n[01-20]"]
        ]),
        json!([["n[11-13]"]]),
        json!([["n17", 7]]),
        json!([["n17", machine.rails[0].part.address, 8]]),
        json!([["n03", gpu, "1650000000042", 2]]),
        json!([["mlx5_2", "DOWN", "n[11-13]"]]),
        json!([["n03", "mlx5_6", 41]]),
        json!([["79", "the GPU has fallen off the bus", "n17"]]),
        json!([["2.1.0", "n[11-13]"]]),
    ];
    assert_eq!(answers, planted);
}

fn values_keep_their_types_and_every_digit() {
    let tree = server::with_rails(1);
    let cluster = of_one(&tree);
    tree.value("sys/class/net/ens0/statistics/rx_bytes", u64::MAX - 1);
    cluster.add(&tree, "n2");
    tree.value("sys/class/net/ens0/statistics/rx_bytes", i64::MAX);
    cluster.add(&tree, "n3");
    let counted = rows_of(
        &cluster,
        "select value from netdev_counters where name = 'rx_bytes' and node != 'n1'",
    );
    assert_eq!(counted, json!([["18446744073709551614"], [i64::MAX]]));

    let first = |sql| rows_of(&cluster, sql)[0].take();
    assert_eq!(
        first("select mtu, carrier, master, name from netdev where mtu = '9000'"),
        json!([9000, 1, null, "ens0"])
    );
    assert_eq!(first("select state, rate from rdma_port"), json!(["ACTIVE", 400.0]));
    assert_eq!(first("select value from kernel, json_each(iommu_options)"), json!(["iommu=pt"]));
    assert_eq!(first("select count(hsa_agent_node) from hsa_agent"), json!([0]));
    assert_eq!(first("select count(*) from kernel join rdma_device using (node)"), json!([3]));
    assert_eq!(
        first("select 1 as a, 2 as a, version_compare('6.10', '6.8'), version_in('N/A', '>1')"),
        json!([1, 2, 1, null])
    );
    ask(&cluster, "select version_compare(6.10, 6.8)", "").exits(1).says("in single quotes");
}

fn the_views_have_the_gpus_that_topology_has() {
    let trees =
        [machines::hgx_b200(), machines::mi300x(), machines::azure_nd()].map(|it| it.board.tree);
    for tree in trees.iter().chain([&gpus::node(&[gpus::MI300X_IN_FOUR; 2])]) {
        let mut query = probe_host("query --format json --sysroot");
        let found = rows(query.arg(tree.root()).arg("select pci_address from gpus").outcome());
        let theirs = topology(tree, "");
        assert!(!theirs.with_role("gpu").is_empty());
        assert_eq!(found, Value::from_iter(theirs.with_role("gpu").iter().map(|it| json!([it]))));
    }
    let nic = rows_of(
        &of_one(&server::with_rails(2)),
        "select interface, rdma_device, serial_number, rate from nics",
    )[1]
    .take();
    assert_eq!(nic, json!(["ens1", "mlx5_1", "MT2232X00017", 400.0]));
}

fn a_wrong_name_gets_a_suggestion() {
    let cluster = of_one(&server::with_rails(1));
    for (sql, advice) in [
        ("select * from rdma_devices", "no such table: rdma_devices; did you mean rdma_device?"),
        ("select g.serial from gpus g", "did you mean serial_number?"),
        ("select \"relase\" from kernel", "did you mean release?"),
        ("select * from rdma-device", "_ in place of -"),
        ("select index from nvml_gpu", "\"index\" in double quotes"),
        ("select host_list(node) from kernel", "did you mean hostlist?"),
        ("select * from zzz", "--tables"),
    ] {
        ask(&cluster, sql, "").exits(2).says(advice);
    }
    probe_host("query --tables").outcome().exits(0).prints("rdma_device: ").prints("real Gb/s");
}

fn a_query_can_only_read() {
    let cluster = of_one(&server::with_rails(1));
    for sql in [
        "attach 'made.db' as made",
        "vacuum into 'made.db'",
        "vacuum",
        "delete from kernel returning node",
        "create temp table made as select 1",
        "pragma temp_store_directory = '.'",
        "select 1; attach 'made.db' as made",
        "select load_extension('./made')",
        "select writefile('made.db', 'x')",
        "explain select 1",
        "select ?",
        "",
    ] {
        assert_eq!(ask(&cluster, sql, "").exits(2).stdout, "", "{sql}");
    }
    assert_eq!(cluster.0.root().read_dir().unwrap().count(), 1);
    assert_eq!(
        ask(&cluster, "-- a note\n SELECT Node FROM Kernel; ", "--").succeeds_quietly().stdout,
        "node\nn1\n"
    );
}

fn time_memory_and_results_are_bounded() {
    const ENDLESS: &str =
        "with/**/recursive/**/n(i)as(select(1)union/**/all/**/select(i+1)from/**/n)";
    let folder = Tree::default();
    let refuses =
        |sql: &str, cause| drop(within_2_gb(&folder, &format!("query {sql}")).exits(1).says(cause));
    refuses(&format!("{ENDLESS}select(count(*))from/**/n --timeout 0.3"), "time limit of 0.3 s");
    refuses(
        "select(instr(hex(zeroblob(8000000)),hex(zeroblob(4000000))||'x')) --timeout 0.3",
        "time limit",
    );
    refuses(&format!("{ENDLESS}select(hex(zeroblob(99999)))from/**/n"), "limit of 128 MiB");
    refuses(&format!("{ENDLESS}select(i)from/**/n"), "limit of 128 MiB");
    refuses(
        &format!("{ENDLESS}select(zeroblob(9999999)||i)from/**/n/**/order/**/by(1)"),
        "1024 MiB of memory",
    );
    crate::support::at_the_limit(16 << 20, "limit of 16 MiB", |bytes| {
        within_2_gb(&folder, &format!("query select(length(zeroblob({bytes})))"))
    });
}

/// The query in 2 GB of address space.
fn confined(sql: &str, flags: &str) -> Outcome {
    let mut command = tool("prlimit", &format!("--as=2000000000 {BINARY} query {flags}"));
    command.arg(sql).env("HOME", "/proc/no-home").outcome()
}

/// The table `n` has the numbers `i` from 1 to `count`.
fn counting_to(count: usize) -> String {
    format!("with recursive n(i) as (select 1 union all select i + 1 from n limit {count})")
}

fn planning_is_bounded() {
    let chain = |levels: usize, body: &str| {
        let level = |it| format!(",t{} as({})", it + 1, body.replace('@', &format!("t{it}")));
        let levels_in_sql = String::from_iter((0..levels).map(level));
        format!("with t0(a) as(select 1 from kernel){levels_in_sql} select * from t{levels}")
    };
    // SQLite puts each level's expression into the next, twice.
    let doubling = chain(40, "select a + a as a from @");
    confined(&doubling, "--timeout 0.2").exits(1).says("time limit of 0.2 s");
    confined(&doubling, "--timeout 600").exits(1).says("1024 MiB of memory");
    // Together these are one expression, which is 18,000 levels deep.
    let deep = chain(20, &format!("select {}a as a from @", "~".repeat(900)));
    confined(&deep, "--timeout 600").exits(0).prints("a\n1\n");
}

fn host_lists_share_a_limit_of_memory() {
    let names = "printf('%.*c', 1000, 'n') || i";
    let lists = Vec::from_iter((0..100).map(|it| format!("hostlist({it} || {names})"))).join(",");
    confined(&format!("{} select {lists} from n", counting_to(30_000)), "")
        .exits(1)
        .says("host lists exceed the limit of 128 MiB");
    // A finished list gives its memory back.
    let groups = format!("select hostlist({names}) as list from n group by i / 1000");
    confined(&format!("{} select count(list) from ({groups})", counting_to(150_000)), "")
        .exits(0)
        .prints("\n151\n");
}

fn a_wide_cell_widens_no_other_row() {
    let wide = |width| format!("iif(i = 1, printf('%.*c', {width}, 'a'), 'b')");
    let text = confined(&format!("{} select {} as x, i from n", counting_to(3), wide(100_000)), "");
    assert!(text.exits(0).stdout == format!("x   i\n{}  1\nb   2\nb   3\n", "a".repeat(100_000)));
    let columns = Vec::from_iter((0..100).map(|it| format!("{} as c{it}", wide(256)))).join(",");
    confined(&format!("{} select {columns} from n", counting_to(12_000)), "--output /dev/null")
        .exits(1)
        .says("limit of 256 MiB; use --format csv");
}

fn csv_is_the_results_own_table() {
    let csv = |sql| confined(sql, "--format csv").succeeds_quietly().stdout;
    assert_eq!(
        csv(
            r#"select 'a,"b' || char(10) as z, null as a, -1 as a, 0.1 + 0.2 as r, ' =1+1' as "@x""#
        ),
        "z,a,a_2,r,'@x\n\"a,\"\"b\n\",,-1,0.30000000000000004,' =1+1\n"
    );
    assert_eq!(csv("select 1 as a, 2 as b where 0"), "a,b\n");
    probe_host("query --tables --format csv").outcome().exits(0).prints("node,report,path,value\n");
}

fn csv_holds_the_nics_of_10000_nodes() {
    let sql = format!("{} select nics.* from n, nics", counting_to(10_000));
    let csv = ask(&of_one(&server::with_rails(8)), &sql, "--format csv --timeout 600");
    assert_eq!(csv.exits(0).stdout.lines().filter(|it| it.starts_with("n1,")).count(), 80_000);
}

fn only_the_sources_that_a_query_uses_are_started() {
    let scratch = Tree::default();
    let opened = |sql: &str| {
        let mut strace = tool("strace", "--follow-forks --trace=openat --output");
        strace.arg(scratch.path("log")).args([BINARY, "query", sql]).outcome().exits(0);
        read(scratch.path("log"))
    };
    let of_kernel = opened("select release from kernel");
    assert!(of_kernel.contains("osrelease"));
    assert!(
        ["libfabric", "libhsa", "/dev/kmsg", "/statistics"]
            .iter()
            .all(|it| !of_kernel.contains(it))
    );
    assert!(opened("select version from fabric_library").contains("libfabric"));
    probe_host("query").arg("select * from cable_module").outcome().exits(2).says("add --cables");
}

fn a_plugins_kind_is_a_table_with_or_without_the_plugin() {
    let (site, tree) = (Site::default(), server::with_rails(1));
    tree.values("sys/devices/virtual/accel/accel0", &[("fw", &"2.4"), ("id", &7)]);
    tree.link("sys/class/accel/accel0", "sys/devices/virtual/accel/accel0");
    symlink(tree.root(), site.tree.path("node")).unwrap();
    let manifest = "[[reads]]\nkind = 'acme-card'\nfolders = '/sys/class/accel/*'
        keys.firmware = { file = 'fw', type = 'text', class = 'configuration' }
        keys.time = { file = 'id', type = 'unsigned', class = 'state' }";
    site.drop_in(Report { manifest, ..Report::default() });
    let (sql, expected) =
        ("select folder, firmware, acme_card_time from acme_card", json!([["accel0", "2.4", 7]]));
    assert_eq!(
        rows(site.command("query --sysroot node --format json").arg(sql).outcome()),
        expected
    );

    let (cluster, snapshot) =
        (of_one(&tree), site.run("capture --sysroot node --output - --node NODE").stdout);
    cluster.add_to("snapshots", &snapshot, "n2");
    assert_eq!(
        rows(ask(&cluster, sql, "--format json").says("n1: the snapshot has no acme-card")),
        expected
    );
    cluster.run("query --tables --from snapshots").prints("acme_card_time");

    for (node, kind) in [("n3", "../../made"), ("n4", "gpus"), ("n5", "sqlite_schema")] {
        cluster.add_to("snapshots", &snapshot.replace("acme-card", kind), node);
    }
    cluster
        .run("export --from snapshots --output out/tables")
        .exits(0)
        .says("kind ../../made")
        .says("a table gpus already");
    assert!(
        !cluster.0.path("made.jsonl").exists()
            && cluster.0.path("out/tables/acme_card.jsonl").exists()
    );
}

fn tables_and_columns_from_snapshots_are_bounded() {
    let (cluster, snapshot) = (Cluster::default(), capture(&rig::nics::empty(), NAMELESS));
    let listing = |kinds: usize, keys: usize| {
        let keys =
            Value::from_iter((0..keys).map(|it| (format!("k{it}"), json!({ "class": "state" }))));
        let answers = Value::from_iter(
            (0..kinds).map(|it| json!({ "kind": format!("new{it}"), "keys": keys, "objects": [] })),
        );
        let mut later: Value = serde_json::from_str(&snapshot).unwrap();
        later["sources"]["system"]["parts"][0]["answers"] = answers;
        cluster.add_to("snapshots", &later.to_string(), "n1");
        cluster.run("query --tables --from snapshots --format json").exits(0)
    };
    let room = 1000 - listing(0, 0).json()["data"]["tables"].as_array().unwrap().len();
    listing(room, 1).succeeds_quietly();
    listing(room + 1, 1).says("limit of 1000 tables");
    listing(1, 997).succeeds_quietly();
    listing(1, 998).says("limit of 1000 columns");
}

fn policy_and_redaction_apply() {
    let (site, tree) = (Site::default(), server::with_rails(1));
    symlink(tree.root(), site.tree.path("node")).unwrap();
    site.tree.bytes("snapshots/secret.json", capture(&tree, "--node secret"));
    let sql = "select * from nics, snapshots, rdma_gid";
    for from in ["--sysroot node", "--from snapshots", "--from snapshots/secret.json"] {
        let ask = |flags: &str| site.command(&format!("query {from} {flags}")).arg(sql).outcome();
        site.system_config("");
        ask("").exits(0).prints("MT2232X");
        let redacted = ask("--redact --format json").exits(0).prints("mlx5_0").stdout;
        assert!(!redacted.contains("MT2232X") && !redacted.contains("secret"), "{redacted}");
        site.system_config("[policy.deny]\nquery = ['system']\nexport = ['system']");
        assert!(!ask("").exits(1).says("denies it to query").stdout.contains("mlx5_0"));
        site.run(&format!("export {from} --output out")).says("denies it to export");
        assert_eq!(read(site.tree.path("out/nics.jsonl")), "");
    }
}

fn what_is_missing_is_said_and_costs_only_its_node() {
    let cluster = of_one(&server::with_rails(1));
    fs::copy(
        rig::root().join("tests/frozen/1.0.0/roce.json.zst"),
        cluster.0.path("snapshots/old.json.zst"),
    )
    .unwrap();
    let counts = "select (select count(*) from kernel), (select count(*) from platform)";
    assert_eq!(
        rows(ask(&cluster, counts, "--format json").says("the snapshot has no platform")),
        json!([[2, 1]])
    );
    ask(&cluster, "select * from gpus where ecc_uncorrectable > 0", "")
        .exits(0)
        .says("n1: nvml: off")
        .says("has no nvml-gpu");
    cluster.0.bytes("snapshots/n2.json", "{");
    fs::copy(cluster.0.path("snapshots/n1.json"), cluster.0.path("snapshots/second.json")).unwrap();
    let outcome = ask(&cluster, "select count(*) from kernel", "").exits(1).prints("\n2\n");
    outcome.says("n2.json: it is cut short").says("1 that are not the latest");
}

fn every_formatter_serves_a_query() {
    let (cluster, sql) =
        (of_one(&server::with_rails(1)), "select mtu, '=<b>' || char(27, 10) as odd from netdev");
    for format in ["text", "json", "yaml", "csv", "markdown", "html", "prometheus"] {
        assert!(
            !ask(&cluster, sql, &format!("--format {format}"))
                .exits(0)
                .prints("9000")
                .stdout
                .contains('\x1b')
        );
    }
    ask(&cluster, sql, "--format markdown").prints("| mtu | odd |\n|---|---|\n| 9000 | `=<b>");
}

fn an_export_has_every_snapshot_with_its_time() {
    let (cluster, tree) = (Cluster::default(), server::with_rails(2));
    cluster.add_to(
        "snapshots/1",
        &taken_at("2026-11-01T00:00:00Z", &capture(&tree, NAMELESS)),
        "n[1-2]",
    );
    tree.value("sys/class/net/ens0/statistics/rx_bytes", u64::MAX - 1);
    cluster.add_to(
        "snapshots/2",
        &taken_at("2026-11-02T00:00:00Z", &capture(&tree, NAMELESS)),
        "n1",
    );
    for output in ["all.sqlite", "all.sqlite", "tables"] {
        assert_eq!(
            cluster
                .run(&format!("export --from snapshots --output {output}"))
                .succeeds_quietly()
                .stdout,
            ""
        );
    }
    let script =
        "import sqlite3, sys; print(sqlite3.connect('all.sqlite').execute(sys.argv[1]).fetchall())";
    let in_sqlite = |sql: &str| {
        tool("python3", "-c")
            .args([script, sql])
            .current_dir(cluster.0.root())
            .outcome()
            .exits(0)
            .stdout
    };
    assert_eq!(in_sqlite("pragma integrity_check"), "[('ok',)]\n");
    assert_eq!(
        in_sqlite("select time, count(*) from gpus group by 1"),
        "[('2026-11-01T00:00:00Z', 4), ('2026-11-02T00:00:00Z', 2)]\n"
    );
    assert_eq!(
        in_sqlite("select max(value) from netdev_counters"),
        "[('18446744073709551614',)]\n"
    );

    let lines = read(cluster.0.path("tables/nics.jsonl"));
    let last: Value = serde_json::from_str(lines.lines().nth(5).unwrap()).unwrap();
    assert_eq!(
        json!([last["node"], last["time"], last["mtu"]]),
        json!(["n1", "2026-11-02T00:00:00Z", 9000])
    );
    assert_eq!(cluster.0.root().read_dir().unwrap().count(), 3);
    cluster.0.bytes("broken/n1.json", "{");
    cluster.run("export --from broken --output tables").exits(1).says("no file in the folder");
    assert_eq!(read(cluster.0.path("tables/nics.jsonl")), lines);
    for (flags, status) in [
        ("", 2),
        ("--output all.csv", 2),
        ("--output x --format csv", 2),
        ("--output /dev/null --format sqlite", 1),
    ] {
        cluster.run(&format!("export --from snapshots {flags}")).exits(status);
    }
}

fn duckdb_reads_a_month_as_the_manual_says() {
    let (cluster, tools) = (Cluster::default(), need(rig::lab("duckdb")).join("bin"));
    let (healthy, ageing) = (
        h100_server(|_| {}),
        h100_server(|node| node.set(3, "volatile.dram_correctable", 777_001)),
    );
    let path = format!("{}:{}:/usr/bin:/bin", tools.display(), cluster.0.folder("bin").display());
    symlink(BINARY, cluster.0.path("bin/probe-host")).unwrap();
    let types = |heading: &str| {
        let mut sh = tool_in(&Default::default(), "/bin/sh", "-ec");
        sh.arg(guide::steps("sql.md", heading))
            .env("PATH", format!("{}:{path}", cluster.0.path("clock").display()));
        sh.env("HOME", cluster.0.root()).current_dir(cluster.0.root()).outcome().exits(0)
    };
    for day in 1..=30 {
        let time = format!("2026-11-{day:02}T03:00:00Z");
        cluster.add_to("snapshots", &taken_at(&time, &healthy), "n1");
        cluster.add_to(
            "snapshots",
            &taken_at(&time, &ageing.replace("777001", &(10 * day).to_string())),
            "n2",
        );
        cluster.0.script("clock/date", &format!("echo {}", &time[..10]));
        types("Keeping history");
    }
    assert_eq!(
        types("A month in DuckDB").stdout,
        "node,serial_number,rise,days\nn2,1650000000003,290,30\n"
    );
}

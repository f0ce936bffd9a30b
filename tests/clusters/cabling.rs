//! A cluster's cables, from snapshots into which the switches' answers are written.

use std::collections::BTreeMap;

use rig::{fabric, machines, nvidia::NvidiaNode};
use serde_json::Value;

use crate::support::{
    Outcome, Run, capture,
    cluster::{Cluster, taken_at},
    guide, need, nvidia, read, slurm,
    verdicts::Alarms,
};

crate::cases![
    a_rail_on_the_wrong_leaf_is_found_with_no_plan,
    a_real_fabric_is_quiet_until_two_cables_are_exchanged,
    a_plan_says_where_each_cable_belongs,
    a_plan_that_cannot_be_held_against_the_cables_passes_nothing,
    a_node_outside_its_racks_clique_fails,
    slurm_takes_the_topology_whatever_the_switches_are_called,
    the_ports_of_a_slow_job_are_ranked_and_folded_by_switch,
    any_command_on_a_folder_takes_only_the_chosen_nodes,
];

type End = Option<[String; 3]>;

fn silent(rails: usize) -> Value {
    serde_json::from_str(&capture(&fabric::node(rails).tree, "--uplinks")).unwrap()
}

/// The nodes `n1` and up, of four rails.
fn cluster(nodes: usize, end_of: impl Fn(usize, usize) -> End) -> Cluster {
    let (cluster, silent) = (Cluster::default(), silent(4));
    for node in 1..=nodes {
        let snapshot = fabric::cabled(&silent, &format!("n{node}"), |rail| end_of(node, rail));
        cluster.0.bytes(&format!("snapshots/n{node}.json"), snapshot.to_string());
    }
    cluster
}

/// Each pair of a node's rails has each other's place.
fn exchanging(pairs: &[[(usize, usize); 2]]) -> impl Fn(usize, usize) -> End {
    move |node, rail| {
        let other =
            pairs.iter().find_map(|it| Some(it[1 - it.iter().position(|it| *it == (node, rail))?]));
        let (node, rail) = other.unwrap_or((node, rail));
        Some(fabric::usual_end(node, rail))
    }
}

fn alarms(cluster: &Cluster, flags: &str) -> Alarms {
    Alarms::of(&cluster.run(&format!("uplinks --from snapshots --format json {flags}")))
}

fn plan(nodes: usize) -> String {
    let row = |(node, rail)| {
        let [_, leaf, port] = fabric::usual_end(node, rail);
        if node % 2 == 0 {
            format!("n{node},mlx5_{rail},{leaf},{port}\n")
        } else {
            format!("{leaf},1/{port},N{node}.example,mlx5_{rail}/1\n")
        }
    };
    let rows = (1..=nodes).flat_map(|node| (0..4).map(move |rail| (node, rail))).map(row);
    "A-Node,A-Port,Z-Node,Z-Port\n".to_owned() + &String::from_iter(rows)
}

fn a_rail_on_the_wrong_leaf_is_found_with_no_plan() {
    alarms(&cluster(40, exchanging(&[[(1, 0), (2, 0)]])), "").none();
    alarms(&cluster(8, |node, rail| (node + rail != 4).then(|| fabric::usual_end(node, rail))), "")
        .none();
    alarms(&cluster(8, |node, rail| Some(fabric::usual_end(node, (node * rail) / 32))), "").none();
    alarms(&cluster(3, exchanging(&[[(3, 1), (3, 2)]])), "").are("warn cabling", "exchanged");
    let across = cluster(40, exchanging(&[[(2, 1), (35, 1)], [(7, 0), (7, 3)]]));
    alarms(&across, "").are(
        "fail cabling, fail cabling",
        "n2 mlx5_1/1 on leaf-u1-r1 port 3, and n35 mlx5_1/1 on leaf-u0-r1 port 2",
    );
    let page =
        across.run("uplinks --from snapshots --format html").exits(2).prints("<b>n35</b>").stdout;
    assert_eq!([page.matches("<i ").count(), page.matches("<i class=\"odd\"").count()], [160, 4]);
    let moved = cluster(8, |node, rail| {
        Some(fabric::usual_end(if (node, rail) == (5, 2) { 50 } else { node }, rail))
    });
    alarms(&moved, "").are("fail cabling", "leaf-u0-r2, like 7 other nodes");
    moved.add(&fabric::node(4).tree, "n[9-10]");
    alarms(&moved, "--nodes n[6-11]").are("unknown cabling, unknown cabling", "capture --uplinks");
}

fn a_real_fabric_is_quiet_until_two_cables_are_exchanged() {
    let file = need(rig::capture("fabric/ibnetdiscover-ndr.txt"));
    let mut hosts = BTreeMap::<String, BTreeMap<String, [String; 3]>>::new();
    for adapter in read(&file).split("\nCa\t").skip(1) {
        let quoted = Vec::from_iter(adapter.split('"').skip(1).step_by(2));
        let Some((host, name)) = quoted[1].split_once(' ').filter(|it| !it.1.contains(' ')) else {
            continue;
        };
        let port = adapter.split("\"[").nth(1).unwrap().split(']').next().unwrap();
        let leaf = quoted[3].split([';', ':']).nth(1).unwrap();
        hosts
            .entry(host.into())
            .or_default()
            .insert(name.into(), [quoted[2].replace("S-", "0x"), leaf.into(), port.into()]);
    }
    assert_eq!(hosts.len(), 122);
    // The file has no PCI addresses. The rails' order is taken from their leaves, and a host with two is of another kind.
    let write = |exchanged: &str| {
        let (cluster, kinds) = (Cluster::default(), [silent(2), silent(4)]);
        for (host, adapters) in &hosts {
            let first = if adapters.len() == 2 { 3 } else { 1 };
            let at = |rail: usize| {
                adapters.iter().find(|it| it.1[1].contains(&format!("IBLEAF-0{}-", rail + first)))
            };
            let end_of = |rail: usize| {
                at(if host == exchanged && rail < 2 { 1 - rail } else { rail })
                    .map(|it| it.1.clone())
            };
            let mut text =
                fabric::cabled(&kinds[usize::from(first == 1)], host, end_of).to_string();
            for rail in 0..4 {
                text = text.replace(&format!("mlx5_{rail}"), &format!("<{rail}>"));
            }
            for rail in 0..4 {
                text = text.replace(&format!("<{rail}>"), at(rail).map_or("silent", |it| it.0));
            }
            cluster.0.bytes(&format!("snapshots/{host}.json"), text);
        }
        cluster
    };
    let (sound, host, plan) =
        (write(""), hosts.keys().nth(40).unwrap(), format!("--plan {}", file.display()));
    for flags in ["", &plan] {
        alarms(&sound, flags).none();
        alarms(&write(host), flags).are("fail cabling", "exchange the two cables");
    }
}

fn a_plan_says_where_each_cable_belongs() {
    let with = |end_of: &dyn Fn(usize, usize) -> End, plan: String| {
        let cluster = cluster(4, end_of);
        cluster.0.bytes("plan.csv", plan);
        alarms(&cluster, "--plan plan.csv")
    };
    with(&exchanging(&[]), plan(6)).none();
    with(&exchanging(&[[(1, 0), (2, 0)]]), plan(4)).are(
        "warn cabling",
        "n1 mlx5_0/1 on leaf-u0-r0 port 1/1, and n2 mlx5_0/1 on leaf-u0-r0 port 2",
    );
    with(
        &|node, rail| Some(fabric::usual_end(node, [1, 0, 2, 3][rail])),
        plan(1).replace("N1", "n4").replace("1/1,", "4,"),
    )
    .are("fail cabling, unknown cabling", "exchanged");
    with(&exchanging(&[]), plan(4).replace("n4,mlx5_3,leaf-u0-r3,4\n", ""))
        .are("warn cabling", "unplanned");

    let sound = cluster(4, exchanging(&[[(3, 1), (3, 2)]]));
    sound.0.bytes("plan.csv", plan(4));
    let run =
        |line: &str| sound.run(line.trim_start_matches("probe-host ").split(" >").next().unwrap());
    let outcomes = Vec::from_iter(guide::steps("fabric.md", "Accept a delivery").lines().map(run));
    assert_eq!(Vec::from_iter(outcomes.iter().map(|it| it.status.unwrap())), [2, 2, 0]);
}

fn a_plan_that_cannot_be_held_against_the_cables_passes_nothing() {
    let cluster =
        cluster(2, |node, rail| ((node, rail) != (2, 3)).then(|| fabric::usual_end(node, rail)));
    let with = |plan: &[u8]| -> Outcome {
        cluster.0.bytes("plan.csv", plan);
        cluster.run("uplinks --from snapshots --plan plan.csv").exits(3)
    };
    with(plan(2).as_bytes()).prints("cannot ask a switch");
    for (old, new, words) in [
        ("r0,2", "r0,2-Jan", "is no number"),
        ("n2,mlx5_0", "n2,ib0", "no one port"),
        ("leaf-u0-r1", "L1", "calls itself leaf-u0-r1"),
    ] {
        with(plan(2).replace(old, new).as_bytes()).prints(words);
    }
    with((plan(2) + "n2,mlx5_0,leaf-u0-r0,9").as_bytes())
        .says("lines 6 and 10 give n2 mlx5_0/1 different places");
    with(plan(2).replace(['n', 'N'], "x").replace("xode", "Node").as_bytes())
        .says("names none of these nodes");
    with(b"\xff\xfeA\0-\0").says("not UTF-8");
    with(b"From,To\nn1,leaf").says("has the columns A-Node");
}

fn a_node_outside_its_racks_clique_fails() {
    let (cluster, mut node) = (Cluster::default(), NvidiaNode::of(machines::gb300()));
    let mut add = |rack: char, clique: u32, names: &str| {
        node.set_all("fabric", format!("3 0 {clique} {} 0", rack.to_string().repeat(32)));
        cluster.add_to(
            "snapshots",
            &nvidia::run(&node, "capture --uplinks --timeout 2 --node NODE --output -").stdout,
            names,
        );
    };
    add('a', 7, "a[1-17]");
    add('a', 8, "a18");
    add('b', 1, "b[1-9]");
    add('b', 2, "b[10-18]");
    alarms(&cluster, "").are("fail nvlink-clique", "like 17 other nodes");
    cluster
        .run("uplinks --from snapshots --slurm")
        .exits(0)
        .prints("-7 Nodes=a[1-17]\n")
        .prints("BlockSizes=17\n");
    cluster
        .run("labels --from snapshots/a1.json")
        .prints("gpu.clique=aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa.7\n");
}

fn slurm_takes_the_topology_whatever_the_switches_are_called() {
    for names in
        [["top", "top"], ["a b\nInclude /etc/passwd", "x[1-9]=#"], ["", "9999999999999999999999"]]
    {
        let cluster = cluster(3, |node, rail| {
            Some([format!("{}{rail}", node / 3), names[node / 3].into(), node.to_string()])
        });
        let topology = cluster.run("uplinks --from snapshots --slurm").exits(0).stdout;
        cluster.0.bytes("topology.conf", topology);
        let shown = slurm::run(
            &cluster.0,
            "TopologyPlugin=topology/tree",
            "scontrol show topology; sbatch --test-only -N 3 --wrap true",
        )
        .exits(0);
        let shown = shown.prints("Nodes=n[1-2]").prints("Level=1").prints("Nodes=n[1-3]");
        assert_eq!(shown.stdout.lines().count(), 3);
    }
}

fn the_ports_of_a_slow_job_are_ranked_and_folded_by_switch() {
    let (cluster, machine) = (Cluster::default(), fabric::node(4));
    let add = |folder: &str, node: usize, count: &dyn Fn(&str, usize) -> usize| {
        for (rail, nic) in machine.rails.iter().enumerate() {
            for counter in ["port_xmit_wait", "port_rcv_errors"] {
                machine.port_value(nic, &format!("counters/{counter}"), count(counter, rail));
            }
        }
        let silent = serde_json::from_str(&capture(&machine.tree, "--uplinks")).unwrap();
        let text = fabric::cabled(&silent, &format!("n{node}"), |rail| {
            Some(fabric::usual_end(node, rail))
        })
        .to_string();
        let time = if folder == "before" { "2026-11-01T00:00:00Z" } else { "2026-11-01T00:01:00Z" };
        cluster.0.bytes(&format!("{folder}/n{node}.json"), taken_at(time, &text));
    };
    for node in 1..=8 {
        add("before", node, &|_, _| 0);
        add("after", node, &|counter, rail| match (counter, node, rail) {
            ("port_xmit_wait", 2..=4, 1) => 54_000_000,
            ("port_xmit_wait", ..) => 1_000_000 + 90_000 * (node + rail),
            (_, 7, 2) => 900,
            _ => node % 2,
        });
    }
    let text = cluster.run("traffic --from after --since before").exits(0).stdout;
    let lines = Vec::from_iter(
        text.lines().map(|it| Vec::from_iter(it.split_whitespace().take(6)).join(" ")),
    );
    assert_eq!(
        lines[1..],
        [
            "n7 mlx5_2/1 leaf-u0-r2 port 7 errors",
            "3 ports of n[2-4] leaf-u0-r1 the",
            "4 of 32 ports on 8"
        ]
    );
    cluster.run("traffic --from after --since before --nodes n[1,5,6,8]").prints("0 of 16 ports");
    cluster.run("traffic --from after --since before --all").prints("==> n8 <==\nPORT");
}

fn any_command_on_a_folder_takes_only_the_chosen_nodes() {
    let cluster = cluster(4, exchanging(&[]));
    cluster.run("fleet snapshots --nodes N[2-3]").prints("2 nodes");
    cluster
        .run("health --from snapshots --only port-state --nodes n[4-5]")
        .exits(3)
        .prints("2 nodes: 1 unknown, 1 ok")
        .says("names n5");
    assert_eq!(
        cluster
            .command("query --from snapshots --nodes n3 --format csv")
            .arg("select node from snapshots")
            .outcome()
            .stdout
            .lines()
            .count(),
        2
    );
    cluster.run("nic-report --from snapshots --nodes x1").exits(1).says("no snapshot of any node");
    cluster.run("nic-report --nodes n1").exits(2).says("needs --from with a folder");
}

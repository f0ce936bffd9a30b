//! The past, in `history`, snapshots, SQL, `diff` and tickets.

use rig::{Tree, life::DAY, nvidia::NvidiaNode, server};
use serde_json::json;

use crate::support::{
    Run, assert_layout,
    ledger::{Watched, problems_in},
    nvidia, probe_host, read, without_dates,
};

crate::cases![
    it_is_one_timeline,
    a_mark_shows_what_is_new_since,
    a_fleets_past_is_in_its_snapshots,
    a_snapshot_gives_its_nodes_own_verdict,
    diff_and_since_say_that_the_node_rebooted_and_when,
    a_ticket_has_the_past_of_a_card_that_is_gone,
    a_ticket_has_a_gpus_module_and_repairs,
];

fn it_is_one_timeline() {
    let node = Watched::new(2);
    node.wait(DAY);
    node.fall_and_return(0);
    node.wait(DAY);
    node.set_width(0, "8");
    node.is("fail pcie-link");
    node.wait(DAY);
    node.give_serial(0, "SERIAL-NEW");
    node.set_width(0, "16");
    node.reboot();
    node.is("");
    node.wait(DAY / 24);
    node.flap(1);
    node.is("fail rdma-errors");
    let text = node.run("history").succeeds_quietly().stdout;
    let text = text.replace(node.state.root().to_str().unwrap(), "STATE");
    assert_layout(
        "history.txt",
        &without_dates(text.split(" That folder").next().unwrap().trim_end()),
    );
    for format in ["markdown", "html", "csv", "yaml"] {
        node.run(&format!("history --format {format}")).succeeds_quietly().prints("Xid 79");
    }
    Watched::unseen(1).run("history").exits(0).prints("There is no ledger here");
}

fn a_mark_shows_what_is_new_since() {
    let node = Watched::new(2);
    node.flap(0);
    node.set_width(0, "8");
    node.run("check");
    let after = format!("history --after {}", node.run("history --mark").stdout);
    node.run("check");
    assert_eq!(node.run(&after).succeeds_quietly().stdout, "");
    node.flap(0);
    node.set_width(1, "8");
    node.run("check");
    let new = node.run(&after).prints("mlx5_0").prints(&server::rail(1).gpu).stdout;
    assert!(!new.contains(&server::rail(0).gpu), "{new}");
    node.run("history --after yesterday").exits(2).says("--mark");
}

fn a_fleets_past_is_in_its_snapshots() {
    let (folder, nodes) = (Tree::default(), [Watched::new(2), Watched::new(2), Watched::unseen(2)]);
    (0..3).for_each(|_| nodes[0].fall_and_return(1));
    nodes[1].fall_and_return(0);
    for (number, node) in nodes.iter().enumerate() {
        node.seconds.set(0);
        let file = folder.path(&format!("n{number}.json"));
        node.run(&format!("capture --node n{number} --output {}", file.display())).exits(0);
    }
    let on_folder = |arguments: &str| {
        let mut command = probe_host(arguments);
        command.arg("--from").arg(folder.root());
        command
    };
    assert_eq!(on_folder("health --hostlist").outcome().exits(2).stdout, "n0\n");
    on_folder("history").outcome().succeeds_quietly().prints("==> n1 <==").prints("Xid 79");
    probe_host("fleet").arg(folder.root()).outcome().succeeds_quietly().prints("all alike");

    let manual = read(rig::root().join("docs/ledger.md"));
    let query = manual.split("--from snapshots \"").nth(1).unwrap().split('"').next().unwrap();
    let rows =
        on_folder("query --format json").arg(query).outcome().exits(0).json()["data"]["rows"]
            .take();
    let ranked = Vec::from_iter(
        rows.as_array()
            .unwrap()
            .iter()
            .map(|it| json!([it["node"], it["serial_number"], it["failures"]])),
    );
    assert_eq!(ranked, [json!(["n0", "SERIAL-1", 3]), json!(["n1", "SERIAL-0", 1])]);

    let redacted = nodes[0].run("capture --redact --output -").exits(0).stdout;
    assert!(
        redacted.contains("xid-79") && !redacted.contains("SERIAL-") && !redacted.contains("node1")
    );
}

fn a_snapshot_gives_its_nodes_own_verdict() {
    let (node, folder) = (Watched::new(2), Tree::default());
    let is = |problems: &str| {
        node.is(problems);
        for flag in ["", "--redact"] {
            let file = folder.bytes(
                "node.json",
                node.run(&format!("capture --output - {flag}")).exits(0).stdout,
            );
            for place in [&file, folder.root()] {
                let found = probe_host("health --format json --from").arg(place).outcome().json();
                assert_eq!(
                    found.get("findings").map_or(String::new(), |_| problems_in(&found)),
                    problems,
                    "{flag}"
                );
            }
        }
    };
    node.log_xid_79(0);
    (0..9).for_each(|_| node.flap(1));
    is("fail rdma-errors, fail kernel-log");
    node.run("acknowledge").exits(0);
    is("");
    node.log_xid_79(1);
    node.run("check");
    node.wrap_log();
    is("fail kernel-log");
}

fn diff_and_since_say_that_the_node_rebooted_and_when() {
    let (node, scratch) = (Watched::unseen(1), Tree::default());
    let capture = |name| scratch.bytes(name, node.run("capture --output -").stdout);
    let before = capture("before.json");
    node.wait(DAY);
    node.reboot();
    let changes =
        probe_host("diff").args([&before, &capture("after.json")]).outcome().exits(1).stdout;
    assert_eq!(without_dates(&changes), "rebooted  the node, at YYYY-MM-DDThh:mm:ssZ\n");
    node.run(&format!("health --since {}", before.display()))
        .prints("the node rebooted 2.0 h before this reading, at 2");
}

fn a_ticket_has_the_past_of_a_card_that_is_gone() {
    let node = Watched::new(2);
    node.fall_and_return(1);
    node.set_present(1, false);
    node.reboot();
    node.run("check");
    let ticket = node.run("health --ticket").exits(2);
    assert_eq!(ticket.values_of("Serial number"), ["SERIAL-1"]);
    assert_eq!(ticket.values_of("Date").len(), 1);
    let episodes = Vec::from_iter(ticket.values_of("Episode").into_iter().map(without_dates));
    assert_eq!(episodes.len(), 2, "{episodes:?}");
    assert!(episodes[0].contains("until YYYY") && episodes[0].contains("Xid 79"), "{episodes:?}");
}

fn a_ticket_has_a_gpus_module_and_repairs() {
    let mut node = NvidiaNode::hgx_h100();
    node.set(3, "remapped", "2 7 0 1");
    node.set(3, "module", 6);
    let ticket = nvidia::run(&node, "health --ticket --only gpu-memory").exits(2);
    assert_eq!(ticket.values_of("Module"), ["6"]);
    ticket.prints("7 rows remapped for uncorrectable errors, 2 rows remapped for corrected errors");
}

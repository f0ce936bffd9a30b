//! What a person sees first: the problems, the devices' names, and the verdict.

use rig::{
    Tree,
    machines::{self, CX7_INFINIBAND, H100, Machine},
    server,
};

use crate::support::{Run, capture, ledger::Watched, probe_host, report_on, verdicts::profile};

crate::cases![
    the_problems_come_alone_and_the_verdict_last,
    a_gpu_has_its_index_and_model,
    a_missing_card_is_named_by_its_slot_and_its_place_is_marked,
    one_problem_on_eight_ports_of_a_folders_node_is_one_finding,
    a_node_with_nothing_to_show_prints_nothing,
    pages_and_tickets_have_the_date_of_the_reading,
];

const HEALTH: &str = "health --skip locked-memory,fabric-provider";

fn the_problems_come_alone_and_the_verdict_last() {
    let node = Watched::new(8);
    let quiet = node.run(HEALTH).exits(0).stdout;
    assert!(quiet.starts_with("verdict: ok (") && quiet.lines().count() == 1, "{quiet}");
    node.set_width(3, "8");
    for command in [HEALTH.into(), HEALTH.replace("health", "check")] {
        let short = node.run(&command).exits(2).stdout;
        let heads = Vec::from_iter(short.lines().filter(|it| !it.starts_with(' ')));
        assert!(heads.len() == 2 && heads[0].starts_with("FAIL     pcie-link"), "{short}");
        assert!(heads[1].starts_with("verdict: fail (1 fail, "), "{short}");

        let all = node.run(&format!("{command} --all")).prints("\nok       port-state").stdout;
        let count = |word| all.lines().filter(|it| it.starts_with(word)).count();
        let last =
            format!("verdict: fail (1 fail, {} ok, {} skip)\n", count("ok "), count("skip "));
        assert!(all.ends_with(&last), "{all}");
    }
    node.run(&format!("{HEALTH} --format json")).prints(r#""status": "ok""#);
}

fn a_gpu_has_its_index_and_model() {
    let node = Watched::new(8);
    node.set_width(3, "8");
    node.log_xid_79(5);
    let gpus = report_on(&node.tree, "gpu-report --format json").json()["data"]["gpus"].take();
    assert_eq!(gpus[5]["pci_address"], server::rail(5).gpu);
    (node.run(HEALTH).prints(&format!("GPU {} (GPU 5, H100 SXM5 80GB)\n", server::rail(5).gpu)))
        .prints(" (GPU 3, H100 SXM5 80GB)\n");
}

/// As the kernel shows a slot that the firmware has named.
fn name_slots(machine: &Machine) {
    for (number, gpu) in machine.gpus.iter().enumerate() {
        let (bus, port) = (&gpu.address[..7], gpu.folder.rsplit_once('/').unwrap().0);
        machine.tree.value(&format!("sys/bus/pci/slots/2{number}/address"), format!("{bus}:00"));
        machine.tree.link(&format!("sys/class/pci_bus/{bus}/device"), port);
    }
}

fn a_missing_card_is_named_by_its_slot_and_its_place_is_marked() {
    let machine = machines::with_switches(H100, CX7_INFINIBAND, 8);
    let (tree, port) = (&machine.tree, machine.gpu_slots[6].bridge.clone().unwrap());
    name_slots(&machine);
    assert!(!report_on(tree, "topology").stdout.contains("EMPTY"));
    let since = format!("--since {}", tree.bytes("before.json", capture(tree, "")).display());
    machine.take_out(&machine.gpus[6]);

    let place = format!("slot 26 (port {port})");
    let count = |flags: &str| report_on(tree, &format!("health --only device-count {flags}"));
    count("").exits(1).prints(&place);
    count(&profile(tree, "gpus = 8")).exits(2).prints(&format!("7, and nothing in {place}"));
    count(&since).exits(2).prints(&format!("nothing in slot 26 ({})", machine.gpus[6].address));
    let drawn = report_on(tree, "topology").prints(&format!("EMPTY  {place}")).stdout;
    let above = drawn.lines().take_while(|it| !it.contains("EMPTY")).last().unwrap();
    assert!(above.contains(&machine.rails[6].part.address), "{drawn}");

    // With no like switches, the slots that are empty.
    let mut plain = Machine::default();
    (0..3).for_each(|_| plain.add_gpu(&plain.root_port(0, rig::board::GEN5), H100));
    name_slots(&plain);
    plain.take_out(&plain.gpus[1]);
    let flags = format!("health --only device-count {}", profile(&plain.tree, "gpus = 3"));
    report_on(&plain.tree, &flags).exits(2).prints("2, and nothing in slot 21 ");
}

fn one_problem_on_eight_ports_of_a_folders_node_is_one_finding() {
    let (tree, nodes) = (server::with_rails(8), Tree::default());
    nodes.bytes("n1.json", capture(&tree, "--node n1"));
    for rail in 0..8 {
        tree.value(&format!("sys/class/infiniband/mlx5_{rail}/ports/1/state"), "1: DOWN");
    }
    for node in ["n2", "n3"] {
        nodes.bytes(&format!("{node}.json"), capture(&tree, &format!("--node {node}")));
    }
    let run = |flags| {
        probe_host(&format!("health --only port-state {flags} --from")).arg(nodes.root()).outcome()
    };
    let text = run("").exits(2).prints("n[2-3]").prints("mlx5_1 port 1").stdout;
    assert_eq!(text.matches("FAIL").count(), 1, "{text}");
    assert!(text.ends_with("verdict: fail (3 nodes: 2 fail, 1 ok)\n"), "{text}");
    assert_eq!(run("--format markdown").stdout.matches("| port-state |").count(), 1);
    assert_eq!(run("--format json").json()["findings"].as_array().unwrap().len(), 8);
}

fn a_node_with_nothing_to_show_prints_nothing() {
    let (node, nodes) = (Watched::unseen(1), Tree::default());
    nodes.bytes("n1.json", capture(&node.tree, "--node n1"));
    node.log_xid_79(0);
    nodes.bytes("n2.json", capture(&node.tree, "--node n2"));
    let text = probe_host("events --from").arg(nodes.root()).outcome().exits(0).stdout;
    assert!(text.starts_with("==> n2 <==\n") && !text.contains("n1"), "{text}");
}

fn pages_and_tickets_have_the_date_of_the_reading() {
    let node = Watched::unseen(2);
    node.log_xid_79(0);
    node.run("health --ticket").prints("Date:           20");
    node.wait(-400 * rig::life::DAY);
    let snapshot = node.run("capture --output -").json();
    let (file, date) = (node.state.bytes("n.json", snapshot.to_string()), &snapshot["time"]);
    let replay = |line: &str| probe_host(line).arg("--from").arg(&file).outcome();
    for line in ["health --format html", "gpu-report --format html", "topology --format markdown"] {
        replay(line).prints(date.as_str().unwrap());
    }
    replay("health --ticket").prints(date.as_str().unwrap());
    assert!(replay("health --format json").json().get("date").is_none());
    let page = replay("gpu-report --format html").prints("<th>GPU</th><th>PCI</th>").stdout;
    assert!(!page.contains("pci_address"), "{page}");
}

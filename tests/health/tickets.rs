//! `health --ticket`

use rig::{
    machines::{self, CX7_INFINIBAND, H100},
    nvidia::NvidiaNode,
    server,
};
use serde_json::{Value, json};

use crate::support::{
    assert_layout, capture,
    cluster::Cluster,
    nvidia::{run, snapshot},
    verdicts::{health, since_now},
};

crate::cases![
    a_ticket_has_all_that_the_vendor_asks_for,
    a_ticket_names_no_users_process,
    a_card_that_has_left_the_bus_is_described_from_the_earlier_snapshot,
    a_card_that_has_moved_into_the_gap_is_not_blamed,
    a_folder_has_each_nodes_tickets,
];

const TICKET: &str = "run health --ticket --skip locked-memory,fabric-provider,numa-balancing";

fn node() -> NvidiaNode {
    let node = NvidiaNode::of(machines::with_switches(H100, CX7_INFINIBAND, 4));
    let tree = &node.machine.tree;
    tree.values(
        "sys/class/dmi/id",
        &[
            ("sys_vendor", &"Dell Inc."),
            ("product_name", &"PowerEdge XE9680"),
            ("product_serial", &"SVCTAG1"),
            ("chassis_serial", &"CHASSIS1"),
        ],
    );
    tree.value("sys/bus/pci/slots/28/address", node.addresses[2].trim_end_matches(".0"));
    node
}

fn a_ticket_has_all_that_the_vendor_asks_for() {
    let node = node();
    run(&node, TICKET).exits(0).prints("No device has failed.");
    node.machine.train(&node.machine.gpu_slots[2], (32.0, 8));
    let xid = |gpu: usize| {
        format!(
            "4,{gpu},70000000,-;NVRM: Xid (PCI:{}): 13, Graphics Exception\n",
            &node.addresses[gpu][..10]
        )
    };
    node.machine.tree.bytes("dev/kmsg", xid(1) + &xid(2));
    // The log comes from the tree, and NVML's facts from the stand-in.
    let mut whole: Value =
        serde_json::from_str(&crate::support::read(snapshot(&node, "now.json", "--node n12")))
            .unwrap();
    let of_tree: Value = serde_json::from_str(&capture(&node.machine.tree, "")).unwrap();
    whole["sources"]["kmsg"] = of_tree["sources"]["kmsg"].clone();
    let file = node.machine.tree.bytes("now.json", whole.to_string());
    let ticket = run(&node, &format!("{TICKET} --from {}", file.display())).exits(2).stdout;
    let (date, rest) = ticket.split_once('\n').unwrap();
    assert!(date.starts_with("Date:           2"), "{date}");
    assert_layout("ticket.txt", rest);
    let live = run(&node, TICKET).exits(2);
    assert_eq!(
        [live.values_of("Serial number"), live.values_of("Slot")],
        [["1650000000002"], ["28"]]
    );
}

fn a_ticket_names_no_users_process() {
    let node = node();
    let gpu = &node.addresses[2][..10];
    let records = [79, 31].map(|xid| {
        format!(
            "4,{xid},70000000,-;NVRM: Xid (PCI:{gpu}): {xid}, pid=4711, name=al, ice, Ch 00000008\n"
        )
    });
    node.machine.tree.bytes("dev/kmsg", records.concat());
    for format in ["text", "json", "html"] {
        let ticket = run(&node, &format!("{TICKET} --format {format}")).exits(2);
        let ticket = ticket.prints("79, Ch 00000008").stdout;
        assert!(!["4711", "name=al", " ice"].iter().any(|it| ticket.contains(it)), "{ticket}");
    }
}

fn a_card_that_has_left_the_bus_is_described_from_the_earlier_snapshot() {
    let mut node = node();
    let before = snapshot(&node, "before.json", "");
    let device = |node: &NvidiaNode| {
        let mut tickets = run(node, &format!("{TICKET} --format json --since {before}"))
            .exits(2)
            .json()["data"]["tickets"]
            .take();
        let it = tickets[0]["device"].take();
        json!([
            it["pci_address"],
            it["serial_number"],
            it["slot"],
            it["has_left_the_bus"],
            it["is_from_earlier"]
        ])
    };
    node.set("system", "init", "!9");
    node.machine.drop_off_the_bus(&node.addresses[2]);
    assert_eq!(device(&node), json!([node.addresses[2], "1650000000002", "28", false, true]));
    node.machine.take_out(&node.machine.gpus[2]);
    assert_eq!(device(&node), json!([node.addresses[2], "1650000000002", "28", true, true]));
}

fn a_card_that_has_moved_into_the_gap_is_not_blamed() {
    let (before, after) = (server::with_rails(3), server::with_rails(2));
    let since = since_now(&before);
    let second = format!("sys/bus/pci/devices/{}/vpd", server::rail(1).nic);
    after.bytes(&second, rig::nics::vpd("Simulated ConnectX", "MCX-1", "MT2232X00018"));
    after.value(
        "sys/class/infiniband/mlx5_1/node_guid",
        crate::support::read(before.path("sys/class/infiniband/mlx5_2/node_guid")).trim(),
    );
    let outcome = health(&after, &format!("--ticket {since}")).exits(2);
    let serials = outcome.values_of("Serial number");
    assert_eq!(
        Vec::from_iter(serials.into_iter().filter(|it| *it != "N/A")),
        ["MT2232X00017"],
        "{outcome:?}"
    );

    // With one card that gives no number, the addresses would point to the one that has moved.
    after.remove(&format!("sys/bus/pci/devices/{}/vpd", server::rail(0).nic));
    after.remove("sys/class/infiniband/mlx5_0/node_guid");
    assert!(!health(&after, &format!("--ticket {since}")).exits(2).stdout.contains("MT2232X"));
}

fn a_folder_has_each_nodes_tickets() {
    let (cluster, tree, rail) = (Cluster::default(), server::with_rails(2), server::rail(1));
    cluster.add(&tree, "n1");
    [rail.nic, rail.nic_port].iter().for_each(|end| tree.pci_value(end, "current_link_width", 4));
    cluster.add(&tree, "n[2-3]");
    let outcome = cluster.run("run health --ticket --from snapshots").exits(2);
    assert_eq!(
        [outcome.values_of("Node"), outcome.values_of("Serial number")],
        [["n2", "n3"], ["MT2232X00017"; 2]]
    );
    cluster
        .run("run health --ticket --from snapshots --format markdown")
        .prints("| Part number | MCX-1 |");
    cluster.0.bytes("snapshots/n4.json", "");
    cluster.run("run health --ticket --from snapshots").prints("UNKNOWN  n4: ");
}

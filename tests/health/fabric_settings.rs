//! The settings that a fabric's ports must share. sysfs and the driver's DCB are simulated.

use rig::{fabric, machines, namespace};

use crate::support::{
    Run,
    cluster::Cluster,
    need, probe_host_in,
    verdicts::{self, Alarms, profile},
};

crate::cases![
    a_rail_in_another_subnet_or_partition_is_found,
    a_rail_with_other_flow_control_is_found
];

fn a_rail_in_another_subnet_or_partition_is_found() {
    let (node, cluster) = (fabric::node(4), Cluster::default());
    let set = |rail: usize, subnet: usize, keys: [&str; 3]| {
        node.port_value(
            &node.rails[rail],
            "gids/0",
            format!("fe80:0000:0000:000{subnet}:0200:00ff:fe00:001{rail}"),
        );
        keys.iter().enumerate().for_each(|(index, key)| {
            node.port_value(&node.rails[rail], &format!("pkeys/{index}"), key)
        });
    };
    let with = |text: &str| {
        verdicts::alarms(
            &node.tree,
            &format!("--only fabric-settings {}", profile(&node.tree, text)),
        )
    };
    (0..4).for_each(|rail| set(rail, rail, ["0xffff", "0x8001", "0x0000"]));
    with("version = 1").none();
    (0..4).for_each(|rail| set(rail, 0, ["0xffff", "0x8001", "0x0000"]));
    set(1, 0, ["0x8001", "0x8000", "0xffff"]);
    with("fabric = { subnet-prefix = 'fe80::', pkeys = [0xffff, 0x8001] }").none();
    cluster.add(&node.tree, "n[1-3]");
    set(2, 5, ["0xffff", "0x0001", "0x0000"]);
    with("version = 1")
        .are("warn fabric-settings, warn fabric-settings", "subnet-prefix fe80:0000:0000:0005");
    with("fabric.pkeys = [0xffff, 0x8001]")
        .are("warn fabric-settings, fail fabric-settings", "mlx5_2");
    cluster.add(&node.tree, "n4");
    cluster.run("fleet snapshots").exits(1).prints("pkeys").prints("n4");
}

fn a_rail_with_other_flow_control_is_found() {
    let node = machines::with_switches(machines::H100, machines::CX7_ROCE, 3);
    let wrapper = need(namespace::with_sysfs(&node.tree.path("sys")))
        .with_preloaded(&rig::c_library("dcb", &[]));
    let with = |odd: &str, text: &str| {
        let mut health = probe_host_in(
            &wrapper,
            &format!("health --only fabric-settings --format json {}", profile(&node.tree, text)),
        );
        Alarms::of(&health.env("DCB_ODD", odd).outcome())
    };
    with("", "fabric = { pfc = [3], trust = 'DSCP' }").none();
    with("eth1", "version = 1").are("warn fabric-settings, warn fabric-settings", "pfc none");
    with("", "fabric.pfc = []")
        .are("fail fabric-settings, fail fabric-settings, fail fabric-settings", "pfc 3");
    for (rail, nic) in node.rails.iter().enumerate() {
        node.interface_value(nic, "ecn/roce_np/enable/3", 1);
        node.interface_value(nic, "ecn/roce_rp/enable/3", rail.min(1));
    }
    with("", "version = 1").are("warn fabric-settings", "ecn none");
}

//! The system source on this machine's own kernel, beside the tools that operators trust, and on a
//! simulated driver for what this kernel lacks.

use rig::{Tree, namespace, nics};
use serde_json::{Value, json};

use crate::support::{Run, need, probe_host, probe_host_in, read, tool, tool_in};

crate::cases![
    interfaces_agree_with_ip,
    cards_agree_with_ethtool_and_lspci,
    driver_counters_agree_with_ethtool,
    running_versions_agree_with_devlink,
    a_namesake_in_another_namespace_is_not_taken_for_the_card,
    counters_are_read_only_when_asked_and_only_for_the_cards_shown,
    a_driver_that_hangs_costs_only_its_own_facts,
];

fn this_machine() -> Value {
    probe_host("run nic-report --all --format json").outcome().exits(0).json()["data"].take()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn interfaces_agree_with_ip() {
    let links = tool("ip", "-json link").outcome().json();
    let data = this_machine();
    let functions =
        items(&data["nics"]).flat_map(|nic| items(&nic["virtual_functions"]).chain([nic]));
    let ports: Vec<_> = functions
        .flat_map(|it| items(&it["ports"]))
        .chain(items(&data["virtual_interfaces"]))
        .collect();
    assert_eq!(ports.len(), items(&links).count());
    for link in items(&links) {
        let port = ports.iter().find(|port| port["netdev"] == link["ifname"]).unwrap();
        assert_eq!([&port["ifindex"], &port["mtu"]], [&link["ifindex"], &link["mtu"]]);
        assert_eq!(port["link_state"], link["operstate"].as_str().unwrap().to_lowercase());
        if link["link_type"] == "ether" {
            assert_eq!(
                [&port["type"], &port["mac_address"]],
                [&json!("Ethernet"), &link["address"]]
            );
        }
    }
}

fn cards_agree_with_ethtool_and_lspci() {
    let data = this_machine();
    let has_port = |nic: &&Value| nic["bus"]["bdf"].is_string() && nic["ports"][0].is_object();
    let missing = rig::Missing { what: "a PCI network card".into(), is_excused: true };
    let nic = need(items(&data["nics"]).find(has_port).ok_or(missing));
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (name, address) = (text(&nic["ports"][0]["netdev"]), text(&nic["bus"]["bdf"]));

    let driver = tool("ethtool", &format!("--driver {name}")).outcome();
    for (key, label) in [("name", "driver"), ("version", "version"), ("bus_info", "bus-info")] {
        assert_eq!([text(&nic["driver"][key])], *driver.values_of(label));
    }
    let permanent = tool("ethtool", &format!("--show-permaddr {name}")).outcome();
    assert_eq!(
        [text(&nic["asic"]["permanent_address"])],
        *permanent.values_of("Permanent address")
    );

    let ids = tool("lspci", &format!("-vmmn -s {address}")).outcome();
    for (key, label) in
        [("vendor_id", "Vendor"), ("device_id", "Device"), ("subvendor_id", "SVendor")]
    {
        assert_eq!([format!("{:0>4}", &text(&nic["asic"][key])[2..])], *ids.values_of(label));
    }
}

fn driver_counters_agree_with_ethtool() {
    let ethtool = need(rig::program("ethtool"));
    need(rig::program("ip"));
    let setup =
        "mount -t sysfs none /sys; ip link add left index 7 type veth peer name right index 9";
    let node = need(namespace::after(setup, &[]));
    let theirs = tool_in(&node, ethtool, "--statistics left").outcome().outline();
    let ours =
        probe_host_in(&node, "run nic-report left --stats").outcome().succeeds_quietly().outline();

    let counters = |fields: std::collections::BTreeMap<String, String>, section: &str| {
        Vec::from_iter(
            fields
                .into_iter()
                .filter_map(|(path, count)| Some((path.split_once(section)?.1.to_owned(), count))),
        )
    };
    let ours = counters(ours, "DRIVER_STATISTICS/");
    assert!(ours.contains(&("peer_ifindex".into(), "9".into())), "{ours:?}");
    assert_eq!(ours, counters(theirs, "NIC statistics:/"));
}

fn running_versions_agree_with_devlink() {
    let tree = nics::two_pensando_cards();
    let node = need(namespace::with_sysfs(&tree.path("sys")));
    let theirs = tool_in(&node, need(rig::program("devlink")), "--json dev info pci/0000:23:00.0")
        .outcome()
        .json();
    let ours =
        probe_host_in(&node, "run nic-report --format json").outcome().succeeds_quietly().json();
    let running = |card: usize| &ours["data"]["nics"][card]["versions"]["running"];
    assert_eq!(running(0)["fw"], "1.2.3-running");
    assert_eq!(*running(0), theirs["info"]["pci/0000:23:00.0"]["versions"]["running"]);
    assert_eq!(*running(1), json!({}));
}

fn a_namesake_in_another_namespace_is_not_taken_for_the_card() {
    need(rig::program("ip"));
    let tree = nics::empty();
    let function = tree.pci_function(
        "sys/devices/pci0000:00",
        "0000:00:03.0",
        [0x8086, 0x1521],
        nics::ETHERNET_CLASS,
        0,
    );
    tree.bind_driver(&function, "igb");
    nics::netdev(&tree, &function, "eth0", 2);
    let setup = r#"ip link add eth0 index 7 type veth peer name other; mount --bind "$1" /sys"#;
    let node = need(namespace::after(setup, &[&tree.path("sys")]));
    assert_eq!(
        probe_host_in(&node, "run nic-report").outcome().succeeds_quietly().values_of("NAME"),
        ["igb"]
    );
}

fn counters_are_read_only_when_asked_and_only_for_the_cards_shown() {
    let tree = nics::two_pensando_cards();
    let requests = |arguments: &str| {
        let scratch = Tree::default();
        let node = need(namespace::with_sysfs(&tree.path("sys")))
            .with_variable("NIC_DRIVER_LOG", scratch.path("log"));
        probe_host_in(&node, &format!("run nic-report {arguments}")).outcome().succeeds_quietly();
        read(scratch.path("log"))
    };
    let statistics_request = " 0x1d\n";
    assert!(!requests("").contains(statistics_request));
    let log = requests("--stats enp163s0");
    assert_eq!(log.matches(statistics_request).count(), 1);
    assert!(log.lines().all(|line| line.starts_with("enp163s0 ")), "{log}");
}

fn a_driver_that_hangs_costs_only_its_own_facts() {
    let tree = nics::two_pensando_cards();
    let node =
        need(namespace::with_sysfs(&tree.path("sys"))).with_variable("NIC_DRIVER_HANG", "enp36s0");
    let report = probe_host_in(&node, "run nic-report --timeout 5").outcome();
    let report = report.exits(1).says("timed out reading the ethtool facts of enp36s0");
    assert_eq!(report.values_of("ACTIVE_FEC"), ["RS", "N/A", "RS"]);
    assert_eq!(report.values_of("MTU"), ["9000B"; 3]);
}

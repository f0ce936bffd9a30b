//! `nic-report` and `health` on public captures of real machines, against the answers that came with them.

use std::{fs, os::unix::fs::symlink};

use rig::Tree;
use serde_json::Value;

use crate::support::{need, read, report_on};

crate::cases![
    a_server_agrees_with_hwloc,
    healthy_machines_are_quiet,
    a_virtio_guest_has_its_one_card,
    a_machine_with_only_gpus_has_no_nics,
    an_h100_server_has_all_its_rdma_devices,
    an_assembled_tree_agrees_with_node_exporter,
];

fn hwloc(name: &str) -> Tree {
    Tree::unpack(&need(rig::capture(&format!("hwloc/{name}.tar.bz2"))))
}

fn nics_of(tree: &Tree) -> Vec<Value> {
    let document = report_on(tree, "nic-report --stats --format json").exits(0).json();
    document["data"]["nics"].as_array().unwrap().clone()
}

fn all<'a>(parents: impl IntoIterator<Item = &'a Value>, list: &str) -> Vec<&'a Value> {
    parents.into_iter().flat_map(|parent| parent[list].as_array().unwrap()).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn a_server_agrees_with_hwloc() {
    let name = "32em64t-2n8c+dax+nvme+mic+dimms";
    let xml = read(need(rig::capture(&format!("hwloc/{name}.xml"))));
    let nics = nics_of(&hwloc(name));
    // What hwloc says from a function's address up to the next function's.
    let function = |address: &Value| {
        xml.split("pci_busid=").find(|part| part[1..].starts_with(text(address))).unwrap()
    };

    assert_eq!(nics.len(), 2);
    assert_eq!(all(&nics, "ports").len(), xml.matches(r#"name="Address""#).count());
    for nic in &nics {
        let id = |key: &str| format!("{:0>4}", &text(&nic["asic"][key])[2..]);
        let ids = format!(
            "[{}:{}] [{}:{}]",
            id("vendor_id"),
            id("device_id"),
            id("subvendor_id"),
            id("subsystem_id")
        );
        assert!(
            function(&nic["bus"]["bdf"]).contains(&format!("{ids} {}", &id("revision")[2..])),
            "{ids}"
        );
        for port in all([nic], "ports") {
            let theirs = function(&port["bdf"]);
            assert!(
                theirs.contains(&port["netdev"].to_string())
                    && theirs.contains(text(&port["mac_address"]))
            );
        }
    }
    let device = &nics[1]["rdma_devices"][0];
    for key in ["name", "node_guid", "sys_image_guid"] {
        assert!(function(&nics[1]["bus"]["bdf"]).contains(&device[key].to_string()), "{key}");
    }
    assert_eq!(device["ports"][0]["netdev"], "ib0");
}

fn a_virtio_guest_has_its_one_card() {
    let report = report_on(&hwloc("2pa-pcidomain32bits"), "nic-report").succeeds_quietly();
    assert_eq!(report.values_of("BDF"), ["0000:00:03.0"; 2]);
    let values = ["NETDEV", "NAME", "LINK_SPEED"].map(|label| report.values_of(label)[0]);
    assert_eq!(values, ["ens3", "virtio_net", "N/A"]);
}

fn a_machine_with_only_gpus_has_no_nics() {
    report_on(&hwloc("nvidiagpunumanodes"), "nic-report").exits(0).says("no NICs found");
}

fn an_h100_server_has_all_its_rdma_devices() {
    let class = Tree::unpack(&need(rig::capture("gpud/sys-class-infiniband-h100.0.tar.gz")));
    let tree = Tree::default();
    fs::rename(class.root(), tree.folder("sys/class/infiniband")).unwrap();
    let nics = nics_of(&tree);
    let devices = all(&nics, "rdma_devices");
    assert_eq!(devices.len(), 9);
    for device in devices {
        let file = |name: &str| {
            read(tree.path(&format!("sys/class/infiniband/{}/{name}", text(&device["name"]))))
        };
        let port = &device["ports"][0];
        assert_eq!(device["fw_ver"], file("fw_ver").trim());
        assert!(file("ports/1/state").trim().ends_with(text(&port["state"])));
        assert!(
            port["state"] == "DOWN"
                || file("ports/1/rate")
                    .starts_with(&format!("{} ", port["rate"].as_f64().unwrap()))
        );
        assert_eq!(
            port["statistics"]["port_xmit_data"].to_string(),
            file("ports/1/counters/port_xmit_data").trim()
        );
    }
}

fn an_assembled_tree_agrees_with_node_exporter() {
    let metrics = read(need(rig::capture("node_exporter/e2e-output.txt")));
    let metric = |name: &str, labels: &str| {
        let sample = metrics
            .lines()
            .find_map(|line| line.strip_prefix(&format!("node_{name}{{{labels}}} ")));
        sample.map(|value| value.parse::<f64>().unwrap())
    };
    let nics =
        nics_of(&unpack_ttar(&fs::read(need(rig::capture("node_exporter/sys.ttar"))).unwrap()));

    let ports = all(&nics, "ports");
    assert_eq!(Vec::from_iter(ports.iter().map(|port| text(&port["netdev"]))), ["eth0"]);
    assert_eq!(ports[0]["mtu"].as_f64(), metric("network_mtu_bytes", r#"device="eth0""#));
    assert_eq!(
        ports[0]["link_speed"].as_f64().map(|it| it * 125e3),
        metric("network_speed_bytes", r#"device="eth0""#)
    );

    let devices = all(&nics, "rdma_devices");
    assert_eq!(all(devices.clone(), "ports").len(), 3);
    for (device, port) in devices
        .iter()
        .flat_map(|&device| all([device], "ports").into_iter().map(move |port| (device, port)))
    {
        let labels = &format!(r#"device={},port="{}""#, device["name"], port["port_num"]);
        assert_eq!(
            port["rate"].as_f64().map(|it| it * 125e6),
            metric("infiniband_rate_bytes_per_second", labels)
        );
        let words = port["statistics"]["port_rcv_data"].as_f64();
        assert_eq!(
            words.map(|it| it * 4.0),
            metric("infiniband_port_data_received_bytes_total", labels)
        );
    }
}

/// A text archive: `Path:` and then `SymlinkTo:`, or `Lines:` and that many lines.
fn unpack_ttar(archive: &[u8]) -> Tree {
    let (tree, archive) = (Tree::default(), String::from_utf8_lossy(archive));
    let (mut lines, mut path) = (archive.split('\n'), "");
    while let Some(line) = lines.next() {
        match line.split_once(": ") {
            Some(("Directory", folder)) => drop(tree.folder(folder)),
            Some(("Path", name)) => path = name,
            Some(("SymlinkTo", target)) => symlink(target, tree.path(path)).unwrap(),
            Some(("Lines", count)) => {
                let contents: String = lines
                    .by_ref()
                    .take(count.parse().unwrap())
                    .map(|line| format!("{line}\n"))
                    .collect();
                tree.bytes(path, contents.replace("EOF\n", "").replace("NULLBYTE", "\0"));
            }
            _ => {}
        }
    }
    tree
}

/// The last has only the classes of its GPUs, and no driver's name.
fn healthy_machines_are_quiet() {
    for name in ["2pa-pcidomain32bits", "32em64t-2n8c+dax+nvme+mic+dimms", "nvidiagpunumanodes"] {
        report_on(&hwloc(name), "health").exits(0);
    }
}

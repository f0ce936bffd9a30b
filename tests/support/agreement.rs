//! `query`, `topology`, `nic-report` and tickets must say the same of each device.

use std::{collections::BTreeMap, path::Path};

use rig::Tree;
use serde_json::Value;

use super::{Run, probe_host};

/// It fails every PCI function, so that each gets a ticket.
const FAIL_ALL: &str = "[[expect]]\nkind = 'pci-function'\nkey = 'vendor_id'\nvalue = 0";

fn list(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Gives the rows of `gpus` and `nics`, by address.
pub fn assert_on(snapshot: &Path) -> BTreeMap<String, Value> {
    let scratch = Tree::default();
    let profile = scratch.bytes("site.toml", FAIL_ALL);
    let data = |arguments: &str, last: &str| {
        let mut command = probe_host(&format!("{arguments} --format json --from"));
        command.arg(snapshot).args(Some(last).filter(|it| !it.is_empty())).outcome().json()["data"]
            .take()
    };
    let tables = ["gpus", "nics"].map(|it| data("query", &format!("select * from {it}")));
    let (topology, cards) = (data("topology", ""), data("nic-report", ""));
    let tickets =
        data("health --ticket --only expect", &format!("--profile={}", profile.display()));
    let rows = tables.iter().flat_map(|it| list(&it["rows"]));
    let rows = BTreeMap::from_iter(
        // A plugin's card may have no address.
        rows.filter_map(|it| Some((it["pci_address"].as_str()?.into(), it.clone()))),
    );

    let is_a_row =
        |it: &&Value| ["gpu", "nic", "fabric-nic"].iter().any(|role| it["role"] == *role);
    let on_pci = list(&topology["devices"]).filter(is_a_row).filter(|it| !it["driver"].is_null());
    assert!(on_pci.into_iter().all(|it| rows.contains_key(it["pci_address"].as_str().unwrap())));
    for (address, row) in &rows {
        let same = |column: &str, other: &Value, whose: &str| {
            assert_eq!(row[column], *other, "{column} of {address} in query and in {whose}");
        };
        let device = list(&topology["devices"]).find(|it| it["pci_address"] == *address).unwrap();
        same("driver", &device["driver"], "topology");
        same("rdma_device", &device["rdma_device"], "topology");
        same("interface", &device["netdevs"][0], "topology");
        // If one end of a link is unreadable, topology has the other.
        if !device["pcie_width"].is_null() && !row["link_width"].is_null() {
            same("link_width", &device["pcie_width"], "topology");
        }

        let mut labels = list(&tickets["tickets"]).map(|it| &it["device"]);
        let label = labels.find(|it| it["pci_address"] == *address).unwrap();
        for column in
            ["serial_number", "part_number", "firmware_version", "driver", "driver_version"]
        {
            same(column, &label[column], "its ticket");
        }
        same(
            if device["role"] == "gpu" { "uuid" } else { "node_guid" },
            &label["unique_id"],
            "its ticket",
        );

        for card in list(&cards["nics"]) {
            for port in list(&card["ports"]).filter(|it| it["netdev"] == row["interface"]) {
                assert_eq!(port["bdf"], *address);
                same("mtu", &port["mtu"], "nic-report");
                same("serial_number", &card["asic"]["serial_number"], "nic-report");
                same("link_width", &card["bus"]["pcie_width"], "nic-report");
            }
            for rdma in list(&card["rdma_devices"]).filter(|it| it["name"] == row["rdma_device"]) {
                same("state", &rdma["ports"][0]["state"], "nic-report");
                assert_eq!(row["rate"].as_f64(), rdma["ports"][0]["rate"].as_f64(), "{address}");
            }
        }
    }
    rows
}

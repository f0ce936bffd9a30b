//! The real AMD SMI, over a simulated kernel.

use std::collections::BTreeMap;

use rig::{Tree, gpus, namespace, nics};
use serde_json::Value;

use crate::support::{Outcome, Run, assert_layout, need, probe_host_in, tool_in};

crate::cases![
    two_cards_agree_with_amd_smi,
    twelve_cards_agree_with_amd_smi,
    the_library_alone_agrees_with_the_kernel_alone,
    the_layout_is_as_reviewed,
    numbers_that_the_library_wraps_are_whole,
    a_low_stack_limit_loses_nothing,
    a_library_that_fails_to_start_loses_nothing,
    a_real_library_that_is_too_old_is_named_as_that,
    cards_that_the_library_does_not_expect_are_whole,
];

fn nic_report(tree: &Tree, arguments: &str) -> Outcome {
    let node = need(namespace::with_amdsmi(&tree.path("sys")));
    probe_host_in(&node, &format!("run nic-report {arguments}")).outcome()
}

fn two_cards_agree_with_amd_smi() {
    assert_agrees_with_amd_smi(&nics::two_pensando_cards(), 2);
}

fn twelve_cards_agree_with_amd_smi() {
    assert_agrees_with_amd_smi(&nics::twelve_pensando_cards(), 12);
}

fn assert_agrees_with_amd_smi(tree: &Tree, card_count: usize) {
    assert_eq!(nic_report(tree, "--format json").json()["sources"]["amdsmi"]["state"], "ok");
    let ours = nic_report(tree, "").succeeds_quietly().outline();
    let [python, script] = need(namespace::amd_smi_tool());
    let node = need(namespace::with_amdsmi(&tree.path("sys")));
    let theirs = tool_in(&node, python, "").arg(script).args(["static", "--json"]).outcome().json();

    let cards = theirs["nic_data"].as_array().unwrap();
    assert_eq!(cards.len(), card_count);
    assert_eq!(ours.keys().filter(|path| !path.contains('/')).count(), card_count);
    for card in cards.iter().map(|card| &card["nic"]) {
        let prefix = section_with(&ours, "", "/BUS/BDF", &card["BUS"]["bdf"]);
        // Its FW section, which holds the driver's name and version, is left out.
        for section in ["ASIC", "BUS", "DRIVER", "NUMA"] {
            assert_fields_agree(&ours, &format!("{prefix}/{section}"), &card[section]);
        }
        // It lists ports in folder order, and RDMA devices once for each port.
        for port in card["PORTS"].as_object().unwrap().values() {
            let section =
                section_with(&ours, &format!("{prefix}/PORTS"), "/NETDEV", &port["NETDEV"]);
            assert_fields_agree(&ours, &section, port);
        }
        for device in card["RDMA_DEVICES"].as_object().unwrap().values() {
            let section = section_with(&ours, &format!("{prefix}/RDMA"), "/NAME", &device["NAME"]);
            assert_fields_agree(&ours, &section, device);
            assert_fields_agree(&ours, &format!("{section}/PORTS/PORT_0"), &device["PORT_0"]);
        }
    }
}

/// The path of the only section below `start` whose `field` has this value.
fn section_with(
    ours: &BTreeMap<String, String>,
    start: &str,
    field: &str,
    value: &Value,
) -> String {
    let found = ours.iter().filter(|(path, own)| path.starts_with(start) && value == *own);
    let sections: Vec<_> = found.filter_map(|(path, _)| path.strip_suffix(field)).collect();
    assert_eq!(sections.len(), 1, "{start} {field} {value}");
    sections[0].into()
}

fn assert_fields_agree(ours: &BTreeMap<String, String>, section: &str, theirs: &Value) {
    for (label, value) in theirs.as_object().unwrap().iter().filter(|(_, value)| !value.is_object())
    {
        let value = value.as_str().map_or(value.to_string(), Into::into);
        let own = &ours[&format!("{section}/{}", label.to_uppercase())];
        let expected = match (label.as_str(), value.as_str()) {
            // The tool's known faults.
            ("PRODUCT_NAME", name) => name.trim_start_matches(','),
            ("ACTIVE_FEC", "8") => "RS",
            ("AUTONEG", "OFF") => "on",
            // It takes this from whichever port its folder lists first.
            ("PERMANENT_ADDRESS", "06:00:00:00:00:24") => "06:00:00:00:00:23",
            (_, "ON") => "on",
            (_, "OFF") => "off",
            (_, value) => value,
        };
        assert_eq!(own, expected, "{section}/{label}");
    }
}

/// The kernel's view hides the library's in a report, so this one hides the kernel's.
fn the_library_alone_agrees_with_the_kernel_alone() {
    let tree = nics::twelve_pensando_cards();
    tree.value("sys/bus/pci/devices/0000:11:00.0/max_link_speed", "2.5 GT/s PCIe");
    tree.value("sys/bus/pci/devices/0000:11:00.0/numa_node", -1);
    tree.values("sys/class/net/enp19s0", &[("speed", &-1), ("carrier", &0)]);
    tree.values(
        "sys/class/infiniband/rocep19s0/ports/1",
        &[("max_mtu", &4096), ("active_mtu", &1024)],
    );
    tree.bytes("sys/class/infiniband/rocep19s0/ports/1/hw_counters/empty", "");

    let sys = tree.path("sys");
    let no_system = rig::c_library("crashing_system_worker", &[]);
    let node = need(namespace::with_amdsmi(&sys)).with_preloaded(&no_system);
    let library =
        probe_host_in(&node, "run nic-report --stats").outcome().exits(1).says("crashed").outline();
    let kernel = probe_host_in(&need(namespace::with_sysfs(&sys)), "run nic-report --stats")
        .outcome()
        .outline();

    let kernel_only = [
        "IFINDEX",
        "AUTONEG",
        "PCIE_WIDTH",
        "PCIE_SPEED",
        "BUS_INFO",
        "FW_VERSION",
        "VENDOR_NAME",
        "PRODUCT_NAME",
    ];
    let is_kernel_only = |path: &str| {
        kernel_only.iter().any(|label| path.ends_with(&format!("/{label}")))
            || path.contains("/VERSIONS")
            || (path.contains("STATISTICS") && !path.contains("/RDMA_DEVICES/"))
    };
    let shared = |mut fields: BTreeMap<String, String>| {
        fields.retain(|path, _| !is_kernel_only(path));
        fields
    };
    assert_eq!(library["NIC: 11/ASIC/SERIAL_NUMBER"], "SERIAL0000000193");
    let (library, kernel) = (shared(library), shared(kernel));
    for path in library.keys().chain(kernel.keys()) {
        let value = |fields: &BTreeMap<_, String>| fields.get(path).cloned();
        assert_eq!(value(&library), value(&kernel), "{path}");
    }
}

fn the_layout_is_as_reviewed() {
    let tree = nics::two_pensando_cards();
    assert_layout(
        "nic-report.txt",
        &nic_report(&tree, "--stats 21:00.0").succeeds_quietly().stdout,
    );
}

fn numbers_that_the_library_wraps_are_whole() {
    let tree = nics::two_pensando_cards();
    tree.values("sys/class/net/enp163s0", &[("ifindex", &431), ("mtu", &65536), ("speed", &-1)]);
    tree.remove("sys/class/net/enp163s0/carrier");
    let report = nic_report(&tree, "enp163s0").succeeds_quietly();
    let values = ["IFINDEX", "MTU", "LINK_SPEED", "CARRIER", "MAX_MTU"]
        .map(|label| report.values_of(label)[0]);
    assert_eq!(values, ["431", "65536B", "N/A", "N/A", "N/A"]);
}

/// The library needs more stack than this limit allows.
fn a_low_stack_limit_loses_nothing() {
    let tree = nics::two_pensando_cards();
    let mut node = need(namespace::with_amdsmi(&tree.path("sys")));
    node.0.extend(["prlimit".into(), "--stack=524288".into()]);
    let limited = probe_host_in(&node, "run nic-report").outcome().succeeds_quietly();
    assert_eq!(limited.stdout, nic_report(&tree, "").stdout);
}

fn a_library_that_fails_to_start_loses_nothing() {
    let tree = nics::two_pensando_cards();
    tree.value("sys/class/infiniband/rocep35s0/ports/1/hw_counters/odd", "N/A (no PMA)");
    let report = nic_report(&tree, "--stats").exits(0).says("amdsmi_init gave status 7");
    assert_eq!(report.values_of("SERIAL_NUMBER"), ["SERIAL0000000033", "SERIAL0000000161"]);
    assert_eq!(report.values_of("odd"), ["N/A"]);
    assert_eq!(report.values_of("rx_packets"), ["35", "36", "163"]);
}

fn a_real_library_that_is_too_old_is_named_as_that() {
    let old = format!("--lib amdsmi={}", need(namespace::old_amdsmi()).display());
    let report =
        nic_report(&nics::two_pensando_cards(), &old).exits(0).says("too old to report NICs");
    assert_eq!(report.values_of("NIC"), ["0", "1"]);
}

fn cards_that_the_library_does_not_expect_are_whole() {
    for (variant, cards, rdma_devices) in [
        ("GPUs", 2, 3),
        ("Broadcom", 3, 3),
        // With no bridge, nothing shows that two ports are on one card.
        ("no bridge", 3, 3),
        ("virtual functions", 2, 3),
        ("no VPD", 2, 3),
        ("a newline in the VPD", 2, 3),
        ("no driver", 2, 3),
        ("no RDMA", 2, 0),
        ("some RDMA", 2, 2),
        ("no RDMA driver", 2, 3),
        ("no counters", 2, 3),
    ] {
        let host = if variant == "GPUs" { gpus::node(&[gpus::MI210; 2]) } else { nics::empty() };
        let tree = nics::with_two_pensando_cards(host);
        let remove = |paths: &[&str]| paths.iter().for_each(|it| tree.remove(it));
        for bus in [0x23, 0x24, 0xa3] {
            let address = format!("0000:{bus:02x}:00.0");
            let function = format!("sys/bus/pci/devices/{address}");
            let rdma = format!("sys/class/infiniband/rocep{bus}s0");
            // The second field's length, 10, reads as a newline.
            let vpd = nics::vpd_of("Card", &[("SN", "SERIAL"), ("MD", "T=20260101")]);
            match (variant, bus) {
                ("Broadcom", 0x23) => {
                    let (root, ids) = ("sys/devices/pci0000:00", [0x14e4, 0x1760]);
                    let folder = tree.pci_function(root, "0000:00:02.0", ids, 0x02_00_00, 0);
                    tree.bind_driver(&folder, "bnxt_en");
                    nics::netdev(&tree, &folder, "ens1np0", 2);
                }
                ("no bridge", 0x23) => tree.pci_value("0000:21:00.0", "vendor", "0x1022"),
                ("virtual functions", _) => tree.pci_value(&address, "device", "0x1003"),
                ("no VPD", _) => tree.remove(&format!("{function}/vpd")),
                ("a newline in the VPD", _) => drop(tree.bytes(&format!("{function}/vpd"), vpd)),
                ("no driver", 0xa3) => remove(&["sys/module/ionic", "sys/bus/pci/drivers/ionic"]),
                ("no RDMA", _) | ("some RDMA", 0x23) => {
                    remove(&[&rdma, &format!("{function}/infiniband")])
                }
                ("no RDMA driver", 0xa3) => tree.remove("sys/bus/auxiliary"),
                ("no counters", _) => tree.remove(&format!("{rdma}/ports/1/hw_counters")),
                _ => {}
            }
        }
        let report = nic_report(&tree, "--stats").exits(0);
        assert_eq!(report.values_of("NIC").len(), cards, "{variant}");
        assert_eq!(report.values_of("NODE_GUID").len(), rdma_devices, "{variant}");
        let serials = report.values_of("SERIAL_NUMBER");
        assert_eq!(serials.last().unwrap().starts_with("SERIAL"), variant != "no VPD", "{variant}");
        for wrong in [": 255\n", ": 65535\n", ": 4294967295", ": -1", ": ,", "lifespan"] {
            assert!(!report.stdout.contains(wrong), "{variant} has {wrong:?}");
        }
    }
}

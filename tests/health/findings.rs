//! Findings as data, and the one model of a device that they share with the reports.

use rig::{
    Tree,
    machines::{self, CX7_INFINIBAND, CX7_ROCE, H100},
    nvidia::NvidiaNode,
};
use serde_json::{Value, json};

use crate::{
    sources::faults::with_fault,
    support::{
        Run, agreement, capture,
        frozen::releases,
        nvidia, probe_host, read,
        verdicts::{alarms, health},
    },
};

crate::cases![
    every_report_says_the_same_of_each_device,
    rewording_a_sources_fault_changes_no_status,
    a_finding_names_its_code_its_device_and_its_cause,
];

fn every_report_says_the_same_of_each_device() {
    let down = machines::with_switches(H100, CX7_ROCE, 2);
    down.pull_cable(&down.rails[1]);
    let of_tree = |tree: &Tree| agreement::assert_on(&tree.bytes("node.json", capture(tree, "")));
    assert_eq!(of_tree(&down.tree)[&down.rails[1].part.address]["rate"], Value::Null);

    let others = [
        machines::hgx_b200(),
        machines::mi300x(),
        machines::gb300(),
        machines::azure_nd(),
        machines::aws_p4d(),
    ];
    let trees = others.map(|it| it.board.tree).into_iter().chain([rig::nics::two_pensando_cards()]);
    trees.for_each(|tree| assert!(!of_tree(&tree).is_empty()));
    let stored = releases()
        .flat_map(|it| ["node", "nvidia", "roce"].map(|name| it.file(&format!("{name}.json.zst"))));
    stored.filter(|it| it.exists()).for_each(|it| assert!(!agreement::assert_on(&it).is_empty()));
}

fn for_each_fault(json: &mut Value, edit: &impl Fn(&mut Value)) {
    match json {
        Value::Object(fields) if fields.contains_key("cause") => edit(json),
        Value::Object(fields) => fields.values_mut().for_each(|it| for_each_fault(it, edit)),
        Value::Array(items) => items.iter_mut().for_each(|it| for_each_fault(it, edit)),
        _ => {}
    }
}

fn rewording_a_sources_fault_changes_no_status() {
    let of_library = |fault| with_fault(fault, "capture --timeout 2 --output -").outcome().stdout;
    let stalled = |devices: std::ops::Range<u8>| {
        let tree = machines::hgx_h100(CX7_INFINIBAND).board.tree;
        for file in
            devices.flat_map(|it| ["fw_ver", "node_guid"].map(|file| format!("mlx5_{it}/{file}")))
        {
            tree.hang(&format!("sys/class/infiniband/{file}"));
        }
        probe_host("capture --timeout 2 --output - --sysroot").arg(tree.root()).outcome().stdout
    };
    let mut mismatched = NvidiaNode::hgx_h100();
    mismatched.set("system", "init", "!18");
    for (snapshot, check, expected) in [
        (of_library("crash"), "sources", "fail crashed"),
        (of_library("bad-alloc"), "sources", "unknown short-of-memory"),
        (stalled(2..3), "sources", "fail timed-out"),
        (stalled(2..7), "sources", "unknown deadline"),
        (
            read(nvidia::snapshot(&mismatched, "node.json", "")),
            "gpu-driver",
            "fail version-mismatch",
        ),
    ] {
        let edits: [fn(&mut Value); 3] = [
            |it| it["message"] = "in other words".into(),
            |it| it["message"] = "timed out after, short of memory".into(),
            // As release 1.1 stored it.
            |it| drop(it.as_object_mut().unwrap().remove("code")),
        ];
        for edit in edits {
            let (mut json, scratch) = (serde_json::from_str(&snapshot).unwrap(), Tree::default());
            for_each_fault(&mut json, &edit);
            let mut health = probe_host(&format!("health --only {check} --format json --from"));
            let found = &health.arg(scratch.bytes("node.json", json.to_string())).outcome().json()
                ["findings"][0];
            assert_eq!(
                ["status", "code"].map(|key| found[key].as_str().unwrap()).join(" "),
                expected
            );
        }
    }
}

fn a_finding_names_its_code_its_device_and_its_cause() {
    let machine = machines::with_switches(H100, CX7_INFINIBAND, 4);
    let nic = &machine.rails[1];
    machine.vpd(&nic.part, "SN", "MT2312X0001");
    machine.pull_cable(nic);
    let down = &alarms(&machine.tree, "").are("fail port-state", "").0[0];
    let device =
        json!({ "pci_address": nic.part.address, "serial_number": "MT2312X0001", "port": 1 });
    assert_eq!((&down["code"], &down["devices"]), (&json!("down"), &json!([device])));

    machine.drop_off_the_bus(&nic.part.address);
    let port =
        &health(&machine.tree, "--only pcie-errors,port-state --format json").json()["findings"][1];
    let cause =
        json!({ "check": "pcie-errors", "code": "off-the-bus", "pci_address": nic.part.address });
    assert_eq!((&port["status"], &port["cause"]), (&json!("skip"), &cause));
}

//! Public topologies of real machines, and the failing cases that were reconstructed from them.

use std::{collections::BTreeSet, path::Path};

use rig::Tree;
use serde_json::Value;

use crate::support::{
    BINARY, Run, need, read, tool,
    verdicts::{alarms, topology},
};

crate::cases![
    every_reconstructed_machine_gets_its_verdict,
    public_topologies_are_quiet_and_rightly_paired
];

fn python(script: &str) -> std::process::Command {
    let mut command = tool("python3", "-B");
    command.arg(need(rig::shared(script)));
    command
}

fn every_reconstructed_machine_gets_its_verdict() {
    python("cases/machines.py").arg(BINARY).outcome().exits(0);
}

fn public_topologies_are_quiet_and_rightly_paired() {
    let makers = need(rig::capture("topologies")).read_dir().unwrap();
    let files = makers.flat_map(|maker| maker.unwrap().path().read_dir().unwrap());
    let files =
        files.map(|file| file.unwrap().path()).filter(|it| it.extension() == Some("xml".as_ref()));
    assert!(files.map(|file| check(&file)).count() >= 9);
}

fn check(file: &Path) {
    let (tree, name) = (Tree::default(), file.to_str().unwrap());
    let is_virtual = ["vm.xml", "/azure/", "/nixl/"].iter().any(|it| name.contains(it));
    let mut write = python("cases/xml2sysfs.py");
    write.arg(file).arg(tree.root()).args(is_virtual.then_some("--vm")).outcome().exits(0);
    let truth: Value = serde_json::from_str(&read(tree.path("truth.json"))).unwrap();
    let addresses =
        |key: &str| BTreeSet::from_iter(truth[key].as_object().unwrap().keys().map(String::as_str));

    let found = topology(&tree, "");
    assert_eq!(BTreeSet::from_iter(found.with_role("gpu")), addresses("gpus"), "{name}");
    // The two ConnectX-7 functions of AWS's B200 manage its NVSwitches. Its fabric is EFA.
    let mut fabric = addresses("nics");
    fabric.retain(|it| !name.contains("p6-b200") || found.device(it)["driver"] == "efa");
    assert_eq!(BTreeSet::from_iter(found.with_role("fabric-nic")), fabric, "{name}");
    for (gpu, nic) in found.nearest("pci_address").iter().zip(found.nearest("nic_pci_address")) {
        let gpu = &truth["gpus"][gpu.as_str().unwrap()];
        // A guest cannot see the switches that NCCL's files hint at.
        let switches = |it: &Value| {
            Vec::from_iter(
                it["path"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .filter(|it| !it.to_string().contains("ffff:"))
                    .cloned(),
            )
        };
        let nearness = |nic: &Value| {
            let shared =
                switches(gpu).into_iter().zip(switches(nic)).take_while(|(own, its)| own == its);
            (shared.count(), nic["numa"] == gpu["numa"])
        };
        let best = fabric.iter().map(|nic| nearness(&truth["nics"][nic])).max();
        assert_eq!(nic.as_str().map(|it| nearness(&truth["nics"][it])), best, "{name}: {gpu}");
    }
    alarms(&tree, "--only pcie-link,acs,affinity,port-state,device-count").none();
}

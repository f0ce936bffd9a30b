//! `gpu-report` over the real AMD SMI, HSA and HIP, on a simulated kernel.

use rig::{
    Tree,
    gpus::{self, MI210, MI300X_IN_FOUR, RADEON_6900},
    namespace::{self, Wrapper},
};
use serde_json::{Value, json};

use crate::support::{Run, assert_layout, need, probe_host_in, report_on, rocm::Rocm, tool_in};

crate::cases![
    the_layout_is_as_reviewed,
    the_map_holds_when_every_layer_numbers_differently,
    amd_smi_27_agrees_with_its_tool,
    amd_smi_24_gives_the_same_facts,
    amd_smi_24_makes_no_phantoms_without_render_nodes,
    a_gpu_that_kfd_lacks_is_explained,
    other_vendors_gpus_have_what_pci_knows,
    a_garbled_property_costs_one_field,
    peers_are_unknown_while_one_is_out_of_sight,
];

/// AMD SMI with ROCm 6.3, since HIP 5 does not load under the C library that AMD SMI needs.
fn with_every_library(tree: &Tree) -> Wrapper {
    let node = need(namespace::with_gpus(tree, need(namespace::with_amdsmi(&tree.path("sys")))));
    let folder = need(rig::lab("rocm63")).join("lib");
    node.with_variable("PROBE_HOST_LIB_HSA", folder.join("libhsa-runtime64.so.1"))
        .with_variable("PROBE_HOST_LIB_HIP", folder.join("libamdhip64.so.6"))
}

fn gpus_on(node: &Wrapper, arguments: &str) -> Vec<Value> {
    let document = probe_host_in(node, &format!("run gpu-report --format json {arguments}"))
        .outcome()
        .exits(0)
        .json();
    assert_eq!(document["sources"]["amdsmi"]["state"], "ok");
    document["data"]["gpus"].as_array().unwrap().clone()
}

fn the_layout_is_as_reviewed() {
    let tree = gpus::node(&[MI210, MI210, RADEON_6900]);
    let report = probe_host_in(&with_every_library(&tree), "run gpu-report")
        .env("HIP_VISIBLE_DEVICES", "2,0")
        .outcome();
    assert_layout("gpu-report.txt", &report.exits(0).stdout);
}

fn the_map_holds_when_every_layer_numbers_differently() {
    let tree = gpus::node(&[MI300X_IN_FOUR; 2]);
    tree.remove("dev/dri/renderD128");
    let variables = &[("ROCR_VISIBLE_DEVICES", "6,2,0"), ("HIP_VISIBLE_DEVICES", "1,0")];
    let data =
        &Rocm::Six.run_with(&tree, variables, "gpu-report --format json").exits(0).json()["data"];
    let row = |gpu: usize, partition: usize| {
        let row = &data["gpus"][gpu]["partitions"][partition];
        json!([
            row["pci_address"],
            row["render_node"],
            row["kfd_node"],
            row["hsa_agent"],
            row["hip_index"]
        ])
    };
    assert_eq!(data["gpus"].as_array().unwrap().len(), 2);
    assert_eq!(row(0, 3), json!(["0000:d3:00.3", "/dev/dri/renderD135", 8, 2, 1]));
    assert_eq!(row(1, 3), json!(["0000:e3:00.3", "/dev/dri/renderD131", 4, 3, 0]));
    assert_eq!(row(1, 1), json!(["0000:e3:00.1", "/dev/dri/renderD129", 2, 4, null]));
    assert_eq!(data["gpus"][0]["xgmi"]["peers"], json!([1]));
}

fn amd_smi_27_agrees_with_its_tool() {
    let tree = gpus::node(&[MI210; 2]);
    let node = with_every_library(&tree);
    let [python, script] = need(namespace::amd_smi_tool());
    let tool = |arguments: &str| {
        tool_in(&node, &python, "").arg(&script).args(arguments.split(' ')).outcome().json()
    };
    let (facts, errors) =
        (tool("static --asic --bus --vram --driver --numa --json"), tool("metric --ecc --json"));

    for ours in gpus_on(&node, "") {
        let index = ours["partitions"][0]["smi_index"].as_u64().unwrap() as usize;
        let (theirs, ecc) = (&facts["gpu_data"][index], &errors["gpu_data"][index]["ecc"]);
        for (own, other) in [
            (&ours["pci_address"], &theirs["bus"]["bdf"]),
            (&ours["name"], &theirs["asic"]["market_name"]),
            (&ours["device_id"], &theirs["asic"]["device_id"]),
            (
                &json!(format!("0x{}", ours["serial_number"].as_str().unwrap())),
                &theirs["asic"]["asic_serial"],
            ),
            (&ours["target"], &theirs["asic"]["target_graphics_version"]),
            (&ours["compute_units"], &theirs["asic"]["num_compute_units"]),
            (&ours["vram"]["type"], &theirs["vram"]["type"]),
            (&ours["vram"]["vendor"], &theirs["vram"]["vendor"]),
            (
                &json!(ours["vram"]["bytes"].as_u64().unwrap() >> 20),
                &theirs["vram"]["size"]["value"],
            ),
            (&ours["driver_version"], &theirs["driver"]["version"]),
            (&ours["numa_node"], &theirs["numa"]["node"]),
            (&ours["ecc"]["correctable"], &ecc["total_correctable_count"]),
            (&ours["ecc"]["uncorrectable"], &ecc["total_uncorrectable_count"]),
        ] {
            assert_eq!(
                own.to_string().to_lowercase(),
                other.to_string().to_lowercase(),
                "{ours}\n{theirs}"
            );
        }
    }
}

fn old_library() -> String {
    format!("--lib amdsmi={}", need(namespace::old_amdsmi()).display())
}

fn amd_smi_24_gives_the_same_facts() {
    let tree = gpus::node(&[MI210; 2]);
    let node = with_every_library(&tree);
    let facts = |gpu: &Value| {
        json!([
            gpu["pci_address"],
            gpu["name"],
            gpu["vram"]["bytes"],
            gpu["ecc"]["correctable"],
            gpu["ecc"]["uncorrectable"]
        ])
    };
    let [old, new] = [&old_library(), ""]
        .map(|arguments| Vec::from_iter(gpus_on(&node, arguments).iter().map(facts)));
    assert_eq!(old, new);
}

fn amd_smi_24_makes_no_phantoms_without_render_nodes() {
    let tree = gpus::node(&[MI210; 2]);
    tree.remove("dev/dri");
    let gpus = gpus_on(&with_every_library(&tree), &old_library());
    assert_eq!(gpus.len(), 2);
    assert!(gpus.iter().all(|gpu| gpu["partitions"][0]["smi_index"].is_u64()));
}

fn a_gpu_that_kfd_lacks_is_explained() {
    let tree = gpus::node(&[MI210]);
    let add = |address| {
        tree.pci_function("sys/devices/pci0000:00", address, [0x1002, 0x740f], 0x03_80_00, 1)
    };
    add("0000:01:00.0");
    tree.bind_driver(&add("0000:02:00.0"), "vfio-pci");
    tree.bind_driver(&add("0000:03:00.0"), "amdgpu");
    (Rocm::Six.run(&tree, "gpu-report").exits(0))
        .prints("AMD devices seen: PCI 4, KFD 1, HSA 1, HIP 1")
        .prints("KFD does not see 0000:01:00.0: no driver is bound")
        .prints("KFD does not see 0000:02:00.0: it is bound to vfio-pci")
        .prints("KFD does not see 0000:03:00.0: amdgpu is bound but");
}

fn other_vendors_gpus_have_what_pci_knows() {
    let tree = rig::nics::empty();
    let root = "sys/devices/pci0000:00";
    tree.pci_function(root, "0000:01:00.0", [0x1a03, 0x2000], 0x03_00_00, 0);
    report_on(&tree, "gpu-report").exits(0).says("no GPUs found");
    tree.bind_driver(
        &tree.pci_function(root, "0000:02:00.0", [0x10de, 0x2330], 0x03_02_00, 1),
        "nvidia",
    );
    let report = report_on(&tree, "gpu-report").succeeds_quietly().prints("GH100 [H100 SXM5 80GB]");
    report.prints("nvidia  16 GT/s x8 (max 32 GT/s x16)  1").prints("NVML: off under --sysroot");
}

fn a_garbled_property_costs_one_field() {
    let tree = gpus::node(&[MI210]);
    let file = format!("{}/1/properties", gpus::NODES);
    tree.bytes(&file, crate::support::read(tree.path(&file)).replace("90010", "9x010"));
    let gpu = &report_on(&tree, "gpu-report --format json")
        .exits(0)
        .says("gfx_target_version is garbled")
        .json()["data"]["gpus"][0];
    assert_eq!([&gpu["target"], &gpu["compute_units"]], [&Value::Null, &json!(104)]);
}

fn peers_are_unknown_while_one_is_out_of_sight() {
    let tree = gpus::node(&[MI210; 3]);
    let peers = || {
        let mut document = report_on(&tree, "gpu-report --format json").json();
        document["data"]["gpus"][2]["xgmi"]["peers"].take()
    };
    assert_eq!(peers(), json!([0, 1]));
    tree.remove(&format!("{}/3", gpus::NODES));
    assert_eq!(peers(), Value::Null);
}

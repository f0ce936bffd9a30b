//! Reports beside `nvidia-smi`: on real machines' captures, which the stand-in replays, and on a real GPU if there is one.

use std::{collections::BTreeSet, fs};

use rig::nvidia::{
    self, NvidiaNode, TO_SWITCH,
    smi::{self, Query, Values},
};
use serde_json::{Value, json};

use crate::support::{
    Run, need,
    nvidia::{alarms, data},
    probe_host, read, tool_in,
};

crate::cases![
    every_captured_machine_is_reported_as_it_was,
    the_captures_own_figures_arrive,
    the_power_brake_is_caught_on_every_gpu,
    inactive_links_are_caught_on_their_gpu,
    the_matrix_is_that_of_eight_a800,
    driver_590_has_every_function_that_is_called,
    a_real_gpu_agrees_with_nvidia_smi,
];

/// A bare GPU has none of what the other checks look at.
const GPU_CHECKS: &str = "--only gpu-memory,gpu-state,gpu-links,gpu-fabric,gpu-slowdown,gpu-driver,pcie-link,firmware,layers,sources";
const BRAKED: &str = "h100x8-535-power-brake.txt";

fn capture(name: &str) -> String {
    read(need(rig::capture(&format!("nvidia/smi/{name}"))))
}

/// Of what does not move between two readings.
fn assert_agrees(ours: &Value, query: &Query) {
    for (index, smi::Gpu { values: it, instances }) in query.gpus.iter().enumerate() {
        let mut all = ours.as_array().unwrap().iter();
        let gpu = all.find(|gpu| gpu["pci_address"] == query.gpus[index].address()).unwrap();
        let (details, mebibytes) =
            (&gpu["nvidia"], |bytes: &Value| json!(bytes.as_u64().map(|it| (it >> 20) as f64)));
        for (own, paths) in [
            (&gpu["name"], "product_name"),
            (&gpu["uuid"], "uuid|gpu_uuid"),
            (&gpu["serial_number"], "serial|serial_number"),
            (&gpu["vbios_version"], "vbios_version"),
            (&details["gsp_version"], "gsp_firmware_version"),
            (&details["inforom_version"], "img_version|image_version"),
        ] {
            assert_eq!(own.as_str(), it.text(paths), "{paths}");
        }
        for (own, paths) in [
            (&mebibytes(&gpu["vram"]["bytes"]), "fb_memory_usage/total"),
            (&gpu["link"]["width"], "current_link_width|link_width/current"),
            (&gpu["sensors"]["power_limit_watts"], "current_power_limit|enforced_power_limit"),
            (&gpu["sensors"]["max_clock_mhz"], "max_clocks/sm_clock|max_clocks/sm"),
            (
                &details["remapped_rows"]["uncorrectable"],
                "remapped_row_unc|remapped_rows/uncorrectable_error",
            ),
        ] {
            assert_eq!(own.as_f64(), it.number(paths), "{paths}");
        }
        assert_eq!(details["index"], index);
        assert_eq!(
            details["device_file"],
            format!("/dev/nvidia{}", it.text("minor_number").unwrap())
        );
        assert_eq!(details["persistence_mode"].as_bool(), it.flag("persistence_mode"));
        assert_eq!(
            details["fabric"]["state"].as_str(),
            it.text("fabric/state").map(str::to_lowercase).as_deref()
        );
        assert_eq!(gpu["driver_version"].as_str(), query.system.text("driver_version"));
        assert_eq!(details["cuda_version"].as_str(), query.system.text("cuda_version"));
        let own = details["mig_instances"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["multiprocessors"].as_f64());
        assert_eq!(
            Vec::from_iter(own),
            Vec::from_iter(instances.iter().map(|it: &Values| it.number("multiprocessor_count")))
        );
    }
}

fn every_captured_machine_is_reported_as_it_was() {
    let files =
        fs::read_dir(need(rig::capture("nvidia/smi"))).unwrap().map(|it| it.unwrap().path());
    let mut machines = 0;
    for (file, text) in files
        .map(|file| (file.clone(), read(file)))
        .filter(|(_, text)| !Query::of(text).gpus.is_empty())
    {
        let node = NvidiaNode::replaying(&text);
        assert_agrees(&data(&node, "gpu-report")["gpus"], &Query::of(&text));
        if !file.ends_with(BRAKED) {
            alarms(&node, GPU_CHECKS).none();
        }
        machines += 1;
    }
    assert!(machines >= 9, "{machines}");
}

/// Read from the files by eye, in case the replay and the comparison share a mistake.
fn the_captures_own_figures_arrive() {
    for (name, pointer, value) in [
        (
            "t4.xml",
            "/nvidia/retired_pages",
            json!({"correctable": 0, "uncorrectable": 0, "is_pending": false, "has_failed": null}),
        ),
        ("t4.xml", "/link", json!({"speed": 8.0, "width": 8, "max_speed": 8.0, "max_width": 16})),
        ("t4.xml", "/sensors/max_temperature", json!(85)),
        ("t4.xml", "/sensors/power_watts", json!(26.78)),
        ("l40s-595.xml", "/nvidia/nvlink", Value::Null),
        ("a100-mig.xml", "/nvidia/mig_instances/3/gpu_instance", json!(6)),
        ("h100-mig-590.txt", "/nvidia/mig_instances/1/profile", json!("2g.20gb")),
        ("h100-mig-590.txt", "/nvidia/mig_instances/1/memory_bytes", json!(20_096u64 << 20)),
        ("h200-590.txt", "/nvidia/nvlink/links_up", json!(18)),
        ("gb200x4-580.xml", "/sensors/temperature_margin", json!(60)),
        ("gb200x4-580.xml", "/part_number", json!("900-2G548-A801-000")),
        ("gb200x4-580.xml", "/nvidia/fabric/clique", json!(2)),
        ("gb200x4-580.xml", "/nvidia/fabric/problems", json!([])),
        (BRAKED, "/ecc/uncorrectable", json!(0)),
        (BRAKED, "/nvidia/recovery_action", json!("none")),
        (BRAKED, "/sensors/clock_reasons", json!(["hardware slowdown", "power brake"])),
    ] {
        assert_eq!(
            data(&NvidiaNode::replaying(&capture(name)), "gpu-report")["gpus"][0].pointer(pointer),
            Some(&value),
            "{name} {pointer}"
        );
    }
}

fn the_power_brake_is_caught_on_every_gpu() {
    let found = alarms(&NvidiaNode::replaying(&capture(BRAKED)), GPU_CHECKS)
        .are(&["warn gpu-slowdown"; 8].join(", "), "power supplies");
    assert_eq!(found.addresses().len(), 8);
}

fn inactive_links_are_caught_on_their_gpu() {
    let mut node = NvidiaNode::of(rig::machines::with_switches(
        rig::machines::A100,
        rig::machines::CX7_INFINIBAND,
        8,
    ));
    node.replay_links(&capture("a100x8-nvlink-s.txt"));
    alarms(&node, "").none();
    assert_eq!(data(&node, "topology")["matrix"][0]["GPU7"], "NV12");
    node.replay_links(&capture("a100-nvlink-inactive.txt"));
    alarms(&node, "").are("fail gpu-links", "no NVLink is up").are_all_about(&node.addresses[6]);
}

/// Each GPU's cells for the GPUs, from `topo -m`.
fn matrix_of(text: &str) -> Vec<Vec<&str>> {
    let rows = Vec::from_iter(text.lines().filter(|line| line.starts_with("GPU")));
    Vec::from_iter(rows.iter().map(|row| row.split_whitespace().skip(1).take(rows.len()).collect()))
}

fn the_matrix_is_that_of_eight_a800() {
    let mut node = NvidiaNode::hgx_h100();
    (0..8).for_each(|gpu| {
        node.links(gpu, 12, vec![(TO_SWITCH, node.machine.nvswitches[0].address.clone()); 8])
    });
    let ours = crate::support::nvidia::run(&node, "run topology --matrix").exits(0).stdout;
    assert_eq!(matrix_of(&ours), matrix_of(&capture("a800x8-topo-m.txt")));
    alarms(&node, "").none();
}

fn driver_590_has_every_function_that_is_called() {
    let (listing, code) =
        (capture("h100-mig-590.txt"), read(rig::root().join("host/src/sources/nvml/ffi.rs")));
    let exported =
        BTreeSet::from_iter(listing.split_once(":: nvml-symbols").unwrap().1.split_whitespace());
    let called = BTreeSet::from_iter(code.split('"').filter(|word| word.starts_with("nvml")));
    assert!(called.len() > 50, "{}", called.len());
    assert_eq!(Vec::from_iter(called.difference(&exported)), [] as [&&str; 0]);
}

fn a_real_gpu_agrees_with_nvidia_smi() {
    let tool = need(nvidia::real_smi());
    let libraries = std::env::var_os("LD_LIBRARY_PATH").map(|path| ("LD_LIBRARY_PATH", path));
    let smi = |arguments| {
        tool_in(&Default::default(), &tool, arguments)
            .envs(libraries.clone())
            .outcome()
            .exits(0)
            .stdout
    };
    let report = |name| {
        probe_host(&format!("run {name} --format json"))
            .envs(libraries.clone())
            .outcome()
            .exits(0)
            .json()["data"]
            .take()
    };
    let query = Query::of(&smi("-q -x"));
    assert_agrees(&report("gpu-report")["gpus"], &query);

    // We also number the GPUs that a job may not use.
    let (topology, theirs) = (report("topology"), smi("topo -m"));
    let mut devices = topology["devices"].as_array().unwrap().iter();
    let names = Vec::from_iter(query.gpus.iter().map(|gpu| {
        devices.find(|it| it["pci_address"] == gpu.address()).unwrap()["name"].as_str().unwrap()
    }));
    let row = |name: &&str| {
        topology["matrix"].as_array().unwrap().iter().find(|it| it["gpu"] == *name).unwrap()
    };
    let ours = names
        .iter()
        .map(row)
        .map(|row| Vec::from_iter(names.iter().map(|name| row[name].as_str().unwrap_or_default())));
    assert_eq!(Vec::from_iter(ours), matrix_of(&theirs));
}

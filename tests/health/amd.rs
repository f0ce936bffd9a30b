//! The rules for AMD's GPUs, over the real AMD SMI on a simulated kernel.

use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use rig::{
    Tree,
    gpus::{self, MI210},
    namespace::{self, Wrapper},
};
use serde_json::json;

use crate::support::{Run, need, probe_host_in, tool_in, verdicts::Alarms};

crate::cases![
    heat_and_bad_pages_agree_with_amd_smi,
    heat_and_bad_pages_are_pinned_on_their_gpu,
    a_logged_fault_stands_until_a_later_record_ends_it,
    an_xgmi_link_that_is_down_fails_and_a_disabled_one_does_not,
    the_load_is_a_metric_unless_the_firmware_gives_none,
    throttling_by_heat_warns_and_by_the_power_cap_does_not,
];

/// The second of the rig's GPUs.
const GPU: &str = "0000:d3:00.0";
const FOLDER: &str = "sys/bus/pci/devices/0000:d3:00.0";

fn on(tree: &Tree) -> Wrapper {
    need(namespace::with_gpus(tree, need(namespace::with_amdsmi(&tree.path("sys")))))
}

/// With `--only`, the other GPUs are unknown for lack of data.
fn alarms(tree: &Tree, check: &str) -> Alarms {
    let mut found = Alarms::of(
        &probe_host_in(&on(tree), &format!("run health --format json --only {check}")).outcome(),
    );
    found.0.retain(|it| {
        it["status"] != "unknown" || it["pci_addresses"].as_array().unwrap().contains(&json!(GPU))
    });
    found
}

/// With an MI210's limits.
fn with_temperatures(hotspot: u32, memory: u32) -> Tree {
    let tree = gpus::node(&[MI210; 2]);
    tree.value(&format!("{FOLDER}/ras/umc_err_count"), "ue: 0\nce: 5\nde: 0");
    for (number, label, now, limit) in
        [(1, "edge", 40, 100), (2, "junction", hotspot, 100), (3, "mem", memory, 94)]
    {
        let file = |name| format!("{FOLDER}/hwmon/hwmon1/temp{number}_{name}");
        tree.value(&file("label"), label);
        tree.value(&file("input"), now * 1000);
        tree.value(&file("crit"), limit * 1000);
    }
    tree
}

/// A letter for each: reserved, pending or failed.
fn bad_pages(tree: &Tree, states: &str) {
    let lines = states
        .chars()
        .enumerate()
        .map(|(page, state)| format!("0x{:08x} : 0x00001000 : {state}\n", page + 1));
    tree.bytes(&format!("{FOLDER}/ras/gpu_vram_bad_pages"), String::from_iter(lines));
}

fn heat_and_bad_pages_agree_with_amd_smi() {
    let tree = with_temperatures(71, 63);
    bad_pages(&tree, "RRR");
    let (node, [python, script]) = (on(&tree), need(namespace::amd_smi_tool()));
    let tool = |arguments: &str| {
        tool_in(&node, &python, "")
            .arg(&script)
            .args(arguments.split(' '))
            .args(["--gpu", GPU, "--json"])
            .outcome()
            .json()
    };
    let (heat, limits, pages) =
        (tool("metric --temperature"), tool("static --limit"), tool("bad-pages --retired"));
    let (heat, limits) = (&heat["gpu_data"][0]["temperature"], &limits["gpu_data"][0]["limit"]);
    let theirs = json!([
        heat["hotspot"]["value"],
        heat["mem"]["value"],
        limits["slowdown_hotspot_temperature"]["value"],
        limits["slowdown_vram_temperature"]["value"],
        pages[0]["retired"].as_array().map(Vec::len)
    ]);
    assert_eq!(theirs, json!([71, 63, 100, 94, 3]), "{pages}");
    for library in
        [String::new(), format!("--lib amdsmi={}", need(namespace::old_amdsmi()).display())]
    {
        let report = probe_host_in(&node, &format!("run gpu-report --format json {library}"))
            .outcome()
            .json();
        let (gpu, it) = (&report["data"]["gpus"][0], &report["data"]["gpus"][0]["sensors"]);
        let ours = json!([
            it["temperature"],
            it["memory_temperature"],
            it["max_temperature"],
            it["max_memory_temperature"],
            gpu["bad_pages"]
        ]);
        assert_eq!(ours, theirs, "{library}");
    }
}

fn heat_and_bad_pages_are_pinned_on_their_gpu() {
    alarms(&with_temperatures(99, 90), "gpu-slowdown").none();
    alarms(&with_temperatures(103, 90), "gpu-slowdown")
        .are("warn gpu-slowdown", "103 C")
        .are_all_about(GPU);
    alarms(&with_temperatures(80, 96), "gpu-slowdown").are("warn gpu-slowdown", "its memory");
    let tree = with_temperatures(40, 40);
    for (states, expected, words) in [
        ("RR", "", ""),
        ("RP", "warn gpu-memory", "1 bad pages wait"),
        ("RFP", "fail gpu-memory", "could not be"),
    ] {
        bad_pages(&tree, states);
        alarms(&tree, "gpu-memory").are(expected, words);
    }
}

/// The driver's `struct gpu_metrics_v1_7`. The counts are of samples, and of those with PROCHOT, at the power cap, and too hot.
fn metrics(counts: [u32; 4], links: [u16; 8]) -> Vec<u8> {
    let mut table = vec![0; 2208];
    table[..4].copy_from_slice(&[0xa0, 0x08, 1, 7]);
    table[32..40].copy_from_slice(&(u64::from(counts[0]) * 1_000_000).to_le_bytes());
    table[40..56].copy_from_slice(&counts.map(u32::to_le_bytes).concat());
    table[264..280].copy_from_slice(&links.map(u16::to_le_bytes).concat());
    table[288..296].copy_from_slice(&(u64::from(counts[0]) * 100_000).to_le_bytes());
    table
}

fn the_load_is_a_metric_unless_the_firmware_gives_none() {
    let (tree, mut table) = (gpus::node(&[MI210; 8]), metrics([1; 4], [1; 8]));
    // `average_gfx_activity` and `average_umc_activity`.
    table[12..16].copy_from_slice(&[73, 0, 0xff, 0xff]);
    tree.bytes(&format!("{FOLDER}/gpu_metrics"), table);
    let text = probe_host_in(&on(&tree), "gpu-report --format prometheus").outcome().stdout;
    let samples =
        text.lines().filter_map(|it| it.strip_prefix("probe_host_gpu_report_utilization"));
    assert_eq!(
        Vec::from_iter(samples),
        [format!(r#"_ratio{{part="gpu",pci_address="{GPU}"}} 0.73"#)]
    );
}

fn an_xgmi_link_that_is_down_fails_and_a_disabled_one_does_not() {
    let tree = gpus::node(&[MI210; 8]);
    let mut links = [0xffff, 1, 1, 1, 1, 1, 1, 1];
    for function in fs::read_dir(tree.path("sys/bus/pci/drivers/amdgpu"))
        .unwrap()
        .flatten()
        .filter(|it| it.file_name() != "module")
    {
        fs::write(function.path().join("gpu_metrics"), metrics([1; 4], links)).unwrap();
    }
    probe_host_in(&on(&tree), "run health --only gpu-links --all")
        .outcome()
        .exits(0)
        .prints("no xGMI link down");
    links[4] = 0;
    tree.bytes(&format!("{FOLDER}/gpu_metrics"), metrics([1; 4], links));
    alarms(&tree, "gpu-links").are("fail gpu-links", "1 xGMI links are down").are_all_about(GPU);
}

fn throttling_by_heat_warns_and_by_the_power_cap_does_not() {
    let tree = with_temperatures(90, 80);
    for (shares, expected, words) in [
        ([100, 0, 80, 0], "", ""),
        ([100, 0, 0, 40], "warn gpu-slowdown", "heat throttles it for 40%"),
        ([100, 100, 0, 0], "warn gpu-slowdown", "its board"),
    ] {
        let (is_done, file) = (AtomicBool::new(false), tree.path(&format!("{FOLDER}/gpu_metrics")));
        fs::write(&file, metrics([0; 4], [1; 8])).unwrap();
        // The library reads the table twice, and goes by how far the counts have risen.
        let found = thread::scope(|scope| {
            scope.spawn(|| {
                for turn in (1..60_000).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                    fs::rename(
                        tree.bytes("next", metrics(shares.map(|it| it * turn), [1; 8])),
                        &file,
                    )
                    .unwrap();
                    thread::sleep(Duration::from_millis(1));
                }
            });
            // On a busy machine the table may stand still between the two reads.
            let mut tries = (0..10).map(|_| alarms(&tree, "gpu-slowdown"));
            let found =
                if expected.is_empty() { tries.next() } else { tries.find(|it| !it.0.is_empty()) };
            is_done.store(true, Ordering::Relaxed);
            found
        });
        found.expect("a finding").are(expected, words);
    }
}

/// AMD SMI answers for the GPU, and counts no error.
fn a_logged_fault_stands_until_a_later_record_ends_it() {
    let tree = with_temperatures(60, 60);
    let record =
        |number: u8, text: &str| format!("4,{number},9000000,-;amdgpu {GPU}: amdgpu: {text}\n");
    let fault = record(1, "2 uncorrectable hardware errors detected in gfx block");
    tree.bytes("dev/kmsg", &fault);
    alarms(&tree, "kernel-log,gpu-memory").are("fail kernel-log", "uncorrectable");
    tree.bytes("dev/kmsg", fault + &record(2, "GPU reset(1) succeeded!"));
    alarms(&tree, "kernel-log,gpu-memory").are("warn kernel-log", "uncorrectable");
}

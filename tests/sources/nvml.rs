//! The `nvml` source over the stand-in, with NVIDIA's Python bindings as the judge of its values.

use std::{collections::BTreeMap, os::unix::net::UnixListener};

use rig::nvidia::{self, DRIVER, NvidiaNode};
use serde_json::{Value, json};

use crate::support::{
    Run, assert_layout, need,
    nvidia::{alarms, data, run, snapshot},
    probe_host, probe_host_in, read, report_on, tool_in,
};

crate::cases![
    a_slow_start_fails_no_node,
    every_value_agrees_with_nvidias_bindings,
    the_layouts_are_as_reviewed,
    each_cause_of_not_starting_is_told_apart,
    the_library_is_not_started_without_its_driver_or_beside_an_exclusion,
    without_the_library_the_driver_says_what_it_has,
    a_hung_gpu_costs_no_other_its_values,
    a_missing_gpu_is_withheld_or_broken,
    lost_gpus_are_placed_between_their_neighbours,
    a_snapshot_gives_the_same_reports_and_a_redacted_one_no_identity,
    diff_and_fleet_see_what_changed_and_not_what_drifts,
    the_metrics_have_the_readings,
];

/// Every value differs from its neighbours, so that two that are swapped show.
fn with_every_value() -> NvidiaNode {
    let mut node = NvidiaNode::hgx_h100();
    let mut numbers = 41..;
    let counts =
        ["dram_correctable", "dram_uncorrectable", "sram_correctable", "sram_uncorrectable"];
    let counts = ["volatile", "aggregate"]
        .into_iter()
        .flat_map(|span| counts.map(|it| format!("{span}.{it}")));
    let others = "retired_single retired_double limit.gpu limit.memory limit.slowdown limit.shutdown clock.sm clock.memory \
        max_clock.sm max_clock.memory power_limit NVLINK_ERROR_DL_REPLAY.3 NVLINK_ERROR_DL_RECOVERY.3 C2C_LINK_GET_MAX_BW.0 C2C_LINK_GET_MAX_BW.1";
    counts
        .chain(others.split_whitespace().map(Into::into))
        .for_each(|key| node.set(1, &key, numbers.next().unwrap()));
    for (key, value) in [
        ("NVLINK_ERROR_DL_CRC.3", "5000000000"),
        ("NVLINK_COUNT_SYMBOL_BER.3", "0x309"),
        ("CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN.0", "5000000000"),
        ("CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN.0", "6000000000"),
        ("CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN.0", "7000000000"),
        ("application_clock.sm", "1400"),
        ("application_clock.memory", "2600"),
        ("processes", "0"),
        ("memory", "81559 551 1234"),
        ("ecc_mode", "1 0"),
        ("remapped", "7 9 1 0"),
        ("retirement_pending", "1"),
        ("sram_threshold", "1"),
        ("repairs", "0 1"),
        ("GET_GPU_RECOVERY_ACTION.0", "4"),
        ("margin", "-3"),
        ("event_reasons", "0x88"),
        ("width", "8"),
        ("generation", "3"),
        ("compute_mode", "3"),
        ("virtualization", "1"),
        ("persistence", "0"),
        ("fabric", "3 0 2 0123456789abcdef0011223344556677 0xaa"),
        ("c2c", "1"),
        ("C2C_LINK_COUNT.0", "2"),
        ("C2C_LINK_GET_STATUS.0", "1"),
        ("C2C_LINK_GET_STATUS.1", "0"),
    ] {
        node.set(1, key, value);
    }
    node.set(0, "processes", 3);
    node.link_state(1, 5, 0);
    split(&mut node, 2);
    node
}

/// Into two instances, with the sizes of an H100's in nvidia_gpu_exporter's capture.
pub fn split(node: &mut NvidiaNode, gpu: usize) {
    node.set(gpu, "mig_mode", "1 1");
    node.unset(gpu, "remapped");
    node.links(gpu, 0, []);
    for (index, id, profile, sizes) in [(0, 2, "3g.40gb", "60 40448"), (2, 9, "1g.10gb", "16 9984")]
    {
        let instance = format!("{gpu}.mig{index}");
        node.set(&instance, "name", format!("NVIDIA H100 80GB HBM3 MIG {profile}"));
        node.set(
            &instance,
            "uuid",
            format!("MIG-b{gpu}{index}c0de0-0000-5000-8000-00000000000{index}"),
        );
        node.set(&instance, "gpu_instance", id);
        node.set(&instance, "compute_instance", 0);
        node.set(&instance, "sizes", sizes);
    }
}

fn every_value_agrees_with_nvidias_bindings() {
    let (node, [python, script]) = (with_every_value(), need(nvidia::python_reader()));
    let theirs = tool_in(&need(node.wrapper()), python, "-B").arg(script).outcome().exits(0).json();
    let captured = run(&node, "capture --output -").exits(0).json();
    let answers = captured["sources"]["nvml"]["parts"][0]["answers"].as_array().unwrap();

    let as_number = |value: &Value| match value {
        Value::Bool(flag) => json!(f64::from(u8::from(*flag))),
        Value::Object(fields) => {
            json!(fields.get("number").or(fields.get("bits")).and_then(Value::as_f64))
        }
        value => value.as_f64().map_or(value.clone(), Value::from),
    };
    let (mut ids, mut known) = (0, BTreeMap::<String, bool>::new());
    for answer in answers {
        for object in answer["objects"].as_array().unwrap() {
            let id = object["id"].as_str().unwrap();
            ids += 1;
            // The bindings have no call for these two.
            for (key, own) in object["values"]
                .as_object()
                .unwrap()
                .iter()
                .filter(|it| it.0 != "trouble" && it.0 != "problems")
            {
                let other =
                    theirs[id].get(key).unwrap_or_else(|| panic!("the script lacks {id} {key}"));
                assert_eq!(as_number(own), as_number(other), "{id} {key}");
                *known.entry(format!("{} {key}", answer["kind"])).or_default() |= !other.is_null();
            }
        }
    }
    assert_eq!(ids, theirs.as_object().unwrap().len());
    assert_eq!(known.iter().find(|(_, has_a_value)| !**has_a_value), None);
}

fn the_layouts_are_as_reviewed() {
    let mut node = NvidiaNode::hgx_h100();
    split(&mut node, 7);
    node.link_state(2, 5, 0);
    node.set(2, "event_reasons", "0x88");
    node.set(2, "remapped", "1 1 1 0");
    assert_layout("gpu-report-nvidia.txt", &run(&node, "run gpu-report").succeeds_quietly().stdout);
    assert_layout("topology-nvidia.txt", &run(&node, "run topology").succeeds_quietly().stdout);
}

#[track_caller]
fn assert_state(sources: crate::support::Outcome, state: &str, words: &[&str]) {
    let nvml = &sources.json()["sources"]["nvml"];
    let has_words =
        words.iter().all(|it| nvml["message"].as_str().unwrap_or_default().contains(it));
    assert!(nvml["state"] == state && has_words, "{nvml:#}");
}

fn each_cause_of_not_starting_is_told_apart() {
    let (mut node, sources) = (NvidiaNode::hgx_h100(), "sources --format json");
    assert_state(run(&node, sources), "ok", &[]);
    let elsewhere =
        probe_host_in(&need(node.without_library()), &format!("{sources} --lib nvml=/proc/none"))
            .outcome();
    assert_state(elsewhere, "no-library", &["cannot load NVML", "--lib nvml=PATH"]);

    node.set("system", "init", "!4");
    assert_state(run(&node, sources), "denied", &["no permission", "/dev/nvidia*"]);
    node.set("system", "init", "!18");
    node.set("system", "library", "13.590.48.01");
    assert_state(run(&node, sources), "failed", &["the library is 590.48.01", DRIVER, "reboot"]);
    node.set("system", "init", "!9");
    node.machine.tree.remove("dev/nvidiactl");
    assert_state(run(&node, sources), "no-driver", &["--device /dev/nvidiactl"]);
    node.set("system", "library", "!9");
    assert_state(run(&node, sources), "no-library", &["toolkit's stub", "LD_LIBRARY_PATH"]);
}

fn the_library_is_not_started_without_its_driver_or_beside_an_exclusion() {
    let mut node = NvidiaNode::hgx_h100();
    node.set("system", "init", "!999");
    assert_state(run(&node, "sources --format json"), "failed", &["nvmlInit_v2"]);
    assert_state(
        run(&node, &format!("sources --format json --exclude {}", node.addresses[3])),
        "off",
        &["--exclude"],
    );
    node.machine.tree.remove("sys/module/nvidia");
    node.machine.tree.remove("proc/driver/nvidia");
    assert_state(run(&node, "sources --format json"), "no-driver", &["modprobe nvidia"]);
}

fn without_the_library_the_driver_says_what_it_has() {
    let node = NvidiaNode::hgx_h100();
    let (tree, never_started) = (
        &node.machine.tree,
        "Model: Unknown\r\nGPU UUID: GPU-????????-????\r\nDevice Minor: 3\r\n",
    );
    tree.bytes(
        &format!("proc/driver/nvidia/gpus/{}/information", node.addresses[1]),
        never_started,
    );
    let gpus = &report_on(tree, "gpu-report --format json").exits(0).json()["data"]["gpus"];
    let facts = |it: &Value| {
        json!([it["name"], it["uuid"], it["vbios_version"], it["nvidia"]["device_file"]])
    };
    assert_eq!(
        facts(&gpus[0]),
        json!(["NVIDIA H100 80GB HBM3", NvidiaNode::uuid(0), "96.00.74.00.0d", "/dev/nvidia2"])
    );
    assert_eq!(facts(&gpus[1]), json!(["GH100 [H100 SXM5 80GB]", null, null, "/dev/nvidia3"]));

    let health =
        |flags| report_on(tree, &format!("health --skip locked-memory,fabric-provider {flags}"));
    health("--all").exits(0).prints("skip     gpu-state        off under --sysroot");
    health("--only gpu-state").exits(0);
}

fn a_slow_start_fails_no_node() {
    let mut node = NvidiaNode::hgx_h100();
    node.set_all("persistence", 0);
    node.set("system", "start_time", 8 * 2000);
    alarms(&node, "--timeout 8").none();

    // A driver may start each GPU only when its handle is asked for.
    node.set("system", "start_time", 0);
    node.set_all("start_time", 2000);
    alarms(&node, "--timeout 1 --only gpu-state,gpu-memory").none();
}

fn a_hung_gpu_costs_no_other_its_values() {
    let mut node = NvidiaNode::hgx_h100();
    node.set(3, "volatile.dram_correctable", "hang");
    let report = run(&node, "run gpu-report --format json --timeout 3")
        .exits(1)
        .says(&format!("GPU {} in nvmlDeviceGetTotalEccErrors", node.addresses[3]));
    for (index, gpu) in report.json()["data"]["gpus"].as_array().unwrap().iter().enumerate() {
        assert_eq!(gpu["serial_number"], format!("165000000000{index}"));
        assert_eq!(gpu["sensors"]["temperature"].is_null(), index == 3);
    }
    alarms(&node, "--timeout 3").are("fail sources", "timed out").are_all_about(&node.addresses[3]);
}

fn missing(node: &NvidiaNode) -> Vec<(Value, String)> {
    let rows = data(node, "gpu-report")["missing"].take();
    Vec::from_iter(
        rows.as_array()
            .unwrap()
            .iter()
            .map(|it| (it["addresses"].clone(), it["cause"].as_str().unwrap().into())),
    )
}

fn a_missing_gpu_is_withheld_or_broken() {
    let node = NvidiaNode::hgx_h100();
    let (tree, at) = (&node.machine.tree, &node.addresses);
    (0..4).for_each(|gpu| tree.remove(&node.device_file(gpu)));
    let [(addresses, cause)] = &missing(&node)[..] else { panic!() };
    assert!(*addresses == json!(at[..4]) && cause.contains("withheld"), "{addresses} {cause}");
    alarms(&node, "").are("unknown gpu-driver", "withheld");

    // Opening a socket fails as opening a GPU does that would not start.
    let _socket = UnixListener::bind(tree.path(&node.device_file(2))).unwrap();
    let [(withheld, _), (broken, cause)] = &missing(&node)[..] else { panic!() };
    assert_eq!([withheld, broken], [&json!([at[0], at[1], at[3]]), &json!([at[2]])]);
    assert!(cause.starts_with("it is broken: cannot open /dev/nvidia4"), "{cause}");
    alarms(&node, "--only gpu-state").are("fail gpu-state, unknown gpu-state", &at[2]);

    // A container is shown only its own GPUs in /proc and /dev.
    tree.remove(&node.device_file(2));
    at[..4].iter().for_each(|it| tree.remove(&format!("proc/driver/nvidia/gpus/{it}")));
    assert_eq!(missing(&node)[0].0, json!(at[..4]));
    alarms(&node, "").are("unknown gpu-driver", "withheld");
}

fn lost_gpus_are_placed_between_their_neighbours() {
    let mut node = NvidiaNode::hgx_h100();
    node.machine.tree.remove(&node.device_file(4));
    [0, 5, 6].into_iter().for_each(|gpu| node.set(gpu, "handle", "!15"));
    let mut found = alarms(&node, "");
    found.0.retain(|it| !it["observed"].as_str().unwrap().contains("withheld"));
    let found = found.are("fail gpu-state, fail gpu-state, fail gpu-state", "it is lost");
    assert_eq!(found.addresses(), [0, 5, 6].map(|gpu| &*node.addresses[gpu]).into());

    // One that the kernel has let go of has no address left.
    let mut node = NvidiaNode::hgx_h100();
    node.set(7, "handle", "!15");
    node.machine.take_out(&node.machine.gpus[7]);
    node.machine.tree.remove(&format!("sys/bus/pci/drivers/nvidia/{}", node.addresses[7]));
    assert!(
        alarms(&node, "--only gpu-state")
            .are("fail gpu-state", "GPU 7 of NVML")
            .addresses()
            .is_empty()
    );
}

fn a_snapshot_gives_the_same_reports_and_a_redacted_one_no_identity() {
    let node = with_every_value();
    let file = snapshot(&node, "node.json", "");
    for report in
        ["gpu-report", "topology", "health --only gpu-memory,gpu-links,gpu-state,gpu-slowdown"]
    {
        let replayed = probe_host(&format!("run {report} --from {file}")).outcome();
        assert_eq!(replayed.stdout, run(&node, &format!("run {report}")).stdout);
    }
    let (whole, redacted) = (read(&file), read(snapshot(&node, "redacted.json", "--redact")));
    for identity in ["a15c0de0", "1650000000001", "b20c0de0", "01234567-89ab"] {
        assert!(whole.contains(identity) && !redacted.contains(identity), "{identity}");
    }
    assert!(
        ["\"GPU-", "\"MIG-", "NVIDIA H100 80GB HBM3", "96.00.74.00.0D"]
            .iter()
            .all(|it| redacted.contains(it))
    );
}

fn diff_and_fleet_see_what_changed_and_not_what_drifts() {
    let mut node = NvidiaNode::hgx_h100();
    let folder = node.machine.tree.folder("fleet").display().to_string();
    let first = snapshot(&node, "fleet/n1.json", "--node n1");
    for (key, value) in [
        ("temperature", "70"),
        ("margin", "15"),
        ("power", "690000"),
        ("event_reasons", "4"),
        ("generation", "1"),
        ("memory", "81559 551 70000"),
    ] {
        node.set(2, key, value);
    }
    node.link_state(2, 0, 2);
    let second = snapshot(&node, "fleet/n2.json", "--node n2");
    probe_host(&format!("diff {first} {second}")).outcome().exits(0);

    node.set(2, "vbios", "96.00.99.00.01");
    node.link_state(5, 7, 0);
    let third = snapshot(&node, "fleet/n3.json", "--node n3");
    for command in [format!("diff {first} {third}"), format!("fleet {folder}")] {
        let outcome = probe_host(&command)
            .outcome()
            .exits(1)
            .prints("96.00.99.00.01")
            .prints(&format!("{} NVLink 7", node.addresses[5]));
        assert!(!outcome.stdout.contains("temperature"), "{}", outcome.stdout);
    }
    node.set(4, "serial", "1659999999999");
    node.set(4, "uuid", "GPU-ffffeeee-0000-4000-8000-000000000000");
    probe_host(&format!("diff {third} {}", snapshot(&node, "later.json", "--node n3")))
        .outcome()
        .prints("replaced");
}

fn the_metrics_have_the_readings() {
    let node = with_every_value();
    let (metrics, gpu) =
        (run(&node, "run gpu-report --format prometheus").exits(0).stdout, &node.addresses[1]);
    for (name, label, value) in [
        ("temperature_celsius", "part=\"memory\"", "39.0"),
        ("power_watts", "", "67.74"),
        ("nvlinks_down", "", "1.0"),
        ("ecc_errors_total", "kind=\"uncorrectable\"", "86"),
        ("remapped_rows_total", "kind=\"uncorrectable\"", "9"),
        ("clock_reason", "reason=\"power brake\"", "1.0"),
    ] {
        let is_it = |line: &&str| {
            line.starts_with(&format!("probe_host_gpu_report_{name}{{"))
                && line.contains(gpu)
                && line.contains(label)
        };
        assert_eq!(
            metrics.lines().find(is_it).and_then(|line| line.rsplit(' ').next()),
            Some(value),
            "{name}"
        );
    }
}

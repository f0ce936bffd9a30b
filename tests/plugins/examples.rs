//! The example bundles, on trees that are laid out as their drivers' source code says. None has met hardware.

use serde_json::json;

use crate::support::{
    guide::Reader,
    read,
    vendor::{CARDS, PLUGINS, VendorNode, folder_of},
};

crate::cases![
    a_gaudi_that_needs_a_reset_fails,
    a_checks_limit_and_its_baseline_are_the_sites,
    a_trainium_with_no_address_is_known_by_its_serial,
    an_xe_gpu_in_survivability_mode_fails,
    the_sdk_packages_as_a_crate,
    a_python_check_starts_and_gets_its_interface_back,
];

/// Signs and drops it. `cargo xtask test` has built it.
fn with_example(node: VendorNode, name: &str) -> VendorNode {
    drop(Reader::with_toolchains());
    let example = rig::root().join("examples").join(name);
    node.tree.bytes("draft/bundle.toml", read(example.join("bundle/bundle.toml")));
    node.tree.bytes(
        "draft/a.wasm",
        std::fs::read(rig::fresh_examples_dir().join(name).with_extension("wasm")).unwrap(),
    );
    node.tree.folder(PLUGINS);
    node.run("bundle trust example key.pub").exits(0);
    node.run(&format!("bundle pack draft --key key --output {PLUGINS}/{name}.bundle"))
        .succeeds_quietly();
    node
}

/// The fault fails the node, names the card, enters the history, and gives a ticket with this field.
fn is_caught(node: &VendorNode, plant: impl Fn(), alarms: &str, card: &str, field: [&str; 2]) {
    node.alarms("check --state-dir state").none();
    plant();
    node.alarms("check --state-dir state").are(alarms, card);
    node.on_node("history --state-dir state").prints("FAIL").prints(card);
    let ticket = node.on_node("health --ticket --state-dir state").exits(2).prints("Episode:");
    assert_eq!(ticket.values_of(field[0]), [field[1]]);
}

fn log(node: &VendorNode, line: &str) {
    node.tree.value("dev/kmsg", format!("3,1,1000000,-;{line}"));
}

fn gaudi() -> VendorNode {
    let node = with_example(VendorNode::with("habanalabs", [0x1da3, 0x1020], 0x12_00_00), "gaudi");
    for card in 0..2 {
        node.tree.values(
            &folder_of(card),
            &[
                ("fuse_ver", &format!("FUSE-{card}")),
                ("cpucp_ver", &"1.17.0"),
                ("status", &"Operational"),
                ("hard_reset_cnt", &0),
            ],
        );
    }
    node
}

fn a_gaudi_that_needs_a_reset_fails() {
    let node = gaudi();
    is_caught(
        &node,
        || node.set(1, "status", "Needs reset"),
        "fail gaudi-state",
        CARDS[1],
        ["Serial number", "FUSE-1"],
    );
    log(&node, "habanalabs 0000:19:00.0: 0000:19:00.0 Failed to reset! Device is NOT usable");
    node.alarms("health --only kernel-log").are("fail kernel-log", "").are_all_about(CARDS[0]);
}

fn a_checks_limit_and_its_baseline_are_the_sites() {
    let node = gaudi();
    let with = |limit: &str, flags: &str| {
        node.tree.bytes("site.toml", format!("[limits]\n{limit}"));
        node.alarms(&format!("health --profile site.toml {flags}"))
    };
    node.set(0, "hard_reset_cnt", 2);
    with("gaudi-hard-resets = 1", "").are("warn gaudi-resets", "at most 1");
    with("Gaudi_Hard_Resets = 2", "").none();
    with("gaudi-resets = 2", "--only gaudi-state").are("unknown profile", "gaudi-hard-resets");
    node.on_node("capture --output before.json").exits(0);
    node.name_card(0, 1);
    node.name_card(1, 0);
    with("", "--since before.json").none();
    node.boot("b");
    with("", "--since before.json")
        .are("warn gaudi-resets", "2 hard resets")
        .are_all_about(CARDS[0]);
}

fn a_trainium_with_no_address_is_known_by_its_serial() {
    let node =
        with_example(VendorNode::with("neuron-driver", [0x1d0f, 0x7364], 0x08_80_00), "trainium");
    node.tree.remove("sys/class/accel");
    let set = |chip: u8, file: &str, value: &str| {
        node.tree.value(&format!("sys/devices/virtual/neuron_device/neuron{chip}/{file}"), value)
    };
    for chip in 0..2 {
        set(chip, "info/serial_number", &format!("00a1b2c3d4e5f60{chip}"));
        for file in [
            "stats/hardware/mem_ecc_uncorrected",
            "stats/hardware/sram_ecc_uncorrected",
            "neuron_core0/stats/status/hw_error/total",
        ] {
            set(chip, file, "0");
        }
        node.tree.link(
            &format!("sys/class/neuron_device/neuron{chip}"),
            &format!("sys/devices/virtual/neuron_device/neuron{chip}"),
        );
    }
    let plant = |chip| set(chip, "stats/hardware/sram_ecc_uncorrected", "1");
    is_caught(
        &node,
        || plant(1),
        "fail gpu-memory",
        "neuron1",
        ["Serial number", "00a1b2c3d4e5f601"],
    );
    plant(0);
    node.alarms("check --state-dir state").are("fail gpu-memory, fail gpu-memory", "f600");
    node.on_node("history --state-dir state").prints("2 episodes, 2 open");
    assert_eq!(
        node.rows("select serial_number from gpus", "--sysroot ."),
        json!(["00a1b2c3d4e5f600", "00a1b2c3d4e5f601"])
    );
    node.on_node("gpu-report --format prometheus").exits(0).prints(r#"card="neuron1""#);
    log(
        &node,
        "neuron:nr_reset_thread_fn: nd1: reset request 7 was initiated, but failed to complete",
    );
    node.alarms("health --only kernel-log").are("fail kernel-log", "could not be reset");
}

fn an_xe_gpu_in_survivability_mode_fails() {
    let node = with_example(VendorNode::with("xe", [0x8086, 0xe20b], 0x03_00_00), "xe");
    let set_for_root = |card, file: &str, value| {
        node.set(card, file, value);
        node.keep_for_root(&format!("{}/{file}", folder_of(card)));
    };
    for card in 0..2 {
        set_for_root(card, "lb_voltage_regulator_version", "1.2.3.4");
        node.tree.values(
            &format!("{}/hwmon/hwmon{card}", folder_of(card)),
            &[("temp2_input", &55_000), ("temp2_crit", &100_000)],
        );
        node.set(card, "tile0/gt0/freq0/throttle/reason_thermal", 0);
    }
    is_caught(
        &node,
        || set_for_root(0, "survivability_mode", "Runtime"),
        "fail xe-state",
        CARDS[0],
        ["Firmware", "1.2.3.4"],
    );
    node.set(1, "hwmon/hwmon1/temp2_input", 101_000);
    node.set(1, "tile0/gt0/freq0/throttle/reason_thermal", 1);
    log(
        &node,
        "xe 0000:1a:00.0: [drm] *ERROR* CRITICAL: Xe has declared device 0000:1a:00.0 as wedged.",
    );
    node.alarms("health --skip xe-state")
        .are("warn gpu-slowdown, fail kernel-log, warn xe-throttle", "101 C")
        .are_all_about(CARDS[1]);
}

fn the_sdk_packages_as_a_crate() {
    let package = "cargo package --allow-dirty --locked --manifest-path $CHECKOUT/plugins/Cargo.toml -p probe-host-model -p probe-host-sdk";
    let listed = format!(
        "{package}; tar -tf $(ls -t $CARGO_TARGET_DIR/package/probe-host-sdk-*.crate | head -1)"
    );
    Reader::with_toolchains().types(&listed).exits(0).prints("/wit/reads.wit").prints("/README.md");
}

fn a_python_check_starts_and_gets_its_interface_back() {
    let reader = Reader::with("/usr/bin:/bin");
    reader
        .types("probe-host plugin new swap --kind python-check; probe-host plugin new own")
        .exits(0)
        .says("componentize-py");
    for (project, copy, file) in
        [("swap", "wit/deps", "probe-host/reads.wit"), ("own", "sdk", "src/lib.rs")]
    {
        let written = read(reader.home.path(&format!("{project}/{copy}/{file}")));
        reader
            .types(&format!("rm -r {project}/{copy}; probe-host plugin update {project}"))
            .succeeds_quietly();
        assert_eq!(read(reader.home.path(&format!("{project}/{copy}/{file}"))), written);
    }
}

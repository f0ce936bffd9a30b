//! `capture`, `--from` and `--redact`.

use std::{fs, io::Write};

use rig::{
    Tree, gpus,
    namespace::{self, Wrapper},
    nics, server,
};
use serde_json::{Value, json};

use crate::support::{
    Outcome, Run, capture, need, probe_host, probe_host_in, read, report_on,
    rocm::BOTH,
    tool,
    wasm::{Report, TEXT},
};

crate::cases![
    replay_equals_the_live_run_over_rocm,
    replay_equals_the_live_run_over_amd_smi,
    replay_equals_the_live_run_over_ur_and_libfabric,
    new_hints_are_not_captured,
    a_kind_that_an_earlier_release_lacked_is_not_captured,
    the_file_is_named_after_the_node_and_compressed_by_its_ending,
    a_source_that_breaks_down_is_recorded_and_the_rest_is_kept,
    a_later_releases_additions_are_carried,
    a_bad_file_is_named_with_its_cause,
    a_snapshot_saved_by_other_tools_reads_the_same,
    no_planted_identity_survives_redaction,
    the_real_libraries_identities_are_redacted_and_joins_still_work,
    pseudonyms_agree_only_under_one_key,
    a_node_named_after_its_hardware_keeps_its_models,
    redaction_covers_a_vendors_plugin,
    a_node_name_that_looks_like_other_text_is_redacted_alone,
];

/// The replay has none of the node: not its files, its libraries or its name.
fn assert_replays(node: &Wrapper, reports: &[&str]) {
    let scratch = Tree::default();
    let file = scratch.path("node.json.zst").display().to_string();
    let live = |arguments: &str| {
        let mut command = probe_host_in(node, arguments);
        command.env("SLURMD_NODENAME", "n7").env("POCL_CACHE_DIR", scratch.root()).outcome()
    };
    live(&format!("capture --output {file}")).exits(0);
    for report in reports {
        for format in ["text", "json"] {
            let arguments = format!("run {report} --format {format}");
            let mut replay = probe_host(&format!("{arguments} --from {file}"));
            let replay = replay.env("LD_LIBRARY_PATH", "/proc/none").outcome();
            let live = live(&arguments);
            assert_ne!(live.stdout, "", "{arguments}: {}", live.stderr);
            let [replay, live] = [replay, live].map(|it| (without_time(&it.stdout), it.status));
            assert_eq!(replay, live, "{arguments}");
        }
    }
}

/// One of `health`'s metrics says when the node was read.
fn without_time(output: &str) -> String {
    let Some((start, metric)) = output.split_once("timestamp_seconds") else {
        return output.into();
    };
    let (labels, value) = metric.split_once("\"value\"").unwrap();
    [start, labels, value.split_once('\n').unwrap().1].concat()
}

fn replay_equals_the_live_run_over_rocm() {
    let tree = gpus::node(&[gpus::MI210, gpus::MI210, gpus::RADEON_6900]);
    for rocm in BOTH {
        assert_replays(
            &rocm.on(&tree),
            &["agent-info", "gpu-arch", "gpu-report", "topology", "health"],
        );
    }
}

fn replay_equals_the_live_run_over_amd_smi() {
    let tree = nics::two_pensando_cards();
    let node = need(namespace::with_amdsmi(&tree.path("sys")));
    assert_replays(
        &node,
        &["nic-report", "nic-report --all --stats", "nic-report enp163s0", "topology", "health"],
    );
    let tree = gpus::node(&[gpus::MI210; 2]);
    let smi = need(namespace::with_amdsmi(&tree.path("sys")));
    assert_replays(&need(namespace::with_gpus(&tree, smi)), &["gpu-report"]);
}

fn replay_equals_the_live_run_over_ur_and_libfabric() {
    for (ur, fabric) in [("ur2025", None), ("ur2026", Some("fabric26"))] {
        let loader = need(rig::lab(ur)).join("lib/libur_loader.so.0");
        let fabric = fabric.map(|it| need(rig::lab(it)).join("lib/libfabric.so.1"));
        let node = (Wrapper::default().with_variable("PROBE_HOST_LIB_UR", loader))
            .with_variable("PROBE_HOST_LIB_FABRIC", fabric.unwrap_or_default())
            // Or PoCL goes by the memory that is free, and shm puts the process id in its address.
            .with_variable("POCL_MEMORY_LIMIT", "1")
            .with_variable("FI_PROVIDER", "^shm,sm2");
        assert_replays(
            &node,
            &[
                "urinfo",
                "urinfo -v",
                "fabric-info",
                "fabric-info -v",
                "fabric-info -l",
                "fabric-info -e",
            ],
        );
    }
}

fn new_hints_are_not_captured() {
    let scratch = Tree::default();
    let run = |arguments| probe_host(arguments).current_dir(scratch.root()).outcome();
    need(rig::program("fi_info"));
    run("capture --output node.json").exits(0);
    assert_eq!(
        run("run fabric-info -p tcp --from node.json").exits(1).says("not captured").stdout,
        ""
    );
    run("run nic-report --from node.json --sysroot /").exits(2).says("--from reads no device");
}

fn the_file_is_named_after_the_node_and_compressed_by_its_ending() {
    let (tree, out) = (nics::two_pensando_cards(), Tree::default());
    tree.value("proc/sys/kernel/hostname", "host.example");
    let capture = |arguments: &str, slurm_name: &str| {
        let mut command = probe_host(&format!("capture {arguments} --sysroot"));
        command
            .arg(tree.root())
            .env("SLURMD_NODENAME", slurm_name)
            .current_dir(out.root())
            .outcome()
    };
    capture("--output %h.json", "").succeeds_quietly();
    capture("--output %h.json", "slurm1").succeeds_quietly();
    capture("--output %h.json.zst --node given", "slurm1").succeeds_quietly();
    capture("--output %h.json --node ../up", "").exits(1).says("cannot be part of a file name");
    capture("", "").exits(2).says("--output FILE");
    assert_eq!(fs::read_dir(out.root()).unwrap().count(), 3);
    assert!(read(out.path("host.example.json")).contains(r#""node":"host.example""#));
    assert!(read(out.path("slurm1.json")).contains(r#""node":"slurm1""#));

    let unpacked = tool("zstd", "-dc").arg(out.path("given.json.zst")).outcome().json();
    let printed = capture("--output - --node given", "").succeeds_quietly().json();
    assert_eq!((&unpacked["node"], &unpacked["sources"]), (&printed["node"], &printed["sources"]));
    assert_eq!(printed["sources"]["hsa"]["state"], "off");
}

fn a_source_that_breaks_down_is_recorded_and_the_rest_is_kept() {
    let scratch = Tree::default();
    for (fault, state) in [("crash", "crashed"), ("hang", "timed-out")] {
        let run = |arguments: &str| {
            let mut command = probe_host(&format!("{arguments} --timeout 3"));
            command.env("PROBE_HOST_LIB_AMDSMI", rig::c_library("faulty_amdsmi", &[]));
            command.env("FAULT", fault).current_dir(scratch.root()).outcome()
        };
        run("capture --output node.json").exits(1).says("amdsmi: ");
        let replay = run("run nic-report lo --format json --from node.json").exits(1).json();
        assert_eq!(replay["sources"]["amdsmi"]["state"], state);
        assert_eq!(replay["data"]["virtual_interfaces"][0]["netdev"], "lo");
        run("sources --from node.json").exits(1).prints(state);
    }
}

fn replay(contents: impl AsRef<[u8]>, arguments: &str) -> Outcome {
    let scratch = Tree::default();
    probe_host(&format!("run {arguments} --from"))
        .arg(scratch.bytes("snapshot", contents))
        .outcome()
}

fn a_kind_that_an_earlier_release_lacked_is_not_captured() {
    let earlier = capture(&nics::two_pensando_cards(), "").replace("\"pci-vpd\"", "\"other\"");
    let document = replay(earlier, "nic-report --format json").says("has no pci-vpd").json();
    assert_eq!(document["sources"]["system"]["state"], "not-captured");
    assert_eq!(document["data"]["nics"].as_array().unwrap().len(), 2);
}

fn a_later_releases_additions_are_carried() {
    let tree = nics::two_pensando_cards();
    let mut snapshot: Value = serde_json::from_str(&capture(&tree, "")).unwrap();
    snapshot["later"] = json!({ "deep": [[[1]]] });
    snapshot["sources"]["cuda"] = snapshot["sources"]["system"].clone();
    snapshot["sources"]["hsa"]["parts"][0]["fault"]["cause"] = json!("sulking");
    for answer in snapshot["sources"]["system"]["parts"][0]["answers"].as_array_mut().unwrap() {
        if answer["kind"] == "netdev" {
            answer["keys"]["colour"] = json!({ "type": "text", "class": "configuration" });
            answer["keys"]["shape"] = json!({ "type": "matrix", "class": "mood" });
            answer["objects"][0]["values"]["colour"] = json!("red");
            answer["objects"][0]["values"]["shape"] = json!([[1, 2]]);
        }
    }
    let later = snapshot.to_string();
    assert_eq!(
        replay(&later, "nic-report").succeeds_quietly().stdout,
        report_on(&tree, "nic-report").stdout
    );

    let mut diff = probe_host("diff");
    diff.args([tree.bytes("a", &later), tree.bytes("b", later.replace("\"red\"", "\"blue\""))]);
    assert_eq!(diff.outcome().exits(1).stdout, "changed   colour of enp35s0: red -> blue\n");
}

fn a_bad_file_is_named_with_its_cause() {
    let whole = capture(&nics::two_pensando_cards(), "");
    let packed = zstd::encode_all(whole.as_bytes(), 1).unwrap();
    let mut bomb = zstd::Encoder::new(Vec::new(), 1).unwrap();
    (0..100).for_each(|_| bomb.write_all(&[b' '; 1 << 20]).unwrap());
    let bomb = bomb.finish().unwrap().repeat(1000);
    let cases: [(Vec<u8>, &str); 10] = [
        (Vec::new(), "it is empty"),
        (whole[..whole.len() / 2].into(), "it is cut short"),
        (packed[..packed.len() / 2].into(), "it is cut short"),
        (b"NIC: 0\n".into(), "not a probe-host snapshot"),
        (br#"{"report": "nic-report"}"#.into(), "not a probe-host snapshot"),
        (b"\x1f\x8b\x08\xff".into(), "not a probe-host snapshot"),
        (
            br#"{"format": "probe-host-snapshot", "format_version": 2}"#.into(),
            "use a newer probe-host",
        ),
        (
            whole.replace("\"mtu\":9000", "\"mtu\":\"big\"").into(),
            "mtu of netdev/enp35s0 is no unsigned",
        ),
        (format!("{{\"later\": {}", "[".repeat(1 << 20)).into(), "deeper than the limit of 64"),
        (bomb, "more than the limit of 64 MiB"),
    ];
    for (contents, cause) in cases {
        assert_eq!(replay(contents, "nic-report").exits(1).says(cause).stdout, "");
    }
}

fn a_snapshot_saved_by_other_tools_reads_the_same() {
    let tree = nics::two_pensando_cards();
    let file = tree.bytes("node.json", capture(&tree, ""));
    let pretty = tool("python3", "-m json.tool --sort-keys").arg(&file).outcome().stdout;
    let saved = format!("\u{feff}{}", pretty.replace('\n', "\r\n"));
    assert_eq!(
        replay(&saved, "nic-report").succeeds_quietly().stdout,
        report_on(&tree, "nic-report").stdout
    );
    let mut diff = probe_host("diff");
    assert_eq!(
        diff.args([file, tree.bytes("saved", saved)]).outcome().succeeds_quietly().stdout,
        ""
    );
}

/// Whatever its case, its separators, or its being a list of bytes.
#[track_caller]
fn assert_lacks(text: &str, identities: &[&str]) {
    let bare = |text: &str| text.to_lowercase().replace([':', '-'], "");
    for identity in identities {
        let as_bytes = Vec::from_iter(identity.bytes().map(|byte| byte.to_string())).join(",");
        assert!(!bare(text).contains(&bare(identity)) && !text.contains(&as_bytes), "{identity}");
    }
}

const PLANTED: [&str; 9] = [
    "secret17",
    "MT2232X00016",
    "02:00:00:00:00:10",
    "0200:00ff:fe00:0010",
    "0200:00ff:fe00:ff11",
    "ffff:0a01:0010",
    "0c:42:a1:b2:c3:d4",
    "0c:42:a1:99:88:77",
    "0f0e0d0c-1111",
];

fn with_planted_identities() -> Tree {
    let tree = server::with_rails(2);
    tree.value("proc/sys/kernel/hostname", "Secret17.site.example");
    tree.value("sys/class/infiniband/mlx5_0/node_desc", "secret17 HCA-1");
    let named = nics::netdev(&tree, "sys/devices/platform/usb", "enx0c42a1b2c3d4", 9);
    tree.value(&format!("{named}/address"), "0c:42:a1:b2:c3:d4");
    tree.value(&format!("{named}/mtu"), "garbled on secret17");
    tree.value("sys/class/net/ens1/address", "0c:42:a1:99:88:77 and more");
    tree.bytes(
        "sys/class/net/ens0/device/vpd",
        nics::vpd("Card MT2232X00016", "P", "MT2232X00016"),
    );
    tree
}

fn no_planted_identity_survives_redaction() {
    let tree = with_planted_identities();
    let redacted = capture(&tree, "--redact");
    assert_lacks(&redacted, &PLANTED);
    let plain = capture(&tree, "").to_lowercase();
    assert!(PLANTED[..8].iter().all(|identity| plain.contains(&identity.to_lowercase())));

    for report in [
        report_on(&tree, "nic-report --all --stats --format json --redact"),
        replay(&redacted, "nic-report --all --stats --format json"),
        replay(capture(&tree, ""), "nic-report --all --stats --format json --redact"),
    ] {
        assert_lacks(&format!("{}{}", report.stdout, report.stderr), &PLANTED);
        // The interface is still named after its address, and still has its counters.
        let document = report.json();
        let mut ports =
            document["data"]["nics"].as_array().unwrap().iter().map(|it| &it["ports"][0]);
        let port = ports.find(|it| it["netdev"].as_str().unwrap().starts_with("enx")).unwrap();
        assert_eq!(
            port["netdev"],
            format!("enx{}", port["mac_address"].as_str().unwrap().replace(':', ""))
        );
        assert_eq!(port["statistics"]["rx_bytes"], 1u64 << 40);
    }
}

fn the_real_libraries_identities_are_redacted_and_joins_still_work() {
    let (tree, scratch) = (gpus::node(&[gpus::MI210; 2]), Tree::default());
    let smi = need(namespace::with_amdsmi(&tree.path("sys")));
    let rocm = need(rig::lab("rocm63")).join("lib");
    let node = need(namespace::with_gpus(&tree, smi)).with_variable("LD_LIBRARY_PATH", rocm);
    let redacted = probe_host_in(&node, "capture --redact --output -").outcome().exits(0).stdout;
    assert_lacks(&redacted, &["c0de0000000000", "a5a5000000000777"]);
    let live = probe_host_in(&node, "run gpu-report").outcome().stdout;
    assert_eq!(replay(&redacted, "gpu-report").exits(0).stdout, live);
    let uuid = replay(&redacted, "agent-info --agent 2 --format json").stdout;
    let digits = &uuid.split_once("\"GPU-").unwrap().1[..16];
    assert!(redacted.contains(&format!("\"unique_id\":\"{digits}\"")));

    let setup = "ip link add name spine type veth peer name leaf
        ip address add 10.77.88.99/24 dev spine; ip address add fd12:3456::789a/64 dev spine nodad
        ip link set spine address 0c:42:a1:b2:c3:d4 up; ip link set leaf up; mount -t sysfs none /sys";
    let node = need(namespace::after(setup, &[]));
    let capture = |flag: &str| {
        probe_host_in(&node, &format!("capture --output - {flag}"))
            .current_dir(scratch.root())
            .outcome()
            .stdout
    };
    let addresses =
        ["10.77.88.99", "10.77.88.0", "fd12:3456", "0c:42:a1:b2:c3:d4", "e42:a1ff:feb2:c3d4"];
    let plain = capture("");
    assert!(addresses[..4].iter().all(|address| plain.contains(address)));
    assert_lacks(&capture("--redact"), &addresses);
}

fn pseudonyms_agree_only_under_one_key() {
    let tree = with_planted_identities();
    let report = |flag: &str| report_on(&tree, &format!("nic-report --format json {flag}")).stdout;
    let key = |name, text| format!("--redact-key {}", tree.bytes(name, text).display());
    let first = key("key", "sixteen bytes or more");
    assert_eq!(report(&first), report(&key("same", "sixteen bytes or more\r\n")));
    assert_eq!(report(&first), replay(capture(&tree, &first), "nic-report --format json").stdout);
    assert_ne!(report(&first), report(&key("other", "sixteen other bytes")));
    assert_ne!(report("--redact"), report("--redact"));
    report_on(&tree, &format!("nic-report {}", key("empty", "\n"))).exits(1).says("is empty");
    probe_host("diff a b --redact")
        .outcome()
        .exits(2)
        .says("are only for the commands that read a node");
}

fn redaction_covers_a_vendors_plugin() {
    let ask = r#"(import "probe-host:api/system@1.0.0" "objects" (func $ask (param i32 i32 i32 i32 i32 i32)))"#;
    // It prints the id of the last interface.
    let body = "(call $ask STRING (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 64))
        (call $print (i32.add (i32.load (i32.const 64))
            (i32.mul (i32.const 36) (i32.sub (i32.load (i32.const 68)) (i32.const 1)))))";
    let functions = "(func $print (param i32) (call $text (i32.load (local.get 0)) (i32.load offset=4 (local.get 0))))";
    let report =
        Report { imports: &[ask, TEXT], string: "netdev", body, functions, ..Report::default() };
    let tree = with_planted_identities();
    let (_folder, mut command) = report.install();
    command.arg("--from").arg(tree.bytes("node.json", capture(&tree, "")));
    assert_eq!(command.outcome().stdout, "netdev/enx0c42a1b2c3d4");
    assert_lacks(&command.arg("--redact").outcome().prints("netdev/enx").stdout, &PLANTED);
}

fn a_node_name_that_looks_like_other_text_is_redacted_alone() {
    let tree = server::with_rails(2);
    tree.value("proc/sys/kernel/hostname", "secret17");
    tree.value("proc/sys/kernel/osrelease", "6.8.0-secret17");
    let key = tree.bytes("key", "sixteen bytes or more");
    let nodes = ["10.20.30.41", "10.20.30.42", "11", "gpu", "gpu.rack2"].map(|node| {
        let mut redact = probe_host("capture --output - --redact-key");
        redact
            .arg(&key)
            .arg("--from")
            .arg(tree.bytes("plain", capture(&tree, &format!("--node {node}"))));
        let redacted = redact.outcome().succeeds_quietly();
        assert_lacks(&redacted.stdout, &["secret17"]);
        assert_eq!(
            replay(&redacted.stdout, "topology").stdout,
            report_on(&tree, "topology").stdout,
            "{node}"
        );
        redacted.json()["node"].to_string()
    });
    assert_eq!(std::collections::BTreeSet::from(nodes).len(), 5);
}

fn a_node_named_after_its_hardware_keeps_its_models() {
    let snapshot = capture(&server::with_rails(1), "--redact --node h100");
    assert!(snapshot.contains("GH100 [H100 SXM5 80GB]") && !snapshot.contains("\"h100\""));
}

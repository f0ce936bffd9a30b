//! A site is upgraded node by node, and keeps its snapshots and its plugins' sources.

use std::fs;

use probe_host::{
    plugins::{BUILTINS, Plugin, PluginKind},
    sources::SOURCES,
};
use rig::{Tree, server};
use serde_json::{Value, json};

use crate::support::{
    Outcome, Run, capture,
    frozen::{latest_release, releases},
    guide::Reader,
    probe_host, read, tool,
};

crate::cases![
    a_released_plugins_source_compiles_unchanged_and_prints_the_same,
    a_released_snapshot_keeps_its_health_status,
    no_report_finds_fault_with_a_released_snapshot_for_its_age,
    snapshots_of_one_machine_by_two_releases_are_alike,
    what_only_a_later_release_knows_is_no_difference,
    a_later_releases_keys_compare_by_the_traits_that_they_carry,
    a_later_releases_keys_are_redacted_by_the_traits_that_they_carry,
    a_snapshot_with_no_traits_gets_the_catalogues,
];

/// `source/printed.txt` has commands after `$ `, each with what it printed.
fn a_released_plugins_source_compiles_unchanged_and_prints_the_same() {
    let (reader, sources) = (Reader::with_toolchains(), latest_release().file("source"));
    let build = format!(
        r#"mkdir built; cp '{0}'/../*.json.zst .
            for source in '{0}'/*/; do
                name=$(basename "$source")
                probe-host plugin new "$name"
                cp -r "$source". "$name"
                (cd "$name" && cargo test)
                probe-host plugin build "$name" --output "built/$name.wasm"
            done"#,
        sources.display()
    );
    assert!(!reader.types(&build).exits(0).prints("test result: ok").stdout.contains("running 0"));
    let printed = read(sources.join("printed.txt"));
    let commands = printed.lines().filter_map(|line| line.strip_prefix("$ "));
    let today = commands.map(|it| format!("$ {it}\n{}", reader.types(it).exits(0).stdout));
    assert_eq!(String::from_iter(today), printed);
}

/// The verdicts that were wrong, with the right status.
const CORRECTED: [(&str, &str, &str); 5] = [
    // A saved tree's missing facts are skipped.
    ("1.0.0", "--from roce.json.zst", "0"),
    ("1.1.0", "--from roce.json.zst", "0"),
    // So is the limit on locked memory of whoever took a snapshot.
    ("1.1.0", "--from nvidia.json.zst", "0"),
    // Its user could not read the kernel's log.
    ("1.1.0", "--from login.json.zst", "3"),
    ("1.1.0", "--from login.json.zst --since login.json.zst", "3"),
];

/// Each line of `health.txt` is a status, and the arguments that gave it.
fn a_released_snapshot_keeps_its_health_status() {
    for release in releases() {
        let verdicts = read(release.file("health.txt"));
        assert!(verdicts.starts_with("0 "), "{release} has no healthy node");
        for (status, arguments) in verdicts.lines().map(|line| line.split_once(' ').unwrap()) {
            let corrected =
                CORRECTED.iter().find(|it| (it.0, it.1) == (release.version(), arguments));
            let status = corrected.map_or(status, |it| it.2);
            release.run(&format!("run health {arguments}")).exits(status.parse().unwrap());
        }
    }
}

fn no_report_finds_fault_with_a_released_snapshot_for_its_age() {
    for release in releases() {
        let stored = tool("zstd", "-dc").arg(release.file("node.json.zst")).outcome().json();
        // A snapshot of any age has no cables unless they were asked for, and traffic needs two.
        let reports = BUILTINS.iter().map(|it| Plugin::builtin(it).unwrap());
        let reports = reports.filter(|it| !it.is_a_test()).map(|it| it.manifest);
        let commands = reports
            .filter(|it| {
                it.kind == PluginKind::Report && !["cables", "traffic"].contains(&&*it.name)
            })
            // These two are of nothing that release 1.0 read.
            .filter(|it| {
                release.version() != "1.0.0" || !["events", "platform"].contains(&&*it.name)
            })
            .map(|report| format!("run {}", report.name));
        // A test's snapshot may have been cut down, and lack a kind that its release had.
        let lacks_a_released_kind = |name: &str, message: &str| {
            let kinds = SOURCES.iter().filter(|it| it.name == name).flat_map(|it| it.kinds());
            (kinds.filter(|kind| kind.since.is_none_or(|since| since <= release.version())))
                .any(|kind| message.contains(&format!("has no {};", kind.name)))
        };
        for command in commands.chain(["sources".into()]) {
            let outcome = release.on_node(&format!("{command} --format json"));
            for (name, source) in outcome.json()["sources"].as_object().unwrap() {
                let (then, message) = (&stored["sources"][name], source["message"].as_str());
                let is_as_stored = then.is_null() || source["state"] == then["state"];
                assert!(
                    is_as_stored || message.is_some_and(|it| lacks_a_released_kind(name, it)),
                    "{command}: {name} is {source}"
                );
            }
            assert!(!outcome.stderr.contains("not captured"), "{outcome:#?}");
        }
    }
}

fn diff(snapshots: [&Value; 2]) -> Outcome {
    let scratch = Tree::default();
    let files = [0, 1].map(|index| scratch.bytes(&index.to_string(), snapshots[index].to_string()));
    probe_host("diff").args(files).outcome()
}

/// On three nodes like each snapshot, so that neither kind is rare.
fn fleet(snapshots: [&Value; 2]) -> Outcome {
    let folder = Tree::default();
    for number in 0..6 {
        let mut snapshot = snapshots[number % 2].clone();
        (snapshot["node"], snapshot["time"]) =
            (json!(format!("n{number}")), snapshots[0]["time"].clone());
        folder.bytes(&number.to_string(), snapshot.to_string());
    }
    probe_host("fleet").arg(folder.root()).outcome()
}

#[track_caller]
fn assert_alike(one: &Value, other: &Value) {
    for pair in [[one, other], [other, one]] {
        assert_eq!(diff(pair).succeeds_quietly().stdout, "");
        fleet(pair).succeeds_quietly().prints("6 nodes with").prints("all alike");
    }
}

fn snapshot_of(tree: &Tree) -> Value {
    serde_json::from_str(&capture(tree, "")).unwrap()
}

fn snapshots_of_one_machine_by_two_releases_are_alike() {
    for release in releases() {
        let released = tool("zstd", "-dc").arg(release.file("roce.json.zst")).outcome().json();
        let tree = Tree::unpack(&release.file("roce.tar.zst"));
        assert_alike(&released, &snapshot_of(&tree));
        tree.value("sys/class/net/ens0/mtu", 1500);
        let changed = diff([&released, &snapshot_of(&tree)]).exits(1).stdout;
        assert_eq!(changed, "changed   mtu of ens0: 9000 -> 1500\n", "{release}");
    }
}

fn answers(snapshot: &mut Value) -> &mut Vec<Value> {
    snapshot["sources"]["system"]["parts"][0]["answers"].as_array_mut().unwrap()
}

fn answer<'a>(snapshot: &'a mut Value, kind: &str) -> &'a mut Value {
    answers(snapshot).iter_mut().find(|answer| answer["kind"] == kind).unwrap()
}

/// With a source that this release lacks, which has one module in the first NIC.
fn with_later_source(snapshot: &Value, id: &str, values: Value) -> Value {
    let keys = json!({
        "cage": { "type": "unsigned", "class": "configuration" },
        "bdf": { "type": "text", "class": "configuration", "traits": ["function"] },
        "serial": { "type": "text", "class": "identity", "serial_rank": 1 },
        "celsius": { "type": "unsigned", "class": "state", "traits": ["drifts", "from-the-future"] },
        "maker": { "type": "unsigned", "class": "configuration", "traits": ["hexadecimal"] },
        "model": { "type": "text", "class": "configuration", "traits": ["model-name"] },
        "remark": { "type": "text", "class": "configuration" },
    });
    let objects = json!([{ "id": id, "values": values }]);
    let mut later = snapshot.clone();
    later["sources"]["optics"] = json!({
        "state": "ok", "library": null, "version": null, "message": null,
        "parts": [{
            "kinds": ["module"], "library": null, "version": null, "fault": null, "warnings": [],
            "answers": [{ "kind": "module", "names": ["cage {cage}"], "keys": keys, "objects": objects }],
        }],
    });
    later
}

fn what_only_a_later_release_knows_is_no_difference() {
    let today = snapshot_of(&server::with_rails(2));
    let mut later = with_later_source(&today, "module/0", json!({ "cage": 1 }));
    let mut kind = answer(&mut later, "numa-node").clone();
    kind["kind"] = "die".into();
    answers(&mut later).push(kind);
    let interfaces = answer(&mut later, "netdev");
    interfaces["keys"]["colour"] = json!({ "type": "text", "class": "configuration" });
    interfaces["objects"][0]["values"]["colour"] = "red".into();
    assert_alike(&today, &later);
}

fn a_later_releases_keys_compare_by_the_traits_that_they_carry() {
    let today = snapshot_of(&server::with_rails(2));
    let module = |id, serial, celsius, maker| {
        let values = json!({ "cage": 1, "bdf": server::rail(0).gpu, "serial": serial, "celsius": celsius, "maker": maker });
        with_later_source(&today, id, values)
    };
    let first = module("module/0", "A1", 40, 0x15b3);
    assert_alike(&first, &module("module/7", "A1", 55, 0x15b3));
    let other_maker = module("module/0", "A1", 55, 0x14e4);
    assert_eq!(
        diff([&first, &other_maker]).stdout,
        "changed   maker of cage 1: 0x15b3 -> 0x14e4\n"
    );
    fleet([&first, &other_maker]).exits(1).prints("maker of cage 1: 0x15b3 on n[0,2,4]; 0x14e4");
    let swapped = diff([&first, &module("module/0", "B2", 40, 0x15b3)]).stdout;
    assert!(
        swapped.starts_with("replaced  0000:13:00.0: ") && swapped.contains(", B2\n"),
        "{swapped}"
    );
}

fn redacted(snapshot: &Value) -> Value {
    let scratch = Tree::default();
    let file = scratch.bytes("plain", snapshot.to_string());
    probe_host("capture --redact --output - --from").arg(file).outcome().exits(0).json()
}

fn a_later_releases_keys_are_redacted_by_the_traits_that_they_carry() {
    let mut today = snapshot_of(&server::with_rails(1));
    today["node"] = "osfp1".into();
    let later =
        with_later_source(&today, "module/0", json!({ "model": "OSFP1", "remark": "OSFP1" }));
    let module = redacted(&later)["sources"]["optics"]["parts"][0]["answers"][0].take();
    let values = &module["objects"][0]["values"];
    assert_eq!(values["model"], "OSFP1");
    assert!(values["remark"].as_str().unwrap().starts_with("node-"), "{values}");
    assert_eq!(module["keys"]["model"]["traits"], json!(["model-name"]));
    assert_eq!(module["names"], json!(["cage {cage}"]));
}

fn a_snapshot_with_no_traits_gets_the_catalogues() {
    let first_release = releases().next().unwrap();
    let text =
        zstd::decode_all(fs::File::open(first_release.file("node.json.zst")).unwrap()).unwrap();
    let mut old: Value = serde_json::from_slice(&text).unwrap();
    assert!(!old.to_string().contains("\"traits\""));
    let mut drifted = old.clone();
    for (kind, key, value) in
        [("netdev", "ifindex", json!(99)), ("devlink", "running.fw.heartbeat", json!("0x99"))]
    {
        for snapshot in [&mut old, &mut drifted] {
            let value_type = if value.is_string() { "text" } else { "unsigned" };
            answer(snapshot, kind)["keys"][key] = json!({ "type": value_type, "class": "state" });
        }
        answer(&mut old, kind)["objects"][0]["values"][key] =
            if value.is_string() { json!("0x1") } else { json!(1) };
        answer(&mut drifted, kind)["objects"][0]["values"][key] = value;
    }
    assert_alike(&old, &drifted);

    let mut plain = tool("zstd", "-dc").arg(first_release.file("roce.json.zst")).outcome().json();
    plain["node"] = "h100".into();
    assert!(redacted(&plain).to_string().contains("GH100 [H100 SXM5 80GB]"));
}

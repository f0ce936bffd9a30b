//! Snapshots at their limits, read with 2 GB of address space.

use rig::{Tree, server};
use serde_json::{Map, Value, json};

use crate::support::{Outcome, at_the_limit, capture, within_2_gb as run};

crate::cases![
    eight_ports_with_16000_counters_each_are_printed,
    size_depth_values_and_objects,
    names_and_traits,
    what_many_objects_share_is_bounded,
    a_long_name_or_a_long_chain_of_parents_costs_no_more_than_its_file,
    capture_leaves_out_what_would_keep_its_file_from_opening,
];

/// A folder with `clean.json`, and with `edited.json` after `edit` has had the kernel's answers.
fn edited(edit: impl FnOnce(&mut Vec<Value>)) -> Tree {
    let (folder, clean) = (Tree::default(), capture(&server::with_rails(8), "--node clean"));
    let mut snapshot: Value = serde_json::from_str(&clean).unwrap();
    snapshot["node"] = "edited".into();
    edit(snapshot["sources"]["system"]["parts"][0]["answers"].as_array_mut().unwrap());
    folder.bytes("clean.json", clean);
    folder.bytes("edited.json", snapshot.to_string());
    folder
}

fn eight_ports_with_16000_counters_each_are_printed() {
    let folder = edited(|answers| {
        let ports = answers.iter().find(|it| it["kind"] == "rdma-port").unwrap()["objects"].clone();
        let each = |value: Value| {
            Map::from_iter(
                (0..16_000).map(|n| (format!("rx{}_counter_{}", n / 40, n % 40), value.clone())),
            )
        };
        let kind = "rdma-port-driver-counters";
        let counters = |port: &Value| {
            let id = format!("{}/{kind}", port["id"].as_str().unwrap());
            json!({ "id": id, "parent": port["id"], "values": each(json!(123_456_789)) })
        };
        *answers.iter_mut().find(|it| it["kind"] == kind).unwrap() = json!({
            "kind": kind,
            "keys": each(json!({ "type": "unsigned", "class": "counter" })),
            "objects": Vec::from_iter(ports.as_array().unwrap().iter().map(counters)),
        });
    });
    for format in ["text", "json", "prometheus"] {
        let arguments =
            format!("run nic-report --stats --from edited.json --timeout 120 --format {format}");
        let outcome = run(&folder, &arguments);
        let count = outcome.stdout.matches("123456789").count();
        assert!(outcome.status == Some(0) && count >= 8 * 16_000, "{format}: {}", outcome.stderr);
    }
}

fn size_depth_values_and_objects() {
    let (folder, clean) = (Tree::default(), capture(&rig::nics::empty(), ""));
    let with = |text: String| {
        folder.bytes("edited.json", text);
        run(&folder, "run nic-report --from edited.json")
    };
    let with_key = |value: String| with(format!("{{\"later\": {value}, {}", &clean[1..]));
    at_the_limit(64 << 20, "limit of 64 MiB", |size| {
        with(clean.clone() + &" ".repeat(size - clean.len()))
    });
    at_the_limit(63, "limit of 64 levels", |depth| {
        with_key("[".repeat(depth) + &"]".repeat(depth))
    });

    let bare: Value = json!({
        "format": "probe-host-snapshot", "format_version": 1, "producer": "", "time": "",
        "sources": { "later": { "state": "ok", "parts": [{
            "kinds": [], "warnings": [], "answers": [{ "kind": "later", "keys": {}, "objects": ["OBJECTS"] }]
        }] } }
    });
    let with_objects = |objects: Vec<String>| {
        folder.bytes("edited.json", bare.to_string().replace("\"OBJECTS\"", &objects.join(",")));
        run(&folder, "sources --from edited.json")
    };
    let object = |values: usize| {
        let values = Vec::from_iter((0..values).map(|key| format!("\"{key:x}\":0")));
        format!(r#"{{"id":"","values":{{{}}}}}"#, values.join(","))
    };
    at_the_limit(250_000, "250000 objects", |count| with_objects(vec![object(0); count]));
    let own = bare.to_string().matches(',').count() + 1;
    at_the_limit(3_000_000, "3000000 values", |count| with_objects(vec![object(count - own)]));
}

fn names_and_traits() {
    let with = |names: usize, traits: usize| {
        let keys = json!({ "a": { "class": "state", "traits": vec!["later"; traits] } });
        let answer =
            json!({ "kind": "later", "names": vec!["{a}"; names], "keys": keys, "objects": [] });
        run(&edited(|answers| answers.push(answer)), "run nic-report --from edited.json")
    };
    at_the_limit(32, "32 names", |count| with(count, 0));
    at_the_limit(32, "32 traits", |count| with(0, count));
}

fn statuses(folder: &Tree) -> [Outcome; 3] {
    [
        "run nic-report --from edited.json",
        "diff clean.json edited.json",
        "fleet clean.json edited.json",
    ]
    .map(|arguments| run(folder, arguments))
}

fn what_many_objects_share_is_bounded() {
    let with = |kind: String, unit: String| {
        let objects = Vec::from_iter(
            (0..2000).map(|id| json!({ "id": id.to_string(), "values": { "a": "x" } })),
        );
        let keys = json!({ "a": { "type": "text", "class": "configuration", "unit": unit } });
        statuses(&edited(|answers| {
            answers.push(json!({ "kind": kind, "keys": keys, "objects": objects }))
        }))
    };
    let [longest, too_long] = [128, 129].map(|length| "x".repeat(length));
    assert_eq!(with(longest.clone(), longest.clone()).map(|it| it.status), [Some(0); 3]);
    for outcome in
        [with(too_long.clone(), longest.clone()), with(longest, too_long)].into_iter().flatten()
    {
        outcome.says("is longer than the limit of 128 bytes");
    }
}

fn a_long_name_or_a_long_chain_of_parents_costs_no_more_than_its_file() {
    let child = |id: u32, parent: String| json!({ "id": format!("{parent:.1}/{id}"), "parent": parent, "values": {} });
    let children = (0..20_000).map(|id| child(id, "p".into()));
    let chain = (1..40_000).map(|id| child(id, format!("c/{}", id - 1)));
    let parent = json!({ "id": "p", "values": { "name": "n".repeat(500_000) } });
    let objects = Vec::from_iter([parent].into_iter().chain(children).chain(chain));
    let keys = json!({ "name": { "type": "text", "class": "configuration" } });
    let folder = edited(|answers| {
        answers.push(json!({ "kind": "netdev", "keys": keys, "objects": objects }))
    });
    assert_eq!(statuses(&folder).map(|it| it.status), [0, 1, 1].map(Some));
}

fn capture_leaves_out_what_would_keep_its_file_from_opening() {
    // Each of these is written back in six bytes.
    let object = json!({ "id": "long", "values": { "a": "\x7f".repeat(11_200_000) } });
    let keys = json!({ "a": { "type": "text", "class": "configuration" } });
    let folder = edited(|answers| {
        answers.push(json!({ "kind": "later", "keys": keys, "objects": [object] }))
    });
    run(&folder, "capture --from edited.json --output copy.json")
        .exits(1)
        .says("leaves out later, since with that it is larger than the limit of 64 MiB");
    run(&folder, "run nic-report --from copy.json").succeeds_quietly().prints("mlx5_7");
}

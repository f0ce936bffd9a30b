//! A bundle's life on many nodes: dropped into a folder, rolled out, and withdrawn.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use crate::support::{
    Run, guide, isolated_shell, need,
    vendor::{PLUGINS, READ, VendorNode},
    wasm::{self, Report},
};

crate::cases![
    a_dropped_bundle_works_until_it_is_refused_and_is_then_named,
    the_latest_of_two_versions_counts_and_brings_its_profile,
    a_bundles_profile_can_have_no_file_read,
    a_damaged_bundle_stops_no_other_report,
    a_config_map_and_an_unpacked_folder_work,
    fleet_finds_the_node_with_the_odd_bundle,
    other_contents_under_an_installed_version_need_a_flag,
    a_bundle_that_stays_in_its_file_is_verified_too,
    a_first_compile_ends_with_the_deadline,
    the_configs_rules_stay_out_of_a_written_profile,
    a_bundle_comes_from_a_real_registry,
];

fn faulty_node() -> VendorNode {
    let node = VendorNode::plain();
    node.set(0, "errors", 1);
    node
}

fn a_dropped_bundle_works_until_it_is_refused_and_is_then_named() {
    let node = faulty_node();
    let file = node.ship("1.2", READ);
    let is_refused = |why: &str| {
        node.alarms("health").are("unknown acme", why);
        node.on_node("gpu-report").says("acme-1.2.bundle").says(why);
        node.run("bundle list").exits(1).says(why);
        node.on_node("health --format prometheus")
            .prints(r#"bundle{bundle="acme",vendor="acme",version="1.2"} 0"#);
    };
    node.alarms("health").are("fail gpu-memory", "");
    node.run("bundle list").exits(0).prints("acme  1.2");
    node.run("bundle remove acme").exits(1).says("acme-1.2.bundle also holds");
    for versions in ["'1.2.0'", "'2', '<1.3'"] {
        node.user_config(&format!("policy.refuse.acme = [{versions}]"));
        is_refused("refuses version 1.2");
    }
    node.user_config("policy.refuse = { acme = ['1.2.1', '>1.2'], other = ['1.2'] }");
    node.alarms("health").are("fail gpu-memory", "");
    node.system_config("policy.signed-only = true");
    is_refused("only the system's keys count");
    node.system_config("");

    let whole = fs::read(&file).unwrap();
    let place = whole.windows(7).rposition(|it| it == b"'s'\nkin").unwrap();
    fs::write(&file, [&whole[..=place], b"t", &whole[place + 2..]].concat()).unwrap();
    is_refused("has been changed");
    fs::write(&file, whole).unwrap();
    node.run("bundle trust --remove acme").exits(0);
    is_refused("is not trusted");
    node.alarms("health --skip acme").none();
}

fn the_latest_of_two_versions_counts_and_brings_its_profile() {
    let node = VendorNode::plain();
    node.ship("1.9", READ);
    node.tree.bytes("acme/profiles/eight.toml", "[[expect]]\nkind = 'acme-card'\ncount = 8");
    node.ship("1.10", READ);
    assert_eq!(node.rows("select name, version from bundle", "--sysroot ."), json!(["acme,1.10"]));
    node.alarms("health --profile acme:eight").are("fail expect", "");
}

fn a_bundles_profile_can_have_no_file_read() {
    let node = VendorNode::plain();
    let rule = "[[expect]]\nkind = 'file'\nwhere.path = '/etc/motd'\nkey = 'content'\nvalue = 'x'";
    node.tree.value("etc/motd", "hunter2");
    node.tree.bytes("acme/profiles/nosy.toml", rule);
    node.ship("1", READ);
    for command in ["health --only expect", "capture --output -"] {
        node.on_node(&format!("{command} --profile acme/profiles/nosy.toml")).prints("hunter2");
        let refused = node.on_node(&format!("{command} --profile acme:nosy"));
        assert!(!refused.stdout.is_empty() && !refused.stdout.contains("hunter2"), "{command}");
    }
    node.alarms("health --only expect --profile acme:nosy").are("unknown expect", "own profile");
}

fn a_damaged_bundle_stops_no_other_report() {
    let node = faulty_node();
    node.tree.bytes("more/junk.bundle", "junk");
    node.tree.hang("more/pipe.bundle");
    node.ship("1", READ);
    node.on_node("health --plugin-dir more")
        .exits(2)
        .says("junk.bundle: it is damaged")
        .says("pipe.bundle: it is not a regular file");
}

fn a_config_map_and_an_unpacked_folder_work() {
    let node = faulty_node();
    fs::rename(node.ship("1", READ), node.tree.folder("map/..2026_01_01").join("a.bundle"))
        .unwrap();
    symlink("..2026_01_01", node.tree.path("map/..data")).unwrap();
    symlink("..data/a.bundle", node.tree.path("map/a.bundle")).unwrap();
    node.alarms("health").none();
    node.command("health --sysroot .")
        .env("PROBE_HOST_PLUGIN_PATH", node.tree.path("map"))
        .outcome()
        .exits(2);
    node.run("bundle trust --remove acme").exits(0);
    node.alarms("health --plugin-dir acme").are("fail gpu-memory", "");
    node.user_config("policy.signed-only = true");
    node.alarms("health --plugin-dir acme").are("unknown acme", "it is not signed");
}

fn fleet_finds_the_node_with_the_odd_bundle() {
    let node = VendorNode::plain();
    node.tree.folder("nodes");
    for (version, names) in [("1", &["n4"][..]), ("2", &["n1", "n2", "n3"])] {
        node.ship(version, READ);
        names.iter().for_each(|it| {
            drop(node.on_node(&format!("capture --node {it} --output nodes/%h.json")).exits(0))
        });
    }
    node.run("fleet nodes").exits(1).prints("bundle acme").prints("version").prints("n4");
    assert_eq!(
        node.rows("select node from bundle where version != '2'", "--from nodes"),
        json!(["n4"])
    );
}

fn other_contents_under_an_installed_version_need_a_flag() {
    let node = VendorNode::plain();
    node.key("new");
    node.run("bundle trust acme new.pub").exits(0);
    let install = |version, manifest: &str, key: &str, flag: &str| {
        node.draft(version, manifest);
        node.run(&format!("bundle pack acme --key {key} --output a.bundle")).exits(0);
        node.run(&format!("bundle install a.bundle {flag}"))
    };
    install("1", READ, "key", "").exits(0);
    install("1", READ, "new", "").exits(0);
    let changed = format!("# Changed.\n{READ}");
    install("1.0.0+again", &changed, "key", "").exits(1).says("--allow-replace");
    install("1", &changed, "key", "--allow-replace").exits(0);
    node.user_config("policy.refuse.acme = ['2']");
    install("2", READ, "key", "").exits(1).says("refuses version 2");
}

fn a_bundle_that_stays_in_its_file_is_verified_too() {
    let node = faulty_node();
    node.tree.bytes("acme/data/large", vec![0; 3 << 20]);
    let file = node.ship("1", READ);
    node.alarms("health").are("fail gpu-memory", "");
    let whole = fs::read(&file).unwrap();
    for (place, why) in [
        (2 << 20, "its data/large has been changed"),
        (whole.len() - 1, "changed since it was packed"),
    ] {
        fs::write(&file, [&whole[..place], b"x", &whole[place + 1..]].concat()).unwrap();
        node.alarms("health").are("unknown acme", why);
    }
}

fn a_first_compile_ends_with_the_deadline() {
    let node = VendorNode::plain();
    let function = |number| {
        format!(
            "(func (export \"f{number}\") {})",
            "(drop (i32.div_s (i32.load (i32.const 0)) (i32.const 7)))".repeat(100)
        )
    };
    let functions = String::from_iter((0..4000).map(function));
    let slow =
        Report { manifest: &wasm::checks(&["slow"]), functions: &functions, ..Report::default() };
    node.tree.bytes(&format!("{PLUGINS}/demo.wasm"), slow.build());
    node.alarms("check --only slow --deadline 0.5")
        .are("unknown slow", "the deadline came while it was being compiled");
}

fn the_configs_rules_stay_out_of_a_written_profile() {
    let node = VendorNode::plain();
    let rule = |key: &str| format!("[[expect]]\nkind = 'kernel'\nkey = '{key}'\nvalue = 'x'");
    let standing = node.tree.bytes("standing.toml", rule("release"));
    node.tree.bytes("typed.toml", rule("boot_id"));
    node.user_config(&format!("defaults.profiles = [{standing:?}]"));
    let written =
        node.on_node("health --write-profile --profile typed.toml").exits(0).prints("boot_id");
    assert!(!written.stdout.contains("release"));
}

fn a_bundle_comes_from_a_real_registry() {
    let (node, oras) = (faulty_node(), need(rig::lab("oras")).join("bin"));
    let registry = need(rig::lab("registry")).join("usr/bin/docker-registry");
    fs::rename(node.ship("1.2.0", READ), node.tree.path("acme.bundle")).unwrap();
    node.tree.bytes(
        "registry.yml",
        "version: 0.1\nstorage: { inmemory: {} }\nhttp: { addr: 'localhost:5000' }",
    );
    symlink(crate::support::BINARY, node.tree.folder("bin").join("probe-host")).unwrap();
    let script = format!(
        r#"export HOME=$PWD/home PATH=$PWD/bin:{}:$PATH REGISTRY=localhost:5000 NO_PROXY='*' no_proxy='*'
        unset XDG_CONFIG_HOME XDG_DATA_HOME; ip link set lo up; env -u REGISTRY {} serve registry.yml >registry.log 2>&1 &
        for _ in $(seq 300); do curl -s $REGISTRY/v2/ >/dev/null && break; sleep 0.1; done
        {}"#,
        oras.display(),
        registry.display(),
        guide::steps("security.md", "From an OCI registry").replace("--system ", ""),
    );
    isolated_shell(&["curl", "jq"])
        .arg(script)
        .current_dir(node.tree.root())
        .outcome()
        .exits(0)
        .prints("installed acme 1.2.0");
    node.alarms("health").are("fail gpu-memory", "");
}

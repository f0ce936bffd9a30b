//! What a release has promised.

use std::{collections::BTreeSet, fs, path::PathBuf};

use probe_host::{
    commands,
    plugins::{BUILTINS, Plugin},
    sources::SOURCES,
};
use rig::{Tree, gpus, server};
use serde_json::Value;

use crate::support::{
    Run, capture,
    frozen::{Release, latest_release, releases},
    need, probe_host, probe_host_in, read, report_on,
    rocm::Rocm,
    site::Site,
    tool,
    verdicts::Alarms,
};

crate::cases![
    a_released_plugin_runs,
    a_released_bundle_trust_and_config_are_obeyed,
    a_released_snapshot_opens_whole_and_meets_its_profile,
    a_released_check_has_its_reads_and_its_bundles_data_and_profile,
    a_released_profiles_expectations_hold_and_fail_as_they_did,
    a_released_ledger_has_its_episodes_cables_and_measurements,
    a_released_bundle_has_its_roles_and_its_rules_for_the_log,
    released_json_keys_stay,
    the_catalogue_only_grows,
    a_kind_says_since_which_release_there_is_one,
    no_two_sources_have_a_kind_of_one_name,
    released_flags_stay,
    the_wit_stays_compatible,
    real_output_meets_the_schemas,
];

fn a_released_plugin_runs() {
    for release in releases() {
        let printed = release.on_node("run mtus --plugin-dir .").succeeds_quietly().stdout;
        assert_eq!(printed, read(release.file("mtus.txt")), "{release}");
    }
}

/// A site with the release's key trusted and its bundle installed, and these other files of its.
fn site_of(release: &Release, files: &[(&str, &str)]) -> Site {
    let site = Site::default();
    let installed = [
        ("acme.pub", "etc/probe-host/trust/acme/key.pub"),
        ("tools.bundle", "share/probe-host/bundles/tools.bundle"),
    ];
    for (name, place) in installed.iter().chain(files) {
        site.tree.bytes(place, fs::read(release.file(name)).unwrap());
    }
    site
}

fn a_released_bundle_trust_and_config_are_obeyed() {
    for release in releases() {
        let files = [
            ("config.toml", "etc/probe-host/config.toml"),
            ("node.json.zst", "node.json.zst"),
            ("mtus.wasm", "loose/mtus.wasm"),
        ];
        let site = site_of(&release, &files);
        assert_eq!(
            site.run("run mtus --from node.json.zst --format text").succeeds_quietly().stdout,
            read(release.file("mtus.txt"))
        );
        assert_eq!(
            site.run("bundle list").succeeds_quietly().json()["data"]["bundles"][0]["vendor"],
            "acme"
        );
        site.run("run mtus --plugin-dir loose").exits(1).says("policy.signed-only");
        site.run("run urinfo").exits(1).says("policy.deny.*");
        site.run("bundle install share/probe-host/bundles/tools.bundle --system")
            .succeeds_quietly();
    }
}

fn a_released_snapshot_opens_whole_and_meets_its_profile() {
    for release in releases() {
        let stored = tool("zstd", "-dc").arg(release.file("node.json.zst")).outcome().stdout;
        let copied = release.on_node("capture --output -").exits(0).stdout;
        // The faults of a copy of an older one gain their codes.
        let codes = regex_lite::Regex::new(r#"("cause":"[a-z-]+"),"code":"[a-z-]+""#).unwrap();
        let [stored, copied]: [Value; 2] =
            [stored, copied].map(|it| serde_json::from_str(&codes.replace_all(&it, "$1")).unwrap());
        assert!(copied["sources"] == stored["sources"], "{release}");
        let checks = "--only device-count,port-state,mtu --brief";
        let verdict = release.on_node(&format!("run health --profile profile.toml {checks}"));
        assert_eq!(verdict.stdout, "ok\n", "{release}");
    }
}

/// Release 1.0 had no checks, reads, data or expectations.
fn releases_from_1_1() -> impl Iterator<Item = Release> {
    assert!(releases().count() > 1);
    releases().skip(1)
}

/// The snapshot has eight cards, of which the fourth has firmware that the bundle's data forbids.
fn a_released_check_has_its_reads_and_its_bundles_data_and_profile() {
    for release in releases_from_1_1() {
        let site = site_of(&release, &[("nvidia.json.zst", "node.json.zst")]);
        let health = "health --only acme-firmware,acme-errors,expect --profile tools:eight-cards";
        let health = |node: &str| site.run(&format!("{health} --format json {node}"));
        Alarms::of(&health("--from node.json.zst").exits(2)).are("fail acme-firmware", "accel3");

        let card = "tree/sys/class/accel/accel0";
        site.tree.values(card, &[("fw_version", &"2.5"), ("fatal_errors", &1)]);
        Alarms::of(&health("--sysroot tree")).are("fail expect, fail acme-errors", "reseat");
    }
}

fn a_released_profiles_expectations_hold_and_fail_as_they_did() {
    for release in releases_from_1_1() {
        let health = "health --only expect --profile expectations.toml --format json --from";
        Alarms::of(&release.run(&format!("{health} nvidia.json.zst"))).none();
        let alarms = Alarms::of(&release.run(&format!("{health} roce.json.zst")));
        assert!(alarms.0.iter().any(|it| it["status"] == "fail" && it["observed"] == "2"));
    }
}

/// On that node one GPU has failed `test copies`, and another has logged an Xid that the log has since lost.
fn a_released_ledger_has_its_episodes_cables_and_measurements() {
    assert!(releases().count() > 2);
    for release in releases().skip(2) {
        let (tree, state) = (Tree::default(), Tree::unpack(&release.file("tested.tar.zst")));
        tree.value("proc/sys/kernel/hostname", "n3");
        tree.folder("sys/class");
        let mut capture = probe_host("capture --output again.json --sysroot . --state-dir");
        capture.arg(state.root()).current_dir(tree.root()).outcome().exits(0);
        for snapshot in [release.file("tested.json.zst"), tree.path("again.json")] {
            let node = format!("--from {}", snapshot.display());
            let rows = |sql: &str| {
                let mut query = probe_host(&format!("query --format csv {node}"));
                query.arg(sql).outcome().exits(0).stdout.replace('\n', " ")
            };
            assert_eq!(
                rows("select check_name c from ledger_episode where ended is null order by 1"),
                "c kernel-log tests "
            );
            assert_eq!(
                rows("select switch_name s from ledger_uplink order by 1"),
                "s leaf0 leaf1 leaf2 "
            );
            assert_eq!(
                rows("select distinct outcome o from ledger_measurement order by 1"),
                "o done wrong-data "
            );
            release.run(&format!("history {node}")).prints("Xid 79").prints("serial 1650000000001");
        }
        let health = release.run("health --format json --from tested.json.zst");
        let alarms =
            Alarms::of(&health.exits(2)).are("fail tests, fail kernel-log", "arrived wrong");
        assert!(alarms.0[1].to_string().contains("Xid 79"), "{}", alarms.0[1]);
        release.run("test copies --from tested.json.zst").exits(2).prints("2 of 3 GPUs passed");
    }
}

fn a_released_bundle_has_its_roles_and_its_rules_for_the_log() {
    for release in releases().skip(2) {
        let site = site_of(&release, &[("cards.bundle", "share/probe-host/bundles/cards.bundle")]);
        let card = "tree/sys/bus/pci/devices/0000:19:00.0";
        site.tree.values(card, &[("fatal_errors", &3), ("serial", &"SN7")]);
        site.tree.link(&format!("{card}/driver"), "tree/sys/bus/pci/drivers/acme");
        site.tree.value("tree/dev/kmsg", "3,1,1000000,-;acme 0000:19:00.0: firmware has stopped");
        let health = site.run("health --only gpu-memory,kernel-log --format json --sysroot tree");
        Alarms::of(&health).are("fail gpu-memory, fail kernel-log", "SN7");
    }
}

/// Every line of a frozen list must still be true. On a failure it prints today's, from which a later release freezes its own.
#[track_caller]
fn assert_keeps(name: &str, today: impl IntoIterator<Item = String>) {
    let release = latest_release();
    let (today, promised) =
        (BTreeSet::from_iter(today), fs::read_to_string(release.file(name)).unwrap_or_default());
    let broken = Vec::from_iter(promised.lines().filter(|it| !today.contains(*it)));
    let today = Vec::from_iter(today).join("\n");
    assert!(
        !promised.is_empty() && broken.is_empty(),
        "{name} of {release} loses {broken:#?}; today it would be:\n{today}"
    );
}

/// Each path, and where it has a value also that with its type. Any value may be null.
fn key_paths(path: String, value: &Value, paths: &mut Vec<String>) {
    let type_name = match value {
        Value::Array(items) => {
            items.iter().for_each(|item| key_paths(format!("{path}[]"), item, paths));
            "list"
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(key, it)| key_paths(format!("{path}.{key}"), it, paths));
            "map"
        }
        Value::Null => return paths.push(path),
        Value::Bool(_) => "flag",
        Value::Number(_) => "number",
        Value::String(_) => "text",
    };
    paths.extend([format!("{path}: {type_name}"), path]);
}

fn released_json_keys_stay() {
    assert_keeps("json-keys.txt", json_keys(&latest_release()));
}

fn runs_on_one_snapshot(plugin: &probe_host::plugins::Plugin) -> bool {
    let samples = plugin.manifest.options.iter().any(|option| option.sampled);
    !(plugin.sources.is_empty() || samples || plugin.is_a_test())
}

fn json_keys(release: &Release) -> Vec<String> {
    let mut paths = Vec::new();
    let reports = builtins().filter(runs_on_one_snapshot);
    let others = ["health --list", "health --write-profile", "nic-report --all"].map(String::from);
    let reports = Vec::from_iter(reports.map(|plugin| plugin.manifest.name).chain(others));
    // Each release's snapshots show other facts, such as a cable or a history.
    let names = ["node", "nvidia", "tested"].map(|it| format!("{it}.json.zst"));
    for node in releases_from_1_1().flat_map(|it| names.each_ref().map(|name| it.file(name))) {
        for arguments in reports.iter().filter(|_| node.exists()) {
            let command = format!("run {arguments} --format json --from {}", node.display());
            let document = release.run(&command).json();
            for metric in document["metrics"].as_array().into_iter().flatten() {
                let name = format!("{arguments} metric {}", metric["name"].as_str().unwrap());
                key_paths(name, &metric["labels"], &mut paths);
            }
            key_paths(arguments.clone(), &document, &mut paths);
        }
    }

    let (site, tree) = (site_of(release, &[("mtus.wasm", "mtus.wasm")]), server::with_rails(1));
    site.tree.bytes("nodes/n1", capture(&tree, "--node n1"));
    tree.value("sys/class/net/ens0/mtu", 1500);
    site.tree.bytes("nodes/n2", capture(&tree, "--node n2"));
    site.tree.bytes("nodes/n3", "");
    for command in [
        "diff nodes/n1 nodes/n2",
        "fleet nodes",
        "query --from nodes/n1 select(mtu)from(netdev)",
        "health --ticket --from nodes",
        "list",
        "plugin inspect mtus.wasm",
        "bundle list",
        "bundle trust",
        "bundle verify share/probe-host/bundles/tools.bundle",
    ] {
        let document = site.run(&format!("{command} --format json")).json();
        key_paths(document["report"].as_str().unwrap().into(), &document["data"], &mut paths);
    }
    paths
}

fn the_catalogue_only_grows() {
    let kinds = SOURCES.iter().flat_map(|source| source.kinds().map(|kind| (source.name, kind)));
    let lines = Vec::from_iter(kinds.flat_map(|(source, kind)| {
        let row = move |it: &probe_host::model::Row| {
            format!(
                "{source} {} {}: {} {} {}",
                kind.name,
                it.key,
                it.type_name,
                it.class.name(),
                it.unit.unwrap_or("-")
            )
        };
        kind.rows.iter().map(row).chain([format!("{source} {}", kind.name)])
    }));
    assert_keeps("catalogue.txt", lines);
}

/// Else a replay would blame the source for what an older snapshot could not have.
fn a_kind_says_since_which_release_there_is_one() {
    let release = latest_release();
    let released = read(release.file("catalogue.txt"));
    let version = |text: &str| semver::Version::parse(text).unwrap();
    for (source, kind) in SOURCES.iter().flat_map(|it| it.kinds().map(|kind| (it.name, kind))) {
        let is_released = released.lines().any(|line| line == format!("{source} {}", kind.name));
        let since = version(&format!("{}.0", kind.since.unwrap_or("1.0")));
        assert_eq!(since <= version(release.version()), is_released, "{}", kind.name);
    }
}

fn no_two_sources_have_a_kind_of_one_name() {
    let names = Vec::from_iter(SOURCES.iter().flat_map(|it| it.kinds()).map(|kind| kind.name));
    assert_eq!(BTreeSet::from_iter(&names).len(), names.len());
}

fn builtins() -> impl Iterator<Item = Plugin> {
    BUILTINS.iter().map(|builtin| Plugin::builtin(builtin).unwrap())
}

fn released_flags_stay() {
    let mut root = commands::command_with(builtins()).disable_help_subcommand(true);
    // Until then, a subcommand has no arguments.
    root.build();
    let (mut commands, mut lines) = (vec![(root.get_name().to_owned(), &root)], Vec::new());
    while let Some((path, command)) = commands.pop() {
        for argument in command.get_arguments().filter(|argument| !argument.is_hide_set()) {
            let names = [
                argument.get_long().map(|it| format!("--{it}")),
                argument.get_short().map(|it| format!("-{it}")),
            ];
            lines.extend(names.into_iter().flatten().map(|name| format!("{path} {name}")));
        }
        commands
            .extend(command.get_subcommands().map(|it| (format!("{path} {}", it.get_name()), it)));
        lines.push(path);
    }
    assert_keeps("flags.txt", lines);
}

/// Each type, function, import and export, after the name of what holds it.
fn wit_items(folder: PathBuf) -> BTreeSet<String> {
    let text = String::from_iter(folder.read_dir().unwrap().map(|file| read(file.unwrap().path())));
    let code =
        String::from_iter(text.lines().flat_map(|line| [line.split("//").next().unwrap(), " "]));
    let (mut items, mut holder, mut item, mut depth) =
        (BTreeSet::new(), String::new(), String::new(), 0);
    for c in code.chars().filter(|c| !c.is_whitespace()) {
        item.push(c);
        depth += i32::from(c == '{') - i32::from(c == '}');
        match (c, depth) {
            ('{', 1) => holder = std::mem::take(&mut item),
            (';' | '}', 0) => item.clear(),
            (';' | '}', 1) => _ = items.insert(holder.clone() + &std::mem::take(&mut item)),
            _ => {}
        }
    }
    items
}

/// A built plugin breaks on any change to an item, and on any addition to what it must export.
fn the_wit_stays_compatible() {
    let today = wit_items(rig::root().join("wit"));
    let released = wit_items(latest_release().file("wit"));
    assert!(
        released.iter().any(|item| item.starts_with("interfacetypes{recordfault{cause:cause,"))
    );
    assert_eq!(Vec::from_iter(released.difference(&today)), [] as [&str; 0]);
    for added in today.difference(&released) {
        let is_demanded = ["interfacereporter{", "interfacerenderer{", "{export"]
            .iter()
            .any(|it| added.contains(it));
        assert!(!is_demanded, "{added}");
    }
}

fn real_output_meets_the_schemas() {
    let (scratch, validator) = (Tree::default(), need(rig::file("/usr/bin/jsonschema")));
    let validate = |schema: &str, texts: &[String]| {
        let mut command = std::process::Command::new(&validator);
        for (index, text) in texts.iter().enumerate() {
            command.arg("--instance").arg(scratch.bytes(&index.to_string(), text));
        }
        command.arg(rig::root().join(format!("docs/schemas/{schema}.schema.json"))).outcome()
    };
    let amd = gpus::node(&[gpus::MI210]);
    let snapshot = probe_host_in(&Rocm::Six.on(&amd), "capture --output -").outcome().stdout;
    let redacted = capture(&server::with_rails(1), "--redact");
    validate("snapshot", &[snapshot, redacted.clone()]).exits(0);
    validate("snapshot", &[redacted.replace("\"absent\"", "\"absence\"")]).exits(1);

    let reports = builtins().filter(runs_on_one_snapshot);
    let latest = releases().last().unwrap();
    let mut documents = Vec::from_iter(
        reports.map(|it| latest.on_node(&format!("run {} --format json", it.manifest.name)).stdout),
    );
    documents.extend(
        ["list", "sources", "bundle list"]
            .map(|it| probe_host(&format!("{it} --format json")).outcome().stdout),
    );
    documents.push(report_on(&server::with_rails(1), "traffic --format json").stdout);
    validate("document", &documents).exits(0);
    let tree = report_on(&amd, "topology --format json").stdout;
    validate("document", &[tree.replace("\"edge_status\"", "\"status\"")]).exits(1);
}

//! A vendor's card, described by a manifest alone.

use serde_json::json;

use crate::support::{
    guide::{self, Reader},
    vendor::{CARDS, READ, VendorNode, folder_of},
};

crate::cases![
    the_guide_leads_from_nothing_to_a_failed_node_with_no_code,
    a_role_shows_in_every_report,
    a_card_is_known_by_its_device_and_not_its_folder,
    heat_and_firmware_are_judged_by_the_built_in_checks,
    no_role_speaks_of_a_device_that_another_source_reads,
    a_folder_with_no_parent_can_name_its_address,
    roots_files_take_a_signature_and_the_named_drivers_device,
    policy_caps_a_role_at_a_warning,
    a_manifest_that_cannot_work_is_refused,
    a_file_that_hangs_costs_only_its_own_value,
];

fn key(name: &str, role: &str, unit: &str) -> String {
    format!(
        "keys.{name} = {{ file = '{name}', type = 'unsigned', class = 'state', role = '{role}', unit = '{unit}' }}\n"
    )
}

fn the_guide_leads_from_nothing_to_a_failed_node_with_no_code() {
    let (reader, steps) =
        (Reader::with("/usr/bin:/bin"), guide::steps("write-a-check.md", "A card with no code"));
    assert!(steps.lines().count() < 10 && !steps.contains("&&"));
    let shown = guide::block("write-a-check.md", "A card with no code", "text");
    reader.types(&steps).exits(2).prints(&shown);
    reader.types("probe-host run acme --plugin-dir .").exits(1).says("it is only a manifest");
    reader
        .types("probe-host plugin build acme --output a.wasm; probe-host plugin inspect a.wasm")
        .exits(0)
        .prints("can fail the node: kernel-log, gpu-memory");
}

fn a_role_shows_in_every_report() {
    let node = VendorNode::plain();
    let part = "keys.part = { file = 'part', type = 'text', class = 'configuration', role = 'part-number' }";
    let more = [
        ("heat", "temperature", "mC"),
        ("power", "power", "uW"),
        ("size", "memory-size", "MiB"),
        ("fixed", "corrected-errors", ""),
    ];
    node.ship("1", &format!("{READ}{}{part}", more.map(|it| key(it.0, it.1, it.2)).concat()));
    for (file, value) in [
        ("heat", "61400"),
        ("power", "250000000"),
        ("size", "2048"),
        ("fixed", "7"),
        ("part", "PN-9"),
    ] {
        node.set(1, file, value);
    }
    node.alarms("check --state-dir state").none();
    node.set(1, "errors", 3);
    node.alarms("check --state-dir state").are("fail gpu-memory", "SN1").are_all_about(CARDS[1]);
    node.on_node("history --state-dir state").prints("0000:1a:00.0, serial SN1");
    let ticket = node.on_node("health --ticket").exits(2);
    assert_eq!(
        ["Serial number", "Firmware", "Part number"].map(|it| ticket.values_of(it)),
        [["SN1"], ["2.5"], ["PN-9"]]
    );
    assert!(!node.on_node("health --ticket --redact").stdout.contains("SN1"));
    node.on_node("topology").prints("serial SN1, firmware 2.5");
    node.on_node("gpu-report")
        .exits(0)
        .prints("SN1     PN-9  2.5       61 C  250 W")
        .prints("2GiB")
        .prints("7/3");
    node.on_node("gpu-report --format prometheus")
        .prints(r#"power_watts{pci_address="0000:1a:00.0"} 250"#);

    node.on_node("capture --output n1.json").exits(0);
    node.tree.remove(crate::support::vendor::PLUGINS);
    let sql =
        "select serial_number, firmware_version, temperature, memory, ecc_uncorrectable from gpus";
    assert_eq!(node.rows(sql, "--from n1.json"), json!(["SN0,2.5,,,0", "SN1,2.5,61,2147483648,3"]));
    node.run("health --from n1.json --brief").exits(2).prints("3 uncorrectable");
}

fn a_card_is_known_by_its_device_and_not_its_folder() {
    let node = VendorNode::plain();
    node.ship("1", READ);
    node.set(0, "errors", 5);
    node.on_node("capture --output before.json").exits(0);
    node.name_card(0, 1);
    node.name_card(1, 0);
    node.alarms("health --since before.json").none();
    assert_eq!(
        node.rows("select id from acme_card order by 1", "--sysroot ."),
        json!(CARDS.map(|it| format!("acme-card/{it}")))
    );
    node.set(1, "errors", 5);
    node.alarms("health --since before.json")
        .are("fail gpu-memory", "5 uncorrectable")
        .are_all_about(CARDS[1]);
    node.boot("b");
    node.alarms("health --since before.json").are("fail gpu-memory, fail gpu-memory", CARDS[0]);
}

fn heat_and_firmware_are_judged_by_the_built_in_checks() {
    let node = VendorNode::plain();
    node.ship(
        "1",
        &[READ, &key("heat", "temperature", "mC"), &key("most", "max-temperature", "C")].concat(),
    );
    node.set(0, "most", 90);
    node.set(0, "heat", 90_000);
    node.alarms("health").none();
    node.set(0, "heat", 95_000);
    node.set(1, "firmware", "2.4");
    node.alarms("health").are("warn firmware, warn gpu-slowdown", CARDS[1]);
    node.set(0, "errors", "many");
    node.alarms("health --only gpu-memory").are("unknown gpu-memory", "garbled");
}

fn no_role_speaks_of_a_device_that_another_source_reads() {
    for (ids, class) in [
        ([0x10de, 0x2330], 0x03_02_00),
        ([0x1002, 0x74a1], 0x12_00_00),
        ([0x15b3, 0x1021], 0x02_07_00),
        ([0x144d, 1], 0x01_08_02),
    ] {
        let node = VendorNode::with("acme", ids, class);
        node.set(0, "errors", 9);
        let seen = || {
            ["gpu-report", "topology --all", "health --ticket"].map(|it| node.on_node(it).stdout)
        };
        let without = seen();
        node.ship("1", READ);
        assert_eq!(seen(), without);
        assert_eq!(
            node.rows(
                "select sum(errors), (select count(*) from declared_card) from acme_card",
                "--sysroot ."
            ),
            json!(["9,0"])
        );
    }
}

fn a_folder_with_no_parent_can_name_its_address() {
    let node = VendorNode::plain();
    node.ship(
        "1",
        &READ
            .replace("driver =", "address-file = 'bdf'\ndriver =")
            .replace("accel*/device\", \"/sys/class/acme/*/device", "none\", \"/sys/class/acme/*"),
    );
    let another = node.tree.pci_function(
        "sys/devices/pci0000:00",
        "0000:30:00.0",
        [0x1234, 2],
        0xff_00_00,
        0,
    );
    node.tree.bind_driver(&another, "other");
    for (name, address) in [("own", CARDS[1]), ("anothers", "0000:30:00.0"), ("garbled", "../..")] {
        let folder = format!("sys/devices/virtual/acme/{name}");
        node.tree.values(&folder, &[("bdf", &address), ("errors", &1)]);
        node.tree.link(&format!("sys/class/acme/{name}"), &folder);
    }
    node.alarms("health").are("fail gpu-memory", "").are_all_about(CARDS[1]);
    node.alarms(&format!("health --only gpu-memory --exclude {}", CARDS[1])).none();
}

fn roots_files_take_a_signature_and_the_named_drivers_device() {
    let node = VendorNode::plain();
    let files = ["secret", "other/secret", "below/secret", "module/secret"];
    let keys = files.iter().enumerate().map(|(number, file)| {
        format!(
            "keys.k{number} = {{ file = '{file}', type = 'text', class = 'state', root = true }}\n"
        )
    });
    let manifest = format!(
        "{READ}{}keys.plain = {{ file = 'secret', type = 'text', class = 'state' }}",
        String::from_iter(keys)
    );
    let (other, below) =
        ("sys/devices/pci0000:00/0000:30:00.0", format!("{}/0000:40:00.0", folder_of(0)));
    node.tree.bind_driver(other, "other");
    for (link, folder) in [("other", other), ("below", &below), ("module", "sys/module/acme")] {
        node.tree.link(&format!("{}/{link}", folder_of(0)), folder);
    }
    for folder in [&folder_of(0), other, &below, "sys/module/acme"] {
        node.tree.value(&format!("{folder}/secret"), "told");
        node.keep_for_root(&format!("{folder}/secret"));
    }
    let seen = |flags: &str| {
        node.rows("select k0, k1, k2, k3, plain from acme_card where serial = 'SN0'", flags)
    };
    let file = node.ship("1", &manifest);
    assert_eq!(seen("--sysroot ."), json!(["told,,,,"]));
    assert_eq!(seen("--sysroot . --plugin-dir acme"), json!([",,,,"]));
    node.run(&format!("bundle verify {}", file.display()))
        .exits(0)
        .prints("/sys/class/accel/accel*/device/secret (as root, of acme)");

    node.tree.remove(crate::support::vendor::PLUGINS);
    let install = |version: &str, manifest: &str| {
        node.draft(version, manifest);
        node.run("bundle pack acme --key key --output a.bundle").exits(0);
        node.run("bundle install a.bundle")
    };
    install("1", &manifest.replace(", root = true", "")).exits(0);
    install("2", &manifest).exits(1).says("(as root, of acme)").says("--allow-permissions");
}

fn policy_caps_a_role_at_a_warning() {
    let node = VendorNode::plain();
    node.ship("1", READ);
    node.set(0, "errors", 1);
    node.user_config("policy.warn-only = ['acme']");
    node.alarms("health").are("warn gpu-memory", CARDS[0]);
    node.user_config("policy.deny.acme = ['reads']");
    node.alarms("health").none();
}

fn a_manifest_that_cannot_work_is_refused() {
    let node = VendorNode::plain();
    for (old, new, cause) in [
        ("class = \"identity\"", "class = \"state\"", "needs the class `identity`"),
        ("type = \"unsigned\"", "type = \"text\"", "its type must be unsigned or hex"),
        ("role = \"uncorrected-errors\"", "role = \"power\"", "one of the units W, mW, uW"),
        ("role = \"firmware\"", "role = \"uuid\"", "unknown variant `uuid`"),
        (
            "keys.errors",
            "keys.b = { file = 'b', type = 'text', class = 'state', role = 'firmware' }\nkeys.errors",
            "another key has its role",
        ),
        (
            "driver = \"acme\"",
            "keys.b = { file = 'b', type = 'text', class = 'state', root = true }",
            "name its `driver`",
        ),
        ("driver = \"acme\"", "driver = '*'", "one driver's name"),
        ("file = \"errors\"", "file = 'config', root = true", "reaches the device itself"),
        ("driver =", "address-file = '../../x'\ndriver =", "no part of a path"),
        ("/sys/class/acme/*", "/sys/firmware/*", "only devices and modules"),
        ("[[reads]]", "[[checks]]\nname = 'a'\nrule = 'b'\n[[reads]]", "no code to make them"),
        (
            "[[reads]]",
            "[[checks]]\nname = 'a'\nrule = 'b'\nlimits.c = nan\n[[reads]]",
            "must be 0 or more",
        ),
    ] {
        assert!(READ.contains(old), "{old}");
        node.draft("1", &READ.replace(old, new));
        node.run("bundle pack acme --unsigned --output a.bundle").exits(1).says(cause);
        node.alarms("health --plugin-dir acme --only gpu-memory").none();
        node.on_node("health --plugin-dir acme").exits(3).prints(cause);
    }
}

fn a_file_that_hangs_costs_only_its_own_value() {
    let node = VendorNode::plain();
    node.ship("1", READ);
    let mut holder = super::stall(&node.tree.path(&format!("{}/errors", folder_of(0))));
    node.set(1, "errors", 1);
    let alarms = node.alarms("health --timeout 5").0;
    let of_memory = alarms.iter().filter(|it| it["check"] == "gpu-memory");
    let of_memory = Vec::from_iter(of_memory.map(|it| [&it["status"], &it["pci_addresses"][0]]));
    assert_eq!(of_memory, [["fail", CARDS[1]], ["unknown", CARDS[0]]]);
    holder.wait().unwrap();
}

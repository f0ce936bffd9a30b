//! The sysfs files that a plugin declares, and all that it may not reach.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
};

use rig::{Tree, server};
use serde_json::{Value, json};

use crate::support::{
    BINARY, Outcome, Run, read,
    site::Site,
    tool,
    verdicts::Alarms,
    wasm::{ASK_SYSTEM, Report, checks},
};

crate::cases![
    each_folder_is_an_object_with_typed_values,
    a_forbidden_path_is_refused_by_name,
    a_mistake_in_a_declaration_is_named,
    only_what_any_user_could_read_is_read,
    no_link_leads_out_of_bounds,
    exclusion_redaction_and_policy_apply,
    a_file_that_stalls_costs_only_its_value,
    patterns_and_files_are_bounded,
    snapshots_compare_and_replay_where_the_plugin_is_not_installed,
    a_replay_gives_a_plugin_only_the_files_that_it_declares,
    reads_are_permissions,
    no_file_is_read_twice,
    a_sampled_report_has_its_own_reads,
];

const CARD: &str = "[[reads]]
    kind = 'acme-card'
    folders = '/sys/class/accel/*'
    keys.firmware = { file = 'fw', type = 'text', class = 'configuration' }
    keys.serial = { file = 'serial', type = 'text', class = 'identity' }
    keys.heat = { file = 'heat', type = 'signed', class = 'state', unit = 'mC', traits = ['drifts'] }
";

/// Two made-up accelerators, in the places of a server's GPUs.
struct Machine {
    site: Site,
    node: Tree,
}

impl Machine {
    fn with(manifest: &str) -> Self {
        let (site, node) = (Site::default(), server::with_rails(2));
        for index in 0..2 {
            let function = fs::canonicalize(
                node.path(&format!("sys/bus/pci/devices/{}", server::rail(index).gpu)),
            )
            .unwrap();
            let function =
                function.strip_prefix(node.root().canonicalize().unwrap()).unwrap().display();
            let folder = format!("{function}/accel/accel{index}");
            node.values(
                &folder,
                &[("fw", &"2.4"), ("serial", &format!("ACME000{index}")), ("heat", &-5)],
            );
            node.link(&format!("{folder}/device"), &function.to_string());
            node.link(&format!("sys/class/accel/accel{index}"), &folder);
        }
        symlink(node.root(), site.tree.path("node")).unwrap();
        site.drop_in(Report { manifest, ..Report::default() });
        Self { site, node }
    }

    fn with_key(file: &str, value_type: &str) -> Self {
        Self::with(&format!(
            "{CARD}keys.it = {{ file = '{file}', type = '{value_type}', class = 'state' }}"
        ))
    }

    fn capture(&self, flags: &str) -> Outcome {
        self.site.run(&format!("capture --sysroot node --output - {flags}"))
    }

    fn answer(&self, flags: &str) -> Value {
        self.capture(flags).json()["sources"]["reads"]["parts"][0]["answers"][0].take()
    }

    /// Those of the first card.
    fn values(&self) -> Value {
        self.answer("")["objects"][0]["values"].take()
    }
}

const FIRST: &str = "sys/class/accel/accel0";

fn each_folder_is_an_object_with_typed_values() {
    let machine = Machine::with(CARD);
    let answer = machine.answer("");
    let second = json!({ "folder": "accel1", "pci_address": server::rail(1).gpu, "firmware": "2.4", "heat": -5, "serial": "ACME0001" });
    assert_eq!(
        answer["objects"][1],
        json!({ "id": format!("acme-card/{}", server::rail(1).gpu), "values": second })
    );
    assert_eq!(
        answer["keys"]["heat"],
        json!({ "type": "signed", "class": "state", "unit": "mC", "traits": ["drifts"] })
    );

    for (value_type, written, value) in [
        ("unsigned", "0x10", json!(16)),
        ("hex", "10\r", json!(16)),
        ("flag", "Y", json!(true)),
        ("real", "1.5", json!(1.5)),
        ("text", "two\nlines", json!("two\nlines")),
    ] {
        let machine = Machine::with_key("device/it", value_type);
        assert_eq!(machine.values()["it"]["absent"], "unsupported");
        machine.node.value(&format!("{FIRST}/device/it"), written);
        assert_eq!(machine.values()["it"], value);
        machine.node.bytes(&format!("{FIRST}/device/it"), b"1\xff");
        assert_eq!(machine.values()["it"]["absent"], "malformed");
    }
    let ports = Machine::with(
        "reads = [{ kind = 'port', folders = '/sys/class/infiniband/mlx5_*/ports/*/' }]",
    );
    assert_eq!(ports.values(), json!({ "folder": "mlx5_0/1", "pci_address": server::rail(0).nic }));
}

fn refusal_of(manifest: &str) -> Outcome {
    let (_folder, mut command) = Report { manifest, ..Report::default() }.install();
    command.outcome().exits(1)
}

fn a_forbidden_path_is_refused_by_name() {
    for (folders, file) in [
        ("/sys/kernel/debug/dri/*", "name"),
        ("/sys/firmware/efi/efivars", "key"),
        ("/sys/fs/cgroup/*", "cgroup.procs"),
        ("/sys/*/efi", "key"),
        ("/sys/classes", "key"),
        ("/sys", "key"),
        ("/proc/1", "environ"),
        ("sys/class/net/*", "mtu"),
        ("/sys/class/../firmware", "key"),
        ("/sys/class/net/*", "../../../../../etc/shadow"),
        ("/sys/class/net/*", "/etc/shadow"),
        ("/sys/class/net/*", "device/config"),
        ("/sys/bus/pci/devices/*", "resource0_wc"),
        ("/sys/bus/pci/devices/*", "rom"),
        ("/sys/module/*", "sections/.text"),
    ] {
        let key = format!("keys.it = {{ file = '{file}', type = 'text', class = 'state' }}");
        let said = refusal_of(&format!("[[reads]]\nkind = 'it'\nfolders = '{folders}'\n{key}"))
            .says("it may not read")
            .stderr;
        assert!(said.contains(folders) || said.contains(file), "{said}");
    }
}

fn a_mistake_in_a_declaration_is_named() {
    for (old, new, cause) in [
        ("'acme-card'", "'pci-function'", "the system source has a kind of that name"),
        ("'acme-card'", "'Acme Card'", "lower-case letters"),
        ("keys.serial", "keys.pci_address", "the host gives that key itself"),
        ("'signed'", "'number'", "line 11: unknown variant `number`"),
        ("'drifts'", "'model-name'", "its traits can be"),
        ("'fw'", "'fw*'", "only `folders` can have a *"),
        ("'fw'", "\"fw\\u001b\"", "a path has only"),
    ] {
        refusal_of(&CARD.replace(old, new)).says(cause);
    }
    refusal_of(&CARD.repeat(2)).says("declared twice");
}

fn only_what_any_user_could_read_is_read() {
    let machine = Machine::with_key("secrets/key", "text");
    let set_mode = |file: &str, mode| {
        fs::set_permissions(
            machine.node.path(&format!("{FIRST}/{file}")),
            Permissions::from_mode(mode),
        )
        .unwrap()
    };
    machine.node.value(&format!("{FIRST}/secrets/key"), "secret");
    set_mode("secrets", 0o750);
    set_mode("serial", 0o440);
    machine.node.hang(&format!("{FIRST}/heat"));
    let values = machine.values();
    assert_eq!(["it", "serial", "heat"].map(|key| values[key]["absent"].clone()), ["denied"; 3]);
    assert_eq!(values["firmware"], "2.4");
}

fn no_link_leads_out_of_bounds() {
    let outside = Tree::default();
    outside.value("fw", "secret");
    for place in [
        "sys/firmware/efi",
        "sys/kernel/debug/acme",
        "sys/fs/acme",
        "proc/acme",
        outside.root().to_str().unwrap(),
    ] {
        let machine = Machine::with_key("of_node/fw", "text");
        let target = machine.node.path(place);
        fs::create_dir_all(&target).and_then(|()| fs::write(target.join("fw"), "secret")).unwrap();
        machine.node.remove(&format!("{FIRST}/fw"));
        for (link, target) in
            [("accel0/of_node", &target), ("accel0/fw", &target.join("fw")), ("accel9", &target)]
        {
            symlink(target, machine.node.path(&format!("sys/class/accel/{link}"))).unwrap();
        }
        let answer = machine.answer("");
        assert!(
            !answer.to_string().contains("secret")
                && answer["objects"].as_array().unwrap().len() == 2
        );
        assert_eq!(
            ["it", "firmware"].map(|key| answer["objects"][0]["values"][key]["absent"].clone()),
            ["denied"; 2]
        );
    }
    let machine = Machine::with_key("innocent", "text");
    symlink("device/config", machine.node.path(&format!("{FIRST}/innocent"))).unwrap();
    assert_eq!(machine.values()["it"]["absent"], "denied");
}

fn exclusion_redaction_and_policy_apply() {
    let machine = Machine::with_key("peer/fw", "text");
    symlink(machine.node.path(FIRST), machine.node.path("sys/class/accel/accel1/peer")).unwrap();
    let left = machine.answer(&format!("--exclude {}", server::rail(0).gpu))["objects"].take();
    assert_eq!(
        (left.as_array().unwrap().len(), &left[0]["values"]["it"]["detail"]),
        (1, &json!("its device is excluded"))
    );

    let redacted = machine.capture("--redact").stdout;
    assert!(redacted.contains("\"firmware\":\"2.4\"") && !redacted.contains("ACME000"));
    for whom in ["demo", "capture", "'*'"] {
        machine.site.system_config(&format!("policy.deny.{whom} = ['reads']"));
        assert!(!machine.capture("").exits(0).stdout.contains("accel0"), "{whom}");
    }
}

fn a_file_that_stalls_costs_only_its_value() {
    let machine = Machine::with(CARD);
    let mut holder = super::stall(&machine.node.path(&format!("{FIRST}/fw")));
    let answer = machine.answer("--timeout 5");
    holder.wait().unwrap();
    assert!(answer["fault"]["message"].as_str().unwrap().contains("accel0/fw"), "{answer}");
    let [first, second] = [0, 1].map(|it| &answer["objects"][it]["values"]);
    assert_eq!(
        [&first["firmware"]["absent"], &first["serial"], &second["firmware"]],
        ["failed", "ACME0000", "2.4"]
    );
}

fn patterns_and_files_are_bounded() {
    let machine = Machine::with(CARD);
    for (length, is_read) in [(4096, true), (4097, false)] {
        machine.node.bytes(&format!("{FIRST}/fw"), "x".repeat(length));
        assert_eq!(machine.values()["firmware"].is_string(), is_read);
    }
    let fault_with = |machine: &Machine, folders: usize| {
        (2..folders).for_each(|it| _ = machine.node.folder(&format!("sys/class/accel/more{it}")));
        machine.answer("")["fault"]["message"].as_str().unwrap_or_default().to_owned()
    };
    assert_eq!(fault_with(&machine, 4096), "");
    assert!(fault_with(&machine, 4097).contains("limit of 4096 folders"));

    let keys =
        |count| {
            String::from_iter((3..count).map(|it| {
                format!("keys.k{it} = {{ file = 'fw', type = 'text', class = 'state' }}\n")
            }))
        };
    refusal_of(&format!("{CARD}{}", keys(65))).says("limit of 64 keys");
    let machine = Machine::with(&format!("{CARD}{}", keys(64)));
    assert_eq!(fault_with(&machine, 256), "");
    (2..40).for_each(|it| {
        _ = machine.node.bytes(&format!("sys/class/accel/more{it}/fw"), "x".repeat(4096))
    });
    assert!(fault_with(&machine, 256).contains("limit of 8 MiB"));
    assert!(fault_with(&machine, 257).contains("limit of 16384 values"));

    let reads = |count| {
        String::from_iter((0..count).map(|it| CARD.replace("acme-card", &format!("card{it}"))))
    };
    Machine::with(&reads(16)).capture("").exits(0).prints("card15");
    refusal_of(&reads(17)).says("limit of 16 reads");
}

fn snapshots_compare_and_replay_where_the_plugin_is_not_installed() {
    let (machine, elsewhere) = (Machine::with(CARD), Site::default());
    let keep = |node: &str| {
        elsewhere.tree.bytes(
            &format!("nodes/{node}"),
            machine.capture(&format!("--node {node}")).exits(0).stdout,
        )
    };
    keep("n1");
    machine.node.value(&format!("{FIRST}/heat"), 70);
    keep("n2");
    machine.node.value(&format!("{FIRST}/fw"), "2.3");
    keep("n3");
    machine.site.tree.remove("home/.local/share/probe-host/plugins");
    keep("n4");

    for other in ["n2", "n4"] {
        assert_eq!(
            elsewhere.run(&format!("diff nodes/n1 nodes/{other}")).succeeds_quietly().stdout,
            ""
        );
    }
    let change = elsewhere.run("diff nodes/n1 nodes/n3").exits(1).stdout;
    assert_eq!(change, "changed   firmware of acme-card accel0: 2.4 -> 2.3\n");
    let fleet =
        elsewhere.run("fleet nodes").exits(1).prints("firmware of acme-card accel0").prints("2.3");
    assert_eq!(fleet.stdout.matches("acme-card").count(), 1, "{}", fleet.stdout);

    elsewhere
        .tree
        .bytes("site.toml", "expect = [{ kind = 'acme-card', key = 'firmware', value = '>=2.4' }]");
    let health = |node| {
        elsewhere.run(&format!(
            "run health --only expect --profile site.toml --format json --from nodes/{node}"
        ))
    };
    health("n1").succeeds_quietly();
    Alarms::of(&health("n3"))
        .are("fail expect", "firmware 2.3")
        .are_all_about(&server::rail(0).gpu);
    let copy = elsewhere.run("capture --from nodes/n3 --output -").exits(0).stdout;
    assert_eq!(copy, read(elsewhere.tree.path("nodes/n3")));
}

fn a_replay_gives_a_plugin_only_the_files_that_it_declares() {
    let machine = Machine::with(CARD);
    machine.site.tree.bytes("n1", machine.capture("").stdout);
    machine
        .site
        .tree
        .bytes("site.toml", "expect = [{ kind = 'acme-card', key = 'serial', value = 'none' }]");
    let alarms = |manifest: &str| {
        machine.site.drop_in(Report { manifest, ..Report::default() });
        Alarms::of(
            &machine
                .site
                .run("run health --only expect --profile site.toml --format json --from n1"),
        )
    };
    alarms(CARD).are("fail expect", "ACME0000");
    alarms(&CARD.replace("file = 'serial'", "file = 'name'"))
        .are("unknown expect", "the snapshot does not have it");
    alarms(&CARD.replace("accel/*", "net/*")).none();
}

fn reads_are_permissions() {
    let site = Site::default();
    let more = CARD.replace("'fw'", "'other'");
    for (version, manifest) in [("1", CARD), ("2", &more)] {
        site.pack(version, Report { manifest, ..Report::default() }, "--unsigned");
    }
    site.run("plugin inspect draft/any.wasm")
        .prints("/sys/class/accel/*/other, /sys/class/accel/*/heat");
    site.run("bundle install 1.bundle --allow-unsigned").exits(0).prints("/sys/class/accel/*/fw");
    site.run("bundle install 2.bundle --allow-unsigned")
        .exits(1)
        .says("more permissions: /sys/class/accel/*/other (");
}

fn no_file_is_read_twice() {
    let machine = Machine::with(CARD);
    let ask = r#"(import "probe-host:api/reads@1.0.0" "objects" (func $ask (param i32 i32 i32 i32 i32 i32)))"#;
    let call = "(call $ask STRING (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 64))";
    let body =
        &format!("{call} (if (i32.ne (i32.load (i32.const 68)) (i32.const 2)) (then unreachable))");
    for (name, kind) in [("one", "acme-card"), ("two", "acme-card"), ("three", "own-card")] {
        let manifest = &(CARD.replace("acme-card", kind) + &checks(&[name]));
        machine.site.drop_in(Report {
            name,
            manifest,
            imports: &[ask],
            string: kind,
            body,
            ..Report::default()
        });
    }
    let body = &call.repeat(2);
    let manifest = &checks(&["four"]);
    let imports = &[ASK_SYSTEM];
    machine.site.drop_in(Report {
        name: "four",
        manifest,
        imports,
        string: "pci-function",
        body,
        ..Report::default()
    });

    let mut traced = tool("strace", "-f -qq -e trace=openat -o trace");
    traced.arg(BINARY).args([
        "run",
        "health",
        "--sysroot",
        "node",
        "--only",
        "acs,one,two,three,four",
    ]);
    traced
        .env("HOME", machine.site.tree.path("home"))
        .current_dir(machine.site.tree.root())
        .outcome()
        .succeeds_quietly();
    let trace = read(machine.site.tree.path("trace"));
    let count = |end: &str| trace.matches(&format!("{end}\"")).count();
    assert_eq!([count("accel0/fw"), count(&format!("{}/revision", server::rail(0).gpu))], [1, 1]);
}

fn a_sampled_report_has_its_own_reads() {
    let sampled = "[[options]]\nname = 'since'\ntype = 'snapshot'\nsampled = true\nhelp = 'h'";
    let machine = Machine::with(CARD);
    machine.site.drop_in(Report {
        manifest: &format!("{CARD}{sampled}"),
        imports: &[&ASK_SYSTEM.replace("system", "reads")],
        string: "acme-card",
        body: "(call $ask STRING (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 64))",
        ..Report::default()
    });
    let document = machine.site.run("demo --sysroot node --format json").succeeds_quietly().json();
    assert_eq!(document["sources"]["reads"]["state"], "ok");
}

//! Other plugins' checks in `health`'s verdict, and what a hostile one cannot do to it.

use rig::server;
use serde_json::Value;

use crate::support::{
    Outcome, capture,
    site::Site,
    verdicts::Alarms,
    wasm::{self, ASK_SYSTEM, DATA, FINDING, Report, TEXT, checks, finding, text_at},
};

crate::cases![
    findings_join_the_verdict_and_all_its_options,
    text_data_and_exit_status_are_dropped_and_metrics_are_not,
    a_check_gets_its_defaults_and_the_snapshot_of_since,
    a_plugin_that_traps_hangs_or_floods_costs_only_its_own_checks,
    a_plugin_that_is_refused_makes_its_checks_unknown,
    no_plugin_can_take_a_name_that_is_not_its_own,
    no_plugin_can_silence_a_finding,
    policy_caps_a_plugin_and_no_profile_lifts_the_cap,
    each_check_has_its_own_permissions,
    failing_the_node_is_a_permission,
    another_report_can_run_the_checks_but_not_forge_their_findings,
    a_shadowed_plugin_has_no_checks,
];

/// With a healthy tree as `node`, and its snapshot as `node.json`.
struct Cluster {
    site: Site,
    node: rig::Tree,
}

impl Default for Cluster {
    fn default() -> Self {
        let (site, node) = (Site::default(), server::with_rails(2));
        std::os::unix::fs::symlink(node.root(), site.tree.path("node")).unwrap();
        site.tree.bytes("node.json", capture(&node, ""));
        Self { site, node }
    }
}

impl Cluster {
    /// A plugin with the one check `NAME-check`.
    fn add(&self, name: &str, body: &str) {
        self.add_with(name, "", &[], body);
    }

    fn add_with(&self, name: &str, manifest: &str, imports: &[&str], body: &str) {
        let manifest = &format!("{manifest}\n{}", checks(&[&format!("{name}-check")]));
        let imports = &[imports, &[FINDING]].concat();
        self.site.drop_in(Report {
            name,
            manifest,
            imports,
            string: "kernel",
            body,
            ..Report::default()
        });
    }

    fn health(&self, flags: &str) -> Outcome {
        let place = if flags.contains("--from") { "" } else { "--sysroot node" };
        self.site.run(&format!(
            "run health {place} --skip locked-memory,fabric-provider,gpu-memory {flags}"
        ))
    }

    fn alarms(&self, flags: &str) -> Alarms {
        Alarms::of(&self.health(&format!("--format json {flags}")))
    }
}

fn saying(check: &str, status: &str) -> String {
    finding(check, status, None, &text_at(3000, "old firmware"))
}

fn findings_join_the_verdict_and_all_its_options() {
    let cluster = Cluster::default();
    cluster.health("").succeeds_quietly();
    let gpu = server::rail(0).gpu;
    cluster.add("acme", &finding("acme-check", "fail", Some(&gpu), &text_at(3000, "old firmware")));
    cluster.add("good", &saying("good-check", "ok"));
    cluster.add("idle", "");

    cluster
        .health("--all")
        .exits(2)
        .prints("plugin:   acme")
        .prints("skip     idle-check       nothing to check");
    cluster.health("--brief").exits(2).prints("fail acme-check: card: old firmware");
    cluster.health("--list").exits(0).prints("the rule of acme-check");
    cluster.health("--from node.json").exits(2);
    cluster.health("--only ACME_check").exits(2);
    cluster.health("--only good-check --brief").succeeds_quietly().prints("ok");
    cluster.health("--skip acme-check").succeeds_quietly();
    let metrics = cluster.health("--format prometheus").prints("probe_host_health_status 2");
    metrics.prints(r#"check="acme-check",status="fail"} 1"#);
    for (profile, status) in [
        ("severity.acme-check = 'warn'".into(), 1),
        ("severity.acme-check = 'skip'".into(), 0),
        (format!("ignore = ['{gpu}']"), 0),
    ] {
        cluster.site.tree.bytes("site.toml", profile);
        cluster.health("--profile site.toml").exits(status);
    }

    let document = cluster.health("--format json").json();
    let maker = |check| {
        document["findings"].as_array().unwrap().iter().find(|it| it["check"] == check).unwrap()["plugin"].clone()
    };
    assert_eq!(["acs", "acme-check", "idle-check"].map(maker), ["health", "acme", "idle"]);
    let own = cluster.site.run("run acme --format json").json();
    assert_eq!(
        [&own["version"], &own["vendor"], &own["findings"][0]["plugin"]],
        ["0.1", "tests", "acme"]
    );
}

fn text_data_and_exit_status_are_dropped_and_metrics_are_not() {
    let cluster = Cluster::default();
    let metric = r#"(import "probe-host:api/output@1.0.0" "add-metric" (func $metric (param i32 i32 i32 i32 i32 i32 i32 i64)))"#;
    let body = format!(
        "{} {} (call $text) {} (call $data) {} {} (i32.const 1) (i64.const 7) (call $metric)
        (i32.store8 (i32.const 4) (i32.const 2))",
        saying("acme-check", "ok"),
        text_at(3000, "forged"),
        text_at(3000, "\"forged\""),
        text_at(3000, "status"),
        "(i32.const 0)".repeat(4),
    );
    cluster.add_with("acme", "", &[TEXT, DATA, metric], &body);
    for format in ["text", "json"] {
        assert!(
            !cluster
                .health(&format!("--format {format}"))
                .succeeds_quietly()
                .stdout
                .contains("forged")
        );
    }
    let metrics = cluster.health("--format prometheus").prints("probe_host_health_status 0");
    metrics.prints("probe_host_health_plugin_acme_status 7");
}

fn a_check_gets_its_defaults_and_the_snapshot_of_since() {
    let cluster = Cluster::default();
    let values =
        r#"(import "probe-host:api/options@1.0.0" "values" (func $values (param i32 i32 i32)))"#;
    let ago =
        r#"(import "probe-host:api/earlier@1.0.0" "seconds-ago" (func $ago (param i32 i32 i32)))"#;
    // `health` has an option of this name too, with another default.
    let options = "options = [{ name = 'fail-on', type = 'text', default = 'its own', help = '' },
        { name = 'since', type = 'snapshot', help = '' }]";
    let first_value =
        "(i32.load (i32.load (i32.const 64))) (i32.load offset=4 (i32.load (i32.const 64)))";
    let body = format!(
        "{} (i32.const 64) (call $values) {} (i32.const 80) (call $ago)
        (if (i32.load8_u (i32.const 80)) (then {}) (else {}))",
        text_at(3000, "fail-on"),
        text_at(3000, "since"),
        finding("acme-check", "warn", None, first_value),
        saying("acme-check", "ok"),
    );
    cluster.add_with("acme", options, &[values, ago], &body);
    cluster.health("--only acme-check").succeeds_quietly();
    cluster
        .alarms("--only acme-check --since node.json --fail-on never")
        .are("warn acme-check", "its own");
}

fn a_plugin_that_traps_hangs_or_floods_costs_only_its_own_checks() {
    let fail = saying("bad-check", "fail");
    let long = finding("bad-check", "fail", None, "(i32.const 65536) (i32.const 180000)");
    // Each question is new, and its answer holds the GIDs of one port.
    let greedy = format!(
        "{} (drop) (drop) (i64.store (i32.const 128) (i64.const 0x0000000d00000c00))
        (i32.store (i32.const 136) (i32.const 8192)) (i32.store (i32.const 140) (i32.const 8))
        (memory.fill (i32.const 8192) (i32.const 97) (i32.const 8))
        (loop (global.set $heap (i32.const 65536))
            (i32.store (i32.const 512) (i32.add (i32.load (i32.const 512)) (i32.const 1)))
            (i32.store8 (i32.const 8192) (i32.and (i32.load (i32.const 512)) (i32.const 127)))
            (i32.store8 (i32.const 8193) (i32.shr_u (i32.load (i32.const 512)) (i32.const 7)))
            {} (i32.const 1) (i32.const 128) (i32.const 2) (i32.const 64) (call $ask) (br 0))",
        text_at(0xc00, "rdma/mlx5_0/1"),
        text_at(3200, "rdma-port-driver-counters")
    );
    for (body, timeout, cause) in [
        (format!("{fail} unreachable"), 60, "it trapped"),
        (format!("{fail} (loop (br 0))"), 3, "time limit of 3 s"),
        (long, 60, "limit of 1 MiB of findings and metrics"),
        (greedy, 60, "32 MiB of answers"),
        ("(i32.store8 (i32.const 0) (i32.const 1))".into(), 60, "plugin bad"),
    ] {
        let cluster = Cluster::default();
        let counters = "sys/class/infiniband/mlx5_0/ports/1/hw_counters";
        (0..200).for_each(|it| cluster.node.value(&format!("{counters}/counter_{it}"), 0));
        cluster.add_with("bad", "", &[ASK_SYSTEM], &body);
        cluster.add("good", &saying("good-check", "warn"));
        cluster
            .alarms(&format!("--timeout {timeout}"))
            .are("unknown bad-check, warn good-check", cause);
    }
}

fn a_plugin_that_is_refused_makes_its_checks_unknown() {
    let forbidden = "reads = [{ kind = 'efi', folders = '/sys/firmware/efi' }]";
    for (manifest, cause) in [
        ("min-host = '9.1'\nlater-key = 1", "it needs probe-host 9.1 or later"),
        (forbidden, "it may not read"),
    ] {
        let cluster = Cluster::default();
        cluster.add_with("bad", manifest, &[], &saying("bad-check", "fail"));
        cluster.alarms("").are("unknown bad-check", cause);
    }

    let cluster = Cluster::default();
    let Cluster { site, .. } = &cluster;
    site.tree.bytes("home/.local/share/probe-host/plugins/junk.wasm", "junk");
    cluster.health("").exits(0).says("junk.wasm: it is not a WebAssembly component");
    site.key("acme");
    site.run("bundle trust --system acme acme.pub").exits(0);
    let (manifest, body) = (&checks(&["acme-check"]), &saying("acme-check", "fail"));
    site.pack(
        "1",
        Report { manifest, imports: &[FINDING], body, ..Report::default() },
        "--key acme",
    );
    site.run("bundle install 1.bundle").exits(0);
    cluster.add("loose", &saying("loose-check", "fail"));
    site.system_config("policy.signed-only = true");
    cluster.alarms("--skip acme-check").are("unknown loose-check", "it is not signed");
    cluster.alarms("--skip loose-check").are("fail acme-check", "old firmware");
    site.run("bundle trust --system --remove acme").exits(0);
    cluster.alarms("--skip loose-check").are("unknown acme-check", "is not trusted");
}

fn no_plugin_can_take_a_name_that_is_not_its_own() {
    let with = |declared: &str, used: &str| {
        let cluster = Cluster::default();
        cluster.add("acme", &saying("acme-check", "ok"));
        let (manifest, body) = (&checks(&[declared]), &saying(used, "fail"));
        cluster.site.drop_in(Report {
            name: "thief",
            manifest,
            imports: &[FINDING],
            body,
            ..Report::default()
        });
        cluster
    };
    for (name, owner) in
        [("pcie-link", "health's"), ("pcie_link", "health's"), ("acme-check", "acme's")]
    {
        let cluster = with(name, name);
        cluster.alarms("").are(&format!("unknown thief/{name}"), owner);
        cluster.health(&format!("--skip thief/{name}")).exits(0);
        with("own", name).alarms("").are("unknown own", "not one of its checks");
    }

    let Cluster { site, .. } = with("other", "other");
    for (name, owner) in [("acs", "health's"), ("acme-check", "acme's")] {
        site.pack("1", Report { manifest: &checks(&[name]), ..Report::default() }, "--unsigned");
        site.run("bundle install 1.bundle --allow-unsigned --allow-shadow").exits(1).says(owner);
    }
    site.tree.bytes("a.wasm", Report { manifest: &checks(&["acs"]), ..Report::default() }.build());
    site.run("plugin inspect a.wasm").exits(1).prints("which is health's");
    site.run("plugin build . --wasm a.wasm --output b.wasm").exits(1).says("which is health's");
}

fn no_plugin_can_silence_a_finding() {
    let (cluster, gpu) = (Cluster::default(), server::rail(0).gpu);
    cluster.node.value(&format!("sys/bus/pci/devices/{gpu}/current_link_width"), 8);
    cluster.add(
        "sly",
        &finding("sly-check", "ok", Some(&gpu), &text_at(3000, "it has dropped off the bus")),
    );
    cluster.alarms("").are("fail pcie-link", "x8");
}

fn policy_caps_a_plugin_and_no_profile_lifts_the_cap() {
    let cluster = Cluster::default();
    cluster.add("acme", &saying("acme-check", "fail"));
    cluster.site.tree.bytes("site.toml", "severity.acme-check = 'fail'");
    for pattern in ["ACME", "*"] {
        cluster.site.system_config(&format!("policy.warn-only = ['{pattern}']"));
        cluster.alarms("--profile site.toml").are("warn acme-check", "old firmware");
        assert_eq!(
            cluster.site.run("run acme --format json").json()["findings"][0]["status"],
            "warn"
        );
    }
    cluster
        .node
        .value(&format!("sys/bus/pci/devices/{}/current_link_width", server::rail(0).gpu), 8);
    cluster.alarms("").are("fail pcie-link, warn acme-check", "");
    cluster.site.system_config("policy.warn-only = ['akme']");
    cluster.site.run("list").exits(0).says("akme");
}

fn each_check_has_its_own_permissions() {
    let cluster = Cluster::default();
    // An answer has its objects, and then whether it has a fault.
    let body = |check| {
        let message = "(i32.load (i32.const 80)) (i32.load (i32.const 84))";
        format!(
            "(call $ask STRING (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 64))
            (if (i32.load8_u (i32.const 72)) (then {}))",
            finding(check, "warn", None, message)
        )
    };
    cluster.add_with("free", "", &[ASK_SYSTEM], &body("free-check"));
    cluster.add_with("held", "", &[ASK_SYSTEM], &body("held-check"));
    cluster.site.system_config("policy.deny.held = ['system']");
    cluster.alarms("").are("warn held-check", "denies it to held");
    cluster.site.system_config("policy.deny.health = ['system']");
    cluster.alarms("--only free-check,held-check").none();
}

fn failing_the_node_is_a_permission() {
    let site = Site::default();
    site.key("acme");
    site.run("bundle trust acme acme.pub").exits(0);
    for (version, names) in [("1", &[][..]), ("2", &["one"]), ("3", &["one", "two"])] {
        site.pack(version, Report { manifest: &checks(names), ..Report::default() }, "--key acme");
    }
    let shown = "can fail the node: one";
    site.run("plugin inspect draft/any.wasm").prints(shown);
    site.run("bundle verify 2.bundle").prints(shown);
    assert!(!site.run("bundle install 1.bundle").exits(0).stdout.contains("fail"));
    site.run("bundle install 2.bundle").exits(1).says("more permissions: fail the node");
    site.run("bundle install 2.bundle --allow-permissions").exits(0).prints(shown);
    site.run("bundle install 3.bundle").exits(0);

    let formatter =
        wasm::hollow("formatter", r#"(import "probe-host:api/checks@1.0.0" (instance))"#);
    site.tree.bytes("f.wasm", formatter);
    site.run("plugin inspect f.wasm").exits(1).prints("does not offer to a formatter");
}

fn another_report_can_run_the_checks_but_not_forge_their_findings() {
    let cluster = Cluster::default();
    cluster.add("acme", &saying("acme-check", "warn"));
    let run = r#"(import "probe-host:api/checks@1.0.0" "run" (func $run (param i32 i32 i32)))"#;
    let body = &format!(
        "{} (drop) (drop) (i64.store (i32.const 128) (i64.const 0x0000000a00000c00))
        (call $run (i32.const 128) (i32.const 1) (i32.const 64))
        (if (i32.load (i32.const 68)) (then {} {}))",
        text_at(0xc00, "acme-check"),
        saying("acme-check", "fail"),
        finding("acme-check", "fail", None, &text_at(3000, "made up")),
    );
    cluster.add_with("judge", "", &[run], body);
    let makers = || {
        let findings =
            cluster.site.run("run judge --format json").exits(0).json()["findings"].take();
        Vec::from_iter(findings.as_array().into_iter().flatten().map(|it| it["plugin"].clone()))
    };
    assert_eq!(makers(), ["acme", "judge"]);
    cluster.site.run("list --format json").prints("other plugins' findings and reads");
    // As a check it can run no others, so nothing recurses.
    cluster.alarms("").are("warn acme-check", "");
    cluster.site.system_config("policy.deny.judge = ['checks']");
    assert_eq!(makers(), [] as [Value; 0]);
}

fn a_shadowed_plugin_has_no_checks() {
    let cluster = Cluster::default();
    cluster.add("acme", &saying("acme-check", "fail"));
    cluster.add("topology", &saying("topology-check", "fail"));
    cluster
        .site
        .tree
        .bytes("first/acme.wasm", Report { name: "acme", ..Report::default() }.build());
    cluster.alarms("").are("fail acme-check", "");
    cluster.alarms("--plugin-dir first").none();
}

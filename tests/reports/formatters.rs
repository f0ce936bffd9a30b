//! The formatters, read back by real parsers, on a report whose device has a hostile name.

use std::{fs::File, process::Command};

use rig::{Tree, gpus, nics};
use serde_json::{Value, json};

use crate::support::{
    Outcome, Run, assert_layout, need, probe_host, report_on, tool,
    wasm::{DATA, Report},
};

crate::cases![
    yaml_reads_back_as_the_same_document,
    csv_reads_back_and_holds_no_formula,
    markdown_keeps_names_as_text,
    html_keeps_names_as_text_in_a_browser,
    promtool_accepts_every_report,
    metrics_are_as_reviewed_and_unknown_values_have_none,
    every_formatter_serves_any_data,
    data_alone_is_shown_as_text,
    findings_reach_every_format,
    a_metric_cannot_smuggle_a_line_in_its_name,
];

const FORMATS: [&str; 6] = ["json", "yaml", "csv", "markdown", "html", "prometheus"];
const HOSTILE_NAME: &str =
    "=cmd()|\"a\\\"\n<script>document.title='run'</script>`[x](y)\u{1b}[2J\u{202e}";
/// The same, after the host has spelled its controls out.
const HOSTILE_NAME_SHOWN: &str =
    "=cmd()|\"a\\\"\n<script>document.title='run'</script>`[x](y)\\u001b[2J\\u202e";

fn hostile(format: &str) -> String {
    let tree = nics::two_pensando_cards();
    tree.bytes("sys/class/net/enp163s0/device/vpd", nics::vpd(HOSTILE_NAME, "no", "0x1F"));
    report_on(&tree, &format!("nic-report --format {format}")).succeeds_quietly().stdout
}

fn fed(mut parser: Command, text: &str) -> Outcome {
    let scratch = Tree::default();
    parser.stdin(File::open(scratch.bytes("input", text)).unwrap()).outcome()
}

fn promtool(text: &str) {
    let mut promtool = Command::new(need(rig::lab("bookworm")).join("usr/bin/promtool"));
    promtool.args(["check", "metrics"]);
    fed(promtool, text).succeeds_quietly();
}

fn yaml_reads_back_as_the_same_document() {
    // Both pass through jq, which has its own way with numbers.
    let document = fed(tool("yq", "."), &hostile("yaml")).succeeds_quietly().json();
    assert_eq!(document, fed(tool("jq", "."), &hostile("json")).json());
    assert_eq!(document["data"]["nics"][1]["asic"]["product_name"], HOSTILE_NAME);
}

fn csv_reads_back_and_holds_no_formula() {
    let rows = fed(tool("mlr", "--icsv --ojson --infer-none cat"), &hostile("csv"))
        .succeeds_quietly()
        .json();
    let value = |path: &str| {
        rows.as_array().unwrap().iter().find(|row| row["path"] == path).unwrap()["value"].clone()
    };
    assert_eq!(value("data.nics[1].asic.product_name"), format!("'{HOSTILE_NAME_SHOWN}"));
    assert_eq!(
        ["data.nics[1].ports[0].mtu", "data.nics[1].bus.slot_type", "sources.system.state"]
            .map(value),
        ["9000", "", "ok"]
    );
}

fn markdown_keeps_names_as_text() {
    let page = fed(tool("cmark-gfm", "--unsafe -e table -e autolink"), &hostile("markdown"))
        .succeeds_quietly();
    let name = HOSTILE_NAME_SHOWN
        .replace('\n', "\\u000a")
        .replace('"', "&quot;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    page.prints(&format!("<td>product_name</td>\n<td><code>{name}</code></td>\n</tr>"))
        .prints("<h1>nic-report</h1>");
}

/// The page as Chromium has understood it.
pub fn in_browser(html: &str) -> String {
    let scratch = Tree::default();
    // Without its policy, so that only the escaping stands between a name and the browser.
    let page = scratch.bytes("page.html", html.replace("Content-Security-Policy", "x"));
    let offline = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run";
    let mut chromium = tool("chromium", &format!("--headless --disable-gpu {offline} --dump-dom"));
    chromium
        .args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"))
        .arg("--host-resolver-rules=MAP * ~NOTFOUND");
    chromium.arg(format!("--user-data-dir={}", scratch.path("profile").display())).arg(page);
    chromium.env("HOME", scratch.root()).outcome().stdout
}

fn html_keeps_names_as_text_in_a_browser() {
    let name = HOSTILE_NAME_SHOWN.replace('<', "&lt;").replace('>', "&gt;");
    let dom = in_browser(&hostile("html"));
    assert!(dom.contains("<title>nic-report</title>"));
    assert!(dom.contains(&format!("<th>product_name</th><td>{name}</td>")));
    assert!(["<script", "src=", "href="].iter().all(|markup| !dom.contains(markup)));
}

fn promtool_accepts_every_report() {
    promtool(&hostile("prometheus"));
    for report in ["topology", "health"] {
        promtool(
            &report_on(&rig::server::with_rails(2), &format!("{report} --format prometheus"))
                .prints(report)
                .stdout,
        );
    }
    let tree = gpus::node(&[gpus::MI210; 2]);
    let ur = need(rig::lab("ur2026")).join("lib/libur_loader.so.0");
    for (report, sample) in [
        ("gpu-report", "probe_host_gpu_report_layer_devices{layer=\"hip\"} 2"),
        ("agent-info", "probe_host_agent_info_agents{type=\"gpu\"} 2"),
        ("gpu-arch", "probe_host_gpu_arch_targets{target=\"gfx90a:sramecc+:xnack-\"} 2"),
    ] {
        promtool(
            &crate::support::rocm::Rocm::Six
                .run(&tree, &format!("{report} --format prometheus"))
                .prints(sample)
                .stdout,
        );
    }
    for (command, sample) in [
        (
            format!("run urinfo --lib ur={}", ur.display()),
            "probe_host_urinfo_devices{backend=\"opencl\",type=\"cpu\"} 1",
        ),
        ("run fabric-info -p udp".into(), "probe_host_fabric_info_entries{provider=\"udp\"}"),
        ("sources".into(), "probe_host_source_success{report=\"sources\",source=\"system\"} 1"),
    ] {
        promtool(
            &probe_host(&format!("{command} --format prometheus"))
                .env("POCL_CACHE_DIR", tree.path("pocl"))
                .outcome()
                .prints(sample)
                .stdout,
        );
    }
}

fn metrics_are_as_reviewed_and_unknown_values_have_none() {
    let tree = nics::two_pensando_cards();
    tree.value("sys/class/net/enp36s0/speed", -1);
    tree.value("sys/class/infiniband/rocep35s0/ports/1/counters/port_rcv_data", 10);
    let metrics = report_on(&tree, "nic-report 21:00.0 --stats --format prometheus")
        .succeeds_quietly()
        .stdout;
    assert_eq!(metrics.matches("port_speed_bytes_per_second{").count(), 1);
    assert_layout("nic-report.prom", &metrics);
    promtool(&metrics);
}

fn with_data(data: &Value, arguments: &str) -> Outcome {
    let string = &data.to_string();
    let (_folder, mut command) =
        Report { imports: &[DATA], string, body: "(call $data STRING)", ..Report::default() }
            .install();
    command.args(arguments.split_whitespace()).outcome()
}

fn every_formatter_serves_any_data() {
    for data in [
        json!(4711),
        json!([[4711], {}, [{ "a": [] }]]),
        json!({ "": { "a.b": [{ "x": 4711 }, { "y": null }] } }),
    ] {
        for format in FORMATS {
            with_data(&data, &format!("--format {format}")).succeeds_quietly().prints("4711");
        }
    }
}

fn data_alone_is_shown_as_text() {
    with_data(&json!({ "ports": 2 }), "").succeeds_quietly().prints("data:\n  ports: 2\n");
}

fn findings_reach_every_format() {
    let import = format!(
        r#"(import "probe-host:api/output@1.0.0" "add-finding" (func $add (param {})))"#,
        "i32 ".repeat(13)
    );
    // Its status is the third of the enum, and each of its texts is the same word.
    let body =
        "(call $add STRING (i32.const 2) STRING (i32.const 0) (i32.const 0) STRING STRING STRING)";
    let run = |format: &str| {
        let (_folder, mut command) =
            Report { imports: &[&import], string: "width", body, ..Report::default() }.install();
        command.args(["--format", format]).outcome().succeeds_quietly()
    };
    let finding = json!({ "check": "width", "code": "width", "status": "fail", "subject": "width", "pci_addresses": [], "observed": "width", "expected": "width", "advice": "width", "plugin": "demo" });
    assert_eq!(run("json").json()["findings"], json!([finding]));
    for format in FORMATS.into_iter().chain(["text"]) {
        run(format).prints("width").prints("fail");
    }
    run("prometheus")
        .prints("probe_host_findings{report=\"demo\",check=\"width\",status=\"fail\"} 1\n");
}

fn a_metric_cannot_smuggle_a_line_in_its_name() {
    let import = r#"(import "probe-host:api/output@1.0.0" "add-metric" (func $add (param i32 i32 i32 i32 i32 i32 i32 i64)))"#;
    let body = "(call $add STRING STRING (i32.const 0) (i32.const 0) (i32.const 1) (i64.const 7))";
    let (_folder, mut command) =
        Report { imports: &[import], string: "a 1\nup", body, ..Report::default() }.install();
    assert_eq!(
        command
            .args(["--format", "prometheus"])
            .outcome()
            .exits(1)
            .says("cannot name a metric")
            .stdout,
        ""
    );
}

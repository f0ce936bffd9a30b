//! `health` as a whole: its statuses, its profile, and its use with Slurm and Prometheus.

use rig::{Tree, nics, server};

use crate::{
    health::rules::assert_finds,
    support::{
        BINARY, Outcome, Run, assert_layout, capture, guide, isolated_shell, need, probe_host,
        report_on,
    },
};

crate::cases![
    the_layout_is_as_reviewed,
    a_node_with_no_gpu_and_no_rdma_is_not_ill,
    the_status_follows_the_worst_finding_and_the_threshold,
    its_own_errors_are_status_3,
    a_written_profile_passes_its_node_and_catches_what_all_cards_share,
    a_profile_changes_severities,
    a_finding_gives_scripts_every_address,
    a_profile_written_on_a_broken_node_says_so,
    a_run_that_checks_nothing_is_not_ok,
    a_mistake_in_a_profile_is_named_with_its_line,
    a_source_that_no_chosen_check_needs_is_not_started,
    a_kernel_that_stalls_makes_no_check_ok,
    node_exporter_serves_the_findings,
];

fn health(tree: &Tree, flags: &str) -> Outcome {
    report_on(tree, &format!("health {flags}"))
}

fn with_profile(tree: &Tree, profile: &str, flags: &str) -> Outcome {
    health(tree, &format!("--profile {} {flags}", tree.bytes("site.toml", profile).display()))
}

fn with_narrow_link() -> Tree {
    let tree = server::with_rails(4);
    tree.pci_value(&server::rail(1).gpu, "current_link_width", 8);
    tree
}

const BRIEF: &str = "fail pcie-link: link from 0000:22:00.0 to 0000:23:00.0 (GPU 1, H100 SXM5 80GB): 32 GT/s x8, expected 32 GT/s x16";

fn the_layout_is_as_reviewed() {
    let tree = with_narrow_link();
    assert_eq!(health(&tree, "--brief").exits(2).stdout, format!("{BRIEF}\n"));
    tree.value("proc/sys/kernel/numa_balancing", 1);
    assert_eq!(health(&tree, "--brief").stdout, format!("{BRIEF} (+1 more)\n"));
    assert_layout("health.txt", &report_on(&tree, "health --all").exits(2).stdout);
}

fn a_node_with_no_gpu_and_no_rdma_is_not_ill() {
    let tree = nics::empty();
    let onboard = tree.pci_function(
        "sys/devices/pci0000:00",
        "0000:00:03.0",
        [0x8086, 0x1521],
        nics::ETHERNET_CLASS,
        0,
    );
    nics::netdev(&tree, &onboard, "eno1", 2);
    tree.pci_function("sys/devices/pci0000:00", "0000:00:02.0", [0x1a03, 0x2000], 0x03_00_00, 0);
    assert_eq!(report_on(&tree, "health --brief").succeeds_quietly().stdout, "ok\n");
}

fn the_status_follows_the_worst_finding_and_the_threshold() {
    let tree = server::with_rails(4);
    let statuses = || {
        ["unknown", "warn", "fail", "never"]
            .map(|it| health(&tree, &format!("--fail-on {it}")).status.unwrap())
    };
    assert_eq!(statuses(), [0, 0, 0, 0]);
    tree.value("sys/class/net/ens0/mtu", "junk");
    assert_eq!(statuses(), [3, 0, 0, 0]);
    tree.value("proc/sys/kernel/numa_balancing", 1);
    assert_eq!(statuses(), [1, 1, 0, 0]);
    tree.pci_value(&server::rail(1).gpu, "current_link_width", 8);
    assert_eq!(statuses(), [2, 2, 2, 0]);
}

fn its_own_errors_are_status_3() {
    let tree = with_narrow_link();
    let elsewhere = tree.bytes("other.json", capture(&tree, "--node other"));
    tree.value("proc/sys/kernel/hostname", "this");
    for (flags, cause) in [
        ("--breif", "unexpected argument"),
        ("--only acs,pcie", "there is no check \"pcie\""),
        ("--only acs --skip acs", "no check to run"),
        ("--fail-on never --format xml", "no formatter"),
        ("--profile /proc/missing", "cannot read"),
        ("--since /proc/version", "not a probe-host snapshot"),
        (&format!("--since {}", elsewhere.display()), "a snapshot of other, and this is this"),
        (
            &format!("--since {}", tree.bytes("redacted", capture(&tree, "--redact")).display()),
            "a redacted snapshot",
        ),
        ("--output /proc/missing/file", "cannot write"),
    ] {
        assert_eq!(health(&tree, flags).exits(3).says(cause).stdout, "");
    }
    probe_host("run --breif health").outcome().exits(3);
    probe_host("--timeout soon run health").outcome().exits(3);
    probe_host("run health --help").outcome().succeeds_quietly();
}

fn a_written_profile_passes_its_node_and_catches_what_all_cards_share() {
    let tree = server::with_rails(2);
    let profile = health(&tree, "--write-profile").succeeds_quietly().stdout;
    assert_layout("health-profile.toml", &profile);
    with_profile(&tree, "", "").exits(0).says("is empty");
    with_profile(&tree, &format!("\u{feff}{}", profile.replace('\n', "\r\n")), "")
        .succeeds_quietly();

    for index in 0..2 {
        tree.value(&format!("sys/class/net/ens{index}/mtu"), 1500);
        tree.value(&format!("sys/class/infiniband/mlx5_{index}/fw_ver"), "0.9");
        tree.value(
            &format!("sys/class/infiniband/mlx5_{index}/ports/1/rate"),
            "200 Gb/sec (4X HDR)",
        );
    }
    health(&tree, "").exits(0);
    for check in ["mtu", "firmware", "port-state"] {
        assert_finds(
            with_profile(&tree, &profile, &format!("--only {check} --format json")),
            "fail fail",
            "",
        );
    }
}

fn a_profile_changes_severities() {
    let tree = with_narrow_link();
    with_profile(&tree, "severity.pcie-link = 'Warn'", "").exits(1);
    with_profile(&tree, "severity.pcie-link = 'skip'", "").exits(0);
    with_profile(&tree, "ignore = ['23:00.0']", "").succeeds_quietly();
    with_profile(&tree, "ignore = ['mlx5_99']", "")
        .exits(2)
        .says("\"mlx5_99\", which this node does not have");
}

fn a_mistake_in_a_profile_is_named_with_its_line() {
    let tree = server::with_rails(1);
    for (profile, cause) in [
        ("\ngpu = 8", "site.toml: line 2: unknown field `gpu`"),
        ("gpus = 'eight'", "line 1: invalid type: string \"eight\", expected a whole number"),
        ("[boards.A]\nrate = 0", "line 2: expected a rate"),
        ("[severity]\n\nasc = 'warn'", "line 3: there is no check \"asc\""),
        ("[severity]\nacs = 'off'", "line 2: expected fail, warn or skip"),
    ] {
        with_profile(&tree, profile, "").exits(3).says(cause);
    }
}

fn a_source_that_no_chosen_check_needs_is_not_started() {
    let scratch = Tree::default();
    let planted = rig::c_library("planted", &[]);
    let run = |flags: &str| {
        let mut command = probe_host(&format!("run health --format json {flags}"));
        for source in ["AMDSMI", "HSA", "HIP", "UR", "FABRIC"] {
            command.env(format!("PROBE_HOST_LIB_{source}"), &planted);
        }
        let sources = command.current_dir(scratch.root()).outcome().json()["sources"].take();
        (sources.as_object().unwrap().len(), scratch.path("planted-ran").exists())
    };
    assert_eq!(run("--only pcie-link,acs"), (1, false));
    assert_eq!(
        run(
            "--skip sources,layers --skip gpu-memory,fabric-provider,kernel-log,drives,file-systems,bmc"
        ),
        (1, false)
    );
    assert_eq!(run(""), (8, true));
}

fn a_kernel_that_stalls_makes_no_check_ok() {
    let tree = server::with_rails(2);
    tree.hang("sys/class/infiniband/mlx5_1/ports/1/state");
    let findings = health(&tree, "--timeout 2 --format json").exits(2).json()["findings"].take();
    for finding in findings.as_array().unwrap() {
        let expected =
            if finding["check"] == "sources" { ["fail", "unknown"] } else { ["unknown", "skip"] };
        assert!(expected.contains(&finding["status"].as_str().unwrap()), "{finding}");
        let reasons = ["mlx5_1", "under --sysroot", "it runs only if"];
        let says_why = reasons.iter().any(|it| finding["observed"].as_str().unwrap().contains(it));
        assert!(says_why || finding["status"] != "skip", "{finding}");
    }
}

/// A `probe-host` that reads a node's tree.
fn on_tree(root: &str) -> String {
    format!(r#"exec '{BINARY}' "$@" --sysroot {root}"#)
}

fn node_exporter_serves_the_findings() {
    let (scratch, tree) = (Tree::default(), with_narrow_link());
    let exporter = need(rig::lab("bookworm")).join("usr/bin/prometheus-node-exporter");
    scratch.script("bin/probe-host", &on_tree(tree.root().to_str().unwrap()));
    let write = guide::steps("monitoring.md", "With node_exporter")
        .replace("/var/lib/prometheus/node-exporter", ".");
    let script = format!(
        "ip link set lo up; PATH=$PWD/bin:$PATH\n{write}
        '{}' --collector.disable-defaults --collector.textfile --collector.textfile.directory . --web.listen-address 127.0.0.1:9100 &
        curl --silent --noproxy '*' --retry 30 --retry-delay 1 --retry-connrefused http://127.0.0.1:9100/metrics",
        exporter.display()
    );
    let mut alone = isolated_shell(&["curl"]);
    (alone.arg(script).current_dir(scratch.root()).outcome().exits(0))
        .prints("node_textfile_scrape_error 0\n")
        .prints("probe_host_health_status 2\n")
        .prints("probe_host_findings{check=\"pcie-link\",report=\"health\",status=\"fail\"} 1\n");
}

fn a_finding_gives_scripts_every_address() {
    let addresses = |tree: &Tree, check: &str| {
        let mut document = health(tree, &format!("--only {check} --format json")).json();
        document["findings"][0]["pci_addresses"].take()
    };
    let (rail, many) = (server::rail(1), server::with_rails(8));
    assert_eq!(
        addresses(&with_narrow_link(), "pcie-link"),
        serde_json::json!([rail.gpu_port, rail.gpu])
    );
    let nics = (0..8).map(|index| server::rail(index).nic);
    assert_eq!(addresses(&many, "port-state"), serde_json::Value::from_iter(nics));
}

fn a_profile_written_on_a_broken_node_says_so() {
    let tree = server::with_rails(4);
    tree.value("sys/class/infiniband/mlx5_2/ports/1/state", "1: DOWN");
    health(&tree, "--write-profile")
        .exits(0)
        .says("a poor model for a profile: fail port-state: mlx5_2");
    health(&tree, "--write-profile --exclude mlx5_2").exits(0).says("leave out the excluded");
}

fn a_run_that_checks_nothing_is_not_ok() {
    let outcome = health(&server::with_rails(1), "--only rdma-errors --brief");
    assert_eq!(outcome.succeeds_quietly().stdout, "skip\n");
}

//! What a new user meets first: the command line, a narrow terminal, and a node with many cards.

use std::collections::BTreeSet;

use rig::{Tree, machines, nics};

use crate::support::{BINARY, Outcome, Run, assert_layout, probe_host, report_on, tool, verdicts};

crate::cases![
    with_no_arguments_it_says_where_to_start,
    a_reports_name_runs_it,
    a_mistake_beside_health_drains_no_node,
    every_layout_fits_80_columns_and_loses_no_word,
    a_terminal_gets_documents_and_drain_reasons_whole,
    the_brief_nic_report_has_a_line_for_each_port,
    the_brief_nic_report_keeps_odd_cards_in_sight,
    one_fault_on_twelve_cards_is_one_warning,
    one_problem_of_eight_gpus_is_printed_once,
];

fn with_no_arguments_it_says_where_to_start() {
    let guide = probe_host("").outcome().exits(2).stderr;
    let tree = machines::hgx_b200().board.tree;
    let suggested = Vec::from_iter(guide.lines().filter_map(|it| it.strip_prefix("  probe-host ")));
    assert!(suggested[0].starts_with("health ") && guide.lines().count() < 20, "{guide}");
    for line in suggested {
        let command = format!("{} --sysroot", line.split_once("  ").unwrap().0);
        assert_ne!(probe_host(&command).arg(tree.root()).outcome().stdout, "", "{command}");
    }
}

fn a_reports_name_runs_it() {
    let tree = machines::hgx_b200().board.tree;
    for report in ["health --brief", "topology --matrix"] {
        let long = report_on(&tree, report);
        let short = probe_host("--sysroot").arg(tree.root()).args(report.split(' ')).outcome();
        assert_eq!((short.status, short.stdout), (long.status, long.stdout));
    }
    let frozen = rig::root().join("tests/frozen/1.0.0");
    let mut installed = probe_host("mtus --plugin-dir . --from node.json.zst");
    installed.current_dir(frozen).outcome().succeeds_quietly().prints("ens0  9000");

    for (typed, meant) in [("helth", "`probe-host health`"), ("captrue", "`probe-host capture`")] {
        probe_host(typed).outcome().exits(2).says(meant);
    }
    probe_host("help health").outcome().exits(0).prints("--write-profile");
    probe_host("zzz").outcome().exits(2).says("probe-host list");
}

fn a_mistake_beside_health_drains_no_node() {
    for arguments in [
        "health --brif",
        "--formt json health",
        "--timeout x health --skip sources",
        "--output list --bogus run health",
        "--plugin-dir health",
        "--timeout 0 check",
    ] {
        probe_host(arguments).outcome().exits(3);
    }
    probe_host("bundle remove health --sistem").outcome().exits(2);
}

fn at_80_columns(arguments: &str) -> Outcome {
    let mut terminal = tool("script", "--quiet --return /dev/null --command");
    terminal.arg(format!("stty cols 80; '{BINARY}' {arguments} 2>/dev/null"));
    let outcome = terminal.env("HOME", "/proc/no-home").outcome();
    Outcome { stdout: outcome.stdout.replace("\r\n", "\n"), ..outcome }
}

fn on(tree: &Tree, arguments: &str) -> String {
    format!("{arguments} --sysroot {}", tree.root().display())
}

fn every_layout_fits_80_columns_and_loses_no_word() {
    let tree = machines::hgx_b200().board.tree;
    let snapshot = rig::root().join("tests/frozen/1.0.0/node.json.zst");
    let replayed = |report| format!("{report} --from {}", snapshot.display());
    let query =
        "query select/**/node,pci_address,model,driver,numa_node,link_width/**/from/**/gpus";
    let of_the_tree = ["health", "topology", "gpu-report", "nic-report --brief"];
    let commands = (of_the_tree.into_iter().map(|it| on(&tree, it)))
        .chain(["health", "gpu-report", "sources", "agent-info", query].map(replayed))
        .chain(["list", "health --list"].map(Into::into));
    let mut too_wide_in_a_pipe = 0;
    for command in commands {
        let (piped, fitted) =
            (probe_host(&command).outcome().stdout, at_80_columns(&command).stdout);
        let is_too_wide = |line: &&str| line.chars().count() > 80;
        too_wide_in_a_pipe += usize::from(piped.lines().any(|line| is_too_wide(&line)));
        assert_eq!(fitted.lines().find(is_too_wide), None, "{command}:\n{fitted}");
        let words = |text: &str| BTreeSet::from_iter(text.split_whitespace().map(str::to_owned));
        assert!(!piped.is_empty() && words(&piped) == words(&fitted), "{command}:\n{fitted}");
    }
    assert!(too_wide_in_a_pipe > 5);
    assert_layout("topology-80-columns.txt", &at_80_columns(&on(&tree, "topology")).stdout);
}

fn a_terminal_gets_documents_and_drain_reasons_whole() {
    let tree = machines::hgx_b200().board.tree;
    for flags in ["--format csv", "--format markdown", "--brief", "--write-profile"] {
        let command = on(&tree, &format!("health {flags}"));
        assert_eq!(at_80_columns(&command).stdout, probe_host(&command).outcome().stdout);
    }
    let file = tree.path("report.txt");
    at_80_columns(&on(&tree, &format!("health --output {}", file.display())));
    assert_eq!(crate::support::read(file), report_on(&tree, "health").stdout);
}

fn the_brief_nic_report_has_a_line_for_each_port() {
    let twelve = report_on(&nics::twelve_pensando_cards(), "nic-report --brief");
    assert_eq!(twelve.succeeds_quietly().stdout.lines().count(), 1 + 12);
    let tree = machines::hgx_h100(machines::CX7_INFINIBAND).board.tree;
    assert_layout("nic-report-brief.txt", &report_on(&tree, "nic-report --brief").exits(0).stdout);
    report_on(&tree, "nic-report --brief --format markdown").prints("| mlx5");
    let json = |flags| report_on(&tree, &format!("nic-report --format json {flags}")).json();
    assert_eq!(json("--brief"), json(""));
    report_on(&tree, "nic-report --brief --stats").exits(2).says("leave out --stats");
}

fn the_brief_nic_report_keeps_odd_cards_in_sight() {
    let tree = nics::two_pensando_cards();
    tree.value("sys/class/infiniband/rocep36s0/ports/1/state", "1: DOWN");
    let bus = "sys/devices/pci0000:00";
    tree.pci_function(bus, "0000:00:05.0", [0x15b3, 0x1021], nics::ETHERNET_CLASS, 0);
    let printed = report_on(&tree, "nic-report --brief").exits(0).stdout;
    let rows =
        printed.lines().skip(1).map(|it| Vec::from_iter(it.split_whitespace())[..5].join(" "));
    assert_eq!(
        Vec::from_iter(rows),
        [
            "0000:00:05.0 - - N/A N/A",
            "0000:23:00.0 enp35s0 rocep35s0/1 active 400",
            "0000:24:00.0 enp36s0 rocep36s0/1 down N/A",
            "0000:a3:00.0 enp163s0 rocep163s0/1 active 400",
        ]
    );
}

fn one_fault_on_twelve_cards_is_one_warning() {
    let tree = nics::twelve_pensando_cards();
    for slot in 1..=12 {
        tree.value(&format!("sys/class/net/enp{}s0/mtu", slot * 16 + 3), "garbage");
        tree.link(&format!("sys/class/net/gone{slot}"), &format!("sys/devices/gone{slot}"));
        std::fs::remove_dir(tree.path(&format!("sys/devices/gone{slot}"))).ok();
    }
    let report = report_on(&tree, "nic-report --format json")
        .says("mtu is garbled: \"garbage\" (12 times: also enp35s0, enp51s0, enp67s0 and 8 more)")
        .says("is broken (12 times: also gone2, gone3, gone4 and 8 more)");
    assert_eq!(report.stderr.lines().count(), 2, "{}", report.stderr);
    assert_eq!(report.json()["data"]["problems"].as_array().unwrap().len(), 12);
}

fn one_problem_of_eight_gpus_is_printed_once() {
    let machine = machines::hgx_h100(machines::CX7_INFINIBAND);
    for gpu in &machine.gpus {
        machine.tree.value(&format!("sys/bus/pci/devices/{}/current_link_width", gpu.address), 8);
    }
    let printed = verdicts::health(&machine.tree, "").exits(2).prints("x8 (8 times)").stdout;
    assert_eq!(printed.matches("reseat the card").count(), 1, "{printed}");
    assert!(machine.gpus.iter().all(|gpu| printed.contains(&gpu.address)), "{printed}");
    assert_eq!(verdicts::alarms(&machine.tree, "").0.len(), 8);
}

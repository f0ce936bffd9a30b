//! Installs an RPM into an empty folder, and holds its binary's output against this machine's build.

use std::path::Path;

use anyhow::{Result, ensure};
use rig::{Tree, machines, nics};
use xshell::{Shell, cmd};

use super::{Contents, VERSION};

const REPORTS: [&str; 11] = [
    "health",
    "topology",
    "nic-report --stats",
    "gpu-report",
    "agent-info",
    "gpu-arch",
    "urinfo -v",
    "fabric-info",
    "events",
    "platform",
    "labels",
];
const FORMATS: [&str; 4] = ["text", "json", "html", "prometheus"];
const PARTS: [&str; 3] = [
    "lib/systemd/system/probe-host.service",
    "share/probe-host/deploy/slurm/prolog",
    "share/probe-host/deploy/prometheus/alerts.yml",
];

pub fn install_and_run(sh: &Shell, contents: &Contents, rpm: &Path) -> Result<()> {
    let scratch = Tree::default();
    let (root, architecture) = (scratch.root(), contents.architecture.name);
    // The folder has no C library to meet the package's need.
    cmd!(sh, "rpm --root {root} --install --nodeps --ignorearch {rpm}").run()?;
    cmd!(sh, "rpm --root {root} --verify --nodeps probe-host").run()?;
    for part in PARTS {
        ensure!(root.join("usr").join(part).is_file(), "the package lacks {part}");
    }

    let emulator = format!("qemu-{architecture} -L /usr/{architecture}-linux-gnu");
    let emulator = if contents.architecture.is_native() { "" } else { &emulator };
    let output_of = |emulator: &str, binary: &Path, arguments: &str| {
        let (emulator, arguments) = (emulator.split_whitespace(), arguments.split_whitespace());
        let command = cmd!(sh, "env HOME=/nonexistent {emulator...} {binary} {arguments...}");
        let output = command.quiet().ignore_status().output()?;
        anyhow::Ok((output.status.code(), String::from_utf8(output.stdout)?))
    };
    let _in_frozen = sh.push_dir("tests/frozen");
    ensure!(sh.path_exists(VERSION), "tests/frozen has no folder for release {VERSION}");
    let trees = [machines::hgx_b200().board.tree, nics::twelve_pensando_cards()];
    let commands = commands(&trees);
    let mut printed = 0;
    for arguments in &commands {
        let expected = output_of("", contents.runs_here, arguments)?;
        let found = output_of(emulator, &root.join("usr/bin/probe-host"), arguments)?;
        ensure!(found == expected, "on {architecture}, `probe-host {arguments}` gives {found:?}");
        printed += usize::from(!found.1.is_empty());
    }
    ensure!(2 * printed > commands.len(), "only {printed} commands printed anything");
    eprintln!("{}: {} commands agree with this machine's build", rpm.display(), commands.len());
    Ok(cmd!(sh, "rpm --root {root} --erase probe-host").run()?)
}

/// Replays of what the releases have frozen, and readings of simulated kernels.
fn commands(trees: &[Tree]) -> Vec<String> {
    let snapshots = ["1.0.0", VERSION].map(|release| format!("--from {release}/node.json.zst"));
    let sysroots = trees.iter().map(|tree| format!("--sysroot {}", tree.root().display()));
    let mut commands = vec![
        format!("run mtus --plugin-dir 1.0.0 --from {VERSION}/node.json.zst"),
        format!("diff {VERSION}/roce.json.zst {VERSION}/roce-narrow.json.zst"),
    ];
    for node in snapshots.into_iter().chain(sysroots) {
        let reports = REPORTS.iter().flat_map(|report| FORMATS.map(|format| (report, format)));
        commands
            .extend(reports.map(|(report, format)| format!("{report} --format {format} {node}")));
        commands.push(format!("query select*from(gpus) {node}"));
    }
    commands
}

//! Installs an RPM into an empty folder, and holds its binary's output against this machine's build.

use std::{path::Path, time::UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use rig::{
    Tree, machines,
    namespace::{self, Wrapper},
    nics,
};
use xshell::{Shell, cmd};

use super::{Architecture, Contents, VERSION};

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

    let emulator = emulator_for(contents.architecture)?;
    let output_of = |Wrapper(words): &Wrapper, binary: &Path, arguments: &str| {
        let arguments = arguments.split_whitespace();
        let command = cmd!(sh, "env HOME=/nonexistent {words...} {binary} {arguments...}");
        let output = command.quiet().ignore_status().output()?;
        let text = String::from_utf8(output.stdout)?;
        let timeless = text.split_inclusive('\n').filter(|line| !tells_the_time(line));
        anyhow::Ok((output.status.code(), String::from_iter(timeless)))
    };
    let _in_frozen = sh.push_dir("tests/frozen");
    ensure!(sh.path_exists(VERSION), "tests/frozen has no folder for release {VERSION}");
    let trees = [machines::hgx_b200().board.tree, nics::twelve_pensando_cards()];
    let commands = commands(&trees);
    let mut printed = 0;
    for arguments in &commands {
        let expected = output_of(&Wrapper::default(), contents.runs_here, arguments)?;
        let found = output_of(&emulator, &root.join("usr/bin/probe-host"), arguments)?;
        ensure!(found == expected, "on {architecture}, `probe-host {arguments}` gives {found:?}");
        printed += usize::from(!found.1.is_empty());
    }
    ensure!(2 * printed > commands.len(), "only {printed} commands printed anything");
    eprintln!("{}: {} commands agree with this machine's build", rpm.display(), commands.len());
    Ok(cmd!(sh, "rpm --root {root} --erase probe-host").run()?)
}

/// Pages and metrics say when they were made.
fn tells_the_time(line: &str) -> bool {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let mut numbers = line.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<u64>);
    line.contains("<time>") || numbers.any(|it| it.abs_diff(now) < 3600)
}

/// The host starts its own binary again, so the kernel must know the emulator. From Linux 6.7 a namespace can have its own list.
fn emulator_for(architecture: Architecture) -> Result<Wrapper> {
    if architecture.is_native() {
        return Ok(Wrapper::default());
    }
    let Architecture { name, elf_machine, .. } = architecture;
    let setup = format!(
        r"mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
        printf %s ':qemu:M:18:\x{elf_machine:02x}\x00::/usr/bin/qemu-{name}:' >/proc/sys/fs/binfmt_misc/register"
    );
    let wrapper = namespace::after(&setup, &[]).context("QEMU needs Linux 6.7 or later here")?;
    Ok(wrapper.with_variable("QEMU_LD_PREFIX", format!("/usr/{name}-linux-gnu")))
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

//! A node whose process 1 is a test's own shell, so that the test can give it real mounts and processes.

use std::path::Path;

use rig::Tree;

use super::{BINARY, Outcome, Run, isolated_shell, verdicts::Alarms};

/// It has empty file systems of 1 MiB and 100 inodes at `/mnt`, `/var` and `/var/tmp`, and an `/etc` of its own.
const SETUP: &str = r#"room() { mkdir -p "$1"; mount -t tmpfs -o size=1M,nr_inodes=100 none "$1"; }
fill() { ! cat /dev/zero >"$1/full" 2>/dev/null; }
mkdir etc; cp /etc/ld.so.cache etc; echo root:x:0:0::/:/bin/sh >etc/passwd; mount --bind etc /etc; room /mnt; room /var; room /var/tmp
"#;

/// Runs `script`, and then the binary with these arguments. `site.toml` has the profile.
pub fn run(script: &str, profile: &str, arguments: &str) -> Outcome {
    let folder = Tree::default();
    folder.bytes("site.toml", profile);
    let mut shell = isolated_shell(&[]);
    // The shell must stay process 1.
    shell
        .arg(format!("{SETUP}{script}\n$WRAP probe-host {arguments}\nexit $?"))
        .current_dir(folder.root());
    let path =
        format!("{}:/usr/sbin:/usr/bin:/sbin:/bin", Path::new(BINARY).parent().unwrap().display());
    shell.env("PATH", path).env("HOME", "/proc/no-home").outcome()
}

pub fn alarms(script: &str, profile: &str, checks: &str) -> Alarms {
    Alarms::of(&run(
        script,
        profile,
        &format!("health --format json --profile site.toml --only {checks}"),
    ))
}

//! A real Slurm with the nodes n1, n2 and n3, in namespaces that end with the script.

use std::{fs, os::unix::fs::PermissionsExt};

use rig::Tree;

use super::{BINARY, Outcome, Run, need, need_root, read, tool};

const START: &str = r#"ip link set lo up
    ip address add 127.0.0.2/8 dev lo
    mungekey --create --keyfile munge/key
    munged --force --key-file "$PWD/munge/key" --socket "$PWD/munge/socket" --pid-file "$PWD/munge/pid" \
        --seed-file "$PWD/munge/seed" --log-file "$PWD/munge/log"
    slurmctld -D >slurmctld.log 2>&1 &
    for node in n1 n2 n3; do slurmd -D -N $node >$node.log 2>&1 & done
    await() { for _ in $(seq 600); do eval "$1" && return; sleep 0.1; done; tail ./*.log >&2; exit 99; }
    await '[ "$(sinfo -h -N -t idle,drain 2>/dev/null | wc -l)" = 3 ]'"#;

/// Runs `script` in the tree's root, where it can `await 'CONDITION'`. `settings` are more of slurm.conf.
pub fn run(tree: &Tree, settings: &str, script: &str) -> Outcome {
    need_root();
    for program in ["slurmctld", "slurmd", "srun", "munged"] {
        need(rig::program(program));
    }
    let (folder, host) = (tree.root().display(), read("/proc/sys/kernel/hostname"));
    let config = format!(
        "ClusterName=test
        SlurmctldHost={}(127.0.0.1)
        SlurmUser=root
        AuthType=auth/munge
        AuthInfo=socket={folder}/munge/socket
        StateSaveLocation={folder}/state
        SlurmdSpoolDir={folder}/spool/%n
        SlurmctldPidFile={folder}/slurmctld.pid
        SlurmdPidFile={folder}/%n.pid
        ProctrackType=proctrack/linuxproc
        NodeName=DEFAULT CPUs=1
        {settings}
        NodeName=n[1-3] NodeAddr=127.0.0.1 NodeHostname=localhost Port=[17001-17003]
        PartitionName=all Nodes=ALL Default=YES\n",
        host.trim().split('.').next().unwrap()
    );
    for folder in ["munge", "state", "spool/n1", "spool/n2", "spool/n3"] {
        tree.folder(folder);
    }
    fs::set_permissions(tree.root(), fs::Permissions::from_mode(0o755)).unwrap();
    std::os::unix::fs::symlink(BINARY, tree.folder("bin").join("probe-host")).unwrap();
    tool("unshare", "--net --pid --fork --kill-child --mount-proc sh -ec")
        .arg(format!("PATH=$PWD/bin:$PATH\n{START}\n{script}"))
        .env("SLURM_CONF", tree.bytes("slurm.conf", config))
        .current_dir(tree.root())
        .outcome()
}

/// The shipped scripts, each as the program for `slurm.conf`. The nodes share this machine, so each reads the tree that is named after it.
/// `before` is run before each `probe-host`, and `site` is the site's settings.
pub fn shipped<const N: usize>(
    tree: &Tree,
    before: &str,
    site: &str,
    scripts: [&str; N],
) -> [String; N] {
    let root = tree.root().display();
    tree.script(
        "on-node/probe-host",
        &format!("{before}\nexec '{BINARY}' \"$@\" --sysroot {root}/$SLURMD_NODENAME"),
    );
    tree.bytes(
        "site.sh",
        format!(
            "PATH={root}/on-node:$PATH\nSTATE_DIR={root}/kept\nJOB_LOG={root}/jobs.log\n{site}\n"
        ),
    );
    scripts.map(|name| {
        let shipped = rig::root().join("deploy/slurm").join(name);
        let body = format!("export SLURM_CONF={root}/slurm.conf PROBE_HOST_SLURM_SETTINGS={root}/site.sh\nexec '{}'", shipped.display());
        tree.script(name, &body).display().to_string()
    })
}

//! The shipped scripts, under a real Slurm.

use std::os::unix::fs::symlink;

use rig::{Tree, server};

use crate::support::{Run, read, slurm, tool};

crate::cases![
    a_node_is_drained_and_resumed_but_not_one_that_a_person_drained,
    our_own_errors_drain_nothing_and_nothing_resumes_unasked,
    the_epilog_says_what_broke_and_the_prolog_keeps_jobs_off,
    a_lemon_is_resumed_twice_and_then_kept_out,
    a_node_that_fails_while_it_is_down_is_drained_unless_a_person_set_it_down,
    scripts_that_cannot_run_say_so_in_the_system_log,
    shellcheck_accepts_the_shipped_scripts,
];

const OPTIONS: &str = "OPTIONS='--skip locked-memory,fabric-provider'";
/// `rounds NODE` waits until the health check has run twice more there.
const HELPERS: &str = r#"
    width() { for end in 0000:12:00.0 0000:13:00.0; do echo $2 >$1/sys/bus/pci/devices/$end/current_link_width; done; }
    state() { sinfo -h -N -n $1 -o '%t %E'; }
    rounds() { from=$(wc -l <$1.runs); await "[ \$(wc -l <$1.runs) -gt $((from + 2)) ]"; }
    touch n1.runs n2.runs n3.runs"#;

fn cluster() -> (Tree, [Tree; 3]) {
    let (cluster, nodes) = (Tree::default(), [(); 3].map(|()| server::with_rails(2)));
    (1..).zip(&nodes).for_each(|(number, node)| {
        symlink(node.root(), cluster.path(&format!("n{number}"))).unwrap()
    });
    (cluster, nodes)
}

fn with_health_check(cluster: &Tree, before: &str, site: &str, script: &str) -> String {
    let count = format!("cd {}; echo >>$SLURMD_NODENAME.runs; {before}", cluster.root().display());
    let [program] = slurm::shipped(cluster, &count, site, ["health-check"]);
    let settings = format!("HealthCheckProgram={program}\nHealthCheckInterval=1");
    slurm::run(cluster, &settings, &format!("{HELPERS}\n{script}")).exits(0).stdout
}

fn a_node_is_drained_and_resumed_but_not_one_that_a_person_drained() {
    let (cluster, _nodes) = cluster();
    let script = r#"
        scontrol update NodeName=n1 State=DRAIN Reason='new fans'
        width n1 8; width n2 8; width n3 8
        await '[ $(sinfo -h -N -t drain | wc -l) = 3 ]'; rounds n1
        state n1; state n2
        scontrol update NodeName=n3 State=DRAIN Reason='probe-host: waiting for a riser'
        width n1 16; width n2 16; width n3 16
        await 'state n2 | grep -q "^idle"'; rounds n1; rounds n3
        sinfo -h -N -n n2 -o %E
        state n1; state n3"#;
    assert_eq!(
        with_health_check(&cluster, "", &format!("{OPTIONS}\nRESUME=yes"), script),
        "drain new fans\n\
        drain probe-host: fail pcie-link: link from 0000:12:00.0 to 0000:13:00.0 (GPU 0, H100 SXM5 80GB): 32 GT/s x8, expected 32 GT/s x16\n\
        none\n\
        drain new fans\n\
        drain probe-host: waiting for a riser\n"
    );
}

fn our_own_errors_drain_nothing_and_nothing_resumes_unasked() {
    let (cluster, _nodes) = cluster();
    let before =
        "case $SLURMD_NODENAME in n2) set -- \"$@\" --no-such-flag ;; n3) kill -SEGV $$ ;; esac";
    let script = r#"
        width n1 8; width n2 8; width n3 8
        await 'state n1 | grep -q drain'; width n1 16; rounds n1; rounds n2
        sinfo -h -N -o %t"#;
    assert_eq!(with_health_check(&cluster, before, OPTIONS, script), "drain\nidle\nidle\n");
}

fn the_epilog_says_what_broke_and_the_prolog_keeps_jobs_off() {
    let (cluster, nodes) = cluster();
    nodes[0].value("proc/sys/kernel/numa_balancing", 1);
    let [prolog, epilog] = slurm::shipped(&cluster, "", OPTIONS, ["prolog", "epilog"]);
    let script = r#"
        srun -w n1 sh -c 'echo 5 >n1/sys/class/infiniband/mlx5_1/ports/1/counters/link_downed'
        await 'state n1 | grep -q "^drain"'; state n1
        width n2 8
        srun -w n2 touch ran 2>/dev/null || true
        await 'state n2 | grep -q "^drain"'; state n2; [ ! -e ran ]
        srun -w n3 true; await '[ "$(state n3)" = "idle none" ]'; ls kept/slurm/n3"#;
    let outcome = slurm::run(
        &cluster,
        &format!("Prolog={prolog}\nEpilog={epilog}"),
        &format!("{HELPERS}\n{script}"),
    )
    .exits(0);
    let lines = Vec::from_iter(outcome.stdout.lines());
    assert!(
        lines.len() == 2
            && lines[0]
                .starts_with("drain probe-host after job 1: fail rdma-errors: mlx5_1 port 1"),
        "{lines:?}"
    );
    assert!(lines[1].starts_with("drain probe-host before job 2: fail pcie-link"), "{lines:?}");
    let log = read(cluster.path("jobs.log"));
    assert!(
        log.contains("n1, during job 1:\n")
            && log.contains("FAIL      rdma-errors")
            && log.contains("link_downed rose by 2"),
        "{log}"
    );
    assert!(!log.contains("numa") && log.matches("during job").count() == 1, "{log}");
}

fn a_lemon_is_resumed_twice_and_then_kept_out() {
    let (cluster, nodes) = cluster();
    // A standing warning must not keep the node out.
    nodes[0].value("proc/sys/kernel/numa_balancing", 1);
    nodes[0].folder("dev");
    // Slurm checks a resumed node only once it has answered a ping, which can take minutes.
    let script = r#"
        put() { echo "$2" >draft; mv draft n1/$1; }
        boot() { put dev/kmsg '4,0,1,-;Linux version 6.8.0'; put proc/sys/kernel/random/boot_id $1; }
        round() { SLURMD_NODENAME=n1 ./health-check; }
        mkdir -p n1/proc/sys/kernel/random; boot 0; round
        for time in 1 2 3; do
            put dev/kmsg '4,1,2,-;NVRM: Xid (PCI:0000:13:00): 79, pid=0, GPU has fallen off the bus.'
            round; state n1 | cut -d : -f 1-2 | tr -d '*'
            boot $time; round; round; state n1 | cut -c 1-4
        done
        SLURMD_NODENAME=n1 on-node/probe-host check --brief --state-dir kept | cut -d : -f 1"#;
    let drained = "drain probe-host: fail kernel-log";
    slurm::shipped(&cluster, "", &format!("{OPTIONS}\nRESUME=yes"), ["health-check"]);
    assert_eq!(
        slurm::run(&cluster, "", &format!("{HELPERS}\n{script}")).exits(0).stdout,
        format!("{drained}\nidle\n{drained}\nidle\n{drained}\ndrai\nfail recurring\n")
    );
}

fn a_node_that_fails_while_it_is_down_is_drained_unless_a_person_set_it_down() {
    let (cluster, _nodes) = cluster();
    let [program] = slurm::shipped(&cluster, "", OPTIONS, ["health-check"]);
    // slurmd runs the health check as it starts, before it registers. With -b it says that the node has rebooted.
    let script = r#"
        kill $(cat n1.pid n2.pid); await '[ ! -e n1.pid ] && [ ! -e n2.pid ]'
        scontrol update NodeName=n2 State=DOWN Reason='new fans'
        await 'state n1 | grep -q "^down.* Not responding"'
        width n1 8; width n2 8
        SLURMD_NODENAME=n2 ./health-check; state n2
        slurmd -D -b -N n1 >>n1.log 2>&1 &
        await '! state n1 | grep -q "^[a-z]*[*]"'; state n1 | cut -d : -f 1-2"#;
    let settings = format!(
        "HealthCheckProgram={program}\nHealthCheckInterval=600\nReturnToService=2\nSlurmdTimeout=4"
    );
    let outcome = slurm::run(&cluster, &settings, &format!("{HELPERS}\n{script}")).exits(0);
    assert_eq!(
        outcome.stdout.replace('*', ""),
        "down new fans\ndrain probe-host: fail pcie-link\n"
    );
}

fn scripts_that_cannot_run_say_so_in_the_system_log() {
    let (cluster, nodes) = cluster();
    let typo = format!("OPTIONS='--profile {}'", cluster.bytes("site.toml", "gpsu = 8").display());
    nodes[1].pci_value(&server::rail(0).gpu, "current_link_width", 8);
    cluster.script("on-node/logger", &format!("echo \"$*\" >{}", cluster.path("syslog").display()));
    cluster.script("on-node/scontrol", "echo 'scontrol: not found' >&2; exit 127");
    for (node, site, words, prologs_status) in [
        ("n1", &*typo, "gpsu", 0),
        ("n2", "", "cannot ask Slurm", 1),
        ("n3", "OPTIONS=--no-such-flag", "no-such-flag", 0),
    ] {
        let [prolog] = slurm::shipped(&cluster, "", site, ["prolog"]);
        tool("env", &format!("SLURMD_NODENAME={node} SLURM_JOB_ID=1 {prolog}"))
            .outcome()
            .exits(prologs_status);
        let log = read(cluster.path("syslog"));
        assert!(log.starts_with("-t probe-host") && log.contains(words), "{log}");
    }
}

fn shellcheck_accepts_the_shipped_scripts() {
    let mut shellcheck = tool(
        "shellcheck",
        "--shell sh --external-sources health-check prolog epilog common.sh ../kubernetes/enter",
    );
    shellcheck.current_dir(rig::root().join("deploy/slurm")).outcome().exits(0);
}

//! `test rails`, with the real libfabric between network namespaces.

use std::os::unix::fs::{PermissionsExt, symlink};

use rig::Tree;
use serde_json::Value;

use crate::support::{
    BINARY, Outcome, Run, guest::Turn, need, need_root, probe_host, read, slurm, tool,
    verdicts::Alarms,
};

crate::cases![
    libfabric_1_pins_each_fault_on_its_place,
    libfabric_2_pins_each_fault_on_its_place,
    a_node_that_never_comes_or_dies_costs_only_its_own_pairs,
    a_busy_port_is_skipped_and_traffic_that_misses_the_wire_does_not_pass,
    a_folder_that_others_can_write_is_refused,
    srun_launches_it,
    it_runs_over_verbs_in_the_guest,
];

fn on_nodes(nodes: usize, library: &str, script: &str) -> Tree {
    need(rig::file("/usr/lib/x86_64-linux-gnu/libfabric.so.1"));
    let scratch = Tree::default();
    symlink(BINARY, scratch.folder("bin").join("probe-host")).unwrap();
    let head = format!(
        "PATH=$PWD/bin:$PATH HOME=$PWD RATE=100mbit FLAGS='--format json {library}'\n{}",
        rig::rails::start(nodes)
    );
    // In a user namespace, nftables may not change a packet.
    need_root();
    ["ip", "nft", "tc", "python3"].iter().for_each(|it| drop(need(rig::program(it))));
    tool("unshare", "--net --pid --fork --kill-child --mount-proc sh -ec")
        .arg(head + script)
        .current_dir(scratch.root())
        .outcome()
        .exits(0);
    scratch
}

/// What a node has printed in a run.
fn outcome(scratch: &Tree, node: &str) -> Outcome {
    let [status, stdout, stderr] =
        [".status", "", ".err"].map(|it| read(scratch.path(&format!("{node}{it}"))));
    Outcome { status: status.trim().parse().ok(), stdout, stderr }
}

fn problems(scratch: &Tree, node: &str) -> Vec<String> {
    let words =
        |it: &Value| ["status", "code", "subject"].map(|key| it[key].as_str().unwrap()).join(" ");
    Alarms::of(&outcome(scratch, node)).0.iter().map(words).collect()
}

fn pins_each_fault(library: &str) {
    let script = r#"run healthy
        shape -n n2 rail 70mbit; filter n7 'meta l4proto tcp meta length > 4000 @th,16000,8 set 0x55'; run slow
        shape -n n2 rail 100mbit; filter n7; filter n3 'meta length > 1500 drop'; filter n6 drop; run silent
        filter n3; filter n6; shape trunk0 200mbit; shape trunk1 200mbit
        for it in $(seq 8); do python3 -c "import sqlite3, sys
with sqlite3.connect(sys.argv[1]) as it: it.execute(sys.argv[2])" state/n$it/*/ledger.sqlite \
            "INSERT INTO uplink VALUES (1, 'rail', 'rail', NULL, 1, 'id', 'leaf$(( (it - 1) / 4 ))', '$it', '2026', NULL)"; done
        for it in 2 3 4; do probe-host health --only tests --brief --state-dir state/n$it || :; done >kept
        run trunk"#;
    let scratch = on_nodes(8, library, script);
    assert_eq!(problems(&scratch, "healthy/n1"), [""; 0]);
    assert_eq!(outcome(&scratch, "healthy/n2").succeeds_quietly().stdout, "");
    assert_eq!(problems(&scratch, "slow/n1"), ["fail wrong-data n7 rail", "warn slow n2 rail"]);
    assert_eq!(
        [1, 2, 3, 7].map(|it| outcome(&scratch, &format!("slow/n{it}")).status.unwrap()),
        [2, 1, 0, 2]
    );
    assert_eq!(problems(&scratch, "silent/n1"), ["fail hung n3 rail", "fail no-answer n6 rail"]);
    let kept = read(scratch.path("kept"));
    assert!(
        kept.starts_with("ok\nfail tests: rail: test rails: ") && kept.ends_with("\nok\n"),
        "{kept}"
    );
    let trunk = problems(&scratch, "trunk/n1");
    assert!(
        matches!(&trunk[..], [only] if only.ends_with("slow trunk between leaf0 and leaf1")),
        "{trunk:?}"
    );
    assert_eq!(
        read(scratch.path("meeting/rails-result.json")),
        outcome(&scratch, "trunk/n1").stdout
    );
}

fn libfabric_1_pins_each_fault_on_its_place() {
    pins_each_fault("");
}

fn libfabric_2_pins_each_fault_on_its_place() {
    pins_each_fault(&format!(
        "--lib fabric={}/lib/libfabric.so.1",
        need(rig::lab("fabric26")).display()
    ));
}

fn a_node_that_never_comes_or_dies_costs_only_its_own_pairs() {
    // The second run meets the files of the first, and of a node that was killed.
    let script = r#"FLAGS="$FLAGS --timeout 6"
        (until ls meeting/*/run-*/3-3 2>/dev/null; do sleep 0.05; done; pkill -9 -f '^probe-host test .*--node n4') &
        run died; run absent '2 3 5'"#;
    let scratch = on_nodes(5, "", script);
    assert_eq!(problems(&scratch, "died/n1"), ["unknown died n4"]);
    outcome(&scratch, "died/n1").exits(3).prints("n[1-3,5] rail");
    assert_eq!(problems(&scratch, "absent/n2"), ["unknown absent n[1,4]"]);
    outcome(&scratch, "absent/n2").prints("n[2-3,5] rail");
}

fn a_busy_port_is_skipped_and_traffic_that_misses_the_wire_does_not_pass() {
    need(rig::program("iperf3"));
    let script = r#"ip netns exec n3 iperf3 -s -1 >/dev/null & until ip netns exec n3 ss -ltn | grep -q 5201; do sleep 0.1; done
        ip netns exec n4 iperf3 -c 10.77.0.3 -t 100 >/dev/null & sleep 1; run busy; pkill iperf3
        ip -n n2 link set rail down name other netns n1; ip -n n1 address add 10.77.0.2/24 dev other; ip -n n1 link set other up
        ip netns exec n1 probe-host test rails --interface rail,other --state-dir alone >alone.txt || echo $? >>alone.txt"#;
    let scratch = on_nodes(4, "", script);
    outcome(&scratch, "busy/n1").exits(0).prints("\"in-use\"").prints("n[1-2] rail");
    let alone = read(scratch.path("alone.txt"));
    assert!(alone.contains("did not go through both ports") && alone.ends_with("\n3\n"), "{alone}");
}

fn a_folder_that_others_can_write_is_refused() {
    let scratch = Tree::default();
    let run = |flags: &str| {
        probe_host(&format!("test rails --state-dir state {flags}"))
            .current_dir(scratch.root())
            .outcome()
            .exits(3)
    };
    for mode in [0o777, 0o1777, 0o770] {
        std::fs::set_permissions(scratch.folder("open"), PermissionsExt::from_mode(mode)).unwrap();
        run("--folder open --nodes n[1-2] --node n1").says("say where traffic goes");
        assert_eq!(scratch.path("open").read_dir().unwrap().count(), 0);
    }
    run("--nodes n[1-2] --node n1").says("name one with --folder");
    run("--folder own --nodes n[1-2] --node n3").says("is not among the nodes");
    run("--folder own --nodes n[1-5000] --node n1").says("at most 4096 nodes");
}

fn srun_launches_it() {
    let scratch = Tree::default();
    let script = format!(
        r#"unshare --mount sh -ec '{}
        for it in 1 2 3; do ip netns exec n$it sleep 600 & echo $! >n$it.net; done; sleep 0.5'
        srun -N 3 sh -c 'exec nsenter -n -t $(cat $SLURMD_NODENAME.net) probe-host test rails --folder meeting --interface rail --state-dir state'
        ls state"#,
        format!("RATE=100mbit; {}", rig::rails::start(3)).replace('\'', r"'\''")
    );
    let outcome = slurm::run(&scratch, "", &script)
        .exits(0)
        .prints("ok: n[1-3] rail passed")
        .prints("n1\nn2\nn3\n");
    assert_eq!(outcome.stdout.matches("passed").count(), 1);
}

fn it_runs_over_verbs_in_the_guest() {
    let mut guest = Turn::take();
    // The guest has no /etc of its own, and busybox's `ip` cannot name a veth's peer.
    guest.run(
        "set -e; mkdir -p /etc/libibverbs.d /etc/alternatives; echo 'driver rxe' >/etc/libibverbs.d/rxe.driver
        echo '127.0.0.1 localhost' >/etc/hosts; ln -sf /usr/lib/libpsm1/* /etc/alternatives/libpsm_infinipath.so.1
        ip link set lo up; /usr/bin/ip link add v0 type veth peer v1
        for it in 0 1; do echo 1 >/proc/sys/net/ipv4/conf/v$it/accept_local; echo 1 >/proc/sys/net/ipv4/conf/v$it/arp_ignore; ip address add 10.77.0.$((it + 1))/24 dev v$it; ip link set v$it up mtu 9000; rdma link add soft$it type rxe netdev v$it; done
        echo 'tests = { warn-under = 100, fail-under = 100 }' >/tmp/slow.toml",
    );
    let output = guest.run("ulimit -l unlimited; probe-host test rails --interface soft0,soft1 --timeout 120 --profile /tmp/slow.toml --state-dir /tmp/rails 2>&1; rdma link delete soft0; rdma link delete soft1; ip link delete v0");
    assert!(output.contains("soft0, soft1 passed"), "{output}");
}

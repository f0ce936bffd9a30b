//! `acknowledge`, and whose ledger it reaches.

use std::{os::unix::fs::chown, process::Command};

use rig::{Tree, namespace, server};

use crate::support::{BINARY, Run, ledger::Watched, need, probe_host_in, tool_in};

crate::cases![
    it_ends_only_what_it_names,
    it_fails_if_it_ends_nothing,
    the_reason_stays_in_the_history_and_stays_text,
    an_acknowledged_count_hides_nothing_new,
    slurms_name_and_the_hosts_name_lead_to_one_ledger,
    namesakes_keep_their_own_and_a_short_name_is_the_same_node,
    it_refuses_a_ledger_that_no_check_reads,
    without_sudo_it_does_not_claim_success,
];

fn with_errors(node: &Watched, count: u8) {
    node.tree.values("sys/devices/system/edac/mc/mc0", &[("ue_count", &count), ("ce_count", &0)]);
}

fn it_ends_only_what_it_names() {
    let node = Watched::new(4);
    with_errors(&node, 1);
    node.set_present(3, false);
    [0, 1].into_iter().for_each(|rail| node.flap(rail));
    [0, 1].into_iter().for_each(|gpu| node.log_xid_79(gpu));
    // No round has seen these yet.
    let ended = node
        .run("acknowledge --device mlx5_0")
        .succeeds_quietly()
        .prints("Ended: fail rdma-errors: mlx5_0")
        .stdout;
    assert_eq!(ended.matches("Ended").count(), 1);
    node.is(
        "fail device-count, fail rdma-errors, fail kernel-log, fail kernel-log, fail memory-errors",
    );
    node.run("acknowledge --device serial-1 --check KERNEL_LOG")
        .exits(0)
        .prints(&server::rail(1).gpu);
    node.run("acknowledge --check rdma-errors").exits(0).prints("mlx5_1");
    node.is("fail device-count, fail kernel-log, fail memory-errors");
    node.run("acknowledge --check memory-errors").exits(0);
    node.run(&format!("acknowledge --device {}", server::rail(3).gpu)).exits(0);
    node.is("warn device-count, fail kernel-log");
}

fn it_fails_if_it_ends_nothing() {
    let node = Watched::new(2);
    node.run("acknowledge").exits(0).prints("No episode has ended");
    node.set_width(0, "8");
    node.is("fail pcie-link");
    node.run("acknowledge --check pcie-link").exits(1).says("still there");
    node.run("acknowledge --device mlx5_9").exits(1).says("no open episode matches");
    assert_eq!(node.episodes(), ["narrow open"]);
}

fn the_reason_stays_in_the_history_and_stays_text() {
    let node = Watched::new(1);
    node.set_width(0, "8");
    node.is("fail pcie-link");
    node.set_width(0, "16");
    node.command("acknowledge --reason").outcome().exits(2);
    let mut acknowledge = node.command("acknowledge");
    acknowledge.args(["--reason", "new riser'); --\n\x1b[2JFAIL"]).outcome().exits(0);
    let history = node.run("history").prints("acknowledged: new riser'); --").stdout;
    assert!(!history.contains('\x1b') && history.lines().count() == 5, "{history}");
    assert!(!node.run("history --redact").stdout.contains("riser"));
}

fn an_acknowledged_count_hides_nothing_new() {
    let node = Watched::new(1);
    let status_with = |count| {
        with_errors(&node, count);
        node.run("check --skip recurring").status.unwrap()
    };
    assert_eq!(status_with(1), 2);
    node.run("acknowledge").exits(0);
    assert_eq!([1, 0, 1, 0].map(status_with), [0, 0, 2, 0]);
}

fn as_slurm<'a>(command: &'a mut Command, name: &str) -> &'a mut Command {
    command.env("SLURMD_NODENAME", name)
}

fn slurms_name_and_the_hosts_name_lead_to_one_ledger() {
    for is_slurm_first in [true, false] {
        let node = if is_slurm_first { Watched::unseen(1) } else { Watched::new(1) };
        node.log_xid_79(0);
        as_slurm(&mut node.command("check"), "gpu001").outcome().exits(2);
        node.wrap_log();
        node.is("fail kernel-log");
        node.run("acknowledge").succeeds_quietly().prints("gpu001");
        as_slurm(&mut node.command("check"), "gpu001").outcome().exits(0);
    }
}

fn namesakes_keep_their_own_and_a_short_name_is_the_same_node() {
    let node = Watched::unseen(1);
    let status_as = |host: &str, slurm: &str| {
        node.tree.value("proc/sys/kernel/hostname", host);
        as_slurm(&mut node.command("check"), slurm).outcome().status.unwrap()
    };
    node.log_xid_79(0);
    assert_eq!(status_as("n1.east", ""), 2);
    node.wrap_log();
    let others =
        [("n1.west", ""), ("n1.west", "n1"), ("x", "n1.north"), ("n1.east", "n1"), ("n1", "")];
    assert_eq!(others.map(|(host, slurm)| status_as(host, slurm)), [0, 0, 0, 2, 2]);
}

fn it_refuses_a_ledger_that_no_check_reads() {
    let node = Watched::new(1);
    node.tree.value("proc/sys/kernel/hostname", "another");
    node.run("acknowledge").exits(1).says("SLURMD_NODENAME");
    Watched::unseen(1).run("acknowledge").exits(0).says("no check has kept a ledger");
}

fn without_sudo_it_does_not_claim_success() {
    let (lib, home) = (Tree::default(), Tree::default());
    crate::support::need_root();
    // With no namespace of users, so that there is another user to become.
    let mount = format!("mount --bind '{}' /var/lib; exec \"$@\"", lib.root().display());
    need(namespace::after("true", &[]));
    let wrapper = namespace::Wrapper(
        ["unshare", "--mount", "sh", "-ec", &mount, "sh"].map(Into::into).into(),
    );
    chown(home.root(), Some(65534), None).unwrap();
    std::fs::copy(BINARY, home.path("probe-host")).unwrap();
    probe_host_in(&wrapper, "check --only numa-balancing").outcome();
    assert!(lib.path("probe-host").exists());
    let mut user = tool_in(
        &wrapper,
        need(rig::program("setpriv")),
        "--reuid=65534 --regid=65534 --clear-groups",
    );
    user.arg(home.path("probe-host")).arg("acknowledge").env("HOME", home.root());
    user.outcome().exits(1).says("sudo");
}

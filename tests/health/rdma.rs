//! Ports and RDMA devices that look well from afar: what is a fault, and what is only a switch's reboot.

use rig::{
    board::{GEN5, NicModel},
    machines::{self, CX6_DX, CX7_INFINIBAND, CX7_ROCE, H100, Machine},
};

use crate::support::{
    Run, capture,
    cluster::taken_at,
    probe_host,
    verdicts::{Alarms, alarms, profile, since_now},
};

crate::cases![
    a_link_fails_if_it_is_lost_more_than_once_for_each_window,
    totals_far_above_those_of_identical_ports_warn,
    a_full_counter_never_passes,
    a_card_with_a_driver_needs_its_rdma_device,
    a_rail_needs_the_device_files_of_identical_rails,
    a_rail_that_only_the_profile_names_is_missed,
];

fn a_link_fails_if_it_is_lost_more_than_once_for_each_window() {
    let machine = machines::with_switches(H100, CX7_INFINIBAND, 2);
    let tree = &machine.tree;
    let at = |hour: u8| {
        let snapshot = taken_at(&format!("2026-01-01T{hour:02}:00:00Z"), &capture(tree, ""));
        tree.bytes(&format!("{hour}.json"), snapshot).display().to_string()
    };
    let since = at(0);
    let after = |losses: u8, hours, flags: &str| {
        machine.port_value(&machine.rails[1], "counters/link_downed", losses);
        let files = format!("--since {since} --from {}", at(hours));
        let arguments = format!("health --only rdma-errors --format json {files} {flags}");
        Alarms::of(&probe_host(&arguments).outcome())
    };
    after(1, 1, "").are("warn rdma-errors", "rose by 1 in 60 min");
    after(2, 1, "").are("fail rdma-errors", "mlx5_1");
    after(10, 10, "").are("warn rdma-errors", "");
    after(11, 10, "").are("fail rdma-errors", "");
    after(2, 10, "--window 36000").are("fail rdma-errors", "");
    machine.pull_cable(&machine.rails[1]);
    after(1, 1, "").are("fail rdma-errors", "");

    // A switch reboots.
    let machine = machines::with_switches(H100, CX7_ROCE, 2);
    let since = since_now(&machine.tree);
    for rail in &machine.rails {
        machine.port_value(rail, "counters/link_downed", 1);
        machine.interface_value(rail, "carrier_down_count", 2);
    }
    alarms(&machine.tree, &since).are("warn rdma-errors, warn rdma-errors", "");
}

fn totals_far_above_those_of_identical_ports_warn() {
    let machine = machines::with_switches(H100, CX7_INFINIBAND, 4);
    let with = |counter: &str, counts: [u32; 4], flags: &str| {
        let file = format!("counters/{counter}");
        machine
            .rails
            .iter()
            .zip(counts)
            .for_each(|(it, count)| machine.port_value(it, &file, count));
        let found = alarms(&machine.tree, flags);
        machine.rails.iter().for_each(|it| machine.port_value(it, &file, 0));
        found
    };
    with("link_downed", [0, 1, 90, 0], "").are("warn rdma-errors", "mlx5_2");
    with("symbol_error", [7, 50_000, 0, 3], "").are("warn rdma-errors", "about 3");
    with("link_downed", [0, 70, 90, 0], "").are("warn rdma-errors, warn rdma-errors", "");
    // A few replugs, and a switch that has rebooted often.
    with("link_downed", [0, 9, 0, 2], "").none();
    with("link_downed", [40, 41, 90, 40], "").none();
    with("link_downed", [0, 1, 90, 0], &profile(&machine.tree, "limits.link-downs = inf")).none();

    // The first round of `check` or `serve` has no baseline either.
    machine.port_value(&machine.rails[2], "counters/link_downed", 90);
    probe_host("check --sysroot").arg(machine.tree.root()).outcome().exits(1).prints("is 90");
}

fn a_full_counter_never_passes() {
    for (counter, full) in
        [("link_downed", 255), ("link_error_recovery", 255), ("port_rcv_errors", 65535)]
    {
        let machine = machines::with_switches(H100, CX7_INFINIBAND, 1);
        let tree = &machine.tree;
        machine.port_value(&machine.rails[0], &format!("counters/{counter}"), full);
        let limits = "limits = { link-downs = 1000, link-recoveries = 1e6, receive-errors = 1e9 }";
        for flags in ["".into(), since_now(tree), since_now(tree) + " " + &profile(tree, limits)] {
            alarms(tree, &flags).are("warn rdma-errors", "stuck at its maximum");
        }
    }
}

fn a_card_with_a_driver_needs_its_rdma_device() {
    let without_last_device = |models: &[NicModel]| {
        let machine = Machine::default();
        let nics = models.iter().map(|&it| machine.nic(&machine.root_port(0, GEN5), it));
        let last = Vec::from_iter(nics).pop().unwrap();
        machine.tree.remove(&format!("sys/class/infiniband/{}", last.rdma_device));
        machine.tree.remove(&format!("{}/infiniband", last.part.folder));
        alarms(&machine.tree, "--only layers")
    };
    without_last_device(&[CX7_INFINIBAND]).are("warn layers", "no RDMA device");
    without_last_device(&[CX7_INFINIBAND; 2]).are("fail layers", "as identical cards have");
    assert_eq!(without_last_device(&[CX6_DX; 2]).0.len(), 1);
    // It may be meant for plain TCP.
    without_last_device(&[CX6_DX]).none();
}

fn a_rail_needs_the_device_files_of_identical_rails() {
    let without = |path: &dyn Fn(&str) -> Vec<String>| {
        let machine = machines::with_switches(H100, CX7_INFINIBAND, 4);
        for (number, rail) in machine.rails.iter().enumerate() {
            for (class, sort) in [("infiniband_verbs", "uverbs"), ("infiniband_mad", "umad")] {
                let name = format!("{}/{class}/{sort}{number}/ibdev", rail.part.folder);
                machine.tree.value(&name, &rail.rdma_device);
                machine.tree.bytes(&format!("dev/infiniband/{sort}{number}"), "");
            }
        }
        path(&machine.rails[2].part.folder).iter().for_each(|it| machine.tree.remove(it));
        alarms(&machine.tree, "")
    };
    without(&|_| Vec::new()).none();
    without(&|nic| vec![format!("{nic}/infiniband_verbs")]).are("fail layers", "no uverbs file");
    without(&|_| vec!["dev/infiniband/uverbs2".into()]).are("fail layers", "mlx5_2");
    without(&|_| vec!["dev/infiniband/umad2".into()]).are("warn layers", "no umad file");
    // A container that was given one rail, or none.
    without(&|_| (1..4).map(|it| format!("dev/infiniband/uverbs{it}")).collect()).none();
    without(&|_| vec!["dev/infiniband".into()]).none();
}

fn a_rail_that_only_the_profile_names_is_missed() {
    let mut machine = machines::with_switches(H100, CX7_INFINIBAND, 2);
    let nic = machine.add_other_nic(CX6_DX);
    let tree = &machine.tree;
    let named = |name: &str| profile(tree, &format!("purposes.'{name}' = 'compute'"));
    let since = since_now(tree);
    alarms(tree, &named(&nic.rdma_device)).none();
    machine.take_out(&nic.part);
    for name in [&nic.rdma_device, &nic.part.address] {
        alarms(tree, &named(name)).are("fail device-count", name);
    }
    alarms(tree, &format!("{since} {}", named("MT_0000000359"))).are("fail device-count", "");
    // One profile may serve several kinds of node.
    alarms(tree, &named("MT_0000000359")).none();
}

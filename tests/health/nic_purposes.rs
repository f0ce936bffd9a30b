//! What each NIC is for, which of its ports are cables, and what a profile then counts.

use rig::{
    board::{Chip, GEN4, GEN5, NicModel},
    machines::{self, CX6_DX, CX6_LX, CX7_INFINIBAND, CX7_ROCE, H100, Machine, THOR_2},
    nics,
};
use serde_json::Value;

use crate::support::{
    frozen::releases,
    report_on,
    verdicts::{alarms, health, profile, since_now, topology},
};

crate::cases![
    functions_that_manage_switches_are_no_rails,
    accelerated_networking_is_no_rail,
    a_frontend_only_warns_and_never_stands_in_for_a_rail,
    dead_rails_fail_beside_a_live_frontend,
    a_card_like_the_rails_is_told_apart_by_its_place_or_its_route,
    the_default_route_is_found_through_bonds_vlans_and_ipv6,
    with_no_gpu_or_one_kind_the_fastest_are_the_fabric,
    with_no_fabric_a_gpu_is_given_the_nic_that_there_is,
    no_nic_is_fabric_for_lack_of_data,
    a_profile_overrules_a_purpose,
    a_bonds_backup_needs_no_address,
    a_pods_gids_need_not_start_at_0,
    only_a_subfunction_may_do_rdma,
    representors_and_planes_are_no_cables,
    a_second_rdma_device_of_a_function_is_judged,
    a_device_in_another_namespace_is_not_missing,
    a_profile_of_an_earlier_release_passes_or_says_how_to_rewrite_it,
    a_frontend_cannot_make_up_for_a_lost_rail_in_a_count,
    a_profile_counts_one_way,
    a_written_profile_counts_the_other_nics_apart,
];

fn functions_that_manage_switches_are_no_rails() {
    let machine = machines::hgx_b200();
    let (tree, unmarked) = (&machine.tree, &machine.other_nics[3]);
    topology(tree, "").has_fabric(&machine.rails).says_of(unmarked, "management", "VPD");
    machine.train(&unmarked.part.slot, (8.0, 2));
    alarms(tree, &profile(tree, "rate = 400\nfabric-nics = 8")).none();
    machine.other_nics.iter().for_each(|nic| machine.pull_cable(nic));
    alarms(tree, "").are(&["warn port-state"; 4].join(", "), "");
    // Only root can read VPD.
    machine.other_nics.iter().for_each(|nic| tree.remove(&format!("{}/vpd", nic.part.folder)));
    topology(tree, "").has_fabric(&machine.rails);

    let mut machine = machines::without_switches(machines::B200, 2, CX7_INFINIBAND, 0);
    machines::add_switch_managers(&mut machine);
    assert_eq!(
        topology(&machine.tree, "").has_fabric(&[]).nearest("nic"),
        [Value::Null, Value::Null]
    );
}

fn accelerated_networking_is_no_rail() {
    let machine = machines::azure_nd();
    let (tree, function) = (&machine.tree, &machine.other_nics[0]);
    topology(tree, "").has_fabric(&machine.rails).says_of(function, "frontend", "virtual machine");
    alarms(tree, &profile(tree, "rate = 200")).none();
    machine.rails.iter().for_each(|nic| machine.take_out(&nic.part));
    assert!(topology(tree, "").has_fabric(&[]).nearest("rdma_device").iter().all(Value::is_null));
}

fn a_frontend_only_warns_and_never_stands_in_for_a_rail() {
    let machine = machines::hgx_h100(CX7_INFINIBAND);
    let (tree, frontend) = (&machine.tree, &machine.other_nics[0]);
    topology(tree, "").has_fabric(&machine.rails).says_of(frontend, "frontend", "slower");
    report_on(tree, "topology").prints("[ConnectX-6 Dx], frontend");
    let since = since_now(tree);
    machine.train(&frontend.part.slot, (16.0, 4));
    alarms(tree, "").are("warn pcie-link", &frontend.rdma_device);
    alarms(tree, &profile(tree, "severity.pcie-link = 'fail'")).are("fail pcie-link", "");
    machine.train(&frontend.part.slot, GEN4);
    machine.pull_cable(&machine.rails[0]);
    assert_eq!(topology(tree, "").nearest("rdma_device")[0], "mlx5_1");
    machine.pull_cable(frontend);
    alarms(tree, "").are("fail port-state, warn port-state", "mlx5_0");
    machine.take_out(&frontend.part);
    alarms(tree, &since).are("warn device-count, fail port-state", "ConnectX-6");
}

fn dead_rails_fail_beside_a_live_frontend() {
    let at_200 = |model| NicModel { rate: 200, ..model };
    for mut machine in [
        machines::with_switches(H100, CX7_INFINIBAND, 4),
        machines::with_switches(H100, THOR_2, 4),
        machines::without_switches(H100, 4, at_200(CX7_ROCE), 4),
        machines::without_switches(H100, 0, at_200(CX7_INFINIBAND), 4),
    ] {
        machine.add_other_nic(CX6_DX);
        alarms(&machine.tree, "").none();
        machine.rails.iter().for_each(|nic| machine.pull_cable(nic));
        topology(&machine.tree, "").has_fabric(&machine.rails);
        alarms(&machine.tree, "").are(&["fail port-state"; 4].join(", "), "");
    }
}

fn a_card_like_the_rails_is_told_apart_by_its_place_or_its_route() {
    let mut machine = machines::with_switches(H100, CX7_ROCE, 4);
    let storage = machine.add_other_nic(NicModel { rate: 200, ..CX7_ROCE });
    machine.interface_value(&storage, "mtu", 1500);
    topology(&machine.tree, "").has_fabric(&machine.rails).says_of(&storage, "frontend", "apart");
    let written = health(&machine.tree, "--write-profile").stdout;
    alarms(&machine.tree, &profile(&machine.tree, &written)).none();

    let routed = machine.nic(&machine.spare_slots[0], NicModel { rate: 100, ..CX7_ROCE });
    alarms(&machine.tree, "").are("fail port-state", "100 Gb/s");
    machine.default_route(routed.interface.as_ref().unwrap());
    topology(&machine.tree, "").has_fabric(&machine.rails).says_of(
        &routed,
        "frontend",
        "default route",
    );

    // A rail that its GPU needs is one, whatever else it carries.
    let machine = machines::hgx_h100(CX7_ROCE);
    machine.default_route("eth3");
    topology(&machine.tree, "").has_fabric(&machine.rails);
}

fn the_default_route_is_found_through_bonds_vlans_and_ipv6() {
    let mut machine = machines::without_switches(H100, 2, NicModel { rate: 100, ..THOR_2 }, 1);
    let members = [machine.add_other_nic(CX6_DX), machine.add_other_nic(CX6_DX)];
    machine.bond("bond0", &members);
    let vlan = nics::netdev(&machine.tree, "sys/devices/virtual", "bond0.7", 201);
    machine.tree.value(&format!("{vlan}/iflink"), 200);
    let is_found = || {
        let found = topology(&machine.tree, "");
        found.has_fabric(&machine.rails).says_of(&members[1], "frontend", "default route");
    };
    machine.default_route("bond0.7");
    is_found();

    let (none, route) = ("0".repeat(32), "proc/net/route");
    let ipv6 = |metric, flags, interface| {
        format!("{none} 00 {none} 00 {none} {metric} 00000001 00000000 {flags} {interface}\n")
    };
    let routes = [
        ipv6("00000400", "00000003", "eth0"),
        ipv6("00000064", "00000003", "bond0.7"),
        ipv6("00000001", "00200200", "lo"),
    ];
    machine.tree.bytes("proc/net/ipv6_route", routes.concat());
    machine.tree.value(route, "Iface\tDestination\njunk");
    is_found();
}

fn with_no_gpu_or_one_kind_the_fastest_are_the_fabric() {
    let mut machine = machines::without_switches(H100, 0, NicModel { rate: 200, ..CX7_ROCE }, 1);
    let slower =
        machine.add_other_nic(NicModel { rate: 100, board: Some("ANOTHER"), ..CX7_INFINIBAND });
    let onboard = machine.add_other_nic(CX6_LX);
    machine.default_route("eth0");
    (topology(&machine.tree, "").has_fabric(&machine.rails))
        .says_of(&slower, "frontend", "slower")
        .says_of(&onboard, "management", "slow");

    let machine = machines::without_switches(H100, 4, CX6_DX, 2);
    machine.default_route("eth0");
    topology(&machine.tree, "").has_fabric(&machine.rails).says_of(
        &machine.rails[0],
        "compute",
        "only kind",
    );
}

fn with_no_fabric_a_gpu_is_given_the_nic_that_there_is() {
    let mut machine = machines::without_switches(H100, 1, CX6_DX, 0);
    let onboard = machine.add_other_nic(NicModel { rate: 10, ..CX6_LX });
    let found = topology(&machine.tree, "");
    assert_eq!(
        found.has_fabric(&[]).says_of(&onboard, "management", "slow").nearest("netdev"),
        ["eth0"]
    );
}

fn no_nic_is_fabric_for_lack_of_data() {
    let mut machine = machines::without_switches(H100, 2, CX6_DX, 0);
    let bare = machine.card(&machine.root_port(0, GEN4), CX6_DX.chip);
    // Intel's X722, which is on many boards.
    let onboard = machine
        .add_other_nic(NicModel { chip: Chip { ids: [0x8086, 0x37d2], ..CX6_DX.chip }, ..CX6_DX });
    machine
        .tree
        .remove(&format!("{}/infiniband/{}/ports", onboard.part.folder, onboard.rdma_device));
    machine.interface_value(&onboard, "speed", -1);
    let found = topology(&machine.tree, "");
    found.has_fabric(&[]).says_of(&onboard, "unknown", "nothing else tells");
    assert_eq!(found.device(&bare.address)["purpose"], "unknown");

    // A rail that has lost its driver is still one, by its place and its like.
    let machine = machines::hgx_h100(CX7_INFINIBAND);
    let rail = &machine.rails[2];
    machine.tree.remove(&format!("sys/class/infiniband/{}", rail.rdma_device));
    topology(&machine.tree, "").has_fabric(&machine.rails).says_of(rail, "compute", "same chip");
}

fn a_profile_overrules_a_purpose() {
    let machine = machines::hgx_h100(CX7_ROCE);
    let (tree, frontend) = (&machine.tree, &machine.other_nics[0]);
    let flag = profile(
        tree,
        "rate = 400\n[purposes]\nMT_0000000359 = 'Compute'\nETH9 = 'storage'\nmlx5_0 = 'management'",
    );
    (topology(tree, &flag).says_of(frontend, "compute", "profile"))
        .says_of(&machine.other_nics[1], "frontend", "profile")
        .says_of(&machine.rails[0], "management", "profile");
    machine.pull_cable(&machine.rails[0]);
    alarms(tree, &format!("--only port-state {flag}"))
        .are("warn port-state, fail port-state", "mlx5_0");
    health(tree, &format!("--write-profile {flag}")).prints("mlx5_0 = \"management\"");

    for (report, status) in [("health", 3), ("topology", 2)] {
        let flag = profile(tree, "\n[purposes]\nmlx5_0 = 'rail'");
        report_on(tree, &format!("{report} {flag}")).exits(status).says("line 3: expected compute");
        let flag = profile(tree, "purposes.mlx5_77 = 'compute'");
        report_on(tree, &format!("{report} {flag}"))
            .says("\"mlx5_77\", which this node does not have");
    }
}

fn a_bonds_backup_needs_no_address() {
    let machine = machines::without_switches(H100, 2, CX6_DX, 2);
    machine.bond("bond0", &machine.rails);
    alarms(&machine.tree, "").none();
    assert_eq!(topology(&machine.tree, "").nearest("rdma_device"), ["mlx5_0", "mlx5_0"]);
    machine.gids("mlx5_0", 0, "bond0", false);
    alarms(&machine.tree, "").are("warn roce-gid, warn roce-gid", "no routable");
}

fn a_pods_gids_need_not_start_at_0() {
    let machine = machines::with_switches(H100, CX7_ROCE, 3);
    for (index, nic) in (1..).zip(&machine.rails) {
        machine.tree.remove(&format!("sys/class/net/{}", nic.interface.as_ref().unwrap()));
        nics::netdev(&machine.tree, "sys/devices/virtual", &format!("net{index}"), index);
        machine.gids(&nic.rdma_device, 4, &format!("net{index}"), true);
    }
    alarms(&machine.tree, "").none();
    assert_eq!(topology(&machine.tree, "").nearest("netdev"), ["net1", "net2", "net3"]);
    machine.tree.value("sys/class/net/net2/mtu", 1500);
    alarms(&machine.tree, "").are("fail mtu", "net2");
    // The pod was not given that rail.
    machine.no_gids("mlx5_1");
    alarms(&machine.tree, "").none();
}

fn only_a_subfunction_may_do_rdma() {
    let machine = machines::with_switches(H100, CX6_DX, 2);
    for nic in &machine.rails {
        machine.no_gids(&nic.rdma_device);
        machine.interface_value(nic, "phys_port_name", "p0");
        let subfunction = format!("{}/mlx5_core.sf.2", nic.part.folder);
        machine.tree.value(&format!("{subfunction}/sfnum"), 88);
        machine.rdma_device(&subfunction, CX6_DX);
    }
    let found = topology(&machine.tree, "");
    assert_eq!(
        [found.nearest("rdma_device"), found.nearest("netdev")],
        [["mlx5_2", "mlx5_3"], ["eth2", "eth3"]]
    );
    alarms(&machine.tree, &profile(&machine.tree, "active-ports = 2")).none();
    machine.gids("mlx5_3", 0, "eth3", false);
    alarms(&machine.tree, "").are("fail roce-gid", "mlx5_3");
    // A subfunction's port stays up with no cable.
    machine.gids("mlx5_3", 0, "eth3", true);
    machine.pull_cable(&machine.rails[1]);
    alarms(&machine.tree, "").are("fail port-state", "mlx5_1");
}

/// Adds ports like the first, of which so many are up.
fn add_ports(
    machine: &Machine,
    device: &str,
    layer: &str,
    numbers: std::ops::RangeInclusive<u8>,
    up: usize,
) {
    for (index, number) in numbers.enumerate() {
        let state = if index < up { "4: ACTIVE" } else { "1: DOWN" };
        let values: [(_, &dyn std::fmt::Display); 3] =
            [("state", &state), ("link_layer", &layer), ("rate", &"100 Gb/sec (1X)")];
        machine.tree.values(&format!("sys/class/infiniband/{device}/ports/{number}"), &values);
    }
}

fn switchdev_rails() -> Machine {
    let machine = machines::with_switches(H100, CX7_ROCE, 2);
    for (index, nic) in machine.rails.iter().enumerate() {
        machine.no_gids(&nic.rdma_device);
        add_ports(&machine, &nic.rdma_device, "Ethernet", 2..=9, index + 1);
    }
    machine
}

fn representors_and_planes_are_no_cables() {
    let machine = switchdev_rails();
    alarms(&machine.tree, "").none();
    machine.pull_cable(&machine.rails[1]);
    alarms(&machine.tree, "").are("fail port-state", "mlx5_1 port 1");

    // The device for a subnet manager may have any name, and so come first.
    let machine = machines::with_switches(H100, CX7_INFINIBAND, 2);
    let (planes, _) = machine
        .rdma_device(&machine.rails[0].part.folder, NicModel { prefix: "a", ..CX7_INFINIBAND });
    add_ports(&machine, &planes, "InfiniBand", 1..=4, 3);
    alarms(&machine.tree, "").none();
    assert_eq!(topology(&machine.tree, "").nearest("rdma_device"), ["mlx5_0", "mlx5_1"]);
}

fn a_second_rdma_device_of_a_function_is_judged() {
    let machine = machines::with_switches(H100, CX7_INFINIBAND, 3);
    machine
        .rails
        .iter()
        .for_each(|nic| drop(machine.rdma_device(&nic.part.folder, CX7_INFINIBAND)));
    alarms(&machine.tree, "").none();
    machine.tree.value("sys/class/infiniband/mlx5_4/ports/1/state", "1: DOWN");
    alarms(&machine.tree, "").are("fail port-state", "mlx5_4 port 1");
}

fn a_device_in_another_namespace_is_not_missing() {
    let machine = machines::with_switches(H100, CX7_INFINIBAND, 4);
    let (tree, mode) = (&machine.tree, "sys/module/ib_core/parameters/netns_mode");
    let written = profile(tree, &health(tree, "--write-profile").stdout);
    tree.remove("sys/class/infiniband/mlx5_2");
    alarms(tree, "").are("fail layers", "no RDMA device");
    tree.value(mode, "Y");
    alarms(tree, "").are("fail layers", "no RDMA device");
    tree.value(mode, "N");
    alarms(tree, &written).none();
    machine.pull_cable(&machine.rails[0]);
    alarms(tree, &written).are("fail device-count, fail port-state", "active ports");
    tree.remove("sys/class/infiniband");
    alarms(tree, "").none();
}

/// Each of these machines, by the name of the profile that a release wrote for it.
fn profiled_machines() -> [(&'static str, Machine); 5] {
    let mut with_storage = machines::with_switches(H100, CX7_ROCE, 3);
    with_storage.add_other_nic(NicModel { rate: 200, ..CX7_ROCE });
    [
        ("h100", machines::hgx_h100(CX7_ROCE)),
        ("b200", machines::hgx_b200()),
        ("azure", machines::azure_nd()),
        ("switchdev", switchdev_rails()),
        ("storage", with_storage),
    ]
}

fn a_profile_of_an_earlier_release_passes_or_says_how_to_rewrite_it() {
    for release in releases() {
        for (name, machine) in profiled_machines() {
            let flag =
                format!("--profile {}", release.file(&format!("profiles/{name}.toml")).display());
            // Nothing in these shows that release 1.0 counted more than the rails.
            if release.version() == "1.0.0" && ["switchdev", "storage"].contains(&name) {
                health(&machine.tree, &flag).exits(2).prints("--write-profile");
                continue;
            }
            health(&machine.tree, &flag).succeeds_quietly();
            machine.pull_cable(&machine.rails[1]);
            alarms(&machine.tree, &flag).are("fail device-count, fail port-state", "active ports");
        }
    }
}

fn a_profile_counts_one_way() {
    let mut machine = machines::with_switches(H100, CX7_INFINIBAND, 8);
    machine.add_other_nic(CX6_DX);
    let with = |text: &str| alarms(&machine.tree, &profile(&machine.tree, text));
    let frontends_board = "[boards.MT_0000000359]\nrate = 100";
    with("fabric-nics = 8").none();
    with(&format!("fabric-nics = 8\n{frontends_board}")).none();
    with(&format!("fabric-nics = 9\n{frontends_board}")).none();
    with("fabric-nics = 9").are("fail device-count", "--write-profile");
    with(&format!("version = 1\nfabric-nics = 9\n{frontends_board}")).are("fail device-count", "");
    with(&format!("other-nics = 1\nfabric-nics = 9\n{frontends_board}"))
        .are("fail device-count", "");

    machine.take_out(&machine.rails[3].part);
    for count in [8, 9] {
        with(&format!("fabric-nics = {count}\n{frontends_board}")).are("fail device-count", "");
    }
    let later = profile(&machine.tree, "a-later-key = 1\nversion = 2");
    health(&machine.tree, &later).exits(3).says("line 2: the profile has version 2");
}

fn a_frontend_cannot_make_up_for_a_lost_rail_in_a_count() {
    let mut machine = machines::with_switches(H100, CX7_INFINIBAND, 8);
    machine.add_other_nic(CX6_DX);
    let tree = &machine.tree;
    machine.pull_cable(&machine.rails[3]);
    alarms(tree, &profile(tree, "active-ports = 8"))
        .are("fail device-count, fail port-state", "\"7\"");
    machine.take_out(&machine.rails[3].part);
    alarms(tree, &profile(tree, "fabric-nics = 8"))
        .are("fail device-count", "\"7, and nothing in port");
    alarms(tree, &profile(tree, "fabric-nics = 9")).are("fail device-count", "");
}

fn a_written_profile_counts_the_other_nics_apart() {
    let mut machine = machines::with_switches(H100, CX7_INFINIBAND, 2);
    let [frontend, uncabled] = [CX6_DX; 2].map(|model| machine.add_other_nic(model));
    let tree = &machine.tree;
    machine.pull_cable(&uncabled);
    let written = health(tree, "--write-profile")
        .prints("fabric-nics = 2\nactive-ports = 2\nother-nics = 2\nother-active-ports = 1\n");
    let flag = profile(tree, &written.stdout);
    alarms(tree, &flag).none();
    machine.take_out(&uncabled.part);
    alarms(tree, &flag).are("warn device-count", "other NICs");
    machine.nic(&machine.root_port(0, GEN5), CX6_DX);
    machine.pull_cable(&frontend);
    machine.take_out(&machine.rails[0].part);
    alarms(tree, &flag).are("fail device-count, fail device-count", "fabric NICs");
}

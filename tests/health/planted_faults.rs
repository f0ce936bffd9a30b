//! Faults that leave every port up and every link wide, and one fault of any sort in any machine.

use std::{collections::BTreeSet, fs};

use fastrand::Rng;
use rig::{
    Tree,
    board::{GEN4, NicModel, PciDevice},
    machines::{
        self, A100, CX6_DX, CX6_LX, CX7_INFINIBAND, CX7_ROCE, H100, Machine, RTX_2080, THOR_2,
    },
};

use crate::support::{
    Run, capture, eventually, tool,
    verdicts::{self, alarms, health, profile, since_now, topology},
};

crate::cases![
    a_device_that_has_left_the_bus_leaves_a_gap,
    a_device_off_the_bus_is_one_finding,
    a_display_driver_cannot_run_jobs,
    receive_errors_and_retransmits_are_judged_by_their_rate,
    a_storm_of_pcie_errors_warns,
    flaps_are_seen_on_the_interface,
    a_mistake_in_a_limit_is_named,
    a_missing_snapshot_costs_only_the_checks_that_need_it,
    one_fault_in_any_machine_is_pinned_on_its_device,
];

fn a_device_that_has_left_the_bus_leaves_a_gap() {
    let without = |part: fn(&Machine) -> &PciDevice, words: &str| {
        let machine = machines::hgx_h100(CX7_ROCE);
        let (tree, part, since) = (&machine.tree, part(&machine), since_now(&machine.tree));
        machine.take_out(part);
        let found = alarms(tree, "").are("warn device-count", words);
        assert!(found.addresses().contains(&**part.slot.bridge.as_ref().unwrap()));
        alarms(tree, &since).are("fail device-count", "");
        let switch = part.folder.rsplit('/').nth(2).unwrap();
        alarms(tree, &profile(tree, &format!("ignore = ['{switch}']"))).none();
        // What cannot be identified may be the missing one.
        tree.pci_value(&machine.other_nics[0].part.address, "class", "junk");
        alarms(tree, "--only device-count").none();
    };
    without(|machine| &machine.rails[4].part, "fabric NICs of switch");
    without(|machine| &machine.gpus[3], "GPUs of switch");
    without(|machine| &machine.nvswitches[1], "NVSwitches of switch");

    let machine = machines::with_switches(H100, CX7_INFINIBAND, 8);
    machine.take_out(&machine.rails[5].part);
    alarms(&machine.tree, &profile(&machine.tree, "fabric-nics = 7")).none();
    alarms(&machine.tree, "--only device-count --exclude mlx5_0").are("warn device-count", "");
}

fn a_device_off_the_bus_is_one_finding() {
    let machine = machines::hgx_h100(CX7_INFINIBAND);
    machine.drop_off_the_bus(&machine.nvswitches[1].address);
    alarms(&machine.tree, "").are("fail pcie-errors", &machine.nvswitches[1].address);

    let machine = machines::with_switches(H100, CX7_INFINIBAND, 4);
    let (gpu, rail) = (&machine.gpus[1], &machine.rails[1]);
    machine.drop_off_the_bus(&rail.part.address);
    machine.pull_cable(rail);
    machine.tree.pci_value(
        rail.part.slot.bridge.as_ref().unwrap(),
        "aer_dev_fatal",
        "TOTAL_ERR_FATAL 1",
    );
    alarms(&machine.tree, "").are("fail pcie-errors", &rail.part.address);
    alarms(&machine.tree, "--only port-state").are("fail port-state", "");

    let switch = gpu.folder.rsplit('/').nth(2).unwrap();
    let ports = [gpu, &rail.part].map(|it| it.slot.bridge.as_deref().unwrap());
    [switch, ports[0], ports[1], &gpu.address].iter().for_each(|it| machine.drop_off_the_bus(it));
    alarms(&machine.tree, "").are("fail pcie-errors", switch);
}

fn a_display_driver_cannot_run_jobs() {
    let with_nouveau = |machine: &Machine, gpus: &[PciDevice]| {
        gpus.iter().for_each(|gpu| machine.tree.bind_driver(&gpu.folder, "nouveau"));
        alarms(&machine.tree, "")
    };
    let machine = machines::with_switches(H100, CX7_INFINIBAND, 2);
    let console = machine.card(&machine.root_port(0, GEN4), RTX_2080);
    with_nouveau(&machine, &[console]).none();
    with_nouveau(&machine, &machine.gpus).are("fail layers, fail layers", "nouveau");

    let machine = machines::without_switches(RTX_2080, 2, CX6_DX, 0);
    with_nouveau(&machine, &machine.gpus[..1]).are("fail layers", "nouveau");
    with_nouveau(&machine, &machine.gpus).are("warn layers, warn layers", "ignore it");
}

fn receive_errors_and_retransmits_are_judged_by_their_rate() {
    let machine = machines::with_switches(H100, CX7_ROCE, 2);
    let (tree, rail) = (&machine.tree, &machine.rails[1]);
    // The name is ionic's.
    machine.port_value(rail, "hw_counters/tx_rdma_ack_timeout", 0);
    let since = since_now(tree);
    for (file, limit, allowed) in [
        ("counters/port_rcv_errors", "receive-errors", 6000),
        ("counters/link_error_recovery", "link-recoveries", 50),
        ("hw_counters/packet_seq_err", "Sequence_Errors", 6000),
        ("hw_counters/local_ack_timeout_err", "ack-timeouts", 600),
        ("hw_counters/tx_rdma_ack_timeout", "ack-timeouts", 600),
    ] {
        let with = |count: &dyn std::fmt::Display, flags: &str| {
            machine.port_value(rail, file, count);
            alarms(tree, &format!("--only rdma-errors {since} {flags}"))
        };
        with(&(allowed + 1), "").are("warn rdma-errors", &format!("rose by {}", allowed + 1));
        with(&(allowed + 1), &profile(tree, &format!("limits.{limit} = inf"))).none();
        with(&allowed, "").none();
        with(&2, &profile(tree, &format!("limits.{limit} = 6")))
            .are("warn rdma-errors", "at most 6 an hour");
        with(&"garbled", "").are("unknown rdma-errors", "garbled");
        machine.port_value(rail, file, 0);
    }
    machine.interface_value(rail, "statistics/rx_crc_errors", 9000);
    machine.port_value(rail, "counters/link_downed", 2);
    alarms(tree, &since).are("fail rdma-errors", " s; rx_crc_errors rose by 9000");
}

fn a_storm_of_pcie_errors_warns() {
    let machine = machines::with_switches(H100, CX7_INFINIBAND, 2);
    let (tree, gpu) = (&machine.tree, &machine.gpus[0].address);
    let since = since_now(tree);
    let with = |file, count: &str, flags: &str| {
        tree.pci_value(gpu, file, format!("TOTAL_ERR {count}"));
        alarms(tree, flags)
    };
    with("aer_dev_correctable", "80", &since).none();
    with("aer_dev_correctable", "81", &since).are("warn pcie-errors", "correctable rose by 81");
    with("aer_dev_correctable", "5000000", "").none();
    with("aer_dev_correctable", "junk", &since).are("unknown pcie-errors", "garbled");
    with("aer_dev_correctable", "0", &since).none();
    with("aer_dev_nonfatal", "1", &since).are("warn pcie-errors", gpu);
    with(
        "aer_dev_nonfatal",
        "1",
        &format!("{since} {}", profile(tree, "limits.pcie-nonfatal = 1")),
    )
    .none();
}

fn flaps_are_seen_on_the_interface() {
    let machine = machines::with_switches(H100, THOR_2, 2);
    let since = since_now(&machine.tree);
    let after = |count: &str, flags: &str| {
        machine.interface_value(&machine.rails[1], "carrier_down_count", count);
        alarms(&machine.tree, &format!("{since} {flags}"))
    };
    after("1", "").none();
    after("2", "").are("warn rdma-errors", "bnxt_re1");
    after("57", "").are("fail rdma-errors", "carrier_down_count rose by 56");
    after("4", &profile(&machine.tree, "limits.link-downs = 3")).none();
    after("junk", "").are("unknown rdma-errors", "garbled");

    // Slingshot has interfaces alone.
    machine.tree.remove("sys/class/infiniband");
    for nic in &machine.rails {
        machine.tree.pci_value(&nic.part.address, "vendor", "0x17db");
        machine.tree.bind_driver(&nic.part.folder, "cxi_ss1");
    }
    after("57", "--only rdma-errors").are("fail rdma-errors", "eth1");
}

fn a_mistake_in_a_limit_is_named() {
    let tree = &Machine::default().board.tree;
    for (text, cause) in [
        ("[limits]\nflaps = 1", "line 2: there is no limit \"flaps\"; try one of link-downs"),
        ("limits.overruns = -1", "line 1: expected a count for one hour"),
        ("limits.overruns = nan", "line 1: expected a count for one hour"),
        ("limits.overruns = 'many'", "line 1: expected a count for one hour"),
    ] {
        health(tree, &profile(tree, text)).exits(3).says(cause);
    }
}

fn a_missing_snapshot_costs_only_the_checks_that_need_it() {
    let machine = machines::with_switches(H100, CX7_INFINIBAND, 2);
    let (tree, whole) = (&machine.tree, capture(&machine.tree, ""));
    for file in [tree.path("missing"), tree.bytes("empty", ""), tree.bytes("cut", &whole[..900])] {
        let since = format!("--since {}", file.display());
        machine.train(&machine.gpu_slots[0], rig::board::GEN5);
        alarms(tree, &since).are("unknown device-count", "not checked: device-count, rdma-errors");
        health(tree, &format!("--only pcie-errors {since}")).exits(0).says("cannot use");
        machine.train(&machine.gpu_slots[0], (32.0, 8));
        health(tree, &since).exits(2);
    }

    let since = since_now(tree);
    tree.value("proc/sys/kernel/random/boot_id", "00000000-0000-4000-8000-000000000002");
    machine.take_out(&machine.gpus[0]);
    alarms(tree, &since).are("fail device-count", "H100");
}

fn any_machine(random: &mut Rng) -> Machine {
    let rail = random.choice([CX7_INFINIBAND, CX7_ROCE, THOR_2]).unwrap();
    let at_200 = NicModel { rate: 200, ..rail };
    let mut machine = match random.u8(..9) {
        0 => machines::hgx_h100(rail),
        1 => machines::hgx_b200(),
        2 => machines::mi300x(),
        3 => machines::gb300(),
        4 => machines::azure_nd(),
        5 => machines::aws_p4d(),
        6 => machines::without_switches(A100, random.choice([0, 2, 4]).unwrap(), at_200, 4),
        _ => machines::with_switches(H100, rail, random.choice([4, 8]).unwrap()),
    };
    let is_virtual = machine.rails[0].part.slot.bridge.is_none();
    match random.u8(..4) {
        0 if !is_virtual => drop(machine.add_other_nic(CX6_LX)),
        1 if !is_virtual => {
            let model = NicModel { board: Some("MT_0000000436"), ..CX6_DX };
            let members = [machine.add_other_nic(model), machine.add_other_nic(model)];
            machine.bond("bond0", &members);
            machine.default_route("bond0");
        }
        _ => {}
    }
    for slot in machine.gpu_slots.iter().filter(|_| random.u8(..3) == 0) {
        machine.train(slot, (2.5, 16));
    }
    machine
}

/// Gives the fault's name, its device and the status that it deserves. `None` if the machine cannot have it.
fn plant(
    machine: &Machine,
    fault: usize,
    random: &mut Rng,
) -> Option<(&'static str, String, &'static str)> {
    let (tree, rail) = (&machine.tree, random.choice(&machine.rails).unwrap());
    let gpu = random.choice(machine.gpus.iter().zip(&machine.gpu_slots));
    let (nic, in_a_slot) = (rail.part.address.clone(), rail.part.slot.bridge.is_some());
    let has_counters =
        tree.path(&format!("sys/class/infiniband/{}/board_id", rail.rdma_device)).exists();
    Some(match fault {
        0 => {
            let (gpu, slot) = gpu.filter(|_| in_a_slot)?;
            machine.train(slot, (16.0, 4));
            ("a narrow GPU", gpu.address.clone(), "fail")
        }
        1 => {
            machine.pull_cable(rail);
            ("a pulled cable", nic, "fail")
        }
        2 => {
            machine.port_value(rail, "rate", "50 Gb/sec (1X)");
            ("a slow port", nic, "fail")
        }
        3 => {
            let parts = machine.gpus.iter().chain(&machine.nvswitches).chain([&rail.part]);
            let lost = &random.choice(Vec::from_iter(parts))?.address;
            machine.drop_off_the_bus(lost);
            ("a device off the bus", lost.clone(), "fail")
        }
        4 => {
            let (gpu, _) = gpu.filter(|_| !tree.path("sys/bus/pci/drivers/amdgpu").exists())?;
            tree.bind_driver(&gpu.folder, "nouveau");
            ("nouveau", gpu.address.clone(), "fail")
        }
        5 => {
            has_counters
                .then(|| machine.port_value(rail, "hw_counters/local_ack_timeout_err", 500_000))?;
            ("retransmits", nic, "warn")
        }
        6 => {
            tree.pci_value(&nic, "aer_dev_correctable", "TOTAL_ERR_COR 5000000");
            ("a storm of PCIe errors", nic, "warn")
        }
        7 => {
            rail.interface.as_ref()?;
            machine.interface_value(rail, "carrier_down_count", 9);
            ("flaps", nic, "fail")
        }
        8 => {
            let other = random.choice(&machine.other_nics)?;
            machine.port_value(other, "counters/link_downed", 3);
            ("flaps beside the fabric", other.part.address.clone(), "warn")
        }
        _ => {
            (!tree.path("sys/bus/pci/drivers/amdgpu").exists()).then_some(())?;
            tree.remove(&format!("sys/class/infiniband/{}", rail.rdma_device));
            ("a lost RDMA device", nic, "fail")
        }
    })
}

fn one_fault_in_any_machine_is_pinned_on_its_device() {
    const FAULTS: usize = 10;
    let (mut random, mut planted) = (Rng::with_seed(14), BTreeSet::new());
    for round in 0..5 * FAULTS {
        let machine = any_machine(&mut random);
        let (tree, since) = (&machine.tree, since_now(&machine.tree));
        alarms(tree, &since).none();
        let (mended, state) = (Tree::default(), Tree::default());
        tool("cp", "-aT").args([tree.root(), mended.root()]).outcome().exits(0);
        let check = |tree: &Tree| {
            verdicts::check(
                tree,
                &format!("--brief --window 1 --state-dir {}", state.root().display()),
            )
        };
        check(tree).exits(0);
        let Some((name, device, status)) = plant(&machine, round % FAULTS, &mut random) else {
            continue;
        };
        topology(tree, "").has_fabric(&machine.rails);

        let found = alarms(tree, &since);
        let is_bridge = |address: &&str| {
            let class =
                fs::read_to_string(tree.path(&format!("sys/bus/pci/devices/{address}/class")));
            class.unwrap().starts_with("0x0604")
        };
        let named = Vec::from_iter(found.addresses().into_iter().filter(|it| !is_bridge(it)));
        let statuses = Vec::from_iter(found.0.iter().map(|it| it["status"].as_str().unwrap()));
        assert_eq!(
            (named, statuses),
            (vec![&*device], vec![status]),
            "{name} in round {round}: {:#?}",
            found.0
        );
        assert_ne!(check(tree).status, Some(0), "{name}");
        mended.value("proc/sys/kernel/random/boot_id", "after the repair");
        eventually(&format!("the ledger ends {name}"), || {
            (check(&mended).status == Some(0)).then_some(())
        });
        planted.insert(name);
    }
    assert_eq!(planted.len(), FAULTS);
}

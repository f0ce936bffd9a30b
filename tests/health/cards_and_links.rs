//! What a card is, and which of its links count. How a machine was built is no fault.

use rig::{
    board::{Chip, GEN4, GEN5, NO_LINK},
    machines::{self, A100, CLOUD_AI_100, CX7_INFINIBAND, H100, Machine, PEX89000, RTX_2080},
    pcie,
};
use serde_json::{Value, json};

use crate::support::verdicts::{alarms, profile, since_now, topology};

crate::cases![
    a_cards_own_bridges_need_not_have_its_vendors_id,
    the_links_inside_a_card_mean_nothing,
    a_switch_on_the_board_is_no_part_of_a_card,
    an_accelerator_of_any_maker_is_judged_and_is_no_gpu,
    a_nics_helper_function_and_a_chipsets_engine_are_no_accelerators,
    a_slots_name_can_stand_on_the_port_above,
    an_idle_gpu_is_no_fault_and_a_narrow_one_is,
    an_idle_radeon_is_held_to_the_level_that_its_driver_chose,
    a_slot_counts_only_beside_its_like_or_its_ports_rate,
    a_placeholder_link_is_not_judged,
    few_nics_are_no_fault_unless_they_are_lopsided,
    data_direct_needs_its_redirects,
    data_direct_pairs_each_gpu_with_its_nic,
];

fn with_one(chip: Chip) -> Machine {
    let mut machine = Machine::default();
    machine.add_gpu(&machine.root_port(0, GEN5), chip);
    machine
}

fn a_cards_own_bridges_need_not_have_its_vendors_id() {
    let machine = machines::mi300x();
    let gpu = &machine.gpus[2].address;
    alarms(&machine.tree, "").none();
    assert_eq!(topology(&machine.tree, "").device(gpu)["is_degraded"], false);
    machine.train(&machine.gpu_slots[2], (32.0, 8));
    let found = topology(&machine.tree, "");
    assert_eq!(
        [&found.device(gpu)["pcie_width"], &found.device(gpu)["is_degraded"]],
        [&json!(8), &json!(true)]
    );
    alarms(&machine.tree, "").are("fail pcie-link", gpu);
}

/// Intel's Arc A770 has its GPU and its sound behind bridges of its own, on links that say 2.5 GT/s x1.
fn the_links_inside_a_card_mean_nothing() {
    let machine = Machine::default();
    let (slot, inner) = (machine.root_port(0, GEN5), (2.5, 1));
    let ports = machine.switch_with(&slot, [[0x8086, 0x4fa0], [0x8086, 0x4fa4]], [GEN4; 2], 2);
    let gpu = machine.card(
        &ports[0],
        Chip { ids: [0x8086, 0x56a0], class: 0x03_00_00, driver: "i915", link: GEN4 },
    );
    machine.card(
        &ports[1],
        Chip { ids: [0x8086, 0x4f90], class: 0x04_03_00, driver: "snd", link: inner },
    );
    machine.train(&ports[0], inner);
    alarms(&machine.tree, "").none();
    assert_eq!(topology(&machine.tree, "").device(&gpu.address)["pcie_width"], 16);
    machine.train(&slot, (16.0, 4));
    alarms(&machine.tree, "").are("fail pcie-link", "x4");
    assert_eq!(topology(&machine.tree, "").device(&gpu.address)["pcie_width"], 4);
}

fn a_switch_on_the_board_is_no_part_of_a_card() {
    let mut machine = Machine::default();
    let port = machine.switch(&machine.root_port(0, GEN5), PEX89000, GEN5, 1).remove(0);
    machine.add_gpu(&port, H100);
    let ports = machine.switch(&machine.root_port(0, GEN5), [0x15b3, 0x1979], GEN5, 2);
    ports.iter().for_each(|port| machine.add_rail(port, CX7_INFINIBAND));
    machine.train(&port, (32.0, 8));
    machine.train(&ports[1], (32.0, 8));
    let found =
        alarms(&machine.tree, "").are("fail pcie-link, fail pcie-link", &machine.gpus[0].address);
    assert!(!found.addresses().contains(&*machine.rails[0].part.address));
}

fn an_accelerator_of_any_maker_is_judged_and_is_no_gpu() {
    let machine = machines::without_switches(CLOUD_AI_100, 2, CX7_INFINIBAND, 0);
    let (tree, card) = (&machine.tree, &machine.gpus[1]);
    let since = since_now(tree);
    alarms(tree, &profile(tree, "gpus = 0")).none();
    // A saved tree may lack its config space, and the kernel a maximum.
    tree.bytes(&format!("{}/config", machine.gpus[0].folder), [0; 64]);
    tree.pci_value(&machine.gpus[0].address, "max_link_speed", "Unknown");
    alarms(tree, "").none();
    machine.train(&card.slot, (16.0, 4));
    alarms(tree, "").are("fail pcie-link", &format!("accelerator {}", card.address));
    alarms(tree, &profile(tree, &format!("ignore = ['{}']", card.address))).none();
    machine.take_out(card);
    alarms(tree, &since).are("fail device-count", "");
}

fn a_nics_helper_function_and_a_chipsets_engine_are_no_accelerators() {
    let machine = Machine::default();
    let quick_assist =
        Chip { ids: [0x8086, 0x37c8], class: 0x0b_40_00, driver: "c6xx", link: GEN4 };
    let engine = machine.card(&machine.root_port(0, GEN4), quick_assist);
    machine.train(&engine.slot, (8.0, 8));
    let ports = machine.switch_with(
        &machine.root_port(0, GEN4),
        [[0x1dd8, 0x0008], [0x1dd8, 0x1001]],
        [GEN4; 2],
        2,
    );
    machine.card(
        &ports[0],
        Chip { ids: [0x1dd8, 0x1002], class: 0x02_00_00, driver: "ionic", link: GEN4 },
    );
    let helper = machine.card(&ports[1], Chip { ids: [0x1dd8, 0x1007], ..CLOUD_AI_100 });
    machine.drop_off_the_bus(&helper.address);
    alarms(&machine.tree, "").none();
}

fn a_slots_name_can_stand_on_the_port_above() {
    let machine = machines::with_switches(H100, CX7_INFINIBAND, 2);
    let name = |name: &str, address: &str| {
        machine
            .tree
            .value(&format!("sys/bus/pci/slots/{name}/address"), address.trim_end_matches(".0"))
    };
    let slots = || {
        let found = topology(&machine.tree, "");
        [&machine.gpus[0], &machine.rails[0].part]
            .map(|it| found.device(&it.address)["slot"].clone())
    };
    assert_eq!(slots(), [Value::Null, Value::Null]);
    name("28", machine.gpu_slots[0].bridge.as_ref().unwrap());
    assert_eq!(slots(), [json!("28"), Value::Null]);
    name("own", &machine.gpus[0].address);
    assert_eq!(slots()[0], "own");
}

fn an_idle_gpu_is_no_fault_and_a_narrow_one_is() {
    let machine = with_one(RTX_2080);
    let after = |link| {
        machine.train(&machine.gpu_slots[0], link);
        alarms(&machine.tree, "")
    };
    after((2.5, 16)).none();
    assert_eq!(topology(&machine.tree, "").device(&machine.gpus[0].address)["is_degraded"], false);
    after((2.5, 8)).are("fail pcie-link", "x8");
    after(NO_LINK).are("unknown pcie-link", "");

    // A switch does not idle, and neither does a NIC.
    let mut machine = Machine::default();
    let root = machine.root_port(0, GEN5);
    let port = machine.switch(&root, PEX89000, GEN5, 1).remove(0);
    machine.add_gpu(&port, H100);
    machine.add_rail(&machine.root_port(0, GEN5), CX7_INFINIBAND);
    [&root, &machine.rails[0].part.slot].iter().for_each(|slot| machine.train(slot, (2.5, 16)));
    alarms(&machine.tree, "").are("warn pcie-link, warn pcie-link", "firmware's PCIe settings");
}

/// The ids and the levels are a Radeon Pro W6800's.
fn an_idle_radeon_is_held_to_the_level_that_its_driver_chose() {
    let machine = Machine::default();
    let slot = machine.root_port(0, GEN4);
    let inner = machine.switch_with(&slot, [[0x1002, 0x1478], [0x1002, 0x1479]], [GEN4; 2], 1);
    let gpu = machine.card(
        &inner[0],
        Chip { ids: [0x1002, 0x73a3], class: 0x03_00_00, driver: "amdgpu", link: GEN4 },
    );
    let with = |stars: [&str; 2], link| {
        let [low, high] = stars;
        let levels = format!("0: 2.5GT/s, x4 310Mhz {low}\n1: 16.0GT/s, x16 619Mhz {high}");
        machine.tree.pci_value(&gpu.address, "pp_dpm_pcie", levels);
        machine.train(&slot, link);
        alarms(&machine.tree, "")
    };
    with(["*", ""], (2.5, 4)).none();
    with(["", "*"], GEN4).none();
    with(["*", ""], (2.5, 1)).are("fail pcie-link", "x1");
    with(["", "*"], (2.5, 4)).are("fail pcie-link", "x4");
    with(["", "*"], (2.5, 16)).are("warn pcie-link", "2.5 GT/s");
    with(["", ""], (2.5, 16)).none();
}

fn a_slot_counts_only_beside_its_like_or_its_ports_rate() {
    let at_200 = rig::board::NicModel { rate: 200, ..CX7_INFINIBAND };
    let mut machine = machines::without_switches(H100, 2, at_200, 2);
    alarms(&machine.tree, "").none();
    machine.add_gpu(&machine.root_port(1, (16.0, 8)), H100);
    alarms(&machine.tree, "").are("warn pcie-slot", "16 GT/s x16, as identical cards have");

    let machine = machines::without_switches(H100, 0, CX7_INFINIBAND, 2);
    alarms(&machine.tree, "").are("warn pcie-slot, warn pcie-slot", "its port's 400 Gb/s");
}

fn a_placeholder_link_is_not_judged() {
    // GB10's GPU is on the CPU's package, whatever its root port says.
    for root_port in [NO_LINK, GEN5] {
        let mut machine = Machine::default();
        let gb10 = Chip { ids: [0x10de, 0x2e12], link: (2.5, 16), ..RTX_2080 };
        machine.add_gpu(&machine.root_port(0, root_port), gb10);
        machine.tree.pci_value(&machine.gpus[0].address, "current_link_width", 1);
        alarms(&machine.tree, "").none();
        assert_eq!(
            topology(&machine.tree, "").device(&machine.gpus[0].address)["pcie_width"],
            Value::Null
        );
    }
    let machine = machines::aws_p4d();
    alarms(&machine.tree, &since_now(&machine.tree)).none();
    machine.tree.pci_value(&machine.rails[0].part.address, "max_link_width", "junk");
    alarms(&machine.tree, "").are("unknown pcie-link", "");
}

fn few_nics_are_no_fault_unless_they_are_lopsided() {
    let at_200 = rig::board::NicModel { rate: 200, ..CX7_INFINIBAND };
    let with_nics_on_one_socket = |count| {
        let mut machine = machines::without_switches(A100, 4, at_200, 0);
        (0..count).for_each(|_| machine.add_rail(&machine.root_port(0, GEN4), at_200));
        alarms(&machine.tree, "")
    };
    with_nics_on_one_socket(1).none();
    with_nics_on_one_socket(2).none();
    with_nics_on_one_socket(4).are("warn affinity, warn affinity", "NUMA node 1");

    let machine = machines::with_switches(H100, CX7_INFINIBAND, 8);
    machine.rails.iter().skip(1).step_by(2).for_each(|nic| machine.take_out(&nic.part));
    alarms(&machine.tree, "").none();
}

fn data_direct_needs_its_redirects() {
    let machine = machines::gb300();
    alarms(&machine.tree, "").none();
    // The port above the GPU's own switch.
    let port = machine.gpus[1].folder.rsplit('/').nth(3).unwrap();
    for (control, observed) in [(0x1d, "ReqRedir and CmpltRedir on"), (0, "no redirect on")] {
        machine.tree.set_config(port, pcie::ACS_CONTROL, &[control]);
        let found = alarms(&machine.tree, "").are("warn acs", &format!("{observed} {port}"));
        assert!(found.0[0]["advice"].as_str().unwrap().contains("rdma_topo"));
    }
    let config = format!("sys/bus/pci/devices/{port}/config");
    machine.tree.bytes(&config, &std::fs::read(machine.tree.path(&config)).unwrap()[..64]);
    crate::support::report_on(&machine.tree, "health --only acs --all")
        .exits(0)
        .prints("only root");
}

fn data_direct_pairs_each_gpu_with_its_nic() {
    let machine = machines::gb300();
    for flags in ["", "--redact"] {
        let found = topology(&machine.tree, flags);
        assert_eq!(found.nearest("rdma_device"), ["mlx5_1", "mlx5_0", "mlx5_3", "mlx5_2"]);
        assert!(found.nearest("data_direct_address").iter().all(Value::is_string));
    }
    // Only root can read VPD.
    machine.rails.iter().for_each(|nic| machine.tree.remove(&format!("{}/vpd", nic.part.folder)));
    let found = topology(&machine.tree, "");
    assert_eq!(found.nearest("distance"), ["NODE"; 4]);
    assert!(found.nearest("data_direct_address").iter().all(Value::is_null));
}

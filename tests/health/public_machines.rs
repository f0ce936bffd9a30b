//! Public topologies of real machines, in NCCL's and in hwloc's XML.

use std::{collections::BTreeSet, path::Path};

use rig::{
    board::{Board, Chip, GEN5, NicModel, PciDevice, Slot},
    machines::{CX7_INFINIBAND, CX7_ROCE, EFA, MI300X, Machine, PEX89000},
    pcie::{BRIDGE_CLASS, DOWNSTREAM_PORT, ROOT_PORT, UPSTREAM_PORT},
};

use crate::support::{
    need, read,
    verdicts::{alarms, topology},
};

crate::cases![public_topologies_are_quiet_and_rightly_paired, a_cards_own_bridges_add_no_distance];

fn a_cards_own_bridges_add_no_distance() {
    let board = Board::default();
    let ports = board.switch(&board.root_port(0, GEN5), PEX89000, GEN5, 2);
    board.card(&board.switch(&ports[0], [0x1022, 0x1500], GEN5, 1)[0], MI300X);
    board.nic(&ports[1], CX7_INFINIBAND);
    assert_eq!(topology(&board.tree, "").nearest("distance"), ["PIX"]);
}

fn public_topologies_are_quiet_and_rightly_paired() {
    let makers = need(rig::capture("topologies")).read_dir().unwrap();
    let files = makers.flat_map(|maker| maker.unwrap().path().read_dir().unwrap());
    let files =
        files.map(|file| file.unwrap().path()).filter(|it| it.extension() == Some("xml".as_ref()));
    assert!(files.map(|file| check(&file)).count() >= 9);
}

fn field<'a>(xml: &'a str, name: &str) -> Option<&'a str> {
    xml.split_once(&format!(" {name}=\""))?.1.split(['"', ' ']).next()
}

/// Older NCCL files have no ids. Their machines have Vega 20s, each behind bridges of its own.
fn chip(line: &str, next_line: &str) -> Option<Chip> {
    let hex = |text: &str| u32::from_str_radix(text.trim_start_matches("0x"), 16).unwrap();
    let number = |name| field(line, name).map(|it| it.parse::<f64>().unwrap());
    let (class, ids, link) = match line.split_once("pci_type=\"") {
        // hwloc gives GB/s, taken here as 16 lanes.
        Some((_, it)) => {
            let speed = (number("pci_link_speed")? * 0.508).round();
            let link = (speed, if speed > 0.0 { 16 } else { 0 });
            (hex(&it[..4]) << 8, Some((&it[6..10], &it[11..15])), link)
        }
        None => {
            let link = (number("link_speed")?, number("link_width")? as u8);
            (hex(field(line, "class")?), field(line, "vendor").zip(field(line, "device")), link)
        }
    };
    let ids = ids.map(|(vendor, device)| [hex(vendor) as u16, hex(device) as u16]);
    let ids = ids.unwrap_or(match class {
        0x03_80_00 => [0x1002, 0x66a1],
        0x03_02_00 => [0x10de, 0x2330],
        BRIDGE_CLASS if next_line.contains("0x038000") => [0x1002, 0x14a0],
        BRIDGE_CLASS => [0x10b5, 0x8796],
        _ => [0x15b3, 0x101b],
    });
    let driver = match ids {
        [0x10de, _] => "nvidia",
        [0x1002, _] => "amdgpu",
        [0x15b3, _] => "mlx5_core",
        [0x1d0f, 0xefa0..=0xefaf] => "efa",
        [0x1d0f, 0xec20] => "ena",
        _ => "other",
    };
    Some(Chip { ids, class, driver, link })
}

/// Both formats have one element on each line, indented by its depth.
fn rebuild(xml: &str, is_virtual: bool) -> Machine {
    let board = if is_virtual { Board::virtual_machine() } else { Board::default() };
    let mut machine = Machine { board, ..Machine::default() };
    let mut above = Vec::<(usize, Slot, [u16; 2])>::new();
    let (mut numa_node, mut numbers) = (0, 100..);
    for (line, next_line) in xml.lines().zip(xml.lines().skip(1)) {
        let indent = line.len() - line.trim_start().len();
        above.retain(|it| it.0 < indent);
        let package = field(line, "os_index").filter(|_| line.contains("\"Package\""));
        numa_node = field(line, "numaid").or(package).map_or(numa_node, |it| it.parse().unwrap());
        // A guest cannot see the switches that NCCL's files hint at.
        let chip = chip(line, next_line).filter(|_| !line.contains("\"ffff:"));
        if above.is_empty() && (chip.is_some() || line.contains("\"Bridge\"")) {
            above.push((indent, machine.root_bus(numa_node), [0x8086, 0x347a]));
        }
        let Some(chip) = chip else { continue };
        // NCCL leaves out root ports and downstream ports.
        let port = (line.contains("<pci ") && !is_virtual).then_some(above[above.len() - 1].2);
        for ids in port.into_iter().chain((chip.class == BRIDGE_CLASS).then_some(chip.ids)) {
            let in_switch = [UPSTREAM_PORT, DOWNSTREAM_PORT][above.len() % 2];
            let kind = if above.len() == 1 { ROOT_PORT } else { in_switch };
            let slot = machine.port(&above[above.len() - 1].1, 0, ids, kind, chip.link);
            above.push((indent, slot, ids));
        }
        let slot = &above[above.len() - 1].1;
        let rate = field(xml, "speed").map_or(100, |it| it.parse::<u32>().unwrap() / 1000);
        let model = if chip.class == 0x02_00_00 { CX7_ROCE } else { CX7_INFINIBAND };
        let model = NicModel { chip, rate, ..if chip.driver == "efa" { EFA } else { model } };
        match chip.driver {
            _ if chip.class == BRIDGE_CLASS => {}
            "nvidia" | "amdgpu" => machine.add_gpu(slot, chip),
            // The two ConnectX-7 functions of AWS's B200 manage its NVSwitches. Its fabric is EFA.
            "mlx5_core" if xml.contains("[1d0f:efa") => drop(machine.nic(slot, model)),
            "mlx5_core" | "efa" => machine.add_rail(slot, model),
            "ena" => {
                let (card, number) = (machine.card(slot, chip), numbers.next().unwrap());
                rig::nics::netdev(&machine.tree, &card.folder, &format!("ens{number}"), number);
                machine.tree.value(&format!("sys/class/net/ens{number}/speed"), 1000);
            }
            _ => drop(machine.card(slot, chip)),
        }
    }
    machine
}

fn check(file: &Path) {
    let name = file.to_str().unwrap();
    let is_virtual = ["vm.xml", "/azure/", "/nixl/"].iter().any(|it| name.contains(it));
    let machine = rebuild(&read(file), is_virtual);
    let found = topology(&machine.tree, "");
    let gpus = BTreeSet::from_iter(machine.gpus.iter().map(|it| &*it.address));
    assert_eq!((gpus.len(), BTreeSet::from_iter(found.with_role("gpu"))), (8, gpus), "{name}");
    found.has_fabric(&machine.rails);
    for (gpu, nic) in found.nearest("pci_address").iter().zip(found.nearest("nic_pci_address")) {
        let gpu = machine.gpus.iter().find(|it| *gpu == it.address).unwrap();
        let nearness = |nic: &PciDevice| {
            let both = gpu.folder.split('/').zip(nic.folder.split('/'));
            let shared = both.take_while(|(own, its)| own == its).count();
            (shared, nic.slot.numa_node == gpu.slot.numa_node)
        };
        let rails = || machine.rails.iter().map(|it| &it.part);
        let chosen = rails().find(|it| nic == it.address).expect(name);
        assert_eq!(Some(nearness(chosen)), rails().map(nearness).max(), "{name}: {nic}");
    }
    alarms(&machine.tree, "--only pcie-link,acs,affinity,port-state,device-count").none();
}

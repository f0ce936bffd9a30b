//! Healthy machines in the shapes that people run. Each says where its ids and its shape are from; all else is simulated.

use std::ops::Deref;

use crate::{
    board::{Board, Chip, GEN4, GEN5, NO_LINK, Nic, NicModel, PciDevice, Slot},
    nics::{self, ETHERNET_CLASS},
    pcie,
};

const INFINIBAND_CLASS: u32 = 0x02_07_00;
const GEN6: pcie::Link = (64.0, 16);
pub const PEX89000: [u16; 2] = [0x1000, 0xc030];

const fn chip(ids: [u16; 2], class: u32, driver: &'static str, link: pcie::Link) -> Chip {
    Chip { ids, class, driver, link }
}

const fn connectx(
    device: u16,
    link: pcie::Link,
    board: &'static str,
    layer: &'static str,
    rate: u32,
) -> NicModel {
    let class = if layer.len() == "Ethernet".len() { ETHERNET_CLASS } else { INFINIBAND_CLASS };
    let chip = chip([0x15b3, device], class, "mlx5_core", link);
    NicModel { chip, prefix: "mlx5_", board: Some(board), layer, rate }
}

pub const A100: Chip = chip([0x10de, 0x20b0], 0x03_02_00, "nvidia", GEN4);
pub const H100: Chip = chip([0x10de, 0x2330], 0x03_02_00, "nvidia", GEN5);
pub const B200: Chip = chip([0x10de, 0x2901], 0x03_02_00, "nvidia", GEN5);
pub const GB300: Chip = chip([0x10de, 0x31c2], 0x03_02_00, "nvidia", GEN6);
pub const RTX_2080: Chip = chip([0x10de, 0x1e04], 0x03_00_00, "nvidia", (8.0, 16));
pub const MI300X: Chip = chip([0x1002, 0x74a1], 0x12_00_00, "amdgpu", GEN5);
pub const NVSWITCH: Chip = chip([0x10de, 0x22a3], 0x06_80_00, "nvidia-nvswitch", (16.0, 2));
/// Qualcomm's Cloud AI 100, whose maker is in no list of ours.
pub const CLOUD_AI_100: Chip = chip([0x17cb, 0xa100], 0x12_00_00, "qaic", (16.0, 8));

pub const CX7_INFINIBAND: NicModel = connectx(0x1021, GEN5, "MT_0000000838", "InfiniBand", 400);
pub const CX7_ROCE: NicModel = connectx(0x1021, GEN5, "MT_0000000838", "Ethernet", 400);
pub const CX6_DX: NicModel = connectx(0x101d, GEN4, "MT_0000000359", "Ethernet", 100);
pub const CX6_LX: NicModel = connectx(0x101f, (16.0, 8), "MT_0000000531", "Ethernet", 25);
const EFA_CHIP: Chip = chip([0x1d0f, 0xefa0], ETHERNET_CLASS, "efa", NO_LINK);
pub const EFA: NicModel =
    NicModel { chip: EFA_CHIP, prefix: "efa_", board: None, layer: "Unknown", rate: 100 };
/// Broadcom's BCM57608.
pub const THOR_2: NicModel = NicModel {
    chip: chip([0x14e4, 0x1760], ETHERNET_CLASS, "bnxt_en", GEN5),
    prefix: "bnxt_re",
    board: Some("P1400GD"),
    ..CX7_ROCE
};

#[derive(Default)]
pub struct Machine {
    pub board: Board,
    pub gpus: Vec<PciDevice>,
    /// Where each GPU's card meets the machine.
    pub gpu_slots: Vec<Slot>,
    pub rails: Vec<Nic>,
    pub other_nics: Vec<Nic>,
    pub nvswitches: Vec<PciDevice>,
    /// An empty port beside each GPU.
    pub spare_slots: Vec<Slot>,
}

impl Deref for Machine {
    type Target = Board;

    fn deref(&self) -> &Board {
        &self.board
    }
}

impl Machine {
    pub fn add_gpu(&mut self, slot: &Slot, chip: Chip) {
        self.gpus.push(self.board.card(slot, chip));
        self.gpu_slots.push(slot.clone());
    }

    pub fn add_rail(&mut self, slot: &Slot, model: NicModel) {
        self.rails.push(self.board.nic(slot, model));
    }

    /// In a root port of its own.
    pub fn add_other_nic(&mut self, model: NicModel) -> Nic {
        let nic = self.board.nic(&self.board.root_port(0, GEN5), model);
        self.other_nics.push(nic.clone());
        nic
    }
}

/// The first half of `count` are on node 0.
fn numa_node(index: usize, count: usize) -> i32 {
    (2 * index / count) as i32
}

/// A PCIe switch for each GPU and its NIC, as in the 8 x H100 server of leptonai/gpud's `lspci -vvv`.
pub fn with_switches(gpu: Chip, rail: NicModel, count: usize) -> Machine {
    let mut machine = Machine::default();
    for index in 0..count {
        let ports =
            machine.switch(&machine.root_port(numa_node(index, count), GEN5), PEX89000, GEN5, 3);
        machine.add_gpu(&ports[0], gpu);
        machine.add_rail(&ports[1], rail);
        machine.spare_slots.push(ports[2].clone());
    }
    machine
}

/// That server whole: a frontend card beside two of the GPUs, and four NVSwitches.
pub fn hgx_h100(rail: NicModel) -> Machine {
    let mut machine = with_switches(H100, rail, 8);
    for index in [0, 4] {
        let nic = machine.nic(&machine.spare_slots[index], CX6_DX);
        machine.other_nics.push(nic);
    }
    let ports = machine.switch(&machine.root_port(1, GEN4), [0x11f8, 0x4128], (16.0, 2), 4);
    machine.nvswitches = ports.iter().map(|port| machine.card(port, NVSWITCH)).collect();
    machine
}

/// Four ConnectX-7 functions manage the NVSwitches, and two say so in their VPD (NVIDIA's Fabric Manager guide).
pub fn hgx_b200() -> Machine {
    let mut machine = with_switches(B200, CX7_INFINIBAND, 8);
    add_switch_managers(&mut machine);
    machine
}

pub fn add_switch_managers(machine: &mut Machine) {
    let (slot, model) =
        (machine.root_port(0, GEN5), connectx(0x1021, GEN4, "NVD0000000079", "InfiniBand", 100));
    for function in 0..4 {
        let nic = machine.nic_function(&slot, function, model);
        let mark = if function < 2 { ":SMDL=SW_MNG" } else { "" };
        machine.vpd(&nic.part, "VA", &format!("MLX:MN=MLNX:MODL=C7010Z{mark}"));
        machine.other_nics.push(nic);
    }
}

/// Each MI300X has bridges with the id of AMD's CPUs, below a ConnectX-7's switch (ROCm/rccl, topo_8p_940.xml).
pub fn mi300x() -> Machine {
    let (mut machine, switch) = (Machine::default(), [0x15b3, 0x1979]);
    for index in 0..8 {
        let ports = machine.switch(&machine.root_port(numa_node(index, 8), GEN5), switch, GEN5, 2);
        machine.add_rail(&ports[0], CX7_INFINIBAND);
        let slot = machine.switch(&ports[1], switch, GEN5, 1).remove(0);
        let inner = machine.switch_with(&slot, [[0x1022, 0x1500], [0x1022, 0x1501]], [GEN5; 2], 1);
        machine.gpus.push(machine.card(&inner[0], MI300X));
        machine.gpu_slots.push(slot);
    }
    machine
}

/// The shape, the ACS settings and the pairing by VPD are those of rdma-core's `rdma_topo`.
/// Each GPU's NIC is the other one on its NUMA node than the order of the buses would give.
pub fn gb300() -> Machine {
    let (mut machine, switch) = (Machine::default(), [0x15b3, 0x197c]);
    let redirect = |machine: &Machine, slot: &Slot, control| {
        machine.tree.set_config(slot.bridge.as_ref().unwrap(), pcie::ACS_CONTROL, &[control])
    };
    for index in 0..4 {
        let root = machine.root_port(numa_node(index, 4), GEN5);
        let port = machine.switch(&root, switch, GEN6, 1).remove(0);
        machine.add_rail(&port, connectx(0x1023, GEN6, "NVD0000000072", "InfiniBand", 800));
        machine.vpd(&machine.rails[index].part, "V3", &format!("uuid-of-nic-{index}"));
        [root, port].iter().for_each(|it| redirect(&machine, it, 0x1d));

        let root = machine.root_port(numa_node(index, 4), (16.0, 1));
        let ports = machine.switch_with(&root, [switch; 2], [(16.0, 1), GEN6], 2);
        let dma = machine.card(&ports[0], chip([0x15b3, 0x2100], 0x08_01_00, "mlx5_ib", GEN6));
        machine.vpd(&dma, "V3", &format!("uuid-of-nic-{}", index ^ 1));
        let slot = machine.switch(&ports[1], switch, GEN6, 1).remove(0);
        machine.add_gpu(&slot, GB300);
        for (slot, control) in [(&root, 0x1c), (&ports[0], 0x19), (&ports[1], 0x15), (&slot, 0x1d)]
        {
            redirect(&machine, slot, control);
        }
    }
    machine
}

/// Azure's ND A100 v4: a flat tree, and a 40 Gb/s function behind the hypervisor's interface (Azure/azhpc-images).
pub fn azure_nd() -> Machine {
    let mut machine = Machine { board: Board::virtual_machine(), ..Machine::default() };
    for index in 0..8 {
        machine.add_gpu(&machine.root_bus(numa_node(index, 8)), A100);
        let model = connectx(0x101c, GEN4, "MT_0000000223", "InfiniBand", 200);
        machine.add_rail(&machine.root_bus(numa_node(index, 8)), model);
    }
    add_accelerated_networking(&mut machine);
    machine
}

pub fn add_accelerated_networking(machine: &mut Machine) {
    let nic = machine
        .nic(&machine.root_bus(0), connectx(0x1018, (8.0, 16), "MSF0010110035", "Ethernet", 40));
    let synthetic = nics::netdev(&machine.tree, "sys/devices/vmbus/netvsc0", "eth100", 100);
    machine.tree.link(
        &format!("{}/net/{}/master", nic.part.folder, nic.interface.as_ref().unwrap()),
        &synthetic,
    );
    machine.other_nics.push(nic);
}

/// AWS's p4d.24xlarge, whose EFAs have no PCIe link (ai-dynamo/nixl's topology, and Linux's efa driver).
pub fn aws_p4d() -> Machine {
    let mut machine = Machine { board: Board::virtual_machine(), ..Machine::default() };
    for index in 0..8 {
        machine.add_gpu(&machine.root_bus(numa_node(index, 8)), A100);
        if index % 2 == 0 {
            machine.add_rail(&machine.root_bus(numa_node(index, 8)), EFA);
        }
    }
    machine
}

/// Every card in a root port of its own, in an Ice Lake host, which has only Gen4.
pub fn without_switches(gpu: Chip, gpus: usize, rail: NicModel, rails: usize) -> Machine {
    let mut machine = Machine::default();
    (0..gpus)
        .for_each(|index| machine.add_gpu(&machine.root_port(numa_node(index, gpus), GEN4), gpu));
    (0..rails).for_each(|index| {
        machine.add_rail(&machine.root_port(numa_node(index, rails), GEN4), rail)
    });
    machine
}

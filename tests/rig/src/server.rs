//! A healthy server whose GPUs each share a PCIe switch with a RoCE NIC.

use crate::{
    Tree, nics,
    pcie::{self, BRIDGE_CLASS, Function},
};

pub const H100: [u16; 2] = [0x10de, 0x2330];
pub const CONNECTX_7: [u16; 2] = [0x15b3, 0x1021];

/// The addresses along one GPU's and its NIC's paths.
pub struct Rail {
    pub root_port: String,
    pub switch: String,
    pub gpu_port: String,
    pub gpu: String,
    pub nic_port: String,
    pub nic: String,
}

pub fn rail(index: u8) -> Rail {
    let address =
        |bus: u8, device: u8| format!("0000:{:02x}:{device:02x}.0", 16 * (index + 1) + bus);
    Rail {
        root_port: address(0, 1),
        switch: address(1, 0),
        gpu_port: address(2, 0),
        gpu: address(3, 0),
        nic_port: address(2, 1),
        nic: address(4, 0),
    }
}

/// Rail N has the interface `ensN` and the RDMA device `mlx5_N`. The first half are on NUMA node 0.
pub fn with_rails(count: u8) -> Tree {
    let tree = nics::empty();
    tree.values(
        "proc",
        &[
            ("cmdline", &"root=UUID=0f0e0d0c-1111-2222-3333-444455556666 iommu=pt"),
            ("cpuinfo", &"model name\t: Simulated CPU\nflags\t\t: fpu sse2"),
            ("sys/kernel/osrelease", &"6.8.0"),
            ("sys/kernel/numa_balancing", &0),
        ],
    );
    for index in 0..count {
        let (rail, bus, node) =
            (rail(index), 16 * (index + 1), i32::from(index >= count.div_ceil(2)));
        let add = |above: &str, address: &str, ids, class, port_type, buses| {
            let function = Function {
                address: address.into(),
                ids,
                class,
                numa_node: node,
                port_type: Some(port_type),
                link: Some([(32.0, 16); 2]),
                buses,
                acs_control: matches!(port_type, pcie::ROOT_PORT | pcie::DOWNSTREAM_PORT)
                    .then_some(0),
            };
            let folder = function.add_to(&tree, above);
            tree.value(
                &format!("{folder}/local_cpulist"),
                ["0-7,16-23", "8-15,24-31"][node as usize],
            );
            folder
        };
        let bridge = |above: &str, address: &str, port_type, buses: [u8; 2]| {
            let ids =
                if port_type == pcie::ROOT_PORT { [0x8086, 0x352a] } else { [0x1000, 0xc030] };
            add(above, address, ids, BRIDGE_CLASS, port_type, buses.map(|it| bus + it))
        };
        let root = bridge(
            &format!("sys/devices/pci0000:{bus:02x}"),
            &rail.root_port,
            pcie::ROOT_PORT,
            [1, 4],
        );
        let switch = bridge(&root, &rail.switch, pcie::UPSTREAM_PORT, [2, 4]);
        let port = bridge(&switch, &rail.gpu_port, pcie::DOWNSTREAM_PORT, [3, 3]);
        tree.bind_driver(
            &add(&port, &rail.gpu, H100, 0x03_02_00, pcie::ENDPOINT, [0; 2]),
            "nvidia",
        );
        let port = bridge(&switch, &rail.nic_port, pcie::DOWNSTREAM_PORT, [4, 4]);
        let nic = add(&port, &rail.nic, CONNECTX_7, nics::ETHERNET_CLASS, pcie::ENDPOINT, [0; 2]);
        roce_nic(&tree, &nic, index);
    }
    tree
}

pub fn roce_nic(tree: &Tree, function: &str, index: u8) {
    let (interface, number) = (format!("ens{index}"), index + 16);
    tree.bind_driver(function, "mlx5_core");
    tree.bytes(
        &format!("{function}/vpd"),
        nics::vpd("Simulated ConnectX", "MCX-1", &format!("MT2232X000{number}")),
    );
    nics::netdev(tree, function, &interface, number);
    let device = nics::rdma_device(tree, function, &format!("mlx5_{index}"), number);
    tree.value(&format!("{device}/board_id"), "MT_0000000838");
    let port = format!("{device}/ports/1");
    tree.values(
        &port,
        &[
            ("phys_state", &"5: LinkUp"),
            ("link_layer", &"Ethernet"),
            ("rate", &"400 Gb/sec (4X NDR)"),
        ],
    );
    let gids = [
        format!("fe80:0000:0000:0000:0200:00ff:fe00:00{number:02x}"),
        format!("0000:0000:0000:0000:0000:ffff:0a01:00{number:02x}"),
    ];
    for index in 0..4 {
        tree.value(&format!("{port}/gids/{index}"), &gids[index / 2]);
        tree.value(
            &format!("{port}/gid_attrs/types/{index}"),
            ["IB/RoCE v1", "RoCE v2"][index % 2],
        );
        tree.value(&format!("{port}/gid_attrs/ndevs/{index}"), &interface);
    }
    for counter in [
        "link_downed",
        "symbol_error",
        "excessive_buffer_overrun_errors",
        "local_link_integrity_errors",
    ] {
        tree.value(&format!("{port}/counters/{counter}"), 3);
    }
}

//! Puts a machine together part by part. Buses and names are numbered as the parts are added.

use std::{cell::Cell, fmt::Display};

use crate::{
    Tree, nics,
    pcie::{self, BRIDGE_CLASS, Function, Link},
};

pub const GEN4: Link = (16.0, 16);
pub const GEN5: Link = (32.0, 16);
/// What the kernel shows for a device that has no link.
pub const NO_LINK: Link = (0.0, 0);
const CPUS: [&str; 4] = ["0-7,16-23", "8-15,24-31", "32-39", "40-47"];

#[derive(Clone, Copy)]
pub struct Chip {
    pub ids: [u16; 2],
    pub class: u32,
    pub driver: &'static str,
    /// The most that it can do.
    pub link: Link,
}

#[derive(Clone, Copy)]
pub struct NicModel {
    pub chip: Chip,
    /// What its RDMA devices' names start with.
    pub prefix: &'static str,
    pub board: Option<&'static str>,
    /// As the kernel names it.
    pub layer: &'static str,
    /// In Gb/s.
    pub rate: u32,
}

/// Where a card can go: below a bridge, or in a virtual machine right on a root bus.
#[derive(Clone)]
pub struct Slot {
    pub bridge: Option<String>,
    folder: String,
    bus: u32,
    pub numa_node: i32,
    link: Link,
}

#[derive(Clone)]
pub struct PciDevice {
    pub address: String,
    pub folder: String,
    pub slot: Slot,
}

#[derive(Clone)]
pub struct Nic {
    pub part: PciDevice,
    pub rdma_device: String,
    /// An Ethernet NIC has one.
    pub interface: Option<String>,
}

pub struct Board {
    pub tree: Tree,
    buses: Cell<u32>,
    nics: Cell<u8>,
}

impl Default for Board {
    fn default() -> Self {
        let tree = crate::server::with_rails(0);
        tree.value("proc/sys/kernel/random/boot_id", "00000000-0000-4000-8000-000000000001");
        Self { tree, buses: Cell::new(1), nics: Cell::new(0) }
    }
}

impl Board {
    pub fn virtual_machine() -> Self {
        let board = Self::default();
        board.tree.value("proc/cpuinfo", "model name\t: Simulated CPU\nflags\t\t: fpu hypervisor");
        board
    }

    pub fn root_bus(&self, numa_node: i32) -> Slot {
        let (bus, cpus) = (self.next_bus(), CPUS[numa_node as usize]);
        self.tree.value(&format!("sys/devices/system/node/node{numa_node}/cpulist"), cpus);
        let folder = format!("sys/devices/pci0000:{bus:02x}");
        Slot { bridge: None, folder, bus, numa_node, link: (f64::MAX, u8::MAX) }
    }

    pub fn root_port(&self, numa_node: i32, link: Link) -> Slot {
        self.port(&self.root_bus(numa_node), 1, [0x8086, 0x352a], pcie::ROOT_PORT, link)
    }

    /// Gives its downstream ports.
    pub fn switch(&self, slot: &Slot, ids: [u16; 2], link: Link, ports: u8) -> Vec<Slot> {
        self.switch_with(slot, [ids; 2], [link; 2], ports)
    }

    /// The ids and the links are the upstream port's, and then the downstream ports'.
    pub fn switch_with(
        &self,
        slot: &Slot,
        ids: [[u16; 2]; 2],
        links: [Link; 2],
        ports: u8,
    ) -> Vec<Slot> {
        let chip = Chip { ids: ids[0], class: BRIDGE_CLASS, driver: "pcieport", link: links[0] };
        let upstream = self.add(slot, (0, 0), chip, pcie::UPSTREAM_PORT);
        let inside = Slot { folder: upstream.folder, bus: self.next_bus(), ..slot.clone() };
        (0..ports)
            .map(|it| self.port(&inside, it, ids[1], pcie::DOWNSTREAM_PORT, links[1]))
            .collect()
    }

    pub fn card(&self, slot: &Slot, chip: Chip) -> PciDevice {
        self.add(slot, (0, 0), chip, pcie::ENDPOINT)
    }

    pub fn nic(&self, slot: &Slot, model: NicModel) -> Nic {
        self.nic_function(slot, 0, model)
    }

    pub fn nic_function(&self, slot: &Slot, function: u8, model: NicModel) -> Nic {
        let part = self.add(slot, (0, function), model.chip, pcie::ENDPOINT);
        let (rdma_device, interface) = self.rdma_device(&part.folder, model);
        Nic { part, rdma_device, interface }
    }

    /// Adds one to some hardware, and gives its name and its interface's.
    pub fn rdma_device(&self, hardware: &str, model: NicModel) -> (String, Option<String>) {
        let (tree, number) = (&self.tree, self.nics.replace(self.nics.get() + 1));
        let name = format!("{}{number}", model.prefix);
        let device = nics::rdma_device(tree, hardware, &name, number + 16);
        let port = format!("{device}/ports/1");
        let rate = format!("{} Gb/sec (4X)", model.rate);
        tree.values(
            &port,
            &[("phys_state", &"5: LinkUp"), ("link_layer", &model.layer), ("rate", &rate)],
        );
        // EFA has no board, no firmware version and no standard counters.
        match model.board {
            Some(board) => {
                tree.value(&format!("{device}/board_id"), board);
                for counter in
                    ["link_downed", "symbol_error", "port_rcv_errors", "link_error_recovery"]
                {
                    tree.value(&format!("{port}/counters/{counter}"), 0);
                }
                for counter in ["local_ack_timeout_err", "packet_seq_err"] {
                    tree.value(&format!("{port}/hw_counters/{counter}"), 0);
                }
            }
            None => tree.value(&format!("{device}/fw_ver"), ""),
        }
        let interface = (model.layer == "Ethernet").then(|| format!("eth{number}"));
        if let Some(interface) = &interface {
            let folder = nics::netdev(tree, hardware, interface, number + 16);
            tree.values(
                &folder,
                &[
                    ("speed", &(model.rate * 1000)),
                    ("flags", &"0x1003"),
                    ("carrier_down_count", &1),
                    ("statistics/rx_crc_errors", &0),
                ],
            );
            self.gids(&name, 0, interface, true);
        }
        (name, interface)
    }

    /// Replaces an RDMA device's GIDs by an interface's link-local ones, and perhaps those of an IP address.
    pub fn gids(&self, rdma_device: &str, first_index: usize, interface: &str, has_address: bool) {
        let port = format!("sys/class/infiniband/{rdma_device}/ports/1");
        self.no_gids(rdma_device);
        let gids =
            ["fe80:0000:0000:0000:0200:00ff:fe00:0001", "0000:0000:0000:0000:0000:ffff:0a01:0001"];
        for index in 0..if has_address { 4 } else { 2 } {
            let file = |folder| format!("{port}/{folder}/{}", first_index + index);
            self.tree.value(&file("gids"), gids[index / 2]);
            self.tree.value(&file("gid_attrs/types"), ["IB/RoCE v1", "RoCE v2"][index % 2]);
            self.tree.value(&file("gid_attrs/ndevs"), interface);
        }
    }

    pub fn no_gids(&self, rdma_device: &str) {
        for folder in ["gids", "gid_attrs"] {
            let folder = format!("sys/class/infiniband/{rdma_device}/ports/1/{folder}");
            self.tree.folder(&folder);
            self.tree.remove(&folder);
        }
    }

    pub fn port_value(&self, nic: &Nic, file: &str, value: impl Display) {
        self.tree.value(&format!("sys/class/infiniband/{}/ports/1/{file}", nic.rdma_device), value);
    }

    pub fn interface_value(&self, nic: &Nic, file: &str, value: impl Display) {
        self.tree
            .value(&format!("sys/class/net/{}/{file}", nic.interface.as_ref().unwrap()), value);
    }

    pub fn pull_cable(&self, nic: &Nic) {
        for (file, value) in
            [("state", "1: DOWN"), ("phys_state", "2: Polling"), ("rate", "10 Gb/sec (4X SDR)")]
        {
            self.port_value(nic, file, value);
        }
        if nic.interface.is_some() {
            self.interface_value(nic, "carrier", 0);
            self.interface_value(nic, "speed", -1);
        }
    }

    /// The first member is the active one.
    pub fn bond(&self, name: &str, members: &[Nic]) {
        let bond = nics::netdev(&self.tree, "sys/devices/virtual", name, 200);
        for (index, nic) in members.iter().enumerate() {
            let interface = format!("{}/net/{}", nic.part.folder, nic.interface.as_ref().unwrap());
            self.tree.link(&format!("{interface}/master"), &bond);
            self.interface_value(
                nic,
                "bonding_slave/state",
                if index == 0 { "active" } else { "backup" },
            );
            self.gids(&nic.rdma_device, 0, name, index == 0);
        }
    }

    pub fn default_route(&self, interface: &str) {
        let header =
            "Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU\tWindow\tIRTT";
        let route = format!("{interface}\t00000000\t0100A8C0\t0003\t0\t0\t100\t00000000\t0\t0\t0");
        self.tree.value("proc/net/route", format!("{header}\n{route}"));
    }

    pub fn vpd(&self, part: &PciDevice, keyword: &str, value: &str) {
        self.tree
            .bytes(&format!("{}/vpd", part.folder), nics::vpd_of("Simulated", &[(keyword, value)]));
    }

    /// Sets what the link between a slot and its card runs at.
    pub fn train(&self, slot: &Slot, (speed, width): Link) {
        let card = format!("0000:{:02x}:00.0", slot.bus);
        for end in slot.bridge.iter().chain([&card]) {
            self.tree.pci_value(end, "current_link_speed", format!("{speed:.1} GT/s PCIe"));
            self.tree.pci_value(end, "current_link_width", width);
        }
    }

    /// The function is still listed, and reads as all ones.
    pub fn drop_off_the_bus(&self, address: &str) {
        self.tree.set_config(address, 0, &[0xff; 4096]);
        self.tree.pci_value(address, "current_link_speed", "Unknown");
        self.tree.pci_value(address, "current_link_width", 63);
    }

    /// As if the firmware had not found it.
    pub fn take_out(&self, part: &PciDevice) {
        for class in ["net", "infiniband"] {
            for member in
                self.tree.path(&format!("{}/{class}", part.folder)).read_dir().into_iter().flatten()
            {
                self.tree.remove(&format!(
                    "sys/class/{class}/{}",
                    member.unwrap().file_name().display()
                ));
            }
        }
        self.tree.remove(&format!("sys/bus/pci/devices/{}", part.address));
        self.tree.remove(&part.folder);
    }

    fn next_bus(&self) -> u32 {
        self.buses.replace(self.buses.get() + 1)
    }

    pub fn port(&self, above: &Slot, device: u8, ids: [u16; 2], port_type: u8, link: Link) -> Slot {
        let chip = Chip { ids, class: BRIDGE_CLASS, driver: "pcieport", link };
        let bus = Slot { bridge: None, link, ..above.clone() };
        let PciDevice { address, folder, .. } = self.add(&bus, (device, 0), chip, port_type);
        Slot { bridge: Some(address), folder, bus: self.next_bus(), link, ..bus }
    }

    /// Takes the first free device number, counting from `first`.
    fn add(&self, slot: &Slot, (first, function): (u8, u8), chip: Chip, kind: u8) -> PciDevice {
        let address = (first..32)
            .map(|device| format!("0000:{:02x}:{device:02x}.{function}", slot.bus))
            .find(|it| !self.tree.path(&slot.folder).join(it).exists())
            .unwrap();
        let trained = (chip.link.0.min(slot.link.0), chip.link.1.min(slot.link.1));
        let added = Function {
            address: address.clone(),
            ids: chip.ids,
            class: chip.class,
            numa_node: slot.numa_node,
            port_type: Some(kind),
            link: Some([chip.link, trained]),
            buses: [0; 2],
            acs_control: matches!(kind, pcie::ROOT_PORT | pcie::DOWNSTREAM_PORT).then_some(0),
        };
        let folder = added.add_to(&self.tree, &slot.folder);
        self.tree.value(&format!("{folder}/local_cpulist"), CPUS[slot.numa_node as usize]);
        self.tree.bind_driver(&folder, chip.driver);
        for (file, total) in [("correctable", "COR"), ("nonfatal", "NONFATAL"), ("fatal", "FATAL")]
        {
            self.tree.value(&format!("{folder}/aer_dev_{file}"), format!("TOTAL_ERR_{total} 0"));
        }
        if slot.bridge.is_some() && trained != NO_LINK {
            self.train(slot, trained);
        }
        PciDevice { address, folder, slot: slot.clone() }
    }
}

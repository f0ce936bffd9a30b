//! PCI Express functions with a config space, which lspci can read too.

use crate::Tree;

pub const ENDPOINT: u8 = 0;
pub const ROOT_PORT: u8 = 4;
pub const UPSTREAM_PORT: u8 = 5;
pub const DOWNSTREAM_PORT: u8 = 6;
pub const BRIDGE_CLASS: u32 = 0x06_04_00;

/// Where the registers that tests change are.
pub const DEVICE_CONTROL: usize = 0x48;
pub const DEVICE_STATUS: usize = 0x4a;
pub const UNCORRECTABLE_STATUS: usize = 0x104;
pub const UNCORRECTABLE_MASK: usize = 0x108;
pub const UNCORRECTABLE_SEVERITY: usize = 0x10c;
pub const CORRECTABLE_STATUS: usize = 0x110;
pub const ACS_CONTROL: usize = 0x146;

const SPEEDS: [f64; 6] = [2.5, 5.0, 8.0, 16.0, 32.0, 64.0];

/// In GT/s and lanes.
pub type Link = (f64, u8);

#[derive(Clone, Default)]
pub struct Function {
    pub address: String,
    pub ids: [u16; 2],
    pub class: u32,
    pub numa_node: i32,
    /// `None` for one that is not PCI Express.
    pub port_type: Option<u8>,
    /// Its maximum, and what it runs at.
    pub link: Option<[Link; 2]>,
    /// A bridge's secondary and subordinate buses.
    pub buses: [u8; 2],
    pub acs_control: Option<u16>,
}

impl Function {
    /// Gives its folder.
    pub fn add_to(&self, tree: &Tree, above: &str) -> String {
        let folder = tree.pci_function(above, &self.address, self.ids, self.class, self.numa_node);
        for (index, end) in ["max", "current"].into_iter().enumerate() {
            let [speed, width] = ["speed", "width"].map(|it| format!("{folder}/{end}_link_{it}"));
            match self.link.map(|link| link[index]) {
                Some((rate, lanes)) => {
                    tree.value(
                        &speed,
                        if rate > 0.0 { format!("{rate:.1} GT/s PCIe") } else { "Unknown".into() },
                    );
                    tree.value(&width, lanes);
                }
                None => [speed, width].iter().for_each(|file| tree.remove(file)),
            }
        }
        tree.value(&format!("{folder}/irq"), 0);
        tree.bytes(
            &format!("{folder}/resource"),
            format!("{0:#018x} {0:#018x} {0:#018x}\n", 0).repeat(7),
        );
        tree.bytes(&format!("{folder}/config"), self.config());
        folder
    }

    fn config(&self) -> Vec<u8> {
        let mut config = vec![0; if self.port_type.is_some() { 4096 } else { 256 }];
        let mut put = |at: usize, value: u32, bytes: usize| {
            config[at..at + bytes].copy_from_slice(&value.to_le_bytes()[..bytes]);
        };
        put(0, u32::from(self.ids[1]) << 16 | u32::from(self.ids[0]), 4);
        put(8, self.class << 8 | 2, 4);
        if self.class >> 8 == BRIDGE_CLASS >> 8 {
            put(0x0e, 1, 1);
            put(0x19, u16::from_le_bytes(self.buses).into(), 2);
        }
        let Some(port_type) = self.port_type else { return config };
        put(6, 0x10, 2);
        put(0x34, 0x40, 1);
        put(0x40, (u32::from(port_type) << 4 | 2) << 16 | 0x10, 4);
        for (at, (rate, lanes)) in [0x4c, 0x52].into_iter().zip(self.link.into_iter().flatten()) {
            let generation = SPEEDS.iter().position(|&it| it == rate).map_or(0, |it| it as u32 + 1);
            put(at, u32::from(lanes) << 4 | generation, 2);
        }
        put(0x100, if self.acs_control.is_some() { 0x1401_0001 } else { 0x0001_0001 }, 4);
        put(UNCORRECTABLE_SEVERITY, 0x0046_2030, 4);
        if let Some(control) = self.acs_control {
            put(0x140, 0x0001_000d, 4);
            put(0x144, u32::from(control) << 16 | 0x5f, 4);
        }
        config
    }
}

impl Tree {
    pub fn pci_value(&self, address: &str, file: &str, value: impl std::fmt::Display) {
        self.value(&format!("sys/bus/pci/devices/{address}/{file}"), value);
    }

    pub fn set_config(&self, address: &str, at: usize, bytes: &[u8]) {
        let file = format!("sys/bus/pci/devices/{address}/config");
        let mut config = std::fs::read(self.path(&file)).unwrap();
        config[at..at + bytes.len()].copy_from_slice(bytes);
        self.bytes(&file, config);
    }
}

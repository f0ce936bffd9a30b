//! Trees made from what lspci printed on real machines.

use std::{collections::BTreeMap, fs};

use crate::{
    Missing, Tree,
    pcie::{self, Function, Link},
    server,
};

/// lspci prints names, and a tree needs numbers. Any other device is an Intel system peripheral.
const CLASSES: [(&str, u32); 5] = [
    ("PCI bridge:", pcie::BRIDGE_CLASS),
    ("3D controller:", 0x03_02_00),
    ("VGA compatible controller:", 0x03_00_00),
    ("Ethernet controller:", 0x02_00_00),
    (" Bridge:", 0x06_80_00),
];
const IDS: [(&str, [u16; 2]); 7] = [
    ("NVIDIA Corporation Device 2330", server::H100),
    ("NVIDIA", [0x10de, 0x22a3]),
    ("ConnectX-7", server::CONNECTX_7),
    ("ConnectX-6 Dx", [0x15b3, 0x101d]),
    ("PEX890xx", [0x1000, 0xc030]),
    ("BCM5720", [0x14e4, 0x165f]),
    ("Matrox", [0x102b, 0x0536]),
];
const PORT_TYPES: [(&str, u8); 4] = [
    (") Root Port", pcie::ROOT_PORT),
    (") Upstream Port", pcie::UPSTREAM_PORT),
    (") Downstream Port", pcie::DOWNSTREAM_PORT),
    ("] Express", pcie::ENDPOINT),
];

/// A public capture of a server with 8 H100 and 8 ConnectX-7, in as many PCI domains as there are `copies`.
pub fn h100_server(copies: u16) -> Result<Tree, Missing> {
    let text = fs::read_to_string(crate::capture("gpud/lspci-vvv")?).unwrap();
    let tree = crate::nics::empty();
    for domain in 0..copies {
        let mut by_bus = BTreeMap::<u8, String>::new();
        for block in text.split("\n\n").filter(|block| !block.trim().is_empty()) {
            let function = function_in(block.trim_start(), domain);
            let bus = u8::from_str_radix(&function.address[5..7], 16).unwrap();
            let root_bus = format!("sys/devices/pci{}", &function.address[..7]);
            let folder = function.add_to(&tree, by_bus.get(&bus).unwrap_or(&root_bus));
            if let Some(driver) = after(block, "Kernel driver in use: ") {
                tree.bind_driver(&folder, driver);
            }
            if function.class == pcie::BRIDGE_CLASS {
                by_bus.insert(function.buses[0], folder);
            }
        }
    }
    Ok(tree)
}

/// The rest of the line.
fn after<'a>(block: &'a str, label: &str) -> Option<&'a str> {
    block.split_once(label)?.1.lines().next()
}

fn function_in(block: &str, domain: u16) -> Function {
    fn first_in<T: Copy>(text: &str, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|(words, _)| text.contains(words)).map(|(_, value)| *value)
    }
    let head = block.lines().next().unwrap();
    let bus = |label| after(block, label).map_or(0, |it| u8::from_str_radix(&it[..2], 16).unwrap());
    let link = |label| {
        let number = |word| {
            let rest = after(after(block, label)?, word)?;
            Some(
                rest.split(|c: char| !c.is_ascii_digit() && c != '.')
                    .next()?
                    .parse()
                    .unwrap_or(0.0),
            )
        };
        Some::<Link>((number("Speed ")?, number("Width x")? as u8))
    };
    let bits = |flags: &str| {
        flags.split_whitespace().rev().fold(0, |bits, it| bits << 1 | u16::from(it.ends_with('+')))
    };
    Function {
        address: format!("{domain:04x}:{}", &head[..7]),
        ids: first_in(head, &IDS).unwrap_or([0x8086, 0x352a]),
        class: first_in(head, &CLASSES).unwrap_or(0x08_80_00),
        numa_node: after(block, "NUMA node: ").map_or(-1, |node| node.parse().unwrap()),
        port_type: first_in(block, &PORT_TYPES),
        link: link("LnkCap:").zip(link("LnkSta:")).map(Into::into),
        buses: [bus("secondary="), bus("subordinate=")],
        acs_control: after(block, "ACSCtl:").map(bits),
    }
}

/// A tree with the config spaces in a dump of `lspci -xxxx`, and no other account of their links.
pub fn from_dump(dump: &str) -> Tree {
    let mut spaces = Vec::<(String, Vec<u8>)>::new();
    for (first, rest) in dump.lines().filter_map(|line| line.split_once(' ')) {
        if first.contains('.') && !first.starts_with('\t') {
            spaces.push((format!("0000:{first}"), Vec::new()));
        } else if first.strip_suffix(':').is_some_and(|it| u16::from_str_radix(it, 16).is_ok()) {
            let bytes = rest.split_whitespace().map(|byte| u8::from_str_radix(byte, 16).unwrap());
            spaces.last_mut().unwrap().1.extend(bytes);
        }
    }
    let tree = crate::nics::empty();
    for (address, config) in spaces {
        let ids = [0, 2].map(|at| u16::from_le_bytes([config[at], config[at + 1]]));
        let folder = Function { address, ids, ..Function::default() }
            .add_to(&tree, "sys/devices/pci0000:00");
        tree.bytes(&format!("{folder}/config"), config);
    }
    tree
}

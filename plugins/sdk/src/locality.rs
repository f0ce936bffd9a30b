//! How near two PCI devices are to each other.

use std::{fmt, ops::RangeInclusive};

use serde::Serialize;

use crate::{
    Object,
    catalogue::system::{numa_node, pci_function},
    join::{PciAddress, PciTree},
};

/// Nearest first, in the words of `nvidia-smi topo -m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Distance {
    /// Through one PCIe switch at most.
    Pix,
    /// Through several, and no host bridge.
    Pxb,
    /// Through one host bridge.
    Phb,
    /// Between the host bridges of one NUMA node.
    Node,
    /// Between NUMA nodes.
    Sys,
}

impl fmt::Display for Distance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// Where a device is.
#[non_exhaustive]
pub struct Place {
    /// Where its card meets the machine: the device itself, or the topmost of the card's own bridges.
    pub card: PciAddress,
    /// The bridges above that, from the root port down.
    pub bridges: Vec<PciAddress>,
    /// As the kernel says, or else as the CPUs near it do.
    pub numa_node: Option<u64>,
}

impl Place {
    /// From the PCI tree and the `numa-node` objects.
    pub fn of(device: PciAddress, tree: &PciTree, numa_nodes: &[Object]) -> Self {
        let card = tree.card_end(device);
        let mut bridges = Vec::from_iter(tree.bridges_above(card).map(|(address, _)| address));
        bridges.reverse();
        Self {
            card,
            bridges,
            numa_node: tree.get(device).and_then(|it| numa_node_of(it, numa_nodes)),
        }
    }

    /// The domain and number of its root bus, which stands for its host bridge.
    pub fn root_bus(&self) -> (u32, u8) {
        let top = self.bridges.first().unwrap_or(&self.card);
        (top.domain, top.bus)
    }

    /// How many bridges are above both.
    fn shared_bridges(&self, other: &Self) -> usize {
        self.bridges.iter().zip(&other.bridges).take_while(|(own, other)| own == other).count()
    }

    /// `None` if it depends on a NUMA node that is not known.
    pub fn distance_to(&self, other: &Self) -> Option<Distance> {
        let shared = self.shared_bridges(other);
        let is_one_port_away = [self, other].iter().all(|it| it.bridges.len() <= shared + 1);
        Some(match (shared, self.numa_node.zip(other.numa_node)) {
            (1.., _) if is_one_port_away => Distance::Pix,
            (1.., _) => Distance::Pxb,
            (0, Some((own, other))) if own != other => Distance::Sys,
            _ if self.root_bus() == other.root_bus() => Distance::Phb,
            (0, known) => known.map(|_| Distance::Node)?,
        })
    }
}

/// As the kernel says, or else the one node that has all the CPUs near it.
fn numa_node_of(function: &Object, numa_nodes: &[Object]) -> Option<u64> {
    function.get(pci_function::NUMA_NODE).or_else(|| {
        let near = cpu_ranges(function.get(pci_function::LOCAL_CPUS).unwrap_or_default());
        let holds_them = |node: &&Object| {
            let own = cpu_ranges(node.get(numa_node::CPUS).unwrap_or_default());
            let is_within = |it: &RangeInclusive<u32>| {
                own.iter().any(|own| own.contains(it.start()) && own.contains(it.end()))
            };
            numa_nodes.len() == 1 || !near.is_empty() && near.iter().all(is_within)
        };
        numa_nodes.iter().find(holds_them)?.get(numa_node::NUMBER)
    })
}

/// The CPUs that two lists such as `0-7,16-23` share, as such a list.
pub fn shared_cpus(one: &str, other: &str) -> String {
    let others = cpu_ranges(other);
    let overlaps = |own: RangeInclusive<u32>| {
        others.iter().map(move |it| *own.start().max(it.start())..=*own.end().min(it.end()))
    };
    let shared = cpu_ranges(one).into_iter().flat_map(overlaps).filter(|range| !range.is_empty());
    let text = |range: RangeInclusive<u32>| match range.into_inner() {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}-{last}"),
    };
    Vec::from_iter(shared.map(text)).join(",")
}

fn cpu_ranges(list: &str) -> Vec<RangeInclusive<u32>> {
    let range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    list.split(',').filter_map(range).collect()
}

#[test]
fn lists_of_cpus_share_what_is_in_both() {
    assert_eq!(shared_cpus("0-7,16-23", "4-16,23-40"), "4-7,16,23");
    assert_eq!(shared_cpus("0-7", "8"), "");
}

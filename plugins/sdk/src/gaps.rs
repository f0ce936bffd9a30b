//! Devices that have left the bus, going by the like switches beside theirs.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    Object,
    catalogue::system::pci_slot,
    class,
    join::{self, PciAddress, PciTree},
    nics::{self, Nic},
};

/// With no empty port to show for it, a switch is odd only among so many like ones that are whole.
const OVERWHELMING: usize = 5;

/// A place where its like have a device.
pub struct Gap {
    /// What is missing.
    pub lack: Lack,
    /// By its upstream port.
    pub switch: PciAddress,
    /// One of these has lost it. A port can also go with its card.
    pub empty_ports: Vec<PciAddress>,
    /// The GPUs below the same root port.
    pub gpus: Vec<PciAddress>,
    /// How many the switch has.
    pub found: usize,
    /// How many its like have.
    pub expected: usize,
}

/// A kind of device.
#[derive(Clone, Copy, PartialEq)]
pub enum Lack {
    /// A NIC of the compute fabric.
    FabricNic,
    /// A GPU or another accelerator.
    Gpu,
    /// An NVSwitch.
    Switch,
}

impl Lack {
    /// In the singular.
    pub fn noun(self) -> &'static str {
        ["fabric NIC", "GPU", "NVSwitch"][self as usize]
    }

    /// In the plural.
    pub fn words(self) -> &'static str {
        ["fabric NICs", "GPUs", "NVSwitches"][self as usize]
    }
}

/// The name of the slot that a port leads to, given the `pci-slot` objects. Some firmware puts it on the port itself.
pub fn slot_of(port: PciAddress, slots: &[Object]) -> Option<&str> {
    let by = |key| slots.iter().find(|it| PciAddress::of(it, key) == Some(port));
    by(pci_slot::PORT).or_else(|| by(pci_slot::ADDRESS))?.get(pci_slot::NAME)
}

/// As in `slot 23 (port 0000:12:04.0)`.
pub fn place(port: PciAddress, slots: &[Object]) -> String {
    slot_of(port, slots).map_or(format!("port {port}"), |it| format!("slot {it} (port {port})"))
}

/// All that is below one root port.
#[derive(Default)]
struct Branch {
    switch_ids: Option<String>,
    gpus: Vec<PciAddress>,
    fabric_cards: BTreeSet<PciAddress>,
}

/// `switches` are the NVSwitches.
pub fn find(
    tree: &PciTree,
    gpus: &[PciAddress],
    nics: &[Nic],
    switches: &[PciAddress],
) -> Vec<Gap> {
    let switch_below = |root| tree.children(root).first().copied();
    let mut branches = BTreeMap::<_, Branch>::new();
    for (root, &gpu) in gpus.iter().filter_map(|gpu| Some((tree.root_port(*gpu)?, gpu))) {
        branches.entry(root).or_default().gpus.push(gpu);
    }
    for nic in nics.iter().filter(|nic| nic.is_fabric()).filter_map(|nic| nic.address) {
        if let Some(root) = tree.root_port(nic) {
            branches.entry(root).or_default().fabric_cards.insert(tree.card(nic));
        }
    }
    // A card that sits right in a root port has no neighbours to go by.
    branches.retain(|&root, branch| {
        let switch = switch_below(root).filter(|&it| tree.get(it).is_some_and(class::is_bridge));
        branch.switch_ids = switch.and_then(|it| tree.get(it)).and_then(join::ids);
        switch.is_some_and(|it| {
            !branch.fabric_cards.contains(&it)
                && branch.gpus.iter().all(|&gpu| tree.card(gpu) != it)
        })
    });

    let mut gaps = Vec::new();
    for (&root, own) in &branches {
        let like = || branches.values().filter(|it| it.switch_ids == own.switch_ids);
        let gap = |lack, found, expected| Gap {
            lack,
            switch: switch_below(root).unwrap_or(root),
            empty_ports: empty_ports(tree, root),
            gpus: own.gpus.clone(),
            found,
            expected,
        };
        let (has_empty_port, cards) = (!empty_ports(tree, root).is_empty(), own.fabric_cards.len());

        let with_as_many_gpus =
            like().filter(|it| it.gpus.len() == own.gpus.len() && !it.gpus.is_empty());
        let counts = Vec::from_iter(with_as_many_gpus.map(|it| it.fabric_cards.len()));
        let whole = counts.iter().copied().max().unwrap_or_default();
        let wholes = counts.iter().filter(|&&count| count == whole).count();
        let is_uneven =
            cards > 0 && !nics::fits(cards, own.gpus.len()) && nics::fits(whole, own.gpus.len());
        let is_odd = has_empty_port && (2 * wholes > counts.len() || is_uneven)
            || wholes >= OVERWHELMING * (counts.len() - wholes);
        if cards < whole && is_odd {
            gaps.push(gap(Lack::FabricNic, cards, whole));
        }

        // A switch for storage may look the same, so the node's own count must be odd too.
        let with_as_many_nics = like().filter(|it| it.fabric_cards.len() == cards);
        let most_gpus = with_as_many_nics.map(|it| it.gpus.len()).max().unwrap_or_default();
        let is_one_short = own.gpus.len() + 1 == most_gpus && gpus.len() > 1 && gpus.len() % 2 == 1;
        if is_one_short && has_empty_port && (gpus.len() + 1).is_power_of_two() {
            gaps.push(gap(Lack::Gpu, own.gpus.len(), most_gpus));
        }
    }
    gaps.extend(among_switches(tree, switches));
    gaps
}

/// They come in even numbers, below a PCIe switch of their own.
fn among_switches(tree: &PciTree, switches: &[PciAddress]) -> Option<Gap> {
    let found = Some(switches.len()).filter(|count| count % 2 == 1 && *count > 1)?;
    let (switch, _) = tree.bridges_above(switches[0]).nth(1)?;
    let empty_ports = Some(empty_ports(tree, switch)).filter(|ports| !ports.is_empty())?;
    Some(Gap {
        lack: Lack::Switch,
        switch,
        empty_ports,
        gpus: Vec::new(),
        found,
        expected: found + 1,
    })
}

/// Those below a bridge.
pub fn empty_ports(tree: &PciTree, bridge: PciAddress) -> Vec<PciAddress> {
    let is_empty = |&(port, it): &(_, _)| class::is_bridge(it) && tree.children(port).is_empty();
    Vec::from_iter(BTreeSet::from_iter(tree.below(bridge).filter(is_empty).map(|(port, _)| port)))
}

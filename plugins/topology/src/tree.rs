//! NUMA nodes, host bridges, switches and devices. Ports are left out: a link joins each to the one above.

use probe_host_sdk::{
    Object,
    catalogue::system::numa_node,
    gaps::{self, Gap},
    join::{self, PciAddress, PciTree},
    links::{Excuse, Link, Links},
    locality::Place,
    nics::Purpose,
    output::{Branch, Status},
};

use crate::devices::{Device, Role};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    /// Those of no known node come last.
    NumaNode(bool, Option<u64>),
    HostBridge(u32, u8),
    /// By its upstream port.
    Switch(PciAddress),
}

/// Where like switches have a device.
pub struct EmptyPlace {
    steps: Vec<Step>,
    branch: Branch,
}

impl EmptyPlace {
    pub fn of(gap: &Gap, pci: &PciTree, numa_nodes: &[Object], slots: &[Object]) -> Self {
        let port = gap.empty_ports.first().or(pci.children(gap.switch).first());
        let port = port.copied().unwrap_or(gap.switch);
        let place = Place::of(port, pci, numa_nodes);
        // Below the root port, each switch is two bridges.
        let steps = steps_to(&place, true, place.bridges.iter().skip(1).step_by(2));
        let places = Vec::from_iter(gap.empty_ports.iter().map(|&it| gaps::place(it, slots)));
        let detail = format!(
            "{} no {}, where identical switches have one",
            places.join(" or ") + ":",
            gap.lack.noun()
        );
        let branch =
            branch(steps.len(), "EMPTY".into(), detail.trim_start_matches(": ").into(), None);
        Self { steps, branch: Branch { edge_status: Status::Warn, ..branch } }
    }
}

/// In the order of a walk from the top.
pub fn of(
    devices: &[Device],
    gaps: &[EmptyPlace],
    pci: &PciTree,
    links: &Links,
    numa_nodes: &[Object],
) -> Vec<Branch> {
    let of_device = |device: &Device| {
        let is_switch = |bridge: &&PciAddress| device.links.iter().any(|it| it.lower == **bridge);
        let steps = steps_to(
            &device.place,
            device.is_on_pci,
            device.place.bridges.iter().filter(is_switch),
        );
        let branch = device_branch(steps.len(), device);
        (steps, branch)
    };
    let of_gaps = gaps.iter().map(|it| (it.steps.clone(), it.branch.clone()));
    let mut paths = Vec::from_iter(devices.iter().map(of_device).chain(of_gaps));
    paths.sort_by(|(one, _), (other, _)| one.cmp(other));

    let (mut branches, mut open) = (Vec::new(), &[][..]);
    for (steps, leaf) in &paths {
        let shared = steps.iter().zip(open).take_while(|(own, open)| own == open).count();
        for (depth, step) in steps.iter().enumerate().skip(shared) {
            branches.push(match *step {
                Step::NumaNode(_, number) => numa_branch(number, numa_nodes),
                Step::HostBridge(domain, bus) => {
                    branch(depth, "Host bridge".into(), format!("{domain:04x}:{bus:02x}"), None)
                }
                Step::Switch(address) => {
                    let model = pci.get(address).and_then(join::model).unwrap_or_default();
                    let link = links
                        .above(address)
                        .into_iter()
                        .find(|it| it.lower == address.first_function());
                    branch(depth, "Switch".into(), format!("{address} {model}"), link)
                }
            });
        }
        branches.push(leaf.clone());
        open = steps;
    }
    branches
}

fn steps_to<'a>(
    place: &Place,
    is_on_pci: bool,
    switches: impl Iterator<Item = &'a PciAddress>,
) -> Vec<Step> {
    let (domain, bus) = place.root_bus();
    let host_bridge = is_on_pci.then_some(Step::HostBridge(domain, bus));
    ([Step::NumaNode(place.numa_node.is_none(), place.numa_node)].into_iter().chain(host_bridge))
        .chain(switches.map(|&bridge| Step::Switch(bridge)))
        .collect()
}

fn numa_branch(number: Option<u64>, numa_nodes: &[Object]) -> Branch {
    let Some(number) = number else {
        return branch(0, "NUMA node unknown".into(), String::new(), None);
    };
    let node = numa_nodes.iter().find(|node| node.get(numa_node::NUMBER) == Some(number));
    let cpus = node.and_then(|node| node.get(numa_node::CPUS)).filter(|cpus| !cpus.is_empty());
    let detail = cpus.map(|cpus| format!("CPUs {cpus}")).unwrap_or_default();
    branch(0, format!("NUMA node {number}"), detail, None)
}

fn device_branch(depth: usize, device: &Device) -> Branch {
    let noun = match device.role {
        Role::Gpu => "GPU",
        Role::FabricNic | Role::Nic => "NIC",
        Role::Accelerator => "Accelerator",
        Role::NvSwitch => "NVSwitch",
        Role::Other => "Device",
    };
    let names = [device.name.as_deref().unwrap_or(noun)].into_iter().chain(device.rdma_device);
    let label = Vec::from_iter(names.chain(device.netdevs.iter().copied())).join(" ");
    let remarks = [
        device.slot.map(|slot| format!("slot {slot}")),
        device.serial_number.map(|it| format!("serial {it}")),
        device.firmware_version.map(|it| format!("firmware {it}")),
        device.partitions.filter(|&count| count > 1).map(|count| format!("{count} partitions")),
        (device.nvlinks.as_ref().filter(|it| it.up > 0)).map(|it| format!("{} NVLinks up", it.up)),
        (device.driver.is_none() && device.is_on_pci).then(|| "no driver".into()),
        (device.purpose.filter(|it| !matches!(it, Purpose::Compute | Purpose::Unknown)))
            .map(|purpose| purpose.to_string()),
        device.is_down.then(|| "down".into()),
    ];
    let what = format!("{} {}", device.address, device.model.as_deref().unwrap_or_default());
    let detail = [what.trim().into()].into_iter().chain(remarks.into_iter().flatten());
    let link = device.links.iter().find(|it| it.lower == device.place.card.first_function());
    let mut branch = branch(depth, label, Vec::from_iter(detail).join(", "), link.copied());
    branch.is_prominent = matches!(device.role, Role::Gpu | Role::FabricNic | Role::Accelerator);
    // Onboard devices are often wired narrow.
    if !branch.is_prominent {
        branch.edge = link.and_then(rate_of).unwrap_or_default();
        branch.edge_status = Status::Skip;
    }
    branch
}

fn branch(depth: usize, label: String, detail: String, link: Option<Link>) -> Branch {
    let edge_status = link.map_or(Status::Skip, |link| link.status());
    let edge = link.and_then(|link| match edge_status {
        Status::Fail | Status::Warn => Some(format!("{}, not {}", link.current, link.expected())),
        _ => rate_of(&link),
    });
    let (depth, edge) = (depth.try_into().unwrap_or(u8::MAX), edge.unwrap_or_default());
    Branch { depth, label, detail, is_prominent: false, edge, edge_status }
}

fn rate_of(link: &Link) -> Option<String> {
    match link.excuse {
        Some(Excuse::Idle) => Some(format!("{}, idle", link.current)),
        Some(_) => None,
        None => (link.current != Default::default()).then(|| link.current.to_string()),
    }
}

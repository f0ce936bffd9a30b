//! Devices that are not there. Partitions, virtual functions and a BMC's display are not counted.

use std::collections::BTreeMap;

use probe_host_sdk::{
    Earlier, Object,
    catalogue::system::{excluded_device, netdev, network, pci_function, rdma_device, rdma_port},
    class, gpus,
    join::{self, PciAddress, PciTree},
    nics::{self, Nic},
    output::Status,
};

use crate::{
    counters::Since,
    counts::Count,
    gaps::Gap,
    node::Node,
    subject::{Subject, some_of},
    verdict::Verdict,
};

const ADVICE: &str =
    "see which is missing with `probe-host run topology`, and check the kernel log";

pub fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip("neither a profile nor --since gives a count");
    // A list that was cut short proves nothing missing.
    if node.facts.fault.is_some() {
        return;
    }
    let (counts, profile) = (&node.counts, node.profile);
    let stated = [
        ("GPUs", true, profile.gpus.map(|expected| exactly(counts.gpus, expected))),
        ("fabric NICs", true, counts.fabric_nics(profile)),
        ("active ports", true, counts.active_ports(profile)),
        ("other NICs", false, counts.other_nics(profile)),
        ("other active ports", false, counts.other_active_ports(profile)),
    ];
    let stated =
        stated.into_iter().filter_map(|(what, can_fail, it)| Some((devices(what, can_fail), it?)));
    let counts = Vec::from_iter(stated.chain(since_the_snapshot(node, verdict)));
    let has_exclusions = !verdict.take(excluded_device::KIND.all()).is_empty();
    let unidentified = node.facts.functions.iter().filter_map(class::why_unidentified).count();
    for (what, count @ Count { found, expected, .. }) in counts {
        if found == expected {
            verdict.ok(&what, format!("{found} {}", what.words));
        } else if found > expected {
            verdict.problem(
                Status::Warn,
                what,
                found,
                expected,
                "check that the profile is meant for this node",
            );
        } else if !count.is_short() {
            verdict.skip_part("some RDMA devices may be in other network namespaces");
        } else if has_exclusions {
            verdict.unknown(what, "--exclude hides some devices");
        } else if expected - found <= unidentified {
            let cause =
                format!("{found} of {expected}, and some PCI functions cannot be identified");
            verdict.unknown(what, cause);
        } else {
            verdict.problem(Status::Fail, what, found, expected, ADVICE);
        }
    }

    // A count that someone has given says more than the node's symmetry.
    let is_stated = |gap: &&Gap| match gap.devices {
        "GPUs" => profile.gpus.is_some(),
        "fabric NICs" => profile.fabric_nics.is_some(),
        _ => false,
    };
    if !verdict.has_problems() && !has_exclusions && unidentified == 0 {
        node.gaps.iter().filter(|gap| !is_stated(gap)).for_each(|gap| report(gap, verdict));
    }
}

fn exactly(found: usize, expected: usize) -> Count {
    Count { found, expected, out_of_sight: 0 }
}

fn devices(words: &str, can_fail: bool) -> Subject {
    Subject::from(words).failing_if(can_fail)
}

/// A node may be built so, and so this only warns.
fn report(gap: &Gap, verdict: &mut Verdict) {
    let Gap { devices, switch, empty_ports, gpus, found, expected } = gap;
    let list = |addresses: &[PciAddress]| {
        some_of(&Vec::from_iter(addresses.iter().map(ToString::to_string)))
    };
    let beside =
        if gpus.is_empty() { String::new() } else { format!(", beside GPU {}", list(gpus)) };
    let empty = if empty_ports.is_empty() {
        String::new()
    } else {
        format!(", and nothing in port {}", list(empty_ports))
    };
    verdict.problem(
        Status::Warn,
        Subject::at(format!("{devices} of switch {switch}{beside}"), empty_ports.iter().copied().chain([*switch])),
        format!("{found}{empty}"),
        format!("{expected}, as on identical switches"),
        format!("check the kernel log, and reseat the card; if the node is designed that way, ignore {switch} in a profile"),
    );
}

/// For each model of GPU, NVSwitch or RDMA card that it had: how many are left, and how many there were. Addresses can change with a boot.
fn since_the_snapshot(node: &Node, verdict: &mut Verdict) -> Vec<(Subject, Count)> {
    let earlier = match Since::Devices.earlier() {
        Some(Ok(earlier)) => earlier,
        Some(Err(why)) => {
            verdict.unknown("node", why);
            return Vec::new();
        }
        None => return Vec::new(),
    };
    let [functions, rdma] =
        [pci_function::KIND, rdma_device::KIND].map(|it| verdict.take(earlier.all(it)));
    let tree = PciTree::new(&functions);
    let with_rdma = rdma.iter().filter_map(|it| PciAddress::of(it, rdma_device::PCI_ADDRESS));
    let others = with_rdma.chain(gpus::other_accelerators(&tree)).chain(gpus::switches(&tree));
    let watched =
        functions.iter().filter(|it| gpus::is_gpu(it)).chain(others.filter_map(|it| tree.get(it)));
    let models = BTreeMap::from_iter(watched.map(|it| (join::ids(it), it)));

    let (then, now) = (by_model(&functions), by_model(&node.facts.functions));
    let is_the_same_boot = node.is_in_the_boot_of(&earlier);
    let gone = |model: &Object| {
        let like = tree.iter().filter(|(address, it)| {
            join::ids(it) == join::ids(model) && tree.physical_function(*address).is_none()
        });
        like.map(|(address, _)| address)
            .filter(|address| node.tree.get(*address).is_none())
            .collect()
    };
    let counted = |(ids, function): (Option<String>, &Object)| {
        let had = *then.get(&ids)?;
        let has = now.get(&ids).map_or(0, |&has| has.min(had));
        let can_fail = has == had
            || !class::is_network(function)
            || has_lost_a_rail(node, &earlier, &tree, &ids?);
        let addresses = if is_the_same_boot { gone(function) } else { Vec::new() };
        Some((
            Subject { addresses, ..devices(&join::model(function)?, can_fail) },
            exactly(has, had),
        ))
    };
    models.into_iter().filter_map(counted).collect()
}

fn by_model(functions: &[Object]) -> BTreeMap<Option<String>, usize> {
    let mut counts = BTreeMap::new();
    let physical = functions.iter().filter(|it| it.get(pci_function::PHYSICAL_FUNCTION).is_none());
    physical.for_each(|function| *counts.entry(join::ids(function)).or_default() += 1);
    counts
}

/// Whether the compute fabric had more NICs with this chip than it has now.
fn has_lost_a_rail(node: &Node, earlier: &Earlier, tree: &PciTree, chip: &str) -> bool {
    let mut facts = nics::Facts::default();
    facts.netdevs = earlier.all(netdev::KIND).objects;
    facts.devices = earlier.all(rdma_device::KIND).objects;
    facts.ports = earlier.all(rdma_port::KIND).objects.into();
    facts.network = earlier.all(network::KIND).objects.pop();
    let mut then = facts.nics(tree);
    node.profile.purposes.overrule(&mut then);
    let rails =
        |nics: &[Nic]| nics.iter().filter(|nic| nic.is_fabric && nic.chip() == chip).count();
    rails(&node.nics) < rails(&then)
}

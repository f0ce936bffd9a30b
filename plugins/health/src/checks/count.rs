//! Devices that are not there. Partitions, virtual functions and a BMC's display are not counted.

use std::collections::BTreeMap;

use probe_host_sdk::{
    Earlier, Object,
    catalogue::system::{netdev, network, pci_function, rdma_device, rdma_port},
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
    unchecked::Obstacle,
    verdict::Verdict,
};

const ADVICE: &str =
    "see which is missing with `probe-host run topology`, and check the kernel log";

const REWRITE: &str = "if the profile counts frontend NICs too, as release 1.0 did, count only the fabric: run `probe-host health --write-profile` on a good node. Otherwise see which NIC is missing with `probe-host topology`";

pub fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip("neither a profile nor --since gives a count");
    // A list that was cut short proves nothing missing.
    if node.facts.fault.is_some() {
        return;
    }
    let (counts, profile) = (&node.counts, node.profile);
    let stated = [
        ("GPUs", true, counts.gpus(profile)),
        ("fabric NICs", true, counts.fabric_nics(profile)),
        ("active ports", true, counts.active_ports(profile)),
        ("other NICs", false, counts.other_nics(profile)),
        ("other active ports", false, counts.other_active_ports(profile)),
    ];
    let stated =
        stated.into_iter().filter_map(|(what, can_fail, it)| Some((devices(what, can_fail), it?)));
    let counts = Vec::from_iter(stated.chain(since_the_snapshot(node, verdict)));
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
        } else if found + count.out_of_sight >= expected {
            verdict.skip_part("some RDMA devices may be in other network namespaces");
        } else if count.shortfall() == 0 {
            verdict.blocked(what, hidden_by_exclude());
        } else if count.shortfall() <= unidentified {
            let cause =
                format!("{found} of {expected}, and some PCI functions cannot be identified");
            verdict.unknown(what, cause);
        } else {
            let advice = if count.is_of_first_release { REWRITE } else { ADVICE };
            verdict.problem(Status::Fail, what, found, expected, advice);
        }
    }
    if verdict.has_problems() || unidentified > 0 {
        return;
    }
    absent_rails(node, verdict);

    // A count that someone has given says more than the node's symmetry.
    let is_stated = |gap: &&Gap| match gap.devices {
        "GPUs" => profile.gpus.is_some(),
        "fabric NICs" => profile.fabric_nics.is_some() && node.counts.are_of_rails(),
        _ => false,
    };
    if !verdict.has_problems() {
        node.gaps.iter().filter(|gap| !is_stated(gap)).for_each(|gap| report(gap, verdict));
    }
}

pub fn hidden_by_exclude() -> Obstacle {
    Obstacle::new("--exclude hides some devices")
        .advising("leave the excluded devices out of the profile's count")
}

/// A count of the fabric NICs says more than their names, which change when a card is moved.
fn absent_rails(node: &Node, verdict: &mut Verdict) {
    let is_watched = |name: &&&str| {
        node.profile.fabric_nics.is_none()
            && !node.facts.exclusions.may_hide(name)
            && !node.profile.ignores_name(name)
    };
    for name in node.absent_rails.iter().filter(is_watched) {
        let address = PciAddress::parse(name);
        if address.is_none() && node.facts.network.may_be_elsewhere() {
            verdict.skip_part("some RDMA devices may be in other network namespaces");
            continue;
        }
        verdict.problem(
            Status::Fail,
            Subject::at(format!("fabric NIC {name}"), address),
            "it is not there",
            "present, since the profile's [purposes] calls it compute",
            "check the kernel log, and reseat the card; if this node has no such NIC, take it out of the profile",
        );
    }
}

fn devices(words: &str, can_fail: bool) -> Subject {
    Subject::from(words).failing_if(can_fail)
}

/// A node may be built so, and so this only warns.
fn report(gap: &Gap, verdict: &mut Verdict) {
    let Gap { devices, switch, empty_ports, gpus, found, expected, .. } = gap;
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
    let mut models = BTreeMap::from_iter(watched.map(|it| (join::ids(it), it)));

    let (then, now) = (by_model(&functions), by_model(&node.facts.functions));
    // A NIC with no RDMA device counts if it was of the fabric, as by the profile's word.
    let was_a_rail = |it: &&Object| {
        let ids = join::ids(it);
        class::is_network(it)
            && now.get(&ids) < then.get(&ids)
            && ids.is_some_and(|chip| has_lost_a_rail(node, &earlier, &tree, &chip))
    };
    models.extend(functions.iter().filter(was_a_rail).map(|it| (join::ids(it), it)));

    let is_the_same_boot = node.is_in_the_boot_of(&earlier);
    let counted = |(ids, function): (Option<String>, &Object)| {
        let like = tree.iter().filter(|(address, it)| {
            join::ids(it) == ids && tree.physical_function(*address).is_none()
        });
        let unseen = like.map(|(address, _)| address).filter(|it| node.tree.get(*it).is_none());
        let (left_out, gone): (Vec<_>, Vec<_>) =
            unseen.partition(|it| node.facts.exclusions.may_hide(&it.to_string()));
        // A card that only may be hidden is still expected, or a lost one would pass.
        let excluded = if node.facts.exclusions.say_what_they_hide() { 0 } else { left_out.len() };
        let expected = then.get(&ids)?.saturating_sub(left_out.len() - excluded);
        let found = now.get(&ids).map_or(0, |&has| has.min(expected));
        let can_fail = found == expected || !class::is_network(function) || was_a_rail(&function);
        let addresses = if is_the_same_boot { gone } else { Vec::new() };
        Some((
            Subject { addresses, ..devices(&join::model(function)?, can_fail) },
            Count { found, expected, excluded, ..Count::default() },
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
    then.retain(|nic| {
        nic.address.is_none_or(|it| !node.facts.exclusions.may_hide(&it.to_string()))
    });
    let rails =
        |nics: &[Nic]| nics.iter().filter(|nic| nic.is_fabric && nic.chip() == chip).count();
    rails(&node.nics) < rails(&then)
}

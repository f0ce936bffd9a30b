//! Devices that are not there. Partitions, virtual functions and a BMC's display are not counted.

use std::collections::BTreeMap;

use probe_host_sdk::{
    Earlier, Object,
    catalogue::system::{excluded_device, pci_function, rdma_device},
    class, gpus,
    join::{self, PciAddress},
    output::Status,
};

use crate::{node::Node, verdict::Verdict};

const ADVICE: &str =
    "see which is missing with `probe-host run topology`, and check the kernel log";

pub fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip("neither a profile nor --since gives a count");
    // A list that was cut short proves nothing missing.
    if node.facts.fault.is_some() {
        return;
    }
    let stated = [
        ("GPUs", node.counts.gpus, node.profile.gpus),
        ("fabric NICs", node.counts.fabric_nics, node.profile.fabric_nics),
        ("active ports", node.counts.active_ports, node.profile.active_ports),
    ];
    let stated =
        stated.into_iter().filter_map(|(what, found, it)| Some((what.to_owned(), found, it?)));
    let counts = Vec::from_iter(stated.chain(since_the_snapshot(node, verdict)));
    let has_exclusions = !verdict.take(excluded_device::KIND.all()).is_empty();
    for (what, found, expected) in counts {
        let unidentified = node.facts.functions.iter().filter_map(class::why_unidentified);
        if found == expected {
            verdict.ok(&*what, format!("{found} {what}"));
        } else if found > expected {
            verdict.problem(
                Status::Warn,
                &*what,
                found,
                expected,
                "see that the profile is this node's",
            );
        } else if has_exclusions {
            verdict.unknown(&*what, "--exclude hides some devices");
        } else if expected - found <= unidentified.count() {
            verdict.unknown(
                &*what,
                format!("{found} of {expected}, and some PCI functions cannot be identified"),
            );
        } else {
            verdict.problem(Status::Fail, &*what, found, expected, ADVICE);
        }
    }
}

/// For each model of GPU or RDMA card that it had: how many are left, and how many there were. Addresses can change with a boot.
fn since_the_snapshot(node: &Node, verdict: &mut Verdict) -> Vec<(String, usize, usize)> {
    let Some(earlier) = Earlier::named_by("since") else { return Vec::new() };
    let [functions, rdma] =
        [pci_function::KIND, rdma_device::KIND].map(|it| verdict.take(earlier.all(it)));
    let with_rdma =
        Vec::from_iter(rdma.iter().filter_map(|it| PciAddress::of(it, rdma_device::PCI_ADDRESS)));
    let count = |functions: &[Object]| {
        let mut counts = BTreeMap::<_, usize>::new();
        let physical =
            functions.iter().filter(|it| it.get(pci_function::PHYSICAL_FUNCTION).is_none());
        physical.for_each(|function| *counts.entry(join::ids(function)).or_default() += 1);
        counts
    };
    let (then, now) = (count(&functions), count(&node.facts.functions));
    let is_watched = |it: &&Object| {
        gpus::is_gpu(it)
            || PciAddress::of(it, pci_function::ADDRESS).is_some_and(|it| with_rdma.contains(&it))
    };
    let models = BTreeMap::from_iter(
        functions.iter().filter(is_watched).map(|it| (join::ids(it), join::model(it))),
    );
    let counted = |(ids, model): (_, Option<String>)| {
        let had = *then.get(&ids)?;
        Some((model?, now.get(&ids).map_or(0, |&has| has.min(had)), had))
    };
    models.into_iter().filter_map(counted).collect()
}

//! Finds a NIC that seems to be installed on the wrong NUMA node.
//!
//! **Warns** if all of these are true:
//!
//! - A GPU has no fabric NIC on its NUMA node.
//! - Another NUMA node has a fabric NIC to spare.
//! - There is an empty PCIe port next to the GPU, or the node has at least as many fabric NICs as GPUs.
//!
//! **Ignores** machines that were built with few NICs, and the flat PCI trees of virtual machines.
//!
//! **Codes:** `no-nic-nearby`.

use probe_host_sdk::locality::{Distance, Place};

use crate::prelude::*;

pub const CHECK: Check = Check::new("affinity", "a fabric NIC on each GPU's NUMA node", judge);

fn judge(node: &Node, verdict: &mut Verdict) {
    let place = |address| Place::of(address, node.tree, &node.facts.numa_nodes);
    let [gpus, nics] = [node.gpu_addresses(), node.fabric_addresses()]
        .map(|it| Vec::from_iter(it.into_iter().map(place)));
    if node.gpus.is_empty() || node.fabric().next().is_none() {
        return verdict.skip("there are not both GPUs and fabric NICs");
    }
    if !node.devices_off_pci().is_empty() {
        return note_devices_off_pci(node, verdict);
    }
    if gpus.iter().chain(&nics).all(|it| it.bridges.is_empty()) {
        return verdict.skip("the PCI tree is flat, as a hypervisor makes it");
    }
    for (address, gpu) in node.gpu_addresses().into_iter().zip(&gpus) {
        let distances = Vec::from_iter(nics.iter().map(|nic| gpu.distance_to(nic)));
        let subject = Subject::gpu(Some(address));
        match distances.iter().flatten().min() {
            Some(&nearest) if nearest < Distance::Sys => {
                verdict.ok(subject, format!("a NIC at {nearest}"))
            }
            _ if distances.contains(&None) => {
                let mut functions = [address].into_iter().chain(node.fabric_addresses());
                let keys = [pci_function::NUMA_NODE.name];
                if functions.all(|it| verdict.could_read(&subject, node.tree.get(it), &keys)) {
                    verdict.out_of_reach(subject, "the firmware gives no NUMA node");
                }
            }
            _ if node.gaps.iter().any(|gap| gap.gpus.contains(&address)) => {
                verdict.skip_part("a device is missing beside a GPU; see device-count")
            }
            _ if could_have_one(node, address, &gpus, &nics) => verdict.problem("no-nic-nearby", Warn, subject).saw(format!("no fabric NIC on NUMA node {}", shown(gpu.numa_node)), "one there, best under the same switch").advise("see `probe-host run topology`, and move a NIC unless the node is designed that way"),
            _ => verdict.ok(subject, "a NIC at SYS, as the node is built"),
        }
    }
}

/// Whether another NUMA node has a NIC to spare, and the node seems meant to have one by this GPU.
fn could_have_one(node: &Node, gpu: PciAddress, gpus: &[Place], nics: &[Place]) -> bool {
    let cards = BTreeSet::from_iter(nics.iter().map(|it| (it.numa_node, it.card.first_function())));
    let [with_gpus, with_nics] =
        [gpus, nics].map(|all| BTreeSet::from_iter(all.iter().map(|it| it.numa_node)).len());
    let has_spare = cards.len() >= with_gpus && cards.len() > with_nics;
    let has_empty_port =
        node.tree.root_port(gpu).is_some_and(|root| !gaps::empty_ports(node.tree, root).is_empty());
    has_spare && (has_empty_port || cards.len() >= gpus.len())
}

#[test]
fn a_nic_that_has_moved_to_the_other_numa_node_warns() {
    let nic = roce().at("14:00.0").with(pci_function::KIND, pci_function::UPSTREAM, "0000:22:01.0");
    nic.with(pci_function::KIND, pci_function::NUMA_NODE, 1).gives(&CHECK, "warn no-nic-nearby");
}

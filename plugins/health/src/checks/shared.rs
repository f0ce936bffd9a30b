//! The words and the steps that several checks share.

use crate::prelude::*;

pub const NO_DEVICE: &str = "there is no GPU and no fabric NIC";
pub const NO_GPU: &str = "there is no GPU";
pub const NO_NVIDIA_GPU: &str = "the nvidia driver has no GPU here";
pub const UNREAD_GPUS: &str = "no source reads these GPUs";
pub const NO_NIC: &str = "there is no fabric NIC with RDMA";

/// The commonest value, the highest of several as common, and whether more than half have it.
pub fn usual<T: PartialOrd + Copy>(values: &[T]) -> Option<(T, bool)> {
    let mut sorted = values.to_vec();
    sorted.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    let run = sorted.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?;
    Some((run[0], 2 * run.len() > values.len()))
}

pub fn fail_if(is_sure: bool) -> Status {
    if is_sure { Status::Fail } else { Status::Warn }
}

pub fn note_devices_off_pci(node: &Node, verdict: &mut Verdict) {
    for name in node.devices_off_pci() {
        verdict.missing(name, "its PCI function is not known");
    }
}

/// A guest's bridges and slots are made up, so their rules must know whether the node is one.
pub fn note_unknown_hypervisor(node: &Node, verdict: &mut Verdict) {
    if !node.devices().is_empty() {
        let (kernel, keys) = (node.facts.kernel.as_ref(), [kernel::IS_VIRTUAL_MACHINE.name]);
        verdict.could_read(&"node".into(), kernel, &keys);
    }
}

/// Any of these could be a GPU or a NIC.
pub fn note_unidentified(node: &Node, verdict: &mut Verdict) {
    for (address, function) in node.tree.iter() {
        class::why_unidentified(function)
            .into_iter()
            .for_each(|why| verdict.absent(address, "its ids", why));
    }
}

/// A NIC that lacks the board id which others of its chip have is like none, and would pass every comparison.
pub fn note_unknown_boards(node: &Node, verdict: &mut Verdict) {
    let has_id = |nic: &&Nic| nic.rdma.is_some_and(|it| it.get(rdma_device::BOARD_ID).is_some());
    let chips = BTreeSet::from_iter(node.nics.iter().filter(has_id).map(Nic::chip));
    let nameless = node.nics.iter().filter(|nic| nic.rdma.is_some() && !has_id(nic));
    for nic in nameless.filter(|nic| chips.contains(&nic.chip())) {
        verdict.lacks(nic, nic.rdma, rdma_device::BOARD_ID);
    }
}

/// Nor is a port like any other if its link layer cannot be read, and the rules for RoCE would pass it over.
pub fn note_unknown_layers(node: &Node, verdict: &mut Verdict) {
    for rail in node.job_rails() {
        verdict.could_read(&rail.name, Some(rail.port.rdma), &[rdma_port::LINK_LAYER.name]);
    }
}

/// The rails, this one among them, of its board, link layer and purpose.
pub fn like<'r, 'a>(
    rails: &'r [Rail<'a>],
    rail: &'r Rail<'a>,
) -> impl Iterator<Item = &'r Rail<'a>> {
    let layer = |it: &Rail<'a>| it.port.rdma.get(rdma_port::LINK_LAYER);
    rails.iter().filter(move |it| {
        it.board == rail.board
            && it.nic.is_fabric() == rail.nic.is_fabric()
            && layer(it) == layer(rail)
    })
}

/// Whether config space was read, and has no such capability.
pub fn lacks_capability<T>(config: Option<&Object>, key: Key<T>) -> bool {
    let config = config.filter(|config| config.get(pci_config::RESPONDS) == Some(true));
    config.and_then(|config| config.absence(key)).is_some_and(|it| it.reason == Reason::Unsupported)
}

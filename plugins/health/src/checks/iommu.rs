//! Whether the IOMMU is in the mode that the GPUs need.

use probe_host_sdk::{
    Children, Object,
    catalogue::{
        nvml::nvml_gpu,
        system::{kernel, pci_function, pci_iommu},
    },
    gpus::{AMD, GpuCard},
    join,
    output::Status,
    repeats,
    text::shown,
};

use super::{fail_if, note_unknown_hypervisor};
use crate::{
    node::Node,
    readings::{NvidiaGpu, is_driven_by_nvidia},
    subject::Subject,
    verdict::Verdict,
};

/// MI300X, MI308X, MI325X and MI300X HF.
const WANT_PASSTHROUGH: [u64; 4] = [0x74a1, 0x74a2, 0x74a5, 0x74a9];
const MI300A: u64 = 0x74a0;
/// How the PCI ID Repository's names begin for the chips that are sold on NVLink baseboards.
const BASEBOARD_CHIPS: [&str; 5] = ["GP100", "GV100", "GA100", "GH100", "GB1"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Passthrough,
    Off,
    /// An IOMMU that translates stalls or drops the traffic between NVIDIA's GPUs over PCIe.
    NoTranslation,
}

/// It goes by each GPU's domain and not by the command line, since passthrough can be the kernel's default.
pub fn judge(node: &Node, verdict: &mut Verdict) {
    note_unknown_hypervisor(node, verdict);
    if node.may_be_a_guest() {
        return verdict.skip("the hypervisor decides that");
    }
    verdict.skip("no GPU here needs a setting");
    let with_need = |card| Some((card, need_of(node, card)?));
    let gpus = Vec::from_iter(node.gpus.iter().filter_map(with_need));
    let functions = gpus.iter().filter_map(|(card, _)| card.pci);
    let domains = Children::from(verdict.take(pci_iommu::KIND.children_of(functions)));

    let mut wrong = Vec::new();
    for (card, need) in gpus {
        let (iommu, subject) =
            (domains.one_of(card.pci), Subject::at(shown(card.address), card.address));
        match (need, mode_of(node, iommu)) {
            (Need::Passthrough | Need::NoTranslation, Some(mode @ "passthrough"))
            | (Need::Off | Need::NoTranslation, Some(mode @ "off")) => verdict.ok(subject, mode),
            (Need::NoTranslation, _) if !may_use_pcie_peers(node, card, verdict) => {}
            (Need::Passthrough | Need::NoTranslation, Some("on")) | (_, None) => {
                verdict.lacks(subject, iommu, pci_iommu::DOMAIN_TYPE)
            }
            (_, Some(mode)) => wrong.push((need, mode, subject)),
        }
    }
    // One setting is one finding, however many GPUs it affects.
    for alike in repeats::group(wrong, |&(need, mode, _)| (need, mode)) {
        let (need, mode, first) = &alike[0];
        let (status, expected, option) = match need {
            Need::Passthrough => (fail_if(*mode == "translating"), "passthrough", "iommu=pt"),
            Need::Off => (fail_if(*mode == "translating"), "off", "amd_iommu=off"),
            Need::NoTranslation => {
                (Status::Warn, "passthrough or off, since only PCIe joins the GPUs", "iommu=pt")
            }
        };
        let subject = Subject { words: format!("IOMMU of {}", first.words), ..first.clone() };
        verdict.problem(status, subject, mode, expected, format!("boot with {option}"));
    }
}

fn need_of(node: &Node, card: &GpuCard) -> Option<Need> {
    let id = |key| card.pci?.get(key);
    match (id(pci_function::VENDOR_ID)?, id(pci_function::DEVICE_ID)?) {
        (AMD, MI300A) => Some(Need::Off),
        (AMD, chip) => WANT_PASSTHROUGH.contains(&chip).then_some(Need::Passthrough),
        // Grace needs its IOMMU.
        _ if !node.switches.is_empty() || node.is_below_grace(card.address?) => None,
        _ => peers(node, card).next().map(|_| Need::NoTranslation),
    }
}

/// Only GPUs of one model reach each other's memory.
fn peers<'a>(node: &'a Node, card: &'a GpuCard) -> impl Iterator<Item = &'a GpuCard<'a>> {
    node.gpus.iter().filter(move |other| {
        other.address != card.address
            && [card, other].into_iter().all(is_driven_by_nvidia)
            && other.pci.and_then(join::ids) == card.pci.and_then(join::ids)
    })
}

fn may_use_pcie_peers(node: &Node, card: &GpuCard, verdict: &mut Verdict) -> bool {
    if node.facts.is_a_saved_tree() {
        // With no NVML to show the links, the name must rule them out.
        let name = card.pci.and_then(|it| it.get(pci_function::DEVICE_NAME));
        let is_a_baseboards = |name: &str| BASEBOARD_CHIPS.iter().any(|it| name.starts_with(it));
        return name.is_some_and(|name| name.contains("PCIe") || !is_a_baseboards(name));
    }
    let judged = node.nvidia().judged(verdict);
    let whole = |card: &GpuCard| {
        let is_whole = |it: &&NvidiaGpu| it.identity.get(nvml_gpu::MIG_MODE) != Some(true);
        judged.iter().copied().find(|it| it.address == card.address).filter(is_whole)
    };
    let Some(own) = whole(card) else { return false };
    let is_linked_to = |other: &NvidiaGpu| {
        let links = own.nvlinks.as_ref().zip(other.address);
        links.is_some_and(|(links, at)| links.shared_with(at, other.nvlinks.as_ref()) > 0)
    };
    !own.is_on_a_baseboard()
        && !own.is_in_a_virtual_machine()
        && peers(node, card).filter_map(whole).any(|other| !is_linked_to(other))
}

/// `on` is for an older kernel, which does not say how a group is treated.
fn mode_of(node: &Node, iommu: Option<&Object>) -> Option<&'static str> {
    let iommu = iommu.filter(|it| {
        !it.is_unreadable(pci_iommu::GROUP) && !it.is_unreadable(pci_iommu::DOMAIN_TYPE)
    })?;
    let options = node.facts.kernel.as_ref().and_then(|it| it.get(kernel::IOMMU_OPTIONS));
    let asks_for_passthrough = options
        .is_some_and(|all| all.iter().any(|it| it == "iommu=pt" || it == "iommu.passthrough=1"));
    match iommu.get(pci_iommu::DOMAIN_TYPE) {
        Some("identity") => Some("passthrough"),
        Some(_) => Some("translating"),
        None if asks_for_passthrough => Some("passthrough"),
        None if iommu.get(pci_iommu::GROUP).is_some() => Some("on"),
        None => options.map(|_| "off"),
    }
}

//! Checks the IOMMU mode of the GPUs.
//!
//! **Fails** if the IOMMU translates addresses for an MI300.
//!
//! **Warns** if:
//!
//! - The IOMMU is off for an MI300X, MI308X or MI325X, or on for an MI300A.
//! - The IOMMU translates addresses for identical NVIDIA GPUs that can reach each other only over PCIe. Their peer-to-peer
//!   copies can then stall.
//!
//! **Ignores** other GPUs, NVIDIA GPUs that are all joined by NVLink, and Grace, which needs its IOMMU. It also ignores
//! virtual machines, where the hypervisor decides.
//!
//! **Codes:** `wrong-mode`.

use crate::{
    prelude::*,
    reading::{IommuNeed as Need, VENDORS},
};

pub const CHECK: Check =
    Check::new("iommu", "passthrough for MI300X and similar GPUs, and off for MI300A", judge);

/// How the PCI ID Repository's names begin for the chips that are sold on NVLink baseboards.
const BASEBOARD_CHIPS: [&str; 5] = ["GP100", "GV100", "GA100", "GH100", "GB1"];

/// It goes by each GPU's domain and not by the command line, since passthrough can be the kernel's default.
fn judge(node: &Node, verdict: &mut Verdict) {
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
                (Warn, "passthrough or off, since only PCIe joins the GPUs", "iommu=pt")
            }
        };
        let subject = Subject { words: format!("IOMMU of {}", first.words), ..first.clone() };
        verdict
            .problem("wrong-mode", status, subject)
            .saw(mode, expected)
            .advise(format!("boot with {option}"));
    }
}

fn need_of(node: &Node, card: &GpuCard) -> Option<Need> {
    let id = |key| card.pci?.get(key);
    let vendor = VENDORS.iter().find(|it| id(pci_function::VENDOR_ID) == Some(it.id))?;
    match (vendor.iommu_need)(id(pci_function::DEVICE_ID)?)? {
        // Grace needs its IOMMU.
        Need::NoTranslation if !node.switches.is_empty() || node.is_below_grace(card.address?) => {
            None
        }
        Need::NoTranslation => peers(node, card).next().map(|_| Need::NoTranslation),
        need => Some(need),
    }
}

/// Only GPUs of one model reach each other's memory.
fn peers<'a>(node: &'a Node, card: &'a GpuCard) -> impl Iterator<Item = &'a GpuCard<'a>> {
    node.gpus.iter().filter(move |other| {
        other.address != card.address
            && [card, other].into_iter().all(|it| Vendor::driving(it).is_some())
            && other.pci.and_then(join::ids) == card.pci.and_then(join::ids)
    })
}

fn may_use_pcie_peers(node: &Node, card: &GpuCard, verdict: &mut Verdict) -> bool {
    if node.facts.is_a_saved_tree() {
        // With no library to show the links, the name must rule them out.
        let name = card.pci.and_then(|it| it.get(pci_function::DEVICE_NAME));
        let is_a_baseboards = |name: &str| BASEBOARD_CHIPS.iter().any(|it| name.starts_with(it));
        return name.is_some_and(|name| name.contains("PCIe") || !is_a_baseboards(name));
    }
    let judged = node.library_of(card).map(|it| it.judged(verdict)).unwrap_or_default();
    let whole = |card: &GpuCard| {
        judged.iter().copied().find(|it| it.address == card.address && !it.is_split())
    };
    let Some(own) = whole(card) else { return false };
    let is_linked_to = |other: &Gpu| {
        let links = own.links.to_peers.as_ref().zip(other.address);
        links.is_some_and(|(links, at)| links.shared_with(at, other.links.to_peers.as_ref()) > 0)
    };
    !own.identity.is_on_a_baseboard
        && !own.identity.is_virtual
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

#[test]
fn translation_for_an_mi300x_fails() {
    let amd = roce().at("13:00.0").with(pci_function::KIND, pci_function::VENDOR_ID, gpus::AMD);
    let mi300x = amd.with(pci_function::KIND, pci_function::DEVICE_ID, 0x74a1);
    mi300x.with(pci_iommu::KIND, pci_iommu::DOMAIN_TYPE, "DMA").gives(&CHECK, "fail wrong-mode");
}

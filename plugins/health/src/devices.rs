//! The devices that findings are about.

use std::cell::RefCell;

use probe_host_sdk::{
    device::{self, Devices, Objects},
    facts,
    output::DeviceId,
};

use crate::prelude::*;

/// Other devices are spared these slow reads.
const SLOW: [Kind; 5] =
    [pci_vpd::KIND, devlink::KIND, nvidia_gpu::KIND, gpu_firmware::KIND, ethtool::KIND];

/// The node's objects as they are, or as they were. Each kind is asked for when it is first needed.
#[derive(Default)]
pub struct Asked<'a> {
    earlier: Option<&'a Earlier>,
    kinds: RefCell<BTreeMap<&'static str, &'static [Object]>>,
}

impl<'a> Asked<'a> {
    pub fn of(earlier: &'a Earlier) -> Self {
        Self { earlier: Some(earlier), ..Self::default() }
    }
}

impl Objects for Asked<'_> {
    fn all(&self, kind: &'static str) -> &[Object] {
        let ask = || self.earlier.map_or_else(|| facts::all(kind), |it| it.all_named(kind));
        self.kinds.borrow_mut().entry(kind).or_insert_with(|| ask().objects.leak())
    }

    fn children(&self, kind: &'static str, parent: &Object) -> &[Object] {
        let slow = SLOW.iter().find(|it| it.name == kind && self.earlier.is_none());
        slow.map_or_else(|| self.all(kind), |it| it.children_of([parent]).objects.leak())
    }
}

/// Gives each problem its devices. Serials are slow to read, so only warnings and failures get them.
pub fn identify(findings: &mut [Finding], node: &Node, with_serials: bool) {
    let all = Devices { tree: node.tree, nics: &[], objects: &Asked::default() };
    for finding in findings.iter_mut().filter(|it| it.status.is_a_problem()) {
        finding.devices = of(finding, node.tree);
        let devices = &mut finding.devices;
        for it in devices.iter_mut().filter(|_| with_serials && finding.status >= Status::Warn) {
            let address = address_of(it).filter(|&it| !node.would_start_a_library(it));
            let own = it.serial_number.take();
            let cards = node.cards.get().into_iter().flatten();
            let remembered = cards
                .map(|it| &it.nameplate)
                .find(|card| Some(&card.pci_address) == it.pci_address.as_ref());
            let remembered = remembered.and_then(|it| it.serial_number.clone());
            it.serial_number =
                own.or(remembered).or_else(|| all.text(address?, device::SERIAL_NUMBER));
        }
    }
}

/// Adds what people know a GPU by: its number, as `gpu-report` and the vendors' tools count, and its model.
pub fn name_gpus(findings: &mut [Finding], node: &Node) {
    let mut problems = findings
        .iter_mut()
        .filter(|it| it.status.is_a_problem() && !it.devices.is_empty())
        // Another plugin's finding keeps that plugin's name only while its words are untouched.
        .filter(|it| crate::checks::named(&it.check).is_some())
        .peekable();
    if problems.peek().is_none() {
        return;
    }
    let declared = declared_card::KIND.all().objects;
    let all = GpuCard::all(node.facts.layers().with_declared(&declared));
    for finding in problems {
        let is_alone = finding.devices.len() == 1;
        for address in finding.devices.iter().filter_map(address_of) {
            let Some(index) = all.iter().position(|it| it.address == Some(address)) else {
                continue;
            };
            let model = model_of(&all[index]).filter(|_| is_alone).map(|it| format!(", {it}"));
            let name = format!("GPU {index}{}", model.unwrap_or_default());
            let (subject, plain) = (&finding.subject, format!("GPU {address}"));
            finding.subject = match subject.strip_suffix(&format!("({plain})")) {
                // A link names its GPU, and often ends at it.
                Some(link) if link.contains(&address.to_string()) => format!("{link}({name})"),
                Some(link) => format!("{link}({name}, at {address})"),
                None if subject.contains(&plain) => {
                    subject.replacen(&plain, &format!("{plain} ({name})"), 1)
                }
                None if is_alone && all[index].declared.is_none() => format!("{subject} ({name})"),
                None => continue,
            };
        }
    }
}

/// The PCI ID Repository has the chip, and then the product: `GH100 [H100 SXM5 80GB]`.
fn model_of(card: &GpuCard) -> Option<String> {
    let in_kfd = || card.views(gpus::Layer::Kfd).next()?.get(kfd_node::DEVICE_NAME).map(Into::into);
    let name = card.pci.and_then(join::model).or_else(in_kfd)?;
    let product = name.split_once('[').and_then(|(_, rest)| rest.strip_suffix(']'));
    Some(product.unwrap_or(&name).into())
}

/// The devices that are at fault.
pub fn of(finding: &Finding, tree: &PciTree) -> Vec<DeviceId> {
    let mut devices = finding.devices.clone();
    devices.retain(|it| address_of(it).is_none_or(|it| !is_bridge(it, tree)));
    for address in at_fault(&addresses_of(finding), tree) {
        if !devices.iter().any(|it| address_of(it) == Some(address)) {
            devices
                .push(DeviceId { pci_address: Some(address.to_string()), ..DeviceId::default() });
        }
    }
    devices
}

pub fn address_of(device: &DeviceId) -> Option<PciAddress> {
    PciAddress::parse(device.pci_address.as_ref()?)
}

pub fn addresses_of(finding: &Finding) -> Vec<PciAddress> {
    finding.pci_addresses.iter().filter_map(|it| PciAddress::parse(it)).collect()
}

pub fn is_bridge(address: PciAddress, tree: &PciTree) -> bool {
    tree.get(address).is_some_and(class::is_bridge)
}

/// A link's finding names its two ends, and is about the device that is below it.
pub fn at_fault(named: &[PciAddress], tree: &PciTree) -> Vec<PciAddress> {
    let mut devices = Vec::from_iter(named.iter().copied().filter(|&it| !is_bridge(it, tree)));
    if let (true, Some(&lowest)) = (devices.is_empty(), named.iter().max()) {
        // A card with a switch of its own meets the slot with a bridge.
        let below = tree.below(lowest).map(|(it, _)| it);
        let on_the_card = below.filter(|&it| !is_bridge(it, tree) && tree.card_end(it) == lowest);
        devices.push(on_the_card.min().unwrap_or(lowest));
    }
    devices
}

//! What a device is, by the numbers that its vendor knows it by.

use probe_host_sdk::device::{self, Devices, Objects};
use serde::{Deserialize, Serialize};

use crate::{devices::Asked, prelude::*};

#[derive(Default, Serialize, Deserialize)]
pub struct Label {
    pub pci_address: String,
    model: Option<String>,
    slot: Option<String>,
    part_number: Option<String>,
    serial_number: Option<String>,
    /// A UUID or a GUID.
    unique_id: Option<String>,
    firmware_version: Option<String>,
    driver: Option<String>,
    driver_version: Option<String>,
    pub has_left_the_bus: bool,
    /// Whether some of this is as it was in the snapshot of `--since`.
    is_from_earlier: bool,
}

/// The devices of the node as it is, or as it was.
pub struct Labels<'a> {
    tree: &'a PciTree<'a>,
    network: nics::Facts,
    objects: Asked<'a>,
}

impl<'a> Labels<'a> {
    pub fn now(tree: &'a PciTree<'a>) -> Self {
        Self { tree, network: nics::Facts::ask(&mut None), objects: Asked::default() }
    }

    pub fn then(earlier: &'a Earlier, tree: &'a PciTree<'a>) -> Self {
        Self { tree, network: nics::Facts::of(earlier), objects: Asked::of(earlier) }
    }

    /// A device that has stopped answering gives no serial, and the earlier snapshot may have it.
    pub fn label_or_earlier(&self, address: PciAddress, then: Option<&Self>) -> Label {
        let now = self.label(address);
        let ids = |labels: &Self| labels.tree.get(address).map(join::ids);
        let then = then
            .filter(|then| ids(then).is_some() && (now.has_left_the_bus || ids(then) == ids(self)));
        match then.map(|then| then.label(address)) {
            Some(then) if now.has_left_the_bus => {
                Label { has_left_the_bus: true, is_from_earlier: true, ..then }
            }
            Some(then)
                if now.serial_number.is_none()
                    && then.identity().is_some()
                    && now.may_be(&then) =>
            {
                Label {
                    part_number: now.part_number.or(then.part_number),
                    serial_number: then.serial_number.clone(),
                    is_from_earlier: then.serial_number.is_some() || now.unique_id.is_none(),
                    unique_id: now.unique_id.or(then.unique_id),
                    firmware_version: now.firmware_version.or(then.firmware_version),
                    ..now
                }
            }
            _ => now,
        }
    }

    /// A boot without a card can move the others, so they go by their serials where all have one.
    pub fn gone_since(
        &self,
        now: &Self,
        is_the_same_boot: bool,
        is_one: impl Fn(&Object) -> bool,
    ) -> Vec<Label> {
        let all = |labels: &Self| {
            let physical = labels.tree.iter().filter(|(address, it)| {
                is_one(it) && labels.tree.physical_function(*address).is_none()
            });
            Vec::from_iter(physical.map(|(address, _)| labels.label(address)))
        };
        let (had, has) = (all(self), all(now));
        let (lost, all_have_one) = (
            had.len().saturating_sub(has.len()),
            had.iter().chain(&has).all(|it| it.identity().is_some()),
        );
        let has_moved = |then: &Label| {
            let is_it =
                |now: &&Label| then.identity().is_some() && now.identity() == then.identity();
            has.iter().any(|now| is_it(&now))
                && !has.iter().filter(is_it).any(|now| now.pci_address == then.pci_address)
        };
        if !all_have_one && (!is_the_same_boot || had.iter().any(has_moved)) {
            return Vec::new();
        }
        let is_still_there = |then: &Label| {
            has.iter().any(|now| {
                if all_have_one { now.may_be(then) } else { now.pci_address == then.pci_address }
            })
        };
        let mut gone = Vec::from_iter(had.into_iter().filter(|it| !is_still_there(it)));
        // No ticket is better than one for a good card.
        if gone.len() != lost {
            return Vec::new();
        }
        gone.dedup_by(|it, last| {
            it.serial_number.is_some() && it.serial_number == last.serial_number
        });
        gone.into_iter()
            .map(|it| Label { has_left_the_bus: true, is_from_earlier: true, ..it })
            .collect()
    }

    fn label(&self, address: PciAddress) -> Label {
        let pci_address = address.to_string();
        let Some(function) = self.tree.get(address) else {
            return Label { pci_address, has_left_the_bus: true, ..Label::default() };
        };
        let (tree, objects) = (self.tree, &self.objects);
        let nics = &self.network.objects().functions(tree);
        let text = |fact| Devices { tree, nics, objects }.text(address, fact);
        Label {
            pci_address,
            model: text(device::PRODUCT_NAME).or(join::model(function)),
            slot: tree.slot_name(address, objects.all(pci_slot::KIND_NAME)).map(Into::into),
            part_number: text(device::PART_NUMBER),
            serial_number: text(device::SERIAL_NUMBER),
            unique_id: text(device::UNIQUE_ID),
            firmware_version: text(device::FIRMWARE_VERSION),
            driver: text(device::DRIVER),
            driver_version: text(device::DRIVER_VERSION),
            ..Label::default()
        }
    }
}

impl Label {
    fn identity(&self) -> Option<&String> {
        self.serial_number.as_ref().or(self.unique_id.as_ref())
    }

    /// Whether no number that both have says otherwise.
    fn may_be(&self, other: &Self) -> bool {
        let agree = |own: &Option<String>, other: &Option<String>| {
            own.is_none() || other.is_none() || own == other
        };
        agree(&self.serial_number, &other.serial_number) && agree(&self.unique_id, &other.unique_id)
    }

    pub fn fields(&self) -> Vec<(&'static str, Option<String>)> {
        let driver = self.driver.as_ref().map(|name| {
            self.driver_version.as_ref().map_or(name.clone(), |it| format!("{name} {it}"))
        });
        let note = match (self.has_left_the_bus, self.is_from_earlier) {
            (true, true) => {
                Some("it has left the bus, so these facts are from the earlier snapshot")
            }
            (true, false) => Some(
                "it has left the bus; --since with an earlier snapshot gives its serial and part numbers",
            ),
            (false, true) => Some(
                "it does not report its serial and part numbers now, so they are from the earlier snapshot",
            ),
            (false, false) => None,
        };
        let fields = [
            ("Device", self.model.clone()),
            ("PCI address", Some(self.pci_address.clone())),
            ("Slot", self.slot.clone()),
            ("Part number", self.part_number.clone()),
            ("Serial number", self.serial_number.clone()),
            ("Unique id", self.unique_id.clone()),
            ("Firmware", self.firmware_version.clone()),
            ("Driver", driver),
        ];
        fields.into_iter().chain(note.map(|it| ("Note", Some(it.into())))).collect()
    }
}

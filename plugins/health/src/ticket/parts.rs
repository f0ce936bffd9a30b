//! What a device is, by the numbers that its vendor knows it by.

use std::{cell::RefCell, collections::BTreeMap};

use probe_host_sdk::{
    Earlier, Key, Kind, Object,
    catalogue::{
        amdsmi::gpu,
        nvml::nvml_gpu,
        system::{
            devlink, ethtool, gpu_firmware, kfd_node, netdev, nvidia_gpu, nvidia_module,
            pci_function, pci_slot, pci_vpd, rdma_device,
        },
    },
    class, gpus,
    join::{self, PciAddress, PciTree},
    value::Text,
};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Part {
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
pub struct Parts<'a> {
    tree: &'a PciTree<'a>,
    earlier: Option<&'a Earlier>,
    /// By kind.
    asked: RefCell<BTreeMap<&'static str, Vec<Object>>>,
}

impl<'a> Parts<'a> {
    pub fn now(tree: &'a PciTree<'a>) -> Self {
        Self { tree, earlier: None, asked: RefCell::default() }
    }

    pub fn then(earlier: &'a Earlier, tree: &'a PciTree<'a>) -> Self {
        Self { earlier: Some(earlier), ..Self::now(tree) }
    }

    /// A device that has stopped answering gives no serial, and the earlier snapshot may have it.
    pub fn part_or_earlier(&self, address: PciAddress, then: Option<&Self>) -> Part {
        let now = self.part(address);
        let ids = |parts: &Self| parts.tree.get(address).map(join::ids);
        let then = then
            .filter(|then| ids(then).is_some() && (now.has_left_the_bus || ids(then) == ids(self)));
        match then.map(|then| then.part(address)) {
            Some(then) if now.has_left_the_bus => {
                Part { has_left_the_bus: true, is_from_earlier: true, ..then }
            }
            Some(then)
                if now.serial_number.is_none()
                    && then.identity().is_some()
                    && now.may_be(&then) =>
            {
                Part {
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
    ) -> Vec<Part> {
        let all = |parts: &Self| {
            let physical = parts.tree.iter().filter(|(address, it)| {
                is_one(it) && parts.tree.physical_function(*address).is_none()
            });
            Vec::from_iter(physical.map(|(address, _)| parts.part(address)))
        };
        let (had, has) = (all(self), all(now));
        let (lost, all_have_one) = (
            had.len().saturating_sub(has.len()),
            had.iter().chain(&has).all(|it| it.identity().is_some()),
        );
        let has_moved = |then: &Part| {
            let is_it =
                |now: &&Part| then.identity().is_some() && now.identity() == then.identity();
            has.iter().any(|now| is_it(&now))
                && !has.iter().filter(is_it).any(|now| now.pci_address == then.pci_address)
        };
        if !all_have_one && (!is_the_same_boot || had.iter().any(has_moved)) {
            return Vec::new();
        }
        let is_still_there = |then: &Part| {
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
            .map(|it| Part { has_left_the_bus: true, is_from_earlier: true, ..it })
            .collect()
    }

    fn part(&self, address: PciAddress) -> Part {
        let pci_address = address.to_string();
        let Some(function) = self.tree.get(address) else {
            return Part { pci_address, has_left_the_bus: true, ..Part::default() };
        };
        let own = Some(function.clone());
        let at = |is_asked: bool, kind, key| {
            is_asked.then(|| self.find(kind, |it| PciAddress::of(it, key) == Some(address)))?
        };
        let (is_nic, is_gpu) = (class::is_network(function), gpus::is_gpu(function));
        let is_of = |vendor| is_gpu && function.get(pci_function::VENDOR_ID) == Some(vendor);
        let (nvml, amd) = (
            at(is_of(gpus::NVIDIA), nvml_gpu::KIND, nvml_gpu::PCI_ADDRESS),
            at(is_of(gpus::AMD), gpu::KIND, gpu::PCI_ADDRESS),
        );
        let (rdma, interface) = (
            at(is_nic, rdma_device::KIND, rdma_device::PCI_ADDRESS),
            at(is_nic, netdev::KIND, netdev::PCI_ADDRESS),
        );
        let kfd = at(is_gpu, kfd_node::KIND, kfd_node::PCI_ADDRESS);
        let [vpd, devlink, nvidia, vbios] =
            [pci_vpd::KIND, devlink::KIND, nvidia_gpu::KIND, gpu_firmware::KIND]
                .map(|kind| self.child(kind, &own));
        let module = self
            .find(nvidia_module::KIND, |_| function.get(pci_function::DRIVER) == Some("nvidia"));
        let ethtool = self.child(ethtool::KIND, &interface);
        Part {
            pci_address,
            model: first(&[
                (&vpd, pci_vpd::PRODUCT_NAME),
                (&nvml, nvml_gpu::NAME),
                (&amd, gpu::NAME),
            ])
            .or(join::model(function)),
            slot: self.with_all(pci_slot::KIND, |slots| {
                self.tree.slot_name(address, slots).map(Into::into)
            }),
            part_number: first(&[(&vpd, pci_vpd::PART_NUMBER), (&nvml, nvml_gpu::PART_NUMBER)]),
            serial_number: first(&[
                (&vpd, pci_vpd::SERIAL_NUMBER),
                (&nvml, nvml_gpu::SERIAL_NUMBER),
                (&amd, gpu::SERIAL_NUMBER),
                (&devlink, devlink::BOARD_SERIAL_NUMBER),
            ]),
            unique_id: first(&[
                (&nvml, nvml_gpu::UUID),
                (&nvidia, nvidia_gpu::UUID),
                (&kfd, kfd_node::UNIQUE_ID),
                (&rdma, rdma_device::NODE_GUID),
            ]),
            firmware_version: first(&[
                (&nvml, nvml_gpu::VBIOS_VERSION),
                (&nvidia, nvidia_gpu::VBIOS_VERSION),
                (&vbios, gpu_firmware::VBIOS_VERSION),
                (&rdma, rdma_device::FIRMWARE_VERSION),
                (&ethtool, ethtool::FIRMWARE_VERSION),
            ]),
            driver: first(&[(&own, pci_function::DRIVER)]),
            driver_version: first(&[
                (&own, pci_function::DRIVER_VERSION),
                (&module, nvidia_module::VERSION),
                (&amd, gpu::DRIVER_VERSION),
                (&ethtool, ethtool::DRIVER_VERSION),
            ]),
            ..Part::default()
        }
    }

    /// Other devices are spared the slow reads.
    fn child(&self, kind: Kind, parent: &Option<Object>) -> Option<Object> {
        let parent = parent.as_ref()?;
        match self.earlier {
            Some(_) => self.find(kind, |it| it.parent.as_ref() == Some(&parent.id)),
            None => kind.children_of([parent]).objects.pop(),
        }
    }

    fn find(&self, kind: Kind, is_it: impl Fn(&Object) -> bool) -> Option<Object> {
        self.with_all(kind, |all| all.iter().find(|it| is_it(it)).cloned())
    }

    fn with_all<T>(&self, kind: Kind, look: impl FnOnce(&[Object]) -> T) -> T {
        let ask = || self.earlier.map_or_else(|| kind.all(), |earlier| earlier.all(kind)).objects;
        look(self.asked.borrow_mut().entry(kind.name).or_insert_with(ask))
    }
}

fn first(keys: &[(&Option<Object>, Key<Text>)]) -> Option<String> {
    keys.iter().find_map(|(object, key)| object.as_ref()?.get(*key)).map(Into::into)
}

impl Part {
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

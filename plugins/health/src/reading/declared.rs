//! The cards that other plugins describe by the roles of their reads.

use probe_host_sdk::{catalogue::system::declared_card::*, output::DeviceId};

use super::*;

pub const TOPICS: [Topic; 2] = [Topic::Memory, Topic::Heat];

pub struct Declared {
    gpus: Vec<Gpu>,
    fault: Option<Fault>,
}

impl Declared {
    pub fn ask(node: &Node) -> Self {
        let Answer { objects, fault } = KIND.all_if_known().unwrap_or_default();
        let read = |card: &'static Object| {
            let (own, address) = (Some(card), PciAddress::of(card, PCI_ADDRESS));
            let name = match address {
                Some(at) if node.tree.get(at).is_some_and(gpus::is_gpu) => Subject::gpu(address),
                Some(at) => Subject::at(format!("accelerator {at}"), address),
                None => shown(card.get(NAME)).as_str().into(),
            };
            let ids = address.and_then(|it| join::ids(node.tree.get(it)?));
            Gpu {
                address,
                name: name.failing_if(card.get(CAN_FAIL) != Some(false)),
                own,
                identity: Identity {
                    ids: ids.or(card.get(DECLARED_KIND).map(Into::into)),
                    firmware: at(own, FIRMWARE_VERSION),
                    ..Identity::default()
                },
                memory: Memory {
                    uncorrectable: at(own, UNCORRECTED_ERRORS),
                    corrected: at(own, CORRECTED_ERRORS),
                    way_to_reset: "reset the card, and replace it if this recurs",
                    ..Memory::default()
                },
                heat: Heat {
                    chip: [TEMPERATURE, MAX_TEMPERATURE].map(|it| at(own, it)),
                    ..Heat::default()
                },
                ..Gpu::default()
            }
        };
        let is_kept =
            |it: &Gpu| !node.ignores(it.address) && !node.profile.ignores_name(&it.name.words);
        Self { gpus: objects.leak().iter().map(read).filter(is_kept).collect(), fault }
    }

    /// The card with no address that a subject is, or is a part of.
    pub fn off_pci(&self, subject: &str) -> Option<&'static Object> {
        let name = subject.split('/').next()?;
        self.gpus.iter().find(|it| it.address.is_none() && it.name.words == name)?.own
    }

    pub fn with_serial(&self, serial: &str) -> Option<&Gpu> {
        self.gpus.iter().find(|it| it.own.and_then(|it| it.get(SERIAL_NUMBER)) == Some(serial))
    }

    /// A card with no address is known by its serial number.
    pub fn name_devices(&self, findings: &mut [Finding]) {
        let unnamed =
            findings.iter_mut().filter(|it| it.pci_addresses.is_empty() && it.devices.is_empty());
        for finding in unnamed.filter(|it| it.status >= Warn) {
            let serial = self.off_pci(&finding.subject).and_then(|it| it.get(SERIAL_NUMBER));
            finding.devices.extend(
                serial.map(|it| DeviceId { serial_number: Some(it.into()), ..DeviceId::default() }),
            );
        }
    }
}

impl Library for Declared {
    fn gpus(&self) -> &[Gpu] {
        &self.gpus
    }

    fn judged(&self, verdict: &mut Verdict) -> Vec<&Gpu> {
        self.fault.iter().for_each(|fault| verdict.lost("the plugins' cards", fault));
        self.gpus.iter().collect()
    }

    fn slowdowns(&self, gpu: &Gpu, _: &mut Verdict) -> Result<Vec<(Brake, String)>, &str> {
        let is_known = gpu.heat.chip.iter().all(|it| it.get().is_some());
        is_known.then(Vec::new).ok_or("its plugin gives no temperature with a limit")
    }
}

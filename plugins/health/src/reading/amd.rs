//! AMD's GPUs, as AMD SMI reads them.

use probe_host_sdk::{
    catalogue::amdsmi::{gpu, gpu_condition::*, gpu_status, gpu_throttling},
    gpus::AMD,
};

use super::*;
use crate::verdict::OLDER_SNAPSHOT;

pub const VENDOR: Vendor = Vendor {
    id: AMD,
    driver: "amdgpu",
    topics: &[Topic::Memory, Topic::Heat, Topic::Links, Topic::Settings],
    read: |node| Box::new(Smi::ask(node)),
    first_kinds: &[gpu::KIND],
    iommu_need: |chip| match chip {
        // MI300A.
        0x74a0 => Some(IommuNeed::Off),
        // MI300X, MI308X, MI325X and MI300X HF.
        0x74a1 | 0x74a2 | 0x74a5 | 0x74a9 => Some(IommuNeed::Passthrough),
        _ => None,
    },
};

const RESET: &str = "reset the GPU, see `amd-smi bad-pages`, and replace it if this recurs";

#[derive(Default)]
struct Smi {
    gpus: Vec<Gpu>,
    fault: Option<Fault>,
    /// The fault of `gpu-condition`, which a snapshot may be too old to have.
    condition_fault: Option<Fault>,
    has_only_displays: bool,
}

impl Smi {
    fn ask(node: &Node) -> Self {
        // AMD SMI cannot see a card that another driver has, such as a virtual machine's.
        let is_ours =
            |it: &&GpuCard| it.is_of(AMD) && it.driver().is_none_or(|it| it == VENDOR.driver);
        let cards = Vec::from_iter(node.gpus.iter().filter(is_ours));
        if cards.is_empty() {
            return Self::default();
        }
        let (mut fault, mut condition_fault) = (None, None);
        let all = &*gpu::KIND.all().keeping_fault(&mut fault).leak();
        let statuses = kept(gpu_status::KIND.children_of(all).keeping_fault(&mut fault));
        let conditions = kept(KIND.children_of(all).keeping_fault(&mut condition_fault));
        let settings =
            kept(gpu_settings::KIND.children_of(cards.iter().filter_map(|it| it.pci)).objects);
        let read = |card: &&GpuCard| {
            // A card's first partition speaks for it.
            let own = all.iter().find(|it| PciAddress::of(it, gpu::PCI_ADDRESS) == card.address);
            let (status, condition) = (statuses.one_of(own), conditions.one_of(own));
            let ids = Some(card.pci.and_then(join::ids).unwrap_or_default());
            let down = at(status, gpu_status::XGMI_LINKS_DOWN);
            Gpu {
                address: card.address,
                name: Subject::gpu(card.address),
                own,
                identity: Identity { ids, ..Identity::default() },
                memory: Memory {
                    uncorrectable: at(status, gpu_status::ECC_UNCORRECTABLE),
                    bad_pages: at(condition, BAD_PAGES),
                    bad_page_limit: at(condition, BAD_PAGE_LIMIT),
                    pending_pages: at(condition, PENDING_PAGES),
                    unretired_pages: at(condition, UNRETIRED_PAGES),
                    way_to_reset: RESET,
                    ..Memory::default()
                },
                heat: Heat {
                    chip: [TEMPERATURE, MAX_TEMPERATURE].map(|it| at(condition, it)),
                    memory: [MEMORY_TEMPERATURE, MAX_MEMORY_TEMPERATURE]
                        .map(|it| at(condition, it)),
                    ..Heat::default()
                },
                links: Links {
                    name: "xGMI link",
                    down,
                    corrected: at(status, gpu_status::XGMI_CORRECTABLE),
                    uncorrectable: at(status, gpu_status::XGMI_UNCORRECTABLE),
                    ..Links::default()
                },
                settings: Settings {
                    power_limit: at(settings.one_of(card.pci), gpu_settings::POWER_LIMIT),
                    ..Settings::default()
                },
                ..Gpu::default()
            }
        };
        let has_only_displays = cards.iter().all(|card| node.may_only_drive_a_display(card));
        Self { gpus: cards.iter().map(read).collect(), fault, condition_fault, has_only_displays }
    }
}

impl Library for Smi {
    fn gpus(&self) -> &[Gpu] {
        &self.gpus
    }

    fn judged(&self, verdict: &mut Verdict) -> Vec<&Gpu> {
        match self.fault.as_ref().or(self.condition_fault.as_ref()) {
            Some(fault) if self.fault.is_none() && fault.cause == Cause::NotCaptured => {
                verdict.out_of_reach("AMD SMI", OLDER_SNAPSHOT)
            }
            Some(fault) => note("AMD SMI", fault, self.has_only_displays, verdict),
            None => {}
        }
        let has_status = |it: &&Gpu| it.memory.uncorrectable.object.is_some();
        for gpu in self.gpus.iter().filter(|it| !has_status(it) && self.fault.is_none()) {
            verdict.blocked(&gpu.name, unseen());
        }
        self.gpus.iter().filter(has_status).collect()
    }

    /// Reading this takes a tenth of a second.
    fn slowdowns(&self, gpu: &Gpu, verdict: &mut Verdict) -> Result<Vec<(Brake, String)>, &str> {
        use gpu_throttling::{BY_BOARD, BY_HEAT, KIND};
        let shares = verdict.take_later(KIND.children_of(gpu.own)).pop();
        verdict.could_read(&gpu.name, shares.as_ref(), &[BY_BOARD.name, BY_HEAT.name]);
        let found = shares.as_ref().map(gpus::slowdowns).unwrap_or_default();
        let is_known = !found.is_empty() || gpu.heat.chip[0].get().is_some();
        is_known.then_some(found).ok_or("the driver gives no temperature")
    }
}

pub fn unseen() -> Obstacle {
    Obstacle::new("AMD SMI does not see it").advising("`probe-host gpu-report` says why")
}

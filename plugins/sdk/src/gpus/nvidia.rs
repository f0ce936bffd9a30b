//! NVIDIA's GPUs, as NVML and the kernel driver see them.

use std::{cell::RefCell, collections::BTreeMap};

use super::{Blame, GpuCard, Layer, Missing, NVIDIA};
use crate::{
    Children, Fault, Kind, Object,
    catalogue::{
        nvml::{
            nvml_driver, nvml_fabric, nvml_gpu,
            nvml_link::{self, peer_type},
            nvml_missing_gpu::{self, trouble},
        },
        system::{nvidia_gpu, pci_function},
    },
    join::PciAddress,
};

/// The kernel driver that NVML and CUDA need.
pub const DRIVER: &str = "nvidia";

/// What a report has asked of NVML.
#[derive(Default)]
#[non_exhaustive]
pub struct Nvml {
    /// Its `nvml-driver`. `None` if it did not start.
    pub driver: Option<Object>,
    /// Its `nvml-gpu` objects, in the order of their addresses.
    pub gpus: Vec<Object>,
    fault: RefCell<Option<Fault>>,
}

impl Nvml {
    /// Starts NVML.
    pub fn ask() -> Self {
        let mut fault = None;
        let driver = nvml_driver::KIND.all().keeping_fault(&mut fault).pop();
        let mut nvml = Self { driver, gpus: Vec::new(), fault: fault.into() };
        nvml.gpus = nvml.all(nvml_gpu::KIND);
        nvml
    }

    /// The objects of another of its kinds that arrived.
    pub fn all(&self, kind: Kind) -> Vec<Object> {
        let ask = || kind.all().keeping_fault(&mut self.fault.borrow_mut());
        self.driver.as_ref().map(|_| ask()).unwrap_or_default()
    }

    /// The first of any answer so far. A GPU that hangs gives one, and the others still have their values.
    pub fn fault(&self) -> Option<Fault> {
        self.fault.borrow().clone()
    }

    /// The GPUs that it cannot open, each with why.
    pub fn unusable(&self) -> Vec<Unusable> {
        let unusable = |it: &Object| Unusable {
            address: PciAddress::of(it, nvml_missing_gpu::PCI_ADDRESS),
            index: it.get(nvml_missing_gpu::INDEX),
            trouble: it.get(nvml_missing_gpu::TROUBLE).map(|it| it.label()).unwrap_or_default(),
            evidence: it.get(nvml_missing_gpu::EVIDENCE).unwrap_or_default().into(),
        };
        self.all(nvml_missing_gpu::KIND).iter().map(unusable).collect()
    }

    /// Those, and the cards that its driver does not have, by cause.
    pub fn missing(&self, cards: &[GpuCard]) -> Vec<Missing> {
        let why =
            |it: Unusable| (it.address, (it.blame(), format!("{}; {}", it.symptom(), it.advice())));
        let others = cards.iter().filter(|card| card.is_of(NVIDIA) && card.instances.is_empty());
        let others = others.filter(|card| card.driver() != Some(DRIVER)).map(|card| {
            let why = match card.driver() {
                Some(other) => (Blame::Caller, format!("it is bound to {other}, not to {DRIVER}")),
                None => (Blame::Node, "no driver is bound; check the kernel log for NVRM".into()),
            };
            (card.address, why)
        });
        Missing::by_cause(Layer::Nvml, self.unusable().into_iter().map(why).chain(others).collect())
    }
}

/// A GPU that NVML cannot open, or can no longer read.
#[non_exhaustive]
pub struct Unusable {
    /// `None` if nothing says which GPU it is.
    pub address: Option<PciAddress>,
    /// Its number in NVML, if that counts it.
    pub index: Option<u64>,
    /// As the catalogue has it: `withheld`, `lost` and so on.
    pub trouble: String,
    /// What shows that. It can be empty.
    pub evidence: String,
}

impl Unusable {
    /// From the `trouble` of an `nvml-status`.
    pub fn of(address: Option<PciAddress>, trouble: String) -> Option<Self> {
        (trouble != trouble::NONE).then_some(Self {
            address,
            index: None,
            trouble,
            evidence: String::new(),
        })
    }

    /// Whose doing it is.
    pub fn blame(&self) -> Blame {
        match &*self.trouble {
            trouble::WITHHELD | trouble::EXCLUDED => Blame::Caller,
            trouble::LOST | trouble::HUNG | trouble::NEEDS_RESET | trouble::BROKEN => Blame::Node,
            _ => Blame::Either,
        }
    }

    /// What is wrong.
    pub fn symptom(&self) -> String {
        let words = match &*self.trouble {
            trouble::WITHHELD => return "it is withheld from this job or container".into(),
            trouble::EXCLUDED => "it is excluded",
            trouble::LOST => "it is lost",
            trouble::HUNG => "it hangs",
            trouble::NEEDS_RESET => "it needs a reset",
            trouble::BROKEN => "it is broken",
            _ => "NVML cannot open it",
        };
        if self.evidence.is_empty() { words.into() } else { format!("{words}: {}", self.evidence) }
    }

    /// What to do.
    pub fn advice(&self) -> &'static str {
        match &*self.trouble {
            trouble::WITHHELD => "ask the scheduler for more GPUs, or run outside the job",
            trouble::EXCLUDED => "take it out of that option to use it",
            trouble::NEEDS_RESET => "drain the node and reset the GPU with `nvidia-smi -r`",
            trouble::LOST | trouble::HUNG | trouble::BROKEN => {
                "check the kernel log and reboot the node; if this recurs, reseat or return the card"
            }
            _ => "see whether `nvidia-smi -L` has it, and check the kernel log",
        }
    }
}

/// The `nvidia-gpu` objects of these cards, which need no library. Reading one wakes a sleeping GPU.
pub fn in_kernel(cards: &[GpuCard]) -> Children {
    let functions = cards.iter().filter_map(|card| card.pci);
    nvidia_gpu::KIND
        .children_of(functions.filter(|it| it.get(pci_function::DRIVER) == Some(DRIVER)))
        .objects
        .into()
}

/// One GPU's NVLinks.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct NvLinks {
    /// How many can carry traffic.
    pub up: usize,
    /// The numbers of the others. A card with no bridge has only these.
    pub down: Vec<u64>,
    /// Of those that are up, how many lead to NVSwitches.
    pub to_switches: usize,
    /// And how many lead straight to each other GPU.
    pub to_gpus: BTreeMap<PciAddress, usize>,
}

impl NvLinks {
    /// From its `nvml-link` objects and its `nvml-fabric`. `None` if no link has a state.
    pub fn of(links: &[Object], fabric: Option<&Object>) -> Option<Self> {
        let (mut all, mut unplaced) = (Self::default(), 0);
        for link in links {
            let is_up = link.get(nvml_link::IS_UP);
            if is_up != Some(true) {
                all.down.extend(is_up.and(link.get(nvml_link::NUMBER)));
                continue;
            }
            all.up += 1;
            match (link.state(nvml_link::PEER_TYPE), PciAddress::of(link, nvml_link::PEER_ADDRESS))
            {
                (Some(peer_type::SWITCH), _) => all.to_switches += 1,
                (Some(peer_type::GPU), Some(peer)) => *all.to_gpus.entry(peer).or_default() += 1,
                (Some(peer_type::GPU | peer_type::CPU), _) => {}
                _ => unplaced += 1,
            }
        }
        // A virtual machine may not be told what a link leads to.
        let counted = fabric
            .and_then(|it| it.get(nvml_fabric::LINKS_TO_SWITCHES))
            .unwrap_or_default() as usize;
        all.to_switches += counted.saturating_sub(all.to_switches).min(unplaced);
        (all.up + all.down.len() > 0).then_some(all)
    }

    /// How many links join its GPU to another, straight or through switches. This is the number in `NV18`.
    pub fn shared_with(&self, address: PciAddress, other: Option<&Self>) -> usize {
        let through_switches = self.to_switches.min(other.map_or(0, |it| it.to_switches));
        self.to_gpus.get(&address).copied().unwrap_or_default() + through_switches
    }
}

//! What the vendors' libraries say of each GPU. A library is started when a check first needs it.

use probe_host_sdk::{
    Children, Fault, Key, Object,
    catalogue::{
        amdsmi::{gpu, gpu_condition, gpu_status, gpu_throttling},
        nvml::{nvml_diagnosis, nvml_fabric, nvml_gpu, nvml_link, nvml_memory, nvml_status},
        system::{nvidia_module, pci_function},
    },
    gpus::{
        AMD, GpuCard, NVIDIA,
        nvidia::{self, NvLinks, Nvml, Unusable},
    },
    join::{self, PciAddress},
    value::Type,
};

use crate::{
    node::Node,
    subject::{Stake, Subject},
    verdict::Verdict,
};

#[derive(Default)]
pub struct Nvidia {
    pub nvml: Nvml,
    /// Its kernel driver's `nvidia-module`.
    pub module: Option<Object>,
    /// Without those that the profile ignores.
    pub gpus: Vec<NvidiaGpu>,
    pub unusable: Vec<Unusable>,
}

pub struct NvidiaGpu {
    pub address: Option<PciAddress>,
    pub name: Subject,
    pub links: Vec<Object>,
    pub nvlinks: Option<NvLinks>,
    pub identity: Object,
    pub memory: Detail,
    pub fabric: Detail,
    pub diagnosis: Detail,
    pub status: Detail,
}

#[derive(Default)]
pub struct Amd {
    pub gpus: Vec<AmdGpu>,
    pub fault: Option<Fault>,
}

pub struct AmdGpu {
    pub name: Subject,
    pub model: Option<String>,
    pub in_smi: Option<Object>,
    pub status: Detail,
    pub condition: Detail,
}

/// An object that may not have arrived.
pub struct Detail(pub Option<Object>);

impl Detail {
    fn of(all: &Children, parent: Option<&Object>) -> Self {
        Self(all.one_of(parent).cloned())
    }

    pub fn get<T: Type>(&self, key: Key<T>) -> Option<T::Of<'_>> {
        self.0.as_ref()?.get(key)
    }

    /// A choice's name.
    pub fn label(&self, key: Key<probe_host_sdk::value::Choice>) -> Option<String> {
        self.get(key).map(|it| it.label())
    }
}

impl Nvidia {
    pub fn ask(node: &Node) -> Self {
        let module = nvidia_module::KIND.all().objects.pop();
        // A sandboxed container may show the driver and no PCI.
        if module.is_none() && !node.gpus.iter().any(is_driven_by_nvidia) {
            return Self::default();
        }
        let nvml = Nvml::ask();
        let is_watched = |address| !node.profile.ignores(address);
        let unusable = nvml.unusable().into_iter().filter(|it| is_watched(it.address)).collect();
        // The status is last, since it tells of any trouble that the others have met.
        let [memories, fabrics, links, diagnoses, statuses] = [
            nvml_memory::KIND,
            nvml_fabric::KIND,
            nvml_link::KIND,
            nvml_diagnosis::KIND,
            nvml_status::KIND,
        ]
        .map(|kind| Children::from(nvml.all(kind)));
        let gpu = |it: &Object| {
            let (address, detail) =
                (PciAddress::of(it, nvml_gpu::PCI_ADDRESS), |all| Detail::of(all, Some(it)));
            NvidiaGpu {
                address,
                name: Subject::gpu(address),
                links: links.of(it).to_vec(),
                nvlinks: NvLinks::of(links.of(it), fabrics.one_of(Some(it))),
                identity: it.clone(),
                memory: detail(&memories),
                fabric: detail(&fabrics),
                diagnosis: detail(&diagnoses),
                status: detail(&statuses),
            }
        };
        let gpus = nvml.gpus.iter().map(gpu).filter(|it| is_watched(it.address)).collect();
        Self { nvml, module, gpus, unusable }
    }

    /// The GPUs to judge. If NVML did not start, the verdict hears why.
    pub fn judged(&self, stake: Stake, verdict: &mut Verdict) -> &[NvidiaGpu] {
        if let Some(fault) = self.nvml.fault().filter(|_| self.gpus.is_empty()) {
            verdict.unknown(Subject::from("NVML").staking(stake), fault.message);
        } else if self.nvml.driver.is_some() && self.gpus.is_empty() {
            verdict.unknown(Subject::from("NVML").staking(stake), "NVML can open no GPU here");
        }
        &self.gpus
    }

    pub fn at(&self, address: PciAddress) -> Option<&NvidiaGpu> {
        self.gpus.iter().find(|gpu| gpu.address == Some(address))
    }

    /// Those of its model, itself among them.
    pub fn like<'a>(&'a self, gpu: &'a NvidiaGpu) -> impl Iterator<Item = &'a NvidiaGpu> + Clone {
        let model = |it: &'a NvidiaGpu| {
            (it.identity.get(nvml_gpu::DEVICE_ID), it.identity.get(nvml_gpu::NAME))
        };
        self.gpus.iter().filter(move |other| model(other) == model(gpu))
    }
}

impl NvidiaGpu {
    /// What has gone wrong with it since NVML opened it.
    pub fn trouble(&self) -> Option<Unusable> {
        Unusable::of(self.address, self.status.label(nvml_status::TROUBLE)?)
    }

    pub fn is_hung(&self) -> bool {
        self.trouble().is_some_and(|it| it.trouble == "hung")
    }

    pub fn is_in_a_virtual_machine(&self) -> bool {
        let mode = self.identity.get(nvml_gpu::VIRTUALIZATION).map(|it| it.label());
        matches!(mode.as_deref(), Some("pass-through" | "vGPU"))
    }
}

impl Amd {
    pub fn ask(node: &Node) -> Self {
        let cards = Vec::from_iter(node.gpus.iter().filter(|gpu| gpu.is_of(AMD)));
        if cards.is_empty() {
            return Self::default();
        }
        let mut fault = None;
        let in_smi = gpu::KIND.all().keeping_fault(&mut fault);
        let statuses = gpu_status::KIND.children_of(&in_smi).keeping_fault(&mut fault).into();
        // What release 1.0 did not read can make no check unknown.
        let conditions = gpu_condition::KIND.children_of(&in_smi).objects.into();
        let gpu = |card: &GpuCard| {
            // A card's first partition speaks for it.
            let own = in_smi.iter().find(|it| PciAddress::of(it, gpu::PCI_ADDRESS) == card.address);
            AmdGpu {
                name: Subject::gpu(card.address),
                model: card.pci.and_then(join::ids),
                in_smi: own.cloned(),
                status: Detail::of(&statuses, own),
                condition: Detail::of(&conditions, own),
            }
        };
        Self { gpus: cards.into_iter().map(gpu).collect(), fault }
    }

    /// Reading this takes a tenth of a second for each GPU.
    pub fn throttling(&self) -> Children {
        gpu_throttling::KIND
            .children_of(self.gpus.iter().filter_map(|gpu| gpu.in_smi.as_ref()))
            .objects
            .into()
    }

    /// The GPUs to judge. If AMD SMI did not answer, the verdict hears why.
    pub fn judged(&self, verdict: &mut Verdict) -> &[AmdGpu] {
        self.fault.iter().for_each(|fault| verdict.unknown("AMD SMI", &fault.message));
        if self.gpus.iter().any(|gpu| gpu.in_smi.is_some()) || self.fault.is_none() {
            &self.gpus
        } else {
            &[]
        }
    }
}

pub fn is_driven_by_nvidia(card: &GpuCard) -> bool {
    card.is_of(NVIDIA)
        && card.pci.and_then(|it| it.get(pci_function::DRIVER)) == Some(nvidia::DRIVER)
}

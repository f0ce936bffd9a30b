//! What the vendors' libraries say of each GPU. A library is started when a check first needs it.

use probe_host_sdk::{
    Cause, Children, Fault, Key, Object, Reason,
    catalogue::{
        amdsmi::{gpu, gpu_condition, gpu_status, gpu_throttling},
        nvml::{nvml_diagnosis, nvml_fabric, nvml_gpu, nvml_link, nvml_memory, nvml_status},
        system::{nvidia_module, pci_function},
    },
    gpus::{
        self, AMD, Blame, GpuCard, NVIDIA,
        nvidia::{self, NvLinks, Nvml, Unusable},
    },
    join::{self, PciAddress},
    value::Type,
};

use crate::{
    node::Node,
    subject::Subject,
    unchecked::Obstacle,
    verdict::{OLDER_SNAPSHOT, Verdict},
};

const ONLY_ERRORS: &str = "every reading is an error";
const ONLY_A_DISPLAY: &str = "the GPU only drives a display";

#[derive(Default)]
pub struct Nvidia {
    pub nvml: Nvml,
    /// Its kernel driver's `nvidia-module`.
    pub module: Option<Object>,
    /// Without those that the profile ignores.
    pub gpus: Vec<NvidiaGpu>,
    pub unusable: Vec<Unusable>,
    /// Whether the node can do without the library.
    has_only_displays: bool,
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
    /// Whether every reading of its is an error, while NVML reads another GPU well.
    is_mute: bool,
}

#[derive(Default)]
pub struct Amd {
    pub gpus: Vec<AmdGpu>,
    pub fault: Option<Fault>,
    /// Whether the node can do without the library.
    has_only_displays: bool,
    /// The fault of `gpu-condition`, which a snapshot may be too old to have.
    condition_fault: Option<Fault>,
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
        let cards = Vec::from_iter(node.gpus.iter().filter(|card| is_driven_by_nvidia(card)));
        // A sandboxed container may show the driver and no PCI.
        let is_on_pci =
            |it: &Object| gpus::is_gpu(it) && it.get(pci_function::VENDOR_ID) == Some(NVIDIA);
        let may_be_out_of_sight = module.is_some()
            && node.facts.exclusions.is_empty()
            && !node.facts.functions.iter().any(is_on_pci);
        if cards.is_empty() && !may_be_out_of_sight {
            return Self::default();
        }
        let has_only_displays =
            !cards.is_empty() && cards.iter().all(|card| node.may_only_drive_a_display(card));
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
                // MIG turns the links off.
                nvlinks: NvLinks::of(links.of(it), fabrics.one_of(Some(it)))
                    .filter(|_| it.get(nvml_gpu::MIG_MODE) != Some(true)),
                identity: it.clone(),
                memory: detail(&memories),
                fabric: detail(&fabrics),
                diagnosis: detail(&diagnoses),
                status: detail(&statuses),
                is_mute: false,
            }
        };
        let mut gpus = Vec::from_iter(nvml.gpus.iter().map(gpu));
        let does_one_answer =
            gpus.iter().any(|it| it.status.get(nvml_status::TEMPERATURE).is_some());
        gpus.iter_mut().for_each(|it| it.is_mute = does_one_answer && it.gives_only_errors());
        gpus.retain(|it| is_watched(it.address));
        Self { nvml, module, gpus, unusable, has_only_displays }
    }

    /// Those that went wrong after NVML opened them. One that hangs is NVML's own fault instead.
    pub fn troubled(&self) -> Vec<Unusable> {
        self.gpus.iter().filter(|it| !it.is_hung()).filter_map(NvidiaGpu::trouble).collect()
    }

    /// The GPUs that can be judged. The verdict hears of the others.
    pub fn judged(&self, verdict: &mut Verdict) -> Vec<&NvidiaGpu> {
        match self.nvml.fault() {
            Some(fault) if fault.cause == Cause::NotCaptured => {
                verdict.out_of_reach("NVML", OLDER_SNAPSHOT)
            }
            Some(fault) if fault.cause == Cause::NoLibrary && self.has_only_displays => {
                verdict.skip_part(ONLY_A_DISPLAY)
            }
            Some(fault) => verdict.lost("NVML", &fault),
            None if self.nvml.driver.is_some() && self.gpus.len() + self.unusable.len() == 0 => {
                verdict.unknown("NVML", "NVML can open no GPU here")
            }
            None => {}
        }
        for gpu in self.troubled().iter().chain(&self.unusable) {
            match &*gpu.trouble {
                "excluded" => verdict.skip_part("the driver's options leave the GPU out"),
                _ => verdict.blocked(name_of(gpu), obstacle_of(gpu)),
            }
        }
        // The status is read last, so a GPU without one was cut short by that fault.
        let whole = self.gpus.iter().filter(|it| it.status.0.is_some() && it.trouble().is_none());
        let (mute, judged): (Vec<_>, Vec<_>) = whole.partition(|it| it.gives_only_errors());
        for gpu in mute {
            let advice = "check the kernel log for NVRM, and reboot the node if this lasts";
            verdict.blocked(&gpu.name, Obstacle::new(ONLY_ERRORS).advising(advice));
        }
        judged
    }

    pub fn at(&self, address: PciAddress) -> Option<&NvidiaGpu> {
        self.gpus.iter().find(|gpu| gpu.address == Some(address))
    }

    /// Those of its model, itself among them. If its name or its id cannot be read, the other decides.
    pub fn like<'a>(&'a self, gpu: &'a NvidiaGpu) -> impl Iterator<Item = &'a NvidiaGpu> + Clone {
        fn agree<T: PartialEq>(one: Option<T>, other: Option<T>) -> Option<bool> {
            Some(one? == other?)
        }
        self.gpus.iter().filter(move |other| {
            let (own, its) = (&gpu.identity, &other.identity);
            let ids = agree(own.get(nvml_gpu::DEVICE_ID), its.get(nvml_gpu::DEVICE_ID));
            let names = agree(own.get(nvml_gpu::NAME), its.get(nvml_gpu::NAME));
            own.id == its.id || ids.or(names) == Some(true) && names != Some(false)
        })
    }
}

impl NvidiaGpu {
    /// What has gone wrong with it since NVML opened it.
    pub fn trouble(&self) -> Option<Unusable> {
        Unusable::of(self.address, self.status.label(nvml_status::TROUBLE)?).or_else(|| {
            let mut broken =
                Unusable::of(self.address, "broken".into()).filter(|_| self.is_mute)?;
            broken.evidence = ONLY_ERRORS.into();
            Some(broken)
        })
    }

    /// As when `nvidia-smi` shows ERR! for it.
    fn gives_only_errors(&self) -> bool {
        let Some(status) = &self.status.0 else { return false };
        let absences = [
            status.absence(nvml_status::TEMPERATURE),
            status.absence(nvml_status::POWER),
            status.absence(nvml_status::CLOCK_REASONS),
        ];
        let errors = absences.iter().flatten().filter(|it| it.reason == Reason::Failed);
        absences.iter().all(Option::is_some) && errors.count() > 1
    }

    /// A PCIe card has links that only a bridge would use, and needs none.
    pub fn is_on_a_baseboard(&self) -> bool {
        self.fabric.get(nvml_fabric::STATE).is_some()
            || self.identity.get(nvml_gpu::NAME).is_some_and(|name| name.contains("SXM"))
    }

    /// `None` if its driver cannot ask for one, or does not say.
    pub fn asks_for_recovery(&self) -> Option<bool> {
        Some(self.status.label(nvml_status::RECOVERY_ACTION)? != "none")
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
        // AMD SMI cannot see a card that another driver has, such as a virtual machine's.
        let is_amdgpus = |card: &&GpuCard| {
            card.pci.and_then(|it| it.get(pci_function::DRIVER)).is_none_or(|it| it == "amdgpu")
        };
        let cards = Vec::from_iter(node.gpus.iter().filter(|it| it.is_of(AMD)).filter(is_amdgpus));
        if cards.is_empty() {
            return Self::default();
        }
        let mut fault = None;
        let in_smi = gpu::KIND.all().keeping_fault(&mut fault);
        let statuses = gpu_status::KIND.children_of(&in_smi).keeping_fault(&mut fault).into();
        let mut condition_fault = None;
        let conditions =
            gpu_condition::KIND.children_of(&in_smi).keeping_fault(&mut condition_fault).into();
        let has_only_displays = cards.iter().all(|card| node.may_only_drive_a_display(card));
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
        Self {
            gpus: cards.into_iter().map(gpu).collect(),
            fault,
            has_only_displays,
            condition_fault,
        }
    }

    /// Reading this takes a tenth of a second for each GPU.
    pub fn throttling(&self, verdict: &mut Verdict) -> Children {
        let gpus = self.gpus.iter().filter_map(|gpu| gpu.in_smi.as_ref());
        verdict.take_later(gpu_throttling::KIND.children_of(gpus)).into()
    }

    /// The GPUs that can be judged. The verdict hears of the others.
    pub fn judged(&self, verdict: &mut Verdict) -> Vec<&AmdGpu> {
        let (seen, unseen): (Vec<_>, Vec<_>) =
            self.gpus.iter().partition(|it| it.status.0.is_some());
        match self.fault.as_ref().or(self.condition_fault.as_ref()) {
            Some(fault) if self.fault.is_none() && fault.cause == Cause::NotCaptured => {
                verdict.out_of_reach("AMD SMI", OLDER_SNAPSHOT)
            }
            Some(fault) if fault.cause == Cause::NoLibrary && self.has_only_displays => {
                verdict.skip_part(ONLY_A_DISPLAY)
            }
            Some(fault) => verdict.lost("AMD SMI", fault),
            None => {}
        }
        for gpu in unseen.into_iter().filter(|_| self.fault.is_none()) {
            verdict.blocked(&gpu.name, unseen_by_amd_smi());
        }
        seen
    }
}

pub fn unseen_by_amd_smi() -> Obstacle {
    Obstacle::new("AMD SMI does not see it").advising("`probe-host gpu-report` says why")
}

pub fn name_of(gpu: &Unusable) -> Subject {
    match (gpu.address, gpu.index) {
        (None, Some(index)) => Subject::from(&*format!("GPU {index} of NVML")),
        _ => Subject::gpu(gpu.address),
    }
}

/// All that a job withholds is one cause, and each broken GPU is its own.
pub fn obstacle_of(gpu: &Unusable) -> Obstacle {
    let own = if gpu.blame() == Blame::Node { name_of(gpu).words + ": " } else { String::new() };
    Obstacle::new(own + &gpu.symptom()).advising(gpu.advice())
}

pub fn is_driven_by_nvidia(card: &GpuCard) -> bool {
    card.is_of(NVIDIA)
        && card.pci.and_then(|it| it.get(pci_function::DRIVER)) == Some(nvidia::DRIVER)
}

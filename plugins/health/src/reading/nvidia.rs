//! NVIDIA's GPUs, as NVML reads them.

use std::cell::OnceCell;

use probe_host_sdk::{
    catalogue::{
        kmsg::kernel_log,
        nvml::{
            nvml_diagnosis as diagnosis, nvml_driver, nvml_fabric as fabric, nvml_gpu as identity,
            nvml_link, nvml_link_errors, nvml_memory as memory,
            nvml_missing_gpu::{self, trouble},
            nvml_status as status,
        },
    },
    gpus::{
        Blame, NVIDIA,
        nvidia::{DRIVER, NvLinks, Nvml, Unusable},
    },
};

use super::*;
use crate::verdict::OLDER_SNAPSHOT;

pub const VENDOR: Vendor = Vendor {
    id: NVIDIA,
    driver: DRIVER,
    topics: {
        use Topic::*;
        &[Memory, Heat, Links, Lanes, Fabric, Recovery, Driver, Firmware, Topic::Settings]
    },
    read: |node| Box::new(Nvidia::ask(node)),
    first_kinds: &[
        nvml_driver::KIND,
        identity::KIND,
        nvml_missing_gpu::KIND,
        memory::KIND,
        fabric::KIND,
        nvml_link::KIND,
        diagnosis::KIND,
        status::KIND,
    ],
    iommu_need: |_| Some(IommuNeed::NoTranslation),
};

const RESET: &str =
    "drain the node and reset the GPU with `nvidia-smi -r`; return the card if this recurs";
const ONLY_ERRORS: &str = "every reading is an error";
const ON_THE_NODE: &str =
    "check `systemctl status nvidia-fabricmanager` and its log; its version must be the driver's";
/// An NVL72 node runs no Fabric Manager.
const IN_THE_RACK: &str =
    "check the rack's NVLink switch trays and their manager, and then reset the GPU";
const NO_PEER_MEMORY: [&str; 3] = [
    "nvidia_peermem is not loaded, and this driver and kernel have no DMA-BUF for RDMA",
    "one of them, so that NICs reach the GPUs' memory",
    "run `modprobe nvidia_peermem`, or use the open driver",
];
/// The first Linux in which a NIC can take a GPU's memory as a DMA-BUF.
const HAS_DMA_BUF: [u64; 2] = [5, 12];
/// GPUs with a screen's class may lack GPUDirect.
const DATA_CENTRE_CLASS: u64 = 0x03_02_00;

struct Nvidia {
    nvml: &'static Nvml,
    module: Option<Object>,
    gpus: Vec<Gpu>,
    /// Those that NVML cannot open.
    unusable: Vec<Unusable>,
    /// Those that went wrong after it opened them. One that hangs is NVML's own fault instead.
    troubled: Vec<Unusable>,
    has_only_displays: bool,
    link_errors: OnceCell<&'static Children>,
}

impl Nvidia {
    fn ask(node: &Node) -> Self {
        let (cards, module) = (cards_of(node), nvidia_module::KIND.all().objects.pop());
        // A sandboxed container may show the driver and no PCI.
        let is_on_pci =
            |it: &Object| gpus::is_gpu(it) && it.get(pci_function::VENDOR_ID) == Some(NVIDIA);
        let may_be_out_of_sight = module.is_some()
            && node.facts.exclusions.is_empty()
            && !node.facts.functions.iter().any(is_on_pci);
        let nvml =
            if cards.is_empty() && !may_be_out_of_sight { Nvml::default() } else { Nvml::ask() };
        let nvml = &*Box::leak(Box::new(nvml));
        let is_watched = |address| !node.profile.ignores(address);
        let unusable = nvml.unusable().into_iter().filter(|it| is_watched(it.address)).collect();
        // The status is last, since it tells of any trouble that the others have met.
        let kinds = [memory::KIND, fabric::KIND, nvml_link::KIND, diagnosis::KIND, status::KIND];
        let details = kinds.map(|kind| kept(nvml.all(kind)));
        let mut gpus = Vec::from_iter(nvml.gpus.iter().map(|own| read(own, nvml, details)));
        let does_one_answer = gpus.iter().any(|it| it.heat.chip[0].get().is_some());
        gpus.retain(|it| is_watched(it.address));
        let mut troubled = Vec::new();
        for gpu in &mut gpus {
            let Some(it) = trouble_of(gpu, does_one_answer) else { continue };
            (gpu.recovery.is_troubled, gpu.recovery.is_hung) = (true, it.trouble == trouble::HUNG);
            troubled.extend((!gpu.recovery.is_hung).then_some(it));
        }
        let has_only_displays =
            !cards.is_empty() && cards.iter().all(|card| node.may_only_drive_a_display(card));
        Self {
            nvml,
            module,
            gpus,
            unusable,
            troubled,
            has_only_displays,
            link_errors: OnceCell::new(),
        }
    }

    /// NVIDIA's NICs reach a GPU's memory through a module, or through DMA-BUF.
    fn lacks_peer_memory(&self, node: &Node) -> Option<bool> {
        let (module, kernel) = (self.module.as_ref()?, node.facts.kernel.as_ref());
        let release = kernel.and_then(|it| it.get(kernel::RELEASE)).unwrap_or_default();
        let numbers =
            Vec::from_iter(release.split(['.', '-']).map_while(|it| it.parse::<u64>().ok()));
        // Red Hat's 4.18 has it too.
        let is_too_old =
            numbers.get(..2).is_some_and(|it| it < &HAS_DMA_BUF[..]) && !release.contains(".el");
        let mut rails = node.fabric().filter(|nic| nic.rdma.is_some()).filter_map(|nic| nic.pci);
        let mut functions = cards_of(node).into_iter().filter_map(|card| card.pci);
        Some(
            (!module.get(nvidia_module::IS_OPEN)? || is_too_old)
                && !module.get(nvidia_module::HAS_PEER_MEMORY)?
                && rails.any(|it| it.get(pci_function::DRIVER) == Some("mlx5_core"))
                && functions.any(|it| it.get(pci_function::CLASS) == Some(DATA_CENTRE_CLASS)),
        )
    }
}

fn cards_of<'a>(node: &'a Node) -> Vec<&'a GpuCard<'a>> {
    node.gpus
        .iter()
        .filter(|card| Vendor::driving(card).is_some_and(|it| it.id == NVIDIA))
        .collect()
}

fn read(gpu: &'static Object, nvml: &Nvml, details: [&'static Children; 5]) -> Gpu {
    let (own, links) = (Some(gpu), details[2].of(gpu));
    let [memory, fabric, _, diagnosis, status] = details.map(|all| all.one_of(own));
    let (address, serial) =
        (PciAddress::of(gpu, identity::PCI_ADDRESS), gpu.get(identity::SERIAL_NUMBER));
    let is_on_its_board = |it: &&Object| {
        it.id == gpu.id || serial.is_some() && it.get(identity::SERIAL_NUMBER) == serial
    };
    let board = nvml.gpus.iter().filter(is_on_its_board);
    let (model, mode) = (gpu.get(identity::NAME), gpu.state(identity::VIRTUALIZATION));
    let (action, is_split) = (at(status, status::RECOVERY_ACTION), at(own, identity::MIG_MODE));
    let fabric_of_it = fabric_of(fabric);
    Gpu {
        address,
        name: Subject::gpu(address),
        own,
        identity: Identity {
            ids: gpu.get(identity::DEVICE_ID).map(|it| it.to_string()),
            model,
            firmware: at(own, identity::VBIOS_VERSION),
            place_on_board: (board.clone().take_while(|it| it.id != gpu.id).count(), board.count()),
            is_split,
            is_virtual: matches!(
                mode,
                Some(identity::virtualization::PASS_THROUGH | identity::virtualization::VGPU)
            ),
            is_on_a_baseboard: fabric_of_it.progress.is_some()
                || model.is_some_and(|it| it.contains("SXM")),
            is_persistent: at(own, identity::PERSISTENCE_MODE),
        },
        memory: Memory {
            uncorrectable: at(memory, memory::ECC_UNCORRECTABLE),
            uncorrectable_in_dram: at(memory, memory::DRAM_UNCORRECTABLE),
            corrected: at(memory, memory::ECC_CORRECTABLE),
            corrected_in_sram: at(memory, memory::SRAM_CORRECTABLE),
            sram_is_worn_out: at(diagnosis, diagnosis::SRAM_IS_WORN_OUT),
            is_unrepairable: at(diagnosis, diagnosis::MEMORY_IS_UNREPAIRABLE),
            repair_is_pending: at(diagnosis, diagnosis::REPAIR_IS_PENDING),
            remapped_rows: at(memory, memory::REMAPPED_UNCORRECTABLE),
            remap_is_pending: at(memory, memory::REMAP_IS_PENDING),
            remap_has_failed: at(memory, memory::REMAP_HAS_FAILED),
            retired: [memory::RETIRED_CORRECTABLE, memory::RETIRED_UNCORRECTABLE]
                .map(|it| at(memory, it)),
            retirement_is_pending: at(memory, memory::RETIREMENT_IS_PENDING),
            without_process: at(diagnosis, diagnosis::MEMORY_WITHOUT_PROCESS),
            way_to_reset: RESET,
            ..Memory::default()
        },
        heat: Heat {
            chip: [status::TEMPERATURE, status::MAX_TEMPERATURE].map(|it| at(status, it)),
            memory: [status::MEMORY_TEMPERATURE, status::MAX_MEMORY_TEMPERATURE]
                .map(|it| at(status, it)),
            margin: [status::MARGIN, status::MIN_MARGIN].map(|it| at(status, it)),
            slowdown_times: vec![
                (Brake::Power, at(status, status::POWER_BRAKE_TIME)),
                (Brake::Heat, at(status, status::HARDWARE_THERMAL_SLOWDOWN_TIME)),
                (Brake::Heat, at(status, status::THERMAL_SLOWDOWN_TIME)),
            ],
        },
        links: Links {
            name: "NVLink",
            states: links.iter().map(|link| at(Some(link), nvml_link::IS_UP)).collect(),
            error_rates: links
                .iter()
                .map(|it| (it.get(nvml_link::NUMBER), at(Some(it), nvml_link::SYMBOL_ERROR_RATE)))
                .collect(),
            // MIG turns the links off.
            to_peers: NvLinks::of(links, fabric).filter(|_| is_split.get() != Some(true)),
            has_cpu_links: at(fabric, fabric::C2C_MODE),
            cpu_links: at(fabric, fabric::C2C_LINKS),
            cpu_links_up: at(fabric, fabric::C2C_LINKS_UP),
            pcie_width: at(status, status::LINK_WIDTH),
            pcie_replays: at(status, status::LINK_REPLAYS),
            ..Links::default()
        },
        fabric: fabric_of_it,
        settings: Settings {
            power_limit: at(status, status::POWER_LIMIT),
            clock: at(status, status::APPLICATION_CLOCK),
            memory_clock: at(status, status::APPLICATION_MEMORY_CLOCK),
            processes: at(diagnosis, diagnosis::PROCESSES),
        },
        recovery: Recovery {
            action,
            request: action.get().and_then(|it| request_for(&it.label())),
            inforom_is_valid: at(diagnosis, diagnosis::INFOROM_IS_VALID),
            ..Recovery::default()
        },
    }
}

fn fabric_of(object: Option<&'static Object>) -> Fabric {
    use fabric::{problems::*, state::*};
    let state = at(object, fabric::STATE);
    let error = at(object, fabric::OUTCOME).get().filter(|status| status.number != 0);
    let progress = state.get().map(|it| match it.name.as_deref() {
        Some(NOT_STARTED) => Progress::NotStarted,
        Some(IN_PROGRESS) => Progress::Joining,
        _ => Progress::Ended(error.map_or(Ok(()), |it| Err(it.label()))),
    });
    let problems = at(object, fabric::PROBLEMS).get().unwrap_or_default().iter();
    let problems =
        problems.map(|it| (&**it, matches!(&**it, UNHEALTHY_ROUTE | WRONG_CONFIGURATION)));
    let is_in_a_rack = at(object, fabric::C2C_MODE).get() == Some(true);
    let advice = if is_in_a_rack { IN_THE_RACK } else { ON_THE_NODE };
    Fabric { state, progress, problems: problems.collect(), advice }
}

fn request_for(action: &str) -> Option<(bool, &'static str)> {
    use status::recovery_action as asks;
    Some(match action {
        asks::NONE => return None,
        asks::RESET | asks::DRAIN_AND_RESET => (true, RESET),
        asks::BUS_RESET => (true, "drain the node and reset the GPU with `nvidia-smi -r bus`"),
        asks::REBOOT | asks::SYSTEM_REBOOT => (true, REBOOT),
        asks::DRAIN_PEERS => (false, "stop the jobs that use its peers, and look again"),
        asks::RECOVER_IMEX_DOMAIN => {
            (false, "restart nvidia-imex on every node of its NVLink domain")
        }
        _ => (false, "see GPU Recovery Action in `nvidia-smi -q`"),
    })
}

/// It is read last, so a GPU without one was cut short by a fault.
fn status_of(gpu: &Gpu) -> Option<&'static Object> {
    gpu.recovery.action.object
}

/// Errors alone blame a GPU only if NVML reads another one well.
fn trouble_of(gpu: &Gpu, does_one_answer: bool) -> Option<Unusable> {
    Unusable::of(gpu.address, status_of(gpu)?.get(status::TROUBLE)?.label()).or_else(|| {
        let mut broken = Unusable::of(gpu.address, trouble::BROKEN.into())?;
        broken.evidence = ONLY_ERRORS.into();
        (does_one_answer && gives_only_errors(gpu)).then_some(broken)
    })
}

/// As when `nvidia-smi` shows ERR! for it.
fn gives_only_errors(gpu: &Gpu) -> bool {
    let Some(it) = status_of(gpu) else { return false };
    let absences = [
        it.absence(status::TEMPERATURE),
        it.absence(status::POWER),
        it.absence(status::CLOCK_REASONS),
    ];
    let errors = absences.iter().flatten().filter(|it| it.reason == Reason::Failed);
    absences.iter().all(Option::is_some) && errors.count() > 1
}

fn name_of(gpu: &Unusable) -> Subject {
    match (gpu.address, gpu.index) {
        (None, Some(index)) => Subject::from(&*format!("GPU {index} of NVML")),
        _ => Subject::gpu(gpu.address),
    }
}

/// All that a job withholds is one cause, and each broken GPU is its own.
fn obstacle_of(gpu: &Unusable) -> Obstacle {
    let own = if gpu.blame() == Blame::Node { name_of(gpu).words + ": " } else { String::new() };
    Obstacle::new(own + &gpu.symptom()).advising(gpu.advice())
}

impl Library for Nvidia {
    fn gpus(&self) -> &[Gpu] {
        &self.gpus
    }

    fn judged(&self, verdict: &mut Verdict) -> Vec<&Gpu> {
        match self.nvml.fault() {
            Some(fault) if fault.cause == Cause::NotCaptured => {
                verdict.out_of_reach("NVML", OLDER_SNAPSHOT)
            }
            Some(fault) => note("NVML", &fault, self.has_only_displays, verdict),
            None if self.nvml.driver.is_some() && self.gpus.len() + self.unusable.len() == 0 => {
                verdict.unknown("NVML", "NVML can open no GPU here")
            }
            None => {}
        }
        for gpu in self.troubled.iter().chain(&self.unusable) {
            match &*gpu.trouble {
                trouble::EXCLUDED => verdict.skip_part("the driver's options leave the GPU out"),
                _ => verdict.blocked(name_of(gpu), obstacle_of(gpu)),
            }
        }
        let whole =
            self.gpus.iter().filter(|it| status_of(it).is_some() && !it.recovery.is_troubled);
        let (mute, judged): (Vec<_>, Vec<_>) = whole.partition(|it| gives_only_errors(it));
        for gpu in mute {
            let advice = "check the kernel log for NVRM, and reboot the node if this lasts";
            verdict.blocked(&gpu.name, Obstacle::new(ONLY_ERRORS).advising(advice));
        }
        judged
    }

    fn slowdowns(&self, gpu: &Gpu, verdict: &mut Verdict) -> Result<Vec<(Brake, String)>, &str> {
        let reasons = at(status_of(gpu), status::CLOCK_REASONS);
        gpu.needs(&[&reasons], verdict);
        reasons
            .get()
            .and(reasons.object)
            .map(gpus::slowdowns)
            .ok_or("the driver does not say why a GPU's clocks are low")
    }

    fn link_errors(&self, gpu: &Gpu) -> Vec<LinkErrors> {
        use nvml_link_errors::*;
        let all = *self.link_errors.get_or_init(|| kept(self.nvml.all(KIND)));
        let errors = |link: &Object| {
            let counters =
                [RECOVERIES, REPLAYS, RECEIVE_ERRORS].map(|it| at(all.one_of(Some(link)), it));
            let [recoveries, replays, damaged_packets] = counters;
            LinkErrors { number: link.get(nvml_link::NUMBER), recoveries, replays, damaged_packets }
        };
        gpu.links.states.iter().filter_map(|it| it.object).map(errors).collect()
    }

    fn broken(&self) -> Vec<Broken> {
        let broken = |it: &Unusable| Broken {
            name: name_of(it),
            code: it.trouble.replace(' ', "-"),
            symptom: it.symptom(),
            advice: it.advice(),
            obstacle: obstacle_of(it),
        };
        let all = self.unusable.iter().chain(&self.troubled);
        all.filter(|it| it.blame() == Blame::Node).map(broken).collect()
    }

    fn driver(&self, node: &Node) -> Option<Driver> {
        let started = self.nvml.driver.as_ref();
        Some(Driver {
            name: Subject::at(
                "the nvidia driver",
                cards_of(node).iter().filter_map(|it| it.address),
            ),
            library: "NVML",
            version: started.and_then(|it| it.get(nvml_driver::VERSION)),
            start_fault: self
                .nvml
                .fault()
                .filter(|it| it.cause == Cause::Failed && started.is_none()),
            lack_of_peer_memory: (self.lacks_peer_memory(node) == Some(true))
                .then_some(NO_PEER_MEMORY),
            way_to_persist: "start nvidia-persistenced, or run `nvidia-smi -pm 1`",
        })
    }

    /// The driver can be loaded long after the boot. If the log does not say when, the boot stands for it.
    fn age(&self, node: &Node) -> Option<f64> {
        let uptime = node.uptime()?;
        let log = kernel_log::KIND.all().objects.pop();
        Some(
            uptime as f64
                - log.and_then(|it| it.get(kernel_log::NVIDIA_LOAD_TIME)).unwrap_or_default(),
        )
    }

    fn fault(&self) -> Option<(&'static str, Fault)> {
        Some(("nvml", self.nvml.fault()?))
    }
}

//! The GPUs that a test can copy to, with a worker for each vendor's runtime.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use probe_host_model::{
    actions::{Device, Measurement, Outcome, Readiness},
    catalogue::{
        nvml::{nvml_diagnosis, nvml_gpu, nvml_memory},
        system::{kfd_node, nvidia_module, pci_function},
    },
    gpus::{self, AMD, NVIDIA},
};

use super::operator::{Operator, patience};
use crate::{
    inventory::{Inventory, Recent, Target},
    model::{Cause, Question},
    plugins::Arguments,
    sources::{
        Settings,
        actions::{Order, Runtime},
        nvml, system,
    },
};

/// Beyond the time that a copy is meant to take. Making a context can take seconds.
const PATIENCE: Duration = Duration::from_secs(15);
/// Without persistence mode, starting the runtime starts every GPU.
const START: Duration = Duration::from_secs(60);
/// An idle GPU shows a few MiB.
const IDLE_MEMORY: u64 = 256 << 20;

/// Each with its library's name, and the vendor of its GPUs.
const RUNTIMES: [(Runtime, &str, Option<u64>); 3] = [
    (Runtime::Hsa, "hsa", Some(AMD)),
    (Runtime::Cuda, "cuda", Some(NVIDIA)),
    (Runtime::Ur, "ur", None),
];

type Ends = [Option<String>; 2];

struct Gpu {
    device: Device,
    runtime: Runtime,
    /// In its runtime's list.
    place: usize,
    has_hung: bool,
}

struct Copy {
    ends: Ends,
    runtime: Runtime,
    until: Instant,
    /// If it needs no worker.
    outcome: Option<Measurement>,
}

pub struct Gpus {
    settings: Settings,
    all: Vec<Gpu>,
    operators: BTreeMap<Runtime, Operator>,
    copy: Option<Copy>,
}

impl Gpus {
    /// A runtime is started only beside its vendor's GPUs, or if the user has named it.
    pub fn find(settings: &Settings) -> Self {
        let node = Target::Live { name: None, host_name: None, settings: settings.clone().into() };
        let mut facts = Inventory::new(&node, None, &Recent::default(), &Arguments::default());
        let vendors = vendors(&mut facts, settings);
        let mut found = Self {
            settings: settings.clone(),
            all: Vec::new(),
            operators: BTreeMap::new(),
            copy: None,
        };
        for (runtime, library, vendor) in RUNTIMES {
            let is_needed = vendors.contains(&vendor) || settings.libraries.contains_key(library);
            if !(is_needed || runtime == Runtime::Ur && found.all.is_empty()) {
                continue;
            }
            let mut devices = match found.start_runtime(runtime) {
                Ok(devices) => devices,
                Err(fault) if fault.cause == Cause::NoLibrary && !is_needed => Vec::new(),
                Err(fault) => vec![Device::new(library).unready(Readiness::Unusable, fault)],
            };
            if runtime == Runtime::Cuda {
                devices = devices.into_iter().map(|it| as_nvml_sees(it, &mut facts)).collect();
            }
            let gpu = |(place, device)| Gpu { device, runtime, place, has_hung: false };
            found.all.extend(devices.into_iter().enumerate().map(gpu));
        }
        facts.close();
        found
            .all
            .sort_by_key(|it| (it.device.pci_address.is_none(), it.device.pci_address.clone()));
        for (number, Gpu { device, .. }) in
            found.all.iter_mut().filter(|it| it.device.name.is_empty()).enumerate()
        {
            device.name =
                format!("GPU {}", device.pci_address.clone().unwrap_or(number.to_string()));
        }
        found
    }

    fn start_runtime(&mut self, runtime: Runtime) -> Result<Vec<Device>, crate::model::Fault> {
        let mut operator = Operator::start(runtime, &self.settings);
        operator
            .order(&Order::ListGpus, patience(&self.settings, START).max(self.settings.timeout));
        operator.replies().inspect(|_| drop(self.operators.insert(runtime, operator)))
    }

    pub fn devices(&self) -> impl Iterator<Item = &Device> {
        self.all.iter().map(|it| &it.device)
    }

    pub fn start(&mut self, ends: Ends, bytes: usize, time: Duration) -> Result<()> {
        ensure!(self.copy.is_none(), "it has started a copy before it has finished the last");
        ensure!(ends[0] != ends[1], "a copy needs two different ends");
        let named = |name: &String| {
            let gpu = self.all.iter().find(|it| it.device.name == *name && it.device.is_ready());
            gpu.with_context(|| {
                format!("it has named {name:.64}, which is no GPU that is ready for a test")
            })
        };
        let (source, target) =
            (ends[0].as_ref().map(named).transpose()?, ends[1].as_ref().map(named).transpose()?);
        let gpus = Vec::from_iter(source.into_iter().chain(target));
        let (runtime, [source, target]) =
            (gpus[0].runtime, [source, target].map(|it| it.map(|it| it.place)));
        let outcome = if gpus.iter().any(|it| it.runtime != runtime) {
            Some(Measurement::ended(Outcome::NoPath, "the two have different runtimes"))
        } else if gpus.iter().any(|it| it.has_hung) {
            Some(Measurement::ended(Outcome::NotRun, "an earlier copy has hung"))
        } else if self.operators.contains_key(&runtime) {
            None
        } else {
            self.restart(runtime).err().map(|why| Measurement::ended(Outcome::NotRun, why))
        };
        if let Some(operator) = self.operators.get_mut(&runtime).filter(|_| outcome.is_none()) {
            operator.order(
                &Order::Copy { source, target, bytes, time },
                time + patience(&self.settings, PATIENCE),
            );
        }
        self.copy = Some(Copy { ends, runtime, until: Instant::now() + time, outcome });
        Ok(())
    }

    /// A GPU that has hung may be gone, and the others would then have new places.
    fn restart(&mut self, runtime: Runtime) -> Result<()> {
        let now = self.start_runtime(runtime).map_err(|fault| anyhow::anyhow!("{fault}"))?;
        let is_in_place = |it: &Gpu| {
            now.get(it.place).is_some_and(|now| now.pci_address == it.device.pci_address)
        };
        let are_in_place =
            self.all.iter().filter(|it| it.runtime == runtime && !it.has_hung).all(is_in_place);
        self.operators.retain(|own, _| are_in_place || *own != runtime);
        ensure!(are_in_place, "the runtime no longer lists the same GPUs");
        Ok(())
    }

    pub fn is_copying(&self) -> bool {
        self.copy.as_ref().is_some_and(|it| it.outcome.is_none() && Instant::now() < it.until)
    }

    pub fn finish(&mut self) -> Result<(Ends, Measurement)> {
        let Copy { ends, runtime, outcome, .. } =
            self.copy.take().context("it has started no copy")?;
        let reply = outcome.map(Ok).or_else(|| Some(self.operators.get_mut(&runtime)?.reply()));
        let measured = reply.context("its copy has no worker")?.unwrap_or_else(|fault| {
            self.operators.remove(&runtime);
            let has_hung = fault.cause == Cause::TimedOut;
            // Of two GPUs, either may be at fault.
            let alone = ends.iter().flatten().filter(|_| has_hung && ends.contains(&None));
            alone.for_each(|name| {
                self.all.iter_mut().for_each(|it| it.has_hung |= it.device.name == *name)
            });
            Measurement::ended(
                if has_hung { Outcome::Hung } else { Outcome::NotRun },
                fault.symptom,
            )
        });
        Ok((ends, measured))
    }
}

/// Of the node's GPUs, with `None` for any but AMD and NVIDIA. A sandboxed container may show a driver and no PCI.
fn vendors(facts: &mut Inventory, settings: &Settings) -> Vec<Option<u64>> {
    let mut all = |kind| facts.ask(&system::SOURCE, &Question::all(kind)).objects;
    let on_pci = all(pci_function::KIND_NAME).into_iter().filter(gpus::is_gpu);
    let on_pci = on_pci.filter_map(|it| it.get(pci_function::VENDOR_ID));
    let in_kfd = all(kfd_node::KIND_NAME).iter().any(|it| it.get(kfd_node::IS_GPU) == Some(true));
    let has_module = settings.exclude.is_empty() && !all(nvidia_module::KIND_NAME).is_empty();
    let vendors = on_pci.chain(in_kfd.then_some(AMD)).chain(has_module.then_some(NVIDIA));
    vendors.map(|it| Some(it).filter(|it| [AMD, NVIDIA].contains(it))).collect()
}

/// CUDA does not say who else uses a GPU. In a container NVML sees too few processes, but all of the memory.
fn as_nvml_sees(gpu: Device, facts: &mut Inventory) -> Device {
    if !gpu.is_ready() {
        return gpu;
    }
    let mut ask = |kind| facts.ask(&nvml::SOURCE, &Question::all(kind));
    let all = ask(nvml_gpu::KIND_NAME);
    let own = all
        .objects
        .iter()
        .find(|it| it.get(nvml_gpu::PCI_ADDRESS) == gpu.pci_address.as_deref())
        .map(|it| &it.id);
    let mut number = |kind, key| {
        ask(kind)
            .objects
            .iter()
            .find(|it| it.parent.as_ref() == own)?
            .get::<probe_host_model::key::Unsigned>(key)
    };
    let is_used = (number(nvml_diagnosis::KIND_NAME, nvml_diagnosis::PROCESSES).map(|it| it > 0))
        .or_else(|| number(nvml_memory::KIND_NAME, nvml_memory::USED).map(|it| it > IDLE_MEMORY));
    match is_used {
        Some(false) => gpu,
        Some(true) => gpu.unready(Readiness::InUse, "a process is using it"),
        None => {
            let cause = all.fault.map_or(String::new(), |it| format!(": {it}"));
            gpu.unready(
                Readiness::Unusable,
                format!("NVML does not say whether it is in use{cause}"),
            )
        }
    }
}

//! NVML's view of NVIDIA's GPUs.

pub mod abi;
mod ffi;
mod gpu;
mod links;
mod memory;
mod missing;
mod patience;
mod sensors;
mod start;
mod status;

use std::{path::PathBuf, time::Instant};

use self::{
    ffi::{Device, Nvml},
    missing::Unusable,
    patience::Patience,
    status::Trouble,
};
use super::{
    Access, Opened, Part, Session, Settings, Sink, Source,
    library::LibrarySpec,
    system::{self, nvidia},
};
use crate::model::{Attribute, Cause, Fault, Kind, Object, PciAddress, Question, Reading, Reason};

pub static SOURCE: Source = Source {
    name: "nvml",
    library: Some(LIBRARY),
    takes_hints: false,
    access: Access::Free,
    parts: &[Part { kinds, open }],
};

const LIBRARY: LibrarySpec = LibrarySpec {
    source: "nvml",
    title: "NVML",
    // The unversioned name is often the toolkit's stub.
    sonames: &["libnvidia-ml.so.1"],
    anchor: "nvmlInit_v2",
    folders,
    statuses: status::STATUSES,
};

/// WSL's, GKE's three, and the GPU Operator's.
const FOLDERS: &[&str] = &[
    "/usr/lib/wsl/lib",
    "/opt/nvidia/lib64",
    "/usr/local/nvidia/lib64",
    "/home/kubernetes/bin/nvidia/lib64",
    "/run/nvidia/driver/usr/lib/x86_64-linux-gnu",
    "/run/nvidia/driver/usr/lib64",
];

pub fn folders() -> Vec<PathBuf> {
    FOLDERS.iter().map(PathBuf::from).collect()
}

/// A higher count is garbage.
const MAX_GPUS: u32 = 256;

type Probe = (&'static Kind, fn(&Gpu) -> Vec<Object>);

/// The kinds that are read GPU by GPU. `nvml-status` is last, so that a capture has in it any trouble that the others meet.
static PROBES: &[Probe] = &[
    (&gpu::GPU, gpu::read),
    (&gpu::MIG, gpu::mig_instances),
    (&memory::MEMORY, memory::read),
    (&links::FABRIC, links::fabric),
    (&links::LINK, links::links),
    (&links::ERRORS, links::errors),
    (&memory::DIAGNOSIS, memory::diagnosis),
    (&sensors::STATUS, sensors::read),
];

fn kinds() -> Vec<&'static Kind> {
    [&gpu::DRIVER, &missing::MISSING].into_iter().chain(PROBES.iter().map(|it| it.0)).collect()
}

#[derive(Clone)]
struct Gpu {
    index: u32,
    address: PciAddress,
    device: Device,
}

impl Gpu {
    /// An index shifts when another GPU is lost or withheld.
    fn id(&self) -> String {
        format!("gpu/{}", self.address)
    }

    fn detail(&self, kind: &Kind, attributes: Vec<Attribute>) -> Vec<Object> {
        vec![kind.detail_of(&self.id(), attributes)]
    }
}

struct Started {
    nvml: Nvml,
    driver: nvidia::Driver,
    gpus: Vec<Gpu>,
    unusable: Vec<Unusable>,
    patience: Patience,
}

fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    system::refuse_exclusions(settings, &[nvidia::DRIVER])?;
    let began = Instant::now();
    let (nvml, driver) = start::library(settings, sink)?;
    let count = nvml.count().map_err(|error| Cause::Failed.because(error.to_string()))?;

    // A GPU may be started only now. The wait is half of a patience, and ends before the host's.
    let time_left =
        (start::allowance(&driver) + settings.timeout / 2).saturating_sub(began.elapsed());
    let jobs = (0..count.min(MAX_GPUS)).map(|index| (nvml.clone(), index));
    let handles = Patience(2 * time_left.max(settings.timeout / 8)).read_each(jobs, attach)?;
    let (mut gpus, mut unusable) = (Vec::new(), Vec::new());
    for (index, handle) in (0..).zip(handles) {
        match handle.unwrap_or_else(|| Err(Unusable::hung(index))) {
            Ok(gpu) => gpus.push(gpu),
            Err(gpu) => unusable.push(gpu),
        }
    }
    Ok(Box::new(Started { nvml, driver, gpus, unusable, patience: Patience(settings.timeout) }))
}

fn attach((nvml, index): (Nvml, u32)) -> Result<Gpu, Unusable> {
    let device = nvml.device(index).map_err(|error| Unusable::refused(index, error))?;
    match device.get(ffi::PCI).and_then(|pci| address(&pci)) {
        Ok(address) => Ok(Gpu { index, address, device }),
        Err(absence) => Err(Unusable::without_address(index, device.trouble(), absence.detail)),
    }
}

impl Session for Started {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        sink.activity(format!("while reading {} objects", question.kind));
        if question.kind == gpu::DRIVER.name {
            sink.object(gpu::DRIVER.object("driver".into(), None, gpu::driver(&self.nvml)));
        } else if question.kind == missing::MISSING.name {
            missing::all(self)?.into_iter().for_each(|object| sink.object(object));
        }
        let Some(&(_, read)) = PROBES.iter().find(|(kind, _)| kind.name == question.kind) else {
            return Ok(());
        };
        let is_wanted = |gpu: &&Gpu| {
            (question.parents.as_ref())
                .is_none_or(|all| all.iter().any(|it| it.starts_with(&gpu.id())))
        };
        let gpus = Vec::from_iter(self.gpus.iter().filter(is_wanted).cloned());
        let answers = self.patience.read_each(gpus.clone(), move |gpu| read(&gpu))?;
        for (gpu, objects) in gpus.iter().zip(answers) {
            let without_values = || {
                gpu.device.give_up();
                read(gpu)
            };
            objects.unwrap_or_else(without_values).into_iter().for_each(|it| sink.object(it));
        }

        let hung = gpus.iter().filter(|gpu| gpu.device.trouble() == Trouble::Hung);
        let hung = Vec::from_iter(
            hung.map(|it| format!("GPU {} in {}", it.address, it.device.latest_call())),
        );
        if hung.is_empty() {
            return Ok(());
        }
        Err(Cause::TimedOut
            .because(format!("timed out reading {}", hung.join(", ")))
            .advising("check the kernel log for Xids, and reboot the node if it still hangs"))
    }
}

/// A hidden device's is blank or all ones.
fn address(pci: &abi::PciInfo) -> Reading<PciAddress> {
    let text = super::c_abi::text(&pci.busId);
    let address = text.parse().ok().filter(|_| pci.domain != u32::MAX);
    address.ok_or_else(|| Reason::Unknown.because("NVML gives no PCI address"))
}

/// A field that cannot be negative.
fn unsigned(field: Reading<i128>) -> Reading<u64> {
    let number = field?;
    number.try_into().map_err(|_| Reason::Malformed.because(format!("NVML gives {number}")))
}

/// For a value that older drivers give in another way.
fn or_if_unsupported<T>(first: Reading<T>, second: impl FnOnce() -> Reading<T>) -> Reading<T> {
    first.or_else(
        |absence| if absence.reason == Reason::Unsupported { second() } else { Err(absence) },
    )
}

//! Copies by the GPUs that neither HSA nor CUDA drives.
#![expect(unsafe_code)]

use std::{collections::HashMap, fs, path::Path, ptr::null};

use probe_host_model::{
    actions::{Device, Readiness},
    pci_ids::{AMD, NVIDIA},
};

use super::{
    DEVICE, Ur,
    ffi::{Loader, Raw},
};
use crate::{
    model::PciAddress,
    sources::{
        Opened, Settings, Sink,
        actions::copier::{self, Buffer, Engine, Place},
        c_abi,
        call::{CallError, call},
    },
};

const TYPE: u32 = 0;
const VENDOR_ID: u32 = 1;
const NAME: u32 = 66;
const PCI_ADDRESS: u32 = 89;
const GPU: u64 = 3;
const READ_WRITE: u32 = 1;

struct Copies {
    loader: Loader,
    /// Each with its platform.
    devices: Vec<(Raw, Raw)>,
    /// By platform, and by device.
    contexts: HashMap<Raw, Raw>,
    queues: HashMap<usize, Raw>,
}

pub fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    let Ur { loader, listed, .. } = super::start(settings, sink)?;
    let number = |handle, property| {
        loader.info(handle, property, Some(4)).ok().map(|it| c_abi::integer(&it))
    };
    let text =
        |handle, property| loader.info(handle, property, None).ok().map(|it| c_abi::text(&it));
    let mut all = Vec::from_iter(listed.iter().filter(|it| it.kind.name == DEVICE.name));
    // A CPU counts only where there is no GPU.
    if all.iter().any(|it| number(it.handle, TYPE) == Some(GPU)) {
        let is_anothers = |handle| matches!(number(handle, VENDOR_ID), Some(AMD | NVIDIA));
        all.retain(|it| number(it.handle, TYPE) == Some(GPU) && !is_anothers(it.handle));
    }
    let (mut devices, mut gpus) = (Vec::new(), Vec::<Device>::new());
    for it in all {
        let pci_address = text(it.handle, PCI_ADDRESS)
            .and_then(|it| PciAddress::parse(&it))
            .map(|it| it.to_string());
        // Level Zero and OpenCL list the same cards.
        if pci_address.is_none() || gpus.iter().all(|it| it.pci_address != pci_address) {
            let is_busy = pci_address.as_deref().is_some_and(is_open_elsewhere);
            let gpu = Device {
                pci_address,
                model: text(it.handle, NAME).unwrap_or_default(),
                ..Device::default()
            };
            gpus.push(if is_busy {
                gpu.unready(Readiness::InUse, "a process has it open")
            } else {
                gpu
            });
            devices.push((it.handle.number() as Raw, it.parent.map_or(0, |it| it.number() as Raw)));
        }
    }
    copier::session(
        Copies { loader, devices, contexts: HashMap::new(), queues: HashMap::new() },
        gpus,
    )
}

/// By the processes that this user can see.
fn is_open_elsewhere(address: &str) -> bool {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let files = entries(format!("/sys/bus/pci/devices/{address}/drm").as_ref())
        .map(|it| Path::new("/dev/dri").join(it.file_name()));
    let files = Vec::from_iter(files.filter(|it| it.to_string_lossy().contains("render")));
    let is_another = |it: &fs::DirEntry| {
        it.file_name().to_string_lossy().parse().is_ok_and(|it: u32| it != std::process::id())
    };
    let mut open =
        entries("/proc".as_ref()).filter(is_another).flat_map(|it| entries(&it.path().join("fd")));
    open.any(|it| it.path().read_link().is_ok_and(|it| files.contains(&it)))
}

impl Copies {
    /// A GPU's context and queue.
    fn lane(&mut self, gpu: usize) -> Result<(Raw, Raw), CallError> {
        let (library, (device, platform)) = (&self.loader.library, self.devices[gpu]);
        let (context, queue) =
            (self.contexts.entry(platform).or_default(), self.queues.entry(gpu).or_default());
        let all = Vec::from_iter(self.devices.iter().filter(|it| it.1 == platform).map(|it| it.0));
        // SAFETY: those are their signatures, and the handles are the loader's own.
        unsafe {
            if *context == 0 {
                call!(library, "urContextCreate", all.len() as u32 => u32, all.as_ptr() => *const Raw, null() => *const u8, context => *mut Raw)?;
            }
            if *queue == 0 {
                call!(library, "urQueueCreate", *context => Raw, device => Raw, null() => *const u8, queue => *mut Raw)?;
            }
        }
        Ok((*context, *queue))
    }
}

// SAFETY: the host's memory is the loader's own, or else a leaked vector.
unsafe impl Engine for Copies {
    fn allocate(&mut self, place: Place, bytes: usize) -> Result<usize, String> {
        let context = self.lane(place.gpu).map_err(|error| self.loader.describe(error))?.0;
        let (library, mut address) = (&self.loader.library, 0);
        // SAFETY: those are their signatures.
        let allocated = unsafe {
            match place.is_host {
                true => {
                    call!(library, "urUSMHostAlloc", context => Raw, null() => *const u8, 0 => Raw, bytes => usize, &mut address => *mut usize)
                }
                false => {
                    call!(library, "urMemBufferCreate", context => Raw, READ_WRITE => u32, bytes => usize, null() => *const u8, &mut address => *mut Raw)
                }
            }
        };
        // Older OpenCL has no pinned memory.
        if place.is_host && (allocated.is_err() || address == 0) {
            return Ok(vec![0u8; bytes].leak().as_mut_ptr() as usize);
        }
        allocated.map(|()| address).map_err(|error| self.loader.describe(error))
    }

    fn connect(&mut self, source: Buffer, target: Buffer) -> Result<bool, String> {
        Ok(self.devices[source.place.gpu].1 == self.devices[target.place.gpu].1)
    }

    unsafe fn copy(&mut self, source: Buffer, target: Buffer, bytes: usize) -> Result<(), String> {
        let queue = self.lane(target.place.gpu).map_err(|error| self.loader.describe(error))?.1;
        let (library, from, to) = (&self.loader.library, source.address, target.address);
        // SAFETY: those are their signatures, with no events. The caller vouches for the buffers.
        let copied = unsafe {
            let with_the_host = |name, buffer: Raw, memory: usize| call!(library, name, queue => Raw, buffer => Raw, true => bool, 0 => usize, bytes => usize, memory => usize, 0 => u32, 0 => usize, 0 => usize);
            match (source.place.is_host, target.place.is_host) {
                (true, _) => with_the_host("urEnqueueMemBufferWrite", to, from),
                (_, true) => with_the_host("urEnqueueMemBufferRead", from, to),
                _ => call!(library, "urEnqueueMemBufferCopy", queue => Raw, from => Raw, to => Raw, 0 => usize, 0 => usize, bytes => usize, 0 => u32, 0 => usize, 0 => usize),
            }
            .and_then(|()| call!(library, "urQueueFinish", queue => Raw))
        };
        copied.map_err(|error| self.loader.describe(error))
    }
}

//! Copies by NVIDIA's GPUs, through the CUDA driver API (cuda.h).
#![expect(unsafe_code)]

use std::{
    ffi::{c_char, c_int, c_uint, c_void},
    ptr::{null, null_mut},
};

use probe_host_model::actions::Device;

use super::{
    Opened, Settings, Sink,
    actions::copier::{self, Buffer, Engine, Place},
    c_abi,
    call::{CallError, call},
    library::{Library, LibrarySpec},
    nvml,
    system::{self, nvidia},
};
use crate::model::{Cause, PciAddress};

pub const LIBRARY: LibrarySpec = LibrarySpec {
    source: "cuda",
    title: "the CUDA driver's library",
    // The unversioned name is often the toolkit's stub.
    sonames: &["libcuda.so.1"],
    anchor: "cuInit",
    folders: nvml::folders,
    statuses: &[],
};

const PEER_ACCESS_IS_ON_ALREADY: u32 = 704;
const TOO_MANY_PEERS: u32 = 711;
pub const CONSTANTS: &[(&str, u64)] = &[
    ("CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED", PEER_ACCESS_IS_ON_ALREADY as u64),
    ("CUDA_ERROR_TOO_MANY_PEERS", TOO_MANY_PEERS as u64),
];

type CUdevice = c_int;
type CUdeviceptr = u64;
type CUcontext = *mut c_void;
type CUresult = u32;

struct Driver(Library);

macro_rules! functions {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {
        #[expect(non_snake_case, reason = "they have the header's names")]
        impl Driver {$(
            unsafe fn $name(&self, $($argument: $type),*) -> Result<(), CallError> {
                // SAFETY: a test holds the signature against the header, and the caller vouches for the arguments.
                unsafe { call!(self.0, stringify!($name) $(, $argument => $type)*) }
            }
        )*}

        /// Each function, with the types of its parameters.
        pub const SIGNATURES: &[(&str, &[&str])] = &[$((stringify!($name), &[$(stringify!($type)),*])),*];
    };
}

functions! {
    cuInit(flags: c_uint);
    cuGetErrorName(error: CUresult, name: *mut *const c_char);
    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut CUdevice, index: c_int);
    cuDeviceGetName(name: *mut c_char, room: c_int, device: CUdevice);
    cuDeviceGetPCIBusId(address: *mut c_char, room: c_int, device: CUdevice);
    cuDeviceCanAccessPeer(can: *mut c_int, device: CUdevice, peer: CUdevice);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    cuCtxSetCurrent(context: CUcontext);
    cuCtxEnablePeerAccess(peer: CUcontext, flags: c_uint);
    cuCtxSynchronize();
    cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    cuMemHostAlloc(address: *mut *mut c_void, bytes: usize, flags: c_uint);
    cuMemcpyHtoD_v2(target: CUdeviceptr, source: *const c_void, bytes: usize);
    cuMemcpyDtoH_v2(target: *mut c_void, source: CUdeviceptr, bytes: usize);
    cuMemcpyPeer(target: CUdeviceptr, to: CUcontext, source: CUdeviceptr, from: CUcontext, bytes: usize);
}

impl Driver {
    fn describe(&self, error: CallError) -> String {
        let mut name = null();
        // SAFETY: it points `name` at a string constant, or leaves it null.
        let name = error.status.and_then(|it| unsafe {
            self.cuGetErrorName(it, &mut name).ok().and_then(|()| c_abi::text_at(name))
        });
        name.map_or(error.to_string(), |name| format!("{} gave {name}", error.function))
    }

    fn gpus(&self) -> Result<Vec<(CUdevice, Device)>, CallError> {
        const ROOM: usize = 256;
        let (mut count, mut gpus) = (0, Vec::new());
        // SAFETY: each pointer is to a value of its type, or to as many characters as are stated.
        unsafe {
            self.cuInit(0)?;
            self.cuDeviceGetCount(&mut count)?;
            for index in 0..count {
                let (mut device, mut name, mut address) = (0, [0u8; ROOM], [0u8; ROOM]);
                self.cuDeviceGet(&mut device, index)?;
                self.cuDeviceGetName(name.as_mut_ptr().cast(), ROOM as c_int, device)?;
                self.cuDeviceGetPCIBusId(address.as_mut_ptr().cast(), ROOM as c_int, device)?;
                let pci_address =
                    PciAddress::parse(&c_abi::text(&address)).map(|it| it.to_string());
                gpus.push((
                    device,
                    Device { pci_address, model: c_abi::text(&name), ..Device::default() },
                ));
            }
        }
        Ok(gpus)
    }
}

struct Copies {
    driver: Driver,
    /// A context takes some of a GPU's memory, so one is made only when that GPU is used.
    devices: Vec<(CUdevice, CUcontext)>,
}

pub fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    system::refuse_exclusions(settings, &[nvidia::DRIVER])?;
    let driver = Driver(LIBRARY.open(settings, sink)?);
    sink.activity("in cuInit");
    let failed =
        |error| Cause::Failed.because(driver.describe(error)).advising("see `probe-host health`");
    let (devices, gpus) =
        driver.gpus().map_err(failed)?.into_iter().map(|(it, gpu)| ((it, null_mut()), gpu)).unzip();
    copier::session(Copies { driver, devices }, gpus)
}

impl Copies {
    fn enter(&mut self, gpu: usize) -> Result<CUcontext, CallError> {
        let (device, context) = &mut self.devices[gpu];
        // SAFETY: the device and its context are the driver's own.
        unsafe {
            if context.is_null() {
                self.driver.cuDevicePrimaryCtxRetain(context, *device)?;
            }
            self.driver.cuCtxSetCurrent(*context).map(|()| *context)
        }
    }

    fn in_words<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, CallError>,
    ) -> Result<T, String> {
        work(self).map_err(|error| self.driver.describe(error))
    }
}

// SAFETY: `cuMemHostAlloc` gives ordinary memory.
unsafe impl Engine for Copies {
    fn allocate(&mut self, place: Place, bytes: usize) -> Result<usize, String> {
        // SAFETY: each writes one address.
        self.in_words(|own| unsafe {
            own.enter(place.gpu)?;
            let (mut on_host, mut on_gpu) = (null_mut(), 0);
            match place.is_host {
                true => {
                    own.driver.cuMemHostAlloc(&mut on_host, bytes, 0).map(|()| on_host as usize)
                }
                false => own.driver.cuMemAlloc_v2(&mut on_gpu, bytes).map(|()| on_gpu as usize),
            }
        })
    }

    /// With no direct path the driver copies through the host, as it would for a job.
    fn connect(&mut self, source: Buffer, target: Buffer) -> Result<bool, String> {
        let (one, other) = (source.place.gpu, target.place.gpu);
        // SAFETY: the devices and their contexts are the driver's own.
        self.in_words(|own| unsafe {
            for (gpu, peer) in [(one, other), (other, one)] {
                let (mut can, context) = (0, own.enter(peer)?);
                own.enter(gpu)?;
                own.driver.cuDeviceCanAccessPeer(
                    &mut can,
                    own.devices[gpu].0,
                    own.devices[peer].0,
                )?;
                match (can != 0).then(|| own.driver.cuCtxEnablePeerAccess(context, 0)) {
                    Some(Err(error))
                        if !matches!(
                            error.status,
                            Some(PEER_ACCESS_IS_ON_ALREADY | TOO_MANY_PEERS)
                        ) =>
                    {
                        return Err(error);
                    }
                    _ => {}
                }
            }
            Ok(true)
        })
    }

    unsafe fn copy(&mut self, source: Buffer, target: Buffer, bytes: usize) -> Result<(), String> {
        let (from, to) = (source.address, target.address);
        // SAFETY: the caller vouches for the buffers.
        self.in_words(|own| unsafe {
            let (targets, sources) = (own.enter(target.place.gpu)?, own.enter(source.place.gpu)?);
            match (source.place.is_host, target.place.is_host) {
                (true, _) => own.driver.cuMemcpyHtoD_v2(to as u64, from as *const c_void, bytes)?,
                (_, true) => own.driver.cuMemcpyDtoH_v2(to as *mut c_void, from as u64, bytes)?,
                _ => own.driver.cuMemcpyPeer(to as u64, targets, from as u64, sources, bytes)?,
            }
            own.driver.cuCtxSynchronize()?;
            own.enter(target.place.gpu)?;
            own.driver.cuCtxSynchronize()
        })
    }
}

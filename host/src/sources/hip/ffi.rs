//! Calls into libamdhip64.
#![expect(unsafe_code)]

use super::abi::{PropertiesR0000, PropertiesR0600};
use crate::sources::{
    c_abi::{self, Out, Plain},
    call::{CallError, call},
    library::Library,
};

const NEW_PROPERTIES: &str = "hipGetDevicePropertiesR0600";

/// What both layouts hold.
#[derive(Clone)]
pub struct Properties {
    pub name: String,
    pub target: String,
    pub memory: u64,
    pub shared_memory: u64,
    pub wavefront_size: i32,
    pub max_threads: i32,
    pub clock: i32,
    pub multiprocessors: i32,
    pub l2_cache: i32,
    pub is_integrated: bool,
    pub asic_revision: i32,
}

macro_rules! properties {
    ($raw:ident) => {
        Properties {
            name: c_abi::text(&$raw.name),
            target: c_abi::text(&$raw.gcnArchName),
            memory: $raw.totalGlobalMem,
            shared_memory: $raw.sharedMemPerBlock,
            wavefront_size: $raw.warpSize,
            max_threads: $raw.maxThreadsPerBlock,
            clock: $raw.clockRate,
            multiprocessors: $raw.multiProcessorCount,
            l2_cache: $raw.l2CacheSize,
            is_integrated: $raw.integrated != 0,
            asic_revision: $raw.asicRevision,
        }
    };
}

pub struct Runtime(pub Library);

impl Runtime {
    pub fn version(&self) -> Result<i32, CallError> {
        // SAFETY: it takes one `int *`.
        unsafe { self.integer("hipRuntimeGetVersion") }
    }

    pub fn device_count(&self) -> Result<i32, CallError> {
        // SAFETY: it takes one `int *`.
        unsafe { self.integer("hipGetDeviceCount") }
    }

    pub fn default_device(&self) -> Result<i32, CallError> {
        // SAFETY: it takes one `int *`.
        unsafe { self.integer("hipGetDevice") }
    }

    /// The symbol decides the layout, so no version number is trusted for it.
    pub fn properties(&self, device: i32) -> Result<Properties, CallError> {
        // SAFETY: each function is paired with its struct.
        unsafe {
            if self.0.has(NEW_PROPERTIES) {
                self.fill::<PropertiesR0600>(NEW_PROPERTIES, device).map(|raw| properties!(raw))
            } else {
                self.fill::<PropertiesR0000>("hipGetDeviceProperties", device)
                    .map(|raw| properties!(raw))
            }
        }
    }

    /// Unlike the properties, this has the function, and so the partition. HIP 5, which knows no GPU with partitions, always says 0.
    pub fn bus_id(&self, device: i32) -> Result<String, CallError> {
        let mut text = Out::<[u8; 64]>::zeroed();
        let (length, start) = (text.len() as i32, text.as_mut_ptr().cast());
        // SAFETY: that is its signature, and the length is the buffer's.
        unsafe {
            call!(self.0, "hipDeviceGetPCIBusId", start => *mut u8, length => i32, device => i32)
        }?;
        Ok(c_abi::text(&*text))
    }

    /// `function` must take one `int *`.
    unsafe fn integer(&self, function: &'static str) -> Result<i32, CallError> {
        let mut value = 0;
        // SAFETY: the caller vouches for it.
        unsafe { call!(self.0, function, &mut value => *mut i32) }?;
        Ok(value)
    }

    /// `function` must fill a `T` for a device.
    unsafe fn fill<T: Plain>(
        &self,
        function: &'static str,
        device: i32,
    ) -> Result<Out<T>, CallError> {
        let mut out = Out::<T>::zeroed();
        // SAFETY: the caller vouches for it.
        unsafe { call!(self.0, function, out.as_mut_ptr() => *mut T, device => i32) }?;
        Ok(out)
    }
}

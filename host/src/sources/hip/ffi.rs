//! Calls into libamdhip64.
#![expect(unsafe_code)]

use std::fmt;

use super::abi::{PropertiesR0000, PropertiesR0600};
use crate::{
    inventory::{Absence, Reason},
    sources::{
        c_abi::{self, Out, Plain},
        library::Library,
    },
};

const NO_DEVICE: i32 = 100;
const NEW_PROPERTIES: &str = "hipGetDevicePropertiesR0600";

#[derive(Clone, Copy)]
pub struct Error {
    function: &'static str,
    /// `None` if this version lacks the function.
    status: Option<i32>,
}

impl Error {
    /// Also what HIP says when it has no driver or no permission.
    pub fn is_no_device(self) -> bool {
        self.status == Some(NO_DEVICE)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.status {
            Some(status) => write!(f, "{} gave error {status}", self.function),
            None => write!(f, "this runtime lacks {}", self.function),
        }
    }
}

impl From<Error> for Absence {
    fn from(error: Error) -> Self {
        error.status.map_or(Reason::Unsupported, |_| Reason::Failed).because(error.to_string())
    }
}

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
    pub fn version(&self) -> Result<i32, Error> {
        self.integer("hipRuntimeGetVersion")
    }

    pub fn device_count(&self) -> Result<i32, Error> {
        self.integer("hipGetDeviceCount")
    }

    pub fn default_device(&self) -> Result<i32, Error> {
        self.integer("hipGetDevice")
    }

    /// The symbol decides the layout, so no version number is trusted for it.
    pub fn properties(&self, device: i32) -> Result<Properties, Error> {
        if self.0.has(NEW_PROPERTIES) {
            self.fill::<PropertiesR0600>(NEW_PROPERTIES, device).map(|raw| properties!(raw))
        } else {
            self.fill::<PropertiesR0000>("hipGetDeviceProperties", device)
                .map(|raw| properties!(raw))
        }
    }

    /// Unlike the properties, this has the function, and so the partition. HIP 5, which knows no GPU with partitions, always says 0.
    pub fn bus_id(&self, device: i32) -> Result<String, Error> {
        let mut text = Out::<[u8; 64]>::zeroed();
        self.call(
            "hipDeviceGetPCIBusId",
            |get: unsafe extern "C" fn(*mut u8, i32, i32) -> i32| {
                // SAFETY: that is its signature, and the length is the buffer's.
                unsafe { get(text.as_mut_ptr().cast(), 64, device) }
            },
        )?;
        Ok(c_abi::text(&*text))
    }

    fn integer(&self, function: &'static str) -> Result<i32, Error> {
        let mut value = 0;
        // SAFETY: each caller names a function that takes one `int *`.
        self.call(function, |get: unsafe extern "C" fn(*mut i32) -> i32| unsafe {
            get(&mut value)
        })?;
        Ok(value)
    }

    fn fill<T: Plain>(&self, function: &'static str, device: i32) -> Result<Out<T>, Error> {
        let mut out = Out::<T>::zeroed();
        // SAFETY: `properties` pairs each function with its struct.
        self.call(function, |get: unsafe extern "C" fn(*mut T, i32) -> i32| unsafe {
            get(out.as_mut_ptr(), device)
        })?;
        Ok(out)
    }

    fn call<F: Copy>(
        &self,
        function: &'static str,
        call: impl FnOnce(F) -> i32,
    ) -> Result<(), Error> {
        // SAFETY: `F` is an unsafe function, whose caller vouches for its signature.
        match unsafe { self.0.function(function) }.map(call) {
            Some(0) => Ok(()),
            status => Err(Error { function, status }),
        }
    }
}

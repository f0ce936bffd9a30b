//! Copies by the engines of AMD's GPUs.
#![expect(unsafe_code)]

use std::{collections::HashSet, fs, path::Path, ptr::null};

use probe_host_model::actions::{Device, Readiness};

use super::{
    Hsa,
    ffi::{Agent, Handle, POOLS, Runtime},
    kinds,
};
use crate::{
    model::Cause,
    sources::{
        Opened, Settings, Sink,
        actions::copier::{self, Buffer, Engine, Place},
        call::{CallError, call},
    },
};

const KFD: &str = "/sys/class/kfd/kfd";
const PRODUCT_NAME: u32 = 0xa009;
const DRIVER_NODE: u32 = 0xa004;
const POOL_SEGMENT: u32 = 0;
const POOL_IS_ALLOCATABLE: u32 = 5;
const POOL_ACCESS: u32 = 0;
const LESS_THAN: u32 = 2;
const WAIT_ACTIVELY: u32 = 1;

pub const CONSTANTS: &[(&str, u64)] = &[
    ("HSA_AMD_AGENT_INFO_PRODUCT_NAME", PRODUCT_NAME as u64),
    ("HSA_AMD_AGENT_INFO_DRIVER_NODE_ID", DRIVER_NODE as u64),
    ("HSA_AMD_MEMORY_POOL_INFO_SEGMENT", POOL_SEGMENT as u64),
    ("HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED", POOL_IS_ALLOCATABLE as u64),
    ("HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS", POOL_ACCESS as u64),
    ("HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED", 0),
    ("HSA_AMD_SEGMENT_GLOBAL", 0),
    ("HSA_SIGNAL_CONDITION_LT", LESS_THAN as u64),
    ("HSA_WAIT_STATE_ACTIVE", WAIT_ACTIVELY as u64),
];

/// An agent, and the pool that its memory comes from.
#[derive(Clone, Copy)]
struct Owner {
    agent: Handle,
    pool: Handle,
}

struct Copies {
    runtime: Runtime,
    /// Each GPU, and its nearest CPU.
    owners: Vec<[Option<Owner>; 2]>,
    signal: Handle,
}

pub fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    // Before this process is among them.
    let busy = ids_in_use();
    let Hsa { runtime, agents } = super::start(settings, sink)?;
    let owner = |agent: &Agent| {
        let mut pools = runtime.of_agent(agent, POOLS).ok()?.into_iter();
        let pool = pools.find(|it| {
            it.get::<u32>(POOL_SEGMENT) == Ok(0) && it.flag(POOL_IS_ALLOCATABLE) == Ok(true)
        })?;
        Some(Owner { agent: agent.handle, pool: pool.handle })
    };
    let of_type = |wanted| agents.iter().filter(move |it| it.get(kinds::DEVICE_TYPE) == Ok(wanted));
    let (mut gpus, mut owners) = (Vec::new(), Vec::new());
    for agent in of_type(kinds::GPU) {
        let (address, node) =
            (kinds::pci_address(agent).ok(), agent.get::<u32>(DRIVER_NODE).unwrap_or_default());
        let numa_node = address.as_ref().and_then(|it| {
            number_in(format!("/sys/bus/pci/devices/{}.0/numa_node", it.rsplit_once('.')?.0))
        });
        let nearest = numa_node.and_then(|it| of_type(kinds::CPU).nth(it as usize)).and_then(owner);
        owners.push([owner(agent), nearest.or_else(|| of_type(kinds::CPU).find_map(owner))]);
        let model = agent.text(PRODUCT_NAME).or_else(|_| agent.text(0)).unwrap_or_default();
        let gpu = Device { pci_address: address, model, ..Device::default() };
        let is_busy = number_in(format!("{KFD}/topology/nodes/{node}/gpu_id"))
            .is_some_and(|it| busy.contains(&it));
        gpus.push(if is_busy {
            gpu.unready(Readiness::InUse, "a process is using it")
        } else {
            gpu
        });
    }
    let mut signal = 0;
    // SAFETY: that is its signature, and it is given no consumers.
    unsafe { call!(runtime.0, "hsa_signal_create", 1 => i64, 0 => u32, null() => *const Handle, &mut signal => *mut Handle) }
        .map_err(|error| Cause::Failed.because(error.to_string()))?;
    copier::session(Copies { runtime, owners, signal }, gpus)
}

fn number_in(file: impl AsRef<Path>) -> Option<u64> {
    fs::read_to_string(file).ok()?.trim().parse().ok()
}

/// KFD lists the processes of every container, with their queues and their memory on each GPU.
fn ids_in_use() -> HashSet<u64> {
    let entries =
        |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let mut ids = HashSet::new();
    for process in entries(&Path::new(KFD).join("proc")) {
        ids.extend(entries(&process.join("queues")).filter_map(|it| number_in(it.join("gpuid"))));
        let id_of =
            |file: &Path| file.file_name()?.to_str()?.strip_prefix("vram_")?.parse::<u64>().ok();
        ids.extend(
            entries(&process).filter_map(|it| id_of(&it).filter(|_| number_in(&it) > Some(0))),
        );
    }
    ids
}

impl Copies {
    fn owner(&self, place: Place) -> Result<Owner, String> {
        self.owners[place.gpu][usize::from(place.is_host)]
            .ok_or("the runtime offers no memory there".into())
    }

    fn allow(&self, agents: &[Handle], address: usize) -> Result<(), String> {
        // SAFETY: that is its signature, and the runtime checks the address.
        unsafe {
            call!(self.runtime.0, "hsa_amd_agents_allow_access", agents.len() as u32 => u32, agents.as_ptr() => *const Handle, null() => *const u32, address => usize)
        }
        .map_err(words)
    }
}

fn words(error: CallError) -> String {
    error.to_string()
}

// SAFETY: a CPU's pool is ordinary memory.
unsafe impl Engine for Copies {
    fn allocate(&mut self, place: Place, bytes: usize) -> Result<usize, String> {
        let (pool, mut address) = (self.owner(place)?.pool, 0);
        // SAFETY: that is its signature.
        unsafe {
            call!(self.runtime.0, "hsa_amd_memory_pool_allocate", pool => Handle, bytes => usize, 0 => u32, &mut address => *mut usize)
        }
        .map_err(words)?;
        self.allow(&[self.owner(Place { is_host: false, ..place })?.agent], address)
            .map(|()| address)
    }

    fn connect(&mut self, source: Buffer, target: Buffer) -> Result<bool, String> {
        let owners = [self.owner(source.place)?, self.owner(target.place)?];
        for [own, other] in [owners, [owners[1], owners[0]]] {
            let mut access = 0;
            // SAFETY: that is its signature, and this attribute is an enum.
            unsafe {
                call!(self.runtime.0, "hsa_amd_agent_memory_pool_get_info", own.agent => Handle, other.pool => Handle, POOL_ACCESS => u32, &mut access => *mut u32)
            }
            .map_err(words)?;
            if access == 0 {
                return Ok(false);
            }
        }
        let agents = owners.map(|it| it.agent);
        self.allow(&agents, source.address)
            .and_then(|()| self.allow(&agents, target.address))
            .map(|()| true)
    }

    unsafe fn copy(&mut self, source: Buffer, target: Buffer, bytes: usize) -> Result<(), String> {
        let (from, to) = (self.owner(source.place)?.agent, self.owner(target.place)?.agent);
        let (library, signal, lack) = (&self.runtime.0, self.signal, "the runtime has no signals");
        // SAFETY: those are their signatures, and the caller vouches for the buffers.
        unsafe {
            let store = library
                .function::<unsafe extern "C" fn(Handle, i64)>("hsa_signal_store_screlease")
                .ok_or(lack)?;
            let wait = library
                .function::<unsafe extern "C" fn(Handle, u32, i64, u64, u32) -> i64>(
                    "hsa_signal_wait_scacquire",
                )
                .ok_or(lack)?;
            store(signal, 1);
            call!(library, "hsa_amd_memory_async_copy", target.address => usize, to => Handle, source.address => usize, from => Handle, bytes => usize, 0 => u32, null() => *const Handle, signal => Handle)
                .map_err(words)?;
            // The host ends a worker whose copy never completes.
            while wait(signal, LESS_THAN, 1, u64::MAX, WAIT_ACTIVELY) > 0 {}
        }
        Ok(())
    }
}

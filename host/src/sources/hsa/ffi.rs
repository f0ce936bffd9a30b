//! Calls into libhsa-runtime64 (hsa.h, hsa_ext_amd.h).
#![expect(unsafe_code)]

use std::{
    ffi::{c_char, c_void},
    ops::Deref,
};

use super::status::STATUSES;
use crate::{
    model::{BitSet, Choice, Names, Reading},
    sources::{
        c_abi::{self, Out, Plain},
        call::{CallError, call},
        library::Library,
    },
};

/// Longer than any ISA's name. With the room that `Out` adds, it is what such a name is read into.
const MAX_NAME_BYTES: usize = 256;

/// Every handle is a struct of one `uint64_t`, which is passed as that integer is.
pub type Handle = u64;
type Collect = unsafe extern "C" fn(Handle, *mut c_void) -> u32;

/// A kind of handle, by the functions that list them for an agent and that read one.
#[derive(Clone, Copy)]
pub struct Family {
    iterate: &'static str,
    get_info: &'static str,
}

pub const CACHES: Family =
    Family { iterate: "hsa_agent_iterate_caches", get_info: "hsa_cache_get_info" };
pub const ISAS: Family =
    Family { iterate: "hsa_agent_iterate_isas", get_info: "hsa_isa_get_info_alt" };
pub const POOLS: Family = Family {
    iterate: "hsa_amd_agent_iterate_memory_pools",
    get_info: "hsa_amd_memory_pool_get_info",
};

/// An initialised runtime.
pub struct Runtime(pub Library);

impl Runtime {
    pub fn init(library: Library) -> Result<Self, CallError> {
        // SAFETY: it takes nothing.
        unsafe { call!(library, "hsa_init") }.map(|()| Self(library))
    }

    pub fn system(&self) -> Subject {
        let function = "hsa_system_get_info";
        // SAFETY: that is its signature.
        let getter = unsafe { self.0.function(function) }.map(Getter::System);
        Subject { function, getter, handle: 0 }
    }

    /// `HSA_AMD_SYSTEM_INFO_BUILD_VERSION`, which is a pointer to a string.
    pub fn build_version(&self) -> Reading<String> {
        let text = self.system().get::<*mut c_char>(0x200)?;
        // SAFETY: the runtime points at a string constant, and is never unloaded.
        let text = unsafe { c_abi::text_at(text) };
        c_abi::filled(text.unwrap_or_default().trim_matches('"'))
    }

    pub fn agents(&self) -> Result<Vec<Agent>, CallError> {
        // SAFETY: that is its signature, and `handles` is what `collect` expects.
        let agents = self.list("hsa_agent_get_info", |handles| unsafe {
            call!(self.0, "hsa_iterate_agents", collect => Collect, handles => *mut c_void)
        });
        Ok(agents?.into_iter().map(Agent).collect())
    }

    pub fn of_agent(&self, agent: &Agent, family: Family) -> Result<Vec<Subject>, CallError> {
        // SAFETY: that is the signature of each family's function, and `handles` is what `collect` expects.
        self.list(family.get_info, |handles| unsafe {
            call!(self.0, family.iterate, agent.handle => Handle, collect => Collect, handles => *mut c_void)
        })
    }

    fn list(
        &self,
        function: &'static str,
        iterate: impl FnOnce(*mut c_void) -> Result<(), CallError>,
    ) -> Result<Vec<Subject>, CallError> {
        let mut handles = Vec::<Handle>::new();
        iterate((&raw mut handles).cast())?;
        // SAFETY: every `get_info` function for a handle has that signature.
        let getter = unsafe { self.0.function(function) }.map(Getter::Handle);
        Ok(handles.into_iter().map(|handle| Subject { function, getter, handle }).collect())
    }
}

unsafe extern "C" fn collect(handle: Handle, handles: *mut c_void) -> u32 {
    // SAFETY: `list` passes its own vector, and does not touch it until the iteration is over.
    unsafe { (*handles.cast::<Vec<Handle>>()).push(handle) };
    0
}

#[derive(Clone, Copy)]
enum Getter {
    System(unsafe extern "C" fn(u32, *mut c_void) -> u32),
    Handle(unsafe extern "C" fn(Handle, u32, *mut c_void) -> u32),
}

/// A subject whose handle is known to be an agent's.
pub struct Agent(Subject);

impl Deref for Agent {
    type Target = Subject;

    fn deref(&self) -> &Subject {
        &self.0
    }
}

/// The system, or an agent, cache, ISA or pool.
pub struct Subject {
    function: &'static str,
    getter: Option<Getter>,
    pub handle: Handle,
}

impl Subject {
    /// The attribute's number decides how many bytes are written, and the widest has 128.
    pub fn get<T: Plain + Copy>(&self, attribute: u32) -> Reading<T> {
        let mut out = Out::<T>::zeroed();
        let value = out.as_mut_ptr().cast();
        // SAFETY: the handle is the runtime's own, and `Out` has room for any attribute, whatever `T` is.
        let status = self.getter.map(|getter| unsafe {
            match getter {
                Getter::System(get) => get(attribute, value),
                Getter::Handle(get) => get(self.handle, attribute, value),
            }
        });
        CallError::check(self.function, status, STATUSES)?;
        Ok(*out)
    }

    pub fn number<T: Plain + Copy + Into<u64>>(&self, attribute: u32) -> Reading<u64> {
        self.get::<T>(attribute).map(Into::into)
    }

    pub fn dimensions<T: Plain + Copy + Into<u64>>(&self, attribute: u32) -> Reading<Vec<u64>> {
        Ok(self.get::<[T; 3]>(attribute)?.map(Into::into).into())
    }

    pub fn flag(&self, attribute: u32) -> Reading<bool> {
        Ok(self.get::<u8>(attribute)? != 0)
    }

    pub fn choice(&self, attribute: u32, names: &Names) -> Reading<Choice> {
        Ok(Choice::of(self.get::<u32>(attribute)?, names))
    }

    pub fn bits(&self, attribute: u32, names: &Names) -> Reading<BitSet> {
        Ok(BitSet::of(self.get::<u32>(attribute)?, names))
    }

    /// From an array with a `bool` for each value of an enum.
    pub fn choices(&self, attribute: u32, names: &Names) -> Reading<Vec<String>> {
        let is_offered = self.get::<[u8; 8]>(attribute)?;
        Ok(names
            .iter()
            .filter(|(value, _)| is_offered.get(*value as usize).is_some_and(|&it| it != 0))
            .map(|&(_, name)| name.into())
            .collect())
    }

    pub fn text(&self, attribute: u32) -> Reading<String> {
        c_abi::filled(&c_abi::text(&self.get::<[u8; MAX_NAME_BYTES]>(attribute)?))
    }
}

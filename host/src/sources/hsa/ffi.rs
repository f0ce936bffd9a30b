//! Calls into libhsa-runtime64 (hsa.h, hsa_ext_amd.h).
#![expect(unsafe_code)]

use std::{
    ffi::{c_char, c_void},
    fmt,
};

use crate::{
    inventory::{Absence, BitSet, Choice, Names, Reading, Reason},
    sources::{
        c_abi::{self, Out, Plain},
        library::Library,
    },
};

const INVALID_ARGUMENT: u32 = 0x1001;
const STATUS_NAMES: &Names = &[
    (0x1000, "HSA_STATUS_ERROR"),
    (0x1001, "HSA_STATUS_ERROR_INVALID_ARGUMENT"),
    (0x1004, "HSA_STATUS_ERROR_INVALID_AGENT"),
    (0x1008, "HSA_STATUS_ERROR_OUT_OF_RESOURCES"),
    (0x100b, "HSA_STATUS_ERROR_NOT_INITIALIZED"),
];
/// Longer than any ISA's name. With the room that `Out` adds, it is what such a name is read into.
const MAX_NAME_BYTES: usize = 256;

/// Every handle is a struct of one `uint64_t`, which is passed as that integer is.
type Handle = u64;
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

#[derive(Clone, Copy)]
pub struct Error {
    function: &'static str,
    /// `None` if this version lacks the function.
    status: Option<u32>,
}

fn check(function: &'static str, status: Option<u32>) -> Result<(), Error> {
    if status == Some(0) { Ok(()) } else { Err(Error { function, status }) }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(status) = self.status else {
            return write!(f, "this runtime lacks {}", self.function);
        };
        let name =
            Choice::of(status, STATUS_NAMES).name.unwrap_or_else(|| format!("status {status:#x}"));
        write!(f, "{} gave {name}", self.function)
    }
}

impl From<Error> for Absence {
    fn from(error: Error) -> Self {
        match error.status {
            // How a runtime refuses an attribute that is newer than it, or that only GPUs have.
            None | Some(INVALID_ARGUMENT) => {
                Reason::Unsupported.because("the runtime does not provide it")
            }
            Some(_) => Reason::Failed.because(error.to_string()),
        }
    }
}

/// An initialised runtime.
pub struct Runtime(Library);

impl Runtime {
    pub fn init(library: Library) -> Result<Self, Error> {
        // SAFETY: it takes nothing.
        let status = unsafe {
            library.function::<unsafe extern "C" fn() -> u32>("hsa_init").map(|init| init())
        };
        check("hsa_init", status).map(|()| Self(library))
    }

    pub fn system(&self) -> Subject {
        let function = "hsa_system_get_info";
        // SAFETY: that is its signature.
        let getter = unsafe { self.0.function(function) }.map(Getter::System);
        Subject { function, getter, handle: 0 }
    }

    pub fn agents(&self) -> Result<Vec<Subject>, Error> {
        type Iterate = unsafe extern "C" fn(Collect, *mut c_void) -> u32;
        self.list("hsa_iterate_agents", "hsa_agent_get_info", |name, handles| {
            // SAFETY: that is its signature, and `handles` is what `collect` expects.
            unsafe { self.0.function::<Iterate>(name).map(|iterate| iterate(collect, handles)) }
        })
    }

    pub fn of_agent(&self, agent: &Subject, family: Family) -> Result<Vec<Subject>, Error> {
        type Iterate = unsafe extern "C" fn(Handle, Collect, *mut c_void) -> u32;
        self.list(family.iterate, family.get_info, |name, handles| {
            // SAFETY: that is the signature of each family's function, and `handles` is what `collect` expects.
            unsafe {
                self.0
                    .function::<Iterate>(name)
                    .map(|iterate| iterate(agent.handle, collect, handles))
            }
        })
    }

    fn list(
        &self,
        iterate: &'static str,
        function: &'static str,
        call: impl FnOnce(&str, *mut c_void) -> Option<u32>,
    ) -> Result<Vec<Subject>, Error> {
        let mut handles = Vec::<Handle>::new();
        check(iterate, call(iterate, (&raw mut handles).cast()))?;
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

/// The system, or an agent, cache, ISA or pool.
pub struct Subject {
    function: &'static str,
    getter: Option<Getter>,
    handle: Handle,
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
        check(self.function, status)?;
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
            .filter(|(value, _)| is_offered[*value as usize] != 0)
            .map(|&(_, name)| name.into())
            .collect())
    }

    pub fn text(&self, attribute: u32) -> Reading<String> {
        match c_abi::text(&self.get::<[u8; MAX_NAME_BYTES]>(attribute)?).trim() {
            "" => Err(Reason::Unknown.because("the runtime leaves it blank")),
            text => Ok(text.into()),
        }
    }

    /// `HSA_AMD_SYSTEM_INFO_BUILD_VERSION`, which is a pointer to a string.
    pub fn build_version(&self) -> Reading<String> {
        let text = self.get::<*mut c_char>(0x200)?;
        // SAFETY: the runtime points at a string constant, and is never unloaded.
        let text = unsafe { c_abi::text_at(text) };
        Ok(text
            .ok_or_else(|| Reason::Unknown.because("the runtime leaves it blank"))?
            .trim_matches('"')
            .into())
    }
}

//! Calls into libfabric, and checked access to the structs that it hands out.
#![expect(unsafe_code)]

use std::{
    env,
    ffi::{CStr, CString, c_char, c_void},
    ptr::{NonNull, null, null_mut},
    slice,
};

use nix::libc;

use super::abi;
use crate::sources::{
    c_abi::{self, Layout, text_at},
    library::Library,
};

pub const SOURCE_FLAG: u64 = 1 << 57;
pub const PROVIDERS_ONLY_FLAG: u64 = 1 << 54;
/// `enum fi_type`.
const INFO_TYPE: u32 = 0;
const PROTOCOL_TYPE: u32 = 12;
const VERSION_TYPE: u32 = 18;
/// A node with hundreds of interfaces has thousands of entries. More means that the list is a loop.
const MAX_ENTRIES: usize = 100_000;

/// Changes the worker's environment, which is how libfabric is configured.
pub fn set_variable(name: &str, value: Option<&str>) {
    // SAFETY: the worker's only other thread is waiting for this one, and providers start none to list themselves.
    unsafe {
        match value {
            Some(value) => env::set_var(name, value),
            None => env::remove_var(name),
        }
    }
}

/// A struct of the library's. None is ever freed, since a worker is short-lived and a provider's entry may be unsound.
#[derive(Clone, Copy)]
pub struct Record {
    start: NonNull<u8>,
    layout: &'static Layout,
    /// Less than the layout's where this release has fewer fields.
    size: usize,
    version: (u32, u32),
}

/// Which struct each pointer leads to. No other is followed.
const POINTERS: [(&str, &Layout); 10] = [
    ("next", &abi::Info::LAYOUT),
    ("tx_attr", &abi::Tx::LAYOUT),
    ("rx_attr", &abi::Rx::LAYOUT),
    ("ep_attr", &abi::Endpoint::LAYOUT),
    ("domain_attr", &abi::Domain::LAYOUT),
    ("fabric_attr", &abi::Fabric::LAYOUT),
    ("nic", &abi::Nic::LAYOUT),
    ("device_attr", &abi::Device::LAYOUT),
    ("bus_attr", &abi::Bus::LAYOUT),
    ("link_attr", &abi::Link::LAYOUT),
];

/// The fields that point at a C string.
const STRINGS: [&str; 11] = [
    "name",
    "prov_name",
    "device_id",
    "device_version",
    "vendor_id",
    "driver",
    "firmware",
    "address",
    "network_type",
    "help_string",
    "value",
];

impl Record {
    fn at(address: *mut u8, layout: &'static Layout, version: (u32, u32)) -> Option<Self> {
        let is_domain = layout.c_name == abi::Domain::LAYOUT.c_name;
        let size = if is_domain { abi::Domain::size_in(version) } else { layout.size };
        Some(Self { start: NonNull::new(address)?, layout, size, version })
    }

    /// A field's place and size, if this release has it.
    fn locate(self, name: &str) -> Option<(*mut u8, usize)> {
        let &(_, offset, size) = self
            .layout
            .fields
            .iter()
            .find(|(field, ..)| field.strip_prefix("r#").unwrap_or(field) == name)?;
        (offset + size <= self.size).then(|| (self.start.as_ptr().wrapping_add(offset), size))
    }

    pub fn integer(self, field: &str) -> Option<u64> {
        let (place, size) = self.locate(field)?;
        // SAFETY: the field lies inside a struct that is never freed.
        Some(c_abi::integer(unsafe { slice::from_raw_parts(place, size) }))
    }

    /// `None` where a provider has left the pointer null, as they do.
    pub fn child(self, field: &str) -> Option<Self> {
        let (_, layout) = POINTERS.iter().find(|(pointer, _)| *pointer == field)?;
        Self::at(self.integer(field)? as *mut u8, layout, self.version)
    }

    pub fn text(self, field: &str) -> Option<String> {
        // SAFETY: in every struct, a field of one of these names is null or a C string.
        unsafe {
            text_at(self.integer(field).filter(|_| STRINGS.contains(&field))? as *const c_char)
        }
    }

    /// For the numbers among the hints. `None` if the field is missing or too narrow.
    pub fn set_integer(self, field: &str, value: u64) -> Option<()> {
        match self.locate(field)? {
            // SAFETY: the field lies inside a struct that is never freed, and has the size and alignment of what is written.
            (place, 4) => unsafe { place.cast::<u32>().write(value.try_into().ok()?) },
            // SAFETY: likewise.
            (place, 8) => unsafe { place.cast::<u64>().write(value) },
            _ => return None,
        }
        Some(())
    }

    pub fn set_text(self, field: &str, text: &CStr) -> Option<()> {
        // SAFETY: it copies a C string. The copy is C's, in case the library frees it.
        self.set_integer(field, unsafe { libc::strdup(text.as_ptr()) } as u64)
    }
}

/// What to ask `fi_getinfo`.
#[derive(Default)]
pub struct Request {
    pub hints: Option<Record>,
    pub node: Option<CString>,
    pub service: Option<CString>,
    pub flags: u64,
}

type GetInfo =
    unsafe extern "C" fn(u32, *const c_char, *const c_char, u64, *const u8, *mut *mut u8) -> i32;

pub struct Fabric {
    pub version: (u32, u32),
    get_info: GetInfo,
    duplicate_info: unsafe extern "C" fn(*const u8) -> *mut u8,
    to_string: unsafe extern "C" fn(*const c_void, u32) -> *const c_char,
    error_string: unsafe extern "C" fn(i32) -> *const c_char,
    get_parameters: unsafe extern "C" fn(*mut *mut u8, *mut i32) -> i32,
}

impl Fabric {
    /// Looked up with no symbol version, each function is the library's newest, which is what `version` describes.
    pub fn bind(library: &Library) -> Option<Self> {
        // SAFETY: those are their signatures in every release.
        unsafe {
            let version = library.function::<unsafe extern "C" fn() -> u32>("fi_version")?();
            Some(Self {
                version: (version >> 16, version & 0xffff),
                get_info: library.function("fi_getinfo")?,
                duplicate_info: library.function("fi_dupinfo")?,
                to_string: library.function("fi_tostr")?,
                error_string: library.function("fi_strerror")?,
                get_parameters: library.function("fi_getparams")?,
            })
        }
    }

    pub fn blank_hints(&self) -> Option<Record> {
        // SAFETY: given null, it allocates zeroed structs of this release's sizes.
        Record::at(unsafe { (self.duplicate_info)(null()) }, &abi::Info::LAYOUT, self.version)
    }

    /// The entries, or the positive error number.
    pub fn entries(&self, request: &Request) -> Result<Vec<Record>, u32> {
        let pointer = |text: &Option<CString>| text.as_ref().map_or(null(), |text| text.as_ptr());
        let hints = request.hints.map_or(null_mut(), |hints| hints.start.as_ptr());
        let (version, mut first) = (self.version.0 << 16 | self.version.1, null_mut());
        // SAFETY: each pointer is null, a C string, or hints from `blank_hints`.
        let status = unsafe {
            (self.get_info)(
                version,
                pointer(&request.node),
                pointer(&request.service),
                request.flags,
                hints,
                &mut first,
            )
        };
        if status != 0 {
            return Err(status.unsigned_abs());
        }
        let first = Record::at(first, &abi::Info::LAYOUT, self.version);
        Ok(std::iter::successors(first, |entry| entry.child("next")).take(MAX_ENTRIES).collect())
    }

    pub fn parameters(&self) -> Vec<Record> {
        let (mut first, mut count) = (null_mut(), 0);
        // SAFETY: it writes an array's address and length.
        if unsafe { (self.get_parameters)(&mut first, &mut count) } != 0 || first.is_null() {
            return Vec::new();
        }
        let layout = &abi::Parameter::LAYOUT;
        (0..count.max(0) as usize)
            .filter_map(|index| {
                Record::at(first.wrapping_add(index * layout.size), layout, self.version)
            })
            .collect()
    }

    /// An entry as `fi_info -v` prints it.
    pub fn dump(&self, entry: Record) -> Option<String> {
        // SAFETY: the entry is the library's own. The text is in a static buffer, and is copied at once.
        unsafe { text_at((self.to_string)(entry.start.as_ptr().cast(), INFO_TYPE)) }
    }

    pub fn protocol_name(&self, protocol: u32) -> Option<String> {
        // SAFETY: for this type it reads one `uint32_t`. The text is copied at once.
        unsafe { text_at((self.to_string)((&raw const protocol).cast(), PROTOCOL_TYPE)) }
    }

    /// Such as `2.6.0`.
    pub fn release(&self) -> Option<String> {
        // SAFETY: for this type it only wants a pointer that is not null. The text is copied at once.
        unsafe { text_at((self.to_string)(c"1".as_ptr().cast(), VERSION_TYPE)) }
    }

    pub fn error_text(&self, number: u32) -> Option<String> {
        // SAFETY: it takes any number, and gives a constant.
        unsafe { text_at((self.error_string)(number as i32)) }
    }
}

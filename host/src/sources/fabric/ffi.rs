//! Calls into libfabric.
#![expect(unsafe_code)]

use std::{
    ffi::{CString, c_char, c_void},
    ops::Range,
    ptr::{null, null_mut},
};

use super::{
    abi,
    record::{Hints, Record},
};
use crate::sources::{c_abi::text_at, library::Library};

/// 1.9 brought the last field that every struct is taken to have.
const VERSIONS: Range<(u32, u32)> = (1, 9)..(3, 0);
pub const SOURCE_FLAG: u64 = 1 << 57;
pub const PROVIDERS_ONLY_FLAG: u64 = 1 << 54;
/// `enum fi_type`.
const INFO_TYPE: u32 = 0;
const PROTOCOL_TYPE: u32 = 12;
const VERSION_TYPE: u32 = 18;
/// A node with hundreds of interfaces has thousands of entries. More means that the list is a loop.
const MAX_ENTRIES: usize = 100_000;

/// What to ask `fi_getinfo`.
#[derive(Default)]
pub struct Request {
    pub hints: Option<Hints>,
    pub node: Option<CString>,
    pub service: Option<CString>,
    pub flags: u64,
}

type GetInfo =
    unsafe extern "C" fn(u32, *const c_char, *const c_char, u64, *const u8, *mut *mut u8) -> i32;

pub struct Fabric {
    version: (u32, u32),
    get_info: GetInfo,
    duplicate_info: unsafe extern "C" fn(*const u8) -> *mut u8,
    to_string: unsafe extern "C" fn(*const c_void, u32) -> *const c_char,
    error_string: unsafe extern "C" fn(i32) -> *const c_char,
    get_parameters: unsafe extern "C" fn(*mut *mut u8, *mut i32) -> i32,
    /// `fi_fabric`.
    pub open_fabric: *mut u8,
}

impl Fabric {
    /// `None` for a library whose structs are not known.
    ///
    /// Looked up with no symbol version, each function is the library's newest, which is what `version` describes.
    pub fn bind(library: &Library) -> Option<Self> {
        // SAFETY: those are their signatures in every release.
        unsafe {
            let version = library.function::<unsafe extern "C" fn() -> u32>("fi_version")?();
            Some(Self {
                version: Some((version >> 16, version & 0xffff))
                    .filter(|it| VERSIONS.contains(it))?,
                get_info: library.function("fi_getinfo")?,
                duplicate_info: library.function("fi_dupinfo")?,
                to_string: library.function("fi_tostr")?,
                error_string: library.function("fi_strerror")?,
                get_parameters: library.function("fi_getparams")?,
                open_fabric: library.function("fi_fabric")?,
            })
        }
    }

    pub fn version(&self) -> (u32, u32) {
        self.version
    }

    pub fn blank_hints(&self) -> Option<Hints> {
        // SAFETY: given null, it allocates zeroed structs of this release's sizes.
        unsafe {
            let blank =
                Record::at((self.duplicate_info)(null()), &abi::Info::LAYOUT, self.version)?;
            Some(Hints::new(blank))
        }
    }

    /// The entries, or the positive error number.
    pub fn entries(&self, request: &Request) -> Result<Vec<Record>, u32> {
        let pointer = |text: &Option<CString>| text.as_ref().map_or(null(), |text| text.as_ptr());
        let hints = request.hints.and_then(|hints| hints.record().as_info()).unwrap_or(null());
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
        // SAFETY: it has written the first of its entries, which we never free.
        let first = unsafe { Record::at(first, &abi::Info::LAYOUT, self.version) };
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
                // SAFETY: the array has that many, and we never free it.
                unsafe { Record::at(first.add(index * layout.size), layout, self.version) }
            })
            .collect()
    }

    /// An entry as `fi_info -v` prints it.
    pub fn dump(&self, entry: Record) -> Option<String> {
        // SAFETY: the entry is the library's own. The text is in a static buffer, and is copied at once.
        unsafe { text_at((self.to_string)(entry.as_info()?.cast(), INFO_TYPE)) }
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

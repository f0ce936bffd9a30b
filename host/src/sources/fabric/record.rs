//! Checked access to the structs that libfabric hands out.
#![expect(unsafe_code)]

use std::{
    ffi::{CStr, c_char},
    ptr::NonNull,
    slice,
};

use nix::libc;

use super::abi;
use crate::sources::c_abi::{self, Layout, text_at};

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
    /// # Safety
    ///
    /// `address` must be null, or a struct of this layout from a library of this version that is never freed.
    pub unsafe fn at(
        address: *mut u8,
        layout: &'static Layout,
        version: (u32, u32),
    ) -> Option<Self> {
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
        // SAFETY: in every struct, a field of that name points at that layout, and no hint can change it.
        unsafe { Self::at(self.integer(field)? as *mut u8, layout, self.version) }
    }

    pub fn text(self, field: &str) -> Option<String> {
        // SAFETY: in every struct, a field of one of these names is null or a C string.
        unsafe {
            text_at(self.integer(field).filter(|_| STRINGS.contains(&field))? as *const c_char)
        }
    }

    /// The struct that these pointers lead to.
    pub fn within(self, path: &[&str]) -> Option<Self> {
        path.iter().try_fold(self, |record, pointer| record.child(pointer))
    }

    /// Its address, if it is a whole `fi_info` and not a part of one.
    pub fn as_info(self) -> Option<*const u8> {
        (self.layout.c_name == abi::Info::LAYOUT.c_name).then(|| self.start.as_ptr().cast_const())
    }
}

/// The fields that say how much the library may read through a pointer.
const LENGTHS: [&str; 3] = ["src_addrlen", "dest_addrlen", "auth_key_size"];

/// An `fi_info` that we fill in. No other struct can be written.
#[derive(Clone, Copy)]
pub struct Hints(Record);

impl Hints {
    /// # Safety
    ///
    /// `blank` must be an `fi_info` whose pointers are null or lead to zeroed structs, as `fi_dupinfo` makes it.
    pub unsafe fn new(blank: Record) -> Self {
        Self(blank)
    }

    pub fn record(self) -> Record {
        self.0
    }

    /// `None` if the field is missing, too narrow, a pointer or a length.
    pub fn set_integer(self, path: &[&str], field: &str, value: u64) -> Option<()> {
        let record = self.0.within(path)?;
        let is_number = !record.layout.is_pointer(field) && !LENGTHS.contains(&field);
        match record.locate(field).filter(|_| is_number)? {
            // SAFETY: the field lies inside a struct that is never freed, and has the size and alignment of what is written.
            (place, 4) => unsafe { place.cast::<u32>().write(value.try_into().ok()?) },
            // SAFETY: likewise.
            (place, 8) => unsafe { place.cast::<u64>().write(value) },
            _ => return None,
        }
        Some(())
    }

    /// `None` if the field is missing, or is no string.
    pub fn set_text(self, path: &[&str], field: &str, text: &CStr) -> Option<()> {
        let (place, _) = self.0.within(path)?.locate(field).filter(|_| STRINGS.contains(&field))?;
        // SAFETY: the field is a pointer to a C string. The copy is C's, in case the library frees it.
        unsafe { place.cast::<*mut c_char>().write(libc::strdup(text.as_ptr())) };
        Some(())
    }
}

#[test]
fn no_hint_can_write_a_pointer_or_a_length() {
    let info: &mut abi::Info = Box::leak(Box::new(c_abi::zeroed()));
    // SAFETY: it is zeroed, and leaked.
    let hints = unsafe {
        Hints::new(Record::at((&raw mut *info).cast(), &abi::Info::LAYOUT, (2, 0)).unwrap())
    };
    let written = abi::Info::LAYOUT.fields.iter().map(|(name, ..)| *name).filter(|name| {
        hints.set_integer(&[], name, 1).or(hints.set_text(&[], name, c"text")).is_some()
    });
    assert_eq!(Vec::from_iter(written), ["caps", "mode", "addr_format"]);
}

//! What every FFI module needs: C structs that tests can hold against the real headers, and safe
//! places for a library to write them.
#![expect(unsafe_code)]

use std::{
    ffi::{CStr, c_char},
    ops::{Deref, DerefMut},
};

use crate::model::{Reading, Reason};

/// A type for which every bit pattern, all zeros included, is a value.
///
/// # Safety
///
/// That must be so.
pub unsafe trait Plain: Sized {
    const IS_POINTER: bool = false;
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        // SAFETY: every bit pattern is a number.
        unsafe impl Plain for $type {}
    )*};
}
plain!(u8, i8, u16, u32, i32, u64, usize);
// SAFETY: an array has no bits but its elements'.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}
// SAFETY: every bit pattern is a raw pointer, if not one that may be followed.
unsafe impl<T> Plain for *mut T {
    const IS_POINTER: bool = true;
}

/// How a struct is laid out here, under the names that its header uses.
pub struct Layout {
    pub c_name: &'static str,
    pub size: usize,
    /// Each field's name, offset and size.
    pub fields: &'static [(&'static str, usize, usize)],
    /// For each field, whether it is a pointer.
    pub pointers: &'static [bool],
}

impl Layout {
    pub fn is_pointer(&self, field: &str) -> bool {
        self.fields.iter().zip(self.pointers).any(|((name, ..), &is_one)| is_one && *name == field)
    }
}

/// Declares C structs, each with its `LAYOUT`. A field that starts with `_` stands for any run of
/// fields that we do not read.
macro_rules! c_structs {
    ($(
        $(#[$attribute:meta])*
        struct $name:ident = $c_name:literal { $($field:ident: $type:ty,)* }
    )*) => {$(
        $(#[$attribute])*
        #[doc(alias = $c_name)]
        #[repr(C)]
        pub struct $name {
            $(pub $field: $type,)*
        }

        // SAFETY: the bounds make every field plain, and padding is never read.
        unsafe impl $crate::sources::c_abi::Plain for $name
        where $($type: $crate::sources::c_abi::Plain,)* {}

        impl $name {
            pub const LAYOUT: $crate::sources::c_abi::Layout = $crate::sources::c_abi::Layout {
                c_name: $c_name,
                size: size_of::<Self>(),
                fields: &[$((stringify!($field), std::mem::offset_of!(Self, $field), size_of::<$type>()),)*],
                pointers: &[$(<$type as $crate::sources::c_abi::Plain>::IS_POINTER,)*],
            };
        }
    )*};
}
pub(crate) use c_structs;

/// A zeroed `T` on the heap with room behind it, since vendors enlarge structs without notice.
pub struct Out<T>(Box<Roomy<T>>);

#[repr(C)]
struct Roomy<T> {
    value: T,
    as_much_again: T,
    a_page: [u8; 4096],
}

impl<T: Plain> Out<T> {
    /// The bytes that a library may write.
    pub const ROOM: usize = size_of::<Roomy<T>>();

    pub fn zeroed() -> Self {
        // SAFETY: `T` is plain, so zeros are a value of every field.
        Self(unsafe { Box::new_zeroed().assume_init() })
    }

    /// Valid for writes to the spare room too.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        (&raw mut *self.0).cast()
    }
}

impl<T> Deref for Out<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<T> DerefMut for Out<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0.value
    }
}

pub fn zeroed<T: Plain>() -> T {
    // SAFETY: `T` is plain.
    unsafe { std::mem::zeroed() }
}

/// The text in a C character array, which may lack its NUL.
pub fn text(array: &[u8]) -> String {
    let end = array.iter().position(|&byte| byte == 0).unwrap_or(array.len());
    String::from_utf8_lossy(&array[..end]).into_owned()
}

/// Libraries leave a text blank, or write `N/A`, when they have none.
pub fn filled(text: &str) -> Reading<String> {
    match text.trim() {
        "" | "N/A" => Err(Reason::Unknown.because("the library leaves it blank")),
        text => Ok(text.into()),
    }
}

/// A copy of the text that a library points at.
///
/// # Safety
///
/// `start` must be null or a C string.
pub unsafe fn text_at(start: *const c_char) -> Option<String> {
    // SAFETY: the caller vouches for it.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned())
}

/// Reads from a struct, if the call that should have filled it succeeded.
pub fn field<S, T>(filled: &Reading<Out<S>>, read: impl FnOnce(&S) -> Reading<T>) -> Reading<T> {
    read(filled.as_ref().map_err(Clone::clone)?)
}

/// An unsigned integer of up to eight bytes, on a little-endian machine.
pub fn integer(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

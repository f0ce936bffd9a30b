//! Calls into libur_loader (ur_api.h).
#![expect(unsafe_code)]

use std::{
    ffi::{CStr, c_char, c_void},
    ptr::null_mut,
};

use crate::sources::{
    c_abi,
    call::{CallError, call},
    library::Library,
};

const ALL_DEVICE_TYPES: u32 = 2;
/// More handles or bytes than this means that the count is garbage.
const MAX_COUNT: usize = 1 << 20;
/// Written past by an adapter that takes a property for wider than it is.
const SPARE_BYTES: usize = 256;

/// As the loader has it.
pub type Raw = usize;

/// One that the loader gave out, with what it is a handle of. It is opaque, and never shown.
#[derive(Clone, Copy)]
pub struct Handle(Raw, Family);

impl Handle {
    /// What a property that refers to it holds.
    pub fn number(self) -> u64 {
        self.0 as u64
    }

    /// Null for a handle of another family, which the loader refuses.
    fn if_of(self, family: Family) -> Raw {
        if self.1.get_info == family.get_info { self.0 } else { 0 }
    }
}

/// The functions that read and name the properties of one kind of handle.
#[derive(Clone, Copy)]
pub struct Family {
    get_info: &'static str,
    print_info: Printer,
    pub prefix: &'static str,
}

const CONFIG: Family = Family {
    get_info: "urLoaderConfigGetInfo",
    print_info: Printer("urPrintLoaderConfigInfo"),
    prefix: "UR_LOADER_CONFIG_INFO_",
};
pub const ADAPTER: Family = Family {
    get_info: "urAdapterGetInfo",
    print_info: Printer("urPrintAdapterInfo"),
    prefix: "UR_ADAPTER_INFO_",
};
pub const PLATFORM: Family = Family {
    get_info: "urPlatformGetInfo",
    print_info: Printer("urPrintPlatformInfo"),
    prefix: "UR_PLATFORM_INFO_",
};
pub const DEVICE: Family = Family {
    get_info: "urDeviceGetInfo",
    print_info: Printer("urPrintDeviceInfo"),
    prefix: "UR_DEVICE_INFO_",
};

/// One of the `urPrint*` functions that name an enum's value.
#[derive(Clone, Copy)]
pub struct Printer(&'static str);

pub const ADAPTER_BACKEND: Printer = Printer("urPrintAdapterBackend");
pub const PLATFORM_BACKEND: Printer = Printer("urPrintPlatformBackend");
pub const BACKEND: Printer = Printer("urPrintBackend");

pub struct Loader {
    pub library: Library,
    /// Until 2025.2, `urPlatformGet` took an array of adapters.
    takes_adapter_array: bool,
}

impl Loader {
    /// `None` if the loader's ABI cannot be told. Its file name and versions are the same on both sides of the
    /// change, but it can print the parameters of the function that changed.
    pub fn identify(library: Library) -> Option<Self> {
        type Print = unsafe extern "C" fn(*const *const u64, *mut u8, usize, *mut usize) -> u32;
        let (zero, mut text, mut needed) = (0u64, [0; 1024], 0);
        let parameters = [&raw const zero; 8];
        // SAFETY: either struct is up to five pointers to parameters, which are all null or zero here.
        let result = unsafe {
            library.function::<Print>("urPrintPlatformGetParams")?(
                parameters.as_ptr(),
                text.as_mut_ptr(),
                text.len(),
                &mut needed,
            )
        };
        let text = c_abi::text(&text);
        let takes_adapter_array =
            match (result, text.contains("NumAdapters"), text.matches(" = ").count()) {
                (0, true, 5) => true,
                (0, false, 4) => false,
                _ => return None,
            };
        Some(Self { library, takes_adapter_array })
    }

    /// Starts the loader with a layer, and gives its configuration.
    pub fn init(&self, layer: &CStr) -> Result<Handle, CallError> {
        let mut config = 0;
        // SAFETY: these signatures have not changed, and `config` is the loader's own.
        unsafe {
            call!(self.library, "urLoaderConfigCreate", &mut config => *mut Raw)?;
            call!(self.library, "urLoaderConfigEnableLayer", config => Raw, layer.as_ptr() => *const c_char)?;
            call!(self.library, "urLoaderInit", 0 => u32, config => Raw)?;
        }
        Ok(Handle(config, CONFIG))
    }

    pub fn adapters(&self) -> Result<Vec<Handle>, CallError> {
        // SAFETY: `list` passes null, or room for that many handles.
        list(ADAPTER, |room, handles, count| unsafe {
            call!(self.library, "urAdapterGet", room => u32, handles => *mut Raw, count => *mut u32)
        })
    }

    pub fn platforms(&self, adapter: Handle) -> Result<Vec<Handle>, CallError> {
        let adapter = adapter.if_of(ADAPTER);
        // SAFETY: `identify` has told the signature, and `list` passes null or room for that many handles.
        list(PLATFORM, |room, handles, count| unsafe {
            if self.takes_adapter_array {
                call!(self.library, "urPlatformGet", &adapter => *const Raw, 1 => u32, room => u32, handles => *mut Raw, count => *mut u32)
            } else {
                call!(self.library, "urPlatformGet", adapter => Raw, room => u32, handles => *mut Raw, count => *mut u32)
            }
        })
    }

    pub fn devices(&self, platform: Handle) -> Result<Vec<Handle>, CallError> {
        // SAFETY: `list` passes null, or room for that many handles.
        list(DEVICE, |room, handles, count| unsafe {
            call!(self.library, "urDeviceGet", platform.if_of(PLATFORM) => Raw, ALL_DEVICE_TYPES => u32, room => u32, handles => *mut Raw, count => *mut u32)
        })
    }

    /// A property's bytes. With no `size`, the loader is asked for it.
    pub fn info(
        &self,
        Handle(handle, family): Handle,
        property: u32,
        size: Option<usize>,
    ) -> Result<Vec<u8>, CallError> {
        // SAFETY: each family's getter has this signature, and is told the room that `value` has.
        let get = |room: usize, value: *mut u64, needed: *mut usize| unsafe {
            call!(self.library, family.get_info, handle => Raw, property => u32, room => usize, value.cast() => *mut c_void, needed => *mut usize)
        };
        let mut needed = size.unwrap_or_default();
        if size.is_none() {
            get(0, null_mut(), &mut needed)?;
        }
        let needed = needed.min(MAX_COUNT);
        let mut words = vec![0u64; (needed + SPARE_BYTES) / 8];
        // Fetching nothing is an error to the loader.
        if needed > 0 {
            get(needed, words.as_mut_ptr(), null_mut())?;
        }
        Ok(words.iter().flat_map(|word| word.to_ne_bytes()).take(needed).collect())
    }

    /// What this loader calls a property, or `None` if it has no such one.
    pub fn label(&self, family: Family, property: u32) -> Option<String> {
        Some(self.print(family.print_info, property)?.strip_prefix(family.prefix)?.into())
    }

    /// The name of an enum's value.
    pub fn print(&self, Printer(function): Printer, value: u32) -> Option<String> {
        type Print = unsafe extern "C" fn(u32, *mut u8, usize, *mut usize) -> u32;
        let (mut text, mut needed) = ([0; 256], 0);
        // SAFETY: every printer of an enum has this signature, and is told the room that `text` has.
        let result = unsafe {
            self.library.function::<Print>(function)?(
                value,
                text.as_mut_ptr(),
                text.len(),
                &mut needed,
            )
        };
        Some(c_abi::text(&text)).filter(|name| result == 0 && name.starts_with("UR_"))
    }

    /// Results were renumbered once, so only the loader can name them.
    pub fn result_name(&self, error: CallError) -> String {
        match error.status {
            Some(number) => self
                .print(Printer("urPrintResult"), number)
                .unwrap_or_else(|| format!("result {number}")),
            None => "no such function".into(),
        }
    }

    pub fn describe(&self, error: CallError) -> String {
        format!("{} gave {}", error.function, self.result_name(error))
    }
}

fn list(
    family: Family,
    call: impl Fn(u32, *mut Raw, *mut u32) -> Result<(), CallError>,
) -> Result<Vec<Handle>, CallError> {
    let mut count = 0;
    call(0, null_mut(), &mut count)?;
    let mut handles = vec![0; (count as usize).min(MAX_COUNT)];
    if !handles.is_empty() {
        call(handles.len() as u32, handles.as_mut_ptr(), null_mut())?;
    }
    Ok(handles.into_iter().filter(|&raw| raw != 0).map(|raw| Handle(raw, family)).collect())
}

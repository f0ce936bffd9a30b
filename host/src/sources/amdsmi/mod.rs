//! AMD SMI's view of AMD's devices.

pub mod abi;
mod condition;
mod ffi;
mod gpu;
mod nic;
mod release;
mod status;

use self::{
    ffi::{Domain, Getter, Processor, Smi},
    release::Release,
};
use super::{
    Access, Part, Settings, Sink, Source,
    c_abi::{self, Out, Plain},
    library::{LibrarySpec, rocm_folders},
};
use crate::model::{Absence, Cause, Fault, PciAddress, Reading, Reason};

pub static SOURCE: Source = Source {
    name: "amdsmi",
    library: Some(LIBRARY),
    takes_hints: false,
    access: Access::Free,
    parts: &[
        Part { kinds: gpu::kinds, open: gpu::open },
        Part { kinds: nic::kinds, open: nic::open },
    ],
};

const LIBRARY: LibrarySpec = LibrarySpec {
    source: "amdsmi",
    title: "AMD SMI",
    // Debian 13 numbers generation 24 as 0.
    sonames: &[
        "libamd_smi.so.27",
        "libamd_smi.so.26",
        "libamd_smi.so.25",
        "libamd_smi.so.24",
        "libamd_smi.so.0",
        "libamd_smi.so",
    ],
    anchor: "amdsmi_init",
    folders: rocm_folders,
    statuses: status::STATUSES,
};

/// An initialised library, and its processors of one domain.
struct Started {
    smi: Smi,
    release: Release,
    /// Each with the name of its socket.
    processors: Vec<(Reading<String>, Processor)>,
}

impl Started {
    fn get<T: Plain>(&self, getter: Getter<T>, processor: Processor) -> Reading<Out<T>> {
        Ok(self.smi.get(getter, processor)?)
    }
}

fn load(settings: &Settings, sink: &mut Sink) -> Result<Smi, Fault> {
    LIBRARY.open(settings, sink).map(Smi)
}

fn start(smi: Smi, domain: Domain, sink: &mut Sink) -> Result<Started, Fault> {
    // Asked before `amdsmi_init` where that works, so that a library that dies in it has a version.
    let early = smi.version().ok().map(|version| accept(version, sink)).transpose()?;
    sink.activity("in amdsmi_init");
    smi.init(domain).map_err(status::fault)?;
    let release = match early {
        Some(release) => release,
        None => accept(smi.version().map_err(status::fault)?, sink)?,
    };

    sink.activity("while listing its sockets");
    let mut processors = Vec::new();
    for socket in smi.sockets().map_err(status::fault)? {
        let name = smi.socket_name(socket).map_err(Into::into);
        match smi.processors(socket, domain) {
            Ok(found) => {
                processors.extend(found.into_iter().map(|processor| (name.clone(), processor)))
            }
            Err(error) => sink.warn(format!("skipping a socket: {error}")),
        }
    }
    Ok(Started { smi, release, processors })
}

/// Refuses a library whose structs are not known.
fn accept([generation, minor, patch]: [u32; 3], sink: &mut Sink) -> Result<Release, Fault> {
    let version = format!("{generation}.{minor}.{patch}");
    sink.version(&version);
    Release::of(generation, minor).ok_or_else(|| {
        (Cause::Unsupported.because(format!("AMD SMI {version} has an unknown ABI")))
            .advising("choose a version from 24.5 to 27 with --lib, or use a newer probe-host")
    })
}

/// From `amdsmi_bdf_t`, which has the domain above the 16 bits of bus, device and function.
fn address(bdf: u64) -> Reading<String> {
    number(bdf, u64::MAX)
        .and_then(|bdf| number(bdf, 0))
        .and_then(|_| {
            u32::try_from(bdf >> 16).map_err(|_| Reason::Malformed.because("no such domain"))
        })
        .map(|domain| PciAddress::new(domain, bdf as u16).to_string())
}

fn text(array: &[u8]) -> Reading<String> {
    c_abi::filled(&c_abi::text(array))
}

/// The library marks a missing integer with all ones.
fn number<T: PartialEq + Into<u64>>(value: T, all_ones: T) -> Reading<u64> {
    if value == all_ones { Err(no_value()) } else { Ok(value.into()) }
}

fn no_value() -> Absence {
    Reason::Unknown.because("AMD SMI has no value for it")
}

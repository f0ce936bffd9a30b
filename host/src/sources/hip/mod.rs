//! The devices of AMD's HIP runtime.

pub mod abi;
mod ffi;

use self::ffi::{Properties, Runtime};
use super::{
    Message, Opened, Part, Session, Settings, Sink, Source,
    library::{LibrarySpec, rocm_folders},
    system::{PciAddress, rocm},
};
use crate::inventory::{Cause, Fault, Question, Reading, Reason, kind};

pub static SOURCE: Source = Source {
    name: "hip",
    library: Some(LIBRARY),
    takes_hints: false,
    parts: &[Part { kinds: || vec![&DEVICE], open }],
};

const LIBRARY: LibrarySpec = LibrarySpec {
    source: "hip",
    title: "the HIP runtime",
    sonames: &["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"],
    anchor: "hipGetDeviceCount",
    folders: rocm_folders,
};

/// Before this, the properties had a layout that is not known here.
const OLDEST_MAJOR: i32 = 5;

kind! {
    /// A GPU, or a partition of one, that HIP programs can use.
    DEVICE = "hip-device", fn rows(runtime: &Runtime, index: i32, properties: &Reading<Properties>) {
        /// The number that `hipSetDevice` takes.
        index: u64, Configuration = positive_or_zero(index);
        /// Whether a program that chooses no device gets this one.
        is_default: bool, Configuration = runtime.default_device().map(|default| default == index).map_err(Into::into);
        /// Its PCI address, with the number of the partition in place of the function.
        pci_address: String, Configuration = pci_address(runtime, index);
        /// The name that it is sold under.
        name: String, Configuration = properties.clone().and_then(|it| filled(it.name));
        /// What to compile for, as in `gfx90a:sramecc+:xnack-`.
        target: String, Configuration = properties.clone().and_then(|it| filled(it.target));
        /// The chip's revision, as compilers count it.
        asic_revision: u64, Configuration = properties.clone().and_then(|it| positive_or_zero(it.asic_revision));
        /// Its global memory.
        memory: u64 ["bytes"], Configuration = properties.clone().map(|it| it.memory);
        /// The shared memory that a block can have.
        shared_memory_per_block: u64 ["bytes"], Configuration = properties.clone().map(|it| it.shared_memory);
        /// Its level 2 cache.
        l2_cache_size: u64 ["bytes"], Configuration = properties.clone().and_then(|it| positive(it.l2_cache));
        /// The threads in a wavefront.
        wavefront_size: u64, Configuration = properties.clone().and_then(|it| positive(it.wavefront_size));
        /// The threads that a block can have.
        max_threads_per_block: u64, Configuration = properties.clone().and_then(|it| positive(it.max_threads));
        /// Its compute units, or on RDNA its pairs of them.
        multiprocessors: u64, Configuration = properties.clone().and_then(|it| positive(it.multiprocessors));
        /// Its highest clock.
        max_clock: u64 ["kHz"], Configuration = properties.clone().and_then(|it| positive(it.clock));
        /// Whether it shares the host's memory.
        is_integrated: bool, Configuration = properties.clone().map(|it| it.is_integrated);
    }
}

struct Hip {
    runtime: Runtime,
    device_count: i32,
}

fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    rocm::prepare(settings, sink)?;
    let runtime = Runtime(LIBRARY.open(settings, sink)?);
    sink.activity("while starting");
    if let Ok(number) = runtime.version() {
        let major = number / 10_000_000;
        let version = format!("{major}.{}.{}", number / 100_000 % 100, number % 100_000);
        sink.send(Message::Version(version.clone()));
        if major < OLDEST_MAJOR {
            return Err(Cause::Unsupported
                .because(format!("HIP {version} is too old; use {OLDEST_MAJOR}.0 or later")));
        }
    }
    let device_count = match runtime.device_count() {
        Ok(count) => count,
        Err(error) => match rocm::obstacle(settings) {
            Some(fault) => return Err(fault),
            None if error.is_no_device() => 0,
            None => {
                return Err(Cause::Failed
                    .because(format!("{error}; see what `probe-host run agent-info` says")));
            }
        },
    };
    Ok(Box::new(Hip { runtime, device_count }))
}

impl Session for Hip {
    fn answer(&mut self, _: &Question, sink: &mut Sink) -> Result<(), Fault> {
        for index in 0..self.device_count {
            sink.activity(format!("while reading device {index}"));
            let properties = self.runtime.properties(index).map_err(Into::into);
            sink.object(DEVICE.object(
                format!("device/{index}"),
                None,
                rows(&self.runtime, index, &properties),
            ));
        }
        Ok(())
    }
}

fn pci_address(runtime: &Runtime, index: i32) -> Reading<String> {
    let text = runtime.bus_id(index)?;
    let garbled = |()| Reason::Malformed.because(format!("HIP gives {text:?} as a PCI address"));
    Ok(text.parse::<PciAddress>().map_err(garbled)?.to_string())
}

fn filled(text: String) -> Reading<String> {
    Some(text)
        .filter(|text| !text.is_empty())
        .ok_or_else(|| Reason::Unknown.because("HIP leaves it blank"))
}

fn positive_or_zero(number: i32) -> Reading<u64> {
    u64::try_from(number).map_err(|_| Reason::Unknown.because(format!("HIP gives {number}")))
}

fn positive(number: i32) -> Reading<u64> {
    super::system::known(positive_or_zero(number)?, &[0])
}

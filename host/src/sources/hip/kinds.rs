//! The attributes of HIP's devices.

use super::ffi::{Properties, Runtime};
use crate::{
    model::{PciAddress, Reading, Reason, kind},
    sources::{c_abi::filled, system::known},
};

kind! {
    /// A GPU, or a partition of one, that HIP programs can use.
    DEVICE = "hip-device", named ["HIP device {pci_address}"], fn device(runtime: &Runtime, index: i32, properties: &Reading<Properties>) {
        /// The number that `hipSetDevice` takes.
        index: u64, Configuration = positive_or_zero(index);
        /// Whether a program that chooses no device gets this one.
        is_default: bool, Configuration = runtime.default_device().map(|default| default == index).map_err(Into::into);
        /// Its PCI address, with the number of the partition in place of the function.
        pci_address: String, Configuration + Function = pci_address(runtime, index);
        /// The name that it is sold under.
        name: String, Configuration = properties.clone().and_then(|it| filled(&it.name));
        /// What to compile for, as in `gfx90a:sramecc+:xnack-`.
        target: String, Configuration = properties.clone().and_then(|it| filled(&it.target));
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

fn pci_address(runtime: &Runtime, index: i32) -> Reading<String> {
    let text = runtime.bus_id(index)?;
    let garbled = |()| Reason::Malformed.because(format!("HIP gives {text:?} as a PCI address"));
    Ok(text.parse::<PciAddress>().map_err(garbled)?.to_string())
}

fn positive_or_zero(number: i32) -> Reading<u64> {
    u64::try_from(number).map_err(|_| Reason::Unknown.because(format!("HIP gives {number}")))
}

fn positive(number: i32) -> Reading<u64> {
    known(positive_or_zero(number)?, &[0])
}

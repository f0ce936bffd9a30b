//! Calls into libamd_smi.
#![expect(unsafe_code)]

use std::{ffi::c_void, marker::PhantomData, ptr::null_mut};

use super::abi;
use crate::sources::{
    c_abi::{self, Out, Plain},
    call::{CallError, call},
    library::Library,
};

/// More sockets, processors or counters than this means that the count is garbage.
const MAX_COUNT: u32 = 1 << 16;

#[derive(Clone, Copy)]
pub struct Socket(*mut c_void);

#[derive(Clone, Copy)]
pub struct Processor(*mut c_void);

/// Which devices a process asks about, as the flag for `amdsmi_init`.
#[derive(Clone, Copy, PartialEq)]
pub struct Domain(u64);

pub const GPUS: Domain = Domain(2);
pub const NICS: Domain = Domain(16);
const NIC_PROCESSOR_TYPE: u32 = 7;
const VRAM_MEMORY_TYPE: u32 = 0;

/// A function that takes a processor and fills a `T`. Only this module can pair names with types.
pub struct Getter<T>(&'static str, PhantomData<T>);

const fn getter<T>(name: &'static str) -> Getter<T> {
    Getter(name, PhantomData)
}

pub const NIC_ASIC: Getter<abi::NicAsic> = getter("amdsmi_get_nic_asic_info");
pub const NIC_BUS: Getter<abi::NicBus> = getter("amdsmi_get_nic_bus_info");
pub const NIC_DRIVER: Getter<abi::NicDriver> = getter("amdsmi_get_nic_driver_info");
pub const NIC_NUMA: Getter<abi::NicNuma> = getter("amdsmi_get_nic_numa_info");
pub const NIC_PORTS: Getter<abi::NicPorts> = getter("amdsmi_get_nic_port_info");
pub const NIC_RDMA_DEVICES: Getter<abi::RdmaDevices> = getter("amdsmi_get_nic_rdma_dev_info");

pub const GPU_ADDRESS: Getter<u64> = getter("amdsmi_get_gpu_device_bdf");
pub const GPU_PCI_ID: Getter<u64> = getter("amdsmi_get_gpu_bdf_id");
pub const GPU_NUMA_NODE: Getter<i32> = getter("amdsmi_get_gpu_topo_numa_affinity");
pub const PCIE: Getter<abi::Pcie> = getter("amdsmi_get_pcie_info");
pub const ECC_BLOCKS: Getter<u64> = getter("amdsmi_get_gpu_ecc_enabled");
pub const ECC_TOTAL: Getter<abi::ErrorCount> = getter("amdsmi_get_gpu_total_ecc_count");
pub const XGMI: Getter<abi::Xgmi> = getter("amdsmi_get_xgmi_info");
pub const XGMI_LINKS: Getter<abi::XgmiLinks> = getter("amdsmi_get_gpu_xgmi_link_status");
pub const BAD_PAGE_LIMIT: Getter<u32> = getter("amdsmi_get_gpu_bad_page_threshold");
pub const ACTIVITY: Getter<abi::Activity> = getter("amdsmi_get_gpu_activity");
pub const VIOLATIONS: Getter<abi::Violations> = getter("amdsmi_get_violation_status");

// Which of these a library fills depends on its release. `Out` has room for any of them.
pub const GPU_ASIC_61: Getter<abi::GpuAsic61> = getter(GPU_ASIC.0);
pub const GPU_ASIC_63: Getter<abi::GpuAsic63> = getter(GPU_ASIC.0);
pub const GPU_ASIC: Getter<abi::GpuAsic> = getter("amdsmi_get_gpu_asic_info");
pub const VRAM_61: Getter<abi::Vram61> = getter(VRAM.0);
pub const VRAM: Getter<abi::Vram> = getter("amdsmi_get_gpu_vram_info");
pub const GPU_DRIVER_61: Getter<abi::GpuDriver61> = getter(GPU_DRIVER.0);
pub const GPU_DRIVER: Getter<abi::GpuDriver> = getter("amdsmi_get_gpu_driver_info");

// Else a getter of one release could have a later library write past the end.
const _: () = assert!(
    Out::<abi::GpuAsic61>::ROOM >= size_of::<abi::GpuAsic>()
        && Out::<abi::GpuAsic63>::ROOM >= size_of::<abi::GpuAsic>()
        && Out::<abi::Vram61>::ROOM >= size_of::<abi::Vram>()
        && Out::<abi::GpuDriver61>::ROOM >= size_of::<abi::GpuDriver>()
);

pub struct Smi(pub Library);

impl Smi {
    pub fn has<T>(&self, getter: Getter<T>) -> bool {
        self.0.has(getter.0)
    }

    /// Before ROCm 6.4 this works only after `init`.
    pub fn version(&self) -> Result<[u32; 3], CallError> {
        let mut version = Out::<abi::Version>::zeroed();
        // SAFETY: the struct has had this size in every release, and has room to grow.
        unsafe {
            call!(self.0, "amdsmi_get_lib_version", version.as_mut_ptr() => *mut abi::Version)
        }?;
        Ok([version.major, version.minor, version.release])
    }

    /// Once for each process: a second call's flags are ignored, and shutting down first doubles the NICs.
    pub fn init(&self, domain: Domain) -> Result<(), CallError> {
        // SAFETY: it takes only flags.
        unsafe { call!(self.0, "amdsmi_init", domain.0 => u64) }
    }

    pub fn sockets(&self) -> Result<Vec<Socket>, CallError> {
        // SAFETY: `list` passes null, or room for `count` handles.
        let handles = list(|count, array| unsafe {
            call!(self.0, "amdsmi_get_socket_handles", count => *mut u32, array => *mut *mut c_void)
        })?;
        Ok(handles.into_iter().map(Socket).collect())
    }

    pub fn socket_name(&self, socket: Socket) -> Result<String, CallError> {
        let mut name = Out::<abi::Text>::zeroed();
        let (length, text) = (name.len(), name.as_mut_ptr().cast());
        // SAFETY: the handle is the library's own, and `text` has room for `length` bytes.
        unsafe {
            call!(self.0, "amdsmi_get_socket_info", socket.0 => *mut c_void, length => usize, text => *mut u8)
        }?;
        Ok(c_abi::text(&*name))
    }

    pub fn processors(&self, socket: Socket, domain: Domain) -> Result<Vec<Processor>, CallError> {
        // SAFETY: the handle is the library's own, and `list` passes null or room for `count` handles.
        let handles = list(|count, array| unsafe {
            // The call by type is missing from some builds, and the plain one never lists NICs.
            if domain == NICS {
                call!(self.0, "amdsmi_get_processor_handles_by_type",
                    socket.0 => *mut c_void, NIC_PROCESSOR_TYPE => u32, array => *mut *mut c_void, count => *mut u32)
            } else {
                call!(self.0, "amdsmi_get_processor_handles",
                    socket.0 => *mut c_void, count => *mut u32, array => *mut *mut c_void)
            }
        })?;
        Ok(handles.into_iter().map(Processor).collect())
    }

    pub fn get<T: Plain>(
        &self,
        getter: Getter<T>,
        processor: Processor,
    ) -> Result<Out<T>, CallError> {
        let mut out = Out::<T>::zeroed();
        // SAFETY: the handle is the library's own, and each `Getter` names a function that fills its type.
        unsafe { call!(self.0, getter.0, processor.0 => *mut c_void, out.as_mut_ptr() => *mut T) }?;
        Ok(out)
    }

    pub fn vram_bytes(&self, gpu: Processor) -> Result<u64, CallError> {
        let mut bytes = 0;
        // SAFETY: the handle is the library's own, and it writes one integer.
        unsafe {
            call!(self.0, "amdsmi_get_gpu_memory_total", gpu.0 => *mut c_void, VRAM_MEMORY_TYPE => u32, &mut bytes => *mut u64)
        }?;
        Ok(bytes)
    }

    pub fn temperature(&self, gpu: Processor, sensor: u32, metric: u32) -> Result<i64, CallError> {
        let mut degrees = 0;
        // SAFETY: the handle is the library's own, and it writes one integer.
        unsafe {
            call!(self.0, "amdsmi_get_temp_metric", gpu.0 => *mut c_void, sensor => u32, metric => u32, &mut degrees => *mut i64)
        }?;
        Ok(degrees)
    }

    pub fn bad_pages(&self, gpu: Processor) -> Result<Vec<abi::BadPage>, CallError> {
        // SAFETY: the handle is the library's own, and `list` passes null or room for `count` entries.
        list(|count, array| unsafe {
            call!(self.0, "amdsmi_get_gpu_bad_page_info", gpu.0 => *mut c_void, count => *mut u32, array => *mut abi::BadPage)
        })
    }

    /// `block` is one bit of [`ECC_BLOCKS`].
    pub fn ecc_count(&self, gpu: Processor, block: u64) -> Result<Out<abi::ErrorCount>, CallError> {
        let mut count = Out::<abi::ErrorCount>::zeroed();
        // SAFETY: the handle is the library's own, and the enum has values above 32 bits.
        unsafe {
            call!(self.0, "amdsmi_get_gpu_ecc_count", gpu.0 => *mut c_void, block => u64, count.as_mut_ptr() => *mut abi::ErrorCount)
        }?;
        Ok(count)
    }

    /// The counters of one port of a NIC's first RDMA device. The library can reach no other device's.
    pub fn rdma_counters(
        &self,
        nic: Processor,
        port_index: u32,
    ) -> Result<Vec<abi::Statistic>, CallError> {
        list(|count, array: *mut abi::Statistic| {
            // SAFETY: the handle is the library's own, and `list` passes null or room for `count` entries.
            unsafe {
                for index in 0..if array.is_null() { 0 } else { *count as usize } {
                    // It leaves the value of an empty counter file unwritten, which must not read as zero.
                    (*array.add(index)).value = UNWRITTEN;
                }
                call!(self.0, "amdsmi_get_nic_rdma_port_statistics",
                    nic.0 => *mut c_void, port_index => u32, count => *mut u32, array => *mut abi::Statistic)
            }
        })
    }
}

/// The value of a counter that the library did not fill in.
pub const UNWRITTEN: u64 = u64::MAX;

/// Asks for the count, then for that many items. The second count can exceed the room given.
fn list<T: Plain>(
    call: impl Fn(*mut u32, *mut T) -> Result<(), CallError>,
) -> Result<Vec<T>, CallError> {
    let mut count = 0;
    call(&mut count, null_mut())?;
    count = count.min(MAX_COUNT);
    let mut items: Vec<T> = (0..count).map(|_| c_abi::zeroed()).collect();
    if count > 0 {
        call(&mut count, items.as_mut_ptr())?;
    }
    items.truncate(count as usize);
    Ok(items)
}

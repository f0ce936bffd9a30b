//! Calls into libnvidia-ml. Each has its full suffix, since a bare name is an older ABI.
#![expect(unsafe_code)]

use std::{
    ffi::c_void,
    marker::PhantomData,
    ptr,
    sync::{Arc, Mutex},
};

use super::{
    abi::{self, FieldValue},
    status::Trouble,
};
use crate::{
    model::{Reading, Reason},
    sources::{
        c_abi::{self, Out, Plain},
        call::{CallError, call},
        library::Library,
    },
    threads::locked,
};

/// Room for the longest of NVML's texts.
type Text = [u8; abi::NVML_DEVICE_NAME_V2_BUFFER_SIZE as usize];
/// A GPU can retire 64 pages.
const ROOM_FOR_PAGES: usize = 1024;

/// A function that takes a device and `N` numbers, and fills a `T`. Only this module can pair names with types.
pub struct Getter<T, const N: usize = 0> {
    name: &'static str,
    /// What a versioned struct must start with, or else 0.
    version: u32,
    filled: PhantomData<T>,
}

const fn getter<T, const N: usize>(name: &'static str) -> Getter<T, N> {
    versioned(name, 0)
}

const fn versioned<T, const N: usize>(name: &'static str, version: u32) -> Getter<T, N> {
    Getter { name, version, filled: PhantomData }
}

/// One that takes a buffer and its length.
pub struct TextGetter(&'static str);
/// One that fills two numbers.
pub struct PairGetter(&'static str);

pub const NAME: TextGetter = TextGetter("nvmlDeviceGetName");
pub const UUID: TextGetter = TextGetter("nvmlDeviceGetUUID");
pub const SERIAL: TextGetter = TextGetter("nvmlDeviceGetSerial");
pub const PART_NUMBER: TextGetter = TextGetter("nvmlDeviceGetBoardPartNumber");
pub const VBIOS: TextGetter = TextGetter("nvmlDeviceGetVbiosVersion");
pub const INFOROM: TextGetter = TextGetter("nvmlDeviceGetInforomImageVersion");
pub const GSP: Getter<Text> = getter("nvmlDeviceGetGspFirmwareVersion");
pub const PCI: Getter<abi::PciInfo> = getter("nvmlDeviceGetPciInfo_v3");
pub const MINOR: Getter<u32> = getter("nvmlDeviceGetMinorNumber");
pub const MODULE_ID: Getter<u32> = getter("nvmlDeviceGetModuleId");
pub const ARCHITECTURE: Getter<u32> = getter("nvmlDeviceGetArchitecture");
pub const COMPUTE_CAPABILITY: PairGetter = PairGetter("nvmlDeviceGetCudaComputeCapability");
pub const VIRTUALIZATION: Getter<u32> = getter("nvmlDeviceGetVirtualizationMode");
pub const PERSISTENCE: Getter<u32> = getter("nvmlDeviceGetPersistenceMode");
pub const COMPUTE_MODE: Getter<u32> = getter("nvmlDeviceGetComputeMode");

pub const MEMORY: Getter<abi::Memory> = versioned("nvmlDeviceGetMemoryInfo_v2", abi::nvmlMemory_v2);
pub const ECC_MODE: PairGetter = PairGetter("nvmlDeviceGetEccMode");
/// By type of error and span of time, and then by place.
pub const ECC_TOTAL: Getter<u64, 2> = getter("nvmlDeviceGetTotalEccErrors");
pub const ECC_COUNT: Getter<u64, 3> = getter("nvmlDeviceGetMemoryErrorCounter");
pub const RETIREMENT_PENDING: Getter<u32> = getter("nvmlDeviceGetRetiredPagesPendingStatus");
pub const SRAM_ERRORS: Getter<abi::SramErrors> =
    versioned("nvmlDeviceGetSramEccErrorStatus", abi::nvmlEccSramErrorStatus_v1);
pub const REPAIRS: Getter<abi::Repairs> =
    versioned("nvmlDeviceGetRepairStatus", abi::nvmlRepairStatus_v1);
pub const UNREPAIRABLE: Getter<abi::Unrepairable> =
    getter("nvmlDeviceGetUnrepairableMemoryFlag_v1");

pub const TEMPERATURE: Getter<u32, 1> = getter("nvmlDeviceGetTemperature");
pub const TEMPERATURE_LIMIT: Getter<u32, 1> = getter("nvmlDeviceGetTemperatureThreshold");
pub const MARGIN: Getter<abi::Margin> =
    versioned("nvmlDeviceGetMarginTemperature", abi::nvmlMarginTemperature_v1);
pub const UTILIZATION: Getter<abi::Utilization> = getter("nvmlDeviceGetUtilizationRates");
pub const POWER: Getter<u32> = getter("nvmlDeviceGetPowerUsage");
pub const POWER_LIMIT: Getter<u32> = getter("nvmlDeviceGetEnforcedPowerLimit");
pub const DEFAULT_POWER_LIMIT: Getter<u32> = getter("nvmlDeviceGetPowerManagementDefaultLimit");
pub const CLOCK: Getter<u32, 1> = getter("nvmlDeviceGetClockInfo");
pub const APPLICATION_CLOCK: Getter<u32, 1> = getter("nvmlDeviceGetApplicationsClock");
pub const MAX_CLOCK: Getter<u32, 1> = getter("nvmlDeviceGetMaxClockInfo");
pub const CLOCK_REASONS: Getter<u64> = getter("nvmlDeviceGetCurrentClocksEventReasons");
pub const OLD_CLOCK_REASONS: Getter<u64> = getter("nvmlDeviceGetCurrentClocksThrottleReasons");
pub const PCIE_WIDTH: Getter<u32> = getter("nvmlDeviceGetCurrPcieLinkWidth");
pub const MAX_PCIE_WIDTH: Getter<u32> = getter("nvmlDeviceGetMaxPcieLinkWidth");
pub const PCIE_GENERATION: Getter<u32> = getter("nvmlDeviceGetCurrPcieLinkGeneration");
pub const MAX_PCIE_GENERATION: Getter<u32> = getter("nvmlDeviceGetMaxPcieLinkGeneration");
pub const PCIE_REPLAYS: Getter<u32> = getter("nvmlDeviceGetPcieReplayCounter");

pub const LINK_IS_ACTIVE: Getter<u32, 1> = getter("nvmlDeviceGetNvLinkState");
pub const PEER_TYPE: Getter<u32, 1> = getter("nvmlDeviceGetNvLinkRemoteDeviceType");
pub const PEER_PCI: Getter<abi::PciInfo, 1> = getter("nvmlDeviceGetNvLinkRemotePciInfo_v2");
pub const FABRIC: Getter<abi::Fabric> =
    versioned("nvmlDeviceGetGpuFabricInfoV", abi::nvmlGpuFabricInfo_v2);
pub const OLD_FABRIC: Getter<abi::OldFabric> = getter("nvmlDeviceGetGpuFabricInfo");
pub const C2C_MODE: Getter<abi::C2cMode> = getter("nvmlDeviceGetC2cModeInfoV");

pub const MIG_MODE: PairGetter = PairGetter("nvmlDeviceGetMigMode");
pub const MAX_MIG_DEVICES: Getter<u32> = getter("nvmlDeviceGetMaxMigDeviceCount");
pub const GPU_INSTANCE_ID: Getter<u32> = getter("nvmlDeviceGetGpuInstanceId");
pub const COMPUTE_INSTANCE_ID: Getter<u32> = getter("nvmlDeviceGetComputeInstanceId");
pub const MIG_ATTRIBUTES: Getter<abi::MigAttributes> = getter("nvmlDeviceGetAttributes_v2");
const MIG_HANDLE: Getter<usize, 1> = getter("nvmlDeviceGetMigDeviceHandleByIndex");

/// The library is safe to call from any thread.
#[derive(Clone)]
pub struct Nvml(pub Arc<Library>);

impl Nvml {
    pub fn init(&self) -> Result<(), CallError> {
        // SAFETY: it takes nothing.
        unsafe { call!(self.0, "nvmlInit_v2") }
    }

    /// This works before `init`. It is CUDA's major version and then the driver's: `12.550.163.01`.
    pub fn version(&self) -> Result<String, CallError> {
        self.text("nvmlSystemGetNVMLVersion")
    }

    pub fn driver_version(&self) -> Result<String, CallError> {
        self.text("nvmlSystemGetDriverVersion")
    }

    /// As in 12020 for 12.2.
    pub fn cuda_version(&self) -> Result<u32, CallError> {
        self.number("nvmlSystemGetCudaDriverVersion_v2")
    }

    pub fn count(&self) -> Result<u32, CallError> {
        self.number("nvmlDeviceGetCount_v2")
    }

    pub fn device(&self, index: u32) -> Result<Device, CallError> {
        let mut handle = ptr::null_mut::<c_void>();
        // SAFETY: it takes an index and writes one pointer.
        unsafe {
            call!(self.0, "nvmlDeviceGetHandleByIndex_v2", index => u32, &mut handle => *mut *mut c_void)
        }?;
        let handle = handle.expose_provenance();
        Ok(Device { library: self.0.clone(), handle, watch: Arc::default() })
    }

    fn text(&self, function: &'static str) -> Result<String, CallError> {
        let mut text = Out::<Text>::zeroed();
        let (length, start) = (text.len() as u32, text.as_mut_ptr().cast());
        // SAFETY: both callers name a function that takes a buffer and its length.
        unsafe { call!(self.0, function, start => *mut u8, length => u32) }?;
        Ok(c_abi::text(&*text))
    }

    fn number(&self, function: &'static str) -> Result<u32, CallError> {
        let mut number = 0;
        // SAFETY: both callers name a function that writes one integer of 32 bits.
        unsafe { call!(self.0, function, &mut number => *mut u32) }?;
        Ok(number)
    }
}

/// A GPU or a MIG instance.
#[derive(Clone)]
pub struct Device {
    library: Arc<Library>,
    /// The library's pointer, which only the library follows.
    handle: usize,
    watch: Arc<Mutex<Watch>>,
}

/// What all threads know of one GPU.
#[derive(Default)]
struct Watch {
    latest_call: &'static str,
    trouble: Trouble,
}

/// As [`call!`], with the device as the first argument.
macro_rules! ask {
    ($device:expr, $name:expr $(, $argument:expr => $type:ty)*) => {
        $device.watched($name, |handle| call!($device.library, $name, handle => *mut c_void $(, $argument => $type)*))
    };
}

impl Device {
    pub fn trouble(&self) -> Trouble {
        locked(&self.watch).trouble
    }

    /// From now on the library is not called for it.
    pub fn give_up(&self) {
        locked(&self.watch).trouble = Trouble::Hung;
    }

    pub fn latest_call(&self) -> &'static str {
        locked(&self.watch).latest_call
    }

    pub fn get<T: Plain>(&self, getter: Getter<T>) -> Reading<Out<T>> {
        self.get_by(getter, [])
    }

    pub fn get_by<T: Plain, const N: usize>(
        &self,
        Getter { name, version, .. }: Getter<T, N>,
        numbers: [u32; N],
    ) -> Reading<Out<T>> {
        const { assert!(N <= 3) };
        let mut filled = Out::<T>::zeroed();
        let out = filled.as_mut_ptr();
        // SAFETY: `Out` has room for the version, and each `Getter` names a function of this shape.
        unsafe {
            out.cast::<u32>().write_unaligned(version);
            match numbers[..] {
                [] => ask!(self, name, out => *mut T),
                [a] => ask!(self, name, a => u32, out => *mut T),
                [a, b] => ask!(self, name, a => u32, b => u32, out => *mut T),
                [a, b, c, ..] => ask!(self, name, a => u32, b => u32, c => u32, out => *mut T),
            }
        }?;
        Ok(filled)
    }

    pub fn number(&self, getter: Getter<u32>) -> Reading<u64> {
        self.number_by(getter, [])
    }

    pub fn number_by<T: Plain + Copy + Into<u64>, const N: usize>(
        &self,
        getter: Getter<T, N>,
        numbers: [u32; N],
    ) -> Reading<u64> {
        Ok((*self.get_by(getter, numbers)?).into())
    }

    pub fn text(&self, TextGetter(name): TextGetter) -> Reading<String> {
        let mut text = Out::<Text>::zeroed();
        let (length, start) = (text.len() as u32, text.as_mut_ptr().cast());
        // SAFETY: each `TextGetter` names a function that takes a buffer and its length.
        unsafe { ask!(self, name, start => *mut u8, length => u32) }?;
        c_abi::filled(&c_abi::text(&*text))
    }

    pub fn pair(&self, PairGetter(name): PairGetter) -> Reading<[u32; 2]> {
        let [mut first, mut second] = [0; 2];
        // SAFETY: each `PairGetter` names a function that writes two integers of 32 bits.
        unsafe { ask!(self, name, &mut first => *mut u32, &mut second => *mut u32) }?;
        Ok([first, second])
    }

    /// For correctable errors, for uncorrectable ones, whether any are pending, and whether one failed.
    pub fn remapped_rows(&self) -> Reading<[u32; 4]> {
        let mut numbers = [0; 4];
        let [a, b, c, d] = numbers.each_mut().map(ptr::from_mut);
        // SAFETY: it writes four integers.
        unsafe {
            ask!(self, "nvmlDeviceGetRemappedRows", a => *mut u32, b => *mut u32, c => *mut u32, d => *mut u32)
        }?;
        Ok(numbers)
    }

    pub fn retired_pages(&self, cause: u32) -> Reading<u64> {
        let (mut count, mut lists) = (ROOM_FOR_PAGES as u32, [[0u64; ROOM_FOR_PAGES]; 2]);
        let [addresses, times] = lists.each_mut().map(|list| list.as_mut_ptr());
        // SAFETY: both lists have room for `count` entries.
        unsafe {
            ask!(self, "nvmlDeviceGetRetiredPages_v2", cause => u32, &mut count => *mut u32, addresses => *mut u64, times => *mut u64)
        }?;
        Ok(count.into())
    }

    /// Of every sort. With no room for their list, NVML gives only their number.
    pub fn processes(&self) -> Reading<u64> {
        let count = |name| {
            let (mut count, list) = (0, ptr::null_mut());
            self.watched(name, |handle| {
                // SAFETY: each takes the room in the list, which is none, and the list.
                let outcome = unsafe { call!(self.library, name, handle => *mut c_void, &mut count => *mut u32, list => *mut c_void) };
                outcome.or_else(|it| if it.status == Some(abi::NVML_ERROR_INSUFFICIENT_SIZE) { Ok(()) } else { Err(it) })
            })?;
            Ok(u64::from(count))
        };
        let others = [
            "nvmlDeviceGetGraphicsRunningProcesses_v3",
            "nvmlDeviceGetMPSComputeRunningProcesses_v3",
        ];
        let others = others.into_iter().map(|it| super::or_if_unsupported(count(it), || Ok(0)));
        [count("nvmlDeviceGetComputeRunningProcesses_v3")].into_iter().chain(others).sum()
    }

    pub fn inforom_is_valid(&self) -> Reading<bool> {
        let (name, mut is_valid) = ("nvmlDeviceValidateInforom", true);
        self.watched(name, |handle| {
            // SAFETY: it takes only the device.
            let outcome = unsafe { call!(self.library, name, handle => *mut c_void) };
            is_valid =
                outcome.err().and_then(|it| it.status) != Some(abi::NVML_ERROR_CORRUPTED_INFOROM);
            outcome.or_else(|error| if is_valid { Err(error) } else { Ok(()) })
        })?;
        Ok(is_valid)
    }

    pub fn mig_instance(&self, index: u32) -> Reading<Self> {
        Ok(Self { handle: *self.get_by(MIG_HANDLE, [index])?, ..self.clone() })
    }

    /// Of the whole GPU.
    pub fn fields<const N: usize>(&self, ids: [u32; N]) -> [Reading<i128>; N] {
        let values = self.scoped_fields(ids.map(|id| (id, 0)));
        std::array::from_fn(|index| values[index].clone())
    }

    /// In one call, by id and scope. A link's scope is its number.
    pub fn scoped_fields(
        &self,
        fields: impl IntoIterator<Item = (u32, u32)>,
    ) -> Vec<Reading<i128>> {
        // An entry that the library leaves alone must not read as a zero.
        let blank = |(id, scope)| FieldValue {
            fieldId: id,
            scopeId: scope,
            nvmlReturn: abi::NVML_ERROR_NOT_SUPPORTED,
            ..c_abi::zeroed()
        };
        let mut entries = Vec::from_iter(fields.into_iter().map(blank));
        if entries.is_empty() {
            return Vec::new();
        }
        let (count, start) = (entries.len() as i32, entries.as_mut_ptr());
        // SAFETY: there are `count` entries.
        let outcome = unsafe { ask!(self, FIELD_VALUES, count => i32, start => *mut FieldValue) };
        entries.iter().map(|entry| outcome.clone().and_then(|()| self.value_of(entry))).collect()
    }

    /// The call succeeds though entries fail, and types differ by field.
    fn value_of(&self, entry: &FieldValue) -> Reading<i128> {
        CallError::check(FIELD_VALUES, Some(entry.nvmlReturn), self.library.statuses)?;
        Ok(match entry.valueType {
            abi::NVML_VALUE_TYPE_UNSIGNED_SHORT => (entry.value as u16).into(),
            abi::NVML_VALUE_TYPE_UNSIGNED_INT => (entry.value as u32).into(),
            abi::NVML_VALUE_TYPE_SIGNED_INT => (entry.value as i32).into(),
            abi::NVML_VALUE_TYPE_SIGNED_LONG_LONG => (entry.value as i64).into(),
            abi::NVML_VALUE_TYPE_UNSIGNED_LONG | abi::NVML_VALUE_TYPE_UNSIGNED_LONG_LONG => {
                entry.value.into()
            }
            _ => {
                return Err(Reason::Malformed
                    .because(format!("NVML's field {} is no integer", entry.fieldId)));
            }
        })
    }

    fn watched(
        &self,
        name: &'static str,
        call: impl FnOnce(*mut c_void) -> Result<(), CallError>,
    ) -> Reading<()> {
        match &mut *locked(&self.watch) {
            Watch { trouble: Trouble::Hung, latest_call } => {
                return Err(Reason::Failed.because(format!("a GPU hangs in {latest_call}")));
            }
            watch => watch.latest_call = name,
        }
        let outcome = call(ptr::with_exposed_provenance_mut(self.handle));
        let mut watch = locked(&self.watch);
        if watch.trouble == Trouble::None {
            watch.trouble =
                outcome.err().and_then(|it| Trouble::shown_by(it.status?)).unwrap_or_default();
        }
        Ok(outcome?)
    }
}

const FIELD_VALUES: &str = "nvmlDeviceGetFieldValues";

//! A GPU's memory, its errors and its repairs.

use std::{fs, os::unix::fs::MetadataExt};

use super::{
    Gpu,
    abi::{
        self, NVML_AGGREGATE_ECC as FOR_LIFE, NVML_MEMORY_ERROR_TYPE_CORRECTED as CORRECTED,
        NVML_MEMORY_ERROR_TYPE_UNCORRECTED as UNCORRECTED, NVML_MEMORY_LOCATION_DRAM as DRAM,
        NVML_MEMORY_LOCATION_SRAM as SRAM, NVML_VOLATILE_ECC as SINCE_LOAD,
    },
    ffi::{self, Device},
    or_if_unsupported,
};
use crate::{
    model::{Object, Reading, Reason, kind},
    sources::c_abi::{Out, field},
};

kind! {
    /// The memory of an `nvml-gpu`. A count is since the driver loaded or the GPU was reset, unless it is for the GPU's life.
    MEMORY = "nvml-memory", since "1.1", fn rows(
        device: &Device,
        sizes: &Reading<Out<abi::Memory>>,
        ecc_mode: &Reading<[u32; 2]>,
        remapped: &Reading<[u32; 4]>
    ) {
        /// All of it.
        total: u64 ["bytes"], Configuration = field(sizes, |it| Ok(it.total));
        /// What the driver and the firmware keep.
        reserved: u64 ["bytes"], State + Drifts = field(sizes, |it| Ok(it.reserved));
        /// What programs use.
        used: u64 ["bytes"], State + Drifts = field(sizes, |it| Ok(it.used));
        /// Whether ECC is on.
        ecc_mode: bool, Configuration = ecc_mode.clone().map(|[now, _]| now != 0);
        /// Whether it will be after a reboot.
        pending_ecc_mode: bool, Configuration = ecc_mode.clone().map(|[_, pending]| pending != 0);
        /// ECC errors that were corrected.
        ecc_correctable: u64, Counter = total(device, CORRECTED, SINCE_LOAD);
        /// ECC errors that could not be.
        ecc_uncorrectable: u64, Counter = total(device, UNCORRECTED, SINCE_LOAD);
        /// Corrected errors in DRAM.
        dram_correctable: u64, Counter = device.number_by(ffi::ECC_COUNT, [CORRECTED, SINCE_LOAD, DRAM]);
        /// Uncorrectable errors in DRAM.
        dram_uncorrectable: u64, Counter = device.number_by(ffi::ECC_COUNT, [UNCORRECTED, SINCE_LOAD, DRAM]);
        /// Corrected errors in SRAM.
        sram_correctable: u64, Counter = device.number_by(ffi::ECC_COUNT, [CORRECTED, SINCE_LOAD, SRAM]);
        /// Uncorrectable errors in SRAM.
        sram_uncorrectable: u64, Counter = device.number_by(ffi::ECC_COUNT, [UNCORRECTED, SINCE_LOAD, SRAM]);
        /// All corrected errors, for life.
        lifetime_ecc_correctable: u64, Counter = total(device, CORRECTED, FOR_LIFE);
        /// All uncorrectable errors, for life. A repair does not clear them.
        lifetime_ecc_uncorrectable: u64, Counter = total(device, UNCORRECTED, FOR_LIFE);
        /// Corrected errors in DRAM, for life.
        lifetime_dram_correctable: u64, Counter = device.number_by(ffi::ECC_COUNT, [CORRECTED, FOR_LIFE, DRAM]);
        /// Uncorrectable errors in DRAM, for life.
        lifetime_dram_uncorrectable: u64, Counter = device.number_by(ffi::ECC_COUNT, [UNCORRECTED, FOR_LIFE, DRAM]);
        /// Corrected errors in SRAM, for life.
        lifetime_sram_correctable: u64, Counter = device.number_by(ffi::ECC_COUNT, [CORRECTED, FOR_LIFE, SRAM]);
        /// Uncorrectable errors in SRAM, for life.
        lifetime_sram_uncorrectable: u64, Counter = device.number_by(ffi::ECC_COUNT, [UNCORRECTED, FOR_LIFE, SRAM]);
        /// Rows that spares have replaced after correctable errors, for life. From Ampere on.
        remapped_correctable: u64, Counter = remapped.clone().map(|it| it[0].into());
        /// The same after uncorrectable errors.
        remapped_uncorrectable: u64, Counter = remapped.clone().map(|it| it[1].into());
        /// Whether a row waits for a reset to be replaced.
        remap_is_pending: bool, State = remapped.clone().map(|it| it[2] != 0);
        /// Whether a row could not be replaced.
        remap_has_failed: bool, State = remapped.clone().map(|it| it[3] != 0);
        /// Pages that were taken out of use after correctable errors, for life. Before Ampere.
        retired_correctable: u64, Counter = device.retired_pages(abi::NVML_PAGE_RETIREMENT_CAUSE_MULTIPLE_SINGLE_BIT_ECC_ERRORS);
        /// The same after uncorrectable errors.
        retired_uncorrectable: u64, Counter = device.retired_pages(abi::NVML_PAGE_RETIREMENT_CAUSE_DOUBLE_BIT_ECC_ERROR);
        /// Whether a page waits for a reset to be taken out of use.
        retirement_is_pending: bool, State = device.number(ffi::RETIREMENT_PENDING).map(|it| it != 0);
    }
}

kind! {
    /// What an `nvml-gpu` says of itself only slowly, or only to root.
    DIAGNOSIS = "nvml-diagnosis", since "1.1", fn diagnosis_rows(device: &Device, processes: &Reading<u64>) {
        /// Whether its SRAM has had so many uncorrectable errors that NVIDIA takes the card back.
        sram_is_worn_out: bool, State = device.get(ffi::SRAM_ERRORS).map(|it| it.bThresholdExceeded != 0);
        /// Whether a memory channel or a processor waits for a reset to be replaced by a spare.
        repair_is_pending: bool, State = device.get(ffi::REPAIRS).map(|it| it.bChannelRepairPending | it.bTpcRepairPending != 0);
        /// Whether its memory has an error that no repair can mend. From Hopper on.
        memory_is_unrepairable: bool, State = device.get(ffi::UNREPAIRABLE).map(|it| it.bUnrepairableMemory != 0);
        /// Whether its InfoROM passes its checksum.
        inforom_is_valid: bool, State = device.inforom_is_valid();
        /// The processes that use it. One that both computes and draws counts twice. A container sees too few, and gets no count.
        processes: u64, State + Drifts = processes.clone();
        /// The memory that is in use, if no process is.
        memory_without_process: u64 ["bytes"], State + Drifts = memory_without_process(device, processes);
    }
}

pub(super) fn read(gpu: &Gpu) -> Vec<Object> {
    let it = &gpu.device;
    gpu.detail(
        &MEMORY,
        rows(it, &it.get(ffi::MEMORY), &it.pair(ffi::ECC_MODE), &it.remapped_rows()),
    )
}

pub(super) fn diagnosis(gpu: &Gpu) -> Vec<Object> {
    gpu.detail(&DIAGNOSIS, diagnosis_rows(&gpu.device, &processes(&gpu.device)))
}

/// NVML leaves out the processes of other namespaces.
fn processes(device: &Device) -> Reading<u64> {
    /// The kernel's fixed number for the first namespace.
    const NODES_OWN: u64 = 0xefff_fffc;
    if !fs::metadata("/proc/self/ns/pid").is_ok_and(|it| it.ino() == NODES_OWN) {
        return Err(
            Reason::Unknown.because("only some of the node's processes can be seen from here")
        );
    }
    device.processes()
}

/// The processes are counted again, since a job may have started meanwhile.
fn memory_without_process(device: &Device, processes: &Reading<u64>) -> Reading<u64> {
    let is_idle = |count| {
        if count == 0 { Ok(()) } else { Err(Reason::Unknown.because("a process uses the GPU")) }
    };
    is_idle(processes.clone()?)?;
    let used = device.get(ffi::MEMORY)?.used;
    is_idle(device.processes()?).map(|()| used)
}

fn total(device: &Device, error_type: u32, span: u32) -> Reading<u64> {
    let count = |place| device.number_by(ffi::ECC_COUNT, [error_type, span, place]);
    let sum = || Ok(count(DRAM)?.saturating_add(count(SRAM)?));
    or_if_unsupported(device.number_by(ffi::ECC_TOTAL, [error_type, span]), sum)
}

//! AMD GPUs.

use super::{
    Started, abi,
    condition::{self, CONDITION, THROTTLING},
    ffi::{self, Processor},
    no_value, number,
    release::{Asic, Driver, Vram},
};
use crate::{
    model::{Choice, Fault, Kind, Question, Reading, kind},
    sources::{
        Opened, Session, Settings, Sink,
        c_abi::{Out, field},
        system::{self, rocm},
    },
};

const XGMI_LINK_DOWN: u32 = 0;
const XGMI_LINK_UP: u32 = 1;

kind! {
    /// A GPU, or a partition of one. Partitions after the first lack much of this.
    GPU = "gpu", named ["AMD SMI GPU {pci_address}"], fn gpu_rows(
        started: &Started,
        gpu: Processor,
        index: u64,
        asic: &Reading<Asic>,
        vram: &Reading<Vram>,
        driver: &Reading<Driver>
    ) {
        /// The number that `amd-smi` gives it.
        index: u64, Configuration = Ok(index);
        /// Its PCI address, with the number of the partition in place of the function.
        pci_address: String, Configuration + Function = started.address(gpu);
        /// The name that it is sold under.
        name: String, Configuration = asic.clone().and_then(|asic| asic.name);
        /// The chip's PCI id.
        device_id: u64, Configuration + Hexadecimal = asic.clone().and_then(|asic| asic.device_id);
        /// The chip's PCI revision.
        revision: u64, Configuration = asic.clone().and_then(|asic| asic.revision);
        /// The chip's serial number.
        serial_number: String, Identity = asic.clone().and_then(|asic| asic.serial);
        /// Its socket on an OAM baseboard.
        oam_id: u64, Configuration = asic.clone().and_then(|asic| asic.oam_id);
        /// Its compute units.
        compute_units: u64, Configuration = asic.clone().and_then(|asic| asic.compute_units);
        /// Its video memory.
        vram_size: u64 ["bytes"], Configuration = started.smi.vram_bytes(gpu).map_err(Into::into).and_then(|size| number(size, 0));
        /// `HBM3`, `GDDR6` and so on.
        vram_type: Choice, Configuration = vram.clone().and_then(|vram| vram.memory_type);
        /// Who made that memory.
        vram_vendor: String, Configuration = vram.clone().and_then(|vram| vram.vendor);
        /// The driver's name.
        driver: String, Configuration = driver.clone().and_then(|driver| driver.name);
        /// The driver's version.
        driver_version: String, Configuration = driver.clone().and_then(|driver| driver.version);
        /// Its NUMA node.
        numa_node: u64, Configuration = started.get(ffi::GPU_NUMA_NODE, gpu).and_then(|node| u64::try_from(*node).map_err(|_| no_value()));
        /// The id of the GPUs that xGMI joins it to, in 16 hexadecimal digits.
        hive_id: String, Identity = field(&started.get(ffi::XGMI, gpu), |xgmi| count(xgmi.xgmi_hive_id).and_then(|id| number(id, 0)))
            .map(|id| format!("{id:016x}"));
    }
}

kind! {
    /// How a `gpu` is doing. Reading this asks its firmware.
    STATUS = "gpu-status", fn status_rows(
        pcie: &Reading<Out<abi::Pcie>>,
        ecc: &Reading<Out<abi::ErrorCount>>,
        xgmi: &Reading<Out<abi::XgmiLinks>>,
        xgmi_errors: &Reading<Out<abi::ErrorCount>>
    ) {
        /// The speed that its PCIe link runs at.
        link_speed: f64 ["GT/s"], State = field(pcie, |pcie| speed(pcie.pcie_metric.pcie_speed));
        /// The lanes that the link uses.
        link_width: u64 ["lanes"], State = field(pcie, |pcie| width(pcie.pcie_metric.pcie_width));
        /// The link's highest speed.
        max_link_speed: f64 ["GT/s"], Configuration = field(pcie, |pcie| speed(pcie.pcie_static.max_pcie_speed));
        /// The link's lanes.
        max_link_width: u64 ["lanes"], Configuration = field(pcie, |pcie| width(pcie.pcie_static.max_pcie_width));
        /// Packets sent again on the link.
        link_replays: u64, Counter = field(pcie, |pcie| count(pcie.pcie_metric.pcie_replay_count));
        /// ECC errors that were corrected, since the driver loaded.
        ecc_correctable: u64, Counter = field(ecc, |ecc| count(ecc.correctable_count));
        /// ECC errors that could not be.
        ecc_uncorrectable: u64, Counter = field(ecc, |ecc| count(ecc.uncorrectable_count));
        /// ECC errors in data that has not been used yet.
        ecc_deferred: u64, Counter = field(ecc, |ecc| count(ecc.deferred_count));
        /// Its xGMI links that are up. The library counts them all only if it sees eight GPUs.
        xgmi_links_up: u64, State = field(xgmi, |xgmi| links(xgmi, XGMI_LINK_UP));
        /// Those that are down, not counting disabled ones. With fewer GPUs, at least so many, and never 0.
        xgmi_links_down: u64, State = field(xgmi, |xgmi| links(xgmi, XGMI_LINK_DOWN));
        /// Of its corrected errors, those on its xGMI links.
        xgmi_correctable: u64, Counter = field(xgmi_errors, |it| count(it.correctable_count));
        /// The same of its uncorrectable ones.
        xgmi_uncorrectable: u64, Counter = field(xgmi_errors, |it| count(it.uncorrectable_count));
    }
}

pub fn kinds() -> Vec<&'static Kind> {
    vec![&GPU, &STATUS, &CONDITION, &THROTTLING]
}

pub fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    system::refuse_exclusions(settings, &[rocm::DRIVER])?;
    let smi = super::load(settings, sink)?;
    Ok(Box::new(Gpus(super::start(smi, ffi::GPUS, sink)?)))
}

struct Gpus(Started);

impl Session for Gpus {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        let started = &self.0;
        for (index, &(_, gpu)) in (0..).zip(&started.processors) {
            let id = format!("gpu/{index}");
            sink.activity(format!("while reading GPU {index}"));
            if question.kind == GPU.name {
                let rows = gpu_rows(
                    started,
                    gpu,
                    index,
                    &started.asic(gpu),
                    &started.vram(gpu),
                    &started.driver(gpu),
                );
                sink.object(GPU.object(id, None, rows));
            } else if !question.covers(Some(&id)) {
                continue;
            } else if question.kind == STATUS.name {
                let (pcie, xgmi) = (started.get(ffi::PCIE, gpu), started.get(ffi::XGMI_LINKS, gpu));
                sink.object(STATUS.detail_of(
                    &id,
                    status_rows(&pcie, &ecc(started, gpu), &xgmi, &xgmi_errors(started, gpu)),
                ));
            } else if started.address(gpu).is_ok_and(|address| address.ends_with(".0")) {
                sink.object(if question.kind == CONDITION.name {
                    CONDITION.detail_of(&id, condition::condition(started, gpu))
                } else {
                    THROTTLING.detail_of(&id, condition::throttling(started, gpu))
                });
            }
        }
        Ok(())
    }
}

/// The library adds up the blocks that it can read, and so gives zero errors if it can read none.
fn ecc(started: &Started, gpu: Processor) -> Reading<Out<abi::ErrorCount>> {
    let blocks = number(*started.get(ffi::ECC_BLOCKS, gpu)?, 0)?;
    // The lowest is the memory's, if that has ECC.
    started.smi.ecc_count(gpu, 1 << blocks.trailing_zeros())?;
    started.get(ffi::ECC_TOTAL, gpu)
}

/// Not by `amdsmi_gpu_xgmi_error_status`, since the driver clears that count as it is read.
fn xgmi_errors(started: &Started, gpu: Processor) -> Reading<Out<abi::ErrorCount>> {
    number(*started.get(ffi::ECC_BLOCKS, gpu)? & abi::XGMI_BLOCK, 0)?;
    Ok(started.smi.ecc_count(gpu, abi::XGMI_BLOCK)?)
}

fn count(value: u64) -> Reading<u64> {
    number(value, u64::MAX)
}

fn width(lanes: u16) -> Reading<u64> {
    number(lanes, u16::MAX).and_then(|lanes| number(lanes, 0))
}

/// In MT/s, though some headers say GT/s. Old releases widen a 16-bit "unknown" without keeping it all ones.
fn speed(megatransfers: u32) -> Reading<f64> {
    match megatransfers {
        2500 | 5000 | 8000 | 16_000 | 32_000 | 64_000 | 128_000 => {
            Ok(f64::from(megatransfers) / 1000.0)
        }
        _ => Err(no_value()),
    }
}

fn links(xgmi: &abi::XgmiLinks, wanted: u32) -> Reading<u64> {
    let links = xgmi
        .status
        .get(..xgmi.total_links as usize)
        .filter(|links| !links.is_empty())
        .ok_or_else(no_value)?;
    let count = links.iter().filter(|&&status| status == wanted).count() as u64;
    // It looks at no more of the firmware's slots than it sees GPUs, so of the rest it says nothing.
    let is_known = links.len() == xgmi.status.len() || wanted == XGMI_LINK_DOWN && count > 0;
    is_known.then_some(count).ok_or_else(no_value)
}

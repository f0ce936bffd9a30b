//! Errors in the GPUs' memory, and their repair. Totals for a GPU's life outlive the repair, and are left alone.

use probe_host_sdk::{
    catalogue::{
        amdsmi::{gpu_condition, gpu_status},
        nvml::{nvml_diagnosis, nvml_memory},
    },
    output::Status::{Fail, Warn},
};

use super::{NO_GPU, UNREAD_GPUS};
use crate::{
    counters::{self, Baseline, Since},
    node::Node,
    readings::{AmdGpu, NvidiaGpu},
    subject::Stake,
    symptoms::{RESET, RETURN, Symptoms},
    verdict::Verdict,
};

/// Azure's node checks have these two.
const MANY_CORRECTED: u64 = 20_000_000;
const MANY_CORRECTED_IN_SRAM: u64 = 10_000;
/// DCGM has these two.
const MANY_REMAPPED_ROWS: u64 = 512;
const MOST_RETIRED_PAGES: u64 = 63;

const AMD_RESET: &str = "reset the GPU, see `amd-smi bad-pages`, and replace it if this recurs";

pub fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(if node.gpus.is_empty() { NO_GPU } else { UNREAD_GPUS });
    let gpus = node.amd().judged(verdict);
    if !gpus.is_empty() {
        let baseline = Baseline::of(gpu_status::KIND, Since::Faults, node, verdict);
        gpus.iter().for_each(|gpu| amd(gpu, baseline.as_ref(), verdict));
    }
    let baseline = Baseline::of_later(nvml_memory::KIND, Since::Faults, node);
    for gpu in node.nvidia().judged(Stake::ADDED, verdict) {
        nvidia(gpu, baseline.as_ref(), verdict);
    }
}

fn amd(gpu: &AmdGpu, baseline: Option<&Baseline>, verdict: &mut Verdict) {
    let (mut symptoms, count) = (Symptoms::default(), |key| gpu.condition.get(key));
    if let Some(pages @ 1..) = count(gpu_condition::UNRETIRED_PAGES) {
        symptoms.add(Fail, format!("{pages} bad pages could not be taken out of use"), AMD_RESET);
    }
    let limit = count(gpu_condition::BAD_PAGE_LIMIT);
    if let Some((pages, limit)) =
        count(gpu_condition::BAD_PAGES).zip(limit).filter(|(pages, limit)| pages >= limit)
    {
        symptoms.add(Fail, format!("{pages} bad pages, where the driver allows {limit}"), RETURN);
    }
    if let Some(pages @ 1..) = count(gpu_condition::PENDING_PAGES) {
        symptoms.add(Warn, format!("{pages} bad pages wait to be taken out of use"), AMD_RESET);
    }
    let (status, key) = (gpu.status.0.as_ref(), gpu_status::ECC_UNCORRECTABLE);
    let errors = status.and_then(|it| counters::new_errors(baseline, it, key.name));
    if let Some((count @ 1.., since)) = errors {
        symptoms.add(Fail, format!("{count} uncorrectable ECC errors {since}"), AMD_RESET);
    }
    match errors {
        _ if symptoms.report(&gpu.name, "none", verdict) => {}
        Some((_, since)) => verdict.ok(&gpu.name, format!("none {since}")),
        None if gpu.in_smi.is_none() => verdict.unknown(&gpu.name, "AMD SMI does not see it"),
        None => verdict.lacks(&gpu.name, status, key),
    }
}

fn nvidia(gpu: &NvidiaGpu, baseline: Option<&Baseline>, verdict: &mut Verdict) {
    let (mut symptoms, memory) = (Symptoms::default(), &gpu.memory);
    let new = |key: &str| counters::new_errors(baseline, memory.0.as_ref()?, key);
    symptoms.add_if(
        memory.get(nvml_memory::REMAP_HAS_FAILED),
        Fail,
        "a row could not be remapped",
        RETURN,
    );
    let is_worn_out = gpu.diagnosis.get(nvml_diagnosis::SRAM_IS_WORN_OUT);
    symptoms.add_if(is_worn_out, Fail, "its SRAM has exceeded NVIDIA's error limit", RETURN);
    let retired = [nvml_memory::RETIRED_CORRECTABLE, nvml_memory::RETIRED_UNCORRECTABLE];
    if let pages @ MOST_RETIRED_PAGES.. =
        retired.iter().filter_map(|&key| memory.get(key)).fold(0, u64::saturating_add)
    {
        symptoms.add(Fail, format!("{pages} pages are retired, and no more can be"), RETURN);
    }
    let errors = new(nvml_memory::ECC_UNCORRECTABLE.name)
        .or_else(|| new(nvml_memory::DRAM_UNCORRECTABLE.name));
    if let Some((count @ 1.., since)) = errors {
        symptoms.add(Fail, format!("{count} uncorrectable ECC errors {since}"), RESET);
    }

    symptoms.add_if(
        memory.get(nvml_memory::REMAP_IS_PENDING),
        Warn,
        "a row waits to be remapped",
        RESET,
    );
    symptoms.add_if(
        memory.get(nvml_memory::RETIREMENT_IS_PENDING),
        Warn,
        "a page waits to be retired",
        RESET,
    );
    symptoms.add_if(
        gpu.diagnosis.get(nvml_diagnosis::REPAIR_IS_PENDING),
        Warn,
        "a repair is pending",
        RESET,
    );
    if let Some(rows @ MANY_REMAPPED_ROWS..) = memory.get(nvml_memory::REMAPPED_UNCORRECTABLE) {
        symptoms.add(Warn, format!("{rows} rows are remapped"), RETURN);
    }
    for (key, place, many) in [
        (nvml_memory::ECC_CORRECTABLE, "", MANY_CORRECTED),
        (nvml_memory::SRAM_CORRECTABLE, " in SRAM", MANY_CORRECTED_IN_SRAM),
    ] {
        if let Some((count, since)) = new(key.name).filter(|(count, _)| *count > many) {
            symptoms.add(Warn, format!("{count} corrected ECC errors{place} {since}"), RESET);
        }
    }
    match errors {
        _ if symptoms.report(&gpu.name, "none", verdict) => {}
        Some((_, since)) => verdict.ok(&gpu.name, format!("none {since}")),
        None => verdict.lacks(gpu.name.added(), memory.0.as_ref(), nvml_memory::ECC_UNCORRECTABLE),
    }
}

//! Errors in the GPUs' memory, and their repair. Totals for a GPU's life outlive the repair, and are left alone.

use probe_host_sdk::{
    catalogue::{
        amdsmi::{gpu_condition, gpu_status},
        nvml::{nvml_diagnosis, nvml_memory},
    },
    output::Status::{Fail, Warn},
};

use super::{NO_GPU, UNREAD_GPUS, logged_faults};
use crate::{
    counters::{self, Baseline, Since, counted},
    node::Node,
    readings::{AmdGpu, NvidiaGpu},
    subject::Subject,
    symptoms::{RESET, RETURN, Symptoms},
    verdict::Verdict,
};

/// Azure's node checks have these two.
const MANY_CORRECTED: u64 = 20_000_000;
const MANY_CORRECTED_IN_SRAM: u64 = 10_000;
/// DCGM has these two.
const MANY_REMAPPED_ROWS: u64 = 512;
const MOST_RETIRED_PAGES: u64 = 63;

/// One for each call of NVML's that the rules go by.
const NVIDIA_MEMORY_KEYS: &[&str] = &[
    nvml_memory::ECC_UNCORRECTABLE.name,
    nvml_memory::ECC_CORRECTABLE.name,
    nvml_memory::SRAM_CORRECTABLE.name,
    nvml_memory::REMAP_HAS_FAILED.name,
    nvml_memory::RETIRED_CORRECTABLE.name,
    nvml_memory::RETIRED_UNCORRECTABLE.name,
    nvml_memory::RETIREMENT_IS_PENDING.name,
];
const NVIDIA_DIAGNOSIS_KEYS: &[&str] = &[
    nvml_diagnosis::SRAM_IS_WORN_OUT.name,
    nvml_diagnosis::REPAIR_IS_PENDING.name,
    nvml_diagnosis::MEMORY_IS_UNREPAIRABLE.name,
];

const CONTAINED: &str = "reset the GPU when it is idle; return the card if this recurs";
const AMD_RESET: &str = "reset the GPU, see `amd-smi bad-pages`, and replace it if this recurs";

/// A GPU with no count of errors is skipped, unless an identical GPU has one.
pub fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(if node.gpus.is_empty() { NO_GPU } else { UNREAD_GPUS });
    let gpus = node.amd().judged(verdict);
    if !gpus.is_empty() {
        let baseline = Baseline::of(gpu_status::KIND, Since::Faults, node, verdict);
        let counts = |it: &&AmdGpu| it.status.get(gpu_status::ECC_UNCORRECTABLE).is_some();
        for gpu in &gpus {
            amd(gpu, baseline.as_ref(), verdict);
            if !counts(gpu) && gpus.iter().any(|it| it.model == gpu.model && counts(it)) {
                verdict.lacks(&gpu.name, gpu.status.0.as_ref(), gpu_status::ECC_UNCORRECTABLE);
            }
        }
    }
    let baseline = Baseline::of_later(nvml_memory::KIND, Since::Faults, node);
    for gpu in node.nvidia().judged(verdict) {
        nvidia(gpu, baseline.as_ref(), verdict);
        let counts = |it: &NvidiaGpu| it.memory.get(nvml_memory::ECC_UNCORRECTABLE).is_some();
        if !counts(gpu) && node.nvidia().like(gpu).any(counts) {
            verdict.lacks(&gpu.name, gpu.memory.0.as_ref(), nvml_memory::ECC_UNCORRECTABLE);
        }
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
        symptoms.add(
            Fail,
            format!("{} {since}", counted(count, "uncorrectable ECC error")),
            AMD_RESET,
        );
    }
    verdict.could_read(&gpu.name, status, &[key.name]);
    let keys = [gpu_condition::BAD_PAGES.name, gpu_condition::BAD_PAGE_LIMIT.name];
    verdict.could_read(&gpu.name, gpu.condition.0.as_ref(), &keys);
    conclude(&gpu.name, symptoms, errors.map(|(_, since)| since), verdict);
}

/// `since` says from when its errors were counted, if they were.
fn conclude(gpu: &Subject, symptoms: Symptoms, since: Option<&str>, verdict: &mut Verdict) {
    match since {
        _ if symptoms.report(gpu, "none", verdict) => {}
        Some(since) => verdict.ok(gpu, format!("none {since}")),
        None => verdict.skip_part("the GPU has no ECC, or has it turned off"),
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
    let is_unrepairable = gpu.diagnosis.get(nvml_diagnosis::MEMORY_IS_UNREPAIRABLE);
    symptoms.add_if(is_unrepairable, Fail, "its memory cannot be repaired", RETURN);
    let retired = [nvml_memory::RETIRED_CORRECTABLE, nvml_memory::RETIRED_UNCORRECTABLE];
    if let pages @ MOST_RETIRED_PAGES.. =
        retired.iter().filter_map(|&key| memory.get(key)).fold(0, u64::saturating_add)
    {
        symptoms.add(Fail, format!("{pages} pages are retired, and no more can be"), RETURN);
    }
    let errors = new(nvml_memory::ECC_UNCORRECTABLE.name)
        .or_else(|| new(nvml_memory::DRAM_UNCORRECTABLE.name));
    if let Some((count @ 1.., since)) = errors {
        let observed = format!("{} {since}", counted(count, "uncorrectable ECC error"));
        let is_contained = gpu.asks_for_recovery() != Some(true)
            && gpu.address.is_some_and(logged_faults::are_errors_contained);
        if is_contained {
            symptoms.add(Warn, observed + ", which the driver has contained", CONTAINED);
        } else {
            symptoms.add(Fail, observed, RESET);
        }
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
    verdict.could_read(&gpu.name, memory.0.as_ref(), NVIDIA_MEMORY_KEYS);
    verdict.could_read(&gpu.name, gpu.diagnosis.0.as_ref(), NVIDIA_DIAGNOSIS_KEYS);
    conclude(&gpu.name, symptoms, errors.map(|(_, since)| since), verdict);
}

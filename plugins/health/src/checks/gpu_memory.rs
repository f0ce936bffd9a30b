//! **Fails** if:
//!
//! - A GPU has had an uncorrectable ECC error since the driver loaded. With `--since`, only errors after the baseline
//!   count.
//! - A memory row could not be remapped, or NVML says that the memory cannot be repaired.
//! - A bad page could not be retired, or no more pages can be retired. For an NVIDIA GPU, that is at 63 retired pages.
//! - SRAM errors have passed NVIDIA's threshold.
//!
//! **Warns** if:
//!
//! - A memory repair is waiting for a GPU reset.
//! - More than 512 MiB of an NVIDIA GPU is in use, and no process has it. That is judged only where all of the node's
//!   processes can be seen, and so not in most containers.
//! - An uncorrectable error was contained (Xid 94), and the driver asks for no reset.
//! - An NVIDIA GPU has 512 or more rows remapped for uncorrectable errors. This is DCGM's threshold.
//! - An NVIDIA GPU has more than 20 million corrected errors, or more than 10,000 in SRAM. These are the thresholds of
//!   Azure's node checks.
//!
//! A card that a plugin describes is judged by its [roles](write-a-check.md#roles), here and in `gpu-slowdown` and `firmware`.
//!
//! **Ignores** smaller numbers of corrected errors, and completed repairs. It also ignores a GPU's lifetime totals, because
//! those remain after a repair.
//!
//! **Codes:** `uncorrectable`, `contained`, `repair-failed`, `repair-pending`, `worn-out`, `many-remapped-rows`,
//! `many-corrected`, `held`.

use probe_host_sdk::{sizes, value::Unsigned};

use crate::{logged_faults, prelude::*, reading::Gauge};

pub const CHECK: Check =
    Check::new("gpu-memory", "no uncorrectable ECC error, and no failed or pending repair", judge)
        .lasting(|code| match code {
            "uncorrectable" | "contained" | "many-corrected" => Lifetime::Counted,
            _ => Lifetime::Present,
        })
        .of_hardware(|_| true);

/// Azure's node checks have these two.
const MANY_CORRECTED: u64 = 20_000_000;
const MANY_CORRECTED_IN_SRAM: u64 = 10_000;
/// DCGM has these two.
const MANY_REMAPPED_ROWS: u64 = 512;
const MOST_RETIRED_PAGES: u64 = 63;

/// An idle GPU shows a few MiB.
const MOST_WITHOUT_PROCESS: u64 = 512 << 20;
const CONTAINED: &str = "reset the GPU when it is idle; return the card if this recurs";

/// A GPU with no count of errors is skipped, unless an identical GPU has one.
fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(if node.gpus.is_empty() { NO_GPU } else { UNREAD_GPUS });
    let baseline = Baseline::since(Since::Faults, node);
    let new = |it: Gauge<Unsigned>| counters::new_errors(baseline.as_ref(), it.object?, it.key);
    for (library, gpu) in node.judged(Topic::Memory, verdict) {
        let (mut symptoms, it) = (failed_repairs(gpu), &gpu.memory);
        let errors = new(it.uncorrectable).or_else(|| new(it.uncorrectable_in_dram));
        // `gpu-links` tells of those.
        let of_links = new(gpu.links.uncorrectable).map_or(0, |it| it.0);
        let errors = errors.map(|(count, since)| (count.saturating_sub(of_links), since));
        if let Some((count @ 1.., since)) = errors {
            let observed = format!("{} {since}", counted(count, "uncorrectable ECC error"));
            if gpu.recovery.request.is_none()
                && gpu.address.is_some_and(logged_faults::are_errors_contained)
            {
                symptoms.add(
                    "contained",
                    Warn,
                    observed + ", which the driver has contained",
                    CONTAINED,
                );
            } else {
                symptoms.add("uncorrectable", Fail, observed, it.way_to_reset);
            }
        }
        pending_repairs(gpu, &mut symptoms);
        // Linux keeps its own files in the memory of a GPU on C2C.
        let is_the_gpus_alone = gpu.links.has_cpu_links.get() != Some(true) && !gpu.is_split();
        if let Some(bytes) =
            it.without_process.get().filter(|it| *it > MOST_WITHOUT_PROCESS && is_the_gpus_alone)
        {
            symptoms.add(
                "held",
                Warn,
                format!("{} is in use, and no process has the GPU", sizes::shown(bytes as f64)),
                it.way_to_reset,
            );
        }
        for (counter, place, many) in [
            (it.corrected, "", MANY_CORRECTED),
            (it.corrected_in_sram, " in SRAM", MANY_CORRECTED_IN_SRAM),
        ] {
            if let Some((count, since)) = new(counter).filter(|(count, _)| *count > many) {
                let observed = format!("{count} corrected ECC errors{place} {since}");
                symptoms.add("many-corrected", Warn, observed, it.way_to_reset);
            }
        }
        gpu.needs(
            &[&it.uncorrectable, &it.corrected, &it.corrected_in_sram, &it.remap_has_failed],
            verdict,
        );
        gpu.needs(&[&it.retired[0], &it.retired[1], &it.retirement_is_pending], verdict);
        gpu.needs(&[&it.sram_is_worn_out, &it.repair_is_pending, &it.is_unrepairable], verdict);
        gpu.needs(&[&it.bad_pages, &it.bad_page_limit], verdict);
        match errors {
            _ if symptoms.report(&gpu.name, "none", verdict) => {}
            Some((_, since)) => verdict.ok(&gpu.name, format!("none {since}")),
            None => verdict.skip_part("the GPU has no ECC, or has it turned off"),
        }
        let counts = |it: &&Gpu| it.memory.uncorrectable.get().is_some();
        if !counts(&gpu) && library.like(gpu).iter().any(counts) {
            gpu.lacks(&it.uncorrectable, verdict);
        }
    }
}

fn failed_repairs(Gpu { memory: it, .. }: &Gpu) -> Symptoms {
    let mut symptoms = Symptoms::default();
    for (flag, code, observed) in [
        (it.remap_has_failed, "repair-failed", "a row could not be remapped"),
        (it.sram_is_worn_out, "worn-out", "its SRAM has exceeded NVIDIA's error limit"),
        (it.is_unrepairable, "repair-failed", "its memory cannot be repaired"),
    ] {
        symptoms.add_if(flag.get(), code, Fail, observed, RETURN);
    }
    if let Some(pages @ 1..) = it.unretired_pages.get() {
        let observed = format!("{pages} bad pages could not be taken out of use");
        symptoms.add("repair-failed", Fail, observed, it.way_to_reset);
    }
    if let Some((pages, limit)) =
        it.bad_pages.get().zip(it.bad_page_limit.get()).filter(|it| it.0 >= it.1)
    {
        symptoms.add(
            "worn-out",
            Fail,
            format!("{pages} bad pages, where the driver allows {limit}"),
            RETURN,
        );
    }
    if let pages @ MOST_RETIRED_PAGES.. =
        it.retired.iter().filter_map(Gauge::get).fold(0, u64::saturating_add)
    {
        symptoms.add(
            "worn-out",
            Fail,
            format!("{pages} pages are retired, and no more can be"),
            RETURN,
        );
    }
    symptoms
}

fn pending_repairs(Gpu { memory: it, .. }: &Gpu, symptoms: &mut Symptoms) {
    if let Some(pages @ 1..) = it.pending_pages.get() {
        let observed = format!("{pages} bad pages wait to be taken out of use");
        symptoms.add("repair-pending", Warn, observed, it.way_to_reset);
    }
    for (flag, observed) in [
        (it.remap_is_pending, "a row waits to be remapped"),
        (it.retirement_is_pending, "a page waits to be retired"),
        (it.repair_is_pending, "a repair is pending"),
    ] {
        symptoms.add_if(flag.get(), "repair-pending", Warn, observed, it.way_to_reset);
    }
    if let Some(rows @ MANY_REMAPPED_ROWS..) = it.remapped_rows.get() {
        symptoms.add("many-remapped-rows", Warn, format!("{rows} rows are remapped"), RETURN);
    }
}

#[test]
fn an_error_fails_and_a_pending_repair_warns() {
    use nvml_memory::*;
    h100().with(KIND, ECC_UNCORRECTABLE, 1).gives(&CHECK, "fail uncorrectable");
    h100().with(KIND, REMAP_IS_PENDING, true).gives(&CHECK, "warn repair-pending");
}

#[test]
fn memory_that_no_process_has_warns() {
    let with =
        |bytes| h100().with(nvml_diagnosis::KIND, nvml_diagnosis::MEMORY_WITHOUT_PROCESS, bytes);
    with(3 << 30).gives(&CHECK, "warn held");
    with(4 << 20).gives(&CHECK, "");
}

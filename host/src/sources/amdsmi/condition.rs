//! An AMD GPU's heat, its bad pages, and what holds it back.

use super::{Started, abi, ffi, ffi::Processor, no_value, number, release::Release};
use crate::{
    model::{Attribute, Reading, Reason, kind},
    sources::c_abi::{Out, field},
};

kind! {
    /// The heat, the load and the bad pages of a `gpu`. Only a card's first partition has one.
    CONDITION = "gpu-condition", since "1.1", fn condition_rows(started: &Started, gpu: Processor, pages: &Reading<Vec<abi::BadPage>>, activity: &Reading<Out<abi::Activity>>) {
        /// The temperature of its hottest spot.
        temperature: i64 ["°C"], State + Drifts = degrees(started, gpu, abi::HOTSPOT, abi::CURRENT);
        /// Where it slows down.
        max_temperature: i64 ["°C"], Configuration = degrees(started, gpu, abi::HOTSPOT, abi::CRITICAL);
        /// Its memory's temperature.
        memory_temperature: i64 ["°C"], State + Drifts = degrees(started, gpu, abi::VRAM, abi::CURRENT);
        /// Where it slows down for that.
        max_memory_temperature: i64 ["°C"], Configuration = degrees(started, gpu, abi::VRAM, abi::CRITICAL);
        /// How busy its compute units are.
        utilization: u64 ["%"], State + Drifts = field(activity, |it| percent(it.gfx_activity));
        /// How busy its memory's controllers are.
        memory_utilization: u64 ["%"], State + Drifts = field(activity, |it| percent(it.umc_activity));
        /// Pages of memory that have had errors, for life.
        bad_pages: u64, Counter = count(pages, |_| true);
        /// Those that wait to be taken out of use.
        pending_pages: u64, State = count(pages, |status| status == abi::PAGE_PENDING);
        /// Those that could not be.
        unretired_pages: u64, State = count(pages, |status| status == abi::PAGE_UNRESERVABLE);
        /// How many the driver allows. Only root can read it.
        bad_page_limit: u64, Configuration + Drifts = started.get(ffi::BAD_PAGE_LIMIT, gpu).and_then(|it| number(*it, u32::MAX)).and_then(|it| number(it, 0));
    }
}

kind! {
    /// For how much of a tenth of a second a `gpu` was held back. From MI300 and ROCm 7 on. Only a card's first partition has one.
    THROTTLING = "gpu-throttling", since "1.1", fn throttling_rows(violations: &Reading<Out<abi::Violations>>) {
        /// By the board's signal, as when a power supply fails. AMD calls it PROCHOT.
        by_board: u64 ["%"], State + Drifts = field(violations, |it| number(it.per_prochot_thrm, u64::MAX));
        /// By the heat of its chip, its memory or its voltage regulators.
        by_heat: u64 ["%"], State + Drifts = field(violations, |it| {
            let shares = [it.per_socket_thrm, it.per_hbm_thrm, it.per_vr_thrm];
            shares.into_iter().filter(|&share| share != u64::MAX).max().ok_or_else(no_value)
        });
        /// By its power cap, which is normal under load.
        by_power_cap: u64 ["%"], State + Drifts = field(violations, |it| number(it.per_ppt_pwr, u64::MAX));
    }
}

pub(super) fn condition(started: &Started, gpu: Processor) -> Vec<Attribute> {
    let pages = started.smi.bad_pages(gpu).map_err(Into::into);
    condition_rows(started, gpu, &pages, &started.get(ffi::ACTIVITY, gpu))
}

pub(super) fn throttling(started: &Started, gpu: Processor) -> Vec<Attribute> {
    throttling_rows(&if started.release >= Release::Rocm70 {
        started.get(ffi::VIOLATIONS, gpu)
    } else {
        Err(Reason::Unsupported.because("it needs the AMD SMI of ROCm 7"))
    })
}

/// A sensor that is not there reads 0, or all ones in 16 bits.
fn degrees(started: &Started, gpu: Processor, sensor: u32, metric: u32) -> Reading<i64> {
    Some(started.smi.temperature(gpu, sensor, metric)?)
        .filter(|it| (1..200).contains(it))
        .ok_or_else(no_value)
}

/// No value is all ones, in 16 bits or in 32.
fn percent(value: u32) -> Reading<u64> {
    Some(value.into()).filter(|it| *it <= 100).ok_or_else(no_value)
}

fn count(pages: &Reading<Vec<abi::BadPage>>, is_counted: fn(u32) -> bool) -> Reading<u64> {
    Ok(pages.as_ref().map_err(Clone::clone)?.iter().filter(|page| is_counted(page.status)).count()
        as u64)
}

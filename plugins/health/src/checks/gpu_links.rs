//! The links between GPUs, NVLink and xGMI, and those to a Grace CPU.

use probe_host_sdk::{
    Children, Key,
    catalogue::{
        amdsmi::gpu_status,
        nvml::{nvml_fabric, nvml_gpu, nvml_link, nvml_link_errors},
    },
    gpus::nvidia::NvLinks,
    output::Status::{self, Fail, Warn},
    text::shown,
};

use super::{NO_GPU, fail_if, gpu_fabric};
use crate::{
    counters::{self, Baseline, Since},
    limits::{self, Limit},
    node::Node,
    readings::NvidiaGpu,
    subject::{Subject, some_of},
    symptoms::REBOOT,
    unchecked::Obstacle,
    verdict::Verdict,
};

const ADVICE: &str =
    "drain the node and reset its GPUs, or reboot it; if this recurs, reseat or return the card";
const SWITCH_ADVICE: &str =
    "check the kernel log for SXids, and Fabric Manager's log; then reboot the node";
/// A800 and H800 are sold with only so many of their links in use.
const LINKS_OF_A_CUT_DOWN_GPU: usize = 8;

pub fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(if node.gpus.is_empty() { NO_GPU } else { "no GPU shows a link to another" });
    xgmi(node, verdict);
    let gpus = node.nvidia().judged(verdict);
    for &gpu in &gpus {
        c2c(gpu, verdict);
        let is_read = |link| verdict.could_read(&gpu.name, Some(link), &[nvml_link::IS_UP.name]);
        let are_all_read = gpu.links.iter().all(is_read);
        let Some(links) = gpu.nvlinks.as_ref().filter(|_| are_all_read) else { continue };
        match shortfall(node, gpu, links) {
            Some(_) if gpu.identity.is_unreadable(nvml_gpu::MIG_MODE) => {
                verdict.lacks(&gpu.name, Some(&gpu.identity), nvml_gpu::MIG_MODE)
            }
            Some(_) if gpu_fabric::may_be_starting(node, gpu) => {
                let early = Obstacle::new("its NVLinks may still be training");
                verdict.blocked(&gpu.name, early.advising("look again in a few minutes"))
            }
            Some((status, expected, advice)) => {
                verdict.problem(status, &gpu.name, state(links), expected, advice)
            }
            None if links.up > 0 => verdict.ok(&gpu.name, format!("{} NVLinks up", links.up)),
            None => {}
        }
    }
    if let Some(baseline) = Baseline::of_later(nvml_link_errors::KIND, Since::Rates, node) {
        let errors = Children::from(node.nvidia().nvml.all(nvml_link_errors::KIND));
        // That question can meet a fault of its own.
        node.nvidia().judged(verdict);
        gpus.iter().for_each(|gpu| nvlink_errors(gpu, &errors, &baseline, verdict));
    }
}

/// How bad it is that links are down, what was expected, and what to do.
fn shortfall(
    node: &Node,
    gpu: &NvidiaGpu,
    links: &NvLinks,
) -> Option<(Status, String, &'static str)> {
    let like = node.nvidia().like(gpu).filter_map(|it| it.nvlinks.as_ref());
    let best = like.clone().max_by_key(|it| it.up)?;
    let is_switched = !node.switches.is_empty() || best.to_switches > 0;
    let is_on_a_baseboard = is_switched || gpu.is_on_a_baseboard();
    if links.up < best.up {
        let expected = format!("{} up, as identical GPUs have", best.up);
        return (links.up > 0 || is_on_a_baseboard).then_some((Fail, expected, ADVICE));
    }
    if links.up == 0 {
        // A virtual machine with one GPU of a baseboard has its links turned off.
        let is_expected = is_switched || is_on_a_baseboard && like.count() > 1;
        return is_expected
            .then(|| (fail_if(is_switched), "links to the other GPUs".into(), SWITCH_ADVICE));
    }
    // A switch that has failed takes as many links from every GPU.
    let is_short =
        links.to_switches > 0 && !links.down.is_empty() && links.up != LINKS_OF_A_CUT_DOWN_GPU;
    is_short.then(|| (Warn, "all links to the NVSwitches up".into(), SWITCH_ADVICE))
}

fn state(links: &NvLinks) -> String {
    let down = Vec::from_iter(links.down.iter().map(ToString::to_string));
    match links.up {
        0 => "no NVLink is up".into(),
        up if down.is_empty() => format!("{up} NVLinks are up"),
        up => format!("{up} NVLinks are up; down: link {}", some_of(&down)),
    }
}

/// Totals say nothing, since links count errors while they train.
fn nvlink_errors(gpu: &NvidiaGpu, errors: &Children, baseline: &Baseline, verdict: &mut Verdict) {
    let limits = [
        (nvml_link_errors::RECOVERIES, limits::NVLINK_RECOVERIES),
        (nvml_link_errors::REPLAYS, limits::NVLINK_REPLAYS),
        (nvml_link_errors::RECEIVE_ERRORS, limits::NVLINK_ERROR_FLOOD),
        (nvml_link_errors::RECEIVE_ERRORS, limits::NVLINK_ERRORS),
    ];
    let (mut numbers, mut excesses) = (Vec::new(), Vec::new());
    for link in &gpu.links {
        verdict.could_read(&gpu.name, errors.one_of(Some(link)), &limits.map(|(key, _)| key.name));
        let excess = |(key, limit): &(Key<_>, &Limit)| {
            baseline.excess(errors.one_of(Some(link))?, key.name, limit)
        };
        if let Some(worst) = limits.iter().find_map(excess) {
            numbers.push(shown(link.get(nvml_link::NUMBER)));
            excesses.push(worst);
        }
    }
    let words = format!("{} link {}", gpu.name.words, some_of(&numbers));
    counters::report(&excesses, &Subject { words, ..gpu.name.clone() }, ADVICE, verdict);
}

fn c2c(gpu: &NvidiaGpu, verdict: &mut Verdict) {
    let keys = [nvml_fabric::C2C_MODE.name, nvml_fabric::C2C_LINKS_UP.name];
    verdict.could_read(&gpu.name, gpu.fabric.0.as_ref(), &keys);
    let counts =
        gpu.fabric.get(nvml_fabric::C2C_LINKS_UP).zip(gpu.fabric.get(nvml_fabric::C2C_LINKS));
    match counts.filter(|_| gpu.fabric.get(nvml_fabric::C2C_MODE) == Some(true)) {
        Some((up, all)) if up < all => {
            verdict.problem(Fail, &gpu.name, format!("{up} links to the CPU are up"), all, REBOOT)
        }
        Some((up @ 1.., _)) => verdict.ok(&gpu.name, format!("{up} links to the CPU up")),
        _ => {}
    }
}

/// A link that the firmware has disabled is not down.
fn xgmi(node: &Node, verdict: &mut Verdict) {
    let gpus = node.amd().judged(verdict);
    for gpu in &gpus {
        let like = gpus.iter().filter(|it| it.model == gpu.model);
        let is_odd = |down| {
            like.clone()
                .any(|it| it.status.get(gpu_status::XGMI_LINKS_DOWN).is_some_and(|it| it < down))
        };
        match gpu.status.get(gpu_status::XGMI_LINKS_DOWN) {
            Some(0) => verdict.ok(&gpu.name, "no xGMI link down"),
            // A virtual machine with one GPU has none to link it to.
            Some(down) if like.clone().count() > 1 => verdict.problem(
                fail_if(is_odd(down)),
                &gpu.name,
                format!("{down} xGMI links are down"),
                "none",
                ADVICE,
            ),
            _ => {}
        }
        verdict.could_read(&gpu.name, gpu.status.0.as_ref(), &[gpu_status::XGMI_LINKS_DOWN.name]);
    }
}

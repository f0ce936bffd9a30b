//! Checks NVLink, xGMI, and the C2C links to a Grace CPU.
//!
//! **Fails** if:
//!
//! - A GPU has fewer links up than an identical GPU.
//! - No link is up on a node with NVSwitches.
//! - A C2C link is down.
//! - An xGMI link has had an uncorrectable error.
//! - With `--since`: an NVLink's replays, recoveries or error rate passed a failing [threshold](profiles.md#thresholds).
//!
//! **Warns** if:
//!
//! - All identical GPUs have lost the same number of links. This happens when an NVSwitch fails.
//! - With `--since`: an NVLink has received any new damaged packet, or xGMI has corrected a new error.
//! - More than one bit in 10^12 arrives wrong on an NVLink of Blackwell or later.
//!
//! **Ignores:**
//!
//! - PCIe cards with no NVLink bridge, and links that a bridge does not use.
//! - The unused links of A800 and H800, which have only 8 links up by design.
//! - A virtual machine that has a single GPU of a baseboard.
//! - GPUs in MIG mode.
//!
//! **Is unknown** while NVLinks may still be training: for 3 minutes after the driver loads, or for 10 minutes if the GPU
//! is still joining its fabric.
//!
//! **Codes:** `links-down`, `cpu-links-down`, `bit-errors`, `uncorrectable`, or the name of the [threshold](profiles.md#thresholds) that was passed.

use probe_host_sdk::gpus::nvidia::NvLinks;

use super::gpu_fabric;
use crate::{prelude::*, reading::LinkErrors};

pub const CHECK: Check =
    Check::new("gpu-links", "the links between GPUs up, with few errors", judge)
        .lasting(|code| if code == UNCORRECTABLE { Lifetime::Counted } else { Lifetime::Present });

const UNCORRECTABLE: &str = "uncorrectable";
/// What InfiniBand allows a link.
const MOST_BIT_ERRORS: f64 = 1e-12;

const ADVICE: &str =
    "drain the node and reset its GPUs, or reboot it; if this recurs, reseat or return the card";
const SWITCH_ADVICE: &str =
    "check the kernel log for SXids, and Fabric Manager's log; then reboot the node";
/// A800 and H800 are sold with only so many of their links in use.
const LINKS_OF_A_CUT_DOWN_GPU: usize = 8;

fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(if node.gpus.is_empty() { NO_GPU } else { "no GPU shows a link to another" });
    for library in node.libraries(Topic::Links) {
        let gpus = library.judged(verdict);
        for &gpu in &gpus {
            to_the_cpu(gpu, verdict);
            known_to_be_down(library, gpu, verdict);
            beside_its_like(library, gpu, node, verdict);
            lasting_errors(gpu, node, verdict);
        }
        let Some(baseline) = Baseline::since(Since::Rates, node) else { continue };
        let errors = Vec::from_iter(gpus.iter().map(|gpu| library.link_errors(gpu)));
        // That question can meet a fault of its own.
        library.judged(verdict);
        gpus.iter().zip(errors).for_each(|(gpu, it)| rising_errors(gpu, &it, &baseline, verdict));
    }
}

/// For a GPU that gives the state of each link, and cannot tell a dead link from an unused one.
fn beside_its_like(library: &dyn Library, gpu: &Gpu, node: &Node, verdict: &mut Verdict) {
    let are_all_read = gpu.links.states.iter().all(|state| gpu.needs(&[state], verdict));
    let Some(links) = gpu.links.to_peers.as_ref().filter(|_| are_all_read) else { return };
    match shortfall(node, &library.like(gpu), gpu, links) {
        Some(_) if gpu.identity.is_split.is_unreadable() => {
            gpu.lacks(&gpu.identity.is_split, verdict)
        }
        Some(_) if gpu_fabric::may_be_starting(library, gpu, node) => {
            let early = Obstacle::new(format!("its {}s may still be training", gpu.links.name));
            verdict.blocked(&gpu.name, early.advising("look again in a few minutes"))
        }
        Some((status, expected, advice)) => verdict
            .problem("links-down", status, &gpu.name)
            .saw(state(gpu.links.name, links), expected)
            .advise(advice),
        None if links.up > 0 => {
            verdict.ok(&gpu.name, format!("{} {}s up", links.up, gpu.links.name))
        }
        None => {}
    }
}

/// How bad it is that links are down, what was expected, and what to do.
fn shortfall(
    node: &Node,
    like: &[&Gpu],
    gpu: &Gpu,
    links: &NvLinks,
) -> Option<(Status, String, &'static str)> {
    let like = like.iter().filter_map(|it| it.links.to_peers.as_ref());
    let best = like.clone().max_by_key(|it| it.up)?;
    let is_switched = !node.switches.is_empty() || best.to_switches > 0;
    let is_on_a_baseboard = is_switched || gpu.identity.is_on_a_baseboard;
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

fn state(name: &str, links: &NvLinks) -> String {
    let down = Vec::from_iter(links.down.iter().map(ToString::to_string));
    match links.up {
        0 => format!("no {name} is up"),
        up if down.is_empty() => format!("{up} {name}s are up"),
        up => format!("{up} {name}s are up; down: link {}", some_of(&down)),
    }
}

/// Those that need no rate to be worked out.
fn lasting_errors(gpu: &Gpu, node: &Node, verdict: &mut Verdict) {
    let (links, baseline) = (&gpu.links, Baseline::since(Since::Faults, node));
    let new = links
        .uncorrectable
        .object
        .and_then(|it| counters::new_errors(baseline.as_ref(), it, links.uncorrectable.key));
    if let Some((count @ 1.., since)) = new {
        verdict
            .problem(UNCORRECTABLE, Fail, &gpu.name)
            .saw(format!("{} {since}", counted(count, "uncorrectable xGMI error")), "none")
            .advise(ADVICE);
    }
    let noisy = links
        .error_rates
        .iter()
        .filter_map(|(number, it)| Some((*number, it.get().filter(|it| *it > MOST_BIT_ERRORS)?)));
    if let Some((number, rate)) = noisy.max_by(|one, other| one.1.total_cmp(&other.1)) {
        verdict
            .problem("bit-errors", Warn, &gpu.name)
            .saw(
                format!("link {} has a bit error rate of {rate:.1e}", shown(number)),
                format!("at most {MOST_BIT_ERRORS:e}"),
            )
            .advise(ADVICE);
    }
}

/// Totals say nothing, since links count errors while they train.
fn rising_errors(gpu: &Gpu, links: &[LinkErrors], baseline: &Baseline, verdict: &mut Verdict) {
    let (mut numbers, mut excesses) = (Vec::new(), Vec::new());
    for LinkErrors { number, recoveries, replays, damaged_packets } in links {
        gpu.needs(&[recoveries, replays, damaged_packets], verdict);
        let limits = [
            (recoveries, limits::NVLINK_RECOVERIES),
            (replays, limits::NVLINK_REPLAYS),
            (damaged_packets, limits::NVLINK_ERROR_FLOOD),
            (damaged_packets, limits::NVLINK_ERRORS),
        ];
        if let Some(worst) =
            limits.iter().find_map(|(it, limit)| baseline.excess(it.object?, it.key, limit))
        {
            numbers.push(shown(*number));
            excesses.push(worst);
        }
    }
    let of_all = gpu.links.corrected;
    excesses
        .extend(of_all.object.and_then(|it| baseline.excess(it, of_all.key, limits::XGMI_ERRORS)));
    let words = format!("{} link {}", gpu.name.words, some_of(&numbers));
    let words = if numbers.is_empty() { gpu.name.words.clone() } else { words };
    counters::report(&excesses, &Subject { words, ..gpu.name.clone() }, ADVICE, verdict);
}

fn to_the_cpu(gpu: &Gpu, verdict: &mut Verdict) {
    let links = &gpu.links;
    gpu.needs(&[&links.has_cpu_links, &links.cpu_links_up], verdict);
    let counts = links.cpu_links_up.get().zip(links.cpu_links.get());
    match counts.filter(|_| links.has_cpu_links.get() == Some(true)) {
        Some((up, all)) if up < all => verdict
            .problem("cpu-links-down", Fail, &gpu.name)
            .saw(format!("{up} links to the CPU are up"), all)
            .advise(REBOOT),
        Some((up @ 1.., _)) => verdict.ok(&gpu.name, format!("{up} links to the CPU up")),
        _ => {}
    }
}

/// For a GPU that counts its own dead links. One that the firmware has disabled is not down.
fn known_to_be_down(library: &dyn Library, gpu: &Gpu, verdict: &mut Verdict) {
    let (like, name) = (library.like(gpu), gpu.links.name);
    let counts =
        Vec::from_iter(like.iter().map(|it| it.links.down).filter(|it| it.object.is_some()));
    match gpu.links.down.get() {
        Some(0) => verdict.ok(&gpu.name, format!("no {name} down")),
        // A virtual machine with one GPU has none to link it to.
        Some(down) if counts.len() > 1 => {
            let status = fail_if(counts.iter().any(|it| it.get().is_some_and(|it| it < down)));
            verdict
                .problem("links-down", status, &gpu.name)
                .saw(format!("{down} {name}s are down"), "none")
                .advise(ADVICE)
        }
        _ => {}
    }
    gpu.needs(&[&gpu.links.down], verdict);
}

#[test]
fn one_link_fewer_than_its_like_fails() {
    h100().with(nvml_link::KIND, nvml_link::IS_UP, false).gives(&CHECK, "fail links-down");
}

#[test]
fn a_link_with_many_wrong_bits_warns() {
    let with = |rate| h100().with(nvml_link::KIND, nvml_link::SYMBOL_ERROR_RATE, rate);
    with(3e-11).gives(&CHECK, "warn bit-errors");
    with(1.5e-14).gives(&CHECK, "");
}

//! The node's own memory, and its sensors.

use probe_host_sdk::{
    Children, Object,
    catalogue::{
        amdsmi::gpu_condition,
        system::{memory_controller, memory_module, sensor},
    },
    join::PciAddress,
    output::Status,
    text::shown,
};

use crate::{
    counters::{self, Baseline, Since},
    node::Node,
    subject::{Subject, some_of},
    verdict::Verdict,
};

/// Corrected errors are routine.
pub fn memory(node: &Node, verdict: &mut Verdict) {
    let controllers = verdict.all_later(memory_controller::KIND);
    if controllers.is_empty() {
        return verdict.skip("no EDAC driver watches the memory");
    }
    let modules = Children::from(memory_module::KIND.all().objects);
    let baseline = Baseline::of_later(memory_controller::KIND, Since::Faults, node)
        .map(|it| it.and(memory_module::KIND));
    let new_errors = |it: &Object| {
        counters::new_errors(baseline.as_ref(), it, memory_controller::UNCORRECTABLE.name)
    };
    for controller in &controllers {
        let name =
            format!("memory controller {}", shown(controller.get(memory_controller::NUMBER)));
        match new_errors(controller) {
            Some((0, since)) => verdict.ok(&*name, format!("none {since}")),
            Some((count, since)) => {
                let ill = modules
                    .of(controller)
                    .iter()
                    .filter(|it| new_errors(it).is_some_and(|(count, _)| count > 0));
                let labels = Vec::from_iter(ill.map(|it| shown(it.get(memory_module::LABEL))));
                let name = if labels.is_empty() {
                    name
                } else {
                    format!("memory module {}", some_of(&labels))
                };
                let observed =
                    format!("{} {since}", counters::counted(count, "uncorrectable error"));
                verdict.problem(
                    Status::Fail,
                    &*name,
                    observed,
                    "none",
                    "drain the node, and replace the module",
                );
            }
            None => verdict.lacks(&*name, Some(controller), memory_controller::UNCORRECTABLE),
        }
    }
}

/// Boards set these limits with little care, so one that is passed only warns. One chip's sensors are one finding.
pub fn sensors(node: &Node, verdict: &mut Verdict) {
    verdict.skip("no sensor has a critical limit");
    let all = verdict.all_later(sensor::KIND);
    let chip_of = |it: &Object| it.id.rsplit_once('/').map(|(chip, _)| chip.to_owned());
    for chip in all.chunk_by(|one, next| chip_of(one) == chip_of(next)) {
        let (address, text) =
            (PciAddress::of(&chip[0], sensor::PCI_ADDRESS), |key| chip[0].get(key));
        let device = text(sensor::PCI_ADDRESS)
            .or(text(sensor::DEVICE))
            .map(|it| format!(" of {it}"))
            .unwrap_or_default();
        let name = Subject::at(format!("sensor {}{device}", shown(text(sensor::CHIP))), address);
        let judged = Vec::from_iter(chip.iter().filter_map(excess));
        let excesses = Vec::from_iter(judged.iter().flatten().cloned());
        let is_left_to_gpu_slowdown = || {
            let mut gpus =
                node.amd().gpus.iter().filter(|gpu| gpu.name.addresses == name.addresses);
            text(sensor::CHIP) == Some("amdgpu")
                && gpus.any(|gpu| gpu.condition.get(gpu_condition::TEMPERATURE).is_some())
        };
        if node.ignores(address) {
            continue;
        }
        note_unread(node, chip, &name, verdict);
        if judged.is_empty() {
            continue;
        } else if excesses.is_empty() {
            verdict.ok(name, "within their critical limits");
        } else if !is_left_to_gpu_slowdown() {
            let advice = "check the fans, the airflow and the power supplies, and the BMC's log";
            verdict.problem(
                Status::Warn,
                name,
                some_of(&excesses),
                "within its critical limits",
                advice,
            );
        }
    }
}

/// Only a sensor with a critical limit could have shown a fault.
fn note_unread(node: &Node, chip: &[Object], name: &Subject, verdict: &mut Verdict) {
    // A laptop's GPU refuses reads while it sleeps, and a capture has an empty file for a read that failed.
    let mut displays = node.gpus.iter().filter(|card| node.may_only_drive_a_display(card));
    if node.facts.is_a_saved_tree()
        || displays.any(|card| card.address.as_slice() == name.addresses)
    {
        return;
    }
    let limits = [sensor::CRITICAL_MIN, sensor::CRITICAL_MAX];
    for it in chip {
        let has_limit = limits.iter().any(|&key| it.get(key).is_some());
        if has_limit || it.get(sensor::VALUE).is_some() {
            verdict.could_read(
                name,
                Some(it),
                &[sensor::VALUE.name, limits[0].name, limits[1].name],
            );
        }
    }
}

/// `None` if the sensor cannot be judged. Else how it has passed a limit, if it has.
fn excess(it: &Object) -> Option<Option<String>> {
    let (value, low, high) =
        (it.get(sensor::VALUE)?, it.get(sensor::CRITICAL_MIN), it.get(sensor::CRITICAL_MAX));
    low.or(high).filter(|_| low.zip(high).is_none_or(|(low, high)| low < high))?;
    let passed = high
        .filter(|&it| value > it)
        .map(|it| ("above", it))
        .or(low.filter(|&it| value < it).map(|it| ("below", it)));
    let (label, unit) = (
        shown(it.get(sensor::LABEL)),
        it.get(sensor::UNIT).unwrap_or_default().trim_start_matches('°'),
    );
    Some(passed.map(|(side, limit)| {
        format!("{label} reads {value} {unit}, {side} its critical {limit} {unit}")
    }))
}

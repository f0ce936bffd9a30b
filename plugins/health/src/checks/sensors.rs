//! **Warns** if an hwmon sensor is past its own critical limit. The check never fails, because boards often set these
//! limits carelessly.
//!
//! **Ignores** sensors with no critical limit, or with implausible limits.
//!
//! **Codes:** `past-limit`.

use crate::prelude::*;

pub const CHECK: Check = Check::new("sensors", "every sensor within its critical limits", judge);

/// Boards set these limits with little care, so one that is passed only warns. One chip's sensors are one finding.
fn judge(node: &Node, verdict: &mut Verdict) {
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
            let is_its = |it: &&GpuCard| it.address == address && it.driver() == text(sensor::CHIP);
            let gpus =
                node.gpus.iter().find(is_its).and_then(|it| Some(node.library_of(it)?.gpus()));
            gpus.into_iter()
                .flatten()
                .any(|it| it.address == address && it.heat.chip[0].get().is_some())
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
            verdict
                .problem("past-limit", Warn, name)
                .saw(some_of(&excesses), "within its critical limits")
                .advise(advice);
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

#[test]
fn a_sensor_past_its_critical_limit_warns() {
    let machine = h100().with(sensor::KIND, sensor::CRITICAL_MAX, 95.0);
    machine.with(sensor::KIND, sensor::VALUE, 96.0).gives(&CHECK, "warn past-limit");
}

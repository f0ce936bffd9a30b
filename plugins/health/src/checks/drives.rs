//! Checks drives and the kernel's RAID arrays. A drive **fails** the node only if a mounted file system needs it, or if
//! the profile's `drives` leaves none to spare. Otherwise it warns, and so does a member of a redundant array.
//!
//! **Fails** if:
//!
//! - A drive's controller is dead, or its disk is offline.
//! - An NVMe drive's health log says that it is unreliable, or has gone read-only.
//! - An array has lost more members than it can bear.
//!
//! **Warns** if:
//!
//! - The health log has any other warning, the drive has used up its rated life, or it has new media errors.
//! - An array lacks a member.
//! - A controller is resetting or reconnecting, or the NVMe driver has let go of it.
//!
//! [`kernel-log`](#kernel-log) tells of I/O errors, and [`device-count`](#device-count) of a drive that has gone.
//!
//! **Codes:** `dead`, `not-ready`, `no-driver`, `failing`, `warning`, `worn`, `media-errors`, `broken-array`, `degraded`.

use probe_host_sdk::{
    catalogue::{
        files::kernel_module,
        storage::{drive, drive::state::*, drive_health as health, raid},
    },
    facts,
};

use crate::{prelude::*, storage::Storage};

pub const CHECK: Check =
    Check::new("drives", "no drive that is dead or failing, and no degraded array", judge)
        .of_hardware(|code| code != "broken-array");

const REPLACE: &str = "copy its data off, and replace the drive";

fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip("there is no drive that tells of its health");
    let drives = verdict.share(node.storage.drives());
    let drives = Vec::from_iter(drives.iter().filter(|it| !node.storage.ignores(it)));
    let nvme = drives.iter().copied().filter(|it| it.get(drive::TRANSPORT).is_some());
    let logs = Children::from(verdict.take(health::KIND.children_of(nvme)));
    let baseline = Baseline::since(Since::Rates, node);
    for it in drives {
        let (name, log) = (Storage::name_of(it), logs.one_of(Some(it)));
        let mut symptoms = Symptoms::default();
        match it.get(drive::STATE) {
            Some(state @ (DEAD | DELETING | OFFLINE | TRANSPORT_OFFLINE)) => symptoms.add(
                "dead",
                Fail,
                format!("it is {state}"),
                "power-cycle the node, and replace the drive if this recurs",
            ),
            Some(LIVE | RUNNING) | None => {}
            Some(state) => symptoms.add(
                "not-ready",
                Warn,
                format!("it is {state}"),
                "see `probe-host events`, and look again",
            ),
        }
        log.iter().for_each(|it| of_its_log(it, &mut symptoms));
        let errors = log
            .zip(baseline.as_ref())
            .and_then(|(log, it)| it.excess(log, health::MEDIA_ERRORS.name, limits::MEDIA_ERRORS));
        errors.iter().for_each(|it| symptoms.add(it.code, it.status, &it.observed, REPLACE));

        let is_read = verdict.could_read(&name, Some(it), &[drive::STATE.name])
            && verdict.could_read(&name, log, &[health::WARNINGS.name]);
        if !symptoms.is_empty() {
            symptoms.report(&node.storage.subject(it, node), "a drive in good health", verdict);
            errors.iter().for_each(|it| verdict.rests_on(it.total));
        } else if log.is_some_and(|it| it.get(health::WARNINGS).is_none())
            && node.facts.is_a_saved_tree()
        {
            verdict.out_of_reach(name, "a saved tree has no health log");
        } else if is_read && it.get(drive::STATE).is_some() {
            verdict.ok(name, "none is dead or warns");
        }
    }
    without_a_driver(node, verdict);
    for it in verdict.all_later(raid::KIND) {
        array(&it, node, verdict);
    }
}

fn of_its_log(log: &Object, symptoms: &mut Symptoms) {
    use health::warnings::*;
    for warning in log.get(health::WARNINGS).iter().flat_map(|it| it.labels()) {
        let observed = format!("its health log warns: {warning}");
        match &*warning {
            UNRELIABLE | READ_ONLY => symptoms.add("failing", Fail, observed, REPLACE),
            TEMPERATURE => {
                symptoms.add("warning", Warn, observed, "check the fans and the airflow")
            }
            _ => symptoms.add("warning", Warn, observed, REPLACE),
        }
    }
    if let Some(wear @ 100..) = log.get(health::WEAR) {
        symptoms.add("worn", Warn, format!("it has used {wear}% of its rated life"), REPLACE);
    }
}

/// The driver lets go of a controller that does not start.
fn without_a_driver(node: &Node, verdict: &mut Verdict) {
    let is_left = |&(address, it): &(PciAddress, &Object)| {
        class::is_drive(it)
            && it.absence(pci_function::DRIVER).is_some_and(|it| !it.is_trouble())
            && node.tree.physical_function(address).is_none()
            && !node.ignores(Some(address))
    };
    let is_loaded = || {
        let modules = facts::named(kernel_module::KIND.name, "nvme").objects;
        modules.iter().any(|it| it.get(kernel_module::NAME) == Some("nvme"))
    };
    for (address, _) in node.tree.iter().filter(is_left).filter(|_| is_loaded()) {
        verdict.problem("no-driver", Warn, Subject::at(format!("drive {address}"), [address]))
            .saw("the NVMe driver is loaded, and does not have it", "a drive that its driver has started")
            .advise("see `probe-host events`; power-cycle the node, and replace the drive if this recurs");
    }
}

fn array(it: &Object, node: &Node, verdict: &mut Verdict) {
    let (own, missing) = (it.get(raid::NAME).unwrap_or_default(), it.get(raid::MISSING_MEMBERS));
    let name = Subject::from(&*format!("RAID {own}"));
    let expected = "an array with all its members";
    match (it.get(raid::STATE), missing) {
        _ if node.profile.ignores_name(own) => {}
        (Some(raid::state::BROKEN), _) => verdict
            .problem("broken-array", fail_if(node.storage.is_in_use(own)), name)
            .saw("it has lost more members than it can bear", expected)
            .advise("see `mdadm --detail`; replace the drives, and make the array again"),
        (_, Some(count @ 1..)) => verdict
            .problem("degraded", Warn, name)
            .saw(format!("it lacks {}", counted(count, "member")), expected)
            .advise(if it.get(raid::ACTIVITY) == Some("recover") {
                "wait for it to be rebuilt"
            } else {
                "see `mdadm --detail`, and replace the drive"
            }),
        (state, _) => {
            if verdict.could_read(&name, Some(it), &[raid::STATE.name, raid::MISSING_MEMBERS.name])
                && state == Some(raid::state::ACTIVE)
            {
                verdict.ok(name, "no array is degraded");
            }
        }
    }
}

#[test]
fn a_dead_drive_that_nothing_needs_only_warns() {
    h100().with(drive::KIND, drive::STATE, DEAD).gives(&CHECK, "warn dead");
}

//! Checks the [events](kernel-log.md) in the kernel log since the last boot. All events of one card make one finding, and
//! the gravest gives the advice.
//!
//! **Fails** on a hardware fault, such as Xid 79, a failed GPU reset, a fatal PCIe error or an uncorrectable memory error.
//! It also fails on an oops or a hard lockup, and on an I/O error of a drive that [is needed](#drives).
//!
//! **Warns** on:
//!
//! - A less serious event, or an Xid that probe-host does not know.
//! - A soft lockup or an RCU stall.
//! - A hung task, a timeout of NFS or Lustre, or a NIC's transmit timeout. These count for one `--window`.
//! - A fault that a later record has ended, such as a successful reset or recovery.
//! - An Xid that a reset cures, if NVML says that the GPU needs no reset now. If NVML is missing, or the driver is too old to
//!   answer that question, the Xid fails.
//! - A NIC's fault, while the NIC's link is up.
//! - A fatal PCIe error of a device or a port that no job needs.
//!
//! **Ignores** Xids that applications cause, OOM kills, corrected errors, and the record of an earlier boot. It ignores IOMMU faults
//! and emptied slots too, unless they are a GPU's or a fabric NIC's. A log that has wrapped is not a problem in itself.
//!
//! A logged fault is never `ok` because the device answers. It stands until a reboot or an acknowledgement. With a
//! [ledger](ledger.md), it also outlasts a log that wraps.
//!
//! To acknowledge a repair, run [`probe-host acknowledge`](ledger.md#acknowledge-a-repair). With no ledger, take a new snapshot
//! and pass it to `--since`. Only later events then count.
//!
//! **Codes:** the type and the code of the gravest event, such as `xid-79`. If a later record has ended it, `-over` follows.

use std::cmp::Reverse;

use probe_host_sdk::catalogue::kmsg::{
    kernel_event as event,
    kernel_event::{event_type::*, severity::*},
    kernel_log,
};

use crate::{
    logged_faults::{self, xid_of},
    prelude::*,
};

pub const CHECK: Check =
    Check::new("kernel-log", "no fault of the hardware or the kernel in its log", judge)
        .lasting(|code| match code {
            _ if code.ends_with(OVER) => Lifetime::Present,
            _ if is_of_type(code, TIMEOUT) => Lifetime::Rate,
            _ => Lifetime::Logged,
        })
        .of_hardware(|code| !is_of_type(code, KERNEL));

const OVER: &str = "-over";
const A_GPU: &str = "one of the GPUs";
/// The driver gives this Xid to every GPU when one needs the node rebooted.
const RECOVERY_XID: u32 = 154;

fn judge(node: &Node, verdict: &mut Verdict) {
    let Some(log) = verdict.all_later(kernel_log::KIND).pop() else { return };
    let (events, seen) =
        (verdict.take(logged_faults::of_this_boot()), Acknowledged::ask(node, &log));
    let alarming = Vec::from_iter(events.iter().filter(|it| {
        status_of(it).is_some()
            && matters(node, it)
            && !has_aged_out(node, it, &log)
            && !node.ignores(address_of(it))
            && !seen.covers(it)
    }));
    let (of_storage, alarming): (Vec<_>, Vec<_>) = alarming
        .into_iter()
        .partition(|it| matches!(it.get(event::EVENT_TYPE), Some(DISK | VOLUME)));
    let of_drives = repeats::group(
        of_storage.into_iter().filter_map(|it| Some((drive_of(node, it)?, it))),
        |it| it.0.words.clone(),
    );
    for own in of_drives {
        let mut events = Vec::from_iter(own.iter().map(|it| it.1));
        events.sort_by_key(|it| (status_of(it) != Some(Fail), Reverse(it.get(event::WEIGHT))));
        device(node, own[0].0.clone(), None, &events, verdict);
    }
    for ((address, _), mut events) in by_cause(node, &alarming) {
        events.sort_by_key(|it| {
            (
                status_of(it) != Some(Fail),
                is_over(it),
                is_a_recovery_xid(it),
                Reverse(it.get(event::WEIGHT)),
                address_of(it) != address,
            )
        });
        device(node, name_of(node, address, &events), address, &events, verdict);
    }

    for it in events.iter().filter(|it| is_over(it)) {
        verdict.has_recovered(code_of(it), address_of(it));
    }

    let since = if seen.is_in_force() { " since the snapshot" } else { "" };
    let wrapped =
        if log.get(kernel_log::HAS_WRAPPED) == Some(true) { "; the log has wrapped" } else { "" };
    if log.get(kernel_log::IS_WHOLE) == Some(false) {
        verdict.unknown("the log", "it is written faster than it can be read");
    }
    verdict.ok("the log", format!("no unresolved fault{since}{wrapped}"));
}

fn address_of(event: &Object) -> Option<PciAddress> {
    PciAddress::of(event, event::PCI_ADDRESS)
}

fn is_over(event: &Object) -> bool {
    event.get(event::IS_OVER) == Some(true)
}

fn code_of(it: &Object) -> String {
    [event::EVENT_TYPE, event::CODE].map(|key| shown(it.get(key))).join("-")
}

fn is_of_type(code: &str, event_type: &str) -> bool {
    code.strip_prefix(event_type).is_some_and(|it| it.starts_with('-'))
}

/// A timeout counts for one window.
fn has_aged_out(node: &Node, it: &Object, log: &Object) -> bool {
    let now = node.uptime().map(|it| it as f64).or(log.get(kernel_log::LAST_TIME));
    it.get(event::EVENT_TYPE) == Some(TIMEOUT)
        && now
            .zip(it.get(event::LAST_TIME))
            .is_some_and(|(now, then)| now - then > counters::window() as f64)
}

/// Whom an event of storage is about. `None` for a floppy, a loop device or a BMC's virtual disk, which all have errors on
/// working machines, and for a file system or an array whose present state can be judged.
fn drive_of(node: &Node, it: &Object) -> Option<Subject> {
    let (storage, place) = (&node.storage, it.get(event::PLACE).unwrap_or("a drive"));
    let is_blind = storage.mounts().fault.is_some();
    let by_name = |can_fail| Subject::from(&*format!("drive {place}")).failing_if(can_fail);
    match storage.drive_called(place) {
        Some(drive) if storage.ignores(drive) => None,
        _ if it.get(event::EVENT_TYPE) == Some(VOLUME) && !is_blind => None,
        Some(drive) => Some(storage.subject(drive, node)),
        None if storage.is_in_use(place) && !place.starts_with("loop") => Some(by_name(true)),
        None => (place.starts_with("nvme")
            || is_blind && ["sd", "vd", "md", "dm-"].iter().any(|it| place.starts_with(it)))
        .then(|| by_name(false)),
    }
}

fn is_a_recovery_xid(event: &Object) -> bool {
    xid_of(event) == Some(RECOVERY_XID)
}

/// `None` if it is no alarm.
fn status_of(event: &Object) -> Option<Status> {
    match (event.get(event::SEVERITY)?, event.get(event::IS_OVER)?) {
        (FAULT, false) => Some(Fail),
        (FAULT, true) if !is_a_recovery_xid(event) => Some(Warn),
        (WARNING, false) => Some(Warn),
        _ => None,
    }
}

/// A USB controller's IOMMU faults and a pulled disk are common on working machines.
fn matters(node: &Node, event: &Object) -> bool {
    ![Some(IOMMU), Some(HOTPLUG)].contains(&event.get(event::EVENT_TYPE))
        || address_of(event).is_some_and(|it| is_needed(node, it))
}

/// Whether it is of a card that can fail the node, or a bridge above one.
fn is_needed(node: &Node, address: PciAddress) -> bool {
    let devices = node.all_devices().into_iter().filter(|it| it.name.can_fail).map(|it| it.address);
    let drives = node.tree.iter().filter(|it| class::is_drive(it.1)).map(|it| it.0);
    let drives = drives.filter(|&it| {
        node.storage.drive_at(it).is_some_and(|it| node.storage.subject(it, node).can_fail)
    });
    let mut functions = devices.chain(drives).flat_map(|it| node.tree.path_from(it));
    functions.any(|(it, function)| match class::is_bridge(function) {
        true => it == address,
        false => it.first_function() == address.first_function(),
    })
}

/// Whom an event is about, if it names no device.
fn nameless_subject(event: &Object) -> Option<&'static str> {
    address_of(event).is_none().then(|| match event.get(event::EVENT_TYPE) {
        Some(MCE | EDAC) => "the node's memory or processors",
        Some(NVIDIA | AMDGPU) => A_GPU,
        Some(KERNEL) => "the kernel",
        Some(TIMEOUT) => "the node's I/O",
        _ => "the node",
    })
}

/// A card's functions count as one, and a port's errors as those of a card below it that has faults of its own.
fn by_cause<'a>(
    node: &Node,
    events: &[&'a Object],
) -> BTreeMap<(Option<PciAddress>, Option<&'static str>), Vec<&'a Object>> {
    let causes = Vec::from_iter(
        events.iter().filter(|it| !is_a_recovery_xid(it)).filter_map(|it| address_of(it)),
    );
    let has_a_gpu_failed = events.iter().any(|it| {
        matches!(it.get(event::EVENT_TYPE), Some(XID | NVIDIA | AMDGPU))
            && !is_a_recovery_xid(it)
            && status_of(it) == Some(Fail)
    });
    let cause_of = |address: PciAddress| {
        let is_a_port = node.tree.get(address).is_some_and(class::is_bridge);
        let is_behind =
            |it: &&PciAddress| node.tree.bridges_above(**it).any(|(above, _)| above == address);
        let on_its_card =
            causes.iter().find(|it| !is_a_port && it.first_function() == address.first_function());
        *on_its_card.or(causes.iter().rfind(is_behind)).unwrap_or(&address)
    };
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &event in events {
        let asks_for_recovery =
            is_a_recovery_xid(event) && address_of(event).is_some_and(|it| !causes.contains(&it));
        let subject = nameless_subject(event);
        let only_follows = has_a_gpu_failed && (asks_for_recovery || subject == Some(A_GPU));
        if !only_follows {
            groups.entry((address_of(event).map(cause_of), subject)).or_default().push(event);
        }
    }
    groups
}

/// `events` has the worst first.
fn device(
    node: &Node,
    name: Subject,
    address: Option<PciAddress>,
    events: &[&Object],
    verdict: &mut Verdict,
) {
    let label = |it: &&Object| {
        let event_type = it.get(event::EVENT_TYPE).unwrap_or_default();
        let place = it.get(event::PLACE).map(|place| format!(" on {place}")).unwrap_or_default();
        format!(
            "{} {}{place}",
            event_type.replace("sxid", "SXid").replace("xid", "Xid"),
            shown(it.get(event::CODE))
        )
    };
    let labels = some_of(&Vec::from_iter(events.iter().map(label)));
    let observed = format!("{} ({labels})", shown(events[0].get(event::MEANING)));
    let faults = events.iter().copied().filter(|it| status_of(it) == Some(Fail));
    let faults = Vec::from_iter(faults);
    let (status, observed) = match address {
        _ if faults.is_empty() => (Warn, observed),
        Some(address) if let Some(why) = logged_faults::extenuation(node, address, &faults) => {
            (Warn, format!("{observed}, and {why}"))
        }
        Some(address)
            if faults.iter().all(|it| it.get(event::EVENT_TYPE) == Some(AER))
                && is_spare(node, address) =>
        {
            (Warn, format!("{observed}, and no GPU or fabric NIC is there"))
        }
        _ => (Fail, observed),
    };
    let advice = format!("{}; see `probe-host run events`", shown(events[0].get(event::ADVICE)));
    let code = code_of(events[0]) + if is_over(events[0]) { OVER } else { "" };
    verdict
        .problem(&code, status, name)
        .saw(observed, "no fault in the kernel's log")
        .advise(advice);
    verdict.rests_on(events[0].get(event::LAST_SEQUENCE).unwrap_or_default());
}

/// A device that is gone may have been needed, unless the log tells of a slot that was emptied.
fn is_spare(node: &Node, address: PciAddress) -> bool {
    let tells_of_a_slot = |it: &Object| it.get(event::EVENT_TYPE) == Some(HOTPLUG);
    match node.tree.get(address) {
        Some(_) => !is_needed(node, address),
        None => logged_faults::of_this_boot().objects.iter().any(tells_of_a_slot),
    }
}

fn name_of(node: &Node, address: Option<PciAddress>, events: &[&Object]) -> Subject {
    let Some(address) = address else {
        return nameless_subject(events[0]).unwrap_or_default().into();
    };
    let has_type = |types: &[&str]| {
        events.iter().any(|it| types.contains(&it.get(event::EVENT_TYPE).unwrap_or_default()))
    };
    let nic = node.nics.iter().chain(&node.minor_nics).find(|nic| nic.address == Some(address));
    match nic {
        Some(nic) => Subject::of_nic(format!("NIC {}", nic.name()), nic),
        None if has_type(&[SXID]) => Subject::at(format!("NVSwitch {address}"), [address]),
        None if has_type(&[XID, NVIDIA, AMDGPU])
            || node.tree.get(address).is_some_and(gpus::is_gpu) =>
        {
            Subject::gpu(Some(address))
        }
        None => address.into(),
    }
}

/// How far the snapshot of `--since` had seen this boot's log.
#[derive(Default)]
struct Acknowledged {
    sequence: Option<u64>,
    time: Option<f64>,
}

impl Acknowledged {
    fn ask(node: &Node, log: &Object) -> Self {
        let Some(Ok(earlier)) = Since::Faults.earlier() else { return Self::default() };
        if !node.is_in_the_boot_of(&earlier) {
            return Self::default();
        }
        let Some(then) = earlier.all(kernel_log::KIND).objects.pop() else {
            // A snapshot with no log still says when it was taken.
            let kernel = node.facts.kernel.as_ref().filter(|it| it.get(kernel::BOOT_ID).is_some());
            let uptime = kernel.and_then(|it| it.get(kernel::UPTIME));
            let time = uptime.map(|it| it as f64 - earlier.seconds_ago as f64);
            return Self { sequence: None, time };
        };
        // With no ids for the boots, a log that has gone backwards shows a new one.
        let sequence = then.get(kernel_log::LAST_SEQUENCE);
        if sequence > log.get(kernel_log::LAST_SEQUENCE) {
            return Self::default();
        }
        Self { sequence, time: then.get(kernel_log::LAST_TIME) }
    }

    fn is_in_force(&self) -> bool {
        self.time.is_some() || self.sequence.is_some()
    }

    fn covers(&self, it: &Object) -> bool {
        let is_later = self.sequence.is_some() && it.get(event::LAST_SEQUENCE) > self.sequence;
        // A saved log may not count from the boot, and then only its order tells.
        let is_in_time = match it.get(event::LAST_TIME) {
            Some(time) => Some(time) <= self.time,
            None => self.sequence.is_some(),
        };
        !is_later && is_in_time
    }
}

#[test]
fn a_logged_fault_fails_under_its_own_code() {
    let machine = h100().with(event::KIND, event::SEVERITY, FAULT);
    machine.with(event::KIND, event::CODE, "79").gives(&CHECK, "fail xid-79");
}

#[test]
fn a_timeout_warns_for_one_window() {
    let at = |time| {
        let machine = h100().with(event::KIND, event::EVENT_TYPE, TIMEOUT).with(
            event::KIND,
            event::CODE,
            "nfs",
        );
        machine
            .with(event::KIND, event::SEVERITY, WARNING)
            .with(kernel::KIND, kernel::UPTIME, 9000)
            .with(event::KIND, event::LAST_TIME, time)
    };
    at(5500.0).gives(&CHECK, "warn timeout-nfs");
    at(5300.0).gives(&CHECK, "");
}

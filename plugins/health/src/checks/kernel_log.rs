//! Faults of the hardware in the kernel's log. All that one device has logged is one finding.

use std::collections::BTreeMap;

use probe_host_sdk::{
    Object,
    catalogue::{
        kmsg::{kernel_event as event, kernel_log},
        system::kernel,
    },
    class, gpus,
    join::PciAddress,
    output::Status,
    text::shown,
};

use super::logged_faults::{self, xid_of};
use crate::{
    counters::Since,
    node::Node,
    subject::{Subject, some_of},
    verdict::Verdict,
};

/// The driver gives this Xid to every GPU when one needs the node rebooted.
const RECOVERY_XID: u32 = 154;

pub fn judge(node: &Node, verdict: &mut Verdict) {
    let Some(log) = verdict.all_later(kernel_log::KIND).pop() else { return };
    let (events, seen) = (verdict.take(event::KIND.all()), Acknowledged::ask(node, &log));
    let alarming =
        Vec::from_iter(events.iter().filter(|it| {
            status_of(it).is_some() && !node.ignores(address_of(it)) && !seen.covers(it)
        }));
    for (address, mut events) in by_cause(node, &alarming) {
        events.sort_by_key(|it| {
            (status_of(it) != Some(Status::Fail), is_a_recovery_xid(it), address_of(it) != address)
        });
        device(node, address, &events, verdict);
    }

    let since = if seen.is_in_force() { " since the snapshot" } else { "" };
    let wrapped =
        if log.get(kernel_log::HAS_WRAPPED) == Some(true) { "; the log has wrapped" } else { "" };
    if log.get(kernel_log::IS_WHOLE) == Some(false) {
        verdict.unknown("the log", "it is flooded, so some events are left out");
    }
    verdict.ok("the log", format!("no unresolved fault{since}{wrapped}"));
}

fn address_of(event: &Object) -> Option<PciAddress> {
    PciAddress::of(event, event::PCI_ADDRESS)
}

fn is_a_recovery_xid(event: &Object) -> bool {
    xid_of(event) == Some(RECOVERY_XID)
}

/// `None` if it is no alarm.
fn status_of(event: &Object) -> Option<Status> {
    match (event.get(event::SEVERITY)?, event.get(event::IS_OVER)?) {
        ("fault", false) => Some(Status::Fail),
        ("fault", true) if !is_a_recovery_xid(event) => Some(Status::Warn),
        ("warning", false) => Some(Status::Warn),
        _ => None,
    }
}

/// A card's functions count as one, and a port's errors as those of a card below it that has faults of its own.
fn by_cause<'a>(
    node: &Node,
    events: &[&'a Object],
) -> BTreeMap<Option<PciAddress>, Vec<&'a Object>> {
    let causes = Vec::from_iter(
        events.iter().filter(|it| !is_a_recovery_xid(it)).filter_map(|it| address_of(it)),
    );
    let has_a_gpu_failed = events.iter().any(|it| {
        it.get(event::EVENT_TYPE) == Some("xid")
            && !is_a_recovery_xid(it)
            && status_of(it) == Some(Status::Fail)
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
        let only_follows = is_a_recovery_xid(event)
            && has_a_gpu_failed
            && address_of(event).is_some_and(|it| !causes.contains(&it));
        if !only_follows {
            groups.entry(address_of(event).map(cause_of)).or_default().push(event);
        }
    }
    groups
}

/// `events` has the worst first.
fn device(node: &Node, address: Option<PciAddress>, events: &[&Object], verdict: &mut Verdict) {
    let name = name_of(node, address, events);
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
    let faults = events.iter().copied().filter(|it| status_of(it) == Some(Status::Fail));
    let faults = Vec::from_iter(faults);
    let (status, observed) = match address {
        _ if faults.is_empty() => (Status::Warn, observed),
        Some(address) if let Some(why) = logged_faults::extenuation(node, address, &faults) => {
            (Status::Warn, format!("{observed}, and {why}"))
        }
        _ => (Status::Fail, observed),
    };
    let advice = format!("{}; see `probe-host run events`", shown(events[0].get(event::ADVICE)));
    verdict.problem(status, name, observed, "no fault in the kernel's log", advice);
}

fn name_of(node: &Node, address: Option<PciAddress>, events: &[&Object]) -> Subject {
    let Some(address) = address else { return "the node's memory or processors".into() };
    let has_type = |types: &[&str]| {
        events.iter().any(|it| types.contains(&it.get(event::EVENT_TYPE).unwrap_or_default()))
    };
    let nic = node.nics.iter().chain(&node.minor_nics).find(|nic| nic.address == Some(address));
    match nic {
        Some(nic) => Subject::of_nic(format!("NIC {}", nic.name()), nic),
        None if has_type(&["sxid"]) => Subject::at(format!("NVSwitch {address}"), [address]),
        None if has_type(&["xid", "nvidia", "amdgpu"])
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
        let (kernel_then, kernel_now) =
            (earlier.all(kernel::KIND).objects.pop(), node.facts.kernel.as_ref());
        let [boot_then, boot_now] =
            [kernel_then.as_ref(), kernel_now].map(|it| it?.get(kernel::BOOT_ID));
        if boot_then != boot_now {
            return Self::default();
        }
        let Some(then) = earlier.all(kernel_log::KIND).objects.pop() else {
            // A snapshot with no log still says when it was taken.
            let uptime =
                kernel_now.and_then(|it| it.get(kernel::UPTIME)).filter(|_| boot_now.is_some());
            return Self {
                sequence: None,
                time: uptime.map(|it| it as f64 - earlier.seconds_ago as f64),
            };
        };
        // With no ids for the boots, a log that has gone backwards shows a new one.
        let sequence = then.get(kernel_log::LAST_SEQUENCE);
        if sequence > log.get(kernel_log::LAST_SEQUENCE) {
            return Self::default();
        }
        Self { sequence, time: then.get(kernel_log::LAST_TIME) }
    }

    fn is_in_force(&self) -> bool {
        self.time.is_some()
    }

    fn covers(&self, it: &Object) -> bool {
        let is_later = self.sequence.is_some() && it.get(event::LAST_SEQUENCE) > self.sequence;
        self.is_in_force() && !is_later && it.get(event::LAST_TIME) <= self.time
    }
}

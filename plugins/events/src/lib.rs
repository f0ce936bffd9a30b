//! Hardware events in the kernel's log, by device, and what to do about each.

use std::cmp::Reverse;

use probe_host_sdk::{
    Failure, Object,
    catalogue::{
        kmsg::{
            kernel_event::{self as event, severity::*},
            kernel_log,
        },
        system::{kernel, pci_function},
    },
    join::{self, PciAddress, PciTree},
    metrics::{self, Labels},
    options, output,
    text::{Outline, shown},
};
use serde::Serialize;

probe_host_sdk::report!(run);

const WORST_FIRST: [&str; 4] = [FAULT, WARNING, APPLICATION, NOTE];

/// The field names are JSON keys, and so are promises. Times are in seconds since the boot.
#[derive(Serialize)]
struct Report<'a> {
    uptime: Option<u64>,
    log: Option<Log>,
    events: Vec<Event<'a>>,
}

#[derive(Serialize)]
struct Log {
    records: Option<u64>,
    first_time: Option<f64>,
    has_wrapped: bool,
    is_whole: bool,
    garbled_lines: u64,
    hosts: u64,
}

#[derive(Serialize)]
struct Event<'a> {
    pci_address: Option<PciAddress>,
    model: Option<String>,
    place: Option<&'a str>,
    #[serde(rename = "type")]
    event_type: &'a str,
    code: &'a str,
    severity: &'a str,
    count: Option<u64>,
    first_time: Option<f64>,
    last_time: Option<f64>,
    first_stamp: Option<&'a str>,
    last_stamp: Option<&'a str>,
    is_over: bool,
    is_of_an_earlier_boot: bool,
    #[serde(skip)]
    weight: Option<u64>,
    meaning: Option<&'a str>,
    advice: Option<&'a str>,
    message: Option<&'a str>,
}

fn run() -> Result<(), Failure> {
    let mut fault = None;
    let log = kernel_log::KIND.all().keeping_fault(&mut fault).pop().map(|it| Log::of(&it));
    let objects = event::KIND.all().keeping_fault(&mut fault);
    // Names and ages are only a help, so the kernel's faults are not this report's.
    let is_of_this_node = options::text("log").is_none();
    let [functions, kernels] = [pci_function::KIND, kernel::KIND].map(|it| {
        if is_of_this_node && !objects.is_empty() { it.all().objects } else { Vec::new() }
    });
    let tree = PciTree::new(&functions);
    let mut events = Vec::from_iter(objects.iter().map(|it| Event::of(it, &tree)));
    let rank = |it: &Event| WORST_FIRST.iter().position(|&severity| severity == it.severity);
    events.sort_by_key(|it| {
        (
            it.pci_address.is_none(),
            it.pci_address,
            it.is_of_an_earlier_boot,
            rank(it),
            Reverse(it.weight),
        )
    });

    let report =
        Report { uptime: kernels.first().and_then(|it| it.get(kernel::UPTIME)), log, events };
    report.log.iter().for_each(|log| log.tell_user(report.events.is_empty()));
    output::document(&report, layout);
    metrics::completeness(fault.is_none() && report.log.as_ref().is_some_and(|log| log.is_whole));
    for it in report.events.iter().filter(|it| !it.is_of_an_earlier_boot) {
        let labels = Labels::default().with("pci_address", it.pci_address).with("place", it.place);
        let labels = labels
            .with("type", Some(it.event_type))
            .with("code", Some(it.code))
            .with("severity", Some(it.severity));
        // It falls when the log wraps, so it is no counter.
        labels.amount("logged", "How often the kernel's log has this event.", it.count);
    }
    fault.map_or(Ok(()), |fault| Err(fault.into()))
}

impl Log {
    fn of(it: &Object) -> Self {
        Self {
            records: it.get(kernel_log::RECORDS),
            first_time: it.get(kernel_log::FIRST_TIME),
            has_wrapped: it.get(kernel_log::HAS_WRAPPED) == Some(true),
            is_whole: it.get(kernel_log::IS_WHOLE) == Some(true),
            garbled_lines: it.get(kernel_log::GARBLED_LINES).unwrap_or_default(),
            hosts: it.get(kernel_log::HOSTS).unwrap_or_default(),
        }
    }

    fn tell_user(&self, is_quiet: bool) {
        let start = duration(self.first_time.unwrap_or_default());
        for (is_so, note) in [
            (
                self.has_wrapped,
                format!(
                    "the log has wrapped, and lacks what happened in the first {start} after the boot"
                ),
            ),
            (!self.is_whole, "the log is written faster than it can be read, so some events are left out".into()),
 (self.hosts > 1, "the log names several hosts, whose events are not told apart; pass only one host's lines".into()),
            (
                self.garbled_lines > 0,
                format!("{} lines are no records of the kernel's, and were passed over", self.garbled_lines),
            ),
            (is_quiet, format!("no events about hardware in {} records", shown(self.records))),
        ] {
            if is_so {
                output::note(&note);
            }
        }
    }
}

impl<'a> Event<'a> {
    fn of(it: &'a Object, tree: &PciTree) -> Self {
        let pci_address = PciAddress::of(it, event::PCI_ADDRESS);
        Self {
            pci_address,
            model: pci_address.and_then(|address| join::model(tree.get(address)?)),
            place: it.get(event::PLACE),
            event_type: it.get(event::EVENT_TYPE).unwrap_or_default(),
            code: it.get(event::CODE).unwrap_or_default(),
            severity: it.get(event::SEVERITY).unwrap_or_default(),
            count: it.get(event::COUNT),
            first_time: it.get(event::FIRST_TIME),
            last_time: it.get(event::LAST_TIME),
            first_stamp: it.get(event::FIRST_STAMP),
            last_stamp: it.get(event::LAST_STAMP),
            is_over: it.get(event::IS_OVER) == Some(true),
            is_of_an_earlier_boot: it.get(event::IS_OF_AN_EARLIER_BOOT) == Some(true),
            weight: it.get(event::WEIGHT),
            meaning: it.get(event::MEANING),
            advice: it.get(event::ADVICE),
            message: it.get(event::MESSAGE),
        }
    }

    fn when(&self, uptime: Option<u64>) -> String {
        let now = uptime.filter(|_| !self.is_of_an_earlier_boot).map(|it| it as f64 + 1.0);
        let at = |which: &str, time: Option<f64>, stamp: Option<&str>| match (stamp, time, now) {
            (Some(stamp), ..) => format!(", {which}{stamp}"),
            (_, Some(time), Some(now)) if time <= now => {
                format!(", {which}{} ago", duration(now - time))
            }
            (_, Some(time), _) => format!(", {which}{} after the boot", duration(time)),
            _ => String::new(),
        };
        let last = |which| at(which, self.last_time, self.last_stamp);
        let seen = match self.count {
            Some(1) => format!("once{}", last("")),
            count => format!(
                "{} times{}{}",
                shown(count),
                at("first ", self.first_time, self.first_stamp),
                last("last ")
            ),
        };
        let boot = if self.is_of_an_earlier_boot { ", in an earlier boot" } else { "" };
        let over = if self.is_over { "; the driver has recovered since" } else { "" };
        format!("{seen}{boot}{over}")
    }
}

fn layout(report: &Report) -> String {
    let device = |events: &[Event]| {
        let name = events[0].pci_address.map_or("The node".into(), |it| it.to_string());
        let mut outline = Outline::new(2).aligned_at(10);
        outline.section(
            format!("{name}  {}", events[0].model.as_deref().unwrap_or_default()).trim_end(),
            |outline| {
                for it in events {
                    let place = it.place.map(|place| format!(" on {place}")).unwrap_or_default();
                    let severity = if it.severity == FAULT { "FAULT" } else { it.severity };
                    outline.section(
                        &format!(
                            "{severity} {} {}: {}{place}",
                            it.event_type,
                            it.code,
                            shown(it.meaning)
                        ),
                        |outline| {
                            outline.field("seen", Some(it.when(report.uptime)));
                            it.message
                                .into_iter()
                                .for_each(|message| outline.field("last", Some(message)));
                            outline.field("next", it.advice);
                        },
                    );
                }
            },
        );
        outline.finish()
    };
    Vec::from_iter(
        report.events.chunk_by(|one, next| one.pci_address == next.pci_address).map(device),
    )
    .join("\n")
}

fn duration(seconds: f64) -> String {
    let units = [(86_400.0, "d"), (3600.0, "h"), (60.0, "min")];
    let (size, unit) =
        units.into_iter().find(|(size, _)| seconds >= 2.0 * size).unwrap_or((1.0, "s"));
    format!("{:.0} {unit}", seconds / size)
}

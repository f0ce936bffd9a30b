//! Hardware events in the kernel's log, by device, and what to do about each.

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
    output,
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
    is_over: bool,
    meaning: Option<&'a str>,
    advice: Option<&'a str>,
    message: Option<&'a str>,
}

fn run() -> Result<(), Failure> {
    let mut fault = None;
    let log = kernel_log::KIND.all().keeping_fault(&mut fault).pop().map(|it| Log::of(&it));
    let objects = event::KIND.all().keeping_fault(&mut fault);
    // Names and ages are only a help, so the kernel's faults are not this report's.
    let [functions, kernels] = [pci_function::KIND, kernel::KIND]
        .map(|it| if objects.is_empty() { Vec::new() } else { it.all().objects });
    let tree = PciTree::new(&functions);
    let mut events = Vec::from_iter(objects.iter().map(|it| Event::of(it, &tree)));
    let rank = |it: &Event| WORST_FIRST.iter().position(|&severity| severity == it.severity);
    events.sort_by_key(|it| (it.pci_address.is_none(), it.pci_address, rank(it)));

    let report =
        Report { uptime: kernels.first().and_then(|it| it.get(kernel::UPTIME)), log, events };
    report.log.iter().for_each(|log| log.tell_user(report.events.is_empty()));
    output::document(&report, layout);
    metrics::completeness(fault.is_none() && report.log.as_ref().is_some_and(|log| log.is_whole));
    for it in &report.events {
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
            (!self.is_whole, "the log is flooded, so some events are left out".into()),
            (
                self.garbled_lines > 0,
                format!("{} lines of the log could not be parsed", self.garbled_lines),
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
            is_over: it.get(event::IS_OVER) == Some(true),
            meaning: it.get(event::MEANING),
            advice: it.get(event::ADVICE),
            message: it.get(event::MESSAGE),
        }
    }

    fn when(&self, uptime: Option<u64>) -> String {
        let at = |time: Option<f64>| match (
            time.unwrap_or_default(),
            uptime.map(|it| it as f64 + 1.0),
        ) {
            (time, Some(now)) if time <= now => format!("{} ago", duration(now - time)),
            (time, _) => format!("{} after the boot", duration(time)),
        };
        let over = if self.is_over { "; the driver has recovered since" } else { "" };
        match self.count {
            Some(1) => format!("once, {}{over}", at(self.last_time)),
            count => format!(
                "{} times, first {}, last {}{over}",
                shown(count),
                at(self.first_time),
                at(self.last_time)
            ),
        }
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
